//! Internal to wavesmith, with no stable interface: the middle end.

use wavesmith_ir::{Function, Module};
use wavesmith_isa::Target;
use wavesmith_support::{Observer, Result, bail};

/// The middle end's reusable memory.
#[derive(Default)]
pub struct Optimizer {}

impl Optimizer {
    /// The work that spans functions.
    pub fn prepare(&mut self, module: &mut Module, _: &Target, observer: &mut dyn Observer) -> Result<()> {
        observer.after("prepare", module);
        Ok(())
    }

    /// Turns one defined function into legal IR. It does not read the bodies in `module`.
    pub fn optimize(
        &mut self,
        function: &mut Function,
        _: &Module,
        _: &Target,
        _: &mut dyn Observer,
    ) -> Result<()> {
        bail!(function.loc, "the middle end cannot compile functions yet")
    }
}
