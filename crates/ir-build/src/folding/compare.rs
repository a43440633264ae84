//! Folds of integer comparisons and of selects.

use wavesmith_ir::{
    Facts, Flags, Inst, IntCond, IntCond::*, Opcode, Opcode::*, Type, Value, low_mask, sign_extend,
};

use super::facts::is_tracked;
use super::interval::Interval;
use crate::builder::Builder;
use crate::evaluate::holds;

/// The outcome of a comparison, if the ranges fix it.
pub fn decide(cond: IntCond, a: Facts, b: Facts) -> Option<bool> {
    let signed = cond.is_signed() || matches!(cond, Eq | Ne);
    let x = if signed { Interval::signed(a) } else { Interval::unsigned(a) };
    let y = if signed { Interval::signed(b) } else { Interval::unsigned(b) };
    let (always, never) = match cond {
        Eq | Ne => {
            let apart =
                x.max < y.min || y.max < x.min || y.min == y.max && !b.known_zeros() & a.known_zeros() != 0;
            (apart && cond == Ne, apart && cond == Eq)
        }
        Ult | Slt => (x.max < y.min, x.min >= y.max),
        Ule | Sle => (x.max <= y.min, x.min > y.max),
        Ugt | Sgt => (x.min > y.max, x.max <= y.min),
        Uge | Sge => (x.min >= y.max, x.max < y.min),
    };
    (always || never).then_some(always)
}

/// The same comparison of unsigned numbers.
fn unsigned(cond: IntCond) -> IntCond {
    match cond {
        Sgt => Ugt,
        Sge => Uge,
        Slt => Ult,
        Sle => Ule,
        _ => cond,
    }
}

impl Builder {
    /// Whether `pointer` points into an `Alloca`, and so is not null.
    fn is_in_frame(&self, pointer: Value) -> bool {
        let inst = &self.body[self.specific_pointer(pointer)];
        inst.op == Alloca
            || inst.op == PtrAdd
                && inst.flags.contains(Flags::INBOUNDS)
                && self.body[inst.args[0]].op == Alloca
    }

    /// If `pointer` is a flat cast of a global one and `other` is null, that global pointer and its own null.
    fn with_specific_null(&mut self, pointer: Value, other: Value) -> Option<[Value; 2]> {
        let specific = self.specific_pointer(pointer);
        let is_cast = specific != pointer && self.ty(specific).bits() == self.ty(pointer).bits();
        (is_cast && self.constant(other) == Some(0)).then(|| [specific, self.int(self.ty(specific), 0)])
    }

    #[inline]
    pub(super) fn fold_int_compare(&mut self, inst: &mut Inst) -> Option<Value> {
        let written = inst.args[0];
        self.order_operands(inst);
        let [a, b, _] = inst.args;
        let mut cond = if a == written { inst.int_cond() } else { inst.int_cond().swapped() };
        inst.payload = cond.into();
        inst.flags = Flags::empty();
        let ty = self.ty(a);
        if a == b {
            return Some(self.bool(holds(cond, 1, 0, 0)));
        }
        if let (Some(x), Some(y)) = (self.constant(a), self.constant(b)) {
            return (ty.bits() <= 64).then(|| self.bool(holds(cond, ty.bits(), x, y)));
        }
        if ty.is_ptr() && !cond.is_signed() {
            let [x, y] = [a, b].map(|pointer| self.specific_pointer(pointer));
            // Null is the least flat pointer but the greatest narrow one.
            let keeps_order = matches!(cond, Eq | Ne) || self.ty(x).bits() == ty.bits();
            if x != a && self.ty(x) == self.ty(y) && keeps_order {
                return Some(self.icmp(cond, x, y));
            }
        }
        if ty.is_ptr() && matches!(cond, Eq | Ne) {
            if self.constant(b) == Some(ty.space().null()) && self.is_in_frame(a) {
                return Some(self.bool(cond == Ne));
            }
            let [specific, null] = self.with_specific_null(a, b)?;
            return Some(self.icmp(cond, specific, null));
        }
        if !is_tracked(ty) {
            return None;
        }
        let x = self.facts(a);
        let y = self.facts(b);
        if let Some(outcome) = decide(cond, x, y) {
            return Some(self.bool(outcome));
        }
        if x.is_non_negative() && y.is_non_negative() {
            cond = unsigned(cond);
            inst.payload = cond.into();
        }
        if ty == Type::I64 && self.is_complement(a) && self.is_complement(b) {
            let a = self.not(a);
            let b = self.not(b);
            return Some(self.icmp(cond.swapped(), a, b));
        }
        if ty == Type::I64 {
            let both_signed = x.fits_signed(32) && y.fits_signed(32);
            let is_extended =
                matches!(self.body[a].op, ZExt | SExt) && matches!(self.body[b].op, ZExt | SExt | Const);
            if (self.state.lowering || is_extended)
                && (both_signed || x.fits_unsigned(32) && y.fits_unsigned(32))
            {
                let [a, b] = [a, b].map(|operand| self.cast(Trunc, Type::I32, operand));
                return Some(self.icmp(cond, a, b));
            }
        }
        self.fold_compare_with_constant(cond, a, self.constant(b)?)
    }

