//! Places one web in the first registers that are free for all of its life.

use wavesmith_mir::Unit;
use wavesmith_mir::abi::is_preserved;

use super::assignment::{Assignment, Context, VCC, VCC_REACH};
use super::candidate::{Candidate, Order, Stretch};
use crate::register::number;

/// Returns whether the web has found a place.
pub fn place(
    assignment: &mut Assignment,
    context: &mut Context<'_>,
    web: &Candidate,
    stretches: &[Stretch],
    order: Order,
) -> bool {
    let first = web.first as usize;
    let unit = context.code.units[first];
    let len = usize::from(unit.len);
    if !unit.is_whole_wave {
        assignment.seal_whole_wave();
    }
    let chosen = match unit.fixed {
        Unit::FREE => find(assignment, context, web, stretches, order),
        code => Some(number(code)),
    };
    let Some(register) = chosen else { return false };
    if unit.is_whole_wave {
        assignment.whole_wave.extend(register..register + len);
    }
    let codes = assignment.bank.first_code() + register as u16..;
    context.registers[first..first + len].iter_mut().zip(codes).for_each(|(own, code)| *own = code);
    for stretch in stretches {
        assignment.take(register + stretch.column as usize, stretch.life);
    }
    if register + len <= assignment.limit {
        assignment.top = assignment.top.max(register + len);
    }
    true
}

#[inline]
fn find(
    assignment: &mut Assignment,
    context: &Context<'_>,
    web: &Candidate,
    stretches: &[Stretch],
    order: Order,
) -> Option<usize> {
    let unit = context.code.units[web.first as usize];
    let len = usize::from(unit.len);
    let limit = assignment.limit;
    let alignment = assignment.bank.alignment(len as u32, context.target) as usize;
    let has_vcc = assignment.has_vcc_for(len, context.target);
    let has_other_needs = unit.is_whole_wave || web.crosses_call;
    let fits = |assignment: &mut Assignment, start: usize| {
        stretches.iter().all(|stretch| assignment.is_free(start + stretch.column as usize, stretch.life))
            && (!has_other_needs || meets_other_needs(assignment, context, unit, stretches, start))
    };
    if let Some(start) = context.hinted_register(web.first as usize, len)
        && start.is_multiple_of(alignment)
        && (start + len <= limit || has_vcc && start == VCC)
        && fits(assignment, start)
    {
        return Some(start);
    }
    if unit.is_mask && has_vcc && web.length <= VCC_REACH && fits(assignment, VCC) {
        return Some(VCC);
    }

    let Stretch { column, life } = stretches[0];
    let column = column as usize;
    let is_tidy = order == Order::LongestFirst;
    if is_tidy && len == 1 {
        return (0..limit)
            .rev()
            .find(|&start| !assignment.is_known_taken(start, life) && fits(assignment, start));
    }
    // Aligning a tuple to its own width, up to eight, leaves gaps that other tuples can use.
    let stride = if is_tidy || len >= 8 { alignment.max(1 << len.ilog2().min(3)) } else { alignment };
    let end = (limit + 1 + column).saturating_sub(len);
    let mut next = column;
    loop {
        let found = assignment.first_not_known_taken(next, stride, end, life)?;
        if fits(assignment, found - column) {
            return Some(found - column);
        }
        next = found + stride;
    }
}

/// A value that is live across a call needs a callee-saved register, and a whole-wave value one that only its like have.
fn meets_other_needs(
    assignment: &Assignment,
    context: &Context<'_>,
    unit: Unit,
    stretches: &[Stretch],
    start: usize,
) -> bool {
    let survives = |&Stretch { column, life }: &Stretch| {
        is_preserved(assignment.bank, start + column as usize)
            || !context.webs.crosses_call(life.start, life.end)
    };
    let may_share =
        |register: usize| assignment.taken[register].is_empty() || assignment.whole_wave.contains(&register);
    stretches.iter().all(survives)
        && (!unit.is_whole_wave || (start..start + usize::from(unit.len)).all(may_share))
}
