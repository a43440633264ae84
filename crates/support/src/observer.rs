//! The hook behind `--print-after`, `--time-passes` and verification between passes.

use std::fmt::Display;

pub trait Observer {
    /// Called when `pass` begins, so that an internal error can name it.
    fn before(&mut self, _pass: &'static str) {}

    /// Called when `pass` has finished; `code` prints what it produced.
    fn after(&mut self, pass: &'static str, code: &dyn Display);

    /// Whether each pass's output should be verified.
    fn verifies(&self) -> bool {
        cfg!(debug_assertions)
    }
}

/// Observes nothing.
pub struct Silent;

impl Observer for Silent {
    fn after(&mut self, _: &'static str, _: &dyn Display) {}
}
