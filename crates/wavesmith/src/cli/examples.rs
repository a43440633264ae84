//! The examples that `--help` shows.

/// In an order in which they can be run from a checkout.
const EXAMPLES: &str = include_str!("examples.txt");
const FIRST_STEPS: usize = 2;

fn section<'a>(lines: impl Iterator<Item = &'a str>) -> String {
    lines.fold("Examples:".into(), |text, line| text + "\n  " + line)
}

pub fn of(subcommand: &str) -> String {
    let start = format!("wavesmith {subcommand}");
    section(EXAMPLES.lines().filter(|line| line.contains(&start)))
}

pub fn first_steps() -> String {
    section(EXAMPLES.lines().take(FIRST_STEPS))
}
