//! What gfx6 to gfx908 and gfx1010 do otherwise, and GDS. Each fault has its corrected twin.

use crate::common::{Kernel, RESOURCE, catches, lanes, lanes_of, needs, twins};
use wavesmith_emu::FaultKind::{BadAccess, BadRegister, Hazard, MissingWait};

const BEFORE_GFX9: &str = "gfx600 gfx700 gfx803";
const WITH_GDS: &str = "gfx600 gfx700 gfx803 gfx900 gfx1010 gfx1030";

#[test]
fn instructions_of_gfx6_and_gfx7_compute() {
    let first = |body| lanes("gfx700", body)[3];
    assert_eq!(first("v_lshl_b32 v2, 1, v0"), 8);
    assert_eq!(first("v_ashr_i64 v[2:3], -16, v0"), -2i32 as u32);
    assert_eq!(first("v_mov_b32 v3, -1 | v_min_legacy_f32 v2, 1.0, v3"), u32::MAX);
    assert_eq!(first("v_rsq_clamp_f32 v2, 0"), f32::MAX.to_bits());
    assert_eq!(first("v_rcp_legacy_f32 v2, 0"), 0);
    assert_eq!(first("v_cmps_lt_f32 vcc, 0, v0 | v_cndmask_b32 v2, 0, 1, vcc"), 1);
    assert_eq!(lanes("gfx803", "v_sin_f32 v2, 0x43960000 + 0x2000")[0], 0);
    assert_eq!(lanes("gfx900", "v_sin_f32 v2, 0x43960000 + 0x2000")[0], 1f32.to_bits());
}

#[test]
fn addr64_and_literal_offsets_reach_memory() {
    let load = |body: &str| lanes_of(Kernel { words: (0..1024).collect(), ..Kernel::new("gfx700", body) })[5];
    let addr64 = "s_mov_b64 s[8:9], s[2:3] | s_mov_b32 s10, 0 | s_mov_b32 s11, 0xf000 | v_mov_b32 v2, 0
                  buffer_load_dword v2, v[1:2], s[8:11], 4 addr64 offset:2048 | s_waitcnt vmcnt(0)";
    assert_eq!(load(addr64), 5 + 1 + 512);
    assert_eq!(load("s_load_dword s8, s[2:3], 0x300 | s_waitcnt lgkmcnt(0) | v_mov_b32 v2, s8"), 0x300);
}

#[test]
fn m0_limits_lds_before_gfx9() {
    let body = "s_mov_b32 m0, {252/256} | ds_write_b32 v1, v0";
    catches(BadAccess, BEFORE_GFX9, "in m0", body);
    catches(BadAccess, BEFORE_GFX9, "in m0", "{s_mov_b32 m0, -1} | ds_write_b32 v1, v0");
    Kernel::new("gfx900", &twins(body)[0]).run();
}

#[test]
fn older_chips_need_aligned_and_positive_addresses() {
    let wide = "s_mov_b32 m0, -1 | v_lshlrev_b32 v2, {2/3}, v0 | ds_read_b64 v[4:5], v2";
    catches(BadAccess, "gfx700 gfx803 gfx1010", "aligned to 8", wide);
    Kernel::new("gfx1030", &twins(wide)[0]).run();
    let negative = "s_mov_b32 m0, -1 | v_mov_b32 v2, {-4/0} | ds_read_b32 v4, v2 offset:8";
    catches(BadAccess, "gfx600", "negative base", negative);
    Kernel::new("gfx700", &twins(negative)[0]).run();
}

#[test]
fn flat_scratch_takes_a_size_and_an_offset_on_gfx7_and_gfx8() {
    for cpu in ["gfx700", "gfx803"] {
        let kernel = |shift: u32| {
            let body = "v_mov_b32 v4, 8 | v_mov_b32 v5, 0x20000 | flat_store_dword v[4:5], v0
                        flat_load_dword v2, v[4:5] | s_waitcnt 0";
            let prologue = format!(
                "s_add_u32 s2, s2, s5\ns_mov_b32 flat_scratch_lo, s3\ns_lshr_b32 flat_scratch_hi, s2, {shift}"
            );
            Kernel { prologue, ..Kernel::new(cpu, body) }
                .directive(".amdhsa_user_sgpr_flat_scratch_init 1")
                .directive(".amdhsa_system_sgpr_private_segment_wavefront_offset 1")
                .directive(".amdhsa_private_segment_fixed_size 16")
        };
        assert_eq!(lanes_of(kernel(8)), Vec::from_iter(0..64));
        assert!(kernel(0).fault().message.contains("flat_scratch"));
    }
}

