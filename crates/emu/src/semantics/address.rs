//! The addresses of flat, global and scratch instructions.

use wavesmith_isa::Feature;
use wavesmith_isa::op::*;

use super::binder::Binder;
use super::operand::Source;
use super::request::Addresses;
use crate::wave::Wave;

/// The parts of an address.
pub(super) struct Address {
    pub base: Source,
    /// The register and its width in words.
    pub per_lane: Option<(usize, u8)>,
    pub offset: i64,
    /// If a single register has a sign, what it is multiplied by.
    signed_scale: Option<i64>,
    /// Adds four times the lane's number.
    by_lane_number: bool,
}

impl Address {
    /// For an instruction that moves `size` bytes in each lane.
    pub fn new(binder: &Binder, size: usize) -> Option<Self> {
        let inst = binder.inst;
        let scale = if inst.mem.scale_offset { size as i64 } else { 1 };
        Some(Self {
            base: binder.bits(2)?,
            per_lane: binder.vector(inst.src[0]).map(|register| (register, inst.src[0].len)),
            offset: inst.imm.into(),
            signed_scale: binder.has(Feature::SignedGlobalLaneOffset).then_some(scale),
            by_lane_number: matches!(inst.op, GLOBAL_LOAD_ADDTID_B32 | GLOBAL_STORE_ADDTID_B32),
        })
    }

    #[inline(always)]
    pub fn of_lanes(&self, wave: &Wave, addresses: &mut Addresses) {
        let start = self.base.uniform(wave).wrapping_add_signed(self.offset);
        let lanes = addresses.iter_mut();
        match (self.per_lane, self.signed_scale) {
            (Some((register, 1)), None) => {
                for (address, &low) in lanes.zip(wave.vector(register)) {
                    *address = start.wrapping_add(low.into());
                }
            }
            (Some((register, 1)), Some(scale)) => {
                for (address, &low) in lanes.zip(wave.vector(register)) {
                    *address = start.wrapping_add_signed(i64::from(low as i32) * scale);
                }
            }
            (Some((register, _)), _) => {
                for (address, (&low, &high)) in
                    lanes.zip(wave.vector(register).iter().zip(wave.vector(register + 1)))
                {
                    *address = start.wrapping_add(u64::from(low) | u64::from(high) << 32);
                }
            }
            (None, _) => {
                let step = if self.by_lane_number { 4 } else { 0 };
                lanes.zip(0..).for_each(|(address, lane)| *address = start.wrapping_add(step * lane));
            }
        }
    }
}
