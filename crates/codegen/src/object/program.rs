//! What graphics drivers are told about a program: the values of the registers that start its stage.
//! PAL reads them from its metadata, and Mesa from the `.AMDGPU.config` section.

use wavesmith_ir::{Convention, Function};
use wavesmith_isa::{Feature, Target};
use wavesmith_object::{Field, KernelDescriptor, KernelMetadata};

use wavesmith_mir::stage::Stage;

/// Registers, by their byte addresses. Each stage's second register of resources follows its first.
pub const COMPUTE_PGM_RSRC1: u32 = 0xb848;
pub const SPI_PS_INPUT_ENA: u32 = 0x2_86cc;
pub const SPI_PS_INPUT_ADDR: u32 = 0x2_86d0;
pub const LDS_SIZE_SHIFT: u32 = 15;
pub const EXTRA_LDS_SIZE_SHIFT: u32 = 8;
/// The bits of the first register that count registers, and those that all stages have in common.
pub const REGISTER_COUNTS: u32 = (1 << 10) - 1;
pub const COMMON_BITS: u32 = (1 << 24) - 1;

/// A compiled function, described as if it were a kernel.
pub struct Program<'a> {
    pub function: &'a Function,
    pub stage: &'a Stage,
    pub descriptor: KernelDescriptor,
    pub metadata: KernelMetadata<'a>,
    pub target: &'a Target,
}

impl Program<'_> {
    pub fn is_compute(&self) -> bool {
        matches!(self.function.convention, Convention::Kernel | Convention::Cs)
    }

    pub fn first_register(&self) -> u32 {
        match self.function.convention {
            Convention::Ps => 0xb028,
            Convention::Vs => 0xb128,
            Convention::Gs => 0xb228,
            Convention::Es => 0xb328,
            Convention::Hs => 0xb428,
            Convention::Ls => 0xb528,
            _ => COMPUTE_PGM_RSRC1,
        }
    }

    /// The bytes in which the stage's LDS is counted.
    pub fn lds_granule(&self) -> u32 {
        if self.target.has(Feature::FineLdsGranule) {
            return 256;
        }
        if self.target.has(Feature::CoarsePixelLdsGranule) && self.function.convention == Convention::Ps {
            return 1024;
        }
        (self.target.lds_size() / 128).max(512)
    }

    pub fn lds_blocks(&self) -> u32 {
        self.descriptor.group_segment_size.div_ceil(self.lds_granule())
    }

    pub fn rsrc1(&self) -> u32 {
        // Where the stage has its bits for ordered memory and for workgroup processors.
        let (ordered, wgp) = match self.function.convention {
            _ if self.is_compute() => return self.descriptor.rsrc1,
            Convention::Ps => (1 << 25, 0),
            Convention::Vs => (1 << 27, 0),
            Convention::Gs => (1 << 25, 1 << 27),
            Convention::Hs => (1 << 24, 1 << 26),
            _ => (0, 0),
        };
        (self.descriptor.rsrc1 & COMMON_BITS)
            | (ordered * self.descriptor.get(Field::MEMORY_ORDERED))
            | (wgp * self.descriptor.get(Field::WGP_MODE))
    }

    pub fn rsrc2(&self) -> u32 {
        match self.function.convention {
            _ if self.is_compute() => self.descriptor.rsrc2 | self.lds_blocks() << LDS_SIZE_SHIFT,
            Convention::Ps => {
                self.descriptor.get(Field::PRIVATE_SEGMENT) | self.lds_blocks() << EXTRA_LDS_SIZE_SHIFT
            }
            _ => self.descriptor.get(Field::PRIVATE_SEGMENT),
        }
    }
}
