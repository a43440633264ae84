//! gfx1250's instructions that widen 8 or 16 small elements at once: by a scale, or through a table.

use wavesmith_isa::op::*;

use super::action::{Action, effect};
use super::binder::Binder;
use super::convert::narrowed;
use super::microscale::{element, set_element, shared_scale};
use crate::bits::bit;
use crate::lanes::{MAX_LANES, lanes_of};
use crate::opcode::alu::{Widening, widening};

pub(super) fn bind(binder: &Binder) -> Option<Action> {
    match binder.op() {
        V_PERM_PK16_B4_U4 => look_up(binder, 4),
        V_PERM_PK16_B6_U4 => look_up(binder, 6),
        V_PERM_PK16_B8_U4 => look_up(binder, 8),
        op => scale(binder, widening(op)?),
    }
}

/// The lane and the byte that hold the scale of `lane`'s elements, which have `bits` bits.
///
/// Lanes `n` and `n + 16` hold parts of one row of a matrix, and find their scales in one lane.
fn place_of_scale(select: u8, bits: usize, lane: usize) -> (usize, usize) {
    let [first, second, third] = [0, 1, 2].map(|index| usize::from(bit(select, index)));
    let half = lane / 16;
    let (scale_half, byte) = match bits {
        8 if bit(select, 3) => (second, 2 * first + half),
        8 => (first, 2 * second + third),
        _ if third != 0 => (first, second + 2 * half),
        _ => (first, 2 * second + half),
    };
    (16 * scale_half + lane % 16, byte)
}

fn scale(binder: &Binder, Widening { count, from, to }: Widening) -> Option<Action> {
    let [from, to] = [from, to].map(|ty| binder.format(ty));
    let bits = from.bits() as usize;
    let values = binder.bits(0)?;
    let scales = binder.bits(1)?;
    let destination = binder.vector(binder.inst.dst[0])?;
    let select = binder.inst.alu.scale_sel;
    effect(move |wave| {
        let mut results = [[0; 16]; MAX_LANES];
        for lane in lanes_of(wave.exec()) {
            let (scale_lane, byte) = place_of_scale(select, bits, lane);
            let scale = shared_scale(element(wave, scales, scale_lane, byte, 8) as u8);
            for (index, result) in results[lane][..count].iter_mut().enumerate() {
                *result = narrowed(
                    to,
                    from.decode(element(wave, values, lane, index, bits)) * scale,
                    None,
                    wave.mode,
                );
            }
        }
        for lane in lanes_of(wave.exec()) {
            for (index, &result) in results[lane][..count].iter().enumerate() {
                set_element(wave, destination, lane, index, to.bits() as usize, result);
            }
        }
    })
}

/// The first two sources are the high and the low part of a table with 16 entries of `bits` bits.
fn look_up(binder: &Binder, bits: usize) -> Option<Action> {
    let [high, low, indices] = [binder.bits(0)?, binder.bits(1)?, binder.bits(2)?];
    let [high_bits, low_bits] = [0, 1].map(|index| 32 * usize::from(binder.inst.src[index].len.max(1)));
    let destination = binder.vector(binder.inst.dst[0])?;
    effect(move |wave| {
        for lane in lanes_of(wave.exec()) {
            let table = u128::from(element(wave, high, lane, 0, high_bits)) << low_bits
                | u128::from(element(wave, low, lane, 0, low_bits));
            let indices = element(wave, indices, lane, 0, 64);
            for index in 0..16 {
                let entry = table >> ((indices >> (4 * index) & 15) as usize * bits);
                set_element(wave, destination, lane, index, bits, entry as u64);
            }
        }
    })
}
