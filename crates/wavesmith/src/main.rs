//! The `wavesmith` command.

fn main() -> std::process::ExitCode {
    wavesmith::command_line(std::env::args_os()).into()
}
