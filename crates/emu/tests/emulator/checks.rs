//! Each check of waits, memory, registers and barriers, on a faulty kernel and its corrected twin.

use crate::common::{Kernel, catches, strict, twins};
use wavesmith_emu::FaultKind::*;
use wavesmith_emu::Launch;

const COMBINED_COUNTERS: &str = "gfx90a gfx942 gfx1030 gfx1100 gfx1100/64";

#[test]
fn a_fault_names_both_instructions_and_the_lane() {
    let fault = Kernel::new("gfx1100", "global_load_b32 v2, v1, s[2:3] | v_add_nc_u32 v3, v2, v0").fault();
    assert_eq!(
        fault
            .to_string()
            .replace(&format!("{:#x}", fault.site.address), "A")
            .replace(&format!("{:#x}", fault.site.address - 8), "B"),
        "v2 is read before a wait on vmcnt has covered its load [missing-wait]
       at A <k+0x20>: v_add_nc_u32_e32 v3, v2, v0
    after B <k+0x18>: global_load_b32 v2, v1, s[2:3]
       in workgroup 0,0,0, wave 0, lane 0"
    );
}

#[test]
fn vector_loads_return_in_order() {
    let loads = "global_load_dword v2, v1, s[2:3] | global_load_dword v3, v1, s[2:3]";
    catches(
        MissingWait,
        COMBINED_COUNTERS,
        "v2 is read",
        &format!("{loads} | s_waitcnt vmcnt({{2/1}}) | v_mov_b32 v4, v2"),
    );
    catches(
        MissingWait,
        COMBINED_COUNTERS,
        "v3 is written",
        &format!("{loads} | s_waitcnt vmcnt({{1/0}}) | v_mov_b32 v3, 0"),
    );
    catches(
        MissingWait,
        "gfx1201",
        "loadcnt",
        &format!("{loads} | s_wait_{{dscnt 0/loadcnt 1}} | v_mov_b32 v4, v2"),
    );
}

#[test]
fn stores_share_the_counter_only_up_to_gfx9() {
    let body = "global_load_dword v2, v1, s[2:3] | s_nop 0 | global_store_dword v1, v0, s[2:3] | s_waitcnt vmcnt({1/0}) | v_mov_b32 v3, v2";
    catches(MissingWait, "gfx1030 gfx1100", "vmcnt", body);
    Kernel::new("gfx942", &twins(body)[0]).run();
}

#[test]
fn only_gfx12_may_write_loaded_registers_out_of_order() {
    let body = "global_load_b32 v2, v1, s[2:3] | {s_wait_loadcnt 0} | global_load_b32 v2, v1, s[2:3]";
    catches(MissingWait, "gfx1201", "v2 is written", body);
    Kernel::new("gfx1100", &twins(body)[0]).run();
}

#[test]
fn scalar_loads_return_in_any_order() {
    let loads = "s_load_dword s8, s[2:3], 0 | s_load_dword s9, s[2:3], 4";
    catches(
        MissingWait,
        COMBINED_COUNTERS,
        "s8 is read",
        &format!("{loads} | s_waitcnt lgkmcnt({{1/0}}) | s_mov_b32 s10, s8"),
    );
    catches(MissingWait, "gfx1201", "kmcnt", &format!("{loads} | s_wait_kmcnt {{1/0}} | s_mov_b32 s10, s8"));
    // The scalar load may be the one that has returned.
    let mixed =
        "ds_read_b32 v2, v1 | s_load_dword s8, s[2:3], 0 | s_waitcnt lgkmcnt({1/0}) | v_mov_b32 v3, v2";
    catches(MissingWait, COMBINED_COUNTERS, "v2 is read", mixed);
}

#[test]
fn a_flat_load_from_lds_needs_the_lds_counter() {
    let body =
        "s_mov_b64 s[8:9], src_shared_base | v_mov_b32 v4, v1 | v_mov_b32 v5, s9 | flat_load_dword v2, v[4:5]
                s_waitcnt vmcnt(0) {lgkmcnt(0)} | v_mov_b32 v3, v2";
    catches(MissingWait, COMBINED_COUNTERS, "lgkmcnt", body);
}

