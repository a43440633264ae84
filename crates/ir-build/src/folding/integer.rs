//! Folds of scalar integer arithmetic of up to 64 bits.

use wavesmith_ir::{Facts, Flags, Inst, Opcode, Opcode::*, Payload, Type, Value, low_mask, sign_extend};

use super::facts::width;
use crate::builder::Builder;
use crate::evaluate;

/// A bit for each class of float.
const ALL_CLASSES: u64 = 0x3ff;
const NO_WRAP: Flags = Flags::NSW.union(Flags::NUW);

/// Which of the no-wrap `flags` survive when two constants are combined by `combine`.
#[inline(always)]
fn surviving(flags: Flags, bits: u32, a: u64, b: u64, combine: fn(i128, i128) -> Option<i128>) -> Flags {
    let signed = combine(sign_extend(a, bits).into(), sign_extend(b, bits).into());
    let mut kept = Flags::empty();
    kept.set(Flags::NSW, signed.is_some_and(|exact| exact == i128::from(sign_extend(exact as u64, bits))));
    kept.set(Flags::NUW, combine(a.into(), b.into()).is_some_and(|exact| exact >> bits == 0));
    flags & kept
}

impl Builder {
    #[inline(always)]
    pub(super) fn fold_integer(&mut self, inst: &mut Inst) -> Option<Value> {
        let [a, b, c] = inst.args;
        let mut left = self.constant(a);
        if b.is_none() {
            return match left {
                Some(x) => self.evaluate_integer(inst.op, inst.ty, [x, 0, 0]),
                None => (inst.op == Abs && self.facts(a).is_non_negative()).then_some(a),
            };
        }
        let mut right = self.constant(b);
        // A constant, or else the later value, goes on the right.
        let is_reversed = if left.is_some() == right.is_some() { a > b } else { left.is_some() };
        if is_reversed
            && matches!(inst.op, Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax | MulHiU | MulHiS)
        {
            inst.args = [b, a, c];
            std::mem::swap(&mut left, &mut right);
        }
        if let Some(x) = left {
            let third = if c.is_none() { Some(0) } else { self.constant(c) };
            if let (Some(y), Some(z)) = (right, third) {
                return self.evaluate_integer(inst.op, inst.ty, [x, y, z]);
            }
            if x == 0 && matches!(inst.op, Shl | LShr | AShr | UDiv | SDiv | URem | SRem) {
                return Some(a);
            }
        }
        self.prefer_unsigned(inst);
        let folded = match right {
            Some(constant) if c.is_none() => self.fold_with_constant(inst, constant),
            _ => self.fold_variables(inst),
        };
        if folded.is_none() && self.state.lowering && inst.ty == Type::I64 {
            return self.narrow(inst);
        }
        folded
    }

    #[inline(never)]
    fn evaluate_integer(&mut self, op: Opcode, ty: Type, operands: [u64; 3]) -> Option<Value> {
        let result = evaluate::integer(op, ty.bits(), operands)?;
        Some(self.int(ty, result))
    }

    /// Turns a signed shift or division of values that are not negative into the unsigned one.
    #[inline(always)]
    fn prefer_unsigned(&self, inst: &mut Inst) {
        let unsigned = match inst.op {
            AShr => LShr,
            SDiv => UDiv,
            SRem => URem,
            _ => return,
        };
        let is_non_negative = |index: usize| self.facts(inst.args[index]).is_non_negative();
        if is_non_negative(0) && (inst.op == AShr || is_non_negative(1)) {
            inst.op = unsigned;
        }
    }

