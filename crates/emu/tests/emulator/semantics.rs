//! Instructions at the edges of their definitions, with values worked out from the manuals.

use crate::common::{Kernel, lanes, lanes_of};

/// Each row is a body, with `v4`, `v5` and `v6` set first, and what it leaves in `v2`.
#[track_caller]
fn table(cpus: &str, rows: &[(&str, [u32; 3], u32)]) {
    for cpu in cpus.split(' ') {
        for &(body, [a, b, c], expected) in rows {
            let setup = format!(
                "v_mov_b32 v4, {a:#x} | v_mov_b32 v5, {b:#x} | v_mov_b32 v6, {c:#x} | v_mov_b32 v2, 0x12345678"
            );
            let wait = if cpu.starts_with("gfx9") { "s_nop 4" } else { "s_waitcnt_depctr 0" };
            let spaced = format!("{setup} | {body}").replace(" | ", &format!("\n{wait}\n"));
            let values = lanes(cpu, &spaced);
            assert!(
                values.iter().all(|&value| value == expected),
                "{cpu}: {body}: {:#x}, not {expected:#x}",
                values[0]
            );
        }
    }
}

const ALL: &str = "gfx90a gfx942 gfx950 gfx1030 gfx1100 gfx1201 gfx1100/64";
const RDNA: &str = "gfx1030 gfx1100 gfx1201";
const ONE: u32 = 0x3f80_0000;
const QUIET_NAN: u32 = 0x7fc0_0000;

fn bits(value: f32) -> u32 {
    value.to_bits()
}

#[test]
fn integer_edges() {
    table(
        ALL,
        &[
            ("v_mul_hi_i32_i24 v2, v4, v5", [0x0180_0000, 0x007f_ffff, 0], 0xffff_c000),
            ("v_mad_u32_u24 v2, v4, v5, v6", [0xff00_0003, 5, 1], 16),
            ("v_bfe_i32 v2, v4, v5, v6", [0xf0, 4, 4], u32::MAX),
            ("v_bfe_u32 v2, v4, v5, v6", [0xf0, 4, 32], 0),
            ("v_alignbyte_b32 v2, v4, v5, v6", [0x1122_3344, 0x5566_7788, 5], 0x4455_6677),
            ("v_perm_b32 v2, v4, v5, v6", [0x8122_3344, 0x5566_7788, 0x0b0c_0401], 0xff00_4477),
            ("v_ffbh_i32 v2, v4", [0xffff_0000, 0, 0], 16),
            ("v_ffbl_b32 v2, v4", [0, 0, 0], u32::MAX),
            ("v_med3_i32 v2, v4, v5, v6", [7, u32::MAX, 3], 3),
            ("v_msad_u8 v2, v4, v5, v6", [0x0a0a_0a0a, 0x0000_0114, 1], 20),
            ("v_pk_sub_i16 v2, v4, v5 clamp", [0x8000_0005, 0x0001_0007, 0], 0x8000_fffe),
            (
                "v_pk_add_u16 v2, v4, v5 op_sel:[1,0] op_sel_hi:[0,0]",
                [0x0002_0001, 0x0020_0010, 0],
                0x0011_0012,
            ),
            ("v_dot4_u32_u8 v2, v4, v5, v6", [0x0102_03ff, 0x0101_0102, 4], 520),
        ],
    );
    table(
        RDNA,
        &[
            ("v_sub_nc_u32 v2, v4, v5 clamp", [1, 2, 0], 0),
            ("v_add_nc_i32 v2, v4, v5 clamp", [0x7fff_ffff, 1, 0], 0x7fff_ffff),
        ],
    );
    table(
        "gfx1100 gfx1201",
        &[("v_dot4_i32_iu8 v2, v4, v5, 0 neg_lo:[1,0,0]", [0xff, 0xff, 0], -255i32 as u32)],
    );
    table("gfx950", &[("v_bitop3_b32 v2, v4, v5, v6 bitop3:0x6c", [0xf0, 0xcc, 0xaa], 0x6c)]);
}

