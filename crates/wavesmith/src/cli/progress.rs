//! A progress bar that appears only when the work proves long, and only on a terminal.

use std::sync::OnceLock;
use std::time::{Duration, Instant};

use indicatif::{ProgressBar, ProgressStyle};

const PATIENCE: Duration = Duration::from_secs(1);

pub struct Progress {
    start: Instant,
    unit: &'static str,
    bar: OnceLock<ProgressBar>,
}

impl Progress {
    pub fn new(unit: &'static str) -> Self {
        Self { start: Instant::now(), unit, bar: OnceLock::new() }
    }

    pub fn show(&self, done: u64, total: u64) {
        if self.start.elapsed() > PATIENCE {
            let new = || {
                let template = format!("{{wide_bar}} {{pos}}/{{len}} {}, {{eta}} left", self.unit);
                let style =
                    ProgressStyle::with_template(&template).unwrap_or_else(|_| ProgressStyle::default_bar());
                ProgressBar::new(total).with_style(style)
            };
            self.bar.get_or_init(new).set_position(done);
        }
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.bar.get().inspect(|bar| bar.finish_and_clear());
    }
}
