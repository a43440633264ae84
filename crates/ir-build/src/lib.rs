//! The builder that every pass writes through. As it inserts an instruction it folds it, looks for
//! an equal one in a dominating block, and works out its [`Facts`].
//!
//! Blocks must be written in reverse post-order. No fold turns a legal operation into an illegal one.

mod compare;
mod convert;
pub mod cost;
mod facts;
mod float;
mod flow;
mod integer;
mod modes;
mod shorthand;
mod vector;

pub use facts::is_tracked;
pub use flow::Label;
pub use modes::Modes;
pub use vector::{Lanes, has_regular_elements};
pub use wavesmith_ir::evaluate::{float_format, holds};
use wavesmith_ir::{AccessFlags, Block, Body, Effect, Facts, Flags, Inst, Intrinsic, Opcode, Type, Value};
use wavesmith_ir::{Payload, evaluate};
use wavesmith_support::Loc;

/// How deep folds may call each other.
const MAX_FOLD_DEPTH: u32 = 12;
const RECALLED_EXPANSIONS: usize = 32;

#[derive(Clone, Copy, Default)]
struct Slot {
    hash: u32,
    value: Value,
}

#[derive(Default)]
pub struct Builder {
    pub body: Body,
    pub modes: Modes,
    /// Given to each new instruction.
    pub loc: Loc,
    /// Set once addresses have been analysed: integers are then narrowed, and vectors of narrow
    /// elements are handled a dword at a time.
    pub lowering: bool,
    /// Whether the latest body has any.
    pub has_allocas: bool,
    block_of: Vec<Block>,
    /// The numbered values, by open addressing. The length is a power of two.
    table: Vec<Slot>,
    spare_slots: Vec<Slot>,
    numbered: usize,
    depth: u32,
    /// The operands and results of expansions that branch, which numbering cannot see through.
    expansions: Vec<([Value; 2], [Value; 2])>,
    flow: flow::Flow,
}

#[inline]
fn mix(hash: u64, word: u64) -> u64 {
    (hash.rotate_left(26) ^ word).wrapping_mul(0x9e37_79b9_7f4a_7c15)
}

#[inline]
fn hash_header(inst: &Inst) -> u64 {
    mix(mix(0, (inst.op as u64) << 32 | u64::from(inst.ty.raw())), inst.payload.key())
}

/// Whether numbering can wait for lowering. No analysis before it compares floats, and that of
/// addresses looks through pointer arithmetic, most of which then dies.
#[inline]
fn can_wait(inst: &Inst) -> bool {
    match inst.op {
        Opcode::PtrAdd | Opcode::AddrSpaceCast => true,
        Opcode::SExt | Opcode::ZExt | Opcode::Shl => inst.ty == Type::I64,
        _ => inst.ty.is_float(),
    }
}

impl Builder {
    /// Starts an empty body of about `size` instructions, with `labels` labels made beforehand.
    pub fn reset(&mut self, size: usize, labels: usize) {
        self.body.clear();
        self.block_of.clear();
        self.table.clear();
        // Lowering numbers everything, and expands some of it.
        let expected = if self.lowering { 2 * size } else { size };
        self.table.resize(expected.next_power_of_two().max(128), Slot::default());
        self.body.insts.reserve(expected);
        self.body.facts.reserve(expected);
        self.numbered = 0;
        self.has_allocas = false;
        self.expansions.clear();
        self.flow.reset(labels);
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.body[value].ty
    }

    #[inline]
    pub fn facts(&self, value: Value) -> Facts {
        self.body.facts[value.index()]
    }

    #[inline]
    pub fn constant(&self, value: Value) -> Option<u64> {
        self.body.constant(value)
    }

    /// Whether `value` may be used in the current block.
    #[inline]
    pub fn is_available(&self, value: Value) -> bool {
        self.flow.dominates_current(self.block_of[value.index()])
    }

    pub fn remember(&mut self, operands: [Value; 2], results: [Value; 2]) -> [Value; 2] {
        self.expansions.push((operands, results));
        results
    }

