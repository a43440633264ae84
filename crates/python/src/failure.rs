//! Turns the library's errors into one Python exception.

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use wavesmith::{Diagnostic, Error, ErrorKind};
use wavesmith_capi::survive;

pyo3::create_exception!(_native, Failure, PyException, "Holds the kind of an error, and its diagnostics.");

/// The message, the file, the line, the column, and the text for people.
pub type Parts = (String, Option<String>, Option<u32>, Option<u32>, String);

pub fn parts(all: &[Diagnostic]) -> Vec<Parts> {
    let own = |it: &Diagnostic| {
        (it.message().into(), it.file().map(String::from), it.line(), it.column(), it.to_string())
    };
    all.iter().map(own).collect()
}

pub fn failure(error: Error) -> PyErr {
    let kind = match error.kind() {
        ErrorKind::Fault => "fault",
        ErrorKind::Internal => "internal",
        _ if error.is_unsupported() => "unsupported",
        _ => "other",
    };
    Failure::new_err((kind, parts(error.diagnostics())))
}

pub fn detached<T: Send>(py: Python, work: impl FnOnce() -> Result<T, Error> + Send) -> PyResult<T> {
    py.detach(|| survive(work)).map_err(failure)
}
