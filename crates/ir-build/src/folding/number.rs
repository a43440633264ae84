//! Value numbering: a hash table that finds an equal instruction in a dominating block.

use wavesmith_ir::{Effect, Facts, Inst, Opcode, Payload, Type, Value};

use super::facts;
use super::state::{Expansion, Slot};
use crate::builder::Builder;

/// How many of the latest expansions are searched for one with the same operands.
const RECALLED_EXPANSIONS: usize = 32;

#[inline]
fn mix(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(26) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[inline]
fn hash_header(inst: &Inst) -> u64 {
    mix(mix(0, (inst.op as u64) << 32 | u64::from(inst.ty.raw())), inst.payload.key())
}

/// Whether the instruction need not be numbered until lowering. No earlier pass asks whether two floats are
/// equal, and address analysis looks through pointer arithmetic, most of which is then dead.
#[inline]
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

    /// The slot that holds an instruction for which `equal` holds, or else where it would go.
    #[inline]
    fn probe(&self, hash: u32, equal: impl Fn(&Inst) -> bool) -> (usize, Value) {
        let mask = self.state.table.len() - 1;
        let mut index = hash as usize & mask;
        loop {
            let slot = self.state.table[index];
            if slot.value.is_none() || slot.hash == hash && equal(&self.body[slot.value]) {
                return (index, slot.value);
            }
            index = (index + 1) & mask;
        }
    }

    #[inline]
    fn record(&mut self, index: usize, hash: u32, value: Value) -> Value {
        self.state.table[index] = Slot { hash, value };
        self.state.numbered += 1;
        if self.state.numbered * 2 > self.state.table.len() {
            self.grow();
        }
        value
    }

    #[cold]
    fn grow(&mut self) {
        let mut slots = std::mem::take(&mut self.state.spare_slots);
        slots.extend(self.state.table.iter().filter(|slot| slot.value.is_some()));
        let size = self.state.table.len() * 4;
        self.state.table.clear();
        self.state.table.resize(size, Slot::default());
        for slot in slots.drain(..) {
            let (index, _) = self.probe(slot.hash, |_| false);
            self.state.table[index] = slot;
        }
        self.state.spare_slots = slots;
    }

    /// A constant, an undefined value or the address of a symbol.
    pub(super) fn number_positionless(&mut self, op: Opcode, ty: Type, payload: Payload) -> Value {
        let inst = Inst::new(op, ty, &[]).with(payload);
        let hash = (hash_header(&inst) >> 32) as u32;
        let (index, found) =
            self.probe(hash, |other| other.payload == payload && other.op == op && other.ty == ty);
        if found.is_some() {
            return found;
        }
        let facts = match op {
            Opcode::Const if facts::is_tracked(ty) => Facts::constant(inst.bits(), ty.bits()),
            _ => facts::any(ty),
        };
        let value = self.push(inst, facts);
        self.record(index, hash, value)
    }

    /// Inserts a pure instruction without folding it, unless an equal one is available.
    pub(super) fn number(&mut self, inst: &mut Inst) -> Value {
        if !self.state.lowering && can_wait(inst) {
            let facts = if facts::is_tracked(inst.ty) { self.derive_facts(inst) } else { Facts::UNKNOWN };
            return self.push(*inst, facts);
        }
        let a = u64::from(inst.args[0].0);
        let b = u64::from(inst.args[1].0);
        let c = u64::from(inst.args[2].0);
        let hash = (mix(hash_header(inst) ^ c, a << 32 | b) >> 32) as u32;
        let (index, found) = self.probe(hash, |other| {
            other.args == inst.args
                && other.op == inst.op
                && other.ty == inst.ty
                && other.payload == inst.payload
        });
        let available = found.is_some() && self.is_available(found);
        if available && (self.body[found].flags == inst.flags || !inst.ty.is_int() || inst.ty == Type::I1) {
            self.body[found].flags &= inst.flags;
            return found;
        }
        let mut facts = Facts::UNKNOWN;
        if facts::is_tracked(inst.ty) {
            facts = self.derive_facts(inst);
            if facts.signed_min() == facts.signed_max() {
                return self.int(inst.ty, facts.signed_min() as u64);
            }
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
        let value = self.push(*inst, facts);
        self.record(index, hash, value)
    }

    pub(super) fn number_pooled(&mut self, inst: Inst, operands: &[Value]) -> Value {
        let hash = operands.iter().fold(hash_header(&inst), |hash, value| mix(hash, u64::from(value.0)));
        let hash = (hash >> 32) as u32;
        let (index, found) = self.probe(hash, |other| {
            other.op == inst.op
                && other.ty == inst.ty
                && other.payload == inst.payload
                && self.body.operands(other) == operands
        });
        // In another block, a convergent call may see other lanes.
        let is_convergent = inst.effect() == Some(Effect::Convergent);
        let is_near =
            |found: Value| !is_convergent || self.state.block_of[found.index()] == self.state.flow.current;
        if found.is_some() && self.is_available(found) && is_near(found) {
            return found;
        }
        let facts = self.intrinsic_facts(&inst, operands);
        if facts.signed_min() == facts.signed_max() {
            return self.int(inst.ty, facts.signed_min() as u64);
        }
        let inst = self.pool(inst, operands);
        let value = self.push(inst, facts);
        self.record(index, hash, value)
    }
}
