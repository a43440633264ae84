//! Buffer instructions: addressing through a resource, with its range check and swizzle.

use wavesmith_isa::{Feature, Format, Target};

use super::access::Registers;
use super::action::{Action, action};
use super::binder::Binder;
use super::global::cache_control;
use super::graphics::components::Components;
use super::graphics::format::Element;
use super::operand::{Source, scalar_slot};
use super::request::{Addresses, Operation, Request, Space};
use super::resource::Resource;
use super::restrictions::{Restrictions, check_base};
use super::shared::{Shared, Traffic};
use crate::catalog::Check;
use crate::fault::{Outcome, Trap};
use crate::lanes::{MAX_LANES, lanes_of};
use crate::memory::SCRATCH_BACKING;
use crate::opcode::memory::{Direction, Formatted, controls_vector_cache, formatted};
use crate::policy::Monitor;
use crate::wave::Wave;

/// Undoes the swizzle of an address in scratch memory, which must lie in the lane's own part.
fn private_offset(wave: &Wave, address: u64, lane: usize) -> Outcome<u64> {
    let relative = address.wrapping_sub(wave.scratch_base) as i64;
    let lanes = wave.lanes as i64;
    if (relative >> 2).rem_euclid(lanes) != lane as i64 {
        let message = format!("the scratch address {address:#x} belongs to another lane");
        return Err(Trap::new(Check::OutOfBounds, message).in_lane(lane));
    }
    Ok(((relative >> 2).div_euclid(lanes) * 4 + (relative & 3)) as u64)
}

/// The operands that say where each lane goes.
struct Addressing {
    resource: usize,
    shift: Source,
    index_register: Option<usize>,
    offset_register: Option<usize>,
    /// gfx6's and gfx7's pair with a whole address.
    address_register: Option<usize>,
    immediate: u32,
    target: Target,
    restrictions: Option<Restrictions>,
    site: u64,
}

impl Addressing {
    fn new(binder: &Binder) -> Option<Self> {
        let inst = binder.inst;
        let first = binder.vector(binder.inst.src[0]);
        Some(Self {
            resource: scalar_slot(inst.src[2])?,
            shift: binder.bits(3)?,
            index_register: if inst.mem.idxen { first } else { None },
            offset_register: if inst.mem.offen {
                first.map(|first| first + usize::from(inst.mem.idxen))
            } else {
                None
            },
            address_register: if inst.mem.addr64 { first } else { None },
            immediate: inst.imm as u32,
            target: *binder.target(),
            restrictions: Restrictions::of(binder.target()),
            site: binder.address,
        })
    }

    /// Finds `size` bytes from `word` on for each lane, and returns their space and the lanes that are in range.
    fn locate(
        &self,
        wave: &Wave,
        active: u64,
        word: usize,
        size: usize,
        addresses: &mut Addresses,
        monitor: &mut Monitor,
    ) -> Outcome<(Space, u64)> {
        let resource = Resource::read(wave, self.resource, &self.target);
        let shift = self.shift.uniform(wave) & 0xffff_ffff;
        let is_private = resource.base >> 40 == SCRATCH_BACKING >> 40;
        if is_private
            && self.target.has(Feature::PrivateBoundsCheckIgnoresOffset)
            && let Some(register) = self.offset_register
        {
            monitor.judge(check_base(wave, register, "private memory"))?;
        }
        let mut lanes = 0;
        for lane in lanes_of(active) {
            let value = |register: Option<usize>| register.map_or(0, |at| wave.vector(at)[lane]);
            let index =
                u64::from(value(self.index_register)) + if resource.adds_lane { lane as u64 } else { 0 };
            let offset =
                u64::from(value(self.offset_register).wrapping_add(self.immediate)) + 4 * word as u64;
            addresses[lane] = if let Some(register) = self.address_register {
                let [low, high] = [0, 1].map(|word| u64::from(value(Some(register + word))));
                (high << 32 | low).wrapping_add(resource.base + shift + offset)
            } else if resource.contains(index, self.index_register.is_some(), offset + size as u64, shift) {
                let address = resource.base + shift + resource.offset_of(index, offset);
                match if is_private { private_offset(wave, address, lane) } else { Ok(address) } {
                    Ok(address) => address,
                    Err(trap) => {
                        monitor.report(trap)?;
                        continue;
                    }
                }
            } else {
                continue;
            };
            lanes |= 1 << lane;
        }
        Ok((if is_private { Space::Private } else { Space::Global }, lanes))
    }