    /// The results of a recent expansion with these operands, if they are available.
    pub fn recall(&self, operands: [Value; 2]) -> Option<[Value; 2]> {
        let (_, results) =
            self.expansions.iter().rev().take(RECALLED_EXPANSIONS).find(|(known, _)| *known == operands)?;
        results.iter().all(|&result| self.is_available(result)).then_some(*results)
    }

    /// Appends an instruction as it is.
    #[inline]
    fn push(&mut self, inst: Inst, facts: Facts) -> Value {
        self.block_of.push(if inst.op.is_positionless() { Block(0) } else { self.flow.current });
        self.body.facts.push(facts);
        self.body.push(inst.at(self.loc))
    }

    /// Appends an instruction with inline operands that has been folded before.
    #[inline]
    pub fn transfer(&mut self, inst: Inst, facts: Facts) -> Value {
        self.has_allocas |= inst.op == Opcode::Alloca;
        self.push(inst, facts)
    }

    fn pool(&mut self, mut inst: Inst, operands: &[Value]) -> Inst {
        inst.args = [Value::new(self.body.pool.len()), Value::new(operands.len()), Value::NONE];
        self.body.pool.extend_from_slice(operands);
        inst
    }

    /// The slot that holds an instruction for which `equal` holds, or else where it would go.
    #[inline]
    fn probe(&self, hash: u32, equal: impl Fn(&Inst) -> bool) -> (usize, Value) {
        let mask = self.table.len() - 1;
        let mut index = hash as usize & mask;
        loop {
            let slot = self.table[index];
            if slot.value.is_none() || slot.hash == hash && equal(&self.body[slot.value]) {
                return (index, slot.value);
            }
            index = (index + 1) & mask;
        }
    }

    #[inline]
    fn record(&mut self, index: usize, hash: u32, value: Value) -> Value {
        self.table[index] = Slot { hash, value };
        self.numbered += 1;
        if self.numbered * 2 > self.table.len() {
            self.grow();
        }
        value
    }

    #[cold]
    fn grow(&mut self) {
        let mut slots = std::mem::take(&mut self.spare_slots);
        slots.extend(self.table.iter().filter(|slot| slot.value.is_some()));
        let size = self.table.len() * 4;
        self.table.clear();
        self.table.resize(size, Slot::default());
        for slot in slots.drain(..) {
            let (index, _) = self.probe(slot.hash, |_| false);
            self.table[index] = slot;
        }
        self.spare_slots = slots;
    }

