//! The arithmetic, bitwise and comparison operators.

use wavesmith_ir::{Flags, FloatCond, IntCond, Opcode, Space, Type, Value};
use wavesmith_support::{Diagnostic, Result};

use super::{At, Contraction, Expr, Parser};
use crate::flags::Severity;
use crate::types::{Scalar, Shape, Ty};

/// How tightly a binary operator binds; 0 for any other token.
#[inline]
pub fn precedence(operator: &str) -> u8 {
    match operator {
        "*" | "/" | "%" => 10,
        "+" | "-" => 9,
        "<<" | ">>" => 8,
        "<" | ">" | "<=" | ">=" => 7,
        "==" | "!=" => 6,
        "&" => 5,
        "^" => 4,
        "|" => 3,
        "&&" => 2,
        "||" => 1,
        _ => 0,
    }
}

fn condition(operator: &str, element: Scalar) -> Option<u8> {
    use IntCond::*;
    let (equal, less, greater) = (FloatCond::EQUAL, FloatCond::LESS, FloatCond::GREATER);
    let (float, signed, unsigned) = match operator {
        "==" => (equal, Eq, Eq),
        "!=" => (less | greater | FloatCond::UNORDERED, Ne, Ne),
        "<" => (less, Slt, Ult),
        "<=" => (less | equal, Sle, Ule),
        ">" => (greater, Sgt, Ugt),
        ">=" => (greater | equal, Sge, Uge),
        _ => return None,
    };
    Some(if element.is_float() { float } else { (if element.is_signed() { signed } else { unsigned }) as u8 })
}

fn opcode(operator: &str, element: Scalar) -> Option<Opcode> {
    use Opcode::*;
    let (float, signed, unsigned) = match operator {
        "+" => (Some(FAdd), Add, Add),
        "-" => (Some(FSub), Sub, Sub),
        "*" => (Some(FMul), Mul, Mul),
        "/" => (Some(FDiv), SDiv, UDiv),
        "%" => (None, SRem, URem),
        "<<" => (None, Shl, Shl),
        ">>" => (None, AShr, LShr),
        "&" => (None, And, And),
        "|" => (None, Or, Or),
        "^" => (None, Xor, Xor),
        _ => return None,
    };
    if element.is_float() { float } else { Some(if element.is_signed() { signed } else { unsigned }) }
}

