//! Shows a request to the checks for races and for uninitialised values.

use super::{Operation, Request, Space};
use crate::check::{Sighting, Touch};
use crate::fault::Outcome;
use crate::lanes::lanes_of;
use crate::opcode::atomic::AtomicOperation;
use crate::semantics::shared::Shared;
use crate::store::Store;
use crate::wave::Wave;
use crate::written::{Source, Unset};

/// Where one lane's access goes.
#[derive(Clone, Copy)]
pub(crate) struct Place<'a> {
    pub store: &'a Store,
    pub offset: usize,
    /// The bytes from there to the end of the buffer, which a widened load may exceed.
    pub room: usize,
}

impl<'a> Place<'a> {
    /// In a memory whose end needs no watching, as nothing ever writes the bytes beyond it.
    pub fn whole(store: &'a Store, offset: usize) -> Self {
        Self { store, offset, room: usize::MAX }
    }

    /// The bits without a value in word `index` of a load of `size` bytes at `address`, and why they have none.
    #[inline]
    pub(crate) fn unset_in_word(
        self,
        space: Space,
        address: u64,
        size: usize,
        index: usize,
    ) -> Option<(u32, Source)> {
        let each = size.min(4);
        let inside = self.room.saturating_sub(4 * index);
        if inside < each {
            return Some((
                u32::MAX >> (32 - 8 * each) & u32::MAX << (8 * inside),
                Source::PastEnd(address, size),
            ));
        }
        let bits = self.store.written.as_ref()?.unset_bits(self.offset + 4 * index, each);
        let source = match space {
            Space::Lds => Source::Lds,
            Space::Private => Source::Private,
            Space::Global | Space::Gds => Source::Device(address + 4 * index as u64),
        };
        (bits != 0).then_some((bits, source))
    }
}

/// Moves one lane's uninitialised bits between `unset` and memory, as the request is about to move its data.
#[inline]
pub(super) fn carry_unset(
    request: &Request,
    operation: Operation,
    lane: usize,
    place: Place,
    unset: &mut Unset,
) {
    use AtomicOperation::*;
    let Request { space, size, word, .. } = *request;
    let is_global = space == Space::Global;
    let each = size.min(4);
    let found = |index| place.unset_in_word(space, request.addresses[lane], size, index);
    let note = |index: usize, bits| {
        place.store.written.iter().for_each(|it| it.note(place.offset + 4 * index, each, bits))
    };
    let is_unfit = is_global && unset.unfit_lanes >> lane & 1 != 0;
    for index in 0..size.div_ceil(4) {
        let sent = unset.rows[word + index][lane];
        let escapes = match operation {
            Operation::Load => {
                found(index)
                    .into_iter()
                    .for_each(|(bits, source)| unset.load(word + index, lane, each, bits, source));
                false
            }
            Operation::Store => {
                note(index, sent);
                is_unfit
            }
            Operation::Atomic(atomic) => {
                // Swaps and bitwise atomics also give a word, or a part of one, its first value.
                let computes =
                    !matches!(atomic.operation, Swap | CompareSwap | CompareFirstSwap | And | Or | MaskOr);
                let old = found(index).filter(|&(bits, _)| computes && bits == u32::MAX);
                let is_compare_swap = matches!(atomic.operation, CompareSwap | CompareFirstSwap);
                note(index, if is_compare_swap { 0 } else { old.map_or(sent, |_| u32::MAX) });
                unset.rows[word + index][lane] = 0;
                old.into_iter().for_each(|(bits, source)| unset.load(word + index, lane, each, bits, source));
                is_unfit && !is_compare_swap || is_global && old.is_some()
            }
        };
        if escapes {
            unset.escaped_lane.get_or_insert(lane);
        }
    }
}

impl Request<'_> {
    /// Comes before the access, as a store of the value that is there already is harmless.
    #[inline(never)]
    pub(crate) fn look_for_races(&self, operation: Operation, wave: &Wave, shared: &mut Shared) -> Outcome {
        let Shared { races: Some(races), memory, lds, data, monitor, .. } = shared else { return Ok(()) };
        let Request { space, addresses, lanes, size, site, .. } = *self;
        if matches!(space, Space::Private | Space::Gds) {
            return Ok(());
        }
        let each = size.min(4);
        let stored = |lane: usize, word: usize| data[self.word + word][lane] & u32::MAX >> (32 - 8 * each);
        let keeps_value = |lane: usize, word: usize| {
            let address = addresses[lane].wrapping_add(4 * word as u64);
            let place = match space {
                Space::Lds => (address.saturating_add(each as u64) <= lds.len() as u64)
                    .then_some((&*lds, address as usize)),
                _ => memory.region_at(address).and_then(|it| Some((&it.store, it.locate(address, each, 1)?))),
            };
            place.is_none_or(|(store, offset)| store.read(offset, each) == stored(lane, word))
        };
        // This is how instrumented code makes an atomic load of LDS.
        let only_reads = matches!(operation, Operation::Atomic(atomic) if atomic.operation == AtomicOperation::Xor)
            && lanes_of(lanes).all(|lane| (0..size / 4).all(|word| stored(lane, word) == 0));
        let sighting = Sighting {
            wave: wave.index,
            clock: wave.time,
            site,
            is_lds: space == Space::Lds,
            touch: if only_reads { Touch::Read } else { operation.touch() },
            addresses,
            lanes,
            size,
            keeps_value: &keeps_value,
            stored: &stored,
        };
        races.check(&sighting, memory, monitor)
    }
}
