//! What only gfx1250 and gfx1251 have: their instructions, their copies, their barriers and their hazards.

use wavesmith_emu::FaultKind::*;
use wavesmith_emu::{Check, Error, Launch};

use crate::common::{Kernel, catches, lanes, lanes_of, strict, twins};

const CHIP: &str = "gfx1250";
const REPLAY_MODE: &str = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 25, 1), 1";
const EXPERT_MODE: &str = "s_setreg_imm32_b32 hwreg(HW_REG_SCHED_MODE, 0, 2), 2";

fn each_lane(value: impl Fn(u32) -> u32) -> Vec<u32> {
    (0..32).map(value).collect()
}

/// Sets consecutive registers of a file.
fn fill(file: char, first: usize, words: &[u32]) -> String {
    let moves =
        (first..).zip(words).map(|(index, word)| format!("{file}_mov_b32 {file}{index}, {word:#x}\n"));
    moves.collect()
}

/// A kernel whose buffer holds 0, 1, 2 and so on.
fn counting(body: &str) -> Kernel {
    Kernel { words: (0..1024).collect(), ..Kernel::new(CHIP, body) }
}

fn with_races() -> Launch<'static> {
    Launch { races: true, ..strict() }
}

#[test]
fn new_arithmetic_gives_its_values() {
    let cases: [(&str, [u32; 4], u32); 20] = [
        ("v_add_nc_u64 v[4:5], 0x100000001, v[4:5] | v_mov_b32 v2, v5", [u32::MAX, 5, 0, 0], 7),
        ("v_mul_u64 v[4:5], v[4:5], v[6:7] | v_mov_b32 v2, v5", [1 << 31, 1, 6, 0], 9),
        ("v_min_i64 v[2:3], v[4:5], v[6:7]", [7, u32::MAX, 3, 0], 7),
        ("v_mad_u32 v2, v4, v5, v6", [0x1000_0001, 32, 3, 0], 35),
        ("v_add_min_i32 v2, v4, v5, v6", [i32::MAX as u32, 1, 9, 0], 9),
        ("v_add_min_i32 v2, v4, v5, v6 clamp", [-5i32 as u32, 1, 9, 0], 0),
        ("v_pk_add_max_u16 v2, v4, v5, v6", [0xffff_0001, 0x0001_0001, 5, 0], 0xffff_0005),
        ("v_sat_pk4_i4_i8 v2.l, v4 | v_and_b32 v2, 0xffff, v2", [0x807f_ff03, 0, 0, 0], 0x87f3),
        ("v_pk_fma_bf16 v2, v4, v5, v6", [0x4000_4040, 0x4040_4040, 0x3f80_3f80, 0], 0x40e0_4120),
        ("v_pk_mul_bf16 v2, v4, 2.0 op_sel:[0,1]", [0x4000_4040, 0, 0, 0], 0x4080_40c0),
        (
            "v_fma_mix_f32_bf16 v2, v4, v5, v6 op_sel:[1,0,0] op_sel_hi:[1,0,0]",
            [0x4040_0000, 0x4000_0000, 0, 0],
            0x40c0_0000,
        ),
        ("v_tanh_f32 v2, v4", [100f32.to_bits(), 0, 0, 0], 1f32.to_bits()),
        ("v_cvt_pk_f16_fp8 v2, v4.l", [0x4038, 0, 0, 0], 0x4000_3c00),
        ("v_cvt_f32_fp8 v2, v4 clamp", [0xfe, 0, 0, 0], 114688f32.to_bits()),
        (
            "v_cvt_pk_fp8_f32 v2.l, v4, v5 clamp | v_and_b32 v2, 0xffff, v2",
            [0x3f80_0000, 0x47e0_0000, 0, 0],
            0xfe78,
        ),
        ("v_cvt_scale_pk8_f16_fp4 v[8:11], v4, v5 | v_mov_b32 v2, v8", [0x72, 0x8080, 0, 0], 0x4a00_4000),
        ("v_cvt_scalef32_pk8_fp4_f16 v2, v[4:7], 2.0", [0x4a00_4000, 0, 0, 0xc000], 0x0a00_0072),
        (
            "v_perm_pk16_b4_u4 v[2:3], v4, v5, v[6:7] | v_nop",
            [0x0123_4567, 0x89ab_cdef, 0xf810, 0],
            0xffff_07ef,
        ),
        (
            "s_mov_b64 s[8:9], 0x40000000 | v_pk_add_f32 v[4:5], v[4:5], s[8:9] | v_mov_b32 v2, v5",
            [0; 4],
            0x4000_0000,
        ),
        ("v_dual_fma_f32 v3, -v4, v4, v4 :: v_dual_bitop2_b32 v2, v5, v6 bitop3:0x14", [0, 12, 10, 0], 6),
    ];
    for (body, sources, expected) in cases {
        assert_eq!(lanes(CHIP, &(fill('v', 4, &sources) + body))[0], expected, "{body}");
    }
    let doubles = fill('v', 4, &[0, 0x4000_0000, 0, 0x4008_0000])
        + "v_pk_mul_f64 v[8:11], v[4:7], v[4:7] | v_mov_b32 v2, v11";
    assert_eq!(lanes("gfx1251", &doubles)[0], 0x4022_0000);
}