#[test]
fn special_registers_need_room_among_the_sgprs() {
    let kernel = |body| {
        Kernel::new("gfx803", body)
            .directive(".amdhsa_reserve_vcc 0")
            .directive(".amdhsa_reserve_flat_scratch 0")
    };
    assert_eq!(kernel("s_mov_b32 s30, 0 | s_mov_b64 vcc, 0").fault().kind, BadRegister);
    kernel("s_mov_b32 s29, 0 | s_mov_b64 vcc, 0").run();
}

#[test]
fn vccz_goes_stale() {
    let branch = "s_cbranch_vccz next | next:";
    let halves = format!("s_mov_b32 vcc_lo, 0 | s_mov_b32 vcc_hi, 0 | {{s_mov_b64 vcc, vcc}} | {branch}");
    catches(Hazard, "gfx803 gfx942", "vccz", &halves);
    let load = format!(
        "s_mov_b64 vcc, 0 | s_load_dword s8, s[2:3], 0 | s_waitcnt lgkmcnt(0) | {{s_mov_b64 vcc, vcc}} | {branch}"
    );
    catches(Hazard, "gfx600 gfx700", "vccz", &load);
    Kernel::new("gfx803", &twins(&load)[0]).run();
}

#[test]
fn gfx6_reads_operands_late_and_early() {
    let store = format!(
        "{RESOURCE} | buffer_store_dword v0, v1, s[20:23], 0 offen | {{s_waitcnt expcnt(0)}} | v_mov_b32 v0, 0"
    );
    catches(MissingWait, "gfx600", "expcnt", &store);
    Kernel::new("gfx700", &twins(&store)[0]).run();
    needs("gfx600", 4, "v_readfirstlane_b32 s8, v0", "s_load_dword s9, s[2:3], s8");
    needs("gfx600", 4, RESOURCE, "s_buffer_load_dword s9, s[20:23], 0");
}

#[test]
fn a_barrier_blocks_replay_before_gfx90a() {
    let body = "global_load_dword v2, v1, s[2:3] | {s_waitcnt vmcnt(0)} | s_barrier";
    catches(MissingWait, "gfx900 gfx908", "XNACK", body);
    Kernel::new("gfx90a", &twins(body)[0]).run();
}

#[test]
fn gfx908_has_its_own_matrix_wait_states() {
    let mfma = "v_mfma_f32_16x16x16f16 a[0:3], v[4:5], v[6:7], a[4:7]";
    needs("gfx908", 10, mfma, "v_accvgpr_read_b32 v2, a1");
    needs("gfx908", 7, mfma, "v_accvgpr_write_b32 a1, v0");
    needs("gfx908", 5, mfma, "v_accvgpr_write_b32 a5, v0");
    needs("gfx908", 2, "v_mov_b32 v2, 0", "v_accvgpr_write_b32 a5, v2");
    needs("gfx908", 1, "v_accvgpr_write_b32 a5, v0", mfma);
    needs("gfx908", 3, "v_accvgpr_write_b32 a5, v0", "v_accvgpr_read_b32 v2, a5");
    needs("gfx908", 2, "v_accvgpr_read_b32 v2, a5", "ds_write_b32 v1, v2");
    Kernel::new("gfx906", "v_dot4_i32_i8 v2, v0, v0, v2 | v_mov_b32 v3, v2").run();
}

#[test]
fn gfx1010_has_errata_that_gfx1030_lacks() {
    for (message, template) in [
        ("vm_vsrc", "global_load_dword v2, v1, s[2:3] | {s_waitcnt_depctr 0xffe3} | s_mov_b32 s2, 0"),
        ("vm_vsrc", "ds_read_b32 v2, v1 | {v_nop} | s_mov_b32 exec_lo, 1"),
        ("scalar load", "s_load_dword s8, s[2:3], 0 | {s_mov_b32 null, 0} | v_readfirstlane_b32 s2, v0"),
        ("sa_sdst", "s_mov_b32 s8, exec_lo | {s_waitcnt_depctr 0xfffe} | v_cmpx_eq_u32 0, v0"),
        (
            "vscnt",
            "ds_read_b32 v2, v1 | s_branch on | on: | {s_waitcnt_vscnt null, 0} | global_load_dword v3, v1, s[2:3]",
        ),
        ("0x3f", "s_branch on | .rept {63/64} | s_nop 0 | .endr | on:"),
        ("offset", "v_mov_b32 v2, s2 | v_mov_b32 v3, s3 | flat_load_dword v4, v[2:3] {offset:4/}"),
    ] {
        catches(Hazard, "gfx1010", message, template);
        Kernel::new("gfx1030", &twins(template)[0]).run();
    }
    let atomic = "global_atomic_fmin v1, v0, s[2:3] | s_nop {1/2} | s_denorm_mode 15";
    catches(Hazard, "gfx1010 gfx1030", "s_denorm_mode", atomic);
}

