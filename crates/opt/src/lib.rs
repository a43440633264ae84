//! Internal to wavesmith, with no stable interface: the middle end, which turns any IR into the
//! [legal](legal) IR that the back end takes.

mod canonical;
mod constants;
mod env;
mod freeze;
mod guards;
mod inline;
pub mod legal;
mod loops;
mod lower;
mod memory;
mod pack;
mod place;
mod promote;
mod reshape;
mod retype;
mod rewrite;
mod rounding;
mod scalarize;
mod signature;
mod transfer;
mod uses;

use env::Env;
use rewrite::Rewriter;
use wavesmith_ir::{Function, Module, Uniformity};
use wavesmith_ir_build::cost;
use wavesmith_isa::Target;
use wavesmith_support::{Observer, Result};

/// Promoting a variable that holds an address can free the variable that it points to.
const MAX_PROMOTION_ROUNDS: u32 = 3;

/// The middle end's reusable memory.
#[derive(Default)]
pub struct Optimizer {
    rw: Rewriter,
    uniformity: Uniformity,
    promoter: promote::Promoter,
    reshape: reshape::Reshape,
    loops: loops::LoopOptimizer,
    guards: guards::GuardMerger,
    memory: memory::MemoryOptimizer,
    packer: pack::Packer,
    placer: place::Placer,
}

impl Optimizer {
    /// The work that spans functions: inlining, and dropping unused functions and globals.
    pub fn prepare(module: &mut Module, observer: &mut dyn Observer) {
        observer.before("inline");
        inline::run(module);
        constants::fold_loads(module);
        rounding::mark(module);
        signature::split_signatures(module);
        observer.after("inline", module);
    }

    /// Turns one defined function into legal IR. It does not read the bodies in `module`.
    pub fn optimize(
        &mut self,
        function: &mut Function,
        module: &Module,
        target: &Target,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        let env = Env::new(function, target);
        std::mem::swap(&mut self.rw.src, &mut function.body);
        let outcome = self.run_passes(function, module, &env, observer);
        std::mem::swap(&mut self.rw.src, &mut function.body);
        if outcome.is_err() {
            // A pass that stops half-way leaves work in its buffers.
            *self = Self::default();
        }
        outcome
    }

    fn run_passes(
        &mut self,
        function: &mut Function,
        module: &Module,
        env: &Env,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        observer.before("simplify");
        signature::split_in_body(&mut self.rw, env)?;
        self.rw.start_function(env);
        if self.promoter.plan(&self.rw, false) {
            self.promoter.run(&mut self.rw, env)?;
        } else {
            self.rw.run(&mut scalarize::Scalarize { env })?;
        }
        self.finished("simplify", observer);
        self.promote(env, false, observer)?;
        self.reshape(observer)?;
        self.retype(function, env, observer)?;
        if !self.rw.loops.is_empty() {
            observer.before("loops");
            self.rw.count_uses();
            self.loops.run(&mut self.rw)?;
            self.finished("loops", observer);
        }
        if self.promote(env, true, observer)? {
            self.reshape(observer)?;
        }
        observer.before("guards");
        if self.guards.plan(&mut self.rw) {
            self.guards.run(&mut self.rw)?;
            self.finished("guards", observer);
            self.reshape(observer)?;
        }
        observer.before("lower");
        self.memory.run(&mut self.rw, &mut self.uniformity, function, module, env)?;
        self.finished("lower", observer);
        observer.before("pack");
        if self.packer.plan(&mut self.rw, env) {
            self.packer.run(&mut self.rw)?;
            self.finished("pack", observer);
            self.reshape(observer)?;
        }
        observer.before("place");
        self.placer.run(&mut self.rw, &mut self.uniformity, function)?;
        self.finished("place", observer);
        if observer.verifies() {
            self.check(legal::verify(&self.rw.src, env));
        }
        Ok(())
    }

    /// Says whether anything was promoted.
    fn promote(&mut self, env: &Env, indexed: bool, observer: &mut dyn Observer) -> Result<bool> {
        observer.before("promote");
        let mut rounds = 0;
        while rounds < MAX_PROMOTION_ROUNDS && self.rw.out.has_allocas {
            self.rw.count_uses();
            if !self.promoter.plan(&self.rw, indexed) {
                break;
            }
            self.promoter.run(&mut self.rw, env)?;
            self.finished("promote", observer);
            rounds += 1;
        }
        Ok(rounds > 0)
    }

    fn reshape(&mut self, observer: &mut dyn Observer) -> Result<()> {
        observer.before("reshape");
        if self.reshape.plan(&mut self.rw) {
            self.reshape.run(&mut self.rw)?;
            self.finished("reshape", observer);
        }
        Ok(())
    }

    fn retype(&mut self, function: &mut Function, env: &Env, observer: &mut dyn Observer) -> Result<()> {
        observer.before("retype");
        if retype::is_needed(&mut self.rw) {
            retype::run(&mut self.rw, function, env)?;
            self.finished("retype", observer);
            self.reshape(observer)?;
        }
        Ok(())
    }

    fn finished(&self, pass: &'static str, observer: &mut dyn Observer) {
        observer.after(pass, &self.rw.src);
        if observer.verifies() {
            self.check(wavesmith_ir::verify(&self.rw.src));
        }
    }

    fn check(&self, verdict: std::result::Result<(), String>) {
        if let Err(fault) = verdict {
            panic!("{fault}:\n{}", self.rw.src);
        }
    }
}
