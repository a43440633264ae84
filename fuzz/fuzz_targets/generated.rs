//! The input steers the generator of random kernels. Compiled and run, each must compute what its
//! IR does.

#![no_main]

#[path = "../../crates/wavesmith/tests/random/compare.rs"]
mod compare;

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    if let Some((seed, script)) = input.split_first_chunk()
        && let Some(fault) =
            compare::fault(&mut wavesmith::Compiler::new(), u16::from_le_bytes(*seed).into(), script)
    {
        panic!("{fault}");
    }
});
