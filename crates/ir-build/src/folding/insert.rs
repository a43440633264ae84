//! Inserts an instruction: folds it if it can, and otherwise numbers or appends it.

use wavesmith_ir::{
    AccessFlags, Block, Effect, Facts, Family, Inst, Intrinsic, Opcode, Payload, Type, Value,
};

use super::facts;
use super::state::Folding;
use crate::builder::Builder;
use crate::strategy::Strategy;

/// How deep folds may call each other.
const MAX_FOLD_DEPTH: u32 = 12;

impl Strategy for Folding {
    #[inline(always)]
    fn emit(b: &mut Builder, mut inst: Inst) -> Value {
        b.fold_and_insert(&mut inst)
    }

    #[inline(always)]
    fn emit_pooled(b: &mut Builder, inst: Inst, operands: &[Value]) -> Value {
        b.fold_and_insert_pooled(inst, operands)
    }

    #[inline(always)]
    fn positionless(b: &mut Builder, op: Opcode, ty: Type, payload: Payload) -> Value {
        b.number_positionless(op, ty, payload)
    }

    #[inline(always)]
    fn bitcast(b: &mut Builder, ty: Type, value: Value) -> Value {
        b.fold_bitcast(ty, value)
    }

    #[inline(always)]
    fn extract(b: &mut Builder, vector: Value, lane: u32) -> Value {
        b.fold_extract(vector, lane)
    }

    #[inline(always)]
    fn build(b: &mut Builder, ty: Type, lanes: &[Value]) -> Value {
        b.fold_build(ty, lanes)
    }
}

/// Whether it is a function of its operands in all active lanes, so that a block need not repeat it.
fn reads_other_lanes(intrinsic: Intrinsic) -> bool {
    intrinsic.effect() == Effect::Convergent
        && matches!(intrinsic.family(), Family::CrossLane | Family::Ballot)
}

impl Builder {
    /// Starts an empty body of about `size` instructions, with `labels` labels made beforehand.
    pub fn reset(&mut self, size: usize, labels: usize) {
        // Lowering and unrolling expand the code.
        let expected = size + size / 2;
        self.body.clear_for(expected);
        if self.body.facts.capacity() < expected {
            self.body.facts = Vec::with_capacity(expected);
        }
        self.state.block_of.clear();
        self.state.table.reset(size);
        self.state.has_allocas = false;
        self.state.has_bounds = false;
        self.state.expansions.clear();
        self.state.flow.reset(labels);
    }

    /// The known bits and range of `value`.
    #[inline]
    pub fn facts(&self, value: Value) -> Facts {
        self.body.facts[value.index()]
    }

    /// Whether `value` may be used in the current block.
    #[inline(always)]
    pub fn is_available(&self, value: Value) -> bool {
        self.state.block_of.get(value.index()).is_none_or(|&block| {
            self.state.flow.dominates_current(block) || self.body[value].op.is_positionless()
        })
    }

    pub fn is_in_current_block(&self, value: Value) -> bool {
        self.block_of(value) == self.state.flow.current
    }

    pub(super) fn block_of(&self, value: Value) -> Block {
        if self.body[value].op.is_positionless() {
            return Block(0);
        }
        self.state.block_of.get(value.index()).copied().unwrap_or(self.state.flow.current)
    }

    /// Appends an instruction as it is.
    #[inline(always)]
    pub(super) fn push(&mut self, inst: &Inst, facts: &Facts) -> Value {
        self.body.push_copy(inst, facts, |inst| inst.loc = self.loc)
    }

    /// Appends an instruction with inline operands that has been folded before.
    #[inline(always)]
    pub fn transfer(&mut self, inst: Inst, facts: Facts) -> Value {
        self.state.has_allocas |= inst.op == Opcode::Alloca;
        self.push(&inst, &facts)
    }

