//! Directives that put bytes in a section.

use wavesmith_object::{Binding, SectionId, SectionKind, SymbolKind};
use wavesmith_support::float::{Format, Round};
use wavesmith_support::{Loc, Result, bail, object_too_large, zeros_too_large};

use crate::assembler::Assembler;
use crate::cursor::{Cursor, Number};
use crate::deferred::{Fixup, Use};
use crate::instruction::fits;
use crate::symbols::{Definition, Expr};

const MAX_ALIGN_BITS: i64 = 24;

impl Assembler<'_, '_> {
    /// Says whether `name` is one of these directives.
    pub(super) fn data(&mut self, name: &str, loc: Loc, cursor: &mut Cursor) -> Result<bool> {
        match name {
            ".byte" => self.each(cursor, |this, cursor| this.integer(1, cursor)),
            ".short" | ".hword" | ".2byte" | ".value" => {
                self.each(cursor, |this, cursor| this.integer(2, cursor))
            }
            ".long" | ".int" | ".4byte" => self.each(cursor, |this, cursor| this.integer(4, cursor)),
            ".quad" | ".8byte" => self.each(cursor, |this, cursor| this.integer(8, cursor)),
            ".float" | ".single" => self.each(cursor, |this, cursor| this.float(Format::F32, cursor)),
            ".double" => self.each(cursor, |this, cursor| this.float(Format::F64, cursor)),
            ".uleb128" | ".sleb128" => {
                self.each(cursor, |this, cursor| this.leb128(name == ".sleb128", cursor))
            }
            ".ascii" | ".asciz" | ".string" => self.each(cursor, |this, cursor| {
                let mut bytes = cursor.string()?;
                bytes.extend((name != ".ascii").then_some(0));
                this.repeat(&bytes, 1, loc)
            }),
            ".zero" | ".space" | ".skip" => {
                let count = self.symbols.integer_in(cursor, 0..=i64::MAX, "the size")?;
                let value = self.optional(cursor, -128..=255, "the byte")?.unwrap_or(0);
                self.repeat(&[value as u8], count as u64, loc)
            }
            ".fill" => {
                let count = self.symbols.integer_in(cursor, 0..=i64::MAX, "the count")?;
                let size = self.optional(cursor, 0..=8, "the size")?.unwrap_or(1);
                // As in the GNU assembler, only the low four bytes of the value are used.
                let value =
                    self.optional(cursor, i64::MIN..=i64::MAX, "the value")?.unwrap_or(0) & 0xffff_ffff;
                self.repeat(&value.to_le_bytes()[..size as usize], count as u64, loc)
            }
            ".align" | ".balign" | ".balignw" | ".balignl" | ".p2align" | ".p2alignw" | ".p2alignl" => {
                self.align(name, loc, cursor)
            }
            ".org" => {
                let place = self.symbols.expression(cursor)?;
                let value = self.optional(cursor, -128..=255, "the byte")?.unwrap_or(0);
                self.move_to(place, value as u8, loc)
            }
            ".comm" | ".lcomm" => self.common(name == ".comm", loc, cursor),
            ".amdgpu_lds" => self.lds(loc, cursor),
            ".incbin" => {
                let (_, bytes) = self.read_file(cursor)?;
                let skip =
                    self.optional(cursor, 0..=bytes.len() as i64, "the bytes to skip")?.unwrap_or(0) as usize;
                let count = self
                    .optional(cursor, 0..=i64::MAX, "the count")?
                    .map_or(usize::MAX, |count| count as usize);
                self.repeat(&bytes[skip..][..count.min(bytes.len() - skip)], 1, loc)
            }
            _ => return Ok(false),
        }
        .map(|()| true)
    }

    fn each(
        &mut self,
        cursor: &mut Cursor,
        item: impl Fn(&mut Self, &mut Cursor) -> Result<()>,
    ) -> Result<()> {
        let mut more = !cursor.at_end();
        while more {
            self.symbols.here = (self.section, self.current().size());
            item(self, cursor)?;
            more = cursor.eat(b',');
        }
        Ok(())
    }

