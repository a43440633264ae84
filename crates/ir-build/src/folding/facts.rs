//! The zero bits and range of an instruction, from those of its operands.

use wavesmith_ir::{Body, Facts, Flags, Inst, Intrinsic, Opcode, Type, Value, low_mask};

use super::interval::Interval;
use crate::builder::Builder;

/// Whether values of the type have facts: scalar integers of up to 64 bits do.
#[inline]
pub fn is_tracked(ty: Type) -> bool {
    ty.raw().wrapping_sub(Type::I1.raw()) < 64
}

/// The bits of a type that is tracked.
#[inline(always)]
pub fn width(ty: Type) -> u32 {
    (ty.raw() - Type::I1.raw()) % 64 + 1
}

/// The facts that hold for every value of the type.
#[inline(always)]
pub fn any(ty: Type) -> Facts {
    if is_tracked(ty) { Facts::any(width(ty)) } else { Facts::UNKNOWN }
}

/// A value with `zeros` clear that is at most `max` when read as unsigned.
#[inline(always)]
fn at_most(bits: u32, zeros: u64, max: u64) -> Facts {
    if max >> (bits - 1) == 0 { Facts::new(bits, zeros, 0, max as i64) } else { only_zeros(bits, zeros) }
}

#[inline(always)]
fn only_zeros(bits: u32, zeros: u64) -> Facts {
    Facts::new(bits, zeros, i64::MIN, i64::MAX)
}

/// The facts of a sum, difference, product or left shift. Notes in `inst` if it cannot wrap.
///
/// `bounds` are those of the exact result, if 64 bits hold them. `exact` is asked only where it may wrap.
#[inline(always)]
fn arithmetic(
    inst: &mut Inst,
    bits: u32,
    zeros: u64,
    non_negative_operands: bool,
    bounds: Option<(i64, i64)>,
    exact: impl FnOnce() -> Interval,
) -> Facts {
    let any = Facts::any(bits);
    match bounds {
        Some((min, max)) if any.signed_min() <= min && max <= any.signed_max() => {
            inst.flags |=
                if non_negative_operands && min >= 0 { Flags::NSW | Flags::NUW } else { Flags::NSW };
            Facts::new(bits, zeros, min, max)
        }
        _ if !non_negative_operands && !inst.flags.contains(Flags::NSW) => only_zeros(bits, zeros),
        _ => wrapping_arithmetic(inst, bits, zeros, exact(), non_negative_operands),
    }
}

#[inline(always)]
fn product_bounds(a: &Facts, b: &Facts) -> Option<(i64, i64)> {
    let scaled = |factor: i64| {
        let low = a.signed_min().checked_mul(factor)?;
        let high = a.signed_max().checked_mul(factor)?;
        Some((low.min(high), low.max(high)))
    };
    let (min, max) = scaled(b.signed_min())?;
    if b.signed_min() == b.signed_max() {
        return Some((min, max));
    }
    scaled(b.signed_max()).map(|(low, high)| (min.min(low), max.max(high)))
}

/// The same where `exact` does not fit the type.
#[inline(always)]
fn wrapping_arithmetic(
    inst: &mut Inst,
    bits: u32,
    zeros: u64,
    exact: Interval,
    non_negative_operands: bool,
) -> Facts {
    let Interval { min, max } = exact;
    let Interval { min: least, max: most } = Interval::signed(Facts::any(bits));

    if non_negative_operands && min >= 0 && (max <= 2 * most + 1 || inst.flags.contains(Flags::NSW)) {
        inst.flags |= Flags::NUW;
    }
    if inst.flags.contains(Flags::NSW) {
        Facts::new(bits, zeros, min.clamp(least, most) as i64, max.clamp(least, most) as i64)
    } else {
        only_zeros(bits, zeros)
    }
}

/// [`derive_facts`], for the callers that are worth a copy of it.
#[inline(always)]
pub(super) fn derive_inline(body: &Body, inst: &mut Inst) -> Facts {
    // With the width known, its masks and limits are constants.
    match inst.ty {
        Type::I1 => Facts::any(1),
        Type::I32 => derive_facts_of_width(body, inst, 32),
        _ => derive_other_facts(body, inst),
    }
}

/// The facts of the result of `inst`, an integer of at most 64 bits. Also gives `inst` the flags that its operands' facts prove.
#[inline(never)]
pub fn derive_facts(body: &Body, inst: &mut Inst) -> Facts {
    derive_inline(body, inst)
}

#[inline(never)]
pub(super) fn derive_other_facts(body: &Body, inst: &mut Inst) -> Facts {
    match inst.ty {
        Type::I64 => derive_facts_of_width(body, inst, 64),
        ty => derive_facts_of_width(body, inst, width(ty)),
    }
}

