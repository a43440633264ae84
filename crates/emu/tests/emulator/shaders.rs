//! The rules that only shaders can break, each with its corrected twin.

use crate::common::{assemble, twins};
use wavesmith_emu::FaultKind::{self, BadAccess, BadRegister, Deadlock, Hazard, MissingWait};
use wavesmith_emu::{Error, Policy, ShaderOutput, ShaderWave};
use wavesmith_isa::Os;
use wavesmith_isa::Target;

const LAST_EXPORT: &str = "exp mrt0 v0, off, off, off done | s_endpgm";

/// A pixel shader with a few VGPRs, the barycentric coordinates at the centre and one attribute.
fn run(cpu: &str, body: &str) -> Result<ShaderOutput, Error> {
    let text = format!(
        ".section .AMDGPU.config\n.long 0xb028, 1, 0x286cc, 2, 0x286d0, 3\n.text\n.globl main\n.type main,@function
         main:\ns_mov_b32 m0, 0\ns_nop 0\n{}\n.size main, .-main",
        body.replace(" | ", "\n")
    );
    let mut wave = ShaderWave::default();
    wave.policy = Policy::STRICT;
    wave.vgprs.push((2, vec![0.5f32.to_bits(); 4]));
    wave.primitives.push(vec![[[1.0; 4], [2.0; 4], [4.0; 4]]]);
    wave.run(&assemble(&text, &Target::new(cpu, "").unwrap(), Os::Mesa))
}

#[track_caller]
fn catches(kind: FaultKind, cpus: &str, message: &str, template: &str) {
    let [faulty, corrected] = twins(template);
    for cpu in cpus.split(' ') {
        let Err(Error::Fault(fault)) = run(cpu, &faulty) else { panic!("{cpu}: no fault in {faulty}") };
        assert!(fault.kind == kind && fault.message.contains(message), "{cpu}: {faulty}\n{fault}");
        run(cpu, &corrected).unwrap_or_else(|error| panic!("{cpu}: {corrected}\n{error}"));
    }
}

#[test]
fn inputs_go_where_the_registers_say() {
    let output = run("gfx900", "v_interp_p1_f32 v0, v2, attr0.y | v_interp_p2_f32 v0, v2, attr0.y").unwrap();
    assert_eq!(output.vgprs[0][..4], [4f32.to_bits(); 4]);
    catches(BadRegister, "gfx900", "beyond the 8 VGPRs", "v_mov_b32 v{8/7}, 0");
    catches(BadAccess, "gfx900", "LDS", "v_interp_mov_f32 v0, p0, attr{1/0}.x");
}

#[test]
fn exports_end_with_one_that_is_done() {
    let all = "gfx700 gfx1030 gfx1201";
    catches(Deadlock, all, "not marked done", "exp mrt0 v0, off, off, off {done} | s_endpgm");
    catches(Deadlock, all, "follows", &format!("exp mrt1 v0, off, off, off {{done/}} | {LAST_EXPORT}"));
    catches(Deadlock, all, "twice", &format!("exp mrt{{0/1}} v0, off, off, off | {LAST_EXPORT}"));
    catches(Deadlock, "gfx900", "without an export", "{exp null off, off, off, off done vm} | s_endpgm");
}

#[test]
fn an_export_reads_its_sources_and_exec_late() {
    for change in ["v_mov_b32 v1, 0", "s_mov_b32 exec_lo, 1"] {
        let body = format!("exp mrt1 v1, off, off, off | {{s_waitcnt expcnt(0)}} | {change} | {LAST_EXPORT}");
        catches(MissingWait, "gfx700 gfx1030 gfx1100", "expcnt", &body);
    }
}

#[test]
fn attribute_loads_need_waits_on_both_sides() {
    let load = "lds_param_load v0, attr0.x wait_vdst:15";
    let used = format!("{load} | v_interp_p10_f32 v1, v0, v2, v0 wait_exp:{{1/0}}");
    catches(MissingWait, "gfx1100", "expcnt", &used);
    let after_valu = "v_mov_b32 v1, v0 | v_nop | lds_param_load v0, attr0.x wait_vdst:{2/1} | s_waitcnt 0";
    catches(Hazard, "gfx1100", "va_vdst", after_valu);
    let after_lds =
        format!("v_mov_b32 v0, 0 | ds_store_b32 v0, v1 | {{s_waitcnt_depctr 0xffe3}} | {load} | s_waitcnt 0");
    catches(Hazard, "gfx1100", "vm_vsrc", &after_lds);
}

#[test]
fn samples_are_waited_for() {
    let unbound = "s_mov_b32 s3, 0 | image_sample v4, [v0, v1], s[0:7], s[8:11] dmask:1 dim:2D";
    catches(
        MissingWait,
        "gfx1201",
        "samplecnt",
        &format!("{unbound} | s_wait_{{load/sample}}cnt 0 | v_mov_b32 v0, v4"),
    );
    catches(MissingWait, "gfx1030", "returns", &format!("{unbound} | {{s_waitcnt vmcnt(0)}}"));
}

#[test]
fn before_gfx10_the_resource_gives_the_width_of_an_address() {
    let body = "v_mov_b32 v0, 0 | ds_read_b32 v1, v0 | s_mov_b32 s1, 0 | s_mov_b32 s3, {9/8} << 28
                image_load v4, v0, s[0:7] dmask:1 | s_waitcnt 0";
    catches(MissingWait, "gfx900", "v1 is read", body);
}

#[test]
fn whole_addresses_in_the_code_are_filled_in() {
    let body = ".pushsection .rodata | .p2align 2 | words: .long 5, 6 | .popsection
                s_mov_b32 s0, words@abs32@lo+4 | s_mov_b32 s1, words@abs32@hi+4 | s_load_dword s2, s[0:1], 0 | s_waitcnt 0";
    assert_eq!(run("gfx1030", body).unwrap().sgprs[2], 6);
}
