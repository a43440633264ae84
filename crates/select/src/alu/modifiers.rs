//! Folds negations and absolute values into the modifiers of float sources.

use wavesmith_ir::{Opcode, Type, Value};
use wavesmith_isa::Op;

use crate::alu::narrow;
use crate::context::{Context, Src};

/// A float, and what is done to its sign. The absolute value is taken first.
#[derive(Clone, Copy)]
pub struct Signed {
    pub value: Value,
    pub neg: bool,
    pub abs: bool,
}

/// Looks through any `FNeg` and `FAbs`.
#[inline]
pub fn below_signs(cx: &Context<'_>, value: Value) -> Signed {
    let mut signed = Signed { value, neg: false, abs: false };
    loop {
        if let Some(inst) = cx.matches(signed.value, Opcode::FNeg) {
            signed.value = inst.args[0];
            // A negation below an absolute value changes nothing.
            signed.neg ^= !signed.abs;
        } else if let Some(inst) = cx.matches(signed.value, Opcode::FAbs) {
            signed.value = inst.args[0];
            signed.abs = true;
        } else {
            return signed;
        }
    }
}

/// A float as a source with modifiers.
#[inline]
pub fn src(cx: &mut Context<'_>, value: Value) -> Src {
    let Signed { value, neg, abs } = below_signs(cx, value);
    Src { neg, abs, ..narrow::src(cx, value) }
}

/// The one of three instructions, for 16, 32 and 64 bits, that suits `ty`.
pub fn by_width(ty: Type, [half, single, double]: [Op; 3]) -> Op {
    match ty.element_bits() {
        ..32 => half,
        32..64 => single,
        _ => double,
    }
}
