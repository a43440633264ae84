//! Integer arithmetic, logic, moves and selects of the vector ALU.

use std::ops::{BitAnd, BitOr, Not};

use wavesmith_isa::Op;
use wavesmith_isa::op::*;

use super::binder::Binder;
use super::kernel::{Kernel, Value, binary, ternary, unary};
use super::operand::Type;
use crate::bits::sign_extend;
use crate::lanes::ROW;

pub(super) fn kernel(binder: &Binder, op: Op) -> Option<Kernel> {
    let clamp = binder.inst.alu.clamp;
    match op {
        V_ADD_NC_U16 | V_MAD_LEGACY_U16 | V_MAD_U16 | V_MAX3_U16 | V_MAX_U16 | V_MED3_U16 | V_MIN3_U16
        | V_MIN_U16 | V_MUL_LO_U16 | V_SUB_NC_U16 | V_SUBREV_U16 | V_PK_ADD_MAX_U16 | V_PK_ADD_MIN_U16 => {
            arithmetic::<u16>(op, clamp)
        }
        V_ADD_NC_I16 | V_MAD_I16 | V_MAD_LEGACY_I16 | V_MAX3_I16 | V_MAX_I16 | V_MED3_I16 | V_MIN3_I16
        | V_MIN_I16 | V_SUB_NC_I16 | V_PK_ADD_MAX_I16 | V_PK_ADD_MIN_I16 => arithmetic::<i16>(op, clamp),
        V_ADD_NC_U32 | V_MAX3_U32 | V_MAX_U32 | V_MAXMIN_U32 | V_MED3_U32 | V_MIN3_U32 | V_MIN_U32
        | V_MINMAX_U32 | V_MUL_LO_U32 | V_SUB_NC_U32 | V_SUBREV_NC_U32 | V_ADD_MAX_U32 | V_ADD_MIN_U32 => {
            arithmetic::<u32>(op, clamp)
        }
        V_ADD_NC_I32 | V_MAX3_I32 | V_MAX_I32 | V_MAXMIN_I32 | V_MED3_I32 | V_MIN3_I32 | V_MIN_I32
        | V_MINMAX_I32 | V_MUL_LO_I32 | V_SUB_NC_I32 | V_ADD_MAX_I32 | V_ADD_MIN_I32 => {
            arithmetic::<i32>(op, clamp)
        }
        _ => logic(binder, op).or_else(|| wide_arithmetic(op, clamp)).or_else(|| bytes(op, clamp)),
    }
}

pub(super) trait Integer: Value + Ord + Into<i64> + Send + Sync {
    const RANGE: (i64, i64);

    /// Saturates under `clamp`, and wraps otherwise.
    #[inline(always)]
    fn fit(value: i64, clamp: bool) -> Self {
        Self::from_raw(if clamp { value.clamp(Self::RANGE.0, Self::RANGE.1) } else { value } as u64)
    }
}

macro_rules! integers {
    ($($rust:ty),*) => {$(
        impl Integer for $rust {
            const RANGE: (i64, i64) = (<$rust>::MIN as i64, <$rust>::MAX as i64);
        }
    )*};
}

integers!(u16, i16, u32, i32);

