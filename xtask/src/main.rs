//! Development tasks, run as `cargo xtask TASK`.

mod bench;
mod heap;

use std::process::ExitCode;

use clap::Parser;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

#[derive(Parser)]
enum Task {
    Bench(bench::Arguments),
    #[command(hide = true)]
    HiprtcClient(bench::hiprtc::Client),
}

fn main() -> ExitCode {
    let result = match Task::parse() {
        Task::Bench(arguments) => bench::run(&arguments),
        Task::HiprtcClient(client) => client.run(),
    };
    result.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
