//! Removes the branches that the layout makes needless, and skips that save less than they cost.

use wavesmith_isa::Op;
use wavesmith_isa::op::*;

use crate::mir::{Code, Inst, Kind, Marks, NO_BLOCK};

/// Up to this many instructions are run with no lanes rather than jumped over.
const MOST_UNSKIPPED: usize = 10;

fn inverted(op: Op) -> Op {
    const PAIRS: [[Op; 2]; 2] = [[S_CBRANCH_SCC0, S_CBRANCH_SCC1], [S_CBRANCH_EXECZ, S_CBRANCH_EXECNZ]];
    PAIRS
        .iter()
        .find_map(|pair| pair.iter().position(|&own| own == op).map(|index| pair[1 - index]))
        .expect("it is conditional")
}

/// Whether running it with an empty `exec` does nothing but take a little time. A scalar load could
/// fault on an address that no lane would have used.
fn is_harmless(inst: &Inst) -> bool {
    match inst.kind {
        Kind::Valu | Kind::Trans => {
            !inst.has(Marks::CONVERGENT)
                && !matches!(inst.op, V_READLANE_B32 | V_WRITELANE_B32)
                && !super::hazards::is_perm_pk16(inst.op)
        }
        Kind::Salu => inst.dst[0] != crate::abi::STACK_POINTER,
        Kind::Vmem | Kind::Lds => !inst.has(Marks::ORDERED | Marks::GDS),
        _ => false,
    }
}

/// Sends branches past blocks that only jump on, and empties those that nothing reaches any more.
fn thread_jumps(code: &mut Code) {
    let mut is_reached = vec![false; code.blocks.len()];
    is_reached[0] = true;
    for index in 0..code.blocks.len() {
        if !is_reached[index] {
            code.blocks[index].end = code.blocks[index].start;
            continue;
        }
        let range = code.blocks[index].range();
        if code.insts[range.clone()].last().is_none_or(|last| last.op != S_BRANCH)
            && let Some(next) = is_reached.get_mut(index + 1)
        {
            *next = true;
        }
        for position in range.rev() {
            if code.insts[position].kind != Kind::Branch {
                break;
            }
            let mut target = code.insts[position].imm as usize;
            while let [only] = code.insts[code.blocks[target].range()]
                && only.op == S_BRANCH
                && target > index
                && only.imm as usize > target
            {
                target = only.imm as usize;
            }
            (code.insts[position].imm, is_reached[target]) = (target as i32, true);
        }
    }
}

pub fn simplify(code: &mut Code) {
    thread_jumps(code);
    // Backwards, so that what follows a branch is final when the branch is judged.
    for index in (0..code.blocks.len()).rev() {
        let is_next = |code: &Code, inst: &Inst| {
            let target = inst.imm as usize;
            target > index && code.blocks[index + 1..target].iter().all(|block| block.start == block.end)
        };
        let block = code.blocks[index];
        let mut end = block.end as usize;
        let branches =
            code.insts[block.range()].iter().rev().take_while(|inst| inst.kind == Kind::Branch).count();
        if branches == 0 {
            continue;
        }
        let last = code.insts[end - 1];
        if last.op == S_BRANCH && is_next(code, &last) {
            end -= 1;
        } else if branches == 2 && is_next(code, &code.insts[end - 2]) {
            code.insts[end - 2] = Inst { op: inverted(code.insts[end - 2].op), ..last };
            end -= 1;
        } else if last.op == S_BRANCH
            && code.insts[code.blocks[last.imm as usize].range()]
                .first()
                .is_some_and(|first| first.op == S_ENDPGM)
        {
            code.insts[end - 1] = Inst::control(S_ENDPGM, 0).marked(Marks::PINNED);
        }
        if let Some(skip) = code.insts[block.start as usize..end]
            .last()
            .filter(|inst| inst.op == S_CBRANCH_EXECZ && inst.imm as usize > index)
        {
            let skipped =
                code.blocks[index + 1..skip.imm as usize].iter().flat_map(|block| &code.insts[block.range()]);
            if skipped
                .take(MOST_UNSKIPPED + 1)
                .enumerate()
                .all(|(count, inst)| count < MOST_UNSKIPPED && is_harmless(inst))
            {
                end -= 1;
            }
        }
        code.blocks[index].end = end as u32;
    }
    relink(code);
}

/// Closes the gaps, joins each block to the one before if nothing else leads to it, and derives the
/// linear edges again.
fn relink(code: &mut Code) {
    let mut numbers = vec![NO_BLOCK; code.blocks.len()];
    for block in &code.blocks {
        for branch in code.insts[block.range()].iter().rev().take(3).filter(|inst| inst.kind == Kind::Branch)
        {
            numbers[branch.imm as usize] = 0;
        }
    }
    let (mut count, mut len, mut is_open) = (0, 0, false);
    for (index, number) in numbers.iter_mut().enumerate() {
        let block = code.blocks[index];
        if *number != NO_BLOCK || !is_open {
            code.blocks[count] = crate::mir::Block { start: len, logical: [NO_BLOCK; 2], ..block };
            count += 1;
        }
        *number = count as u32 - 1;
        code.insts.copy_within(block.range(), len as usize);
        len += block.end - block.start;
        code.blocks[count - 1].end = len;
        is_open = !code.insts[code.blocks[count - 1].range()]
            .last()
            .is_some_and(|last| last.kind == Kind::Branch || last.op == S_ENDPGM);
    }
    code.insts.truncate(len as usize);
    code.blocks.truncate(count);
    for (index, block) in code.blocks.iter_mut().enumerate() {
        let (insts, mut found) = (&mut code.insts[block.range()], 0);
        block.linear = [NO_BLOCK; 2];
        let falls_through =
            index + 1 < count && !insts.last().is_some_and(|last| matches!(last.op, S_BRANCH | S_ENDPGM));
        for branch in insts.iter_mut().rev().take(3).filter(|inst| inst.kind == Kind::Branch) {
            branch.imm = numbers[branch.imm as usize] as i32;
            block.linear[found] = branch.imm as u32;
            found += 1;
        }
        if falls_through {
            block.linear[found] = index as u32 + 1;
        }
    }
}
