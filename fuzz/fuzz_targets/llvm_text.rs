//! LLVM text, through the whole compiler.

#![no_main]

libfuzzer_sys::fuzz_target!(|input: &[u8]| wavesmith_fuzz::compile("input.ll", input));
