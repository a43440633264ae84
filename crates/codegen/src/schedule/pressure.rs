//! Register pressure: how many registers are live at once.

use wavesmith_mir::{Bank, Code};

/// Indexed by [`SCALAR`] and [`VECTOR`]. AGPRs count as vector registers.
pub type Pressure = [i32; 2];
pub const SCALAR: usize = 0;
pub const VECTOR: usize = 1;

/// The index in a [`Pressure`] that the unit counts in.
#[inline]
pub fn bank_of(code: &Code, unit: usize) -> usize {
    usize::from(code.units[unit].bank != Bank::Scalar)
}

/// The higher of the two in each bank.
#[inline]
pub fn higher(a: Pressure, b: Pressure) -> Pressure {
    [a[SCALAR].max(b[SCALAR]), a[VECTOR].max(b[VECTOR])]
}

/// Makes `peak` at least `pressure` in each bank.
#[inline]
pub fn raise(peak: &mut Pressure, pressure: Pressure) {
    // A peak seldom rises, and a test is cheaper than a maximum.
    if pressure[SCALAR] > peak[SCALAR] || pressure[VECTOR] > peak[VECTOR] {
        *peak = higher(*peak, pressure);
    }
}
