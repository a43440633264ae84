//! Image instructions: what each does, and what its address holds.

use bitflags::bitflags;
use wavesmith_isa::Op;
use wavesmith_isa::op::*;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum ImageOperation {
    Load,
    Store,
    Atomic,
    Sample,
    Gather,
    GetLod,
    GetSize,
}

impl ImageOperation {
    pub fn uses_sampler(self) -> bool {
        matches!(self, Self::Sample | Self::Gather | Self::GetLod)
    }
}

bitflags! {
    /// What an address has besides its coordinates.
    #[derive(Clone, Copy)]
    pub(crate) struct Parts: u8 {
        const OFFSETS = 1;
        const BIAS = 1 << 1;
        /// The value that a depth is compared with.
        const REFERENCE = 1 << 2;
        const GRADIENTS = 1 << 3;
        /// The gradients have 16 bits.
        const SHORT_GRADIENTS = 1 << 4;
        /// A level of detail or a mip level.
        const LEVEL = 1 << 5;
        /// The finest level that may be used.
        const CLAMP = 1 << 6;
        /// The level of detail is zero, and takes no register.
        const LEVEL_ZERO = 1 << 7;
    }
}

/// Ray queries, multisampled loads and unconverted texels are not among these.
#[rustfmt::skip]
pub(crate) fn image_operation(op: Op) -> Option<ImageOperation> {
    Some(match op {
        IMAGE_ATOMIC_ADD | IMAGE_ATOMIC_ADD_FLT | IMAGE_ATOMIC_AND | IMAGE_ATOMIC_CMPSWAP | IMAGE_ATOMIC_DEC
        | IMAGE_ATOMIC_FCMPSWAP | IMAGE_ATOMIC_INC | IMAGE_ATOMIC_MAX_FLT | IMAGE_ATOMIC_MIN_FLT
        | IMAGE_ATOMIC_OR | IMAGE_ATOMIC_PK_ADD_BF16 | IMAGE_ATOMIC_PK_ADD_F16 | IMAGE_ATOMIC_RSUB
        | IMAGE_ATOMIC_SMAX | IMAGE_ATOMIC_SMIN | IMAGE_ATOMIC_SUB | IMAGE_ATOMIC_SWAP | IMAGE_ATOMIC_UMAX
        | IMAGE_ATOMIC_UMIN | IMAGE_ATOMIC_XOR => ImageOperation::Atomic,
        IMAGE_GATHER4 | IMAGE_GATHER4_B | IMAGE_GATHER4_B_CL | IMAGE_GATHER4_B_CL_O | IMAGE_GATHER4_B_O
        | IMAGE_GATHER4_C | IMAGE_GATHER4_C_B | IMAGE_GATHER4_C_B_CL | IMAGE_GATHER4_C_B_CL_O
        | IMAGE_GATHER4_C_B_O | IMAGE_GATHER4_C_CL | IMAGE_GATHER4_C_CL_O | IMAGE_GATHER4_C_L
        | IMAGE_GATHER4_C_L_O | IMAGE_GATHER4_C_LZ | IMAGE_GATHER4_C_LZ_O | IMAGE_GATHER4_C_O
        | IMAGE_GATHER4_CL | IMAGE_GATHER4_CL_O | IMAGE_GATHER4_L | IMAGE_GATHER4_L_O | IMAGE_GATHER4_LZ
        | IMAGE_GATHER4_LZ_O | IMAGE_GATHER4_O => ImageOperation::Gather,
        IMAGE_GET_LOD => ImageOperation::GetLod,
        IMAGE_GET_RESINFO => ImageOperation::GetSize,
        IMAGE_LOAD | IMAGE_LOAD_MIP => ImageOperation::Load,
        IMAGE_SAMPLE | IMAGE_SAMPLE_B | IMAGE_SAMPLE_B_CL | IMAGE_SAMPLE_B_CL_O | IMAGE_SAMPLE_B_O
        | IMAGE_SAMPLE_C | IMAGE_SAMPLE_C_B | IMAGE_SAMPLE_C_B_CL | IMAGE_SAMPLE_C_B_CL_O
        | IMAGE_SAMPLE_C_B_O | IMAGE_SAMPLE_C_CD | IMAGE_SAMPLE_C_CD_CL | IMAGE_SAMPLE_C_CD_CL_G16
        | IMAGE_SAMPLE_C_CD_CL_O | IMAGE_SAMPLE_C_CD_CL_O_G16 | IMAGE_SAMPLE_C_CD_G16 | IMAGE_SAMPLE_C_CD_O
        | IMAGE_SAMPLE_C_CD_O_G16 | IMAGE_SAMPLE_C_CL | IMAGE_SAMPLE_C_CL_O | IMAGE_SAMPLE_C_D
        | IMAGE_SAMPLE_C_D_CL | IMAGE_SAMPLE_C_D_CL_G16 | IMAGE_SAMPLE_C_D_CL_O | IMAGE_SAMPLE_C_D_CL_O_G16
        | IMAGE_SAMPLE_C_D_G16 | IMAGE_SAMPLE_C_D_O | IMAGE_SAMPLE_C_D_O_G16 | IMAGE_SAMPLE_C_L
        | IMAGE_SAMPLE_C_L_O | IMAGE_SAMPLE_C_LZ | IMAGE_SAMPLE_C_LZ_O | IMAGE_SAMPLE_C_O | IMAGE_SAMPLE_CD
        | IMAGE_SAMPLE_CD_CL | IMAGE_SAMPLE_CD_CL_G16 | IMAGE_SAMPLE_CD_CL_O | IMAGE_SAMPLE_CD_CL_O_G16
        | IMAGE_SAMPLE_CD_G16 | IMAGE_SAMPLE_CD_O | IMAGE_SAMPLE_CD_O_G16 | IMAGE_SAMPLE_CL
        | IMAGE_SAMPLE_CL_O | IMAGE_SAMPLE_D | IMAGE_SAMPLE_D_CL | IMAGE_SAMPLE_D_CL_G16
        | IMAGE_SAMPLE_D_CL_O | IMAGE_SAMPLE_D_CL_O_G16 | IMAGE_SAMPLE_D_G16 | IMAGE_SAMPLE_D_O
        | IMAGE_SAMPLE_D_O_G16 | IMAGE_SAMPLE_L | IMAGE_SAMPLE_L_O | IMAGE_SAMPLE_LZ | IMAGE_SAMPLE_LZ_O
        | IMAGE_SAMPLE_O => ImageOperation::Sample,
        IMAGE_STORE | IMAGE_STORE_MIP => ImageOperation::Store,
        _ => return None,
    })
}

