//! Patterns of integer instructions that both the scalar and the vector unit have a use for.

use wavesmith_ir::{self as ir, Opcode, Value};

use wavesmith_isa::Form;

use crate::context::{Context, Src};
use crate::emit::read;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Signedness {
    Unsigned,
    Signed,
}

/// The two operands of a commutative instruction, in both orders.
pub fn both_orders(inst: &ir::Inst) -> [[Value; 2]; 2] {
    let [a, b, _] = inst.args;
    [[a, b], [b, a]]
}

/// The amount of a shift of `width` bits. The shifter reads only the amount's low bits, so a mask of those is free.
pub fn shift_amount(cx: &mut Context<'_>, amount: Value, width: u64) -> Src {
    let bits_read = width - 1;
    match cx.matches_with_constant(amount, Opcode::And) {
        Some((unmasked, mask)) if mask & bits_read == bits_read => read::low(cx, unmasked).into(),
        _ => read::low(cx, amount).into(),
    }
}

/// The operand of a left shift. If the shift drops all that an extension has added, it is the value before that.
pub fn shifted_operand(cx: &Context<'_>, shift: &ir::Inst) -> Value {
    let [operand, amount, _] = shift.args;
    if let Some(extension) = cx.matches(operand, Opcode::ZExt).or(cx.matches(operand, Opcode::SExt))
        && let Some(amount) = cx.body.constant(amount)
        && let width = cx.ty(extension.args[0]).bits()
        && width > 1
        && amount + u64::from(width) >= 32
    {
        return extension.args[0];
    }
    operand
}

/// `(operand >> offset) & (2^width - 1)`.
pub struct BitField {
    pub operand: Value,
    pub offset: Value,
    pub width: u32,
}

pub fn bit_field(cx: &Context<'_>, and: &ir::Inst) -> Option<BitField> {
    let [shifted, mask, _] = and.args;
    let mask = cx.body.constant(mask)?;
    if !(mask + 1).is_power_of_two() || mask >= 1 << 31 {
        return None;
    }
    let [operand, offset, _] = cx.matches(shifted, Opcode::LShr)?.args;
    let pays = cx.body.constant(offset).is_some() || cx.is_single_use(shifted);
    pays.then_some(BitField { operand, offset, width: mask.count_ones() })
}

/// The operand of a bitwise complement.
pub fn complemented(cx: &Context<'_>, value: Value) -> Option<Value> {
    let (operand, flipped) = cx.matches_with_constant(value, Opcode::Xor)?;
    (flipped == ir::low_mask(cx.ty(value).bits())).then_some(operand)
}

/// How the full-rate 24-bit multiplier has to read the factors of `product`, if they fit it.
pub fn fits_24_bits(cx: &Context<'_>, product: &ir::Inst) -> Option<Signedness> {
    let a = cx.body.facts(product.args[0]);
    let b = cx.body.facts(product.args[1]);
    if product.ty.bits() <= 24 || a.fits_unsigned(24) && b.fits_unsigned(24) {
        Some(Signedness::Unsigned)
    } else if a.fits_signed(24) && b.fits_signed(24) {
        Some(Signedness::Signed)
    } else {
        None
    }
}

/// Whether `value` has itself absorbed an operand, which taking it apart would bring back.
pub fn has_fused(cx: &mut Context<'_>, value: Value) -> bool {
    /// How many instructions back its definition is looked for.
    const WINDOW: usize = 12;
    let result = Src::from(read::low(cx, value)).opd;
    let mut recent = cx.mir.code.insts.iter().rev().take(WINDOW);
    recent
        .find(|inst| inst.dst[0] == result)
        .is_some_and(|inst| inst.src[2].is_some() || inst.form == Form::Sdwa)
}
