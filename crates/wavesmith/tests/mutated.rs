//! Good files with a few seeded changes are compiled or refused, and never give an internal error.
//! `fuzz/` searches much further; what it has found is in `tests/found/`.

#[path = "random/mutate.rs"]
mod mutate;

use std::path::Path;

use wavesmith::{Assembler, CodeObject, Compiler, Emit, Error, ErrorKind, Launch, Options, Source, Target};

const ROUNDS: usize = 400;

fn build(name: &str, file: &[u8], target: &Target, emit: Emit) -> Result<Vec<u8>, Error> {
    let source = Source::new(name, file);
    Ok(match name.rsplit('.').next() {
        Some("s") => Assembler::new(target).assemble(&source, emit)?.into_bytes(),
        Some("o") => {
            let object = CodeObject::read(file)?;
            object.listing();
            object.kernels()?;
            let linked = CodeObject::link(&[object])?;
            Launch::new().strict(true).buffer(&mut [0; 256]).max_steps(1000).run(&linked)?;
            linked
        }
        _ => Compiler::new().compile(&source, target, &Options::new().emit(emit).verify(true))?.into_bytes(),
    })
}

fn read(path: &str) -> Vec<u8> {
    std::fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join(path)).unwrap()
}

#[test]
fn changed_files_are_compiled_or_refused() {
    let target = Target::new("gfx1100").unwrap();
    let object =
        build("k.cl", b"global int n; kernel void k(global int *p) { *p = n++; }", &target, Emit::Object)
            .unwrap();
    let listing = CodeObject::read(&object).unwrap().listing().into_bytes();
    let sources = [
        "../../examples/squares.ll",
        "../../examples/saxpy.cl",
        "../../examples/softmax.hip",
        "../llvm-reader/tests/data/mixed.ll",
        "../llvm-reader/tests/data/mixed.bc",
    ];
    let mut state = 1u64;
    let mut below = |bound: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (state >> 33) as usize % bound
    };
    for (name, good) in
        sources.map(|path| (path, read(path))).into_iter().chain([("k.s", listing), ("k.o", object)])
    {
        let mut accepted = 0;
        for round in 0..ROUNDS {
            let mut file = good.clone();
            for _ in 0..=round % 3 {
                if name.ends_with(".bc") || name.ends_with(".o") {
                    file[below(good.len())] ^= 1 << below(8);
                } else {
                    file = mutate::mutated(&file, &mut below);
                }
            }
            match build(name, &file, &target, Emit::Object) {
                Ok(_) => accepted += 1,
                Err(error) => assert_ne!(error.kind(), ErrorKind::Internal, "{name}, round {round}: {error}"),
            }
        }
        assert!((1..ROUNDS).contains(&accepted), "{accepted} changes of {name} were accepted");
    }
}

/// The first line of each is a comment with a processor, and then `compiles` or words of the error.
#[test]
fn what_fuzzing_found_stays_mended() {
    let mut wrong = Vec::new();
    for entry in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/found").read_dir().unwrap() {
        let path = entry.unwrap().path();
        let name = path.display().to_string();
        let text = std::fs::read_to_string(&path).unwrap();
        let (processor, expected) =
            text.lines().next().unwrap().trim_start_matches([';', '/', ' ']).split_once(": ").unwrap();
        let mut target = Target::new(processor).unwrap();
        if text.contains("amdpal") {
            target = target.for_triple("amdgcn-amd-amdpal").unwrap();
        }
        let outcome = match build(&name, text.as_bytes(), &target, Emit::Assembly) {
            Ok(_) => "compiles".into(),
            Err(error) => error.diagnostics()[0].message().to_owned(),
        };
        if !outcome.contains(expected) || outcome.starts_with("internal error") {
            wrong.push(format!("{name}: {outcome}"));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");
}
