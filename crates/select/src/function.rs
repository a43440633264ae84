//! Selects a function, block by block in the order in which the wave runs them.

use wavesmith_ir::{Block, Convention, Opcode, Value};
use wavesmith_isa::op::*;
use wavesmith_mir::{Inst, Marks};
use wavesmith_support::Result;

use crate::analysis::flow::Exit;
use crate::analysis::modes::Mode;
use crate::calls::{callee, kernel};
use crate::context::{Context, Hoisting, Tail};
use crate::control::{branch, params};
use crate::emit::{blocks, window};
use crate::graphics::{pixel, stage};
use crate::instruction;

pub fn select(cx: &mut Context<'_>) -> Result<()> {
    for block in cx.body.block_ids() {
        if !matches!(cx.flow.blocks[block.index()].exit, Exit::Absent) {
            select_block(cx, block)?;
        }
    }
    cx.copies.hoisting = None;
    pixel::add_early_end(cx);
    branch::enter_exit_block(cx);
    leave(cx);
    blocks::link(cx);
    Ok(())
}

fn select_block(cx: &mut Context<'_>, block: Block) -> Result<()> {
    make_current(cx, block);
    branch::enter_block(cx);
    if block == Block(0) {
        enter(cx)?;
    } else {
        params::receive(cx);
    }

    let mut values = cx.body.values(block);
    let terminator = &cx.body[values.next_back().expect("a block has a terminator")];
    if cx.modes.are_used() {
        values.try_for_each(|value| instruction::select_in_mode(cx, value))?;
        window::switch_to(cx, Mode::Exact);
    } else {
        values.try_for_each(|value| instruction::select(cx, value))?;
    }

    cx.mir.loc = terminator.loc;
    let tail = cx.mir.position();
    cx.blocks.tails[block.index()] =
        Tail { position: tail as u32, first_unit: cx.mir.code.units.len() as u32 };
    match terminator.op {
        Opcode::Return => pass_results(cx, cx.body.operands(terminator)),
        Opcode::Unreachable => pass_results(cx, &[]),
        _ => {}
    }
    branch::leave_block(cx);
    cx.mir.mark_from(tail, Marks::PINNED);
    Ok(())
}

fn make_current(cx: &mut Context<'_>, block: Block) {
    cx.block = block;
    cx.block_start = Value(cx.body.blocks[block.index()].start);
    cx.accesses.last_write = cx.block_start;
    cx.accesses.moved_pointers.clear();
    let depth = cx.loops.depth(block);
    if depth == 0 {
        cx.copies.hoisting = None;
    } else if depth == 1 && cx.loops.is_header(block) {
        let preheader = cx.dominators.idom(block);
        let tail = cx.blocks.tails[preheader.index()];
        cx.copies.hoisting = Some(Hoisting { preheader, tail, spent: [0; 3] });
    }
}

fn enter(cx: &mut Context<'_>) -> Result<()> {
    match cx.function.convention {
        Convention::Kernel => kernel::enter(cx),
        convention if convention.is_shader() => stage::enter(cx)?,
        _ => callee::enter(cx),
    }
    Ok(())
}

fn pass_results(cx: &mut Context<'_>, results: &[Value]) {
    if cx.function.convention.is_entry() {
        stage::pass_results(cx, results);
    } else {
        callee::pass_results(cx, results);
    }
}

fn leave(cx: &mut Context<'_>) {
    if !cx.function.convention.is_entry() {
        callee::leave(cx);
    } else if cx.function.results.is_empty() {
        cx.mir.push_pinned(Inst::control(S_ENDPGM, 0));
    } else {
        stage::leave(cx);
    }
}
