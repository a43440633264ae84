//! Whole launches: junk, the order of waves, threads, reports and the cycle model.

use std::num::NonZero;

use crate::common::{Kernel, allowing, lanes_of, strict};
use wavesmith_emu::{Argument, Check, Error, Launch};

#[test]
fn undefined_state_is_junk_that_follows_the_seed() {
    for source in ["v_mov_b32 v2, v9", "v_mov_b32 v2, s20", "ds_read_b32 v2, v1 | s_waitcnt lgkmcnt(0)"] {
        let kernel = Kernel::new("gfx1100", &format!("{source} | global_store_b32 v1, v2, s[2:3]"));
        let first_word =
            |seed| kernel.launch(Launch { seed, ..allowing(Check::Uninitialised) }).unwrap().0[0];
        assert!(
            first_word(1) != 0 && first_word(1) != first_word(2) && first_word(1) == first_word(1),
            "{source}"
        );
    }
}

#[test]
fn the_seed_changes_the_order_of_waves() {
    let take_a_ticket = "v_mov_b32 v3, 4000 | v_mov_b32 v4, 1 | global_atomic_add_u32 v2, v3, v4, s[2:3] glc
                         s_waitcnt vmcnt(0) | global_store_b32 v1, v2, s[2:3]";
    let kernel = Kernel::new("gfx1100", take_a_ticket).shape(1, 256);
    let tickets = |seed| kernel.launch(Launch { seed, ..strict() }).unwrap().0;
    assert_ne!(tickets(1), tickets(2));
    assert_eq!(tickets(1), tickets(1));
}

#[test]
fn workgroups_that_wait_for_each_other_progress() {
    let meet = "v_mov_b32 v3, 0 | v_mov_b32 v4, 1 | global_atomic_add_u32 v3, v4, s[2:3]
                spin: | global_load_b32 v2, v3, s[2:3] glc | s_waitcnt vmcnt(0) | v_cmp_gt_u32 vcc_lo, 6, v2 | s_cbranch_vccnz spin";
    assert_eq!(Kernel::new("gfx1100", meet).shape(6, 1).run().0[0], 6);
}

#[test]
fn threads_change_no_result_and_no_fault() {
    let busy = "s_movk_i32 s8, 500 | again: | s_sub_u32 s8, s8, 1 | s_cbranch_scc0 again
                s_lshl_b32 s8, s6, 4 | v_mov_b32 v2, s8 | global_store_b32 v2, v2, s[2:3]";
    let on = |threads| Launch { threads: NonZero::new(threads), ..strict() };
    let kernel = Kernel::new("gfx1100", busy).shape(256, 1);
    assert_eq!(kernel.launch(on(1)).unwrap(), kernel.launch(on(4)).unwrap());
    assert_eq!(kernel.shape(400, 1).fault_with(on(4)).workgroup, [256, 0, 0]);
}

#[test]
fn a_partial_wave_runs_only_its_work_items() {
    let kernel = Kernel::new("gfx942", "v_mov_b32 v2, 1").shape(1, 70);
    assert_eq!(lanes_of(kernel.clone()), [1; 70]);
    let report = kernel.run().1;
    assert_eq!((report.waves, report.lane_instructions * 2), (2, report.instructions * 70));
}

#[test]
fn a_launch_that_does_not_fit_the_kernel_is_refused() {
    let code = Kernel::new("gfx1100", "").code_object();
    let message = |code: &[u8], launch| match wavesmith_emu::run(code, launch) {
        Err(Error::Input(message)) => message,
        other => panic!("{other:?}"),
    };
    let one = |argument| Launch { arguments: vec![argument], ..strict() };
    assert_eq!(message(&code, Launch::default()), "k takes 1 argument, not 0");
    assert_eq!(
        message(&code, one(Argument::Value(vec![0; 4]))),
        "argument 0 has 8 bytes, and the value given has 4"
    );
    assert!(
        message(&code, Launch { kernel: Some("j"), ..one(Argument::Null) })
            .ends_with("the code object has k")
    );
    assert!(message(&code, Launch { block: [33, 32, 1], ..one(Argument::Null) }).contains("at most 1024"));
    assert!(message(&code, Launch { lds: 65536, ..one(Argument::Null) }).contains("bytes of LDS"));
    assert_eq!(message(b"text", Launch::default()), "not an AMD GPU code object");
}

#[test]
fn a_damaged_code_object_never_panics() {
    let code = Kernel::new(
        "gfx942",
        "ds_write_b32 v1, v0 | v_fma_f64 v[2:3], v[4:5], 1.0, s[8:9] | global_store_dword v1, v0, s[2:3]",
    )
    .code_object();
    let mut refused = 0;
    for (index, flip) in (0..code.len()).flat_map(|index| [(index, 0x01), (index, 0x88)]) {
        let mut damaged = code.clone();
        damaged[index] ^= flip;
        let launch = Launch { arguments: vec![Argument::Input(&[0; 64])], max_steps: Some(1000), ..strict() };
        refused += usize::from(wavesmith_emu::run(&damaged, launch).is_err());
    }
    assert!(refused > 0);
}

#[test]
fn the_trace_shows_written_values_and_the_profile_shows_stalls() {
    let kernel = Kernel::new("gfx1100", "global_load_b32 v2, v1, s[2:3] | s_waitcnt vmcnt(0)").shape(2, 3);
    let mut trace = Vec::new();
    let report = kernel.launch(Launch { trace: Some(&mut trace), profile: true, ..strict() }).unwrap().1;
    let trace = String::from_utf8(trace).unwrap();
    assert_eq!(trace.lines().count() as u64, report.instructions);
    assert!(trace.lines().any(|line| line.starts_with("1,0,0 w0") && line.ends_with("s6=0x1")), "{trace}");
    assert!(trace.contains("v1=[0x0 0x4 0x8 - -"), "{trace}");
    let slowest = report.profile.iter().max_by_key(|line| line.stalls).unwrap();
    assert_eq!((slowest.text.as_str(), slowest.count), ("s_waitcnt vmcnt(0)", 2));
}

#[test]
fn random_instructions_on_junk_operands_never_panic() {
    const MARK: [u8; 4] = 0xabcd_ef01u32.to_le_bytes();
    let mut state = 1u64;
    for cpu in ["gfx90a", "gfx950", "gfx1030/64", "gfx1100", "gfx1201", "gfx1201/64"] {
        let kernel = Kernel::new(cpu, ".long 0xabcdef01 | s_endpgm | s_endpgm | s_endpgm");
        let code = kernel.clone().directive(".amdhsa_next_free_vgpr 256").code_object();
        let place = code.windows(4).position(|word| word == MARK).unwrap();
        let mut ran = 0;
        for _ in 0..4000 {
            let mut random = || {
                state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(1);
                (state >> 32) as u32
            };
            // The longer encodings have high bits set, and valid ones have few other fields set.
            let first = random() & (random() | 0xffff_00ff) | random() & 0xc000_0000;
            let words = [first, random() & random(), random() & random()].map(u32::to_le_bytes).concat();
            let Some((_, size)) = wavesmith_isa::decode(&words, &kernel.target) else { continue };
            let mut patched = code.clone();
            patched[place..][..size].copy_from_slice(&words[..size]);
            let arguments = vec![Argument::Input(&[0; 64])];
            let launch = Launch { arguments, block: [64, 1, 1], max_steps: Some(100), ..strict() };
            ran += usize::from(wavesmith_emu::run(&patched, launch).is_ok());
        }
        assert!(ran > 200, "{cpu}: only {ran} ran");
    }
}
