//! Integer arithmetic of 32 bits and fewer. Narrow values have junk above their bits.

use wavesmith_ir::{self as ir, Flags, Opcode, Value};
use wavesmith_isa::Op;
use wavesmith_isa::op::*;
use wavesmith_support::Result;

use crate::Selector;
use crate::emit::Src;
use crate::value::Piece;
use wavesmith_mir::{Marks, Opd};

/// The `v_perm_b32` selector that reverses the bytes of its second source.
const REVERSE_BYTES: u32 = 0x0001_0203;

fn constant(bits: u32) -> Src {
    bits.into()
}

impl Selector<'_> {
    pub(crate) fn integer(&mut self, value: Value, inst: &ir::Inst) -> Result<()> {
        let mut sources = [Src::constant(0); 3];
        for (src, &arg) in sources.iter_mut().zip(&inst.args).filter(|(_, arg)| arg.is_some()) {
            *src = self.src(arg);
        }
        if matches!(inst.op, Opcode::Add | Opcode::PtrAdd) && sources[0].is_constant() {
            // Addresses in LDS and in the frame are only known from here on.
            if sources[1].is_constant() {
                self.set(
                    value,
                    &[Piece::Const((sources[0].bits as u32).wrapping_add(sources[1].bits as u32))],
                );
                return Ok(());
            } else if sources[0].bits == 0 {
                self.alias(value, inst.args[1], 0);
                return Ok(());
            }
        }
        let is_scalar = sources.iter().all(|&src| !self.is_vector_src(src));
        let result = match is_scalar.then(|| self.scalar_integer(inst, sources)).flatten() {
            Some(result) => result,
            None => self.vector_integer(inst, sources)?,
        };
        self.bind(value, result);
        Ok(())
    }

    /// The shifter reads five bits of its amount, so a mask of those is free.
    pub(crate) fn shift_amount(&mut self, amount: Value, width: u64) -> Src {
        let masked = self.matches(amount, Opcode::And);
        let masked =
            masked.filter(|and| self.body.constant(and.args[1]).is_some_and(|mask| !mask & (width - 1) == 0));
        self.piece(masked.map_or(amount, |and| and.args[0]), 0).into()
    }

    /// The operand of a shift to the left that drops whatever an extension would have added.
    fn shifted_operand(&mut self, inst: &ir::Inst) -> Value {
        let extension = self.matches(inst.args[0], Opcode::ZExt).or(self.matches(inst.args[0], Opcode::SExt));
        let narrow = extension.map(|extension| extension.args[0]).filter(|&narrow| {
            let bits = self.ty(narrow).bits();
            bits > 1 && self.body.constant(inst.args[1]).is_some_and(|amount| amount + u64::from(bits) >= 32)
        });
        narrow.unwrap_or(inst.args[0])
    }

    /// `(x >> offset) & (2^width - 1)`, as its operand, offset and width.
    fn bit_field(&self, and: &ir::Inst) -> Option<(Value, Value, u32)> {
        let mask =
            self.body.constant(and.args[1]).filter(|&mask| (mask + 1).is_power_of_two() && mask < 1 << 31)?;
        let shift = self.matches(and.args[0], Opcode::LShr)?;
        (self.body.constant(shift.args[1]).is_some() || self.is_single_use(and.args[0])).then_some((
            shift.args[0],
            shift.args[1],
            mask.count_ones(),
        ))
    }

    /// `(x << left) >> right` with a sign, as its operand, offset and width.
    fn signed_bit_field(&self, shift: &ir::Inst) -> Option<(Value, u32, u32)> {
        let inner = self.matches(shift.args[0], Opcode::Shl)?;
        let left = self.body.constant(inner.args[1])?;
        let right = self.body.constant(shift.args[1])?;
        (0 < left && left <= right && right < 32)
            .then(|| (inner.args[0], (right - left) as u32, 32 - right as u32))
    }

    /// The operand of a bitwise complement.
    fn complemented(&self, value: Value) -> Option<Value> {
        let xor = self.matches(value, Opcode::Xor)?;
        (self.body.constant(xor.args[1])? == ir::low_mask(xor.ty.bits())).then_some(xor.args[0])
    }

    fn scalar_integer(&mut self, inst: &ir::Inst, [a, b, c]: [Src; 3]) -> Option<Opd> {
        let op = match inst.op {
            Opcode::Add | Opcode::PtrAdd => {
                for (scaled, other) in [(inst.args[0], b), (inst.args[1], a)] {
                    if let Some(shift) = self.absorbs(scaled, Opcode::Shl)
                        && let Some(amount @ 1..=4) = self.body.constant(shift.args[1])
                        && self.target.supports(S_LSHL1_ADD_U32)
                    {
                        let op = [S_LSHL1_ADD_U32, S_LSHL2_ADD_U32, S_LSHL3_ADD_U32, S_LSHL4_ADD_U32]
                            [amount as usize - 1];
                        let operand = self.src(shift.args[0]);
                        return Some(self.salu(op, &[operand, other]));
                    }
                }
                S_ADD_I32
            }
            Opcode::Sub => S_SUB_I32,
            Opcode::Mul => S_MUL_I32,
            Opcode::MulHiU => S_MUL_HI_U32,
            Opcode::MulHiS => S_MUL_HI_I32,
            Opcode::And => {
                if let Some((operand, offset, width)) = self.bit_field(inst)
                    && let Some(offset) = self.body.constant(offset)
                {
                    let operand = self.src(operand);
                    return Some(
                        self.salu(S_BFE_U32, &[operand, constant(width << 16 | offset as u32 & 31)]),
                    );
                }
                if let Some(operand) = self.complemented(inst.args[1]) {
                    let operand = self.src(operand);
                    return Some(self.salu(S_AND_NOT1_B32, &[a, operand]));
                }
                S_AND_B32
            }
            Opcode::Or => S_OR_B32,
            Opcode::Xor => S_XOR_B32,
            Opcode::Shl | Opcode::LShr | Opcode::AShr => {
                let op = match inst.op {
                    Opcode::Shl => S_LSHL_B32,
                    Opcode::LShr => S_LSHR_B32,
                    _ => S_ASHR_I32,
                };
                let amount = self.shift_amount(inst.args[1], 32);
                return Some(self.salu(op, &[a, amount]));
            }
            Opcode::SMin => S_MIN_I32,
            Opcode::SMax => S_MAX_I32,
            Opcode::UMin => S_MIN_U32,
            Opcode::UMax => S_MAX_U32,
            Opcode::Abs => return Some(self.salu(S_ABS_I32, &[a])),
            Opcode::Ctpop => return Some(self.salu(S_BCNT1_I32_B32, &[a])),
            Opcode::BitReverse => return Some(self.salu(S_BREV_B32, &[a])),
            Opcode::Ctlz | Opcode::Cttz => {
                let count =
                    self.salu(if inst.op == Opcode::Ctlz { S_CLZ_I32_U32 } else { S_CTZ_I32_B32 }, &[a]);
                let is_exact = inst.flags.contains(Flags::NONZERO);
                return Some(if is_exact {
                    count
                } else {
                    self.salu(S_MIN_U32, &[count.into(), constant(32)])
                });
            }
            Opcode::FShl | Opcode::FShr if c.is_constant() && c.bits & 31 != 0 => {
                let left =
                    if inst.op == Opcode::FShl { c.bits as u32 & 31 } else { 32 - (c.bits as u32 & 31) };
                let high = self.salu(S_LSHL_B32, &[a, constant(left)]);
                let low = self.salu(S_LSHR_B32, &[b, constant(32 - left)]);
                return Some(self.salu(S_OR_B32, &[high.into(), low.into()]));
            }
            _ => return None,
        };
        self.target.supports(op).then(|| self.salu(op, &[a, b]))
    }

    /// Fuses an operand of a commutative `inst` that is an `inner`, as `op(inner.a, inner.b, other)`.
    fn fuse(&mut self, inst: &ir::Inst, inner: Opcode, op: Op) -> Option<Opd> {
        for (first, other) in [(inst.args[0], inst.args[1]), (inst.args[1], inst.args[0])] {
            let Some(absorbed) = self.absorbs(first, inner) else { continue };
            let operand =
                if inner == Opcode::Shl { self.shifted_operand(absorbed) } else { absorbed.args[0] };
            let sources = [self.src(operand), self.src(absorbed.args[1]), self.src(other)];
            if self.target.supports(op) && self.fits_bus(&sources) && !self.has_fused(first) {
                return Some(self.valu(op, &sources));
            }
        }
        None
    }

    /// Whether `value` has itself absorbed an operand, which taking it apart would bring back.
    pub(crate) fn has_fused(&mut self, value: Value) -> bool {
        let result = Src::from(self.piece(value, 0)).opd;
        let mut recent = self.code.insts.iter().rev().take(12);
        recent.find(|inst| inst.dst[0] == result).is_some_and(|inst| inst.src[2].is_some())
    }

    /// Whether both factors fit the fast multiplier: unsigned, or with a sign.
    pub(crate) fn fits_24_bits(&self, product: &ir::Inst) -> Option<bool> {
        let a = self.body.facts(product.args[0]);
        let b = self.body.facts(product.args[1]);
        if product.ty.bits() <= 24 || a.fits_unsigned(24) && b.fits_unsigned(24) {
            Some(false)
        } else {
            (a.fits_signed(24) && b.fits_signed(24)).then_some(true)
        }
    }

    fn multiply_add(&mut self, inst: &ir::Inst) -> Option<Opd> {
        for (first, other) in [(inst.args[0], inst.args[1]), (inst.args[1], inst.args[0])] {
            let Some(product) = self.absorbs(first, Opcode::Mul) else { continue };
            let Some(signed) = self.fits_24_bits(product) else { continue };
            let sources = [self.src(product.args[0]), self.src(product.args[1]), self.src(other)];
            if self.fits_bus(&sources) {
                return Some(self.valu(if signed { V_MAD_I32_I24 } else { V_MAD_U32_U24 }, &sources));
            }
        }
        None
    }

    pub(crate) fn add(&mut self, a: Src, b: Src) -> Opd {
        self.valu(if self.target.supports(V_ADD_NC_U32) { V_ADD_NC_U32 } else { V_ADD_CO_U32 }, &[a, b])
    }

    fn subtract(&mut self, a: Src, b: Src) -> Opd {
        self.valu(if self.target.supports(V_SUB_NC_U32) { V_SUB_NC_U32 } else { V_SUB_CO_U32 }, &[a, b])
    }

    /// `min(max(x, low), high)` or its mirror, with constant bounds in order.
    fn median(&mut self, inst: &ir::Inst, inner: Opcode, op: Op) -> Option<Opd> {
        let other = self.absorbs(inst.args[0], inner)?;
        let bounds = [self.body.constant(other.args[1])?, self.body.constant(inst.args[1])?];
        let [inner_bound, outer_bound] =
            bounds.map(|bits| if op == V_MED3_I32 { i64::from(bits as i32) } else { bits as i64 });
        let in_order = if matches!(inner, Opcode::SMax | Opcode::UMax) {
            inner_bound <= outer_bound
        } else {
            outer_bound <= inner_bound
        };
        let sources = [self.src(other.args[0]), Src::constant(bounds[0]), Src::constant(bounds[1])];
        (in_order && self.fits_bus(&sources)).then(|| self.valu(op, &sources))
    }

    fn vector_integer(&mut self, inst: &ir::Inst, [a, b, c]: [Src; 3]) -> Result<Opd> {
        if let Some(fused) = self.fused_integer(inst, [a, b]) {
            return Ok(fused);
        }
        Ok(match inst.op {
            Opcode::Add | Opcode::PtrAdd => self.add(a, b),
            Opcode::Sub => self.subtract(a, b),
            Opcode::Mul => {
                let op = self
                    .fits_24_bits(inst)
                    .map_or(V_MUL_LO_U32, |signed| if signed { V_MUL_I32_I24 } else { V_MUL_U32_U24 });
                self.valu(op, &[a, b])
            }
            Opcode::MulHiU => self.valu(
                if self.fits_24_bits(inst) == Some(false) { V_MUL_HI_U32_U24 } else { V_MUL_HI_U32 },
                &[a, b],
            ),
            Opcode::MulHiS => self.valu(V_MUL_HI_I32, &[a, b]),
            Opcode::And => self.valu(V_AND_B32, &[a, b]),
            Opcode::Or => self.valu(V_OR_B32, &[a, b]),
            Opcode::Xor => self.valu(V_XOR_B32, &[a, b]),
            Opcode::Shl | Opcode::LShr | Opcode::AShr => {
                let (op, operand) = match inst.op {
                    Opcode::Shl => (V_LSHLREV_B32, self.shifted_operand(inst)),
                    Opcode::LShr => (V_LSHRREV_B32, inst.args[0]),
                    _ => (V_ASHRREV_I32, inst.args[0]),
                };
                let sources = [self.shift_amount(inst.args[1], 32), self.src(operand)];
                self.valu(op, &sources)
            }
            Opcode::SMin => self.valu(V_MIN_I32, &[a, b]),
            Opcode::SMax => self.valu(V_MAX_I32, &[a, b]),
            Opcode::UMin => self.valu(V_MIN_U32, &[a, b]),
            Opcode::UMax => self.valu(V_MAX_U32, &[a, b]),
            Opcode::Abs => {
                let negated = self.subtract(constant(0), a);
                self.valu(V_MAX_I32, &[a, negated.into()])
            }
            Opcode::UAddSat if self.target.supports(V_ADD_NC_U32) => self.valu_clamped(V_ADD_NC_U32, &[a, b]),
            Opcode::USubSat if self.target.supports(V_SUB_NC_U32) => self.valu_clamped(V_SUB_NC_U32, &[a, b]),
            Opcode::SAddSat if self.target.supports(V_ADD_NC_I32) => self.valu_clamped(V_ADD_NC_I32, &[a, b]),
            Opcode::SSubSat if self.target.supports(V_SUB_NC_I32) => self.valu_clamped(V_SUB_NC_I32, &[a, b]),
            Opcode::Ctpop => self.valu(V_BCNT_U32_B32, &[a, constant(0)]),
            Opcode::Ctlz | Opcode::Cttz => {
                // The instructions give -1 for zero.
                let count =
                    self.valu(if inst.op == Opcode::Ctlz { V_CLZ_I32_U32 } else { V_CTZ_I32_B32 }, &[a]);
                if inst.flags.contains(Flags::NONZERO) {
                    count
                } else {
                    self.valu(V_MIN_U32, &[constant(32), count.into()])
                }
            }
            Opcode::BitReverse => self.valu(V_BFREV_B32, &[a]),
            Opcode::ByteSwap if self.target.supports(V_PERM_B32) => {
                self.valu(V_PERM_B32, &[constant(0), a, constant(REVERSE_BYTES)])
            }
            Opcode::ByteSwap => {
                let odd = self.valu(V_ALIGNBIT_B32, &[a, a, constant(8)]);
                let even = self.valu(V_ALIGNBIT_B32, &[a, a, constant(24)]);
                self.valu(V_BFI_B32, &[constant(0x00ff_00ff), even.into(), odd.into()])
            }
            Opcode::FShr => self.valu(V_ALIGNBIT_B32, &[a, b, c]),
            Opcode::FShl if c.is_constant() && c.bits & 31 != 0 => {
                self.valu(V_ALIGNBIT_B32, &[a, b, constant(32 - (c.bits as u32 & 31))])
            }
            Opcode::FShl => {
                // Right by one and then by the complement, since a shift by 32 would be one by 0.
                let high = self.valu(V_LSHRREV_B32, &[constant(1), a]);
                let low = self.valu(V_ALIGNBIT_B32, &[a, b, constant(1)]);
                let amount = self.valu(V_NOT_B32, &[c]);
                self.valu(V_ALIGNBIT_B32, &[high.into(), low.into(), amount.into()])
            }
            _ => return self.illegal(inst),
        })
    }

    /// One instruction for `inst` and an operand of it.
    fn fused_integer(&mut self, inst: &ir::Inst, [a, b]: [Src; 2]) -> Option<Opd> {
        match inst.op {
            Opcode::Add | Opcode::PtrAdd => (self.multiply_add(inst))
                .or_else(|| self.fuse(inst, Opcode::Shl, V_LSHL_ADD_U32))
                .or_else(|| self.fuse(inst, Opcode::Add, V_ADD3_U32))
                .or_else(|| self.fuse(inst, Opcode::Xor, V_XAD_U32))
                .or_else(|| self.add_bit(inst)),
            Opcode::Or => (inst.flags.contains(Flags::EXACT).then(|| self.multiply_add(inst)).flatten())
                .or_else(|| self.fuse(inst, Opcode::Shl, V_LSHL_OR_B32))
                .or_else(|| self.fuse(inst, Opcode::And, V_AND_OR_B32))
                .or_else(|| self.fuse(inst, Opcode::Or, V_OR3_B32)),
            Opcode::Xor => self.fuse(inst, Opcode::Xor, V_XOR3_B32),
            Opcode::And => {
                if let Some((operand, offset, width)) = self.bit_field(inst) {
                    let sources = [self.src(operand), self.src(offset), constant(width)];
                    return Some(self.valu(V_BFE_U32, &sources));
                }
                let (mask, kept) = self
                    .complemented(inst.args[0])
                    .map(|mask| (mask, b))
                    .or(self.complemented(inst.args[1]).map(|mask| (mask, a)))?;
                let sources = [self.src(mask), constant(0), kept];
                self.fits_bus(&sources).then(|| self.valu(V_BFI_B32, &sources))
            }
            Opcode::Shl => {
                let operand = self.shifted_operand(inst);
                let half = self.half_src(operand);
                if half.is_high() && self.body.constant(inst.args[1]) == Some(16) {
                    return Some(self.valu(V_AND_B32, &[constant(0xffff_0000), half.opd.into()]));
                }
                let sum = self.absorbs(inst.args[0], Opcode::Add)?;
                let sources = [self.src(sum.args[0]), self.src(sum.args[1]), b];
                (self.target.supports(V_ADD_LSHL_U32)
                    && self.fits_bus(&sources)
                    && !self.has_fused(inst.args[0]))
                .then(|| self.valu(V_ADD_LSHL_U32, &sources))
            }
            Opcode::AShr => {
                let (operand, offset, width) = self.signed_bit_field(inst)?;
                let operand = self.src(operand);
                Some(self.valu(V_BFE_I32, &[operand, constant(offset), constant(width)]))
            }
            Opcode::SMin => {
                self.median(inst, Opcode::SMax, V_MED3_I32).or_else(|| self.fuse(inst, inst.op, V_MIN3_I32))
            }
            Opcode::SMax => {
                self.median(inst, Opcode::SMin, V_MED3_I32).or_else(|| self.fuse(inst, inst.op, V_MAX3_I32))
            }
            Opcode::UMin => {
                self.median(inst, Opcode::UMax, V_MED3_U32).or_else(|| self.fuse(inst, inst.op, V_MIN3_U32))
            }
            Opcode::UMax => {
                self.median(inst, Opcode::UMin, V_MED3_U32).or_else(|| self.fuse(inst, inst.op, V_MAX3_U32))
            }
            _ => None,
        }
    }

    /// Adds a boolean as a carry.
    fn add_bit(&mut self, inst: &ir::Inst) -> Option<Opd> {
        [(inst.args[0], inst.args[1]), (inst.args[1], inst.args[0])].into_iter().find_map(|(bit, other)| {
            let bit = self.absorbs(bit, Opcode::ZExt)?.args[0];
            if self.ty(bit) != ir::Type::I1 {
                return None;
            }
            let sources = [constant(0), self.src(other), self.src(bit)];
            self.is_vector_src(sources[1]).then(|| self.valu(V_ADD_CO_CI_U32, &sources))
        })
    }

    pub(crate) fn packed_integer(&mut self, value: Value, inst: &ir::Inst) -> Result<()> {
        let [a, b, _] = inst.args;
        let (op, operands) = match inst.op {
            _ if inst.ty.element() != ir::Type::I16 || inst.ty.lanes() > 2 => return self.illegal(inst),
            Opcode::Add | Opcode::UAddSat => (V_PK_ADD_U16, [a, b]),
            Opcode::SAddSat => (V_PK_ADD_I16, [a, b]),
            Opcode::SSubSat => (V_PK_SUB_I16, [a, b]),
            Opcode::Sub | Opcode::USubSat => (V_PK_SUB_U16, [a, b]),
            Opcode::Mul => (V_PK_MUL_LO_U16, [a, b]),
            Opcode::Shl => (V_PK_LSHLREV_B16, [b, a]),
            Opcode::LShr => (V_PK_LSHRREV_B16, [b, a]),
            Opcode::AShr => (V_PK_ASHRREV_I16, [b, a]),
            Opcode::SMin => (V_PK_MIN_I16, [a, b]),
            Opcode::SMax => (V_PK_MAX_I16, [a, b]),
            Opcode::UMin => (V_PK_MIN_U16, [a, b]),
            _ => (V_PK_MAX_U16, [a, b]),
        };
        let saturates =
            matches!(inst.op, Opcode::UAddSat | Opcode::USubSat | Opcode::SAddSat | Opcode::SSubSat);
        let result = self.packed(op, &operands, 0, if saturates { Marks::CLAMP } else { Marks::empty() });
        self.bind(value, result);
        Ok(())
    }
}
