//! Exact integer division in 32 and 64 bits.
//!
//! A constant divisor becomes a multiplication (Granlund and Montgomery), with the smallest
//! multiplier that the dividend's range allows. A variable one goes through a float reciprocal.

use wavesmith_ir::{Flags, Inst, IntCond, Intrinsic, Opcode::*, Type, Value, sign_extend};

use wavesmith_isa::Feature;

use super::context::Lower;

/// Below this many bits, `(x + 1/2) * rcp(y)` errs by less than `1 / (2 * y)`, which is how far it
/// lies from an integer: the reciprocal is within 1 ulp and the product adds half an ulp.
const FLOAT_DIVIDEND_BITS: u32 = 21;

/// The least `k`, and `m`, for which `x * m >> k` is `x / divisor` for all `x` up to `most`.
fn multiplier(divisor: u64, most: u64) -> (u128, u32) {
    let divisor = u128::from(divisor);
    let mut shift = (64 - most.leading_zeros()) + divisor.next_power_of_two().ilog2();
    let mut factor = (1u128 << shift).div_ceil(divisor);
    while shift > 0
        && (factor.div_ceil(2) * divisor - (1 << (shift - 1))) * u128::from(most) < 1 << (shift - 1)
    {
        factor = factor.div_ceil(2);
        shift -= 1;
    }
    (factor, shift)
}

/// A quotient that is never too large, and its remainder.
struct Estimate {
    quotient: Value,
    remainder: Value,
    /// By how much the quotient may be too small.
    shortfall: u32,
}

