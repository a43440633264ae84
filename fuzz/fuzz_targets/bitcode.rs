//! LLVM bitcode, through the whole compiler.

#![no_main]

use libfuzzer_sys::{Corpus, fuzz_target};

fuzz_target!(|input: &[u8]| -> Corpus {
    if !wavesmith_llvm_reader::is_bitcode(input) {
        return Corpus::Reject;
    }
    wavesmith_fuzz::compile("input.bc", input);
    Corpus::Keep
});