#[test]
fn scalar_edges() {
    table(
        ALL,
        &[
            ("s_mov_b32 s8, 0x80 | s_bfe_i32 s8, s8, 0x40004 | v_mov_b32 v2, s8", [0; 3], -8i32 as u32),
            ("s_mov_b64 s[8:9], 0x80000001 | v_mov_b32 v2, s9", [0; 3], 0),
            ("s_ashr_i64 s[8:9], -16, 33 | v_mov_b32 v2, s8", [0; 3], u32::MAX),
            ("s_add_i32 s8, 0x7fffffff, 1 | s_cselect_b32 s8, 1, 0 | v_mov_b32 v2, s8", [0; 3], 1),
            ("s_cmp_lt_i32 -1, 0 | s_subb_u32 s8, 5, 1 | v_mov_b32 v2, s8", [0; 3], 3),
            ("s_movk_i32 s8, 0x8000 | s_mulk_i32 s8, 2 | v_mov_b32 v2, s8", [0; 3], 0xffff_0000),
            ("s_bfm_b64 s[8:9], 4, 30 | v_mov_b32 v2, s9", [0; 3], 3),
            ("s_wqm_b32 s8, 0x201 | v_mov_b32 v2, s8", [0; 3], 0xf0f),
            ("s_flbit_i32_b64 s8, 1 | v_mov_b32 v2, s8", [0; 3], 63),
        ],
    );
    table(
        "gfx1201",
        &[(
            "s_mul_f32 s8, 0.5, 4.0 | s_cmp_gt_f32 s8, 1.0 | s_cselect_b32 s8, s8, 0 | v_mov_b32 v2, s8",
            [0; 3],
            bits(2.0),
        )],
    );
}

#[test]
fn float_edges() {
    table(
        ALL,
        &[
            ("v_min_f32 v2, v4, v5", [0, 0x8000_0000, 0], 0x8000_0000),
            ("v_max_f32 v2, v4, v5", [QUIET_NAN, ONE, 0], ONE),
            ("v_add_f32 v2, -|v4|, v5 clamp", [bits(-3.0), ONE, 0], 0),
            ("v_fract_f32 v2, v4", [bits(-1e-20), 0, 0], 0x3f7f_ffff),
            ("v_cvt_i32_f32 v2, v4", [bits(-3e9), 0, 0], 0x8000_0000),
            ("v_cvt_pkrtz_f16_f32 v2, v4, v5", [bits(1e6), bits(1.0009), 0], 0x3c00_7bff),
            ("v_rcp_f32 v2, v4", [1, 0, 0], bits(f32::INFINITY)),
            ("v_sin_f32 v2, v4", [bits(0.75), 0, 0], bits(-1.0)),
            ("v_ldexp_f32 v2, v4, v5", [ONE, -149i32 as u32, 0], 1),
            ("v_frexp_exp_i32_f32 v2, v4", [1, 0, 0], -148i32 as u32),
            ("v_pk_mul_f16 v2, v4, 2.0 op_sel_hi:[1,0] neg_hi:[1,0]", [0x3c00_4000, 0, 0], 0xc000_4400),
            (
                "v_fma_mix_f32 v2, v4, v5, v6 op_sel:[1,0,0] op_sel_hi:[1,0,0]",
                [0x4000_0000, bits(3.0), ONE],
                bits(7.0),
            ),
        ],
    );
    // Only chips with an IEEE mode let a signalling NaN win.
    table("gfx942 gfx1100", &[("v_max_f32 v2, v4, v5", [0x7f80_0001, ONE, 0], 0x7fc0_0001)]);
    table(
        "gfx1201",
        &[
            ("v_max_num_f32 v2, v4, v5", [0x7f80_0001, ONE, 0], ONE),
            ("v_maximum_f32 v2, v4, v5", [QUIET_NAN, ONE, 0], QUIET_NAN),
        ],
    );
}

#[test]
fn mode_sets_rounding_and_denormals() {
    let set =
        |bits: u32, then: &str| format!("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 8), {bits:#x} | {then}");
    table(
        ALL,
        &[
            (&set(0xf1, "v_add_f32 v2, v4, v5"), [ONE, 1, 0], ONE + 1),
            (&set(0xf2, "v_sub_f32 v2, v4, v4"), [ONE, 0, 0], 0x8000_0000),
            (&set(0xf3, "v_cvt_f32_u32 v2, v4"), [u32::MAX, 0, 0], 0x4f7f_ffff),
            (&set(0xc0, "v_mul_f32 v2, v4, v5"), [0x0080_0000, bits(-0.5), 0], 0x8000_0000),
            (&set(0xf0, "v_mul_f32 v2, v4, v5"), [0x0080_0000, bits(-0.5), 0], 0x8040_0000),
        ],
    );
}