    /// A constant, an undefined value or the address of a symbol.
    pub fn positionless(&mut self, op: Opcode, ty: Type, payload: Payload) -> Value {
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
    fn number(&mut self, inst: &mut Inst) -> Value {
        if !self.lowering && can_wait(inst) {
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
            // A promise not to wrap may have shaped the facts of the old value, and addresses need
            // the promise of the new one.
            let old = self.body[found].flags;
            if old == inst.flags || self.lowering && (inst.flags.contains(old) || facts == self.facts(found))
            {
                self.body[found].flags &= inst.flags;
                return found;
            }
        }
        let value = self.push(*inst, facts);
        self.record(index, hash, value)
    }

    fn number_pooled(&mut self, inst: Inst, operands: &[Value]) -> Value {
        let hash = operands.iter().fold(hash_header(&inst), |hash, value| mix(hash, u64::from(value.0)));
        let hash = (hash >> 32) as u32;
        let (index, found) = self.probe(hash, |other| {
            (other.op, other.ty, other.payload) == (inst.op, inst.ty, inst.payload)
                && self.body.operands(other) == operands
        });
        if found.is_some() && self.is_available(found) {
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

    /// Inserts any instruction with inline operands, other than a parameter or a terminator.
    pub fn emit(&mut self, mut inst: Inst) -> Value {
        use Opcode::*;
        match inst.op {
            Extract => self.extract(inst.args[0], inst.index()),
            Bitcast => self.bitcast(inst.ty, inst.args[0]),
            Result => {
                // Results follow their instruction, so one that was numbered has them already.
                let place = Value(inst.args[0].0 + 1 + inst.index());
                if place.index() < self.body.insts.len() {
                    place
                } else {
                    self.push(inst, facts::any(inst.ty))
                }
            }
            Load | Store | Atomic | CmpXchg => {
                inst.args[0] = self.specific_pointer(inst.args[0]);
                let access = inst.access();
                if inst.op == Load && access.is_plain() && access.flags.contains(AccessFlags::INVARIANT) {
                    return self.number(&mut inst);
                }
                self.push(inst, facts::any(inst.ty))
            }
            Alloca | DynAlloca | Fence | MemCpy | MemMove | MemSet => {
                self.has_allocas |= inst.op == Alloca;
                self.push(inst, Facts::UNKNOWN)
            }
            _ if self.depth >= MAX_FOLD_DEPTH => self.number(&mut inst),
            _ => {
                self.depth += 1;
                let folded = self.fold(&mut inst);
                self.depth -= 1;
                folded.unwrap_or_else(|| self.number(&mut inst))
            }
        }
    }

    /// Inserts an instruction with pooled operands, other than a return.
    pub fn emit_pooled(&mut self, inst: Inst, operands: &[Value]) -> Value {
        match inst.intrinsic() {
            None if inst.op == Opcode::Build => self.build(inst.ty, operands),
            Some(intrinsic) if intrinsic.effect() == Effect::Pure => self
                .fold_intrinsic(intrinsic, inst.ty, operands)
                .unwrap_or_else(|| self.number_pooled(inst, operands)),
            _ => {
                let facts = self.intrinsic_facts(&inst, operands);
                let inst = self.pool(inst, operands);
                self.push(inst, facts)
            }
        }
    }

    fn fold_intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, operands: &[Value]) -> Option<Value> {
        match (intrinsic, operands) {
            (Intrinsic::WAVEFRONTSIZE, _) => Some(self.int(ty, u64::from(self.modes.wave_size))),
            (Intrinsic::MBCNT_HI, &[_, sum]) if self.modes.wave_size == 32 => Some(sum),
            (Intrinsic::IS_SHARED | Intrinsic::IS_PRIVATE, &[pointer]) => {
                self.fold_aperture_test(intrinsic, pointer)
            }
            _ => None,
        }
    }

    /// Gives an equal value, or leaves `inst` in its canonical form.
    #[inline]
    fn fold(&mut self, inst: &mut Inst) -> Option<Value> {
        use Opcode::*;
        match inst.op {
            Select => self.fold_select(inst),
            ExtractDyn | InsertDyn => self.fold_dynamic_lane(inst),

            _ if inst.ty.is_vector() || inst.rounding().is_some() => None,
            PtrAdd => self.fold_pointer_add(inst),
            ICmp => self.fold_int_compare(inst),
            FCmp => self.fold_float_compare(inst),
            Trunc | ZExt | SExt => self.fold_resize(inst),
            FpTrunc | FpExt | FpToSi | FpToUi | SiToFp | UiToFp => self.fold_conversion(inst),
            AddrSpaceCast => self.fold_space_cast(inst),
            IsFpClass | FrexpExp | Freeze => None,
            _ if inst.ty.is_float() => self.fold_float(inst),
            _ if facts::is_tracked(inst.ty) => self.fold_integer(inst),
            _ => None,
        }
    }

    /// The operands of `value`, if `op` defines it.
    #[inline]
    pub fn operands_of(&self, value: Value, op: Opcode) -> Option<[Value; 3]> {
        let inst = &self.body[value];
        (inst.op == op).then_some(inst.args)
    }

    /// The left operand, the constant and the flags, if `value` is `op` of something and a constant.
    #[inline]
    pub fn with_constant(&self, value: Value, op: Opcode) -> Option<(Value, u64, Flags)> {
        let inst = &self.body[value];
        if inst.op != op {
            return None;
        }
        Some((inst.args[0], self.constant(inst.args[1])?, inst.flags))
    }

    /// Puts a constant, or else the later value, on the right.
    #[inline]
    fn order_operands(&self, inst: &mut Inst) {
        let rank = |value: Value| (self.body[value].op == Opcode::Const, value);
        if rank(inst.args[0]) > rank(inst.args[1]) {
            inst.args.swap(0, 1);
        }
    }
}
