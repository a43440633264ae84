//! Constants and constant expressions.

use wavesmith_ir::Type;
use wavesmith_support::Result;

use super::instruction::{binary_opcode, cast_named};
use super::parser::Parser;
use crate::lower::Ty;
use crate::lower::constant::{Constant, ConstantId, Operation, Run, little_endian, truncated};

impl Parser<'_, '_> {
    pub fn typed_constant(&mut self) -> Result<ConstantId> {
        let ty = self.ty()?;
        self.constant(ty)
    }

    pub fn constant(&mut self, ty: Ty) -> Result<ConstantId> {
        let constant = match self.common_scalar(ty.ir) {
            Some(bits) => Constant::Bits(truncated(bits, ty.ir.bits())),
            None => match self.cursor.peek() {
                b'@' => {
                    let start = self.cursor;
                    let id = self.symbol()?;
                    let found = self.lower.constants.ty(id);
                    if found != ty {
                        return Err(start
                            .error(format!("this symbol has the type `{}`", self.lower.types.name(found))));
                    }
                    return Ok(id);
                }
                b'<' | b'[' | b'{' => Constant::Members(self.nested(Self::members)?),
                b'c' if self.cursor.byte(self.cursor.pos + 1) == b'"' => self.characters(ty)?,
                _ => match self.literal(ty)? {
                    Some(constant) => constant,
                    None => return self.expression(Some(ty)),
                },
            },
        };
        Ok(self.lower.constants.add(ty, constant))
    }

    fn characters(&mut self, ty: Ty) -> Result<Constant> {
        let start = self.cursor;
        self.cursor.pos += 1;
        let bytes = self.cursor.string()?;
        if ty != self.lower.types.array(Type::I8.into(), bytes.len() as u64) {
            return Err(start.error(format!("this string has the type `[{} x i8]`", bytes.len())));
        }
        Ok(Constant::Data(self.lower.constants.add_bytes(&bytes)))
    }

    fn literal(&mut self, ty: Ty) -> Result<Option<Constant>> {
        let start = self.cursor;
        let is_scalar = !ty.ir.is_vector();
        Ok(Some(match self.cursor.word() {
            b"poison" | b"undef" => Constant::Undef,
            b"zeroinitializer" | b"none" => Constant::Zero,
            b"null" if ty.ir.is_ptr() => Constant::Zero,
            b"true" if ty.ir == Type::I1 => Constant::Bits(1),
            b"false" if ty.ir == Type::I1 => Constant::Bits(0),
            b"splat" => {
                self.cursor.expect(b'(')?;
                let element = self.nested(Self::typed_constant)?;
                self.cursor.expect(b')')?;
                Constant::Splat(element)
            }
            word @ ([b'0'..=b'9' | b'-', ..] | [b'u' | b's', b'0', b'x', ..])
                if ty.ir.is_int() && is_scalar =>
            {
                let bytes = integer_bytes(word, ty.ir.bits()).ok_or_else(|| start.expected("an integer"))?;
                match bytes.len() {
                    ..=8 => Constant::Bits(little_endian(&bytes)),
                    _ => Constant::Data(self.lower.constants.add_bytes(&bytes)),
                }
            }
            [b'0'..=b'9' | b'-', ..] | [b'f', b'0', b'x', ..] | [] if ty.ir.is_float() && is_scalar => {
                self.cursor = start;
                Constant::Bits(self.cursor.float(ty.ir)?)
            }
            _ => {
                self.cursor = start;
                return Ok(None);
            }
        }))
    }

    /// The members of a vector, array or struct.
    fn members(&mut self) -> Result<Run> {
        let is_angled = self.cursor.eat(b'<');
        let close = match self.cursor.peek() {
            b'{' => b'}',
            _ if is_angled => return self.list(b'>'),
            _ => b']',
        };
        self.cursor.resume(self.cursor.pos + 1);
        let members = self.list(close)?;
        if is_angled {
            self.cursor.expect(b'>')?;
        }
        Ok(members)
    }

    /// Typed constants with commas between them, up to and including `close`.
    fn list(&mut self, close: u8) -> Result<Run> {
        let first = self.tables.members.len();
        while !self.cursor.eat(close) {
            if self.tables.members.len() > first {
                self.cursor.expect(b',')?;
            }
            self.cursor.eat_word("inrange");
            let member = self.typed_constant()?;
            self.tables.members.push(member);
        }
        let run = self.lower.constants.add_children(&self.tables.members[first..]);
        self.tables.members.truncate(first);
        Ok(run)
    }

    /// Only casts and `getelementptr` may come without a type.
    pub fn expression(&mut self, mut ty: Option<Ty>) -> Result<ConstantId> {
        let start = self.cursor;
        let word = self.cursor.word();
        if let b"dso_local_equivalent" | b"no_cfi" = word {
            return self.symbol();
        }
        let flags = self.flags();
        let mut operation = match word {
            b"getelementptr" => Operation::ElementPointer(Ty::VOID, flags),
            b"icmp" | b"fcmp" => Operation::Compare(self.predicate(word == b"icmp")?),
            b"select" => Operation::Select,
            b"extractelement" => Operation::ExtractElement,
            b"insertelement" => Operation::InsertElement,
            b"shufflevector" => Operation::Shuffle,
            b"blockaddress" => return Err(start.error("`blockaddress` is not supported").unsupported()),
            _ => match (cast_named(word), binary_opcode(word)) {
                (Some(cast), _) => Operation::Cast(cast),
                (_, Some(op)) => Operation::Binary(op),
                _ => {
                    let name = self.lower.types.name(ty.unwrap_or(Ty::OPAQUE));
                    return Err(start.expected(&format!("a value of type `{name}`")));
                }
            },
        };
        if self.cursor.eat_word("inrange") {
            self.cursor.skip_item()?;
        }
        self.cursor.expect(b'(')?;
        if let Operation::ElementPointer(source, _) = &mut operation {
            *source = self.ty()?;
            self.cursor.expect(b',')?;
        }
        let operands = if let Operation::Cast(_) = operation {
            let operand = self.nested(Self::typed_constant)?;
            self.cursor.expect_word("to")?;
            let to = self.ty()?;
            if *ty.get_or_insert(to) != to {
                return Err(start.error("this cast gives another type than the one before it"));
            }
            self.cursor.expect(b')')?;
            self.lower.constants.add_children(&[operand])
        } else {
            self.nested(|parser| parser.list(b')'))?
        };
        let constants = &mut self.lower.constants;
        let base_type = constants.children(operands).first().map(|&base| constants.ty(base));
        Ok(constants.add(ty.or(base_type).unwrap_or(Ty::OPAQUE), Constant::Expression(operation, operands)))
    }
}

/// The little-endian bytes of a decimal or hexadecimal integer, wrapped to `bits`.
fn integer_bytes(word: &[u8], bits: u32) -> Option<Vec<u8>> {
    let is_negative = word.starts_with(b"-");
    let (digits, radix) = match word {
        [b'u' | b's', b'0', b'x', digits @ ..] => (digits, 16),
        [b'-', digits @ ..] | digits => (digits, 10),
    };
    let mut bytes = vec![0u8; bits.div_ceil(8) as usize];
    for &digit in digits {
        let digit = char::from(digit).to_digit(radix)? as i32;
        let mut carry = if is_negative { -digit } else { digit };
        for byte in &mut bytes {
            carry += i32::from(*byte) * radix as i32;
            *byte = carry as u8;
            carry >>= 8;
        }
    }
    *bytes.last_mut()? &= 0xff >> (bits.next_multiple_of(8) - bits);
    (!digits.is_empty()).then_some(bytes)
}