#[test]
fn permutes_stay_within_their_groups() {
    assert_eq!(lanes(CHIP, "v_permlane_bcast_b32 v2, v0, 3, 8"), each_lane(|lane| lane & !7 | 3));
    assert_eq!(
        lanes(CHIP, "v_permlane_up_b32 v2, v0, 2, 8"),
        each_lane(|lane| if lane % 8 < 2 { lane } else { lane - 2 })
    );
    assert_eq!(
        lanes(CHIP, "v_permlane_down_b32 v2, v0, 2, 8"),
        each_lane(|lane| if lane % 8 > 5 { lane } else { lane + 2 })
    );
    assert_eq!(lanes(CHIP, "v_permlane_xor_b32 v2, v0, 5, 32"), each_lane(|lane| lane ^ 5));
}

#[test]
fn each_operand_has_its_own_high_bits() {
    let body =
        "v_mov_b32 v4, 1 | s_set_vgpr_msb 0x40 | v_mov_b32 v4, 10 | s_set_vgpr_msb 0xc0 | v_mov_b32 v4, 100
        s_set_vgpr_msb 0x0d | v_add3_u32 v2, v4, v4, v4 | s_set_vgpr_msb 0";
    assert_eq!(lanes_of(Kernel::new(CHIP, body).directive(".amdhsa_next_free_vgpr 1024"))[0], 111);
    let fault = Kernel::new(CHIP, body).directive(".amdhsa_next_free_vgpr 512").fault();
    assert!(fault.message.starts_with("v772 is beyond the 512 VGPRs"), "{fault}");
}

#[test]
fn a_lane_offset_has_a_sign_and_may_be_scaled() {
    let body =
        "v_sub_nc_u32 v3, 0, v0 | global_load_b32 v2, v3, s[2:3] offset:400 scale_offset | s_wait_loadcnt 0";
    assert_eq!(lanes_of(counting(body)), each_lane(|lane| 100 - lane));
}

#[test]
fn a_flat_address_of_private_memory_names_its_lane() {
    let template = "scratch_store_b32 off, v0, off offset:8 | v_lshlrev_b32 v5, 20, {0/v0} | v_mov_b32 v4, 8
        v_add_nc_u64 v[4:5], src_flat_scratch_base_lo, v[4:5] | flat_load_b32 v2, v[4:5] | s_wait_loadcnt_dscnt 0";
    let [faulty, corrected] = twins(template).map(|body| {
        Kernel::new(CHIP, &body)
            .directive(".amdhsa_enable_private_segment 1\n.amdhsa_private_segment_fixed_size 16")
    });
    assert!(faulty.fault().message.contains("belongs to another lane"));
    assert_eq!(lanes_of(corrected), each_lane(|lane| lane));
}

#[test]
fn a_wmma_applies_each_scale_to_its_own_run() {
    // A is all ones and B all twos. The lanes from 16 on scale the four runs of A's rows by 1, 2, 4 and 8.
    let body = fill('v', 8, &[0x2222_2222; 8])
        + &fill('v', 16, &[0x4040_4040; 16])
        + "v_cmp_lt_u32 vcc_lo, 15, v0 | v_cndmask_b32 v4, 0, 0x8281807f, vcc_lo
        v_wmma_scale_f32_16x16x128_f8f6f4 v[32:39], v[8:15], v[16:31], 0, v4, 0 \
            matrix_a_fmt:MATRIX_FMT_FP4 matrix_a_scale:MATRIX_SCALE_ROW1
        v_nop | v_nop | v_nop | v_nop | v_mov_b32 v2, v39";
    assert_eq!(lanes(CHIP, &body), each_lane(|_| (2.0f32 * 32.0 * 15.0).to_bits()));
}

