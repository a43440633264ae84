//! Expands each operation into ones that the back end selects directly.
//!
//! Assumes scalar or packed arithmetic on regular types. The result satisfies [`crate::legal`].

mod access;
mod atomic;
mod context;
mod convert;
mod divide;
mod float;
mod float_divide;
mod float_steps;
mod integer;
mod math;

pub use access::{Address, largest_access, piece_type};
pub use atomic::has_instruction as has_atomic_instruction;
pub use context::Lower;
pub use integer::{extremum_cond, is_signed};
use wavesmith_ir::{Body, Flags, Inst, Opcode, Opcode::*, Type, Value};
use wavesmith_support::Result;

use crate::dynamic_lane::{replace_lane, select_lane};
use crate::env::MAX_VECTOR_DWORDS;
use crate::rewrite::Treatment;

/// Longer vectors are indexed through registers instead of by a select for each lane.
const MAX_SELECTED_LANES: u32 = 8;

fn is_register_indexed(vector: Type) -> bool {
    vector.element_bits() == 32 && (MAX_SELECTED_LANES + 1..=MAX_VECTOR_DWORDS).contains(&vector.lanes())
}

/// Picks out the common instructions that are legal on every target, and so need no [`Lower::inst`]. Most of them
/// fold no differently while lowering either.
#[inline(always)]
pub fn treatment_of(body: &Body, inst: &Inst) -> Treatment {
    let ty = inst.ty;
    let source = || body[inst.args[0]].ty;
    let is_native_float = |ty: Type| ty == Type::F32 || ty == Type::F64;
    let (is_legal, folds_further) = match inst.op {
        And | Or | Xor => (true, ty == Type::I64),
        Add | Sub | Mul | Shl | LShr | AShr => (ty == Type::I32 || ty == Type::I64, ty == Type::I64),
        ZExt => (true, !inst.flags.is_empty()),
        // `loops` may have found in place that the operand is not negative.
        SExt => (true, true),
        Trunc => (ty != Type::I1 && source() == Type::I32, false),
        ICmp => (source() == Type::I32, false),
        Select => (ty.bits() <= 64, false),
        PtrAdd | AddrSpaceCast => (true, false),
        // It may stand for a load that a store has served, and so be new.
        Bitcast => (true, true),
        Extract => (true, ty.element_bits() < 32),
        FMul | Fma | FNeg | FAbs => (is_native_float(ty), false),
        FAdd | FSub => (is_native_float(ty) && !inst.flags.contains(Flags::CONTRACT), false),
        FCmp => (is_native_float(source()), false),
        FpTrunc => (ty == Type::F16 && source() == Type::F32, false),
        FpExt => (ty == Type::F32 && source() == Type::F16, false),
        _ => (false, false),
    };
    match (is_legal, folds_further) {
        (false, _) => Treatment::Ask,
        (true, true) => Treatment::Fold,
        (true, false) => Treatment::Renumber,
    }
}

impl Lower<'_> {
    /// Lowers an instruction with inline operands that does not access memory.
    #[inline(always)]
    pub fn inst(&mut self, mut inst: Inst) -> Result<Value> {
        let [x, y, z] = inst.args;
        Ok(match inst.op {
            PtrAdd
            | Bitcast
            | Freeze
            | Extract
            | AddrSpaceCast
            | Alloca
            | DynAlloca
            | Fence
            | Opcode::Result => self.b.emit(inst),
            Select if inst.ty.bits() > 64 => self.select_dwords(inst),
            Select => self.b.emit(inst),
            ExtractDyn if !is_register_indexed(self.b.ty(x)) => select_lane(self.b, x, y),
            InsertDyn if !is_register_indexed(inst.ty) => replace_lane(self.b, x, y, z),
            ExtractDyn | InsertDyn => {
                let index = &mut inst.args[if inst.op == ExtractDyn { 1 } else { 2 }];
                *index = self.b.resize(Type::I32, *index, false);
                self.b.emit(inst)
            }
            ICmp => self.compare(inst),
            Trunc => self.truncate(inst.ty, x),
            ZExt | SExt => self.b.emit(inst),
            FpTrunc | FpExt => self.resize_float(inst.ty, x),
            FpToSi | FpToUi => self.float_to_int(inst.ty, x, inst.op == FpToSi),
            SiToFp | UiToFp => self.int_to_float(inst.ty, x, inst.op == SiToFp),
            _ if self.b.ty(x).is_float() => return self.float(inst),
            _ => self.integer(inst),
        })
    }

    /// Buffer resources are chosen a dword at a time.
    fn select_dwords(&mut self, inst: Inst) -> Value {
        let dwords = Type::I32.with_lanes(inst.ty.dwords());
        let [mut yes, no] = [1, 2].map(|index| {
            let vector = self.b.bitcast(dwords, inst.args[index]);
            self.b.lanes(vector)
        });
        for (yes, no) in yes.iter_mut().zip(no) {
            *yes = self.b.select(inst.args[0], *yes, no);
        }
        self.b.concatenate(inst.ty, &yes)
    }
}