    /// Folds and inserts a copy of `old` with new operands. It keeps its location.
    #[inline(always)]
    pub fn emit_copy(&mut self, old: &Inst, args: [Value; 3]) -> Value {
        self.loc = old.loc;
        let mut inst = *old;
        inst.args = args;
        self.fold_and_insert(&mut inst)
    }

    /// Appends an instruction with pooled operands that has been folded before.
    pub fn transfer_pooled(&mut self, inst: Inst, operands: &[Value], facts: Facts) -> Value {
        self.state.has_bounds |= inst.intrinsic() == Some(Intrinsic::BOUNDED);
        let inst = self.pool(inst, operands);
        self.push(&inst, &facts)
    }

    /// Moves `operands` into the body's pool, and makes `inst` refer to them.
    #[inline]
    pub(super) fn pool(&mut self, mut inst: Inst, operands: &[Value]) -> Inst {
        inst.args = [Value::new(self.body.pool.len()), Value::new(operands.len()), Value::NONE];
        self.body.pool.extend_from_slice(operands);
        inst
    }

    fn fold_and_insert(&mut self, inst: &mut Inst) -> Value {
        use Opcode::*;
        match inst.op {
            Add if inst.ty == Type::I32 => self.insert_dword(inst, || Add),
            Mul if inst.ty == Type::I32 => self.insert_dword(inst, || Mul),
            And if inst.ty == Type::I32 => self.insert_dword(inst, || And),
            Or if inst.ty == Type::I32 => self.insert_dword(inst, || Or),
            Xor if inst.ty == Type::I32 => self.insert_dword(inst, || Xor),
            Shl if inst.ty == Type::I32 => self.insert_dword(inst, || Shl),
            LShr if inst.ty == Type::I32 => self.insert_dword(inst, || LShr),

            Extract => self.extract(inst.args[0], inst.index()),
            Bitcast => self.bitcast(inst.ty, inst.args[0]),
            Result | Alloca | DynAlloca | Fence | MemCpy | MemMove | MemSet => self.insert_unfolded(inst),
            Load | Store | Atomic | CmpXchg => self.insert_access(inst),
            Select => self.insert_with(inst, Self::fold_select),
            ExtractDyn | InsertDyn => self.insert_with(inst, |b, inst| b.fold_dynamic_lane(inst)),
            _ if inst.ty.is_vector() => self.number(inst),
            PtrAdd => self.insert_with(inst, Self::fold_pointer_add),
            ICmp => self.insert_with(inst, Self::fold_int_compare),
            FCmp => self.insert_with(inst, Self::fold_float_compare),
            Trunc | ZExt | SExt => self.insert_with(inst, Self::fold_resize),
            AddrSpaceCast => self.insert_with(inst, Self::fold_space_cast),
            IsFpClass | FrexpExp => self.insert_with(inst, |b, inst| b.fold_float_property(inst)),
            // Any payload of the others states a rounding.
            _ if inst.payload != Payload::NONE => self.number(inst),
            FpTrunc | FpExt | FpToSi | FpToUi | SiToFp | UiToFp => {
                self.insert_with(inst, Self::fold_conversion)
            }
            Freeze => self.number(inst),
            _ if facts::is_tracked(inst.ty) => self.insert_with(inst, Self::fold_integer),
            _ if inst.ty.is_float() && self.may_fold_float(inst) => self.insert_with(inst, Self::fold_float),
            _ => self.number(inst),
        }
    }

    /// `fold` gives an equal value, or leaves `inst` in its canonical form.
    #[inline(never)]
    fn insert_with(
        &mut self,
        inst: &mut Inst,
        fold: impl FnOnce(&mut Self, &mut Inst) -> Option<Value>,
    ) -> Value {
        if self.state.depth < MAX_FOLD_DEPTH {
            self.state.depth += 1;
            let folded = fold(self, inst);
            self.state.depth -= 1;
            if let Some(value) = folded {
                return value;
            }
        }
        self.number(inst)
    }

