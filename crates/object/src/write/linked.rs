//! Writes one object as the shared object that a runtime loads.
//!
//! The file has a read-only, an executable and a writable segment, in that order and each on its own pages.

use std::ops::Range;

use object::LittleEndian;
use object::elf::*;
use object::write::StringId;
use object::write::elf::{ProgramHeader, Rel, SectionHeader};

use super::file::{File, Placed, elf_name, exported_binding};
use super::resolve::{Dynamic, GOT_ENTRY_SIZE, is_exported, resolve};
use crate::error::Error;
use crate::model::{Object, SectionId, SectionKind};

const PAGE: u64 = 0x1000;
/// Three are loaded. The others point to the program headers, the dynamic tags and the notes.
const SEGMENTS: u32 = 6;
const SYMBOL_SIZE: u64 = size_of::<Sym64<LittleEndian>>() as u64;
const RELOCATION_SIZE: u64 = size_of::<Rela64<LittleEndian>>() as u64;
/// Room for every tag that a file may need, and for the null tag that ends them.
const DYNAMIC_TAGS: usize = 9;

impl Object {
    pub fn write_hsaco(&self) -> Result<Vec<u8>, Error> {
        if self.linked {
            return Err(Error::Unsupported("linking a code object twice".into()));
        }
        if let Some(symbol) = self.symbols.iter().find(|symbol| symbol.section == SectionId::LDS) {
            let what = format!("linking `{}`, which is LDS that a driver places,", symbol.name);
            return Err(Error::Unsupported(what));
        }
        let dynamic = Dynamic::of(self)?;
        let mut bytes = Vec::new();
        let mut file = File::new(self, &mut bytes);
        let layout = Layout::reserve(&mut file, &dynamic);
        let segments = layout.assign_addresses(&mut file);
        let resolved = resolve(&file, &dynamic, layout.got.map(|got| &file.placed[got].header))?;
        layout.write(file, &dynamic, &segments, &resolved.relocations);
        resolved.patches.iter().for_each(|patch| patch.apply(&mut bytes));
        Ok(bytes)
    }
}

/// Where the parts of the file are, in its order. Ranges are of [`File::placed`], and numbers are offsets in
/// the file. In the read-only segment those are addresses too.
struct Layout {
    notes: Range<usize>,
    tables: Tables,
    read_only: Range<usize>,
    read_only_end: u64,
    code: Range<usize>,
    tags: Range<u64>,
    got: Option<usize>,
    writable: Range<usize>,
    unloaded: Range<usize>,
}

/// The tables that the loader reads.
struct Tables {
    /// Those of [`Dynamic::symbols`].
    names: Vec<StringId>,
    symbols: u64,
    hash: u64,
    strings: u64,
    /// The header of `.rela.dyn`.
    relocations: Option<SectionHeader>,
}

struct Segments {
    headers: Vec<ProgramHeader>,
    tags_address: u64,
}

impl Layout {
    fn reserve(file: &mut File<'_>, dynamic: &Dynamic) -> Self {
        file.writer.reserve_program_headers(SEGMENTS);
        file.reserve_metadata();
        let notes = 0..file.reserve_sections(SectionKind::Note).end;
        let tables = Tables::reserve(file, dynamic);
        let read_only = file.reserve_sections(SectionKind::ReadOnly);
        let read_only_end = file.writer.reserved_len() as u64;
        let code = file.reserve_sections(SectionKind::Code);
        file.writer.reserve_dynamic_section_index();
        let tags = file.writer.reserve_dynamic(DYNAMIC_TAGS) as u64..file.writer.reserved_len() as u64;
        let got = (!dynamic.got.is_empty()).then(|| {
            let zeros = vec![0; GOT_ENTRY_SIZE as usize * dynamic.got.len()];
            file.reserve(".got", SectionKind::Data, GOT_ENTRY_SIZE, zeros.into())
        });
        file.reserve_sections(SectionKind::Data);
        let writable = code.end..file.reserve_sections(SectionKind::Zero).end;
        let unloaded = file.reserve_sections(SectionKind::Unloaded);
        file.reserve_tail(|symbol| !is_exported(symbol) && symbol.section.is_some());
        Self { notes, tables, read_only, read_only_end, code, tags, got, writable, unloaded }
    }

