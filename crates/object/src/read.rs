//! Reads relocatable and linked code objects, whoever wrote them.

use object::LittleEndian as LE;
use object::elf::*;
use object::read::elf::{FileHeader, Rela, SectionHeader, SectionTable, Sym};
use wavesmith_isa::Os;
use wavesmith_isa::Target;
use wavesmith_support::{Budget, MAX_OBJECT_BYTES, MAX_ZERO_BYTES, zeros_too_large};

use crate::elf::{
    ABI_VERSION_BIAS, ELFOSABI_AMDGPU_HSA, ELFOSABI_AMDGPU_MESA3D, ELFOSABI_AMDGPU_PAL, NOTE_OWNER,
    NT_AMDGPU_METADATA, SHN_AMDGPU_LDS,
};
use crate::{
    Binding, Error, Metadata, Object, Relocation, RelocationKind, SectionId, SectionKind, Symbol, SymbolId,
    SymbolKind, Visibility,
};

type Header = FileHeader64<LE>;

impl From<object::Error> for Error {
    fn from(error: object::Error) -> Self {
        Self::Damaged(error.to_string().to_lowercase())
    }
}

struct Reader<'a> {
    bytes: &'a [u8],
    table: SectionTable<'a, Header>,
    object: Object,
    /// Our id of each of the file's sections.
    sections: Vec<SectionId>,
    name_bytes: Budget<MAX_OBJECT_BYTES>,
}

impl Object {
    /// The target has its default wave size; each kernel's descriptor gives the real one.
    pub fn read(bytes: &[u8]) -> Result<Self, Error> {
        if bytes.starts_with(&ELFMAG) && bytes.len() < size_of::<Header>() {
            return Err(Error::Truncated(bytes.len(), size_of::<Header>() as u64));
        }
        let header = Header::parse(bytes)
            .ok()
            .filter(|header| header.is_little_endian() && header.e_machine(LE) == EM_AMDGPU);
        let header = header.ok_or(Error::NotCodeObject)?;
        let table_size = u64::from(header.e_shnum(LE)) * u64::from(header.e_shentsize(LE));
        let end = header.e_shoff(LE).saturating_add(table_size);
        if end > bytes.len() as u64 {
            return Err(Error::Truncated(bytes.len(), end));
        }
        let (os, version) = match header.e_ident.os_abi {
            ELFOSABI_AMDGPU_HSA => (Os::Hsa, header.e_ident.abi_version.saturating_add(ABI_VERSION_BIAS)),
            ELFOSABI_AMDGPU_PAL => (Os::Pal, Self::DEFAULT_VERSION),
            ELFOSABI_AMDGPU_MESA3D => (Os::Mesa, Self::DEFAULT_VERSION),
            _ => (Os::None, Self::DEFAULT_VERSION),
        };
        if !(4..=6).contains(&version) {
            return Err(Error::Unsupported(format!("code object version {version}")));
        }
        let target =
            Target::from_elf_flags(header.e_flags(LE)).map_err(|error| Error::Damaged(error.to_string()))?;
        let object = Self { linked: header.e_type(LE) != ET_REL, ..Self::new(target, os, version) };
        let mut reader = Reader {
            bytes,
            table: header.sections(LE, bytes)?,
            object,
            sections: Vec::new(),
            name_bytes: Budget::default(),
        };
        reader.check_sizes()?;
        reader.read_sections()?;
        let mut symbols = reader.read_symbols(SHT_SYMTAB)?;
        if reader.object.linked {
            symbols = reader.read_symbols(SHT_DYNSYM)?;
        }
        reader.read_relocations(&symbols)?;
        Ok(reader.object)
    }
}

