//! Extensions, numeric conversions and casts between address spaces.

use wavesmith_ir::{self as ir, Flags, Opcode, Type, Value};
use wavesmith_isa::Feature;
use wavesmith_isa::op::*;
use wavesmith_support::Result;

use crate::Selector;
use crate::value::Piece;
use wavesmith_mir::Opd;

pub fn is_numeric(op: Opcode) -> bool {
    use Opcode::*;
    matches!(op, FpTrunc | FpExt | FpToSi | FpToUi | SiToFp | UiToFp)
}

impl Selector<'_> {
    /// Whether a narrow load extends with a sign, which it does if every use wants that.
    pub(crate) fn loads_signed(&self, load: Value) -> bool {
        !self.t.uses[load.index()].other_than_sext
    }

    /// The register that holds a narrow value, and the value's offset in it.
    pub(crate) fn field_of(&mut self, mut value: Value) -> (Piece, u32) {
        while let Some(cast) = self.matches(value, Opcode::Bitcast) {
            value = cast.args[0];
        }
        let bits = self.ty(value).bits();
        if let Some(extract) = self.matches(value, Opcode::Extract) {
            let offset = extract.index() * bits;
            return (self.piece(extract.args[0], offset / 32), offset % 32);
        }
        if let Some(shift) =
            self.matches(value, Opcode::Trunc).and_then(|trunc| self.matches(trunc.args[0], Opcode::LShr))
            && let Some(offset) =
                self.body.constant(shift.args[1]).filter(|offset| offset + u64::from(bits) <= 32)
        {
            return (self.piece(shift.args[0], 0), offset as u32);
        }
        (self.piece(value, 0), 0)
    }

    /// A value of 8, 16 or 32 bits, extended to 32.
    pub(crate) fn extended(&mut self, value: Value, signed: bool) -> Piece {
        let bits = self.ty(value).bits();
        let below_casts = self.matches(value, Opcode::Bitcast).map_or(value, |cast| cast.args[0]);
        let is_loaded =
            self.matches(below_casts, Opcode::Load).is_some() && self.loads_signed(below_casts) == signed;
        if bits == 32 || is_loaded {
            return self.piece(value, 0);
        }
        let (piece, offset) = self.field_of(value);
        self.extract_field(piece, offset, bits, signed)
    }

    pub(crate) fn extract_field(&mut self, piece: Piece, offset: u32, bits: u32, signed: bool) -> Piece {
        let shift = if signed { Opcode::AShr } else { Opcode::LShr };
        if offset + bits == 32 {
            return self.shift_piece(shift, piece, offset);
        }
        if matches!(piece, Piece::Const(_) | Piece::Undef) {
            let raised = self.shift_piece(Opcode::Shl, piece, 32 - offset - bits);
            return self.shift_piece(shift, raised, 32 - bits);
        }
        if offset == 0 && !signed {
            return self.logic_piece(Opcode::And, piece, Piece::Const((1 << bits) - 1));
        }
        Piece::of(if self.is_scalar_piece(piece) {
            self.salu(
                if signed { S_BFE_I32 } else { S_BFE_U32 },
                &[piece.into(), (bits << 16 | offset).into()],
            )
        } else {
            self.valu(if signed { V_BFE_I32 } else { V_BFE_U32 }, &[piece.into(), offset.into(), bits.into()])
        })
    }

    pub(crate) fn extend(&mut self, value: Value, inst: &ir::Inst) {
        let operand = inst.args[0];
        let signed = inst.op == Opcode::SExt;
        let low = if self.ty(operand) == Type::I1 {
            self.choose(operand, &[Piece::Const(if signed { u32::MAX } else { 1 })], &[Piece::ZERO])[0]
        } else {
            self.extended(operand, signed)
        };
        if inst.ty.bits() <= 32 {
            return self.set(value, &[low]);
        }
        let may_be_negative = signed && !self.body.facts(value).is_non_negative();
        let high = if may_be_negative { self.shift_piece(Opcode::AShr, low, 31) } else { Piece::ZERO };
        self.set(value, &[low, high]);
    }

    pub(crate) fn convert(&mut self, value: Value, inst: &ir::Inst) -> Result<()> {
        let operand = inst.args[0];
        let op = match (inst.op, self.ty(operand), inst.ty) {
            (Opcode::FpTrunc, Type::F32, Type::F16) => V_CVT_F16_F32,
            (Opcode::FpTrunc, Type::F64, Type::F32) => V_CVT_F32_F64,
            (Opcode::FpExt, Type::F16, Type::F32) => V_CVT_F32_F16,
            (Opcode::FpExt, Type::F32, Type::F64) => V_CVT_F64_F32,
            (Opcode::FpToSi, Type::F32, Type::I32) => V_CVT_I32_F32,
            (Opcode::FpToUi, Type::F32, Type::I32) => V_CVT_U32_F32,
            (Opcode::FpToSi, Type::F64, Type::I32) => V_CVT_I32_F64,
            (Opcode::FpToUi, Type::F64, Type::I32) => V_CVT_U32_F64,
            (Opcode::SiToFp, Type::I32, Type::F32) => V_CVT_F32_I32,
            (Opcode::UiToFp, Type::I32, Type::F32) => V_CVT_F32_U32,
            (Opcode::SiToFp, Type::I32, Type::F64) => V_CVT_F64_I32,
            (Opcode::UiToFp, Type::I32, Type::F64) => V_CVT_F64_U32,
            _ => return self.illegal(inst),
        };
        let result = if let Some(result) = self.fused_conversion(op, inst) {
            result
        } else {
            let src = self.float_src(operand);
            self.valu(op, &[src])
        };
        // It is how a division starts, and the scalar unit can do the rest of a uniform one.
        let is_scalar = op == V_CVT_U32_F32
            && !self.is_divergent(value)
            && matches!(self.body[operand].op, Opcode::FMul | Opcode::Extract);
        let result =
            if is_scalar { self.gather(&[Piece::of(result)], wavesmith_mir::Bank::Scalar) } else { result };
        self.bind(value, result);
        Ok(())
    }

    fn fused_conversion(&mut self, op: wavesmith_isa::Op, inst: &ir::Inst) -> Option<Opd> {
        let operand = inst.args[0];
        if op == V_CVT_F16_F32 && self.target.has(Feature::FmaMix) {
            // The sum may be rounded once instead of twice, which only contraction allows.
            let may_fuse = |inst: &&ir::Inst| inst.flags.contains(Flags::CONTRACT);
            let fused = self
                .absorbs(operand, Opcode::Fma)
                .or(self.absorbs(operand, Opcode::FMul))
                .filter(may_fuse)?;
            return Some(self.mixed_fma(V_FMA_MIXLO_F16, fused.args, false));
        }
        if !matches!(op, V_CVT_F32_U32 | V_CVT_F32_I32) {
            return None;
        }
        let (piece, offset) = if let Some(extension) = self.matches(operand, Opcode::ZExt) {
            (self.ty(extension.args[0]) == Type::I8).then(|| self.field_of(extension.args[0]))?
        } else {
            let and = self
                .matches(operand, Opcode::And)
                .filter(|and| self.body.constant(and.args[1]) == Some(255))?;
            let shift = self.matches(and.args[0], Opcode::LShr);
            match shift.and_then(|shift| Some((shift.args[0], self.body.constant(shift.args[1])?))) {
                Some((whole, offset @ (8 | 16 | 24))) => (self.piece(whole, 0), offset as u32),
                _ => (self.piece(and.args[0], 0), 0),
            }
        };
        let ops = [V_CVT_F32_UBYTE0, V_CVT_F32_UBYTE1, V_CVT_F32_UBYTE2, V_CVT_F32_UBYTE3];
        (offset % 8 == 0).then(|| self.valu(ops[offset as usize / 8], &[piece.into()]))
    }
}
