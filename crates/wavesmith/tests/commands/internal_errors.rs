//! A fault of wavesmith's own, as `-fpanic-after` makes one.

use wavesmith::{Compiler, ErrorKind, Options, Source, Target};

use crate::Folder;

#[test]
fn a_panic_names_its_pass_and_function_and_the_compiler_goes_on() {
    let body: String = (0..200).map(|index| format!("p[{index}] *= p[{}];", index + 7)).collect();
    let text = format!("kernel void first(global int *p) {{ {body} }} kernel void second() {{}}");
    let source = Source::new("k.cl", &text);
    let target = Target::new("gfx1100").unwrap();
    let mut compiler = Compiler::new();
    let before = compiler.compile(&source, &target, &Options::new()).unwrap();
    let passes = [
        "simplify", "lower", "place", "select", "schedule", "allocate", "rewrite", "waits", "hazards",
        "encode",
    ];
    let of_files = ["read", "inline", "write"].map(|pass| (pass, "k.cl"));
    for (pass, subject) in passes.map(|pass| (pass, "first")).into_iter().chain(of_files) {
        for options in [Options::new(), Options::new().parallel(true)] {
            let error =
                compiler.compile(&source, &target, &options.clone().flag(&format!("-fpanic-after={pass}")));
            let error = error.unwrap_err();
            // Of several threads, either may be the first to panic.
            let text = error.to_string().replace("`second`", "`first`");
            assert!(text.contains(&format!("internal error in the pass `{pass}` on `{subject}`")), "{text}");
            assert_eq!(error.kind(), ErrorKind::Internal);
            assert_eq!(compiler.compile(&source, &target, &options).unwrap().bytes(), before.bytes());
        }
    }
}

#[test]
fn a_panic_in_one_file_of_a_batch_stops_no_other() {
    let with_loop = "kernel void walk(global int *p) { while (*p) *p++ = 0; }";
    let folder = Folder::with(&[("a.cl", with_loop), ("b.cl", "kernel void k() {}")]);
    for threads in [1, 2] {
        let line =
            format!("compile a.cl b.cl --mcpu gfx942 --flag=-fpanic-after=loops -j {threads} -o {threads}/");
        folder.fail(&line, 101, "internal error in the pass `loops` on `walk`");
        assert!(folder.read(&format!("{threads}/b.hsaco")).starts_with(b"\x7fELF"));
    }
}
