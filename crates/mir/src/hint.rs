//! What a program asks of the scheduler.

bitflags::bitflags! {
    /// The kinds of instruction that scheduling hints tell apart.
    #[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
    pub struct Work: u8 {
        const VALU = 1;
        const SALU = 1 << 1;
        const MATRIX = 1 << 2;
        const TRANS = 1 << 3;
        const VMEM_READ = 1 << 4;
        const VMEM_WRITE = 1 << 5;
        const LDS_READ = 1 << 6;
        const LDS_WRITE = 1 << 7;
    }
}

impl Work {
    /// From the mask of `sched_barrier` or `sched_group_barrier`.
    pub fn of_mask(mask: u64) -> Self {
        let by_bit = [
            Self::VALU | Self::SALU | Self::MATRIX | Self::TRANS,
            Self::VALU,
            Self::SALU,
            Self::MATRIX,
            Self::VMEM_READ | Self::VMEM_WRITE,
            Self::VMEM_READ,
            Self::VMEM_WRITE,
            Self::LDS_READ | Self::LDS_WRITE,
            Self::LDS_READ,
            Self::LDS_WRITE,
            Self::TRANS,
        ];
        (0..).zip(by_bit).filter(|(bit, _)| mask >> bit & 1 != 0).map(|(_, work)| work).collect()
    }
}

/// The next `size` instructions of some kinds, from those before the hint.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Group {
    pub work: Work,
    /// The groups of one pipeline run in the order of their hints.
    pub pipeline: u8,
    pub size: u16,
}
