//! Types, with typed pointers read as opaque ones.

use smallvec::SmallVec;
use wavesmith_ir::{Space, Type};
use wavesmith_support::Result;

use super::cursor::{is_word, owned_name};
use super::parser::Parser;
use crate::lower::Ty;
use crate::lower::types::{Types, space_numbered};

/// What the type in a call says.
pub struct CallType {
    pub result: Ty,
    /// The number of fixed parameters, if the function is variadic.
    pub fixed_arguments: Option<usize>,
}

impl Parser<'_, '_> {
    #[inline(always)]
    pub fn ty(&mut self) -> Result<Ty> {
        let ty = self.type_before_suffixes()?;
        if matches!(self.cursor.peek(), b'*' | b'(' | b'a') { self.suffixes(ty) } else { Ok(ty) }
    }

    /// Reads the type of a call, which is that of its result or of its function.
    pub fn call_type(&mut self) -> Result<CallType> {
        let result = self.type_before_suffixes()?;
        let mut result = self.pointer_suffixes(result)?;
        let mut fixed = None;
        while self.cursor.peek() == b'(' {
            fixed = self.fixed_parameters()?;
            let pointer = self.pointer_suffixes(Ty::OPAQUE)?;
            if pointer != Ty::OPAQUE {
                result = pointer;
                fixed = None;
            }
        }
        Ok(CallType { result, fixed_arguments: fixed })
    }

    /// Reads the parameters of a function type, and counts them if it is variadic.
    fn fixed_parameters(&mut self) -> Result<Option<usize>> {
        self.cursor.expect(b'(')?;
        let mut count = 0;
        while !self.cursor.eat(b')') {
            if count > 0 {
                self.cursor.expect(b',')?;
            }
            if self.cursor.eat_word("...") {
                self.cursor.expect(b')')?;
                return Ok(Some(count));
            }
            self.ty()?;
            count += 1;
        }
        Ok(None)
    }

    #[inline(always)]
    fn type_before_suffixes(&mut self) -> Result<Ty> {
        // The two commonest types are recognised without reading a word.
        let (ty, len) = match self.cursor.rest() {
            [b'i', b'3', b'2', b' ' | b',' | b'\n', ..] => (Type::I32, 3),
            [b'f', b'l', b'o', b'a', b't', b' ' | b',' | b'*' | b'\n', ..] => (Type::F32, 5),
            _ => return self.other_type(),
        };
        self.cursor.resume(self.cursor.pos + len);
        Ok(ty.into())
    }

    fn other_type(&mut self) -> Result<Ty> {
        let start = self.cursor;
        match start.peek() {
            // A byte type holds any bits, and so do our integers.
            b'i' | b'b' if start.byte(start.pos + 1).is_ascii_digit() => {
                let (bits, end) = start.digits(start.pos + 1);
                if bits == 0 || is_word(start.byte(end)) {
                    return Err(start.expected("a type"));
                }
                self.cursor.resume(end);
                return Types::integer(bits).ok_or_else(|| {
                    start.error(format!("an integer has from 1 to {} bits", Types::MAX_INT_BITS))
                });
            }
            b'<' | b'[' | b'{' => return self.nested(Self::bracketed_type),
            b'%' => return self.named_type(),
            _ => {}
        }
        Ok(match self.cursor.word() {
            b"ptr" if self.cursor.eat_word("addrspace") => Type::ptr(self.space_in_parentheses()?).into(),
            b"ptr" => Type::ptr(Space::FLAT).into(),
            b"half" => Type::F16.into(),
            b"bfloat" => Type::BF16.into(),
            b"float" => Type::F32.into(),
            b"double" => Type::F64.into(),
            b"void" => Ty::VOID,
            b"label" => Ty::LABEL,
            b"metadata" => Ty::METADATA,
            b"token" => self.lower.types.token(),
            b"opaque" => Ty::OPAQUE,
            b"target" => {
                let mut inside = self.cursor;
                let name = inside.expect(b'(').and_then(|()| inside.raw_string())?;
                self.cursor.skip_item()?;
                let unknown = || {
                    start
                        .error(format!("the type `target(\"{}\")` is not supported", name.escape_ascii()))
                        .unsupported()
                };
                self.lower.types.of_target(name).ok_or_else(unknown)?
            }
            name @ (b"fp128" | b"x86_fp80" | b"ppc_fp128" | b"x86_amx" | b"x86_mmx") => {
                return Err(start
                    .error(format!("the type `{}` is not supported", name.escape_ascii()))
                    .unsupported());
            }
            _ => return Err(start.expected("a type")),
        })
    }

