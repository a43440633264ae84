//! Removes the branches that the layout makes needless, and skips that save less than they cost.
//!
//! Assumes allocated code, in which a block ends in at most a conditional branch and a jump. It threads
//! jumps, drops or inverts branches to the next block, and then merges blocks. Afterwards only the linear
//! edges remain.

use wavesmith_isa::Op;
use wavesmith_isa::op::*;
use wavesmith_mir::abi::STACK_POINTER;
use wavesmith_mir::{Block, Code, Inst, Kind, Marks, NO_BLOCK, Opd, Payload};

use crate::hazards::is_perm_pk16;

/// Up to this many instructions are run with no lanes rather than jumped over.
const MOST_UNSKIPPED: usize = 10;
/// A block's branches are among this many of its last instructions.
const LONGEST_ENDING: usize = 3;

pub fn simplify(code: &mut Code) {
    thread_jumps(code);
    // For each block, the first from it on that has any instruction.
    let mut next_filled = vec![code.blocks.len(); code.blocks.len() + 1];
    // Backwards, so that what follows a branch is final when the branch is judged.
    for index in (0..code.blocks.len()).rev() {
        if code.insts[code.blocks[index].range()].last().is_some_and(|last| last.kind == Kind::Branch) {
            simplify_last_branch(code, index, next_filled[index + 1]);
            remove_short_skip(code, index, &next_filled);
        }
        next_filled[index] =
            if code.blocks[index].range().is_empty() { next_filled[index + 1] } else { index };
    }
    let numbers = merge_blocks(code);
    relink(code, &numbers);
}

/// Sends branches past blocks that only jump on, and empties those that nothing reaches any more.
fn thread_jumps(code: &mut Code) {
    let mut is_reached = vec![false; code.blocks.len() + 1];
    is_reached[0] = true;
    for index in 0..code.blocks.len() {
        if !is_reached[index] {
            code.blocks[index].end = code.blocks[index].start;
            continue;
        }
        let range = code.blocks[index].range();
        is_reached[index + 1] |= code.insts[range.clone()].last().is_none_or(|last| last.op != S_BRANCH);
        for position in range.rev() {
            if code.insts[position].kind != Kind::Branch {
                break;
            }
            let mut target = code.insts[position].target();
            // Only forward jumps are followed, so this ends.
            while let [only] = code.insts[code.blocks[target].range()]
                && only.op == S_BRANCH
                && target > index
                && only.target() > target
            {
                target = only.target();
            }
            code.insts[position].payload = Payload::Target(target as u32);
            is_reached[target] = true;
        }
    }
}

fn inverted(op: Op) -> Op {
    match op {
        S_CBRANCH_SCC0 => S_CBRANCH_SCC1,
        S_CBRANCH_SCC1 => S_CBRANCH_SCC0,
        S_CBRANCH_EXECZ => S_CBRANCH_EXECNZ,
        S_CBRANCH_EXECNZ => S_CBRANCH_EXECZ,
        _ => unreachable!("selection makes no other conditional branch"),
    }
}

/// `following` is the next block that has any instruction.
fn simplify_last_branch(code: &mut Code, index: usize, following: usize) {
    let falls_through_to_target = |branch: &Inst| (index + 1..=following).contains(&branch.target());
    let range = code.blocks[index].range();
    let last_position = range.end - 1;
    let last = code.insts[last_position];
    let conditional = code.insts[range.start..last_position].last().filter(|inst| inst.kind == Kind::Branch);
    let target_starts_with = code.insts[code.blocks[last.target()].range()].first().map(|first| first.op);
    if last.op == S_BRANCH && falls_through_to_target(&last) {
        code.blocks[index].end -= 1;
    } else if let Some(conditional) = conditional
        && falls_through_to_target(conditional)
    {
        code.insts[last_position - 1] = Inst { op: inverted(conditional.op), ..last };
        code.blocks[index].end -= 1;
    } else if let Some(&exit) = conditional
        && last.target() <= index
        && exit.target() > index
    {
        // Each iteration of the loop then runs one branch.
        code.insts[last_position - 1] = Inst { op: inverted(exit.op), ..last };
        code.insts[last_position] = Inst { op: last.op, ..exit };
    } else if last.op == S_BRANCH && target_starts_with == Some(S_ENDPGM) {
        code.insts[last_position] = Inst::control(S_ENDPGM, 0).marked(Marks::PINNED).at(last.loc);
    }
}

