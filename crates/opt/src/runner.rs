//! Runs a list of passes, and lets the observer time, print and verify what each one does.

use wavesmith_ir::{Body, Function, Module, verify, verify_locations};
use wavesmith_isa::Target;
use wavesmith_support::{Observer, Result};

use crate::env::Env;
use crate::passes::{Job, Memory, Pass};

/// Promoting a variable that holds an address can free the variable that it points to, and so on.
const MAX_ROUNDS: u32 = 3;
/// In a module with more, the spare room of all the bodies counts for more than the time to give it back.
const MANY_FUNCTIONS: usize = 64;

/// One line of the list of passes.
pub struct Step {
    pass: Pass,
    max_rounds: u32,
    follow_up: Option<Pass>,
}

impl Step {
    pub const fn once(pass: Pass) -> Self {
        Self { pass, max_rounds: 1, follow_up: None }
    }

    /// Runs the pass until it finds no more work, up to [`MAX_ROUNDS`] times.
    pub const fn repeated(pass: Pass) -> Self {
        Self { pass, max_rounds: MAX_ROUNDS, follow_up: None }
    }

    pub const fn then(self, follow_up: Pass) -> Self {
        Self { follow_up: Some(follow_up), ..self }
    }
}

/// A failed check is a bug in the pass that has just run.
pub fn require(verdict: std::result::Result<(), String>, body: &Body) {
    if let Err(fault) = verdict {
        panic!("{fault}:\n{body}");
    }
}

pub fn run_on_module(
    name: &'static str,
    passes: &[fn(&mut Module)],
    module: &mut Module,
    observer: &mut dyn Observer,
) {
    observer.before(name);
    for pass in passes {
        pass(module);
    }
    observer.after(name, module);
    if observer.verifies() {
        for function in &module.functions {
            require(verify_locations(&function.body, &module.locations), &function.body);
        }
    }
}

pub fn run_on_function(
    steps: &[Step],
    memory: &mut Memory,
    function: &mut Function,
    module: &Module,
    target: &Target,
    observer: &mut dyn Observer,
) -> Result<()> {
    std::mem::swap(&mut memory.rewriter.src, &mut function.body);
    let mut job = Job { env: Env::new(function, target), function, module };
    let outcome = steps.iter().try_for_each(|step| run_step(step, memory, &mut job, observer));
    std::mem::swap(&mut memory.rewriter.src, &mut function.body);
    if module.functions.len() > MANY_FUNCTIONS {
        function.body.shrink_to_fit();
    }
    if outcome.is_err() {
        // A pass that stops half-way leaves work in its buffers.
        *memory = Memory::default();
    }
    outcome
}

fn run_step(step: &Step, memory: &mut Memory, job: &mut Job, observer: &mut dyn Observer) -> Result<()> {
    let mut rounds = 0;
    while rounds < step.max_rounds && run_pass(step.pass, memory, job, observer)? {
        rounds += 1;
    }
    if let Some(follow_up) = step.follow_up
        && rounds > 0
    {
        run_pass(follow_up, memory, job, observer)?;
    }
    Ok(())
}

/// Says whether the pass found work.
fn run_pass(pass: Pass, memory: &mut Memory, job: &mut Job, observer: &mut dyn Observer) -> Result<bool> {
    observer.before(pass.name);
    if !(pass.plan)(memory, job) {
        return Ok(false);
    }
    (pass.run)(memory, job)?;
    let body = &memory.rewriter.src;
    observer.after(pass.name, body);
    if observer.verifies() {
        require(verify(body), body);
        require(verify_locations(body, &job.module.locations), body);
    }
    Ok(true)
}
