//! The cycle model.

use wavesmith_emu::Launch;

use crate::common::Kernel;

fn cycles(kernel: Kernel) -> u64 {
    kernel.shape(16, 32).run().1.cycles
}

#[test]
fn the_cycle_model_rewards_what_hardware_rewards() {
    let of = |body: &str| cycles(Kernel::new("gfx1100", body));
    let load = "global_load_b32 v2, v1, s[2:3]\n";
    let wait = "s_waitcnt vmcnt(0)\n";
    assert!(
        of(&format!("{load}{load}{wait}")) < of(&format!("{load}{wait}{load}{wait}")),
        "overlapped loads"
    );

    let dependent = "v_add_f32 v2, v2, v2\n";
    let delay = "s_delay_alu instid0(VALU_DEP_1)\n";
    let independent = of(&"v_add_f32 v2, v3, v3\n".repeat(50));
    let announced = of(&format!("{delay}{dependent}").repeat(50));
    assert!(independent < announced && announced < of(&dependent.repeat(50)), "dependent latency");
    assert!(independent < of(&"v_mul_lo_u32 v2, v3, v3\n".repeat(50)), "issue cost");

    let waiting = Kernel::new("gfx1100", &format!("{load}{wait}"));
    assert!(cycles(waiting.clone()) < cycles(waiting.directive(".amdhsa_next_free_vgpr 256")), "occupancy");
}

/// The cycles that one wave loses to conflicts.
fn conflicts(cpu: &str, body: &str) -> u64 {
    let kernel = Kernel::new(cpu, &format!("{body} | s_waitcnt 0"));
    let kernel = kernel.directive(".amdhsa_group_segment_fixed_size 16384");
    let report = kernel.launch(Launch { profile: true, ..Launch::default() }).unwrap().1;
    report.profile.iter().map(|line| line.conflicts).sum()
}

#[test]
fn lanes_take_turns_at_a_bank_of_lds() {
    let strided = |cpu, shift, access| conflicts(cpu, &format!("v_lshlrev_b32 v2, {shift}, v0 | {access}"));
    assert_eq!(strided("gfx942", 2, "ds_read_b32 v4, v2"), 0);
    assert_eq!(strided("gfx942", 4, "ds_read_b128 v[4:7], v2"), 0);
    assert_eq!(strided("gfx942", 3, "ds_read_b32 v4, v2"), 2 * 4, "two phases of two turns");
    assert_eq!(strided("gfx942", 7, "ds_write_b32 v2, v0"), 2 * 31 * 4, "all in one bank");
    assert_eq!(strided("gfx950", 7, "ds_read_b32 v4, v2"), 31 * 4, "one phase, in two banks");
    assert_eq!(strided("gfx1100", 7, "ds_load_b32 v4, v2"), 31 * 2);
    assert_eq!(conflicts("gfx942", "v_mov_b32 v2, 0 | ds_read_b32 v4, v2"), 0, "a broadcast");
}

#[test]
fn atomics_on_one_address_take_turns() {
    assert_eq!(conflicts("gfx942", "global_atomic_add v1, v0, s[2:3]"), 0);
    assert_eq!(conflicts("gfx942", "v_mov_b32 v2, 0 | global_atomic_add v2, v0, s[2:3]"), 63 * 64);
    assert_eq!(conflicts("gfx942", "v_mov_b32 v2, 0 | ds_add_u32 v2, v0"), 2 * 31 * 4);
}

#[test]
fn vector_instructions_run_beside_an_mfma_unless_they_need_its_pipe() {
    let of = |body: String| {
        let kernel = Kernel::new("gfx942", &body).directive(".amdhsa_next_free_vgpr 512");
        kernel.run().1.cycles
    };
    let mfma = "v_mfma_f32_32x32x8_f16 a[0:15], v[2:3], v[4:5], a[0:15]\n";
    let mixed = |other: &str| of(format!("{mfma}{}", other.repeat(3)).repeat(20));
    let add = "v_add_f32 v6, v8, v8\nv_add_f32 v7, v8, v8\n";
    assert!(mixed(add) < mixed("") + 32);
    assert!(mixed(add) + 400 < of(mfma.repeat(20) + &add.repeat(60)));
    let packed = "v_pk_add_f32 v[6:7], v[8:9], v[8:9]\nv_pk_add_f32 v[10:11], v[8:9], v[8:9]\n";
    assert!(mixed(add) + 400 < mixed(packed));
}

#[test]
fn lds_limits_occupancy_in_whole_blocks() {
    let occupancy = |bytes| {
        let kernel = Kernel::new("gfx942", "").shape(1, 256);
        kernel.directive(&format!(".amdhsa_group_segment_fixed_size {bytes}")).run().1.occupancy
    };
    assert_eq!(occupancy(21504), 3);
    assert_eq!(occupancy(21508), 2);
}
