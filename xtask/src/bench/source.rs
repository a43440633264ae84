//! From kernel C to a code object, whole process against whole process.

use std::process::Command;
use std::time::Duration;

use super::{fastest, milliseconds, program, succeed};
use crate::Result;

const RUNS: u32 = 15;
/// They use builtins only, so clang needs no device library.
const KERNELS: [&str; 3] = ["histogram", "tiled_matmul", "chacha"];

pub fn run(processor: &str) -> Result<()> {
    let program = program()?;
    let output = program.with_file_name("bench.hsaco");
    let row = |name: &str, theirs: Duration, ours: Duration| {
        let ratio = theirs.div_duration_f64(ours);
        println!("{name:<14} {:>13.1} {:>14.2} {ratio:>6.1}x", milliseconds(theirs), milliseconds(ours));
    };
    println!("{:<14} {:>13} {:>14} {:>7}", "kernel", "clang -O3 ms", "wavesmith ms", "ratio");
    let mut our_total = Duration::ZERO;
    let mut their_total = Duration::ZERO;
    for name in KERNELS {
        let source = format!("{}/kernels/{name}.cl", env!("CARGO_MANIFEST_DIR"));
        let mut clang = Command::new("clang-22");
        let mut wavesmith = Command::new(&program);
        clang
            .args([
                "-O3",
                "-w",
                "-target",
                "amdgcn-amd-amdhsa",
                "-nogpulib",
                &format!("-mcpu={processor}"),
                &source,
                "-o",
            ])
            .arg(&output);
        wavesmith.args(["compile", "--mcpu", processor, &source, "-o"]).arg(&output);
        let theirs = fastest(RUNS, || succeed(&mut clang))?;
        let ours = fastest(RUNS, || succeed(&mut wavesmith))?;
        row(name, theirs, ours);
        our_total += ours;
        their_total += theirs;
    }
    row("all", their_total, our_total);
    Ok(())
}
