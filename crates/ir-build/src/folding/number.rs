//! Value numbering: a hash table that finds an equal instruction in a dominating block.

use wavesmith_ir::{Body, Effect, Facts, Inst, Opcode, Payload, Type, Value};

use super::facts;
use super::state::Expansion;
use super::table::{HOMES_PER_VALUE, Probe, Table};
use crate::builder::Builder;

/// How many of the latest expansions are searched for one with the same operands.
const RECALLED_EXPANSIONS: usize = 32;

/// `operands` and `rest` are any numbers that equal instructions share.
#[inline(always)]
fn hash_with(inst: &Inst, operands: u64, rest: u32) -> u32 {
    const FACTOR: u64 = 0x9e37_79b9_7f4a_7c15;
    let header = rest.wrapping_mul(128).wrapping_add(inst.op as u32).wrapping_add(inst.ty.raw());
    let sum = operands.wrapping_mul(FACTOR).wrapping_add(header.into());
    // The bits of a float constant are mostly high ones.
    let payload = inst.payload.key();
    (sum.wrapping_add(payload ^ payload >> 29).wrapping_mul(FACTOR) >> 32) as u32
}

#[inline(always)]
fn hash_inline(inst: &Inst) -> u32 {
    let [a, b, c] = inst.args;
    hash_with(inst, u64::from(b.0) << 32 | u64::from(a.0), c.0)
}

#[inline(always)]
fn hash_pooled(inst: &Inst, operands: &[Value]) -> u32 {
    hash_with(
        inst,
        operands
            .iter()
            .fold(0, |hash: u64, value| hash.wrapping_mul(0x0010_0193).wrapping_add(value.0.into())),
        0,
    )
}

#[inline(always)]
fn home_by(inst: &Inst, newest: Value, other: Value) -> u32 {
    let choice = (inst.op as u32).wrapping_add(inst.payload.key() as u32).wrapping_add(other.0);
    newest.0.wrapping_mul(HOMES_PER_VALUE).wrapping_add(choice % HOMES_PER_VALUE)
}

#[inline(always)]
fn home_of_inline(inst: &Inst, [a, b, c]: [Value; 3]) -> u32 {
    // As a signed number, an absent operand is the least.
    let newest = (a.0 as i32).max(b.0 as i32).max(c.0 as i32);
    home_by(inst, Value(newest as u32), Value(a.0 ^ b.0))
}

/// Constants have no operands. Their homes are the last few hundred slots, where there are few others.
#[inline(always)]
fn home_of_positionless(inst: &Inst) -> u32 {
    hash_with(inst, 0, 0) | !0x1ff
}

#[inline(always)]
fn probe_for(table: &Table, body: &Body, inst: &Inst) -> Probe {
    table.probe(
        &body.insts,
        home_of_inline(inst, inst.args),
        || hash_inline(inst),
        |other| {
            other.args == inst.args
                && other.op == inst.op
                && other.ty == inst.ty
                && other.payload == inst.payload
        },
    )
}

#[inline(always)]
fn probe_for_pooled(table: &Table, body: &Body, inst: &Inst, operands: &[Value]) -> Probe {
    let home = match *operands {
        [] => home_of_positionless(inst),
        [first, .., last] => home_by(inst, first.max(last), first.min(last)),
        [only] => home_by(inst, only, only),
    };
    table.probe(
        &body.insts,
        home,
        || hash_pooled(inst, operands),
        |other| {
            other.op == inst.op
                && other.ty == inst.ty
                && other.payload == inst.payload
                && body.operands(other) == operands
        },
    )
}

#[inline(always)]
fn probe_for_positionless(table: &Table, body: &Body, inst: &Inst) -> Probe {
    table.probe(
        &body.insts,
        home_of_positionless(inst),
        || hash_inline(inst),
        |other| other.payload == inst.payload && other.op == inst.op && other.ty == inst.ty,
    )
}

