//! Finds the stores that carry on where another ends, as the parts of one copied struct do.
//!
//! Padding never starts an object, but `alignas(32)` or a union can make it fill a whole part.

use std::collections::VecDeque;

use rustc_hash::FxHashSet;
use wavesmith_isa::Inst;

use crate::opcode::kind::kind;
use crate::opcode::memory::{Direction, plain_move};
use crate::span::STORED;

/// Compilers cut a copy into parts of this size, and a rest.
const PART_BYTES: usize = 16;
/// The parts may come in any order, but at most this many stores apart.
const NEIGHBOURS: usize = 32;

fn stored_bytes(inst: &Inst) -> Option<usize> {
    plain_move(inst.op).filter(|plain| plain.direction == Direction::Store).map(|plain| plain.data.bytes())
}

fn continues(later: &Inst, earlier: &Inst) -> bool {
    let mut addressing = (0..later.src.len()).filter(|&operand| operand != usize::from(STORED));
    stored_bytes(earlier) == Some(PART_BYTES)
        && later.imm.checked_sub(earlier.imm) == Some(PART_BYTES as i32)
        && later.mem.cache == earlier.mem.cache
        && addressing.all(|operand| later.src[operand] == earlier.src[operand])
}

/// The addresses of those stores in a program's listing.
pub(crate) fn later_parts(listing: impl Iterator<Item = (u64, Inst)>) -> FxHashSet<u64> {
    let mut parts = FxHashSet::default();
    let mut recent = VecDeque::new();
    for (address, inst) in listing {
        if kind(inst.op).is_branch() {
            recent.clear();
        } else if stored_bytes(&inst).is_some() {
            for (other_address, other) in &recent {
                parts.extend(continues(&inst, other).then_some(address));
                parts.extend(continues(other, &inst).then_some(*other_address));
            }
            recent.truncate(NEIGHBOURS);
            recent.push_front((address, inst));
        }
    }
    parts
}
