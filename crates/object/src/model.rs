//! An object file in memory: sections, symbols, relocations and metadata.

use std::borrow::Cow;

use wavesmith_isa::{Os, Target};
use wavesmith_support::id;

use crate::{Document, Error, KernelDescriptor, KernelMetadata, Metadata};

id! {
    pub struct SectionId = "section"
}
id! {
    pub struct SymbolId = "symbol"
}

#[derive(Clone, Debug)]
pub struct Object {
    pub target: Target,
    pub os: Os,
    /// The code object version: 4, 5 or 6.
    pub version: u8,
    /// The first two are always `.text` and `.rodata`. Empty sections are not written.
    pub sections: Vec<Section>,
    pub symbols: Vec<Symbol>,
    pub metadata: Metadata,
    /// Whether it was read from a linked file, so that sections have addresses and the relocations
    /// are the dynamic ones.
    pub linked: bool,
    /// Comments for a listing, each with the offset in `.text` that it precedes, in order. No file holds them.
    pub remarks: Vec<(u64, &'static str)>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SectionKind {
    Code,
    ReadOnly,
    Data,
    /// Writable zeros that take no room in the file.
    Zero,
    /// Notes other than the metadata.
    Note,
    /// Not loaded, such as debug information or `.AMDGPU.config`.
    Unloaded,
}

#[derive(Clone, Debug)]
pub struct Section {
    pub name: Cow<'static, str>,
    pub kind: SectionKind,
    pub align: u64,
    pub bytes: Vec<u8>,
    /// The size of a [`SectionKind::Zero`] section, which has no bytes.
    pub zeros: u64,
    /// Where it is loaded, if the object is linked.
    pub address: u64,
    pub relocations: Vec<Relocation>,
}

impl Section {
    pub fn new(name: impl Into<Cow<'static, str>>, kind: SectionKind) -> Self {
        let align = if kind == SectionKind::Code { 4 } else { 1 };
        Self {
            name: name.into(),
            kind,
            align,
            bytes: Vec::new(),
            zeros: 0,
            address: 0,
            relocations: Vec::new(),
        }
    }

    pub fn size(&self) -> u64 {
        self.bytes.len() as u64 + self.zeros
    }

    /// Pads to a multiple of `align`, with `s_nop 0` in code as `llvm-mc` does, and gives the size.
    pub fn pad_to(&mut self, align: u64) -> u64 {
        const S_NOP_0: u32 = 0xbf80_0000;
        self.align = self.align.max(align);
        let end = self.size().next_multiple_of(align.max(1));
        if self.kind == SectionKind::Code {
            self.grow_to(self.size().next_multiple_of(4).min(end));
            let words = (end - self.size()) as usize / 4;
            self.bytes.extend(std::iter::repeat_n(S_NOP_0.to_le_bytes(), words).flatten());
        }
        self.grow_to(end);
        end
    }

