//! Inserts an instruction: folds it if it can, and otherwise numbers or appends it.

use wavesmith_ir::{
    AccessFlags, Block, Effect, Facts, Family, Inst, Intrinsic, Opcode, Payload, Type, Value,
};

use super::facts;
use super::state::{Folding, Slot};
use crate::builder::Builder;
use crate::strategy::Strategy;

/// How deep folds may call each other.
const MAX_FOLD_DEPTH: u32 = 12;

impl Strategy for Folding {
    #[inline(always)]
    fn emit(b: &mut Builder, inst: Inst) -> Value {
        b.fold_and_insert(inst)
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
        self.body.clear();
        self.state.block_of.clear();
        self.state.table.clear();
        // Lowering numbers everything, and expands some of it.
        let expected = if self.state.lowering { 2 * size } else { size };
        self.state.table.resize(expected.next_power_of_two().max(128), Slot::default());
        self.body.insts.reserve(expected);
        self.body.facts.reserve(expected);
        self.state.numbered = 0;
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
    #[inline]
    pub fn is_available(&self, value: Value) -> bool {
        self.state.flow.dominates_current(self.state.block_of[value.index()])
    }

    pub fn is_in_current_block(&self, value: Value) -> bool {
        self.state.block_of[value.index()] == self.state.flow.current
    }

    /// Appends an instruction as it is.
    #[inline]
    pub(super) fn push(&mut self, inst: Inst, facts: Facts) -> Value {
        self.state.block_of.push(if inst.op.is_positionless() { Block(0) } else { self.state.flow.current });
        self.body.facts.push(facts);
        self.body.push(inst.at(self.loc))
    }

    /// Appends an instruction with inline operands that has been folded before.
    #[inline]
    pub fn transfer(&mut self, inst: Inst, facts: Facts) -> Value {
        self.state.has_allocas |= inst.op == Opcode::Alloca;
        self.push(inst, facts)
    }

    /// Moves `operands` into the body's pool, and makes `inst` refer to them.
    pub(super) fn pool(&mut self, mut inst: Inst, operands: &[Value]) -> Inst {
        inst.args = [Value::new(self.body.pool.len()), Value::new(operands.len()), Value::NONE];
        self.body.pool.extend_from_slice(operands);
        inst
    }

    fn fold_and_insert(&mut self, mut inst: Inst) -> Value {
        use Opcode::*;
        match inst.op {
            Extract => self.extract(inst.args[0], inst.index()),
            Bitcast => self.bitcast(inst.ty, inst.args[0]),
            Result => {
                // Results follow their call. If value numbering reused an earlier call, they exist already.
                let place = Value(inst.args[0].0 + 1 + inst.index());
                if place.index() < self.body.insts.len() {
                    place
                } else {
                    self.push(inst, facts::any(inst.ty))
                }
            }
            Load | Store | Atomic | CmpXchg => {
                inst.args[0] = self.specific_pointer(inst.args[0]);
                if inst.op == Load
                    && let Some(value) = self.fold_chosen_load(&inst)
                {
                    return value;
                }
                let access = inst.access();
                if inst.op == Load && access.is_plain() && access.flags.contains(AccessFlags::INVARIANT) {
                    return self.number(&mut inst);
                }
                self.push(inst, facts::any(inst.ty))
            }
            Alloca | DynAlloca | Fence | MemCpy | MemMove | MemSet => {
                self.state.has_allocas |= inst.op == Alloca;
                self.push(inst, Facts::UNKNOWN)
            }
            _ if self.state.depth >= MAX_FOLD_DEPTH => self.number(&mut inst),
            _ => {
                self.state.depth += 1;
                let folded = self.fold(&mut inst);
                self.state.depth -= 1;
                folded.unwrap_or_else(|| self.number(&mut inst))
            }
        }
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
                self.push(inst, facts)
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
            IsFpClass | FrexpExp => self.fold_float_property(inst),
            Freeze => None,
            _ if inst.ty.is_float() => self.fold_float(inst),
            _ if facts::is_tracked(inst.ty) => self.fold_integer(inst),
            _ => None,
        }
    }

    /// Puts a constant, or else the later value, on the right.
    #[inline]
    pub(super) fn order_operands(&self, inst: &mut Inst) {
        let rank = |value: Value| (self.body[value].op == Opcode::Const, value);
        if rank(inst.args[0]) > rank(inst.args[1]) {
            inst.args.swap(0, 1);
        }
    }
}
