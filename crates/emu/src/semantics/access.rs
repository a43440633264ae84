//! The way of a memory instruction's data between its registers and a [`Request`].

use wavesmith_isa::Op;

use super::atomic::Atomic;
use super::binder::Binder;
use super::part::Field;
use super::request::{Operation, Request, Space};
use super::shared::{Shared, Traffic};
use crate::bits::sign_extend;
use crate::check::Footprint;
use crate::class::fills_lds;
use crate::fault::Outcome;
use crate::lanes::{Lanes, lanes_of};
use crate::opcode::memory::plain_move;
use crate::simd::widest;
use crate::wave::{M0, Wave};

/// An operation with the shape of its data.
#[derive(Clone, Copy)]
pub(super) struct Transfer {
    pub operation: Operation,
    pub size: usize,
    signed: bool,
    /// The part of the register that holds the data.
    field: Field,
    /// With SRAM error correction, a load cannot write half a register.
    clears_rest: bool,
}

impl Transfer {
    /// `None` unless `op` is a plain load, a plain store or an atomic.
    pub fn of(binder: &Binder, op: Op) -> Option<Self> {
        if let Some(atomic) = Atomic::of(op) {
            let operation = Operation::Atomic(atomic);
            return Some(Self {
                operation,
                size: atomic.size,
                signed: false,
                field: Field::WHOLE,
                clears_rest: false,
            });
        }
        let plain = plain_move(op)?;
        Some(Self {
            operation: plain.direction.into(),
            size: plain.data.bytes(),
            signed: plain.data.is_signed(),
            field: Field::of(plain.portion),
            clears_rest: binder.target().sramecc().may_be_on(),
        })
    }

    #[inline]
    pub fn words(&self) -> usize {
        self.size.div_ceil(4)
    }

    /// Copies the data of a store or an atomic from `count` registers.
    pub fn stage(&self, wave: &Wave, register: usize, count: usize, data: &mut [Lanes]) {
        for (index, row) in data.iter_mut().take(count).enumerate() {
            row[..wave.lanes].copy_from_slice(wave.vector(register + index));
            if self.field.shift != 0 {
                row.iter_mut().for_each(|word| *word >>= self.field.shift);
            }
        }
    }

    pub fn extend(&self, value: u32) -> u32 {
        if self.signed { sign_extend(value.into(), 8 * self.size as u32) as u32 } else { value }
    }

    /// Writes loaded data to the active lanes.
    #[inline]
    pub fn deliver(&self, wave: &mut Wave, register: usize, data: &mut [Lanes]) {
        if self.size < 4 {
            let field = u32::MAX >> (32 - self.field.bits) << self.field.shift;
            let kept = if self.clears_rest { 0 } else { !field };
            for (word, old) in data[0].iter_mut().zip(wave.vector(register)) {
                *word = self.extend(*word) << self.field.shift & field | old & kept;
            }
        }
        widest(
            #[inline(always)]
            || {
                for (index, row) in data.iter().take(self.words()).enumerate() {
                    wave.write_vector(register + index, row, wave.exec());
                }
            },
        );
    }
}

/// Where a load to LDS puts its data: lane after lane, from `m0` on.
#[derive(Clone, Copy)]
struct LdsDestination {
    offset: i32,
    /// The bytes that each lane writes.
    size: usize,
    /// All the LDS that a workgroup could have on this chip.
    capacity: u64,
}

impl LdsDestination {
    fn address(&self, wave: &Wave, lane: usize) -> u64 {
        const ADDRESS_BITS: u32 = (1 << 18) - 1;
        let first = (wave.scalars[M0] & ADDRESS_BITS).wrapping_add_signed(self.offset);
        u64::from(first) + (lane * self.size.next_power_of_two()) as u64
    }

    /// Hardware turns off the lanes that would write outside LDS, and Triton masks loads that way. A lane
    /// that only misses the allocation is more likely a mistake, so it is left to the bounds check.
    fn active_lanes(&self, wave: &Wave) -> u64 {
        let is_inside = |&lane: &usize| self.address(wave, lane) + self.size as u64 <= self.capacity;
        lanes_of(wave.exec()).filter(is_inside).map(|lane| 1 << lane).sum()
    }

    fn write(&self, wave: &Wave, shared: &mut Shared, site: u64) -> Outcome {
        let addresses = std::array::from_fn(|lane| self.address(wave, lane));
        let lanes = self.active_lanes(wave);
        let request =
            Request { space: Space::Lds, addresses: &addresses, lanes, size: self.size, word: 0, site };
        request.perform(Operation::Store, wave, shared)?;
        let fill = Footprint::new(wave, &addresses, lanes, self.size, site);
        shared.lds_watch.begin_fill(&fill, &mut shared.monitor)
    }
}

/// The registers of a load, store or atomic in the flat, global, scratch and buffer encodings.
pub(super) struct Registers {
    pub transfer: Transfer,
    stored: Option<(usize, usize)>,
    loaded: Option<usize>,
    to_lds: Option<LdsDestination>,
    pub site: u64,
}

impl Registers {
    pub fn new(binder: &Binder, op: Op) -> Option<Self> {
        let inst = binder.inst;
        let transfer = Transfer::of(binder, op)?;
        let to_lds = fills_lds(inst).then(|| LdsDestination {
            offset: inst.imm,
            size: transfer.size.max(4),
            capacity: binder.target().lds_size().into(),
        });
        let stored = binder.vector(inst.src[1]).map(|register| (register, inst.src[1].len.into()));
        let loaded = binder.vector(inst.dst[0]);
        let is_whole = match transfer.operation {
            Operation::Load => {
                to_lds.is_some()
                    || usize::from(inst.dst[0].len) == transfer.words() + usize::from(inst.mem.tfe)
            }
            _ => to_lds.is_none() && stored.is_some() && !inst.mem.tfe,
        };
        is_whole.then_some(Self { transfer, stored, loaded, to_lds, site: binder.address })
    }

    #[inline]
    pub fn active_lanes(&self, wave: &Wave) -> u64 {
        self.to_lds.map_or(wave.exec(), |destination| destination.active_lanes(wave))
    }

    pub fn stage(&self, wave: &Wave, shared: &mut Shared) {
        shared.traffic = Traffic::default();
        if let Some((register, count)) = self.stored {
            self.transfer.stage(wave, register, count, &mut shared.data);
        }
    }

    pub fn deliver(&self, wave: &mut Wave, shared: &mut Shared) -> Outcome {
        match (self.to_lds, self.loaded) {
            (Some(destination), _) => {
                shared.data[0].iter_mut().for_each(|word| *word = self.transfer.extend(*word));
                return destination.write(wave, shared, self.site);
            }
            (None, Some(register)) => self.transfer.deliver(wave, register, &mut shared.data),
            (None, None) => {}
        }
        Ok(())
    }
}