    fn fold_compare_with_constant(&mut self, cond: IntCond, a: Value, c: u64) -> Option<Value> {
        let inner = self.body[a];
        let bits = inner.ty.bits();
        let [x, y, z] = inner.args;
        let is_equality = matches!(cond, Eq | Ne);
        // The constant cannot wrap here, since `decide` has folded a comparison with the type's limit.
        match cond {
            Ule => return Some(self.icmp_imm(Ult, a, c.wrapping_add(1))),
            Sle => return Some(self.icmp_imm(Slt, a, c.wrapping_add(1))),
            Uge => return Some(self.icmp_imm(Ugt, a, c.wrapping_sub(1))),
            Sge => return Some(self.icmp_imm(Sgt, a, c.wrapping_sub(1))),
            Ult if c == 1 => return Some(self.icmp_imm(Eq, a, 0)),
            Ugt if c == 0 => return Some(self.icmp_imm(Ne, a, 0)),
            _ => {}
        }
        // Bounds that no multiple lies between become one, so that the guards of neighbouring elements merge.
        let low_zeros = low_mask(self.facts(a).trailing_zeros().min(bits - 1));
        let rounded = match cond {
            Ult | Slt => c.wrapping_add(low_zeros) & !low_zeros & low_mask(bits),
            Ugt | Sgt => c | low_zeros,
            _ => c,
        };
        // The top bit changes only where the bound is near the end of its range.
        if rounded != c && (rounded ^ c) >> (bits - 1) == 0 {
            return Some(self.icmp_imm(cond, a, rounded));
        }
        let by_condition = |builder: &mut Self, condition: Value, yes: u64, no: u64| {
            let [yes, no] = [yes, no].map(|value| builder.bool(holds(cond, bits, value, c)));
            builder.select(condition, yes, no)
        };
        match inner.op {
            ZExt if self.ty(x) == Type::I1 => Some(by_condition(self, x, 1, 0)),
            SExt if self.ty(x) == Type::I1 => Some(by_condition(self, x, low_mask(bits), 0)),
            Select => {
                let yes = self.constant(y)?;
                let no = self.constant(z)?;
                Some(by_condition(self, x, yes, no))
            }
            Sub | Xor if is_equality && c == 0 => Some(self.icmp(cond, x, y)),
            // A loop's exit test keeps using the incremented counter, so that the two counters are not live at once.
            Add if self.body[x].op != Param => {
                let addend = self.constant(y)?;
                let difference = i128::from(sign_extend(c, bits)) - i128::from(sign_extend(addend, bits));
                let fits = difference == i128::from(sign_extend(difference as u64, bits));
                let as_signed =
                    cond.is_signed() || self.facts(a).is_non_negative() && sign_extend(c, bits) >= 0;
                let cond = match cond {
                    Eq | Ne => cond,
                    _ if !(fits && as_signed && inner.flags.contains(Flags::NSW)) => return None,
                    Ult | Slt => Slt,
                    _ => Sgt,
                };
                Some(self.icmp_imm(cond, x, difference as u64))
            }
            _ => None,
        }
    }

