//! Arithmetic that reads one operand from another lane by itself, as wave reductions and scans want.

use wavesmith_ir::{self as ir, Intrinsic, Opcode, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Form, Op};
use wavesmith_mir::{Inst, Marks, Payload};

use crate::alu::patterns;
use crate::context::{Context, Piece};
use crate::emit::{read, valu};

/// A row mask or a bank mask that enables all four.
const ALL_ENABLED: u64 = 0b1111;

struct Commutative {
    op: Op,
    /// The operand with which it gives back the other unchanged, if there is one.
    identity: Option<u32>,
}

/// DPP on an integer `subrev` or a reversed shift moves the second source, not the first
/// (llvm/llvm-project#216835), so those must stay out of this table.
fn commutative(inst: &ir::Inst) -> Option<Commutative> {
    let integer = |op, identity| Some(Commutative { op, identity: Some(identity) });
    let float = |op| Some(Commutative { op, identity: None });
    match (inst.op, inst.ty) {
        (Opcode::Add, Type::I32) => integer(V_ADD_NC_U32, 0),
        (Opcode::And, Type::I32) => integer(V_AND_B32, u32::MAX),
        (Opcode::Or, Type::I32) => integer(V_OR_B32, 0),
        (Opcode::Xor, Type::I32) => integer(V_XOR_B32, 0),
        (Opcode::SMin, Type::I32) => integer(V_MIN_I32, i32::MAX as u32),
        (Opcode::SMax, Type::I32) => integer(V_MAX_I32, i32::MIN as u32),
        (Opcode::UMin, Type::I32) => integer(V_MIN_U32, u32::MAX),
        (Opcode::UMax, Type::I32) => integer(V_MAX_U32, 0),
        (Opcode::FAdd, Type::F32) => float(V_ADD_F32),
        (Opcode::FMul, Type::F32) => float(V_MUL_F32),
        (Opcode::FMin, Type::F32) => float(V_MIN_F32),
        (Opcode::FMax, Type::F32) => float(V_MAX_F32),
        _ => None,
    }
}

/// Selects `inst` together with a DPP move that is one of its operands. Returns whether it did.
pub fn absorb_move(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) -> bool {
    let Some(operation) = commutative(inst) else { return false };
    if cx.modes.are_used() || !cx.target.has_form(operation.op, Form::Dpp16) {
        return false;
    }
    for [moved, other] in patterns::both_orders(inst) {
        if let Some(fused) = make_fused(cx, &operation, moved, other) {
            cx.mir.push(fused);
            cx.values.bind(value, fused.dst[0]);
            return true;
        }
    }
    false
}

fn make_fused(cx: &mut Context<'_>, operation: &Commutative, moved: Value, other: Value) -> Option<Inst> {
    let moved = cx.absorbs(moved, Opcode::Bitcast).map_or(moved, |cast| cast.args[0]);
    let call = cx.absorbs(moved, Opcode::Intrinsic)?;
    if call.intrinsic() != Some(Intrinsic::UPDATE_DPP) {
        return None;
    }
    let &[old, operand, control, rows, banks, bound_ctrl] = cx.body.operands(call) else { return None };
    let control = cx.body.constant(control)?;
    let rows = cx.body.constant(rows)?;
    let banks = cx.body.constant(banks)?;
    let reads_zero = cx.body.constant(bound_ctrl)? != 0;
    let old = read::low(cx, old);
    let writes_all = rows & banks == ALL_ENABLED && (reads_zero || old == Piece::ZERO);
    // A lane that the move leaves alone has to end up as if it had been combined with `old`.
    if !writes_all && old != Piece::Undef && Some(old) != operation.identity.map(Piece::Const) {
        return None;
    }
    let dst = cx.mir.vgpr(1);
    let operand = read::vgprs(cx, operand);
    let other = read::vgprs(cx, other);
    let mut fused = Inst::new(operation.op, dst, &[operand, other]).marked(Marks::CONVERGENT);
    fused.form = Form::Dpp16;
    fused.payload = Payload::dpp16(control as u32, rows as u32, banks as u32, reads_zero || writes_all);
    if !writes_all {
        valu::tie_to(&mut fused, other);
    }
    Some(fused)
}
