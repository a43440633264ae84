//! Values that cross edges: block parameters, and values that are used after a divergent loop.
//!
//! A parameter is a variable that each edge into its block writes.

use wavesmith_ir::{Block, Edge, Type, Value};
use wavesmith_mir::{Bank, Inst, Kind, Marks, Opd};

use crate::alu::boolean;
use crate::analysis::modes::Mode;
use crate::context::{Context, Insertion, Piece};
use crate::emit::{copy, read, salu, window};

/// The variable that the edges into `block` write for one of its parameters.
fn variable_of(cx: &mut Context<'_>, param: Value, block: Block) -> Opd {
    if let Some(&variable) = cx.blocks.incoming.get(&param) {
        return variable;
    }
    let ty = cx.ty(param);
    let bank = if cx.uses(param).accumulates && ty != Type::I1 {
        Bank::Accumulator
    } else if ty != Type::I1 && (cx.uses(param).in_vgpr || cx.uniformity.is_divergent(param)) {
        Bank::Vector
    } else {
        Bank::Scalar
    };
    let variable = cx.mir.code.variable(bank, cx.width(ty));
    cx.blocks.incoming.insert(param, variable);
    if ty == Type::I1 && cx.flow.blocks[block.index()].gathers {
        // Each edge adds its own lanes to the mask, which has to start empty.
        let before = cx.blocks.tails[last_common_block(cx, block).index()].position;
        let inst = Inst::new(cx.lane_ops.mov, variable, &[Opd::ZERO]).marked(Marks::EFFECT | Marks::PINNED);
        cx.insertions.push(Insertion { before, inst });
    }
    variable
}

/// The last block that all lanes pass exactly once before they come to `block`.
fn last_common_block(cx: &Context<'_>, block: Block) -> Block {
    let mut common = cx.dominators.idom(block);
    while cx.loops.depth(common) > 0 {
        let enclosing = &cx.loops[cx.loops.loop_of(common)];
        if enclosing.contains(block) {
            break;
        }
        common = cx.dominators.idom(enclosing.header);
    }
    common
}

/// Gives the parameters of the current block their registers.
pub fn receive(cx: &mut Context<'_>) {
    let block = cx.block;
    for param in cx.body.params(block) {
        let variable = variable_of(cx, param, block);
        let mut registers = variable;
        if cx.loops.is_header(block) {
            // The back edge writes the variable while the parameter may still be needed.
            registers = cx.mir.code.tuple(cx.mir.code.bank(variable), variable.len());
            window::switch_to(cx, cx.modes.of(param));
            cx.mir.push(Inst::copy(registers, variable));
        }
        let is_flag = cx.ty(param) == Type::I1 && !cx.uniformity.is_divergent(param);
        cx.values.bind_boolean(param, registers, is_flag);
    }
}

/// Writes the arguments of an edge of the current block to the variables of its target.
pub fn pass(cx: &mut Context<'_>, edge: &Edge) {
    let gathers = cx.flow.blocks[edge.target.index()].gathers;
    for (param, &arg) in cx.body.params(edge.target).zip(cx.body.edge_args(edge)) {
        let variable = variable_of(cx, param, edge.target);
        // Where lanes meet from different edges, each may write only its own value.
        window::switch_to(cx, if gathers { Mode::Exact } else { cx.modes.of(param) });
        let start = cx.mir.position();
        let is_boolean = cx.ty(param) == Type::I1;
        if is_boolean && gathers {
            add_edge_lanes(cx, variable, arg, edge.target);
        } else if is_boolean && !cx.uniformity.is_divergent(param) && !read::is_flag(cx, arg) {
            boolean::mask_to_flag(cx, arg, variable);
        } else {
            let pieces = read::pieces(cx, arg);
            copy::fill(cx, variable, &pieces);
        }
        if edge.target <= cx.block {
            // Dead code removal runs backwards, and would not yet have seen the use.
            cx.mir.mark_from(start, Marks::EFFECT);
        }
    }
    window::switch_to(cx, Mode::Exact);
}

/// Adds to `variable` the lanes that take the edge to `target` and in which `arg` holds.
fn add_edge_lanes(cx: &mut Context<'_>, variable: Opd, arg: Value, target: Block) {
    let ops = cx.lane_ops;
    let holds = read::src(cx, arg);
    let mut lanes = ops.exec;
    if !holds.is_constant() {
        lanes = salu::emit(cx, ops.and, &[holds, lanes.into()]);
    } else if holds.bits == 0 {
        return;
    }
    if let [taken, _] = cx.body.edges(cx.block) {
        let condition = read::src(cx, cx.body.terminator(cx.block).args[0]);
        let op = if taken.target == target { ops.and } else { ops.and_not };
        lanes = salu::emit(cx, op, &[lanes.into(), condition]);
    }
    let merge = salu::make(cx, ops.or, variable, &[variable.into(), lanes.into()]);
    // A later iteration reads the lanes of an earlier one, which dead code removal does not see.
    cx.mir.push(merge.marked(Marks::EFFECT));
}

/// Lanes leave a divergent loop in different iterations, so each needs its own copy of what the scalar registers
/// held then.
pub fn keep_for_after_loop(cx: &mut Context<'_>, value: Value) {
    let pieces = read::pieces(cx, value);
    let is_sgpr = |&piece: &Piece| matches!(piece, Piece::Unit(_)) && cx.is_scalar_piece(piece);
    let kept = if cx.ty(value) == Type::I1 {
        keep_active_lanes(cx, value)
    } else if cx.modes.of(value) != Mode::Exact || pieces.iter().any(is_sgpr) {
        copy::fresh(cx, &pieces, Bank::Vector)
    } else {
        return;
    };
    cx.values.bind_after_loop(value, kept);
}

/// A mask that gets the active lanes' bits of a boolean in each iteration, and keeps the other bits.
fn keep_active_lanes(cx: &mut Context<'_>, value: Value) -> Opd {
    let ops = cx.lane_ops;
    let mask = cx.mir.code.variable(Bank::Scalar, cx.mask_len());
    let before = cx.copies.hoisting.map_or(0, |hoisting| hoisting.tail.position);
    cx.insertions.push(Insertion { before, inst: Inst::pseudo(Kind::Def, mask, &[]) });
    let new = read::src(cx, value);
    let inactive = salu::emit(cx, ops.and_not, &[mask.into(), ops.exec.into()]);
    let active = salu::emit(cx, ops.and, &[new, ops.exec.into()]);
    cx.mir.push(Inst::new(ops.or, mask, &[inactive, active]).marked(Marks::EFFECT));
    mask
}
