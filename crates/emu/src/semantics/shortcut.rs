//! A shorter path for the few instructions that make up most of a numeric kernel.
//!
//! With every lane active, no modifier and the default MODE, they read the register file in place and
//! call nothing. Anything else takes the general path, which gives the same results.

use super::operand::Source;
use super::vector::{Destination, Field, Part};
use crate::wave::{ROW, Row, Wave};

#[derive(Clone, Copy)]
enum Operation {
    Move,
    Add,
    Multiply,
    Fma,
}

pub(super) struct Shortcut {
    operation: Operation,
    sources: [Source; 3],
    pub destination: usize,
}

impl Shortcut {
    pub fn of(part: &Part) -> Option<Self> {
        let operation = match part.name.trim_start_matches("v_").trim_start_matches("pk_") {
            "mov_b32" | "accvgpr_read_b32" | "accvgpr_write_b32" => Operation::Move,
            "add_f32" => Operation::Add,
            "mul_f32" => Operation::Multiply,
            "fma_f32" | "fmac_f32" | "fmaak_f32" | "fmamk_f32" => Operation::Fma,
            _ => return None,
        };
        let Destination::Vector(destination) = part.destination else { return None };
        let is_modified =
            part.inputs.iter().any(|input| input.abs || input.neg || input.field != Field::WHOLE)
                || (part.clamp || part.omod != 0 || part.field != Field::WHOLE);
        let sources = [0, 1, 2].map(|index| part.inputs[index.min(part.inputs.len() - 1)].source);
        (!is_modified).then_some(Self { operation, sources, destination })
    }

    #[inline(always)]
    fn row<'a>(&self, index: usize, wave: &'a Wave, half: usize, spare: &'a mut Row) -> &'a Row {
        match self.sources[index] {
            Source::Vector(register) => wave.row(register, half),
            source => {
                *spare = [source.uniform(wave) as u32; ROW];
                spare
            }
        }
    }

    #[inline(always)]
    pub fn compute(&self, wave: &Wave, half: usize, [a, b, c]: [&mut Row; 3]) -> Row {
        let (a, b, c) = (self.row(0, wave, half, a), self.row(1, wave, half, b), self.row(2, wave, half, c));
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
