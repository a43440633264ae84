//! Reads what a C caller passes. Null is an error wherever something is needed.

use std::ffi::{CStr, c_char, c_void};

use wavesmith::Error;

use crate::request::usage;

/// `pointer` must be null, or a string that outlives `'a`.
pub unsafe fn optional_text<'a>(pointer: *const c_char, what: &str) -> Result<Option<&'a str>, Error> {
    let text = (!pointer.is_null()).then(|| unsafe { CStr::from_ptr(pointer) }.to_str());
    text.transpose().map_err(|_| usage(format!("{what} is not UTF-8")))
}

pub unsafe fn text<'a>(pointer: *const c_char, what: &str) -> Result<&'a str, Error> {
    unsafe { optional_text(pointer, what) }?.ok_or_else(|| usage(format!("{what} is null")))
}

/// `pointer` must be null, or have `size` bytes that outlive `'a`.
pub unsafe fn bytes<'a>(pointer: *const c_void, size: usize) -> Result<&'a [u8], Error> {
    match size {
        0 => Ok(&[]),
        _ if pointer.is_null() => Err(usage("the input is null")),
        _ => Ok(unsafe { std::slice::from_raw_parts(pointer.cast(), size) }),
    }
}

/// The strings of a list, up to `count` of them or up to a null one.
pub unsafe fn texts<'a>(list: *const *const c_char, count: usize) -> Result<Vec<&'a str>, Error> {
    let pointers = (0..if list.is_null() { 0 } else { count }).map(|index| unsafe { *list.add(index) });
    pointers
        .take_while(|pointer| !pointer.is_null())
        .map(|pointer| unsafe { text(pointer, "an option") })
        .collect()
}

/// Text as C reads it. A zero byte from a quoted source line would end it early.
pub fn terminated(text: &str) -> Vec<u8> {
    text.replace('\0', " ").bytes().chain([0]).collect()
}
