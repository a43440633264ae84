//! Flat, global and scratch instructions.

use wavesmith_isa::Feature;
use wavesmith_isa::op::*;

use super::access::Registers;
use super::action::{Action, action};
use super::binder::Binder;
use super::lds::transpose;
use super::operand::Source;
use super::request::{Addresses, Operation, Request, Space};
use super::restrictions::Restrictions;
use super::shared::{Shared, Traffic};
use crate::catalog::Check;
use crate::fault::{Outcome, Trap};
use crate::lanes::{MAX_LANES, lanes_of};
use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::opcode::memory::{Direction, block_move, controls_vector_cache};
use crate::simd::widest;
use crate::wave::{FLAT_SCRATCH, M0, Wave};

/// Caches are not modelled, so an instruction that controls one only takes its turn in a counter.
pub(super) fn cache_control() -> Option<Action> {
    action(|_, shared| {
        shared.traffic = Traffic { vector_memory: true, ..Traffic::default() };
        Ok(())
    })
}

/// The parts of an address.
struct Address {
    base: Source,
    /// The register and its width in words.
    per_lane: Option<(usize, u8)>,
    offset: i64,
    /// Adds four times the lane's number.
    by_lane_number: bool,
}

impl Address {
    fn new(binder: &Binder) -> Option<Self> {
        let inst = binder.inst;
        let per_lane = binder.vector(inst.src[0]).map(|register| (register, inst.src[0].len));
        Some(Self {
            base: binder.bits(2)?,
            per_lane,
            offset: inst.imm.into(),
            by_lane_number: matches!(inst.op, GLOBAL_LOAD_ADDTID_B32 | GLOBAL_STORE_ADDTID_B32),
        })
    }

    #[inline(always)]
    fn of_lanes(&self, wave: &Wave, addresses: &mut Addresses) {
        let start = self.base.uniform(wave).wrapping_add_signed(self.offset);
        let lanes = addresses.iter_mut();
        match self.per_lane {
            Some((register, 1)) => {
                lanes
                    .zip(wave.vector(register))
                    .for_each(|(address, &low)| *address = start.wrapping_add(low.into()));
            }
            Some((register, _)) => {
                for (address, (&low, &high)) in
                    lanes.zip(wave.vector(register).iter().zip(wave.vector(register + 1)))
                {
                    *address = start.wrapping_add(u64::from(low) | u64::from(high) << 32);
                }
            }
            None => {
                let step = if self.by_lane_number { 4 } else { 0 };
                lanes.zip(0..).for_each(|(address, lane)| *address = start.wrapping_add(step * lane));
            }
        }
    }
}

