//! Parses expressions, with the GNU assembler's precedence, and folds what is constant.

use std::ops::RangeInclusive;

use wavesmith_isa::Os;
use wavesmith_isa::{Feature, symbol};
use wavesmith_object::{Field, RelocationKind};
use wavesmith_support::{Diagnostic, Loc, Result, bail};

use crate::cursor::{Cursor, Number, is_word_byte};
use crate::operator::Operator;
use crate::symbols::{Definition, Expr, Node, Symbols};

const MAX_NESTING: u32 = 100;
/// In bytes, on the chips whose descriptors have a prefetch size.
const INSTRUCTION_CACHE_LINE: i64 = 128;

impl Symbols {
    pub fn expression(&mut self, cursor: &mut Cursor) -> Result<Expr> {
        self.binary(cursor, 0, MAX_NESTING)
    }

    /// An expression with no operator outside parentheses, as between `|` and `|`.
    pub fn term(&mut self, cursor: &mut Cursor) -> Result<Expr> {
        self.unary(cursor, MAX_NESTING)
    }

    /// An expression whose value is known by now.
    pub fn integer(&mut self, cursor: &mut Cursor) -> Result<i64> {
        if let Some(value) = cursor.lone_integer() {
            return Ok(value);
        }
        let loc = cursor.loc();
        let expr = self.expression(cursor)?;
        self.absolute(expr, loc)
    }

    pub fn integer_in(&mut self, cursor: &mut Cursor, range: RangeInclusive<i64>, what: &str) -> Result<i64> {
        let loc = cursor.loc();
        let value = self.integer(cursor)?;
        if !range.contains(&value) {
            bail!(loc, "{what} must be from {} to {}, but is {value}", range.start(), range.end());
        }
        Ok(value)
    }

    fn fold(&mut self, operator: Operator, left: Expr, right: Expr, loc: Loc) -> Result<Expr> {
        match (left, right) {
            (Expr::Constant(left), Expr::Constant(right)) => {
                operator.apply(left, right, loc).map(Expr::Constant)
            }
            _ => Ok(self.node(Node::Binary(operator, left, right))),
        }
    }

    fn binary(&mut self, cursor: &mut Cursor, above: u8, depth: u32) -> Result<Expr> {
        let mut left = self.unary(cursor, depth)?;
        while let Some((operator, len, precedence)) =
            Operator::at(cursor).filter(|&(.., precedence)| precedence > above)
        {
            let loc = cursor.loc();
            cursor.advance(len);
            let right = self.binary(cursor, precedence, depth)?;
            left = self.fold(operator, left, right, loc)?;
        }
        Ok(left)
    }

    fn unary(&mut self, cursor: &mut Cursor, depth: u32) -> Result<Expr> {
        let loc = cursor.loc();
        let Some(depth) = depth.checked_sub(1) else {
            bail!(loc, "this expression is nested more than {MAX_NESTING} deep")
        };
        match cursor.peek() {
            sign @ (b'-' | b'+' | b'~' | b'!') => {
                cursor.advance(1);
                let operand = self.unary(cursor, depth)?;
                match sign {
                    b'-' => self.fold(Operator::Subtract, Expr::Constant(0), operand, loc),
                    b'~' => self.fold(Operator::Xor, Expr::Constant(-1), operand, loc),
                    b'!' => {
                        let all_ones = self.fold(Operator::Equal, Expr::Constant(0), operand, loc)?;
                        self.fold(Operator::And, all_ones, Expr::Constant(1), loc)
                    }
                    _ => Ok(operand),
                }
            }
            b'(' => {
                cursor.advance(1);
                let inner = self.binary(cursor, 0, depth)?;
                cursor.expect(b')').map(|()| inner)
            }
            b'\'' => Ok(Expr::Constant(cursor.character_constant()?.into())),
            _ if cursor.at_number() => self.number_or_label(cursor),
            byte if byte == b'"' || is_word_byte(byte) => self.symbol_or_call(cursor, depth),
            _ => Err(cursor.expected("an expression")),
        }
    }

    fn number_or_label(&mut self, cursor: &mut Cursor) -> Result<Expr> {
        let loc = cursor.loc();
        let digits = cursor.rest().bytes().take_while(u8::is_ascii_digit).count();
        if let (direction @ (b'b' | b'f'), false) =
            (cursor.ahead(digits), is_word_byte(cursor.ahead(digits + 1)))
            && let Ok(number) = cursor.rest()[..digits].parse()
        {
            cursor.advance(digits + 1);
            let id = self.numbered_label(number, direction == b'f', loc);
            return Ok(self.reference(id, None));
        }
        Ok(Expr::Constant(match cursor.number()? {
            Number::Integer(value) => value,
            Number::Float(value) => value.to_bits() as i64,
        }))
    }

