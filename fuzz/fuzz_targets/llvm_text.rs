//! LLVM text, through the whole compiler.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| wavesmith_fuzz::compile("input.ll", input));

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    wavesmith_fuzz::mutate_text(data, size, max_size, seed)
});
