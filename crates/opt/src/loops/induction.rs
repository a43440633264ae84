//! Induction variables, trip counts and the ranges that follow from them.

use wavesmith_ir::{
    Block, Body, Edge, Facts, Flags, IntCond, Loop, Opcode, Type, Value, low_mask, sign_extend,
};
use wavesmith_ir_build::{evaluate, holds, is_tracked};

use crate::rewrite::Rewriter;

/// A counter that is scaled has reached every value that it will after this many steps.
const MAX_SCALINGS: u64 = 64;

/// How a counter is multiplied, divided or shifted by a constant in each iteration.
#[derive(Clone, Copy)]
pub struct Scaling {
    op: Opcode,
    amount: u64,
    /// The exit tests the counter's next value.
    is_before_test: bool,
}

/// An exit where a loop compares `counter + offset` with a bound from outside.
#[derive(Clone, Copy)]
pub struct ExitTest {
    pub counter: Value,
    /// It is 0 if the counter is scaled.
    pub step: i64,
    pub scaling: Option<Scaling>,
    pub offset: i64,
    /// The loop goes on while this holds.
    pub cond: IntCond,
    pub bound: Value,
}

pub fn entry_edge(rw: &Rewriter, header: Block) -> Edge {
    rw.src.edges[rw.cfg.pred_edges(header)[0] as usize]
}

/// Splits `value` into a base and a constant that is added to it, and gives the flags of that addition.
fn peel(body: &Body, value: Value) -> (Value, i64, Flags) {
    let inst = &body[value];
    if matches!(inst.op, Opcode::Add | Opcode::PtrAdd)
        && let Some(constant) = body.constant(inst.args[1])
    {
        return (inst.args[0], sign_extend(constant, inst.ty.bits().min(64)), inst.flags);
    }
    (value, 0, Flags::all())
}

/// What each iteration adds to `param`, if that is constant, and with which flags.
pub fn step_of(rw: &Rewriter, header: Block, param: Value) -> Option<(i64, Flags)> {
    let back_edge = &rw.src.edges[rw.cfg.pred_edges(header)[1] as usize];
    let (base, step, flags) = peel(&rw.src, rw.arg(back_edge, param));
    let ty = rw.src[param].ty;
    (base == param && step != 0 && (is_tracked(ty) || is_plain_pointer(ty))).then_some((step, flags))
}

fn is_plain_pointer(ty: Type) -> bool {
    ty.is_ptr() && !ty.is_vector() && ty.bits() <= 64
}

/// A pointer as an object's address and a constant offset.
pub fn object_and_offset(body: &Body, mut pointer: Value) -> (Value, i64) {
    if body[pointer].op == Opcode::AddrSpaceCast {
        pointer = body[pointer].args[0];
    }
    let (base, offset, _) = peel(body, pointer);
    (base, offset)
}

/// How each iteration scales `param`, if that is all that happens to it.
pub fn scaling_of(rw: &Rewriter, header: Block, param: Value) -> Option<Scaling> {
    use Opcode::*;
    let back_edge = &rw.src.edges[rw.cfg.pred_edges(header)[1] as usize];
    let next = &rw.src[rw.arg(back_edge, param)];
    if !matches!(next.op, Shl | LShr | AShr | Mul | UDiv | SDiv)
        || next.args[0] != param
        || !is_tracked(next.ty)
    {
        return None;
    }
    Some(Scaling { op: next.op, amount: rw.src.constant(next.args[1])?, is_before_test: false })
}

impl ExitTest {
    /// `condition` decides the branch of `exiting`, perhaps together with another.
    pub fn find(
        rw: &Rewriter,
        region: &Loop,
        exiting: Block,
        condition: Value,
        is_outside: impl Fn(Value) -> bool,
    ) -> Option<Self> {
        let body = &rw.src;
        let compare = &body[condition];
        if compare.op != Opcode::ICmp {
            return None;
        }
        let stays_if_true = region.contains(body.edges(exiting)[0].target);
        let cond = if stays_if_true { compare.int_cond() } else { compare.int_cond().negated() };
        let [a, b, _] = compare.args;
        [(a, b, cond), (b, a, cond.swapped())].into_iter().find_map(|(tested, bound, cond)| {
            // Pointers that stay within one object are ordered alike in every address space.
            let is_cast = body[tested].op == Opcode::AddrSpaceCast;
            let (counter, offset, _) = peel(body, if is_cast { body[tested].args[0] } else { tested });
            let header = &body.blocks[region.header.index()];
            let is_param = |value: Value| (header.start..header.start + header.params).contains(&value.0);
            if !is_outside(bound) {
                return None;
            }
            if is_param(counter)
                && let Some((step, _)) = step_of(rw, region.header, counter)
            {
                return Some(Self { counter, step, scaling: None, offset, cond, bound });
            }
            let is_before_test = !is_param(tested);
            let counter = Some(if is_before_test { body[tested].args[0] } else { tested })
                .filter(|&it| is_param(it))?;
            let scaling = Scaling { is_before_test, ..scaling_of(rw, region.header, counter)? };
            let is_next =
                body[tested].op == scaling.op && body.constant(body[tested].args[1]) == Some(scaling.amount);
            (is_next || !is_before_test).then_some(Self {
                counter,
                step: 0,
                scaling: Some(scaling),
                offset: 0,
                cond,
                bound,
            })
        })
    }

