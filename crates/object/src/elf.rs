//! The parts of an ELF file that relocatable and linked objects share.

use wavesmith_isa::Os;

use object::elf::*;

use crate::{Binding, Object, Section, SectionId, SectionKind, Symbol};

pub const HEADER_SIZE: usize = 64;
pub const SEGMENT_HEADER_SIZE: usize = 56;
pub const SECTION_HEADER_SIZE: usize = 64;
/// Of a symbol, and of a relocation.
pub const ENTRY_SIZE: usize = 24;
pub const NOTE_OWNER: &[u8] = b"AMDGPU";
pub const NT_AMDGPU_METADATA: u32 = 32;
/// The ELF ABI version of an HSA code object is its own version less this.
pub const ABI_VERSION_BIAS: u8 = 2;

/// Appends integers in little-endian order, each in the width of its type.
macro_rules! put {
    ($out:expr; $($value:expr),+ $(,)?) => {{ $($out.extend_from_slice(&$value.to_le_bytes());)+ }};
}
pub(crate) use put;

#[derive(Clone, Copy, Default)]
pub struct SectionHeader {
    pub name: u32,
    pub kind: u32,
    pub flags: u32,
    pub address: u64,
    pub offset: u64,
    pub size: u64,
    pub link: u32,
    pub info: u32,
    pub align: u64,
    pub entry_size: u64,
}

impl SectionHeader {
    pub fn new(kind: u32, flags: u32, align: u64) -> Self {
        let entry_size = match kind {
            SHT_SYMTAB | SHT_DYNSYM | SHT_RELA => ENTRY_SIZE as u64,
            SHT_REL => size_of::<Rel64<object::LittleEndian>>() as u64,
            SHT_DYNAMIC => 16,
            SHT_HASH => 4,
            _ => 0,
        };
        Self { kind, flags, align: align.max(1), entry_size, ..Self::default() }
    }

    pub fn of(section: &Section) -> Self {
        let (kind, flags) = match section.kind {
            SectionKind::Code => (SHT_PROGBITS, SHF_ALLOC | SHF_EXECINSTR),
            SectionKind::ReadOnly => (SHT_PROGBITS, SHF_ALLOC),
            SectionKind::Data => (SHT_PROGBITS, SHF_ALLOC | SHF_WRITE),
            SectionKind::Zero => (SHT_NOBITS, SHF_ALLOC | SHF_WRITE),
            SectionKind::Note => (SHT_NOTE, SHF_ALLOC),
            SectionKind::Unloaded => (SHT_PROGBITS, 0),
        };
        Self { size: section.zeros, ..Self::new(kind, flags, section.align) }
    }
}

pub struct Strings(pub Vec<u8>);

impl Strings {
    pub fn new() -> Self {
        let mut bytes = Vec::with_capacity(256);
        bytes.push(0);
        Self(bytes)
    }

    pub fn add(&mut self, text: &str) -> u32 {
        self.0.extend_from_slice(text.as_bytes());
        self.0.push(0);
        (self.0.len() - text.len() - 1) as u32
    }
}

/// A file being written: room for its headers, then its sections in order.
pub struct File {
    pub bytes: Vec<u8>,
    pub headers: Vec<SectionHeader>,
    /// The names of sections and of the symbols in `.symtab`.
    pub strings: Strings,
    /// The header of each of the object's sections, or 0 if it is left out.
    pub header_of: Vec<usize>,
}

impl File {
    pub fn new(object: &Object, segments: usize) -> Self {
        let contents: usize = object.sections.iter().map(|section| section.bytes.len()).sum();
        let mut bytes = Vec::with_capacity(contents + 4096 + 512 * object.symbols.len());
        bytes.resize(HEADER_SIZE + segments * SEGMENT_HEADER_SIZE, 0);
        let mut headers = Vec::with_capacity(16);
        headers.push(SectionHeader::default());
        Self { bytes, headers, strings: Strings::new(), header_of: vec![0; object.sections.len()] }
    }

    /// Appends a section and gives its index. The header's size counts zeros beyond `contents`.
    pub fn add(&mut self, name: &str, mut header: SectionHeader, contents: &[u8]) -> usize {
        self.bytes.resize(self.bytes.len().next_multiple_of(header.align as usize), 0);
        header.name = self.strings.add(name);
        header.offset = self.bytes.len() as u64;
        header.size += contents.len() as u64;
        self.bytes.extend_from_slice(contents);
        self.headers.push(header);
        self.headers.len() - 1
    }

    pub fn contents(&mut self, index: usize) -> &mut [u8] {
        let header = &self.headers[index];
        &mut self.bytes[header.offset as usize..][..header.size as usize]
    }

    /// Appends the object's sections of one kind, except empty ones that hold no symbol.
    pub fn add_sections(&mut self, object: &Object, kind: SectionKind) {
        for (index, section) in object.sections.iter().enumerate().filter(|(_, section)| section.kind == kind)
        {
            if section.size() != 0
                || index == 0
                || object.symbols.iter().any(|symbol| symbol.section.index() == index)
            {
                self.header_of[index] = self.add(&section.name, SectionHeader::of(section), &section.bytes);
            }
        }
    }

