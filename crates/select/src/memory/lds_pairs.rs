//! Merges two LDS accesses from one base into an instruction with two addresses.
//!
//! It runs as each access is emitted. A load merges into one of the last few, and a store takes in the one just
//! before it. [`Context::accesses`] forgets the candidates at whatever they must not
//! move across.

use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Op};
use wavesmith_mir::{Inst, Kind, Marks, Opd, Payload};

use crate::context::{Context, Insertion};

/// How many loads back a partner is looked for.
const LOAD_WINDOW: usize = 12;

/// An instruction with two addresses.
pub struct TwoAddresses {
    pub op: Op,
    pub offsets: Payload,
}

/// The instruction for elements of one or two `dwords` at two byte offsets, if it can hold those. Each offset has
/// eight bits, which count either elements or 64 of them.
pub fn two_addresses(is_load: bool, dwords: u32, offsets: [i32; 2]) -> Option<TwoAddresses> {
    let [plain, strided] = match (is_load, dwords) {
        (true, 1) => [DS_LOAD_2ADDR_B32, DS_LOAD_2ADDR_STRIDE64_B32],
        (true, _) => [DS_LOAD_2ADDR_B64, DS_LOAD_2ADDR_STRIDE64_B64],
        (false, 1) => [DS_STORE_2ADDR_B32, DS_STORE_2ADDR_STRIDE64_B32],
        (false, _) => [DS_STORE_2ADDR_B64, DS_STORE_2ADDR_STRIDE64_B64],
    };
    let with_step = |op: Op, step: i32| {
        let count = |offset: i32| if offset % step == 0 { u8::try_from(offset / step).ok() } else { None };
        let both = u16::from_le_bytes([count(offsets[0])?, count(offsets[1])?]);
        Some(TwoAddresses { op, offsets: Payload::Offset(both.into()) })
    };
    let element_bytes = 4 * dwords as i32;
    with_step(plain, element_bytes).or_else(|| with_step(strided, 64 * element_bytes))
}

fn pair(is_load: bool, dwords: u32, earlier: &Inst, later: &Inst) -> Option<TwoAddresses> {
    let are_alike = earlier.op == later.op && earlier.src[0] == later.src[0] && earlier.alias == later.alias;
    if !are_alike || earlier.offset() == later.offset() {
        return None;
    }
    two_addresses(is_load, dwords, [earlier.offset(), later.offset()])
}

/// The last instruction, if it is one of `ops` and may be merged.
fn candidate(cx: &Context<'_>, ops: [Op; 2]) -> Option<Inst> {
    let [.., before, last] = &cx.mir.code.insts[..] else { return None };
    let is_volatile_load = last.has(Marks::EFFECT) && last.dst[0].is_some();
    let may_merge = ops.contains(&last.op)
        && !is_volatile_load
        && !cx.has(Feature::LdsBoundsCheckIgnoresOffset)
        // The instruction no longer says how its address is aligned.
        && !cx.has(Feature::AlignedLdsPairs)
        && !last.has(Marks::ORDERED | Marks::GDS)
        && !before.has(Marks::GLUED);
    may_merge.then_some(*last)
}

fn may_access_lds(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Lds | Kind::Flat)
}

/// Merges the load that was just emitted into an earlier one, if it can.
pub fn merge_last_load(cx: &mut Context<'_>) {
    if may_access_lds(cx.mir.last()) {
        cx.accesses.lds_store = None;
    }
    let Some(later) = candidate(cx, [DS_LOAD_B32, DS_LOAD_B64]) else { return };
    let dwords = later.dst[0].len();
    let mut recent = cx.accesses.lds_loads.iter().enumerate().rev().take(LOAD_WINDOW);
    let partner = recent.find_map(|(index, &position)| {
        Some((index, pair(true, dwords, &cx.mir.code.insts[position], &later)?))
    });
    let Some((index, merged)) = partner else {
        return cx.accesses.lds_loads.push(cx.mir.position() - 1);
    };
    let position = cx.accesses.lds_loads.remove(index);
    let both = cx.mir.vgpr(2 * dwords);
    let earlier = &mut cx.mir.code.insts[position];
    let first_copy = Inst::copy(earlier.dst[0], both.part(0, dwords)).at(earlier.loc);
    earlier.op = merged.op;
    earlier.payload = merged.offsets;
    earlier.dst[0] = both;
    cx.insertions.push(Insertion { before: position as u32 + 1, inst: first_copy });
    *cx.mir.last() = Inst::copy(later.dst[0], both.part(dwords, dwords)).at(later.loc);
}

/// Merges the previous LDS store into the one that was just emitted, if it can.
pub fn merge_last_store(cx: &mut Context<'_>) {
    if !may_access_lds(cx.mir.last()) {
        return;
    }
    let previous = cx.accesses.lds_store;
    cx.accesses.forget_lds();
    let Some(later) = candidate(cx, [DS_STORE_B32, DS_STORE_B64]) else { return };
    let [address, later_data, ..] = later.src;
    if let Some(position) = previous
        && let earlier = cx.mir.code.insts[position]
        && let Some(merged) = pair(false, later_data.len(), &earlier, &later)
    {
        cx.mir.code.insts[position] = Inst::pseudo(Kind::Dead, Opd::NONE, &[]);
        let src = [address, earlier.src[1], later_data, Opd::NONE];
        *cx.mir.last() = Inst { op: merged.op, payload: merged.offsets, src, ..later };
    } else {
        cx.accesses.lds_store = Some(cx.mir.position() - 1);
    }
}
