//! Looks for the race behind an uninitialised value.
//!
//! Where a barrier is missing, the reader may run before the writer, and so get memory that has no value yet. The
//! launch then goes on for a while, so that the report can be of the race, with the lines of both sides.

use crate::catalog::Check;
use crate::fault::{Error, Fault};

/// The instructions that the launch may still run.
const PATIENCE: u64 = 1 << 18;

pub(crate) struct Inquest {
    /// The first use of an uninitialised value.
    symptom: Fault,
    last_step: u64,
}

impl Inquest {
    /// The launch has run so many `steps`.
    pub fn open(symptom: Fault, steps: u64) -> Self {
        Self { symptom, last_step: steps + PATIENCE }
    }

    pub fn is_over(&self, steps: u64) -> bool {
        steps >= self.last_step
    }

    /// The fault to report, given what has ended the launch since.
    pub fn verdict(self, later: Option<Error>) -> Error {
        let load = self.symptom.earlier.as_ref().unwrap_or(&self.symptom.site).address;
        match later {
            Some(Error::Fault(race))
                if matches!(race.check, Check::LdsRace | Check::GlobalRace)
                    && race.earlier.iter().chain([&race.site]).any(|side| side.address == load) =>
            {
                Error::Fault(race)
            }
            _ => Error::Fault(Box::new(self.symptom)),
        }
    }
}
