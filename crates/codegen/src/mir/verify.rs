//! Checks the invariants of machine code that passes rely on.

use wavesmith_isa::Target;

use super::{Bank, Code, Kind, Marks};

/// Returns what is wrong with the first faulty instruction.
pub fn verify(code: &Code, target: &Target) -> Result<(), String> {
    let mut defined = vec![false; code.units.len()];
    let mut next = 0;
    for (index, block) in code.blocks.iter().enumerate() {
        let fault = |what: &str| Err(format!("block m{index} {what}"));
        if std::mem::replace(&mut next, block.end) != block.start {
            return fault("does not follow the one before");
        }
        let insts = &code.insts[block.range()];
        if insts.last().is_some_and(|last| last.has(Marks::GLUED)) {
            return fault("ends in a glued instruction");
        }
        for (position, inst) in insts.iter().enumerate() {
            let fault = |what: &str| fault(&format!("at {position}: {} {what}", inst.op.name()));
            if inst.kind.is_real() && !target.supports(inst.op) {
                return fault("does not exist on the target");
            }
            if inst.kind == Kind::Branch && !block.linear.contains(&(inst.imm as u32)) {
                return fault("goes to a block that is no successor");
            }
            for opd in inst.virtual_defs().chain(inst.virtual_uses()) {
                let unit = code.units[opd.first()];
                if u32::from(unit.offset) + opd.len() > u32::from(unit.len) {
                    return fault("has an operand that crosses the end of its tuple");
                }
            }
            let reads_vector = inst.virtual_uses().any(|opd| code.bank(opd) != Bank::Scalar);
            let is_scalar_copy = inst.kind == Kind::Copy && code.bank(inst.dst[0]) == Bank::Scalar;
            if reads_vector && (is_scalar_copy || matches!(inst.kind, Kind::Salu | Kind::Smem)) {
                return fault("is scalar but reads a vector register");
            }
            if inst
                .virtual_uses()
                .flat_map(|opd| opd.range())
                .any(|u| !defined[u] && !code.units[u].is_variable)
            {
                return fault("reads a register before its definition");
            }
            for unit in inst.virtual_defs().flat_map(|opd| opd.range()) {
                if std::mem::replace(&mut defined[unit], true) && !code.units[unit].is_variable {
                    return fault("defines a register for the second time");
                }
            }
        }
    }
    Ok(())
}