fn arithmetic<T: Integer>(op: Op, clamp: bool) -> Option<Kernel> {
    // After a minimum or a maximum, the clamp turns negative results into zero.
    let least = T::fit(if clamp { 0 } else { T::RANGE.0 }, false);
    let sum = |a: T, b: T| T::fit(a.into() + b.into(), true);
    Some(match op {
        V_ADD_NC_I16 | V_ADD_NC_I32 | V_ADD_NC_U16 | V_ADD_NC_U32 if !clamp => {
            binary(|a: T, b: T| T::fit(a.into() + b.into(), false))
        }
        V_ADD_NC_I16 | V_ADD_NC_I32 | V_ADD_NC_U16 | V_ADD_NC_U32 => {
            binary(|a: T, b: T| T::fit(a.into() + b.into(), true))
        }
        V_SUB_NC_I16 | V_SUB_NC_I32 | V_SUB_NC_U16 | V_SUB_NC_U32 => {
            binary(move |a: T, b: T| T::fit(a.into() - b.into(), clamp))
        }
        V_SUBREV_NC_U32 | V_SUBREV_U16 => binary(move |a: T, b: T| T::fit(b.into() - a.into(), clamp)),
        V_MUL_LO_I32 | V_MUL_LO_U16 | V_MUL_LO_U32 => binary(|a: T, b: T| T::from_raw(a.raw() * b.raw())),
        V_MAD_I16 | V_MAD_LEGACY_I16 | V_MAD_LEGACY_U16 | V_MAD_U16 => {
            ternary(move |a: T, b: T, c: T| T::fit(a.into() * b.into() + c.into(), clamp))
        }
        V_MIN_I16 | V_MIN_I32 | V_MIN_U16 | V_MIN_U32 => binary(|a: T, b: T| a.min(b)),
        V_MAX_I16 | V_MAX_I32 | V_MAX_U16 | V_MAX_U32 => binary(|a: T, b: T| a.max(b)),
        V_ADD_MAX_I32 | V_ADD_MAX_U32 | V_PK_ADD_MAX_I16 | V_PK_ADD_MAX_U16 => {
            ternary(move |a, b, c| sum(a, b).max(c).max(least))
        }
        V_ADD_MIN_I32 | V_ADD_MIN_U32 | V_PK_ADD_MIN_I16 | V_PK_ADD_MIN_U16 => {
            ternary(move |a, b, c| sum(a, b).min(c).max(least))
        }
        V_MIN3_I16 if clamp => ternary(move |a: T, b, c| a.min(b).min(c).max(least)),
        V_MAX3_I16 if clamp => ternary(move |a: T, b, c| a.max(b).max(c).max(least)),
        V_MIN3_I16 | V_MIN3_I32 | V_MIN3_U16 | V_MIN3_U32 => three::<T>(|a, b, c| a.min(b).min(c)),
        V_MAX3_I16 | V_MAX3_I32 | V_MAX3_U16 | V_MAX3_U32 => three::<T>(|a, b, c| a.max(b).max(c)),
        V_MINMAX_I32 | V_MINMAX_U32 => three::<T>(|a, b, c| a.min(b).max(c)),
        V_MAXMIN_I32 | V_MAXMIN_U32 => three::<T>(|a, b, c| a.max(b).min(c)),
        V_MED3_I16 | V_MED3_I32 | V_MED3_U16 | V_MED3_U32 => {
            three::<T>(|a, b, c| c.clamp(a.min(b), a.max(b)))
        }
        _ => return None,
    })
}

fn three<T: Value>(function: fn(T, T, T) -> T) -> Kernel {
    ternary(function)
}

fn unsigned24(value: u32) -> i64 {
    (value & 0xff_ffff).into()
}

fn signed24(value: u32) -> i64 {
    ((value << 8) as i32 >> 8).into()
}

fn without_flag(kernel: Kernel) -> Kernel {
    Kernel { has_flag: false, ..kernel }
}

