//! Examples for `--help`, and `wavesmith completions`.

use clap::CommandFactory;
use clap_complete::Shell;

use super::{Command, Reported, output};

/// In an order in which they can be run from a checkout.
const EXAMPLES: &str = include_str!("examples.txt");
const FIRST_STEPS: usize = 2;

/// Print the script that completes wavesmith's arguments in a shell
#[derive(clap::Args)]
pub struct Completions {
    shell: Shell,
}

pub fn completions(arguments: &Completions) -> Result<(), Reported> {
    let mut script = Vec::new();
    clap_complete::generate(arguments.shell, &mut Command::command(), "wavesmith", &mut script);
    Ok(output::print(script)?)
}

fn section<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.fold("Examples:".into(), |text, line| text + "\n  " + line)
}

pub fn examples(subcommand: &str) -> String {
    let start = format!("wavesmith {subcommand}");
    section(EXAMPLES.lines().filter(|line| line.contains(&start)))
}

/// The parser with its examples, which are added only when help is to be shown.
pub fn command() -> clap::Command {
    let with = |command: clap::Command, examples: String| {
        let own = command.get_after_help().map(|text| format!("{text}\n\n")).unwrap_or_default();
        command.after_help(own + &examples)
    };
    with(Command::command(), section(EXAMPLES.lines().take(FIRST_STEPS))).mut_subcommands(|command| {
        let examples = examples(command.get_name());
        with(command, examples)
    })
}