    #[inline(always)]
    fn fold_with_constant(&mut self, inst: &mut Inst, c: u64) -> Option<Value> {
        let ty = inst.ty;
        let [a, b, _] = inst.args;
        let flags = inst.flags;
        let bits = width(ty);
        let ones = low_mask(bits);
        match inst.op {
            Add | Sub | Or | Xor | Shl | LShr | AShr if c == 0 => Some(a),
            Mul | And | MulHiU | MulHiS if c == 0 => Some(b),
            Mul | UDiv | SDiv if c == 1 => Some(a),
            URem | SRem if c == 1 => Some(self.int(ty, 0)),
            Add => {
                if let Some([minuend, x, _]) = self.operands_of(a, Sub) {
                    let inner = self.constant(minuend)?;
                    let flags =
                        surviving(flags & self.body[a].flags & Flags::NSW, bits, inner, c, i128::checked_add);
                    let sum = self.int(ty, inner.wrapping_add(c));
                    return Some(self.flagged(Sub, flags, &[sum, x]));
                }
                let (x, inner, inner_flags) = self.with_constant(a, Add)?;
                let flags = surviving(flags & inner_flags, bits, inner, c, i128::checked_add);
                Some(self.flagged_imm(Add, flags, x, inner.wrapping_add(c)))
            }
            Sub => {
                let flags = if c == 1 << (bits - 1) { Flags::empty() } else { flags & Flags::NSW };
                Some(self.flagged_imm(Add, flags, a, c.wrapping_neg()))
            }
            Mul if c == ones => Some(self.neg(a)),
            Mul if c.is_power_of_two() => {
                let flags = if c == 1 << (bits - 1) { flags & Flags::NUW } else { flags };
                Some(self.flagged_imm(Shl, flags, a, c.trailing_zeros().into()))
            }
            Mul => {
                let (x, inner, inner_flags) = self.with_constant(a, Mul)?;
                let flags = surviving(flags & inner_flags, bits, inner, c, i128::checked_mul);
                Some(self.flagged_imm(Mul, flags, x, inner.wrapping_mul(c)))
            }
            UDiv if c.is_power_of_two() => Some(self.op_imm(LShr, a, c.trailing_zeros().into())),
            URem if c.is_power_of_two() => Some(self.op_imm(And, a, c - 1)),
            URem if self.facts(a).unsigned_max() < c => Some(a),
            And => self.fold_mask(a, c),
            Or if c | self.facts(a).known_zeros() == u64::MAX => Some(b),
            Or | Xor => {
                if inst.op == Xor && ty == Type::I1 {
                    return self.fold_not(a);
                }
                if inst.op == Xor
                    && c == ones
                    && let Some(inverted) = self.fold_inverted_choice(a)
                {
                    return Some(inverted);
                }
                // Producers flip bits where they mean to add, and a sum can go into an instruction's offset.
                if inst.op == Xor && c & !self.facts(a).known_zeros() == 0 {
                    return Some(self.flagged_imm(Or, Flags::EXACT, a, c));
                }
                if inst.op == Xor
                    && let Some((x, inner, inner_flags)) = self.with_constant(a, Or)
                    && inner_flags.contains(Flags::EXACT)
                {
                    return Some(self.op_imm(Xor, x, inner ^ c));
                }
                let (x, inner, inner_flags) = self.with_constant(a, inst.op)?;
                let combined = if inst.op == Or { inner | c } else { inner ^ c };
                Some(self.flagged_imm(inst.op, flags & inner_flags & Flags::EXACT, x, combined))
            }
            Shl | LShr | AShr if c >= u64::from(bits) => Some(self.int(ty, 0)),
            Shl | LShr | AShr => self.fold_shift(inst, c),
            SMin | SMax | UMin | UMax => self.fold_ordered(inst),
            _ => None,
        }
    }

    fn fold_not(&mut self, a: Value) -> Option<Value> {
        let inner = self.body[a];
        match inner.op {
            ICmp => Some(self.icmp(inner.int_cond().negated(), inner.args[0], inner.args[1])),
            FCmp => Some(self.emit(inner.with(inner.float_cond().negated()))),
            IsFpClass => Some(self.emit(inner.with(Payload::classes(inner.classes() ^ ALL_CLASSES)))),
            _ => self.with_constant(a, Xor).map(|(x, ..)| x),
        }
    }

