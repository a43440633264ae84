//! The list of subcommands.

use clap::{CommandFactory, Parser};
use clap_complete::Shell;

use super::llvm::{self, flags};
use super::status::{EXIT_STATUS, Reported};
use super::{
    asm, compile, disasm, examples, exec, explain, hipcc, info, link, output, report, run, selftest, targets,
};

/// Compiles, assembles and runs code for AMD GPUs.
#[derive(Parser)]
#[command(name = "wavesmith", version, after_help = EXIT_STATUS)]
pub enum Command {
    Compile(compile::Arguments),
    Run(run::Arguments),
    Exec(exec::Arguments),
    Asm(asm::Arguments),
    Link(link::Arguments),
    Disasm(disasm::Arguments),
    Info(info::Arguments),
    Report(report::Arguments),
    /// List the processors
    Targets,
    Explain(explain::Arguments),
    /// Compile LLVM IR, with the flags of llc
    Llc(flags::Arguments),
    /// Assemble or disassemble, with the flags of llvm-mc
    LlvmMc(flags::Arguments),
    /// Compile the device code of HIP files, with the flags of hipcc
    Hipcc(flags::Arguments),
    Selftest(selftest::Arguments),
    Completions(Completions),
}

pub fn run(command: Command) -> Result<(), Reported> {
    match command {
        Command::Compile(arguments) => compile::run(&arguments),
        Command::Run(arguments) => run::run(&arguments),
        Command::Exec(arguments) => exec::run(arguments),
        Command::Asm(arguments) => asm::run(&arguments),
        Command::Link(arguments) => link::run(&arguments),
        Command::Disasm(arguments) => disasm::run(&arguments),
        Command::Info(arguments) => info::run(&arguments),
        Command::Report(arguments) => report::run(&arguments),
        Command::Targets => targets::run(),
        Command::Explain(arguments) => explain::run(&arguments),
        Command::Llc(arguments) => llvm::llc::run(&arguments),
        Command::LlvmMc(arguments) => llvm::mc::run(&arguments),
        Command::Hipcc(arguments) => hipcc::run(&arguments),
        Command::Selftest(arguments) => selftest::run(&arguments),
        Command::Completions(arguments) => completions(&arguments),
    }
}

/// Print the script that completes wavesmith's arguments in a shell
#[derive(clap::Args)]
pub struct Completions {
    shell: Shell,
}

fn completions(arguments: &Completions) -> Result<(), Reported> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Command::command(), "wavesmith", &mut script);
    Ok(output::print(script)?)
}

/// The parser with its examples, which are added only when help is to be shown.
pub fn with_examples() -> clap::Command {
    let with = |command: clap::Command, examples: String| {
        let own = command.get_after_help().map(|text| format!("{text}\n\n")).unwrap_or_default();
        command.after_help(own + &examples)
    };
    with(Command::command(), examples::first_steps()).mut_subcommands(|command| {
        let examples = examples::of(command.get_name());
        with(command, examples)
    })
}