    pub fn add_metadata(&mut self, object: &Object) {
        let Some(metadata) = object.metadata_bytes() else { return };
        let mut note = Vec::with_capacity(metadata.len() + 24);
        put!(note; NOTE_OWNER.len() as u32 + 1, metadata.len() as u32, NT_AMDGPU_METADATA);
        note.extend_from_slice(NOTE_OWNER);
        note.extend_from_slice(&[0; 2]);
        note.extend_from_slice(&metadata);
        note.resize(note.len().next_multiple_of(4), 0);
        self.add(".note", SectionHeader::new(SHT_NOTE, SHF_ALLOC, 4), &note);
    }

    pub fn address_of(&self, symbol: &Symbol) -> u64 {
        let section = self.header_of.get(symbol.section.index());
        section.map_or(0, |&index| self.headers[index].address).wrapping_add(symbol.offset)
    }

    pub fn put_symbol(&self, out: &mut Vec<u8>, name: u32, symbol: &Symbol, binding: Binding) {
        let section = match symbol.section {
            SectionId::NONE => SHN_UNDEF,
            SectionId::ABSOLUTE => SHN_ABS,
            SectionId::LDS => SHN_AMDGPU_LDS,
            section => self.header_of[section.index()] as u16,
        };
        let info = (binding as u8) << 4 | symbol.kind as u8;
        put!(out; name, info, symbol.visibility as u8, section, self.address_of(symbol), symbol.size);
    }

    /// Appends `.symtab`, with local symbols first, and gives each symbol's index there.
    pub fn add_symbol_table(&mut self, object: &Object, is_local: impl Fn(&Symbol) -> bool) -> Vec<u32> {
        let mut table = Vec::with_capacity(ENTRY_SIZE * (object.symbols.len() + 1));
        table.resize(ENTRY_SIZE, 0);
        let mut indices = vec![0; object.symbols.len()];
        let mut first_global = 0;
        for wants_local in [true, false] {
            first_global = (table.len() / ENTRY_SIZE) as u32;
            for (index, symbol) in
                indices.iter_mut().zip(&object.symbols).filter(|(_, s)| is_local(s) == wants_local)
            {
                *index = (table.len() / ENTRY_SIZE) as u32;
                let binding = match symbol.binding {
                    _ if wants_local => Binding::Local,
                    Binding::Local => Binding::Global,
                    binding => binding,
                };
                let name = self.strings.add(&symbol.name);
                self.put_symbol(&mut table, name, symbol, binding);
            }
        }
        self.add(
            ".symtab",
            SectionHeader { info: first_global, ..SectionHeader::new(SHT_SYMTAB, 0, 8) },
            &table,
        );
        indices
    }

    /// Adds the string table and every header.
    pub fn finish(mut self, object: &Object, file_type: u16, segments: &[u8]) -> Vec<u8> {
        let strings = self.add(".strtab", SectionHeader::new(SHT_STRTAB, 0, 1), &[]);
        self.headers[strings].size = self.strings.0.len() as u64;
        let mut bytes = self.bytes;
        bytes.extend_from_slice(&self.strings.0);
        bytes.resize(bytes.len().next_multiple_of(8), 0);
        let table = bytes.len() as u64;
        for header in &self.headers {
            let link = if header.kind == SHT_SYMTAB { strings as u32 } else { header.link };
            put!(bytes; header.name, header.kind, u64::from(header.flags), header.address, header.offset);
            put!(bytes; header.size, link, header.info, header.align, header.entry_size);
        }
        let (os, abi_version) = match object.os {
            Os::Hsa => (ELFOSABI_AMDGPU_HSA, object.version - ABI_VERSION_BIAS),
            Os::Pal => (ELFOSABI_AMDGPU_PAL, 0),
            Os::Mesa => (ELFOSABI_AMDGPU_MESA3D, 0),
            Os::None => (ELFOSABI_NONE, 0),
        };
        let (segment_table, segment_size) =
            if segments.is_empty() { (0, 0) } else { (HEADER_SIZE, SEGMENT_HEADER_SIZE) };
        let mut start = Vec::with_capacity(HEADER_SIZE + segments.len());
        start.extend_from_slice(&ELFMAG);
        put!(start; ELFCLASS64, ELFDATA2LSB, EV_CURRENT, os, u64::from(abi_version));
        put!(start; file_type, EM_AMDGPU, u32::from(EV_CURRENT), 0u64, segment_table as u64, table);
        put!(start; object.target.elf_flags(), HEADER_SIZE as u16, segment_size as u16);
        put!(start; (segments.len() / SEGMENT_HEADER_SIZE) as u16, SECTION_HEADER_SIZE as u16);
        put!(start; self.headers.len() as u16, strings as u16);
        start.extend_from_slice(segments);
        bytes[..start.len()].copy_from_slice(&start);
        bytes
    }
}

pub const SHN_AMDGPU_LDS: u16 = 0xff00;
pub const ELFOSABI_AMDGPU_HSA: u8 = 64;
pub const ELFOSABI_AMDGPU_PAL: u8 = 65;
pub const ELFOSABI_AMDGPU_MESA3D: u8 = 66;

impl SectionId {
    /// LDS that the driver places. Such a symbol's offset is its alignment.
    pub const LDS: Self = Self(u32::MAX - 2);
}
