//! The scalar ALU's integer instructions. Its float instructions share the vector ALU's functions.

use wavesmith_isa::op::*;
use wavesmith_isa::{Op, OperandType};

use super::action::{Action, effect};
use super::binder::Binder;
use super::compare::Predicate;
use super::operand::{Source, Type, scalar_slot};
use crate::bits::{low_bits, sign_extend};
use crate::opcode::alu::combines_with_exec;
use crate::opcode::compare::{Compared, compares_with_immediate, comparison};
use crate::opcode::kind::{Kind, kind};
use crate::wave::{EXEC, SINK};

/// Operands arrive zero-extended from the instruction's width, and the result is cut to the
/// destination's.
struct Operands {
    a: u64,
    b: u64,
    /// The destination's earlier value.
    old: u64,
    scc: bool,
    /// The width of the first source.
    bits: u32,
}

impl Operands {
    fn signed_a(&self) -> i64 {
        sign_extend(self.a, self.bits)
    }

    fn signed_b(&self) -> i64 {
        sign_extend(self.b, 32)
    }

    fn shift(&self) -> u32 {
        self.b as u32 % self.bits
    }

    fn field_width(&self) -> u32 {
        (self.b >> 16) as u32 & 0x7f
    }
}

enum Function {
    /// Leaves `scc` alone.
    Quiet(fn(&Operands) -> u64),
    /// Sets `scc` if the result is not zero.
    NonZero(fn(&Operands) -> u64),
    /// Returns `scc` beside the result.
    Flagged(fn(&Operands) -> (u64, bool)),
}

fn carry(sum: u64) -> (u64, bool) {
    (sum, sum >> 32 != 0)
}

fn overflow(sum: i64) -> (u64, bool) {
    (sum as u64, i32::try_from(sum).is_err())
}

fn choose(first: bool, x: &Operands) -> (u64, bool) {
    (if first { x.a } else { x.b }, first)
}

fn leading_zeros(value: u64, bits: u32) -> u64 {
    if value == 0 { u64::MAX } else { (value.leading_zeros() + bits - 64).into() }
}

fn trailing_zeros(value: u64) -> u64 {
    if value == 0 { u64::MAX } else { value.trailing_zeros().into() }
}

fn occupied_quads(value: u64) -> impl Iterator<Item = u64> {
    (0..16).filter(move |quad| value >> (4 * quad) & 15 != 0)
}

fn logic(op: Op) -> Option<fn(&Operands) -> u64> {
    Some(match op {
        S_AND_B32 | S_AND_B64 | S_AND_SAVEEXEC_B32 | S_AND_SAVEEXEC_B64 => |x| x.a & x.b,
        S_OR_B32 | S_OR_B64 | S_OR_SAVEEXEC_B32 | S_OR_SAVEEXEC_B64 => |x| x.a | x.b,
        S_XOR_B32 | S_XOR_B64 | S_XOR_SAVEEXEC_B32 | S_XOR_SAVEEXEC_B64 => |x| x.a ^ x.b,
        S_NAND_B32 | S_NAND_B64 | S_NAND_SAVEEXEC_B32 | S_NAND_SAVEEXEC_B64 => |x| !(x.a & x.b),
        S_NOR_B32 | S_NOR_B64 | S_NOR_SAVEEXEC_B32 | S_NOR_SAVEEXEC_B64 => |x| !(x.a | x.b),
        S_XNOR_B32 | S_XNOR_B64 | S_XNOR_SAVEEXEC_B32 | S_XNOR_SAVEEXEC_B64 => |x| !(x.a ^ x.b),
        S_AND_NOT0_SAVEEXEC_B32 | S_AND_NOT0_SAVEEXEC_B64 | S_AND_NOT0_WREXEC_B32 | S_AND_NOT0_WREXEC_B64 => {
            |x| !x.a & x.b
        }
        S_AND_NOT1_B32
        | S_AND_NOT1_B64
        | S_AND_NOT1_SAVEEXEC_B32
        | S_AND_NOT1_SAVEEXEC_B64
        | S_AND_NOT1_WREXEC_B32
        | S_AND_NOT1_WREXEC_B64 => |x| x.a & !x.b,
        S_OR_NOT0_SAVEEXEC_B32 | S_OR_NOT0_SAVEEXEC_B64 => |x| !x.a | x.b,
        S_OR_NOT1_B32 | S_OR_NOT1_B64 | S_OR_NOT1_SAVEEXEC_B32 | S_OR_NOT1_SAVEEXEC_B64 => |x| x.a | !x.b,
        _ => return None,
    })
}

