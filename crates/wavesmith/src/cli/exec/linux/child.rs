//! Runs the program so that its caller can hardly tell that we are in between.

#![allow(unsafe_code, reason = "two system calls have no safe wrapper")]

use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};

use rustix::process::{Pid, Signal, kill_process, set_parent_process_death_signal};
use signal_hook::consts::{SIGALRM, SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2};
use signal_hook::iterator::SignalsInfo;
use signal_hook::iterator::exfiltrator::WithRawSiginfo;
use signal_hook::low_level::emulate_default_handler;

use crate::cli::status::Reported;

const PASSED_ON: [i32; 7] = [SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGUSR1, SIGUSR2, SIGALRM];

/// The program inherits that, as under `nohup`, unless we set a handler.
fn is_ignored(signal: i32) -> bool {
    // SAFETY: zeros are a valid `sigaction`, and with no new action the call only reads the present one.
    unsafe {
        let mut action: libc::sigaction = std::mem::zeroed();
        libc::sigaction(signal, std::ptr::null(), &mut action) == 0 && action.sa_sigaction == libc::SIG_IGN
    }
}

pub fn run(mut command: Command) -> io::Result<ExitStatus> {
    // SAFETY: the closure makes one system call. It stands in for passing on SIGKILL, which cannot be caught.

    unsafe { command.pre_exec(|| Ok(set_parent_process_death_signal(Some(Signal::KILL))?)) };
    let caught = PASSED_ON.into_iter().filter(|&signal| !is_ignored(signal));
    let mut signals = SignalsInfo::<WithRawSiginfo>::new(caught.chain([SIGCHLD]))?;
    let mut child = command.spawn()?;
    loop {
        if let Some(status) = child.try_wait()? {
            return Ok(status);
        }
        // The terminal sends its interrupts to the program too, and the kernel marks them with a positive code.
        let is_for_us_alone =
            |number, code| number != SIGCHLD && (code <= 0 || ![SIGINT, SIGQUIT].contains(&number));
        let received = signals.wait().filter(|signal| is_for_us_alone(signal.si_signo, signal.si_code));
        for signal in received.filter_map(|signal| Signal::from_named_raw(signal.si_signo)) {
            _ = kill_process(Pid::from_child(&child), signal);
        }
    }
}

/// Exits as the program has, or dies of the same signal.
pub fn end_like(status: ExitStatus) -> Result<(), Reported> {
    let code = status.code().unwrap_or_else(|| {
        let signal = status.signal().unwrap_or_default();
        _ = emulate_default_handler(signal);
        128 + signal
    });
    if code == 0 { Ok(()) } else { Err(Reported::status(code as u8)) }
}
