//! Integer operations: narrow ones widen to 32 bits, and 64-bit ones split into halves.

use wavesmith_ir::{Flags, Inst, IntCond, Opcode, Opcode::*, Type, Value, low_mask};
use wavesmith_ir_build::Builder;
use wavesmith_isa::Feature;

use super::context::Lower;

/// Whether the operation reads its operands as signed.
pub fn is_signed(op: Opcode) -> bool {
    matches!(op, AShr | SDiv | SRem | SMin | SMax | Abs | SAddSat | SSubSat | MulHiS)
}

pub fn extremum_cond(op: Opcode) -> IntCond {
    match op {
        SMin => IntCond::Slt,
        SMax => IntCond::Sgt,
        UMin => IntCond::Ult,
        _ => IntCond::Ugt,
    }
}

impl Lower<'_> {
    pub(super) fn int_op(&mut self, op: Opcode, operands: &[Value]) -> Value {
        self.integer(Inst::new(op, self.b.ty(operands[0]), operands))
    }

    pub(super) fn truncate(&mut self, ty: Type, value: Value) -> Value {
        if ty != Type::I1 {
            return self.b.resize(ty, value, false);
        }
        let dword = self.b.resize(Type::I32, value, false);
        let bit = self.b.op_imm(And, dword, 1);
        self.b.icmp_imm(IntCond::Ne, bit, 0)
    }

    pub(super) fn compare(&mut self, inst: Inst) -> Value {
        let cond = inst.int_cond();
        let [x, y, _] = inst.args;
        let ty = self.b.ty(x);
        if ty == Type::I1 && matches!(cond, IntCond::Eq | IntCond::Ne) {
            let differ = self.b.op(Xor, &[x, y]);
            return if cond == IntCond::Ne { differ } else { self.b.not(differ) };
        }
        if ty.bits() >= 32 || ty == Type::I16 && self.env.has(Feature::Insts16Bit) {
            return self.b.emit(inst);
        }
        let [x, y] = [x, y].map(|operand| self.b.resize(Type::I32, operand, cond.is_signed()));
        self.b.icmp(cond, x, y)
    }

    pub(super) fn integer(&mut self, inst: Inst) -> Value {
        let bits = inst.ty.bits();
        match inst.op {
            And | Or | Xor => self.b.emit(inst),
            Add | Sub | Mul if bits > 1 => self.b.emit(inst),
            Shl if bits > 1 && self.b.constant(inst.args[1]).is_some() => self.b.emit(inst),
            UAddSat | USubSat | SAddSat | SSubSat if self.env.packs(inst.op, inst.ty) => self.b.emit(inst),
            _ if bits < 32 => {
                let signed = is_signed(inst.op);
                let mut args = inst.args;
                for (index, arg) in args.iter_mut().enumerate().filter(|(_, arg)| arg.is_some()) {
                    *arg = self.b.resize(Type::I32, *arg, signed && !(inst.op == AShr && index == 1));
                }
                let wide = self.extended(Inst { ty: Type::I32, args, ..inst }, bits);
                self.truncate(inst.ty, wide)
            }
            UDiv | SDiv | URem | SRem => self.divide(inst),
            UAddSat | USubSat | SAddSat | SSubSat if !self.env.has(Feature::AddNoCarry) => {
                expand_generic(self.b, &inst)
            }
            _ if bits == 32 => self.b.emit(inst),
            Shl | LShr | AShr => self.b.emit(inst),
            _ => self.by_halves(inst),
        }
    }

    /// Does an operation on `bits` bits in the wider type of `inst`, whose operands are extended as
    /// [`is_signed`] says. The result may have junk above `bits`.
    pub fn extended(&mut self, inst: Inst, bits: u32) -> Value {
        let [x, y, z] = inst.args;
        let spare = u64::from(inst.ty.bits() - bits);
        let with_constant = |lower: &mut Self, op: Opcode, value: Value, constant: u64| {
            let constant = lower.b.int(inst.ty, constant);
            lower.int_op(op, &[value, constant])
        };
        match inst.op {
            UAddSat => {
                let sum = self.b.op(Add, &[x, y]);
                with_constant(self, UMin, sum, low_mask(bits))
            }
            SAddSat | SSubSat => {
                let exact = self.b.op(if inst.op == SAddSat { Add } else { Sub }, &[x, y]);
                let raised = with_constant(self, SMax, exact, !low_mask(bits - 1));
                with_constant(self, SMin, raised, low_mask(bits - 1))
            }
            MulHiU | MulHiS => {
                let top = self.b.op_imm(Shl, x, spare);
                self.int_op(inst.op, &[top, y])
            }
            Ctlz => {
                let count = self.integer(inst);
                self.b.op_imm(Sub, count, spare)
            }
            Cttz => {
                let stopped = self.b.op_imm(Or, x, 1 << bits);
                self.integer(Inst::new(Cttz, inst.ty, &[stopped]).with_flags(Flags::NONZERO))
            }
            BitReverse | ByteSwap => {
                let reversed = self.integer(inst);
                self.b.op_imm(LShr, reversed, spare)
            }
            FShl | FShr => {
                let count = with_constant(self, URem, z, bits.into());
                let low = self.b.op_imm(Shl, y, spare);
                let count = if inst.op == FShr { self.b.op_imm(Add, count, spare) } else { count };
                self.int_op(inst.op, &[x, low, count])
            }
            _ => self.integer(inst.with_flags(inst.flags & Flags::NONZERO)),
        }
    }

    fn by_halves(&mut self, inst: Inst) -> Value {
        let b = &mut *self.b;
        let [x, y, _] = inst.args;
        match inst.op {
            SMin | SMax | UMin | UMax => {
                let left = b.facts(x);
                let right = b.facts(y);
                if left.union(right).fits_signed(32) {
                    let operands = [x, y].map(|operand| b.cast(Trunc, Type::I32, operand));
                    let narrow = b.op(inst.op, &operands);
                    return b.cast(SExt, inst.ty, narrow);
                }
                expand_generic(b, &inst)
            }
            Ctpop | Ctlz | Cttz => {
                let (low, high) = b.halves(x);
                let (first, second) = if inst.op == Ctlz { (high, low) } else { (low, high) };
                let count = if inst.op == Ctpop {
                    let counts = [first, second].map(|half| b.op(Ctpop, &[half]));
                    b.op(Add, &counts)
                } else {
                    let near = b.flagged(inst.op, Flags::NONZERO, &[first]);
                    let far = b.flagged(inst.op, inst.flags, &[second]);
                    let far = b.op_imm(Add, far, 32);
                    let is_empty = b.icmp_imm(IntCond::Eq, first, 0);
                    b.select(is_empty, far, near)
                };
                b.cast(ZExt, inst.ty, count)
            }
            BitReverse | ByteSwap => {
                let (low, high) = b.halves(x);
                let low = b.op(inst.op, &[low]);
                let high = b.op(inst.op, &[high]);
                b.join_halves(high, low)
            }
            FShl | FShr if b.constant(inst.args[2]).is_some() => self.funnel_64(inst),
            FShl | FShr => {
                let (near, mut far) = if inst.op == FShl { (x, y) } else { (y, x) };
                let shifts = if inst.op == FShl { [Shl, LShr] } else { [LShr, Shl] };
                // The far operand shifts by 64 less the count. One shift cannot move it by all 64 bits, so
                // it takes two. In a rotation that case gives the right result anyway.
                let back = if x == y {
                    b.neg(inst.args[2])
                } else {
                    far = b.op_imm(shifts[1], far, 1);
                    b.not(inst.args[2])
                };
                let [count, back] = [inst.args[2], back].map(|count| b.op_imm(And, count, 63));
                let parts = [b.op(shifts[0], &[near, count]), b.op(shifts[1], &[far, back])];
                b.op(Or, &parts)
            }
            MulHiU => multiply_high_64(b, x, y),
            MulHiS => {
                [(x, y), (y, x)].into_iter().fold(multiply_high_64(b, x, y), |high, (signed, other)| {
                    let sign = b.op_imm(AShr, signed, 63);
                    let excess = b.op(And, &[sign, other]);
                    b.op(Sub, &[high, excess])
                })
            }
            _ => expand_generic(b, &inst),
        }
    }

    /// Picks the three dwords that matter, and funnels each pair.
    fn funnel_64(&mut self, inst: Inst) -> Value {
        let b = &mut *self.b;
        let [x, y, count] = inst.args;
        let (x_low, x_high) = b.halves(x);
        let (y_low, y_high) = b.halves(y);
        let count = b.cast(Trunc, Type::I32, count);
        let whole_dword = b.op_imm(And, count, 32);
        let takes_upper = b.icmp_imm(if inst.op == FShr { IntCond::Ne } else { IntCond::Eq }, whole_dword, 0);
        let [bottom, middle, top] = [(y_high, y_low), (x_low, y_high), (x_high, x_low)]
            .map(|(upper, lower)| b.select(takes_upper, upper, lower));
        let low = b.op(inst.op, &[middle, bottom, count]);
        let high = b.op(inst.op, &[top, middle, count]);
        b.join_halves(low, high)
    }
}

