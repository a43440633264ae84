//! Turns a function's calls of itself into a loop, where it only returns what they give. It can then be inlined.

use wavesmith_ir::{Block, Body, Function, FunctionId, Inst, Linkage, Opcode::*, Type, Value};

use super::graph::signature_matches;
use super::splice::redirect;

/// How many empty blocks may lie between a call and the return.
const MAX_JUMPS: usize = 8;
/// How many offsets and casts are followed back to an alloca.
const MAX_POINTER_STEPS: usize = 16;

pub fn make_loop(id: FunctionId, function: &mut Function) {
    let body = &function.body;
    let is_recursive = |inst: &Inst| inst.op == Call && inst.function() == id;
    let copies_arguments = function.params.iter().any(|param| param.byval_bytes != 0);
    if !body.insts.iter().any(is_recursive) || function.linkage == Linkage::Weak || copies_arguments {
        return;
    }
    let last_call = |block| Some((block, body.values(block).rfind(|&value| is_recursive(&body[value]))?));
    let mut calls: Vec<(Block, Value)> = body.block_ids().filter_map(last_call).collect();
    calls.retain(|&(block, call)| {
        block != Block(0) && signature_matches(body, call, function) && only_returns(body, block, call)
    });
    if calls.is_empty() || lends_its_frame(body, id) {
        return;
    }

    let body = &mut function.body;
    let header = add_entry(body);
    for (block, call) in calls {
        let arguments = body.operands(&body[call]).to_vec();
        let loc = body[call].loc;
        for value in body.values(block).filter(|&value| value >= call) {
            if !body[value].op.is_positionless() {
                body[value] = Inst::new(Nop, Type::VOID, &[]);
            }
        }
        redirect(body, block, header, &arguments, loc);
    }
}

/// Whether nothing happens after `call` but that its results are returned.
fn only_returns(body: &Body, mut block: Block, call: Value) -> bool {
    let later_results = (call.0 + 1..).map(Value).take_while(|&value| body[value].op == Result);
    let has_one_result = body[call].ty != Type::VOID;
    let own_result = has_one_result.then_some(call);
    let mut results: Vec<Value> = own_result.into_iter().chain(later_results).collect();
    let mut next = call.0 + 1;
    for _ in 0..MAX_JUMPS {
        let rest = &body.insts[next as usize..body.blocks[block.index()].end as usize - 1];
        if !rest.iter().all(|inst| inst.op.is_positionless() || matches!(inst.op, Nop | Param | Result)) {
            return false;
        }
        let last = body.terminator(block);
        let (Jump, [edge]) = (last.op, body.edges(block)) else {
            return last.op == Return && body.operands(last) == results;
        };
        for result in &mut results {
            let mut passed = body.params(edge.target).zip(body.edge_args(edge));
            *result = passed.find(|&(_, arg)| arg == result).map_or(*result, |(param, _)| param);
        }
        block = edge.target;
        next = body.blocks[block.index()].start;
    }
    false
}

/// Whether anything else might hold an address in the function's frame, which every iteration would share.
fn lends_its_frame(body: &Body, id: FunctionId) -> bool {
    let may_be_local = |&pointer: &Value| {
        let base =
            |value: &Value| matches!(body[*value].op, PtrAdd | AddrSpaceCast).then_some(body[*value].args[0]);
        let root = std::iter::successors(Some(pointer).filter(|it| it.is_some()), base)
            .take(MAX_POINTER_STEPS)
            .last();
        root.is_some_and(|root| matches!(body[root].op, Alloca | PtrAdd | AddrSpaceCast))
    };
    let edge_args =
        || body.block_ids().flat_map(|block| body.edges(block)).flat_map(|edge| body.edge_args(edge));
    let is_used = |param| {
        body.insts.iter().flat_map(|inst| body.operands(inst)).chain(edge_args()).any(|&it| it == param)
    };
    let lends = |inst: &Inst| match inst.op {
        DynAlloca => true,
        PtrAdd | AddrSpaceCast | Load | MemCpy | MemMove | MemSet => false,
        Store => may_be_local(&inst.args[2]),
        Call if inst.function() == id => body
            .operands(inst)
            .iter()
            .zip(body.params(Block(0)))
            .any(|(arg, param)| may_be_local(arg) && is_used(param)),
        _ => body.operands(inst).iter().any(may_be_local),
    };
    body.insts.iter().any(lends) || edge_args().any(may_be_local)
}

/// Puts a new entry block in front of the old one, and returns the new number of that.
fn add_entry(body: &mut Body) -> Block {
    let header = body.add_block();
    body.blocks.swap(0, header.index());
    let loc = body.terminator(header).loc;
    body.begin(Block(0));
    let params: Vec<Value> =
        body.params(header).map(|param| body.push_param(Block(0), body[param].ty)).collect();
    body.end_with_jump(Block(0), header, &params, loc);
    header
}
