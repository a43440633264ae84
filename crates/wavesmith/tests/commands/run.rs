//! `wavesmith run`, as a user calls it.

use crate::{Folder, assert_refused};

const SCALE: &str = "
define amdgpu_kernel void @scale(ptr addrspace(1) %to, ptr addrspace(1) %from, float %factor) {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %source = getelementptr float, ptr addrspace(1) %from, i32 %item
  %value = load float, ptr addrspace(1) %source
  %scaled = fmul float %value, %factor
  %target = getelementptr float, ptr addrspace(1) %to, i32 %item
  store float %scaled, ptr addrspace(1) %target
  ret void
}";

pub fn floats(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|value| value.to_le_bytes()).collect()
}

/// Holds `scale.ll` and `x.bin`, which is 1, 2, 3, 4.
pub fn folder() -> Folder {
    let folder = Folder::with(&[("scale.ll", SCALE)]);
    folder.write("x.bin", floats(&[1.0, 2.0, 3.0, 4.0]));
    folder
}

fn scale(arguments: &str) -> String {
    format!("run scale.ll --mcpu gfx1100 {arguments}")
}

#[test]
fn ir_assembly_and_code_objects_all_run() {
    let folder = folder();
    folder.succeed("compile scale.ll --mcpu gfx942 -o scale.hsaco");
    folder.succeed("compile scale.ll --mcpu gfx1100 --emit asm -o scale.s");
    for input in ["scale.ll --mcpu gfx1100", "scale.hsaco", "scale.s"] {
        let printed = folder.succeed(&format!("run {input} --block 4 out=-:2x2xf32 in=x.bin f32=1.5"));
        assert_eq!(printed, "1.5 3.0\n4.5 6.0\n", "{input}");
    }
}

#[test]
fn npy_files_keep_their_header() {
    let folder = folder();
    folder.succeed(&scale("--block 4 out=y.npy:4xf32 in=x.bin f32=2"));
    let before = folder.read("y.npy");
    folder.succeed(&scale("--block 2 inout=y.npy in=y.npy f32=10 --stats stats.json"));
    let header = &before[..before.len() - 16];
    assert_eq!(folder.read("y.npy"), [header, &floats(&[20.0, 40.0, 6.0, 8.0])].concat());
    assert!(folder.read("stats.json").starts_with(b"{\"instructions\": "));
}

#[test]
fn a_fault_exits_with_3_and_changes_no_file() {
    let folder = folder();
    let outcome = folder.run(&scale("--block 5 inout=x.bin out=y.bin:20 f32=2"));
    for words in ["offset 16 of argument 0 (to), which has 16 bytes", "lane 4"] {
        assert_refused(outcome.clone(), 3, words);
    }
    assert_eq!(folder.read("x.bin"), floats(&[1.0, 2.0, 3.0, 4.0]));
    assert!(!folder.0.join("y.bin").exists());
}

#[test]
fn bad_input_and_bad_usage_have_their_own_status() {
    let folder = folder();
    folder.write("text.npy", "1 2 3");
    for (arguments, status, part) in [
        ("inout=x.bin in=missing.bin f32=1", 1, "cannot read missing.bin"),
        ("inout=x.bin in=text.npy f32=1", 1, "cannot read text.npy"),
        ("inout=x.bin in=x.bin", 1, "takes 3 arguments, not 2"),
        ("inout=x.bin in=x.bin f64=1", 1, "cannot take f64"),
        ("inout=x.bin in=x.bin f32=1,2", 1, "has 4 bytes"),
        ("out=nowhere/y.bin:16 in=x.bin f32=1", 1, "cannot write nowhere/y.bin"),
        ("inout=x.bin inout=./x.bin f32=1", 2, "named twice"),
        ("out=scale.ll:16 in=x.bin f32=1", 2, "named twice"),
        ("inout=x.bin in=x.bin 1.5", 2, "f32=1.5"),
        ("--grid 0 inout=x.bin in=x.bin f32=1", 2, "above zero"),
    ] {
        folder.fail(&scale(arguments), status, part);
    }
    folder.fail("run scale.ll", 1, "give --mcpu");
}

#[test]
fn a_check_warns_faults_or_is_off() {
    let pair = r#"define amdgpu_kernel void @k() {
      call void asm sideeffect "v_dual_mov_b32 v4, v0 :: v_dual_mov_b32 v5, v2", "~{v4},~{v5}"()
      ret void
    }"#;
    let folder = Folder::with(&[("k.ll", pair)]);
    let run = |options: &str| folder.run(&format!("run k.ll --mcpu gfx1100 {options}"));
    let (status, _, said) = run("--seed 0");
    assert!(status == 0 && said.starts_with("warning: ") && said.contains("[dual-issue-parity]"), "{said}");
    assert_refused(run("--strict"), 3, "[dual-issue-parity]");
    assert_refused(run("--allow dual-parity"), 2, "did you mean");
    let (status, _, said) = run("--strict --allow lds-race,dual-issue-parity");
    assert_eq!((status, &*said), (0, ""));
}

#[test]
fn an_argument_of_another_type_is_refused_by_name() {
    let folder = folder();
    folder.write(
        "k.cl",
        "kernel void k(global float *out, long count, float2 pair) { *out = count + pair.y; }",
    );
    folder.write("k.ll", "define amdgpu_kernel void @k(bfloat %factor, <2 x i16> %pair) { ret void }");
    folder.write("empty.cl", "kernel void k(global double *out) {}");
    folder.succeed("run empty.cl --mcpu gfx942 out=doubles.npy:4xf64");
    folder.write("renamed.bin", folder.read("doubles.npy"));
    folder.write("both.npz", "PK");
    for (arguments, words) in [
        ("k.cl out=-:1xf32 f64=3 f32=1,2", "argument 1 (count) has the type `long`, and cannot take f64"),
        ("k.cl out=-:1xf32 i64=3 i32=1,2", "argument 2 (pair) has the type `float2`, and cannot take i32"),
        (
            "k.cl out=-:1xf32 in=x.bin f32=1,2",
            "argument 1 (count) has the type `long`, and cannot take a buffer",
        ),
        (
            "k.cl out=-:1xi32 i64=3 f32=1,2",
            "argument 0 (out) has the type `float*`, and cannot take an array of i32",
        ),
        ("k.cl in=doubles.npy i64=3 f32=1,2", "cannot take an array of f64; it needs f32"),
        ("k.cl in=renamed.bin i64=3 f32=1,2", "cannot take an array of f64"),
        ("k.cl in=both.npz i64=3 f32=1,2", "argument 0 (out): cannot read both.npz"),
        ("scale.ll inout=x.bin in=doubles.npy f32=1", "argument 1 (from) has the type `ptr to float`"),
        ("k.ll f16=1 i16=1,2", "argument 0 (factor) has the type `bfloat`, and cannot take f16"),
        ("k.ll bf16=1 f16=1,2", "argument 1 (pair) has the type `<2 x i16>`"),
    ] {
        folder.fail(&format!("run --mcpu gfx942 {arguments}"), 1, words);
    }
    assert_eq!(folder.succeed("run k.cl --mcpu gfx942 out=-:1xf32 u64=3 f32=1,2"), "5.0\n");
    assert_eq!(folder.succeed("run k.cl --mcpu gfx942 out=-:4 i64=0 bytes=0000000000000040"), "0 0 0 64\n");
    folder.succeed("run k.ll --mcpu gfx942 bf16=1 u16=1,2");
}
