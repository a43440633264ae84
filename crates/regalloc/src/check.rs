//! Checks an allocation without any of the allocator's own data.
//!
//! It runs the code symbolically, as regalloc2's checker does: each register holds the set of units
//! whose current value it has, a write replaces the set, a copy passes it on, and paths meet by
//! intersection. Every read must find its unit in its register. Scalar registers follow the linear
//! edges and vector registers the logical ones.

use std::collections::BTreeSet;

use wavesmith_isa::Target;
use wavesmith_mir::abi::is_preserved;
use wavesmith_mir::{Bank, Code, Inst, Kind, Marks, Opd, Unit};

use crate::register::number;

/// The units that have been overwritten in their registers. One that was never written is not among
/// them: reading it is undefined in the program itself.
type Lost = BTreeSet<usize>;

#[derive(Clone, Default, PartialEq)]
struct State {
    /// Pairs of a register and a unit that it holds on some path.
    held: BTreeSet<(u16, usize)>,
    lost: Lost,
}

impl State {
    /// Writes `unit`. The register's other units are lost, but for those that have the same value.
    fn write(&mut self, register: u16, unit: Option<usize>, has_same_value: impl Fn(usize) -> bool) {
        let holders = self.held.range((register, 0)..=(register, usize::MAX));
        for pair in Vec::from_iter(holders.filter(|pair| !has_same_value(pair.1)).copied()) {
            self.held.remove(&pair);
            self.lost.insert(pair.1);
        }
        if let Some(unit) = unit {
            self.held.insert((register, unit));
            self.lost.remove(&unit);
        }
    }
}

/// Names a value by the write that made it.
#[derive(Clone, Copy, PartialEq)]
struct Origin {
    unit: usize,
    /// None for a write before the current block.
    position: Option<usize>,
}

struct Checker<'a> {
    code: &'a Code,
    registers: &'a [u16],
    /// Within the block, the value that each unit is known to have.
    origins: rustc_hash::FxHashMap<usize, Origin>,
    /// For each unit, the one that it is a copy of wherever it is live, or itself.
    originals: Vec<usize>,
}

/// A copy keeps its source's value in every block if each of the two is written in one place only.
fn originals(code: &Code) -> Vec<usize> {
    let mut writes = vec![0u32; code.units.len()];
    code.insts.iter().flat_map(Inst::virtual_defs).flat_map(Opd::range).for_each(|unit| writes[unit] += 1);
    let is_single = |unit: usize| writes[unit] == 1 && !code.units[unit].is_variable;
    let mut originals = Vec::from_iter(0..code.units.len());
    for inst in &code.insts {
        let dst = inst.dst[0];
        let src = inst.src[0];
        if inst.kind == Kind::Copy && dst.is_virtual() && src.is_virtual() && code.bank(dst) == code.bank(src)
        {
            for (to, from) in
                dst.range().zip(src.range()).filter(|&(to, from)| is_single(to) && is_single(from))
            {
                originals[to] = originals[from];
            }
        }
    }
    originals
}

impl Checker<'_> {
    fn origin(&self, unit: usize) -> Origin {
        self.origins.get(&unit).copied().unwrap_or(Origin { unit: self.originals[unit], position: None })
    }

    fn read(&self, state: &State, inst: &Inst, slots: impl Fn(usize) -> bool) -> Result<(), String> {
        let operands = inst.src.iter().enumerate().filter(|&(slot, opd)| opd.is_virtual() && slots(slot));
        match operands.flat_map(|(_, opd)| opd.range()).find(|unit| state.lost.contains(unit)) {
            Some(unit) => Err(format!("reads %{unit} after its register was overwritten")),
            None => Ok(()),
        }
    }

    fn step(&mut self, state: &mut State, inst: &Inst, position: usize) -> Result<(), String> {
        let tied = inst.tied_slot();
        let is_early = inst.has(Marks::EARLY) || inst.tied_slot() != 0;
        self.read(state, inst, |slot| !is_early || slot == tied && tied != 0)?;
        if inst.kind == Kind::Call {
            let clobbered = state
                .held
                .iter()
                .map(|pair| pair.0)
                .filter(|&code| !is_preserved(Bank::of_code(code), number(code)));
            // The arguments are named again after the call, only to keep them alive until it.
            for register in clobbered.collect::<Vec<_>>() {
                state.write(register, None, |_| false);
            }
            state.lost.retain(|&unit| self.code.units[unit].fixed == Unit::FREE);
        }
        for (column, unit) in inst.virtual_defs().flat_map(|opd| opd.range()).enumerate() {
            let register = self.registers[unit];
            let source =
                (inst.kind == Kind::Copy && inst.src[0].is_virtual()).then(|| inst.src[0].first() + column);
            let value =
                source.map_or(Origin { unit, position: Some(position) }, |source| self.origin(source));
            let is_in_place = source.is_some_and(|source| self.registers[source] == register);
            state.write(register, Some(unit), |holder| is_in_place || self.origin(holder) == value);
            self.origins.insert(unit, value);
        }
        self.read(state, inst, |slot| is_early && (slot != tied || tied == 0))
    }
}

/// Every operand must be in consecutive registers of its bank, aligned, or where it is fixed.
fn check_classes(code: &Code, registers: &[u16], target: &Target) -> Result<(), String> {
    let operands = |inst: &Inst| {
        let kind = inst.kind;
        Vec::from_iter(inst.virtual_uses().chain(inst.virtual_defs()).map(|opd| (opd, kind)))
    };
    for (opd, kind) in code.insts.iter().flat_map(operands) {
        let unit = code.units[opd.first()];
        let first = registers[opd.first()];
        let is_aligned = kind == Kind::Copy
            || (number(first) as u32).is_multiple_of(unit.bank.alignment(opd.len(), target));
        let is_in_place = Bank::of_code(first) == unit.bank
            && (unit.fixed == Unit::FREE && is_aligned || unit.fixed == first);
        if !is_in_place || !opd.range().zip(first..).all(|(unit, register)| registers[unit] == register) {
            return Err(format!("%{} has the wrong kind of register", opd.first()));
        }
    }
    Ok(())
}

pub fn check(code: &Code, registers: &[u16], target: &Target) -> Result<(), String> {
    check_classes(code, registers, target)?;
    let mut entries = vec![State::default(); code.blocks.len()];
    let mut checker = Checker { code, registers, origins: Default::default(), originals: originals(code) };
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, block) in code.blocks.iter().enumerate() {
            let mut state = entries[index].clone();
            checker.origins.clear();
            for position in block.range() {
                checker.step(&mut state, &code.insts[position], position).map_err(|fault| {
                    format!("block m{index} at {} {fault}", position - block.start as usize)
                })?;
            }
            let edges = block
                .linear_successors()
                .map(|next| (next, true))
                .chain(block.logical_successors().map(|next| (next, false)));
            for (next, is_linear) in edges {
                let follows = |unit: usize| code.units[unit].follows_wave() == is_linear;
                let entry = &mut entries[next];
                let before = (entry.held.len(), entry.lost.len());
                entry.held.extend(state.held.iter().filter(|pair| follows(pair.1)));
                entry.lost.extend(state.lost.iter().filter(|&&unit| follows(unit)));
                changed |= next <= index && before != (entry.held.len(), entry.lost.len());
            }
        }
    }
    Ok(())
}