    fn symbol_or_call(&mut self, cursor: &mut Cursor, depth: u32) -> Result<Expr> {
        let loc = cursor.loc();
        let name = cursor.name()?;
        if name == "." {
            return Ok(self.dot(loc));
        }
        if cursor.eat(b'(') {
            let mut arguments = vec![self.binary(cursor, 0, depth)?];
            while cursor.eat(b',') {
                arguments.push(self.binary(cursor, 0, depth)?);
            }
            cursor.expect(b')')?;
            return self.call(&name, &arguments, loc);
        }
        if self.find(&name).is_none_or(|id| self[id].definition == Definition::Undefined)
            && let Some(value) = self.predefined(&name)
        {
            return Ok(Expr::Constant(value));
        }
        let id = self.intern(&name, loc);
        let specifier = if cursor.peek() == b'@' { Some(specifier(cursor)?) } else { None };
        Ok(self.reference(id, specifier))
    }

    /// The value of a symbol that this text has not defined.
    pub fn predefined(&self, name: &str) -> Option<i64> {
        let version = |part: usize| Some(self.target.processor().version()[part].into());
        match name {
            ".amdgcn.gfx_generation_number" => version(0),
            ".amdgcn.gfx_generation_minor" => version(1),
            ".amdgcn.gfx_generation_stepping" => version(2),
            ".option.machine_version_major" if self.os != Os::Hsa => version(0),
            ".option.machine_version_minor" if self.os != Os::Hsa => version(1),
            ".option.machine_version_stepping" if self.os != Os::Hsa => version(2),
            _ => {
                let mut codes = symbol::MICROCODE_VERSIONS.iter().chain(&symbol::MICROCODE_FLAGS);
                let code = codes.find(|code| code.0 == name).map(|code| code.1.into());
                code.or_else(|| self.inherited.get(name).copied())
            }
        }
    }

    /// The functions that LLVM writes for the resources of a kernel that calls others.
    fn call(&mut self, name: &str, arguments: &[Expr], loc: Loc) -> Result<Expr> {
        use Operator::*;
        let target = self.target;
        let mut align = |value, unit| {
            let slack = self.fold(Subtract, unit, Expr::Constant(1), loc)?;
            let sum = self.fold(Add, value, slack, loc)?;
            let units = self.fold(Divide, sum, unit, loc)?;
            self.fold(Multiply, units, unit, loc)
        };
        match (name, arguments) {
            ("alignto", &[value, unit]) => align(value, unit),
            ("instprefsize", &[bytes]) if target.has(Feature::InstructionPrefetchSize) => {
                let line = Expr::Constant(INSTRUCTION_CACHE_LINE);
                let whole_lines = align(bytes, line)?;
                let lines = self.fold(Divide, whole_lines, line, loc)?;
                let field = if target.has(Feature::WideInstructionPrefetchSize) {
                    Field::INST_PREF_SIZE_GFX12
                } else {
                    Field::INST_PREF_SIZE_GFX11
                };
                self.fold(Min, lines, Expr::Constant(field.max().into()), loc)
            }
            ("totalnumvgprs", &[agprs, vgprs]) => {
                let aligned = align(vgprs, Expr::Constant(4))?;
                if !self.target.has(Feature::UnifiedRegisterFile) {
                    return self.fold(Max, agprs, vgprs, loc);
                }
                let both = self.fold(Add, aligned, agprs, loc)?;
                let any = self.fold(NotEqual, agprs, Expr::Constant(0), loc)?;
                let both = self.fold(And, both, any, loc)?;
                self.fold(Max, both, vgprs, loc)
            }
            ("extrasgprs", [_, _, _]) => {
                let mut most = Expr::Constant(self.target.extra_sgprs(false, false, false).into());
                for (index, used) in arguments.iter().enumerate() {
                    let count = self.target.extra_sgprs(index == 0, index == 1, index == 2);
                    let used = self.fold(NotEqual, *used, Expr::Constant(0), loc)?;
                    let count = self.fold(And, used, Expr::Constant(count.into()), loc)?;
                    most = self.fold(Max, most, count, loc)?;
                }
                Ok(most)
            }
            ("max" | "min" | "or", [first, rest @ ..]) => {
                let operator = if name == "or" {
                    Or
                } else if name == "max" {
                    Max
                } else {
                    Min
                };
                rest.iter().try_fold(*first, |left, right| self.fold(operator, left, *right, loc))
            }
            _ => bail!(loc, "there is no function '{name}' of {} arguments", arguments.len()),
        }
    }
}

fn specifier(cursor: &mut Cursor) -> Result<RelocationKind> {
    let loc = cursor.loc();
    let rest = &cursor.rest()[1..];
    let name =
        &rest[..rest.bytes().position(|byte| !is_word_byte(byte) && byte != b'@').unwrap_or(rest.len())];
    cursor.advance(1 + name.len());
    let written = |kind: &RelocationKind| !matches!(kind, RelocationKind::Relative64 | RelocationKind::Rel16);
    let kind =
        RelocationKind::ALL.into_iter().filter(written).find(|kind| kind.name().eq_ignore_ascii_case(name));
    kind.ok_or_else(|| Diagnostic::error(loc, format!("unknown relocation specifier '@{name}'")))
}