#[test]
fn a_barrier_does_not_wait_for_lds_writes() {
    catches(
        MissingWait,
        COMBINED_COUNTERS,
        "barrier",
        "ds_write_b32 v1, v0 | {s_waitcnt lgkmcnt(0)} | s_barrier",
    );
    catches(
        MissingWait,
        "gfx1201",
        "barrier",
        "ds_store_b32 v1, v0 | {s_wait_dscnt 0} | s_barrier_signal -1 | s_barrier_wait -1",
    );
}

#[test]
fn a_read_that_crosses_a_barrier_may_see_the_next_write() {
    let template = "ds_read_b32 v2, v1 | {s_waitcnt lgkmcnt(0)} | s_barrier | v_xor_b32 v3, 128, v1 | ds_write_b32 v3, v0";
    let [faulty, corrected] = twins(template).map(|body| Kernel::new("gfx1100", &body).shape(1, 64));
    assert!(faulty.fault().message.contains("without waiting for its read"));
    corrected.run();
}

#[test]
fn the_prologue_before_preloaded_arguments_runs_too() {
    // The preloaded pointer lands in `s[2:3]`. This code comes before the usual start.
    let template = "s_load_dwordx2 s[2:3], s[0:1], 0 | {s_waitcnt lgkmcnt(0)} | s_branch start | .p2align 8 | start: | s_mov_b32 s8, s2";
    let [faulty, corrected] = twins(template).map(|prologue| {
        let kernel = Kernel::new("gfx942", "").directive(".amdhsa_user_sgpr_kernarg_preload_length 2");
        Kernel { prologue: prologue.replace(" | ", "\n"), ..kernel }
    });
    assert_eq!(faulty.fault().kind, MissingWait);
    assert!(faulty.launch(Launch { seed: 1, ..strict() }).is_ok());
    corrected.run();
}

#[test]
fn a_load_to_lds_must_arrive_before_it_is_read() {
    let body = "s_mov_b32 m0, 0 | s_nop 0 | global_load_lds_dword v1, s[2:3] | {s_waitcnt vmcnt(0)} | ds_read_b32 v2, v1";
    catches(MissingWait, "gfx942 gfx950", "fills it", body);
}

#[test]
fn the_scalar_cache_does_not_see_stores() {
    let body = "global_store_dword v1, v0, s[2:3] | s_nop 0 | s_load_dword s8, s[2:3], {8/512}";
    catches(StaleScalarLoad, "gfx942 gfx1100 gfx1201", "offset 8 of argument 0", body);
}

#[test]
fn accesses_stay_inside_their_memory() {
    let all = "gfx942 gfx1100 gfx1201";
    catches(
        BadAccess,
        all,
        "which has 4096 bytes",
        "v_mov_b32 v2, {4093/4092} | global_store_dword v2, v0, s[2:3]",
    );
    catches(BadAccess, all, "offset -4", "global_load_dword v2, v1, s[2:3] {offset:-4/}");
    catches(BadAccess, all, "scalar load", "s_load_dword s8, s[2:3], {4096/4092}");
    catches(BadAccess, all, "read-only", "v_mov_b32 v2, 0 | global_store_dword v2, v0, {s[0:1]/s[2:3]}");
    catches(BadAccess, all, "1024 bytes of LDS", "v_mov_b32 v2, 1020 | ds_write_b32 v2, v0 {offset:4/}");
    catches(BadAccess, all, "not aligned", "ds_add_u32 v1, v0 offset:{2/4}");
}

#[test]
fn a_lost_carry_leaves_the_buffer() {
    let body = "s_add_u32 s2, s2, 3000 | {s_addc_u32 s3, s3, 0} | global_store_dword v1, v0, s[2:3]";
    catches(BadAccess, "gfx942 gfx1100", "carry", body);
}

#[test]
fn a_flat_offset_cannot_reach_into_an_aperture() {
    let body = "s_mov_b64 s[8:9], src_shared_base | s_sub_u32 s8, s8, {4/0} | s_subb_u32 s9, s9, 0
                v_mov_b32 v4, s8 | v_mov_b32 v5, s9 | flat_store_dword v[4:5], v0 offset:4";
    catches(BadAccess, "gfx942 gfx1100", "in no buffer", body);
}

#[test]
fn scratch_has_the_size_that_the_descriptor_gives() {
    let [faulty, corrected] =
        twins("v_mov_b32 v2, 0 | scratch_store_dword v2, v0, off offset:{16/12}").map(|body| {
            Kernel::new("gfx1100", &body)
                .directive(".amdhsa_private_segment_fixed_size 16")
                .directive(".amdhsa_enable_private_segment 1")
        });
    assert!(faulty.fault().message.contains("16 bytes of private memory"));
    corrected.run();
}

