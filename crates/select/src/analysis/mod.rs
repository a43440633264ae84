//! What is found out about a function before any of it is selected.

mod accumulators;
pub mod discard;
pub mod flow;
pub mod modes;
pub mod scalar_loads;
pub mod uses;

use wavesmith_ir::{Body, Cfg, Dominators, Function, Loops, Module, Uniformity};
use wavesmith_isa::Target;

use self::flow::Flow;
use self::modes::Modes;
use self::uses::Uses;

#[derive(Default)]
pub struct Analyses {
    cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
    pub uniformity: Uniformity,
    pub flow: Flow,
    /// One for each value.
    pub uses: Vec<Uses>,
    pub modes: Modes,
}

impl Analyses {
    /// `has_modes` says whether anything in the function runs with other lanes than control flow has active.
    pub fn compute(
        &mut self,
        module: &Module,
        function: &Function,
        body: &Body,
        target: &Target,
        has_modes: bool,
    ) {
        self.cfg.compute(body);
        self.dominators.compute(&self.cfg);
        self.loops.compute(&self.cfg);
        self.uniformity.compute(function, body, &self.loops);
        self.flow.plan(body, &self.loops, &self.uniformity, function.convention.is_entry());
        uses::count(&mut self.uses, body, &self.loops, &self.uniformity, target);
        accumulators::find(&mut self.uses, module, body, target);
        self.modes.clear();
        if has_modes {
            self.modes.compute(function, body, &self.flow, &self.uniformity);
        }
    }
}
