//! Instructions of the local and global data shares, including those that only use the crossbar.

use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Op};

use super::access::Transfer;
use super::action::{Action, action, effect, nothing};
use super::atomic::Atomic;
use super::binder::Binder;
use super::cross_lane::Shuffle;
use super::request::{Addresses, Operation, Request, Space};
use super::restrictions::{Restrictions, check_base};
use super::transpose::Transposition;
use super::wave_sync;
use crate::bits::{low_bits, sign_extend};
use crate::lanes::{Lanes, MAX_LANES, lanes_of};
use crate::opcode::memory::{LdsAddressing, lds_addressing};
use crate::wave::M0;

pub(super) fn bind(binder: &Binder) -> Option<Action> {
    let inst = binder.inst;
    if let Some((transposition, plain)) = Transposition::of(inst.op) {
        return load_transposed(binder, transposition, Transfer::of(binder, plain)?);
    }
    match inst.op {
        DS_GWS_BARRIER
        | DS_GWS_INIT
        | DS_GWS_SEMA_BR
        | DS_GWS_SEMA_P
        | DS_GWS_SEMA_RELEASE_ALL
        | DS_GWS_SEMA_V => wave_sync::bind(binder),
        DS_NOP => nothing(),
        DS_SWIZZLE_B32 => {
            let source = binder.vector(inst.src[0])?;
            let destination = binder.vector(inst.dst[0])?;
            let shuffle = Shuffle::new(|lane| Some(swizzled(lane, inst.imm as u16 as usize)));
            effect(move |wave| shuffle.apply(wave, source, destination))
        }
        DS_PERMUTE_B32 | DS_BPERMUTE_B32 | DS_BPERMUTE_FI_B32 => permute(binder),
        DS_APPEND => counter(binder, DS_ADD_U32),
        DS_CONSUME => counter(binder, DS_SUB_U32),
        DS_READ_B64_TR_B16 => access(binder, Transfer::of(binder, DS_LOAD_B64)?, Some(16)),
        DS_READ_B64_TR_B8 => access(binder, Transfer::of(binder, DS_LOAD_B64)?, Some(8)),
        DS_READ_B64_TR_B4 => access(binder, Transfer::of(binder, DS_LOAD_B64)?, Some(4)),
        op if lds_addressing(op) == LdsAddressing::DataInMemory => between_words(binder),
        op => access(binder, Transfer::of(binder, op)?, None),
    }
}

fn space(binder: &Binder) -> Space {
    if binder.inst.mem.gds { Space::Gds } else { Space::Lds }
}

/// An atomic whose data is another word of the same memory, at a distance that the offset or the
/// address's high bits give.
fn between_words(binder: &Binder) -> Option<Action> {
    const ADDRESS_BITS: u32 = 17;
    let atomic = Atomic::of(binder.op())?;
    let base = binder.vector(binder.inst.src[0])?;
    let space = space(binder);
    let offset = binder.inst.imm as u32;
    let site = binder.address;
    action(move |wave, shared| {
        let mut targets = [0u64; MAX_LANES];
        let mut sources = [0; MAX_LANES];
        for (lane, &address) in wave.vector(base).iter().enumerate() {
            let (address, words) = match offset >> 15 & 1 {
                0 => (address, offset),
                _ => (address % (1 << ADDRESS_BITS), address >> ADDRESS_BITS),
            };
            targets[lane] = address.into();
            sources[lane] = targets[lane].wrapping_add_signed(4 * sign_extend(words.into(), 15));
        }
        for (addresses, operation) in [(&sources, Operation::Load), (&targets, Operation::Atomic(atomic))] {
            Request { space, addresses, lanes: wave.exec(), size: atomic.size, word: 0, site }
                .perform(operation, wave, shared)?;
        }
        Ok(())
    })
}

/// Hardware drops a store outside LDS, and on gfx1250 Triton masks a lane by giving it the largest signed address.
fn masked_lanes(addresses: &Addresses) -> u64 {
    let is_masked = |lane: &usize| addresses[*lane].wrapping_sub(i32::MAX as u64) <= u16::MAX.into();
    (0..MAX_LANES).filter(is_masked).map(|lane| 1 << lane).sum()
}

