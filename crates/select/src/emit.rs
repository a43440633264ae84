//! Emits ALU instructions whose operands obey the encodings: constants become inline codes,
//! literals or registers, and scalar sources stay within the constant bus.

use wavesmith_ir::{Block, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{
    Accepts, Feature, Flags, Form, Format, Generation, Op, OperandType, Slot, inline_constant,
};

use crate::Selector;
use crate::value::Piece;
use wavesmith_mir::{Bank, Inst, Marks, Opd, Payload, commuted};

/// How many registers of each bank one loop nest may spend on hoisted constants and copies.
const HOISTED_SGPRS: u32 = 32;
const HOISTED_VGPRS: u32 = 8;
const HOISTED_FACTOR_VGPRS: u32 = 16;

/// An ALU source before legalisation: a register, or the constant `bits` if there is none.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Src {
    pub opd: Opd,
    pub bits: u64,
    pub neg: bool,
    pub abs: bool,
    /// If set, the 16-bit value is in the high half of `opd`, and in the low half of this.
    pub shifted: Opd,
}

impl Src {
    #[inline]
    pub const fn constant(bits: u64) -> Self {
        Self { opd: Opd::NONE, bits, neg: false, abs: false, shifted: Opd::NONE }
    }

    #[inline]
    pub const fn is_constant(self) -> bool {
        self.opd.is_none()
    }

    #[inline]
    pub const fn is_high(self) -> bool {
        self.shifted.is_some()
    }

    /// An inline constant that has already been given its code.
    #[inline]
    pub const fn is_inline(self) -> bool {
        !self.opd.is_virtual() && matches!(self.opd.code(), 128..=208 | 240..=248)
    }

    #[inline]
    pub const fn is_modified(self) -> bool {
        self.neg | self.abs | self.is_high()
    }
}

impl From<Opd> for Src {
    #[inline]
    fn from(opd: Opd) -> Self {
        Self { opd, ..Self::constant(0) }
    }
}

impl From<u32> for Src {
    #[inline]
    fn from(bits: u32) -> Self {
        Self::constant(u64::from(bits))
    }
}

impl From<Piece> for Src {
    #[inline]
    fn from(piece: Piece) -> Self {
        match piece {
            Piece::Unit(unit) => Opd::units(unit as usize, 1).into(),
            Piece::Fixed(code) => Opd::physical(code as u16, 1).into(),
            Piece::Const(bits) => bits.into(),
            Piece::Undef => Self::constant(0),
        }
    }
}

/// Where work that does not depend on the current loop nest can go.
#[derive(Clone, Copy, Default)]
pub struct Hoisting {
    /// The preheader of the outermost loop, or `NONE` outside loops.
    pub preheader: Block,
    pub position: u32,
    /// Units below this one are defined before the loop.
    pub first_unit: u32,
    pub spent: [u32; 3],
}