/// `space` is `None` for a flat instruction, whose addresses decide it.
pub(super) fn bind(binder: &Binder, space: Option<Space>) -> Option<Action> {
    let op = binder.op();
    if controls_vector_cache(op) {
        return cache_control();
    }
    let address = Address::new(binder)?;
    if let Some(direction) = block_move(op) {
        return block(binder, address, space?, direction);
    }
    let transposed = op == GLOBAL_LOAD_TR_B128 && binder.target().wave_size() == 32;
    let registers = Registers::new(binder, if transposed { GLOBAL_LOAD_B128 } else { op })?;
    let is_scratch = space == Some(Space::Private);
    let wraps = is_scratch && binder.has(Feature::SignedScratchBase);
    let swizzle_bug = is_scratch
        && binder.has(Feature::ScratchSwizzleBug)
        && address.per_lane.is_some()
        && !binder.inst.src[2].is_none();
    let is_wide_atomic =
        matches!(registers.transfer.operation, Operation::Atomic(atomic) if atomic.size == 8);
    let needs_setup = !binder.has(Feature::ArchitectedFlatScratch);
    let restrictions = Restrictions::of(binder.target());
    action(move |wave, shared| {
        let mut addresses = [0; MAX_LANES];
        widest(
            #[inline(always)]
            || address.of_lanes(wave, &mut addresses),
        );
        if wraps {
            addresses.iter_mut().for_each(|address| *address &= 0xffff_ffff);
        }
        if swizzle_bug {
            shared.monitor.judge(check_swizzle(&address, wave))?;
        }
        let active = registers.active_lanes(wave);
        let parts = match space {
            Some(space) => [(space, active), (Space::Lds, 0), (Space::Private, 0)],
            None => apertures(&mut addresses, address.offset, active),
        };
        registers.stage(wave, shared);
        for (space, lanes) in parts.into_iter().filter(|&(_, lanes)| lanes != 0) {
            if space == Space::Private && needs_setup && wave.pair(FLAT_SCRATCH) != wave.flat_scratch {
                let message = "private memory is used, but flat_scratch does not hold this wave's base";
                shared.monitor.report(Trap::new(Check::FlatScratchSetup, message))?;
            }
            if space == Space::Private && is_wide_atomic {
                let message = "a 64-bit flat atomic does not work on private memory";
                let lane = lanes.trailing_zeros() as usize;
                shared.monitor.report(Trap::new(Check::PrivateAtomic64, message).in_lane(lane))?;
            }
            let size = registers.transfer.size;
            let site = registers.site;
            let request = Request { space, addresses: &addresses, lanes, size, word: 0, site };
            restrictions.as_ref().map_or(Ok(()), |it| it.check(&request, wave, &mut shared.monitor))?;
            request.perform(registers.transfer.operation, wave, shared)?;
        }
        if transposed {
            transpose(&mut shared.data, 8, 16, 8);
        }
        registers.deliver(wave, shared)
    })
}

/// Sorts flat addresses into spaces. The hardware decides before it adds the offset.
fn apertures(addresses: &mut Addresses, offset: i64, active: u64) -> [(Space, u64); 3] {
    let mut parts = [(Space::Global, 0), (Space::Lds, 0), (Space::Private, 0)];
    for lane in lanes_of(active) {
        let aperture = addresses[lane].wrapping_sub(offset as u64) & !0xffff_ffff;
        let part = match aperture {
            SHARED_APERTURE => 1,
            PRIVATE_APERTURE => 2,
            _ => 0,
        };
        parts[part].1 |= 1 << lane;
        addresses[lane] = addresses[lane].wrapping_sub(if part == 0 { 0 } else { aperture });
    }
    parts
}

/// gfx11 swizzles wrongly if adding the lane's offset to the scalar one carries out of the low two bits.
fn check_swizzle(address: &Address, wave: &Wave) -> Outcome {
    let Some((register, _)) = address.per_lane else { return Ok(()) };
    let scalar = address.base.uniform(wave).wrapping_add_signed(address.offset) as u32 % 4;
    match lanes_of(wave.exec()).find(|&lane| wave.vector(register)[lane] % 4 + scalar >= 4) {
        Some(lane) => {
            let message = "the scalar and vector parts of a scratch address carry out of their low two bits";
            Err(Trap::new(Check::ScratchSwizzle, message).in_lane(lane))
        }
        None => Ok(()),
    }
}

/// Moves those of 32 consecutive registers whose bits are set in `m0`.
fn block(binder: &Binder, address: Address, space: Space, direction: Direction) -> Option<Action> {
    let loads = direction == Direction::Load;
    let first = binder.vector(if loads { binder.inst.dst[0] } else { binder.inst.src[1] })?;
    let site = binder.address;
    action(move |wave: &mut Wave, shared: &mut Shared| {
        shared.traffic = Traffic::default();
        let mut start = [0; MAX_LANES];
        address.of_lanes(wave, &mut start);
        for index in lanes_of(wave.scalars[M0].into()) {
            let addresses = start.map(|address| address.wrapping_add(4 * index as u64));
            let request =
                Request { space, addresses: &addresses, lanes: wave.exec(), size: 4, word: 0, site };
            shared.data[0] = wave.copy_of(first + index);
            request.perform(direction.into(), wave, shared)?;
            wave.write_vector(first + index, &shared.data[0], wave.exec());
        }
        Ok(())
    })
}
