//! Intrinsics that are one vector ALU instruction.

use wavesmith_ir::{self as ir, Intrinsic as I, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Flags, Form, Op, Operand, OperandType, Traits};
use wavesmith_support::Result;

use crate::Selector;
use crate::emit::Src;
use crate::float::by_width;
use crate::value::Piece;
use wavesmith_mir::{Bank, Inst, Marks, Opd, Payload};

/// Stands where a width has no instruction.
const NONE: Op = S_NOP;
const DESTINATION_HIGH: u8 = 1 << 3;

/// The instruction of an intrinsic whose operands are the instruction's, in order.
fn instruction(intrinsic: I, ty: Type) -> Option<Op> {
    let op = match intrinsic {
        I::RCP => by_width(ty, [V_RCP_F16, V_RCP_F32, V_RCP_F64]),
        I::RSQ => by_width(ty, [V_RSQ_F16, V_RSQ_F32, V_RSQ_F64]),
        I::SQRT => by_width(ty, [V_SQRT_F16, V_SQRT_F32, V_SQRT_F64]),
        I::EXP2 => by_width(ty, [V_EXP_F16, V_EXP_F32, NONE]),
        I::LOG => by_width(ty, [V_LOG_F16, V_LOG_F32, NONE]),
        I::SIN => by_width(ty, [V_SIN_F16, V_SIN_F32, NONE]),
        I::COS => by_width(ty, [V_COS_F16, V_COS_F32, NONE]),
        I::TANH => by_width(ty, [V_TANH_F16, V_TANH_F32, NONE]),
        I::FRACT => by_width(ty, [V_FRACT_F16, V_FRACT_F32, V_FRACT_F64]),
        I::FREXP_MANT => by_width(ty, [V_FREXP_MANT_F16, V_FREXP_MANT_F32, V_FREXP_MANT_F64]),
        I::FREXP_EXP => by_width(ty, [V_FREXP_EXP_I16_F16, V_FREXP_EXP_I32_F32, V_FREXP_EXP_I32_F64]),
        I::DIV_FIXUP => by_width(ty, [V_DIV_FIXUP_F16, V_DIV_FIXUP_F32, V_DIV_FIXUP_F64]),
        I::FMED3 => by_width(ty, [V_MED3_F16, V_MED3_F32, NONE]),
        I::FMAD_FTZ => by_width(ty, [V_MAD_F16, V_MAD_F32, NONE]),
        I::TRIG_PREOP => by_width(ty, [NONE, NONE, V_TRIG_PREOP_F64]),
        I::RSQ_CLAMP => by_width(ty, [NONE, V_RSQ_CLAMP_F32, V_RSQ_CLAMP_F64]),
        I::LOG_CLAMP => V_LOG_CLAMP_F32,
        I::RCP_LEGACY => V_RCP_LEGACY_F32,
        I::RSQ_LEGACY => V_RSQ_LEGACY_F32,
        I::FMUL_LEGACY => V_MUL_DX9_ZERO_F32,
        I::FMA_LEGACY => V_FMA_DX9_ZERO_F32,
        I::ALIGNBYTE => V_ALIGNBYTE_B32,
        I::PERM => V_PERM_B32,
        I::LERP => V_LERP_U8,
        I::UBFE => V_BFE_U32,
        I::SBFE => V_BFE_I32,
        I::SFFBH => V_CLS_I32,
        I::MUL_U24 => V_MUL_U32_U24,
        I::MUL_I24 => V_MUL_I32_I24,
        I::MULHI_U24 => V_MUL_HI_U32_U24,
        I::MULHI_I24 => V_MUL_HI_I32_I24,
        I::MBCNT_LO => V_MBCNT_LO_U32_B32,
        I::MBCNT_HI => V_MBCNT_HI_U32_B32,
        I::CUBEID => V_CUBEID_F32,
        I::CUBEMA => V_CUBEMA_F32,
        I::CUBESC => V_CUBESC_F32,
        I::CUBETC => V_CUBETC_F32,
        I::CVT_PKRTZ => V_CVT_PK_RTZ_F16_F32,
        I::CVT_PKNORM_I16 => V_CVT_PK_NORM_I16_F32,
        I::CVT_PKNORM_U16 => V_CVT_PK_NORM_U16_F32,
        I::CVT_PK_I16 => V_CVT_PK_I16_I32,
        I::CVT_PK_U16 => V_CVT_PK_U16_U32,
        I::CVT_PK_U8_F32 => V_CVT_PK_U8_F32,
        I::CVT_OFF_F32_I4 => V_CVT_OFF_F32_I4,
        I::SAD_U8 => V_SAD_U8,
        I::SAD_HI_U8 => V_SAD_HI_U8,
        I::SAD_U16 => V_SAD_U16,
        I::MSAD_U8 => V_MSAD_U8,
        I::QSAD_PK_U16_U8 => V_QSAD_PK_U16_U8,
        I::MQSAD_PK_U16_U8 => V_MQSAD_PK_U16_U8,
        I::MQSAD_U32_U8 => V_MQSAD_U32_U8,
        I::ASHR_PK_I8_I32 => V_ASHR_PK_I8_I32,
        I::ASHR_PK_U8_I32 => V_ASHR_PK_U8_I32,
        I::PRNG_B32 => V_PRNG_B32,
        // These may end with a flag that asks for clamping.
        I::FDOT2 => V_DOT2_F32_F16,
        I::FDOT2_F32_BF16 | I::FDOT2C_F32_BF16 => V_DOT2_F32_BF16,
        I::FDOT2_F16_F16 => V_DOT2_F16_F16,
        I::FDOT2_BF16_BF16 => V_DOT2_BF16_BF16,
        I::SDOT2 => V_DOT2_I32_I16,
        I::UDOT2 => V_DOT2_U32_U16,
        I::SDOT4 => V_DOT4_I32_I8,
        I::UDOT4 => V_DOT4_U32_U8,
        I::SDOT8 => V_DOT8_I32_I4,
        I::UDOT8 => V_DOT8_U32_U4,
        I::DOT4_F32_FP8_FP8 => V_DOT4_F32_FP8_FP8,
        I::DOT4_F32_FP8_BF8 => V_DOT4_F32_FP8_BF8,
        I::DOT4_F32_BF8_FP8 => V_DOT4_F32_BF8_FP8,
        I::DOT4_F32_BF8_BF8 => V_DOT4_F32_BF8_BF8,
        _ => return None,
    };
    (op != NONE).then_some(op)
}

