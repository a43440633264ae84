//! `pdep` and `pext`, in a number of steps that grows with the square of the width's logarithm.
//!
//! Extraction moves each picked bit down by the number of the mask's zeros below it. Round `k` moves, by
//! `2^k` places, the bits whose distance has bit `k` set. Depositing runs the same rounds backwards.
//! See Warren, *Hacker's Delight*, chapter 7.

use wavesmith_ir::{Opcode, Value};

use crate::lower::Lower;

/// The bits that move in one round of an extraction, where they stand before it.
struct Move {
    bits: Value,
    distance: u32,
}

/// The powers of two below `width`.
fn distances(width: u32) -> impl Iterator<Item = u32> {
    (0..u32::BITS).map(|log| 1 << log).take_while(move |&distance| distance < width)
}

impl Lower {
    fn shifted(&mut self, op: Opcode, value: Value, distance: u32) -> Value {
        let distance = self.number(self.type_of(value), distance.into());
        self.apply(op, value, distance)
    }

    fn inverted(&mut self, value: Value) -> Value {
        let ones = self.number(self.type_of(value), -1);
        self.apply(Opcode::Xor, value, ones)
    }

    /// Moves the bits of `value` that `step` names, into places that are clear.
    fn move_down(&mut self, value: Value, step: &Move) -> Value {
        let moving = self.apply(Opcode::And, value, step.bits);
        let staying = self.apply(Opcode::Xor, value, moving);
        let moved = self.shifted(Opcode::LShr, moving, step.distance);
        self.apply(Opcode::Or, staying, moved)
    }

    fn plan_moves(&mut self, mut mask: Value) -> Vec<Move> {
        let width = self.type_of(mask).element_bits();
        // Each round halves the zeros, so that the parity of those left is the next bit of the distance.
        let mut zeros = self.inverted(mask);
        let mut moves = Vec::new();
        for distance in distances(width) {
            let mut parity = zeros;
            for span in distances(width) {
                let lower = self.shifted(Opcode::Shl, parity, span);
                parity = self.apply(Opcode::Xor, parity, lower);
            }
            let step = Move { bits: self.apply(Opcode::And, parity, mask), distance };
            mask = self.move_down(mask, &step);
            let even = self.inverted(parity);
            zeros = self.apply(Opcode::And, zeros, even);
            moves.push(step);
        }
        moves
    }

    pub(super) fn extract_bits(&mut self, value: Value, mask: Value) -> Value {
        let picked = self.apply(Opcode::And, value, mask);
        self.plan_moves(mask).iter().fold(picked, |value, step| self.move_down(value, step))
    }

    pub(super) fn deposit_bits(&mut self, mut value: Value, mask: Value) -> Value {
        for step in self.plan_moves(mask).iter().rev() {
            let raised = self.shifted(Opcode::Shl, value, step.distance);
            let differences = self.apply(Opcode::Xor, value, raised);
            let changes = self.apply(Opcode::And, differences, step.bits);
            value = self.apply(Opcode::Xor, value, changes);
        }
        self.apply(Opcode::And, value, mask)
    }
}