impl Parser<'_> {
    #[cold]
    pub(super) fn unsuited(&self, at: At, a: Ty, b: Ty) -> Box<Diagnostic> {
        self.type_error(
            at,
            &format!("`{}` cannot take {{}} and `{}`", self.spelling(at), self.types.name(b.plain())),
            a,
        )
    }

    /// The type to which two numbers are converted. A scalar takes the type of a vector.
    pub fn common_number(&self, a: Ty, b: Ty) -> Option<(Scalar, u16)> {
        match (a.number()?, b.number()?) {
            ((x, 1), (y, 1)) => Some((x.common(y), 1)),
            ((scalar, 1), vector) | (vector, (scalar, 1)) => {
                (vector.0.is_float() || !scalar.is_float()).then_some(vector)
            }
            (x, y) => (x == y || (self.is_hip() && self.types.ir(a) == self.types.ir(b))).then_some(x),
        }
    }

    /// The type to which a pointer and another, or a null, are converted.
    pub(super) fn common_pointer(&mut self, a: Expr, b: Expr) -> Option<Ty> {
        match (self.types.pointee(a.ty), self.types.pointee(b.ty)) {
            (Some(_), _) if self.is_null(b) => Some(a.ty),
            (_, Some(_)) if self.is_null(a) => Some(b.ty),
            (Some(x), Some(y)) if x.space == y.space || [x.space, y.space].contains(&Some(Space::FLAT)) => {
                let shape = if x.shape == y.shape { x.shape } else { Shape::Void };
                let space = if x.space == y.space { x.space } else { Some(Space::FLAT) };
                Some(self.types.pointer(Ty { shape, space, qualifiers: x.qualifiers | y.qualifiers, ..x }))
            }
            _ => None,
        }
    }

    /// A comparison of vectors gives all ones or zero in each lane, in the width of its operands.
    pub fn truth_result(&mut self, holds: Value, (element, lanes): (Scalar, u16), at: At) -> Expr {
        if lanes == 1 {
            return Expr::value(Ty::BOOL, at, holds);
        }
        let ty = Ty::vector(Scalar::integer(element.bits(), true), lanes);
        Expr::value(ty, at, self.code.resize(holds, self.types.ir(ty), true))
    }

    /// Any binary operator that evaluates both operands.
    pub fn binary(&mut self, operator: &str, at: At, a: Expr, b: Expr) -> Result<Expr> {
        let (a, b) = (self.decayed(a)?, self.decayed(b)?);
        self.locate(at);
        if matches!(a.ty.shape, Shape::Pointer(_)) || matches!(b.ty.shape, Shape::Pointer(_)) {
            return self.pointer_operation(operator, at, a, b);
        }
        if let "<<" | ">>" = operator {
            return self.shift(operator, at, a, b);
        }
        let number @ (element, lanes) =
            self.common_number(a.ty, b.ty).ok_or_else(|| self.unsuited(at, a.ty, b.ty))?;
        let ty = Ty::vector(element, lanes);
        let (x, y) = (self.converted(a, ty)?, self.converted(b, ty)?);
        let mut flags = if element.is_float() { self.float_flags() } else { Flags::empty() };
        if let Some(condition) = condition(operator, element) {
            let holds = self.code.compare(condition, flags, x, y);
            return Ok(self.truth_result(holds, number, at));
        }
        let op = opcode(operator, element).ok_or_else(|| self.unsuited(at, a.ty, b.ty))?;
        match op {
            Opcode::Add | Opcode::Sub | Opcode::Mul if element.is_signed() && lanes == 1 => {
                flags = Flags::NSW
            }
            Opcode::FDiv => flags |= self.accuracy(element),
            Opcode::FAdd | Opcode::FSub if self.contraction == Contraction::WithinExpression => {
                if let Some(fused) = self.fused(op, x, y) {
                    return Ok(Expr::value(ty, at, fused));
                }
            }
            Opcode::SDiv | Opcode::UDiv | Opcode::SRem | Opcode::URem
                if self.code.body.constant(y) == Some(0) =>
            {
                self.warn("division-by-zero", Severity::Warning, *self.error(at, "this divides by zero"));
            }
            _ => {}
        }
        Ok(Expr::value(ty, at, self.code.apply(op, flags, &[x, y])))
    }

    /// OpenCL lets a `float` division or square root be inexact, unless an option forbids it.
    pub fn accuracy(&self, element: Scalar) -> Flags {
        if element == Scalar::Float && !self.is_hip() && !self.flags.exact_divide_and_sqrt {
            Flags::LOOSE
        } else {
            Flags::empty()
        }
    }

    /// Variables are in memory, so an operand that is a product is one of the same expression.
    fn fused(&mut self, op: Opcode, x: Value, mut y: Value) -> Option<Value> {
        let product = [x, y].into_iter().find(|&value| self.code.body[value].op == Opcode::FMul)?;
        let ([mut a, b, _], flags) = (self.code.body[product].args, self.float_flags());
        if op == Opcode::FSub {
            let negated = if product == x { &mut y } else { &mut a };
            *negated = self.code.apply(Opcode::FNeg, flags, &[*negated]);
        }
        Some(self.code.apply(Opcode::FMulAdd, flags, &[a, b, if product == x { y } else { x }]))
    }

    /// The amount counts modulo the width, as OpenCL says and as the hardware does.
    fn shift(&mut self, operator: &str, at: At, a: Expr, b: Expr) -> Result<Expr> {
        let (element, lanes, by) = match (a.ty.number(), b.ty.number()) {
            (Some((x, 1)), Some((y, 1))) => (x.promoted(), 1, y),
            (Some((x, lanes)), Some((y, other))) if other == 1 || other == lanes => (x, lanes, y),
            _ => return Err(self.unsuited(at, a.ty, b.ty)),
        };
        let op = opcode(operator, element)
            .filter(|_| !by.is_float())
            .ok_or_else(|| self.unsuited(at, a.ty, b.ty))?;
        let ty = Ty::vector(element, lanes);
        let (value, amount) = (self.converted(a, ty)?, self.rvalue(b)?.1);
        let mut amount = self.convert_number(amount, by, element);
        let mask = self.code.constant(self.code.ty(amount), u64::from(element.bits()) - 1);
        amount = self.code.apply(Opcode::And, Flags::empty(), &[amount, mask]);
        if b.ty.lanes() == 1 {
            amount = self.code.splat(amount, lanes.into());
        }
        Ok(Expr::value(ty, at, self.code.apply(op, Flags::empty(), &[value, amount])))
    }

    fn pointer_operation(&mut self, operator: &str, at: At, a: Expr, b: Expr) -> Result<Expr> {
        let (pointer, index) = if operator == "+" && a.ty.is_integer() { (b, a) } else { (a, b) };
        if let (Some(element), true, "+" | "-") =
            (self.types.pointee(pointer.ty), index.ty.is_integer(), operator)
        {
            let start = self.rvalue(pointer)?.1;
            return self
                .indexed(start, element, index, operator == "-")
                .map(|moved| Expr::value(pointer.ty, at, moved));
        }
        let ty = self.common_pointer(a, b).ok_or_else(|| self.unsuited(at, a.ty, b.ty))?;
        let operands = [self.converted(a, ty)?, self.converted(b, ty)?];
        if let Some(condition) = condition(operator, Scalar::ULong) {
            return Ok(Expr::value(
                Ty::BOOL,
                at,
                self.code.compare(condition, Flags::empty(), operands[0], operands[1]),
            ));
        }
        let element = self
            .types
            .pointee(a.ty)
            .zip(self.types.pointee(b.ty))
            .filter(|(x, y)| operator == "-" && self.types.size(*x) == self.types.size(*y));
        let element = element.ok_or_else(|| self.unsuited(at, a.ty, b.ty))?.0;
        let size = if element.is_void() { 1 } else { self.size_of(element, at)?.max(1) };
        let addresses =
            operands.map(|pointer| self.code.reinterpret(pointer, self.code.offset_type(pointer)));
        let bytes = self.code.apply(Opcode::Sub, Flags::empty(), &addresses);
        let operands = [self.code.resize(bytes, Type::I64, true), self.code.constant(Type::I64, size)];
        Ok(Expr::value(Ty::LONG, at, self.code.apply(Opcode::SDiv, Flags::EXACT, &operands)))
    }

    /// `+`, `-`, `~` or `!`.
    pub(super) fn unary_operation(&mut self, operator: &str, at: At, operand: Expr) -> Result<Expr> {
        let (from, value) = self.rvalue(operand)?;
        self.locate(at);
        if operator == "!" && from.shape != Shape::Buffer {
            let is_set = self.is_nonzero(value);
            let is_clear = self.code.test(IntCond::Eq, is_set, 0);
            return Ok(self.truth_result(is_clear, from.number().unwrap_or((Scalar::Bool, 1)), at));
        }
        let number = from.number().filter(|number| operator != "~" || !number.0.is_float());
        let (narrow, lanes) =
            number.ok_or_else(|| self.type_error(at, &format!("`{operator}` cannot take {{}}"), from))?;
        let element = if lanes == 1 { narrow.promoted() } else { narrow };
        let value = self.convert_number(value, narrow, element);
        let result = match operator {
            "+" => value,
            "-" if element.is_float() => self.code.apply(Opcode::FNeg, self.float_flags(), &[value]),
            _ => {
                let first =
                    self.code.constant(self.code.ty(value), if operator == "~" { u64::MAX } else { 0 });
                let flags = if operator == "-" && element.is_signed() && lanes == 1 {
                    Flags::NSW
                } else {
                    Flags::empty()
                };
                self.code.apply(
                    if operator == "~" { Opcode::Xor } else { Opcode::Sub },
                    flags,
                    &[first, value],
                )
            }
        };
        Ok(Expr::value(Ty::vector(element, lanes), at, result))
    }
}