    /// Each segment lies one page further from its offset than the one before, so the file needs no padding.
    fn assign_addresses(&self, file: &mut File<'_>) -> Segments {
        let loaded = &mut file.placed[..self.writable.end];
        let page = loaded.iter().fold(PAGE, |page, placed| page.max(placed.header.sh_addralign));
        for placed in &mut loaded[..self.read_only.end] {
            placed.header.sh_addr = placed.header.sh_offset;
        }
        let read_only = segment(PT_LOAD, PF_R, 0..self.read_only_end, 0, page);

        let code_start = loaded[self.code.start].header.sh_offset;
        let mut code = segment(PT_LOAD, PF_R | PF_X, code_start..code_start, page, page);
        extend(&mut code, &mut loaded[self.code.clone()]);

        let mut writable = segment(PT_LOAD, PF_R | PF_W, self.tags.clone(), 2 * page, page);
        extend(&mut writable, &mut loaded[self.writable.clone()]);

        let tags = segment(PT_DYNAMIC, PF_R | PF_W, self.tags.clone(), 2 * page, 8);
        let tags_address = tags.p_vaddr;
        let notes = match &loaded[self.notes.clone()] {
            [] => segment(PT_NULL, 0, 0..0, 0, 0),
            all @ [first, ..] => {
                let last = &all[all.len() - 1].header;
                segment(PT_NOTE, PF_R, first.header.sh_offset..last.sh_offset + last.sh_size, 0, 4)
            }
        };
        let table_start = size_of::<FileHeader64<LittleEndian>>() as u64;
        let table_size = u64::from(SEGMENTS) * size_of::<ProgramHeader64<LittleEndian>>() as u64;
        let table = segment(PT_PHDR, PF_R, table_start..table_start + table_size, 0, 8);
        Segments { headers: vec![table, read_only, code, writable, tags, notes], tags_address }
    }

    fn write(&self, mut file: File<'_>, dynamic: &Dynamic, segments: &Segments, relocations: &[Rel]) {
        let before_tags = self.read_only.start..self.code.end;
        let after_tags = self.writable.start..self.unloaded.end;

        file.write_header(ET_DYN);
        file.writer.write_align_program_headers();
        segments.headers.iter().for_each(|header| file.writer.write_program_header(header));
        file.write_contents(self.notes.clone());
        self.tables.write(&mut file, dynamic, relocations);
        file.write_contents(before_tags.clone());
        self.tables.write_tags(&mut file);
        file.write_contents(after_tags.clone());
        file.write_tail();

        file.write_section_headers(self.notes.clone());
        self.tables.write_section_headers(&mut file);
        file.write_section_headers(before_tags);
        file.writer.write_dynamic_section_header(segments.tags_address);
        file.write_section_headers(after_tags);
        file.finish();
    }
}

/// A segment of these bytes of the file, whose address is `shift` above their offset.
fn segment(p_type: u32, p_flags: u32, bytes: Range<u64>, shift: u64, p_align: u64) -> ProgramHeader {
    let address = bytes.start + shift;
    let size = bytes.end - bytes.start;
    let p_offset = bytes.start;
    ProgramHeader {
        p_type,
        p_flags,
        p_offset,
        p_vaddr: address,
        p_paddr: address,
        p_filesz: size,
        p_memsz: size,
        p_align,
    }
}

