//! The operands of instructions: local values and constants.

use smallvec::SmallVec;
use wavesmith_ir::{Type, Value};
use wavesmith_ir_build::is_tracked;
use wavesmith_support::Result;

use super::float::common_float;
use super::parser::Parser;
use super::types::common_type_at;
use super::window::{self, Window, has, is_word};
use crate::lower::{Ty, Typed};

/// For each lane of a shuffle's result, the lane that it takes, unless it is undefined.
type Picks = SmallVec<[Option<u32>; 16]>;

impl Parser<'_, '_> {
    /// Reads a value whose type is known.
    #[inline(always)]
    pub fn value(&mut self, ty: Ty) -> Result<Typed> {
        match self.known_value(b"", ty) {
            Some(value) => Ok(Typed { ty, value }),
            None => self.other_value(ty),
        }
    }

    /// Reads the short name after the sigil at `start` in the cursor's `window`, if it has been defined as a `ty`.
    #[inline(always)]
    fn known_name(&mut self, window: &Window, start: usize, ty: Ty) -> Option<Value> {
        let (slot, end) = self.tables.names.known_slot(window, start + 1)?;
        let local = self
            .lower
            .locals
            .get(slot as usize)
            .filter(|local| local.ty == ty && local.value.is_some())?
            .value;
        if window[end] == b',' {
            self.cursor.pos += end;
        } else if is_word(window[end]) {
            return None;
        } else {
            self.cursor.pass(window, end);
        }
        Some(local)
    }

    /// Reads the text `before` and such a name.
    #[inline(always)]
    pub fn known_value<const N: usize>(&mut self, before: &[u8; N], ty: Ty) -> Option<Value> {
        let window =
            self.cursor.full_window().filter(|window| has(window, 0, before) && window[N] == b'%')?;
        self.known_name(window, N, ty)
    }

    /// Reads the text `before`, a common type and such a name.
    #[inline(always)]
    pub fn known_operand<const N: usize>(&mut self, before: &[u8; N]) -> Option<Typed> {
        let window = self.cursor.full_window().filter(|window| has(window, 0, before))?;
        let (ty, end) = common_type_at(window, N)?;
        if !has(window, end, b" %") || self.is_from_2016 {
            return None;
        }
        Some(Typed { ty: ty.into(), value: self.known_name(window, end + 1, ty.into())? })
    }

    #[inline(never)]
    fn other_value(&mut self, ty: Ty) -> Result<Typed> {
        match self.common_constant(ty.ir) {
            Some(value) => Ok(Typed { ty, value }),
            None => self.any_value(ty),
        }
    }

    #[inline(always)]
    pub fn common_constant(&mut self, ty: Type) -> Option<Value> {
        if let Some(bits) = self.common_scalar(ty) {
            return Some(self.lower.builder.int(ty, bits));
        }
        let is_undefined =
            ty != Type::VOID && (self.cursor.eat_word("poison") || self.cursor.eat_word("undef"));
        is_undefined.then(|| self.lower.builder.undef(ty))
    }

    /// Reads a decimal integer of at most 64 bits or a simple float, and gives its bits. Higher ones may be set.
    #[inline(always)]
    pub fn common_scalar(&mut self, ty: Type) -> Option<u64> {
        let window = self.cursor.full_window()?;
        let (bits, end) = if is_tracked(ty) && window[0] == b'-' {
            window::number::<19>(window, 1).map(|(magnitude, end)| (magnitude.wrapping_neg(), end))?
        } else if is_tracked(ty) {
            window::number::<19>(window, 0)?
        } else if ty.is_float() && !ty.is_vector() {
            common_float(window, ty)?
        } else {
            return None;
        };
        self.cursor.pass(window, end);
        Some(bits)
    }

    #[inline(never)]
    fn any_value(&mut self, ty: Ty) -> Result<Typed> {
        if self.cursor.peek() == b'%' {
            let name = self.cursor.name_at(self.cursor.pos + 1)?;
            let slot = self.slot(name);
            return self.lower.local(slot, ty);
        }
        let mark = self.lower.constants.mark();
        let id = self.constant(ty)?;
        let value = self.lower.constant(id);
        self.lower.constants.truncate(mark);
        value
    }

    /// Reads a type and a value.
    #[inline(always)]
    pub fn operand(&mut self) -> Result<Typed> {
        match self.known_operand(b"") {
            Some(operand) => Ok(operand),
            None => self.other_operand(),
        }
    }

    #[inline(never)]
    fn other_operand(&mut self) -> Result<Typed> {
        let ty = self.ty()?;
        if self.cursor.peek() == b'%' { self.any_value(ty) } else { self.other_value(ty) }
    }

    #[inline(always)]
    pub fn next_operand(&mut self) -> Result<Typed> {
        match self.known_operand(b", ") {
            Some(operand) => Ok(operand),
            None => self.cursor.comma().and_then(|()| self.other_operand()),
        }
    }

    /// Reads `type a, b`.
    #[inline(always)]
    pub fn two_operands(&mut self) -> Result<(Typed, Typed)> {
        let a = self.operand()?;
        if let Some(value) = self.known_value(b", ", a.ty) {
            return Ok((a, Typed { ty: a.ty, value }));
        }
        self.cursor.comma()?;
        Ok((a, self.other_value(a.ty)?))
    }

    /// Reads the operands of a `shufflevector`.
    #[inline(never)]
    pub fn shuffle(&mut self) -> Result<Typed> {
        let a = self.operand()?;
        let b = self.next_operand()?;
        self.cursor.comma()?;
        let ty = self.ty()?;
        let mut picks = Picks::new();
        if self.common_mask(ty.ir, &mut picks).is_some() {
            return self.lower.shuffle_by(a, b, ty, |_, lane| picks[lane as usize]);
        }
        let mark = self.lower.constants.mark();
        let mask = self.constant(ty)?;
        let value = self.lower.shuffle(a, b, mask);
        self.lower.constants.truncate(mark);
        value
    }

    /// Reads a mask of type `ty` that is spelled as in `<i32 0, i32 poison>`.
    fn common_mask(&mut self, ty: Type, picks: &mut Picks) -> Option<()> {
        let mut cursor = self.cursor;
        if cursor.peek() != b'<' {
            return None;
        }
        cursor.pos += 1;
        loop {
            let window = cursor.full_window()?;
            let (pick, end) = if has(window, 0, b"i32 poison") {
                (None, 10)
            } else if has(window, 0, b"i32 ") {
                window::number::<4>(window, 4).map(|(lane, end)| (Some(lane as u32), end))?
            } else {
                return None;
            };
            picks.push(pick);
            if !has(window, end, b", ") {
                let is_complete = window[end] == b'>' && picks.len() == ty.lanes() as usize;
                return is_complete.then(|| self.cursor.resume(cursor.pos + end + 1));
            }
            cursor.pos += end + 2;
        }
    }
}
