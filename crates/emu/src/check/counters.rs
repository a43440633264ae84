//! The counters of outstanding memory operations, and what each wait instruction asks of them.

use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Generation, Inst, Target};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Counter {
    /// Vector loads, and up to gfx9 also stores.
    Load,
    Store,
    /// LDS, and up to gfx11 also scalar memory.
    Lds,
    Scalar,
}

pub(super) const COUNTERS: [Counter; 4] = [Counter::Load, Counter::Store, Counter::Lds, Counter::Scalar];
/// More operations than any counter can hold.
pub(super) const NO_LIMIT: u8 = u8::MAX;

/// How many operations a wait leaves outstanding in each counter.
#[derive(Clone, Copy)]
pub(crate) struct Limits {
    pub(super) common: [u8; COUNTERS.len()],
    pub(super) export: u8,
    pub(super) sample: u8,
    pub asynchronous: u8,
    pub tensor: u8,
}

impl Limits {
    pub(super) const NONE: Self = Self::all(NO_LIMIT);
    /// The most that any counter holds.
    pub(super) const DEEPEST: u8 = 63;

    pub(super) const fn all(limit: u8) -> Self {
        Self {
            common: [limit; COUNTERS.len()],
            export: limit,
            sample: limit,
            asynchronous: limit,
            tensor: limit,
        }
    }

    /// `None` for an instruction that waits for no counter.
    pub(super) fn of(inst: &Inst, target: &Target) -> Option<Limits> {
        let field = |low: u32, bits: u32| (inst.imm >> low & ((1 << bits) - 1)) as u8;
        let count = field(0, 6);
        let none = Limits::NONE;
        let combined = |load, export, lds| {
            Limits { export, ..Limits::NONE }.with(Counter::Load, load).with(Counter::Lds, lds)
        };
        Some(match inst.op {
            // Each generation encodes the three counts in its own way.
            S_WAITCNT => match target.generation() {
                Generation::Gfx12 => Limits::all(0),
                Generation::Gfx11 => combined(field(10, 6), field(0, 3), field(4, 6)),
                Generation::Gfx10 => combined(field(0, 4) | field(14, 2) << 4, field(4, 3), field(8, 6)),
                Generation::Gfx9 => combined(field(0, 4) | field(14, 2) << 4, field(4, 3), field(8, 4)),
                _ => combined(field(0, 4), field(4, 3), field(8, 4)),
            },
            S_WAIT_LOADCNT | S_WAITCNT_VMCNT => none.with(Counter::Load, count),
            S_WAIT_STORECNT | S_WAITCNT_VSCNT => none.with(Counter::Store, count),
            S_WAIT_DSCNT | S_WAITCNT_LGKMCNT => none.with(Counter::Lds, count),
            S_WAIT_EXPCNT | S_WAITCNT_EXPCNT => Limits { export: count, ..none },
            S_WAIT_SAMPLECNT => Limits { sample: count, ..none },
            S_WAIT_ASYNCCNT => Limits { asynchronous: count, ..none },
            S_WAIT_TENSORCNT => Limits { tensor: count, ..none },
            S_WAIT_KMCNT => none.with(Counter::Scalar, count),
            S_WAIT_LOADCNT_DSCNT => none.with(Counter::Load, field(8, 6)).with(Counter::Lds, count),
            S_WAIT_STORECNT_DSCNT => none.with(Counter::Store, field(8, 6)).with(Counter::Lds, count),
            S_WAIT_IDLE => Limits::all(0),
            _ => return None,
        })
    }

    fn with(mut self, counter: Counter, limit: u8) -> Self {
        self.common[counter as usize] = limit;
        self
    }

    pub(super) fn load(&self) -> u8 {
        self.common[Counter::Load as usize]
    }

    pub(super) fn store(&self) -> u8 {
        self.common[Counter::Store as usize]
    }

    pub(super) fn lds(&self) -> u8 {
        self.common[Counter::Lds as usize]
    }
}

/// The most that each counter holds before it stalls the wave.
pub(super) fn capacities(target: &Target) -> [u8; COUNTERS.len()] {
    let capacity = |wide| if target.has(wide) { Limits::DEEPEST } else { 15 };
    let vector = capacity(Feature::WideVmcnt);
    let others = capacity(Feature::WideLgkmcnt);
    [vector, vector, others, others]
}

/// The times of a memory instruction in the cycle model.
#[derive(Clone, Copy)]
pub(crate) struct Interval {
    pub issued: u64,
    pub done: u64,
}
