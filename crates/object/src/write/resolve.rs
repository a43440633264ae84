//! Resolves the relocations of a linked file.
//!
//! Nothing preempts a symbol that is defined here, so only stored addresses and undefined symbols need the loader.

use object::elf::{SHF_ALLOC, SHT_NOBITS};
use object::write::elf::{Rel, SectionHeader};

use super::file::{File, Patch};
use crate::error::Error;
use crate::model::{
    Binding, Object, Relocation, RelocationKind, SectionId, SectionKind, Symbol, SymbolId, Visibility,
};

pub const GOT_ENTRY_SIZE: u64 = 8;

pub fn is_exported(symbol: &Symbol) -> bool {
    symbol.binding != Binding::Local && symbol.visibility != Visibility::Hidden
}

fn uses_got(kind: RelocationKind) -> bool {
    matches!(kind, RelocationKind::GotPcRel | RelocationKind::GotPcRel32Lo | RelocationKind::GotPcRel32Hi)
}

/// What the loader has to know of an object. It decides the sizes of the dynamic tables.
pub struct Dynamic {
    /// The symbols of `.dynsym`, sorted.
    pub symbols: Vec<SymbolId>,
    /// The symbols of the global offset table, sorted.
    pub got: Vec<SymbolId>,
    pub relocation_count: usize,
}

impl Dynamic {
    pub fn of(object: &Object) -> Result<Self, Error> {
        let ids = (0..object.symbols.len()).map(SymbolId::new);
        let mut symbols: Vec<_> =
            ids.filter(|&id| is_exported(&object[id]) && object[id].section.is_some()).collect();
        let mut got = Vec::new();
        let mut relocation_count = 0;
        let has_address = |id: SymbolId| object[id].section != SectionId::ABSOLUTE;
        let loaded = object.sections.iter().filter(|section| section.kind != SectionKind::Unloaded);
        for relocation in loaded.flat_map(|section| &section.relocations) {
            let symbol = &object[relocation.symbol];
            let is_stored_address = relocation.kind == RelocationKind::Abs64;
            if uses_got(relocation.kind) {
                got.push(relocation.symbol);
            } else if is_stored_address && has_address(relocation.symbol) {
                relocation_count += 1;
            }
            if symbol.section.is_none() {
                let loader_can_fill = uses_got(relocation.kind) || is_stored_address;
                if symbol.visibility != Visibility::Default || !loader_can_fill {
                    return Err(Error::Undefined(symbol.name.clone()));
                }
                symbols.push(relocation.symbol);
            }
        }
        for list in [&mut symbols, &mut got] {
            list.sort_unstable();
            list.dedup();
        }
        relocation_count += got.iter().filter(|&&id| has_address(id)).count();
        Ok(Self { symbols, got, relocation_count })
    }
}

#[derive(Default)]
pub struct Resolved {
    pub patches: Vec<Patch>,
    /// Those that are left to the loader.
    pub relocations: Vec<Rel>,
}

/// `got` is the header of the global offset table, if there is one. Every section must have its address.
pub fn resolve(file: &File<'_>, dynamic: &Dynamic, got: Option<&SectionHeader>) -> Result<Resolved, Error> {
    let got_address = got.map_or(0, |got| got.sh_addr);
    let mut resolver = Resolver { file, dynamic, got_address, resolved: Resolved::default() };
    if let Some(got) = got {
        for (entry, &symbol) in (0..).zip(&dynamic.got) {
            let offset = GOT_ENTRY_SIZE * entry;
            resolver.apply(got, &Relocation { offset, kind: RelocationKind::Abs64, symbol, addend: 0 })?;
        }
    }
    for (index, section) in file.object.sections.iter().enumerate() {
        for relocation in &section.relocations {
            let placed = file.section(SectionId::new(index)).ok_or_else(outside_its_section)?;
            resolver.apply(&placed.header, relocation)?;
        }
    }
    Ok(resolver.resolved)
}

fn outside_its_section() -> Error {
    Error::Damaged("a relocation lies outside its section".into())
}

struct Resolver<'a, 'file> {
    file: &'a File<'file>,
    dynamic: &'a Dynamic,
    got_address: u64,
    resolved: Resolved,
}

impl Resolver<'_, '_> {
    fn apply(&mut self, section: &SectionHeader, relocation: &Relocation) -> Result<(), Error> {
        use RelocationKind::*;
        if section.sh_type == SHT_NOBITS || !relocation.fits(section.sh_size as usize) {
            return Err(outside_its_section());
        }
        let Relocation { offset, kind, symbol: id, addend } = *relocation;
        let symbol = &self.file.object[id];
        let place = section.sh_addr + offset;
        let target = match self.dynamic.got.binary_search(&id) {
            Ok(entry) if uses_got(kind) => self.got_address + GOT_ENTRY_SIZE * entry as u64,
            _ => self.file.address_of(symbol),
        };
        let absolute = (target as i64).wrapping_add(addend);
        let relative = absolute.wrapping_sub(place as i64);
        // Whether the absolute value stays the same wherever the file is loaded.
        let is_fixed = symbol.section == SectionId::ABSOLUTE || section.sh_flags & u64::from(SHF_ALLOC) == 0;
        let value = match kind {
            Abs64 if !is_fixed => {
                let for_loader = match self.dynamic.symbols.binary_search(&id) {
                    Ok(index) if symbol.section.is_none() => Rel {
                        r_offset: place,
                        r_sym: index as u32 + 1,
                        r_type: Abs64 as u32,
                        r_addend: addend,
                    },
                    _ => Rel { r_offset: place, r_sym: 0, r_type: Relative64 as u32, r_addend: absolute },
                };
                self.resolved.relocations.push(for_loader);
                Some(0)
            }
            Abs64 | Abs32 | Abs32Lo => is_fixed.then_some(absolute),
            Abs32Hi => is_fixed.then_some(absolute >> 32),
            Rel64 | Rel32Lo | GotPcRel32Lo => Some(relative),
            Rel32Hi | GotPcRel32Hi => Some(relative >> 32),
            Rel32 | GotPcRel => i32::try_from(relative).ok().map(i64::from),
            // A branch counts words from its own end.
            Rel16 => i16::try_from(relative.wrapping_sub(4) >> 2).ok().map(i64::from),
            Relative64 => None,
        };
        let value =
            value.ok_or_else(|| Error::Unreachable { kind: kind.name(), symbol: symbol.name.clone() })?;
        self.resolved.patches.push(Patch { offset: section.sh_offset + offset, width: kind.width(), value });
        Ok(())
    }
}
