//! What relocatable and linked files share: sections with contents, the symbol table and the file header.

use std::borrow::Cow;
use std::ops::Range;

use object::Endianness;
use object::elf::*;
use object::write::StringId;
use object::write::elf::{FileHeader, SectionHeader, SectionIndex, Sym, Writer};
use wavesmith_isa::Os;

use crate::elf::{
    ABI_VERSION_BIAS, ELFOSABI_AMDGPU_HSA, ELFOSABI_AMDGPU_MESA3D, ELFOSABI_AMDGPU_PAL, NOTE_OWNER,
    NT_AMDGPU_METADATA, SHN_AMDGPU_LDS,
};
use crate::model::{Binding, Object, SectionId, SectionKind, Symbol};

const NOTE_ALIGN: usize = 4;

/// A section that has been given its place in the file.
pub struct Placed<'a> {
    pub index: SectionIndex,
    pub header: SectionHeader,
    contents: Cow<'a, [u8]>,
}

/// A value to put into the finished file.
pub struct Patch {
    pub offset: u64,
    pub width: usize,
    pub value: i64,
}

impl Patch {
    pub fn apply(&self, file: &mut [u8]) {
        file[self.offset as usize..][..self.width].copy_from_slice(&self.value.to_le_bytes()[..self.width]);
    }
}

struct TableEntry<'a> {
    name: StringId,
    symbol: &'a Symbol,
    binding: Binding,
}

pub struct File<'a> {
    pub writer: Writer<'a>,
    pub object: &'a Object,
    /// In the order of the file. The tables that `writer` makes are not among them.
    pub placed: Vec<Placed<'a>>,
    /// Where in `placed` each of the object's sections is, unless it is left out.
    places: Vec<Option<usize>>,
    /// The entries of `.symtab`, the local ones first.
    symbols: Vec<TableEntry<'a>>,
}

/// A name as ELF can hold it, which ends at its first zero.
pub fn elf_name(name: &str) -> &[u8] {
    let bytes = name.as_bytes();
    &bytes[..memchr::memchr(0, bytes).unwrap_or(bytes.len())]
}

/// Reserving.
impl<'a> File<'a> {
    pub fn new(object: &'a Object, bytes: &'a mut Vec<u8>) -> Self {
        let mut writer = Writer::new(Endianness::Little, true, bytes);
        writer.reserve_file_header();
        let places = vec![None; object.sections.len()];
        Self { writer, object, placed: Vec::new(), places, symbols: Vec::new() }
    }

    /// Returns its position in `placed`.
    pub fn reserve(
        &mut self,
        name: &'a str,
        kind: SectionKind,
        align: u64,
        contents: Cow<'a, [u8]>,
    ) -> usize {
        let (sh_type, flags) = match kind {
            SectionKind::Code => (SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR),
            SectionKind::ReadOnly => (SHT_PROGBITS, SHF_ALLOC),
            SectionKind::Data => (SHT_PROGBITS, SHF_ALLOC | SHF_WRITE),
            SectionKind::Zero => (SHT_NOBITS, SHF_ALLOC | SHF_WRITE),
            SectionKind::Note => (SHT_NOTE, SHF_ALLOC),
            SectionKind::Unloaded => (SHT_PROGBITS, 0),
        };
        let header = SectionHeader {
            name: Some(self.writer.add_section_name(elf_name(name))),
            sh_type,
            sh_flags: flags.into(),
            sh_addr: 0,
            sh_offset: self.writer.reserve(contents.len(), align as usize) as u64,
            sh_size: contents.len() as u64,
            sh_link: 0,
            sh_info: 0,
            sh_addralign: align.max(1),
            sh_entsize: 0,
        };
        self.placed.push(Placed { index: self.writer.reserve_section_index(), header, contents });
        self.placed.len() - 1
    }

    /// Reserves the object's sections of one kind. An empty one is left out, unless it is `.text` or holds a symbol.
    pub fn reserve_sections(&mut self, kind: SectionKind) -> Range<usize> {
        let object = self.object;
        let start = self.placed.len();
        for (index, section) in object.sections.iter().enumerate() {
            let id = SectionId::new(index);
            let has_symbol = || object.symbols.iter().any(|symbol| symbol.section == id);
            if section.kind == kind && (section.size() != 0 || id == SectionId::TEXT || has_symbol()) {
                let place = self.reserve(&section.name, kind, section.align, Cow::Borrowed(&section.bytes));
                self.placed[place].header.sh_size = section.size();
                self.places[index] = Some(place);
            }
        }
        start..self.placed.len()
    }

    pub fn reserve_metadata(&mut self) {
        let Some(metadata) = self.object.metadata_bytes() else { return };
        let owner_size = NOTE_OWNER.len() + 1;
        let mut note = Vec::with_capacity(metadata.len() + 24);
        for word in [owner_size as u32, metadata.len() as u32, NT_AMDGPU_METADATA] {
            note.extend_from_slice(&word.to_le_bytes());
        }
        note.extend_from_slice(NOTE_OWNER);
        note.resize((note.len() + 1).next_multiple_of(NOTE_ALIGN), 0);
        note.extend_from_slice(&metadata);
        note.resize(note.len().next_multiple_of(NOTE_ALIGN), 0);
        self.reserve(".note", SectionKind::Note, NOTE_ALIGN as u64, note.into());
    }

