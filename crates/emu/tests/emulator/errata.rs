//! The rules that were found after LLVM 22, each on a faulty kernel and its corrected twin.

use wavesmith_emu::Check::{self, *};
use wavesmith_emu::{Launch, Level};

use crate::common::{Kernel, RESOURCE, lanes, needs, strict, twins};

/// The first twin breaks `check` on `cpus` and runs on `spared`. The second runs everywhere.
#[track_caller]
fn breaks(check: Check, cpus: &str, spared: &str, template: &str) {
    let [faulty, corrected] = twins(template);
    for cpu in cpus.split(' ') {
        let kernel = Kernel::new(cpu, &faulty);
        assert_eq!(kernel.fault().check, check, "{cpu}: {faulty}");
        let only_warns = kernel.launch(Launch::default()).is_ok_and(|(_, report)| report.warnings.len() == 1);
        assert_eq!(only_warns, check.entry().level == Level::Warning, "{cpu}: {faulty}");
        Kernel::new(cpu, &corrected).run();
    }
    for cpu in spared.split_whitespace() {
        Kernel::new(cpu, &faulty).run();
    }
}

#[test]
fn dual_issue_pairs_have_rules_of_their_own() {
    let first = "v_dual_add_f32 v8, v0, v4 :: v_dual_add_f32 v9, v{2/3}, v5";
    let second = "v_dual_add_f32 v8, v0, v4 :: v_dual_add_f32 v9, v1, v{6/7}";
    for pair in [first, second] {
        breaks(DualIssueParity, "gfx1100 gfx1151", "gfx1201", pair);
    }
    let overwrite = "v_dual_mov_b32 v{4/6}, 7 :: v_dual_lshlrev_b32 v5, 2, v4";
    breaks(DualIssueOverwrite, "gfx1201", "gfx1100", overwrite);
    Kernel::new("gfx1201", "v_dual_mov_b32 v4, v5 :: v_dual_mov_b32 v5, 7").run();
}

#[test]
fn a_pair_on_gfx1150_waits_for_dpp() {
    for gap in ["s_nop 15 | s_nop {8/9}", "{s_waitcnt_depctr 0xfff}", "{v_mov_b32 v2, 0}"] {
        let body =
            format!("v_mov_b32 v2, v0 row_shr:1 | {gap} | v_dual_mov_b32 v4, v1 :: v_dual_mov_b32 v5, v2");
        breaks(DualIssueAfterDpp, "gfx1150", "gfx1151", &body);
    }
}

#[test]
fn some_forms_are_forbidden() {
    let fma = "v_pk_fma_f32 v[2:3], v[4:5], v[6:7], v[2:3] op_sel:[{0,1/1,0},0]";
    breaks(PackedFmaHighBroadcast, "gfx950", "gfx942", fma);
    breaks(
        MixInlineConstant,
        "gfx942 gfx1100",
        "",
        "v_fma_mix_f32 v2, v0, {0.15915494/2.0}, 0 op_sel_hi:[1,0,0]",
    );
    breaks(MixInlineConstant, "gfx1100", "", "v_fma_mix_f32 v2, v0, v0, 5 op_sel_hi:[1,0,{0/1}]");
}

#[test]
fn a_shift_count_must_not_be_the_last_vgpr() {
    for cpu in ["gfx90a", "gfx942", "gfx950"] {
        let [faulty, corrected] = twins("v_lshrrev_b64 v[2:3], v{63/62}, v[4:5]")
            .map(|body| Kernel::new(cpu, &body).directive(".amdhsa_next_free_vgpr 64"));
        assert_eq!(faulty.fault().check, Shift64LastVgpr);
        corrected.run();
        // Here AGPRs follow it.
        Kernel::new(cpu, &faulty.body).run();
    }
}

#[test]
fn a_wide_store_with_an_sgpr_offset_reads_its_data_late() {
    let body = format!(
        "{RESOURCE} | s_mov_b32 s8, 0 | v_mov_b32 v4, 0 | buffer_store_dwordx4 v[4:7], v1, s[20:23], s8 offen | {{s_nop 0}} | v_mov_b32 v6, 0"
    );
    breaks(WideStoreSgprOffset, "gfx942 gfx950", "gfx90a", &body);
}

