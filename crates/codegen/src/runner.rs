//! Runs a list of passes. It tells the observer of each, which times and prints it, verifies the result,
//! and drops the analyses that the pass has not kept.

use wavesmith_support::{Observer, Result};

use crate::job::Job;

#[derive(Clone, Copy)]
pub struct Pass {
    pub name: &'static str,
    run: fn(&mut Job<'_>) -> Result<()>,
    applies: fn(&Job<'_>) -> bool,
    keeps_liveness: bool,
}

impl Pass {
    /// A pass that always runs, and keeps no analysis.
    pub const fn new(name: &'static str, run: fn(&mut Job<'_>) -> Result<()>) -> Self {
        Self { name, run, applies: |_| true, keeps_liveness: false }
    }

    pub const fn only_if(self, applies: fn(&Job<'_>) -> bool) -> Self {
        Self { applies, ..self }
    }

    /// Says that the pass leaves the same units live into and out of each block.
    pub const fn keeping_liveness(self) -> Self {
        Self { keeps_liveness: true, ..self }
    }
}

pub fn run(passes: &[Pass], job: &mut Job<'_>, observer: &mut dyn Observer) -> Result<()> {
    job.verifies = observer.verifies();
    for pass in passes {
        if !(pass.applies)(job) {
            continue;
        }
        observer.before(pass.name);
        (pass.run)(job)?;
        job.has_liveness &= pass.keeps_liveness;
        match &job.encoded {
            Some(encoded) => observer.after(pass.name, encoded),
            None => observer.after(pass.name, &job.memory.code),
        }
        if job.verifies
            && let Err(fault) = wavesmith_mir::verify(&job.memory.code, job.target)
        {
            panic!("{fault}");
        }
    }
    Ok(())
}
