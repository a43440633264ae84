//! The arithmetic, bitwise and comparison operators.

use wavesmith_cxx_ast::{BinaryOp, Comparison, ExprId, ExprKind, Scalar, Ty, TypeKind, UnaryOp};
use wavesmith_ir::{Flags, FloatCond, IntCond, Opcode, Type, Value};
use wavesmith_support::Result;

use crate::state::Lowering;
use crate::types::{deeper, element_of};

/// An operand of a binary operator.
#[derive(Clone, Copy)]
pub enum Term {
    Value(Value),
    /// A product of floats that a sum in the same expression may be fused with.
    Product(Value, Value),
}

impl From<Value> for Term {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

fn opcode(op: BinaryOp, element: Scalar) -> Opcode {
    use Opcode::*;
    let [float, signed, unsigned] = match op {
        BinaryOp::Add => [FAdd, Add, Add],
        BinaryOp::Subtract => [FSub, Sub, Sub],
        BinaryOp::Multiply => [FMul, Mul, Mul],
        BinaryOp::Divide => [FDiv, SDiv, UDiv],
        BinaryOp::Remainder => [FRem, SRem, URem],
        BinaryOp::And => [And; 3],
        BinaryOp::Or => [Or; 3],
        BinaryOp::Xor => [Xor; 3],
        BinaryOp::ShiftLeft => [Shl; 3],
        BinaryOp::ShiftRight => [AShr, AShr, LShr],
    };
    match element {
        _ if element.is_float() => float,
        _ if element.is_signed() => signed,
        _ => unsigned,
    }
}

/// Signed overflow is undefined, but not in vectors, nor in a narrow type, which stands for a promoted one.
fn overflow_flags(element: Scalar, ty: Type) -> Flags {
    if element.is_signed() && !ty.is_vector() && ty.bits() >= 32 { Flags::NSW } else { Flags::empty() }
}

impl Lowering<'_> {
    pub fn float_op(&mut self, op: Opcode, operands: &[Value]) -> Value {
        let mode = self.frame.float;
        let is_loose = mode.is_loose
            && matches!(op, Opcode::FDiv | Opcode::Sqrt)
            && self.b.ty(operands[0]).element() == Type::F32;
        self.b.flagged(op, if is_loose { mode.flags | Flags::LOOSE } else { mode.flags }, operands)
    }

    pub fn unary(&mut self, op: UnaryOp, operand: Value, ty: Ty) -> Value {
        let held = self.b.ty(operand);
        match op {
            UnaryOp::Negate if held.is_float() => self.float_op(Opcode::FNeg, &[operand]),
            UnaryOp::Negate => {
                let zero = self.b.splat_int(held, 0);
                self.integer_op(
                    Opcode::Sub,
                    overflow_flags(element_of(self.program(), ty), held),
                    zero,
                    operand,
                )
            }
            UnaryOp::Complement | UnaryOp::Not => self.integer_op_imm(Opcode::Xor, operand, -1),
        }
    }

    /// Evaluates an operand of `op`.
    #[inline]
    pub fn term(&mut self, op: BinaryOp, id: ExprId) -> Result<Term> {
        if self.frame.float.fuses && matches!(op, BinaryOp::Add | BinaryOp::Subtract) {
            let expr = self.program()[id];
            if let ExprKind::Binary(BinaryOp::Multiply, left, right) = expr.kind
                && element_of(self.program(), expr.ty).is_float()
            {
                return deeper(|| Ok(Term::Product(self.value(left)?, self.value(right)?)));
            }
        }
        self.value(id).map(Term::Value)
    }

    pub fn finish_term(&mut self, term: Term) -> Value {
        match term {
            Term::Value(value) => value,
            Term::Product(a, b) => self.float_op(Opcode::FMul, &[a, b]),
        }
    }

    fn negated_if(&mut self, is_negated: bool, value: Value) -> Value {
        if is_negated { self.float_op(Opcode::FNeg, &[value]) } else { value }
    }

    pub fn binary(&mut self, op: BinaryOp, left: Term, right: Term, ty: Ty) -> Value {
        let subtracts = op == BinaryOp::Subtract;
        let (left, mut right) = match (left, right) {
            (Term::Value(left), Term::Value(right)) => (left, right),
            (Term::Product(a, b), addend) => {
                let addend = self.finish_term(addend);
                let addend = self.negated_if(subtracts, addend);
                return self.float_op(Opcode::FMulAdd, &[a, b, addend]);
            }
            (Term::Value(addend), Term::Product(a, b)) => {
                let a = self.negated_if(subtracts, a);
                return self.float_op(Opcode::FMulAdd, &[a, b, addend]);
            }
        };
        let element = element_of(self.program(), ty);
        let op = opcode(op, element);
        if element.is_float() {
            return self.float_op(op, &[left, right]);
        }
        let held = self.b.ty(left);
        let mut flags = Flags::empty();
        match op {
            Opcode::Add | Opcode::Sub | Opcode::Mul => flags = overflow_flags(element, held),
            Opcode::Shl | Opcode::LShr | Opcode::AShr => right = self.shift_amount(right, held),
            _ => {}
        }
        self.integer_op(op, flags, left, right)
    }

    /// The amount counts modulo the width, as OpenCL says and as the hardware does.
    fn shift_amount(&mut self, amount: Value, shifted: Type) -> Value {
        let lanes = self.b.ty(amount).lanes();
        let amount = self.resize(shifted.with_lanes(lanes), amount, false);
        let is_defined = !self.is_hip() || self.frame.is_library || self.b.constant(amount).is_some();
        let amount = if is_defined {
            self.integer_op_imm(Opcode::And, amount, i64::from(shifted.element_bits()) - 1)
        } else {
            amount
        };
        if lanes == 1 { self.b.splat(amount, shifted.lanes()) } else { amount }
    }

    pub fn compare_floats(&mut self, outcomes: u8, a: Value, b: Value) -> Value {
        let holds = self.b.fcmp(outcomes, a, b);
        self.b.body[holds].flags = self.frame.float.flags;
        holds
    }

    /// Gives an `i1` for each lane. `ty` is the operands' type.
    pub fn compare(&mut self, comparison: Comparison, [a, b]: [Value; 2], ty: Ty) -> Value {
        use IntCond::*;
        const LESS: u8 = FloatCond::LESS;
        const EQUAL: u8 = FloatCond::EQUAL;
        const GREATER: u8 = FloatCond::GREATER;
        let (float, signed, unsigned) = match comparison {
            Comparison::Equal => (EQUAL, Eq, Eq),
            Comparison::NotEqual => (LESS | GREATER | FloatCond::UNORDERED, Ne, Ne),
            Comparison::Less => (LESS, Slt, Ult),
            Comparison::LessEqual => (LESS | EQUAL, Sle, Ule),
            Comparison::Greater => (GREATER, Sgt, Ugt),
            Comparison::GreaterEqual => (GREATER | EQUAL, Sge, Uge),
        };
        let element = element_of(self.program(), ty);
        if element.is_float() {
            return self.compare_floats(float, a, b);
        }
        let holds = self.compare_integers(if element.is_signed() { signed } else { unsigned }, a, b);
        if matches!(self.program()[ty], TypeKind::MemberPointer { .. }) && self.b.ty(holds).is_vector() {
            // A null pointer to a member function always has an adjustment of zero.
            let lanes = self.lanes(holds);
            return self.b.op(if unsigned == Eq { Opcode::And } else { Opcode::Or }, &lanes);
        }
        holds
    }
}