impl Lower<'_> {
    pub(super) fn divide(&mut self, inst: Inst) -> Value {
        let ty = inst.ty;
        let [x, y, _] = inst.args;
        let both = self.b.facts(x).union(self.b.facts(y));
        let signed = matches!(inst.op, SDiv | SRem) && !both.is_non_negative();
        let wants_remainder = matches!(inst.op, URem | SRem);
        // `i32::MIN / -1` needs 33 bits, so that dividend does not count as narrow.
        let is_narrow = if signed {
            both.fits_signed(32) && self.b.facts(x).signed_min() > i32::MIN.into()
        } else {
            both.fits_unsigned(32)
        };
        if ty == Type::I64 && is_narrow {
            let operands = [x, y].map(|operand| self.b.cast(Trunc, Type::I32, operand));
            let op = if signed {
                inst.op
            } else if wants_remainder {
                URem
            } else {
                UDiv
            };
            let narrow = self.int_op(op, &operands);
            return self.b.resize(ty, narrow, signed);
        }
        if ty == Type::I64 && !signed && self.b.facts(x).fits_unsigned(32) {
            return self.short_by_long(x, y, wants_remainder);
        }
        let quotient = match self.b.constant(y) {
            Some(0) => return self.b.undef(ty),
            Some(divisor) if signed => {
                self.signed_by_constant(x, sign_extend(divisor, ty.bits()), inst.flags)
            }
            Some(divisor) => self.unsigned_by_constant(x, divisor),
            None if self.is_small(x, signed) && ty == Type::I32 => self.small_quotient(x, y, signed),
            None if ty == Type::I64 => {
                return self.long_with_shortcut(x, y, signed)[usize::from(wants_remainder)];
            }
            None => return self.by_variable(x, y, signed)[usize::from(wants_remainder)],
        };
        if !inst.flags.contains(Flags::EXACT) {
            let facts = self.b.facts_of(Inst { op: if signed { SDiv } else { UDiv }, ..inst });
            self.b.refine(quotient, facts);
        }
        if !wants_remainder {
            return quotient;
        }
        let remainder = self.remainder(x, y, quotient);
        let facts = self.b.facts_of(inst);
        self.b.refine(remainder, facts);
        remainder
    }

    /// Divides a dividend of 32 bits by a 64-bit divisor. If that has more than 32 bits, the quotient is zero.
    fn short_by_long(&mut self, x: Value, y: Value, wants_remainder: bool) -> Value {
        let (x, zero) = self.b.halves(x);
        let (low, high) = self.b.halves(y);
        let narrow = self.int_op(if wants_remainder { URem } else { UDiv }, &[x, low]);
        let is_narrow = self.b.icmp_imm(IntCond::Eq, high, 0);
        let result = self.b.select(is_narrow, narrow, if wants_remainder { x } else { zero });
        self.b.cast(ZExt, Type::I64, result)
    }

    fn remainder(&mut self, x: Value, y: Value, quotient: Value) -> Value {
        let product = self.b.op(Mul, &[quotient, y]);
        self.b.op(Sub, &[x, product])
    }

    fn multiply_high(&mut self, op: wavesmith_ir::Opcode, x: Value, factor: u128) -> Value {
        let factor = self.b.int(self.b.ty(x), factor as u64);
        self.int_op(op, &[x, factor])
    }

    fn unsigned_by_constant(&mut self, mut x: Value, mut divisor: u64) -> Value {
        let ty = self.b.ty(x);
        let most = self.b.facts(x).unsigned_max();
        let bits = ty.bits();
        if divisor.is_power_of_two() {
            return self.b.op_imm(LShr, x, divisor.trailing_zeros().into());
        }
        if most / 2 < divisor {
            let reaches = self.b.icmp_imm(IntCond::Uge, x, divisor);
            return self.b.cast(ZExt, ty, reaches);
        }
        let (mut factor, mut shift) = multiplier(divisor, most);
        if factor >> bits != 0 && divisor.is_multiple_of(2) {
            let zeros = divisor.trailing_zeros();
            x = self.b.op_imm(LShr, x, zeros.into());
            divisor >>= zeros;
            (factor, shift) = multiplier(divisor, most >> zeros);
        }
        if factor >> bits != 0 {
            // The multiplier has one bit too many, so its top bit is an addition, halved so as to fit.
            let high = self.multiply_high(MulHiU, x, factor);
            let gap = self.b.op(Sub, &[x, high]);
            let half = self.b.op_imm(LShr, gap, 1);
            let mean = self.b.op(Add, &[half, high]);
            return self.b.op_imm(LShr, mean, (shift - bits - 1).into());
        }
        if (factor * u128::from(most)) >> bits == 0 {
            let product = self.b.op_imm(Mul, x, factor as u64);
            return self.b.op_imm(LShr, product, shift.into());
        }
        let high = self.multiply_high(MulHiU, x, factor << bits.saturating_sub(shift));
        self.b.op_imm(LShr, high, shift.saturating_sub(bits).into())
    }

    fn signed_by_constant(&mut self, x: Value, divisor: i64, flags: Flags) -> Value {
        let bits = self.b.ty(x).bits();
        let facts = self.b.facts(x);
        let size = divisor.unsigned_abs();
        let quotient = if size == 1 {
            x
        } else if size.is_power_of_two() {
            let shift = size.trailing_zeros();
            let mut rounded = x;
            if !flags.contains(Flags::EXACT) && facts.trailing_zeros() < shift {
                let sign = if shift == 1 { x } else { self.b.op_imm(AShr, x, (bits - 1).into()) };
                let bias = self.b.op_imm(LShr, sign, (bits - shift).into());
                rounded = self.b.op(Add, &[x, bias]);
            }
            self.b.op_imm(AShr, rounded, shift.into())
        } else {
            let most = facts.signed_min().unsigned_abs().max(facts.signed_max().unsigned_abs()).max(size);
            let (factor, shift) = multiplier(size, most);
            let floor = if (factor * u128::from(most)) >> (bits - 1) == 0 {
                let product = self.b.op_imm(Mul, x, factor as u64);
                self.b.op_imm(AShr, product, shift.into())
            } else {
                let factor = factor << bits.saturating_sub(shift);
                let mut high = self.multiply_high(MulHiS, x, factor);
                if factor >> (bits - 1) != 0 {
                    high = self.b.op(Add, &[high, x]);
                }
                self.b.op_imm(AShr, high, shift.saturating_sub(bits).into())
            };
            let is_negative = self.b.op_imm(LShr, x, (bits - 1).into());
            self.b.op(Add, &[floor, is_negative])
        };
        if divisor < 0 { self.b.neg(quotient) } else { quotient }
    }

    fn is_small(&self, x: Value, signed: bool) -> bool {
        let facts = self.b.facts(x);
        if signed { facts.fits_signed(FLOAT_DIVIDEND_BITS) } else { facts.fits_unsigned(FLOAT_DIVIDEND_BITS) }
    }

    /// A divisor too large to convert exactly gives zero anyway.
    fn small_quotient(&mut self, x: Value, y: Value, signed: bool) -> Value {
        let b = &mut *self.b;
        let [x, y] = [x, y].map(|operand| b.cast(if signed { SiToFp } else { UiToFp }, Type::F32, operand));
        let half = b.float(Type::F32, 0.5);
        let half = if signed { b.op(CopySign, &[half, x]) } else { half };
        let middle = b.op(FAdd, &[x, half]);
        let inverse = b.intrinsic(Intrinsic::RCP, Type::F32, &[y]);
        let quotient = b.op(FMul, &[middle, inverse]);
        b.cast(if signed { FpToSi } else { FpToUi }, Type::I32, quotient)
    }

    /// The quotient and remainder.
    fn by_variable(&mut self, x: Value, y: Value, signed: bool) -> [Value; 2] {
        if !signed {
            return self.corrected(x, y);
        }
        let top = u64::from(self.b.ty(x).bits() - 1);
        let negate_if = |lower: &mut Self, sign: Value, value: Value| {
            let flipped = lower.b.op(Xor, &[value, sign]);
            lower.b.op(Sub, &[flipped, sign])
        };
        let [x_size, y_size] = [x, y].map(|operand| {
            if top == 31 {
                return self.b.op(Abs, &[operand]);
            }
            let sign = self.b.op_imm(AShr, operand, top);
            negate_if(self, sign, operand)
        });
        let [quotient, remainder] = self.corrected(x_size, y_size);
        let signs = self.b.op(Xor, &[x, y]);
        [(quotient, signs), (remainder, x)].map(|(size, signs)| {
            let sign = self.b.op_imm(AShr, signs, top);
            negate_if(self, sign, size)
        })
    }

    /// The quotient and remainder. Most 64-bit operands are small and not negative, so a branch tests for that.
    fn long_with_shortcut(&mut self, x: Value, y: Value, signed: bool) -> [Value; 2] {
        let operands = [x, y, self.b.bool(signed)];
        if let Some(results) = self.b.recall(operands) {
            return results;
        }
        let (x_low, x_high) = self.b.halves(x);
        let (y_low, y_high) = self.b.halves(y);
        let either_high = self.b.op(Or, &[x_high, y_high]);
        let is_long = self.b.icmp_imm(IntCond::Ne, either_high, 0);
        let [long, short, join] = [(); 3].map(|()| self.b.new_label());
        let mut values = Vec::new();
        self.b.branch(is_long, (long, &[]), (short, &[]));
        for (label, x, y, signed) in [(long, x, y, signed), (short, x_low, y_low, false)] {
            if self.b.enter(label, &mut values) {
                let results =
                    self.by_variable(x, y, signed).map(|result| self.b.resize(Type::I64, result, false));
                self.b.jump(join, &results);
            }
        }
        self.b.enter(join, &mut values);
        self.b.remember(operands, [values[0], values[1]])
    }

    /// The quotient and remainder.
    fn corrected(&mut self, x: Value, y: Value) -> [Value; 2] {
        let is_short = self.b.ty(x) == Type::I32;
        let Estimate { mut quotient, mut remainder, shortfall } =
            if is_short { self.estimate_32(x, y) } else { self.estimate_64(x, y) };
        let b = &mut *self.b;
        for _ in 0..shortfall {
            let goes_again = b.icmp(IntCond::Uge, remainder, y);
            let one = b.cast(ZExt, b.ty(x), goes_again);
            let less = b.op(Sub, &[remainder, y]);
            quotient = b.op(Add, &[quotient, one]);
            remainder =
                if is_short { b.op(UMin, &[remainder, less]) } else { b.select(goes_again, less, remainder) };
        }
        [quotient, remainder]
    }

    /// One step of Newton's method refines a fixed-point reciprocal that starts below `2^32 / y`.
    fn estimate_32(&mut self, x: Value, y: Value) -> Estimate {
        const JUST_UNDER_2_POW_32: f64 = 4_294_966_784.0;
        let b = &mut *self.b;
        let divisor = b.cast(UiToFp, Type::F32, y);
        let inverse = b.intrinsic(Intrinsic::RCP, Type::F32, &[divisor]);
        let scaled = b.op_float(FMul, inverse, JUST_UNDER_2_POW_32);
        let rough = b.cast(FpToUi, Type::I32, scaled);
        let negated = b.neg(y);
        let error = b.op(Mul, &[negated, rough]);
        let step = b.op(MulHiU, &[rough, error]);
        let refined = b.op(Add, &[rough, step]);
        let quotient = b.op(MulHiU, &[x, refined]);
        Estimate { quotient, remainder: self.remainder(x, y, quotient), shortfall: 2 }
    }

    /// Long division with wide digits. Each digit is the remainder so far times a float reciprocal of `y`.
    /// The reciprocal is lowered by a margin that exceeds all rounding errors, so no digit is too large.
    fn estimate_64(&mut self, x: Value, y: Value) -> Estimate {
        let mut bits_left =
            64 - (self.b.facts(x).unsigned_max() / self.b.facts(y).unsigned_min().max(1)).leading_zeros();
        let has_fast_doubles = self.env.has(Feature::FullRate64) || self.env.has(Feature::HalfRate64);
        // With singles, roundings add at most eight parts in 2^24, so a digit is short by at most 18.
        let ty = if has_fast_doubles { Type::F64 } else { Type::F32 };
        let margin = if has_fast_doubles { 2f64.powi(-48) } else { 10.0 * 2f64.powi(-24) };
        let digit_bits = if has_fast_doubles { 46 } else { 19 };
        let divisor = self.join_floats(ty, y, UiToFp);
        let inverse = if has_fast_doubles {
            self.refined_reciprocal(divisor)
        } else {
            self.b.intrinsic(Intrinsic::RCP, ty, &[divisor])
        };
        let inverse = self.b.op_float(FMul, inverse, 1.0 - margin);

        let mut quotient = self.b.int(Type::I64, 0);
        let mut remainder = x;
        while bits_left > 0 {
            let dividend = self.join_floats(ty, remainder, UiToFp);
            let product = self.b.op(FMul, &[dividend, inverse]);
            let digit = self.float_to_int(if bits_left > 32 { Type::I64 } else { Type::I32 }, product, false);
            let digit = self.b.resize(Type::I64, digit, false);
            quotient = self.b.op(Add, &[quotient, digit]);
            remainder = self.remainder(remainder, y, digit);
            bits_left = bits_left.saturating_sub(digit_bits);
        }
        Estimate { quotient, remainder, shortfall: 1 }
    }
}

#[cfg(test)]
mod tests {
    use super::multiplier;

    #[test]
    fn multipliers_are_exact_over_their_range() {
        for divisor in 3..200 {
            for most in [255, 1000, 65_535] {
                let (factor, shift) = multiplier(divisor, most);
                assert!((0..=most).all(|x| (u128::from(x) * factor) >> shift == u128::from(x / divisor)));
            }
        }
        assert_eq!(multiplier(3, u32::MAX.into()), (0xaaaa_aaab, 33));
        assert_eq!(multiplier(7, u64::MAX), (0x1_2492_4924_9249_2493, 67));
    }
}