/// `transposed` is the size in bits of the elements that a transposing load moves between lanes.
fn access(binder: &Binder, transfer: Transfer, transposed: Option<usize>) -> Option<Action> {
    let inst = binder.inst;
    let addressing = lds_addressing(inst.op);
    let site = binder.address;
    let size = transfer.size;
    let words = transfer.words();
    let offsets: Vec<u32> = if matches!(addressing, LdsAddressing::Pair | LdsAddressing::WidePair) {
        let unit = size as u32 * if addressing == LdsAddressing::WidePair { 64 } else { 1 };
        vec![(inst.imm as u32 & 0xff) * unit, (inst.imm as u32 >> 8 & 0xff) * unit]
    } else {
        vec![inst.imm as u32 & 0xffff]
    };
    let base = if addressing == LdsAddressing::ByLane { None } else { Some(binder.vector(inst.src[0])?) };
    let stored = [1, 2].map(|index| binder.vector(inst.src[index]));
    let loaded = binder.vector(inst.dst[0]);
    let space = space(binder);
    let restrictions = if offsets.len() > 1 {
        Restrictions::of_pair(binder.target())
    } else {
        Restrictions::of(binder.target())
    };
    let checked_base = if binder.has(Feature::LdsBoundsCheckIgnoresOffset) { base } else { None };
    let has_masking_address =
        binder.has(Feature::Gfx1250Insts) && matches!(transfer.operation, Operation::Store);
    let is_one_lane = space == Space::Gds && binder.has(Feature::GdsUsesFirstLane);
    action(move |wave, shared| {
        if let Some(register) = checked_base {
            shared.monitor.judge(check_base(wave, register, "LDS"))?;
        }
        let lanes = if is_one_lane { wave.exec() & wave.exec().wrapping_neg() } else { wave.exec() };
        for (register, data) in stored.iter().zip(shared.data.chunks_mut(words)) {
            if let Some(register) = register {
                transfer.stage(wave, *register, words, data);
            }
        }
        for (piece, &offset) in offsets.iter().enumerate() {
            let mut addresses = [0; MAX_LANES];
            match base {
                Some(register) => {
                    let bases = addresses.iter_mut().zip(wave.vector(register));
                    bases.for_each(|(address, base)| *address = base.wrapping_add(offset).into());
                }
                None => {
                    let first = u64::from((wave.scalars[M0] & 0xffff) + offset);
                    addresses = std::array::from_fn(|lane| first + 4 * lane as u64);
                }
            }
            let lanes = if has_masking_address { lanes & !masked_lanes(&addresses) } else { lanes };
            let request = Request { space, addresses: &addresses, lanes, size, word: piece * words, site };
            restrictions.as_ref().map_or(Ok(()), |it| it.check(&request, wave, &mut shared.monitor))?;
            request.perform(transfer.operation, wave, shared)?;
        }
        if let Some(bits) = transposed {
            transpose(&mut shared.data, 16, bits, 64 / bits);
        }
        if let Some(register) = loaded {
            for (piece, data) in shared.data.chunks_mut(words).take(offsets.len()).enumerate() {
                transfer.deliver(wave, register + piece * words, data);
            }
        }
        Ok(())
    })
}

/// On gfx1250 every lane takes part, whatever `exec` holds, unless that is none.
fn load_transposed(binder: &Binder, transposition: Transposition, transfer: Transfer) -> Option<Action> {
    let base = binder.vector(binder.inst.src[0])?;
    let destination = binder.vector(binder.inst.dst[0])?;
    let offset = binder.inst.imm as u32 & 0xffff;
    let site = binder.address;
    action(move |wave, shared| {
        let lanes = if wave.exec() == 0 { 0 } else { wave.all_lanes() };
        let addresses = wave.copy_of(base).map(|base| base.wrapping_add(offset).into());
        Request { space: Space::Lds, addresses: &addresses, lanes, size: transfer.size, word: 0, site }
            .perform(Operation::Load, wave, shared)?;
        transposition.apply(&mut shared.data);
        for (word, row) in shared.data.iter().take(transfer.words()).enumerate() {
            wave.write_vector(destination + word, row, lanes);
        }
        Ok(())
    })
}