    /// Joins two bounds on one value.
    pub(super) fn fold_compare_pair(&mut self, op: Opcode, a: Value, b: Value) -> Option<Value> {
        let [left, right] = &[self.body[a], self.body[b]];
        let x = left.args[0];
        if x != right.args[0] || !is_tracked(self.ty(x)) {
            return None;
        }
        let facts = self.facts(x);
        let bits = self.ty(x).bits();
        // A union is the complement of the intersection of the complements.
        let interval = |compare: &Inst| {
            let cond = if op == And { compare.int_cond() } else { compare.int_cond().negated() };
            let c = i128::from(sign_extend(self.constant(compare.args[1])?, bits));
            let Interval { min, max } = Interval::signed(facts);
            let non_negative = min >= 0 && c >= 0;
            match cond {
                Eq => Some(Interval { min: c, max: c }),
                Ne if c == min => Some(Interval { min: c + 1, max }),
                Ne if c == max => Some(Interval { min, max: c - 1 }),
                Ult if c >= 0 => Some(Interval { min: min.max(0), max: c - 1 }),
                Ule if c >= 0 => Some(Interval { min: min.max(0), max: c }),
                Ugt if non_negative => Some(Interval { min: c + 1, max }),
                Uge if non_negative => Some(Interval { min: c, max }),
                Slt => Some(Interval { min, max: c - 1 }),
                Sle => Some(Interval { min, max: c }),
                Sgt => Some(Interval { min: c + 1, max }),
                Sge => Some(Interval { min: c, max }),
                _ => None,
            }
        };
        let first = interval(left)?;
        let second = interval(right)?;
        let both = first.intersection(second);
        if both.is_empty() {
            return Some(self.bool(op == Or));
        }
        if both == first || both == second {
            return Some(self.emit(if both == first { *left } else { *right }));
        }
        let shifted = self.op_imm(Add, x, both.min.wrapping_neg() as u64);
        Some(self.icmp_imm(if op == And { Ule } else { Ugt }, shifted, (both.max - both.min) as u64))
    }

    #[inline]
    pub(super) fn fold_select(&mut self, inst: &mut Inst) -> Option<Value> {
        let [condition, a, b] = inst.args;
        if let Some(taken) = self.known_condition(condition) {
            return Some(if taken { a } else { b });
        }
        let test = self.body[condition];
        let yes = self.body[a];
        let no = self.body[b];
        if a == b || no.op == Undef {
            return Some(a);
        }
        if yes.op == Undef {
            return Some(b);
        }
        if let Some((inverse, ..)) = self.with_constant(condition, Xor) {
            return Some(self.select(inverse, b, a));
        }
        if yes.op == Param && self.argument_when(a, condition, false) == Some(b) {
            return Some(a);
        }
        if no.op == Param && self.argument_when(b, condition, true) == Some(a) {
            return Some(b);
        }
        if yes.op == Select && yes.args[0] == condition {
            return Some(self.select(condition, yes.args[1], b));
        }
        if no.op == Select && no.args[0] == condition {
            return Some(self.select(condition, a, no.args[2]));
        }
        if inst.ty == Type::I1 {
            return self.fold_boolean_select(condition, a, b);
        }
        if test.op == Or
            && yes.op == Select
            && let Some(nested) = self.fold_select_of_either(&test, &yes, b)
        {
            return Some(nested);
        }
        if yes.op == AddrSpaceCast && no.op == AddrSpaceCast && self.ty(yes.args[0]) == self.ty(no.args[0]) {
            let specific = self.select(condition, yes.args[0], no.args[0]);
            return Some(self.cast(AddrSpaceCast, inst.ty, specific));
        }
        if inst.ty.is_ptr() {
            let reversed = |[specific, null]: [Value; 2]| [null, specific];
            let [yes, no] =
                self.with_specific_null(a, b).or_else(|| self.with_specific_null(b, a).map(reversed))?;
            let specific = self.select(condition, yes, no);
            return Some(self.cast(AddrSpaceCast, inst.ty, specific));
        }
        if !is_tracked(inst.ty) {
            return None;
        }
        match (self.constant(a), self.constant(b)) {
            (Some(1), Some(0)) => Some(self.cast(ZExt, inst.ty, condition)),
            _ if test.op == ICmp && self.ty(test.args[0]) == inst.ty => {
                (self.fold_extremum(&test, a, b).or_else(|| self.fold_shifted_extremum(&test, a, b)))
                    .or_else(|| self.fold_signum(&test, a, b))
            }
            _ => None,
        }
    }

