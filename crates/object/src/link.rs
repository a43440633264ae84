//! Links one object into the shared object that a runtime loads.
//!
//! The file has a read-only, an executable and a writable segment, in that order and each on its own
//! pages. Nothing preempts a symbol that is defined here, so only stored addresses and undefined
//! symbols need the loader.

use object::elf::*;

use crate::elf::{ENTRY_SIZE, File, SectionHeader, Strings, put};
use crate::{
    Binding, Error, Object, Relocation, RelocationKind, SectionId, SectionKind, Symbol, SymbolId, Visibility,
};

const PAGE: u64 = 0x1000;
const MAX_SEGMENTS: usize = 6;
const MAX_DYNAMIC_TAGS: usize = 9;

fn is_exported(symbol: &Symbol) -> bool {
    symbol.binding != Binding::Local && symbol.visibility != Visibility::Hidden
}

fn uses_got(kind: RelocationKind) -> bool {
    matches!(kind, RelocationKind::GotPcRel | RelocationKind::GotPcRel32Lo | RelocationKind::GotPcRel32Hi)
}

struct Linker<'a> {
    object: &'a Object,
    file: File,
    /// The symbols of `.dynsym` and of the global offset table, each sorted.
    dynamic_symbols: Vec<SymbolId>,
    got: Vec<SymbolId>,
    got_address: u64,
    dynamic_relocations: Vec<u8>,
    segments: Vec<u8>,
}

impl Object {
    pub fn write_hsaco(&self) -> Result<Vec<u8>, Error> {
        if self.linked {
            return Err(Error::Unsupported("linking a code object twice".into()));
        }
        if let Some(symbol) = self.symbols.iter().find(|symbol| symbol.section == SectionId::LDS) {
            return Err(Error::Unsupported(format!(
                "linking `{}`, which is LDS that a driver places,",
                symbol.name
            )));
        }
        let mut dynamic_symbols = Vec::new();
        let mut got = Vec::new();
        let mut stored_addresses = 0;
        for (index, symbol) in self.symbols.iter().enumerate() {
            dynamic_symbols
                .extend((is_exported(symbol) && symbol.section.is_some()).then_some(SymbolId::new(index)));
        }
        let loaded = self.sections.iter().filter(|section| section.kind != SectionKind::Unloaded);
        for relocation in loaded.flat_map(|section| &section.relocations) {
            let symbol = &self[relocation.symbol];
            if uses_got(relocation.kind) {
                got.push(relocation.symbol);
            } else if relocation.kind == RelocationKind::Abs64 {
                stored_addresses += usize::from(symbol.section != SectionId::ABSOLUTE);
            }
            if symbol.section.is_none() {
                if symbol.visibility != Visibility::Default
                    || !(uses_got(relocation.kind) || relocation.kind == RelocationKind::Abs64)
                {
                    return Err(Error::Undefined(symbol.name.clone()));
                }
                dynamic_symbols.push(relocation.symbol);
            }
        }
        for list in [&mut dynamic_symbols, &mut got] {
            list.sort_unstable();
            list.dedup();
        }
        let relocations =
            stored_addresses + got.iter().filter(|&&id| self[id].section != SectionId::ABSOLUTE).count();
        let file = File::new(self, MAX_SEGMENTS);
        let dynamic_relocations = Vec::new();
        let segments = Vec::with_capacity(512);
        Linker { object: self, file, dynamic_symbols, got, got_address: 0, dynamic_relocations, segments }
            .link(relocations)
    }
}

