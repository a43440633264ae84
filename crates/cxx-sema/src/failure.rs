//! The ways in which an analysis fails.

use wavesmith_support::{Diagnostic, Loc};

#[derive(Debug)]
pub enum Error {
    /// A failure in the immediate context of a substitution, which only rules out a candidate.
    Soft,
    Hard(Box<Diagnostic>),
    /// No error: the pattern of an expansion has named a pack with no elements, so it is abandoned.
    EmptyPack,
}

pub type Result<T> = std::result::Result<T, Error>;

/// Longer lists of notes lose their middle.
const MAX_NOTES: usize = 24;

impl From<Box<Diagnostic>> for Error {
    fn from(diagnostic: Box<Diagnostic>) -> Self {
        Self::Hard(diagnostic)
    }
}

impl Error {
    /// Adds a note. An error inside the built-in headers has no place, and takes the first that it is given.
    #[cold]
    pub fn noted(self, loc: Loc, note: impl FnOnce() -> String) -> Self {
        let Self::Hard(mut diagnostic) = self else { return self };
        if diagnostic.loc.is_none() {
            diagnostic.loc = loc;
        }
        if diagnostic.notes.len() >= MAX_NOTES {
            diagnostic.notes.remove(MAX_NOTES / 2);
        }
        Self::Hard(diagnostic.note(loc, note()))
    }

    /// Gives it a place if it has none.
    #[cold]
    pub fn placed(mut self, loc: Loc) -> Self {
        if let Self::Hard(diagnostic) = &mut self
            && diagnostic.loc.is_none()
        {
            diagnostic.loc = loc;
        }
        self
    }

    #[cold]
    pub fn into_diagnostic(self, loc: Loc) -> Box<Diagnostic> {
        match self.placed(loc) {
            Self::Hard(diagnostic) => diagnostic,
            _ => Diagnostic::error(loc, "this is not valid"),
        }
    }
}

/// An error at a token. Its message is not even formatted during a substitution.
macro_rules! error {
    ($sema:expr, $at:expr, $($message:tt)*) => {
        if $sema.context.is_quiet { Error::Soft } else { Error::Hard($sema.diagnostic($at, format!($($message)*))) }
    };
}

macro_rules! fail {
    ($($arguments:tt)*) => {
        return Err(error!($($arguments)*))
    };
}

/// Refuses what may be valid. It is never a mere substitution failure, which could select another overload.
macro_rules! unsupported {
    ($sema:expr, $at:expr, $($message:tt)*) => {
        return Err(Error::Hard($sema.diagnostic($at, format!($($message)*)).unsupported()))
    };
}