/// Whether the instruction need not be numbered until lowering. No earlier pass asks whether two floats are
/// equal, and address analysis looks through pointer arithmetic, most of which is then dead.
#[inline(always)]
fn can_wait(inst: &Inst) -> bool {
    match inst.op {
        Opcode::PtrAdd | Opcode::AddrSpaceCast => true,
        Opcode::SExt | Opcode::ZExt | Opcode::Shl => inst.ty == Type::I64,
        _ => inst.ty.is_float(),
    }
}

impl Builder {
    /// Notes the results of an expansion that branches, for [`Self::recall`], and gives them back.
    pub fn remember(&mut self, operands: [Value; 3], results: [Value; 2]) -> [Value; 2] {
        self.state.expansions.push(Expansion { operands, results });
        results
    }

    /// The results of a recent expansion with these operands, if they are available.
    pub fn recall(&self, operands: [Value; 3]) -> Option<[Value; 2]> {
        let mut recent = self.state.expansions.iter().rev().take(RECALLED_EXPANSIONS);
        let results = recent.find(|expansion| expansion.operands == operands)?.results;
        results.iter().all(|&result| self.is_available(result)).then_some(results)
    }

    /// Appends an instruction, and puts it where the search for it ended.
    #[inline(always)]
    fn record(&mut self, probe: Probe, inst: &Inst, facts: Facts) -> Value {
        let value = self.push(inst, &facts);
        if self.state.table.has_room_for(value) {
            self.state.table.set(probe, value);
        } else {
            self.grow_table(probe.found, value);
        }
        value
    }

    /// Numbers everything again in a larger table, with `new` in the place of `replaced`.
    #[cold]
    #[inline(never)]
    fn grow_table(&mut self, replaced: Value, new: Value) {
        let table = &mut self.state.table;
        let values: Vec<Value> = table.values().filter(|&value| value != replaced).chain([new]).collect();
        table.reset(2 * self.body.insts.len());
        for value in values {
            let inst = &self.body[value];
            let probe = match inst.op {
                op if op.is_pooled() => probe_for_pooled(table, &self.body, inst, self.body.operands(inst)),
                op if op.is_positionless() => probe_for_positionless(table, &self.body, inst),
                _ => probe_for(table, &self.body, inst),
            };
            table.set(probe, value);
        }
    }

    /// A constant, an undefined value or the address of a symbol.
    pub(super) fn number_positionless(&mut self, op: Opcode, ty: Type, payload: Payload) -> Value {
        let inst = Inst::new(op, ty, &[]).with(payload);
        let probe = probe_for_positionless(&self.state.table, &self.body, &inst);
        if probe.found.is_some() {
            return probe.found;
        }
        let facts = match op {
            Opcode::Const if facts::is_tracked(ty) => Facts::constant(inst.bits(), facts::width(ty)),
            _ => facts::any(ty),
        };
        self.record(probe, &inst, facts)
    }

    /// Inserts a pure instruction without folding it, unless an equal one is available.
    #[inline(always)]
    pub(super) fn number(&mut self, inst: &mut Inst) -> Value {
        if facts::is_tracked(inst.ty) {
            self.number_integer(inst)
        } else if !self.state.lowering && can_wait(inst) {
            self.append(inst)
        } else {
            self.number_untracked(inst)
        }
    }

    /// Inserts a copy of a pure instruction that has been folded before, with new operands that are like its old
    /// ones. An equal one may be available.
    #[inline(always)]
    pub fn renumber(&mut self, old: &Inst, args: [Value; 3], facts: &Facts) -> Value {
        let Some(probe) = self.state.table.vacancy(&self.body.insts, home_of_inline(old, args)) else {
            return self.renumber_by_search(Inst { args, ..*old }, facts);
        };
        self.state.table.set(probe, Value::new(self.body.insts.len()));
        self.body.push_copy(old, facts, |inst| inst.args = args)
    }

    #[inline(never)]
    fn renumber_by_search(&mut self, mut inst: Inst, facts: &Facts) -> Value {
        self.loc = inst.loc;
        let probe = probe_for(&self.state.table, &self.body, &inst);
        if probe.found.is_some() { self.number(&mut inst) } else { self.record(probe, &inst, *facts) }
    }

