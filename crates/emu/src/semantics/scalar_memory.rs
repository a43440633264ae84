//! Scalar loads, stores and atomics, with the check that the scalar cache would not be stale.

use wavesmith_isa::op::*;
use wavesmith_isa::{CachePolicy, Feature};

use super::access::Transfer;
use super::action::{Action, action, effect, nothing};
use super::binder::Binder;
use super::operand::{Source, scalar_slot};
use super::request::{Operation, Place, Request, Space};
use super::resource::Resource;
use super::shared::Shared;
use crate::catalog::Check;
use crate::fault::Outcome;
use crate::lanes::MAX_LANES;

use crate::opcode::memory::is_scalar_cache_hint;

use crate::wave::Wave;

const WIDEST_LOAD_WORDS: usize = 16;

pub(super) fn bind(binder: &Binder, through_resource: bool) -> Option<Action> {
    let inst = binder.inst;
    if matches!(inst.op, S_DCACHE_INV | S_DCACHE_INV_VOL) {
        return effect(|wave| wave.invalidated_scalar_cache = true);
    }
    if is_scalar_cache_hint(inst.op) {
        return nothing();
    }
    if matches!(inst.op, S_MEMTIME | S_MEMREALTIME) {
        let destination = scalar_slot(inst.dst[0])?;
        return effect(move |wave| wave.set_scalar(destination, true, wave.time));
    }
    let transfer = Transfer::of(binder, inst.op)?;
    // gfx7's literal counts words.
    let shift = if inst.src[3].is_literal() { Source::Constant(4 * inst.literal) } else { binder.bits(3)? };
    let base = scalar_slot(inst.src[2])?;
    let offset = i64::from(inst.imm);
    let target = *binder.target();
    let size = transfer.size;
    let scale = if inst.mem.scale_offset { size as u64 } else { 1 };
    // The address, without the low bits that hardware ignores, and how many bytes are in range there.
    let locate = move |wave: &Wave| {
        let offset = ((shift.uniform(wave) & 0xffff_ffff) * scale).wrapping_add_signed(offset);
        let (start, limit) = if through_resource {
            let resource = Resource::read(wave, base, &target);
            (resource.base, resource.records.saturating_mul(resource.stride.max(1)).saturating_sub(offset))
        } else {
            (wave.pair(base), u64::MAX)
        };
        let each = size.min(4);
        (start.wrapping_add(offset) & !(each as u64 - 1), limit.min(size as u64) as usize / each * each)
    };
    let site = binder.address;
    let destination = scalar_slot(inst.dst[0]);
    if let Operation::Load = transfer.operation {
        let destination = destination?;
        let coherent =
            if binder.has(Feature::ScopedCachePolicy) { CachePolicy::SCOPE } else { CachePolicy::GLC };
        let bypasses_cache = inst.mem.cache.intersects(coherent);
        return action(move |wave, shared| {
            let (address, size) = locate(wave);
            let mut words = [0; WIDEST_LOAD_WORDS];
            if size > 0 {
                if shared.races.is_some() {
                    let addresses = [address; MAX_LANES];
                    let request = Request {
                        space: Space::Global,
                        addresses: &addresses,
                        lanes: 1,
                        size,
                        word: 0,
                        site,
                    };
                    request.look_for_races(Operation::Load, wave, shared)?;
                }
                // A race explains more than the stale value that comes of it.
                let is_racing = shared.races.as_ref().is_some_and(|races| !races.doubts.is_empty());
                let fresh = bypasses_cache || wave.invalidated_scalar_cache || is_racing;
                load(shared, address, size, fresh, &mut words)?;
            }
            words[0] = transfer.extend(words[0]);
            wave.scalars[destination..][..transfer.words()].copy_from_slice(&words[..transfer.words()]);
            Ok(())
        });
    }
    let data = scalar_slot(inst.src[1])?;
    let count = usize::from(inst.src[1].len);

    action(move |wave, shared| {
        let (address, in_range) = locate(wave);
        for (row, &word) in shared.data.iter_mut().zip(&wave.scalars[data..data + count]) {
            row[0] = word;
        }
        let addresses = [address; MAX_LANES];
        let lanes = u64::from(in_range == size);
        Request { space: Space::Global, addresses: &addresses, lanes, size, word: 0, site }.perform(
            transfer.operation,
            wave,
            shared,
        )?;
        for (index, row) in shared.data.iter().take(transfer.words()).enumerate() {
            if let Some(destination) = destination {
                wave.scalars[destination + index] = row[0];
            }
        }
        Ok(())
    })
}

fn load(shared: &mut Shared, address: u64, size: usize, fresh: bool, words: &mut [u32]) -> Outcome {
    let Shared { memory, monitor, unset, .. } = shared;
    // An aligned load cannot cross a page, and so compilers widen it to a size that exists.
    let block = size.next_power_of_two() as u64;
    let place = memory.region_at(address).and_then(|it| Some((it, it.locate(address, size, block)?)));
    let Some((region, start)) = place else {
        return monitor.report(memory.refusal("a scalar load", address, size));
    };
    let place = Place { store: &region.store, offset: start, room: (region.end() - address) as usize };
    if region.store.written.is_some() || place.room < size {
        for index in 0..size.div_ceil(4) {
            if let Some((bits, source)) = place.unset_in_word(Space::Global, address, size, index) {
                unset.load(0, index, size.min(4), bits, source);
            }
        }
    }
    for (word, offset) in words.iter_mut().zip((start..start + size).step_by(4)) {
        if !fresh && let Some(writer) = region.writer(offset) {
            let name = &region.name;
            let offset = offset - region.lead;
            let message = format!(
                "a scalar load reads offset {offset} of {name}, which this dispatch has written; \
                 the scalar cache does not see vector stores"
            );
            monitor.report_after(Check::StaleScalarLoad, message, writer)?;
        }
        *word = region.store.read(offset, size.min(4));
    }
    Ok(())
}
