//! Float arithmetic. Transcendentals are correctly rounded, which is within the hardware's bounds.

use std::f64::consts::TAU;

use wavesmith_isa::op::*;
use wavesmith_isa::{Op, OperandType};
use wavesmith_support::float::Round;

use super::kernel::{Alu, Denormals, F16, Float, Kernel, Value, binary, ternary, unary};
use super::operand::Type;
use crate::mode::Mode;

pub(super) fn kernel(op: Op) -> Option<Kernel> {
    match op.src_type(0) {
        OperandType::F16 => any_width::<F16>(op),
        OperandType::F32 => single(op).or_else(|| any_width::<f32>(op)),
        OperandType::F64 => double(op).or_else(|| any_width::<f64>(op)),
        _ => None,
    }
}

/// A product as the operands of a fused multiply-add, whose addend keeps the sign of a zero.
pub(super) fn product(a: f64, b: f64) -> [f64; 3] {
    [a, b, 0f64.copysign(a * b)]
}

fn any_width<T: Float>(op: Op) -> Option<Kernel> {
    // The f32 transcendental unit has no denormals.
    let approximate = |function| {
        let denormals = if T::TYPE == Type::F32 { Denormals::Flushed } else { Denormals::AsModeSays };
        through_f64::<T>(function).denormals(denormals)
    };
    Some(match op {
        V_ADD_F16 | V_ADD_F32 | V_ADD_F64 => {
            binary(|a: T, b: T| T::narrow(a.wide() + b.wide())).exact(|[a, b, _]| [a, 1.0, b])
        }
        V_SUB_F16 | V_SUB_F32 => {
            binary(|a: T, b: T| T::narrow(a.wide() - b.wide())).exact(|[a, b, _]| [a, 1.0, -b])
        }
        V_SUBREV_F16 | V_SUBREV_F32 => {
            binary(|a: T, b: T| T::narrow(b.wide() - a.wide())).exact(|[a, b, _]| [b, 1.0, -a])
        }
        V_MUL_F16 | V_MUL_F32 | V_MUL_F64 => {
            binary(|a: T, b: T| T::narrow(a.wide() * b.wide())).exact(|[a, b, _]| product(a, b))
        }
        V_FMA_F16 | V_FMA_F32 | V_FMA_F64 | V_FMA_LEGACY_F16 | V_FMAAK_F16 | V_FMAAK_F32 | V_FMAC_F16
        | V_FMAC_F32 | V_FMAC_F64 | V_FMAMK_F16 | V_FMAMK_F32 | V_FMAAK_F64 | V_FMAMK_F64 => Kernel::hot(
            &[T::TYPE; 3],
            #[inline(always)]
            |alu, lane| alu.get::<T>(0, lane).fma(alu.get(1, lane), alu.get(2, lane)),
        )
        .exact(|operands| operands),
        V_MAC_F16 | V_MAC_F32 | V_MAD_F16 | V_MAD_F32 | V_MAD_LEGACY_F16 | V_MADAK_F16 | V_MADAK_F32
        | V_MADMK_F16 | V_MADMK_F32 => unfused::<T>(|a, b| a * b),
        V_MIN_F16 | V_MIN_F32 | V_MIN_F64 => select2::<T>(min),
        V_MAX_F16 | V_MAX_F32 | V_MAX_F64 => select2::<T>(max),
        V_MINIMUM_F16 | V_MINIMUM_F32 | V_MINIMUM_F64 => select2::<T>(minimum),
        V_MAXIMUM_F16 | V_MAXIMUM_F32 | V_MAXIMUM_F64 => select2::<T>(maximum),
        V_MIN3_F16 | V_MIN3_F32 => select3::<T>(min, min),
        V_MAX3_F16 | V_MAX3_F32 => select3::<T>(max, max),
        V_MINMAX_F16 | V_MINMAX_F32 => select3::<T>(min, max),
        V_MAXMIN_F16 | V_MAXMIN_F32 => select3::<T>(max, min),
        V_MINIMUM3_F16 | V_MINIMUM3_F32 => select3::<T>(minimum, minimum),
        V_MAXIMUM3_F16 | V_MAXIMUM3_F32 => select3::<T>(maximum, maximum),
        V_MINIMUMMAXIMUM_F16 | V_MINIMUMMAXIMUM_F32 => select3::<T>(minimum, maximum),
        V_MAXIMUMMINIMUM_F16 | V_MAXIMUMMINIMUM_F32 => select3::<T>(maximum, minimum),
        V_MED3_F16 | V_MED3_F32 => Kernel::new(&[T::TYPE; 3], median::<T>),
        V_FLOOR_F16 | V_FLOOR_F32 | V_FLOOR_F64 => through_f64::<T>(f64::floor),
        V_CEIL_F16 | V_CEIL_F32 | V_CEIL_F64 => through_f64::<T>(f64::ceil),
        V_TRUNC_F16 | V_TRUNC_F32 | V_TRUNC_F64 => through_f64::<T>(f64::trunc),
        V_RNDNE_F16 | V_RNDNE_F32 | V_RNDNE_F64 => through_f64::<T>(f64::round_ties_even),
        V_FRACT_F16 | V_FRACT_F32 | V_FRACT_F64 => unary(|a: T| {
            let fraction = T::narrow(a.wide() - a.wide().floor());
            T::from_raw(fraction.raw() - u64::from(fraction.wide() == 1.0))
        }),
        V_FREXP_MANT_F16 | V_FREXP_MANT_F32 | V_FREXP_MANT_F64 => through_f64::<T>(|a| libm::frexp(a).0),
        V_FREXP_EXP_I32_F32 | V_FREXP_EXP_I32_F64 => unary(|a: T| exponent(a.wide())),
        V_FREXP_EXP_I16_F16 => unary(|a: T| exponent(a.wide()) as i16),
        V_LDEXP_F16 => ldexp::<T, i16>(),
        V_LDEXP_F32 | V_LDEXP_F64 => ldexp::<T, i32>(),
        V_RCP_F16 | V_RCP_F32 | V_RCP_F64 | V_RCP_IFLAG_F32 => approximate(f64::recip),
        V_RSQ_F16 | V_RSQ_F32 | V_RSQ_F64 => approximate(|a| a.sqrt().recip()),
        V_SQRT_F16 | V_SQRT_F32 | V_SQRT_F64 => approximate(f64::sqrt),
        V_EXP_F16 | V_EXP_F32 | V_EXP_LEGACY_F32 => approximate(libm::exp2),
        V_LOG_F16 | V_LOG_F32 | V_LOG_LEGACY_F32 => approximate(libm::log2),
        V_TANH_F16 | V_TANH_F32 => through_f64::<T>(libm::tanh),
        V_SIN_F16 | V_SIN_F32 => through_f64::<T>(sine_of_turns),
        V_COS_F16 | V_COS_F32 => through_f64::<T>(cosine_of_turns),
        _ => return None,
    })
}