#[inline(always)]
fn derive_facts_of_width(body: &Body, inst: &mut Inst, bits: u32) -> Facts {
    use Opcode::*;
    let [first, second, third] = inst.args;
    let operand = |value: Value| body.facts.get(value.index()).unwrap_or(&Facts::UNKNOWN);
    let a = operand(first);
    let b = operand(second);
    let non_negative = || a.is_non_negative() && b.is_non_negative();
    let disjoint = || a.known_zeros() | b.known_zeros() == u64::MAX;
    let shift = || (b.signed_min() == b.signed_max()).then_some(b.signed_min() as u32 & 63);
    let x = || Interval::signed(*a);
    let y = || Interval::signed(*b);
    match inst.op {
        Add => {
            let zeros =
                if disjoint() { a.known_zeros() & b.known_zeros() } else { a.low_zeros() & b.low_zeros() };
            let bounds =
                a.signed_min().checked_add(b.signed_min()).zip(a.signed_max().checked_add(b.signed_max()));
            arithmetic(inst, bits, zeros, non_negative(), bounds, || x().sum(y()))
        }
        Sub => {
            let zeros = a.low_zeros() & b.low_zeros();
            let bounds =
                a.signed_min().checked_sub(b.signed_max()).zip(a.signed_max().checked_sub(b.signed_min()));
            arithmetic(inst, bits, zeros, non_negative(), bounds, || x().difference(y()))
        }
        Mul => {
            let zeros = low_mask(a.trailing_zeros() + b.trailing_zeros());
            arithmetic(inst, bits, zeros, non_negative(), product_bounds(a, b), || x().product(y()))
        }
        Shl => match shift() {
            Some(shift) => {
                let zeros = a.known_zeros() << shift | low_mask(shift);
                let shifted = |bound: i64| Some(bound << shift).filter(|shifted| shifted >> shift == bound);
                let bounds = shifted(a.signed_min()).zip(shifted(a.signed_max()));
                let exact = || Interval { min: x().min << shift, max: x().max << shift };
                arithmetic(inst, bits, zeros, non_negative(), bounds, exact)
            }
            None if b.unsigned_max() < u64::from(a.unsigned_max().leading_zeros()) => {
                at_most(bits, low_mask(a.trailing_zeros()), a.unsigned_max() << b.unsigned_max())
            }
            None => only_zeros(bits, low_mask(a.trailing_zeros())),
        },
        LShr => match shift() {
            Some(0) | None => at_most(bits, 0, a.unsigned_max()),
            Some(shift) => {
                let min = a.unsigned_min() >> shift;
                let max = a.unsigned_max() >> shift;
                Facts::new(bits, !(!a.known_zeros() >> shift), min as i64, max as i64)
            }
        },
        AShr => match shift() {
            Some(shift) => Facts::new(bits, 0, a.signed_min() >> shift, a.signed_max() >> shift),
            None => Facts::new(bits, 0, a.signed_min().min(0), a.signed_max().max(0)),
        },
        And => at_most(bits, a.known_zeros() | b.known_zeros(), a.unsigned_max().min(b.unsigned_max())),
        Or | Xor => {
            if inst.op == Or && disjoint() {
                inst.flags |= Flags::EXACT;
            }
            let zeros = a.known_zeros() & b.known_zeros();
            if non_negative() {
                let min = if inst.op == Or { a.signed_min().max(b.signed_min()) } else { 0 };
                Facts::new(bits, zeros, min, a.signed_max().saturating_add(b.signed_max()))
            } else {
                only_zeros(bits, zeros)
            }
        }
        MulHiU => {
            at_most(bits, 0, ((u128::from(a.unsigned_max()) * u128::from(b.unsigned_max())) >> bits) as u64)
        }
        UDiv => at_most(bits, 0, a.unsigned_max() / b.unsigned_min().max(1)),
        URem => at_most(bits, 0, a.unsigned_max().min(b.unsigned_max().saturating_sub(1))),
        SDiv if b.signed_min() > 0 => Facts::new(
            bits,
            0,
            a.signed_min().min(0) / b.signed_min(),
            a.signed_max().max(0) / b.signed_min(),
        ),
        SRem if b.signed_min() > 0 => {
            let most = b.signed_max() - 1;
            Facts::new(bits, 0, a.signed_min().clamp(-most, 0), a.signed_max().clamp(0, most))
        }
        SMin => {
            let either = a.union(*b);
            Facts::new(bits, either.known_zeros(), either.signed_min(), a.signed_max().min(b.signed_max()))
        }
        SMax => {
            let either = a.union(*b);
            Facts::new(bits, either.known_zeros(), a.signed_min().max(b.signed_min()), either.signed_max())
        }
        UMin => at_most(bits, a.union(*b).known_zeros(), a.unsigned_max().min(b.unsigned_max())),
        UMax => a.union(*b),
        USubSat => at_most(bits, 0, a.unsigned_max()),
        Abs => at_most(bits, 0, a.signed_min().unsigned_abs().max(a.signed_max().unsigned_abs())),
        Ctlz | Cttz if inst.flags.contains(Flags::NONZERO) => Facts::any(bits),
        Ctpop | Ctlz | Cttz => at_most(bits, 0, u64::from(bits)),
        Select => b.union(*operand(third)),
        ZExt => Facts::new(bits, a.known_zeros(), a.unsigned_min() as i64, a.unsigned_max() as i64),
        SExt => {
            let zeros = a.known_zeros() & low_mask(body[inst.args[0]].ty.bits());
            Facts::new(bits, zeros, a.signed_min(), a.signed_max())
        }
        Trunc if a.fits_signed(bits) => Facts::new(bits, a.known_zeros(), a.signed_min(), a.signed_max()),
        Trunc => only_zeros(bits, a.known_zeros()),
        FrexpExp => Facts::new(bits, 0, -1074, 1024),
        _ => Facts::any(bits),
    }
}

