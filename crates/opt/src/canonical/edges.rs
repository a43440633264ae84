//! Small edits of edges: splitting, joining and skipping empty blocks.

use wavesmith_ir::{Block, Body, Opcode, Unroll};
use wavesmith_ir_build::Lanes;
use wavesmith_support::Loc;

/// Appends a block that takes parameters like those of `target` and passes them on to it.
fn add_forwarder(body: &mut Body, target: Block, loc: Loc) -> Block {
    let block = body.add_block();
    body.begin(block);
    let params: Lanes = body.params(target).map(|param| body.push_param(block, body[param].ty)).collect();
    body.end_with_jump(block, target, &params, loc);
    block
}

/// Puts a new block, without parameters, on an edge.
fn split_edge(body: &mut Body, index: usize, loc: Loc) {
    let edge = body.edges[index];
    let block = body.add_block();
    body.begin(block);
    let args = Lanes::from_slice(body.edge_args(&edge));
    body.end_with_jump(block, edge.target, &args, loc);
    body.edges[index].target = block;
    body.edges[index].arg_count = 0;
}

/// Leads all these edges through one new block, which then jumps to `target`.
pub fn funnel(body: &mut Body, edges: &[u32], target: Block, loc: Loc) {
    if let [only] = *edges {
        return split_edge(body, only as usize, loc);
    }
    let block = add_forwarder(body, target, loc);
    edges.iter().for_each(|&edge| body.edges[edge as usize].target = block);
}

fn is_empty(body: &Body, block: Block) -> bool {
    let mut values = body.values(block).map(|value| body[value].op);
    values.next_back() == Some(Opcode::Jump) && values.all(|op| op == Opcode::Nop || op.is_positionless())
}

/// Skips an empty block after either side of a branch, and keeps the two targets apart.
pub fn tidy_branch(body: &mut Body, block: Block) {
    let edges = body.edge_range(block);
    if edges.len() != 2 {
        return;
    }
    for (index, other) in [(edges.start, edges.start + 1), (edges.start + 1, edges.start)] {
        let target = body.edges[index].target;
        if is_empty(body, target) && body.blocks[target.index()].unroll == Unroll::Auto {
            let onward = body.edges(target)[0];
            if onward.target != body.edges[other].target {
                body.edges[index] = onward;
            }
        }
    }
    if body.edges[edges.start].target == body.edges[edges.start + 1].target {
        split_edge(body, edges.start, body.terminator(block).loc);
    }
}
