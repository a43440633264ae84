//! Arithmetic that reads one operand from another lane by itself, as wave reductions and scans want.

use wavesmith_ir::{self as ir, Intrinsic, Opcode, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Form, Op};

use crate::Selector;
use crate::value::Piece;
use wavesmith_mir::{Inst, Marks, Payload};

const ALL_ROWS_OR_BANKS: u64 = 15;

/// The instruction, and the operand with which it gives back the other unchanged, if there is one.
///
/// DPP on an integer `subrev` or a reversed shift moves the second source, not the first
/// (llvm/llvm-project#216835), so those must stay out of this table.
fn commutative(inst: &ir::Inst) -> Option<(Op, Option<u32>)> {
    Some(match (inst.op, inst.ty) {
        (Opcode::Add, Type::I32) => (V_ADD_NC_U32, Some(0)),
        (Opcode::And, Type::I32) => (V_AND_B32, Some(u32::MAX)),
        (Opcode::Or, Type::I32) => (V_OR_B32, Some(0)),
        (Opcode::Xor, Type::I32) => (V_XOR_B32, Some(0)),
        (Opcode::SMin, Type::I32) => (V_MIN_I32, Some(i32::MAX as u32)),
        (Opcode::SMax, Type::I32) => (V_MAX_I32, Some(i32::MIN as u32)),
        (Opcode::UMin, Type::I32) => (V_MIN_U32, Some(u32::MAX)),
        (Opcode::UMax, Type::I32) => (V_MAX_U32, Some(0)),
        (Opcode::FAdd, Type::F32) => (V_ADD_F32, None),
        (Opcode::FMul, Type::F32) => (V_MUL_F32, None),
        (Opcode::FMin, Type::F32) => (V_MIN_F32, None),
        (Opcode::FMax, Type::F32) => (V_MAX_F32, None),
        _ => return None,
    })
}

impl Selector<'_> {
    /// Selects `inst` together with a DPP move that is one of its operands. Returns whether it did.
    #[inline]
    pub(crate) fn absorb_dpp(&mut self, value: Value, inst: &ir::Inst) -> bool {
        if !self.has_dpp_moves || !self.t.modes.is_empty() {
            return false;
        }
        let Some((op, identity)) = commutative(inst).filter(|row| self.target.has_form(row.0, Form::Dpp16))
        else {
            return false;
        };
        let [a, b, _] = inst.args;
        let machine = self.with_moved(op, identity, a, b).or_else(|| self.with_moved(op, identity, b, a));
        machine
            .inspect(|&machine| self.push(machine))
            .inspect(|machine| self.bind(value, machine.dst[0]))
            .is_some()
    }

    fn with_moved(&mut self, op: Op, identity: Option<u32>, moved: Value, other: Value) -> Option<Inst> {
        let moved = self.absorbs(moved, Opcode::Bitcast).map_or(moved, |cast| cast.args[0]);
        let call = self
            .absorbs(moved, Opcode::Intrinsic)
            .filter(|call| call.intrinsic() == Some(Intrinsic::UPDATE_DPP))?;
        let &[old, operand, control, rows, banks, bound] = self.body.operands(call) else { return None };
        let [control, rows, banks, bound] =
            [control, rows, banks, bound].map(|field| self.body.constant(field));
        let rows = rows?;
        let banks = banks?;
        let reads_zero = bound? != 0;
        let old = self.piece(old, 0);
        let writes_all = rows & banks == ALL_ROWS_OR_BANKS && (reads_zero || old == Piece::ZERO);
        // A lane that the move leaves alone has to end up as if it had been combined with `old`.
        if !writes_all && old != Piece::Undef && Some(old) != identity.map(Piece::Const) {
            return None;
        }
        let payload = Payload::dpp16(control? as u32, rows as u32, banks as u32, reads_zero || writes_all);
        let dst = self.vgpr(1);
        let sources = [self.vgprs(operand), self.vgprs(other)];
        let mut machine =
            Inst { form: Form::Dpp16, payload, ..Inst::new(op, dst, &sources) }.marked(Marks::CONVERGENT);
        if !writes_all {
            machine.src[3] = sources[1];
            machine.marks |= Marks::TIED_3;
        }
        Some(machine)
    }
}
