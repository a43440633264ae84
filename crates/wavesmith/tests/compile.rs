//! `wavesmith compile`, as a user calls it.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

const KERNEL: &str = "kernel void k(global float *out) { *out = 1; }";

fn folder_with(name: &str, files: &[(&str, &str)]) -> PathBuf {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("compile").join(name);
    _ = fs::remove_dir_all(&folder);
    fs::create_dir_all(&folder).unwrap();
    files.iter().for_each(|(file, text)| fs::write(folder.join(file), text).unwrap());
    folder
}

/// The exit status and standard error.
fn compile(folder: &Path, line: &str) -> (i32, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_wavesmith"));
    let done = command.arg("compile").args(line.split(' ')).current_dir(folder).output().unwrap();
    (done.status.code().unwrap(), String::from_utf8(done.stderr).unwrap())
}

#[test]
fn a_bad_input_keeps_its_old_output_and_stops_no_other() {
    let bad = "define void @f() {\n  %x = add i32 1, %nothing\n  ret void\n}";
    let folder = folder_with("batch", &[("bad.ll", bad), ("bad.hsaco", "old"), ("GOOD.CL", KERNEL)]);
    let (status, errors) = compile(&folder, "bad.ll GOOD.CL --mcpu gfx1100 -o ./");
    assert!(
        status == 1 && errors.contains("bad.ll:2:3") && errors.contains("%x = add i32 1, %nothing"),
        "{errors}"
    );
    assert_eq!(fs::read(folder.join("bad.hsaco")).unwrap(), b"old");
    assert!(fs::read(folder.join("GOOD.hsaco")).unwrap().starts_with(b"\x7fELF"));
    assert_eq!(fs::read_dir(folder).unwrap().count(), 4);
}

#[test]
fn bad_usage_says_what_to_change_and_writes_nothing() {
    let folder = folder_with("usage", &[("k.cl", KERNEL), ("k.ll", "")]);
    for (line, message) in [
        ("k.cl --mcpu gfx110O -o k.hsaco", "did you mean 'gfx110"),
        ("k.cl --mcpu gfx942 -o k.cl", "would replace the input"),
        ("k.cl k.ll --mcpu gfx942 -o k.hsaco", "must name a directory"),
        ("k.cl k.ll --mcpu gfx942 -o out/", "would hold more than one file"),
        ("k.cl --mcpu gfx942 -cl-nonsense -o k.hsaco", "unknown option '-cl-nonsense'"),
    ] {
        let (status, errors) = compile(&folder, line);
        assert!(status == 2 && errors.contains(message), "{line}: {errors}");
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
    assert!(compile(&folder, "k.ll --mcpu gfx942 -o k.hsaco").1.contains("there is no kernel"));
}

#[test]
fn threads_do_not_change_the_bytes() {
    let kernel = |index| format!("kernel void k{index}(global double *p) {{ *p = pow(*p, p[{index}]); }}\n");
    let folder = folder_with("threads", &[("k.cl", &(0..6).map(kernel).collect::<String>())]);
    let [one, four] = [1, 4].map(|threads| {
        assert_eq!(
            compile(&folder, &format!("k.cl --mcpu gfx90a -j {threads} -o k.hsaco")),
            (0, String::new())
        );
        fs::read(folder.join("k.hsaco")).unwrap()
    });
    assert!(one == four);
}

#[test]
fn included_files_are_found_once_and_listed_for_make() {
    let files = [
        ("k.cl", "#include NAME\n#include <a.h>\nK"),
        ("a.h", "#pragma once\nstruct S { T x; };"),
        ("t.h", "typedef int T;"),
    ];
    let folder = folder_with("include", &files);
    let line =
        "k.cl --mcpu gfx1100 -DNAME=\"a.h\" -DK=kernel/**/void/**/k(){} -I . -include t.h -MD -o k.hsaco";
    assert_eq!(compile(&folder, line), (0, String::new()));
    assert_eq!(fs::read_to_string(folder.join("k.d")).unwrap(), "k.hsaco: k.cl \\\n  t.h \\\n  a.h\n");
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
    let folder = folder_with("link", &[("main.ll", main), ("middle.ll", middle)]);
    fs::write(folder.join("first.bc"), include_bytes!("../../llvm-reader/tests/data/mixed.bc")).unwrap();
    let (status, errors) = compile(&folder, "main.ll --mcpu gfx1100 -o k.hsaco");
    assert!(status == 1 && errors.contains("undefined symbol `middle`"), "{errors}");
    assert_eq!(compile(&folder, "main.ll --mcpu gfx1100 --link first.bc --link middle.ll -o k.hsaco").0, 0);
    let mut result = [0; 4];
    wavesmith::Launch::new().buffer(&mut result).run(&fs::read(folder.join("k.hsaco")).unwrap()).unwrap();
    assert_eq!(f32::from_le_bytes(result), 3.0);
}

#[test]
fn kernels_that_ask_for_64_lanes_get_them_or_an_error() {
    let wide = "define amdgpu_kernel void @wide() \"target-features\"=\"+wavefrontsize64\" { ret void }\n";
    let mixed = format!("{wide}define amdgpu_kernel void @narrow() {{ ret void }}");
    let folder = folder_with("wave-size", &[("wide.ll", wide), ("mixed.ll", &mixed)]);
    assert_eq!(compile(&folder, "wide.ll --mcpu gfx1100 --emit asm -o wide.s").0, 0);
    assert!(fs::read_to_string(folder.join("wide.s")).unwrap().contains(".wavefront_size: 64"));
    let (status, errors) = compile(&folder, "mixed.ll --mcpu gfx1100 -o mixed.hsaco");
    assert!(status == 1 && errors.contains("`narrow` is for waves of 32 lanes"), "{errors}");
}
