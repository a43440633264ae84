//! What shaders agree on with a graphics driver and with each other, where the emulator cannot show it.

use wavesmith::{Compiler, Emit, Options, Source, Target};

#[track_caller]
fn compile(text: &str, cpu: &str, emit: Emit) -> Vec<u8> {
    let target = Target::new(cpu).unwrap().for_triple("amdgcn-amd-amdpal").unwrap();
    let options = Options::new().verify(true).emit(emit);
    let output = Compiler::new().compile(&Source::new("shader.ll", text), &target, &options);
    output.unwrap_or_else(|error| panic!("{error}")).bytes().to_vec()
}

/// Each of `expected` must be part of a line, in this order.
#[track_caller]
fn assert_lines(text: &str, cpu: &str, expected: &[&str]) {
    let listing = String::from_utf8(compile(text, cpu, Emit::Assembly)).unwrap();
    let mut lines = listing.lines();
    for part in expected {
        assert!(lines.any(|line| line.contains(part)), "no `{part}` in its place in\n{listing}");
    }
}

#[test]
fn a_chain_call_jumps_to_a_patched_address_with_arguments_from_v8() {
    let shader = "declare amdgpu_cs_chain void @next(i32 inreg, i32)
        define amdgpu_cs void @main(i32 inreg %lanes, i32 inreg %s, i32 %v) {
          call void(ptr, i32, i32, i32, i32, ...) @llvm.amdgcn.cs.chain(ptr @next, i32 %lanes, i32 inreg %s, i32 %v, i32 0)
          unreachable
        }";
    assert_lines(shader, "gfx1100", &["next@abs32@lo", "next@abs32@hi", "s_mov_b32 exec_lo", "s_setpc_b64"]);
    assert_lines(shader, "gfx1100", &["v_mov_b32_e32 v8, v0", "s_setpc_b64"]);
    assert_lines(shader, "gfx1100", &["s_mov_b32 s0, s1", "s_setpc_b64"]);
}

#[test]
fn a_volatile_buffer_load_passes_the_caches_and_is_waited_for() {
    let shader = "define amdgpu_ps void @main(<4 x i32> inreg %buffer, i32 %at) {
          %unused = call float @llvm.amdgcn.raw.buffer.load.f32(<4 x i32> %buffer, i32 %at, i32 0, i32 -2147483648)
          ret void
        }";
    assert_lines(shader, "gfx1030", &["offen glc dlc", "s_waitcnt vmcnt(0)"]);
}

#[test]
fn neighbouring_constants_come_in_one_load() {
    let shader = "define amdgpu_ps float @main(<4 x i32> inreg %buffer) {
          %a = call float @llvm.amdgcn.s.buffer.load.f32(<4 x i32> %buffer, i32 16, i32 0)
          %b = call float @llvm.amdgcn.s.buffer.load.f32(<4 x i32> %buffer, i32 20, i32 0)
          %difference = fsub float %a, %b
          ret float %difference
        }";
    assert_lines(shader, "gfx900", &["s_buffer_load_dwordx2"]);
}

#[test]
fn pal_metadata_of_the_oldest_form_stays_in_that_form() {
    let shader = "define amdgpu_ps void @main() { ret void }
        !amdgpu.pal.metadata = !{!0}
        !0 = !{i32 268435482, i32 305419896}";
    let pair: Vec<u8> = [0x1000_001a_u32, 0x1234_5678].into_iter().flat_map(u32::to_le_bytes).collect();
    assert!(compile(shader, "gfx803", Emit::Object).windows(8).any(|bytes| bytes == pair));
}

#[test]
fn opencl_objects_have_their_own_kinds_of_argument() {
    let kernel = r#"define amdgpu_kernel void @k(ptr addrspace(4) %a, ptr addrspace(4) %b, ptr addrspace(1) %c,
          ptr addrspace(1) %d) !kernel_arg_type !0 !kernel_arg_type_qual !1 { ret void }
        !0 = !{!"image2d_array_t", !"sampler_t", !"int", !"image_of_mine_t*"}
        !1 = !{!"", !"", !"pipe", !""}"#;
    let source = Source::new("k.ll", kernel);
    let target = Target::new("gfx900").unwrap();
    let output = Compiler::new().compile(&source, &target, &Options::new().emit(Emit::Assembly)).unwrap();
    let listing = String::from_utf8_lossy(output.bytes());
    let kinds = listing.lines().filter_map(|line| Some(line.split_once(".value_kind:")?.1.trim()));
    assert_eq!(Vec::from_iter(kinds.take(4)), ["image", "sampler", "pipe", "global_buffer"]);
}