fn function(op: Op) -> Option<Function> {
    use Function::*;
    Some(match op {
        S_MOV_B32 | S_MOV_B64 | S_MOVK_I32 | S_MOVRELD_B32 | S_MOVRELD_B64 | S_MOVRELS_B32
        | S_MOVRELS_B64 | S_MOVRELSD_2_B32 => Quiet(|x| x.a),
        S_CMOV_B32 | S_CMOV_B64 | S_CMOVK_I32 => Quiet(|x| if x.scc { x.a } else { x.old }),
        S_CSELECT_B32 | S_CSELECT_B64 => Quiet(|x| if x.scc { x.a } else { x.b }),
        S_ADD_NC_U64 => Quiet(|x| x.a.wrapping_add(x.b)),
        S_SUB_NC_U64 => Quiet(|x| x.a.wrapping_sub(x.b)),
        S_ADD_I32 | S_ADDK_I32 => Flagged(|x| overflow(x.signed_a() + x.signed_b())),
        S_SUB_I32 => Flagged(|x| overflow(x.signed_a() - x.signed_b())),
        S_ADD_U32 => Flagged(|x| carry(x.a + x.b)),
        S_SUB_U32 => Flagged(|x| carry(x.a.wrapping_sub(x.b))),
        S_ADDC_U32 => Flagged(|x| carry(x.a + x.b + u64::from(x.scc))),
        S_SUBB_U32 => Flagged(|x| carry(x.a.wrapping_sub(x.b + u64::from(x.scc)))),
        S_LSHL1_ADD_U32 => Flagged(|x| carry((x.a << 1) + x.b)),
        S_LSHL2_ADD_U32 => Flagged(|x| carry((x.a << 2) + x.b)),
        S_LSHL3_ADD_U32 => Flagged(|x| carry((x.a << 3) + x.b)),
        S_LSHL4_ADD_U32 => Flagged(|x| carry((x.a << 4) + x.b)),
        S_MUL_I32 | S_MUL_U64 | S_MULK_I32 => Quiet(|x| x.a.wrapping_mul(x.b)),
        S_MUL_HI_I32 => Quiet(|x| ((x.signed_a() * x.signed_b()) >> 32) as u64),
        S_MUL_HI_U32 => Quiet(|x| (x.a * x.b) >> 32),
        S_MIN_I32 => Flagged(|x| choose(x.signed_a() < x.signed_b(), x)),
        S_MAX_I32 => Flagged(|x| choose(x.signed_a() >= x.signed_b(), x)),
        S_MIN_U32 => Flagged(|x| choose(x.a < x.b, x)),
        S_MAX_U32 => Flagged(|x| choose(x.a >= x.b, x)),
        S_ABS_I32 => NonZero(|x| x.signed_a().unsigned_abs()),
        S_ABSDIFF_I32 => NonZero(|x| (x.a.wrapping_sub(x.b) as i32).unsigned_abs().into()),
        S_NOT_B32 | S_NOT_B64 => NonZero(|x| !x.a),
        S_LSHL_B32 | S_LSHL_B64 => NonZero(|x| x.a << x.shift()),
        S_LSHR_B32 | S_LSHR_B64 => NonZero(|x| x.a >> x.shift()),
        S_ASHR_I32 | S_ASHR_I64 => NonZero(|x| (x.signed_a() >> x.shift()) as u64),
        S_BFE_I32 | S_BFE_I64 => {
            NonZero(|x| sign_extend((x.signed_a() >> x.shift()) as u64, x.field_width()) as u64)
        }
        S_BFE_U32 | S_BFE_U64 => NonZero(|x| x.a >> x.shift() & low_bits(x.field_width())),
        S_BFM_B64 => Quiet(|x| low_bits(x.a as u32 % 64) << (x.b % 64)),
        S_BFM_B32 => Quiet(|x| low_bits(x.a as u32 % 32) << (x.b % 32)),
        S_BREV_B32 | S_BREV_B64 => Quiet(|x| x.a.reverse_bits() >> (64 - x.bits)),
        S_BCNT0_I32_B32 | S_BCNT0_I32_B64 => NonZero(|x| (x.bits - x.a.count_ones()).into()),
        S_BCNT1_I32_B32 | S_BCNT1_I32_B64 => NonZero(|x| x.a.count_ones().into()),
        S_CTZ_I32_B32 | S_CTZ_I32_B64 => Quiet(|x| trailing_zeros(x.a)),
        S_FF0_I32_B32 | S_FF0_I32_B64 => Quiet(|x| trailing_zeros(!x.a & low_bits(x.bits))),
        S_CLZ_I32_U32 | S_CLZ_I32_U64 => Quiet(|x| leading_zeros(x.a, x.bits)),
        S_CLS_I32 | S_CLS_I32_I64 => {
            Quiet(|x| leading_zeros((x.signed_a() ^ x.signed_a() >> 63) as u64, x.bits))
        }
        S_SEXT_I32_I8 => Quiet(|x| x.a as i8 as u64),
        S_SEXT_I32_I16 => Quiet(|x| x.a as i16 as u64),
        S_BITSET0_B64 => Quiet(|x| x.old & !(1 << (x.a % 64))),
        S_BITSET0_B32 => Quiet(|x| x.old & !(1 << (x.a % 32))),
        S_BITSET1_B64 => Quiet(|x| x.old | 1 << (x.a % 64)),
        S_BITSET1_B32 => Quiet(|x| x.old | 1 << (x.a % 32)),
        S_BITCMP0_B32 | S_BITCMP0_B64 => Flagged(|x| (0, x.a >> x.shift() & 1 == 0)),
        S_BITCMP1_B32 | S_BITCMP1_B64 => Flagged(|x| (0, x.a >> x.shift() & 1 == 1)),
        S_BITREPLICATE_B64_B32 => Quiet(|x| (0..32).map(|bit| ((x.a >> bit & 1) * 3) << (2 * bit)).sum()),
        S_WQM_B32 | S_WQM_B64 => NonZero(|x| occupied_quads(x.a).map(|quad| 15 << (4 * quad)).sum()),
        S_QUADMASK_B32 | S_QUADMASK_B64 => NonZero(|x| occupied_quads(x.a).map(|quad| 1 << quad).sum()),
        S_PACK_LL_B32_B16 => Quiet(|x| x.a & 0xffff | x.b << 16),
        S_PACK_LH_B32_B16 => Quiet(|x| x.a & 0xffff | x.b & 0xffff_0000),
        S_PACK_HL_B32_B16 => Quiet(|x| x.a >> 16 | x.b << 16),
        S_PACK_HH_B32_B16 => Quiet(|x| x.a >> 16 | x.b & 0xffff_0000),
        _ => NonZero(logic(op)?),
    })
}

