//! Fixed-point products and quotients, which are exact at twice the width.

use wavesmith_ir::{IntCond, Opcode, Type, Value};

use super::integer::{limits, sign_mask};
use crate::{Builder, Strategy};

/// The widest fixed-point number.
pub const MAX_BITS: u32 = 128;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FixedPoint {
    /// Whether it is a quotient, and not a product.
    pub divides: bool,
    pub signed: bool,
    pub saturates: bool,
}

impl FixedPoint {
    /// The most fraction bits that `ty` has room for.
    pub fn max_scale(self, ty: Type) -> u32 {
        ty.element_bits() - u32::from(self.signed)
    }
}

/// Multiplies or divides two numbers with `scale` fraction bits, and rounds down. LLVM leaves the direction
/// open, and its own code does the same. The operands have one integer type of at most [`MAX_BITS`].
pub fn apply(b: &mut Builder<impl Strategy>, kind: FixedPoint, operands: [Value; 2], scale: u32) -> Value {
    let ty = b.ty(operands[0]);
    let signed = kind.signed;
    let wide = Type::int(2 * ty.element_bits()).with_lanes(ty.lanes());
    let [x, y] = operands.map(|operand| b.resize(wide, operand, signed));
    let scale = b.splat_int(wide, scale.into());
    let mut exact = if kind.divides {
        let dividend = b.op(Opcode::Shl, &[x, scale]);
        if signed { floored_quotient(b, dividend, y) } else { b.op(Opcode::UDiv, &[dividend, y]) }
    } else {
        let product = b.op(Opcode::Mul, &[x, y]);
        b.op(if signed { Opcode::AShr } else { Opcode::LShr }, &[product, scale])
    };
    if kind.saturates {
        let limits = limits(b, ty, signed);
        let least = b.resize(wide, limits.least, signed);
        exact = b.op(if signed { Opcode::SMax } else { Opcode::UMax }, &[exact, least]);
        let greatest = b.resize(wide, limits.greatest, signed);
        exact = b.op(if signed { Opcode::SMin } else { Opcode::UMin }, &[exact, greatest]);
    }
    b.resize(ty, exact, signed)
}

fn floored_quotient(b: &mut Builder<impl Strategy>, x: Value, y: Value) -> Value {
    let quotient = b.op(Opcode::SDiv, &[x, y]);
    let signs = b.op(Opcode::Xor, &[x, y]);
    let product = b.op(Opcode::Mul, &[quotient, y]);
    let borrow = sign_mask(b, signs);
    let is_exact = b.icmp(IntCond::Eq, product, x);
    let below = b.op(Opcode::Add, &[quotient, borrow]);
    b.select(is_exact, quotient, below)
}
