//! Mixed-precision multiply-adds. `op_sel_hi` marks the sources that are f16, and `op_sel` picks their halves.

use wavesmith_support::float::f16_to_f32;

use super::binder::Binder;
use super::kernel::{F16, Float, ternary};
use super::operand::Type;
use super::part::{Field, Part, Rest};
use crate::bits::bit;
use crate::opcode::alu::{Mix, mix};
use crate::opcode::memory::Portion;

pub(super) fn part(binder: &Binder) -> Option<Part> {
    let Mix { fused, result } = mix(binder.op())?;
    let types =
        [0, 1, 2].map(|index| if bit(binder.inst.alu.op_sel_hi, index) { Type::F16 } else { Type::F32 });
    let compute = move |a: u32, b: u32, c: u32| {
        let widen =
            |bits: u32, ty| if ty == Type::F16 { f16_to_f32(bits as u16) } else { f32::from_bits(bits) };
        let a = widen(a, types[0]);
        let b = widen(b, types[1]);
        let c = widen(c, types[2]);
        if fused { a.mul_add(b, c) } else { a * b + c }
    };
    let kernel = if result == Portion::Whole {
        ternary(compute).typed(&types, Type::F32)
    } else {
        ternary(move |a, b, c| F16::narrow(compute(a, b, c).into())).typed(&types, Type::F16)
    };
    let kernel = if fused { kernel.exact(|operands| operands) } else { kernel };
    let mut part = Part::new(binder, kernel)?;
    if result != Portion::Whole {
        part.field = Field::of(result);
        part.rest = Rest::Kept;
    }
    Some(part)
}