    /// A further argument, which may be left out even between two commas.
    fn optional(
        &mut self,
        cursor: &mut Cursor,
        range: std::ops::RangeInclusive<i64>,
        what: &str,
    ) -> Result<Option<i64>> {
        (cursor.eat(b',') && cursor.peek() != b',')
            .then(|| self.symbols.integer_in(cursor, range, what))
            .transpose()
    }

    /// Counts what a section of this kind is about to get, and stops everything past the limit.
    fn spend(&mut self, kind: SectionKind, bytes: u64, loc: Loc) -> Result<()> {
        let message = match kind {
            SectionKind::Zero if self.zero_bytes.spend(bytes) => return Ok(()),
            SectionKind::Zero => zeros_too_large(),
            _ if self.data_bytes.spend(bytes) => return Ok(()),
            _ => object_too_large(),
        };
        self.input.stop();
        bail!(loc, "{message}")
    }

    /// A section's alignment pads the file before it, whatever its kind.
    fn raise_alignment(&mut self, section: SectionId, align: u64, loc: Loc) -> Result<()> {
        let old = self.result.object[section].align;
        self.spend(SectionKind::Data, align.saturating_sub(old), loc)?;
        self.result.object[section].align = old.max(align);
        Ok(())
    }

    fn repeat(&mut self, pattern: &[u8], count: u64, loc: Loc) -> Result<()> {
        let kind = self.current().kind;
        let more = count.saturating_mul(pattern.len() as u64);
        self.spend(kind, more, loc)?;
        let section = self.current();
        if pattern.iter().all(|byte| *byte == 0) {
            section.grow_to(section.size() + more);
        } else if count == 1 {
            self.contents(loc)?.extend_from_slice(pattern);
        } else {
            self.contents(loc)?.extend(pattern.repeat(count as usize));
        }
        Ok(())
    }

    fn integer(&mut self, width: u8, cursor: &mut Cursor) -> Result<()> {
        let loc = cursor.loc();
        let expr = self.symbols.expression(cursor)?;
        let value = self.symbols.known(expr);
        match value {
            Some(value) if !fits(value, 8 * u32::from(width)) => {
                bail!(loc, "{value} does not fit in {} bits", 8 * width)
            }
            Some(_) => {}
            None => {
                let section = self.section;
                let offset = self.contents(loc)?.len();
                self.repeat(&[0], width.into(), loc)?;
                self.fixups.push(Fixup { section, offset, width, usage: Use::Data, expr, loc });
                return Ok(());
            }
        }
        self.repeat(&value.unwrap_or(0).to_le_bytes()[..width.into()], 1, loc)
    }

    fn float(&mut self, format: Format, cursor: &mut Cursor) -> Result<()> {
        let loc = cursor.loc();
        let negative = cursor.eat(b'-');
        _ = negative || cursor.eat(b'+');
        let magnitude = if cursor.at_number() {
            match cursor.number()? {
                Number::Float(value) => value,
                Number::Integer(value) => value as u64 as f64,
            }
        } else {
            let start = *cursor;
            cursor.any_word().parse().map_err(|_| start.expected("a number"))?
        };
        let bits = format.encode(magnitude, Round::default()) | if negative { format.sign_bit() } else { 0 };
        self.repeat(&bits.to_le_bytes()[..format.bits() as usize / 8], 1, loc)
    }

    fn leb128(&mut self, signed: bool, cursor: &mut Cursor) -> Result<()> {
        let loc = cursor.loc();
        let value = self.symbols.integer(cursor)?;
        let mut rest = if signed { i128::from(value) } else { i128::from(value as u64) };
        loop {
            let last = if signed { (-64..64).contains(&rest) } else { rest < 128 };
            self.repeat(&[rest as u8 & 0x7f | if last { 0 } else { 0x80 }], 1, loc)?;
            rest >>= 7;
            if last {
                return Ok(());
            }
        }
    }

    fn alignment(&mut self, cursor: &mut Cursor) -> Result<u64> {
        let loc = cursor.loc();
        let bytes = self.symbols.integer_in(cursor, 0..=1 << MAX_ALIGN_BITS, "the alignment")?;
        if bytes.count_ones() > 1 {
            bail!(loc, "an alignment is a power of two");
        }
        Ok(bytes.max(1) as u64)
    }

