//! Buffer instructions: addressing through a resource, with its range check and swizzle.

use wavesmith_isa::Generation;

use super::access::{Operation, Registers, Request, Space};
use super::global::cache_control;
use super::operand::scalar_slot;
use super::restrictions::{Restrictions, check_base};
use super::{Action, Binder, action};
use crate::fault::{FaultKind, Outcome, Trap};
use crate::memory::SCRATCH_BACKING;
use crate::wave::{MAX_LANES, Wave, lanes_of};

/// A buffer resource, as four SGPRs hold it.
pub(super) struct Resource {
    pub base: u64,
    pub stride: u64,
    pub records: u64,
    /// The bytes that stay together under swizzling, if it is on.
    swizzle: Option<u64>,
    /// How many records are interleaved.
    index_stride: u64,
    adds_lane: bool,
    /// From gfx10 on, the kind of range check.
    check: Option<u32>,
    generation: Generation,
}

impl Resource {
    pub fn read(wave: &Wave, slot: usize, generation: Generation) -> Self {
        let (high, flags) = (wave.scalars[slot + 1], wave.scalars[slot + 3]);
        let swizzle = match high >> 30 {
            3 if generation >= Generation::Gfx11 => Some(16),
            1 if generation >= Generation::Gfx11 => Some(4),
            2 | 3 if generation < Generation::Gfx9 => Some(2 << (flags >> 19 & 3)),
            2 | 3 => Some(4),
            _ => None,
        };
        Self {
            base: wave.pair(slot) & ((1 << 48) - 1),
            stride: (high >> 16 & 0x3fff).into(),
            records: wave.scalars[slot + 2].into(),
            swizzle,
            index_stride: 8 << (flags >> 21 & 3),
            adds_lane: flags >> 23 & 1 != 0,
            check: (generation >= Generation::Gfx10).then_some(flags >> 28 & 3),
            generation,
        }
    }

    /// Whether the bytes up to `end` of record `index` exist. `shift` is the scalar offset.
    fn contains(&self, index: u64, indexed: bool, end: u64, shift: u64) -> bool {
        let in_record = index < self.records && end <= self.stride;
        match self.check {
            None if self.adds_lane && !indexed => true,
            // gfx8 counts bytes unless it swizzles, and earlier chips count records even with no index.
            None if self.generation == Generation::Gfx8 && self.swizzle.is_none() => {
                index * self.stride + end + shift <= self.records
            }
            None if (indexed || self.generation < Generation::Gfx8) && self.stride != 0 => {
                index < self.records
            }
            Some(0) => in_record,
            Some(1) => index < self.records,
            Some(2) => self.records != 0,
            Some(_) if self.swizzle.is_some() && self.stride != 0 => in_record,
            _ => end + shift <= self.records,
        }
    }

    fn offset_of(&self, index: u64, offset: u64) -> u64 {
        let Some(element) = self.swizzle else { return index * self.stride + offset };
        let group = index / self.index_stride * self.stride + offset / element * element;
        group * self.index_stride + index % self.index_stride * element + offset % element
    }
}

/// Undoes the swizzle of an address in scratch memory, which must lie in the lane's own part.
fn private_offset(wave: &Wave, address: u64, lane: usize) -> Outcome<u64> {
    let (relative, lanes) = (address.wrapping_sub(wave.scratch_base) as i64, wave.lanes as i64);
    if (relative >> 2).rem_euclid(lanes) != lane as i64 {
        let message = format!("the scratch address {address:#x} belongs to another lane");
        return Err(Trap::new(FaultKind::BadAccess, message).in_lane(lane));
    }
    Ok(((relative >> 2).div_euclid(lanes) * 4 + (relative & 3)) as u64)
}

pub(super) fn bind(binder: &Binder) -> Option<Action> {
    let (inst, name) = (binder.inst, binder.name.strip_prefix("buffer_")?);
    if name.contains("inv") || name.starts_with("wb") {
        return cache_control();
    }
    let registers = Registers::new(binder, name).filter(|_| !inst.mem.tfe)?;
    let (resource, shift) = (scalar_slot(inst.src[2])?, binder.bits(3)?);
    let first = binder.vector(inst.src[0]);
    let index_register = first.filter(|_| inst.mem.idxen);
    let offset_register = first.filter(|_| inst.mem.offen).map(|first| first + usize::from(inst.mem.idxen));
    let address_register = first.filter(|_| inst.mem.addr64);
    let restrictions = Restrictions::of(binder.target());
    let (immediate, generation) = (inst.imm as u32, binder.target().generation());
    // Each word is checked and swizzled by itself, but an atomic is all or nothing.
    let operation = registers.transfer.operation;
    let (size, pieces) = match operation {
        Operation::Atomic(atomic) => (atomic.size, 1),
        _ => (registers.transfer.size.min(4), registers.transfer.words()),
    };
    action(move |wave, shared| {
        let (resource, shift) =
            (Resource::read(wave, resource, generation), shift.uniform(wave) & 0xffff_ffff);
        let space = if resource.base >> 40 == SCRATCH_BACKING >> 40 { Space::Private } else { Space::Global };
        let value =
            |wave: &Wave, register: Option<usize>, lane| register.map_or(0, |at| wave.vector(at)[lane]);
        if let Some(register) =
            offset_register.filter(|_| space == Space::Private && generation < Generation::Gfx9)
        {
            check_base(wave, register, "private memory")?;
        }
        registers.stage(wave, shared);
        let mut lines = 0;
        for word in 0..pieces {
            let (mut addresses, mut lanes) = ([0; MAX_LANES], 0);
            for lane in lanes_of(wave.exec()) {
                let index = u64::from(value(wave, index_register, lane))
                    + if resource.adds_lane { lane as u64 } else { 0 };
                let offset =
                    u64::from(value(wave, offset_register, lane).wrapping_add(immediate)) + 4 * word as u64;
                if let Some(register) = address_register {
                    let [low, high] = [0, 1].map(|word| u64::from(wave.vector(register + word)[lane]));
                    addresses[lane] = (high << 32 | low).wrapping_add(resource.base + shift + offset);
                    lanes |= 1 << lane;
                } else if resource.contains(index, index_register.is_some(), offset + size as u64, shift) {
                    let address = resource.base + shift + resource.offset_of(index, offset);
                    addresses[lane] =
                        if space == Space::Private { private_offset(wave, address, lane)? } else { address };
                    lanes |= 1 << lane;
                } else {
                    shared.data[word..word + size.div_ceil(4)].iter_mut().for_each(|row| row[lane] = 0);
                }
            }
            let request = Request { space, addresses: &addresses, lanes, size, word, site: registers.site };
            restrictions.as_ref().map_or(Ok(()), |it| it.check(&request, wave))?;
            request.perform(operation, wave, shared)?;
            lines = lines.max(std::mem::take(&mut shared.traffic.lines));
        }
        shared.traffic.lines = lines;
        registers.deliver(wave, shared)
    })
}
