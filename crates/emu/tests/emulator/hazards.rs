//! Each hazard, on a kernel that is one wait state or one remedy short and on its corrected twin.

use crate::common::{Kernel, catches, needs, twins};
use wavesmith_emu::FaultKind::Hazard;

const CDNA: &str = "gfx90a gfx942 gfx950";
const CDNA3: &str = "gfx942 gfx950";

#[test]
fn scalar_results_of_the_vector_alu_arrive_late() {
    needs(
        CDNA,
        5,
        "v_mov_b32 v2, s2 | s_nop 1 | v_readfirstlane_b32 s2, v2",
        "global_load_dword v3, v1, s[2:3]",
    );
    needs(CDNA, 4, "v_readfirstlane_b32 s8, v0", "v_readlane_b32 s9, v1, s8");
    needs(CDNA, 4, "v_cmp_eq_u32 vcc, 0, v0", "v_div_fmas_f32 v2, v3, v4, v5");
    needs(CDNA, 5, "v_cmp_eq_u32 vcc, 0, v0", "v_mov_b32 v2, vccz");
    needs(CDNA3, 2, "v_cmp_eq_u32 vcc, 0, v0", "v_cndmask_b32 v2, v0, v1, vcc");
    needs(CDNA3, 4, "v_cmpx_le_u32 vcc, 0, v0", "v_readfirstlane_b32 s8, v1");
    Kernel::new("gfx90a", "v_cmp_eq_u32 vcc, 0, v0 | v_cndmask_b32 v2, v0, v1, vcc").run();
}

#[test]
fn moves_between_lanes_miss_forwarded_results() {
    needs(CDNA, 2, "v_mov_b32 v2, v0", "v_mov_b32 v3, v2 row_shr:1");
    needs(CDNA, 5, "v_cmpx_le_u32 vcc, 0, v0", "v_mov_b32 v3, v1 row_shr:1");
    needs(CDNA3, 1, "v_mov_b32 v2, v0", "v_readlane_b32 s8, v2, 0");
    needs("gfx950", 2, "v_mov_b32 v2, v0", "v_permlane32_swap_b32 v2, v3");
}

#[test]
fn some_vector_results_are_not_forwarded() {
    needs(CDNA3, 1, "v_exp_f32 v2, v0", "v_add_f32 v3, v2, v2");
    needs(CDNA3, 1, "v_add_u16_sdwa v2, v0, v0 dst_sel:WORD_1", "v_mov_b32 v3, v2");
    needs(CDNA3, 1, "v_fma_mixhi_f16 v2, v0, v0, v0", "v_mov_b32 v3, v2");
    needs(CDNA3, 1, "v_pk_add_f32 v[2:3], v[4:5], v[4:5]", "v_mov_b32 v4, v3");
    needs(CDNA, 3, "v_dot4_i32_i8 v2, v0, v0, v2", "v_mov_b32 v3, v2");
    Kernel::new("gfx942", "v_dot4_i32_i8 v2, v0, v0, v2 | v_dot4_i32_i8 v2, v0, v0, v2").run();
}

#[test]
fn scalar_state_and_wide_stores_need_time() {
    needs(CDNA, 2, "s_setreg_imm32_b32 hwreg(HW_REG_MODE, 0, 2), 0", "s_getreg_b32 s8, hwreg(HW_REG_MODE)");
    needs(CDNA, 1, "s_mov_b32 m0, 0", "s_movrels_b32 s8, s9");
    let store = "v_mov_b32 v4, 0 | global_store_dwordx4 v1, v[4:7], s[2:3]";
    needs("gfx90a", 1, store, "v_mov_b32 v6, 0");
    needs(CDNA3, 2, store, "v_mov_b32 v6, 0");
}

#[test]
fn matrix_results_take_their_passes() {
    let mfma = "v_mfma_f32_16x16x16f16 v[8:11], v[4:5], v[6:7], v[12:15]";
    for (cpu, result, overlap, addend) in [("gfx90a", 11, 8, 7), ("gfx942", 7, 5, 3), ("gfx950", 8, 6, 3)] {
        needs(cpu, result, mfma, "v_mov_b32 v2, v9");
        needs(cpu, result, mfma, "v_mov_b32 v9, 0");
        needs(cpu, result, mfma, "ds_write_b32 v1, v11");
        needs(cpu, result, mfma, "v_mfma_f32_16x16x16f16 v[16:19], v[8:9], v[6:7], 0");
        needs(cpu, overlap, mfma, "v_mfma_f32_16x16x16f16 v[16:19], v[4:5], v[6:7], v[6:9]");
        needs(cpu, addend, mfma, "v_mov_b32 v13, 0");
        needs(cpu, 2, "v_mov_b32 v4, 0", mfma);
        Kernel::new(cpu, &format!("{mfma} | v_mfma_f32_16x16x16f16 v[8:11], v[4:5], v[6:7], v[8:11]")).run();
    }
    let double = "v_mfma_f64_16x16x4f64 v[8:15], v[4:5], v[6:7], 0";
    needs("gfx90a gfx942", 11, double, "v_mov_b32 v2, v9");
    needs("gfx950", 19, double, "v_mov_b32 v2, v9");
    needs(CDNA, 18, double, "ds_write_b32 v1, v9");
    needs(CDNA3, 10, "v_mfma_f32_16x16x4f32 v[8:11], v4, v6, 0", "v_mov_b32 v2, v9");
}

