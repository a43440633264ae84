//! Once every symbol is known: fills in the fields that waited, and makes symbols and relocations.

use wavesmith_object::{Binding, Record, Relocation, RelocationKind, SectionId, Symbol, SymbolId};
use wavesmith_support::{Diagnostic, Result, bail};

use crate::assembler::{Assembler, Assembly};
use crate::deferred::{Fixup, Use};
use crate::instruction::fits;
use crate::symbols::{Definition, NameId, Value};

impl Assembler<'_, '_> {
    pub fn finish(mut self) -> Assembly {
        for kernel in std::mem::take(&mut self.kernels) {
            let result = self.write_descriptor(&kernel);
            self.report(result);
        }
        let mut ids = Vec::new();
        for index in 0..self.symbols.entries.len() {
            let result = self.object_symbol(NameId::new(index));
            ids.push(*result.as_ref().unwrap_or(&SymbolId::NONE));
            self.report(result.map(drop));
        }
        let mut failed = Vec::new();
        for fixup in std::mem::take(&mut self.fixups) {
            let result = self.resolve(&fixup, &mut ids);
            failed.extend(result.is_err().then_some((fixup.section, fixup.offset)));
            self.report(result);
        }
        failed.sort_unstable();
        self.result.instructions.retain(|placed| {
            let next = failed.partition_point(|failure| *failure < (placed.section, placed.bytes.start));
            failed.get(next).is_none_or(|failure| *failure >= (placed.section, placed.bytes.end))
        });
        self.result.errors.sort_by_key(|error| error.loc);
        self.lines.add_to(&mut self.result.object);
        self.result
    }

    /// Adds a symbol to the object, unless only a relocation could need it.
    fn object_symbol(&mut self, id: NameId) -> Result<SymbolId> {
        let entry = &self.symbols[id];
        let loc = entry.loc;
        let size = entry.size;
        let declared = entry.binding.is_some();
        let (section, offset) = match entry.definition {
            _ if entry.is_temporary() => return Ok(SymbolId::NONE),
            Definition::Undefined if !declared => return Ok(SymbolId::NONE),
            Definition::Undefined => (SectionId::NONE, 0),
            Definition::Label(section, offset) => (section, offset),
            Definition::Lds(align) => (SectionId::LDS, align),
            Definition::Variable(expr) => {
                let value = self.symbols.evaluate(expr, loc);
                let value = if declared { value? } else { value.unwrap_or_default() };
                match (value.plus.map(|base| self.symbols[base].definition), value.minus) {
                    (Some(Definition::Label(section, offset)), None) => {
                        (section, offset.wrapping_add_signed(value.constant))
                    }
                    // Numbers that no other object can see would only fill the symbol table, but for
                    // those that the linker reads.
                    (None, None) if Record::has_name(&self.symbols[id].name) => {
                        (SectionId::ABSOLUTE, value.constant as u64)
                    }
                    _ if !declared => return Ok(SymbolId::NONE),
                    (None, None) => (SectionId::ABSOLUTE, value.constant as u64),
                    _ => return Err(self.symbols.not_a_number(&value, loc)),
                }
            }
        };
        let size = size.map_or(Ok(0), |(expr, loc)| self.symbols.absolute(expr, loc))? as u64;
        Ok(self.add_symbol(id, section, offset, size))
    }

    fn add_symbol(&mut self, id: NameId, section: SectionId, offset: u64, size: u64) -> SymbolId {
        let entry = &self.symbols[id];
        let binding =
            entry.binding.unwrap_or(if section.is_none() { Binding::Global } else { Binding::Local });
        let symbols = &mut self.result.object.symbols;
        symbols.push(Symbol {
            name: entry.name.clone(),
            section,
            offset,
            size,
            kind: entry.kind,
            binding,
            visibility: entry.visibility,
        });
        SymbolId::new(symbols.len() - 1)
    }