    /// `p || q ? (q ? x : y) : z` needs no disjunction.
    fn fold_select_of_either(&mut self, either: &Inst, inner: &Inst, z: Value) -> Option<Value> {
        let [p, q, _] = either.args;
        let [tested, x, y] = inner.args;
        let are_opposite = |a: &Inst, b: &Inst| {
            a.op == ICmp && b.op == ICmp && a.args == b.args && a.int_cond() == b.int_cond().negated()
        };
        let (rest, is_opposite) = [(p, q), (q, p)].into_iter().find_map(|(rest, side)| {
            (side == tested || are_opposite(&self.body[side], &self.body[tested]))
                .then_some((rest, side != tested))
        })?;
        let otherwise = self.select(rest, if is_opposite { x } else { y }, z);
        Some(if is_opposite { self.select(tested, otherwise, y) } else { self.select(tested, x, otherwise) })
    }

    /// `x < 2 ? 0 : x - 2` is `max(x, 2) - 2`.
    fn fold_shifted_extremum(&mut self, test: &Inst, a: Value, b: Value) -> Option<Value> {
        let (sum, fixed) = if self.constant(b).is_some() { (a, b) } else { (b, a) };
        let (x, addend, _) = self.with_constant(sum, Add)?;
        let fixed = self.constant(fixed)?;
        let bound = self.int(self.ty(x), fixed.wrapping_sub(addend));
        let extremum =
            if sum == a { self.fold_extremum(test, x, bound) } else { self.fold_extremum(test, bound, x) }?;
        Some(self.op_imm(Add, extremum, addend))
    }

    /// `x != 0 ? (x < 0 ? -1 : 1) : 0` is a clamp.
    fn fold_signum(&mut self, test: &Inst, a: Value, b: Value) -> Option<Value> {
        let [x, zero, _] = test.args;
        let ty = self.ty(a);
        let [is_negative, minus_one, one] = self.operands_of(a, Select)?;
        let constants = [zero, minus_one, one].map(|value| self.constant(value));
        let is_signum = test.int_cond() == Ne
            && b == zero
            && constants == [Some(0), Some(low_mask(ty.bits())), Some(1)]
            && self.operands_of(is_negative, ICmp) == Some(test.args)
            && self.body[is_negative].int_cond() == Slt;
        (is_signum && !self.state.lowering && ty.bits() <= 32).then(|| {
            let raised = self.op(SMax, &[x, minus_one]);
            self.op(SMin, &[raised, one])
        })
    }

    fn fold_boolean_select(&mut self, condition: Value, a: Value, b: Value) -> Option<Value> {
        let (op, inverted, other) = match (self.constant(a), self.constant(b)) {
            (Some(1), _) => (Or, false, b),
            (_, Some(0)) => (And, false, a),
            (Some(_), _) => (And, true, b),
            (_, Some(_)) => (Or, true, a),
            _ => return None,
        };
        let condition = if inverted { self.not(condition) } else { condition };
        Some(self.op(op, &[condition, other]))
    }

    /// A select between the two things that it compares.
    fn fold_extremum(&mut self, test: &Inst, a: Value, b: Value) -> Option<Value> {
        let [x, y, _] = test.args;
        let (cond, other) = if a == x {
            (test.int_cond(), b)
        } else if b == x {
            (test.int_cond().negated(), a)
        } else {
            return None;
        };
        // `x < 5 ? x : 4` is a minimum too.
        let step = if matches!(cond, Slt | Ult | Sge | Uge) { u64::MAX } else { 1 };
        let is_neighbour = !matches!(cond, Eq | Ne)
            && self
                .constant(y)
                .zip(self.constant(other))
                .is_some_and(|(y, other)| y.wrapping_add(step) & low_mask(self.ty(x).bits()) == other);
        if other != y && !is_neighbour {
            return None;
        }
        let op = match cond {
            Eq => return Some(other),
            Ne => return Some(x),
            _ if self.ty(x) != Type::I32 && (self.state.lowering || self.ty(x) == Type::I64) => return None,
            Slt | Sle => SMin,
            Sgt | Sge => SMax,
            Ult | Ule => UMin,
            Ugt | Uge => UMax,
        };
        Some(self.op(op, &[x, other]))
    }
}
