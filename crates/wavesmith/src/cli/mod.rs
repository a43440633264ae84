//! The command line: one file for each subcommand, and what they share.

mod arguments;
mod asm;
mod choose;
mod compile;
mod disasm;
mod explain;
mod help;
mod hex;
mod info;
mod input;
mod link;
mod llvm;
mod npy;
mod output;
mod progress;
mod report;
mod run;
mod selftest;
mod settings;
mod staged;
mod targets;

use std::ffi::OsString;
use std::path::Path;

use clap::{Args, FromArgMatches, Parser};
use wavesmith::{Error, ErrorKind};

/// Compiles, assembles and runs code for AMD GPUs.
#[derive(Parser)]
#[command(name = "wavesmith", version, after_help = EXIT_STATUS)]
enum Command {
    Compile(compile::Arguments),
    Run(run::Arguments),
    Asm(asm::Arguments),
    Link(link::Arguments),
    Disasm(disasm::Arguments),
    Info(info::Arguments),
    Report(report::Arguments),
    /// List the processors
    Targets,
    Explain(explain::Arguments),
    /// Compile LLVM IR, with the flags of llc
    Llc(llvm::Arguments),
    /// Assemble or disassemble, with the flags of llvm-mc
    LlvmMc(llvm::Arguments),
    Selftest(selftest::Arguments),
    Completions(help::Completions),
}

const EXIT_STATUS: &str = "Exit status: 0 done, 1 bad input, 2 bad usage, 3 the kernel faulted.";

/// The exit status of a command that has reported its failure.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Reported(u8);

/// Prints the error, so `?` reports it.
impl From<Error> for Reported {
    fn from(error: Error) -> Self {
        output::report(format_args!("{}{error}\n", error.trace()));
        Self(match error.kind() {
            ErrorKind::Target | ErrorKind::Usage => 2,
            ErrorKind::Fault => 3,
            // As for any panic of a Rust program.
            ErrorKind::Internal => 101,
            _ => 1,
        })
    }
}

/// Through a link with the name of one of these, perhaps with a version, the program is that subcommand.
const LLVM_TOOLS: [&str; 2] = ["llc", "llvm-mc"];

/// Runs the `wavesmith` command in this process, and gives its exit status. The first argument is
/// the program's name.
pub fn command_line(arguments: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
    let mut arguments: Vec<OsString> = arguments.into_iter().map(Into::into).collect();
    let program =
        arguments.first().and_then(|path| Path::new(path).file_stem()?.to_str()).unwrap_or_default();
    let unversioned = program.trim_end_matches(|c: char| c == '-' || c.is_ascii_digit());
    if let Some(tool) = LLVM_TOOLS.into_iter().find(|&tool| tool == unversioned) {
        arguments.insert(1, tool.into());
    }
    if !arguments.get(1).is_some_and(|name| LLVM_TOOLS.iter().any(|tool| name == tool)) {
        arguments = arguments.into_iter().flat_map(settings::respelled).collect();
    }
    match plain_compile(&arguments) {
        Some(arguments) => status(compile::run(&arguments)),
        None => parse_and_run(&arguments),
    }
}

fn status(outcome: Result<(), Reported>) -> u8 {
    outcome.err().map_or(0, |reported| reported.0)
}

/// The arguments of a well-formed `compile`. Setting up every subcommand's parser would be a tenth of a
/// small compilation's time.
fn plain_compile(arguments: &[OsString]) -> Option<compile::Arguments> {
    let own = arguments.get(1..).filter(|own| own.first().is_some_and(|name| name == "compile"))?;
    let matches = compile::Arguments::augment_args(clap::Command::new("compile")).try_get_matches_from(own);
    compile::Arguments::from_arg_matches(&matches.ok()?).ok()
}

#[inline(never)]
fn parse_and_run(arguments: &[OsString]) -> u8 {
    match Command::try_parse_from(arguments) {
        Ok(command) => status(run(command)),
        Err(error) => {
            let error = help::command().try_get_matches_from(arguments).err().unwrap_or(error);
            _ = error.print();
            error.exit_code() as u8
        }
    }
}

fn run(command: Command) -> Result<(), Reported> {
    match command {
        Command::Compile(arguments) => compile::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Asm(arguments) => asm::run(&arguments),
        Command::Link(arguments) => link::run(&arguments),
        Command::Disasm(arguments) => disasm::run(&arguments),
        Command::Info(arguments) => info::run(&arguments),
        Command::Report(arguments) => report::run(&arguments),
        Command::Targets => targets::run(),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Llc(arguments) => llvm::llc::run(&arguments),
        Command::LlvmMc(arguments) => llvm::mc::run(&arguments),
        Command::Selftest(arguments) => selftest::run(&arguments),
        Command::Completions(arguments) => help::completions(&arguments),
    }
}