#[test]
fn f64_matrix_instructions_disturb_unrelated_ones() {
    let mfma = "v_mfma_f64_4x4x4f64 v[8:9], v[4:5], v[6:7], 0";
    let fma = format!("{mfma} | s_nop {{0/1}} | v_fma_f64 v[10:11], v[12:13], v[12:13], v[12:13]");
    breaks(F64FmaAfterMfma, "gfx90a gfx942 gfx950", "", &fma);
    let store = format!("v_mov_b32 v2, 0 | {mfma} | {{s_nop 0}} | global_store_dword v1, v2, s[2:3]");
    breaks(F64MfmaMemory, "gfx90a", "gfx942", &store);
}

#[test]
fn an_accumulator_is_forwarded_only_within_one_opcode() {
    let narrow = "v_mfma_f32_16x16x16f16 v[8:11], v[4:5], v[6:7], v[8:11]";
    needs("gfx950", 6, "v_mfma_f32_16x16x32_f16 v[8:11], v[4:7], v[4:7], v[8:11]", narrow);
    let body = format!("v_mfma_f32_16x16x16{{bf16_1k/f16}} v[8:11], v[4:5], v[6:7], v[8:11] | {narrow}");
    breaks(MfmaMixedAccumulator, "gfx90a gfx942 gfx950", "", &body);
}

#[test]
fn a_matrix_result_that_another_has_replaced_needs_no_wait() {
    let body = "v_mfma_f32_16x16x16f16 v[18:21], v[4:5], v[6:7], 0
                v_mfma_f32_16x16x16f16 v[{24:27/16:19}], v[4:5], v[6:7], 0
                v_mfma_f32_16x16x16f16 v[8:11], v[4:5], v[6:7], v[16:19]";
    breaks(MfmaAccumulator, "gfx90a gfx942 gfx950", "", body);
}

#[test]
fn a_scaled_conversion_to_fp8_is_not_forwarded() {
    breaks(
        ScaledFp8Result,
        "gfx950",
        "",
        "v_cvt_scalef32_pk_fp8_f32 v2, v4, v5, v6 | {s_nop 0} | v_mov_b32 v3, v2",
    );
}

#[test]
fn a_clause_has_no_longest_length() {
    let loads: String =
        (4..40).map(|register| format!("global_load_dword v{register}, v1, s[2:3]\n")).collect();
    let body = format!(
        "v_mov_b32 v2, 0 | global_load_dword v3, v2, s[2:3] | {loads}{{s_nop 0}} | global_load_dword v2, v1, s[2:3]"
    );
    breaks(XnackClause, "gfx942:xnack+", "gfx942:xnack-", &body);
    breaks(XnackLongClause, "gfx90a gfx942", "", &body);
}

const FILL: &str = "global_load_lds_dword v1, s[2:3]";

#[test]
fn a_load_to_lds_does_not_count_in_lgkmcnt() {
    let body = format!(
        "s_mov_b32 m0, 0 | ds_read_b32 v2, v1 offset:512 | {FILL} | s_waitcnt lgkmcnt({{1/0}}) | v_mov_b32 v3, v2"
    );
    breaks(MissingWait, "gfx942 gfx950", "", &body);
}

#[test]
fn a_load_to_lds_can_overtake_an_earlier_access() {
    let others = "ds_read_b32 v3, v1 offset:512\n".repeat(10);
    for access in ["ds_read_b32 v2, v1", "ds_write_b32 v1, v0"] {
        let body =
            format!("s_mov_b32 m0, 0 | {access} | {others}s_waitcnt lgkmcnt({{11/10}}) | {FILL} | {FILL}");
        breaks(LdsLoadOvertakes, "gfx942 gfx950", "", &body);
    }
}

#[test]
fn a_load_to_far_beyond_lds_is_dropped() {
    // The dropped load does not read memory either, or its address would be out of bounds.
    let body = "s_mov_b32 m0, {1024/0x7fffffff} | v_mov_b32 v2, 0x8000 | global_load_lds_dword v2, s[2:3]";
    breaks(OutOfBounds, "gfx942 gfx950", "", body);
    let body = format!(
        "{RESOURCE} | s_mov_b32 m0, {{1024/0x7fffffff}} | s_nop 0 | buffer_load_dword v1, s[20:23], 0 offen lds"
    );
    breaks(OutOfBounds, "gfx942 gfx950", "", &body);
}

