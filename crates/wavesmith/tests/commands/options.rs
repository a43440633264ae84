//! No option is dropped silently, and no name can put control characters on a terminal.

use crate::Folder;

const EMPTY: &str = "define amdgpu_kernel void @k() { ret void }
    !llvm.module.flags = !{!0}
    !0 = !{i32 1, !\"amdhsa_code_object_version\", i32 500}";

#[test]
fn an_option_that_is_not_honoured_gives_a_warning() {
    let folder = Folder::with(&[("k.ll", EMPTY)]);
    let compile = "compile k.ll --mcpu gfx900 -o k.hsaco";
    let llc = "llc k.ll -mtriple=amdgcn-amd-amdhsa -mcpu=gfx900";
    for (command, option, name) in [
        (compile, "-O0", "-O0"),
        (compile, "-cl-denorms-are-zero", "-cl-denorms-are-zero"),
        (compile, "-mcode-object-version=6", "code object version 6"),
        (compile, "--mattr +enable-flat-scratch", "+enable-flat-scratch"),
        (compile, "--mattr -unaligned-access-mode", "-unaligned-access-mode"),
        (llc, "-O0", "-O0"),
        (llc, "-global-isel", "-global-isel"),
        ("run k.hsaco", "-DN=4", "-D"),
    ] {
        let (status, _, warnings) = folder.run(&format!("{command} {option}"));
        assert!(status == 0 && warnings.contains(&format!("{name} is not honoured")), "{option}: {warnings}");
    }
    folder.succeed(&format!("{compile} -O3 -DN=4 -mcode-object-version=5 --mattr +unaligned-access-mode"));
    folder.succeed(&format!("{llc} -O2 -global-isel=0"));
    folder.fail(&format!("{compile} -Wl,--no-undefined"), 2, "unknown option");
}

#[test]
fn warnings_about_ir_can_be_silenced_or_made_errors() {
    let folder = Folder::with(&[("none.ll", "define void @f() { ret void }")]);
    folder.succeed("compile none.ll --mcpu gfx900 -o k.hsaco -w");
    folder.fail("compile none.ll --mcpu gfx900 -o k.hsaco -Werror", 1, "there is no kernel");
}

#[test]
fn control_characters_in_names_are_escaped() {
    let named = r#"define amdgpu_kernel void @"k\1B[2J\0A"(i32 %"n\07") { ret void }"#;
    let calling = r#"declare void @"f\1B"()
        define amdgpu_kernel void @k() { call void @"f\1B"() ret void }"#;
    let folder = Folder::with(&[("named.ll", named), ("calling.ll", calling)]);
    folder.succeed("compile named.ll --mcpu gfx900 -o k.hsaco");
    let info = folder.succeed("info k.hsaco");
    assert!(info.contains(r"k\u{1b}[2J\n") && info.contains(r"n\u{7}"), "{info}");
    folder.fail("run k.hsaco", 1, r"k\u{1b}[2J");
    folder.fail("compile calling.ll --mcpu gfx900 -o k.hsaco", 1, r"undefined symbol `f\u{1b}`");
}
