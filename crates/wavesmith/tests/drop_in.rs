//! The commands that stand in for LLVM's tools, offload bundles, reports, and surviving a panic.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use wavesmith::{CodeObject, Compiler, ErrorKind, Options, Source, Target};

const WAVESMITH: &str = env!("CARGO_BIN_EXE_wavesmith");
const MODULE: &str = r#"
; target triple = "commented-out"
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, float %a, float %b) "target-cpu"="gfx942" {
  %product = fmul float %a, %b
  %sum = fadd float %product, %a
  store float %sum, ptr addrspace(1) %out
  ret void
}"#;

fn folder(name: &str) -> PathBuf {
    let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join("drop_in").join(name);
    _ = std::fs::remove_dir_all(&path);
    std::fs::create_dir_all(&path).unwrap();
    std::fs::write(path.join("k.ll"), MODULE).unwrap();
    path
}

/// Checks the exit status, and gives all that was printed.
fn run_as(program: &Path, folder: &Path, arguments: &str, input: &str, status: i32) -> String {
    let mut command = Command::new(program);
    command.args(arguments.split(' ')).current_dir(folder);
    let mut child =
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // A refused command does not read its input.
    _ = child.stdin.take().unwrap().write_all(input.as_bytes());
    let output = child.wait_with_output().unwrap();
    let text = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    assert_eq!(output.status.code(), Some(status), "{arguments}: {text}");
    text
}

fn run(folder: &Path, arguments: &str, input: &str, status: i32) -> String {
    run_as(WAVESMITH.as_ref(), folder, arguments, input, status)
}

fn objects(path: PathBuf) -> Vec<CodeObject> {
    CodeObject::read_all(&std::fs::read(path).unwrap()).unwrap()
}

#[test]
fn llc_takes_the_flags_of_llc() {
    let folder = folder("llc");
    let own_target = run(&folder, "llc -O3", MODULE, 0);
    assert!(own_target.contains("amdgcn-amd-amdhsa--gfx942") && own_target.contains("v_mul_f32"));
    assert!(!run(&folder, "llc --fp-contract fast - -o -", MODULE, 0).contains("v_mul_f32"));
    run(
        &folder,
        "llc k.ll -march=amdgcn -mcpu gfx90a:xnack- -filetype=obj --amdhsa-code-object-version=5",
        "",
        0,
    );
    let object = &objects(folder.join("k.o"))[0];
    assert_eq!((object.target().to_string(), object.version()), ("gfx90a:xnack-".into(), 5));
    run(
        &folder,
        "llc k.ll -mcpu=gfx1100 -mattr=+wavefrontsize64 -mattr=+cumode -O=2 -relocation-model=pic",
        "",
        0,
    );
    assert!(std::fs::read_to_string(folder.join("k.s")).unwrap().contains(".amdhsa_wavefront_size32 0"));
    assert_eq!(run(&folder, "llc -filetype=null", MODULE, 0), "");
    assert!(run(&folder, "llc", &MODULE.replace("fadd", "fad"), 1).contains("<stdin>:6:"));
}

#[test]
fn a_flag_that_would_change_the_meaning_is_an_error() {
    let folder = folder("refused");
    for flag in ["-enable-unsafe-fp-math", "-march=x86-64", "-stop-after=isel", "-filetype=exe", "-O4"] {
        assert!(run(&folder, &format!("llc k.ll {flag}"), "", 2).contains("is not supported"));
    }
    assert!(run(&folder, "llvm-mc -arch=amdgcn -mcpu=gfx942 -g", "", 2).contains("-g is not supported"));
    assert!(run(&folder, "llc k.ll -o ./k.ll", "", 2).contains("would replace the input"));
    assert_eq!(std::fs::read_dir(folder).unwrap().count(), 1);
}

