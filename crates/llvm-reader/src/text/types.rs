//! Types, with typed pointers read as opaque ones.

use smallvec::SmallVec;
use wavesmith_ir::{Space, Type};
use wavesmith_support::Result;

use super::cursor::owned_name;
use super::parser::Parser;
use super::window::{self, Window, has, is_gap, is_word, skip_usual_gap};
use crate::lower::Ty;
use crate::lower::types::{Types, space_numbered};

/// What the type in a call says.
pub struct CallType {
    pub result: Ty,
    /// The number of fixed parameters, if the function is variadic.
    pub fixed_arguments: Option<usize>,
}

/// Whether a token that starts with `byte` may continue a type.
#[inline(always)]
fn may_be_suffix(byte: u8) -> bool {
    matches!(byte, b'*' | b'(' | b'a')
}

#[derive(Clone, Copy)]
struct Spelling {
    /// The text as a little-endian number, and a mask of its bytes.
    text: u64,
    mask: u64,
    len: u8,
    ty: Type,
}

/// The common scalar types, by the low bits of their second byte. `i16` and `ptr addrspace(N)` start as others do.
static SCALARS: [Spelling; 32] = {
    let list = [
        ("i1", Type::I1),
        ("i8", Type::I8),
        ("i32", Type::I32),
        ("i64", Type::I64),
        ("half", Type::F16),
        ("bfloat", Type::BF16),
        ("float", Type::F32),
        ("double", Type::F64),
        ("ptr", Type::ptr(Space::FLAT)),
    ];
    let mut table = [Spelling { text: 1, mask: 0, len: 0, ty: Type::VOID }; 32];
    let mut index = 0;
    while index < list.len() {
        let (name, ty) = list[index];
        let mut text = [0; 8];
        text.split_at_mut(name.len()).0.copy_from_slice(name.as_bytes());
        let mask = (1 << (8 * name.len())) - 1;
        table[text[1] as usize % 32] =
            Spelling { text: u64::from_le_bytes(text), mask, len: name.len() as u8, ty };
        index += 1;
    }
    table
};

/// A scalar type in its usual spelling at `start`, and where that ends.
#[inline(always)]
fn common_scalar_type(window: &Window, start: usize) -> Option<(Type, usize)> {
    let Spelling { text, mask, len, ty } = SCALARS[usize::from(window[start + 1]) % SCALARS.len()];
    if window::eight(window, start) & mask != text {
        return None;
    }
    Some(if ty == Type::ptr(Space::FLAT) && has(window, start + 3, b" addrspace(") {
        let digit = window[start + 14].wrapping_sub(b'0');
        (digit < 10 && window[start + 15] == b')').then_some((Type::ptr(Space(digit)), start + 16))?
    } else if ty == Type::I1 && window[start + 2] == b'6' {
        (Type::I16, start + 3)
    } else {
        (ty, start + usize::from(len % 8))
    })
}

#[inline(always)]
fn common_vector_type(window: &Window, start: usize) -> Option<(Type, usize)> {
    let digit =
        |index: usize| Some(u32::from(window[index]).wrapping_sub(b'0'.into())).filter(|&digit| digit < 10);
    let first = digit(start + 1).filter(|&first| first != 0)?;
    let (lanes, end) = digit(start + 2).map_or((first, start + 2), |second| (10 * first + second, start + 3));
    let (element, end) = has(window, end, b" x ").then(|| common_scalar_type(window, end + 3))??;
    (window[end] == b'>').then(|| (element.with_lanes(lanes), end + 1))
}

/// A scalar, a short vector or a flat pointer to one of those at `start`, and where it ends. A word may go on there.
#[inline(always)]
pub fn common_type_at(window: &Window, start: usize) -> Option<(Type, usize)> {
    let (ty, end) = if window[start] == b'<' {
        common_vector_type(window, start)
    } else {
        common_scalar_type(window, start)
    }?;
    // The remainder changes nothing, but spares later reads their checks.
    let end = end % 32;
    Some(if window[end] == b'*' { (Type::ptr(Space::FLAT), end + 1) } else { (ty, end) })
}

impl Parser<'_, '_> {
    #[inline(always)]
    pub fn ty(&mut self) -> Result<Ty> {
        match self.common_type() {
            Some(ty) => Ok(ty.into()),
            None => self.any_type(),
        }
    }

    /// Reads `void` or a [common type](common_type_at).
    #[inline(never)]
    pub fn common_type(&mut self) -> Option<Type> {
        let window = self.cursor.full_window()?;
        let (ty, end) =
            common_type_at(window, 0).or_else(|| has(window, 0, b"void").then_some((Type::VOID, 4)))?;
        let next = skip_usual_gap(window, end);
        let is_over = if next == end {
            matches!(window[end], b',' | b')')
        } else {
            !is_gap(window[next]) && !may_be_suffix(window[next])
        };
        if !is_over || self.is_from_2016 {
            return None;
        }
        self.cursor.pos += next;
        Some(ty)
    }

    #[inline(never)]
    fn any_type(&mut self) -> Result<Ty> {
        let ty = self.type_before_suffixes()?;
        if may_be_suffix(self.cursor.peek()) { self.suffixes(ty) } else { Ok(ty) }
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

    fn type_before_suffixes(&mut self) -> Result<Ty> {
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
