//! What the runtime tells the user, and what it tells `wavesmith exec`.

use std::ffi::{c_int, c_void};
use std::fmt::Display;
use std::fs::File;
use std::io::{Write, stderr, stdout};

use wavesmith::session::{Record, Session};
use wavesmith::{Error, ErrorKind};
use wavesmith_emu as emu;

use crate::status::{Outcome, Status};

unsafe extern "C" {
    fn fflush(stream: *mut c_void) -> c_int;
}

pub struct Reporter {
    journal: Option<File>,
    profiles: bool,
    lists_leaks: bool,
}

/// Writes what a kernel has printed, after what the program has.
pub fn print(text: &[u8], errors: &[u8]) {
    if !text.is_empty() {
        // SAFETY: a null stream means every stream.
        unsafe { fflush(std::ptr::null_mut()) };
        _ = stdout().write_all(text).and_then(|()| stdout().flush());
    }
    _ = stderr().write_all(errors);
}

/// Names come from code objects, so their control characters are escaped as in any error.
pub fn say(level: &str, message: impl Display) {
    let error = Error::new(ErrorKind::Input, message);
    _ = stderr().write_all(format!("wavesmith: {level}: {}\n", error.diagnostics()[0].message()).as_bytes());
}

impl Reporter {
    pub fn new(session: &Session) -> Self {
        Self {
            journal: session.journal.as_ref().and_then(|path| File::options().append(true).open(path).ok()),
            profiles: session.profile,
            lists_leaks: session.leaks,
        }
    }

    /// One write for each record keeps those of several processes apart.
    fn write(&self, record: Record) {
        if let Some(mut journal) = self.journal.as_ref() {
            _ = journal.write_all(format!("{record}\n").as_bytes());
        }
    }

    pub fn fault(&self, message: impl Display) {
        say("error", message);
        self.write(Record::Fault);
    }

    pub fn launch(&self, kernel: &str, report: &emu::Report) {
        if self.profiles {
            let emu::Report { cycles, instructions, .. } = *report;
            self.write(Record::Launch { cycles, instructions, kernel: kernel.escape_debug().to_string() });
        }
    }

    pub fn allocated(&self, allocation: emu::Allocation) {
        if self.lists_leaks {
            let emu::Allocation { name, address, size, .. } = allocation;
            self.write(Record::Allocated { process: std::process::id(), address, size, name: name.into() });
        }
    }

    pub fn freed(&self, address: u64) {
        if self.lists_leaks {
            self.write(Record::Freed { process: std::process::id(), address });
        }
    }

    /// Turns the device's answer to one of the host's requests into HIP's. A misuse of memory is also a fault.
    pub fn judge<T>(&self, outcome: Result<T, emu::Error>) -> Outcome<T> {
        outcome.map_err(|error| match error {
            emu::Error::OutOfMemory(_) => Status::OutOfMemory,
            emu::Error::Misuse(..) => {
                self.fault(error);
                Status::InvalidValue
            }
            _ => Status::InvalidValue,
        })
    }
}