fn single(op: Op) -> Option<Kernel> {
    let is_zero = |a: f32, b: f32| a == 0.0 || b == 0.0;
    let times = move |a: f32, b: f32| if is_zero(a, b) { 0.0 } else { a * b };
    Some(match op {
        V_MUL_DX9_ZERO_F32 => {
            binary(times).exact(|[a, b, _]| if a == 0.0 || b == 0.0 { [0.0; 3] } else { product(a, b) })
        }
        V_FMA_DX9_ZERO_F32 | V_FMAC_DX9_ZERO_F32 => {
            ternary(move |a: f32, b: f32, c: f32| if is_zero(a, b) { c + 0.0 } else { a.mul_add(b, c) })
                .exact(|[a, b, c]| if a == 0.0 || b == 0.0 { [0.0, 0.0, c] } else { [a, b, c] })
        }
        V_MAC_LEGACY_F32 | V_MAD_LEGACY_F32 => {
            unfused::<f32>(|a, b| if a == 0.0 || b == 0.0 { 0.0 } else { a * b })
        }
        V_MULLIT_F32 => ternary(
            move |a: f32, b: f32, c: f32| if b > f32::MIN && c > 0.0 { times(a, b) } else { f32::MIN },
        ),
        V_CUBEID_F32 => cube(0),
        V_CUBESC_F32 => cube(1),
        V_CUBETC_F32 => cube(2),
        V_CUBEMA_F32 => cube(3),
        _ => return None,
    })
}

/// The f64 reciprocals and roots are only seeds for Newton's method. Giving them no more bits than
/// that exposes code that skips the refinement.
pub(super) fn seed(value: f64) -> f64 {
    const UNKNOWN_BITS: u64 = (1 << 26) - 1;
    if value.is_normal() { f64::from_bits(value.to_bits() & !UNKNOWN_BITS) } else { value }
}

fn double(op: Op) -> Option<Kernel> {
    Some(through_f64::<f64>(match op {
        V_RCP_F64 => |a| seed(a.recip()),
        V_RSQ_F64 => |a| seed(a.sqrt().recip()),
        V_SQRT_F64 => |a| seed(a.sqrt()),
        _ => return None,
    }))
}

pub(super) fn through_f64<T: Float>(function: fn(f64) -> f64) -> Kernel {
    unary(move |a: T| T::narrow(function(a.wide())))
}

