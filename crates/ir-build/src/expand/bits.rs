//! `pdep` and `pext`, in a number of steps that grows with the square of the width's logarithm.
//!
//! Extraction moves each picked bit down by the number of the mask's zeros below it. Round `k` moves, by
//! `2^k` places, the bits whose distance has bit `k` set. Depositing runs the same rounds backwards.
//! See Warren, *Hacker's Delight*, chapter 7.

use wavesmith_ir::{Opcode, Value};

use crate::{Builder, Strategy};

/// The bits that move in one round of an extraction, where they stand before it.
struct Move {
    bits: Value,
    distance: i64,
}

/// Packs the bits of `value` that `mask` picks into the low bits. Both have one integer type.
pub fn extract(b: &mut Builder<impl Strategy>, value: Value, mask: Value) -> Value {
    let picked = b.op(Opcode::And, &[value, mask]);
    plan_moves(b, mask).iter().fold(picked, |value, step| move_down(b, value, step))
}

/// Spreads the low bits of `value` over the places that `mask` picks. Both have one integer type.
pub fn deposit(b: &mut Builder<impl Strategy>, mut value: Value, mask: Value) -> Value {
    for step in plan_moves(b, mask).iter().rev() {
        let raised = b.op_splat(Opcode::Shl, value, step.distance);
        let differences = b.op(Opcode::Xor, &[value, raised]);
        let changes = b.op(Opcode::And, &[differences, step.bits]);
        value = b.op(Opcode::Xor, &[value, changes]);
    }
    b.op(Opcode::And, &[value, mask])
}

/// The powers of two below `width`.
fn distances(width: u32) -> impl Iterator<Item = i64> {
    (0..u32::BITS).map(|log| 1 << log).take_while(move |&distance| distance < i64::from(width))
}

/// Moves the bits of `value` that `step` names, into places that are clear.
fn move_down(b: &mut Builder<impl Strategy>, value: Value, step: &Move) -> Value {
    let moving = b.op(Opcode::And, &[value, step.bits]);
    let staying = b.op(Opcode::Xor, &[value, moving]);
    let moved = b.op_splat(Opcode::LShr, moving, step.distance);
    b.op(Opcode::Or, &[staying, moved])
}

fn plan_moves(b: &mut Builder<impl Strategy>, mut mask: Value) -> Vec<Move> {
    let width = b.ty(mask).element_bits();
    // Each round halves the zeros, so that the parity of those left is the next bit of the distance.
    let mut zeros = b.not(mask);
    let mut moves = Vec::new();
    for distance in distances(width) {
        let mut parity = zeros;
        for span in distances(width) {
            let lower = b.op_splat(Opcode::Shl, parity, span);
            parity = b.op(Opcode::Xor, &[parity, lower]);
        }
        let step = Move { bits: b.op(Opcode::And, &[parity, mask]), distance };
        mask = move_down(b, mask, &step);
        let even = b.not(parity);
        zeros = b.op(Opcode::And, &[zeros, even]);
        moves.push(step);
    }
    moves
}