    fn resolve(&mut self, fixup: &Fixup, ids: &mut [SymbolId]) -> Result<()> {
        let mut value = self.symbols.evaluate(fixup.expr, fixup.loc)?;
        let loc = fixup.loc;
        let here = fixup.offset as i64;
        let offset_here = |id: NameId| match self.symbols[id].definition {
            Definition::Label(section, offset) if section == fixup.section => Some(offset as i64),
            _ => None,
        };
        let mut relative = fixup.usage != Use::Data;
        if let Some(minus) = value.minus {
            let Some(base) = value.plus.and(offset_here(minus)) else {
                return Err(self.symbols.not_a_number(&value, loc));
            };
            value.constant = value.constant.wrapping_add(here - base);
            relative = true;
        }
        let Some(id) = value.plus else { return self.write_field(fixup, value.constant) };
        let entry = &self.symbols[id];
        if entry.definition == Definition::Undefined && (entry.is_temporary() || fixup.usage == Use::Branch) {
            bail!(
                loc,
                "the label '{}' is not defined",
                entry
                    .name
                    .strip_prefix(".L")
                    .and_then(|name| name.split_once(" #"))
                    .map_or(&*entry.name, |numbered| numbered.0)
            );
        }
        let is_local = entry.binding.is_none_or(|binding| binding == Binding::Local);
        if relative
            && is_local
            && value.specifier.is_none()
            && let Some(target) = offset_here(id)
        {
            let distance = (target - here).wrapping_add(value.constant);
            if fixup.usage != Use::Branch {
                return self.write_field(fixup, distance);
            }
            if distance % 4 != 0 {
                bail!(loc, "this label is not a whole number of words away");
            }
            let Ok(words) = i16::try_from(distance / 4 - 1) else {
                bail!(loc, "this label is {distance} bytes away; a branch reaches 128 KiB")
            };
            return self.write_field(fixup, words.into());
        }
        let relocation = self.relocation(fixup, &value, relative, id, ids)?;
        self.result.object[fixup.section].relocations.push(relocation);
        Ok(())
    }

    /// The name of a section stands for its start, as in `.long .debug_abbrev`.
    fn place_of(&self, id: NameId) -> Definition {
        let entry = &self.symbols[id];
        if entry.definition != Definition::Undefined {
            return entry.definition;
        }
        let section = self.result.object.sections.iter().position(|section| *section.name == *entry.name);
        section.map_or(Definition::Undefined, |index| Definition::Label(SectionId::new(index), 0))
    }

    fn relocation(
        &mut self,
        fixup: &Fixup,
        value: &Value,
        relative: bool,
        id: NameId,
        ids: &mut [SymbolId],
    ) -> Result<Relocation> {
        let kind = match (value.specifier, fixup.width, relative) {
            (Some(kind), ..) => Some(kind),
            (None, 2, _) => (fixup.usage == Use::Branch).then_some(RelocationKind::Rel16),
            (None, 4, _) => Some(if relative { RelocationKind::Rel32 } else { RelocationKind::Abs32 }),
            (None, ..) => Some(if relative { RelocationKind::Rel64 } else { RelocationKind::Abs64 }),
        };
        let kind = kind.filter(|kind| {
            kind.width() == fixup.width.into()
                || kind.width() == 4 && fixup.width == 8 && fixup.usage == Use::Literal
        });
        let message = || {
            format!(
                "the address of '{}' does not go in a field of {} bytes in this way",
                self.symbols[id].name, fixup.width
            )
        };
        let kind = kind.ok_or_else(|| Diagnostic::error(fixup.loc, message()))?;
        let mut symbol = ids[id.index()];
        let mut addend = value.constant;
        let uses_got = matches!(
            kind,
            RelocationKind::GotPcRel | RelocationKind::GotPcRel32Lo | RelocationKind::GotPcRel32Hi
        );
        if symbol.is_none() {
            match self.place_of(id) {
                Definition::Label(section, offset) if !uses_got => {
                    symbol = self.result.object.section_symbol(section);
                    addend = addend.wrapping_add_unsigned(offset);
                }
                definition => {
                    let (section, offset) = if let Definition::Label(section, offset) = definition {
                        (section, offset)
                    } else {
                        (SectionId::NONE, 0)
                    };
                    symbol = self.add_symbol(id, section, offset, 0);
                    ids[id.index()] = symbol;
                }
            }
        }
        Ok(Relocation { offset: fixup.offset as u64, kind, symbol, addend })
    }

    pub fn write_field(&mut self, fixup: &Fixup, value: i64) -> Result<()> {
        let width = usize::from(fixup.width);
        if !fits(value, 8 * width as u32) {
            bail!(fixup.loc, "{value} does not fit in {} bits", 8 * width);
        }
        self.result.object[fixup.section].bytes[fixup.offset..][..width]
            .copy_from_slice(&value.to_le_bytes()[..width]);
        Ok(())
    }
}