    #[inline(never)]
    pub(super) fn append(&mut self, inst: &Inst) -> Value {
        self.push(inst, &Facts::UNKNOWN)
    }

    #[inline(never)]
    fn number_untracked(&mut self, inst: &Inst) -> Value {
        let Some(probe) = self.state.table.vacancy(&self.body.insts, home_of_inline(inst, inst.args)) else {
            return self.search_untracked(inst);
        };
        self.state.table.set(probe, Value::new(self.body.insts.len()));
        self.push(inst, &Facts::UNKNOWN)
    }

    #[inline(never)]
    fn search_untracked(&mut self, inst: &Inst) -> Value {
        let probe @ Probe { found, .. } = probe_for(&self.state.table, &self.body, inst);
        if found.is_some() && self.is_available(found) {
            let old = &mut self.body[found].flags;
            if !inst.ty.is_int() || self.state.lowering || *old == inst.flags {
                *old &= inst.flags;
                return found;
            }
        }
        self.record(probe, inst, Facts::UNKNOWN)
    }

    #[inline(never)]
    fn number_integer(&mut self, inst: &mut Inst) -> Value {
        if inst.ty == Type::I64 && !self.state.lowering && can_wait(inst) {
            let facts = facts::derive_other_facts(&self.body, inst);
            return self.push(inst, &facts);
        }
        self.number_tracked(*inst)
    }

    /// Numbers an integer. `inst` can stay in registers, unless it has to be searched for.
    #[inline(always)]
    pub(super) fn number_tracked(&mut self, mut inst: Inst) -> Value {
        let Some(probe) = self.state.table.vacancy(&self.body.insts, home_of_inline(&inst, inst.args)) else {
            return self.search_integer(&mut { inst });
        };
        let facts = facts::derive_inline(&self.body, &mut inst);
        if facts.signed_min() == facts.signed_max() {
            return self.int(inst.ty, facts.signed_min() as u64);
        }
        self.state.table.set(probe, Value::new(self.body.insts.len()));
        self.body.facts.push(facts);
        self.body.push(inst.at(self.loc))
    }

    #[inline(never)]
    fn search_integer(&mut self, inst: &mut Inst) -> Value {
        let probe @ Probe { found, .. } = probe_for(&self.state.table, &self.body, inst);
        let available = found.is_some() && self.is_available(found);
        if available && (self.body[found].flags == inst.flags || inst.ty == Type::I1) {
            self.body[found].flags &= inst.flags;
            return found;
        }
        let facts = facts::derive_facts(&self.body, inst);
        if facts.signed_min() == facts.signed_max() {
            return self.int(inst.ty, facts.signed_min() as u64);
        }
        if available {
            // The two differ in their no-wrap flags. The old value's facts may depend on its flags, and
            // address analysis needs those of the new one, so they are merged only after lowering.
            let old = self.body[found].flags;
            if old == inst.flags
                || self.state.lowering && (inst.flags.contains(old) || facts == self.facts(found))
            {
                self.body[found].flags &= inst.flags;
                return found;
            }
        }
        self.record(probe, inst, facts)
    }

    pub(super) fn number_pooled(&mut self, inst: Inst, operands: &[Value]) -> Value {
        let probe @ Probe { found, .. } = probe_for_pooled(&self.state.table, &self.body, &inst, operands);
        // In another block, a convergent call may see other lanes.
        let is_near =
            |found: Value| inst.effect() != Some(Effect::Convergent) || self.is_in_current_block(found);
        if found.is_some() && self.is_available(found) && is_near(found) {
            return found;
        }
        let facts = self.intrinsic_facts(&inst, operands);
        if facts.signed_min() == facts.signed_max() {
            return self.int(inst.ty, facts.signed_min() as u64);
        }
        let inst = self.pool(inst, operands);
        self.record(probe, &inst, facts)
    }
}
