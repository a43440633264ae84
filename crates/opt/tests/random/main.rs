//! Random kernels must compute the same before and after the middle end, and obey their own facts.
//!
//! `WAVESMITH_SEEDS=100000` runs more of them.

mod generate;
mod interpret;

use generate::Random;
use wavesmith_isa::Target;
use wavesmith_llvm_reader::Reader;
use wavesmith_opt::Optimizer;
use wavesmith_support::{Loc, Observer};

struct Verifying;

impl Observer for Verifying {
    fn after(&mut self, _: &'static str, _: &dyn std::fmt::Display) {}

    fn verifies(&self) -> bool {
        true
    }
}

/// Says which kernel a panic came from.
struct Culprit<'a>(u64, &'a str);

impl Drop for Culprit<'_> {
    fn drop(&mut self) {
        if std::thread::panicking() {
            eprintln!("seed {}:\n{}", self.0, self.1);
        }
    }
}

#[test]
fn optimising_keeps_the_meaning() {
    let seeds = std::env::var("WAVESMITH_SEEDS").map_or(600, |count| count.parse().unwrap());
    let mut reader = Reader::default();
    let mut optimizer = Optimizer::default();
    let targets = ["gfx1100", "gfx942", "gfx600", "gfx1201"].map(|cpu| Target::new(cpu, "").unwrap());
    let mut wrong = Vec::new();
    for seed in 0..seeds {
        let text = generate::kernel(seed, &[]);
        let _culprit = Culprit(seed, &text);
        let module = reader.read(text.as_bytes(), Loc(0)).unwrap();
        let original = module.functions.iter().find(|function| function.is_defined()).unwrap();
        let mut optimised = original.clone();
        if seed % 3 == 0 {
            optimised.body.blocks.iter_mut().for_each(|block| block.unroll = wavesmith_ir::Unroll::Full);
        }
        optimizer.optimize(&mut optimised, &module, &targets[seed as usize % 4], &mut Verifying).unwrap();
        let mut random = Random(seed);
        for workitem in [0, 5, 15] {
            // Runs of zeros and ones reach the edges of ranges.
            let byte = |_| {
                [random.next() as u8, 0, 0xff, 0x80][if workitem == 5 { 0 } else { random.below(4) as usize }]
            };
            let buffer: Vec<u8> = (0..interpret::BUFFER_BYTES).map(byte).collect();
            let [before, after] =
                [original, &optimised].map(|function| interpret::run(&function.body, &buffer, workitem));
            if let Some(byte) = before.iter().zip(&after).position(|(a, b)| a != b) {
                wrong.push(format!(
                    "seed {seed}, work-item {workitem}, byte {byte}\n{}\n{}",
                    original.body, optimised.body
                ));
            }
        }
    }
    let shortest = wrong.iter().min_by_key(|report| report.len());
    assert!(wrong.is_empty(), "{} runs differ, the shortest being {}", wrong.len(), shortest.unwrap());
}
