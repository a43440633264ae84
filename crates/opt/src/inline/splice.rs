//! Copies the bodies of callees into their caller.

use wavesmith_ir::{
    Access, Block, BlockData, Body, Edge, Function, Inst, Opcode::*, Space, StackSlot, Type, Value,
};
use wavesmith_support::{InlinedCall, Loc, Locations};

/// Returns `caller` with each of `calls`, which are in ascending order, replaced by the body of its callee.
pub fn inline_calls(
    functions: &[Function],
    locations: &mut Locations,
    caller: &Body,
    calls: &[Value],
) -> Body {
    // A free slot before each call becomes the jump that ends the first half of its block.
    let mut slots_before = vec![0; caller.insts.len()];
    calls.iter().for_each(|call| slots_before[call.index()] = 1);
    for index in 1..slots_before.len() {
        slots_before[index] += slots_before[index - 1];
    }
    let moved = |value: Value| Value(value.0 + slots_before[value.index()]);
    let mut body = Body::default();
    append(&mut body, caller, moved);
    // If the very first instruction is a call, its block has to start at the slot before it.
    for (new, old) in body.blocks.iter_mut().zip(&caller.blocks) {
        if old.start == 0 {
            new.start = 0;
        }
    }
    for block in caller.block_ids() {
        let data = &caller.blocks[block.index()];
        let [first, end] = [data.start, data.end].map(|bound| calls.partition_point(|call| call.0 < bound));
        // Going backwards, the next call is always in the half that keeps the block's number.
        for &call in calls[first..end].iter().rev() {
            splice(&mut body, locations, block, moved(call), &functions[caller[call].function().index()]);
        }
    }
    body
}

/// Splits `block` at `call`, whose results become the parameters of the second half.
fn splice(body: &mut Body, locations: &mut Locations, block: Block, call: Value, callee: &Function) {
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
    let entry = append(body, &callee.body, |value| Value::new(first_copied + value.index()));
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
    let prologue = add_prologue(body, callee, entry, arguments, loc);
    redirect(body, block, prologue, &[], loc);
}

/// Appends a copy of `from`, whose values move as `moved` says, and returns the copy's first block.
fn append(to: &mut Body, from: &Body, moved: impl Fn(Value) -> Value) -> Block {
    let first_block = to.blocks.len() as u32;
    let first_edge = to.edges.len() as u32;
    let first_pooled = to.pool.len() as u32;
    let moved = |value: Value| if value.is_some() { moved(value) } else { value };
    to.pool.extend(from.pool.iter().map(|&value| moved(value)));
    for (mut inst, index) in from.insts.iter().copied().zip(0..) {
        if inst.op.is_pooled() {
            inst.args[0].0 += first_pooled;
        } else {
            inst.args = inst.args.map(moved);
        }
        to.insts.resize(moved(Value(index)).index(), Inst::new(Nop, Type::VOID, &[]));
        to.insts.push(inst);
    }
    to.edges.extend(from.edges.iter().map(|edge| Edge {
        target: Block(edge.target.0.wrapping_add(first_block)),
        first_arg: edge.first_arg + first_pooled,
        case: moved(edge.case),
        ..*edge
    }));
    to.blocks.extend(from.blocks.iter().map(|data| BlockData {
        start: if data.start == 0 { moved(Value(0)).0 } else { moved(Value(data.start - 1)).0 + 1 },
        end: moved(Value(data.end - 1)).0 + 1,
        first_edge: data.first_edge + first_edge,
        ..*data
    }));
    Block(first_block)
}

/// Makes the last instruction of `block` a jump.
fn redirect(body: &mut Body, block: Block, target: Block, args: &[Value], loc: Loc) {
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
