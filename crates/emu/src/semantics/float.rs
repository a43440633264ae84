//! Float arithmetic. Transcendentals are correctly rounded, which is within the hardware's bounds.

use std::f64::consts::TAU;

use wavesmith_support::float::Round;

use super::kernel::{Alu, Denormals, F16, Float, Kernel, Value, binary, ternary, unary};
use super::operand::Type;
use crate::wave::Mode;

pub(super) fn kernel(name: &str) -> Option<Kernel> {
    let (stem, ty) = name.rsplit_once('_')?;
    // gfx12's `_num` only names what its MODE always selects.
    let stem = stem.strip_suffix("_num").unwrap_or(stem);
    match ty {
        "f16" => any_width::<F16>(if stem.starts_with("ma") || stem.starts_with("fma") {
            stem.trim_end_matches("_legacy")
        } else {
            stem
        }),
        "f32" => single(stem).or_else(|| any_width::<f32>(stem)),
        "f64" => double(stem).or_else(|| any_width::<f64>(stem)),
        _ => None,
    }
}

/// A product as the operands of a fused multiply-add, whose addend keeps the sign of a zero.
pub(super) fn product(a: f64, b: f64) -> [f64; 3] {
    [a, b, 0f64.copysign(a * b)]
}

fn any_width<T: Float>(stem: &str) -> Option<Kernel> {
    // The f32 transcendental unit has no denormals.
    let approximate = |function| {
        let denormals = if T::TYPE == Type::F32 { Denormals::Flushed } else { Denormals::AsModeSays };
        through_f64::<T>(function).denormals(denormals)
    };
    Some(match stem {
        "add" => binary(|a: T, b: T| T::narrow(a.wide() + b.wide())).exact(|[a, b, _]| [a, 1.0, b]),
        "sub" => binary(|a: T, b: T| T::narrow(a.wide() - b.wide())).exact(|[a, b, _]| [a, 1.0, -b]),
        "subrev" => binary(|a: T, b: T| T::narrow(b.wide() - a.wide())).exact(|[a, b, _]| [b, 1.0, -a]),
        "mul" => binary(|a: T, b: T| T::narrow(a.wide() * b.wide())).exact(|[a, b, _]| product(a, b)),
        "fma" | "fmac" | "fmaak" | "fmamk" => Kernel::hot(
            &[T::TYPE; 3],
            #[inline(always)]
            |alu, lane| alu.get::<T>(0, lane).fma(alu.get(1, lane), alu.get(2, lane)),
        )
        .exact(|operands| operands),
        "mad" | "mac" | "madak" | "madmk" => unfused::<T>(|a, b| a * b),
        "min" => select2::<T>(min),
        "max" => select2::<T>(max),
        "minimum" => select2::<T>(minimum),
        "maximum" => select2::<T>(maximum),
        "min3" => select3::<T>(min, min),
        "max3" => select3::<T>(max, max),
        "minmax" => select3::<T>(min, max),
        "maxmin" => select3::<T>(max, min),
        "minimum3" => select3::<T>(minimum, minimum),
        "maximum3" => select3::<T>(maximum, maximum),
        "minimummaximum" => select3::<T>(minimum, maximum),
        "maximumminimum" => select3::<T>(maximum, minimum),
        "med3" => Kernel::new(&[T::TYPE; 3], median::<T>),
        "floor" => through_f64::<T>(f64::floor),
        "ceil" => through_f64::<T>(f64::ceil),
        "trunc" => through_f64::<T>(f64::trunc),
        "rndne" => through_f64::<T>(f64::round_ties_even),
        "fract" => unary(|a: T| {
            let fraction = T::narrow(a.wide() - a.wide().floor());
            T::from_raw(fraction.raw() - u64::from(fraction.wide() == 1.0))
        }),
        "frexp_mant" => through_f64::<T>(|a| libm::frexp(a).0),
        "frexp_exp_i32" => unary(|a: T| exponent(a.wide())),
        "frexp_exp_i16" => unary(|a: T| exponent(a.wide()) as i16),
        "ldexp" if T::TYPE == Type::F16 => ldexp::<T, i16>(),
        "ldexp" => ldexp::<T, i32>(),
        "rcp" | "rcp_iflag" => approximate(f64::recip),
        "rsq" => approximate(|a| a.sqrt().recip()),
        "sqrt" => approximate(f64::sqrt),
        "exp" | "exp_legacy" => approximate(libm::exp2),
        "log" | "log_legacy" => approximate(libm::log2),
        "sin" => through_f64::<T>(sine_of_turns),
        "cos" => through_f64::<T>(cosine_of_turns),
        _ => return None,
    })
}

fn single(stem: &str) -> Option<Kernel> {
    let is_zero = |a: f32, b: f32| a == 0.0 || b == 0.0;
    let times = move |a: f32, b: f32| if is_zero(a, b) { 0.0 } else { a * b };
    Some(match stem {
        "mul_dx9_zero" => {
            binary(times).exact(|[a, b, _]| if a == 0.0 || b == 0.0 { [0.0; 3] } else { product(a, b) })
        }
        "fma_dx9_zero" | "fmac_dx9_zero" => {
            ternary(move |a: f32, b: f32, c: f32| if is_zero(a, b) { c + 0.0 } else { a.mul_add(b, c) })
                .exact(|[a, b, c]| if a == 0.0 || b == 0.0 { [0.0, 0.0, c] } else { [a, b, c] })
        }
        "mad_legacy" | "mac_legacy" => unfused::<f32>(|a, b| if a == 0.0 || b == 0.0 { 0.0 } else { a * b }),
        "mullit" => ternary(
            move |a: f32, b: f32, c: f32| if b > f32::MIN && c > 0.0 { times(a, b) } else { f32::MIN },
        ),
        "cubeid" => cube(0),
        "cubesc" => cube(1),
        "cubetc" => cube(2),
        "cubema" => cube(3),
        _ => return None,
    })
}

/// The f64 reciprocals and roots are only seeds for Newton's method. Giving them no more bits than
/// that exposes code that skips the refinement.
pub(super) fn seed(value: f64) -> f64 {
    const UNKNOWN_BITS: u64 = (1 << 26) - 1;
    if value.is_normal() { f64::from_bits(value.to_bits() & !UNKNOWN_BITS) } else { value }
}

fn double(stem: &str) -> Option<Kernel> {
    Some(through_f64::<f64>(match stem {
        "rcp" => |a| seed(a.recip()),
        "rsq" => |a| seed(a.sqrt().recip()),
        "sqrt" => |a| seed(a.sqrt()),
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

type Select<T> = fn(T, T, Mode) -> T;

fn select2<T: Float>(select: Select<T>) -> Kernel {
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
