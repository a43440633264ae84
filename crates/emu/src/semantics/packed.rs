//! Packed instructions, which apply an ordinary operation to two halves or two registers.

use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Op};

use super::action::Action;
use super::binder::Binder;
use super::lane_function::lane_function;
use super::operand::{Source, Type};
use super::part::{Destination, Field, Part, Rest};
use super::vector;
use crate::opcode::alu::half_operation;

pub(super) fn bind(binder: &Binder) -> Option<Action> {
    let op = half_operation(binder.op())?;
    vector::run(binder, vec![half(binder, op, false)?, half(binder, op, true)?])
}

fn half(binder: &Binder, op: Op, high: bool) -> Option<Part> {
    let mods = binder.inst.alu;
    let mut part = Part::new(binder, lane_function(binder, op)?)?;
    let (selects, negates) = match (op, high) {
        // The short encoding has no selects.
        (V_FMAC_F16, _) => (if high { binder.fixed_high_selects() } else { 0 }, 0),
        // Neither have those of 64 bits.
        _ if part.kernel.result.bits() == 64 => {
            if high {
                (u8::MAX, mods.abs)
            } else {
                (0, mods.neg)
            }
        }
        (_, false) => (mods.op_sel, mods.neg),
        (_, true) => (mods.op_sel_hi, mods.abs),
    };
    let words = part.kernel.result.bits() as usize / 32;
    let repeats_scalars = binder.has(Feature::PackedFp32ScalarIsOneRegister) && op != V_MOV_B32;
    for (index, input) in part.inputs.iter_mut().enumerate() {
        let mut upper = selects >> index & 1 != 0;
        if op == V_MOV_B32 && high {
            input.source = binder.source(binder.inst.src[1], Type::B32)?;
            upper = mods.op_sel & 2 != 0;
        }
        input.abs = false;
        input.neg = negates >> index & 1 != 0;
        match input.source {
            _ if words == 0 => input.field = Field::half(upper),
            Source::Vector(register) if upper => {
                input.source = Source::Vector(register + input.ty.bits() as usize / 32)
            }
            _ if repeats_scalars => {}
            Source::ScalarPair(slot) if upper => input.source = Source::Scalar(slot + 1),
            Source::Constant(value) if upper => input.source = Source::Constant(value >> 32),
            _ => {}
        }
    }
    match part.destination {
        Destination::Vector(register) if words != 0 => {
            part.destination = Destination::Vector(register + words * usize::from(high))
        }
        _ => {
            part.field = Field::half(high);
            part.rest = Rest::Kept;
        }
    }
    Some(part)
}