#[test]
fn distance_is_measured_along_the_path_taken() {
    let body = "v_mov_b32 v2, v0 | s_branch over | s_nop 7 | over: | {s_nop 0} | v_mov_b32 v3, v2 row_shr:1";
    catches(Hazard, CDNA, "needs 2 wait states and has 1", body);
}

#[test]
fn a_replayable_clause_keeps_its_inputs() {
    let body = "s_load_dword s8, s[2:3], 0 | {s_nop 0} | s_load_dwordx2 s[2:3], s[2:3], 0";
    catches(Hazard, "gfx942", "XNACK", body);
    Kernel::new("gfx942:xnack-", &twins(body)[0]).run();
}

#[test]
fn gfx11_transcendentals_need_a_wait_or_distance() {
    let wait = "v_rcp_f32 v2, v0 | {s_waitcnt_depctr 0xfff} | v_mov_b32 v3, v2";
    catches(Hazard, "gfx1100 gfx1100/64", "transcendental", wait);
    let five = "v_mov_b32 v4, 0\n".repeat(5);
    catches(
        Hazard,
        "gfx1100",
        "transcendental",
        &format!("v_rcp_f32 v2, v0 | {five}{{v_nop}} | v_mov_b32 v3, v2"),
    );
    Kernel::new("gfx1201", &twins(wait)[0]).run();
    catches(
        Hazard,
        "gfx1100",
        "transcendental",
        "v_rcp_f16 v2.l, v0.l | v_cmp_class_f16 vcc_lo, v0.l, v2.{l/h}",
    );
}

#[test]
fn wmma_cannot_multiply_by_the_previous_result() {
    let gfx11 = "v_wmma_f32_16x16x16_f16 v[8:15], v[16:23], v[24:31], v[8:15] | {s_nop 7/v_nop}
                 v_wmma_f32_16x16x16_f16 v[32:39], v[8:15], v[24:31], v[32:39]";
    catches(Hazard, "gfx1100", "WMMA", gfx11);
}

#[test]
fn a_permute_cannot_follow_cmpx() {
    let body = "v_cmpx_le_u32 0, v0 | {v_nop/v_mov_b32 v3, v3} | v_permlane16_b32 v2, v0, 0, 0";
    catches(Hazard, "gfx1100 gfx1201", "v_cmpx", body);
}

#[test]
fn gfx11_wave64_has_hazards_of_its_own() {
    let forwarding = "v_mov_b32 v2, 0 | s_mov_b64 exec, -1 | v_mov_b32 v3, 0 | {s_waitcnt_depctr 0xfff} | v_add_f32 v4, v2, v3";
    catches(Hazard, "gfx1100/64", "change of exec", forwarding);
    let mask = "v_cndmask_b32 v2, v0, v1, s[8:9] | s_mov_b64 s[8:9], 0 | {s_waitcnt_depctr 0xfffe} | s_mov_b32 s10, s8";
    catches(Hazard, "gfx1100/64", "sa_sdst", mask);
    let by_valu = "v_cndmask_b32 v2, v0, v1, vcc | v_cmp_eq_u32 vcc, 0, v0 | {s_waitcnt_depctr 0xfffd} | v_cndmask_b32 v2, v0, v1, vcc";
    catches(Hazard, "gfx1100/64", "va_vcc", by_valu);
}

#[test]
fn gfx12_sgprs_need_waits_once_the_vector_alu_has_read_them() {
    catches(
        Hazard,
        "gfx1201",
        "sa_sdst",
        "v_mov_b32 v2, s9 | s_mov_b32 s8, 0 | {s_wait_alu 0xfffe} | v_mov_b32 v2, s8",
    );
    catches(
        Hazard,
        "gfx1201",
        "va_sdst",
        "v_mov_b32 v2, s8 | v_readfirstlane_b32 s8, v0 | {s_wait_alu 0xf1ff} | v_mov_b32 v2, s8",
    );
    let carry = "v_add_co_u32 v2, vcc_lo, v0, v0 | v_add_co_ci_u32 v3, vcc_lo, v0, v0, vcc_lo | {s_wait_alu 0xfffd} | v_cndmask_b32 v4, v0, v1, vcc_lo";
    catches(Hazard, "gfx1201", "va_vcc", carry);
    Kernel::new("gfx1201", "s_mov_b32 s8, 0 | v_mov_b32 v2, s8").run();
}

#[test]
fn some_operands_are_forbidden_on_some_chips() {
    catches(Hazard, "gfx1100", "multiply-add", "v_mad_u64_u32 v[2:3], null, v{2/4}, v0, 0");
    catches(Hazard, "gfx1100", "s_nop", "{s_mov_b32 s8, 0/s_nop 0} | s_sendmsg sendmsg(MSG_DEALLOC_VGPRS)");
    catches(
        Hazard,
        "gfx1100",
        "gave its VGPRs back",
        "s_sendmsg sendmsg(MSG_DEALLOC_VGPRS) | {v_mov_b32 v2, 0/}",
    );
}
