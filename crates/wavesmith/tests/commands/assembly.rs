//! The commands for people who write or read assembly, run as they would run them.

use wavesmith::{CodeObject, Launch};

use crate::{Folder, assert_refused};

const SCALE: &str = include_str!("../../../../examples/scale.s");

fn scaled(code_object: &[u8], value: f32) -> f32 {
    let mut bytes = value.to_le_bytes();
    Launch::new()
        .strict(true)
        .kernel("scale")
        .grid([1, 1, 1])
        .block([1, 1, 1])
        .buffer(&mut bytes)
        .run(code_object)
        .unwrap();
    f32::from_le_bytes(bytes)
}

#[test]
fn an_assembled_kernel_runs_and_so_does_its_listing() {
    let folder = Folder::with(&[("scale.s", SCALE)]);
    folder.succeed("asm scale.s -o scale.hsaco");
    folder.succeed("disasm scale.hsaco -o again.s");
    folder.succeed("asm again.s -o again.hsaco");
    assert_eq!(
        [scaled(&folder.read("scale.hsaco"), 4.0), scaled(&folder.read("again.hsaco"), 2.0)],
        [10.0, 5.0]
    );
    let json: serde_json::Value = serde_json::from_str(&folder.succeed("info --json scale.hsaco")).unwrap();
    let kernel = &json[0]["kernels"][0];
    assert_eq!((&kernel["arguments"][0]["name"], &kernel["occupancy"]), (&"values".into(), &16.into()));
    assert!(folder.succeed("info scale.hsaco").contains("16 of 16 waves a SIMD, limited by hardware"));
}

#[test]
fn linking_resolves_symbols_and_joins_metadata() {
    let user = SCALE.replace("factors@", "shared@");
    let owner = SCALE
        .replace("scale", "other")
        .replace("factors:", ".globl shared\n.hidden shared\nshared: .float 0, 7\nfactors:");
    let folder = Folder::with(&[("user.s", &user), ("owner.s", &owner)]);
    folder.succeed("asm user.s --emit obj -o user.o");
    folder.succeed("asm owner.s --emit obj -o owner.o");
    folder.succeed("link owner.o user.o -o both.hsaco");
    assert_eq!(scaled(&folder.read("both.hsaco"), 3.0), 21.0);
    let kernels = CodeObject::read(&folder.read("both.hsaco")).unwrap().kernels().unwrap();
    assert_eq!(
        kernels.iter().map(|kernel| (&*kernel.name, kernel.arguments.len())).collect::<Vec<_>>(),
        [("other", 1), ("scale", 1)]
    );
    assert_eq!(
        folder.run("link user.o -o bad.hsaco"),
        (1, String::new(), "error: undefined symbol `shared`\n".into())
    );
    assert_eq!(folder.run("link user.o user.o -o bad.hsaco").2, "error: `scale` is defined twice\n");
    assert!(!folder.0.join("bad.hsaco").exists());
}

#[test]
fn encodings_go_on_after_an_error() {
    let folder = Folder::with(&[
        ("a.s", ".include \"stop.inc\"\n v_nop v1\nstop\n"),
        ("lib/stop.inc", ".macro stop\ns_nop N\n.endm\n"),
    ]);
    assert_eq!(
        folder.run("asm a.s --mcpu gfx900 -I lib --defsym N=3 --show-encoding"),
        (
            1,
            "s_nop 3 ; encoding: [0x03,0x00,0x80,0xbf]\n".into(),
            "a.s:2:8: error: 'v_nop' takes 0 operands, but has 1\n".into()
        )
    );
}