    /// The commonest operations each get a copy of the folder, from which all that is for others has dropped out.
    #[inline(never)]
    fn insert_dword(&mut self, inst: &mut Inst, op: impl Fn() -> Opcode) -> Value {
        let [a, b, _] = inst.args;
        let mut own = Inst::new(op(), Type::I32, &[a, b]).with_flags(inst.flags);
        if self.state.depth < MAX_FOLD_DEPTH {
            self.state.depth += 1;
            let folded = self.fold_integer(&mut own);
            self.state.depth -= 1;
            if let Some(value) = folded {
                return value;
            }
        }
        self.number_tracked(own)
    }

    #[inline(never)]
    fn insert_unfolded(&mut self, inst: &Inst) -> Value {
        if inst.op == Opcode::Result {
            // Results follow their call. If value numbering reused an earlier call, they exist already.
            let place = Value(inst.args[0].0 + 1 + inst.index());
            if place.index() < self.body.insts.len() {
                return place;
            }
        }
        self.transfer(*inst, facts::any(inst.ty))
    }

    #[inline(never)]
    fn insert_access(&mut self, inst: &mut Inst) -> Value {
        inst.args[0] = self.specific_pointer(inst.args[0]);
        if inst.op == Opcode::Load {
            if !self.state.lowering
                && let Some(value) = self.fold_chosen_load(inst)
            {
                return value;
            }
            let access = inst.access();
            if access.flags.contains(AccessFlags::INVARIANT) && access.is_plain() {
                return self.number(inst);
            }
        }
        if facts::is_tracked(inst.ty) { self.push(inst, &facts::any(inst.ty)) } else { self.append(inst) }
    }

    fn fold_and_insert_pooled(&mut self, inst: Inst, operands: &[Value]) -> Value {
        match inst.intrinsic() {
            None if inst.op == Opcode::Build => self.build(inst.ty, operands),
            Some(intrinsic) if intrinsic.effect() == Effect::Pure => self
                .fold_intrinsic(intrinsic, inst.ty, operands)
                .unwrap_or_else(|| self.number_pooled(inst, operands)),
            Some(intrinsic) if self.state.modes.keeps_lanes && reads_other_lanes(intrinsic) => {
                self.number_pooled(inst, operands)
            }
            _ => {
                let facts = self.intrinsic_facts(&inst, operands);
                let inst = self.pool(inst, operands);
                self.push(&inst, &facts)
            }
        }
    }

    fn fold_intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, operands: &[Value]) -> Option<Value> {
        match (intrinsic, operands) {
            (Intrinsic::WAVEFRONTSIZE, _) => Some(self.int(ty, u64::from(self.state.modes.wave_size))),
            (Intrinsic::BOUNDED, &[value, ..]) => {
                self.state.has_bounds = true;
                self.body[value].op.is_positionless().then_some(value)
            }
            (Intrinsic::RCP, &[divisor]) => self.fold_reciprocal(divisor),
            (Intrinsic::FREXP_EXP, _) => self.fold_float_property(&Inst::new(Opcode::FrexpExp, ty, operands)),
            (Intrinsic::FREXP_MANT, _) => self.evaluate_float(&Inst::new(Opcode::FrexpMant, ty, operands)),
            (Intrinsic::MBCNT_HI, &[_, sum]) if self.state.modes.wave_size == 32 => Some(sum),
            (Intrinsic::IS_SHARED | Intrinsic::IS_PRIVATE, &[pointer]) => {
                self.fold_aperture_test(intrinsic, pointer)
            }
            _ => None,
        }
    }

    /// Puts a constant, or else the later value, on the right.
    #[inline(always)]
    pub(super) fn order_operands(&self, inst: &mut Inst) {
        let rank = |value: Value| (self.body[value].op == Opcode::Const, value);
        if rank(inst.args[0]) > rank(inst.args[1]) {
            inst.args.swap(0, 1);
        }
    }
}
