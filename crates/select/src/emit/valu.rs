//! Vector ALU instructions.
//!
//! A constant source becomes an inline constant, a literal or a register. Literals and SGPRs share the *constant
//! bus*, which carries one or two values; a source that finds no room there is copied to a VGPR.

use wavesmith_isa::op::*;
use wavesmith_isa::{Accepts, Feature, Flags, Form, Format, Op, Operand, OperandType, Slot, inline_constant};
use wavesmith_mir::{Bank, Inst, Marks, Opd, Payload, commuted};

use crate::context::{Context, Piece, Src};
use crate::emit::{copy, salu};

/// The parts of a register that an SDWA source can read, as the hardware numbers them.
pub mod sdwa {
    pub const BYTE_0: u8 = 0;
    pub const WORD_0: u8 = 4;
    pub const WORD_1: u8 = 5;
    pub const DWORD: u8 = 6;
}

/// A modifier with the bit of each of the three sources set.
pub const ALL_SOURCES: u8 = 0b111;

/// A modifier with the bits of the first few sources, as given.
pub fn slot_bits<const N: usize>(flags: [bool; N]) -> u8 {
    flags.into_iter().enumerate().map(|(slot, flag)| u8::from(flag) << slot).sum()
}

struct ConstantBus {
    carried: [Opd; 3],
    used: usize,
    limit: usize,
}

impl ConstantBus {
    fn of(cx: &Context<'_>, op: Op) -> Self {
        let is_wide_shift = matches!(op, V_LSHLREV_B64 | V_LSHRREV_B64 | V_ASHRREV_I64);
        let limit = if cx.has(Feature::TwoScalarSources) && !is_wide_shift { 2 } else { 1 };
        Self { carried: [Opd::NONE; 3], used: usize::from(op.is(Flags::READS_VCC)), limit }
    }

    fn has_room(&self) -> bool {
        self.used < self.limit
    }

    fn carries(&self, opd: Opd) -> bool {
        self.carried.contains(&opd)
    }

    /// Returns whether the bus now carries `opd`.
    fn take(&mut self, opd: Opd) -> bool {
        if self.carries(opd) {
            return true;
        }
        if !self.has_room() {
            return false;
        }
        self.carried[self.used] = opd;
        self.used += 1;
        true
    }
}

/// Whether a three-source instruction could read these 32-bit sources with no copy to a VGPR.
pub fn fits_bus(cx: &Context<'_>, sources: &[Src]) -> bool {
    let needs_bus = |&(index, &src): &(usize, &Src)| {
        let is_inline = src.is_constant() && inline_constant(src.bits, OperandType::B32, cx.target).is_some();
        !is_inline && !cx.is_vector_src(src) && !sources[..index].contains(&src)
    };
    sources.iter().enumerate().filter(needs_bus).count() <= ConstantBus::of(cx, V_FMA_F32).limit
}

/// How many sources the instruction has.
pub fn arity(op: Op) -> usize {
    (0..3).take_while(|&slot| op.src_type(slot) != OperandType::None).count()
}

/// New SGPRs for a lane mask.
#[inline]
pub fn new_mask(cx: &mut Context<'_>) -> Opd {
    let mask = cx.mir.sgpr(cx.mask_len());
    cx.mir.code.units[mask.first()].is_mask = true;
    mask
}

/// A destination for a carry that nothing reads.
pub fn unused_mask(cx: &mut Context<'_>) -> Opd {
    if cx.has(Feature::NullRegister) { Opd::physical(Operand::NULL, cx.mask_len()) } else { new_mask(cx) }
}

/// Emits an instruction with a new destination, which it returns.
#[inline(never)]
pub fn emit(cx: &mut Context<'_>, op: Op, sources: &[Src]) -> Opd {
    let ty = op.dst_type(0);
    let dst = if ty == OperandType::Mask {
        new_mask(cx)
    } else if matches!(op, V_READLANE_B32 | V_READFIRSTLANE_B32) {
        cx.mir.sgpr(1)
    } else {
        cx.mir.vgpr(u32::from(ty.len(cx.target)))
    };
    let mut inst = make(cx, op, dst, sources);
    if op.dst_type(1) != OperandType::None {
        inst.dst[1] = unused_mask(cx);
    }
    cx.mir.push(inst);
    dst
}