#[test]
fn unfused_mixed_precision_rounds_each_step_as_mode_says() {
    const UP_F32: u32 = 0xf1;
    const UP_F16: u32 = 0xf4;
    let set =
        |bits: u32, then: &str| format!("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 8), {bits:#x} | {then}");
    let single = "v_mad_mix_f32 v2, v4, v5, v6";
    let half = "v_mad_mixlo_f16 v2, v4, v5, v6";
    table(
        "gfx900",
        &[
            // The square lies just above `ONE + 2`, and adding the smallest number rounds up once more.
            (&set(UP_F32, single), [ONE + 1, ONE + 1, 0], ONE + 3),
            (&set(UP_F32, single), [ONE + 1, ONE + 1, 1], ONE + 4),
            (&set(UP_F16, single), [ONE + 1, ONE + 1, 1], ONE + 2),
            (&set(UP_F16, half), [ONE + 1, ONE, 0], 0x1234_3c01),
            (&set(UP_F32, half), [ONE + 1, ONE, 0], 0x1234_3c00),
        ],
    );
}

#[test]
fn every_width_rounds_as_its_field_of_mode_says() {
    const UP_F32: u32 = 0b0001;
    const UP_F16_F64: u32 = 0b0100;
    const HALF_ONE: u32 = 0x3c00;
    const DOUBLE_ONE: u32 = 0x3ff0_0000;
    // Each exact result lies just above a number that rounding to nearest gives. Doubles show their low word.
    let rows = [
        (UP_F32, "v_mul_f32 v2, v4, v4", [ONE + 1, 0, 0], ONE + 2),
        (UP_F32, "v_fma_f32 v2, v4, v4, v5", [ONE, 1, 0], ONE),
        (UP_F32, "v_fma_mix_f32 v2, v4, v5, v6 op_sel_hi:[1,0,0]", [HALF_ONE, ONE, 1], ONE),
        (UP_F32, "v_cvt_f32_f64 v2, v[4:5]", [1, DOUBLE_ONE, 0], ONE),
        (UP_F32, "v_cvt_f32_i32 v2, v4", [(1 << 30) + 1, 0, 0], bits(1073741824.0)),
        (UP_F16_F64, "v_mov_b32 v2, 0 | v_add_f16 v2, v4, v5", [HALF_ONE, 1, 0], HALF_ONE),
        (UP_F16_F64, "v_mov_b32 v2, 0 | v_mul_f16 v2, v4, v4", [HALF_ONE + 1, 0, 0], HALF_ONE + 2),
        (UP_F16_F64, "v_pk_fma_f16 v2, v4, v4, v5", [HALF_ONE, 1, 0], HALF_ONE),
        (UP_F16_F64, "v_mov_b32 v2, 0 | v_cvt_f16_f32 v2, v4", [ONE + 1, 0, 0], HALF_ONE),
        (UP_F16_F64, "v_mov_b32 v7, 0 | v_add_f64 v[2:3], v[4:5], v[6:7]", [0, DOUBLE_ONE, 1], 0),
        (UP_F16_F64, "v_mul_f64 v[2:3], v[4:5], v[4:5]", [1, DOUBLE_ONE, 0], 2),
        (UP_F16_F64, "v_mov_b32 v7, 0 | v_fma_f64 v[2:3], v[4:5], v[4:5], v[6:7]", [0, DOUBLE_ONE, 1], 0),
    ];
    for (own_field, body, sources, nearest) in rows {
        for mode in [UP_F32, UP_F16_F64] {
            let expected = nearest + u32::from(mode == own_field);
            let by_register = format!("s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), {mode} | {body}");
            table("gfx942 gfx1201", &[(&by_register, sources, expected)]);
            table("gfx1100", &[(&format!("s_round_mode {mode} | {body}"), sources, expected)]);
        }
    }
    let unfused = "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 4), 1 | v_mad_f32 v2, v4, v4, v5";
    table("gfx90a", &[(unfused, [ONE + 1, bits(1e-20), 0], ONE + 4)]);
}

#[test]
fn sixteen_bit_results_keep_the_other_half_from_gfx10_on() {
    table(
        "gfx942",
        &[
            ("v_add_f16 v2, 1.0, v4", [0x3c00, 0, 0], 0x4000),
            ("v_fma_f16 v2, v4, v4, v4", [0x3c00, 0, 0], 0x1234_4000),
        ],
    );
    table("gfx1030", &[("v_add_f16 v2, 1.0, v4", [0x3c00, 0, 0], 0x1234_4000)]);
    table(
        "gfx942 gfx1030",
        &[(
            "v_xor_b32_sdwa v2, sext(v4), v5 dst_sel:BYTE_2 dst_unused:UNUSED_PRESERVE src0_sel:BYTE_1 src1_sel:WORD_1",
            [0x8100, 0x0003_0000, 0],
            0x1282_5678,
        )],
    );
}

