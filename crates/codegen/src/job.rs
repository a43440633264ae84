//! What the passes over one function share.

use wavesmith_ir::{Function, FunctionId, Module};
use wavesmith_isa::Target;
use wavesmith_mir::Code;
use wavesmith_mir::inputs::Inputs;
use wavesmith_mir::limits::Limits;
use wavesmith_mir::liveness::Liveness;
use wavesmith_regalloc::{Allocator, Estimate};
use wavesmith_select::Selection;
use wavesmith_support::{Diagnostic, Result};

use crate::compiled::Compiled;
use crate::dataflow::Start;
use crate::delays::Pipeline;
use crate::encode::Encoded;
use crate::registers::Usage;
use crate::schedule::Scheduler;
use crate::shared::Shared;
use crate::waits::Tickets;

/// The code, and the buffers of the passes that work on it.
#[derive(Default)]
pub struct Memory {
    pub code: Code,
    pub liveness: Liveness,
    pub selection: Selection,
    pub scheduler: Scheduler,
    pub allocator: Allocator,
    pub tickets: Tickets,
    pub pipeline: Pipeline,
}

pub struct Job<'a> {
    pub memory: &'a mut Memory,
    pub id: FunctionId,
    pub function: &'a Function,
    pub module: &'a Module,
    pub shared: &'a Shared,
    pub target: &'a Target,
    pub inputs: Inputs,
    pub limits: Limits,
    /// Whether passes should check their own work.
    pub verifies: bool,
    /// Whether `memory.liveness` describes the code as it is.
    pub has_liveness: bool,
    /// Set by scheduling.
    pub estimate: Estimate,
    /// Set once the code has its registers.
    pub usage: Usage,
    /// Set by the last pass.
    pub encoded: Option<Encoded>,
}

impl<'a> Job<'a> {
    pub fn new(
        memory: &'a mut Memory,
        id: FunctionId,
        module: &'a Module,
        shared: &'a Shared,
        target: &'a Target,
    ) -> Result<Self> {
        let function = &module.functions[id.index()];
        let needs = shared.layout.functions[id.index()].needs;
        let mut inputs = Inputs::new(function, needs, target, shared.layout.os)?;
        let limits = Limits::new(function, &inputs, target);
        inputs.sgpr_limit = limits.sgprs;
        Ok(Self {
            memory,
            id,
            function,
            module,
            shared,
            target,
            inputs,
            limits,
            verifies: false,
            has_liveness: false,
            estimate: Estimate { vgpr_budget: limits.vgprs, ..Estimate::default() },
            usage: Usage::default(),
            encoded: None,
        })
    }

    pub fn start(&self) -> Start {
        let convention = self.function.convention;
        if convention.is_entry() && !convention.is_chain() { Start::Hardware } else { Start::Caller }
    }

    /// Computes liveness, unless the passes since the last time have kept it.
    pub fn require_liveness(&mut self) {
        if !self.has_liveness {
            self.memory.liveness.compute(&self.memory.code);
            self.has_liveness = true;
        }
    }

    pub fn does_not_fit(&self, reason: std::fmt::Arguments<'_>) -> Box<Diagnostic> {
        Diagnostic::error(self.function.loc, format!("`{}` does not fit: {reason}", self.function.name))
    }

    pub fn finish(self) -> Compiled {
        let encoded = self.encoded.expect("the last pass encodes");
        Compiled { encoded, usage: self.usage, frame: self.memory.code.frame, inputs: self.inputs }
    }
}