/// Makes the segment hold the sections that follow it, and gives them their addresses.
fn extend(segment: &mut ProgramHeader, sections: &mut [Placed<'_>]) {
    for Placed { header, .. } in sections {
        if header.sh_type == SHT_NOBITS {
            header.sh_addr = (segment.p_vaddr + segment.p_memsz).next_multiple_of(header.sh_addralign);
        } else {
            let start = header.sh_offset - segment.p_offset;
            header.sh_addr = segment.p_vaddr + start;
            segment.p_filesz = start + header.sh_size;
        }
        segment.p_memsz = header.sh_addr + header.sh_size - segment.p_vaddr;
    }
}

impl Tables {
    fn reserve(file: &mut File<'_>, dynamic: &Dynamic) -> Self {
        let object = file.object;
        let writer = &mut file.writer;
        writer.reserve_null_dynamic_symbol_index();
        let mut names = Vec::with_capacity(dynamic.symbols.len());
        for &id in &dynamic.symbols {
            writer.reserve_dynamic_symbol_index();
            names.push(writer.add_dynamic_string(elf_name(&object[id].name)));
        }
        let symbol_section = writer.reserve_dynsym_section_index();
        let symbols = writer.reserve_dynsym() as u64;
        // The hash table has a bucket for each symbol.
        let count = writer.dynamic_symbol_count();
        writer.reserve_hash_section_index();
        let hash = writer.reserve_hash(count, count) as u64;
        writer.require_dynstr();
        writer.reserve_dynstr_section_index();
        let strings = writer.reserve_dynstr() as u64;
        // The writer merges names that end alike. Each still gets room of its own, so that the addresses in the
        // code depend only on the names' lengths.
        let unmerged: usize = dynamic.symbols.iter().map(|&id| object[id].name.len() + 1).sum();
        writer.reserve_until(strings as usize + 1 + unmerged);
        let relocations = (dynamic.relocation_count != 0).then(|| {
            writer.reserve_section_index();
            let offset = writer.reserve_relocations(dynamic.relocation_count, true) as u64;
            SectionHeader {
                name: Some(writer.add_section_name(b".rela.dyn")),
                sh_type: SHT_RELA,
                sh_flags: SHF_ALLOC.into(),
                sh_addr: offset,
                sh_offset: offset,
                sh_size: RELOCATION_SIZE * dynamic.relocation_count as u64,
                sh_link: symbol_section.0,
                sh_info: 0,
                sh_addralign: 8,
                sh_entsize: RELOCATION_SIZE,
            }
        });
        Self { names, symbols, hash, strings, relocations }
    }

    fn write(&self, file: &mut File<'_>, dynamic: &Dynamic, relocations: &[Rel]) {
        let object = file.object;
        file.writer.write_null_dynamic_symbol();
        for (&id, &name) in dynamic.symbols.iter().zip(&self.names) {
            let symbol = file.symbol(name, &object[id], exported_binding(&object[id]));
            file.writer.write_dynamic_symbol(&symbol);
        }
        let count = file.writer.dynamic_symbol_count();
        file.writer.write_hash(count, count, |index| {
            let id = dynamic.symbols[index.checked_sub(1)? as usize];
            Some(hash(elf_name(&object[id].name)))
        });
        file.writer.write_dynstr();
        if let Some(table) = &self.relocations {
            file.writer.pad_until(table.sh_offset as usize);
        }
        relocations.iter().for_each(|relocation| file.writer.write_relocation(true, relocation));
    }

    fn write_tags(&self, file: &mut File<'_>) {
        let mut tags = vec![
            (DT_SYMTAB, self.symbols),
            (DT_SYMENT, SYMBOL_SIZE),
            (DT_STRTAB, self.strings),
            (DT_STRSZ, file.writer.dynstr_len() as u64),
            (DT_HASH, self.hash),
        ];
        if let Some(table) = &self.relocations {
            tags.extend([
                (DT_RELA, table.sh_addr),
                (DT_RELASZ, table.sh_size),
                (DT_RELAENT, RELOCATION_SIZE),
            ]);
        }
        tags.resize(DYNAMIC_TAGS, (DT_NULL, 0));
        file.writer.write_align_dynamic();
        tags.into_iter().for_each(|(tag, value)| file.writer.write_dynamic(tag, value));
    }

    fn write_section_headers(&self, file: &mut File<'_>) {
        // Only the null symbol is local.
        file.writer.write_dynsym_section_header(self.symbols, 1);
        file.writer.write_hash_section_header(self.hash);
        file.writer.write_dynstr_section_header(self.strings);
        if let Some(header) = &self.relocations {
            file.writer.write_section_header(header);
        }
    }
}
