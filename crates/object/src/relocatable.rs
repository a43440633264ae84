//! Writes an object for another linker.

use wavesmith_isa::Os;

use object::elf::{ET_REL, SHF_INFO_LINK, SHT_REL, SHT_RELA};

use crate::elf::{File, SectionHeader, put};
use crate::{Binding, Object, SectionKind};

impl Object {
    pub fn write_relocatable(&self) -> Vec<u8> {
        use SectionKind::*;
        let mut file = File::new(self, 0);
        for kind in [Code, ReadOnly, Data, Zero, Unloaded, Note] {
            file.add_sections(self, kind);
        }
        file.add_metadata(self);
        let indices = file
            .add_symbol_table(self, |symbol| symbol.binding == Binding::Local && symbol.section.is_some());
        let symbol_table = file.headers.len() as u32 - 1;
        // The drivers of the other triples read addends from the fields themselves.
        let (prefix, kind) = if self.os == Os::Hsa { (".rela", SHT_RELA) } else { (".rel", SHT_REL) };
        for (index, section) in
            self.sections.iter().enumerate().filter(|(_, section)| !section.relocations.is_empty())
        {
            let mut table = Vec::new();
            for relocation in &section.relocations {
                let symbol = indices.get(relocation.symbol.index()).copied().unwrap_or(0);
                put!(table; relocation.offset, relocation.kind as u32, symbol);
                if kind == SHT_RELA {
                    put!(table; relocation.addend);
                } else if let Some(rest) =
                    file.contents(file.header_of[index]).get_mut(relocation.offset as usize..)
                {
                    let addend = relocation.addend.to_le_bytes().into_iter().take(relocation.kind.width());
                    rest.iter_mut().zip(addend).for_each(|(byte, value)| *byte = value);
                }
            }
            let link = symbol_table;
            let info = file.header_of[index] as u32;
            let header = SectionHeader { link, info, ..SectionHeader::new(kind, SHF_INFO_LINK, 8) };
            file.add(&[prefix, &section.name].concat(), header, &table);
        }
        file.finish(self, ET_REL, &[])
    }
}