#[test]
fn registers_stay_inside_the_descriptors_counts() {
    catches(BadRegister, "gfx942 gfx1100", "v64 is beyond the 64 VGPRs", "v_mov_b32 v{64/63}, 0");
    catches(BadRegister, "gfx942", "AGPRs", "v_accvgpr_write_b32 a{32/31}, 0");
    catches(BadRegister, "gfx942", "SGPRs", "s_mov_b32 s{40/31}, 0");
    catches(BadRegister, "gfx1100", "v64", "s_mov_b32 m0, {62/61} | v_movreld_b32 v2, v0");
}

#[test]
fn a_barrier_that_is_never_signalled_cannot_complete() {
    let [faulty, corrected] = twins("{s_barrier_signal -1} | s_barrier_wait -1")
        .map(|body| Kernel::new("gfx1201", &body).shape(1, 64));
    assert_eq!(faulty.fault().kind, Deadlock);
    corrected.run();
}

#[test]
fn a_run_stops_at_its_step_limit() {
    let limit = |steps| Launch { max_steps: Some(steps), ..strict() };
    let kernel =
        Kernel::new("gfx1100", "s_mov_b32 s8, 50 | again: | s_sub_u32 s8, s8, 1 | s_cbranch_scc0 again")
            .shape(3, 64);
    let steps = kernel.run().1.instructions;
    assert_eq!(kernel.fault_with(limit(steps - 1)).kind, StepLimit);
    assert!(kernel.launch(limit(steps)).is_ok());

    let one_wave_spins =
        "v_readfirstlane_b32 s8, v0 | s_cmp_eq_u32 s8, 0 | spin: | s_cbranch_scc1 spin | s_barrier";
    let fault = Kernel::new("gfx1100", one_wave_spins).shape(1, 64).fault_with(limit(10_000));
    assert!(fault.message.contains("wave 1 waits at a barrier") && fault.wave == 0, "{fault}");
}

#[test]
fn races_are_reported_when_asked_for() {
    let template = "ds_write_b32 v1, v0 | s_waitcnt lgkmcnt(0) | {s_barrier} | v_xor_b32 v2, 128, v1 | ds_read_b32 v2, v2 \
        | s_waitcnt lgkmcnt(0) | ds_write_b32 v1, v2 offset:256";
    let [faulty, corrected] = twins(template).map(|body| Kernel::new("gfx1100", &body).shape(1, 64));
    for seed in 0..4 {
        let watching = || Launch { races: true, seed, ..strict() };
        assert_eq!(faulty.fault_with(watching()).kind, Race);
        assert!(corrected.launch(watching()).is_ok());
    }
    faulty.run();
}

#[test]
fn traps_wild_jumps_and_missing_instructions_are_named() {
    catches(Trap, "gfx942 gfx1100", "trapped", "s_trap {2/3}");
    catches(IllegalInstruction, "gfx1100", "not code", "{s_setpc_b64 s[2:3]/}");
    catches(IllegalInstruction, "gfx1100", "no instruction of gfx1100", "{.long 0xffffffff/}");
    catches(
        Unimplemented,
        "gfx1100",
        "image_load_pck",
        "{image_load_pck v2, v0, s[8:15] dmask:1 dim:SQ_RSRC_IMG_1D/}",
    );
}

#[test]
fn global_accesses_end_before_a_barrier_where_waves_have_different_caches() {
    let other_wave = "v_xor_b32 v3, 128, v1";
    let store = "global_store_dword v1, v0, s[2:3] | {s_waitcnt_vscnt null, 0} | s_barrier | global_load_dword v2, v3, s[2:3]";
    let load = "global_load_dword v2, v3, s[2:3] | {s_waitcnt vmcnt(0)} | s_barrier | global_store_dword v1, v0, s[2:3]";
    for template in [store, load] {
        let [faulty, corrected] = twins(&format!("{other_wave} | {template}"))
            .map(|body| Kernel::new("gfx1100", &body).shape(1, 64));
        assert!(faulty.fault().message.contains("passed the barrier without waiting"), "{template}");
        corrected.run();
        faulty.directive(".amdhsa_workgroup_processor_mode 0").run();
    }
}