/// Emits an instruction that saturates its result.
pub fn emit_clamped(cx: &mut Context<'_>, op: Op, sources: &[Src]) -> Opd {
    let dst = emit(cx, op, sources);
    // Only the long encoding can clamp, and on some chips that has no room for a literal.
    if !cx.has(Feature::Vop3Literal) {
        move_literal_to_sgpr(cx);
    }
    cx.mir.last().marks |= Marks::CLAMP;
    dst
}

/// Makes the last instruction read its literal, if it has one, from a register.
pub fn move_literal_to_sgpr(cx: &mut Context<'_>) {
    if cx.mir.last().has_literal() {
        let mut inst = cx.mir.pop();
        let register = copy::to_sgprs(cx, &[Piece::Const(inst.literal())]);
        inst.src = inst.src.map(|opd| if opd.is_literal() { register } else { opd });
        cx.mir.push(inst.with(Payload::None));
    }
}

/// An instruction with legal sources. It is not yet emitted, but any copies of its sources are.
#[inline(always)]
pub fn make(cx: &mut Context<'_>, op: Op, dst: Opd, sources: &[Src]) -> Inst {
    let mut inst = Inst::new(op, dst, &[]);
    let slots = &op.shape().src;
    // A bit for each source that is not simply a VGPR in a slot that takes one.
    let mut doubtful = 0;
    for (slot, src) in sources.iter().enumerate().take(3) {
        inst.src[slot] = src.opd;
        inst.neg |= u8::from(src.neg) << slot;
        inst.abs |= u8::from(src.abs) << slot;
        let is_vgpr = src.opd.is_virtual() && cx.mir.code.bank(src.opd) == Bank::Vector;
        if !is_vgpr || src.is_high() || !slots[slot].accepts.contains(Accepts::VGPR) {
            doubtful |= 1 << slot;
        }
    }
    if doubtful != 0 && !has_lone_mask(cx, op, sources, doubtful) {
        legalise(cx, &mut inst, sources, doubtful);
    }
    inst
}

/// Whether the only doubtful source is a lane mask that is in SGPRs already, as with most selects.
#[inline(always)]
fn has_lone_mask(cx: &Context<'_>, op: Op, sources: &[Src], doubtful: u8) -> bool {
    let [_, _, mask] = sources else { return false };
    doubtful == 0b100 && op == V_CNDMASK_B32 && mask.opd.is_virtual() && !cx.is_vector_src(*mask)
}

/// Replaces the sources of `inst` that have a bit in `doubtful`.
fn legalise(cx: &mut Context<'_>, inst: &mut Inst, unordered: &[Src], mut doubtful: u8) {
    let source = |slot: usize| unordered.get(slot).copied().unwrap_or(Src::ZERO);
    let mut sources = [source(0), source(1), source(2)];
    let has_high_half = sources.iter().any(|src| src.is_high());
    let sources = &mut sources[..unordered.len()];
    // In the short encodings, only the first source may be scalar.
    if let [first, second, ..] = sources
        && doubtful & 0b10 != 0
        && cx.is_vector_src(*first)
        && !cx.is_vector_src(*second)
        && let Some(commuted) = commuted(inst.op)
        && cx.supports(commuted)
    {
        inst.op = commuted;
        std::mem::swap(first, second);
        inst.src.swap(0, 1);
        for bits in [&mut inst.neg, &mut inst.abs, &mut doubtful] {
            *bits = *bits & !0b11 | (*bits & 1) << 1 | *bits >> 1 & 1;
        }
    }
    if has_high_half {
        select_halves(cx, inst, sources);
    }
    let mut bus = ConstantBus::of(cx, inst.op);
    // A mask can only be scalar, so it gets the bus first.
    let mut starts_with_mask = doubtful & 0b100 != 0 && inst.op.src_type(2) == OperandType::Mask;
    while doubtful != 0 {
        let slot = if std::mem::take(&mut starts_with_mask) { 2 } else { doubtful.trailing_zeros() as usize };
        doubtful &= !(1 << slot);
        inst.src[slot] = legal_source(cx, inst, &mut bus, sources, slot);
    }
}

