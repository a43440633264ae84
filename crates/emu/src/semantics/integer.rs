//! Integer arithmetic, logic, moves and selects of the vector ALU.

use std::ops::{BitAnd, BitOr, Not};

use super::Binder;
use super::kernel::{Kernel, Value, binary, ternary, unary};
use super::operand::Type;
use crate::wave::ROW;

pub(super) fn kernel(binder: &Binder, name: &str) -> Option<Kernel> {
    let clamp = binder.inst.alu.clamp;
    let (stem, ty) = name.rsplit_once('_')?;
    let by_type = match ty {
        "u16" => arithmetic::<u16>(stem, clamp),
        "i16" => arithmetic::<i16>(stem, clamp),
        "u32" => arithmetic::<u32>(stem, clamp),
        "i32" => arithmetic::<i32>(stem, clamp),
        _ => None,
    };
    by_type
        .or_else(|| logic(binder, name))
        .or_else(|| wide_arithmetic(name, clamp))
        .or_else(|| bytes(name, clamp))
}

pub(super) trait Integer: Value + Ord + Into<i64> {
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

fn arithmetic<T: Integer>(stem: &str, clamp: bool) -> Option<Kernel> {
    Some(match stem {
        "add_nc" | "add" if !clamp => binary(|a: T, b: T| T::fit(a.into() + b.into(), false)),
        "add_nc" | "add" => binary(|a: T, b: T| T::fit(a.into() + b.into(), true)),
        "sub_nc" | "sub" => binary(move |a: T, b: T| T::fit(a.into() - b.into(), clamp)),
        "subrev_nc" | "subrev" => binary(move |a: T, b: T| T::fit(b.into() - a.into(), clamp)),
        "mul_lo" => binary(|a: T, b: T| T::from_raw(a.raw() * b.raw())),
        "mad" | "mad_legacy" if T::TYPE == Type::B16 => {
            ternary(move |a: T, b: T, c: T| T::fit(a.into() * b.into() + c.into(), clamp))
        }
        "min" => binary(|a: T, b: T| a.min(b)),
        "max" => binary(|a: T, b: T| a.max(b)),
        "min3" => three::<T>(|a, b, c| a.min(b).min(c)),
        "max3" => three::<T>(|a, b, c| a.max(b).max(c)),
        "minmax" => three::<T>(|a, b, c| a.min(b).max(c)),
        "maxmin" => three::<T>(|a, b, c| a.max(b).min(c)),
        "med3" => three::<T>(|a, b, c| c.clamp(a.min(b), a.max(b))),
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

fn wide_arithmetic(name: &str, clamp: bool) -> Option<Kernel> {
    let carry = move |sum: i64| (u32::fit(sum, clamp), sum >> 32 != 0);
    let wide = i64::from;
    Some(match name {
        "add_co_u32" if !clamp => binary(|a: u32, b: u32| (a.wrapping_add(b), a.wrapping_add(b) < a)),
        "add_co_ci_u32" if !clamp => ternary(|a: u32, b: u32, c: bool| {
            let sum = a.wrapping_add(b).wrapping_add(c.into());
            (sum, (sum < a) | (c & (sum == a)))
        }),
        "add_co_u32" => binary(move |a: u32, b: u32| carry(wide(a) + wide(b))),
        "sub_co_u32" => binary(move |a: u32, b: u32| carry(wide(a) - wide(b))),
        "subrev_co_u32" => binary(move |a: u32, b: u32| carry(wide(b) - wide(a))),
        "add_co_ci_u32" => ternary(move |a: u32, b: u32, c: bool| carry(wide(a) + wide(b) + i64::from(c))),
        "sub_co_ci_u32" => ternary(move |a: u32, b: u32, c: bool| carry(wide(a) - wide(b) - i64::from(c))),
        "subrev_co_ci_u32" => ternary(move |a: u32, b: u32, c: bool| carry(wide(b) - wide(a) - i64::from(c))),
        "add3_u32" => ternary(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_add(c)),
        "xad_u32" => ternary(|a: u32, b: u32, c: u32| (a ^ b).wrapping_add(c)),
        "add_lshl_u32" => ternary(|a: u32, b: u32, c: u32| a.wrapping_add(b).wrapping_shl(c)),
        "lshl_add_u32" => ternary(|a: u32, b: u32, c: u32| a.wrapping_shl(b).wrapping_add(c)),
        // The hardware takes a count above four as zero.
        "lshl_add_u64" => {
            ternary(|a: u64, b: u32, c: u64| (a << if b % 8 > 4 { 0 } else { b % 8 }).wrapping_add(c))
        }
        "mul_hi_u32" => binary(|a: u32, b: u32| ((u64::from(a) * u64::from(b)) >> 32) as u32),
        "mul_hi_i32" => binary(|a: i32, b: i32| ((i64::from(a) * i64::from(b)) >> 32) as i32),
        "mul_u32_u24" => binary(move |a, b| u32::fit(unsigned24(a) * unsigned24(b), clamp)),
        "mul_i32_i24" => binary(move |a, b| i32::fit(signed24(a) * signed24(b), clamp)),
        "mul_hi_u32_u24" => binary(|a, b| ((unsigned24(a) * unsigned24(b)) >> 32) as u32),
        "mul_hi_i32_i24" => binary(|a, b| ((signed24(a) * signed24(b)) >> 32) as i32),
        "mad_u32_u24" => {
            ternary(move |a, b, c: u32| u32::fit(unsigned24(a) * unsigned24(b) + wide(c), clamp))
        }
        "mad_i32_i24" => {
            ternary(move |a, b, c: i32| i32::fit(signed24(a) * signed24(b) + i64::from(c), clamp))
        }
        "mad_u32_u16" => {
            ternary(move |a: u16, b: u16, c: u32| u32::fit(i64::from(a) * i64::from(b) + wide(c), clamp))
        }
        "mad_i32_i16" => {
            ternary(move |a: i16, b: i16, c: i32| i32::fit(i64::from(a) * i64::from(b) + i64::from(c), clamp))
        }
        "mad_u64_u32" => ternary(move |a: u32, b: u32, c: u64| {
            let (sum, carried) = (u64::from(a) * u64::from(b)).overflowing_add(c);
            (if clamp && carried { u64::MAX } else { sum }, carried)
        }),
        "mad_i64_i32" => ternary(move |a: i32, b: i32, c: i64| {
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

fn logic(binder: &Binder, name: &str) -> Option<Kernel> {
    let funnel = |high: u32, low: u32, shift: u32| ((u64::from(high) << 32 | u64::from(low)) >> shift) as u32;
    Some(match name {
        "mov_b32" | "accvgpr_read_b32" | "accvgpr_write_b32" | "accvgpr_mov_b32" | "movrels_b32"
        | "movreld_b32" | "movrelsd_b32" | "movrelsd_2_b32" => unary(|a: u32| a),
        "mov_b16" => unary(|a: u16| a),
        "mov_b64" => unary(|a: u64| a),
        "cndmask_b32" => ternary(|a: u32, b: u32, c: bool| if c { b } else { a }),
        "cndmask_b16" => ternary(|a: u16, b: u16, c: bool| if c { b } else { a }),
        "not_b32" => unary(|a: u32| !a),
        "not_b16" => unary(|a: u16| !a),
        "and_b32" => binary(|a: u32, b: u32| a & b),
        "and_b16" => binary(|a: u16, b: u16| a & b),
        "or_b32" => binary(|a: u32, b: u32| a | b),
        "or_b16" => binary(|a: u16, b: u16| a | b),
        "xor_b32" => binary(|a: u32, b: u32| a ^ b),
        "xor_b16" => binary(|a: u16, b: u16| a ^ b),
        "xnor_b32" => binary(|a: u32, b: u32| !(a ^ b)),
        "or3_b32" => ternary(|a: u32, b: u32, c: u32| a | b | c),
        "xor3_b32" => ternary(|a: u32, b: u32, c: u32| a ^ b ^ c),
        "and_or_b32" => ternary(|a: u32, b: u32, c: u32| a & b | c),
        "lshl_or_b32" => ternary(|a: u32, b: u32, c: u32| a.wrapping_shl(b) | c),
        "bitop3_b32" => truth_table::<u32>(binder.inst.alu.bitop3),
        "bitop3_b16" => truth_table::<u16>(binder.inst.alu.bitop3),
        "lshlrev_b16" => binary(|a: u16, b: u16| b << (a % 16)),
        "lshrrev_b16" => binary(|a: u16, b: u16| b >> (a % 16)),
        "ashrrev_i16" => binary(|a: u16, b: i16| b >> (a % 16)),
        "lshlrev_b32" => binary(|a: u32, b: u32| b.wrapping_shl(a)),
        "lshrrev_b32" => binary(|a: u32, b: u32| b.wrapping_shr(a)),
        "ashrrev_i32" => binary(|a: u32, b: i32| b.wrapping_shr(a)),
        "lshlrev_b64" => binary(|a: u32, b: u64| b.wrapping_shl(a)),
        "lshrrev_b64" => binary(|a: u32, b: u64| b.wrapping_shr(a)),
        "ashrrev_i64" => binary(|a: u32, b: i64| b.wrapping_shr(a)),
        "alignbit_b32" => ternary(move |a, b, c: u32| funnel(a, b, c % 32)),
        "alignbyte_b32" => ternary(move |a, b, c: u32| funnel(a, b, c % 4 * 8)),
        "bfe_u32" => ternary(|a: u32, b: u32, c: u32| a.wrapping_shr(b) & (1u32.wrapping_shl(c) - 1)),
        "bfe_i32" => ternary(|a: i32, b: u32, c: u32| {
            super::scalar::sign_extend(a.wrapping_shr(b) as u64, c % 32) as i32
        }),
        "bfi_b32" => ternary(|a: u32, b: u32, c: u32| a & b | !a & c),
        "bfm_b32" => binary(|a: u32, b: u32| (1u32.wrapping_shl(a) - 1).wrapping_shl(b)),
        "bfrev_b32" => unary(u32::reverse_bits),
        "bcnt_u32_b32" => binary(|a: u32, b: u32| a.count_ones().wrapping_add(b)),
        "mbcnt_lo_u32_b32" => count_below(0),
        "mbcnt_hi_u32_b32" => count_below(1),
        "clz_i32_u32" => unary(|a: u32| or_none(a, a.leading_zeros())),
        "ctz_i32_b32" => unary(|a: u32| or_none(a, a.trailing_zeros())),
        "cls_i32" => unary(|a: i32| {
            let differing = (a ^ a >> 31) as u32;
            or_none(differing, differing.leading_zeros())
        }),
        "prng_b32" => unary(next_random),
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

fn bytes(name: &str, clamp: bool) -> Option<Kernel> {
    let accumulate = |distance: fn(u32, u32) -> i64| {
        ternary(move |a, b, c: u32| u32::fit(distance(a, b) + i64::from(c), clamp))
    };
    let pack = |low: i32, high: i32, (least, most): (i32, i32)| {
        u16::from_le_bytes([low, high].map(|value| value.clamp(least, most) as u8))
    };
    Some(match name {
        "perm_b32" => ternary(|a: u32, b: u32, c: u32| {
            let bytes = u64::from(a) << 32 | u64::from(b);
            u32::from_le_bytes(c.to_le_bytes().map(|selector| permuted_byte(bytes, selector)))
        }),
        "lerp_u8" => ternary(|a: u32, b: u32, c: u32| {
            let mean = |at: u32| (((a >> at & 0xff) + (b >> at & 0xff) + (c >> at & 1)) / 2) << at;
            mean(0) | mean(8) | mean(16) | mean(24)
        }),
        "sad_u8" => accumulate(|a, b| byte_distance(a, b, false)),
        "sad_hi_u8" => accumulate(|a, b| byte_distance(a, b, false) << 16),
        "msad_u8" => accumulate(|a, b| byte_distance(a, b, true)),
        "sad_u16" => {
            accumulate(|a, b| ((a & 0xffff).abs_diff(b & 0xffff) + (a >> 16).abs_diff(b >> 16)).into())
        }
        "sad_u32" => accumulate(|a, b| a.abs_diff(b).into()),
        "qsad_pk_u16_u8" | "mqsad_pk_u16_u8" => {
            let masked = name.starts_with('m');
            ternary(move |a: u64, b: u32, c: u64| {
                let sum = |at: u32| {
                    byte_distance((a >> (8 * at)) as u32, b, masked) + i64::from((c >> (16 * at)) as u16)
                };
                (0..4).map(|at| u64::from(u16::fit(sum(at), clamp)) << (16 * at)).sum::<u64>()
            })
        }
        "sat_pk_u8_i16" => unary(move |a: i32| pack((a as i16).into(), a >> 16, (0, 255))),
        "ashr_pk_i8_i32" | "ashr_pk_u8_i32" => {
            let range = if name.contains("i8") { (-128, 127) } else { (0, 255) };
            ternary(move |a: i32, b: i32, c: u32| pack(a.wrapping_shr(c), b.wrapping_shr(c), range))
        }
        _ => return None,
    })
}
