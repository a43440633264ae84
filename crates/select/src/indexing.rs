//! Reads and writes the element of a vector that a variable names.
//!
//! A uniform index names a register, which one indexed move reaches. A divergent one is compared with each position.

use wavesmith_ir::{self as ir, IntCond, Value};
use wavesmith_isa::op::S_MIN_U32;
use wavesmith_mir::limits::Limits;
use wavesmith_mir::{Bank, Inst, Kind, Opd};
use wavesmith_support::Result;

use crate::alu::choose;
use crate::context::{Context, Pieces, Src};
use crate::emit::{read, salu, valu};

/// A longer vector is moved to VGPRs to be indexed, even if it is uniform.
const LONGEST_SCALAR_VECTOR: u32 = 16;
/// The VGPRs that must be left beside two copies of an indexed vector.
const WORKING_VGPRS: u32 = 16;

/// The index in an SGPR, if an indexed move can serve.
fn register_index(cx: &mut Context<'_>, vector: Value, index: Value) -> Option<Opd> {
    let len = cx.ty(vector).dwords();
    if cx.is_divergent(index)
        || cx.modes.are_used()
        || 2 * len + WORKING_VGPRS > Limits::new(cx.function, cx.inputs, cx.target).vgprs
    {
        return None;
    }
    let register = read::sgprs(cx, index);
    if cx.body.facts(index).unsigned_max() < len.into() {
        return Some(register);
    }
    // An index past the end may give any result, but it must not reach the registers of other values.
    Some(salu::emit(cx, S_MIN_U32, &[register.into(), (len - 1).into()]))
}

/// `ExtractDyn`.
pub fn extract(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) -> Result<()> {
    let [vector, index, _] = inst.args;
    if inst.ty.bits() != 32 {
        return cx.illegal(inst);
    }
    if let Some(index) = register_index(cx, vector, index) {
        let is_scalar = read::is_scalar(cx, vector) && cx.ty(vector).dwords() <= LONGEST_SCALAR_VECTOR;
        let bank = if is_scalar { Bank::Scalar } else { Bank::Vector };
        let tuple = read::in_bank(cx, vector, bank);
        let element = cx.mir.code.tuple(bank, 1);
        cx.mir.push(Inst::pseudo(Kind::ReadIndexed, element, &[tuple, index]));
        cx.values.bind(value, element);
        return Ok(());
    }
    let index = read::low(cx, index).into();
    let elements = read::pieces(cx, vector);
    let mut result = Pieces::from_slice(&elements[..1]);
    for (position, &element) in (0..).zip(&elements).skip(1) {
        let sources = [index, Src::constant(position)];
        result = choose::by_comparison(cx, IntCond::Eq, 32, sources, &[element], &result);
    }
    cx.values.set(value, &result);
    Ok(())
}

/// `InsertDyn`.
pub fn insert(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) -> Result<()> {
    let [vector, new, index] = inst.args;
    if inst.ty.element_bits() != 32 {
        return cx.illegal(inst);
    }
    if let Some(index) = register_index(cx, vector, index) {
        let new = read::vgprs(cx, new);
        let old = read::vgprs(cx, vector);
        let mut write = Inst::pseudo(Kind::WriteIndexed, cx.mir.vgpr(old.len()), &[new, index]);
        valu::tie_to(&mut write, old);
        cx.mir.push(write);
        cx.values.bind(value, write.dst[0]);
        return Ok(());
    }
    let index = read::low(cx, index).into();
    let new = read::low(cx, new);
    let mut result = Pieces::new();
    for (position, old) in (0..).zip(read::pieces(cx, vector)) {
        let sources = [index, Src::constant(position)];
        result.extend(choose::by_comparison(cx, IntCond::Eq, 32, sources, &[new], &[old]));
    }
    cx.values.set(value, &result);
    Ok(())
}
