//! Arithmetic, comparisons, selects and casts.

use wavesmith_ir::{Flags, FloatCond, Inst, IntCond, Opcode, Payload, Type};
use wavesmith_ir_build::int_like;
use wavesmith_support::Result;

use super::operator::{Cast, FIRST_INT_PREDICATE, FLOAT_PREDICATES};
use super::{Lower, Ty, Typed};

impl Lower {
    #[inline(always)]
    pub fn binary(&mut self, op: Opcode, flags: Flags, a: Typed, b: Typed) -> Result<Typed> {
        let ty = a.ty.ir;
        self.require_type(b.ty, a.ty)?;
        if matches!(op, Opcode::FAdd | Opcode::FSub | Opcode::FMul | Opcode::FDiv | Opcode::FRem) {
            self.require(ty.is_float(), "this operation needs floating-point operands")?;
        } else {
            self.require(ty.is_int(), "this operation needs integer operands")?;
        }
        let inst = Inst::new(op, ty, &[a.value, b.value]).with_flags(flags);
        Ok(Typed { ty: a.ty, value: self.builder.emit(inst) })
    }

    pub fn negate(&mut self, flags: Flags, a: Typed) -> Result<Typed> {
        self.require(a.ty.ir.is_float(), "this operation needs a floating-point operand")?;
        Ok(Typed { ty: a.ty, value: self.builder.flagged(Opcode::FNeg, flags, &[a.value]) })
    }

    pub fn freeze(&mut self, a: Typed) -> Result<Typed> {
        self.for_each_leaf(a.ty, |lower, leaf| {
            let operand = lower.leaves_of(&a)[leaf.index];
            lower.builder.op(Opcode::Freeze, &[operand])
        })
    }

    #[inline(always)]
    pub fn compare(&mut self, predicate: u8, flags: Flags, a: Typed, b: Typed) -> Result<Typed> {
        let ty = a.ty.ir;
        self.require_type(b.ty, a.ty)?;
        let comparison = match predicate.checked_sub(FIRST_INT_PREDICATE) {
            Some(int) if ty.is_int() || ty.is_ptr() => {
                IntCond::ALL.get(usize::from(int)).map(|&condition| (Opcode::ICmp, Payload::from(condition)))
            }
            None if usize::from(predicate) < FLOAT_PREDICATES.len() && ty.is_float() => {
                Some((Opcode::FCmp, FloatCond(predicate).into()))
            }
            _ => None,
        };
        let Some((op, condition)) = comparison else {
            return Err(self.error("this comparison does not suit the type of its operands"));
        };
        let result = Type::I1.with_lanes(ty.lanes());
        let inst = Inst::new(op, result, &[a.value, b.value]).with(condition).with_flags(flags);
        Ok(Typed::new(result, self.builder.emit(inst)))
    }

    /// Requires one `i1`, or one for each element of `chosen`.
    #[inline]
    pub(super) fn require_condition(&self, condition: Typed, chosen: Ty) -> Result<()> {
        if condition.ty.ir == Type::I1 {
            return Ok(());
        }
        self.require_type(condition.ty, Type::I1.with_lanes(chosen.ir.lanes()).into())
    }

    #[inline(always)]
    pub fn select(&mut self, flags: Flags, condition: Typed, a: Typed, b: Typed) -> Result<Typed> {
        self.require_type(b.ty, a.ty)?;
        self.require_condition(condition, a.ty)?;
        self.for_each_leaf(a.ty, |lower, leaf| {
            let args = [condition.value, lower.leaves_of(&a)[leaf.index], lower.leaves_of(&b)[leaf.index]];
            lower.builder.emit(Inst::new(Opcode::Select, leaf.ty, &args).with_flags(flags))
        })
    }

    pub fn cast(&mut self, cast: Cast, flags: Flags, a: Typed, to: Ty) -> Result<Typed> {
        let from = a.ty.ir;
        let ty = to.ir;
        let old = from.element_bits();
        let new = ty.element_bits();
        let ints = from.is_int() && ty.is_int();
        let floats = from.is_float() && ty.is_float();
        let suits = match cast {
            Cast::Plain(Opcode::Bitcast) => to.is_plain() && from.bits() == ty.bits(),
            _ if from.lanes() != ty.lanes() => false,
            Cast::Plain(Opcode::Trunc) => ints && new < old,
            Cast::Plain(Opcode::ZExt | Opcode::SExt) => ints && new > old,
            Cast::Plain(Opcode::FpTrunc) => floats && new < old,
            Cast::Plain(Opcode::FpExt) => floats && new > old,
            Cast::Plain(Opcode::FpToSi | Opcode::FpToUi) => from.is_float() && ty.is_int(),
            Cast::Plain(Opcode::SiToFp | Opcode::UiToFp) => from.is_int() && ty.is_float(),
            Cast::Plain(_) => from.is_ptr() && ty.is_ptr(),
            Cast::PtrToInt => from.is_ptr() && ty.is_int(),
            Cast::IntToPtr => from.is_int() && ty.is_ptr(),
        };
        if !suits {
            let from = self.types.name(a.ty);
            let to = self.types.name(to);
            return Err(self.error(format!("this cast cannot turn `{from}` into `{to}`")));
        }
        let value = match cast {
            _ if from == ty => a.value,
            Cast::Plain(op) => self.builder.emit(Inst::new(op, ty, &[a.value]).with_flags(flags)),
            Cast::PtrToInt => {
                let bits = self.builder.bitcast(int_like(from), a.value);
                self.builder.resize(ty, bits, false)
            }
            Cast::IntToPtr => {
                let bits = self.builder.resize(int_like(ty), a.value, false);
                self.builder.bitcast(ty, bits)
            }
        };
        Ok(Typed { ty: to, value })
    }
}