/// The two sources of a scalar instruction, and their widths in bits.
struct Sources {
    a: Source,
    b: Source,
    bits: u32,
    bits_b: u32,
}

impl Sources {
    fn of(binder: &Binder) -> Option<Self> {
        let inst = binder.inst;
        let op = inst.op;
        let [bits, bits_b] = [0, 1].map(|index| if op.src_type(index) == OperandType::B64 { 64 } else { 32 });
        let source = |index: usize, bits| {
            let ty = match op {
                _ if bits == 32 => Type::B32,
                S_ASHR_I64 | S_BFE_I64 | S_CLS_I32_I64 => Type::I64,
                _ => Type::B64,
            };
            binder.source(inst.src[index], ty)
        };
        let is_unsigned = matches!(comparison(op), Some((_, Compared::U32)));
        let immediate =
            Source::Constant(if is_unsigned { inst.imm as u16 as u64 } else { inst.imm as i16 as u64 });
        let a = if matches!(op, S_MOVK_I32 | S_CMOVK_I32) { immediate } else { source(0, bits)? };
        let b_is_immediate = matches!(op, S_ADDK_I32 | S_MULK_I32) || compares_with_immediate(op);
        let b = if b_is_immediate { immediate } else { source(1, bits_b)? };
        Some(Self { a, b, bits, bits_b })
    }
}

pub(super) fn bind(binder: &Binder) -> Option<Action> {
    let inst = binder.inst;
    let Sources { a, b, bits, bits_b } = Sources::of(binder)?;
    let keep_a = low_bits(bits);
    let keep_b = low_bits(bits_b);

    if let Some((condition, ty)) = comparison(inst.op) {
        let predicate = Predicate::new(condition);
        // Flipping the sign bit turns a signed comparison into an unsigned one.
        let bias = match ty {
            Compared::I32 => 1 << 31,
            Compared::U32 | Compared::U64 => 0,
            _ => return None,
        };
        return effect(move |wave| {
            wave.scc = predicate.holds(a.uniform(wave) & keep_a ^ bias, b.uniform(wave) & keep_b ^ bias);
        });
    }

    let destination = if kind(inst.op) == Kind::ScalarCompare { SINK } else { scalar_slot(inst.dst[0])? };
    if combines_with_exec(inst.op) {
        let function = logic(inst.op)?;
        let wide = bits == 64;
        let saves_old = !matches!(
            inst.op,
            S_AND_NOT0_WREXEC_B32 | S_AND_NOT0_WREXEC_B64 | S_AND_NOT1_WREXEC_B32 | S_AND_NOT1_WREXEC_B64
        );
        return effect(move |wave| {
            let exec = wave.pair(EXEC);
            let new = function(&Operands { a: a.uniform(wave), b: exec, old: 0, scc: false, bits }) & keep_a;
            wave.set_scalar(destination, wide, if saves_old { exec } else { new });
            wave.set_scalar(EXEC, wide, new);
            wave.scc = new != 0;
        });
    }

    let function = function(inst.op)?;
    let wide_result = inst.dst[0].len > 1;
    let keep = low_bits(if wide_result { 64 } else { 32 });
    effect(move |wave| {
        let a = a.uniform(wave) & keep_a;
        let b = b.uniform(wave) & keep_b;
        let operands = Operands { a, b, old: wave.pair(destination), scc: wave.scc, bits };
        let (value, scc) = match function {
            Function::Quiet(function) => (function(&operands), wave.scc),
            Function::NonZero(function) => {
                let value = function(&operands);
                (value, value & keep != 0)
            }
            Function::Flagged(function) => function(&operands),
        };
        wave.set_scalar(destination, wide_result, value);
        wave.scc = scc;
    })
}
