use wavesmith_asm::Definitions;
use wavesmith_isa::Os;
use wavesmith_support::Loc;

use super::{error, target, text_bytes};

#[test]
fn each_format_has_its_known_bytes_in_both_directions() {
    for line in include_str!("encodings.txt").lines().filter(|line| !line.starts_with('#')) {
        let [cpu, hex, text] = line.splitn(3, ' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let bytes = text_bytes(cpu, text);
        assert_eq!(bytes.iter().map(|byte| format!("{byte:02x}")).collect::<String>(), hex, "{line}");
        let mut printed = String::new();
        let (inst, len) = wavesmith_isa::decode_exactly(&bytes, &target(cpu)).unwrap();
        wavesmith_isa::print(&inst, &target(cpu), &mut printed);
        assert_eq!((&*printed, len), (text, bytes.len()));
    }
}

#[test]
fn other_spellings_mean_the_same() {
    for (cpu, loose, exact) in [
        ("gfx1100", "global_load_dword v9, v[2:3], off", "global_load_b32 v9, v[2:3], off"),
        ("gfx1100", "V_ADD_F32 v9 v3 s4", "v_add_f32_e64 v9, v3, s4"),
        ("gfx1100", "v_add_f16 v9, v200, v4", "v_add_f16_e64 v9.l, v200.l, v4.l"),
        ("gfx1100", "v_cndmask_b32 v9, v3, v4", "v_cndmask_b32_e32 v9, v3, v4, vcc_lo"),
        ("gfx900", "s_mov_b64 [s2, s3], s[2*2:5]", "s_mov_b64 s[2:3], s[4:5]"),
        ("gfx900", "v_mul_f32 v9, neg(abs(-4.0)), v3", "v_mul_f32_e32 v9, -4.0, v3"),
        ("gfx900", "v_mov_b32 v9, 0x1.8p1", "v_mov_b32 v9, 0x40400000"),
        ("gfx900", "v_mov_b32 v9, 0xffffffff", "v_mov_b32 v9, -1"),
        ("gfx900", "v_sqrt_f64 v[8:9], 10.0", "v_sqrt_f64 v[8:9], 0x40240000"),
        ("gfx900", "s_waitcnt lgkmcnt_sat(99) & vmcnt(1)", "s_waitcnt vmcnt(1)"),
        (
            "gfx90a",
            "buffer_load_dword v9, off, s[4:7], scc scc",
            "buffer_load_dword v9, off, s[4:7], src_scc scc",
        ),
        ("gfx90a", "flat_atomic_min_f64 v[6:7], v[8:9] scc", "flat_atomic_min_f64 v[6:7], v[8:9]"),
    ] {
        assert_eq!(text_bytes(cpu, loose), text_bytes(cpu, exact), "{loose}");
    }
}

#[test]
fn errors_say_what_is_wrong_and_where() {
    for (cpu, line, expected) in [
        (
            "gfx1100",
            "v_add_f23 v0, v1, v2",
            "v_add_f23 v0, v1, v2 => unknown instruction 'v_add_f23'; did you mean 'v_add_f32'?",
        ),
        (
            "gfx1100",
            "v_mov_b64 v[0:1], 0",
            "v_mov_b64 v[0:1], 0 => gfx1100 does not have 'v_mov_b64' [this is valid on gfx942 to gfx950, gfx1250-strict to gfx1251]",
        ),
        (
            "gfx900",
            "global_load_dword v0, v[2:3], off dlc",
            "dlc => 'global_load_dword' does not take 'dlc' on gfx900 [this is valid on gfx1010 to gfx1172]",
        ),
        (
            "gfx900",
            "v_add_f32 v0, s1, s2",
            "v_add_f32 v0, s1, s2 => the constant bus carries only one scalar register or literal for this instruction [this is valid on gfx1010 to gfx1251]",
        ),
        ("gfx1100", "v_fma_f32 v0, 100, 101, v1", "101, v1 => an instruction has room for only one literal"),
        ("gfx1100", "s_mov_b64 s[3:4], 0", "s[3:4], 0 => this operand must start at an even register"),
        (
            "gfx1100",
            "v_cmp_eq_u32 vcc, v0, v1",
            "vcc, v0, v1 => this operand must be one register [this is valid with --mattr=+wavefrontsize64]",
        ),
        (
            "gfx1100",
            "v_dual_mul_f32 v0, v1, v2 :: v_dual_mul_f32 v3, v5, v7",
            "v_dual_mul_f32 v0, v1, v2 :: v_dual_mul_f32 v3, v5, v7 => the first sources of a pair must be in different VGPR banks",
        ),
        (
            "gfx1100",
            "ds_load_b32 v0, v1 offset:65536",
            "65536 => the offset must be from 0 to 65535, but is 65536",
        ),
        (
            "gfx1100",
            "v_add_f16 v0, 1e10, v1",
            "1e10, v1 => this number is too large or too small for the operand's type",
        ),
        ("gfx1100", "s_branch nowhere", "nowhere => the label 'nowhere' is not defined"),
    ] {
        assert_eq!(error(cpu, line), expected);
    }
    assert!(
        error("gfx90a", "v_add_f64 v[1:2], v[4:5], v[6:7]").starts_with(
            "v[1:2], v[4:5], v[6:7] => this operand must start at an even register on this target"
        )
    );
}

#[test]
fn a_snippet_has_private_labels_and_errors_at_its_call() {
    let mut definitions = Definitions::default();
    let mut statement = |text| definitions.assemble_statement(text, Loc::new(7), &target("gfx942"), Os::Hsa);
    for _copy in 0..2 {
        let snippet = statement("again: s_nop 1\n\ts_cbranch_scc0 again").unwrap();
        assert_eq!(snippet.code, [0x01, 0x00, 0x80, 0xbf, 0xfe, 0xff, 0x84, 0xbf]);
    }
    let error = statement("s_nop 0\n v_nop v0").unwrap_err();
    assert_eq!((error.loc, &*error.notes[0].1), (Loc::new(7), "in the inline assembly `v_nop v0`"));
}

#[test]
fn macros_and_numbers_pass_between_statements() {
    let mut definitions = Definitions::default();
    let mut statement = |text| definitions.assemble_statement(text, Loc::new(7), &target("gfx942"), Os::Hsa);
    for _copy in 0..2 {
        statement(".macro pause n\ns_nop \\n\n.endm\n.ifndef count\ncount = 0\n.endif\ncount = count + 2")
            .unwrap();
    }
    assert_eq!(statement("pause count").unwrap().code, text_bytes("gfx942", "s_nop 4"));
    let error = statement("s_nop 0\npause v0").unwrap_err();
    assert_eq!(error.notes[0].1, "in the inline assembly `pause v0`");
    // A symbol that loses its value does not keep the old one.
    statement("count = elsewhere").unwrap();
    assert!(statement("pause count").is_err());
}

#[test]
fn other_spellings_give_the_same_bytes() {
    for (cpu, short, full) in [
        ("gfx90a", "v_sub_co_u32 v1, s2, v3", "v_sub_co_u32_e32 v1, vcc, s2, v3"),
        ("gfx1100", "v_pk_fmac_f16 v0, 0x40004000, v1", ".long 0x780002f4"),
        ("gfx1100", "v_pk_fmac_f16 v0, 2.0, v1", ".long 0x780002f4"),
        ("gfx1100", "v_pk_fmac_f16 v0, 0x4000, v1", ".long 0x780002ff, 0x4000"),
        ("gfx1100", "v_dot4_i32_i8 v0, v1, v2, v3", "v_dot4_i32_iu8 v0, v1, v2, v3 neg_lo:[1,1,0]"),
        ("gfx1100", "s_wait_event { dont_wait_export_ready: 1 }", "s_wait_event 1"),
        ("gfx1201", "s_wait_event { export_ready: 1 }", "s_wait_event 2"),
        ("gfx1100", ".long instprefsize(0), instprefsize(129), instprefsize(99999)", ".long 0, 2, 63"),
        ("gfx1201", ".long instprefsize(128), instprefsize(99999)", ".long 1, 255"),
        ("gfx906", ".ifdef .option.machine_version_major\n.long 1\n.endif\n.long 2", ".long 2"),
        ("gfx1170", "v_max_f32 v0, v1, v2", "v_max_num_f32 v0, v1, v2"),
    ] {
        assert_eq!(text_bytes(cpu, short), text_bytes(cpu, full), "{short}");
    }
}

#[test]
fn what_a_chip_would_get_wrong_is_refused() {
    for line in ["v_rcp_bf16_e32 v0, 1.0", "v_rcp_bf16 v0, 0x3f80"] {
        assert!(error("gfx1250", line).contains("inline bf16 constant"), "{line}");
    }
    assert_eq!(text_bytes("gfx1250", "v_rcp_bf16_e32 v0, lit(1.0)")[4..], [0x80, 0x3f, 0, 0]);
    for cpu in ["gfx1250-strict", "gfx12-5-generic"] {
        for line in [
            "v_cvt_scale_pk8_f16_fp4 v[0:3], v8, v9 scale_sel:4",
            "v_cvt_scale_pk8_f16_fp8 v[0:3], v[8:9], v9 scale_sel:8",
        ] {
            assert!(error(cpu, line).contains("blocks of 16"), "{line}");
        }
        assert_eq!(text_bytes(cpu, "v_cvt_scale_pk8_f16_fp8 v[0:3], v[8:9], v9 scale_sel:7").len(), 8);
        assert!(
            error(cpu, "v_wmma_f32_32x16x128_f4 v[0:15], v[16:31], v[32:39], 0")
                .contains("gfx1250 to gfx1251")
        );
    }
}
