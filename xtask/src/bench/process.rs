//! The whole program beside `llc`: time and memory for a small kernel, size, and what a second core gains.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::{Arguments, fastest, kernels, milliseconds, program, succeed};
use crate::Result;

const RUNS: u32 = 15;
const COPIES: usize = 200;

/// The peak resident memory in KiB, as GNU time reports it.
fn memory(command: &Command) -> Result<f64> {
    let mut timed = Command::new("time");
    timed.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args()).stdout(Stdio::null());
    let report = timed.output().map_err(|error| format!("{error}; install GNU time"))?.stderr;
    Ok(String::from_utf8_lossy(&report).trim().parse()?)
}

/// The best time of a command whose output does not exist yet. Replacing a file waits for the disk.
fn afresh(command: &mut Command, output: &Path) -> Result<Duration> {
    (0..RUNS).try_fold(Duration::MAX, |best, _| {
        _ = fs::remove_file(output);
        Ok(best.min(fastest(1, || succeed(command))?))
    })
}

fn second_core(name: &str, command: impl Fn(&str) -> Command, output: &Path) -> Result<()> {
    let [one, two] = ["1", "2"].map(|threads| -> Result<_> {
        Ok((fastest(RUNS, || succeed(&mut command(threads)))?, fs::read(output)?))
    });
    let ((one, first), (two, second)) = (one?, two?);
    if first != second {
        return Err("two threads give other bytes than one".into());
    }
    let (ratio, one, two) = (one.div_duration_f64(two), milliseconds(one), milliseconds(two));
    println!("{COPIES} {name}: {one:.0} ms on one thread, {two:.0} ms on two, {ratio:.2}x");
    Ok(())
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let (program, processor) = (program()?, &arguments.mcpu);
    let folder = program.with_file_name("bench");
    fs::create_dir_all(folder.join("out"))?;
    let [(_, small), .., (_, large)] = kernels::all();
    let (input, output) = (folder.join("small.ll"), folder.join("small.o"));
    fs::write(&input, small)?;
    let (mut llc, mut ours) = (Command::new("llc-22"), Command::new(&program));
    llc.args(["-O3", "-mtriple=amdgcn-amd-amdhsa", "-filetype=obj", "-mcpu", processor])
        .arg(&input)
        .arg("-o")
        .arg(&output);
    ours.args(["compile", "--mcpu", processor]).arg(&input).arg("-o").arg(&output);
    let [theirs, own] = [afresh(&mut llc, &output)?, afresh(&mut ours, &output)?].map(milliseconds);
    println!("a small kernel: llc {theirs:.1} ms, wavesmith {own:.2} ms, {:.1}x", theirs / own);
    let (theirs, own) = (memory(&llc)? / 1024.0, memory(&ours)? / 1024.0);
    println!("its memory: llc {theirs:.1} MiB, wavesmith {own:.1} MiB, {:.1}x", theirs / own);
    println!("the program: {:.1} MB", fs::metadata(&program)?.len() as f64 / 1e6);

    let files: Vec<_> = (0..COPIES).map(|index| folder.join(format!("{index}.ll"))).collect();
    files.iter().try_for_each(|file| fs::write(file, &large))?;
    let compile = |inputs: &[std::path::PathBuf], output: &Path, threads: &str| {
        let mut command = Command::new(&program);
        command.args(["compile", "--mcpu", processor, "-j", threads]).args(inputs).arg("-o").arg(output);
        command
    };
    second_core(
        "files",
        |threads| compile(&files, &folder.join("out/"), threads),
        &folder.join("out/0.hsaco"),
    )?;
    fs::write(&input, kernels::copies(&large, COPIES))?;
    second_core("functions", |threads| compile(std::slice::from_ref(&input), &output, threads), &output)
}
