//! The grammar of expressions, from commas down to postfix operators.

use wavesmith_ir::{Type, sign_extend};
use wavesmith_support::Result;

use super::{At, Expr, Parser, precedence};
use crate::types::{Scalar, Ty};

impl Parser<'_> {
    pub fn expression(&mut self) -> Result<Expr> {
        let mut expr = self.assignment()?;
        while self.eat(",") {
            self.discard(expr)?;
            expr = self.assignment()?;
        }
        Ok(expr)
    }

    pub(super) fn discarded_expression(&mut self) -> Result<()> {
        self.expression().and_then(|expr| self.discard(expr))
    }

    pub(super) fn integer_constant(&mut self) -> Result<(Scalar, u64)> {
        let (at, expr) = (self.at(), self.nested(Self::conditional_expression)?);
        let ty = self.integer_type(expr)?;
        Ok((ty, self.constant_of(expr).ok_or_else(|| self.error(at, "this must be a constant"))?))
    }

    /// A constant that is not negative and has at most 32 bits.
    pub(super) fn count(&mut self) -> Result<u32> {
        let (at, (ty, bits)) = (self.at(), self.integer_constant()?);
        let count = u32::try_from(bits).ok().filter(|_| !ty.is_signed() || sign_extend(bits, ty.bits()) >= 0);
        count.ok_or_else(|| self.error(at, "this is negative or too large"))
    }

    pub fn assignment(&mut self) -> Result<Expr> {
        let target = self.conditional_expression()?;
        match self.peek().text().strip_suffix('=') {
            Some(operator) => self.nested(|parser| parser.assigned(target, operator)),
            None => Ok(target),
        }
    }

    /// Reads from the `=`, before which `operator` stands if it is not empty.
    #[inline(never)]
    fn assigned(&mut self, target: Expr, operator: &str) -> Result<Expr> {
        let at = self.at();
        self.pos += 1;
        let mut value = if self.is_hip() && self.peek().is("{") {
            self.compound_literal(target.ty.plain(), at)?
        } else {
            self.assignment()?
        };
        if !operator.is_empty() {
            value = self.decayed(value)?;
            value = self.binary(operator, at, target, value)?;
        }
        self.locate(at);
        self.assign(target, value)
    }

    pub(super) fn conditional_expression(&mut self) -> Result<Expr> {
        let condition = self.binary_expression(0)?;
        if self.eat("?") {
            self.nested(|parser| parser.choice(condition, parser.at() - 1))
        } else {
            Ok(condition)
        }
    }

    /// Reads operators that bind more tightly than `outer`.
    pub(super) fn binary_expression(&mut self, outer: u8) -> Result<Expr> {
        let mut left = self.unary()?;
        while precedence(self.peek().text()) > outer {
            left = self.with_right_operand(left)?;
        }
        Ok(left)
    }

    #[inline(never)]
    fn with_right_operand(&mut self, left: Expr) -> Result<Expr> {
        let (at, operator) = (self.at(), self.take().text());
        if let "&&" | "||" = operator {
            return self.logical(operator == "&&", precedence(operator), at, left);
        }
        let (left, right) =
            (self.decayed(left)?, self.nested(|parser| parser.binary_expression(precedence(operator)))?);
        self.binary(operator, at, left, right)
    }

    /// Whether a `(` and the name of a type come. In HIP, `(T(x))` and `(T{x})` are expressions.
    fn at_parenthesized_type(&mut self) -> bool {
        if !self.eat("(") {
            return false;
        }
        let constructs = self.is_hip()
            && (self.peek_second().is("{")
                || (self.peek_second().is("(") && !self.tokens[self.pos + 2].is("*")));
        let is_type = self.at_type()
            && (!constructs || matches!(self.peek().text(), "typeof" | "struct" | "union" | "__attribute__"));
        self.pos -= 1;
        is_type
    }

    fn parenthesized_type(&mut self) -> Result<Ty> {
        self.pos += 1;
        let ty = self.type_name()?;
        self.expect(")").map(|()| ty)
    }

    /// The operand of `sizeof` or one of its kin.
    pub(super) fn type_or_operand(&mut self) -> Result<Ty> {
        if self.at_parenthesized_type() {
            let start = self.pos;
            let ty = self.parenthesized_type()?;
            let starts_literal = self.peek().is("{") || (self.peek().is("(") && ty.lanes() > 1);
            if !starts_literal {
                return Ok(ty);
            }
            self.pos = start;
        }
        self.unevaluated(|parser| parser.unary().and_then(|expr| parser.with_type_of_c(expr)))
            .map(|expr| expr.ty)
    }

    pub(super) fn unary(&mut self) -> Result<Expr> {
        match self.peek().text() {
            "+" | "-" | "~" | "!" | "*" | "&" | "++" | "--" | "sizeof" | "alignof" | "vec_step"
            | "__extension__" => self.nested(Self::prefixed),
            "(" if self.at_parenthesized_type() => self.nested(Self::cast_expression),
            _ => self.primary().and_then(|expr| self.postfix(expr)),
        }
    }

    #[inline(never)]
    fn prefixed(&mut self) -> Result<Expr> {
        let (at, operator) = (self.at(), self.take().text());
        if let "sizeof" | "alignof" | "vec_step" = operator {
            let ty = self.type_or_operand()?;
            let (ty, number) = match operator {
                "sizeof" => (Ty::SIZE, self.size_of(ty, at)?),
                "alignof" => (Ty::SIZE, self.types.align(ty).into()),
                _ => (Ty::INT, ty.lanes().next_power_of_two().into()),
            };
            return Ok(Expr::value(ty, at, self.code.constant(self.types.ir(ty), number)));
        }
        let operand = self.unary()?;
        match operator {
            "__extension__" => Ok(operand),
            "*" => self.dereference(operand, at),
            "&" => self.address_of(operand, at),
            "++" | "--" => self.step(operator, at, operand).map(|(_, new)| new),
            _ => self.unary_operation(operator, at, operand),
        }
    }

    /// Carries out `++` or `--`, and gives the old value and the new.
    fn step(&mut self, operator: &str, at: At, target: Expr) -> Result<(Expr, Expr)> {
        let (old, one) = (self.decayed(target)?, Expr::value(Ty::INT, at, self.code.constant(Type::I32, 1)));
        let new = self.binary(&operator[1..], at, old, one)?;
        Ok((old, self.assign(target, new)?))
    }

    #[inline(never)]
    fn cast_expression(&mut self) -> Result<Expr> {
        let (at, ty) = (self.at(), self.parenthesized_type()?);
        let literal = if self.peek().is("{") {
            self.compound_literal(ty, at)?
        } else if ty.lanes() > 1 && !self.is_hip() && self.peek().is("(") && !self.at_parenthesized_type() {
            self.pos += 1;
            let parts = self.list(")", Self::assignment)?;
            match parts[..] {
                [only]
                    if only.ty.lanes() == 1 && matches!(self.peek().text(), "[" | "->")
                        || only.ty.is_record() =>
                {
                    return self.postfix(only).and_then(|operand| self.cast(operand, ty, at));
                }
                [only] if only.ty.lanes() == 1 => self.cast(only, ty, at)?,
                _ => self.vector_of(ty.plain(), &parts, false, at)?,
            }
        } else {
            let operand = self.unary()?;
            self.locate(at);
            return self.cast(operand, ty, at);
        };
        self.postfix(literal)
    }

    #[inline]
    pub fn postfix(&mut self, mut expr: Expr) -> Result<Expr> {
        while matches!(self.peek().text(), "[" | "(" | "." | "->" | "++" | "--") {
            expr = self.nested(|parser| parser.postfix_operator(expr))?;
        }
        Ok(expr)
    }

    #[inline(never)]
    fn postfix_operator(&mut self, expr: Expr) -> Result<Expr> {
        let at = self.at();
        match self.take().text() {
            "[" => {
                let index = self.expression()?;
                self.expect("]")?;
                self.locate(at);
                self.subscript(expr, index, at)
            }
            "(" => self.arguments().and_then(|arguments| self.call(expr, &arguments)),
            "." => self.member_of(expr),
            "->" => self.dereference(expr, at).and_then(|object| self.member_of(object)),
            operator => self.step(operator, at, expr).map(|(old, _)| old),
        }
    }
}
