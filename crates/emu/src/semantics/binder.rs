//! One instruction that is being bound: its operands, and the chip that it runs on.

use wavesmith_isa::{Feature, Inst, Op, Operand, OperandType, Target};
use wavesmith_support::float::Format;

use super::operand::{Source, Type, inline_float, scalar_slot};
use crate::bits::bit;
use crate::descriptor::Descriptor;
use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::opcode::alu::{FloatType, half_operation, mix};
use crate::wave::FLAT_SCRATCH_BASE;

/// Whether a bf16 source is an inline float of which the instruction takes only the low half.
pub(crate) fn misses_bf16_constant(inst: &Inst, index: usize) -> bool {
    let takes_high = |selects| bit(selects, index);
    let is_packed = half_operation(inst.op).is_some();
    (Operand::FLOAT0..=Operand::INV_2PI).contains(&inst.src[index].code)
        && matches!(inst.op.src_type(index), OperandType::BF16 | OperandType::PackedBF16)
        && inst.op.matrix_shape().is_none()
        && (mix(inst.op).is_none() || takes_high(inst.alu.op_sel_hi))
        && !takes_high(inst.alu.op_sel)
        && !(is_packed && takes_high(inst.alu.op_sel_hi))
}

#[derive(Clone, Copy)]
pub(crate) struct Binder<'a> {
    pub inst: &'a Inst,
    pub address: u64,
    pub descriptor: &'a Descriptor,
}

impl Binder<'_> {
    pub fn op(&self) -> Op {
        self.inst.op
    }

    pub fn target(&self) -> &Target {
        &self.descriptor.target
    }

    pub fn has(&self, feature: Feature) -> bool {
        self.target().has(feature)
    }

    /// The format that `ty` stands for on this chip.
    pub fn format(&self, ty: FloatType) -> Format {
        match ty {
            FloatType::Fp8 if self.has(Feature::Fp8IsFnuz) => Format::E4M3_FNUZ,
            FloatType::Bf8 if self.has(Feature::Fp8IsFnuz) => Format::E5M2_FNUZ,
            FloatType::Fp8 => Format::E4M3,
            FloatType::Bf8 => Format::E5M2,
            FloatType::Fp6 => Format::E2M3,
            FloatType::Bf6 => Format::E3M2,
            FloatType::Fp4 => Format::E2M1,
            FloatType::F16 => Format::F16,
            FloatType::Bf16 => Format::BF16,
            FloatType::F32 => Format::F32,
            FloatType::F64 => Format::F64,
        }
    }

    /// The `op_sel_hi` that a packed instruction with no selects behaves as if it had. From gfx11 on, it finds an
    /// inline constant in both halves (llvm/llvm-project#176659, and section 7.5.1 of the RDNA3 manual).
    pub fn fixed_high_selects(&self) -> u8 {
        let is_repeated = |index: usize| {
            self.has(Feature::InlineConstantFillsBothHalves) && self.inst.src[index].is_inline_constant()
        };
        (0..3).filter(|&index| !is_repeated(index)).map(|index| 1 << index).sum()
    }

    /// Where a VGPR or AGPR lies in the wave's file.
    pub fn vector(&self, operand: Operand) -> Option<usize> {
        match operand.code {
            Operand::VGPR0..Operand::AGPR0 => Some(usize::from(operand.code - Operand::VGPR0)),
            _ if operand.is_agpr() => {
                Some(self.descriptor.vgprs + usize::from(operand.code - Operand::AGPR0))
            }
            _ => None,
        }
    }

    /// An absent operand reads as zero.
    pub(super) fn source(&self, operand: Operand, ty: Type) -> Option<Source> {
        const APERTURE_SIZE: u64 = 0xffff_ffff;
        let literal = self.inst.literal;
        Some(Source::Constant(match operand.code {
            _ if operand.is_none() => 0,
            Operand::NULL => 0,
            code @ 128..=192 => (code - Operand::INT0).into(),
            code @ 193..=208 => (192 - i64::from(code)) as u64,
            code @ 240..=248 if ty == Type::Bf16 && self.has(Feature::Bf16InlineConstantIsHigh) => {
                let constant = inline_float(code - Operand::FLOAT0, ty);
                // Code that looks for it in the low half gets a warning, and what it meant.
                let is_missed = (0..3)
                    .any(|index| self.inst.src[index] == operand && misses_bf16_constant(self.inst, index));
                let is_low = is_missed || self.op().matrix_shape().is_some() || operand.len > 1;
                constant << 16 | if is_low { constant } else { 0 }
            }
            code @ 240..=248 => inline_float(code - Operand::FLOAT0, ty),
            Operand::SHARED_BASE => SHARED_APERTURE,
            Operand::SHARED_LIMIT => SHARED_APERTURE + APERTURE_SIZE,
            Operand::PRIVATE_BASE => PRIVATE_APERTURE,
            Operand::PRIVATE_LIMIT => PRIVATE_APERTURE + APERTURE_SIZE,
            Operand::LITERAL if ty == Type::F64 => literal << 32,
            Operand::LITERAL if ty == Type::I64 => literal as i32 as u64,
            Operand::LITERAL => literal & 0xffff_ffff,
            Operand::LITERAL64 => literal,
            Operand::FLAT_SCRATCH_BASE_LO | Operand::FLAT_SCRATCH_BASE_HI if ty.bits() == 64 => {
                return Some(Source::ScalarPair(FLAT_SCRATCH_BASE));
            }
            Operand::FLAT_SCRATCH_BASE_LO => return Some(Source::Scalar(FLAT_SCRATCH_BASE)),
            Operand::FLAT_SCRATCH_BASE_HI => return Some(Source::Scalar(FLAT_SCRATCH_BASE + 1)),
            Operand::SCC => return Some(Source::Scc),
            Operand::VCCZ => return Some(Source::VccIsZero),
            Operand::EXECZ => return Some(Source::ExecIsZero),
            _ => {
                let scalar = if operand.len > 1 { Source::ScalarPair } else { Source::Scalar };
                return self.vector(operand).map(Source::Vector).or(scalar_slot(operand).map(scalar));
            }
        }))
    }

    /// `src[index]` as bits of the operand's own width.
    pub(super) fn bits(&self, index: usize) -> Option<Source> {
        let operand = self.inst.src[index];
        self.source(operand, if operand.len > 1 { Type::B64 } else { Type::B32 })
    }
}