    /// Moves `size` bytes from `word` on. Lanes that are out of range get zeros.
    fn perform(
        &self,
        operation: Operation,
        active: u64,
        word: usize,
        size: usize,
        wave: &Wave,
        shared: &mut Shared,
    ) -> Outcome {
        let mut addresses = [0; MAX_LANES];
        let (space, lanes) = self.locate(wave, active, word, size, &mut addresses, &mut shared.monitor)?;
        for lane in lanes_of(active & !lanes) {
            shared.data[word..word + size.div_ceil(4)].iter_mut().for_each(|row| row[lane] = 0);
        }
        let request = Request { space, addresses: &addresses, lanes, size, word, site: self.site };
        self.restrictions.as_ref().map_or(Ok(()), |it| it.check(&request, wave, &mut shared.monitor))?;
        request.perform(operation, wave, shared)
    }
}

pub(super) fn bind(binder: &Binder) -> Option<Action> {
    if let Some(access) = formatted(binder.op()) {
        return bind_formatted(binder, access);
    }
    if controls_vector_cache(binder.op()) {
        return cache_control();
    }
    let registers = Registers::new(binder, binder.op())?;
    let addressing = Addressing::new(binder)?;
    // Each word is checked and swizzled by itself, but an atomic is all or nothing.
    let operation = registers.transfer.operation;
    let (size, pieces) = match operation {
        Operation::Atomic(atomic) => (atomic.size, 1),
        _ => (registers.transfer.size.min(4), registers.transfer.words()),
    };
    let status = if binder.inst.mem.tfe {
        binder.vector(binder.inst.dst[0]).map(|first| first + pieces)
    } else {
        None
    };
    action(move |wave, shared| {
        registers.stage(wave, shared);
        let active = registers.active_lanes(wave);
        let mut lines = 0;
        for word in 0..pieces {
            addressing.perform(operation, active, word, size, wave, shared)?;
            lines = lines.max(std::mem::take(&mut shared.traffic.lines));
        }
        shared.traffic.lines = lines;
        if let Some(register) = status {
            wave.write_vector(register, &[0; MAX_LANES], wave.exec());
        }
        registers.deliver(wave, shared)
    })
}

/// Loads and stores that convert an element, whose format is the resource's or a typed instruction's own.
fn bind_formatted(binder: &Binder, access: Formatted) -> Option<Action> {
    let inst = binder.inst;
    let target = *binder.target();
    let loads = access.direction == Direction::Load;
    let mask = (1 << access.components) - 1;
    let data = Components::new(binder, if loads { inst.dst[0] } else { inst.src[1] }, mask, access.portion)?;
    let addressing = Addressing::new(binder)?;
    let own_format = (target.format(inst.op) == Some(Format::Mtbuf)).then_some(inst.mem.format);
    action(move |wave, shared| {
        let element = match own_format {
            Some(format) => Element::encoded(format.into(), &target)?,
            None => Element::of_buffer(&wave.scalars[addressing.resource..], &target)?,
        };
        shared.traffic = Traffic::default();
        if let Some(element) = &element {
            for lane in lanes_of(if loads { 0 } else { wave.exec() }) {
                let words = element.encode(data.read(wave, lane, element));
                shared.data.iter_mut().zip(words).for_each(|(row, word)| row[lane] = word);
            }
            addressing.perform(access.direction.into(), wave.exec(), 0, element.size(), wave, shared)?;
        }
        for lane in lanes_of(if loads { wave.exec() } else { 0 }) {
            let words = [0, 1, 2, 3].map(|word| shared.data[word][lane]);
            data.write(wave, lane, element.map_or([0; 4], |element| element.decode(words)), element.as_ref());
        }
        Ok(())
    })
}
