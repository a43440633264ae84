//! Floating-point arithmetic, with negation, absolute values and conversions from `f16` folded into
//! the instructions that use them.

use wavesmith_ir::{self as ir, Flags, Opcode, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Op, OperandType, inline_constant};
use wavesmith_support::Result;
use wavesmith_support::float::f32_to_f16;

use crate::Selector;
use crate::emit::Src;
use crate::value::{Piece, Pieces};
use wavesmith_mir::{Bank, Marks, Opd};

/// The one of three instructions, for `f16`, `f32` and `f64`, that suits `ty`.
pub fn by_width(ty: Type, ops: [Op; 3]) -> Op {
    ops[(ty.element_bits() / 32).min(2) as usize]
}

/// One source of a packed instruction, with the half that each result reads.
#[derive(Clone, Copy)]
struct PackedSrc {
    src: Src,
    high: [bool; 2],
    neg: [bool; 2],
}

impl Selector<'_> {
    /// A 16-bit value, where it lies.
    pub(crate) fn half_src(&mut self, mut value: Value) -> Src {
        let src = self.src(value);
        if self.ty(value).bits() != 16 || !src.opd.is_virtual() {
            return src;
        }
        while let Some(cast) = self.matches(value, Opcode::Bitcast) {
            value = cast.args[0];
        }
        let whole = if let Some(extract) = self.matches(value, Opcode::Extract) {
            (extract.index() % 2 == 1).then_some((extract.args[0], extract.index() / 2))
        } else {
            let shift = self
                .matches(value, Opcode::Trunc)
                .and_then(|trunc| self.matches(trunc.args[0], Opcode::LShr));
            shift
                .filter(|shift| self.body.constant(shift.args[1]) == Some(16))
                .map(|shift| (shift.args[0], 0))
        };
        match whole.map(|(whole, index)| Src::from(self.piece(whole, index))) {
            Some(whole) if self.is_vector_src(whole) => Src { shifted: src.opd, ..whole },
            _ => src,
        }
    }

    /// Looks through signs: returns the value below, and whether to negate it and to drop its sign first.
    fn below_signs(&self, mut value: Value) -> (Value, bool, bool) {
        let mut neg = false;
        let mut abs = false;
        loop {
            if let Some(inst) = self.matches(value, Opcode::FNeg) {
                value = inst.args[0];
                neg = neg ^ !abs;
            } else if let Some(inst) = self.matches(value, Opcode::FAbs) {
                value = inst.args[0];
                abs = true;
            } else {
                return (value, neg, abs);
            }
        }
    }

    #[inline]
    pub(crate) fn float_src(&mut self, value: Value) -> Src {
        let (value, neg, abs) = self.below_signs(value);
        Src { neg, abs, ..self.half_src(value) }
    }

    pub(crate) fn float(&mut self, value: Value, inst: &ir::Inst) -> Result<()> {
        let [a, b, c] = inst.args;
        let ty = inst.ty;
        if matches!(inst.op, Opcode::FNeg | Opcode::FAbs | Opcode::CopySign) {
            self.change_sign(value, inst);
            return Ok(());
        }
        if ty.is_vector() {
            return self.packed_float(value, inst);
        }
        if let Some(result) = self.scalar_float(inst).or_else(|| self.fused_float(inst)) {
            self.bind(value, result);
            return Ok(());
        }
        let ops = match inst.op {
            Opcode::FAdd => [V_ADD_F16, V_ADD_F32, V_ADD_F64],
            Opcode::FSub => [V_SUB_F16, V_SUB_F32, V_ADD_F64],
            Opcode::FMul => [V_MUL_F16, V_MUL_F32, V_MUL_F64],
            Opcode::Fma if !self.target.supports(V_FMA_F16) => [V_FMA_LEGACY_F16, V_FMA_F32, V_FMA_F64],
            Opcode::Fma => [V_FMA_F16, V_FMA_F32, V_FMA_F64],
            Opcode::FMin => [V_MIN_F16, V_MIN_F32, V_MIN_F64],
            Opcode::FMax | Opcode::Canonicalize => [V_MAX_F16, V_MAX_F32, V_MAX_F64],
            Opcode::Floor => [V_FLOOR_F16, V_FLOOR_F32, V_FLOOR_F64],
            Opcode::Ceil => [V_CEIL_F16, V_CEIL_F32, V_CEIL_F64],
            Opcode::FTrunc => [V_TRUNC_F16, V_TRUNC_F32, V_TRUNC_F64],
            Opcode::RoundEven => [V_RNDNE_F16, V_RNDNE_F32, V_RNDNE_F64],
            Opcode::Ldexp => [V_LDEXP_F16, V_LDEXP_F32, V_LDEXP_F64],
            Opcode::FrexpMant => [V_FREXP_MANT_F16, V_FREXP_MANT_F32, V_FREXP_MANT_F64],
            _ => [V_FREXP_EXP_I16_F16, V_FREXP_EXP_I32_F32, V_FREXP_EXP_I32_F64],
        };
        let op = by_width(self.ty(a), ops);
        if self.ty(a) == Type::BF16 || !self.target.supports(op) {
            return self.illegal(inst);
        }
        let first = self.float_src(a);
        let result = match inst.op {
            // Before gfx9, `v_max` does not flush denormals.
            Opcode::Canonicalize if !self.target.has(Feature::Gfx9Insts) => {
                let one = Opd::physical(wavesmith_isa::Operand::FLOAT0 + 2, ty.dwords());
                self.valu(by_width(ty, [V_MUL_F16, V_MUL_F32, V_MUL_F64]), &[one.into(), first])
            }
            Opcode::Canonicalize => self.valu(op, &[first, first]),
            Opcode::Ldexp => {
                let mut exponent = self.src(b);
                if ty == Type::F16 && !self.body.facts(b).fits_signed(16) {
                    // The instruction reads 16 bits, and any exponent beyond these bounds acts as they do.
                    exponent = self.valu(V_MED3_I32, &[exponent, (-64i32 as u32).into(), 64.into()]).into();
                }
                self.valu(op, &[first, exponent])
            }
            Opcode::FrexpExp if op == V_FREXP_EXP_I16_F16 => {
                let narrow = self.valu(op, &[first]);
                self.valu(V_BFE_I32, &[narrow.into(), 0.into(), 16.into()])
            }
            _ if b.is_none() => self.valu(op, &[first]),
            _ if c.is_none() => {
                let mut second = self.float_src(b);
                second.neg ^= inst.op == Opcode::FSub && ty == Type::F64;
                self.valu(op, &[first, second])
            }
            _ => {
                let sources = [first, self.float_src(b), self.float_src(c)];
                self.valu(op, &sources)
            }
        };
        self.bind(value, result);
        Ok(())
    }

    fn scalar_float(&mut self, inst: &ir::Inst) -> Option<Opd> {
        let op = match inst.op {
            _ if inst.ty != Type::F32 || !self.target.has(Feature::SaluFloat) => return None,
            Opcode::FAdd => S_ADD_F32,
            Opcode::FSub => S_SUB_F32,
            Opcode::FMul => S_MUL_F32,
            _ => return None,
        };
        let sources = [self.src(inst.args[0]), self.src(inst.args[1])];
        sources.iter().all(|&src| !self.is_vector_src(src)).then(|| self.salu(op, &sources))
    }

    fn change_sign(&mut self, value: Value, inst: &ir::Inst) {
        let mut pieces = self.pieces(inst.args[0]);
        let bits = inst.ty.element_bits();
        let sign = match bits {
            16 if inst.ty.is_vector() => 0x8000_8000,
            16 => 0x8000,
            _ => 0x8000_0000,
        };
        let signs: Pieces =
            if inst.op == Opcode::CopySign { self.pieces(inst.args[1]) } else { Pieces::new() };
        for index in (0..pieces.len()).filter(|index| bits != 64 || index % 2 == 1) {
            let piece = pieces[index];
            pieces[index] = match inst.op {
                Opcode::FNeg => self.logic_piece(Opcode::Xor, piece, Piece::Const(sign)),
                Opcode::FAbs => self.logic_piece(Opcode::And, piece, Piece::Const(!sign)),
                _ => Piece::of(self.valu(V_BFI_B32, &[(!sign).into(), piece.into(), signs[index].into()])),
            };
        }
        self.set(value, &pieces);
    }

    /// The `f16` that `value` extends, with the signs of both.
    fn extended_half(&mut self, value: Value) -> Option<Src> {
        let (value, neg, abs) = self.below_signs(value);
        let narrow = self.matches(value, Opcode::FpExt)?.args[0];
        let src = (self.ty(narrow) == Type::F16).then(|| self.float_src(narrow))?;
        (!src.is_constant()).then_some(Src { neg: neg ^ (src.neg && !abs), abs: abs | src.abs, ..src })
    }

    /// `a * b + c` in `f32`, where each may be an `f16`. An absent factor is 1 and an absent addend -0.
    pub(crate) fn mixed_fma(&mut self, op: Op, operands: [Value; 3], negate_addend: bool) -> Opd {
        let mut sources = [Src::constant(0); 3];
        let mut halves = 0;
        for (slot, (src, operand)) in sources.iter_mut().zip(operands).enumerate() {
            *src = if operand.is_none() {
                if slot == 2 { Src { neg: true, ..Src::constant(0) } } else { 1f32.to_bits().into() }
            } else if let Some(half) = self.extended_half(operand) {
                halves |= 1 << slot;
                half
            } else {
                self.float_src(operand)
            };
            if src.is_constant() {
                // These slots may read an inline constant as an `f16`, so one is used only as that.
                let number = f32::from_bits(src.bits as u32);
                let half = f32_to_f16(number);
                let inline = inline_constant(half.into(), OperandType::F16, self.target);
                match inline {
                    Some(code) if src.bits == 0 => src.opd = Opd::physical(code, 1),
                    Some(code) if [0.5, 1.0, 2.0, 4.0].contains(&number.abs()) => {
                        src.opd = Opd::physical(code, 1);
                        halves |= 1 << slot;
                    }
                    _ => src.opd = self.src_in(*src, 1, Bank::Scalar),
                }
            }
        }
        sources[2].neg ^= negate_addend;
        let result = self.valu(op, &sources);
        self.last().op_sel_hi = halves;
        result
    }

    fn fused_float(&mut self, inst: &ir::Inst) -> Option<Opd> {
        let [a, b, c] = inst.args;
        if inst.ty != Type::F32 {
            return None;
        }
        let is_half = |this: &Self, operand: Value| {
            let extension = this.matches(this.below_signs(operand).0, Opcode::FpExt);
            this.target.has(Feature::FmaMix)
                && extension.is_some_and(|inst| this.ty(inst.args[0]) == Type::F16)
        };
        let saves = |this: &Self, operand: Value| is_half(this, operand) && this.is_single_use(operand);
        match inst.op {
            Opcode::Fma if [a, b, c].iter().any(|&operand| is_half(self, operand)) => {
                Some(self.mixed_fma(V_FMA_MIX_F32, [a, b, c], false))
            }
            Opcode::FAdd | Opcode::FSub if saves(self, a) || saves(self, b) => {
                Some(self.mixed_fma(V_FMA_MIX_F32, [a, Value::NONE, b], inst.op == Opcode::FSub))
            }
            Opcode::FMul if saves(self, a) || saves(self, b) => {
                Some(self.mixed_fma(V_FMA_MIX_F32, [a, b, Value::NONE], false))
            }
            Opcode::FMin | Opcode::FMax => self.three_way(inst),
            _ => None,
        }
    }

    fn three_way(&mut self, inst: &ir::Inst) -> Option<Opd> {
        let [a, b, _] = inst.args;
        if inst.op == Opcode::FMin
            && let Some(inner) = self.absorbs(a, Opcode::FMax)
            && let (Some(low), Some(high)) = (self.body.constant(inner.args[1]), self.body.constant(b))
            && f32::from_bits(low as u32) < f32::from_bits(high as u32)
            && inner.flags.contains(Flags::NNAN)
        {
            let sources = [self.float_src(inner.args[0]), Src::constant(low), Src::constant(high)];
            return Some(self.valu(V_MED3_F32, &sources));
        }
        [(a, b), (b, a)].into_iter().find_map(|(first, other)| {
            let inner = self.absorbs(first, inst.op)?;
            let sources =
                [self.float_src(inner.args[0]), self.float_src(inner.args[1]), self.float_src(other)];
            let op = if inst.op == Opcode::FMin { V_MIN3_F32 } else { V_MAX3_F32 };
            (self.fits_bus(&sources) && !self.has_fused(first)).then(|| self.valu(op, &sources))
        })
    }

    fn packed_float(&mut self, value: Value, inst: &ir::Inst) -> Result<()> {
        let [a, b, c] = inst.args;
        let is_half = inst.ty == Type::F16.with_lanes(2);
        let pick = |half: Op, single: Op| if is_half { half } else { single };
        let (op, operands): (Op, &[Value]) = match inst.op {
            _ if !is_half && inst.ty != Type::F32.with_lanes(2) => return self.illegal(inst),
            Opcode::FAdd | Opcode::FSub => (pick(V_PK_ADD_F16, V_PK_ADD_F32), &[a, b]),
            Opcode::FMul => (pick(V_PK_MUL_F16, V_PK_MUL_F32), &[a, b]),
            Opcode::Fma => (pick(V_PK_FMA_F16, V_PK_FMA_F32), &[a, b, c]),
            Opcode::FMin if is_half => (V_PK_MIN_F16, &[a, b]),
            Opcode::FMax if is_half => (V_PK_MAX_F16, &[a, b]),
            Opcode::Canonicalize if is_half => (V_PK_MAX_F16, &[a, a]),
            _ => return self.illegal(inst),
        };
        if !self.target.supports(op) {
            return self.illegal(inst);
        }
        if !is_half && operands.iter().any(|&operand| self.is_scattered_pair(operand)) {
            let halves = [0, 1].map(|lane| self.float_lane(inst.op, operands, lane));
            self.set(value, &halves);
            return Ok(());
        }
        let result = self.packed(op, operands, u8::from(inst.op == Opcode::FSub) << 1, Marks::empty());
        self.bind(value, result);
        Ok(())
    }

    /// Whether both lanes would be moved out of other tuples, only to make this pair.
    fn is_scattered_pair(&self, value: Value) -> bool {
        let lanes = self.absorbs(value, Opcode::Build).map(|build| self.body.operands(build));
        let Some(&[low, high]) = lanes else { return false };
        let [Some(a), Some(b)] = [low, high].map(|lane| self.matches(lane, Opcode::Extract)) else {
            return false;
        };
        low != high && !(a.args[0] == b.args[0] && a.index().is_multiple_of(2) && b.index() == a.index() + 1)
    }

    /// One lane of packed `f32` arithmetic.
    fn float_lane(&mut self, op: Opcode, operands: &[Value], lane: u32) -> Piece {
        let mut sources = [Src::constant(0); 3];
        for (src, &operand) in sources.iter_mut().zip(operands) {
            let (pair, neg, abs) = self.below_signs(operand);
            *src = Src { neg, abs, ..self.piece(pair, lane).into() };
        }
        let op = match op {
            Opcode::FAdd => V_ADD_F32,
            Opcode::FSub => V_SUB_F32,
            Opcode::FMul => V_MUL_F32,
            _ => V_FMA_F32,
        };
        Piece::of(self.valu(op, &sources[..operands.len()]))
    }

    /// Emits a packed instruction. Bit `i` of `negated` negates both halves of operand `i`.
    pub(crate) fn packed(&mut self, op: Op, operands: &[Value], negated: u8, marks: Marks) -> Opd {
        let mut sources = [Src::constant(0); 3];
        let mut modifiers = [0; 4];
        for (slot, &operand) in operands.iter().enumerate() {
            let PackedSrc { mut src, high, neg } = self.packed_src(operand);
            // On gfx1250 a scalar source of packed `f32` arithmetic is one register, and cannot pick a half.
            if self.target.has(Feature::Gfx1250Insts) && self.ty(operand).dwords() == 2 && !src.is_inline() {
                src = self.src_in(src, src.opd.len(), Bank::Vector).into();
            }
            sources[slot] = src;
            for (bits, bit) in modifiers.iter_mut().zip([high[0], high[1], neg[0], neg[1]]) {
                *bits |= u8::from(bit) << slot;
            }
        }
        let result = self.valu(op, &sources[..operands.len()]);
        let inst = self.last();
        [inst.op_sel, inst.op_sel_hi, inst.neg, inst.abs] =
            [modifiers[0], modifiers[1], modifiers[2] ^ negated, modifiers[3] ^ negated];
        inst.marks |= marks;
        result
    }

    fn packed_src(&mut self, mut value: Value) -> PackedSrc {
        let mut neg = false;
        while let Some(inst) = self.matches(value, Opcode::FNeg) {
            value = inst.args[0];
            neg = !neg;
        }
        let ty = self.ty(value);
        if let Some(build) = self.matches(value, Opcode::Build).filter(|_| ty.lanes() == 2) {
            let elements = self.body.operands(build);
            let parts = [elements[0], elements[1]].map(|element| match self.matches(element, Opcode::FNeg) {
                Some(inst) => Src { neg: !neg, ..self.half_src(inst.args[0]) },
                None => Src { neg, ..self.half_src(element) },
            });
            let high = parts.map(Src::is_high);
            let neg = parts.map(|part| part.neg);
            if parts[0].opd == parts[1].opd && parts[0].bits == parts[1].bits {
                // One register, or one constant, serves both. A lone `f32` register becomes half of an
                // aligned pair once it is allocated.
                let slot = match ty.element() {
                    Type::F32 => OperandType::F32,
                    Type::F16 => OperandType::F16,
                    _ => OperandType::B32,
                };
                let inline = inline_constant(parts[0].bits, slot, self.target)
                    .filter(|&code| ty.is_float() || code <= 192);
                let opd = match inline {
                    _ if !parts[0].is_constant() => parts[0].opd,
                    Some(code) => Opd::physical(code, 1),
                    None if ty.dwords() == 1 && self.target.has(Feature::Vop3Literal) => Opd::NONE,
                    None => self.src_in(parts[0], 1, Bank::Scalar),
                };
                if opd.is_some() {
                    return PackedSrc { src: opd.into(), high, neg };
                }
            }
        }
        let mut src = self.src(value);
        if src.is_constant() && ty.dwords() == 2 {
            src = self.src_in(src, 2, Bank::Scalar).into();
        }
        PackedSrc { src, high: [false, true], neg: [neg; 2] }
    }
}
