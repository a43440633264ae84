//! E5M3, a format for scales. It has no sign and no infinity, and its last code is NaN.

use crate::mode::Mode;

const NAN: u8 = u8::MAX;

fn magnitude(code: u8) -> f64 {
    let fraction = f64::from(code & 7);
    match i32::from(code >> 3) {
        0 => libm::ldexp(fraction, -17),
        exponent => libm::ldexp(8.0 + fraction, exponent - 18),
    }
}

pub(super) fn decode(code: u8) -> f64 {
    if code == NAN { f64::NAN } else { magnitude(code) }
}

/// Rounds to nearest even, or stochastically if there are `random` bits. MODE may ask for saturation.
pub(super) fn encode(value: f64, random: Option<u32>, mode: Mode) -> u8 {
    if value.is_nan() {
        return NAN;
    }
    let below = (0..NAN).rfind(|&code| magnitude(code) <= value.abs()).unwrap_or(0);
    let excess = (value.abs() - magnitude(below)) / (magnitude(below + 1) - magnitude(below));
    let rounds_up = match random {
        Some(random) => excess + libm::ldexp(random.into(), -32) >= 1.0,
        None => excess > 0.5 || excess == 0.5 && below % 2 == 1,
    };
    (below + u8::from(rounds_up)).min(if mode.has(Mode::FP16_OVERFLOW) { NAN - 1 } else { NAN })
}
