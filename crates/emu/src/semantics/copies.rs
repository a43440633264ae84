//! gfx1250's copies between global memory and LDS, which go on beside the wave.
//!
//! The data moves at once. `check::copies` keeps its bytes in LDS off limits until a wait proves the copy done.

use wavesmith_isa::Operand;
use wavesmith_isa::op::*;

use super::action::{Action, action};
use super::address::Address;
use super::atomic::Atomic;
use super::binder::Binder;
use super::operand::scalar_slot;
use super::request::{Addresses, Operation, Request, Space};
use super::shared::{Shared, Traffic};
use super::tensor::{Descriptor, Piece};
use crate::catalog::Check;
use crate::check::{CopyKind, Manner, Role};
use crate::fault::{Outcome, Trap};
use crate::lanes::{MAX_LANES, ROW, lanes_of};
use crate::opcode::memory::{AsyncCopy, Direction, async_copy};
use crate::wave::Wave;

/// Where the lanes of a copy go, on its two sides.
struct Batch {
    global: Addresses,
    lds: Addresses,
    lanes: u64,
    /// The lanes that lie outside their tensor. They load zeros and store nothing.
    outside: u64,
    size: usize,
    site: u64,
}

impl Batch {
    fn new(size: usize, site: u64) -> Self {
        Self { global: [0; MAX_LANES], lds: [0; MAX_LANES], lanes: 0, outside: 0, size, site }
    }

    fn run(&self, direction: Direction, wave: &Wave, shared: &mut Shared) -> Outcome {
        let Self { size, site, .. } = *self;
        let inside = self.lanes & !self.outside;
        let global =
            Request { space: Space::Global, addresses: &self.global, lanes: inside, size, word: 0, site };
        let lds = Request { space: Space::Lds, addresses: &self.lds, ..global };
        let (from, to) = match direction {
            Direction::Load => (global, Request { lanes: self.lanes, ..lds }),
            Direction::Store => (lds, global),
        };
        from.perform(Operation::Load, wave, shared)?;
        for lane in lanes_of(self.outside) {
            shared.data.iter_mut().for_each(|row| row[lane] = 0);
        }
        to.perform(Operation::Store, wave, shared)?;
        if shared.unset.source.is_some() {
            shared.unset.clear();
        }
        let bytes = lanes_of(to.lanes)
            .map(|lane| self.lds[lane] as u32..(self.lds[lane] as u32).saturating_add(size as u32));
        shared.lds_watch.copies.touch(bytes);
        Ok(())
    }
}

/// Runs `work` as one copy.
fn copy(
    kind: CopyKind,
    site: u64,
    work: impl Fn(&Wave, &mut Shared) -> Outcome + Send + Sync + 'static,
) -> Option<Action> {
    action(move |wave, shared| {
        shared.traffic = Traffic::default();
        shared.lds_watch.copies.begin(wave.index, kind, site, &mut shared.monitor)?;
        work(wave, shared)?;
        shared.lds_watch.launch_copy(&mut shared.monitor)
    })
}

pub(super) fn bind(binder: &Binder) -> Option<Action> {
    match binder.op() {
        TENSOR_LOAD_TO_LDS => tensor(binder, Direction::Load),
        TENSOR_STORE_FROM_LDS => tensor(binder, Direction::Store),
        DS_ATOMIC_ASYNC_BARRIER_ARRIVE_B64 => arrival(binder),
        op => by_lanes(binder, async_copy(op)?),
    }
}

fn by_lanes(binder: &Binder, AsyncCopy { direction, bytes }: AsyncCopy) -> Option<Action> {
    let address = Address::new(binder, bytes)?;
    let in_lds = binder.vector(binder.inst.src[1])?;
    let offset = binder.inst.imm;
    let capacity = u64::from(binder.target().lds_size());
    let site = binder.address;
    copy(CopyKind::Lanes(direction), site, move |wave, shared| {
        let mut batch = Batch::new(bytes, site);
        address.of_lanes(wave, &mut batch.global);
        for lane in lanes_of(wave.exec()) {
            batch.lds[lane] = wave.vector(in_lds)[lane].wrapping_add_signed(offset).into();
            // Triton masks a lane with an address beyond all LDS. One that only misses the allocation is a mistake.
            batch.lanes |= u64::from(batch.lds[lane] < capacity) << lane;
        }
        batch.run(direction, wave, shared)
    })
}

/// Tells the barriers in LDS at `addresses` that the wave's copies so far are done, which makes their data safe to use.
fn arrive(addresses: &Addresses, lanes: u64, site: u64, wave: &Wave, shared: &mut Shared) -> Outcome {
    if let Some(races) = &mut shared.races {
        races.expect(Manner { role: Role::Atomic, ..Manner::default() }, false, site, || false);
    }
    shared.data[0].fill(1);
    shared.data[1].fill(0);
    let atomic = Atomic::of(DS_ATOMIC_BARRIER_ARRIVE_RTN_B64).expect("it is an atomic");
    let request = Request { space: Space::Lds, addresses, lanes, size: atomic.size, word: 0, site };
    request.perform(Operation::Atomic(atomic), wave, shared)?;
    if lanes != 0 {
        shared.lds_watch.copies.announce();
    }
    Ok(())
}

fn arrival(binder: &Binder) -> Option<Action> {
    let base = binder.vector(binder.inst.src[0])?;
    let offset = binder.inst.imm as u32 & 0xffff;
    let site = binder.address;
    copy(CopyKind::Lanes(Direction::Load), site, move |wave, shared| {
        let addresses = wave.copy_of(base).map(|base| base.wrapping_add(offset).into());
        arrive(&addresses, wave.exec(), site, wave, shared)
    })
}

fn tensor(binder: &Binder, direction: Direction) -> Option<Action> {
    let slot_of = |group: Operand| if group.code == Operand::NULL { None } else { scalar_slot(group) };
    let groups = binder.inst.src.map(slot_of);
    let capacity = u64::from(binder.target().lds_size());
    let site = binder.address;
    copy(CopyKind::Tensor(direction), site, move |wave, shared| {
        let Some(descriptor) = Descriptor::read(wave, groups, direction) else { return Ok(()) };
        if descriptor.tile_bytes() > capacity {
            let message = format!("a tensor copy has more than the {capacity} bytes that LDS can hold");
            return shared.monitor.report(Trap::new(Check::OutOfBounds, message));
        }
        let mut batch = Batch::new(descriptor.piece_bytes(), site);
        let mut pieces = descriptor.pieces().peekable();
        while pieces.peek().is_some() {
            batch.lanes = 0;
            batch.outside = 0;
            for (lane, Piece { global, lds }) in pieces.by_ref().take(ROW).enumerate() {
                batch.global[lane] = global.unwrap_or(0);
                batch.lds[lane] = lds;
                batch.lanes |= 1 << lane;
                batch.outside |= u64::from(global.is_none()) << lane;
            }
            batch.run(direction, wave, shared)?;
        }
        // The mover has no lanes that could get in each other's way.
        shared.contention.take();
        match descriptor.barrier {
            Some(address) => arrive(&[address; MAX_LANES], 1, site, wave, shared),
            None => Ok(()),
        }
    })
}
