//! One access to memory by the lanes of a wave: its bounds checks, what watches it, and the move itself.
//!
//! Every access but a scalar load and a read of an attribute goes through [`Request::perform`].

mod perform;
mod watch;

pub(super) use self::watch::Place;
use super::atomic::Atomic;
use crate::check::Touch;
use crate::lanes::MAX_LANES;
use crate::opcode::memory::Direction;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Space {
    Global,
    Lds,
    Gds,
    Private,
}

pub(super) type Addresses = [u64; MAX_LANES];

/// The lanes of an instruction that go to one space.
#[derive(Clone, Copy)]
pub(super) struct Request<'a> {
    pub space: Space,
    pub addresses: &'a Addresses,
    pub lanes: u64,
    /// The bytes that each lane moves.
    pub size: usize,
    /// The first row of `Shared::data` that is moved.
    pub word: usize,
    /// The instruction's own address.
    pub site: u64,
}

#[derive(Clone, Copy)]
pub(super) enum Operation {
    Load,
    Store,
    Atomic(Atomic),
}

impl From<Direction> for Operation {
    fn from(direction: Direction) -> Self {
        match direction {
            Direction::Load => Self::Load,
            Direction::Store => Self::Store,
        }
    }
}

impl Operation {
    pub fn touch(self) -> Touch {
        match self {
            Self::Load => Touch::Read,
            Self::Store => Touch::Write,
            Self::Atomic(_) => Touch::Atomic,
        }
    }

    fn noun(self) -> &'static str {
        match self {
            Self::Load => "a load",
            Self::Store => "a store",
            Self::Atomic(_) => "an atomic",
        }
    }
}
