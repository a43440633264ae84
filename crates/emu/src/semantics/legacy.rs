//! The vector ALU's instructions that only gfx6 and gfx7 have, and those that act otherwise before gfx9.

use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Op};

use super::binder::Binder;
use super::float::{cosine_of_turns, seed, sine_of_turns, through_f64};
use super::kernel::{Denormals, Kernel, binary, ternary};
use super::{division, float};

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

pub(super) fn kernel(binder: &Binder, op: Op) -> Option<Kernel> {
    let approximate = |function| through_f64::<f32>(function).denormals(Denormals::Flushed);
    Some(match op {
        V_LSHL_B32 => binary(|a: u32, b: u32| a.wrapping_shl(b)),
        V_LSHR_B32 => binary(|a: u32, b: u32| a.wrapping_shr(b)),
        V_ASHR_I32 => binary(|a: i32, b: u32| a.wrapping_shr(b)),
        V_LSHL_B64 => binary(|a: u64, b: u32| a.wrapping_shl(b)),
        V_LSHR_B64 => binary(|a: u64, b: u32| a.wrapping_shr(b)),
        V_ASHR_I64 => binary(|a: i64, b: u32| a.wrapping_shr(b)),
        V_MIN_LEGACY_F32 => binary(|a: f32, b: f32| if a < b { a } else { b }).denormals(Denormals::Kept),
        V_MAX_LEGACY_F32 => binary(|a: f32, b: f32| if a >= b { a } else { b }).denormals(Denormals::Kept),
        V_LOG_CLAMP_F32 => approximate(|a| if a == 0.0 { f32::MIN.into() } else { libm::log2(a) }),
        V_RCP_CLAMP_F32 => approximate(|a| finite_f32(a.recip())),
        V_RSQ_CLAMP_F32 => approximate(|a| finite_f32(a.sqrt().recip())),
        V_RCP_LEGACY_F32 => approximate(|a| zero_if_infinite(a.recip())),
        V_RSQ_LEGACY_F32 => approximate(|a| zero_if_infinite(a.sqrt().recip())),
        V_RCP_CLAMP_F64 => through_f64::<f64>(|a| seed(a.recip()).clamp(f64::MIN, f64::MAX)),
        V_RSQ_CLAMP_F64 => through_f64::<f64>(|a| seed(a.sqrt().recip()).clamp(f64::MIN, f64::MAX)),
        V_SIN_F32 if binder.has(Feature::TrigReducedRange) => {
            through_f64::<f32>(|a| sine_of_turns(within_range(a)))
        }
        V_COS_F32 if binder.has(Feature::TrigReducedRange) => {
            through_f64::<f32>(|a| cosine_of_turns(within_range(a)))
        }
        // Compilers trust neither of these on gfx6, so code that does gets a wrong result.
        V_FRACT_F64 if binder.has(Feature::FractF64Bug) => through_f64::<f64>(|a| a - a.floor()),
        V_DIV_SCALE_F64 if binder.has(Feature::DivScaleFlagBug) => {
            ternary(|a: f64, b: f64, c: f64| (division::scale(a, b, c).0, false))
        }
        V_MAX3_F16 | V_MAX3_F32 | V_MAX_F16 | V_MAX_F32 | V_MAX_F64 | V_MED3_F16 | V_MED3_F32
        | V_MIN3_F16 | V_MIN3_F32 | V_MIN_F16 | V_MIN_F32 | V_MIN_F64
            if !binder.has(Feature::MinMaxFlushDenormals) =>
        {
            float::kernel(op)?.denormals(Denormals::Kept)
        }
        _ => return None,
    })
}