/// Each group of `columns` lanes holds a matrix row by row, `count` elements of `bits` bits in a lane.
/// Afterwards each lane holds a column.
fn transpose(data: &mut [Lanes; 4], columns: usize, bits: usize, count: usize) {
    let rows = std::mem::replace(data, [[0; MAX_LANES]; 4]);
    for row in 0..count {
        for (lane, word) in data[row * bits / 32].iter_mut().enumerate() {
            let position = row * columns + lane % columns;
            let from_lane = lane - lane % columns + position / count;
            let from_bit = position % count * bits;
            let element = rows[from_bit / 32][from_lane] >> (from_bit % 32) & low_bits(bits as u32) as u32;
            *word |= element << (row * bits % 32);
        }
    }
}

/// The lane that `lane` reads under `ds_swizzle_b32`'s pattern.
fn swizzled(lane: usize, pattern: usize) -> usize {
    let group = lane & !31;
    let own = lane % 32;
    let [mask, middle, top] = [0, 5, 10].map(|at| pattern >> at & 31);
    group
        + match pattern {
            // A butterfly of a fast Fourier transform.
            0xe000.. => ((own as u8).reverse_bits() as usize >> 3 >> mask.count_ones()) | own & mask,
            0xc000.. => {
                own & mask | (if top & 1 == 0 { own + middle } else { own + 32 - middle } % 32) & !mask
            }
            0x8000.. => own & !3 | pattern >> (own % 4 * 2) & 3,
            _ => (own & mask | middle) ^ top,
        }
}

fn permute(binder: &Binder) -> Option<Action> {
    let inst = binder.inst;
    let selector = binder.vector(inst.src[0])?;
    let source = binder.vector(inst.src[1])?;
    let destination = binder.vector(inst.dst[0])?;
    let offset = inst.imm as u32 & 0xffff;
    // gfx10 and gfx11 run a wave64 as two halves that cannot reach each other.
    let halved = binder.has(Feature::BpermuteWithinHalfWave);
    let reach = if halved { 32 } else { binder.target().wave_size() as usize };
    let pushes = inst.op == DS_PERMUTE_B32;
    let fetches_inactive = inst.op == DS_BPERMUTE_FI_B32;
    effect(move |wave| {
        let mut values = [0; MAX_LANES];
        let active = wave.exec();
        let selectors = wave.vector(selector);
        let data = wave.vector(source);
        for lane in lanes_of(active) {
            let other =
                lane & !(reach - 1) | (selectors[lane].wrapping_add(offset) as usize / 4) & (reach - 1);
            if pushes {
                values[other] = data[lane];
            } else if fetches_inactive || active >> other & 1 != 0 {
                values[lane] = data[other];
            }
        }
        wave.write_vector(destination, &values, active);
    })
}

/// Moves a counter by the number of active lanes, all of which get its old value.
fn counter(binder: &Binder, atomic: Op) -> Option<Action> {
    let operation = Operation::Atomic(Atomic::of(atomic)?);
    let destination = binder.vector(binder.inst.dst[0])?;
    let offset = binder.inst.imm as u32;
    let site = binder.address;
    let space = space(binder);
    action(move |wave, shared| {
        let base = if space == Space::Gds { 0 } else { wave.scalars[M0] & 0xffff };
        let addresses = [u64::from(base + (offset & 0xffff)); MAX_LANES];
        shared.data[0][0] = wave.exec().count_ones();
        Request { space, addresses: &addresses, lanes: u64::from(wave.exec() != 0), size: 4, word: 0, site }
            .perform(operation, wave, shared)?;
        wave.write_vector(destination, &[shared.data[0][0]; MAX_LANES], wave.exec());
        Ok(())
    })
}
