//! The bits of a wave's registers that have no value, and where they came from.
//!
//! Where precision would cost time, bits count as having a value. That can hide a bug, but never invents one.

use std::collections::BTreeMap;
use std::ops::Range;

use wavesmith_isa::Operand;

use crate::catalog::Check;
use crate::class::{Class, Traits, Unit};
use crate::fault::Trap;
use crate::lanes::{Lanes, MAX_LANES, lanes_of};
use crate::memory::{Memory, NEVER_WRITTEN};
use crate::span::{REGISTER_CODES, register_name};
use crate::written::Source;

pub(super) const SCC: usize = Operand::SCC as usize;
const VECTORS: Range<usize> = Operand::VGPR0 as usize..Operand::FLAT_SCRATCH_LO as usize;

/// The instruction that first read some uninitialised bits, and what it read.
#[derive(Clone, Copy)]
pub(super) struct Origin {
    pub site: u64,
    pub source: Source,
    /// Arithmetic has used them, so they are not just a struct's padding.
    pub is_computed: bool,
}

struct Detail {
    /// A scalar has only the first.
    bits: Lanes,
    origin: Origin,
}

pub(crate) struct Registers {
    /// By operand code, the lanes that have any such bit. A scalar has all lanes or none.
    lanes: Box<[u64; REGISTER_CODES]>,
    /// A register that is not here has never been written in those lanes.
    details: BTreeMap<usize, Box<Detail>>,
}

pub(super) fn is_vector(code: usize) -> bool {
    VECTORS.contains(&code)
}

/// The lanes of its vector operands that an instruction may use.
#[inline(always)]
pub(super) fn lanes_used(class: &Class, exec: u64) -> u64 {
    if class.has(Traits::LANE_ACCESS) || class.unit == Unit::Matrix { u64::MAX } else { exec }
}

impl Origin {
    /// The fault for these bits when they do `what` in the instruction at `site`.
    #[cold]
    pub fn trap(self, what: &str, site: u64, memory: &Memory) -> Box<Trap> {
        let place = match self.source {
            Source::Register(code) if usize::from(code) == SCC => "scc".into(),
            Source::Register(code) => register_name(code),
            Source::Lds => "LDS".into(),
            Source::Private => "private memory".into(),
            Source::Device(address) if NEVER_WRITTEN.contains(&address) => "a variable".into(),
            Source::Device(address) => memory.describe(address),
            Source::PastEnd(address, size) => {
                let load = memory.refusal("a load", address, size).message;
                return Trap::new(Check::OutOfBounds, format!("{load}, and the excess {what}"))
                    .after(self.site);
            }
        };
        let trap = Trap::new(Check::Uninitialised, format!("an uninitialised value from {place} {what}"));
        if self.site == site { trap } else { trap.after(self.site) }
    }
}

impl Registers {
    /// For a wave that is not checked.
    pub fn all_set() -> Self {
        Self { lanes: Box::new([0; REGISTER_CODES]), details: BTreeMap::new() }
    }

    /// The launch sets the first `sgprs` and `vgprs`, and the special registers that describe it.
    pub fn at_entry(sgprs: usize, vgprs: usize) -> Self {
        let mut registers = Self::all_set();
        registers.lanes[sgprs.min(Operand::VCC_LO.into())..Operand::TTMP0.into()].fill(u64::MAX);
        registers.lanes[VECTORS.start + vgprs..VECTORS.end].fill(u64::MAX);
        registers
    }

    /// Whether the instruction may read or overwrite such bits. Most do not.
    #[inline(always)]
    pub(super) fn concern(&self, class: &Class, exec: u64) -> bool {
        let mut lanes = self.lanes[SCC];
        class.for_each_read(|code| lanes |= self.lanes[code]);
        class.for_each_write(|code| lanes |= self.lanes[code]);
        lanes != 0 && (exec == 0 || lanes & lanes_used(class, exec) != 0)
    }

    /// Whether any of `lanes` has such bits. For a scalar the lanes do not matter.
    #[inline]
    pub(super) fn is_unset(&self, code: usize, lanes: u64) -> bool {
        self.lanes[code] & if is_vector(code) { lanes } else { u64::MAX } != 0
    }

    pub(super) fn bits(&self, code: usize) -> Lanes {
        let mut bits = [0; MAX_LANES];
        if self.lanes[code] != 0 {
            let detail = self.details.get(&code);
            let lanes = if is_vector(code) { self.lanes[code] } else { 1 };
            lanes_of(lanes).for_each(|lane| bits[lane] = detail.map_or(u32::MAX, |detail| detail.bits[lane]));
        }
        bits
    }

    /// Of the bits that the instruction at `site` reads in a register.
    pub(super) fn origin(&self, code: usize, site: u64) -> Origin {
        let first_read = Origin { site, source: Source::Register(code as u16), is_computed: false };
        self.details.get(&code).map_or(first_read, |detail| detail.origin)
    }

    /// Gives a value to the whole of each register that the instruction writes, in its lanes.
    pub(super) fn set_results(&mut self, class: &Class, exec: u64) {
        let lanes = lanes_used(class, exec);
        for code in class.writes.iter().flat_map(|span| span.codes()) {
            self.lanes[code] &= if is_vector(code) { !lanes } else { 0 };
        }
    }

    /// Says which bits of `lanes` have no value. Those of a scalar are in lane 0.
    pub(super) fn assign(&mut self, code: usize, lanes: u64, bits: &[u32], origin: Origin) {
        let lanes = if is_vector(code) { lanes & u64::MAX >> (MAX_LANES - bits.len()) } else { 1 };
        let unset: u64 = lanes_of(lanes).filter(|&lane| bits[lane] != 0).map(|lane| 1 << lane).sum();
        if unset != 0 {
            let mut all = self.bits(code);
            lanes_of(lanes).for_each(|lane| all[lane] = bits[lane]);
            self.details.insert(code, Box::new(Detail { bits: all, origin }));
        }
        self.lanes[code] =
            if is_vector(code) { self.lanes[code] & !lanes | unset } else { unset.wrapping_neg() };
    }
}
