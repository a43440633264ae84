//! Makes a graph reducible without cloning anything.
//!
//! Every edge to an entry of a cycle with several entries goes instead to one new header, with the
//! number of the entry that it wants. Each definition still dominates its uses, because each entry
//! could already be reached from outside. Cycles are nested strongly connected components (Kosaraju).

use wavesmith_ir::{Block, Body, Cfg, Inst, Opcode, Type, Value};

use super::switch;

/// `body` is in reverse post-order, and `cfg` describes it.
pub fn add_dispatch_headers(body: &mut Body, cfg: &Cfg) {
    // Every cycle of a region avoids the entries of the regions around it, so the searches may use
    // the old graph while the body changes.
    let count = body.blocks.len();
    let successors: Vec<Vec<Block>> =
        body.block_ids().map(|block| body.edges(block).iter().map(|edge| edge.target).collect()).collect();
    let mut region_of = vec![0; count];
    let mut regions = vec![(0, body.block_ids().collect::<Vec<_>>())];
    let mut next_region = 0;
    while let Some((region, blocks)) = regions.pop() {
        next_region += 1;
        let unassigned = next_region;
        for root in
            finishing_order(&successors, &blocks, &mut region_of, region, unassigned).into_iter().rev()
        {
            if region_of[root.index()] != unassigned {
                continue;
            }
            next_region += 1;
            region_of[root.index()] = next_region;
            let mut component = vec![root];
            let mut visited = 0;
            while let Some(&block) = component.get(visited) {
                visited += 1;
                for &pred in cfg.preds(block) {
                    if region_of[pred.index()] == unassigned {
                        region_of[pred.index()] = next_region;
                        component.push(pred);
                    }
                }
            }
            if component.len() == 1 {
                continue;
            }
            let is_entry =
                |block: &Block| cfg.preds(*block).iter().any(|pred| region_of[pred.index()] != next_region);
            let (entries, inner): (Vec<_>, Vec<_>) = component.into_iter().partition(is_entry);
            if entries.len() > 1 {
                dispatch(body, cfg, &entries);
            }
            entries.iter().for_each(|entry| region_of[entry.index()] = u32::MAX);
            regions.push((next_region, inner));
        }
    }
}

/// The blocks of `region` in post-order, each moved to region `visited`.
fn finishing_order(
    successors: &[Vec<Block>],
    blocks: &[Block],
    region_of: &mut [u32],
    region: u32,
    visited: u32,
) -> Vec<Block> {
    let mut order = Vec::new();
    let mut path = vec![(Block::NONE, blocks.iter())];
    while let Some((block, rest)) = path.last_mut() {
        if let Some(&next) = rest.find(|next| region_of[next.index()] == region) {
            region_of[next.index()] = visited;
            path.push((next, successors[next.index()].iter()));
        } else {
            order.extend(Some(*block).filter(|block| block.is_some()));
            path.pop();
        }
    }
    order
}

/// Makes every edge to one of `entries` go through a new header, which switches on the entry that is wanted.
fn dispatch(body: &mut Body, cfg: &Cfg, entries: &[Block]) {
    let types: Vec<Type> =
        entries.iter().flat_map(|&entry| body.params(entry)).map(|param| body[param].ty).collect();
    let undefined: Vec<Value> =
        types.iter().map(|&ty| body.push(Inst::new(Opcode::Undef, ty, &[]))).collect();
    let numbers: Vec<Value> =
        (0..entries.len() as u64).map(|number| body.push(Inst::constant(Type::I32, number))).collect();
    let header = body.add_block();
    body.begin(header);
    let params: Vec<Value> = types.iter().map(|&ty| body.push_param(header, ty)).collect();
    let selector = body.push_param(header, Type::I32);
    let loc = body.terminator(cfg.preds(entries[0])[0]).loc;
    body.push(Inst::new(Opcode::Switch, Type::VOID, &[selector]).at(loc));
    body.end(header);
    let mut first = 0;
    for (&entry, &number) in entries.iter().zip(&numbers) {
        let own = first..first + body.params(entry).len();
        first = own.end;
        body.push_edge(header, entry, &params[own.clone()], number);
        for &index in cfg.pred_edges(entry) {
            let mut args = undefined.clone();
            args[own.clone()].copy_from_slice(body.edge_args(&body.edges[index as usize]));
            args.push(number);
            let edge = &mut body.edges[index as usize];
            edge.target = header;
            edge.first_arg = body.pool.len() as u32;
            edge.arg_count = args.len() as u32;
            body.pool.extend(args);
        }
    }
    switch::expand(body, header);
}
