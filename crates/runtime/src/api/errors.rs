//! Errors and their names, and calls that are looked up or missing.

use std::ffi::{c_char, c_int, c_void};

use libloading::os::unix::Library;
use wavesmith::session::RUNTIME_SONAME;

use super::call::{LAST_ERROR, Out, given, offer, put, text};
use crate::status::{Outcome, Status, described};

/// From this version of HIP on, these calls have names with `R0600` after them.
const FIRST_REVISED: c_int = 600;
const REVISED: [&str; 2] = ["hipGetDeviceProperties", "hipChooseDevice"];

#[unsafe(export_name = "wavesmith_hipGetLastError")]
pub extern "C" fn hipGetLastError() -> c_int {
    LAST_ERROR.take()
}

#[unsafe(export_name = "wavesmith_hipPeekAtLastError")]
pub extern "C" fn hipPeekAtLastError() -> c_int {
    LAST_ERROR.get()
}

#[unsafe(export_name = "wavesmith_hipGetErrorName")]
pub extern "C" fn hipGetErrorName(code: c_int) -> *const c_char {
    described(code).map_or(c"hipErrorUnknown".as_ptr(), |(name, _)| name.as_ptr().cast())
}

#[unsafe(export_name = "wavesmith_hipGetErrorString")]
pub extern "C" fn hipGetErrorString(code: c_int) -> *const c_char {
    described(code).map_or(c"unknown error", |(_, words)| words).as_ptr()
}

/// Asks the library that forwards to us, which has every name. It stays loaded.
fn look_up(name: &str, function: Out<*mut c_void>, status: Out<c_int>) -> Outcome {
    const SYMBOL_NOT_FOUND: c_int = 1;
    // SAFETY: that library has no initialisers, and only the symbol's address is taken.
    let found = unsafe {
        let library =
            std::mem::ManuallyDrop::new(Library::new(RUNTIME_SONAME).map_err(|_| Status::NotInitialized)?);
        library.get::<*mut c_void>(name.as_bytes()).ok().map(|symbol| symbol.into_raw())
    };
    offer(status, if found.is_some() { 0 } else { SYMBOL_NOT_FOUND });
    put(function, found.unwrap_or_default())?;
    given(found).map(drop)
}

calls! {
    missing(runtime, name: *const c_char) {
        runtime.refuse(unsafe { text(name) }?)
    }
    hipDrvGetErrorName(_, code: c_int, name: Out<*const c_char>) {
        put(name, given(described(code))?.0.as_ptr().cast())
    }
    hipDrvGetErrorString(_, code: c_int, words: Out<*const c_char>) {
        put(words, given(described(code))?.1.as_ptr())
    }
    hipGetProcAddress(
        _, name: *const c_char, function: Out<*mut c_void>, version: c_int, _flags: u64, status: Out<c_int>
    ) {
        let name = unsafe { text(name) }?;
        let suffix = if version >= FIRST_REVISED && REVISED.contains(&name) { "R0600" } else { "" };
        look_up(&format!("{name}{suffix}"), function, status)
    }
    hipGetDriverEntryPoint(_, name: *const c_char, function: Out<*mut c_void>, _flags: u64, status: Out<c_int>) {
        look_up(unsafe { text(name) }?, function, status)
    }
}