#[test]
fn eight_bit_floats_differ_between_chips() {
    let body = "v_cvt_pk_fp8_f32 v2, v4, v5";
    table("gfx942", &[(body, [ONE, bits(-240.0), 0], 0x1234_ff40)]);
    table("gfx950 gfx1201", &[(body, [ONE, bits(-448.0), 0], 0x1234_fe38)]);
    table(
        "gfx950",
        &[
            (
                "v_cvt_scalef32_pk_fp4_f32 v2, v4, v5, v6 op_sel:[0,0,1,0]",
                [bits(12.0), bits(-1.0), bits(2.0)],
                0x1234_9778,
            ),
            ("v_cvt_scalef32_f32_fp8 v2, v4, v5 op_sel:[1,0,0]", [0x3800, bits(4.0), 0], bits(4.0)),
        ],
    );
}

#[test]
fn the_division_sequence_is_correctly_rounded() {
    let divide = "v_div_scale_f32 v7, vcc, v5, v5, v4 | v_rcp_f32 v8, v7 | v_div_scale_f32 v9, vcc, v4, v5, v4 | \
        v_fma_f32 v10, -v7, v8, 1.0 | v_fma_f32 v8, v10, v8, v8 | v_mul_f32 v10, v9, v8 | v_fma_f32 v11, -v7, v10, v9 | \
        v_fma_f32 v10, v11, v8, v10 | v_fma_f32 v7, -v7, v10, v9 | v_div_fmas_f32 v7, v7, v8, v10 | v_div_fixup_f32 v2, v7, v5, v4";
    let values = [1e-44, 3e-39, 1.3e-33, -0.3, 7.0, 1e20, 1e38, -3.3e38, f32::INFINITY];
    for numerator in values {
        for denominator in values.into_iter().filter(|value| value.is_finite()) {
            table(
                "gfx942",
                &[(divide, [bits(numerator), bits(denominator), 0], bits(numerator / denominator))],
            );
        }
    }
}

/// `body` moves lane numbers from `v0` into `v2`, which starts as 99.
#[track_caller]
fn moves(cpu: &str, body: &str, expected: impl Fn(u32) -> u32) {
    let values = lanes(cpu, &format!("v_mov_b32 v2, 99 | s_nop 4 | {body}"));
    assert_eq!(values, (0..values.len() as u32).map(expected).collect::<Vec<_>>(), "{cpu}: {body}");
}

#[test]
fn moves_between_lanes() {
    for cpu in ["gfx942", "gfx1100"] {
        moves(cpu, "v_mov_b32 v2, v0 row_shr:3", |lane| if lane % 16 < 3 { 99 } else { lane - 3 });
        moves(
            cpu,
            "v_mov_b32 v2, v0 row_shl:1 bound_ctrl:1",
            |lane| if lane % 16 == 15 { 0 } else { lane + 1 },
        );
        moves(cpu, "v_mov_b32 v2, v0 quad_perm:[1,0,3,2] bank_mask:2", |lane| {
            if lane % 16 / 4 == 1 { lane ^ 1 } else { 99 }
        });
        moves(cpu, "ds_swizzle_b32 v2, v0 offset:swizzle(SWAP,4) | s_waitcnt lgkmcnt(0)", |lane| lane ^ 4);
    }
    moves("gfx942", "v_mov_b32 v2, v0 row_bcast:15 row_mask:0xa", |lane| {
        if lane & 16 != 0 { lane / 16 * 16 - 1 } else { 99 }
    });
    moves("gfx1100", "v_mov_b32 v2, v0 dpp8:[7,6,5,4,3,2,1,0]", |lane| lane ^ 7);
    moves("gfx1100", "s_mov_b32 s8, 0x76543210 | v_permlanex16_b32 v2, v0, s8, s8", |lane| (lane ^ 16) & !8);
    moves("gfx1100/64", "v_permlane64_b32 v2, v0", |lane| lane ^ 32);
    moves("gfx950", "v_permlane16_swap_b32 v2, v0", |lane| if lane & 16 != 0 { lane - 16 } else { 99 });
    let from_lane_33 = "v_mov_b32 v3, 132 | ds_bpermute_b32 v2, v3, v0 | s_waitcnt lgkmcnt(0)";
    moves("gfx942", from_lane_33, |_| 33);
    moves("gfx1100/64", from_lane_33, |lane| lane / 32 * 32 + 1);
    moves("gfx942", "v_mbcnt_lo_u32_b32 v2, -1, 0 | v_mbcnt_hi_u32_b32 v2, -1, v2", |lane| lane);
}

