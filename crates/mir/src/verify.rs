//! Checks the invariants of machine code that passes rely on.

use wavesmith_isa::Target;

use crate::code::{Block, Code};
use crate::inst::{Inst, Kind, Marks};
use crate::operand::{Bank, Opd};

/// Returns what is wrong with the first faulty block or instruction.
pub fn verify(code: &Code, target: &Target) -> Result<(), String> {
    let mut checker = Checker {
        code,
        target,
        is_defined: vec![false; code.units.len()],
        has_locations: code.insts.iter().any(|inst| inst.loc.is_some()),
    };
    let mut expected_start = 0;
    for (index, block) in code.blocks.iter().enumerate() {
        if block.start != expected_start {
            return Err(format!("block m{index} does not follow the one before"));
        }
        expected_start = block.end;
        let insts = &code.insts[block.range()];
        if insts.last().is_some_and(|last| last.has(Marks::GLUED)) {
            return Err(format!("block m{index} ends in a glued instruction"));
        }
        for (position, inst) in insts.iter().enumerate() {
            if let Err(fault) = checker.check(inst, block) {
                return Err(format!("block m{index} at {position}: `{}` {fault}", code.display(inst)));
            }
        }
    }
    Ok(())
}

struct Checker<'a> {
    code: &'a Code,
    target: &'a Target,
    is_defined: Vec<bool>,
    /// Code that was written by hand may have none at all.
    has_locations: bool,
}

impl Checker<'_> {
    fn check(&mut self, inst: &Inst, block: &Block) -> Result<(), &'static str> {
        if inst.kind.is_real() && !self.target.supports(inst.op) {
            return Err("does not exist on the target");
        }
        if inst.kind == Kind::Branch && !block.linear_successors().any(|next| next == inst.target()) {
            return Err("goes to a block that is no successor");
        }
        if self.has_locations && inst.loc.is_none() && !inst.kind.has_no_code() {
            return Err("has lost its source location");
        }
        self.check_banks(inst)?;
        self.check_definitions(inst)
    }

    fn check_banks(&self, inst: &Inst) -> Result<(), &'static str> {
        let leaves_tuple = |opd: Opd| opd.range().end > self.code.tuple_of(opd).range().end;
        if inst.virtual_defs().chain(inst.virtual_uses()).any(leaves_tuple) {
            return Err("has an operand that crosses the end of its tuple");
        }
        let is_scalar = match inst.kind {
            Kind::Salu | Kind::Smem => true,
            Kind::Copy => self.code.bank(inst.dst[0]) == Bank::Scalar,
            _ => false,
        };
        if is_scalar && inst.virtual_uses().any(|opd| self.code.bank(opd) != Bank::Scalar) {
            return Err("is scalar but reads a vector register");
        }
        Ok(())
    }

    fn check_definitions(&mut self, inst: &Inst) -> Result<(), &'static str> {
        let units = &self.code.units;
        for unit in inst.virtual_uses().flat_map(Opd::range) {
            if !self.is_defined[unit] && !units[unit].is_variable {
                return Err("reads a register before its definition");
            }
        }
        for unit in inst.virtual_defs().flat_map(Opd::range) {
            if self.is_defined[unit] && !units[unit].is_variable {
                return Err("defines a register for the second time");
            }
            self.is_defined[unit] = true;
        }
        Ok(())
    }
}
