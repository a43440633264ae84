//! How a command ends.

use wavesmith::{Error, ErrorKind};

use super::output;

pub const EXIT_STATUS: &str = "Exit status: 0 done, 1 bad input, 2 bad usage, 3 the kernel faulted.";

/// The exit status of a command that has reported its failure.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reported(u8);

impl Reported {
    pub const BAD_INPUT: Self = Self(1);
    pub const FAULT: Self = Self(3);

    /// That of another program.
    pub fn status(status: u8) -> Self {
        Self(status)
    }
}

/// Prints the error, so `?` reports it.
impl From<Error> for Reported {
    fn from(error: Error) -> Self {
        output::report(format_args!("{}{error}\n", error.trace()));
        Self(match error.kind() {
            ErrorKind::Target | ErrorKind::Usage => 2,
            ErrorKind::Fault => Self::FAULT.0,
            // As for any panic of a Rust program.
            ErrorKind::Internal => 101,
            _ => 1,
        })
    }
}

pub fn status(outcome: Result<(), Reported>) -> u8 {
    outcome.err().map_or(0, |reported| reported.0)
}
