//! What the functions of a module must agree on before any is compiled.

use wavesmith_ir::Module;
use wavesmith_isa::{Os, Target};
use wavesmith_select::layout::Layout;
use wavesmith_support::Result;

use crate::inline_asm::module::ModuleAsm;

pub struct Shared {
    pub(crate) layout: Layout,
    pub(crate) asm: ModuleAsm,
}

impl Shared {
    /// `module` has been optimised, so that it refers only to what it needs.
    pub fn new(module: &Module, target: &Target, os: Os) -> Result<Self> {
        Ok(Self { layout: Layout::new(module, target, os)?, asm: ModuleAsm::new(module, target, os)? })
    }
}