pub fn multiply_high_64(b: &mut Builder, x: Value, y: Value) -> Value {
    let (x_low, x_high) = b.halves(x);
    let (y_low, y_high) = b.halves(y);
    let multiply_add = |b: &mut Builder, left: Value, right: Value, carry: Value| {
        let [left, right, carry] = [left, right, carry].map(|dword| b.cast(ZExt, Type::I64, dword));
        let product = b.op(Mul, &[left, right]);
        b.op(Add, &[product, carry])
    };
    let carry = b.op(MulHiU, &[x_low, y_low]);
    let first = multiply_add(b, x_high, y_low, carry);
    let (first_low, first_high) = b.halves(first);
    let second = multiply_add(b, x_low, y_high, first_low);
    let (_, second_high) = b.halves(second);
    let top = multiply_add(b, x_high, y_high, first_high);
    let carry = b.cast(ZExt, Type::I64, second_high);
    b.op(Add, &[top, carry])
}

/// Minimum, maximum, magnitude and saturating arithmetic of up to 64 bits, from compares and selects.
fn expand_generic(b: &mut Builder, inst: &Inst) -> Value {
    let [x, y, _] = inst.args;
    let bits = inst.ty.bits();
    let (condition, yes, no) = match inst.op {
        Abs => (b.icmp_imm(IntCond::Slt, x, 0), b.neg(x), x),
        UAddSat => {
            let sum = b.op(Add, &[x, y]);
            (b.icmp(IntCond::Ult, sum, x), b.int(inst.ty, u64::MAX), sum)
        }
        USubSat => (b.icmp(IntCond::Ult, x, y), b.int(inst.ty, 0), b.op(Sub, &[x, y])),
        SAddSat | SSubSat => {
            let wrapped = b.op(if inst.op == SAddSat { Add } else { Sub }, &[x, y]);
            let should_fall = b.icmp_imm(if inst.op == SAddSat { IntCond::Slt } else { IntCond::Sgt }, y, 0);
            let fell = b.icmp(IntCond::Slt, wrapped, x);
            let sign = b.op_imm(AShr, wrapped, (bits - 1).into());
            (b.op(Xor, &[should_fall, fell]), b.op_imm(Xor, sign, 1 << (bits - 1)), wrapped)
        }
        op => (b.icmp(extremum_cond(op), x, y), x, y),
    };
    b.select(condition, yes, no)
}