/// Empty for an address of coordinates alone.
#[rustfmt::skip]
pub(crate) fn address_parts(op: Op) -> Parts {
    match op {
        IMAGE_GATHER4_B | IMAGE_SAMPLE_B => Parts::BIAS,
        IMAGE_GATHER4_B_CL | IMAGE_SAMPLE_B_CL => Parts::BIAS | Parts::CLAMP,
        IMAGE_GATHER4_B_CL_O | IMAGE_SAMPLE_B_CL_O => Parts::BIAS | Parts::CLAMP | Parts::OFFSETS,
        IMAGE_GATHER4_B_O | IMAGE_SAMPLE_B_O => Parts::BIAS | Parts::OFFSETS,
        IMAGE_GATHER4_CL | IMAGE_SAMPLE_CL => Parts::CLAMP,
        IMAGE_GATHER4_CL_O | IMAGE_SAMPLE_CL_O => Parts::CLAMP | Parts::OFFSETS,
        IMAGE_SAMPLE_CD | IMAGE_SAMPLE_D => Parts::GRADIENTS,
        IMAGE_SAMPLE_CD_CL | IMAGE_SAMPLE_D_CL => Parts::GRADIENTS | Parts::CLAMP,
        IMAGE_SAMPLE_CD_CL_O | IMAGE_SAMPLE_D_CL_O => Parts::GRADIENTS | Parts::CLAMP | Parts::OFFSETS,
        IMAGE_SAMPLE_CD_CL_O_G16 | IMAGE_SAMPLE_D_CL_O_G16
            => Parts::GRADIENTS | Parts::CLAMP | Parts::OFFSETS | Parts::SHORT_GRADIENTS,
        IMAGE_SAMPLE_CD_CL_G16 | IMAGE_SAMPLE_D_CL_G16
            => Parts::GRADIENTS | Parts::CLAMP | Parts::SHORT_GRADIENTS,
        IMAGE_SAMPLE_CD_O | IMAGE_SAMPLE_D_O => Parts::GRADIENTS | Parts::OFFSETS,
        IMAGE_SAMPLE_CD_O_G16 | IMAGE_SAMPLE_D_O_G16
            => Parts::GRADIENTS | Parts::OFFSETS | Parts::SHORT_GRADIENTS,
        IMAGE_SAMPLE_CD_G16 | IMAGE_SAMPLE_D_G16 => Parts::GRADIENTS | Parts::SHORT_GRADIENTS,
        IMAGE_GATHER4_L | IMAGE_GET_RESINFO | IMAGE_LOAD_MIP | IMAGE_SAMPLE_L | IMAGE_STORE_MIP
            => Parts::LEVEL,
        IMAGE_GATHER4_L_O | IMAGE_SAMPLE_L_O => Parts::LEVEL | Parts::OFFSETS,
        IMAGE_GATHER4_LZ | IMAGE_SAMPLE_LZ => Parts::LEVEL_ZERO,
        IMAGE_GATHER4_LZ_O | IMAGE_SAMPLE_LZ_O => Parts::LEVEL_ZERO | Parts::OFFSETS,
        IMAGE_GATHER4_O | IMAGE_SAMPLE_O => Parts::OFFSETS,
        IMAGE_GATHER4_C | IMAGE_SAMPLE_C => Parts::REFERENCE,
        IMAGE_GATHER4_C_B | IMAGE_SAMPLE_C_B => Parts::REFERENCE | Parts::BIAS,
        IMAGE_GATHER4_C_B_CL | IMAGE_SAMPLE_C_B_CL => Parts::REFERENCE | Parts::BIAS | Parts::CLAMP,
        IMAGE_GATHER4_C_B_CL_O | IMAGE_SAMPLE_C_B_CL_O
            => Parts::REFERENCE | Parts::BIAS | Parts::CLAMP | Parts::OFFSETS,
        IMAGE_GATHER4_C_B_O | IMAGE_SAMPLE_C_B_O => Parts::REFERENCE | Parts::BIAS | Parts::OFFSETS,
        IMAGE_GATHER4_C_CL | IMAGE_SAMPLE_C_CL => Parts::REFERENCE | Parts::CLAMP,
        IMAGE_GATHER4_C_CL_O | IMAGE_SAMPLE_C_CL_O => Parts::REFERENCE | Parts::CLAMP | Parts::OFFSETS,
        IMAGE_SAMPLE_C_CD | IMAGE_SAMPLE_C_D => Parts::REFERENCE | Parts::GRADIENTS,
        IMAGE_SAMPLE_C_CD_CL | IMAGE_SAMPLE_C_D_CL => Parts::REFERENCE | Parts::GRADIENTS | Parts::CLAMP,
        IMAGE_SAMPLE_C_CD_CL_O | IMAGE_SAMPLE_C_D_CL_O
            => Parts::REFERENCE | Parts::GRADIENTS | Parts::CLAMP | Parts::OFFSETS,
        IMAGE_SAMPLE_C_CD_CL_O_G16 | IMAGE_SAMPLE_C_D_CL_O_G16
            => Parts::REFERENCE | Parts::GRADIENTS | Parts::CLAMP | Parts::OFFSETS | Parts::SHORT_GRADIENTS,
        IMAGE_SAMPLE_C_CD_CL_G16 | IMAGE_SAMPLE_C_D_CL_G16
            => Parts::REFERENCE | Parts::GRADIENTS | Parts::CLAMP | Parts::SHORT_GRADIENTS,
        IMAGE_SAMPLE_C_CD_O | IMAGE_SAMPLE_C_D_O => Parts::REFERENCE | Parts::GRADIENTS | Parts::OFFSETS,
        IMAGE_SAMPLE_C_CD_O_G16 | IMAGE_SAMPLE_C_D_O_G16
            => Parts::REFERENCE | Parts::GRADIENTS | Parts::OFFSETS | Parts::SHORT_GRADIENTS,
        IMAGE_SAMPLE_C_CD_G16 | IMAGE_SAMPLE_C_D_G16
            => Parts::REFERENCE | Parts::GRADIENTS | Parts::SHORT_GRADIENTS,
        IMAGE_GATHER4_C_L | IMAGE_SAMPLE_C_L => Parts::REFERENCE | Parts::LEVEL,
        IMAGE_GATHER4_C_L_O | IMAGE_SAMPLE_C_L_O => Parts::REFERENCE | Parts::LEVEL | Parts::OFFSETS,
        IMAGE_GATHER4_C_LZ | IMAGE_SAMPLE_C_LZ => Parts::REFERENCE | Parts::LEVEL_ZERO,
        IMAGE_GATHER4_C_LZ_O | IMAGE_SAMPLE_C_LZ_O => Parts::REFERENCE | Parts::LEVEL_ZERO | Parts::OFFSETS,
        IMAGE_GATHER4_C_O | IMAGE_SAMPLE_C_O => Parts::REFERENCE | Parts::OFFSETS,
        _ => Parts::empty(),
    }
}
