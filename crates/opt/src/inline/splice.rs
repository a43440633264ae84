//! Copies the bodies of callees into their caller.

use wavesmith_ir::{
    Access, Block, BlockData, Body, Edge, Function, Inst, Opcode::*, Space, StackSlot, Type, Value,
};
use wavesmith_support::{InlinedCall, Loc, Locations};

use super::graph::Call;

/// Replaces a call by the body of its callee, and adds the copies of that one's `inner_calls` to `calls`.
///
/// It splits the block at the call, whose results become the parameters of the second half.
pub fn inline(
    body: &mut Body,
    locations: &mut Locations,
    call: Call,
    callee: &Function,
    inner_calls: &[Call],
    calls: &mut Vec<Call>,
) {
    let Call { block, value: call, .. } = call;
    let loc = body[call].loc;
    let arguments = body.operands(&body[call]).to_vec();
    let first_result = call.0 + u32::from(body[call].ty == Type::VOID);
    body[call] = Inst::new(Nop, Type::VOID, &[]);
    for (&ty, index) in callee.results.iter().zip(0..) {
        body[Value(first_result + index)] = Inst::new(Param, ty, &[]).with_index(index);
    }
    let second_half = Block::new(body.blocks.len());
    let whole = body.blocks[block.index()];
    body.blocks.push(BlockData { start: first_result, params: callee.results.len() as u32, ..whole });
    body.blocks[block.index()].end = call.0;

    let first_copied = body.insts.len();
    let entry = append(body, &callee.body, inner_calls, calls);
    if !locations.is_empty() {
        let mut inlined = InlinedCall::new(locations, loc);
        for inst in body.insts[first_copied..].iter_mut().filter(|inst| inst.loc.is_some()) {
            inst.loc = inlined.relocate(inst.loc);
        }
    }
    for exit in (entry.0..body.blocks.len() as u32).map(Block) {
        let last = *body.terminator(exit);
        if last.op == Return {
            let results = body.operands(&last).to_vec();
            redirect(body, exit, second_half, &results, last.loc);
        }
    }
    if callee.params.iter().any(|param| param.byval_bytes != 0) {
        let prologue = add_prologue(body, callee, entry, arguments, loc);
        redirect(body, block, prologue, &[], loc);
    } else {
        redirect(body, block, entry, &arguments, loc);
    }
}

/// Appends a copy of `from`, adds the copies of its `own_calls` to `calls`, and returns the copy's first block.
///
/// A free slot before each call can later become the jump that ends the first half of its block.
pub fn append(to: &mut Body, from: &Body, own_calls: &[Call], calls: &mut Vec<Call>) -> Block {
    let first_value = to.insts.len() as u32;
    let first_block = to.blocks.len() as u32;
    let first_edge = to.edges.len() as u32;
    let first_pooled = to.pool.len() as u32;
    let moved = |value: Value| {
        if value.is_none() {
            return value;
        }
        let free_slots =
            if own_calls.is_empty() { 0 } else { own_calls.partition_point(|call| call.value <= value) };
        Value(first_value + value.0 + free_slots as u32)
    };
    calls.extend(own_calls.iter().map(|&call| Call {
        block: Block(first_block + call.block.0),
        value: moved(call.value),
        ..call
    }));
    to.pool.extend(from.pool.iter().map(|&value| moved(value)));
    to.insts.reserve(from.insts.len() + own_calls.len());
    let mut later_calls = own_calls.iter().peekable();
    for (mut inst, index) in from.insts.iter().copied().zip(0..) {
        if inst.op.is_pooled() {
            inst.args[0].0 += first_pooled;
        } else {
            inst.args = inst.args.map(moved);
        }
        if later_calls.next_if(|call| call.value.0 == index).is_some() {
            to.insts.push(Inst::new(Nop, Type::VOID, &[]));
        }
        to.insts.push(inst);
    }
    to.edges.extend(from.edges.iter().map(|edge| Edge {
        target: Block(edge.target.0.wrapping_add(first_block)),
        first_arg: edge.first_arg + first_pooled,
        case: moved(edge.case),
        ..*edge
    }));
    to.blocks.extend(from.blocks.iter().map(|data| BlockData {
        start: if data.start == 0 { first_value } else { moved(Value(data.start - 1)).0 + 1 },
        end: moved(Value(data.end - 1)).0 + 1,
        first_edge: data.first_edge + first_edge,
        ..*data
    }));
    Block(first_block)
}

/// Makes the last instruction of `block` a jump.
pub fn redirect(body: &mut Body, block: Block, target: Block, args: &[Value], loc: Loc) {
    let data = &mut body.blocks[block.index()];
    data.first_edge = body.edges.len() as u32;
    data.edge_count = 0;
    body.insts[data.end as usize - 1] = Inst::new(Jump, Type::VOID, &[]).at(loc);
    body.push_edge(block, target, args, Value::NONE);
}

/// Adds a block that copies the arguments that are passed by value, and then enters the callee.
fn add_prologue(
    body: &mut Body,
    callee: &Function,
    entry: Block,
    mut arguments: Vec<Value>,
    loc: Loc,
) -> Block {
    let block = body.add_block();
    body.begin(block);
    for (argument, param) in arguments.iter_mut().zip(&callee.params) {
        if param.byval_bytes == 0 {
            continue;
        }
        let slot = StackSlot { bytes: param.byval_bytes, align_log2: param.align_log2.max(2).into() };
        let access = Access::aligned(1 << param.align_log2);
        let mut copy = body.push(Inst::new(Alloca, Type::ptr(Space::PRIVATE), &[]).with(slot).at(loc));
        let size = body.push(Inst::constant(Type::I32, slot.bytes.into()));
        body.push(Inst::new(MemCpy, Type::VOID, &[copy, *argument, size]).with(access).at(loc));
        if param.ty != body[copy].ty {
            copy = body.push(Inst::new(AddrSpaceCast, param.ty, &[copy]).at(loc));
        }
        *argument = copy;
    }
    body.end_with_jump(block, entry, &arguments, loc);
    block
}