    fn scaled_passes(&self, scaling: Scaling, bits: u32, start: u64, bound: u64) -> Option<u64> {
        let next = |&value: &u64| {
            Some(evaluate::integer(scaling.op, bits, [value, scaling.amount, 0])? & low_mask(bits))
        };
        let tested = std::iter::successors(Some(start), next).skip(scaling.is_before_test.into());
        tested
            .zip(0..=MAX_SCALINGS)
            .find(|&(value, _)| !holds(self.cond, bits, value, bound))
            .map(|(_, passes)| passes)
    }

    /// How often the test passes before it first fails, if `start` and `bound` are a known distance apart.
    pub fn passes(&self, body: &Body, start: Value, bound: Value) -> Option<u64> {
        /// Stands for the address of an object, from which no offset wraps.
        const MIDDLE: u64 = 1 << 62;
        let ty = body[start].ty;
        if !ty.is_ptr() {
            return self.passes_between(ty.bits(), body.constant(start)?, body.constant(bound)?);
        }
        let [(object, first), (other, last)] = [start, bound].map(|pointer| object_and_offset(body, pointer));
        let [first, last] = [first, last].map(|offset| MIDDLE.wrapping_add_signed(offset));
        self.passes_between(64, first, last).filter(|_| object == other && !self.cond.is_signed())
    }

    /// The same for constants, if the counter does not wrap on the way.
    fn passes_between(&self, bits: u32, start: u64, bound: u64) -> Option<u64> {
        use IntCond::*;
        if let Some(scaling) = self.scaling {
            return self.scaled_passes(scaling, bits, start, bound);
        }
        let first = start.wrapping_add(self.offset as u64) & low_mask(bits);
        if !holds(self.cond, bits, first, bound) {
            return Some(0);
        }
        let widen = |value: u64| {
            if self.cond.is_signed() { sign_extend(value, bits).into() } else { i128::from(value) }
        };
        let step = i128::from(self.step.unsigned_abs());
        let distance = (widen(bound) - widen(first)) * i128::from(self.step.signum());
        let count = match (self.cond, self.step > 0) {
            (Ne, _) => {
                let around = distance.rem_euclid(1 << bits);
                return (around % step == 0).then_some((around / step) as u64);
            }
            (Eq, _) => return Some(1),
            (Ult | Slt, true) | (Ugt | Sgt, false) => (distance + step - 1) / step,
            (Ule | Sle, true) | (Uge | Sge, false) => distance / step + 1,
            _ => return None,
        };
        let last = widen(first) + count * i128::from(self.step);
        (last == widen(last as u64 & low_mask(bits))).then_some(count as u64)
    }

    /// The greatest value that passes the test, if a rising counter cannot wrap to get past it.
    pub fn limit(&self, bits: u32, start: Facts, bound: Facts) -> Option<i64> {
        let most = match self.cond {
            IntCond::Slt => bound.signed_max().checked_sub(1)?,
            IntCond::Ult if bound.is_non_negative() && start.is_non_negative() => bound.signed_max() - 1,
            _ => return None,
        };
        let next = most.max(start.signed_max()).checked_add(self.step)?;
        (self.step > 0 && next <= Facts::any(bits).signed_max()).then_some(most)
    }
}

/// The values of a counter that begins within `start` and moves by `step`, `steps` times if known.
pub fn counter_facts(bits: u32, start: Facts, step: i128, steps: Option<u64>, flags: Flags) -> Facts {
    let zeros = low_mask(start.trailing_zeros().min(step.trailing_zeros()));
    let any = Facts::any(bits);
    let min = i128::from(start.signed_min());
    let max = i128::from(start.signed_max());
    let travel = steps
        .and_then(|steps| step.checked_mul(steps.into()))
        .filter(|travel| travel.unsigned_abs() >> 64 == 0);
    let bounds = travel.map(|travel| (min + travel.min(0), max + travel.max(0)));
    match bounds.filter(|&(min, max)| min >= any.signed_min().into() && max <= any.signed_max().into()) {
        Some((min, max)) => Facts::new(bits, zeros, min as i64, max as i64),
        None if !flags.contains(Flags::NSW) => Facts::new(bits, zeros, i64::MIN, i64::MAX),
        None if step > 0 => Facts::new(bits, zeros, start.signed_min(), i64::MAX),
        None => Facts::new(bits, zeros, i64::MIN, start.signed_max()),
    }
}
