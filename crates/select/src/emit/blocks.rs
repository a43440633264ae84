//! Machine blocks, and the labels that name them until the function is done.

use wavesmith_isa::Op;
use wavesmith_isa::op::*;
use wavesmith_mir::{Code, Inst, Kind, Marks, NO_BLOCK, Payload};

use crate::context::{Context, Label};

pub fn new_label(cx: &mut Context<'_>) -> Label {
    cx.blocks.numbers.push(NO_BLOCK);
    Label(cx.blocks.numbers.len() as u32 - 1)
}

/// Starts a machine block.
pub fn open(cx: &mut Context<'_>, label: Label, loop_depth: u32) {
    let start = cx.mir.position() as u32;
    cx.mir.code.blocks.push(wavesmith_mir::Block {
        start,
        end: start,
        linear: [NO_BLOCK; 2],
        logical: [NO_BLOCK; 2],
        loop_depth: u8::try_from(loop_depth).unwrap_or(u8::MAX),
    });
    name_current(cx, label);
    cx.accesses.forget_lds();
}

/// Gives the current machine block a label, besides any that it has.
pub fn name_current(cx: &mut Context<'_>, label: Label) {
    cx.blocks.numbers[label.0 as usize] = cx.mir.code.blocks.len() as u32 - 1;
}

/// Says where the lanes of the current machine block go next. These are its logical edges.
pub fn send_lanes_to(cx: &mut Context<'_>, labels: [Label; 2]) {
    cx.mir.code.blocks.last_mut().expect("a block is open").logical = labels.map(|label| label.0);
}

pub fn branch(op: Op, target: Label) -> Inst {
    Inst::branch(op, target.0)
}

/// Ends the current machine block, and starts one that its lanes fall into.
pub fn fall_through(cx: &mut Context<'_>) {
    let next = new_label(cx);
    send_lanes_to(cx, [next, Label::NONE]);
    open(cx, next, cx.loops.depth(cx.block));
}

/// Starts a loop of one machine block, within the current block of `ir`. Returns its head.
pub fn begin_loop(cx: &mut Context<'_>) -> Label {
    let head = new_label(cx);
    send_lanes_to(cx, [head, Label::NONE]);
    open(cx, head, cx.loops.depth(cx.block) + 1);
    head
}

/// Ends a loop in which all lanes go round again while the last instruction sets `scc`.
pub fn repeat_while_scc(cx: &mut Context<'_>, head: Label) {
    cx.mir.last().marks |= Marks::GLUED;
    cx.mir.push(branch(S_CBRANCH_SCC1, head));
    let after = new_label(cx);
    send_lanes_to(cx, [head, after]);
    open(cx, after, cx.loops.depth(cx.block));
}

/// Turns labels into block numbers, and derives the linear edges from the branches.
pub fn link(cx: &mut Context<'_>) {
    let numbers = &cx.blocks.numbers;
    let Code { blocks, insts, .. } = cx.mir.code;
    let block_count = blocks.len();
    let mut next_start = insts.len() as u32;
    for (index, block) in blocks.iter_mut().enumerate().rev() {
        block.end = next_start;
        next_start = block.start;
        block.logical = block.logical.map(|label| numbers.get(label as usize).copied().unwrap_or(NO_BLOCK));
        let mut falls_through = index + 1 < block_count;
        let mut edge_count = 0;
        for branch in insts[block.range()].iter_mut().rev().take_while(|inst| inst.kind == Kind::Branch) {
            let target = numbers[branch.target()];
            branch.payload = Payload::Target(target);
            falls_through &= branch.op != S_BRANCH;
            block.linear[edge_count] = target;
            edge_count += 1;
        }
        if falls_through {
            block.linear[edge_count] = index as u32 + 1;
        }
    }
}
