//! Enters and leaves blocks, with the branches and the changes of `exec` that the plan asks for.
//!
//! A block of `ir` becomes up to four machine blocks: its entry, where masks are restored and an empty `exec` skips
//! ahead; its body; and one for each edge of a uniform branch that has work of its own.

use wavesmith_ir::{Block, Edge, Opcode, Value};
use wavesmith_isa::Op;
use wavesmith_isa::op::*;
use wavesmith_mir::{Bank, Inst, LaneOps, Opd};

use crate::alu::boolean;
use crate::analysis::flow::{Action, ArrivalId, Exit, Saving};
use crate::context::{Context, Label};
use crate::control::{live_lanes, params};
use crate::emit::{blocks, copy, salu};

/// Opens the current block's entry and then its body, which are one machine block if the entry has no need of its own.
pub fn enter_block(cx: &mut Context<'_>) {
    let block = cx.block;
    let plan = cx.plan();
    let depth = cx.loops.depth(block);
    blocks::open(cx, Label::entry(block), depth);
    carry_out(cx, &plan.entry);
    if let Some(skip) = plan.skip {
        branch_to(cx, S_CBRANCH_EXECZ, skip);
    }
    if plan.skip.is_some() || !plan.entry.is_empty() && cx.loops.is_header(block) {
        blocks::send_lanes_to(cx, [Label::body(block), Label::NONE]);
        blocks::open(cx, Label::body(block), depth);
    } else {
        blocks::name_current(cx, Label::body(block));
    }
}

/// Opens the block that every return goes to.
pub fn enter_exit_block(cx: &mut Context<'_>) {
    let exit = cx.flow.exit_block();
    blocks::open(cx, Label::entry(exit), 0);
    blocks::name_current(cx, Label::body(exit));
    carry_out(cx, &cx.flow.blocks[exit.index()].entry);
}

/// Passes the arguments of the current block's edges, and emits its branches.
pub fn leave_block(cx: &mut Context<'_>) {
    let plan = cx.plan();
    let terminator = cx.body.terminator(cx.block);
    let mut successors = [Label::NONE; 2];
    for (index, edge) in cx.body.edges(cx.block).iter().enumerate() {
        successors[index] = if has_own_block(cx, index) {
            blocks::new_label(cx)
        } else {
            params::pass(cx, edge);
            logical_successor(cx, edge)
        };
    }
    // A function gives even the lanes that reach `unreachable` back to its caller.
    if terminator.op == Opcode::Return
        || terminator.op == Opcode::Unreachable && !cx.function.convention.is_entry()
    {
        successors[0] = Label::entry(cx.flow.exit_block());
    }
    blocks::send_lanes_to(cx, successors);
    carry_out(cx, &plan.before_loop);

    let condition = terminator.args[0];
    match plan.exit {
        Exit::Absent => {}
        Exit::Jump(arrival) => branch_to(cx, S_BRANCH, arrival),
        Exit::Uniform(arrivals) => uniform_branch(cx, condition, arrivals, successors),
        Exit::Split { keeps_false, far, saving, then } => {
            split(cx, condition, keeps_false, far, saving);
            if let Some(done) = plan.loop_done {
                carry_out(cx, &cx.flow.arrivals[done].actions);
                branch_to(cx, S_CBRANCH_EXECNZ, then);
                cx.mir.push(blocks::branch(S_BRANCH, label_of(cx, done)));
            } else {
                branch_to(cx, S_BRANCH, then);
            }
        }
    }
}

/// The mask of the lanes that wait for `block`.
fn waiting_mask(cx: &mut Context<'_>, block: Block) -> Opd {
    if cx.blocks.waiting_masks[block.index()].is_none() {
        cx.blocks.waiting_masks[block.index()] = cx.mir.code.variable(Bank::Scalar, cx.mask_len());
    }
    cx.blocks.waiting_masks[block.index()]
}

fn carry_out(cx: &mut Context<'_>, actions: &[Action]) {
    let LaneOps { exec, mov, or, .. } = cx.lane_ops;
    for &action in actions {
        let inst = match action {
            Action::Clear(at) => Inst::new(mov, waiting_mask(cx, at), &[Opd::ZERO]),
            Action::Park { at, first: true } => Inst::new(mov, waiting_mask(cx, at), &[exec]),
            Action::Park { at, first: false } => {
                let mask = waiting_mask(cx, at);
                Inst::new(or, mask, &[mask, exec])
            }
            Action::Deactivate => Inst::new(mov, exec, &[Opd::ZERO]),
            Action::Resume(at) => Inst::new(mov, exec, &[waiting_mask(cx, at)]),
            Action::Join(at) => Inst::new(or, exec, &[exec, waiting_mask(cx, at)]),
        };
        cx.mir.push_pinned(inst);
        if matches!(action, Action::Resume(_) | Action::Join(_)) {
            live_lanes::drop_killed(cx);
        }
    }
}

