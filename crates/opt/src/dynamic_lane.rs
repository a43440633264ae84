//! Reads or writes the lane of a vector that a variable names, with one select for each lane.

use wavesmith_ir::{IntCond, Type, Value};
use wavesmith_ir_build::Builder;

/// `ExtractDyn` as a chain of selects.
pub fn select_lane(b: &mut Builder, vector: Value, index: Value) -> Value {
    let index = b.resize(Type::I32, index, false);
    let lanes = b.lanes(vector);
    lanes.iter().zip(0..).skip(1).fold(lanes[0], |others, (&lane, number)| {
        let is_chosen = b.icmp_imm(IntCond::Eq, index, number);
        b.select(is_chosen, lane, others)
    })
}

/// `InsertDyn` as a select for each lane.
pub fn replace_lane(b: &mut Builder, vector: Value, element: Value, index: Value) -> Value {
    let index = b.resize(Type::I32, index, false);
    let mut lanes = b.lanes(vector);
    for (lane, number) in lanes.iter_mut().zip(0..) {
        let is_chosen = b.icmp_imm(IntCond::Eq, index, number);
        *lane = b.select(is_chosen, element, *lane);
    }
    b.build(b.ty(vector), &lanes)
}
