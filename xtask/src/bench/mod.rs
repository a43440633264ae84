//! Benchmarks, one to a file. Each times wavesmith beside LLVM or native code in the same run.

mod assembly;
mod compile;
mod emulate;
mod kernels;
mod llvm;
mod source;

use std::time::{Duration, Instant};

use crate::Result;

/// Time wavesmith beside LLVM 22
#[derive(clap::Args)]
pub struct Arguments {
    /// The benchmarks to run [default: all]
    #[arg(value_parser = BENCHMARKS.map(|row| row.0))]
    names: Vec<String>,
    /// The processor to compile for
    #[arg(long, default_value = "gfx1100")]
    mcpu: String,
}

/// Takes the processor.
type Benchmark = fn(&str) -> Result<()>;

const BENCHMARKS: [(&str, Benchmark); 4] = [
    ("compile", compile::run),
    ("source", source::run),
    ("emulate", emulate::run),
    ("assembly", assembly::run),
];

pub fn run(arguments: &Arguments) -> Result<()> {
    for (name, benchmark) in BENCHMARKS {
        if arguments.names.is_empty() || arguments.names.iter().any(|wanted| wanted == name) {
            println!("== {name}, for {}", arguments.mcpu);
            benchmark(&arguments.mcpu)?;
            println!();
        }
    }
    Ok(())
}

/// The least time of `runs` runs, which is the one that other work disturbed least.
fn fastest<T>(runs: u32, mut work: impl FnMut() -> Result<T>) -> Result<Duration> {
    (0..runs).try_fold(Duration::MAX, |best, _| {
        let start = Instant::now();
        std::hint::black_box(work()?);
        Ok(best.min(start.elapsed()))
    })
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
