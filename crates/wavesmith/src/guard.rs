//! Keeps the caller alive: a panic, which is a fault of wavesmith's own, becomes an error, and a small stack is
//! left for a larger one.

use std::any::Any;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};

use crate::{Error, ErrorKind};

/// Work stays on the caller's stack if this much of it is left, as on a new thread of Rust's. musl's have 128 KiB.
const ENOUGH_STACK: usize = 1536 << 10;
const OWN_STACK: usize = 8 << 20;

pub(crate) type Panic = Box<dyn Any + Send>;

/// The panic as an error. One that is already an error keeps its place, which is the more exact.
fn described(panic: Panic, place: &str) -> Error {
    panic.downcast::<Error>().map_or_else(
        |panic| {
            let text =
                panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            let text = text.unwrap_or("a panic");
            let message = format!("internal error in {place}: {text}; please report it with this input");
            Error::new(ErrorKind::Internal, message)
        },
        |error| *error,
    )
}

/// Sends a panic on to [`guarded`], with the place where it happened.
pub(crate) fn pass_on(panic: Panic, place: &str) -> ! {
    resume_unwind(Box::new(described(panic, place)))
}

/// Runs `work`, which is done in `place`. After an error of kind [`ErrorKind::Internal`], what it was
/// changing must be dropped.
pub(crate) fn guarded<T>(place: &str, work: impl FnOnce() -> Result<T, Error>) -> Result<T, Error> {
    let result = stacker::maybe_grow(ENOUGH_STACK, OWN_STACK, || catch_unwind(AssertUnwindSafe(work)));
    result.unwrap_or_else(|panic| Err(described(panic, place)))
}
