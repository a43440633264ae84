//! From LLVM text to a code object, in a warm process on one thread, as a JIT compiles.

use std::time::Duration;

use wavesmith::{Compiler, Options, Source, Target};

use super::llvm::Llvm;
use super::{Arguments, fastest, kernels, milliseconds, plot};
use crate::Result;

const RUNS: u32 = 7;

pub fn run(arguments: &Arguments) -> Result<()> {
    let processor = &arguments.mcpu;
    let read = |path: &std::path::PathBuf| Ok((path.display().to_string(), std::fs::read_to_string(path)?));
    let mut inputs = arguments.ir.iter().map(read).collect::<Result<Vec<_>>>()?;
    // LLVM takes seconds over some files.
    let their_runs = if inputs.is_empty() { RUNS } else { 1 };
    if inputs.is_empty() {
        inputs.extend(kernels::all().map(|(name, text)| (name.to_owned(), text)));
    }
    let mut times = Vec::new();
    let target = Target::new(processor)?;
    let llvm = Llvm::load(processor)?;
    let mut compiler = Compiler::new();
    let plain = Options::new();
    let timed = Options::new().time_passes(true);
    let mut our_total = Duration::ZERO;
    let mut their_total = Duration::ZERO;
    let mut passes: Vec<(String, Duration)> = Vec::new();
    println!("{:<14} {:>6} {:>12} {:>14} {:>7}", "kernel", "lines", "LLVM -O3 ms", "wavesmith ms", "ratio");
    let row = |name: &str, lines: String, theirs: Duration, ours: Duration| {
        let ratio = theirs.div_duration_f64(ours);
        println!(
            "{name:<14} {lines:>6} {:>12.2} {:>14.3} {ratio:>6.1}x",
            milliseconds(theirs),
            milliseconds(ours)
        );
    };
    for (name, text) in &inputs {
        let source = Source::new(name, text);
        let theirs = fastest(their_runs, || llvm.compile(text, !arguments.optimised))?;
        let ours = fastest(RUNS, || Ok(compiler.compile(&source, &target, &plain)?))?;
        row(name, text.lines().count().to_string(), theirs, ours);
        times.push((name.clone(), milliseconds(theirs), milliseconds(ours)));
        our_total += ours;
        their_total += theirs;
        for (pass, time) in compiler.compile(&source, &target, &timed)?.pass_times() {
            match passes.iter_mut().find(|entry| entry.0 == pass) {
                Some(entry) => entry.1 += time,
                None => passes.push((pass.into(), time)),
            }
        }
    }
    row("all", String::new(), their_total, our_total);
    std::fs::write(
        &arguments.plot,
        plot::times(&format!("From LLVM text to code for {processor}, warm, on one thread"), &times)?,
    )?;
    let total: Duration = passes.iter().map(|entry| entry.1).sum();
    println!("\n{:<21} {:>12} {:>6}", "pass", "ms", "share");
    for (pass, time) in passes {
        println!("{pass:<21} {:>12.3} {:>5.1}%", milliseconds(time), 100.0 * time.div_duration_f64(total));
    }
    Ok(())
}
