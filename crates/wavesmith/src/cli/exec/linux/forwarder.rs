//! Writes a shared library for x86-64 whose every function jumps to one in another library.
//!
//! That gives programs ROCm's sonames and symbol versions, although one library of ours holds all the code, and that
//! library may also be loaded beside the real runtime. In the file, each address equals its offset.

use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use object::write::elf::{FileHeader, ProgramHeader, Rel, SectionHeader, Sym, Verdef, Writer};
use object::{Endianness, elf};

const PAGE_BYTES: usize = 4096;
const STUB_BYTES: usize = 16;
const POINTER_BYTES: usize = 8;
const RELOCATION_BYTES: usize = 24;
/// With the one that ends the list.
const DYNAMIC_ENTRIES: usize = 14;

// Each of these is followed by a 32-bit distance from the next instruction.
const LOAD_ADDRESS_INTO_FIRST_ARGUMENT: &[u8] = &[0x48, 0x8d, 0x3d];
const JUMP_THROUGH: &[u8] = &[0xff, 0x25];
const BREAKPOINT: u8 = 0xcc;

pub struct Function {
    pub name: &'static str,
    pub version: &'static str,
    /// The symbol to which it jumps.
    pub target: String,
    /// The target gets the function's name as its first argument.
    pub passes_name: bool,
}

/// A stub for each function, and then their names. The pointer for stub N is entry N of the table at `pointers`.
fn code(functions: &[Function], start: usize, pointers: usize) -> Vec<u8> {
    let mut code = Vec::new();
    let mut names = Vec::new();
    let emit = |code: &mut Vec<u8>, opcode: &[u8], operand: usize| {
        let next = start + code.len() + opcode.len() + 4;
        code.extend(opcode.iter().chain(&(operand.wrapping_sub(next) as u32).to_le_bytes()));
    };
    for (index, function) in functions.iter().enumerate() {
        if function.passes_name {
            emit(
                &mut code,
                LOAD_ADDRESS_INTO_FIRST_ARGUMENT,
                start + functions.len() * STUB_BYTES + names.len(),
            );
            names.extend(function.name.bytes().chain([0]));
        }
        emit(&mut code, JUMP_THROUGH, pointers + index * POINTER_BYTES);
        code.resize((index + 1) * STUB_BYTES, BREAKPOINT);
    }
    [code, names].concat()
}

/// Where each part of the file starts.
struct Layout {
    hash: usize,
    symbols: usize,
    strings: usize,
    symbol_versions: usize,
    versions: usize,
    relocations: usize,
    code: usize,
    code_end: usize,
    /// It starts the writable segment.
    dynamic: usize,
    pointers: usize,
    end: usize,
}

impl Layout {
    fn reserve(writer: &mut Writer, functions: &[Function], symbols: u32, versions: usize) -> Self {
        writer.reserve_file_header();
        writer.reserve_program_headers(4);
        let code_bytes = code(functions, 0, 0).len();
        // The fields are reserved in the order in which they stand here.
        Self {
            hash: writer.reserve_hash(symbols, symbols),
            symbols: writer.reserve_dynsym(),
            strings: writer.reserve_dynstr(),
            symbol_versions: writer.reserve_gnu_versym(),
            versions: writer.reserve_gnu_verdef(versions, versions),
            relocations: writer.reserve_relocations(functions.len(), true),
            code: writer.reserve(code_bytes, STUB_BYTES),
            code_end: writer.reserve(0, PAGE_BYTES),
            dynamic: writer.reserve_dynamic(DYNAMIC_ENTRIES),
            pointers: writer.reserve(functions.len() * POINTER_BYTES, POINTER_BYTES),
            end: writer.reserved_len(),
        }
    }

    fn write_segments(&self, writer: &mut Writer) {
        let segments = [
            (elf::PT_LOAD, elf::PF_R | elf::PF_X, 0..self.code_end, PAGE_BYTES),
            (elf::PT_LOAD, elf::PF_R | elf::PF_W, self.dynamic..self.end, PAGE_BYTES),
            (elf::PT_DYNAMIC, elf::PF_R | elf::PF_W, self.dynamic..self.pointers, POINTER_BYTES),
            (elf::PT_GNU_STACK, elf::PF_R | elf::PF_W, 0..0, POINTER_BYTES),
        ];
        writer.write_align_program_headers();
        for (p_type, p_flags, range, alignment) in segments {
            let start = range.start as u64;
            let size = range.len() as u64;
            writer.write_program_header(&ProgramHeader {
                p_type,
                p_flags,
                p_offset: start,
                p_vaddr: start,
                p_paddr: start,
                p_filesz: size,
                p_memsz: size,
                p_align: alignment as u64,
            });
        }
    }

    /// All but the two entries that are strings.
    fn write_dynamic(&self, writer: &mut Writer, relocations: usize, versions: usize) {
        let entries: [_; DYNAMIC_ENTRIES - 2] = [
            (elf::DT_HASH, self.hash),
            (elf::DT_SYMTAB, self.symbols),
            (elf::DT_SYMENT, size_of::<elf::Sym64<Endianness>>()),
            (elf::DT_STRTAB, self.strings),
            (elf::DT_STRSZ, writer.dynstr_len()),
            (elf::DT_VERSYM, self.symbol_versions),
            (elf::DT_VERDEF, self.versions),
            (elf::DT_VERDEFNUM, versions),
            (elf::DT_RELA, self.relocations),
            (elf::DT_RELASZ, relocations * RELOCATION_BYTES),
            (elf::DT_RELAENT, RELOCATION_BYTES),
            (elf::DT_NULL, 0),
        ];
        entries.into_iter().for_each(|(tag, value)| writer.write_dynamic(tag, value as u64));
    }
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>) -> Vec<&'a str> {
    std::collections::BTreeSet::from_iter(names).into_iter().collect()
}