#[test]
fn a_sparse_wmma_takes_the_positions_from_each_lane() {
    // Of each four elements of B, which are 1, 2, 4 and 8, A picks the second and the last.
    let body = fill('v', 8, &[0x3c00_3c00; 8])
        + &fill('v', 16, &[0x4000_3c00, 0x4800_4400].repeat(8))
        + &fill('v', 32, &[0; 8])
        + "v_mov_b32 v4, 0xdddddddd | v_swmmac_f32_16x16x64_f16 v[32:39], v[8:15], v[16:31], v4
        v_nop | v_nop | v_mov_b32 v2, v32";
    assert_eq!(lanes(CHIP, &body), each_lane(|_| 160f32.to_bits()));
}

#[test]
fn a_copy_is_off_limits_until_its_counter_says_so() {
    let loads = "global_load_async_to_lds_b32 v1, v1, s[2:3] | global_load_async_to_lds_b32 v1, v1, s[2:3] offset:128";
    let template =
        format!("{loads} | s_wait_asynccnt {{1/0}} | ds_load_b32 v2, v1 offset:128 | s_wait_dscnt 0");
    catches(MissingWait, CHIP, "has waited on asynccnt", &template);
    assert_eq!(lanes_of(counting(&twins(&template)[1])), each_lane(|lane| 32 + lane));
    let store = "ds_store_b32 v1, v0 | s_wait_dscnt 0 | global_store_async_from_lds_b32 v1, v1, s[2:3]";
    catches(
        MissingWait,
        CHIP,
        "that stores it",
        &format!("{store} | {{s_wait_asynccnt 0}} | ds_store_b32 v1, v1"),
    );
    catches(
        MissingWait,
        CHIP,
        "copied before",
        &format!("ds_store_b32 v1, v0 | {{s_wait_dscnt 0}} | {loads}"),
    );
}

/// Describes a tile of 4 by 4 words, at the start of a tensor that has 3 rows of 3 words, 10 words apart.
fn tile(flags: u32) -> String {
    const WORDS: u32 = 2 << 16;
    fill('s', 8, &[1, 0, 0, 0, WORDS | flags, 3 << 16, 3 << 16, 4 << 16, 4, 10, 0, 0])
        + "s_mov_b32 s10, s2 | s_or_b32 s11, s3, 0x80000000\n"
}

#[test]
fn a_tensor_copy_pads_its_rows_and_fills_the_outside_with_zeros() {
    const ONE_WORD_AFTER_EACH_FOUR: u32 = 1 << 20 | 1 << 22;
    let template = tile(ONE_WORD_AFTER_EACH_FOUR)
        + "v_mov_b32 v3, 99 | ds_store_b32 v1, v3 | s_wait_dscnt 0
        tensor_load_to_lds s[8:11], s[12:19] | s_wait_{asynccnt/tensorcnt} 0 | ds_load_b32 v2, v1 | s_wait_dscnt 0";
    catches(MissingWait, CHIP, "has waited on tensorcnt", &template);
    let expected = [0, 1, 2, 0, 99, 10, 11, 12, 0, 99, 20, 21, 22, 0, 99, 0, 0, 0, 0, 99];
    assert_eq!(lanes_of(counting(&twins(&template)[1]))[..20], expected);
}

#[test]
fn a_tensor_store_drops_what_lies_outside() {
    let body = tile(0) + "ds_store_b32 v1, v0 | s_wait_dscnt 0 | tensor_store_from_lds s[8:11], s[12:19]";
    let (words, _) = Kernel::new(CHIP, &body).run();
    assert_eq!(
        [&words[..4], &words[10..14], &words[20..24], &words[30..34]].concat(),
        [0, 1, 2, 0, 4, 5, 6, 0, 8, 9, 10, 0, 0, 0, 0, 0]
    );
}

#[test]
fn a_tensor_copy_larger_than_lds_is_refused() {
    let body = tile(0) + "s_mov_b32 s15, -1 | s_mov_b32 s16, -1 | tensor_load_to_lds s[8:11], s[12:19]";
    assert_eq!(Kernel::new(CHIP, &body).fault().check, Check::OutOfBounds);
}