    /// Whether complementing `value` takes no instruction.
    pub(super) fn is_complement(&self, value: Value) -> bool {
        let is_ones = |(_, constant, _)| constant == low_mask(self.ty(value).bits());
        self.constant(value).is_some() || self.with_constant(value, Xor).is_some_and(is_ones)
    }

    /// The complement of a choice between complements, which is how some producers write a minimum.
    fn fold_inverted_choice(&mut self, choice: Value) -> Option<Value> {
        let mut inst = self.body[choice];
        let (op, first) = match inst.op {
            Select => (Select, 1),
            SMax => (SMin, 0),
            SMin => (SMax, 0),
            UMax => (UMin, 0),
            UMin => (UMax, 0),
            _ => return None,
        };
        let sides = &mut inst.args[first..first + 2];
        if !sides.iter().all(|&side| self.is_complement(side)) {
            return None;
        }
        sides.iter_mut().for_each(|side| *side = self.not(*side));
        Some(self.emit(Inst { op, ..inst }))
    }

    /// Folds `a & mask`.
    fn fold_mask(&mut self, a: Value, mask: u64) -> Option<Value> {
        if mask | self.facts(a).known_zeros() == u64::MAX {
            return Some(a);
        }
        let inner = self.body[a];
        let [x, y, _] = inner.args;
        match inner.op {
            And => Some(self.op_imm(And, x, self.constant(y)? & mask)),
            Or | Xor | Add => {
                // A sum carries upwards, so every bit below the mask's top matters.
                let seen = if inner.op == Add { low_mask(64 - mask.leading_zeros()) } else { mask };
                let unseen = |value: Value| seen & !self.facts(value).known_zeros() == 0;
                let rest = if unseen(y) { x } else { unseen(x).then_some(y)? };
                Some(self.op_imm(And, rest, mask))
            }
            SExt if mask <= low_mask(self.ty(x).bits()) => {
                let extended = self.cast(ZExt, inner.ty, x);
                Some(self.op_imm(And, extended, mask))
            }
            _ => None,
        }
    }

    /// Folds a shift by `count` of a shift or a product by a constant.
    #[inline(always)]
    fn fold_shift(&mut self, inst: &Inst, count: u64) -> Option<Value> {
        let inner = self.body[inst.args[0]];
        if !matches!(inner.op, Add | Shl | LShr | AShr | Mul) {
            return None;
        }
        let bits = u64::from(width(inst.ty));
        // The shift drops an addend that cannot carry, as those of an unrolled counter often are.
        if let Some((x, addend, _)) = self.with_constant(inst.args[0], Add)
            && inst.op != Shl
            && addend <= low_mask(self.facts(x).trailing_zeros().min(count as u32))
        {
            return Some(self.op_imm(inst.op, x, count));
        }

        let x = inner.args[0];
        let first = self.constant(inner.args[1])?;
        let ones = low_mask(bits as u32);
        match (inner.op, inst.op) {
            (AShr, AShr) => Some(self.op_imm(AShr, x, (first + count).min(bits - 1))),
            (Shl, Shl) => Some(self.flagged_imm(Shl, inst.flags & inner.flags & NO_WRAP, x, first + count)),
            (LShr, LShr) => Some(self.op_imm(LShr, x, first + count)),
            (Mul, Shl) if count < bits - 1 => {
                let flags =
                    surviving(inst.flags & inner.flags, bits as u32, first, 1 << count, i128::checked_mul);
                Some(self.flagged_imm(Mul, flags, x, first << count))
            }
            (LShr | AShr, Shl) if first == count => Some(self.op_imm(And, x, ones << count)),
            (Shl, LShr) if first == count => Some(self.op_imm(And, x, ones >> count)),
            (Shl, LShr) if self.facts(x).fits_unsigned((bits - first) as u32) => {
                Some(self.op_imm(if first > count { Shl } else { LShr }, x, first.abs_diff(count)))
            }
            (Shl, AShr) if first == count && self.facts(x).fits_signed((bits - first) as u32) => Some(x),
            _ => None,
        }
    }

