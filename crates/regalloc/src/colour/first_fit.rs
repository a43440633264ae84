//! Places one web in the first registers that are free for all of its life.

use wavesmith_mir::Unit;

use super::assignment::{Assignment, Context, Interval, VCC, VCC_REACH};
use super::candidate::Order;
use crate::register::number;

/// Returns whether the web, which starts at unit `first`, has found a place.
pub fn place(assignment: &mut Assignment, context: &mut Context<'_>, first: usize, order: Order) -> bool {
    let unit = context.code.units[first];
    let len = usize::from(unit.len);
    if !unit.is_whole_wave {
        assignment.seal_whole_wave();
    }
    let chosen = match unit.fixed {
        Unit::FREE => find(assignment, context, first, order),
        code => Some(number(code)),
    };
    let Some(register) = chosen else { return false };
    if unit.is_whole_wave {
        assignment.whole_wave.extend(register..register + len);
    }
    for column in 0..len {
        context.registers[first + column] = assignment.bank.first_code() + (register + column) as u16;
        assignment.take(context.webs, register + column, first + column);
    }
    if register + len <= assignment.limit {
        assignment.top = assignment.top.max(register + len);
    }
    true
}

#[inline]
fn find(assignment: &mut Assignment, context: &Context<'_>, first: usize, order: Order) -> Option<usize> {
    let unit = context.code.units[first];
    let len = usize::from(unit.len);
    let limit = assignment.limit;
    let alignment = assignment.bank.alignment(len as u32, context.target) as usize;

    let life = || context.webs.segments(first).map(|segment| segment.end - segment.start).sum::<u32>();
    let wants_vcc = unit.is_mask && life() <= VCC_REACH;
    let has_vcc = assignment.has_vcc_for(len, context.target);
    let is_allowed = |&register: &usize| {
        register % alignment == 0 && (register + len <= limit || has_vcc && register == VCC)
    };
    let preferred = [context.hinted_register(first, len), wants_vcc.then_some(VCC)];

    // Aligning a tuple to its own width, up to eight, leaves gaps that other tuples can use.
    let is_tidy = order == Order::LongestFirst;
    let stride = if is_tidy || len >= 8 { alignment.max(1 << len.ilog2().min(3)) } else { alignment };
    let starts_at_top = is_tidy && len == 1;
    let places = (limit + stride).saturating_sub(len) / stride;

    for start in preferred.into_iter().flatten().filter(is_allowed) {
        if fits(assignment, context, first, start) {
            return Some(start);
        }
    }
    let first_segment = context.webs.segments(first).next();
    let first_life =
        first_segment.map_or(Interval::default(), |own| Interval { start: own.start, end: own.end });
    let mut starts = (0..places).map(|index| if starts_at_top { limit - 1 - index } else { index * stride });
    starts.find(|&start| {
        !assignment.is_known_taken(start, first_life) && fits(assignment, context, first, start)
    })
}

/// Whether the web can have the registers from `start` on.
fn fits(assignment: &mut Assignment, context: &Context<'_>, first: usize, start: usize) -> bool {
    let unit = context.code.units[first];
    (0..usize::from(unit.len)).all(|column| {
        let register = start + column;
        let may_share = !unit.is_whole_wave
            || assignment.taken[register].is_empty()
            || assignment.whole_wave.contains(&register);
        may_share && assignment.is_free(context.webs, register, first + column)
    })
}
