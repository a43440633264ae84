//! Line tables, as `addr2line` reads them: from source, IR and assembly, and through links and listings.

use std::collections::BTreeSet;

use wavesmith::{Assembler, Compiler, Emit, Options, Source, Target};
use wavesmith_object::{Object, SectionId};

const SOURCE: &str = "float square(float x) {\r\n  return x * x;\r}
float fourth(float x) { return square(square(x)); }
kernel void k(global float *out, float x) {
  out[get_local_id(0)] =
      fourth(x + get_local_id(0));
}";

fn target() -> Target {
    Target::new("gfx1100").unwrap()
}

fn compile(name: &str, text: &str, options: Options) -> Vec<u8> {
    Compiler::new().compile(&Source::new(name, text), &target(), &options).unwrap().bytes().into()
}

fn assemble(text: &str) -> Result<Vec<u8>, wavesmith::Error> {
    Ok(Assembler::new(&target()).assemble(&Source::new("k.s", text), Emit::CodeObject)?.bytes().into())
}

fn text(code: &[u8]) -> Vec<u8> {
    Object::read(code).unwrap()[SectionId::TEXT].bytes.clone()
}

/// The chain of each instruction that starts with `mnemonic`, as in `square k.cl:2 < k k.cl:7`.
fn chains(code: &[u8], mnemonic: &str) -> BTreeSet<String> {
    let object = Object::read(code).unwrap();
    let load = |id: gimli::SectionId| {
        let section = object.sections.iter().find(|section| section.name == id.name());
        Ok::<_, ()>(gimli::EndianSlice::new(section.map_or(&[][..], |it| &it.bytes), gimli::LittleEndian))
    };
    let context = addr2line::Context::from_dwarf(gimli::Dwarf::load(load).unwrap()).unwrap();
    let section = &object[SectionId::TEXT];
    let mut found = BTreeSet::new();
    let mut offset = 0;
    while let Some((inst, len)) = wavesmith_isa::decode(&section.bytes[offset..], &object.target) {
        let mut printed = String::new();
        wavesmith_isa::print(&inst, &object.target, &mut printed);
        let mut frames = context.find_frames(section.address + offset as u64).skip_all_loads().unwrap();
        let chain = std::iter::from_fn(|| frames.next().unwrap()).map(|frame| {
            let function = frame.function.map(|name| name.raw_name().unwrap().into_owned() + " ");
            let place = frame.location.unwrap();
            let file = place.file.unwrap().rsplit(['/', '\\']).next().unwrap();
            format!("{}{file}:{}", function.unwrap_or_default(), place.line.unwrap_or(0))
        });
        if printed.starts_with(mnemonic) {
            found.insert(Vec::from_iter(chain).join(" < "));
        }
        offset += len;
    }
    found
}

fn assert_source_lines(code: &[u8]) {
    assert!(chains(code, "v_mul_f32").contains("square k.cl:2 < fourth k.cl:4 < k k.cl:7"));
    assert!(chains(code, "global_store").contains("k k.cl:6"));
}

#[test]
fn source_has_lines_and_calls_when_asked_and_the_same_code() {
    let plain = compile("k.cl", SOURCE, Options::new());
    assert_eq!(chains(&plain, "global_store"), [String::new()].into());
    for flag in ["-g", "-gline-tables-only"] {
        let code = compile("k.cl", SOURCE, Options::new().flag(flag));
        assert_source_lines(&code);
        assert_eq!(text(&code), text(&plain));
    }
}

#[test]
fn a_library_function_counts_as_its_call_and_a_lambda_keeps_its_lines() {
    let source = "extern \"C\" __global__ void k(float *p) {
        std::for_each(p, p + 1, [](float &x) {
            x = atanf(x); }); }";
    let code = compile("k.hip", source, Options::new().flag("-g"));
    let chain = chains(&code, "v_rcp_f32").pop_first().unwrap();
    assert!(chain.ends_with("operator() k.hip:3 < k k.hip:2"), "{chain}");
}

#[test]
fn ir_keeps_its_own_lines_unless_told_not_to() {
    let ir = include_str!("../../../llvm-reader/tests/data/located.ll");
    let code = compile("k.ll", ir, Options::new());
    assert!(chains(&code, "v_mul_lo_u32").iter().any(|chain| chain.matches(" < ").count() == 2));
    assert!(chains(&code, "global_store").iter().all(|chain| chain.ends_with(":40")));
    let plain = compile("k.ll", ir, Options::new().flag("-g0"));
    assert_eq!(chains(&plain, "global_store"), [String::new()].into());
    assert_eq!(text(&code), text(&plain));
}

#[test]
fn listings_and_links_keep_the_tables() {
    let listing = compile("k.cl", SOURCE, Options::new().flag("-g").emit(Emit::Assembly));
    assert_source_lines(&assemble(str::from_utf8(&listing).unwrap()).unwrap());

    let options = || Options::new().flag("-g").emit(Emit::Object);
    let other = compile("other.cl", "\n\nkernel void other(global int *p) { *p = 1; }", options());
    let mut joined = Object::read(&other).unwrap();
    joined.merge(&Object::read(&compile("k.cl", SOURCE, options())).unwrap()).unwrap();
    let code = joined.write_hsaco().unwrap();
    assert_source_lines(&code);
    assert!(chains(&code, "global_store").contains("other other.cl:3"));
}

#[test]
fn the_assembler_makes_a_table_of_file_and_loc() {
    for first in [".file \"k.c\"", ".file 0 \"/src\" \"b.h\" md5 0x00112233445566778899aabbccddeeff"] {
        let code = assemble(&format!(
            "{first}\n.file 1 \"/src\" \"b.h\"\n.file 3 \"a.c\"
             .loc 3 10 2 prologue_end\n s_sleep 1
             .loc 1 7 is_stmt 0 discriminator 2 ; a comment\n s_barrier\n s_endpgm\n.loc 3 99"
        ))
        .unwrap();
        assert_eq!(chains(&code, "s_sleep"), ["a.c:10".into()].into());
        assert_eq!(chains(&code, "s_endpgm"), ["b.h:7".into()].into());
    }
    for (text, words) in [
        (".loc 1 2 3", "no .file has given the number 1"),
        (".file 1 \"a\"\n.file 1 \"b\"", "already another file"),
        (".file 1 \"a\"\n.loc 1 2 3 sideways", "unknown option 'sideways'"),
        (".file 4000000000 \"a\"", "a file's number"),
    ] {
        let error = assemble(text).unwrap_err().to_string();
        assert!(error.contains(words), "{error}");
    }
}

#[test]
fn the_name_of_a_section_is_its_start() {
    let source =
        Source::new("k.s", ".section .debug_abbrev\n.byte 0\n.section .debug_info\n.long .debug_abbrev");
    let object =
        Object::read(Assembler::new(&target()).assemble(&source, Emit::Object).unwrap().bytes()).unwrap();
    let relocation = object.sections.iter().flat_map(|section| &section.relocations).next().unwrap();
    assert_eq!(object[object[relocation.symbol].section].name, ".debug_abbrev");
}
