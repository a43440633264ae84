//! The modes of evaluation, its limits, and why it stops.

use wavesmith_support::{Diagnostic, Loc};

/// The expressions, statements and copied values of one evaluation.
pub const MAX_STEPS: u64 = 1 << 25;
pub const MAX_SPECULATIVE_STEPS: u64 = 1 << 12;
pub const MAX_CALL_DEPTH: u32 = 2048;
/// The elements and members that exist at one time. Those that have never been written do not count.
pub const MAX_VALUES: usize = 1 << 22;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Mode {
    /// The rules of C++: `__builtin_is_constant_evaluated()` is true.
    Strict,
    /// As `Strict`, but it also takes what a linker can work out, such as casts of addresses, and lets signed
    /// arithmetic wrap. It is for C, and for the initialisers of device variables.
    Folding,
    /// An attempt to save work at run time, which gives up after a few thousand steps. It fails at
    /// `__builtin_is_constant_evaluated()`.
    Speculative,
}

#[derive(Debug)]
pub enum Failure {
    /// It is no constant expression. This is common, and costs no allocation. `call` is the outermost call that led there.
    NotConstant { loc: Loc, call: Loc, reason: &'static str },
    /// A limit was passed, or a definition that it needs has an error.
    Error(Box<Diagnostic>),
}

#[derive(Clone, Copy, Debug)]
pub enum Limit {
    Steps,
    CallDepth,
    Values,
}

/// A failure on its way out, which gets its places from the expressions that it passes.
#[derive(Debug)]
pub enum Stop {
    Failure(Failure),
    Limit(Limit, Loc),
}

pub type Outcome<T> = Result<T, Stop>;

pub fn refusal(reason: &'static str) -> Stop {
    Stop::Failure(Failure::NotConstant { loc: Loc::NONE, call: Loc::NONE, reason })
}

pub fn refuse<T>(reason: &'static str) -> Outcome<T> {
    Err(refusal(reason))
}

pub fn exceed<T>(limit: Limit) -> Outcome<T> {
    Err(Stop::Limit(limit, Loc::NONE))
}

impl From<Box<Diagnostic>> for Stop {
    fn from(error: Box<Diagnostic>) -> Self {
        Self::Failure(Failure::Error(error))
    }
}

impl Stop {
    /// A refusal keeps the innermost place. A limit is the fault of the whole, so it keeps the outermost.
    #[cold]
    pub fn at(mut self, place: Loc) -> Self {
        match &mut self {
            Self::Failure(Failure::NotConstant { loc, .. }) if loc.is_none() => *loc = place,
            Self::Limit(_, loc) if place.is_some() => *loc = place,
            _ => {}
        }
        self
    }

    #[cold]
    pub fn in_call(mut self, place: Loc) -> Self {
        if let Self::Failure(Failure::NotConstant { loc, call, .. }) = &mut self
            && loc.is_some()
            && place.is_some()
        {
            *call = place;
        }
        self
    }

    pub fn in_mode(self, mode: Mode) -> Failure {
        match self {
            Self::Failure(failure) => failure,
            Self::Limit(_, loc) if mode == Mode::Speculative => {
                Failure::NotConstant { loc, call: Loc::NONE, reason: "it takes too long" }
            }
            Self::Limit(limit, loc) => {
                let what = match limit {
                    Limit::Steps => format!("takes more than {MAX_STEPS} steps"),
                    Limit::CallDepth => format!("nests more than {MAX_CALL_DEPTH} calls"),
                    Limit::Values => format!("holds more than {MAX_VALUES} values in memory"),
                };
                Failure::Error(Diagnostic::error(loc, format!("this constant evaluation {what}")))
            }
        }
    }
}