#[test]
fn hex_gives_one_line_for_each() {
    let folder = Folder::with(&[("a.txt", "0x00,0x00,0x81,0xbf\n[0xff, 0xff]\n")]);
    assert_eq!(folder.succeed("disasm --mcpu gfx900 --hex a.txt"), "s_endpgm\n.byte 0xff, 0xff\n");
    assert_refused(
        folder.feed("disasm --mcpu gfx900 --hex -", "0x00;0x00;0x81;0xbf"),
        1,
        "line 1: expected bytes",
    );
    assert_eq!(folder.run("disasm a.txt").2, "error: a.txt: not an AMD GPU code object\n");
}

#[test]
fn a_bundle_gives_the_chosen_target() {
    let folder = Folder::with(&[("a.s", "s_endpgm")]);
    let mut bundle = [&b"__CLANG_OFFLOAD_BUNDLE__"[..], &2u64.to_le_bytes()].concat();
    let mut contents = Vec::new();
    for cpu in ["gfx900", "gfx942"] {
        folder.succeed(&format!("asm a.s --mcpu {cpu} -o a.hsaco"));
        let file = folder.read("a.hsaco");
        let name = format!("hipv4-amdgcn-amd-amdhsa--{cpu}");
        bundle.extend(
            [4096 + contents.len(), file.len(), name.len()]
                .iter()
                .flat_map(|number| (*number as u64).to_le_bytes()),
        );
        bundle.extend(name.bytes());
        contents.extend(file);
    }
    bundle.resize(4096, 0);
    bundle.extend(contents);
    folder.write("a.hipfb", &bundle);
    // Version 2 with zlib, and version 3 with a Zstandard frame of one raw block.
    let size = bundle.len() as u32;
    let zlib = miniz_oxide::deflate::compress_to_vec_zlib(&bundle, 6);
    let zstd =
        [&b"\x28\xb5\x2f\xfd\xa0"[..], &size.to_le_bytes(), &(size << 3 | 1).to_le_bytes()[..3], &bundle]
            .concat();
    for compressed in [
        [&b"CCOB\x02\0\0\0"[..], &[0; 4], &size.to_le_bytes(), &[0; 8], &zlib].concat(),
        [&b"CCOB\x03\0\x01\0"[..], &[0; 8], &u64::from(size).to_le_bytes(), &[0; 8], &zstd].concat(),
    ] {
        folder.write("program", [&b"the string CCOB; "[..], &compressed, b"more"].concat());
        assert!(folder.succeed("disasm program --mcpu gfx900").contains("amdhsa--gfx900"));
        folder.write("cut", &compressed[..compressed.len() / 2]);
        assert!(folder.run("disasm cut").2.contains("does not decompress"));
    }
    assert!(folder.succeed("disasm a.hipfb --mcpu gfx942").contains("amdhsa--gfx942"));
    assert_eq!(
        folder.run("disasm a.hipfb").2,
        "error: a.hipfb: it has code for gfx900, gfx942; choose with --mcpu\n"
    );
}

#[test]
fn targets_and_instructions_can_be_looked_up() {
    let folder = Folder::with(&[]);
    assert!(
        folder.succeed("targets").lines().any(|line| line.starts_with("gfx950") && line.contains("160 KiB"))
    );
    assert!(
        folder
            .succeed("explain v_ffbh_u32")
            .lines()
            .any(|line| line.contains("gfx1100 to gfx1251") && line.contains("v_clz_i32_u32"))
    );
}

#[test]
fn long_hex_files_keep_their_lines_and_a_bad_one_leaves_no_output() {
    let lines = "0x00,0x00,0x81,0xbf\n0x00,0x00,0x81,0xbf ; again\r\n[0x00,0x00,0x81,0xbf]\r".repeat(2000);
    let folder = Folder::with(&[("good", &lines), ("bad", &format!("{lines}0xzz"))]);
    assert_eq!(folder.succeed("disasm --hex good --mcpu gfx900"), "s_endpgm\n".repeat(6000));
    assert!(folder.run("disasm --hex bad --mcpu gfx900 -o out").2.starts_with("error: bad: line 6001:"));
    assert_eq!(folder.file_count(), 2);
}
