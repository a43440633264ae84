//! A `.npy` file as an argument of `wavesmith run`.

#![no_main]

use std::sync::LazyLock;

use wavesmith::{Compiler, Options, Source, Target};

const PANICKED: u8 = 101;

/// The paths of a code object and of its argument.
static FILES: LazyLock<[String; 2]> = LazyLock::new(|| {
    let stem = std::env::temp_dir().join(format!("wavesmith-fuzz-{}", std::process::id()));
    let files = ["hsaco", "npy"].map(|extension| stem.with_extension(extension).display().to_string());
    let source = Source::new("k.cl", "kernel void k(global char *bytes) { bytes[0] += 1; }");
    let output = Compiler::new().compile(&source, &Target::new("gfx1100").unwrap(), &Options::new());
    std::fs::write(&files[0], output.unwrap().bytes()).unwrap();
    files
});

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    let [code, array] = &*FILES;
    std::fs::write(array, input).unwrap();
    assert_ne!(
        wavesmith::command_line(["wavesmith", "run", "-j1", code, &format!("inout={array}")]),
        PANICKED
    );
});
