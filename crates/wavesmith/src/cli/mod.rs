//! The command line: one file for each subcommand, and what they share.

mod arguments;
mod asm;
mod checks;
mod choose;
mod command;
mod compile;
mod disasm;
mod examples;
mod exec;
mod explain;
mod hex;
mod hipcc;
mod info;
mod input;
mod link;
mod llvm;
mod make;
mod npy;
mod output;
mod progress;
mod report;
mod run;
mod selftest;
mod settings;
mod staged;
mod status;
mod targets;

use std::ffi::OsString;
use std::path::Path;

use clap::{Args, FromArgMatches, Parser};

use self::command::Command;
use self::status::status;

/// Through a link with the name of one of these, perhaps with a version, the program is that subcommand.
const LLVM_TOOLS: [&str; 3] = ["llc", "llvm-mc", "hipcc"];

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
    // These subcommands have the flags of other programs.
    if !arguments.get(1).is_some_and(|name| name == "exec" || LLVM_TOOLS.iter().any(|tool| name == tool)) {
        arguments = arguments.into_iter().flat_map(settings::respelled).collect();
    }
    match plain_compile(&arguments) {
        Some(arguments) => status(compile::run(&arguments)),
        None => parse_and_run(&arguments),
    }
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
        Ok(command) => status(command::run(command)),
        Err(error) => {
            let error = command::with_examples().try_get_matches_from(arguments).err().unwrap_or(error);
            _ = error.print();
            error.exit_code() as u8
        }
    }
}