/// A multiply-add that rounds and flushes its product, which `times` gives exactly.
fn unfused<T: Float>(times: impl Fn(f64, f64) -> f64 + Send + Sync + 'static) -> Kernel {
    let kernel = Kernel::new(&[T::TYPE; 3], move |alu, lane| {
        let [a, b, c] = [0, 1, 2].map(|source| alu.get::<T>(source, lane).wide());
        let flushed = |bits| T::from_raw(T::FORMAT.flush(bits)).wide();
        match alu.mode.round(T::TYPE == Type::F32) {
            Round::NearestEven => T::narrow(flushed(T::narrow(times(a, b)).raw()) + c),
            round => T::from_raw(T::FORMAT.fma(flushed(T::FORMAT.encode(times(a, b), round)), 1.0, c, round)),
        }
    });
    kernel.denormals(Denormals::Flushed)
}

fn exponent(value: f64) -> i32 {
    if value.is_finite() { libm::frexp(value).1 } else { 0 }
}

fn ldexp<T: Float, E: Value + Into<i32>>() -> Kernel {
    Kernel::new(&[T::TYPE, E::TYPE], |alu, lane| {
        let value = alu.get::<T>(0, lane).wide();
        let exponent = alu.get::<E>(1, lane).into();
        T::from_raw(T::FORMAT.scale(value, exponent, alu.mode.round(T::TYPE == Type::F32)))
    })
}

/// Reduces the angle exactly, so that whole and half turns give zero.
pub(super) fn sine_of_turns(turns: f64) -> f64 {
    let near = if turns.abs() <= 0.5 { turns } else { turns - turns.round() };
    libm::sin(TAU * if near.abs() > 0.25 { 0.5f64.copysign(near) - near } else { near })
}

pub(super) fn cosine_of_turns(turns: f64) -> f64 {
    sine_of_turns(0.25 - (turns - turns.round()).abs())
}

/// The face, its two coordinates, or twice the major axis of a direction.
fn cube(output: usize) -> Kernel {
    ternary(move |x: f32, y: f32, z: f32| {
        let outputs = if z.abs() >= x.abs() && z.abs() >= y.abs() {
            if z < 0.0 { [5.0, -x, -y, 2.0 * z] } else { [4.0, x, -y, 2.0 * z] }
        } else if y.abs() >= x.abs() {
            if y < 0.0 { [3.0, x, -z, 2.0 * y] } else { [2.0, x, z, 2.0 * y] }
        } else if x < 0.0 {
            [1.0, z, -y, 2.0 * x]
        } else {
            [0.0, -z, -y, 2.0 * x]
        };
        outputs[output]
    })
}

pub(super) type Select<T> = fn(T, T, Mode) -> T;

pub(super) fn select2<T: Float>(select: Select<T>) -> Kernel {
    Kernel::new(&[T::TYPE; 2], move |alu, lane| select(alu.get(0, lane), alu.get(1, lane), alu.mode))
}

fn select3<T: Float>(first: Select<T>, second: Select<T>) -> Kernel {
    Kernel::new(&[T::TYPE; 3], move |alu, lane| {
        second(first(alu.get(0, lane), alu.get(1, lane), alu.mode), alu.get(2, lane), alu.mode)
    })
}

fn quieted<T: Float>(value: T) -> T {
    T::from_raw(value.raw() | 1 << (T::FORMAT.fraction_bits() - 1))
}

/// Picks the smaller or larger number, with -0 below +0. `wins` says whether a NaN beats a number.
#[inline(always)]
fn pick<T: Float>(a: T, b: T, larger: bool, wins: impl Fn(T) -> bool) -> T {
    match (a.wide().is_nan(), b.wide().is_nan()) {
        (false, false) if a.wide().total_cmp(&b.wide()).is_gt() == larger => a,
        (false, false) => b,
        (true, false) if !wins(a) => b,
        (false, true) if !wins(b) => a,
        (true, _) => quieted(a),
        (false, true) => quieted(b),
    }
}

fn signals<T: Float>(nan: T, mode: Mode) -> bool {
    mode.has(Mode::IEEE) && quieted(nan).raw() != nan.raw()
}

pub(super) fn min<T: Float>(a: T, b: T, mode: Mode) -> T {
    pick(a, b, false, |nan| signals(nan, mode))
}

pub(super) fn max<T: Float>(a: T, b: T, mode: Mode) -> T {
    pick(a, b, true, |nan| signals(nan, mode))
}

fn minimum<T: Float>(a: T, b: T, _: Mode) -> T {
    pick(a, b, false, |_| true)
}

fn maximum<T: Float>(a: T, b: T, _: Mode) -> T {
    pick(a, b, true, |_| true)
}

fn median<T: Float>(alu: &Alu, lane: usize) -> T {
    let operands = [0, 1, 2].map(|source| alu.get::<T>(source, lane));
    let mode = alu.mode;
    let [a, b, c] = operands;
    if operands.iter().any(|operand| operand.wide().is_nan()) {
        return min(min(a, b, mode), c, mode);
    }
    max(min(a, b, mode), min(max(a, b, mode), c, mode), mode)
}
