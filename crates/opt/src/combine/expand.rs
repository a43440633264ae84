//! Writes one atomic for a whole wave.

use wavesmith_ir::{AtomicOp, Flags, Inst, IntCond, Intrinsic, Opcode, Opcode::*, Type, Value, low_mask};
use wavesmith_ir_build::Builder;

/// The arithmetic of an atomic.
#[derive(Clone, Copy)]
pub struct Operation {
    /// Combines the value in memory with an operand.
    applies: Opcode,
    /// Combines two operands. To subtract both is to subtract their sum.
    gathers: Opcode,
}

impl Operation {
    pub fn of(op: AtomicOp) -> Option<Self> {
        let applies = match op {
            AtomicOp::Add => Add,
            AtomicOp::Sub => return Some(Self { applies: Sub, gathers: Add }),
            AtomicOp::And => And,
            AtomicOp::Or => Or,
            AtomicOp::Xor => Xor,
            AtomicOp::SMax => SMax,
            AtomicOp::SMin => SMin,
            AtomicOp::UMax => UMax,
            AtomicOp::UMin => UMin,
            AtomicOp::FAdd => FAdd,
            AtomicOp::FSub => return Some(Self { applies: FSub, gathers: FAdd }),
            AtomicOp::FMax => FMax,
            AtomicOp::FMin => FMin,
            _ => return None,
        };
        Some(Self { applies, gathers: applies })
    }

    /// What no operands at all gather to.
    fn identity(self, b: &mut Builder, ty: Type) -> Value {
        let greatest = low_mask(ty.bits() - 1);
        match self.gathers {
            FAdd => b.float(ty, -0.0),
            FMax | FMin => b.float(ty, f64::NAN),
            And | UMin => b.int(ty, u64::MAX),
            SMin => b.int(ty, greatest),
            SMax => b.int(ty, !greatest),
            _ => b.int(ty, 0),
        }
    }

    /// What `count` copies of `operand` gather to. The count may be 0 only for sums of integers.
    fn repeat(self, b: &mut Builder, operand: Value, count: Value) -> Value {
        let ty = b.ty(operand);
        match self.gathers {
            Add | Xor => {
                let count = if self.gathers == Xor { b.op_imm(And, count, 1) } else { count };
                let count = b.resize(ty, count, false);
                b.op(Mul, &[operand, count])
            }
            FAdd => {
                let count = b.cast(UiToFp, ty, count);
                b.op(FMul, &[operand, count])
            }
            _ => operand,
        }
    }
}

/// How to combine one atomic.
#[derive(Clone, Copy)]
pub struct Combination {
    pub operation: Operation,
    /// Whether every lane has the same operand.
    pub is_uniform: bool,
    /// Whether anything reads the old value.
    pub is_used: bool,
}

/// The operands of the active lanes, combined.
struct Gathered {
    total: Value,
    /// Those of the lanes below each lane.
    below: Value,
}

impl Combination {
    /// Gives each lane's old value.
    pub fn expand(self, b: &mut Builder, mut atomic: Inst) -> Value {
        let always = b.bool(true);
        let active = b.intrinsic(Intrinsic::BALLOT, Type::int(b.state.modes.wave_size), &[always]);
        let rank = lanes_below(b, active);
        let operand = atomic.args[2];
        let Gathered { total, below } = if self.is_uniform {
            let count = b.op(Ctpop, &[active]);
            let count = b.resize(Type::I32, count, false);
            let [total, below] = [count, rank].map(|count| self.operation.repeat(b, operand, count));
            Gathered { total, below }
        } else {
            self.gather_lane_by_lane(b, operand, active)
        };

        atomic.args[2] = total;
        let is_first = b.icmp_imm(IntCond::Eq, rank, 0);
        let old = only_where(b, is_first, atomic);
        if !self.is_used {
            return old;
        }
        let old = b.intrinsic(Intrinsic::READFIRSTLANE, atomic.ty, &[old]);
        let own = b.op(self.operation.applies, &[old, below]);
        if matches!(self.operation.gathers, Add | Xor) { own } else { b.select(is_first, old, own) }
    }

    fn gather_lane_by_lane(self, b: &mut Builder, operand: Value, active: Value) -> Gathered {
        let ty = b.ty(operand);
        let again = b.new_label();
        let done = b.new_label();
        let initial = [active, self.operation.identity(b, ty), b.undef(ty)];
        let mut values = Vec::new();
        let header = b.enter_loop(&initial, &mut values);
        b.loop_back(again, header);
        let [waiting, before, below] = values[..] else { unreachable!("the loop has three parameters") };

        let lane = b.flagged(Cttz, Flags::NONZERO, &[waiting]);
        let lane = b.resize(Type::I32, lane, false);
        let term = b.intrinsic(Intrinsic::READLANE, ty, &[operand, lane]);
        let below = b.intrinsic(Intrinsic::WRITELANE, ty, &[before, lane, below]);
        let total = b.op(self.operation.gathers, &[before, term]);
        let lower_bits = b.op_imm(Sub, waiting, 1);
        let rest = b.op(And, &[waiting, lower_bits]);
        let goes_on = b.icmp_imm(IntCond::Ne, rest, 0);
        b.branch(goes_on, (again, &[rest, total, below]), (done, &[]));

        b.enter(done, &mut values);
        Gathered { total, below }
    }
}

/// How many of the lanes in `mask` are below each lane.
fn lanes_below(b: &mut Builder, mask: Value) -> Value {
    let zero = b.i32(0);
    let mask = b.resize(Type::I64, mask, false);
    let low = b.resize(Type::I32, mask, false);
    let (_, high) = b.halves(mask);
    let count = b.intrinsic(Intrinsic::MBCNT_LO, Type::I32, &[low, zero]);
    b.intrinsic(Intrinsic::MBCNT_HI, Type::I32, &[high, count])
}

/// Runs `inst` in the lanes where `condition` holds. Its value is undefined in the others.
fn only_where(b: &mut Builder, condition: Value, inst: Inst) -> Value {
    let inside = b.new_label();
    let after = b.new_label();
    let undefined = b.undef(inst.ty);
    let mut values = Vec::new();
    b.branch(condition, (inside, &[]), (after, &[undefined]));
    if b.enter(inside, &mut values) {
        let value = b.emit(inst);
        b.jump(after, &[value]);
    }
    b.enter(after, &mut values);
    values[0]
}
