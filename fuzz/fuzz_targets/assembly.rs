//! Assembly text, to each kind of output.

#![no_main]

use wavesmith::{Assembler, Emit, Source};
use wavesmith_fuzz::{accepted, names_other_directories, target_of};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if names_other_directories(input) {
        return;
    }
    let source = Source::new("input.s", input);
    let assembler =
        accepted(Assembler::for_source(&source, "")).unwrap_or_else(|| Assembler::new(&target_of(input)));
    match input.len() % 4 {
        0 => _ = assembler.encodings(&source).to_string(),
        1 => _ = accepted(assembler.assemble(&source, Emit::CodeObject)),
        2 => _ = accepted(assembler.assemble(&source, Emit::Object)),
        _ => _ = accepted(assembler.assemble(&source, Emit::Assembly)),
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    wavesmith_fuzz::mutate_text(data, size, max_size, seed)
});
