//! Expands a switch into a binary search that ends in short chains of tests for equality.

use wavesmith_ir::{Block, Body, Edge, Inst, IntCond, Opcode, Type, Value};
use wavesmith_ir_build::Lanes;
use wavesmith_support::Loc;

const MAX_CHAIN: usize = 6;

fn edge_to(target: Block) -> Edge {
    Edge { target, first_arg: 0, arg_count: 0, case: Value::NONE }
}

fn add_test(body: &mut Body, block: Block, cond: IntCond, operands: [Value; 2], edges: [Edge; 2], loc: Loc) {
    body.begin(block);
    let test = body.push(Inst::new(Opcode::ICmp, Type::I1, &operands).with(cond).at(loc));
    body.push(Inst::new(Opcode::Branch, Type::VOID, &[test]).at(loc));
    body.end(block);
    for edge in edges {
        let args = Lanes::from_slice(body.edge_args(&edge));
        body.push_edge(block, edge.target, &args, Value::NONE);
    }
}

pub fn expand(body: &mut Body, block: Block) {
    let Inst { args: [selector, ..], loc, .. } = *body.terminator(block);
    let first = body.edge_range(block).start;
    let default = body.edges(block)[0];
    let mut cases = body.edges(block)[1..].to_vec();
    let is_ordered = cases.iter().all(|edge| body.constant(edge.case).is_some());
    cases.sort_by_key(|edge| body.constant(edge.case));
    let data = &mut body.blocks[block.index()];
    data.edge_count = 1;
    body.insts[data.end as usize - 1] = Inst::new(Opcode::Jump, Type::VOID, &[]).at(loc);
    if cases.is_empty() {
        return;
    }
    let root = body.add_block();
    body.edges[first] = edge_to(root);
    let mut work = vec![(root, &cases[..])];
    while let Some((block, cases)) = work.pop() {
        if cases.len() > MAX_CHAIN && is_ordered {
            let (low, high) = cases.split_at(cases.len() / 2);
            let halves = [body.add_block(), body.add_block()];
            add_test(body, block, IntCond::Ult, [selector, high[0].case], halves.map(edge_to), loc);
            work.extend([(halves[0], low), (halves[1], high)]);
            continue;
        }
        let mut otherwise = default;
        if cases.len() > 1 {
            otherwise = edge_to(body.add_block());
            work.push((otherwise.target, &cases[1..]));
        }
        add_test(body, block, IntCond::Eq, [selector, cases[0].case], [cases[0], otherwise], loc);
    }
}
