//! Turns a panic, which is a fault of wavesmith's own, into an error that its caller can survive.

use std::panic::{AssertUnwindSafe, catch_unwind};

use crate::{Error, ErrorKind};

/// Runs `work`. After an error of kind [`ErrorKind::Internal`], what it was changing must be dropped.
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        let message =
            format!("internal error: {}; please report it with this input", text.unwrap_or("a panic"));
        Err(Error::new(ErrorKind::Internal, message))
    })
}
