//! From allocated code to bytes. These passes see physical registers and the linear graph only.

pub mod branches;
mod dataflow;
pub mod decode;
pub mod delays;
pub mod dual;
pub mod encode;
pub mod frame;
pub mod hazards;
pub mod lower;
pub mod m0;
mod moves;
mod relax;
pub mod release;
mod shorten;
pub mod waits;

use wavesmith_isa::{Flags, Operand};

use crate::mir::{Inst, Kind, Opd};

/// A set of registers, by operand code.
#[derive(Clone, Copy, Default, PartialEq)]
struct Registers([u64; 13]);

impl Registers {
    /// The word that holds the operand's first register, and its bits from there on.
    #[inline]
    fn bits(opd: Opd) -> (usize, u128) {
        (usize::from(opd.code() / 64), ((1u128 << opd.len()) - 1) << (opd.code() % 64))
    }

    #[inline]
    fn insert(&mut self, opd: Opd) {
        if opd.is_register() {
            let (word, bits) = Self::bits(opd);
            self.0[word] |= bits as u64;
            self.0[word + 1] |= (bits >> 64) as u64;
        }
    }

    fn add_all(&mut self, other: &Self) {
        self.0.iter_mut().zip(other.0).for_each(|(own, other)| *own |= other);
    }

    fn overlaps(&self, other: &Self) -> bool {
        self.0.iter().zip(other.0).any(|(own, other)| own & other != 0)
    }

    #[inline]
    fn intersects(&self, opd: Opd) -> bool {
        opd.is_register() && {
            let (word, bits) = Self::bits(opd);
            self.0[word] & bits as u64 | self.0[word + 1] & (bits >> 64) as u64 != 0
        }
    }
}

/// The registers that an instruction names and reads.
#[inline]
fn reads(inst: &Inst) -> impl Iterator<Item = Opd> + use<> {
    inst.src.into_iter().filter(|opd| opd.is_register())
}

#[inline]
fn writes(inst: &Inst) -> impl Iterator<Item = Opd> + use<> {
    inst.dst.into_iter().filter(|opd| opd.is_register())
}

fn reads_m0(inst: &Inst) -> bool {
    inst.op.is(Flags::READS_M0) || inst.has(crate::mir::Marks::TO_LDS.union(crate::mir::Marks::GDS))
}

fn is_vcc(opd: Opd) -> bool {
    opd.code() & !1 == Operand::VCC_LO
}

/// Whether a pseudo-instruction is still there only to tell later passes about registers.
fn has_no_code(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Def | Kind::Use | Kind::Wait | Kind::Remark | Kind::Dead)
}
