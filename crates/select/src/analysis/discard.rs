//! Makes a branch of each `kill` and `wqm.demote`, so that lanes leave as they do at a return.
//!
//! It assumes a canonical body, and keeps it so. The block is cut after the intrinsic, which now says which lanes
//! stay; the others go to a new last block. The plan of [`super::flow`] then keeps them out of every mask, and skips
//! whatever has no lanes left.

use wavesmith_ir::{Block, Body, Convention, Facts, Function, Inst, Intrinsic, Opcode, Type, Value};

pub fn is_discard(inst: &Inst) -> bool {
    matches!(inst.intrinsic(), Some(Intrinsic::KILL | Intrinsic::WQM_DEMOTE))
}

/// A geometry shader has to send its messages even with no lanes left, so its wave never leaves early.
pub fn leaves_by_branch(convention: Convention) -> bool {
    convention.is_entry() && convention != Convention::Gs
}

/// The new body, unless the old one will do.
pub fn add_branches(function: &Function) -> Option<Body> {
    let old = &function.body;
    if !leaves_by_branch(function.convention) || !old.insts.iter().any(is_discard) {
        return None;
    }
    // Each cut adds one block and one instruction, and moves what follows.
    let cuts: Vec<u32> =
        (0..old.insts.len() as u32).filter(|&position| is_discard(&old[Value(position)])).collect();
    let cuts_before = |position: u32| cuts.partition_point(|&cut| cut < position) as u32;
    let moved = |value: Value| if value.is_some() { Value(value.0 + cuts_before(value.0)) } else { value };
    let first_part = |block: Block| Block(block.0 + cuts_before(old.blocks[block.index()].start));
    let discarded = Block::new(old.blocks.len() + cuts.len());

    let mut new = Body::default();
    new.pool.extend(old.pool.iter().map(|&value| moved(value)));
    for block in old.block_ids() {
        let mut part = new.add_block();
        new.begin(part);
        new.blocks[part.index()].params = old.blocks[block.index()].params;
        for value in old.values(block) {
            let mut inst = old[value];
            if !inst.op.is_pooled() {
                inst.args = inst.args.map(moved);
            }
            new.facts.push(old.facts(value));
            if !is_discard(&inst) {
                new.push(inst);
                continue;
            }
            let stays = new.push(Inst { ty: Type::I1, ..inst });
            new.push(Inst::new(Opcode::Branch, Type::VOID, &[stays]).at(inst.loc));
            new.facts.push(Facts::default());
            new.end(part);
            let next = new.add_block();
            new.push_edge(part, next, &[], Value::NONE);
            new.push_edge(part, discarded, &[], Value::NONE);
            new.begin(next);
            part = next;
        }
        new.end(part);
        for edge in old.edges(block) {
            let args: Vec<Value> = old.edge_args(edge).iter().map(|&arg| moved(arg)).collect();
            new.push_edge(part, first_part(edge.target), &args, Value::NONE);
        }
    }
    new.add_block();
    new.begin(discarded);
    new.push(Inst::new(Opcode::Unreachable, Type::VOID, &[]));
    new.end(discarded);
    Some(new)
}
