//! The stages of a compilation one by one, so that a test can step in between them.

use std::fmt::Display;

use wavesmith_codegen::{Backend, Shared, assemble};
use wavesmith_ir::{FunctionId, Module};
use wavesmith_isa::{Os, Target};
use wavesmith_opt::Optimizer;
use wavesmith_support::{Observer, Result};

/// Has every pass verified, and keeps what each pass of the back end prints, with its locations.
#[derive(Default)]
pub struct Recorder {
    pub listings: Vec<(&'static str, String)>,
    pub is_recording: bool,
}

impl Observer for Recorder {
    fn after(&mut self, pass: &'static str, code: &dyn Display) {
        if self.is_recording {
            self.listings.push((pass, format!("{code:#}")));
        }
    }

    fn verifies(&self) -> bool {
        true
    }
}

pub fn optimize(mut module: Module, target: &Target) -> Result<Module> {
    let observer = &mut Recorder::default();
    Optimizer::prepare(&mut module, observer);
    for index in 0..module.functions.len() {
        let mut function = module.functions[index].clone();
        if function.is_defined() {
            Optimizer::default().optimize(&mut function, &module, target, observer)?;
            module.functions[index] = function;
        }
    }
    Ok(module)
}

/// The relocatable object of an optimised module.
pub fn generate(module: &Module, target: &Target, recorder: &mut Recorder) -> Result<Vec<u8>> {
    let shared = Shared::new(module, target, Os::Hsa)?;
    let mut compiled = Vec::new();
    for (index, function) in module.functions.iter().enumerate() {
        if function.is_defined() {
            let id = FunctionId::new(index);
            compiled.push((index, Backend::default().compile(id, module, &shared, target, recorder)?));
        }
    }
    Ok(assemble(module, &shared, &compiled, target, "")?.write_relocatable())
}

pub fn compile(module: Module, target: &Target) -> Result<Vec<u8>> {
    generate(&optimize(module, target)?, target, &mut Recorder::default())
}
