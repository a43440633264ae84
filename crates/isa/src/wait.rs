//! The immediates of instructions that wait: counters, `s_waitcnt_depctr` and `s_delay_alu`.

use crate::{Feature, Generation, Target};

/// The counts of `s_waitcnt`. A count at or above its counter's maximum waits for nothing.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Waitcnt {
    pub vm: u8,
    pub exp: u8,
    pub lgkm: u8,
}

impl Waitcnt {
    /// Waits for nothing.
    pub const NONE: Self = Self { vm: u8::MAX, exp: u8::MAX, lgkm: u8::MAX };

    pub fn max(target: &Target) -> Self {
        let limit = |wide| if target.has(wide) { 63 } else { 15 };
        Self { vm: limit(Feature::WideVmcnt), exp: 7, lgkm: limit(Feature::WideLgkmcnt) }
    }

    pub fn pack(self, target: &Target) -> u16 {
        let max = Self::max(target);
        let [vm, exp, lgkm] =
            [self.vm.min(max.vm), self.exp.min(max.exp), self.lgkm.min(max.lgkm)].map(u16::from);
        if target.generation() >= Generation::Gfx11 {
            vm << 10 | lgkm << 4 | exp
        } else {
            vm >> 4 << 14 | lgkm << 8 | exp << 4 | vm & 15
        }
    }

    pub fn unpack(imm: u16, target: &Target) -> Self {
        let [vm, exp, lgkm] = if target.generation() >= Generation::Gfx11 {
            [imm >> 10, imm, imm >> 4]
        } else {
            [imm >> 14 << 4 | imm & 15, imm >> 4, imm >> 8]
        };
        let max = Self::max(target);
        Self { vm: vm as u8 & max.vm, exp: exp as u8 & max.exp, lgkm: lgkm as u8 & max.lgkm }
    }
}

/// The immediate of gfx12's `s_wait_loadcnt_dscnt` and `s_wait_storecnt_dscnt`.
pub fn pack_memory_and_ds(memory: u8, ds: u8) -> u16 {
    u16::from(memory.min(63)) << 8 | u16::from(ds.min(63))
}

/// A hardware counter of outstanding operations, by gfx12's names.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Counter {
    /// `vmcnt` before gfx12.
    Load,
    /// `vscnt` on gfx10 and gfx11.
    Store,
    /// `lgkmcnt` before gfx12.
    Ds,
    Km,
    Exp,
    Sample,
    Bvh,
    /// Address translations.
    X,
}

impl Target {
    /// The largest count; 0 if the target has no such counter.
    pub fn counter_max(&self, counter: Counter) -> u8 {
        let max = Waitcnt::max(self);
        let is_split = self.has(Feature::SplitWaitCounters);
        match counter {
            Counter::Load => max.vm,
            Counter::Ds => max.lgkm,
            Counter::Exp => max.exp,
            Counter::Store if self.has(Feature::Vscnt) => 63,
            Counter::Km if is_split => 31,
            Counter::Sample if is_split && self.has(Feature::ImageInsts) => 63,
            Counter::Bvh if is_split && self.has(Feature::ImageInsts) => 7,
            Counter::X if self.has(Feature::WaitXcnt) => 63,
            _ => 0,
        }
    }
}

/// A field of `s_waitcnt_depctr`, which gfx12 calls `s_wait_alu`. All ones waits for nothing.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Depctr {
    HoldCnt,
    SaSdst,
    VaVdst,
    VaSdst,
    VaSsrc,
    VaVcc,
    VmVsrc,
}

impl Depctr {
    pub const ALL: [Self; 7] =
        [Self::HoldCnt, Self::SaSdst, Self::VaVdst, Self::VaSdst, Self::VaSsrc, Self::VaVcc, Self::VmVsrc];

    /// Its name, lowest bit and largest count.
    const fn field(self) -> (&'static str, u32, u16) {
        match self {
            Self::HoldCnt => ("depctr_hold_cnt", 7, 1),
            Self::SaSdst => ("depctr_sa_sdst", 0, 1),
            Self::VaVdst => ("depctr_va_vdst", 12, 15),
            Self::VaSdst => ("depctr_va_sdst", 9, 7),
            Self::VaSsrc => ("depctr_va_ssrc", 8, 1),
            Self::VaVcc => ("depctr_va_vcc", 1, 1),
            Self::VmVsrc => ("depctr_vm_vsrc", 2, 7),
        }
    }

    pub const fn name(self) -> &'static str {
        let (name, _, _) = self.field();
        name
    }

    pub const fn max(self) -> u16 {
        let (_, _, max) = self.field();
        max
    }

    pub fn exists(self, target: &Target) -> bool {
        self != Self::HoldCnt || target.has(Feature::DepctrHoldCount)
    }

    /// The immediate that waits for nothing.
    pub fn none(target: &Target) -> u16 {
        Self::ALL
            .iter()
            .filter(|field| field.exists(target))
            .fold(0, |imm, field| field.set(imm, field.max()))
    }

    pub const fn get(self, imm: u16) -> u16 {
        let (_, shift, max) = self.field();
        imm >> shift & max
    }

    pub const fn set(self, imm: u16, count: u16) -> u16 {
        let (_, shift, max) = self.field();
        imm & !(max << shift) | (count & max) << shift
    }
}

/// The immediate of `s_delay_alu`: what the next instruction depends on, and what a later one does.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct DelayAlu {
    pub first: u8,
    /// 0 if `second` is for the same instruction as `first`, 1 if for the next, and so on up to 5.
    pub skip: u8,
    pub second: u8,
}

impl DelayAlu {
    pub const NO_DEP: u8 = 0;
    /// The first of four.
    pub const VALU_DEP_1: u8 = 1;
    /// The first of three.
    pub const TRANS32_DEP_1: u8 = 5;
    pub const FMA_ACCUM_CYCLE_1: u8 = 8;
    /// The first of three.
    pub const SALU_CYCLE_1: u8 = 9;

    #[rustfmt::skip]
    pub const DEPENDENCY_NAMES: [&str; 12] = [
        "NO_DEP", "VALU_DEP_1", "VALU_DEP_2", "VALU_DEP_3", "VALU_DEP_4", "TRANS32_DEP_1", "TRANS32_DEP_2",
        "TRANS32_DEP_3", "FMA_ACCUM_CYCLE_1", "SALU_CYCLE_1", "SALU_CYCLE_2", "SALU_CYCLE_3",
    ];
    pub const SKIP_NAMES: [&str; 6] = ["SAME", "NEXT", "SKIP_1", "SKIP_2", "SKIP_3", "SKIP_4"];

    pub const fn pack(self) -> u16 {
        self.first as u16 | (self.skip as u16) << 4 | (self.second as u16) << 7
    }

    pub const fn unpack(imm: u16) -> Self {
        Self { first: imm as u8 & 15, skip: (imm >> 4) as u8 & 7, second: (imm >> 7) as u8 & 15 }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counters_move_between_generations() {
        for (cpu, imm) in [("gfx803", 0x007f), ("gfx942", 0xc07f), ("gfx1030", 0xc07f), ("gfx1100", 0xfc07)] {
            let target = Target::new(cpu, "").unwrap();
            assert_eq!(Waitcnt { lgkm: 0, ..Waitcnt::NONE }.pack(&target), imm, "{cpu}");
            assert_eq!(Waitcnt::unpack(imm, &target), Waitcnt { lgkm: 0, ..Waitcnt::max(&target) });
        }
    }
}