/// Where an edge from the current block lands. A back edge leaves out what a loop's header does on entry.
fn landing(cx: &Context<'_>, target: Block) -> Label {
    if target <= cx.block { Label::body(target) } else { Label::entry(target) }
}

fn label_of(cx: &Context<'_>, arrival: ArrivalId) -> Label {
    landing(cx, cx.flow.arrivals[arrival].target)
}

fn logical_successor(cx: &Context<'_>, edge: &Edge) -> Label {
    let lanes_end = cx.flow.resolve(cx.body, edge.target) != edge.target;
    if lanes_end { Label::NONE } else { landing(cx, edge.target) }
}

/// Carries out an arrival's actions and branches to it. Before a conditional branch they may only clear masks,
/// which does no harm if the branch is not taken.
fn branch_to(cx: &mut Context<'_>, op: Op, arrival: ArrivalId) {
    carry_out(cx, &cx.flow.arrivals[arrival].actions);
    cx.mir.push(blocks::branch(op, label_of(cx, arrival)));
}

/// Whether an edge of the current block has work that the other edge should not pay for. The arguments of a back
/// edge are passed before the branch, since that edge is the one that is usually taken.
fn has_own_block(cx: &Context<'_>, index: usize) -> bool {
    let Exit::Uniform(arrivals) = cx.plan().exit else { return false };
    let edge = &cx.body.edges(cx.block)[index];
    edge.arg_count > 0 && edge.target > cx.block || !cx.flow.arrivals[arrivals[index]].actions.is_empty()
}

fn uniform_branch(cx: &mut Context<'_>, condition: Value, arrivals: [ArrivalId; 2], successors: [Label; 2]) {
    let labels =
        [0, 1].map(
            |index| if has_own_block(cx, index) { successors[index] } else { label_of(cx, arrivals[index]) },
        );
    let scc = boolean::make_scc(cx, condition);
    let op = if scc.is_negated { S_CBRANCH_SCC0 } else { S_CBRANCH_SCC1 };
    cx.mir.push_glued(&[scc.test, blocks::branch(op, labels[0])]);
    cx.mir.push(blocks::branch(S_BRANCH, labels[1]));

    // The edge to the nearer block comes last, so that it can fall into it.
    let edges = cx.body.edges(cx.block);
    let order = if edges[0].target >= edges[1].target { [0, 1] } else { [1, 0] };
    for index in order {
        if has_own_block(cx, index) {
            let edge = &edges[index];
            blocks::open(cx, labels[index], cx.loops.depth(cx.block).min(cx.loops.depth(edge.target)));
            cx.copies.is_on_edge = true;
            params::pass(cx, edge);
            cx.copies.is_on_edge = false;
            blocks::send_lanes_to(cx, [logical_successor(cx, edge), Label::NONE]);
            branch_to(cx, S_BRANCH, arrivals[index]);
        }
    }
}

/// Keeps the lanes in which the condition holds, or those in which it fails. The others wait for `far`.
fn split(cx: &mut Context<'_>, condition: Value, keeps_false: bool, far: Block, saving: Saving) {
    let LaneOps { exec, mov, and, or, and_not, and_save, .. } = cx.lane_ops;
    let (mask, is_negated) = boolean::lane_mask(cx, condition, keeps_false);
    let mask = copy::source_to(cx, mask, cx.mask_len(), Bank::Scalar);
    let pick_staying = if is_negated { and_not } else { and };
    let pick_leaving = if is_negated { and } else { and_not };
    let parked = if saving == Saving::Nothing { Opd::NONE } else { waiting_mask(cx, far) };
    match saving {
        Saving::Nothing => {}
        // One instruction both saves `exec` and narrows it.
        Saving::All { first: true } if !is_negated => {
            return cx.mir.push_pinned(Inst::new(and_save, parked, &[mask]));
        }
        Saving::All { first: true } => cx.mir.push_pinned(Inst::new(mov, parked, &[exec])),
        Saving::All { first: false } => cx.mir.push_pinned(Inst::new(or, parked, &[parked, exec])),
        Saving::Leaving { first: true } => cx.mir.push_pinned(Inst::new(pick_leaving, parked, &[exec, mask])),
        Saving::Leaving { first: false } => {
            let leaving = salu::emit(cx, pick_leaving, &[exec.into(), mask.into()]);
            cx.mir.push_pinned(Inst::new(or, parked, &[parked, leaving]));
        }
    }
    cx.mir.push_pinned(Inst::new(pick_staying, exec, &[exec, mask]));
}
