//! Random kernels, compiled and run on the emulator, must compute what evaluating their IR gives.
//! Every pass is verified on the way, the allocation included.
//!
//! `WAVESMITH_SEEDS=100000` runs more of them.

#[path = "random/compare.rs"]
mod compare;

#[test]
fn compiled_kernels_compute_what_their_ir_does() {
    let seeds = std::env::var("WAVESMITH_SEEDS").map_or(420, |count| count.parse().unwrap());
    let mut compiler = wavesmith::Compiler::new();
    let wrong: Vec<_> = (0..seeds).filter_map(|seed| compare::fault(&mut compiler, seed, &[])).collect();
    let summary: Vec<_> = wrong.iter().filter_map(|report| report.lines().next()).collect();
    let shortest = wrong.iter().min_by_key(|report| report.len());
    assert!(wrong.is_empty(), "{summary:#?}\nThe shortest is {}", shortest.unwrap());
}