    /// The folds that need no constant operand.
    #[inline(always)]
    fn fold_variables(&mut self, inst: &mut Inst) -> Option<Value> {
        let ty = inst.ty;
        let [a, b, c] = inst.args;
        let left = self.body[a];
        let right = self.body[b];
        let is_negation = |inst: &Inst| inst.op == Sub && self.constant(inst.args[0]) == Some(0);
        match inst.op {
            And | Or | SMin | SMax | UMin | UMax if a == b => Some(a),
            Sub | Xor if a == b => Some(self.int(ty, 0)),
            Add if is_negation(&right) => {
                Some(self.flagged(Sub, inst.flags & right.flags & Flags::NSW, &[a, right.args[1]]))
            }
            Add if is_negation(&left) => {
                Some(self.flagged(Sub, inst.flags & left.flags & Flags::NSW, &[b, left.args[1]]))
            }
            Add if right.op == Sub && right.args[1] == a => Some(right.args[0]),
            Sub if is_negation(&right) => {
                Some(self.flagged(Add, inst.flags & right.flags & Flags::NSW, &[a, right.args[1]]))
            }
            Sub if left.op == Add && left.args[1] == b => Some(left.args[0]),
            Sub if left.op == Add && left.args[0] == b => Some(left.args[1]),
            Sub if right.op == Sub && right.args[0] == a => Some(right.args[1]),
            Sub if right.op == Mul && ty == Type::I64 => self.fold_remainder(a, right.args),
            Sub if left.op == Or && right.op == Or && left.args[1] == right.args[1] => {
                let are_sums = (left.flags & right.flags).contains(Flags::EXACT);
                are_sums.then(|| self.op(Sub, &[left.args[0], right.args[0]]))
            }
            Sub if right.op == And && right.args[0] == a => {
                Some(self.op_imm(And, a, !self.constant(right.args[1])?))
            }
            // Operands are ordered by age, so only the right one can be made of the left.
            And | Or if right.op == inst.op && right.args[..2].contains(&a) => Some(b),
            And | Or if matches!(right.op, And | Or) && right.args[..2].contains(&a) => Some(a),
            Xor if right.op == Xor && right.args[0] == a => Some(right.args[1]),
            Xor if right.op == Xor && right.args[1] == a => Some(right.args[0]),
            And | Or if left.op == ICmp && right.op == ICmp => self.fold_compare_pair(inst.op, a, b),
            And | Or if [left.op, right.op].iter().all(|op| matches!(op, FCmp | IsFpClass)) => {
                self.fold_class_pair(inst.op, a, b)
            }
            Or | Add | Xor if ty == Type::I32 => match (left.op, right.op) {
                (Shl, LShr) => self.fold_rotate(left.args, right.args),
                (LShr, Shl) => self.fold_rotate(right.args, left.args),
                (And | Shl | ZExt, And | Shl | ZExt) => self.fold_fields(a, b),
                _ => None,
            },
            Mul if left.op == ZExt && self.ty(left.args[0]) == Type::I1 => {
                Some(self.select_or_zero(left.args[0], b))
            }
            Mul if right.op == ZExt && self.ty(right.args[0]) == Type::I1 => {
                Some(self.select_or_zero(right.args[0], a))
            }
            SMin | SMax | UMin | UMax => self.fold_ordered(inst),
            FShl | FShr => {
                let bits = u64::from(ty.bits());
                match self.constant(c)? % bits {
                    0 => Some(if inst.op == FShl { a } else { b }),
                    count if inst.op == FShl => {
                        let count = self.int(ty, bits - count);
                        Some(self.op(FShr, &[a, b, count]))
                    }
                    _ => None,
                }
            }
            _ => None,
        }
    }

    /// The minimum or maximum of values whose ranges do not overlap.
    fn fold_ordered(&self, inst: &Inst) -> Option<Value> {
        let [a, b, _] = inst.args;
        let x = self.facts(a);
        let y = self.facts(b);
        let is_at_most = |low: Facts, high: Facts| match inst.op {
            SMin | SMax => low.signed_max() <= high.signed_min(),
            _ => low.unsigned_max() <= high.unsigned_min(),
        };
        let below = is_at_most(x, y);
        let above = is_at_most(y, x);
        (below || above).then_some(if below == matches!(inst.op, SMin | UMin) { a } else { b })
    }