impl Selector<'_> {
    #[inline]
    pub(crate) fn push(&mut self, inst: Inst) {
        self.code.insts.push(inst.at(self.loc));
    }

    #[inline]
    pub(crate) fn last(&mut self) -> &mut Inst {
        self.code.insts.last_mut().expect("an instruction has just been emitted")
    }

    #[inline]
    pub(crate) fn vgpr(&mut self, len: u32) -> Opd {
        self.code.tuple(Bank::Vector, len)
    }

    #[inline]
    pub(crate) fn sgpr(&mut self, len: u32) -> Opd {
        self.code.tuple(Bank::Scalar, len)
    }

    #[inline]
    pub(crate) fn mask_len(&self) -> u32 {
        u32::from(self.target.mask_len())
    }

    #[inline]
    pub(crate) fn new_mask(&mut self) -> Opd {
        let mask = self.sgpr(self.mask_len());
        self.code.units[mask.first()].is_mask = true;
        mask
    }

    /// A destination for a carry that nothing reads.
    pub(crate) fn unused_mask(&mut self) -> Opd {
        if self.at_least(Generation::Gfx10) {
            Opd::physical(wavesmith_isa::Operand::NULL, self.mask_len())
        } else {
            self.new_mask()
        }
    }

    #[inline]
    pub(crate) fn at_least(&self, generation: Generation) -> bool {
        self.target.generation() >= generation
    }

    /// A value of one or two registers as a source.
    #[inline]
    pub(crate) fn src(&mut self, value: Value) -> Src {
        if self.width(self.ty(value)) == 1 {
            self.piece(value, 0).into()
        } else {
            let pair = self.pair(value);
            self.wide_src(pair)
        }
    }

    pub(crate) fn wide_src(&mut self, pair: [Piece; 2]) -> Src {
        let [low, high] = pair.map(Src::from);
        if low.is_constant() && high.is_constant() {
            return Src::constant(high.bits << 32 | low.bits);
        }
        let is_scalar = pair.iter().all(|&piece| self.is_scalar_piece(piece));
        self.gather(&pair, if is_scalar { Bank::Scalar } else { Bank::Vector }).into()
    }

    #[inline]
    pub(crate) fn is_vector_src(&self, src: Src) -> bool {
        src.opd.is_virtual() && self.code.units[src.opd.first()].bank != Bank::Scalar
    }

    pub(crate) fn constant_move(&self, dst: Opd, bits: u32) -> Inst {
        let op = if self.code.bank(dst) == Bank::Scalar { S_MOV_B32 } else { V_MOV_B32 };
        match inline_constant(u64::from(bits), OperandType::B32, self.target) {
            Some(code) => Inst::new(op, dst, &[Opd::physical(code, 1)]),
            None => Inst::new(op, dst, &[Opd::LITERAL]).with(Payload::Literal(bits)),
        }
    }

    /// Copies pieces into a new tuple, unless an earlier copy serves. What does not depend on the
    /// current loop nest is copied before it.
    pub(crate) fn materialise(&mut self, pieces: &[Piece], bank: Bank) -> Opd {
        let name = (pieces.len() <= 2)
            .then(|| [pieces[0], pieces.get(1).copied().unwrap_or(Piece::Fixed(u32::MAX))]);
        let limit = if bank == Bank::Scalar { HOISTED_SGPRS } else { HOISTED_VGPRS };
        self.copy_once(pieces, bank, name, limit)
    }

    /// A matrix multiply's factor, which other multiplies are likely to want as well.
    pub(crate) fn shared_vgprs(&mut self, value: Value) -> Opd {
        let pieces = self.pieces(value);
        let name = [Piece::Fixed(u32::MAX), Piece::Const(value.0)];
        let is_steady = !self.s.uniformity.has_left_loop(value, self.block);
        self.contiguous(&pieces, Bank::Vector).unwrap_or_else(|| {
            self.copy_once(
                &pieces,
                Bank::Vector,
                is_steady.then_some(name),
                HOISTED_VGPRS + HOISTED_FACTOR_VGPRS,
            )
        })
    }

    /// Later copies of the same `name` share this one. A loop nest hoists up to `limit` registers.
    fn copy_once(&mut self, pieces: &[Piece], bank: Bank, name: Option<[Piece; 2]>, limit: u32) -> Opd {
        if self.widened.mode != super::modes::Mode::Exact {
            // A copy made elsewhere would lack the other lanes.
            let dst = self.code.tuple(bank, pieces.len() as u32);
            self.fill(dst, pieces);
            return dst;
        }
        let key = name.map(|name| (name, bank));
        let is_cheap_to_keep =
            bank == Bank::Scalar && pieces.iter().all(|piece| matches!(piece, Piece::Const(_)));
        if let Some(&(opd, block)) = key.and_then(|key| self.t.made.get(&key)) {
            let is_near = block == self.block || block == self.hoisting.preheader;
            if is_near || is_cheap_to_keep && self.s.dominators.dominates(block, self.block) {
                return opd;
            }
        }
        let dst = self.code.tuple(bank, pieces.len() as u32);
        let start = self.code.insts.len();
        self.fill(dst, pieces);
        let Hoisting { preheader, position, first_unit, spent } = self.hoisting;
        let hoists = preheader.is_some()
            && spent[bank as usize] + dst.len() <= limit
            && pieces.iter().all(|&piece| !matches!(piece, Piece::Unit(unit) if unit >= first_unit));
        if hoists {
            self.hoisting.spent[bank as usize] += dst.len();
            self.t.insertions.extend(self.code.insts.drain(start..).map(|inst| (position, inst)));
        }
        if let Some(key) = key.filter(|_| hoists || !self.is_on_edge) {
            self.t.made.insert(key, (dst, if hoists { preheader } else { self.block }));
        }
        dst
    }

    /// A source of `len` registers, in `bank`, without its modifiers.
    pub(crate) fn src_in(&mut self, src: Src, len: u32, bank: Bank) -> Opd {
        let piece = |index: u32| match src.opd {
            Opd::NONE => Piece::Const((src.bits >> (32 * (index & 1))) as u32),
            opd if opd.is_virtual() => Piece::Unit(opd.first() as u32 + index),
            opd => Piece::Fixed(u32::from(opd.code()) + index),
        };
        self.gather(&(0..len).map(piece).collect::<super::value::Pieces>(), bank)
    }

    fn bus_limit(&self, op: Op) -> usize {
        let is_wide_shift = matches!(op, V_LSHLREV_B64 | V_LSHRREV_B64 | V_ASHRREV_I64);
        if self.at_least(Generation::Gfx10) && !is_wide_shift { 2 } else { 1 }
    }

    /// Whether a three-source instruction could read these 32-bit sources with no copy to a VGPR.
    pub(crate) fn fits_bus(&self, sources: &[Src]) -> bool {
        let on_bus = |(index, src): &(usize, &Src)| {
            let is_inline =
                src.is_constant() && inline_constant(src.bits, OperandType::B32, self.target).is_some();
            !is_inline && !self.is_vector_src(**src) && !sources[..*index].contains(src)
        };
        sources.iter().enumerate().filter(on_bus).count() <= self.bus_limit(V_FMA_F32)
    }

    /// Before gfx10 only the short encodings take a literal.
    fn takes_literal(&self, op: Op, sources: &[Src], slot: usize) -> bool {
        if self.target.has(Feature::Vop3Literal) {
            return true;
        }
        let others_are_vgprs = || {
            sources
                .iter()
                .enumerate()
                .all(|(index, &src)| !src.is_modified() && (index == slot || self.is_vector_src(src)))
        };
        match self.target.format(op) {
            Some(Format::Vop1 | Format::Vop2) => {
                slot == 0 && op.dst_type(1) == OperandType::None && others_are_vgprs()
            }
            _ => op == V_FMA_F32 && self.target.supports(V_FMAAK_F32) && others_are_vgprs(),
        }
    }

    /// The 32 bits that stand for a constant in a slot of this type, if any do.
    fn literal(bits: u64, ty: OperandType, len: u32) -> Option<u32> {
        match len {
            1 => Some(bits as u32),
            _ if ty == OperandType::F64 => (bits as u32 == 0).then_some((bits >> 32) as u32),
            // Zero and sign extension agree here, and the two halves of a packed pair would not.
            _ => (bits <= i32::MAX as u64 && !matches!(ty, OperandType::PackedB32 | OperandType::PackedF32))
                .then_some(bits as u32),
        }
    }

    /// A vector ALU instruction with legal sources, which is not yet emitted.
    pub(crate) fn make_valu(&mut self, mut op: Op, dst: Opd, sources: &[Src]) -> Inst {
        let mut ordered = [Src::constant(0); 3];
        let ordered = &mut ordered[..sources.len()];
        ordered.copy_from_slice(sources);
        if ordered.len() >= 2
            && self.is_vector_src(ordered[0])
            && !self.is_vector_src(ordered[1])
            && let Some(commuted) = commuted(op).filter(|&other| self.target.supports(other))
        {
            op = commuted;
            ordered.swap(0, 1);
        }
        let mut inst = Inst::new(op, dst, &[]);
        if ordered.iter().any(|src| src.is_high()) {
            self.select_halves(&mut inst, ordered);
        }
        let mut bus = [Opd::NONE; 3];
        let mut used = 0;
        let limit = self.bus_limit(op);
        if op.flags().contains(Flags::READS_VCC) {
            used = 1;
        }
        // A mask can only be scalar, so it gets the bus first.
        let mask_first = ordered.len() == 3 && op.src_type(2) == OperandType::Mask;
        for step in 0..ordered.len() {
            let slot = if mask_first { (step + 2) % 3 } else { step };
            let mut src = ordered[slot];
            inst.neg |= u8::from(src.neg) << slot;
            inst.abs |= u8::from(src.abs) << slot;
            let Slot { ty, accepts, .. } = op.shape().src[slot];
            let len = u32::from(ty.len(self.target));
            if src.opd.is_virtual() && self.code.bank(src.opd) == Bank::Accumulator {
                src.opd = self.src_in(src, src.opd.len(), Bank::Vector);
            }
            if self.is_vector_src(src) && accepts.contains(Accepts::VGPR) || src.is_inline() {
                inst.src[slot] = src.opd;
                continue;
            } else if !accepts.contains(Accepts::SGPR) {
                inst.src[slot] = self.src_in(src, len, Bank::Vector);
                continue;
            } else if self.is_vector_src(src) {
                src.opd = self.src_in(src, len, Bank::Scalar);
            }
            let mut opd = src.opd;
            // A bf16 source finds an inline constant in its high half (llvm/llvm-project#183487).
            let is_misread = src.bits != 0
                && matches!(ty, OperandType::BF16 | OperandType::PackedBF16)
                && self.target.has(Feature::Bf16InlineConstantIsHigh);
            if src.is_constant() && ty != OperandType::Mask && !is_misread {
                if let Some(code) = inline_constant(src.bits, ty, self.target) {
                    inst.src[slot] = Opd::physical(code, len);
                    continue;
                }
                let literal = Self::literal(src.bits, ty, len)
                    .filter(|_| accepts.contains(Accepts::LITERAL) && self.takes_literal(op, ordered, slot));
                match literal {
                    Some(bits) if bus.contains(&Opd::LITERAL) && inst.literal() == bits => opd = Opd::LITERAL,
                    Some(bits) if !bus.contains(&Opd::LITERAL) && used < limit => {
                        (opd, inst.payload) = (Opd::LITERAL, Payload::Literal(bits))
                    }
                    _ => {}
                }
            }
            if opd.is_none() && used < limit {
                opd = self.src_in(src, len, Bank::Scalar);
            }
            inst.src[slot] = if opd.is_some() && bus.contains(&opd) {
                opd
            } else if used < limit {
                bus[used] = opd;
                used += 1;
                opd
            } else {
                self.src_in(src, if src.is_constant() { len } else { src.opd.len() }, Bank::Vector)
            };
        }
        inst
    }

    /// Reads high halves in place where the instruction has a way to, else from their shifted copies.
    fn select_halves(&self, inst: &mut Inst, sources: &mut [Src]) {
        const WORD_1: u8 = 5;
        const DWORD: u8 = 6;
        let has_op_sel = matches!(inst.op, V_FMA_F16 | V_FMA_MIX_F32 | V_FMA_MIXLO_F16);
        if self.target.has(Feature::True16) || has_op_sel && self.at_least(Generation::Gfx9) {
            inst.op_sel = sources.iter().rev().fold(0, |bits, src| bits << 1 | u8::from(src.is_high()));
        } else if self.target.has_form(inst.op, Form::Sdwa)
            && sources.iter().all(|&src| self.is_vector_src(src))
            // On gfx8 such a comparison can only write `vcc`.
            && (self.at_least(Generation::Gfx9) || !inst.op.is(Flags::COMPARE))
        {
            let select =
                |slot: usize| if sources.get(slot).is_some_and(|src| src.is_high()) { WORD_1 } else { DWORD };
            inst.form = Form::Sdwa;
            inst.payload = Payload::Sdwa([select(0), select(1)]);
        } else {
            for src in sources.iter_mut().filter(|src| src.is_high()) {
                src.opd = std::mem::replace(&mut src.shifted, Opd::NONE);
            }
        }
    }

    /// Emits a vector ALU instruction with a new destination, which it returns.
    #[inline]
    pub(crate) fn valu(&mut self, op: Op, sources: &[Src]) -> Opd {
        let ty = op.dst_type(0);
        let dst = match op {
            _ if ty == OperandType::Mask => self.new_mask(),
            V_READLANE_B32 | V_READFIRSTLANE_B32 => self.sgpr(1),
            _ => self.vgpr(u32::from(ty.len(self.target))),
        };
        let mut inst = self.make_valu(op, dst, sources);
        if op.dst_type(1) != OperandType::None {
            inst.dst[1] = self.unused_mask();
        }
        self.push(inst);
        dst
    }

    /// Emits a vector ALU instruction that saturates. That takes the long encoding.
    pub(crate) fn valu_clamped(&mut self, op: Op, sources: &[Src]) -> Opd {
        let dst = self.valu(op, sources);
        self.lengthen_last();
        self.last().marks |= Marks::CLAMP;
        dst
    }

    /// Frees the last instruction of a literal that its long encoding cannot hold.
    pub(crate) fn lengthen_last(&mut self) {
        if !self.target.has(Feature::Vop3Literal) && self.last().has_literal() {
            let mut inst = self.code.insts.pop().expect("it was just looked at");
            let register = self.gather(&[Piece::Const(inst.literal())], Bank::Scalar);
            inst.src = inst.src.map(|opd| if opd.is_literal() { register } else { opd });
            self.push(inst.with(Payload::None));
        }
    }

    /// A scalar ALU instruction with legal sources, which must be uniform. It is not yet emitted.
    pub(crate) fn make_salu(&mut self, op: Op, dst: Opd, sources: &[Src]) -> Inst {
        let mut inst = Inst::new(op, dst, &[]);
        for (slot, &src) in sources.iter().enumerate() {
            if !src.is_constant() && !self.is_vector_src(src) {
                inst.src[slot] = src.opd;
                continue;
            }
            let ty = op.src_type(slot);
            let len = u32::from(ty.len(self.target));
            let literal = Self::literal(src.bits, ty, len)
                .filter(|&bits| !inst.has_literal() || inst.literal() == bits);
            inst.src[slot] = match (inline_constant(src.bits, ty, self.target), literal) {
                (Some(code), _) if src.is_constant() => Opd::physical(code, len),
                (_, Some(bits)) if src.is_constant() => {
                    inst.payload = Payload::Literal(bits);
                    Opd::LITERAL
                }
                _ => self.src_in(src, len, Bank::Scalar),
            };
        }
        inst
    }

    /// Emits a scalar ALU instruction with a new destination, which it returns.
    #[inline]
    pub(crate) fn salu(&mut self, op: Op, sources: &[Src]) -> Opd {
        let dst = self.sgpr(u32::from(op.dst_type(0).len(self.target)));
        let inst = self.make_salu(op, dst, sources);
        self.push(inst);
        dst
    }

    /// Emits instructions that pass `scc` or a fixed register from each to the next.
    pub(crate) fn push_glued(&mut self, insts: &[Inst]) {
        if let Some((last, rest)) = insts.split_last() {
            self.code.insts.extend(rest.iter().map(|inst| inst.marked(Marks::GLUED).at(self.loc)));
            self.push(*last);
        }
    }

    /// Emits `inst` with `m0` set to a uniform value. Sets that change nothing are removed later.
    pub(crate) fn push_with_m0(&mut self, m0: Src, inst: Inst) {
        let set = self.make_salu(S_MOV_B32, Opd::M0, &[m0]);
        self.push_glued(&[set, inst]);
    }
}