impl Reader<'_> {
    /// Each section is copied, so those of a small file must not all claim the same bytes.
    fn check_sizes(&self) -> Result<(), Error> {
        let mut left = self.bytes.len();
        let mut zeros = Budget::<MAX_ZERO_BYTES>::default();
        for header in self.table.iter().filter(|header| header.sh_type(LE) != SHT_NULL) {
            let size = header.data(LE, self.bytes)?.len();
            left = left.checked_sub(size).ok_or_else(|| Error::Damaged("its sections overlap".into()))?;
            if header.sh_type(LE) == SHT_NOBITS && !zeros.spend(header.sh_size(LE)) {
                return Err(Error::TooLarge(zeros_too_large()));
            }
        }
        Ok(())
    }

    /// Any number of sections and symbols can share one long name.
    fn name(&mut self, bytes: &[u8]) -> Result<String, Error> {
        if !self.name_bytes.spend(bytes.len() as u64) {
            return Err(Error::TooLarge(format!("its names take more than {} MiB", MAX_OBJECT_BYTES >> 20)));
        }
        Ok(String::from_utf8_lossy(bytes).into_owned())
    }

    fn read_sections(&mut self) -> Result<(), Error> {
        for header in self.table.iter() {
            let flags = header.sh_flags(LE) as u32;
            let kind = match header.sh_type(LE) {
                SHT_PROGBITS if flags & SHF_EXECINSTR != 0 => Some(SectionKind::Code),
                SHT_PROGBITS if flags & SHF_ALLOC == 0 => Some(SectionKind::Unloaded),
                SHT_PROGBITS | SHT_INIT_ARRAY | SHT_FINI_ARRAY if flags & SHF_WRITE != 0 => {
                    Some(SectionKind::Data)
                }
                SHT_PROGBITS => Some(SectionKind::ReadOnly),
                SHT_NOBITS => Some(SectionKind::Zero),
                SHT_NOTE => (!self.read_metadata(header)?).then_some(SectionKind::Note),
                _ => None,
            };
            let Some(kind) = kind else {
                self.sections.push(SectionId::NONE);
                continue;
            };
            let name = self.name(self.table.section_name(LE, header)?)?;
            let mut id = self.object.section_named(&name, kind);
            if self.sections.contains(&id) {
                id = SectionId::new(self.object.sections.len());
                self.object.sections.push(crate::Section::new(name, kind));
            }
            self.sections.push(id);
            let section = &mut self.object[id];
            if kind == SectionKind::Zero && section.kind != kind {
                return Err(Error::Damaged(format!("{} has no contents in the file", section.name)));
            }
            section.address = header.sh_addr(LE);
            section.align = header.sh_addralign(LE).max(1);
            section.bytes = header.data(LE, self.bytes)?.to_vec();
            section.zeros = if kind == SectionKind::Zero { header.sh_size(LE) } else { 0 };
        }
        Ok(())
    }

    /// Whether the section holds the metadata.
    fn read_metadata(&mut self, header: &SectionHeader64<LE>) -> Result<bool, Error> {
        let Some(mut notes) = header.notes(LE, self.bytes)? else { return Ok(false) };
        while let Some(note) = notes.next()? {
            if note.name() == NOTE_OWNER && note.n_type(LE) == NT_AMDGPU_METADATA {
                self.object.metadata = Metadata::Encoded(note.desc().to_vec());
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Adds the symbols of one table that are not known yet, and gives our id of each entry.
    fn read_symbols(&mut self, kind: u32) -> Result<Vec<SymbolId>, Error> {
        let table = self.table.symbols(LE, self.bytes, kind)?;
        let exported =
            self.object.symbols.iter().enumerate().filter(|(_, symbol)| symbol.binding != Binding::Local);
        let known: std::collections::BTreeMap<_, _> =
            exported.map(|(index, symbol)| (symbol.name.clone(), index)).collect();
        let mut ids = vec![SymbolId::NONE];
        for entry in table.iter().skip(1) {
            let name = self.name(table.symbol_name(LE, entry)?)?;
            if let Some(&index) = known.get(&name) {
                ids.push(SymbolId::new(index));
                continue;
            }
            let section = match entry.st_shndx(LE) {
                SHN_UNDEF => SectionId::NONE,
                SHN_AMDGPU_LDS => SectionId::LDS,
                index => self
                    .sections
                    .get(usize::from(index))
                    .copied()
                    .filter(|id| id.is_some())
                    .unwrap_or(SectionId::ABSOLUTE),
            };
            let start = self.object.sections.get(section.index()).map_or(0, |section| section.address);
            ids.push(SymbolId::new(self.object.symbols.len()));
            self.object.symbols.push(Symbol {
                name,
                section,
                offset: entry.st_value(LE).wrapping_sub(start),
                size: entry.st_size(LE),
                kind: match entry.st_type() {
                    STT_OBJECT => SymbolKind::Object,
                    STT_FUNC => SymbolKind::Function,
                    STT_SECTION => SymbolKind::Section,
                    _ => SymbolKind::None,
                },
                binding: match entry.st_bind() {
                    STB_LOCAL => Binding::Local,
                    STB_WEAK => Binding::Weak,
                    _ => Binding::Global,
                },
                visibility: match entry.st_visibility() {
                    STV_DEFAULT => Visibility::Default,
                    STV_PROTECTED => Visibility::Protected,
                    _ => Visibility::Hidden,
                },
            });
        }
        Ok(ids)
    }

    fn read_relocations(&mut self, symbols: &[SymbolId]) -> Result<(), Error> {
        let damaged = || Error::Damaged("a relocation names no symbol or lies in no section".into());
        for header in self.table.iter() {
            let (entries, addends_in_place) =
                match (header.rela(LE, self.bytes)?, header.rel(LE, self.bytes)?) {
                    (Some((entries, _)), _) => (entries.to_vec(), false),
                    (_, Some((entries, _))) => (entries.iter().map(|&entry| entry.into()).collect(), true),
                    _ => continue,
                };
            if self.object.linked && header.sh_flags(LE) as u32 & SHF_ALLOC == 0 {
                continue;
            }
            for entry in entries.iter().filter(|entry| entry.r_type(LE, false) != 0) {
                let number = entry.r_type(LE, false);
                let place = entry.r_offset(LE);
                let kind = RelocationKind::ALL.into_iter().find(|&kind| kind as u32 == number);
                let kind = kind.ok_or_else(|| Error::Unsupported(format!("relocation type {number}")))?;
                let symbol = symbols.get(entry.r_sym(LE, false) as usize).copied();
                let symbol = symbol
                    .filter(|id| id.is_some() || (self.object.linked && kind == RelocationKind::Relative64));
                let section = if self.object.linked {
                    let mut loaded = self
                        .object
                        .sections
                        .iter_mut()
                        .filter(|section| section.kind != SectionKind::Unloaded);
                    loaded.find(|section| place.wrapping_sub(section.address) < section.size())
                } else {
                    let id = self.sections.get(header.sh_info(LE) as usize);
                    id.and_then(|id| self.object.sections.get_mut(id.index()))
                };
                let (section, symbol) = section.zip(symbol).ok_or_else(damaged)?;
                let offset = place.wrapping_sub(section.address);
                let mut addend = entry.r_addend(LE);
                if addends_in_place {
                    let field = section
                        .bytes
                        .get_mut(offset as usize..)
                        .and_then(|rest| rest.get_mut(..kind.width()));
                    let field = field.ok_or_else(damaged)?;
                    let sign = i64::from(field[field.len() - 1] as i8 >> 7);
                    addend = field.iter().rfold(sign, |high, &low| high << 8 | i64::from(low));
                    field.fill(0);
                }
                section.relocations.push(Relocation { offset, kind, symbol, addend });
            }
        }
        Ok(())
    }
}
