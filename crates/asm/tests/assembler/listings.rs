use wavesmith_asm::listing;
use wavesmith_isa::Os;
use wavesmith_object::{Object, SectionId};

use super::{object, text_bytes};

const SCALE: &str = include_str!("../../../../examples/scale.s");

/// What a loader sees of a linked file: each section's address and bytes, and the metadata.
fn image(object: &Object) -> impl PartialEq + std::fmt::Debug + use<> {
    let linked = Object::read(&object.write_hsaco().unwrap()).unwrap();
    let sections: Vec<_> =
        linked.sections.iter().map(|section| (section.address, section.bytes.clone())).collect();
    (sections, linked.metadata_document())
}

#[test]
fn a_relocatable_object_lists_and_assembles_to_the_same_file() {
    let original = object("gfx1100", SCALE);
    let text = listing(&Object::read(&original.write_relocatable()).unwrap());
    for part in [
        "s_cbranch_scc1 .LBB0\n",
        "\n.LBB0:\n\ts_endpgm",
        "factors@rel32@lo+8",
        ".amdhsa_kernel scale",
        ".value_kind:",
    ] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
    assert_eq!(image(&object("gfx1100", &text)), image(&original));
}

#[test]
fn a_linked_object_names_the_data_that_its_code_reaches() {
    let linked = object("gfx1100", SCALE).write_hsaco().unwrap();
    let text = listing(&Object::read(&linked).unwrap());
    assert!(
        text.contains("s_add_u32 s2, s2, factors@rel32@lo+8\n\ts_addc_u32 s3, s3, factors@rel32@hi+16"),
        "{text}"
    );
    assert_eq!(image(&object("gfx1100", &text)), image(&object("gfx1100", SCALE)));
}

#[test]
fn what_does_not_decode_is_data() {
    let source = "s_branch 1\ns_mov_b32 s0, 0x12345\n.long 0xffffffff\ns_mov_b32 s0, lit(1)\n.byte 7";
    let text = listing(&object("gfx900", source));
    assert!(text.ends_with("\ts_branch 1\n\ts_mov_b32 s0, 0x12345\n\t.long 0xffffffff\n\ts_mov_b32 s0, lit(0x1)\n\t.byte 0x07\n"), "{text}");
    assert_eq!(text_bytes("gfx900", &text), text_bytes("gfx900", source));
}

#[test]
fn a_descriptor_with_reserved_bits_is_data() {
    let mut original = object("gfx1100", SCALE);
    original[SectionId::RODATA].bytes[30] = 1;
    let text = listing(&original);
    assert!(!text.contains(".amdhsa_kernel"));
    assert_eq!(image(&object("gfx1100", &text)), image(&original));
}

#[test]
fn names_that_look_like_operands_are_quoted() {
    let text = listing(&object("gfx900", "s_mov_b32 s0, \"v1\"@abs32@lo\n\"a b\": s_endpgm"));
    assert!(text.contains("s_mov_b32 s0, \"v1\"@abs32@lo\n\"a b\":"), "{text}");
}

#[test]
fn lds_that_the_driver_places_keeps_its_symbol_and_its_addend() {
    let original = object("gfx900", "s_mov_b32 s0, tile@abs32@lo-8\n.amdgpu_lds tile, 64, 16");
    for os in [Os::Hsa, Os::Mesa] {
        let file = Object { os, ..original.clone() }.write_relocatable();
        // Only HSA's relocations have addends of their own.
        assert_eq!(file.windows(8).any(|code| code == b"\xff\x00\x80\xbe\xf8\xff\xff\xff"), os == Os::Mesa);
        let text = listing(&Object::read(&file).unwrap());
        assert!(text.contains("s0, tile@abs32@lo-8") && text.contains(".amdgpu_lds tile, 64, 16"), "{text}");
    }
    assert!(original.write_hsaco().unwrap_err().to_string().contains("`tile`"));
}

#[test]
fn control_characters_in_names_are_escaped() {
    let source = SCALE.replace("factors", r#""fac\033[2J\r\302\2331\177""#).replacen(
        ".name: scale",
        r#".name: "s\e\x9b\t;""#,
        1,
    ) + "\n.section \"odd\\007\",\"a\"\n.byte 1";
    let original = object("gfx1100", &source);
    let text = listing(&Object::read(&original.write_relocatable()).unwrap());
    assert!(!text.contains(|c: char| c.is_control() && c != '\n' && c != '\t'), "{text:?}");
    for part in [r#""fac\033[2J\015\302\2331\177":"#, r#""s\x1b\x9b\x09\x3b""#, r#".section "odd\007""#] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
    let again = object("gfx1100", &text);
    assert_eq!(image(&again), image(&original));
    assert_eq!(listing(&again), listing(&original));
}

#[test]
fn a_versioned_triple_gives_the_bytes_of_llvm_24() {
    let source = ".amdgcn_target \"amdgpu11.00-amd-amdhsa-unknown-gfx1100\"\nv_mul_lo_u32 v0, v1, v2";
    let original = object("gfx1100", source);
    assert_eq!(original[SectionId::TEXT].bytes[4..], [0x01, 0x05, 0x02, 0x02]);
    assert_eq!(text_bytes("gfx1100", "v_mul_lo_u32 v0, v1, v2")[4..], [0x01, 0x05, 0x02, 0x00]);
    let text = listing(&original);
    assert!(text.contains("amdgpu11.00-amd-amdhsa") && text.contains("v_mul_lo_u32 v0, v1, v2"), "{text}");
    assert_eq!(text_bytes("gfx1100", &text), original[SectionId::TEXT].bytes);
}