#[test]
fn a_release_waits_for_cache_operations() {
    let barrier = "s_barrier_signal -1 | s_barrier_wait -1";
    let store = "global_store_dword v1, v0, s[2:3]";
    for release in [barrier, &format!("global_wb scope:SCOPE_SYS | s_wait_storecnt 0 | {store}")] {
        let body = format!("global_inv scope:SCOPE_DEV | {{s_wait_loadcnt 0}} | {release}");
        breaks(InvalidateAtRelease, "gfx1201", "", &body);
    }
    Kernel::new("gfx1201", &format!("global_inv scope:SCOPE_SE | {barrier}")).run();
    breaks(
        WriteBackWait,
        "gfx1201",
        "",
        &format!("global_wb scope:SCOPE_SYS | {{s_wait_storecnt 0}} | {store}"),
    );
    breaks(WriteBackWait, "gfx90a gfx950", "", &format!("buffer_wbl2 | {{s_waitcnt vmcnt(0)}} | {store}"));
}

#[test]
fn isfirst_writes_scc_late_or_never() {
    for wait in ["s_wait_kmcnt 0", "s_barrier_wait -1"] {
        let body = format!("s_barrier_signal_isfirst -1 | {{{wait}}} | s_cselect_b32 s8, 1, 0");
        breaks(BarrierSccWait, "gfx1201", "", &body);
    }
    let alone = "s_cmp_eq_u32 0, 1 | s_barrier_signal_isfirst -1 | s_wait_kmcnt 0 | s_cselect_b32 s8, 1, 0 | v_mov_b32 v2, s8";
    assert_eq!(lanes("gfx1201", alone)[0], 0);
}

#[test]
fn a_load_of_one_half_disturbs_the_other() {
    let load = "global_load_d16_hi_b16 v2, v1, s[2:3]";
    for other_half in ["v_add_f16 v3, v2, v2", "ds_load_u16_d16 v2, v1", "ds_store_b16 v1, v2"] {
        breaks(HalfLoadWait, "gfx1100 gfx1201", "", &format!("{load} | {{s_waitcnt 0}} | {other_half}"));
    }
    Kernel::new("gfx1100", &format!("{load} | global_load_d16_b16 v2, v1, s[2:3]")).run();
}

#[test]
fn a_64_bit_flat_atomic_cannot_reach_private_memory() {
    let template = "s_mov_b64 s[8:9], src_private_base | v_mov_b32 v4, 0 | v_mov_b32 v5, s9
                    flat_atomic_add{_x2 v[4:5], v[6:7]/ v[4:5], v6}";
    for cpu in ["gfx942", "gfx1100", "gfx1201"] {
        let [faulty, corrected] = twins(template).map(|body| {
            Kernel::new(cpu, &body)
                .directive(".amdhsa_private_segment_fixed_size 16")
                .directive(".amdhsa_enable_private_segment 1")
        });
        assert_eq!(faulty.fault().check, PrivateAtomic64);
        corrected.run();
    }
}

#[test]
fn stores_of_one_value_do_not_race() {
    let template = "v_and_b32 v2, 124, v1 | ds_write_b32 v2, {v0/v2}";
    let [faulty, corrected] = twins(template).map(|body| Kernel::new("gfx1100", &body).shape(1, 128));
    assert_eq!(faulty.fault_with(Launch { races: true, ..strict() }).check, LdsRace);
    corrected.launch(Launch { races: true, ..strict() }).unwrap();
}

#[test]
fn dpp_moves_the_second_source_of_reversed_integer_operations() {
    // Lane 2 has 2 in `v0` and 8 in `v1`. Its neighbour has 3 and 12.
    let lane_2 = |cpu, op| lanes(cpu, &format!("{op} v2, v0, v1 quad_perm:[1,0,3,2]"))[2];
    assert_eq!(lane_2("gfx942", "v_subrev_u32"), 12 - 2);
    assert_eq!(lane_2("gfx1201", "v_subrev_nc_u32"), 12 - 2);
    assert_eq!(lane_2("gfx1030", "v_lshlrev_b32"), 12 << 2);
    assert_eq!(lane_2("gfx1100", "v_lshlrev_b32"), 8 << 3);
    // Small integers are denormal floats, which subtract as they do.
    assert_eq!(lane_2("gfx942", "v_subrev_f32"), 8 - 3);
}

#[test]
fn an_inline_constant_fills_both_halves_from_gfx11_on() {
    let result =
        |cpu, op| lanes(cpu, &format!("v_mov_b32 v3, 0x40004000 | v_mov_b32 v2, 0 | {op} v2, 1.0, v3"))[0];
    assert_eq!(result("gfx1030", "v_pk_fmac_f16"), 0x0000_4000);
    assert_eq!(result("gfx1100", "v_pk_fmac_f16"), 0x4000_4000);
    assert_eq!(result("gfx1201", "v_pk_fmac_f16"), 0x4000_4000);
    assert_eq!(result("gfx1100", "v_dot2acc_f32_f16"), 4f32.to_bits());
}