    /// Reserves the symbol table, the string tables and the section headers, which end the file. Returns the
    /// index in the symbol table of each of the object's symbols.
    pub fn reserve_tail(&mut self, is_local: impl Fn(&Symbol) -> bool) -> Vec<u32> {
        let object = self.object;
        let mut indices = vec![0; object.symbols.len()];
        self.writer.reserve_null_symbol_index();
        for wants_local in [true, false] {
            for (index, symbol) in indices.iter_mut().zip(&object.symbols) {
                if is_local(symbol) != wants_local {
                    continue;
                }
                let binding = if wants_local { Binding::Local } else { exported_binding(symbol) };
                let name = self.writer.add_string(elf_name(&symbol.name));
                let section = self.section(symbol.section).map(|placed| placed.index);
                *index = self.writer.reserve_symbol_index(section).0;
                self.symbols.push(TableEntry { name, symbol, binding });
            }
        }
        let writer = &mut self.writer;
        writer.reserve_symtab_section_index();
        writer.reserve_symtab();
        if writer.symtab_shndx_needed() {
            writer.reserve_symtab_shndx_section_index();
            writer.reserve_symtab_shndx();
        }
        writer.reserve_strtab_section_index();
        writer.reserve_strtab();
        writer.reserve_shstrtab_section_index();
        writer.reserve_shstrtab();
        writer.reserve_section_headers();
        indices
    }

    pub fn section(&self, id: SectionId) -> Option<&Placed<'a>> {
        let place = (*self.places.get(id.index())?)?;
        Some(&self.placed[place])
    }

    pub fn address_of(&self, symbol: &Symbol) -> u64 {
        let start = self.section(symbol.section).map_or(0, |placed| placed.header.sh_addr);
        start.wrapping_add(symbol.offset)
    }
}

/// The binding of a symbol that other files can see.
pub fn exported_binding(symbol: &Symbol) -> Binding {
    if symbol.binding == Binding::Weak { Binding::Weak } else { Binding::Global }
}

/// Writing.
impl File<'_> {
    pub fn write_header(&mut self, e_type: u16) {
        let (os_abi, abi_version) = match self.object.os {
            Os::Hsa => (ELFOSABI_AMDGPU_HSA, self.object.version - ABI_VERSION_BIAS),
            Os::Pal => (ELFOSABI_AMDGPU_PAL, 0),
            Os::Mesa => (ELFOSABI_AMDGPU_MESA3D, 0),
            Os::None => (ELFOSABI_NONE, 0),
        };
        let e_flags = self.object.target.elf_flags();
        let header = FileHeader { os_abi, abi_version, e_type, e_machine: EM_AMDGPU, e_entry: 0, e_flags };
        self.writer.write_file_header(&header).expect("a vector can grow to any size that was reserved");
    }

    pub fn write_contents(&mut self, sections: Range<usize>) {
        for placed in &self.placed[sections] {
            self.writer.pad_until(placed.header.sh_offset as usize);
            self.writer.write(&placed.contents);
        }
    }

    pub fn write_section_headers(&mut self, sections: Range<usize>) {
        for placed in &self.placed[sections] {
            self.writer.write_section_header(&placed.header);
        }
    }

    pub fn symbol(&self, name: StringId, symbol: &Symbol, binding: Binding) -> Sym {
        Sym {
            name: Some(name),
            section: self.section(symbol.section).map(|placed| placed.index),
            st_info: (binding as u8) << 4 | symbol.kind as u8,
            st_other: symbol.visibility as u8,
            st_shndx: match symbol.section {
                SectionId::ABSOLUTE => SHN_ABS,
                SectionId::LDS => SHN_AMDGPU_LDS,
                _ => SHN_UNDEF,
            },
            st_value: self.address_of(symbol),
            st_size: symbol.size,
        }
    }

    /// Writes the tables that [`File::reserve_tail`] reserved, and the null section header.
    pub fn write_tail(&mut self) {
        self.writer.write_null_symbol();
        for entry in &self.symbols {
            let symbol = self.symbol(entry.name, entry.symbol, entry.binding);
            self.writer.write_symbol(&symbol);
        }
        self.writer.write_symtab_shndx();
        self.writer.write_strtab();
        self.writer.write_shstrtab();
        self.writer.write_null_section_header();
    }

    /// Writes the last section headers, and so ends the file.
    pub fn finish(mut self) {
        let locals = self.symbols.iter().take_while(|entry| entry.binding == Binding::Local).count();
        self.writer.write_symtab_section_header(1 + locals as u32);
        self.writer.write_symtab_shndx_section_header();
        self.writer.write_strtab_section_header();
        self.writer.write_shstrtab_section_header();
    }
}
