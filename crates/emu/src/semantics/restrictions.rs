//! The addresses that older chips get wrong or cut off, though later ones take them.

use wavesmith_isa::{Feature, Target};

use super::request::{Request, Space};
use crate::catalog::Check;
use crate::fault::{Outcome, Trap};
use crate::lanes::lanes_of;
use crate::policy::Monitor;
use crate::wave::{M0, Wave};

/// The bits of `m0` that limit LDS. All of the low 16 stand for the whole 64 KiB.
const LDS_LIMIT_BITS: u32 = 0x1_ffff;
const WHOLE_LDS: u32 = 0xffff;

#[derive(Clone, Copy)]
pub(super) struct Restrictions(Target);

impl Restrictions {
    /// `None` for a chip that has none.
    pub fn of(target: &Target) -> Option<Self> {
        let misaligned_bug = target.has(Feature::LdsMisalignedBug) && !target.has(Feature::CuMode);
        let needs_alignment =
            !target.has(Feature::UnalignedDsAccess) || !target.has(Feature::UnalignedScratchAccess);
        (needs_alignment || misaligned_bug || target.has(Feature::LdsBoundInM0)).then_some(Self(*target))
    }

    /// The same for an LDS access with two addresses.
    pub fn of_pair(target: &Target) -> Option<Self> {
        match target.has(Feature::AlignedLdsPairs) {
            true => Some(Self(target.with_feature(Feature::UnalignedDsAccess, false))),
            false => Self::of(target),
        }
    }

    fn alignment(&self, space: Space, size: usize) -> usize {
        let target = &self.0;
        match space {
            Space::Lds | Space::Gds if !target.has(Feature::UnalignedDsAccess) || size > 4 => {
                size.next_power_of_two()
            }
            Space::Private if !target.has(Feature::UnalignedScratchAccess) => size.min(4),
            Space::Global if !target.has(Feature::UnalignedBufferAccess) => size.min(4),
            _ => 1,
        }
    }

    pub fn check(&self, request: &Request, wave: &Wave, monitor: &mut Monitor) -> Outcome {
        let size = request.size;
        let m0 = wave.scalars[M0];
        let alignment = self.alignment(request.space, size);
        let is_limited = request.space == Space::Lds
            && self.0.has(Feature::LdsBoundInM0)
            && m0 & LDS_LIMIT_BITS < WHOLE_LDS;
        for lane in lanes_of(request.lanes) {
            let address = request.addresses[lane];
            if !address.is_multiple_of(alignment as u64) {
                let message = format!(
                    "an access of {size} bytes at {address:#x} must be aligned to {alignment} on this chip"
                );
                monitor.report(Trap::new(Check::MisalignedAccess, message).in_lane(lane))?;
            }
            if is_limited && address.saturating_add(size as u64) > (m0 & LDS_LIMIT_BITS).into() {
                let message = format!(
                    "an access of {size} bytes at LDS offset {address} is beyond the limit of {m0} in m0"
                );
                monitor.report(Trap::new(Check::LdsLimit, message).in_lane(lane))?;
            }
        }
        Ok(())
    }
}

/// For the chips that check the range of a VGPR's address before they add the instruction's offset.
pub(super) fn check_base(wave: &Wave, register: usize, memory: &str) -> Outcome {
    match lanes_of(wave.exec()).find(|&lane| (wave.vector(register)[lane] as i32) < 0) {
        Some(lane) => {
            let message = format!("a negative base is outside {memory} on this chip, whatever the offset");
            Err(Trap::new(Check::NegativeBase, message).in_lane(lane))
        }
        None => Ok(()),
    }
}
