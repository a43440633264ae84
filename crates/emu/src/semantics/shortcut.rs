//! A shorter path for the few instructions that make up most of a numeric kernel.
//!
//! With every lane active, no modifier and the default MODE, they read the register file in place and
//! call nothing. Anything else takes the general path, which gives the same results.

use wavesmith_isa::op::*;

use super::kernel::Alu;
use super::operand::Source;
use super::part::{Destination, Field, Part};
use crate::lanes::{ROW, Row};
use crate::opcode::alu::half_operation;
use crate::wave::Wave;

#[derive(Clone, Copy)]
enum Operation {
    Move,
    Add,
    Multiply,
    Fma,
}

/// A [`Source`] in a third of the room.
#[derive(Clone, Copy)]
enum Word {
    Vector(u16),
    Scalar(u16),
    Constant([u8; 4]),
}

struct Shortcut {
    operation: Operation,
    sources: [Word; 3],
    destination: u16,
}

/// The one or two parts of an instruction.
pub(super) struct Shortcuts {
    first: Shortcut,
    second: Option<Shortcut>,
}

impl Shortcuts {
    pub fn of(parts: &[Part]) -> Option<Self> {
        let mut each = parts.iter().map(Shortcut::of).collect::<Option<Vec<_>>>()?.into_iter();
        Some(Self { first: each.next()?, second: each.next() })
    }

    #[inline(always)]
    pub fn run(&self, wave: &mut Wave, alu: &mut Alu) {
        let [[a, _], [b, _], [c, _], _] = &mut alu.src;
        for half in 0..wave.rows() {
            let first = self.first.compute(wave, half, [a, b, c]);
            if let Some(second) = &self.second {
                *wave.row_mut(second.destination.into(), half) = second.compute(wave, half, [a, b, c]);
            }
            *wave.row_mut(self.first.destination.into(), half) = first;
        }
    }
}

impl Shortcut {
    fn of(part: &Part) -> Option<Self> {
        let operation = match half_operation(part.op).unwrap_or(part.op) {
            V_ACCVGPR_READ_B32 | V_ACCVGPR_WRITE_B32 | V_MOV_B32 => Operation::Move,
            V_ADD_F32 => Operation::Add,
            V_MUL_F32 => Operation::Multiply,
            V_FMA_F32 | V_FMAAK_F32 | V_FMAC_F32 | V_FMAMK_F32 => Operation::Fma,
            _ => return None,
        };
        let Destination::Vector(destination) = part.destination else { return None };
        let is_modified =
            part.inputs.iter().any(|input| input.abs || input.neg || input.field != Field::WHOLE)
                || (part.clamp || part.omod != 0 || part.field != Field::WHOLE);
        let word = |index: usize| match part.inputs[index.min(part.inputs.len() - 1)].source {
            Source::Vector(register) => Some(Word::Vector(register as u16)),
            Source::Scalar(slot) | Source::ScalarPair(slot) => Some(Word::Scalar(slot as u16)),
            Source::Constant(bits) => Some(Word::Constant((bits as u32).to_le_bytes())),
            _ => None,
        };
        let sources = [word(0)?, word(1)?, word(2)?];
        (!is_modified).then_some(Self { operation, sources, destination: destination as u16 })
    }

    #[inline(always)]
    fn row<'a>(&self, index: usize, wave: &'a Wave, half: usize, spare: &'a mut Row) -> &'a Row {
        let uniform = match self.sources[index] {
            Word::Vector(register) => return wave.row(register.into(), half),
            Word::Scalar(slot) => wave.scalars[usize::from(slot)],
            Word::Constant(bytes) => u32::from_le_bytes(bytes),
        };
        *spare = [uniform; ROW];
        spare
    }

    #[inline(always)]
    fn compute(&self, wave: &Wave, half: usize, [a, b, c]: [&mut Row; 3]) -> Row {
        let a = self.row(0, wave, half, a);
        let b = self.row(1, wave, half, b);
        let c = self.row(2, wave, half, c);
        match self.operation {
            Operation::Move => *a,
            Operation::Add => each(a, b, c, |a, b, _| a + b),
            Operation::Multiply => each(a, b, c, |a, b, _| a * b),
            Operation::Fma => each(a, b, c, f32::mul_add),
        }
    }
}

#[inline(always)]
fn each(a: &Row, b: &Row, c: &Row, function: impl Fn(f32, f32, f32) -> f32) -> Row {
    let mut result = [0; ROW];
    for lane in 0..ROW {
        result[lane] =
            function(f32::from_bits(a[lane]), f32::from_bits(b[lane]), f32::from_bits(c[lane])).to_bits();
    }
    result
}
