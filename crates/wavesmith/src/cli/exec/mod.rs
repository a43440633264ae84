//! `wavesmith exec`.

#[cfg(all(target_os = "linux", target_arch = "x86_64"))]
mod linux;

use std::ffi::OsString;
use std::path::PathBuf;

use wavesmith::Target;
use wavesmith::session::Session;

use super::status::Reported;
use crate::cli::checks::CheckOptions;

/// Run a HIP program on a virtual GPU
#[derive(clap::Args)]
#[command(
    after_help = "The exit status is the program's, or 3 if a kernel faulted or device memory was misused."
)]
pub struct Arguments {
    /// The program and its arguments
    #[arg(value_name = "PROGRAM", required = true, trailing_var_arg = true)]
    command: Vec<OsString>,
    /// The GPU's processor or target id
    #[arg(long, value_name = "CPU", default_value = "gfx1100")]
    mcpu: String,
    /// libwavesmith.so, which has the runtime [default: the one beside this command]
    #[arg(long, value_name = "FILE")]
    library: Option<PathBuf>,
    #[command(flatten)]
    checks: CheckOptions,
    /// End with a list of the allocations that were never freed
    #[arg(long, help_heading = "Looking inside")]
    leaks: bool,
    /// End with a table of each kernel's launches and modelled cycles
    #[arg(long, help_heading = "Looking inside")]
    profile: bool,
}

pub fn run(arguments: Arguments) -> Result<(), Reported> {
    let Arguments { command, mcpu, library, checks, leaks, profile } = arguments;
    let CheckOptions { seed, max_steps, races, strict, allow } = checks;
    let target = Target::new(&mcpu)?.to_string();
    let session = Session { target, seed, max_steps, races, strict, allow, profile, leaks, journal: None };
    session.check()?;
    #[cfg(all(target_os = "linux", target_arch = "x86_64"))]
    return linux::run(&command, library, session);
    #[cfg(not(all(target_os = "linux", target_arch = "x86_64")))]
    {
        _ = (command, library);
        Err(wavesmith::Error::new(wavesmith::ErrorKind::Usage, "exec needs Linux on x86-64").into())
    }
}