    /// `x - x / y * y` is the remainder, which a division by a variable gives anyway.
    fn fold_remainder(&mut self, x: Value, [a, b, _]: [Value; 3]) -> Option<Value> {
        let divides = |quotient: Value, y: Value| {
            matches!(self.body[quotient].op, UDiv | SDiv) && self.body[quotient].args[..2] == [x, y]
        };
        let (quotient, y) = [(a, b), (b, a)].into_iter().find(|&(quotient, y)| divides(quotient, y))?;
        Some(self.op(if self.body[quotient].op == UDiv { URem } else { SRem }, &[x, y]))
    }

    fn select_or_zero(&mut self, condition: Value, value: Value) -> Value {
        let zero = self.int(self.ty(value), 0);
        self.select(condition, value, zero)
    }

    /// The dword and the mask, if `value` is some bits of a dword in their own place.
    fn field_of(&self, value: Value) -> Option<(Value, u64)> {
        if let Some((dword, mask, _)) = self.with_constant(value, And) {
            return Some((dword, mask));
        }
        let (extended, place, _) = self.with_constant(value, Shl).unwrap_or((value, 0, Flags::empty()));
        let lane = &self.body[self.operands_of(extended, ZExt)?[0]];
        if lane.op != Extract {
            return None;
        }
        let [dword, ..] = self.operands_of(lane.args[0], Bitcast)?;
        (self.ty(dword) == Type::I32 && u64::from(lane.index()) * u64::from(lane.ty.bits()) == place)
            .then(|| (dword, low_mask(lane.ty.bits()) << place))
    }

    /// Puts a dword that was taken apart together again.
    fn fold_fields(&mut self, a: Value, b: Value) -> Option<Value> {
        let (dword, first) = self.field_of(a)?;
        let (other, second) = self.field_of(b)?;
        (dword == other && first & second == 0).then(|| self.op_imm(And, dword, first | second))
    }

    /// `x << k | y >> (32 - k)` is a funnel shift.
    fn fold_rotate(&mut self, high: [Value; 3], low: [Value; 3]) -> Option<Value> {
        let is_funnel = self.constant(high[1])? + self.constant(low[1])? == 32;
        is_funnel.then(|| self.op(FShr, &[high[0], low[0], low[1]]))
    }

    /// Does a 64-bit operation in 32 bits where its range allows.
    #[inline(never)]
    fn narrow(&mut self, inst: &Inst) -> Option<Value> {
        let [a, b, _] = inst.args;
        let x = self.facts(a);
        let y = self.facts(b);
        let result = self.facts_of(*inst);
        let small_count = y.unsigned_max() < 32;
        let signed = !result.fits_unsigned(32);
        let fits = match inst.op {
            _ if signed && !result.fits_signed(32) => false,
            Add | Sub | Mul | And | Or | Xor => true,
            Shl => small_count,
            LShr => small_count && x.fits_unsigned(32),
            AShr => small_count && x.fits_signed(32),
            _ => false,
        };
        if !fits {
            return self.fold_half_shift(inst.op, a, self.constant(b)?);
        }
        let operands = [a, b].map(|operand| self.cast(Trunc, Type::I32, operand));
        let narrow = self.op(inst.op, &operands);
        Some(self.resize(Type::I64, narrow, signed))
    }

    /// A right shift by 32 or more reads only the high dword.
    fn fold_half_shift(&mut self, op: Opcode, a: Value, count: u64) -> Option<Value> {
        if !matches!(op, LShr | AShr) || count < 32 {
            return None;
        }
        let (_, high) = self.halves(a);
        let shifted = self.op_imm(op, high, count - 32);
        Some(self.resize(Type::I64, shifted, op == AShr))
    }
}
