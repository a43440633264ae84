//! Operations on a whole wave.

use wavesmith_ir::{IntCond, Intrinsic, Opcode, Type, Value};

use crate::{Builder, FunctionBuilder, Strategy};

/// A bit for each active lane, as an `i64`.
pub fn active_lanes(b: &mut Builder<impl Strategy>) -> Value {
    let always = b.bool(true);
    b.intrinsic(Intrinsic::BALLOT, Type::I64, &[always])
}

#[derive(Clone, Copy)]
enum Identity {
    Int(i64),
    Float(f64),
}

/// A reduction over a wave's active lanes that the back end has no code for. It selects those of `i32`.
#[derive(Clone, Copy)]
pub struct Reduction {
    op: Opcode,
    identity: Identity,
}

impl Reduction {
    /// The reduction that a call of `intrinsic` on a value of type `ty` needs in its place, if any.
    pub fn replacing(intrinsic: Intrinsic, ty: Type) -> Option<Self> {
        use Identity::{Float, Int};
        let (op, identity) = match (intrinsic, ty) {
            (Intrinsic::WAVE_REDUCE_ADD, Type::I64) => (Opcode::Add, Int(0)),
            (Intrinsic::WAVE_REDUCE_SUB, Type::I64) => (Opcode::Sub, Int(0)),
            (Intrinsic::WAVE_REDUCE_AND, Type::I64) => (Opcode::And, Int(-1)),
            (Intrinsic::WAVE_REDUCE_OR, Type::I64) => (Opcode::Or, Int(0)),
            (Intrinsic::WAVE_REDUCE_XOR, Type::I64) => (Opcode::Xor, Int(0)),
            (Intrinsic::WAVE_REDUCE_UMIN, Type::I64) => (Opcode::UMin, Int(-1)),
            (Intrinsic::WAVE_REDUCE_UMAX, Type::I64) => (Opcode::UMax, Int(0)),
            (Intrinsic::WAVE_REDUCE_MIN, Type::I64) => (Opcode::SMin, Int(i64::MAX)),
            (Intrinsic::WAVE_REDUCE_MAX, Type::I64) => (Opcode::SMax, Int(i64::MIN)),
            (Intrinsic::WAVE_REDUCE_FADD, Type::F32 | Type::F64) => (Opcode::FAdd, Float(-0.0)),
            (Intrinsic::WAVE_REDUCE_FSUB, Type::F32 | Type::F64) => (Opcode::FSub, Float(0.0)),
            (Intrinsic::WAVE_REDUCE_FMIN, Type::F32 | Type::F64) => (Opcode::FMin, Float(f64::NAN)),
            (Intrinsic::WAVE_REDUCE_FMAX, Type::F32 | Type::F64) => (Opcode::FMax, Float(f64::NAN)),
            _ => return None,
        };
        Some(Self { op, identity })
    }
}

/// Combines the values that the active lanes have for `operand`, one lane at a time from the lowest.
pub fn reduce(b: &mut FunctionBuilder, reduction: Reduction, operand: Value) -> Value {
    let ty = b.ty(operand);
    let identity = match reduction.identity {
        Identity::Int(number) => b.splat_int(ty, number),
        Identity::Float(number) => b.float(ty, number),
    };
    let active = active_lanes(b);
    let total = b.declare(ty);
    let waiting = b.declare(Type::I64);
    b.set(total, identity);
    b.set(waiting, active);
    b.do_while(|b| {
        let before = b.get(total);
        let lanes = b.get(waiting);
        let lowest = b.op(Opcode::Cttz, &[lanes]);
        let lowest = b.resize(Type::I32, lowest, false);
        let term = b.intrinsic(Intrinsic::READLANE, ty, &[operand, lowest]);
        let below = b.op_imm(Opcode::Sub, lanes, 1);
        let rest = b.op(Opcode::And, &[lanes, below]);
        let goes_on = b.icmp_imm(IntCond::Ne, rest, 0);
        let after = b.op(reduction.op, &[before, term]);
        b.set(total, after);
        b.set(waiting, rest);
        goes_on
    });
    b.get(total)
}

/// Loops for ever where the `i1` `condition` holds.
pub fn spin(b: &mut FunctionBuilder, condition: Value) {
    b.if_then(condition, |b| {
        b.do_while(|b| {
            // A loop with no effect may be deleted.
            let wait_states = b.int(Type::I16, 0);
            b.intrinsic(Intrinsic::S_NOP, Type::VOID, &[wait_states]);
            b.bool(true)
        });
    });
}
