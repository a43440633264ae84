//! The vector ALU's instructions that only gfx6 and gfx7 have, and those that act otherwise before gfx9.

use wavesmith_isa::Generation;

use super::float::{cosine_of_turns, seed, sine_of_turns, through_f64};
use super::kernel::{Denormals, Kernel, binary, ternary};
use super::{Binder, compare, division, float};

/// Beyond this many turns, sines are 0 and cosines 1.
const MOST_TURNS: f64 = 256.0;

fn within_range(turns: f64) -> f64 {
    if turns.is_finite() && turns.abs() > MOST_TURNS { 0.0 } else { turns }
}

fn finite_f32(value: f64) -> f64 {
    value.clamp(f32::MIN.into(), f32::MAX.into())
}

fn zero_if_infinite(value: f64) -> f64 {
    if value.is_infinite() { 0f64.copysign(value) } else { value }
}

pub(super) fn kernel(binder: &Binder, name: &str) -> Option<Kernel> {
    if binder.since(Generation::Gfx9) {
        return None;
    }
    let gfx6 = !binder.since(Generation::Gfx7);
    let approximate = |function| through_f64::<f32>(function).denormals(Denormals::Flushed);
    Some(match name {
        "lshl_b32" => binary(|a: u32, b: u32| a.wrapping_shl(b)),
        "lshr_b32" => binary(|a: u32, b: u32| a.wrapping_shr(b)),
        "ashr_i32" => binary(|a: i32, b: u32| a.wrapping_shr(b)),
        "lshl_b64" => binary(|a: u64, b: u32| a.wrapping_shl(b)),
        "lshr_b64" => binary(|a: u64, b: u32| a.wrapping_shr(b)),
        "ashr_i64" => binary(|a: i64, b: u32| a.wrapping_shr(b)),
        "min_legacy_f32" => binary(|a: f32, b: f32| if a < b { a } else { b }).denormals(Denormals::Kept),
        "max_legacy_f32" => binary(|a: f32, b: f32| if a >= b { a } else { b }).denormals(Denormals::Kept),
        "log_clamp_f32" => approximate(|a| if a == 0.0 { f32::MIN.into() } else { libm::log2(a) }),
        "rcp_clamp_f32" => approximate(|a| finite_f32(a.recip())),
        "rsq_clamp_f32" => approximate(|a| finite_f32(a.sqrt().recip())),
        "rcp_legacy_f32" => approximate(|a| zero_if_infinite(a.recip())),
        "rsq_legacy_f32" => approximate(|a| zero_if_infinite(a.sqrt().recip())),
        "rcp_clamp_f64" => through_f64::<f64>(|a| seed(a.recip()).clamp(f64::MIN, f64::MAX)),
        "rsq_clamp_f64" => through_f64::<f64>(|a| seed(a.sqrt().recip()).clamp(f64::MIN, f64::MAX)),
        "sin_f32" => through_f64::<f32>(|a| sine_of_turns(within_range(a))),
        "cos_f32" => through_f64::<f32>(|a| cosine_of_turns(within_range(a))),
        // Compilers trust neither of these on gfx6, so code that does gets a wrong result.
        "fract_f64" if gfx6 => through_f64::<f64>(|a| a - a.floor()),
        "div_scale_f64" if gfx6 => ternary(|a: f64, b: f64, c: f64| (division::scale(a, b, c).0, false)),
        // These differ from the other compares only in the exceptions that they raise.
        _ if name.starts_with("cmps") => compare::kernel(&name.replacen("cmps", "cmp", 1))?,
        _ if ["min", "max", "med3"].iter().any(|stem| name.starts_with(stem)) => {
            float::kernel(name)?.denormals(Denormals::Kept)
        }
        _ => return None,
    })
}