    fn align(&mut self, name: &str, loc: Loc, cursor: &mut Cursor) -> Result<()> {
        let align = match name.starts_with(".p2") {
            true => 1 << self.symbols.integer_in(cursor, 0..=MAX_ALIGN_BITS, "the alignment's exponent")?,
            false => self.alignment(cursor)?,
        };
        let width = if name.ends_with('l') { 4 } else { 1 + u64::from(name.ends_with('w')) };
        let value = self.optional(cursor, i32::MIN.into()..=u32::MAX.into(), "the value")?;
        let most = self.optional(cursor, 0..=i64::MAX, "the most to skip")?.filter(|most| *most != 0);
        self.raise_alignment(self.section, align, loc)?;
        let kind = self.current().kind;
        let size = self.current().size();
        let gap = size.next_multiple_of(align) - size;
        match value {
            _ if most.is_some_and(|most| gap > most as u64) => Ok(()),
            None => {
                self.spend(kind, gap, loc)?;
                self.current().pad_to(align);
                Ok(())
            }
            _ if !gap.is_multiple_of(width) => {
                bail!(loc, "{gap} bytes cannot be filled with values of {width} bytes")
            }
            Some(value) => self.repeat(&value.to_le_bytes()[..width as usize], gap / width, loc),
        }
    }

    /// Pads the section up to an offset, or up to an address in it.
    pub fn move_to(&mut self, place: Expr, fill: u8, loc: Loc) -> Result<()> {
        let value = self.symbols.evaluate(place, loc)?;
        let offset = match (value.plus.map(|id| self.symbols[id].definition), value.minus) {
            (None, None) => value.constant,
            (Some(Definition::Label(section, offset)), None) if section == self.section => {
                value.constant.wrapping_add_unsigned(offset)
            }
            _ => return Err(self.symbols.not_a_number(&value, loc)),
        };
        match u64::try_from(offset).ok().and_then(|offset| offset.checked_sub(self.current().size())) {
            Some(gap) => self.repeat(&[fill], gap, loc),
            None => bail!(loc, "a section cannot go backwards"),
        }
    }

    /// A variable of zeros, which goes to `.bss`.
    /// `NAME, SIZE` and perhaps an alignment, which `place` turns into the definition.
    fn reserve(
        &mut self,
        global: bool,
        loc: Loc,
        cursor: &mut Cursor,
        place: impl FnOnce(&mut Self, u64, Option<u64>) -> Result<Definition>,
    ) -> Result<()> {
        let id = self.symbols.intern(&cursor.name()?, loc);
        cursor.expect(b',')?;
        let size = self.symbols.integer_in(cursor, 0..=1 << 40, "the size")?;
        let align = if cursor.eat(b',') { Some(self.alignment(cursor)?) } else { None };
        let definition = place(self, size as u64, align)?;
        if matches!(definition, Definition::Lds(_)) && size > self.symbols.target.lds_size().into() {
            bail!(loc, "{size} bytes are more than the {} of LDS", self.symbols.target.lds_size());
        }
        self.symbols.define(id, definition, loc)?;
        let entry = &mut self.symbols[id];
        entry.kind = SymbolKind::Object;
        entry.size = Some((Expr::Constant(size), loc));
        entry.binding = entry.binding.or(global.then_some(Binding::Global));
        Ok(())
    }

    fn common(&mut self, global: bool, loc: Loc, cursor: &mut Cursor) -> Result<()> {
        self.reserve(global, loc, cursor, |this, size, align| {
            let section = this.section_named(".bss", SectionKind::Zero);
            let align = align.unwrap_or(1);
            this.raise_alignment(section, align, loc)?;
            this.spend(this.result.object[section].kind, size + align, loc)?;
            let offset = this.result.object[section].pad_to(align);
            this.result.object[section].grow_to(offset + size);
            Ok(Definition::Label(section, offset))
        })
    }

    fn lds(&mut self, loc: Loc, cursor: &mut Cursor) -> Result<()> {
        self.reserve(true, loc, cursor, |_, _, align| Ok(Definition::Lds(align.unwrap_or(4))))
    }
}