#[test]
fn copies_carry_uninitialised_bits() {
    let body =
        "global_load_async_to_lds_b8 v1, v1, s[2:3] | s_wait_asynccnt 0 | ds_load_u8 v2, v1 offset:{1/0}
        s_wait_dscnt 0 | global_store_b32 v1, v2, s[2:3]";
    catches(Uninitialised, CHIP, "from LDS", body);
}

#[test]
fn a_named_barrier_orders_only_its_members() {
    // Wave 0 writes, wave 1 reads, and wave 2 takes no part.
    let template = "s_bfe_u32 s8, ttmp8, 0x50019 | s_barrier_join 1 | s_barrier_signal -1 | s_barrier_wait -1
        s_cmp_eq_u32 s8, 2 | s_cbranch_scc1 .Ldone | s_mov_b32 m0, {0x10001/0x20001}
        s_cmp_eq_u32 s8, 1 | s_cbranch_scc1 .Lread
        ds_store_b32 v1, v0 | s_wait_dscnt 0 | s_barrier_signal m0 | s_endpgm
        .Lread: | s_barrier_signal m0 | s_barrier_wait 1
        v_and_b32 v3, 127, v1 | ds_load_b32 v2, v3 | s_wait_dscnt 0 | global_store_b32 v1, v2, s[2:3]
        .Ldone:";
    let kernel = |body: &str| Kernel::new(CHIP, body).shape(1, 96).directive(".amdhsa_named_barrier_count 1");
    let [faulty, corrected] = twins(template);
    let launch = |body, seed| kernel(body).launch(Launch { seed, ..with_races() });
    for seed in 0..8 {
        assert_eq!(launch(&corrected, seed).unwrap().0[32..64], each_lane(|lane| lane));
    }
    assert!((0..8).any(|seed| matches!(launch(&faulty, seed), Err(Error::Fault(_)))));
    assert_eq!(kernel(&corrected.replace("0x20001", "0x30001")).fault().kind, Deadlock);
}

#[test]
fn the_workgroups_of_a_cluster_meet_at_its_barrier() {
    // Each stores its number, and then copies that of the other one in its cluster.
    let template = "s_and_b32 s8, ttmp6, 15 | s_lshl1_add_u32 s8, ttmp9, s8 | s_xor_b32 s9, s8, 1
        v_mov_b32 v3, s8 | v_mov_b32 v4, s9 | global_store_b32 v3, v3, s[2:3] scale_offset | s_wait_storecnt 0
        s_barrier_signal -3 | s_barrier_wait -3 | {global_inv scope:SCOPE_SE} | s_wait_loadcnt 0
        global_load_b32 v2, v4, s[2:3] scale_offset | s_wait_loadcnt 0
        global_store_b32 v3, v2, s[2:3] offset:16 scale_offset";
    let kernel = |body: &str| Kernel::new(CHIP, body).shape(4, 1);
    let in_pairs = || Launch { cluster: Some([2, 1, 1]), ..with_races() };
    let [faulty, corrected] = twins(template);
    assert_eq!(kernel(&corrected).launch(in_pairs()).unwrap().0[4..8], [1, 0, 3, 2]);
    assert_eq!(kernel(&faulty).fault_with(in_pairs()).check, Check::MissingAcquire);
    assert_eq!(kernel("s_barrier_wait -3").fault_with(in_pairs()).kind, Deadlock);
    let uneven = kernel("").launch(Launch { cluster: Some([3, 1, 1]), ..strict() });
    assert!(matches!(uneven, Err(Error::Input(message)) if message.contains("whole clusters")));
}

#[test]
fn sources_must_outlast_translation() {
    let loads = format!(
        "{REPLAY_MODE} | v_mov_b32 v4, v1 | global_load_b32 v2, v1, s[2:3] | global_load_b32 v3, v4, s[2:3]"
    );
    for (message, rest) in [
        ("v1 is written", "{s_wait_xcnt 1} | v_mov_b32 v1, 0"),
        ("v4 is written", "s_wait_xcnt {1/0} | v_mov_b32 v4, 0"),
        ("v4 is written", "s_wait_loadcnt {1/0} | v_mov_b32 v4, 0"),
        ("exec_lo is written", "{s_cbranch_execz 0} | s_mov_b32 exec_lo, 1"),
        ("an atomic", "{s_wait_xcnt 0} | global_atomic_add_u32 v1, v0, s[2:3]"),
    ] {
        catches(MissingWait, CHIP, message, &format!("{loads} | {rest}"));
    }
    catches(
        MissingWait,
        CHIP,
        "s0 is written",
        "s_load_b32 s8, s[0:1], 0 | {s_wait_xcnt 0} | s_mov_b32 s0, 0",
    );
}