/// Whether running it with an empty `exec` does nothing but take a little time. A scalar load could
/// fault on an address that no lane would have used.
fn is_harmless(inst: &Inst) -> bool {
    match inst.kind {
        Kind::Valu | Kind::Trans => {
            let ignores_exec = matches!(inst.op, V_READLANE_B32 | V_WRITELANE_B32);
            !inst.has(Marks::CONVERGENT) && !ignores_exec && !is_perm_pk16(inst.op)
        }
        Kind::Salu => inst.dst[0] != STACK_POINTER,
        Kind::Vmem | Kind::Lds => !inst.has(Marks::ORDERED | Marks::GDS),
        _ => false,
    }
}

/// Whether one of the instructions reads what an earlier one loads. That takes as long with no lanes.
fn waits_for_load<'a>(mut insts: impl Iterator<Item = &'a Inst> + Clone) -> bool {
    while let Some(inst) = insts.next() {
        let is_loaded = |operand: Opd| operand.overlaps(inst.dst[0]);
        if inst.kind.is_memory()
            && inst.dst[0].is_some()
            && insts.clone().flat_map(Inst::reads).any(is_loaded)
        {
            return true;
        }
    }
    false
}

/// Drops a branch that skips a few harmless instructions when no lane is active.
fn remove_short_skip(code: &mut Code, index: usize, next_filled: &[usize]) {
    let Some(skip) = code.insts[code.blocks[index].range()].last() else { return };
    if skip.op != S_CBRANCH_EXECZ || skip.target() <= index {
        return;
    }
    let filled =
        std::iter::successors(Some(next_filled[index + 1]), |&block| next_filled.get(block + 1).copied());
    let skipped = filled
        .take_while(|&block| block < skip.target())
        .flat_map(|block| &code.insts[code.blocks[block].range()]);
    let is_short = skipped.clone().nth(MOST_UNSKIPPED).is_none();
    if is_short && skipped.clone().all(is_harmless) && !waits_for_load(skipped) {
        code.blocks[index].end -= 1;
    }
}

/// Closes the gaps, and joins each block to the one before if nothing else leads to it. Returns each block's
/// new number.
fn merge_blocks(code: &mut Code) -> Vec<u32> {
    let mut is_target = vec![false; code.blocks.len()];
    for block in &code.blocks {
        for inst in code.insts[block.range()].iter().rev().take(LONGEST_ENDING) {
            if inst.kind == Kind::Branch {
                is_target[inst.target()] = true;
            }
        }
    }
    let mut numbers = Vec::with_capacity(code.blocks.len());
    let mut count = 0;
    let mut len = 0;
    let mut can_extend = false;
    for (index, is_target) in is_target.into_iter().enumerate() {
        let block = code.blocks[index];
        if is_target || !can_extend {
            code.blocks[count] = Block { start: len, logical: [NO_BLOCK; 2], ..block };
            count += 1;
        }
        numbers.push(count as u32 - 1);
        if block.start != len {
            code.insts.copy_within(block.range(), len as usize);
        }
        len += block.end - block.start;
        let merged = &mut code.blocks[count - 1];
        merged.end = len;
        let last = code.insts[merged.range()].last();
        can_extend = last.is_none_or(|last| last.kind != Kind::Branch && last.op != S_ENDPGM);
    }
    code.insts.truncate(len as usize);
    code.blocks.truncate(count);
    numbers
}

/// Renumbers the targets of branches, and derives the linear edges from them.
fn relink(code: &mut Code, numbers: &[u32]) {
    let count = code.blocks.len();
    for (index, block) in code.blocks.iter_mut().enumerate() {
        let insts = &mut code.insts[block.range()];
        let ends_flow = insts.last().is_some_and(|last| matches!(last.op, S_BRANCH | S_ENDPGM));
        let mut found = 0;
        block.linear = [NO_BLOCK; 2];
        for branch in insts.iter_mut().rev().take(LONGEST_ENDING).filter(|inst| inst.kind == Kind::Branch) {
            let target = numbers[branch.target()];
            branch.payload = Payload::Target(target);
            block.linear[found] = target;
            found += 1;
        }
        if index + 1 < count && !ends_flow {
            block.linear[found] = index as u32 + 1;
        }
    }
}
