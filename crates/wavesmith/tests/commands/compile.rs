//! `wavesmith compile`, as a user calls it.

use crate::{Folder, assert_refused};

const KERNEL: &str = "kernel void k(global float *out) { *out = 1; }";

#[test]
fn a_bad_input_keeps_its_old_output_and_stops_no_other() {
    let bad = "define void @f() {\n  %x = add i32 1, %nothing\n  ret void\n}";
    let folder = Folder::with(&[("bad.ll", bad), ("bad.hsaco", "old"), ("GOOD.CL", KERNEL)]);
    let outcome = folder.run("compile bad.ll missing.ll GOOD.CL --mcpu gfx1100 -o ./");
    for words in ["bad.ll:2:3", "%x = add i32 1, %nothing", "cannot read missing.ll"] {
        assert_refused(outcome.clone(), 1, words);
    }
    assert_eq!(folder.read("bad.hsaco"), b"old");
    assert!(folder.read("GOOD.hsaco").starts_with(b"\x7fELF"));
    assert_eq!(folder.file_count(), 4);
}

#[test]
fn bad_usage_says_what_to_change_and_writes_nothing() {
    let folder = Folder::with(&[("k.cl", KERNEL), ("k.ll", "")]);
    for (line, message) in [
        ("k.cl --mcpu gfx110O -o k.hsaco", "did you mean 'gfx110"),
        ("k.cl --mcpu gfx942 -o k.cl", "would replace the input"),
        ("k.cl k.ll --mcpu gfx942 -o k.hsaco", "must name a directory"),
        ("k.cl k.ll --mcpu gfx942 -o out/", "would hold more than one file"),
        ("k.cl --mcpu gfx942 -MD -o -", "needs -o to name a file"),
        ("k.cl --mcpu gfx942 -cl-nonsense -o k.hsaco", "unknown option '-cl-nonsense'"),
    ] {
        folder.fail(&format!("compile {line}"), 2, message);
    }
    assert_eq!(folder.file_count(), 2);
    folder.fail("compile k.ll --mcpu gfx942 -o k.hsaco", 0, "there is no kernel");
}

#[test]
fn threads_do_not_change_the_bytes() {
    let kernel = |index| format!("kernel void k{index}(global double *p) {{ *p = pow(*p, p[{index}]); }}\n");
    let folder = Folder::with(&[("k.cl", &(0..6).map(kernel).collect::<String>())]);
    let [one, four] = [1, 4].map(|threads| {
        folder.succeed(&format!("compile k.cl --mcpu gfx90a -j {threads} -o k.hsaco"));
        folder.read("k.hsaco")
    });
    assert!(one == four);
}

#[test]
fn threads_read_a_large_module_as_one_does() {
    let kernel = |index: usize, last: &str| {
        let steps = (0..60).map(|step| format!("%x{} = mul i32 %x{step}, %x{}\n", step + 1, step / 2));
        // Every third body adds to a table of the module.
        let nop = format!("call void asm sideeffect \"s_nop {}\", \"\"()\n", index % 7);
        format!(
            "define amdgpu_kernel void @k{index}(ptr addrspace(1) %p, ptr %floats, i32 %x0) {{\n{}{}\
             store i32 {last}, ptr addrspace(1) %p\nstore float 1.0, ptr %floats\nret void\n}}\n",
            steps.collect::<String>(),
            if index.is_multiple_of(3) { &nop } else { "" }
        )
    };
    let module = |bad: &[usize]| -> String {
        (0..80).map(|index| kernel(index, if bad.contains(&index) { "%none" } else { "%x60" })).collect()
    };
    let folder = Folder::with(&[("good.ll", &module(&[])), ("bad.ll", &module(&[31, 70]))]);
    for (name, status) in [("good", 0), ("bad", 1)] {
        let [one, four] = [1, 4].map(|threads| {
            folder.run(&format!("compile {name}.ll --mcpu gfx90a -j {threads} --emit asm -o -"))
        });
        assert!(one.0 == status && one == four, "{}", four.2);
    }
}

#[test]
fn included_files_are_found_once_and_listed_for_make() {
    let files = [
        ("k.cl", "#include NAME\n#include <a.h>\nK"),
        ("a.h", "#pragma once\nstruct S { T x; };"),
        ("t.h", "typedef int T;"),
    ];
    let folder = Folder::with(&files);
    let line =
        "k.cl --mcpu gfx1100 -DNAME=\"a.h\" -DK=kernel/**/void/**/k(){} -I . -include t.h -MD -o k.hsaco";
    folder.succeed(&format!("compile {line}"));
    assert_eq!(folder.text("k.d"), "k.hsaco: k.cl \\\n  t.h \\\n  a.h\n");
}

#[test]
fn a_library_is_read_again_when_a_later_one_needs_more_of_it() {
    let main = "declare i32 @middle()\ndeclare float @__ocml_cbrt_f32(float)
        define amdgpu_kernel void @k(ptr addrspace(1) %p) {
          %n = call i32 @middle()
          %x = uitofp i32 %n to float
          %y = call float @__ocml_cbrt_f32(float %x)
          store float %y, ptr addrspace(1) %p
          ret void
        }";
    let middle = "declare i32 @spare()\ndefine i32 @middle() { %a = call i32 @spare()\n%b = add i32 %a, 27\nret i32 %b }";
    let folder = Folder::with(&[("main.ll", main), ("middle.ll", middle)]);
    folder.write("first.bc", include_bytes!("../../../llvm-reader/tests/data/mixed.bc"));
    folder.fail("compile main.ll --mcpu gfx1100 -o k.hsaco", 1, "undefined symbol `middle`");
    folder.succeed("compile main.ll --mcpu gfx1100 --link first.bc --link middle.ll -o k.hsaco");
    let mut result = [0; 4];
    wavesmith::Launch::new().strict(true).buffer(&mut result).run(&folder.read("k.hsaco")).unwrap();
    assert_eq!(f32::from_le_bytes(result), 3.0);
}

#[test]
fn kernels_that_ask_for_64_lanes_get_them_or_an_error() {
    let wide = "define amdgpu_kernel void @wide() \"target-features\"=\"+wavefrontsize64\" { ret void }\n";
    let mixed = format!("{wide}define amdgpu_kernel void @narrow() {{ ret void }}");
    let folder = Folder::with(&[("wide.ll", wide), ("mixed.ll", &mixed)]);
    folder.succeed("compile wide.ll --mcpu gfx1100 --emit asm -o wide.s");
    assert!(folder.text("wide.s").contains(".wavefront_size: 64"));
    folder.fail("compile mixed.ll --mcpu gfx1100 -o mixed.hsaco", 1, "`narrow` is for waves of 32 lanes");
}

#[test]
fn a_triple_with_a_version_stands_for_mcpu() {
    let kernel = "define amdgpu_kernel void @k() \"amdgpu-novelty\" {\nret void\n}";
    let versioned = format!("target triple = \"amdgpu9.42-amd-amdhsa\"\n{kernel}");
    let folder = Folder::with(&[("plain.ll", kernel), ("versioned.ll", &versioned)]);
    let (status, listing, errors) = folder.run("compile versioned.ll --emit asm -o -");
    assert_eq!(status, 0);
    assert!(listing.contains("gfx942"));
    assert!(errors.contains("\"amdgpu-novelty\" is not honoured"), "{errors}");
    assert!(folder.run("compile versioned.ll --mcpu gfx950 --emit asm -o -").1.contains("gfx950"));
    folder.fail("compile plain.ll -o k.hsaco", 2, "give one with --mcpu");
}