    fn suffixes(&mut self, ty: Ty) -> Result<Ty> {
        let mut ty = self.pointer_suffixes(ty)?;
        while self.cursor.peek() == b'(' {
            self.cursor.skip_item()?;
            ty = self.pointer_suffixes(Ty::OPAQUE)?;
        }
        Ok(ty)
    }

    fn pointer_suffixes(&mut self, mut ty: Ty) -> Result<Ty> {
        loop {
            if self.cursor.eat(b'*') {
                ty = Type::ptr(self.space(Space::FLAT)).into();
            } else if self.cursor.eat_word("addrspace") {
                ty = Type::ptr(self.space_in_parentheses()?).into();
                self.cursor.expect(b'*')?;
            } else {
                return Ok(ty);
            }
        }
    }

    pub fn space_in_parentheses(&mut self) -> Result<Space> {
        self.cursor.expect(b'(')?;
        let start = self.cursor;
        let space = match start.peek() {
            b'"' => match self.cursor.raw_string()? {
                b"A" => Some(Space::PRIVATE),
                b"G" => Some(Space::GLOBAL),
                b"P" => Some(Space::FLAT),
                _ => None,
            },
            _ => {
                let number = self.cursor.number()?;
                Some(self.space(space_numbered(number)))
            }
        };
        self.cursor.expect(b')')?;
        space.ok_or_else(|| start.error("AMD GPUs have no such address space"))
    }

    fn bracketed_type(&mut self) -> Result<Ty> {
        let start = self.cursor;
        let is_angled = self.cursor.eat(b'<');
        let ty = if self.cursor.eat(b'{') {
            let mut fields = SmallVec::<[Ty; 8]>::new();
            while !self.cursor.eat(b'}') {
                if !fields.is_empty() {
                    self.cursor.expect(b',')?;
                }
                fields.push(self.ty()?);
            }
            self.lower.types.structure(&fields, is_angled)
        } else {
            if !is_angled {
                self.cursor.expect(b'[')?;
            }
            let len = self.cursor.number()?;
            self.cursor.expect(b'x')?;
            let element = self.ty()?;
            if !is_angled {
                self.cursor.expect(b']')?;
                return Ok(self.lower.types.array(element, len));
            }
            Types::vector(element, len)
                .ok_or_else(|| start.error("a vector holds from 1 to 4096 scalars, in at most 16 KiB"))?
        };
        if is_angled {
            self.cursor.expect(b'>')?;
        }
        Ok(ty)
    }

    fn named_type(&mut self) -> Result<Ty> {
        let start = self.cursor;
        let name = self.cursor.name()?;
        // What a pointer points to does not matter, and may be the type that is being read.
        if self.cursor.peek() == b'*' || self.cursor.at_word("addrspace") {
            return Ok(Ty::OPAQUE);
        }
        if let Some(&ty) = self.named_types.get(name) {
            return Ok(ty);
        }
        let Some(&pos) = self.outline.types.get(name) else {
            return Err(start.error(format!("the type `%{}` is not defined", owned_name(name))));
        };
        self.named_types.insert(name, Ty::OPAQUE);
        let ty = self.elsewhere(pos, Self::ty)?;
        self.named_types.insert(name, ty);
        Ok(ty)
    }
}
