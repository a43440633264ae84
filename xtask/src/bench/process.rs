//! The whole program beside `llc`: time and memory for a small kernel, size, and what a second core gains.

use std::fs;
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::Duration;

use super::{Arguments, fastest, kernels, milliseconds, program, succeed};
use crate::Result;

const TURNS: u32 = 10;
const RUNS_IN_A_TURN: u32 = 5;
const COPIES: usize = 200;

/// The peak resident memory in KiB, as GNU time reports it.
fn memory(command: &Command) -> Result<f64> {
    let mut timed = Command::new("time");
    timed.args(["-f", "%M"]).arg(command.get_program()).args(command.get_args()).stdout(Stdio::null());
    let report = timed.output().map_err(|error| format!("{error}; install GNU time"))?.stderr;
    Ok(String::from_utf8_lossy(&report).trim().parse()?)
}

/// The median times of two commands that write into `folder`. They take turns, since a shared machine's speed
/// drifts, and the folder is emptied first, since replacing a file waits for the disk.
fn race(mut commands: [&mut Command; 2], folder: &Path) -> Result<[Duration; 2]> {
    let mut times = [Vec::new(), Vec::new()];
    for _ in 0..TURNS {
        for (command, times) in commands.iter_mut().zip(&mut times) {
            for _ in 0..RUNS_IN_A_TURN {
                fs::read_dir(folder)?.try_for_each(|entry| fs::remove_file(entry?.path()))?;
                times.push(fastest(1, || succeed(command))?);
            }
        }
    }
    Ok(times.map(|mut times| {
        times.sort_unstable();
        times[times.len() / 2]
    }))
}

fn second_core(name: &str, command: impl Fn(&str) -> Command, output: &Path) -> Result<()> {
    let [mut one, mut two] = ["1", "2"].map(command);
    let bytes =
        |command: &mut Command| -> Result<_> { succeed(command).and_then(|()| Ok(fs::read(output)?)) };
    if bytes(&mut one)? != bytes(&mut two)? {
        return Err("two threads give other bytes than one".into());
    }
    let [one, two] = race([&mut one, &mut two], output.parent().ok_or("the output has no folder")?)?;
    let ratio = one.div_duration_f64(two);
    let one = milliseconds(one);
    let two = milliseconds(two);
    println!("{COPIES} {name}: {one:.0} ms on one thread, {two:.0} ms on two, {ratio:.2}x");
    Ok(())
}

pub fn run(arguments: &Arguments) -> Result<()> {
    let program = program()?;
    let processor = &arguments.mcpu;
    let folder = program.with_file_name("bench");
    fs::create_dir_all(folder.join("out"))?;
    let [(_, small), .., (_, large)] = kernels::all();
    let input = folder.join("small.ll");
    let output = folder.join("out/small.o");
    fs::write(&input, small)?;
    let mut llc = Command::new("llc-22");
    let mut ours = Command::new(&program);
    llc.args(["-O3", "-mtriple=amdgcn-amd-amdhsa", "-filetype=obj", "-mcpu", processor])
        .arg(&input)
        .arg("-o")
        .arg(&output);
    ours.args(["compile", "--mcpu", processor]).arg(&input).arg("-o").arg(&output);
    let [theirs, own] = race([&mut llc, &mut ours], &folder.join("out"))?.map(milliseconds);
    println!("a small kernel: llc {theirs:.1} ms, wavesmith {own:.2} ms, {:.1}x", theirs / own);
    let theirs = memory(&llc)? / 1024.0;
    let own = memory(&ours)? / 1024.0;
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
    let input = folder.join("many.ll");
    fs::write(&input, kernels::copies(&large, COPIES))?;
    second_core("functions", |threads| compile(std::slice::from_ref(&input), &output, threads), &output)
}
