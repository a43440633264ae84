//! Counts the registers that are live at each instruction.
//!
//! A register counts from its first write to its last read. Liveness follows the wave's path and takes each write
//! to replace the whole register, so it can fall short where only some lanes write.

use crate::blocks::{Block, Decoded};
use crate::registers::{Counts, Registers};

#[derive(Clone, Copy, Default)]
struct Operands {
    read: Registers,
    written: Registers,
}

/// `initial` are the registers that have values when the function starts.
pub fn live_counts(decoded: &[Decoded], blocks: &[Block], initial: Registers) -> Vec<Counts> {
    let operands_of =
        |inst| Operands { read: Registers::read_by(&inst), written: Registers::written_by(&inst) };
    let operands: Vec<_> =
        decoded.iter().map(|line| line.inst.map(operands_of).unwrap_or_default()).collect();
    let defined = defined_before(&operands, blocks, initial);
    let mut live_in = vec![Registers::default(); blocks.len()];
    let mut counts = vec![Counts::default(); decoded.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (index, block) in blocks.iter().enumerate().rev() {
            let mut live =
                block.successors.iter().fold(Registers::default(), |live, &next| live.with(live_in[next]));
            for line in block.lines.clone().rev() {
                let Operands { read, written } = operands[line];
                let after = live.within(defined[line]).with(written).counts();
                live = live.without(written).with(read);
                let before = live.within(defined[line]).counts();
                counts[line] = before.max(after);
            }
            has_changed |= live_in[index] != live;
            live_in[index] = live;
        }
    }
    counts
}

/// For each line, the registers that some path to it has written.
fn defined_before(operands: &[Operands], blocks: &[Block], initial: Registers) -> Vec<Registers> {
    let mut at_entry = vec![initial; blocks.len()];
    let mut before = vec![initial; operands.len()];
    let mut has_changed = true;
    while std::mem::take(&mut has_changed) {
        for (index, block) in blocks.iter().enumerate() {
            let mut defined = at_entry[index];
            for line in block.lines.clone() {
                before[line] = defined;
                defined = defined.with(operands[line].written);
            }
            for &next in &block.successors {
                has_changed |= !at_entry[next].contains(defined);
                at_entry[next] = at_entry[next].with(defined);
            }
        }
    }
    before
}