/// The operand for one slot of `inst`. If that is a literal, `inst` gets its bits.
#[inline]
fn legal_source(
    cx: &mut Context<'_>,
    inst: &mut Inst,
    bus: &mut ConstantBus,
    sources: &[Src],
    slot: usize,
) -> Opd {
    let mut src = sources[slot];
    let Slot { ty, accepts, .. } = inst.op.shape().src[slot];
    if src.opd.is_virtual() && cx.mir.code.bank(src.opd) == Bank::Accumulator {
        src.opd = copy::source_to(cx, src, src.opd.len(), Bank::Vector);
    }
    if cx.is_vector_src(src) && accepts.contains(Accepts::VGPR) || src.is_inline() {
        return src.opd;
    }
    let len = u32::from(ty.len(cx.target));
    if !accepts.contains(Accepts::SGPR) {
        return copy::source_to(cx, src, len, Bank::Vector);
    }
    if cx.is_vector_src(src) {
        src.opd = copy::source_to(cx, src, len, Bank::Scalar);
    }
    if !src.is_constant() {
        return if bus.take(src.opd) {
            src.opd
        } else {
            copy::source_to(cx, src, src.opd.len(), Bank::Vector)
        };
    }

    if ty != OperandType::Mask && !misreads_constant(cx, ty, src.bits) {
        if let Some(code) = inline_constant(src.bits, ty, cx.target) {
            return Opd::physical(code, len);
        }
        if let Some(bits) = salu::literal_for(src.bits, ty, len)
            && accepts.contains(Accepts::LITERAL)
            && takes_literal(cx, inst.op, sources, slot)
            && (!bus.carries(Opd::LITERAL) || inst.literal() == bits)
            && bus.take(Opd::LITERAL)
        {
            inst.payload = Payload::Literal(bits);
            return Opd::LITERAL;
        }
    }
    if !bus.has_room() {
        return copy::source_to(cx, src, len, Bank::Vector);
    }
    let register = copy::source_to(cx, src, len, Bank::Scalar);
    bus.take(register);
    register
}

/// On some chips a bf16 source finds an inline constant in its high half (llvm/llvm-project#183487).
fn misreads_constant(cx: &Context<'_>, ty: OperandType, bits: u64) -> bool {
    bits != 0
        && matches!(ty, OperandType::BF16 | OperandType::PackedBF16)
        && cx.has(Feature::Bf16InlineConstantIsHigh)
}

/// Whether the slot may hold a literal. On some chips that needs the instruction to fit a short encoding.
fn takes_literal(cx: &Context<'_>, op: Op, sources: &[Src], slot: usize) -> bool {
    if cx.has(Feature::Vop3Literal) {
        return true;
    }
    let has_short_form = match cx.target.format(op) {
        Some(Format::Vop1 | Format::Vop2) => slot == 0 && op.dst_type(1) == OperandType::None,
        _ => op == V_FMA_F32 && cx.supports(V_FMAAK_F32),
    };
    let fits_short_form =
        |(index, &src): (usize, &Src)| !src.is_modified() && (index == slot || cx.is_vector_src(src));
    has_short_form && sources.iter().enumerate().all(fits_short_form)
}

/// Reads high halves in place where the instruction has a way to, and otherwise from their shifted copies.
fn select_halves(cx: &Context<'_>, inst: &mut Inst, sources: &mut [Src]) {
    let has_op_sel = cx.has(Feature::True16)
        || matches!(inst.op, V_FMA_F16 | V_FMA_MIX_F32 | V_FMA_MIXLO_F16 | V_FMA_MIXHI_F16)
            && cx.has(Feature::Vop3OpSel);
    if has_op_sel {
        for (slot, src) in sources.iter().enumerate() {
            inst.op_sel |= u8::from(src.is_high()) << slot;
        }
    } else if cx.target.has_form(inst.op, Form::Sdwa)
        && sources.iter().all(|&src| cx.is_vector_src(src))
        && (cx.has(Feature::SdwaComparesToSgprs) || !inst.op.is(Flags::COMPARE))
    {
        let is_high = |slot: usize| sources.get(slot).is_some_and(|src| src.is_high());
        inst.form = Form::Sdwa;
        inst.payload =
            Payload::Sdwa([0, 1].map(|slot| if is_high(slot) { sdwa::WORD_1 } else { sdwa::DWORD }));
    } else {
        for src in sources.iter_mut().filter(|src| src.is_high()) {
            src.opd = std::mem::replace(&mut src.shifted, Opd::NONE);
        }
    }
}

/// Makes the destination of `inst` start out as `old`, which it keeps wherever it writes nothing.
pub fn tie_to(inst: &mut Inst, old: Opd) {
    inst.src[3] = old;
    inst.marks |= Marks::TIED_3;
}
