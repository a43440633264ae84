//! Fixed-point products and quotients, which are exact at twice the width.

use wavesmith_ir::{IntCond, Opcode, Type, Value};
use wavesmith_support::Result;

use crate::lower::Lower;

const MAX_BITS: u32 = 128;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct FixedPoint {
    divides: bool,
    signed: bool,
    saturates: bool,
}

impl FixedPoint {
    pub fn named(name: &str) -> Option<Self> {
        let (operation, rest) = name.split_once(".fix")?;
        let is_known = matches!(operation, "smul" | "umul" | "sdiv" | "udiv") && matches!(rest, "" | ".sat");
        is_known.then(|| Self {
            divides: operation.ends_with("div"),
            signed: operation.starts_with('s'),
            saturates: !rest.is_empty(),
        })
    }
}

impl Lower {
    /// Rounds down. LLVM leaves the direction open, and its own code does the same.
    pub(super) fn fixed_point(
        &mut self,
        kind: FixedPoint,
        operands: [Value; 2],
        scale: Value,
    ) -> Result<Value> {
        let ty = self.type_of(operands[0]);
        let signed = kind.signed;
        let bits = ty.element_bits();
        if bits > MAX_BITS {
            return Err(self.error(format!("a fixed-point number may have at most {MAX_BITS} bits")));
        }
        let scale = self.body.constant(scale).filter(|&scale| scale <= u64::from(bits - u32::from(signed)));
        let scale =
            scale.ok_or_else(|| self.error("the scale must be a constant that the type has room for"))?;
        let wide = Type::int(2 * bits).with_lanes(ty.lanes());
        let [a, b] = operands.map(|a| self.resize(a, wide, signed));
        let scale = self.number(wide, scale as i64);
        let mut exact = if kind.divides {
            let dividend = self.apply(Opcode::Shl, a, scale);
            if signed { self.floored_quotient(dividend, b) } else { self.apply(Opcode::UDiv, dividend, b) }
        } else {
            let product = self.apply(Opcode::Mul, a, b);
            self.apply(if signed { Opcode::AShr } else { Opcode::LShr }, product, scale)
        };
        if kind.saturates {
            let (least, greatest) = self.limits(ty, signed);
            let (raise, lower) =
                if signed { (Opcode::SMax, Opcode::SMin) } else { (Opcode::UMax, Opcode::UMin) };
            for (op, bound) in [(raise, least), (lower, greatest)] {
                let bound = self.resize(bound, wide, signed);
                exact = self.apply(op, exact, bound);
            }
        }
        Ok(self.resize(exact, ty, signed))
    }

    fn floored_quotient(&mut self, a: Value, b: Value) -> Value {
        let quotient = self.apply(Opcode::SDiv, a, b);
        let signs = self.apply(Opcode::Xor, a, b);
        let product = self.apply(Opcode::Mul, quotient, b);
        let borrow = self.sign_mask(signs);
        let is_exact = self.test(IntCond::Eq, product, a);
        let below = self.apply(Opcode::Add, quotient, borrow);
        self.choose(is_exact, quotient, below)
    }
}