#[test]
fn gds_is_shared_by_workgroups_and_bounded_by_m0() {
    let add = "s_mov_b32 m0, 0x100008 | v_mov_b32 v3, 4 | v_mov_b32 v4, 1 | ds_add_rtn_u32 v2, v3, v4 gds | s_waitcnt 0";
    for cpu in WITH_GDS.split(' ') {
        let [one, three] = [1, 3].map(|grid| lanes_of(Kernel::new(cpu, add).shape(grid, 32)));
        assert_eq!(one[5], one[0].wrapping_add(5), "{cpu}");
        assert_eq!(three[0], one[0].wrapping_add(64), "{cpu}");
    }
    catches(BadAccess, WITH_GDS, "GDS", "s_mov_b32 m0, {64/256} | s_nop 0 | ds_write_b32 v1, v0 gds");
    let read = "s_mov_b32 m0, 256 | s_nop 0 | ds_read_b32 v2, v1 gds";
    catches(
        MissingWait,
        WITH_GDS,
        "lgkmcnt",
        &format!("{read} | {{s_waitcnt lgkmcnt(0)}} | v_mov_b32 v3, v2"),
    );
    catches(MissingWait, WITH_GDS, "expcnt", &format!("{read} | {{s_waitcnt expcnt(0)}} | v_mov_b32 v1, 0"));
    needs("gfx803 gfx900", 1, "s_mov_b32 m0, 256", "ds_write_b32 v1, v0 gds");
}

#[test]
fn global_wave_sync_holds_a_wave_until_another_releases_it() {
    let body = "s_mov_b32 m0, 0 | v_readfirstlane_b32 s8, v0 | s_cmp_eq_u32 s8, 0 | s_cbranch_scc1 waiter
                s_mov_b32 s9, 500 | spin: | s_sub_u32 s9, s9, 1 | s_cbranch_scc0 spin
                v_mov_b32 v3, 0 | v_mov_b32 v4, 7 | ds_write_b32 v3, v4 | s_waitcnt 0
                ds_gws_sema_v offset:3 gds | s_waitcnt 0 | s_branch read
                waiter: | ds_gws_sema_p offset:3 gds | s_waitcnt 0
                read: | v_mov_b32 v3, 0 | ds_read_b32 v2, v3 | s_waitcnt 0";
    assert_eq!(lanes_of(Kernel::new("gfx900", body).shape(1, 128)), [7; 128]);
}

#[test]
fn src2_atomics_take_their_data_from_lds() {
    let body = "s_mov_b32 m0, -1 | ds_write_b32 v1, v0 | ds_write_b32 v1, v1 offset:256
                ds_add_src2_u32 v1 offset:64 | ds_read_b32 v2, v1 | s_waitcnt 0";
    assert_eq!(lanes("gfx803", body), Vec::from_iter((0..64).map(|lane| 5 * lane)));
}

#[test]
fn some_operands_are_forbidden_on_older_chips() {
    catches(Hazard, "gfx908", "constant", "v_accvgpr_write_b32 a8, 0 | {.long 0xd3c20000, 0x02020300/}");
    catches(Hazard, "gfx1010", "s_inst_prefetch", "{s_inst_prefetch 1/}");
    let skipped = "s_mov_b64 exec, 0";
    catches(
        Hazard,
        "gfx900 gfx942",
        "negative",
        &format!("{skipped} | scratch_load_dword v2, off, s8 offset:{{-4/4}}"),
    );
    catches(
        Hazard,
        "gfx1010/64",
        "multiple of 4",
        &format!("{skipped} | scratch_load_dword v2, v0, off offset:{{-3/-4}}"),
    );
}

#[test]
fn gfx1010_restricts_non_sequential_image_addresses() {
    let unbound = "s_mov_b64 s[8:9], 0 | s_mov_b32 s11, 0 | s_mov_b32 s10, 0";
    let sample = "image_sample_d v4, [v0, v2, v0, v2, v0, v2], s[8:15], s[16:19] dmask:1 dim:2D";
    catches(Hazard, "gfx1010", "in a clause", &format!("{unbound} | {{s_clause 1/}} | {sample}"));
    let buffer = "buffer_load_dword v5, off, s[8:11], 0 offset:4";
    catches(Hazard, "gfx1010", "buffer offset", &format!("{unbound} | {sample} | {{s_nop 0}} | {buffer}"));
}
