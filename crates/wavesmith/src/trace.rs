//! Watches the passes, for `--print-after`, `--time-passes`, `--verify` and internal errors.

use std::fmt::{Display, Write};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use wavesmith_support::Observer;

use crate::Options;
use crate::guard::pass_on;

pub(crate) struct Trace<'a> {
    options: &'a Options,
    running: &'static str,
    /// When the running pass began, if passes are timed.
    started: Option<Instant>,
    pub text: String,
    pub times: Vec<(&'static str, Duration)>,
}

impl<'a> Trace<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self {
            options,
            running: "read",
            started: options.time_passes.then(Instant::now),
            text: String::new(),
            times: Vec::new(),
        }
    }

    /// Runs passes on a function or a file, so that a panic names the pass and this `subject`.
    pub fn on<T>(&mut self, subject: &str, passes: impl FnOnce(&mut Self) -> T) -> T {
        catch_unwind(AssertUnwindSafe(|| passes(self)))
            .unwrap_or_else(|panic| pass_on(panic, &format!("the pass `{}` on `{subject}`", self.running)))
    }

    fn add_time(&mut self, pass: &'static str, time: Duration) {
        match self.times.iter_mut().find(|entry| entry.0 == pass) {
            Some(entry) => entry.1 += time,
            None => self.times.push((pass, time)),
        }
    }

    /// Takes in what was recorded of work that ran elsewhere in the meantime.
    pub fn absorb(&mut self, other: Trace) {
        self.text += &other.text;
        other.times.into_iter().for_each(|(pass, time)| self.add_time(pass, time));
        self.started = self.started.map(|_| Instant::now());
    }
}

impl Observer for Trace<'_> {
    fn before(&mut self, pass: &'static str) {
        self.running = pass;
    }

    fn after(&mut self, pass: &'static str, code: &dyn Display) {
        assert!(self.options.panic_after.as_deref() != Some(pass), "a panic was asked for");
        if let Some(started) = self.started {
            self.add_time(pass, started.elapsed());
        }
        if self.options.print_after.iter().any(|name| name == pass || name == "all") {
            _ = writeln!(self.text, "; after {pass}\n{code}");
        }
        self.started = self.started.map(|_| Instant::now());
    }

    fn verifies(&self) -> bool {
        self.options.verify || cfg!(debug_assertions)
    }
}
