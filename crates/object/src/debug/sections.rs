//! Puts what `gimli` writes into an object's sections.

use gimli::LittleEndian;
use gimli::write::{self, Address, EndianVec, RelocateWriter, RelocationTarget, Sections};

use crate::{
    Binding, Object, Relocation, RelocationKind, SectionId, SectionKind, Symbol, SymbolId, SymbolKind,
};

/// The contents of one section.
#[derive(Clone)]
pub struct Contents {
    bytes: EndianVec<LittleEndian>,
    relocations: Vec<write::Relocation>,
}

impl RelocateWriter for Contents {
    type Writer = EndianVec<LittleEndian>;

    fn writer(&self) -> &Self::Writer {
        &self.bytes
    }

    fn writer_mut(&mut self) -> &mut Self::Writer {
        &mut self.bytes
    }

    fn relocate(&mut self, relocation: write::Relocation) {
        self.relocations.push(relocation);
    }
}

pub fn empty() -> Sections<Contents> {
    Sections::new(Contents { bytes: EndianVec::new(LittleEndian), relocations: Vec::new() })
}

/// For `gimli`, the number of one of the object's sections stands for a symbol at its start.
pub fn address(section: SectionId, offset: u64) -> Address {
    Address::Symbol { symbol: section.index(), addend: offset as i64 }
}

/// DWARF's strings end at a zero, and some may not be empty.
pub fn text(name: &str) -> Vec<u8> {
    if name.is_empty() { b"<unknown>".into() } else { name.replace('\0', "?").into_bytes() }
}

impl Object {
    /// The symbol that stands for the start of a section, which is added if it is new.
    pub fn section_symbol(&mut self, section: SectionId) -> SymbolId {
        let known = self
            .symbols
            .iter()
            .rposition(|symbol| symbol.kind == SymbolKind::Section && symbol.section == section);
        SymbolId::new(known.unwrap_or_else(|| {
            self.symbols.push(Symbol {
                section,
                kind: SymbolKind::Section,
                binding: Binding::Local,
                ..Symbol::default()
            });
            self.symbols.len() - 1
        }))
    }

    /// Appends to any sections of the same names.
    pub(super) fn append_debug_sections(&mut self, sections: &Sections<Contents>) {
        let mut places = Vec::new();
        let outcome: Result<(), std::convert::Infallible> = sections.for_each(|kind, contents| {
            if !contents.bytes.slice().is_empty() {
                let id = self.section_named(kind.name(), SectionKind::Unloaded);
                places.push((kind, id, self[id].bytes.len()));
                self[id].bytes.extend_from_slice(contents.bytes.slice());
            }
            Ok(())
        });
        let Ok(()) = outcome;
        for &(kind, id, start) in &places {
            for relocation in sections.get(kind).iter().flat_map(|contents| &contents.relocations) {
                let (section, shift) = match relocation.target {
                    RelocationTarget::Symbol(index) => (SectionId::new(index), 0),
                    RelocationTarget::Section(kind) => {
                        let place = places.iter().find(|place| place.0 == kind);
                        place
                            .map(|&(_, id, start)| (id, start as i64))
                            .expect("what is referred to has been written")
                    }
                };
                let relocation = Relocation {
                    offset: (start + relocation.offset) as u64,
                    kind: if relocation.size == 8 { RelocationKind::Abs64 } else { RelocationKind::Abs32 },
                    symbol: self.section_symbol(section),
                    addend: relocation.addend + shift,
                };
                self[id].relocations.push(relocation);
            }
        }
    }
}
