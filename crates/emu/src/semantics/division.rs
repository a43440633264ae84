//! The helpers of float division, and of argument reduction for trigonometry.
//!
//! A quotient is refined from scaled operands, so that no step overflows or goes subnormal. Scaling
//! both leaves the quotient alone; scaling one raises the flag that makes `v_div_fmas` undo it.

use wavesmith_isa::Op;
use wavesmith_isa::op::*;
use wavesmith_support::float::{Format, Round};

use super::kernel::{Denormals, F16, Float, Kernel, binary, ternary};
use super::operand::Type;

/// The first 1,201 bits after the point of 2/pi.
const TWO_OVER_PI: [u64; 19] = [
    0xa2f9_836e_4e44_1529,
    0xfc27_57d1_f534_ddc0,
    0xdb62_9599_3c43_9041,
    0xfe51_63ab_debb_c561,
    0xb724_6e3a_424d_d2e0,
    0x0649_2eea_09d1_921c,
    0xfe1d_eb1c_b129_a73e,
    0xe882_35f5_2ebb_4484,
    0xe99c_7026_b45f_7e41,
    0x3991_d639_8353_39f4,
    0x9c84_5f8b_bdf9_283b,
    0x1ff8_97ff_de05_980f,
    0xef2f_118b_5a0a_6d1f,
    0x6d36_7ecf_27cb_09b7,
    0x4f46_3f66_9e5f_ea2d,
    0x7527_bac7_ebe5_f17b,
    0x3d07_39f7_8a52_92ea,
    0x6bfb_5fb1_1f8d_5d08,
    0x5603_3046_fc7b_0000,
];

/// Limits of one format, as binary exponents.
struct Limits {
    /// The exponent of the smallest normal number.
    smallest: i32,
    /// Operands this far apart risk an overflow.
    far_apart: i32,
    /// Operands are scaled by this much.
    step: i32,
}

fn limits<T: Float>() -> Limits {
    match T::TYPE {
        Type::F64 => Limits { smallest: -1022, far_apart: 768, step: 128 },
        _ => Limits { smallest: -126, far_apart: 96, step: 64 },
    }
}

fn exponent_field<T: Float>(value: T) -> i32 {
    ((value.raw() & !T::FORMAT.sign_bit()) >> T::FORMAT.fraction_bits()) as i32
}

pub(super) fn scale<T: Float>(value: T, denominator: T, numerator: T) -> (T, bool) {
    let Limits { smallest, far_apart, step } = limits::<T>();
    let n = numerator.wide().abs();
    let d = denominator.wide().abs();
    if n == 0.0 || d == 0.0 {
        return (T::narrow(f64::NAN), false);
    }
    let is_tiny = |quotient: f64| quotient < libm::ldexp(1.0, smallest);
    // How far the numerator and the denominator move.
    let (top, bottom) = match (is_tiny(1.0 / d), is_tiny(n / d)) {
        _ if exponent_field(numerator) - exponent_field(denominator) >= far_apart => (0, step),
        _ if exponent_field(denominator) == 0 => (step, step),
        (true, true) => (0, -step),
        (true, false) => (-step, -step),
        (false, true) => (step, 0),
        _ if exponent_field(numerator) <= T::FORMAT.fraction_bits() as i32 + 1 => (step, step),
        _ => (0, 0),
    };
    let own = if value.wide() == denominator.wide() { bottom } else { top };
    (T::from_raw(T::FORMAT.scale(value.wide(), own, Round::NearestEven)), top != bottom)
}

fn fused_and_unscaled<T: Float>() -> Kernel {
    Kernel::new(&[T::TYPE, T::TYPE, T::TYPE, Type::Mask], |alu, lane| {
        let [a, b, quotient] = [0, 1, 2].map(|source| alu.get::<T>(source, lane).wide());
        // A scaled quotient is still far from one, on the side where the true one lies.
        let step = if quotient.abs() >= 1.0 { limits::<T>().step } else { -limits::<T>().step };
        let scale = if alu.get(3, lane) { step } else { 0 };
        T::from_raw(T::FORMAT.scaled_fma(a, b, quotient, scale, alu.mode.round(T::TYPE == Type::F32)))
    })
}

fn fix_up<T: Float>(quotient: T, denominator: T, numerator: T) -> T {
    let q = quotient.wide();
    let d = denominator.wide();
    let n = numerator.wide();
    let is_ordinary = |value: f64| value.is_finite() && value != 0.0;
    let sign = if n.is_sign_negative() == d.is_sign_negative() { 1.0 } else { -1.0 };
    let host = T::narrow(n / d);
    if !is_ordinary(n) || !is_ordinary(d) || (T::TYPE != Type::F16 && host.wide() == 0.0) {
        return host;
    }
    // The refinement of a quotient that overflowed ends in NaN.
    T::narrow(if q.is_nan() { f64::INFINITY } else { q }.copysign(sign))
}

/// 53 bits of 2/pi, starting where they begin to matter for the fraction of `value * 2/pi`.
fn two_over_pi_segment(value: f64, segment: u32) -> f64 {
    let exponent = exponent_field(value);
    let start = (segment % 32) as i32 * 53 + (exponent - 1077).max(0);
    let word = |index: i32| u128::from(TWO_OVER_PI.get(index as usize).copied().unwrap_or(0));
    let window = (word(start / 64) << 64 | word(start / 64 + 1)) << (start % 64);
    let headroom = if exponent >= 1968 { 128 } else { 0 };
    f64::from_bits(Format::F64.scale((window >> 75) as f64, headroom - 53 - start, Round::TowardZero))
}

pub(super) fn kernel(op: Op) -> Option<Kernel> {
    Some(match op {
        V_DIV_SCALE_F32 => ternary(scale::<f32>),
        V_DIV_SCALE_F64 => ternary(scale::<f64>),
        V_DIV_FMAS_F32 => fused_and_unscaled::<f32>().denormals(Denormals::KeptInSources),
        V_DIV_FMAS_F64 => fused_and_unscaled::<f64>().denormals(Denormals::KeptInSources),
        V_DIV_FIXUP_F16 | V_DIV_FIXUP_LEGACY_F16 => ternary(fix_up::<F16>),
        V_DIV_FIXUP_F32 => ternary(fix_up::<f32>),
        V_DIV_FIXUP_F64 => ternary(fix_up::<f64>),
        V_TRIG_PREOP_F64 => binary(two_over_pi_segment),
        _ => return None,
    })
}
