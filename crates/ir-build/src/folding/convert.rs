//! Folds of integer casts and of pointers.
//!
//! These folds also infer address spaces. A cast to a flat pointer is moved after the offsets and selects that
//! use it, and a load or store then uses the pointer from before the cast.

use wavesmith_ir::{Flags, Inst, Intrinsic, Opcode::*, Space, Type, Value, low_mask};

use super::facts::is_tracked;
use crate::builder::Builder;
use crate::evaluate;

impl Builder {
    #[inline]
    pub(super) fn fold_resize(&mut self, inst: &mut Inst) -> Option<Value> {
        let ty = inst.ty;
        let a = inst.args[0];
        let inner = self.body[a];
        if inner.ty == ty {
            return Some(a);
        }
        if !is_tracked(ty) || !is_tracked(inner.ty) {
            return None;
        }
        if inst.op == SExt && self.facts(a).is_non_negative() {
            inst.op = ZExt;
        }
        let x = inner.args[0];
        inst.flags &= if inst.op == ZExt && !self.state.lowering { Flags::EXACT } else { Flags::empty() };
        match (inst.op, inner.op) {
            (_, Const) => Some(self.int(ty, evaluate::cast(inst.op, inner.ty, ty, inner.bits())?)),
            (Trunc, Undef) => Some(self.undef(ty)),
            (_, Undef) => Some(self.int(ty, 0)),
            (Trunc, _) => self.fold_truncation(ty, &inner),
            (ZExt, ZExt) | (SExt, SExt) => Some(self.cast(inst.op, ty, x)),
            (ZExt, Trunc) if is_tracked(self.ty(x)) => {
                if self.ty(x) == ty || self.facts(x).fits_unsigned(inner.ty.bits()) || ty == Type::I32 {
                    let resized = self.resize(ty, x, false);
                    // In 64 bits the mask would be narrowed back into this very extension.
                    if ty != Type::I64 || self.facts(x).fits_unsigned(inner.ty.bits()) {
                        return Some(self.op_imm(And, resized, low_mask(inner.ty.bits())));
                    }
                }
                None
            }
            (SExt, Trunc) if is_tracked(self.ty(x)) && self.facts(x).fits_signed(inner.ty.bits()) => {
                Some(self.resize(ty, x, true))
            }
            _ => None,
        }
    }

    #[inline(never)]
    fn fold_truncation(&mut self, ty: Type, inner: &Inst) -> Option<Value> {
        let [x, y, z] = inner.args;
        let is_free = |value: Value| matches!(self.body[value].op, Const | ZExt | SExt);
        let is_whole_dword =
            |value: Value| self.facts(value).fits_unsigned(32) && !self.facts(value).fits_unsigned(24);
        match inner.op {
            Trunc => Some(self.cast(Trunc, ty, x)),
            ZExt | SExt => Some(self.resize(ty, x, inner.op == SExt)),
            And if self.constant(y).is_some_and(|mask| !mask & low_mask(ty.bits()) == 0) => {
                Some(self.cast(Trunc, ty, x))
            }
            Bitcast if self.body[x].op == Build && self.ty(x).element_bits() >= ty.bits() => {
                let lane = self.extract(x, 0);
                let lane = self.bitcast(Type::int(self.ty(lane).bits()), lane);
                Some(self.resize(ty, lane, false))
            }
            _ if inner.ty != Type::I64 || ty != Type::I32 => None,
            Or | Add | Xor if self.facts(y).trailing_zeros() >= 32 => Some(self.cast(Trunc, ty, x)),
            Or | Add | Xor if self.facts(x).trailing_zeros() >= 32 => Some(self.cast(Trunc, ty, y)),
            // The high half of such a product is mostly wanted too, and one instruction gives both.
            Mul if !self.state.lowering && is_whole_dword(x) && is_whole_dword(y) => None,
            Add | Sub | Mul | And | Or | Xor if is_free(x) || is_free(y) => {
                let operands = [x, y].map(|operand| self.cast(Trunc, ty, operand));
                Some(self.op(inner.op, &operands))
            }
            Shl => {
                let count = self.constant(y)?;
                let low = self.cast(Trunc, ty, x);
                Some(self.op_imm(Shl, low, count))
            }
            Select if is_free(y) && is_free(z) => {
                let [y, z] = [y, z].map(|operand| self.cast(Trunc, ty, operand));
                Some(self.select(x, y, z))
            }
            _ => None,
        }
    }

    /// The pointer that `pointer` is a flat cast of, or else itself.
    #[inline(always)]
    pub fn specific_pointer(&self, pointer: Value) -> Value {
        let inst = &self.body[pointer];
        if inst.op == AddrSpaceCast && inst.ty.space() == Space::FLAT {
            let space = self.ty(inst.args[0]).space();
            if matches!(space, Space::GLOBAL | Space::LOCAL | Space::CONSTANT | Space::PRIVATE) {
                return inst.args[0];
            }
        }
        pointer
    }

    #[inline]
    pub(super) fn fold_pointer_add(&mut self, inst: &mut Inst) -> Option<Value> {
        let [pointer, offset, _] = inst.args;
        let constant = self.constant(offset);
        if constant == Some(0) {
            return Some(pointer);
        }
        let specific = self.specific_pointer(pointer);
        if specific != pointer {
            let offset = self.resize(self.offset_type(specific), offset, true);
            let moved = self.flagged(PtrAdd, inst.flags, &[specific, offset]);
            return Some(self.cast(AddrSpaceCast, inst.ty, moved));
        }
        let constant = constant?;
        if let Some(address) = self.constant(pointer)
            && inst.ty.bits() <= 64
        {
            return Some(self.int(inst.ty, address.wrapping_add(constant)));
        }
        let (base, first, flags) = self.with_constant(pointer, PtrAdd)?;
        let sum = self.int(self.ty(offset), first.wrapping_add(constant));
        Some(self.flagged(PtrAdd, flags & inst.flags & Flags::INBOUNDS, &[base, sum]))
    }

    #[inline]
    pub(super) fn fold_space_cast(&mut self, inst: &mut Inst) -> Option<Value> {
        let a = inst.args[0];
        let inner = self.body[a];
        let specific = self.specific_pointer(a);
        match inner.op {
            _ if self.ty(specific) == inst.ty => Some(specific),
            _ if inner.ty == inst.ty => Some(a),
            Undef => Some(self.undef(inst.ty)),
            Const => Some(self.int(inst.ty, evaluate::cast(AddrSpaceCast, inner.ty, inst.ty, inner.bits())?)),
            _ => None,
        }
    }

    pub(super) fn fold_aperture_test(&mut self, test: Intrinsic, pointer: Value) -> Option<Value> {
        let specific = self.specific_pointer(pointer);
        let wanted = if test == Intrinsic::IS_SHARED { Space::LOCAL } else { Space::PRIVATE };
        // A null pointer of the wanted space is in no aperture, and an object's address is not null.
        let is_object = matches!(self.body[specific].op, Alloca | GlobalAddr);
        let is_wanted = self.ty(specific).space() == wanted;
        (specific != pointer && (is_object || !is_wanted)).then(|| self.bool(is_wanted))
    }
}
