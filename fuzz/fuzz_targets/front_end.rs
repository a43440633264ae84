//! OpenCL C and HIP C++, through the whole compiler.

#![no_main]

use wavesmith_fuzz::{compile, contains, names_other_directories};

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if !names_other_directories(input) {
        let is_hip = ["__global__", "__device__", "template", "extern \"C\""].iter().any(|word| contains(input, word));
        compile(if is_hip { "input.hip" } else { "input.cl" }, input);
    }
});

libfuzzer_sys::fuzz_mutator!(|data: &mut [u8], size: usize, max_size: usize, seed: u32| {
    wavesmith_fuzz::mutate_text(data, size, max_size, seed)
});
