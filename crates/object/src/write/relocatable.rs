//! Writes an object for another linker.

use object::elf::ET_REL;
use object::write::StringId;
use object::write::elf::{Rel, SectionIndex};
use wavesmith_isa::Os;

use super::file::{File, Patch, elf_name};
use crate::model::{Binding, Object, Relocation, Section, SectionId, SectionKind};

/// The relocations of one section.
struct Table<'a> {
    name: StringId,
    offset: usize,
    applies_to: SectionIndex,
    entries: &'a [Relocation],
}

impl Object {
    pub fn write_relocatable(&self) -> Vec<u8> {
        use SectionKind::*;
        // The drivers of the other triples read addends from the fields themselves.
        let has_addends = self.os == Os::Hsa;
        let prefix = if has_addends { ".rela" } else { ".rel" };
        let sections =
            self.sections.iter().enumerate().filter(|(_, section)| !section.relocations.is_empty());
        let relocated: Vec<_> = sections
            .map(|(index, section)| (SectionId::new(index), [prefix, &section.name].concat()))
            .collect();

        let mut bytes = Vec::new();
        let mut file = File::new(self, &mut bytes);
        for kind in [Code, ReadOnly, Data, Zero, Unloaded, Note] {
            file.reserve_sections(kind);
        }
        file.reserve_metadata();
        let mut tables = Vec::new();
        let mut patches = Vec::new();
        for (id, name) in &relocated {
            let Some(placed) = file.section(*id) else { continue };
            let applies_to = placed.index;
            if !has_addends {
                patches.extend(addends_in_place(&self[*id], placed.header.sh_offset));
            }
            let entries = &self[*id].relocations;
            let name = file.writer.add_section_name(elf_name(name));
            let offset = file.writer.reserve_relocations(entries.len(), has_addends);
            file.writer.reserve_section_index();
            tables.push(Table { name, offset, applies_to, entries });
        }
        let indices =
            file.reserve_tail(|symbol| symbol.binding == Binding::Local && symbol.section.is_some());

        let all = 0..file.placed.len();
        file.write_header(ET_REL);
        file.write_contents(all.clone());
        for table in &tables {
            file.writer.write_align_relocation();
            for entry in table.entries {
                let r_sym = indices.get(entry.symbol.index()).copied().unwrap_or(0);
                let entry =
                    Rel { r_offset: entry.offset, r_sym, r_type: entry.kind as u32, r_addend: entry.addend };
                file.writer.write_relocation(has_addends, &entry);
            }
        }
        file.write_tail();
        file.write_section_headers(all);
        let symbols = file.writer.symtab_index();
        for Table { name, offset, applies_to, entries } in tables {
            file.writer.write_relocation_section_header(
                name,
                applies_to,
                symbols,
                offset,
                entries.len(),
                has_addends,
            );
        }
        file.finish();
        patches.iter().for_each(|patch| patch.apply(&mut bytes));
        bytes
    }
}

/// Puts each addend into the field that it belongs to, in a section that starts at `start` in the file.
fn addends_in_place(section: &Section, start: u64) -> impl Iterator<Item = Patch> {
    let inside = section.relocations.iter().filter(|relocation| relocation.fits(section.bytes.len()));
    inside.map(move |relocation| Patch {
        offset: start + relocation.offset,
        width: relocation.kind.width(),
        value: relocation.addend,
    })
}
