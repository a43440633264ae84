//! The command line: one file for each subcommand, and what they share.

mod arguments;
mod asm;
mod compile;
mod disasm;
mod explain;
mod info;
mod link;
mod output;
mod run;
mod settings;
mod targets;

use std::process::ExitCode;

use clap::Parser;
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
    /// List the processors
    Targets,
    Explain(explain::Arguments),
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
            _ => 1,
        })
    }
}

pub fn main() -> ExitCode {
    let result = match Command::parse_from(std::env::args_os().flat_map(settings::respelled)) {
        Command::Compile(arguments) => compile::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Asm(arguments) => asm::run(&arguments),
        Command::Link(arguments) => link::run(&arguments),
        Command::Disasm(arguments) => disasm::run(&arguments),
        Command::Info(arguments) => info::run(&arguments),
        Command::Targets => targets::run(),
        Command::Explain(arguments) => explain::run(&arguments),
    };
    ExitCode::from(result.err().map_or(0, |reported| reported.0))
}