#[test]
fn both_halves_of_a_dual_instruction_read_first() {
    moves("gfx1100", "v_mov_b32 v3, v0 | v_dual_mov_b32 v3, v2 :: v_dual_mov_b32 v2, v3", |lane| lane);
    let dot = "v_mov_b32 v4, 0x40003c00 | v_mov_b32 v2, 1.0 | v_dual_mov_b32 v3, v1 :: v_dual_dot2acc_f32_f16 v2, v4, v4";
    moves("gfx1100", dot, |_| bits(6.0));
}

#[test]
fn m0_indexes_registers() {
    moves("gfx1100", "v_mov_b32 v9, v0 | s_mov_b32 m0, 3 | v_movrels_b32 v2, v6", |lane| lane);
    moves("gfx942", "s_set_gpr_idx_on 2, gpr_idx(DST) | v_mov_b32 v0, v1 | s_set_gpr_idx_off", |lane| {
        4 * lane
    });
}

#[test]
fn buffer_accesses_are_range_checked_word_by_word() {
    for (cpu, flags) in [("gfx942", 0x0002_7000), ("gfx1100", 0x3100_4000)] {
        let resource = format!("s_mov_b64 s[8:9], s[2:3] | s_mov_b32 s10, 40 | s_mov_b32 s11, {flags:#x}");
        let load =
            "buffer_load_dwordx2 v[4:5], v1, s[8:11], 0 offen | s_waitcnt vmcnt(0) | v_or_b32 v2, v4, v5";
        let mut kernel = Kernel::new(cpu, &format!("{resource} | {load}"));
        kernel.words = (0..64).map(|word| 1 << (word % 2)).collect();
        assert_eq!(lanes_of(kernel)[8..11], [3, 2, 0], "{cpu}");
    }
}

#[test]
fn atomics_take_lanes_in_order() {
    let wrap_at_5 = "v_mov_b32 v3, 0 | v_mov_b32 v4, 5 | ds_write_b32 v3, v3 | ds_inc_rtn_u32 v2, v3, v4 | s_waitcnt lgkmcnt(0)";
    moves("gfx1100", wrap_at_5, |lane| lane % 6);
    let start = "v_mov_b32 v3, 0 | v_or_b32 v4, 64, v0 | ds_write_b32 v3, v3";
    let first_wins = |lane| if lane == 0 { 0 } else { 64 };
    moves("gfx942", &format!("{start} | ds_cmpst_rtn_b32 v2, v3, v3, v4 | s_waitcnt lgkmcnt(0)"), first_wins);
    moves(
        "gfx1100",
        &format!("{start} | ds_cmpstore_rtn_b32 v2, v3, v4, v3 | s_waitcnt lgkmcnt(0)"),
        first_wins,
    );
}

#[test]
fn matrix_results_lie_where_the_manuals_put_them() {
    // A holds each lane's number and B a one in every lane.
    let float_lane = "v_cvt_f32_u32 v4, v0 | v_mov_b32 v5, 1.0 | s_nop 1";
    let second_register = "s_nop 15 | s_nop 3 | v_cvt_u32_f32 v2, v9";
    let mfma = |name: &str, result: &str| {
        format!("{float_lane} | v_mfma_f32_{name} {result}, v4, v5, 0 | {second_register}")
    };
    moves("gfx942", &mfma("16x16x4_f32", "v[8:11]"), |lane| 4 * (lane / 16 * 4 + 1) + 96);
    moves("gfx942", &mfma("32x32x2_f32", "v[8:23]"), |lane| 2 * (lane / 32 * 4 + 1) + 32);
    moves("gfx942", &mfma("4x4x1_16b_f32", "v[8:11]"), |lane| lane / 4 * 4 + 1);

    let operands = "v_and_b32 v16, 15, v0 | v_mov_b32 v17, 0 | v_mov_b32 v18, 0 | v_mov_b32 v19, 0
                    v_mov_b32 v20, 1 | v_mov_b32 v21, 1 | v_mov_b32 v22, 1 | v_mov_b32 v23, 1";
    let wmma = |result: &str, a: &str, b: &str| {
        format!("{operands} | v_wmma_i32_16x16x16_iu8 {result}, {a}, {b}, 0 | v_mov_b32 v2, v9")
    };
    moves("gfx1100", &wmma("v[8:15]", "v[16:19]", "v[20:23]"), |lane| 2 + lane / 16);
    moves("gfx1100/64", &wmma("v[8:11]", "v[16:19]", "v[20:23]"), |lane| 4 + lane / 16);
    moves("gfx1201", &wmma("v[8:15]", "v[16:17]", "v[20:21]"), |lane| 2 * (lane / 16 * 8 + 1));
    moves("gfx1201/64", &wmma("v[8:11]", "v16", "v20"), |lane| 4 * [1, 9, 5, 13][lane as usize / 16]);
}