/// The targets of `functions` are in the library at `needed`.
pub fn library(soname: &str, needed: &Path, functions: &[Function]) -> object::write::Result<Vec<u8>> {
    // Symbols: the null one, the imports, and the functions. Versions count from 1, which is the file itself.
    let imports = distinct(functions.iter().map(|function| function.target.as_str()));
    let names = Vec::from_iter(imports.iter().copied().chain(functions.iter().map(|function| function.name)));
    let versions = [vec![soname], distinct(functions.iter().map(|function| function.version))].concat();
    let number_in = |list: &[&str], name: &str| 1 + list.iter().take_while(|&&other| other != name).count();

    let mut file = Vec::new();
    let mut writer = Writer::new(Endianness::Little, true, &mut file);
    let needed = writer.add_dynamic_string(needed.as_os_str().as_bytes());
    let name_ids = Vec::from_iter(names.iter().map(|name| writer.add_dynamic_string(name.as_bytes())));
    let version_ids = Vec::from_iter(versions.iter().map(|name| writer.add_dynamic_string(name.as_bytes())));
    writer.reserve_null_dynamic_symbol_index();
    names.iter().for_each(|_| _ = writer.reserve_dynamic_symbol_index());

    // Only linkers read the sections.
    writer.reserve_null_section_index();
    writer.reserve_dynsym_section_index();
    writer.reserve_dynstr_section_index();
    writer.reserve_gnu_versym_section_index();
    writer.reserve_gnu_verdef_section_index();
    let text_name = writer.add_section_name(b".text");
    let text = writer.reserve_section_index();
    writer.reserve_dynamic_section_index();
    writer.reserve_shstrtab_section_index();
    let symbols = 1 + names.len() as u32;
    let layout = Layout::reserve(&mut writer, functions, symbols, versions.len());
    writer.reserve_shstrtab();
    writer.reserve_section_headers();

    let header = FileHeader {
        os_abi: 0,
        abi_version: 0,
        e_type: elf::ET_DYN,
        e_machine: elf::EM_X86_64,
        e_entry: 0,
        e_flags: 0,
    };
    writer.write_file_header(&header)?;
    layout.write_segments(&mut writer);
    writer.write_hash(symbols, symbols, |index| {
        Some(elf::hash(names[index.checked_sub(1)? as usize].as_bytes()))
    });
    writer.write_null_dynamic_symbol();
    for (index, &name) in name_ids.iter().enumerate() {
        let stub = index.checked_sub(imports.len());
        writer.write_dynamic_symbol(&Sym {
            name: Some(name),
            section: stub.and(Some(text)),
            st_info: elf::STB_GLOBAL << 4 | elf::STT_FUNC,
            st_other: 0,
            st_shndx: 0,
            st_value: stub.map_or(0, |stub| layout.code + stub * STUB_BYTES) as u64,
            st_size: stub.map_or(0, |_| STUB_BYTES) as u64,
        });
    }
    writer.write_dynstr();
    writer.write_null_gnu_versym();
    imports.iter().for_each(|_| writer.write_gnu_versym(elf::VER_NDX_GLOBAL));
    functions
        .iter()
        .for_each(|function| writer.write_gnu_versym(number_in(&versions, function.version) as u16));
    writer.write_align_gnu_verdef();
    for (&name, index) in version_ids.iter().zip(1..) {
        let flags = if index == elf::VER_NDX_GLOBAL { elf::VER_FLG_BASE } else { 0 };
        writer.write_gnu_verdef(&Verdef { version: elf::VER_DEF_CURRENT, flags, index, aux_count: 1, name });
    }
    writer.write_align_relocation();
    for (index, function) in functions.iter().enumerate() {
        let r_offset = (layout.pointers + index * POINTER_BYTES) as u64;
        let r_sym = number_in(&imports, &function.target) as u32;
        writer.write_relocation(true, &Rel { r_offset, r_sym, r_type: elf::R_X86_64_GLOB_DAT, r_addend: 0 });
    }
    writer.pad_until(layout.code);
    writer.write(&code(functions, layout.code, layout.pointers));
    writer.pad_until(layout.dynamic);
    writer.write_dynamic_string(elf::DT_NEEDED, needed);
    writer.write_dynamic_string(elf::DT_SONAME, version_ids[0]);
    layout.write_dynamic(&mut writer, functions.len(), versions.len());
    writer.pad_until(layout.end);

    writer.write_shstrtab();
    writer.write_null_section_header();
    writer.write_dynsym_section_header(layout.symbols as u64, 1);
    writer.write_dynstr_section_header(layout.strings as u64);
    writer.write_gnu_versym_section_header(layout.symbol_versions as u64);
    writer.write_gnu_verdef_section_header(layout.versions as u64);
    writer.write_section_header(&SectionHeader {
        name: Some(text_name),
        sh_type: elf::SHT_PROGBITS,
        sh_flags: (elf::SHF_ALLOC | elf::SHF_EXECINSTR).into(),
        sh_addr: layout.code as u64,
        sh_offset: layout.code as u64,
        sh_size: (layout.code_end - layout.code) as u64,
        sh_link: 0,
        sh_info: 0,
        sh_addralign: STUB_BYTES as u64,
        sh_entsize: 0,
    });
    writer.write_dynamic_section_header(layout.dynamic as u64);
    writer.write_shstrtab_section_header();
    Ok(file)
}