impl Selector<'_> {
    /// The sources of `op` from these operands, with their signs folded where it has modifiers.
    fn sources_for(&mut self, op: Op, operands: &[Value]) -> Result<smallvec::SmallVec<[Src; 3]>> {
        let arity = (0..3).take_while(|&slot| op.src_type(slot) != OperandType::None).count();
        let fits = |(slot, &operand): (usize, &Value)| {
            self.width(self.ty(operand)) == u32::from(op.src_type(slot).len(self.target))
        };
        if operands.len() != arity || !operands.iter().enumerate().all(fits) {
            return self.wrong_operands();
        }
        let traits = self.target.traits(op);
        let signed = if op.is(Flags::DOT) { 0 } else { traits.neg_mask() & traits.abs_mask() };
        let mut source = |(slot, &operand): (usize, &Value)| match self.ty(operand).dwords() {
            3.. => self.vgprs(operand).into(),
            _ if signed >> slot & 1 != 0 && matches!(self.ty(operand), Type::F32 | Type::F64) => {
                self.float_src(operand)
            }
            // What a constant means to a dot product differs between chips.
            _ if op.is(Flags::DOT) && self.ty(operand).is_vector() && self.src(operand).is_constant() => {
                self.sgprs(operand).into()
            }
            _ => self.src(operand),
        };
        Ok(operands.iter().enumerate().map(&mut source).collect())
    }

    fn emit_plain(&mut self, op: Op, operands: &[Value], clamps: bool) -> Result<Opd> {
        let sources = self.sources_for(op, operands)?;
        let result = if clamps { self.valu_clamped(op, &sources) } else { self.valu(op, &sources) };
        if op.is(Flags::DOT)
            && self.target.traits(op).contains(Traits::OP_SEL)
            && self.target.format(op) == Some(wavesmith_isa::Format::Vop3p)
        {
            self.last().op_sel_hi = 0b111;
        }
        if matches!(op, V_QSAD_PK_U16_U8 | V_MQSAD_PK_U16_U8 | V_MQSAD_U32_U8) {
            self.last().marks |= Marks::EARLY;
        }
        Ok(result)
    }

    /// Returns whether it knows the intrinsic.
    pub(crate) fn plain_intrinsic(&mut self, value: Value, inst: &ir::Inst, intrinsic: I) -> Result<bool> {
        let operands = self.body.operands(inst);
        let Some(&first) = operands.first() else { return Ok(false) };
        let ty = self.ty(first);
        let result = match (intrinsic, instruction(intrinsic, ty)) {
            (I::RSQ_CLAMP, Some(op)) if !self.target.supports(op) => self.clamped_rsq(first),
            (I::SDOT4 | I::SDOT8, Some(op)) if !self.target.supports(op) => {
                let [a, b, c, clamps] = self.operands(inst)?;
                self.mixed_sign_dot(intrinsic == I::SDOT8, [a, b, c], 0b11, clamps)?
            }
            (I::SUDOT4 | I::SUDOT8, _) => {
                let [a_signed, a, b_signed, b, c, clamps] = self.operands(inst)?;
                let signs = self.immediate(a_signed)? | self.immediate(b_signed)? << 1;
                self.mixed_sign_dot(intrinsic == I::SUDOT8, [a, b, c], signs as u8, clamps)?
            }
            (_, Some(op))
                if ty != Type::BF16 && inst.ty.dwords() == u32::from(op.dst_type(0).len(self.target)) =>
            {
                let op = if op == V_DIV_FIXUP_F16 && !self.target.supports(op) {
                    V_DIV_FIXUP_LEGACY_F16
                } else {
                    op
                };
                match operands {
                    [operands @ .., clamps] if op.is(Flags::DOT) && operands.len() == 3 => {
                        self.emit_plain(op, operands, self.immediate(*clamps)? != 0)?
                    }
                    _ => self.emit_plain(op, operands, false)?,
                }
            }
            (I::MUL_U24 | I::MUL_I24, Some(low)) if inst.ty == Type::I64 => {
                let high = if intrinsic == I::MUL_U24 { V_MUL_HI_U32_U24 } else { V_MUL_HI_I32_I24 };
                let halves =
                    [self.emit_plain(low, operands, false)?, self.emit_plain(high, operands, false)?];
                self.gather(&halves.map(Piece::of), Bank::Vector)
            }
            (I::FDIV_FAST, _) => self.fast_quotient(self.operands(inst)?),
            (I::CLASS, _) => {
                let [_, classes] = self.operands(inst)?;
                let classes = self.src(classes);
                self.test_class(first, classes)
            }
            (I::DIV_SCALE, _) => return self.scale_for_division(value, inst).map(|()| true),
            (I::DIV_FMAS, _) => {
                let [a, b, c, scaled] = self.operands(inst)?;
                let sources = [a, b, c].map(|operand| self.float_src(operand));
                let dst = self.vgpr(ty.dwords());
                let mut fma =
                    self.make_valu(by_width(ty, [NONE, V_DIV_FMAS_F32, V_DIV_FMAS_F64]), dst, &sources);
                let mask = self.sgprs(scaled);
                fma.src[3] = self.code.fixed_tuple(Operand::new(Operand::VCC_LO, self.target.mask_len()));
                self.push_glued(&[Inst::copy(fma.src[3], mask), fma]);
                dst
            }
            _ => match self.narrow_float_conversion(inst, intrinsic)? {
                Some(result) => result,
                None => return Ok(false),
            },
        };
        self.bind(value, result);
        Ok(true)
    }

    fn mixed_sign_dot(
        &mut self,
        is_nibbles: bool,
        operands: [Value; 3],
        signs: u8,
        clamps: Value,
    ) -> Result<Opd> {
        let result = self.emit_plain(
            if is_nibbles { V_DOT8_I32_IU4 } else { V_DOT4_I32_IU8 },
            &operands,
            self.immediate(clamps)? != 0,
        )?;
        self.last().neg = signs;
        Ok(result)
    }

    /// A huge divisor is scaled down first, so that its reciprocal is not flushed.
    fn fast_quotient(&mut self, operands: [Value; 2]) -> Opd {
        let [x, y] = operands.map(|operand| self.float_src(operand));
        let [huge, small, one] = [2f32.powi(96), 2f32.powi(-32), 1.0].map(|float| Src::from(float.to_bits()));
        let is_huge = self.valu(V_CMP_LT_F32, &[huge, Src { neg: false, abs: true, ..y }]);
        let scale = self.valu(V_CNDMASK_B32, &[one, small, is_huge.into()]);
        let scaled = self.valu(V_MUL_F32, &[y, scale.into()]);
        let inverse = self.valu(V_RCP_F32, &[scaled.into()]);
        let quotient = self.valu(V_MUL_F32, &[x, inverse.into()]);
        self.valu(V_MUL_F32, &[scale.into(), quotient.into()])
    }

    fn clamped_rsq(&mut self, operand: Value) -> Opd {
        let ty = self.ty(operand);
        let src = self.float_src(operand);
        let largest =
            Src::constant(if ty == Type::F64 { f64::MAX.to_bits() } else { u64::from(f32::MAX.to_bits()) });
        let root = self.valu(by_width(ty, [V_RSQ_F16, V_RSQ_F32, V_RSQ_F64]), &[src]);
        let below = self.valu(by_width(ty, [V_MIN_F16, V_MIN_F32, V_MIN_F64]), &[largest, root.into()]);
        self.valu(
            by_width(ty, [V_MAX_F16, V_MAX_F32, V_MAX_F64]),
            &[Src { neg: true, ..largest }, below.into()],
        )
    }

    fn scale_for_division(&mut self, value: Value, inst: &ir::Inst) -> Result<()> {
        let [numerator, denominator, scales_numerator] = self.operands(inst)?;
        let ty = self.ty(numerator);
        // The first source has to be one of the others, so none may be copied on its own.
        let slot = if ty == Type::F64 { OperandType::F64 } else { OperandType::F32 };
        let sources = [denominator, numerator].map(|operand| match self.src(operand) {
            src if src.is_constant()
                && wavesmith_isa::inline_constant(src.bits, slot, self.target).is_some() =>
            {
                src
            }
            _ => self.vgprs(operand).into(),
        });
        let scaled = sources[usize::from(self.immediate(scales_numerator)? != 0)];
        let result = self
            .valu(by_width(ty, [NONE, V_DIV_SCALE_F32, V_DIV_SCALE_F64]), &[scaled, sources[0], sources[1]]);
        if let Some(flag) = self.result(value, 1) {
            let mask = self.new_mask();
            self.last().dst[1] = mask;
            self.bind(flag, mask);
        }
        if let Some(scaled) = self.result(value, 0) {
            self.bind(scaled, result);
        }
        Ok(())
    }

    /// Conversions to and from 8-bit floats, whose last operand says which part of a register is meant.
    fn narrow_float_conversion(&mut self, inst: &ir::Inst, intrinsic: I) -> Result<Option<Opd>> {
        let name = intrinsic.name();
        let Some(op) = name
            .strip_prefix("cvt.")
            .and_then(|rest| Op::from_name(&format!("v_cvt_{}", rest.replace('.', "_"))))
        else {
            return Ok(None);
        };
        let Some((&last, operands)) = self.body.operands(inst).split_last() else { return Ok(None) };
        let (old, operands, part) = match (op, operands) {
            (V_CVT_F32_FP8 | V_CVT_F32_BF8 | V_CVT_PK_F32_FP8 | V_CVT_PK_F32_BF8, &[packed]) => {
                let bits = if inst.ty.is_vector() { 16 } else { 8 };
                let piece = self.piece(packed, 0);
                let field =
                    self.shift_piece(ir::Opcode::LShr, piece, (self.immediate(last)? as u32 * bits) % 32);
                let field = self.gather(&[field], Bank::Vector);
                let result = self.valu(op, &[field.into()]);
                if self.target.has(Feature::Gfx940Insts) && !self.target.has(Feature::Gfx950Insts) {
                    // This chip ignores the instruction in any other form.
                    let inst = self.last();
                    inst.form = Form::Sdwa;
                    inst.payload = Payload::Sdwa([if bits == 16 { 4 } else { 0 }, 0]);
                }
                return Ok(Some(result));
            }
            (V_CVT_PK_FP8_F32 | V_CVT_PK_BF8_F32, [operands @ .., old]) => {
                (*old, operands, self.immediate(last)? as u8 * DESTINATION_HIGH)
            }
            (
                V_CVT_SCALEF32_PK_FP8_F32
                | V_CVT_SCALEF32_PK_BF8_F32
                | V_CVT_SCALEF32_PK_FP8_F16
                | V_CVT_SCALEF32_PK_BF8_F16
                | V_CVT_SCALEF32_PK_FP8_BF16
                | V_CVT_SCALEF32_PK_BF8_BF16,
                [old, operands @ ..],
            ) => (*old, operands, self.immediate(last)? as u8 * DESTINATION_HIGH),
            (V_CVT_SR_FP8_F32 | V_CVT_SR_BF8_F32, [operands @ .., old])
                if self.target.has(Feature::Gfx940Insts) =>
            {
                (*old, operands, (self.immediate(last)? as u8 & 3) << 2)
            }
            (
                V_CVT_SCALEF32_F32_FP8
                | V_CVT_SCALEF32_F32_BF8
                | V_CVT_SCALEF32_PK_F32_FP4
                | V_CVT_SCALEF32_PK_F16_FP4
                | V_CVT_SCALEF32_PK_BF16_FP4
                | V_CVT_SCALEF32_PK_F32_FP8
                | V_CVT_SCALEF32_PK_F32_BF8
                | V_CVT_SCALEF32_PK_F16_FP8
                | V_CVT_SCALEF32_PK_F16_BF8
                | V_CVT_SCALEF32_PK_BF16_FP8
                | V_CVT_SCALEF32_PK_BF16_BF8,
                _,
            ) => (Value::NONE, operands, self.immediate(last)? as u8 & 3),
            _ => return Ok(None),
        };
        let old = if old.is_some() { self.piece(old, 0) } else { Piece::Undef };
        let old = if old == Piece::Undef { Opd::NONE } else { self.gather(&[old], Bank::Vector) };
        let result = self.emit_plain(op, operands, false)?;
        let inst = self.last();
        inst.op_sel = part;
        inst.src[3] = old;
        inst.marks |= if old.is_some() { Marks::TIED_3 } else { Marks::empty() };
        Ok(Some(result))
    }
}
