//! Files as people save them, and files of the wrong kind.

use std::process::Command;

use crate::{Folder, WAVESMITH, assert_refused};

const IR: &str = concat!("; café\n", include_str!("../../../../examples/squares.ll"));
const OPENCL: &str = concat!("/* café */\n", include_str!("../../../../examples/saxpy.cl"));
const HIP: &str = concat!("// café\n", include_str!("../../../../examples/softmax.hip"));
const ASSEMBLY: &str = concat!("; café\n", include_str!("../../../../examples/scale.s"));
const HEX: &str = "0x00,0x00,0x81,0xbf\n0x03,0x00,0x80,0xbf # café\n";

const COMPILE: &str = "compile --mcpu gfx1100 --emit asm -o -";

/// The same text, as various editors and shells write it.
fn variants(text: &str) -> [Vec<u8>; 7] {
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    [
        text.replace('\n', "\r\n").into(),
        text.replace('\n', "\r").into(),
        text.trim_end().into(),
        text.chars().map(|latin1| latin1 as u8).collect(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        windows.into(),
    ]
}

#[test]
fn every_way_of_saving_a_file_gives_the_same_result() {
    let folder = Folder::with(&[]);
    for (line, extension, for_standard_input, text) in [
        (COMPILE, "ll", "", IR),
        (COMPILE, "cl", " -x cl", OPENCL),
        (COMPILE, "hip", " -x hip", HIP),
        ("llc -march=amdgcn -mcpu=gfx942 -o -", "ll", "", IR),
        ("asm --show-encoding", "s", "", ASSEMBLY),
        ("llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx1100", "s", "", ASSEMBLY),
        ("disasm --hex --mcpu gfx900", "txt", "", HEX),
        ("llvm-mc -arch=amdgcn -mcpu=gfx900 -disassemble", "txt", "", HEX),
    ] {
        folder.write(&format!("clean.{extension}"), text);
        let expected = (0, folder.succeed(&format!("{line} clean.{extension}")), String::new());
        assert!(expected.1.contains("s_endpgm"));
        let name = format!("Mes données/Noyau 1.{}", extension.to_uppercase());
        for (index, variant) in variants(text).iter().enumerate() {
            folder.write(&name, variant);
            let named = folder.finish(Command::new(WAVESMITH).args(line.split(' ')).arg(&name), b"");
            assert_eq!(named, expected, "{line}, variant {index}");
            assert_eq!(
                folder.feed(&format!("{line}{for_standard_input} -"), variant),
                expected,
                "{line}, variant {index}"
            );
        }
    }
}

#[test]
fn so_does_every_way_of_saving_an_included_or_linked_file() {
    let caller = "float twice(float); kernel void k(global float *x) { *x = twice(*x); }";
    let folder =
        Folder::with(&[("a.cl", "#include \"é a.h\""), ("a.s", ".include \"é a.h\""), ("b.cl", caller)]);
    for (line, name, text) in [
        (format!("{COMPILE} a.cl"), "é a.h", OPENCL),
        ("asm --mcpu gfx1100 --show-encoding a.s".into(), "é a.h", ASSEMBLY),
        (
            format!("{COMPILE} b.cl --link l.ll"),
            "l.ll",
            "; café\ndefine float @twice(float %x) {\nret float 2.0\n}\n",
        ),
    ] {
        folder.write(name, text);
        let expected = folder.succeed(&line);
        for variant in variants(text) {
            folder.write(name, variant);
            assert_eq!(folder.succeed(&line), expected);
        }
    }
}

#[test]
fn an_error_has_the_same_place_however_the_file_is_saved() {
    let folder = Folder::with(&[]);
    for variant in variants("// café\n\nkernel void k() { oops; }\n") {
        assert_refused(folder.feed(&format!("{COMPILE} -x cl -"), variant), 1, "<stdin>:3:19");
    }
}

#[test]
fn upper_case_assembly_runs() {
    let shout = |line: &str| match line.split_once(' ').unwrap_or((line, "")) {
        (mnemonic, rest) if mnemonic.starts_with('\t') && !mnemonic.contains('.') => {
            format!("{} {rest}\n", mnemonic.to_uppercase())
        }
        _ => format!("{line}\n"),
    };
    let folder = Folder::with(&[("SCALE.S", &ASSEMBLY.lines().map(shout).collect::<String>())]);
    assert!(folder.text("SCALE.S").contains("V_MUL_F32"));
    folder.write("X.BIN", 2f32.to_le_bytes());
    folder.succeed("run SCALE.S inout=X.BIN");
    assert_eq!(folder.read("X.BIN"), 5f32.to_le_bytes());
}

#[test]
fn code_objects_come_from_standard_input_too() {
    let folder = Folder::with(&[("k.cl", OPENCL)]);
    folder.succeed("compile k.cl --mcpu gfx942 -o k.hsaco");
    for line in ["disasm FILE", "info FILE", "run FILE --block 2 out=-:2xf32 f32=3"] {
        let expected = (0, folder.succeed(&line.replace("FILE", "k.hsaco")), String::new());
        assert_eq!(folder.feed(&line.replace("FILE", "-"), folder.read("k.hsaco")), expected);
    }
}

#[test]
fn latin_1_in_a_string_is_kept_or_refused_but_never_changed() {
    let folder = Folder::with(&[]);
    let source = b"kernel void k(global uchar *out) { out[0] = \"\xe9\"[0]; out[1] = sizeof \"\xe9\"; }";
    assert_eq!(folder.feed("run - -x cl --mcpu gfx942 out=-:2", source).1, "233 2\n");
    assert_refused(
        folder.feed("asm - --mcpu gfx942 -o a.o", b".ascii \"\xe9\""),
        1,
        "this byte is not UTF-8",
    );
}

#[test]
fn a_wrong_kind_of_file_is_named() {
    let folder = Folder::with(&[("k.cl", OPENCL)]);
    let elf = |machine: u8| [&b"\x7fELF\x02\x01\x01"[..], &[0; 11], &[machine], &[0; 45]].concat();
    let ptx = "//\n.version 8.0\n.target sm_80\n.address_size 64\n.visible .entry k() { ret; }\n";
    for (contents, words) in [
        (b"\x03\x02\x23\x07\0\0\x01\0".into(), "this is SPIR-V, not"),
        (ptx.into(), "this looks like PTX, not"),
        (elf(190), "this is an NVIDIA cubin, not"),
        (elf(62), "this is an ELF file for another processor, not"),
        ("oops\n".encode_utf16().flat_map(u16::to_le_bytes).collect(), "UTF-16 with no byte-order mark"),
    ] {
        folder.write("a", contents);
        for line in [
            "compile a --mcpu gfx942 -o b",
            "compile a -x cl --mcpu gfx942 -o b",
            "compile k.cl --link a --mcpu gfx942 -o b",
            "llc a -o b",
            "asm a -o b",
            "asm a --mcpu gfx942 -o b",
            "disasm a",
            "info a",
            "link a -o b",
            "report a",
            "run a",
            "run a --mcpu gfx942",
        ] {
            folder.fail(line, 1, words);
        }
    }
    assert_eq!(folder.file_count(), 2);
    for (line, input, words) in [
        ("compile -", OPENCL, "looks like kernel C, not LLVM IR; name it .cl"),
        ("compile - -x hip", IR, "looks like LLVM IR, not kernel C"),
        ("compile -", ASSEMBLY, "looks like assembly, not LLVM IR; `wavesmith asm` takes it"),
        ("asm -", IR, "looks like LLVM IR, not assembly; `wavesmith compile` takes it"),
    ] {
        assert_refused(folder.feed(&format!("{line} --mcpu gfx942 -o b"), input), 1, words);
    }
}

#[test]
fn another_targets_ir_is_refused() {
    let folder = Folder::with(&[]);
    let compile =
        |triple| folder.feed(&format!("{COMPILE} -"), format!("target triple = \"{triple}\"\n{IR}"));
    for triple in ["nvptx64-nvidia-cuda", "spir64", "x86_64-pc-linux-gnu", "r600--"] {
        assert_refused(compile(triple), 1, &format!("this is LLVM IR for another target, {triple};"));
    }
    for triple in ["", "unknown-unknown-unknown", "amdgcn--", "amdgpu11.00-amd-amdhsa"] {
        assert_eq!(compile(triple).0, 0);
    }
    let bitcode = include_bytes!("../data/nvptx.bc");
    assert_refused(folder.feed(&format!("{COMPILE} -"), bitcode), 1, "another target, nvptx64-nvidia-cuda");
}

#[test]
fn a_file_that_is_cut_short_is_named() {
    let folder = Folder::with(&[("k.cl", OPENCL)]);
    folder.succeed("compile k.cl --mcpu gfx942 -o k.hsaco");
    folder.succeed("compile k.cl --mcpu gfx942,gfx1100 -o k.bundle");
    let bitcode = include_bytes!("../../../llvm-reader/tests/data/mixed.bc").to_vec();
    for (whole, lines) in [
        (folder.read("k.hsaco"), &["disasm -", "info -", "run -", "link - -o b"][..]),
        (folder.read("k.bundle"), &["disasm -", "info -", "run -", "run - --mcpu gfx942"]),
        (bitcode, &["compile - --mcpu gfx942 -o b"]),
    ] {
        for (line, len) in lines.iter().flat_map(|line| [30, 100, whole.len() / 2].map(|len| (line, len))) {
            assert_refused(folder.feed(line, &whole[..len]), 1, "cut short");
        }
    }
}