    /// Appends zeros up to `size`.
    pub fn grow_to(&mut self, size: u64) {
        if self.kind == SectionKind::Zero { self.zeros = size } else { self.bytes.resize(size as usize, 0) }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Symbol {
    pub name: String,
    /// None for an undefined symbol; [`SectionId::ABSOLUTE`] for a plain number.
    pub section: SectionId,
    /// The offset in its section, in linked objects too.
    pub offset: u64,
    pub size: u64,
    pub kind: SymbolKind,
    pub binding: Binding,
    pub visibility: Visibility,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum SymbolKind {
    #[default]
    None = 0,
    Object = 1,
    Function = 2,
    Section = 3,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Binding {
    Local = 0,
    #[default]
    Global = 1,
    Weak = 2,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Visibility {
    #[default]
    Default = 0,
    Hidden = 2,
    Protected = 3,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Relocation {
    pub offset: u64,
    pub kind: RelocationKind,
    /// None for [`RelocationKind::Relative64`].
    pub symbol: SymbolId,
    pub addend: i64,
}

impl Relocation {
    /// Whether the bytes that it fills lie within a section of this size.
    pub fn fits(&self, section_size: usize) -> bool {
        self.offset.saturating_add(self.kind.width() as u64) <= section_size as u64
    }
}

/// AMDGPUUsage's relocation types, with their numbers.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum RelocationKind {
    Abs32Lo = 1,
    Abs32Hi = 2,
    Abs64 = 3,
    Rel32 = 4,
    Rel64 = 5,
    Abs32 = 6,
    GotPcRel = 7,
    GotPcRel32Lo = 8,
    GotPcRel32Hi = 9,
    Rel32Lo = 10,
    Rel32Hi = 11,
    Relative64 = 13,
    Rel16 = 14,
}

impl RelocationKind {
    pub const ALL: [Self; 13] = {
        use RelocationKind::*;
        [
            Abs32Lo,
            Abs32Hi,
            Abs64,
            Rel32,
            Rel64,
            Abs32,
            GotPcRel,
            GotPcRel32Lo,
            GotPcRel32Hi,
            Rel32Lo,
            Rel32Hi,
            Relative64,
            Rel16,
        ]
    };

    /// The name that follows a symbol and `@` in assembly, where the kind has one.
    pub fn name(self) -> &'static str {
        match self {
            Self::Abs32Lo => "abs32@lo",
            Self::Abs32Hi => "abs32@hi",
            Self::Abs64 => "abs64",
            Self::Rel32 => "rel32",
            Self::Rel64 => "rel64",
            Self::Abs32 => "abs32",
            Self::GotPcRel => "gotpcrel",
            Self::GotPcRel32Lo => "gotpcrel32@lo",
            Self::GotPcRel32Hi => "gotpcrel32@hi",
            Self::Rel32Lo => "rel32@lo",
            Self::Rel32Hi => "rel32@hi",
            Self::Relative64 => "relative64",
            Self::Rel16 => "rel16",
        }
    }

    /// The number of bytes that it fills.
    pub fn width(self) -> usize {
        match self {
            Self::Abs64 | Self::Rel64 | Self::Relative64 => 8,
            Self::Rel16 => 2,
            _ => 4,
        }
    }
}

impl SectionId {
    pub const TEXT: Self = Self(0);
    pub const RODATA: Self = Self(1);
    pub const ABSOLUTE: Self = Self(u32::MAX - 1);
    /// LDS that the driver places. Such a symbol's offset is its alignment.
    pub const LDS: Self = Self(u32::MAX - 2);
}

impl Object {
    pub const DEFAULT_VERSION: u8 = 6;
    /// The hardware takes a kernel's address without its low byte.
    pub const KERNEL_ALIGN: u64 = 256;

    pub fn new(target: Target, os: Os, version: u8) -> Self {
        let sections =
            vec![Section::new(".text", SectionKind::Code), Section::new(".rodata", SectionKind::ReadOnly)];
        Self {
            target,
            os,
            version,
            sections,
            symbols: Vec::new(),
            metadata: Metadata::None,
            linked: false,
            remarks: Vec::new(),
        }
    }

    /// The triple and target id, as `.amdgcn_target` and the metadata give them.
    pub fn target_name(&self) -> String {
        let vendor = match self.os {
            Os::Hsa | Os::Pal => "amd",
            Os::Mesa => "mesa",
            Os::None => "unknown",
        };
        ["amdgcn-", vendor, "-", self.os.name(), "--", &self.target.id()].concat()
    }

    /// The metadata as MessagePack.
    pub fn metadata_bytes(&self) -> Option<Cow<'_, [u8]>> {
        self.metadata.encode(|| self.target_name(), self.version)
    }

    pub fn metadata_document(&self) -> Result<Option<Document>, Error> {
        self.metadata_bytes().map(|bytes| Document::decode(&bytes)).transpose()
    }

    /// The section of this name, which is added if it is new.
    pub fn section_named(&mut self, name: &str, kind: SectionKind) -> SectionId {
        SectionId::new(self.sections.iter().position(|section| section.name == name).unwrap_or_else(|| {
            self.sections.push(Section::new(name.to_owned(), kind));
            self.sections.len() - 1
        }))
    }

    /// Adds an undefined symbol, which relocations may name before it is defined.
    pub fn declare(&mut self, name: impl Into<String>, binding: Binding, visibility: Visibility) -> SymbolId {
        self.symbols.push(Symbol { name: name.into(), binding, visibility, ..Symbol::default() });
        SymbolId::new(self.symbols.len() - 1)
    }

    /// Searches all symbols.
    pub fn find_symbol(&self, name: &str) -> Option<SymbolId> {
        self.symbols.iter().position(|symbol| symbol.name == name).map(SymbolId::new)
    }

    pub fn define(&mut self, symbol: SymbolId, kind: SymbolKind, section: SectionId, offset: u64, size: u64) {
        let symbol = &mut self[symbol];
        symbol.kind = kind;
        symbol.section = section;
        symbol.offset = offset;
        symbol.size = size;
    }

    /// Appends a function to `.text` and gives its offset. The offsets of `relocations` count from it.
    pub fn add_function(
        &mut self,
        symbol: SymbolId,
        code: &[u8],
        align: u64,
        relocations: &[Relocation],
    ) -> u64 {
        let offset = self.add_data(symbol, SectionId::TEXT, code, code.len() as u64, align, relocations);
        self[symbol].kind = SymbolKind::Function;
        offset
    }

    /// Appends `bytes`, padded with zeros to `size`, and gives their offset. Some loaders expect the
    /// descriptors first in `.rodata`, so add every kernel before any constant.
    pub fn add_data(
        &mut self,
        symbol: SymbolId,
        section: SectionId,
        bytes: &[u8],
        size: u64,
        align: u64,
        relocations: &[Relocation],
    ) -> u64 {
        let data = &mut self[section];
        let offset = data.pad_to(align);
        data.bytes.extend_from_slice(bytes);
        data.grow_to(offset + size);
        data.relocations.extend(relocations.iter().map(|&r| Relocation { offset: offset + r.offset, ..r }));
        self.define(symbol, SymbolKind::Object, section, offset, size);
        offset
    }

    /// Makes a kernel of a function that was added with [`Self::KERNEL_ALIGN`]: appends its descriptor
    /// `NAME.kd`, whose symbol it gives, and its metadata.
    pub fn add_kernel(
        &mut self,
        code: SymbolId,
        descriptor: &KernelDescriptor,
        metadata: &KernelMetadata,
    ) -> SymbolId {
        let symbol = self.add_descriptor(code, SectionId::RODATA, descriptor);
        let name = &self.symbols[code.index()].name;
        self.metadata.kernels().push(name, descriptor, metadata, &self.target, self.version);
        symbol
    }

    /// What `.amdhsa_kernel` does: appends `NAME.kd`, with a relocation for the entry's offset.
    pub fn add_descriptor(
        &mut self,
        code: SymbolId,
        section: SectionId,
        descriptor: &KernelDescriptor,
    ) -> SymbolId {
        let Symbol { ref name, binding, visibility, .. } = self[code];
        let symbol = self.declare([name, ".kd"].concat(), binding, visibility);
        if visibility == Visibility::Default {
            self[code].visibility = Visibility::Protected;
        }
        let offset = KernelDescriptor::ENTRY_OFFSET as u64;
        let entry = Relocation { offset, kind: RelocationKind::Rel64, symbol: code, addend: offset as i64 };
        let bytes = KernelDescriptor { entry_offset: 0, ..*descriptor }.to_bytes();
        let size = KernelDescriptor::SIZE as u64;
        self.add_data(symbol, section, &bytes, size, size, &[entry]);
        symbol
    }

    /// A defined symbol's address in a linked object, or its offset otherwise.
    pub fn address_of(&self, symbol: &Symbol) -> u64 {
        self.sections
            .get(symbol.section.index())
            .map_or(0, |section| section.address)
            .wrapping_add(symbol.offset)
    }

    /// The name and descriptor of each kernel.
    pub fn kernels(&self) -> impl Iterator<Item = (&str, &Symbol, KernelDescriptor)> {
        self.symbols.iter().filter_map(|symbol| {
            let name = symbol.name.strip_suffix(".kd")?;
            let bytes = self.sections.get(symbol.section.index())?.bytes.get(symbol.offset as usize..)?;
            Some((name, symbol, KernelDescriptor::from_bytes(bytes.first_chunk()?)))
        })
    }
}

macro_rules! index_by {
    ($id:ty, $field:ident, $item:ty) => {
        impl std::ops::Index<$id> for Object {
            type Output = $item;

            fn index(&self, id: $id) -> &$item {
                &self.$field[id.index()]
            }
        }

        impl std::ops::IndexMut<$id> for Object {
            fn index_mut(&mut self, id: $id) -> &mut $item {
                &mut self.$field[id.index()]
            }
        }
    };
}

index_by!(SectionId, sections, Section);
index_by!(SymbolId, symbols, Symbol);
