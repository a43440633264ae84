//! Reductions over a wave's lanes. The back end has those of `i32`, and the others become loops here.

use wavesmith_ir::{IntCond, Intrinsic as I, Opcode, Type, Value};

use crate::lower::Lower;

impl Lower {
    /// The result of `intrinsic`, if it is a reduction that the back end lacks.
    pub(crate) fn wave_reduction(&mut self, intrinsic: I, operands: &[Value]) -> Option<Value> {
        let &[operand, _] = operands else { return None };
        let ty = self.type_of(operand);
        let (op, identity) = match (intrinsic, ty) {
            (I::WAVE_REDUCE_ADD, Type::I64) => (Opcode::Add, self.number(ty, 0)),
            (I::WAVE_REDUCE_SUB, Type::I64) => (Opcode::Sub, self.number(ty, 0)),
            (I::WAVE_REDUCE_AND, Type::I64) => (Opcode::And, self.number(ty, -1)),
            (I::WAVE_REDUCE_OR, Type::I64) => (Opcode::Or, self.number(ty, 0)),
            (I::WAVE_REDUCE_XOR, Type::I64) => (Opcode::Xor, self.number(ty, 0)),
            (I::WAVE_REDUCE_UMIN, Type::I64) => (Opcode::UMin, self.number(ty, -1)),
            (I::WAVE_REDUCE_UMAX, Type::I64) => (Opcode::UMax, self.number(ty, 0)),
            (I::WAVE_REDUCE_MIN, Type::I64) => (Opcode::SMin, self.number(ty, i64::MAX)),
            (I::WAVE_REDUCE_MAX, Type::I64) => (Opcode::SMax, self.number(ty, i64::MIN)),
            (I::WAVE_REDUCE_FADD, Type::F32 | Type::F64) => (Opcode::FAdd, self.float(ty, -0.0)),
            (I::WAVE_REDUCE_FSUB, Type::F32 | Type::F64) => (Opcode::FSub, self.float(ty, 0.0)),
            (I::WAVE_REDUCE_FMIN, Type::F32 | Type::F64) => (Opcode::FMin, self.float(ty, f64::NAN)),
            (I::WAVE_REDUCE_FMAX, Type::F32 | Type::F64) => (Opcode::FMax, self.float(ty, f64::NAN)),
            _ => return None,
        };
        let always = self.scalar(Type::I1, 1);
        let none = self.scalar(Type::I64, 0);
        let active = self.call_target(I::BALLOT, &[always], Type::I64);
        let [total, _] = self.repeat([identity, active], |lower, [total, lanes]| {
            let lowest = lower.emit(Opcode::Cttz, Type::I64, &[lanes]);
            let lowest = lower.resize(lowest, Type::I32, false);
            let term = lower.call_target(I::READLANE, &[operand, lowest], ty);
            let below = lower.with_number(Opcode::Sub, lanes, 1);
            let rest = lower.apply(Opcode::And, lanes, below);
            (lower.test(IntCond::Ne, rest, none), [lower.apply(op, total, term), rest])
        });
        Some(total)
    }
}
