//! The functions of `wavesmith.h`.

use std::ffi::{c_char, c_int, c_void};

use wavesmith::{CodeObject, Error, ErrorKind, Output, Source};

use crate::foreign::{bytes, optional_text, terminated, text, texts};
use crate::{Request, survive};

const OK: c_int = 0;
const BAD_INPUT: c_int = 1;
const BAD_USAGE: c_int = 2;
const INTERNAL_ERROR: c_int = 3;

/// `wavesmith_result`. Each part ends with a zero byte.
pub struct Outcome {
    data: Vec<u8>,
    messages: Vec<u8>,
}

pub(crate) fn with_warnings(built: Output) -> (Vec<u8>, String) {
    let warnings = built.warnings().iter().map(|warning| format!("{warning}\n")).collect();
    (built.into_bytes(), warnings)
}

unsafe fn answer(
    result: *mut *mut Outcome,
    work: impl FnOnce() -> Result<(Vec<u8>, String), Error>,
) -> c_int {
    if result.is_null() {
        return BAD_USAGE;
    }
    let (status, (mut data, messages)) = match survive(work) {
        Ok(output) => (OK, output),
        Err(error) => {
            let status = match error.kind() {
                ErrorKind::Target | ErrorKind::Usage => BAD_USAGE,
                ErrorKind::Internal => INTERNAL_ERROR,
                _ => BAD_INPUT,
            };
            (status, (Vec::new(), format!("{error}\n")))
        }
    };
    data.push(0);
    unsafe { result.write(Box::into_raw(Box::new(Outcome { data, messages: terminated(&messages) }))) };
    status
}

/// Defines a function that reads a [`Request`] and gives it to `$stage`.
macro_rules! builder {
    ($function:ident, $stage:ident) => {
        #[unsafe(no_mangle)]
        pub unsafe extern "C" fn $function(
            name: *const c_char,
            source: *const c_void,
            size: usize,
            target: *const c_char,
            options: *const *const c_char,
            result: *mut *mut Outcome,
        ) -> c_int {
            unsafe {
                answer(result, || {
                    let source = Source::new(text(name, "the name")?, bytes(source, size)?);
                    let target = optional_text(target, "the target")?;
                    let options = &texts(options, usize::MAX)?;
                    Request { source, target, options }.$stage().map(with_warnings)
                })
            }
        }
    };
}

builder!(wavesmith_compile, compile);
builder!(wavesmith_assemble, assemble);

#[unsafe(no_mangle)]
pub unsafe extern "C" fn wavesmith_disassemble(
    code: *const c_void,
    size: usize,
    result: *mut *mut Outcome,
) -> c_int {
    unsafe { answer(result, || Ok((CodeObject::read(bytes(code, size)?)?.listing().into(), String::new()))) }
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_result_data(result: Option<&Outcome>) -> *const c_void {
    result.map_or(c"".as_ptr().cast(), |result| result.data.as_ptr().cast())
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_result_size(result: Option<&Outcome>) -> usize {
    result.map_or(0, |result| result.data.len() - 1)
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_result_messages(result: Option<&Outcome>) -> *const c_char {
    result.map_or(c"".as_ptr(), |result| result.messages.as_ptr().cast())
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_result_free(result: Option<Box<Outcome>>) {
    drop(result);
}

#[unsafe(no_mangle)]
pub extern "C" fn wavesmith_version() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}