#[test]
fn llvm_mc_assembles_and_disassembles() {
    let (folder, flags) = (folder("mc"), "llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx942");
    let shown = "\ts_nop 3 ; encoding: [0x03,0x00,0x80,0xbf]\n";
    assert_eq!(run(&folder, &format!("{flags} -show-encoding --defsym N=3"), "s_nop N", 0), shown);
    assert_eq!(
        run(&folder, &format!("{flags} -disassemble -show-encoding"), "[0x03,0] # two\n128 0xbf", 0),
        shown
    );
    assert!(run(&folder, &format!("{flags} -disassemble"), "\n0x03 0x00", 1).contains("<stdin>:2: invalid"));
    assert!(
        run(&folder, &format!("{flags} -show-encoding"), "s_nop 3\nbad", 1).contains("<stdin>:2:1: error")
    );
    run(&folder, &format!("{flags} -filetype=obj -o a.o"), "s_endpgm", 0);
    assert!(objects(folder.join("a.o"))[0].listing().contains("s_endpgm"));
}

#[cfg(unix)]
#[test]
fn a_link_with_a_tools_name_is_that_tool() {
    let folder = folder("links");
    for (name, input) in [("llc-22", MODULE), ("llvm-mc", "s_endpgm")] {
        std::os::unix::fs::symlink(WAVESMITH, folder.join(name)).unwrap();
        assert!(
            run_as(&folder.join(name), &folder, "-march=amdgcn -mcpu=gfx1030", input, 0).contains("s_endpgm")
        );
    }
}

#[test]
fn several_processors_give_a_bundle_that_runs() {
    let folder = folder("bundle");
    run(&folder, "compile k.ll --mcpu gfx90a:xnack- --mcpu gfx90a:xnack+,gfx1100 -o k.bundle", "", 0);
    let ids: Vec<_> = objects(folder.join("k.bundle")).iter().map(|it| it.target().to_string()).collect();
    assert_eq!(ids, ["gfx90a:xnack-", "gfx90a:xnack+", "gfx1100"]);
    let launch = "run k.bundle out=-:1xf32 f32=2 f32=3";
    assert!(run(&folder, &format!("{launch} --mcpu gfx90a:xnack+"), "", 0).contains('8'));
    assert!(run(&folder, &format!("{launch} --mcpu gfx90a"), "", 2).contains("choose with --mcpu"));
    assert!(
        run(&folder, "compile k.ll --mcpu gfx90a,gfx90a:xnack+ -o no", "", 2).contains("could not choose")
    );
    assert!(
        run(&folder, "compile k.ll --mcpu gfx90a,gfx942 --emit asm -o no", "", 2).contains("give one --mcpu")
    );
}

#[test]
fn a_report_shows_flow_pressure_and_spills_and_keeps_names_as_text() {
    let folder = folder("report");
    let name = r#""<script>&""#;
    let assembly = format!(
        ".amdgcn_target \"amdgcn-amd-amdhsa--gfx1100\"
         .type {name},@function
         {name}: v_mov_b32 v7, 1
         v_mov_b32 v8, 2
         again: scratch_store_b32 off, v7, off offset:4
         scratch_load_b32 v7, v8, off
         s_cbranch_scc1 again
         s_endpgm"
    );
    std::fs::write(folder.join("a.s"), assembly).unwrap();
    assert_eq!(run(&folder, "report a.s", "", 0), "wrote a.html\n");
    let page = std::fs::read_to_string(folder.join("a.html")).unwrap();
    assert!(!page.contains("<script") && page.contains("&lt;script&gt;&amp;"));
    assert_eq!([page.matches("; spill").count(), page.matches("; reload").count()], [1, 0]);
    assert_eq!([page.matches("<rect class=\"block").count(), page.matches("edge back").count()], [3, 1]);
    assert!(page.contains("━━ 2 VGPRs") && page.contains("s_cbranch_scc1 B1"));
    assert!(run(&folder, "report k.ll --mcpu gfx942 -o -", "", 0).contains("<b>8 of 8</b> waves a SIMD"));
}

#[test]
fn a_panic_is_an_error_and_the_compiler_goes_on() {
    let (source, target) = (Source::new("k.ll", MODULE), Target::new("gfx1100").unwrap());
    let mut compiler = Compiler::new();
    let before = compiler.compile(&source, &target, &Options::new()).unwrap();
    for pass in ["read", "simplify", "schedule"] {
        let error =
            compiler.compile(&source, &target, &Options::new().flag(&format!("-fpanic-after={pass}")));
        assert_eq!(error.unwrap_err().kind(), ErrorKind::Internal);
        assert_eq!(compiler.compile(&source, &target, &Options::new()).unwrap().bytes(), before.bytes());
    }
}
