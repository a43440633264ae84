//! Random mixes of hazardous instructions must pass every check of the emulator, on every chip that it runs.
//! They must also compute the same values whether or not their registers are scarce.
//!
//! `WAVESMITH_SEEDS=100` runs that many on each chip.

#[allow(dead_code)]
#[path = "../../opt/tests/random/generate.rs"]
mod generate;
#[path = "hazards/mix.rs"]
mod mix;

use generate::Random;
use mix::{Kernel, LANES, VALUE_BYTES};
use wavesmith::{Compiler, Launch, Options, Source, Target};
use wavesmith_isa::{Feature, Processor};

/// Every chip that is emulated, in each wave size.
fn chips() -> Vec<(&'static str, &'static str)> {
    let mut chips = Vec::new();
    for processor in Processor::ALL {
        let target = wavesmith_isa::Target::from_processor(processor);
        // Kernels of the default triple need flat addresses.
        if !target.has(Feature::FlatAddressSpace) || target.has(Feature::Gfx1250Insts) {
            continue;
        }
        chips.push((processor.name, ""));
        if target.wave_size() == 32 {
            chips.push((processor.name, "+wavefrontsize64"));
        }
    }
    chips
}

/// Each 16 bits have a moderate exponent, so that they are an ordinary number in any float type.
fn inputs(seed: u64, values: usize) -> Vec<u8> {
    let mut random = Random(seed);
    let halves = (values + 1) * LANES * VALUE_BYTES / 2;
    (0..halves).flat_map(|_| (0x3f00 | random.next() as u16 & 0x80ff).to_le_bytes()).collect()
}

fn run(compiler: &mut Compiler, text: &str, target: &Target, mut buffer: Vec<u8>) -> Result<Vec<u8>, String> {
    let source = Source::new("mix.ll", text);
    let output =
        compiler.compile(&source, target, &Options::new().verify(true)).map_err(|e| e.to_string())?;
    let launch = Launch::new().strict(true).block([LANES as u32, 1, 1]).buffer(&mut buffer);
    launch.value(0u32.to_le_bytes()).run(output.bytes()).map_err(|error| error.to_string())?;
    Ok(buffer.split_off(LANES * VALUE_BYTES))
}

fn fault(compiler: &mut Compiler, seed: u64, cpu: &str, features: &str) -> Option<String> {
    let target = Target::with_features(cpu, features).unwrap();
    let kernel = Kernel::random(seed, &wavesmith_isa::Target::new(cpu, features).unwrap());
    let buffer = inputs(seed, kernel.values);
    let vgprs = [48, 56, 64, 96][seed as usize % 4];
    let mut results = Vec::new();
    for attributes in [String::new(), format!("\"amdgpu-num-vgpr\"=\"{vgprs}\"")] {
        let text = kernel.text(&attributes);
        match run(compiler, &text, &target, buffer.clone()) {
            Ok(result) => results.push(result),
            Err(error) => return Some(format!("seed {seed} on {cpu} {features}: {error}\n{text}")),
        }
    }
    let differs = results[0] != results[1];
    differs.then(|| format!("seed {seed} on {cpu} {features}: the values change with {vgprs} VGPRs"))
}

#[test]
fn random_mixes_break_no_rule_of_any_chip() {
    let seeds = std::env::var("WAVESMITH_SEEDS").map_or(4, |count| count.parse().unwrap());
    let mut compiler = Compiler::new();
    let mut faults = Vec::new();
    for (number, (cpu, features)) in (0..).zip(chips()) {
        // The chips with MFMA have by far the most rules.
        let has_mfma = wavesmith_isa::Target::new(cpu, features).unwrap().has(Feature::Mai);
        let count = if has_mfma { 8 * seeds } else { seeds };
        let first = number * 1_000_000;
        faults.extend((first..first + count).filter_map(|seed| fault(&mut compiler, seed, cpu, features)));
    }
    let summary: Vec<_> = faults.iter().filter_map(|report| report.lines().next()).collect();
    let shortest = faults.iter().min_by_key(|report| report.len());
    assert!(faults.is_empty(), "{summary:#?}\nThe shortest is {}", shortest.unwrap());
}