impl Linker<'_> {
    fn link(mut self, relocation_count: usize) -> Result<Vec<u8>, Error> {
        let object = self.object;
        let mut names = Strings::new();
        let name_offsets: Vec<u32> =
            self.dynamic_symbols.iter().map(|&id| names.add(&object[id].name)).collect();

        self.file.add_metadata(object);
        self.file.add_sections(object, SectionKind::Note);
        let symbols =
            self.reserve(".dynsym", SHT_DYNSYM, SHF_ALLOC, ENTRY_SIZE * (self.dynamic_symbols.len() + 1));
        let hash = self.file.add(".hash", SectionHeader::new(SHT_HASH, SHF_ALLOC, 4), &self.hash_table());
        let strings = self.file.add(".dynstr", SectionHeader::new(SHT_STRTAB, SHF_ALLOC, 1), &names.0);
        let relocations = (relocation_count != 0)
            .then(|| self.reserve(".rela.dyn", SHT_RELA, SHF_ALLOC, ENTRY_SIZE * relocation_count));
        self.file.add_sections(object, SectionKind::ReadOnly);
        let code = self.file.headers.len();
        self.file.add_sections(object, SectionKind::Code);
        let dynamic = self.reserve(".dynamic", SHT_DYNAMIC, SHF_ALLOC | SHF_WRITE, 16 * MAX_DYNAMIC_TAGS);
        let got = (!self.got.is_empty())
            .then(|| self.reserve(".got", SHT_PROGBITS, SHF_ALLOC | SHF_WRITE, 8 * self.got.len()));
        self.file.add_sections(object, SectionKind::Data);
        self.file.add_sections(object, SectionKind::Zero);
        self.place(code, dynamic, symbols);
        self.file.add_sections(object, SectionKind::Unloaded);

        self.relocate(got)?;
        let mut table = vec![0; ENTRY_SIZE];
        for (&id, name) in self.dynamic_symbols.iter().zip(name_offsets) {
            let binding = if object[id].binding == Binding::Weak { Binding::Weak } else { Binding::Global };
            self.file.put_symbol(&mut table, name, &object[id], binding);
        }
        self.file.contents(symbols).copy_from_slice(&table);
        let headers = &mut self.file.headers;
        headers[symbols].link = strings as u32;
        headers[symbols].info = 1;
        headers[hash].link = symbols as u32;
        headers[dynamic].link = strings as u32;
        table.clear();
        let mut tag = |tag: u32, value: u64| put!(table; u64::from(tag), value);
        tag(DT_SYMTAB, headers[symbols].address);
        tag(DT_SYMENT, ENTRY_SIZE as u64);
        tag(DT_STRTAB, headers[strings].address);
        tag(DT_STRSZ, headers[strings].size);
        tag(DT_HASH, headers[hash].address);
        if let Some(index) = relocations {
            headers[index].link = symbols as u32;
            tag(DT_RELA, headers[index].address);
            tag(DT_RELASZ, headers[index].size);
            tag(DT_RELAENT, ENTRY_SIZE as u64);
            self.file.contents(index).copy_from_slice(&self.dynamic_relocations);
        }
        self.file.contents(dynamic)[..table.len()].copy_from_slice(&table);
        self.file.add_symbol_table(object, |symbol| !is_exported(symbol) && symbol.section.is_some());
        Ok(self.file.finish(object, ET_DYN, &self.segments))
    }

    /// Adds a table whose contents need the addresses.
    fn reserve(&mut self, name: &str, kind: u32, flags: u32, size: usize) -> usize {
        let index = self.file.add(
            name,
            SectionHeader { size: size as u64, ..SectionHeader::new(kind, flags, 8) },
            &[],
        );
        self.file.bytes.resize(self.file.bytes.len() + size, 0);
        index
    }

    /// The System V hash table, with a bucket for each symbol.
    fn hash_table(&self) -> Vec<u8> {
        let count = self.dynamic_symbols.len() + 1;
        let mut words = vec![0; 2 + 2 * count];
        words[..2].fill(count as u32);
        for (index, &id) in (1..).zip(&self.dynamic_symbols) {
            let bucket = 2 + hash(self.object[id].name.as_bytes()) as usize % count;
            words[2 + count + index] = std::mem::replace(&mut words[bucket], index as u32);
        }
        words.iter().flat_map(|word| word.to_le_bytes()).collect()
    }

    /// Gives each section so far an address, and writes the program headers.
    fn place(&mut self, code: usize, dynamic: usize, after_notes: usize) {
        let headers = &mut self.file.headers;
        let end = headers.len();
        let page = headers.iter().fold(PAGE, |page, header| page.max(header.align));
        let mut segment =
            |kind: u32, flags: u32, offset: u64, address: u64, file_size: u64, size: u64, align: u64| {
                put!(self.segments; kind, flags, offset, address, address, file_size, size, align);
            };
        let has_notes = after_notes > 1;
        let table_size = ((MAX_SEGMENTS - usize::from(!has_notes)) * crate::elf::SEGMENT_HEADER_SIZE) as u64;
        let table = crate::elf::HEADER_SIZE as u64;
        segment(PT_PHDR, PF_R, table, table, table_size, table_size, 8);
        let loads = [(1..code, PF_R), (code..dynamic, PF_R | PF_X), (dynamic..end, PF_R | PF_W)];
        for (number, (sections, flags)) in (0..).zip(loads) {
            let offset = if number == 0 { 0 } else { headers[sections.start].offset };
            let shift = number * page;
            let mut file_end = offset;
            let mut memory_end = offset + shift;
            for header in &mut headers[sections] {
                if header.kind == SHT_NOBITS {
                    header.address = memory_end.next_multiple_of(header.align);
                } else {
                    header.address = header.offset + shift;
                    file_end = header.offset + header.size;
                }
                memory_end = header.address + header.size;
            }
            segment(
                PT_LOAD,
                flags,
                offset,
                offset + shift,
                file_end - offset,
                memory_end - offset - shift,
                page,
            );
        }
        let SectionHeader { offset, address, size, .. } = headers[dynamic];
        segment(PT_DYNAMIC, PF_R | PF_W, offset, address, size, size, 8);
        if has_notes {
            let offset = headers[1].offset;
            let last = headers[after_notes - 1];
            let size = last.offset + last.size - offset;
            segment(PT_NOTE, PF_R, offset, offset, size, size, 4);
        }
    }

    fn relocate(&mut self, got: Option<usize>) -> Result<(), Error> {
        if let Some(got) = got {
            self.got_address = self.file.headers[got].address;
            for index in 0..self.got.len() {
                let offset = 8 * index as u64;
                let symbol = self.got[index];
                self.apply(got, &Relocation { offset, kind: RelocationKind::Abs64, symbol, addend: 0 })?;
            }
        }
        for (index, section) in self.object.sections.iter().enumerate() {
            for relocation in &section.relocations {
                self.apply(self.file.header_of[index], relocation)?;
            }
        }
        Ok(())
    }

    fn apply(&mut self, section: usize, relocation: &Relocation) -> Result<(), Error> {
        use RelocationKind::*;
        let Relocation { offset, kind, symbol: id, addend } = *relocation;
        let symbol = &self.object[id];
        let header = self.file.headers[section];
        let place = header.address + offset;
        let is_fixed = symbol.section == SectionId::ABSOLUTE || header.flags & SHF_ALLOC == 0;
        let target = match self.got.binary_search(&id) {
            Ok(entry) if uses_got(kind) => self.got_address + 8 * entry as u64,
            _ => self.file.address_of(symbol),
        };
        let absolute = (target as i64).wrapping_add(addend);
        let relative = absolute.wrapping_sub(place as i64);
        let value = match kind {
            Abs64 if !is_fixed => {
                match self.dynamic_symbols.binary_search(&id) {
                    Ok(index) if symbol.section.is_none() => {
                        put!(self.dynamic_relocations; place, Abs64 as u32, index as u32 + 1, addend)
                    }
                    _ => put!(self.dynamic_relocations; place, Relative64 as u64, absolute),
                }
                Some(0)
            }
            Abs64 | Abs32 | Abs32Lo => is_fixed.then_some(absolute),
            Abs32Hi => is_fixed.then_some(absolute >> 32),
            Rel64 | Rel32Lo | GotPcRel32Lo => Some(relative),
            Rel32Hi | GotPcRel32Hi => Some(relative >> 32),
            Rel32 | GotPcRel => i32::try_from(relative).ok().map(i64::from),
            Rel16 => i16::try_from(relative.wrapping_sub(4) >> 2).ok().map(i64::from),
            Relative64 => None,
        };
        let value =
            value.ok_or_else(|| Error::Unreachable { kind: kind.name(), symbol: symbol.name.clone() })?;
        let field = self
            .file
            .contents(section)
            .get_mut(offset as usize..)
            .and_then(|rest| rest.get_mut(..kind.width()));
        let field = field.ok_or_else(|| Error::Damaged("a relocation lies outside its section".into()))?;
        field.copy_from_slice(&value.to_le_bytes()[..kind.width()]);
        Ok(())
    }
}
