//! Reads or writes the lane of a vector that a variable names, with one select for each lane.

use wavesmith_ir::{Flags, IntCond, Opcode, Type, Value};
use wavesmith_ir_build::Builder;

/// Whether `index` is `number`. The dwords of one element have the same tests, once their own offsets are taken off.
fn names(b: &mut Builder, index: Value, number: u64) -> Value {
    let disjoint = b.with_constant(index, Opcode::Or).filter(|(.., flags)| flags.contains(Flags::EXACT));
    let (base, offset, _) =
        b.with_constant(index, Opcode::Add).or(disjoint).unwrap_or((index, 0, Flags::empty()));
    b.icmp_imm(IntCond::Eq, base, (number as u32).wrapping_sub(offset as u32).into())
}

/// `ExtractDyn` as a chain of selects.
pub fn select_lane(b: &mut Builder, vector: Value, index: Value) -> Value {
    let index = b.resize(Type::I32, index, false);
    let lanes = b.lanes(vector);
    let mut chosen = None;
    for (&lane, number) in lanes.iter().zip(0..) {
        let is_chosen = names(b, index, number);
        if b.constant(is_chosen) != Some(0) {
            chosen = Some(chosen.map_or(lane, |others| b.select(is_chosen, lane, others)));
        }
    }
    chosen.unwrap_or(lanes[0])
}

/// `InsertDyn` as a select for each lane.
pub fn replace_lane(b: &mut Builder, vector: Value, element: Value, index: Value) -> Value {
    let index = b.resize(Type::I32, index, false);
    let mut lanes = b.lanes(vector);
    for (lane, number) in lanes.iter_mut().zip(0..) {
        let is_chosen = names(b, index, number);
        *lane = b.select(is_chosen, element, *lane);
    }
    b.build(b.ty(vector), &lanes)
}
