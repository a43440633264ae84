//! What an empty kernel costs on a device that has loaded it, beside a `wavesmith run` process.

use std::process::Command;

use wavesmith::{Compiler, Device, Launch, Options, Source, Target};

use super::{fastest, program, succeed};
use crate::Result;

const LAUNCHES: u32 = 1000;
const ALLOCATIONS: u32 = 1_000_000;

pub fn run(processor: &str) -> Result<()> {
    let source = Source::new("empty.cl", "kernel void empty() {}");
    let code = Compiler::new().compile(&source, &Target::new(processor)?, &Options::new())?;
    let program = program()?;
    let file = program.with_file_name("empty.hsaco");
    std::fs::write(&file, code.bytes())?;
    let process = fastest(50, || succeed(Command::new(&program).arg("run").arg(&file)))?;

    let mut device = Device::new();
    let module = device.load(code.bytes())?;
    let mut launch = || (0..LAUNCHES).try_for_each(|_| device.launch(&module, Launch::new()).map(drop));
    let loaded = fastest(20, || Ok(launch()?))? / LAUNCHES;
    let allocation = fastest(1, || {
        let all =
            (0..ALLOCATIONS).map(|_| device.allocate(64)).collect::<std::result::Result<Vec<_>, _>>()?;
        Ok(all.into_iter().try_for_each(|address| device.free(address))?)
    })? / ALLOCATIONS;

    let rows = [
        ("a `wavesmith run` process", process),
        ("a loaded kernel", loaded),
        ("one of a million allocations", allocation),
    ];
    rows.iter().for_each(|(name, time)| println!("{name:<30} {:>10.1} µs", time.as_secs_f64() * 1e6));
    println!("a loaded kernel is {:.0} times cheaper", process.div_duration_f64(loaded));
    Ok(())
}
