//! Checks the structure, types, dominance and locations of a reducible body in reverse post-order.

use wavesmith_support::Locations;

use crate::cfg::Cfg;
use crate::dominators::Dominators;
use crate::function::{Block, Body};
use crate::inst::Value;
use crate::opcode::Opcode;
use crate::well_formed::{has_right_shape, has_right_types, passes_right_arguments};

/// Says what is wrong with `body`.
pub fn verify(body: &Body) -> Result<(), String> {
    let mut cfg = Cfg::default();
    let mut dominators = Dominators::default();
    cfg.compute(body);
    dominators.compute(&cfg);
    let mut homes = vec![Block::NONE; body.insts.len()];
    for block in body.block_ids() {
        if !has_right_shape(body, block) {
            return Err(format!("{block} is malformed"));
        }
        let is_defined = |homes: &[Block], value: Value| {
            let home = homes[value.index()];
            body[value].op.is_positionless() || home.is_some() && dominators.dominates(home, block)
        };
        for value in body.values(block) {
            let inst = &body[value];
            if body.operands(inst).iter().any(|&operand| operand.is_some() && !is_defined(&homes, operand)) {
                return Err(format!("an operand does not dominate `{}`", body.display_inst(value)));
            }
            if !has_right_types(body, inst) {
                return Err(format!("`{}` has the wrong types", body.display_inst(value)));
            }
            homes[value.index()] = block;
        }
        for edge in body.edges(block) {
            let is_right = passes_right_arguments(body, edge)
                && body.edge_args(edge).iter().all(|&arg| is_defined(&homes, arg));
            if !is_right {
                return Err(format!("{block} passes the wrong arguments to {}", edge.target));
            }
        }
    }
    Ok(())
}

/// Checks that every instruction that may become code has a location, which its module's table knows.
/// The blocks may be in any order.
pub fn verify_locations(body: &Body, locations: &Locations) -> Result<(), String> {
    for value in body.block_ids().flat_map(|block| body.values(block)) {
        let inst = &body[value];
        let has_code = !inst.op.is_positionless() && !matches!(inst.op, Opcode::Nop | Opcode::Param);
        if has_code && !locations.knows(inst.loc) {
            return Err(format!("`{}` has lost its source location", body.display_inst(value)));
        }
    }
    Ok(())
}