impl Builder {
    #[inline(always)]
    pub(super) fn intrinsic_facts(&self, inst: &Inst, operands: &[Value]) -> Facts {
        if is_tracked(inst.ty) { self.integer_intrinsic_facts(inst, operands) } else { Facts::UNKNOWN }
    }

    fn integer_intrinsic_facts(&self, inst: &Inst, operands: &[Value]) -> Facts {
        if let (Some(Intrinsic::BOUNDED), &[value, min, max]) = (inst.intrinsic(), operands) {
            let known = self.facts(value);
            let min = known.signed_min().max(self.facts(min).signed_min());
            let max = known.signed_max().min(self.facts(max).signed_max());
            return Facts::new(inst.ty.bits(), known.known_zeros(), min, max);
        }
        let intrinsic = match inst.intrinsic() {
            Some(intrinsic) if inst.ty == Type::I32 => intrinsic,
            _ => return any(inst.ty),
        };
        let operand = |index: usize| operands.get(index).map_or(Facts::UNKNOWN, |&value| self.facts(value));
        let up_to = |max: u64| at_most(32, 0, max);
        match intrinsic {
            Intrinsic::WORKITEM_ID_X => up_to(self.state.modes.max_workitem_id[0].into()),
            Intrinsic::WORKITEM_ID_Y => up_to(self.state.modes.max_workitem_id[1].into()),
            Intrinsic::WORKITEM_ID_Z => up_to(self.state.modes.max_workitem_id[2].into()),
            Intrinsic::WORKGROUP_ID_X => up_to(self.state.modes.max_workgroup_id[0].into()),
            Intrinsic::WORKGROUP_ID_Y => up_to(self.state.modes.max_workgroup_id[1].into()),
            Intrinsic::WORKGROUP_ID_Z => up_to(self.state.modes.max_workgroup_id[2].into()),
            Intrinsic::MBCNT_LO if self.state.modes.wave_size == 32 => {
                up_to(operand(1).unsigned_max().saturating_add(31))
            }
            Intrinsic::MBCNT_LO => up_to(operand(1).unsigned_max().saturating_add(32)),
            Intrinsic::MBCNT_HI => up_to(operand(1).unsigned_max().saturating_add(31)),
            Intrinsic::READFIRSTLANE if operands.len() == 1 && self.ty(operands[0]) == Type::I32 => {
                operand(0)
            }
            Intrinsic::UBFE => up_to(low_mask(operand(2).unsigned_max().min(32) as u32)),
            _ => Facts::any(32),
        }
    }

    /// What would be known of `inst`.
    pub fn facts_of(&self, mut inst: Inst) -> Facts {
        derive_facts(&self.body, &mut inst)
    }

    /// Adds `facts` to what is known of `value`.
    pub fn refine(&mut self, value: Value, facts: Facts) {
        let old = self.facts(value);
        let min = old.signed_min().max(facts.signed_min());
        let max = old.signed_max().min(facts.signed_max());
        self.assume(
            value,
            Facts::new(self.ty(value).bits(), old.known_zeros() | facts.known_zeros(), min, max),
        );
    }

    /// Replaces what is known of `value` by what the caller has proved.
    #[inline]
    pub fn assume(&mut self, value: Value, facts: Facts) {
        if is_tracked(self.ty(value)) && facts != Facts::UNKNOWN {
            self.body.facts[value.index()] = facts;
        }
    }
}