#[test]
fn the_expert_mode_needs_its_waits() {
    let result = "v_mov_b32 v2, 1 | v_mov_b32 v3, 1 | s_wait_alu depctr_va_vdst({2/1}) | ds_store_b32 v1, v2";
    catches(MissingWait, CHIP, "va_vdst", &format!("{EXPERT_MODE} | {result}"));
    let source = "ds_store_b32 v1, v0 | {s_wait_alu depctr_vm_vsrc(0)} | v_mov_b32 v1, 0";
    catches(MissingWait, CHIP, "vm_vsrc", &format!("{EXPERT_MODE} | {source}"));
}

#[test]
fn what_runs_beside_a_wmma_must_leave_its_registers_alone() {
    let product = fill('v', 8, &[0; 16]) + "v_wmma_f32_16x16x32_f16 v[24:31], v[8:15], v[8:15], v[16:23]";
    let next_product = "v_wmma_f32_16x16x32_f16 v[32:39], v[24:31], v[8:15], 0";
    for (cpu, slots, next) in [
        (CHIP, 4, "v_mov_b32 v2, v24"),
        (CHIP, 4, "v_mov_b32 v8, 0"),
        (CHIP, 4, "v_mov_b32 v16, 0"),
        (CHIP, 5, next_product),
        ("gfx1251", 8, "v_mov_b32 v2, v24"),
    ] {
        let template = format!("{product}\n{}{{v_nop}}\n{next}", "v_nop\n".repeat(slots - 1));
        catches(Hazard, cpu, &format!("needs {slots} vector instructions"), &template);
    }
    Kernel::new(CHIP, &format!("{product} | v_wmma_f32_16x16x32_f16 v[24:31], v[8:15], v[8:15], v[24:31]"))
        .run();
}

#[test]
fn each_erratum_is_caught() {
    let load = "global_load_b32 v2, v1, s[2:3]";
    let store = "global_store_b32 v1, v0, s[2:3]";
    let tensors = tile(0) + &"tensor_load_to_lds s[8:11], s[12:19]\n".repeat(11);
    for (check, template) in [
        (Check::TransOverlap, "v_rcp_f32 v2, v0 | {v_nop} | v_mov_b32 v3, v2".into()),
        (Check::StatusRead, "{s_wait_alu 0} | s_getreg_b32 s8, hwreg(HW_REG_STATUS)".into()),
        (Check::VgprMsbAfterMode, format!("{REPLAY_MODE} | {{s_nop 0}} | s_set_vgpr_msb 0")),
        (
            Check::FirstAccessInClause,
            format!("{{global_prefetch_b8 v0, s[2:3]}} | s_clause 1 | {load} | {store}"),
        ),
        (Check::CacheOperationOrder, format!("{store} | {{s_wait_storecnt 0}} | global_wb scope:SCOPE_DEV")),
        (Check::CacheOperationOrder, format!("global_inv scope:SCOPE_DEV | {{s_wait_loadcnt 0}} | {load}")),
        (Check::TensorQueue, tensors + "{s_wait_tensorcnt 10} | tensor_load_to_lds s[8:11], s[12:19]"),
        (Check::Bf16InlineConstant, "v_pk_add_bf16 v2, v0, 1.0 {op_sel_hi:[1,0]/op_sel:[0,1]}".into()),
        (Check::PermPk16, "v_perm_pk16_b4_u4 v[2:3], v0, v0, v[0:1] | {v_nop}".into()),
        (Check::SleepForever, "s_monitor_sleep {0x8000/0x2000}".into()),
        (
            Check::DualIssueLastVgpr,
            "v_dual_add_f64 v[2:3], v[0:1], v[0:1] :: v_dual_mov_b32 v4, {v63/v62}".into(),
        ),
    ] {
        let [faulty, corrected] = twins(&template);
        assert_eq!(Kernel::new(CHIP, &faulty).fault().check, check, "{faulty}");
        Kernel::new(CHIP, &corrected).run();
    }
}
