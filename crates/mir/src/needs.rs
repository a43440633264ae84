//! What a function and its callees need from the dispatch and from the calling convention.

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Needs: u32 {
        const DISPATCH_PTR = 1;
        const QUEUE_PTR = 1 << 1;
        const HIDDEN_ARGUMENTS = 1 << 2;
        const DISPATCH_ID = 1 << 3;
        const WORKGROUP_X = 1 << 4;
        const WORKGROUP_Y = 1 << 5;
        const WORKGROUP_Z = 1 << 6;
        const WORKITEM_X = 1 << 7;
        const WORKITEM_Y = 1 << 8;
        const WORKITEM_Z = 1 << 9;
        /// Private memory is reached through flat addresses.
        const FLAT_SCRATCH = 1 << 10;
        /// LDS that functions other than kernels name.
        const SHARED_LDS = 1 << 11;
        /// The rest are not passed on to callers.
        const KERNARG_PTR = 1 << 12;
        const CALLS = 1 << 13;
        const DYNAMIC_ALLOCA = 1 << 14;
        /// It calls something that may be any function.
        const UNKNOWN_CALLS = 1 << 15;
        /// It runs with other lanes than control flow has active, or ends some.
        const WIDE_MODES = 1 << 16;
        /// It calls a function with the default convention, or one with `amdgpu_gfx` that may not be ours.
        const PLAIN_CALLS = 1 << 17;
        const FOREIGN_GFX_CALLS = 1 << 18;
        const CHAINS = 1 << 19;
    }
}

impl Needs {
    /// What a function needs because its callees do.
    pub const INHERITED: Self = Self::from_bits_retain(Self::KERNARG_PTR.bits() - 1);

    pub fn workgroup(axis: usize) -> Self {
        Self::from_bits_retain(Self::WORKGROUP_X.bits() << axis)
    }

    pub fn workitem(axis: usize) -> Self {
        Self::from_bits_retain(Self::WORKITEM_X.bits() << axis)
    }
}
