//! Flat, global and scratch instructions.

use wavesmith_isa::Feature;
use wavesmith_isa::op::*;

use super::access::Registers;
use super::action::{Action, action};
use super::address::Address;
use super::binder::Binder;

use super::request::{Addresses, Operation, Request, Space};
use super::restrictions::Restrictions;
use super::shared::{Shared, Traffic};
use super::transpose::Transposition;
use crate::catalog::Check;
use crate::fault::{Outcome, Trap};
use crate::lanes::{MAX_LANES, lanes_of};
use crate::memory::{LANE_APERTURE, LANE_SHIFT, PRIVATE_APERTURE, SHARED_APERTURE};
use crate::opcode::kind::{Kind, kind};
use crate::opcode::memory::{Direction, block_move, controls_vector_cache};
use crate::policy::Monitor;
use crate::simd::widest;
use crate::wave::{FLAT_SCRATCH, FLAT_SCRATCH_BASE, M0, Wave};

/// Caches are not modelled, so an instruction that controls one only takes its turn in a counter.
pub(super) fn cache_control() -> Option<Action> {
    action(|_, shared| {
        shared.traffic = Traffic { vector_memory: true, ..Traffic::default() };
        Ok(())
    })
}

/// `space` is `None` for a flat instruction, whose addresses decide it.
pub(super) fn bind(binder: &Binder, space: Option<Space>) -> Option<Action> {
    let op = binder.op();
    if controls_vector_cache(op) || kind(op) == Kind::Prefetch {
        return cache_control();
    }

    if let Some(direction) = block_move(op) {
        return block(binder, Address::new(binder, 4)?, space?, direction);
    }
    let can_transpose =
        binder.has(Feature::Gfx1250Insts) || op == GLOBAL_LOAD_TR_B128 && binder.target().wave_size() == 32;
    let transposition = if can_transpose { Transposition::of(op) } else { None };
    let registers = Registers::new(binder, transposition.map_or(op, |(_, plain)| plain))?;
    let address = Address::new(binder, registers.transfer.size)?;
    let names_lanes = binder.has(Feature::GloballyAddressableScratch);
    let is_scratch = space == Some(Space::Private);
    let wraps = is_scratch && binder.has(Feature::SignedScratchBase);
    let swizzle_bug = is_scratch
        && binder.has(Feature::ScratchSwizzleBug)
        && address.per_lane.is_some()
        && !binder.inst.src[2].is_none();
    let is_wide_atomic =
        !names_lanes && matches!(registers.transfer.operation, Operation::Atomic(atomic) if atomic.size == 8);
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
            None if names_lanes => lane_apertures(&mut addresses, active, wave, &mut shared.monitor)?,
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
        if let Some((transposition, _)) = &transposition {
            transposition.apply(&mut shared.data);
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

/// The same on gfx1250, which decides after it has added the offset. A private address names its wave and its lane.
fn lane_apertures(
    addresses: &mut Addresses,
    active: u64,
    wave: &Wave,
    monitor: &mut Monitor,
) -> Outcome<[(Space, u64); 3]> {
    const APERTURE_SHIFT: u32 = 58;
    let mut parts = [(Space::Global, 0), (Space::Lds, 0), (Space::Private, 0)];
    for lane in lanes_of(active) {
        let address = addresses[lane];
        let (part, base) = if address & !0xffff_ffff == SHARED_APERTURE {
            (1, SHARED_APERTURE)
        } else if address >> APERTURE_SHIFT == LANE_APERTURE >> APERTURE_SHIFT {
            (2, wave.pair(FLAT_SCRATCH_BASE) | (lane as u64) << LANE_SHIFT)
        } else {
            (0, 0)
        };
        if part == 2 && address >> LANE_SHIFT != base >> LANE_SHIFT {
            let message = format!("the private address {address:#x} belongs to another lane");
            monitor.report(Trap::new(Check::OutOfBounds, message).in_lane(lane))?;
            continue;
        }
        parts[part].1 |= 1 << lane;
        addresses[lane] = address.wrapping_sub(base);
    }
    Ok(parts)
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
