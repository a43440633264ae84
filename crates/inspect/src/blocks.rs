//! Decodes a function, and divides it into basic blocks.

use std::ops::Range;

use wavesmith_isa::{Flags, Immediate, Inst, Role, Target, decode, op};

pub const WORD: usize = 4;

pub struct Decoded {
    pub offset: usize,
    /// None for a word that starts no instruction.
    pub inst: Option<Inst>,
    /// The offset that it branches to.
    pub branches_to: Option<usize>,
}

impl Decoded {
    fn falls_through(&self) -> bool {
        let stops =
            |inst: Inst| inst.op.is(Flags::ENDS_PROGRAM) || matches!(inst.op, op::S_BRANCH | op::S_SETPC_B64);
        !self.inst.is_some_and(stops)
    }
}

pub struct Block {
    pub lines: Range<usize>,
    pub successors: Vec<usize>,
}

pub fn decode_all(code: &[u8], target: &Target) -> Vec<Decoded> {
    let mut decoded = Vec::new();
    let mut offset = 0;
    while offset + WORD <= code.len() {
        let (inst, len) =
            decode(&code[offset..], target).map_or((None, WORD), |(inst, len)| (Some(inst), len));
        let end = offset + len;
        // A branch counts words from its own end.
        let destination = |inst: Inst| end.checked_add_signed(WORD as isize * isize::from(inst.imm as i16));
        decoded.push(Decoded { offset, inst, branches_to: inst.filter(has_label).and_then(destination) });
        offset = end;
    }
    decoded
}

fn has_label(inst: &Inst) -> bool {
    let is_label = |role| role == Role::Immediate(Immediate::Label);
    inst.op.is(Flags::BRANCH) && inst.op.shape().src.iter().any(|slot| is_label(slot.role))
}

pub fn find_blocks(decoded: &[Decoded]) -> Vec<Block> {
    let destination =
        |line: &Decoded| decoded.binary_search_by_key(&line.branches_to?, |other| other.offset).ok();
    let mut starts = vec![0, decoded.len()];
    for (index, line) in decoded.iter().enumerate() {
        starts.extend(destination(line));
        if line.branches_to.is_some() || !line.falls_through() {
            starts.push(index + 1);
        }
    }
    starts.sort_unstable();
    starts.dedup();
    let block = |bounds: &[usize]| {
        let lines = bounds[0]..bounds[1];
        let last = &decoded[lines.end - 1];
        let next = (lines.end < decoded.len() && last.falls_through()).then_some(lines.end);
        let first_lines = destination(last).into_iter().chain(next);
        Block { lines, successors: first_lines.filter_map(|line| starts.binary_search(&line).ok()).collect() }
    };
    starts.windows(2).map(block).collect()
}
