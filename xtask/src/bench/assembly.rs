//! Assembly and disassembly of 50,000 lines, beside `llvm-mc-22`.
//!
//! The lines are the compiler's own listing of the benchmark kernels, repeated. Each side is a whole
//! process that reads a file and writes one.

use std::path::Path;
use std::process::Command;
use std::{env, fs};

use wavesmith::{Assembler, Compiler, Emit, Options, Source, Target};

use super::{fastest, kernels, milliseconds, program, succeed};
use crate::Result;

const LINES: usize = 50_000;
const RUNS: u32 = 15;

pub fn run(processor: &str) -> Result<()> {
    let target = Target::new(processor)?;
    let folder = env::current_exe()?.with_file_name("assembly-benchmark");
    fs::create_dir_all(&folder)?;
    write_inputs(&folder, &target)?;
    let wavesmith = program()?;

    println!("{:28}{:>14}{:>10}{:>8}", "", "wavesmith ms", "LLVM ms", "ratio");
    let mc = "llvm-mc-22 -triple=amdgcn-amd-amdhsa";
    for (name, ours, theirs) in [
        ("assemble", "asm lines.s --emit obj -o ours.o", format!("{mc} lines.s -filetype=obj -o theirs.o")),
        ("disassemble", "disasm --hex bytes.txt", format!("{mc} bytes.txt --disassemble")),
        ("list an object (objdump)", "disasm ours.o", "llvm-objdump-22 -d ours.o".into()),
    ] {
        let time = |program: &Path, arguments: &str| {
            let mut command = Command::new(program);
            command.args(arguments.split(' ')).arg(format!("--mcpu={processor}")).current_dir(&folder);
            fastest(RUNS, || succeed(command.stdout(fs::File::create(folder.join("output.txt"))?)))
                .map(milliseconds)
        };
        let (program, arguments) = theirs.split_once(' ').unwrap_or_default();
        let ours = time(&wavesmith, ours)?;
        let theirs = time(Path::new(program), arguments)?;
        println!("{name:28}{ours:14.1}{theirs:10.1}{:8.1}", theirs / ours);
    }
    Ok(())
}

fn write_inputs(folder: &Path, target: &Target) -> Result<()> {
    let mut compiler = Compiler::new();
    let mut instructions = Vec::new();
    for (name, text) in kernels::all() {
        let listing =
            compiler.compile(&Source::new(name, &text), target, &Options::new().emit(Emit::Assembly))?;
        let encodings = Assembler::new(target).encodings(&Source::new(name, listing.bytes()));
        instructions.extend(encodings.instructions().map(|(text, bytes)| {
            let bytes: Vec<_> = bytes.iter().map(|byte| format!("{byte:#04x}")).collect();
            (format!("\t{text}\n"), bytes.join(",") + "\n")
        }));
    }
    let (lines, bytes): (String, String) =
        instructions.iter().cycle().take(LINES).map(|(line, bytes)| (&**line, &**bytes)).unzip();
    fs::write(folder.join("lines.s"), lines)?;
    Ok(fs::write(folder.join("bytes.txt"), bytes)?)
}
