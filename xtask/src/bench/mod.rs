//! Benchmarks, one to a file. Each times wavesmith beside LLVM or native code in the same run.

mod assembly;
mod checks;
mod compile;
mod emulate;
mod growth;
pub mod hiprtc;
mod kernels;
mod launch;
mod llvm;
mod plot;
mod process;
mod source;

use std::path::PathBuf;
use std::process::Command;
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
    /// Files of LLVM text for `compile` to time, in place of its own kernels
    #[arg(long, num_args = 1..)]
    ir: Vec<PathBuf>,
    /// The files have been through LLVM's optimiser, so time only its back end
    #[arg(long, requires = "ir")]
    optimised: bool,
    /// Where `compile` draws its times
    #[arg(long, default_value = "target/compile-speed.svg")]
    plot: PathBuf,
    /// A folder in which `growth` leaves its kernels
    #[arg(long)]
    keep: Option<PathBuf>,
    /// ROCm's libhiprtc.so [default: conda-forge's, which micromamba installs]
    #[arg(long)]
    hiprtc: Option<PathBuf>,
}

type Benchmark = fn(&Arguments) -> Result<()>;

const BENCHMARKS: [(&str, Benchmark); 9] = [
    ("compile", compile::run),
    ("growth", growth::run),
    ("process", process::run),
    ("source", |arguments| source::run(&arguments.mcpu)),
    ("hiprtc", hiprtc::run),
    ("emulate", |arguments| emulate::run(&arguments.mcpu)),
    ("checks", |arguments| checks::run(&arguments.mcpu)),
    ("launch", |arguments| launch::run(&arguments.mcpu)),
    ("assembly", |arguments| assembly::run(&arguments.mcpu)),
];

pub fn run(arguments: &Arguments) -> Result<()> {
    for (name, benchmark) in BENCHMARKS {
        if arguments.names.is_empty() || arguments.names.iter().any(|wanted| wanted == name) {
            println!("== {name}, for {}", arguments.mcpu);
            benchmark(arguments)?;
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

fn succeed(command: &mut Command) -> Result<()> {
    let status = command.status().map_err(|error| format!("{}: {error}", command.get_program().display()))?;
    if status.success() { Ok(()) } else { Err(format!("{command:?} failed").into()) }
}

/// Builds the `wavesmith` command, and gives its path.
fn program() -> Result<PathBuf> {
    succeed(Command::new(env!("CARGO")).args(["build", "--quiet", "--release", "--package", "wavesmith"]))?;
    Ok(std::env::current_exe()?.with_file_name("wavesmith"))
}

fn milliseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e3
}
