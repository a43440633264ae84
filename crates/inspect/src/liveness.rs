//! Counts the registers that are live at each instruction.
//!
//! A register counts from its first write to its last read. Liveness follows the wave's path and takes each write
//! to replace the whole register, so it can fall short where only some lanes write.

use wavesmith_isa::Target;

use crate::blocks::{Block, Decoded};
use crate::high_vgprs::HighBits;
use crate::registers::{Counts, Registers};

#[derive(Clone, Copy, Default)]
struct Operands {
    read: Registers,
    written: Registers,
}

/// `initial` are the registers that have values when the function starts.
pub fn live_counts(
    decoded: &[Decoded],
    blocks: &[Block],
    initial: Registers,
    target: &Target,
) -> Vec<Counts> {
    let mut high_bits = HighBits::default();
    let operands_of =
        |inst| Operands { read: Registers::read_by(&inst), written: Registers::written_by(&inst) };
    let insts = decoded.iter().map(|line| Some(high_bits.apply(line.inst?, target)));
    let operands: Vec<_> = insts.map(|inst| inst.map(operands_of).unwrap_or_default()).collect();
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