fn wide_arithmetic(op: Op, clamp: bool) -> Option<Kernel> {
    let carry = move |sum: i64| (u32::fit(sum, clamp), sum >> 32 != 0);
    let wide = i64::from;
    Some(match op {
        V_ADD_CO_U32 if !clamp => binary(|a: u32, b: u32| (a.wrapping_add(b), a.wrapping_add(b) < a)),
        V_ADD_CO_CI_U32 if !clamp => ternary(|a: u32, b: u32, c: bool| {
            let sum = a.wrapping_add(b).wrapping_add(c.into());
            (sum, (sum < a) | (c & (sum == a)))
        }),
        V_ADD_CO_U32 => binary(move |a: u32, b: u32| carry(wide(a) + wide(b))),
        V_SUB_CO_U32 => binary(move |a: u32, b: u32| carry(wide(a) - wide(b))),
        V_SUBREV_CO_U32 => binary(move |a: u32, b: u32| carry(wide(b) - wide(a))),
        V_ADD_CO_CI_U32 => ternary(move |a: u32, b: u32, c: bool| carry(wide(a) + wide(b) + i64::from(c))),
        V_SUB_CO_CI_U32 => ternary(move |a: u32, b: u32, c: bool| carry(wide(a) - wide(b) - i64::from(c))),
        V_SUBREV_CO_CI_U32 => ternary(move |a: u32, b: u32, c: bool| carry(wide(b) - wide(a) - i64::from(c))),
        V_ADD3_U32 => ternary(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        V_XAD_U32 => ternary(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        V_ADD_LSHL_U32 => ternary(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_shl(c)),
        V_LSHL_ADD_U32 => ternary(|a: u32, b: u32, c: u32| a.wrapping_shl(b).wrapping_add(c)),
        // The hardware takes a count above four as zero.
        V_LSHL_ADD_U64 => {
            ternary(|a: u64, b: u32, c: u64| (a << if b % 8 > 4 { 0 } else { b % 8 }).wrapping_add(c))
        }
        V_MUL_HI_U32 => binary(|a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        V_MUL_HI_I32 => binary(|a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32),
        V_MUL_U32_U24 => binary(move |a, b| u32::fit(unsigned24(a) * unsigned24(b), clamp)),
        V_MUL_I32_I24 => binary(move |a, b| i32::fit(signed24(a) * signed24(b), clamp)),
        V_MUL_HI_U32_U24 => binary(|a, b| ((unsigned24(a) * unsigned24(b)) >> 32) as u32),
        V_MUL_HI_I32_I24 => binary(|a, b| ((signed24(a) * signed24(b)) >> 32) as i32),
        V_MAD_U32_U24 => {
            ternary(move |a, b, c: u32| u32::fit(unsigned24(a) * unsigned24(b) + wide(c), clamp))
        }
        V_MAD_I32_I24 => {
            ternary(move |a, b, c: i32| i32::fit(signed24(a) * signed24(b) + i64::from(c), clamp))
        }
        V_MAD_U32_U16 => {
            ternary(move |a: u16, b: u16, c: u32| u32::fit(i64::from(a) * i64::from(b) + wide(c), clamp))
        }
        V_MAD_I32_I16 => {
            ternary(move |a: i16, b: i16, c: i32| i32::fit(i64::from(a) * i64::from(b) + i64::from(c), clamp))
        }
        V_ADD_NC_U64 => {
            binary(move |a: u64, b: u64| if clamp { a.saturating_add(b) } else { a.wrapping_add(b) })
        }
        V_SUB_NC_U64 => {
            binary(move |a: u64, b: u64| if clamp { a.saturating_sub(b) } else { a.wrapping_sub(b) })
        }
        V_MUL_U64 => binary(u64::wrapping_mul),
        V_MIN_U64 => binary(u64::min),
        V_MAX_U64 => binary(u64::max),
        V_MIN_I64 => binary(i64::min),
        V_MAX_I64 => binary(i64::max),
        V_MAD_U32 => ternary(|a: u32, b: u32, c: u32| a.wrapping_mul(b).wrapping_add(c)),
        V_MAD_NC_U64_U32 => return wide_arithmetic(V_MAD_U64_U32, clamp).map(without_flag),
        V_MAD_NC_I64_I32 => return wide_arithmetic(V_MAD_I64_I32, clamp).map(without_flag),
        V_MAD_U64_U32 => ternary(move |a: u32, b: u32, c: u64| {
            let (sum, carried) = (u64::from(a) * u64::from(b)).overflowing_add(c);
            (if clamp && carried { u64::MAX } else { sum }, carried)
        }),
        V_MAD_I64_I32 => ternary(move |a: i32, b: i32, c: i64| {
            let product = i64::from(a) * i64::from(b);
            let saturated = product.saturating_add(c);
            // The flag is bit 64 of the exact sum.
            (if clamp { saturated } else { product.wrapping_add(c) }, saturated < 0)
        }),
        _ => return None,
    })
}

fn truth_table<T>(table: u8) -> Kernel
where
    T: Value + Not<Output = T> + BitAnd<Output = T> + BitOr<Output = T>,
{
    ternary(move |a: T, b: T, c: T| {
        let term = |row: u8| {
            let literal = |value: T, bit: u8| if row & bit != 0 { value } else { !value };
            literal(a, 4) & literal(b, 2) & literal(c, 1)
        };
        (0..8).filter(|row| table >> row & 1 != 0).fold(T::from_raw(0), |sum, row| sum | term(row))
    })
}

/// Counts the set bits of one half of a mask that belong to lower lanes.
fn count_below(half: usize) -> Kernel {
    Kernel::new(&[Type::B32; 2], move |alu, lane| {
        let below = ((1u64 << (alu.half * ROW + lane)) - 1) >> (half * ROW);
        (alu.get::<u32>(0, lane) & below as u32).count_ones().wrapping_add(alu.get(1, lane))
    })
}

fn or_none(value: u32, count: u32) -> u32 {
    if value == 0 { u32::MAX } else { count }
}

fn logic(binder: &Binder, op: Op) -> Option<Kernel> {
    let funnel = |high: u32, low: u32, shift: u32| ((u64::from(high) << 32 | u64::from(low)) >> shift) as u32;
    Some(match op {
        V_ACCVGPR_MOV_B32 | V_ACCVGPR_READ_B32 | V_ACCVGPR_WRITE_B32 | V_MOV_B32 | V_MOVRELD_B32
        | V_MOVRELS_B32 | V_MOVRELSD_2_B32 | V_MOVRELSD_B32 => unary(|a: u32| a),
        V_MOV_B16 => unary(|a: u16| a),
        V_MOV_B64 => unary(|a: u64| a),
        V_CNDMASK_B32 => ternary(|a: u32, b: u32, c: bool| if c { b } else { a }),
        V_CNDMASK_B16 => ternary(|a: u16, b: u16, c: bool| if c { b } else { a }),
        V_NOT_B32 => unary(|a: u32| !a),
        V_NOT_B16 => unary(|a: u16| !a),
        V_AND_B32 => binary(|a: u32, b: u32| a & b),
        V_AND_B16 => binary(|a: u16, b: u16| a & b),
        V_OR_B32 => binary(|a: u32, b: u32| a | b),
        V_OR_B16 => binary(|a: u16, b: u16| a | b),
        V_XOR_B32 => binary(|a: u32, b: u32| a ^ b),
        V_XOR_B16 => binary(|a: u16, b: u16| a ^ b),
        V_XNOR_B32 => binary(|a: u32, b: u32| !(a ^ b)),
        V_OR3_B32 => ternary(|a: u32, b: u32, c: u32| a | b | c),
        V_XOR3_B32 => ternary(|a: u32, b: u32, c: u32| a ^ b ^ c),
        V_AND_OR_B32 => ternary(|a: u32, b: u32, c: u32| a & b | c),
        V_LSHL_OR_B32 => ternary(|a: u32, b: u32, c: u32| a.wrapping_shl(b) | c),
        V_BITOP3_B32 => truth_table::<u32>(binder.inst.alu.bitop3),
        V_BITOP3_B16 => truth_table::<u16>(binder.inst.alu.bitop3),
        V_LSHLREV_B16 => binary(|a: u16, b: u16| b << (a % 16)),
        V_LSHRREV_B16 => binary(|a: u16, b: u16| b >> (a % 16)),
        V_ASHRREV_I16 => binary(|a: u16, b: i16| b >> (a % 16)),
        V_LSHLREV_B32 => binary(|a: u32, b: u32| b.wrapping_shl(a)),
        V_LSHRREV_B32 => binary(|a: u32, b: u32| b.wrapping_shr(a)),
        V_ASHRREV_I32 => binary(|a: u32, b: i32| b.wrapping_shr(a)),
        V_LSHLREV_B64 => binary(|a: u32, b: u64| b.wrapping_shl(a)),
        V_LSHRREV_B64 => binary(|a: u32, b: u64| b.wrapping_shr(a)),
        V_ASHRREV_I64 => binary(|a: u32, b: i64| b.wrapping_shr(a)),
        V_ALIGNBIT_B32 => ternary(move |a, b, c: u32| funnel(a, b, c % 32)),
        V_ALIGNBYTE_B32 => ternary(move |a, b, c: u32| funnel(a, b, c % 4 * 8)),
        V_BFE_U32 => ternary(|a: u32, b: u32, c: u32| a.wrapping_shr(b) & (1u32.wrapping_shl(c) - 1)),
        V_BFE_I32 => ternary(|a: i32, b: u32, c: u32| sign_extend(a.wrapping_shr(b) as u64, c % 32) as i32),
        V_BFI_B32 => ternary(|a: u32, b: u32, c: u32| a & b | !a & c),
        V_BFM_B32 => binary(|a: u32, b: u32| (1u32.wrapping_shl(a) - 1).wrapping_shl(b)),
        V_BFREV_B32 => unary(u32::reverse_bits),
        V_BCNT_U32_B32 => binary(|a: u32, b: u32| a.count_ones().wrapping_add(b)),
        V_MBCNT_LO_U32_B32 => count_below(0),
        V_MBCNT_HI_U32_B32 => count_below(1),
        V_CLZ_I32_U32 => unary(|a: u32| or_none(a, a.leading_zeros())),
        V_CTZ_I32_B32 => unary(|a: u32| or_none(a, a.trailing_zeros())),
        V_CLS_I32 => unary(|a: i32| {
            let differing = (a ^ a >> 31) as u32;
            or_none(differing, differing.leading_zeros())
        }),
        V_PERMLANE_IDX_GEN_B32 => Kernel::new(&[Type::B32; 2], |alu, lane| {
            let within = alu.get::<u32>(1, lane).wrapping_sub(1);
            (((alu.get::<u32>(0, lane) % 64) & within) + (lane as u32 & !within)) << 2
        }),
        V_PRNG_B32 => unary(next_random),
        _ => return None,
    })
}

/// One step of the hardware's linear feedback shift register.
pub(super) fn next_random(state: u32) -> u32 {
    (state << 1) ^ ((state >> 31) * 197)
}

/// The sum of the bytes' absolute differences; `masked` leaves out those whose reference is zero.
pub(super) fn byte_distance(a: u32, reference: u32, masked: bool) -> i64 {
    let pairs = a.to_le_bytes().into_iter().zip(reference.to_le_bytes());
    pairs.filter(|&(_, reference)| !masked || reference != 0).map(|(a, b)| i64::from(a.abs_diff(b))).sum()
}

fn permuted_byte(bytes: u64, selector: u8) -> u8 {
    match selector {
        0..8 => (bytes >> (8 * selector)) as u8,
        8..12 => ((bytes >> (16 * (selector - 8) + 15)) as u8 & 1) * 0xff,
        12 => 0,
        _ => 0xff,
    }
}

/// Packs the low four bits of what `saturate` makes of each byte.
fn nibbles(saturate: fn(u8) -> u8) -> Kernel {
    unary(move |a: u32| {
        a.to_le_bytes().into_iter().rfold(0u16, |packed, byte| packed << 4 | u16::from(saturate(byte) & 15))
    })
}

fn bytes(op: Op, clamp: bool) -> Option<Kernel> {
    let accumulate = |distance: fn(u32, u32) -> i64| {
        ternary(move |a, b, c: u32| u32::fit(distance(a, b) + i64::from(c), clamp))
    };
    let pack = |low: i32, high: i32, (least, most): (i32, i32)| {
        u16::from_le_bytes([low, high].map(|value| value.clamp(least, most) as u8))
    };
    Some(match op {
        V_PERM_B32 => ternary(|a: u32, b: u32, c: u32| {
            let bytes = u64::from(a) << 32 | u64::from(b);
            u32::from_le_bytes(c.to_le_bytes().map(|selector| permuted_byte(bytes, selector)))
        }),
        V_LERP_U8 => ternary(|a: u32, b: u32, c: u32| {
            let mean = |at: u32| (((a >> at & 0xff) + (b >> at & 0xff) + (c >> at & 1)) / 2) << at;
            mean(0) | mean(8) | mean(16) | mean(24)
        }),
        V_SAD_U8 => accumulate(|a, b| byte_distance(a, b, false)),
        V_SAD_HI_U8 => accumulate(|a, b| byte_distance(a, b, false) << 16),
        V_MSAD_U8 => accumulate(|a, b| byte_distance(a, b, true)),
        V_SAD_U16 => {
            accumulate(|a, b| ((a & 0xffff).abs_diff(b & 0xffff) + (a >> 16).abs_diff(b >> 16)).into())
        }
        V_SAD_U32 => accumulate(|a, b| a.abs_diff(b).into()),
        V_MQSAD_PK_U16_U8 | V_QSAD_PK_U16_U8 => {
            let masked = op == V_MQSAD_PK_U16_U8;
            ternary(move |a: u64, b: u32, c: u64| {
                let sum = |at: u32| {
                    byte_distance((a >> (8 * at)) as u32, b, masked) + i64::from((c >> (16 * at)) as u16)
                };
                (0..4).map(|at| u64::from(u16::fit(sum(at), clamp)) << (16 * at)).sum::<u64>()
            })
        }
        V_SAT_PK_U8_I16 => unary(move |a: i32| pack((a as i16).into(), a >> 16, (0, 255))),
        V_SAT_PK4_I4_I8 => nibbles(|byte| (byte as i8).clamp(-8, 7) as u8),
        V_SAT_PK4_U4_U8 => nibbles(|byte| byte.min(15)),
        V_ASHR_PK_I8_I32 | V_ASHR_PK_U8_I32 => {
            let range = if op == V_ASHR_PK_I8_I32 { (-128, 127) } else { (0, 255) };
            ternary(move |a: i32, b: i32, c: u32| pack(a.wrapping_shr(c), b.wrapping_shr(c), range))
        }
        _ => return None,
    })
}
