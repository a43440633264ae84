//! A loaded code object. It keeps each instruction that a launch has decoded for the next launch.

use std::sync::{Arc, OnceLock};

use wavesmith_isa::Target;

use crate::catalog::Check;
use crate::fault::Error;
use crate::image::{Image, Kernel};
use crate::policy::Policy;
use crate::program::Program;

pub struct Module {
    image: Arc<Image>,
    pub(super) base: u64,
    /// For each kernel, its code with the descriptor's count of registers, and with that count lifted.
    programs: Vec<[OnceLock<Box<Program>>; 2]>,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Variable {
    pub address: u64,
    pub size: usize,
}

/// What a runtime needs to know to launch a kernel and to answer questions about it.
#[derive(Clone, Debug)]
pub struct KernelFacts {
    pub symbol: String,
    /// With the kernel's own wave size.
    pub target: Target,
    /// The size of each explicit argument.
    pub argument_sizes: Vec<usize>,
    pub vgprs: u32,
    pub sgprs: u32,
    pub lds_bytes: u32,
    pub private_bytes: u32,
    pub max_workgroup_size: u32,
}

impl Module {
    pub(super) fn new(image: Image, base: u64) -> Self {
        let programs = image.kernels.iter().map(|_| Default::default()).collect();
        Self { image: Arc::new(image), base, programs }
    }

    pub fn target(&self) -> Target {
        self.image.target
    }

    pub fn variable(&self, name: &str) -> Result<Variable, Error> {
        let extent = self.image.variable(name).map_err(Error::Input)?;
        Ok(Variable { address: self.base + extent.start, size: (extent.end - extent.start) as usize })
    }

    /// The kernel with exactly this symbol.
    pub fn kernel(&self, symbol: &str) -> Option<KernelFacts> {
        let kernel = &self.image.kernels[*self.image.kernel_numbers.get(symbol)?];
        let descriptor = self.image.descriptor(kernel).ok()?;
        Some(KernelFacts {
            symbol: symbol.into(),
            target: descriptor.target,
            argument_sizes: kernel.explicit_parameters().map(|parameter| parameter.size).collect(),
            vgprs: descriptor.allocation.vgprs,
            sgprs: descriptor.allocation.sgprs,
            lds_bytes: descriptor.lds_bytes,
            private_bytes: descriptor.private_bytes,
            max_workgroup_size: kernel.max_workgroup_size(&descriptor.target),
        })
    }

    pub(super) fn program(&self, name: Option<&str>, policy: &Policy) -> Result<(&Kernel, &Program), String> {
        let number = self.image.kernel(name)?;
        let kernel = &self.image.kernels[number];
        let slot = &self.programs[number][usize::from(!policy.applies(Check::RegisterCount))];
        if let Some(program) = slot.get() {
            return Ok((kernel, program));
        }
        let mut descriptor = self.image.descriptor(kernel)?;
        descriptor.make_room_for(policy);
        let entry = kernel.descriptor_address.wrapping_add_signed(descriptor.entry_offset);
        Ok((kernel, slot.get_or_init(|| Box::new(Program::new(self.image.clone(), descriptor, entry)))))
    }
}
