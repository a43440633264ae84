//! The commands that stand in for LLVM's tools, offload bundles, and reports.

use wavesmith::CodeObject;

use crate::Folder;

const MODULE: &str = r#"
; target triple = "commented-out"
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, float %a, float %b) "target-cpu"="gfx942" {
  %product = fmul float %a, %b
  %sum = fadd float %product, %a
  store float %sum, ptr addrspace(1) %out
  ret void
}"#;

fn folder() -> Folder {
    Folder::with(&[("k.ll", MODULE)])
}

/// Checks the exit status, and gives all that was printed.
#[track_caller]
fn run(folder: &Folder, arguments: &str, input: &str, status: i32) -> String {
    let (actual, out, errors) = folder.feed(arguments, input);
    assert_eq!(actual, status, "{arguments}: {errors}");
    out + &errors
}

fn objects(folder: &Folder, name: &str) -> Vec<CodeObject> {
    CodeObject::read_all(&folder.read(name)).unwrap()
}

#[test]
fn llc_takes_the_flags_of_llc() {
    let folder = folder();
    let own_target = run(&folder, "llc -O3", MODULE, 0);
    assert!(own_target.contains("amdgcn-amd-amdhsa--gfx942") && own_target.contains("v_mul_f32"));
    assert!(!run(&folder, "llc --fp-contract fast - -o -", MODULE, 0).contains("v_mul_f32"));
    run(
        &folder,
        "llc k.ll -march=amdgcn -mcpu gfx90a:xnack- -filetype=obj --amdhsa-code-object-version=5",
        "",
        0,
    );
    let object = &objects(&folder, "k.o")[0];
    assert_eq!((object.target().to_string(), object.version()), ("gfx90a:xnack-".into(), 5));
    run(
        &folder,
        "llc k.ll -mcpu=gfx1100 -mattr=+wavefrontsize64 -mattr=+cumode -O=2 -relocation-model=pic",
        "",
        0,
    );
    assert!(folder.text("k.s").contains(".amdhsa_wavefront_size32 0"));
    assert_eq!(run(&folder, "llc -filetype=null", MODULE, 0), "");
    assert!(run(&folder, "llc", &MODULE.replace("fadd", "fad"), 1).contains("<stdin>:6:"));
}

#[test]
fn a_flag_that_would_change_the_meaning_is_an_error() {
    let folder = folder();
    for flag in ["-enable-unsafe-fp-math", "-march=x86-64", "-stop-after=isel", "-filetype=exe", "-O4"] {
        assert!(run(&folder, &format!("llc k.ll {flag}"), "", 2).contains("is not supported"));
    }
    assert!(run(&folder, "llvm-mc -arch=amdgcn -mcpu=gfx942 -g", "", 2).contains("-g is not supported"));
    assert!(run(&folder, "llc k.ll -o ./k.ll", "", 2).contains("would replace the input"));
    assert_eq!(folder.file_count(), 1);
}

#[test]
fn llvm_mc_assembles_and_disassembles() {
    let folder = folder();
    let flags = "llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=gfx942";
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
    assert!(objects(&folder, "a.o")[0].listing().contains("s_endpgm"));
}

#[cfg(unix)]
#[test]
fn a_link_with_a_tools_name_is_that_tool() {
    let folder = folder();
    for (name, input) in [("llc-22", MODULE), ("llvm-mc", "s_endpgm")] {
        std::os::unix::fs::symlink(crate::WAVESMITH, folder.0.join(name)).unwrap();
        let mut command = std::process::Command::new(folder.0.join(name));
        let (status, out, _) =
            folder.finish(command.args(["-march=amdgcn", "-mcpu=gfx1030"]), input.as_bytes());
        assert!(status == 0 && out.contains("s_endpgm"));
    }
}

#[test]
fn several_processors_give_a_bundle_that_runs() {
    let folder = folder();
    run(&folder, "compile k.ll --mcpu gfx90a:xnack- --mcpu gfx90a:xnack+,gfx1100 -o k.bundle", "", 0);
    let ids: Vec<_> = objects(&folder, "k.bundle").iter().map(|it| it.target().to_string()).collect();
    assert_eq!(ids, ["gfx90a:xnack-", "gfx90a:xnack+", "gfx1100"]);
    let listing = folder.succeed("disasm k.bundle --mcpu gfx90a:sramecc+:xnack-");
    assert!(listing.contains("amdhsa--gfx90a:xnack-"));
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
    let folder = folder();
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
    folder.write("a.s", assembly);
    assert_eq!(run(&folder, "report a.s", "", 0), "wrote a.html\n");
    let page = folder.text("a.html");
    assert!(!page.contains("<script") && page.contains("&lt;script&gt;&amp;"));
    assert_eq!([page.matches("; spill").count(), page.matches("; reload").count()], [1, 0]);
    assert_eq!([page.matches("<rect class=\"block").count(), page.matches("edge back").count()], [3, 1]);
    assert!(page.contains("━━ 2 VGPRs") && page.contains("s_cbranch_scc1 B1"));
    assert!(run(&folder, "report k.ll --mcpu gfx942 -o -", "", 0).contains("<b>8 of 8</b> waves a SIMD"));
}

#[test]
fn a_report_shows_the_source_as_text_and_after_a_run_its_cycles() {
    let source = "int twice(int x) { return x * x; } // </pre><script>\r\nkernel void k(global int *out) {\r\n\t*out = twice(*out);\r\n}";
    let folder = Folder::with(&[("<b>.cl", source)]);
    folder.succeed("compile <b>.cl --mcpu gfx942 -g --emit obj -o k.o");
    for command in ["report <b>.cl --mcpu gfx942 -o -", "report k.o -o -"] {
        let page = folder.succeed(command);
        assert!(page.contains("// &lt;/pre&gt;&lt;script&gt;</code>") && !page.contains("<script"), "{page}");
        assert!(page.contains(">&lt;b&gt;.cl:1</a> from <a href=\"#f0-S0-3\">") && !page.contains("cycles"));
    }
    assert_eq!(folder.succeed("run <b>.cl --mcpu gfx942 --report k.html out=out.bin:4"), "");
    let page = folder.text("k.html");
    let cycles = |line: u32| -> u64 {
        let row = page.split_once(&format!("id=\"f0-S0-{line}\"")).unwrap().1;
        row.split_once("</u>").unwrap().0.rsplit([' ', '>']).next().unwrap().parse().unwrap()
    };
    assert!(0 < cycles(1) && cycles(1) < cycles(3), "{page}");
    folder.fail("run <b>.cl --mcpu gfx942 --report <b>.cl out=out.bin:4", 2, "is named twice");
}

#[test]
fn a_report_counts_moves_of_agprs() {
    let folder = folder();
    let assembly = ".amdgcn_target \"amdgcn-amd-amdhsa--gfx942\"
         .type f,@function
         f: v_accvgpr_write_b32 a0, v0
         v_accvgpr_read_b32 v1, a0
         s_endpgm";
    folder.write("a.s", assembly);
    assert!(run(&folder, "report a.s -o -", "", 0).contains("2 AGPR moves"));
}
