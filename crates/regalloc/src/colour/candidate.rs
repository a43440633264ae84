//! What decides when a web is placed.

use std::ops::Range;

use wavesmith_mir::{Code, Unit};

use super::assignment::Interval;
use crate::webs::{Life, NONE, STEP, Webs};

/// A single register that lives longer than this is placed with the tuples in [`Order::LongestFirst`].
pub const LONG_LIFE: u32 = 48 * STEP;
const WIDEST_TUPLE: u32 = 32;

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    /// Packs tightest where tuples dominate.
    WidestFirst,
    /// Keeps brief tuples from fragmenting the registers that a long-lived value could have had. Tuples grow from
    /// the bottom and single registers from the top, so that the space between stays whole.
    LongestFirst,
}

/// Lower numbers are placed first.
pub struct Priority(pub u32);

impl Priority {
    const FIXED: u32 = 0;
    const URGENT: u32 = 1;
    /// Webs that cross calls come between the last and this, the widest first.
    const FOLLOWS_FIXED: u32 = Self::URGENT + 1 + WIDEST_TUPLE;
    /// The remaining hard webs come between the last and this, the heaviest first.
    const LAST: u32 = 96;
}

/// An interval in which one column of a web is live.
#[derive(Clone, Copy)]
pub struct Stretch {
    pub column: u32,
    pub life: Interval,
}

/// A web that is placed before the linear scan.
#[derive(Clone)]
pub struct Candidate {
    /// Its first unit.
    pub first: u32,
    /// Where its stretches are in the list of all.
    pub stretches: Range<usize>,

    /// For how many positions its longest-lived column is live.
    pub length: u32,

    /// It is copied to or from a fixed register, which it would like to share.
    pub follows_fixed: bool,
    pub crosses_call: bool,
    /// It must have a place, and the others may not leave it one.
    pub is_urgent: bool,
}

impl Candidate {
    /// Whether the unit is a whole web that only the linear scan has to know of, unless its life is long.
    #[inline(always)]
    pub fn is_ordinary(life: Life, code: &Code, webs: &Webs) -> bool {
        let unit = &code.units[life.unit];
        let hint = webs.hints[life.unit];
        unit.len == 1
            && !life.has_gaps
            && unit.fixed == Unit::FREE
            && !unit.is_whole_wave
            && (hint == NONE || code.units[hint as usize].fixed == Unit::FREE)
            && !webs.crosses_call(life.start, life.first_end)
    }

    /// Of the web that starts at unit `first`. It appends its stretches to the list.
    pub fn of(first: usize, code: &Code, webs: &Webs, stretches: &mut Vec<Stretch>) -> Self {
        let unit = code.units[first];
        let mut candidate = Self {
            first: first as u32,
            stretches: stretches.len()..stretches.len(),

            length: 0,

            follows_fixed: false,
            crosses_call: false,
            is_urgent: unit.is_whole_wave,
        };
        for (own, column) in (first..first + usize::from(unit.len)).zip(0..) {
            let mut length = 0;
            let start = stretches.len();
            for segment in webs.segments(own) {
                match stretches[start..].last_mut() {
                    // A call's result may follow its argument at once, and yet the web does not cross the call.
                    Some(last) if last.life.end >= segment.start && webs.calls.is_empty() => {
                        last.life.end = last.life.end.max(segment.end)
                    }
                    _ => stretches
                        .push(Stretch { column, life: Interval { start: segment.start, end: segment.end } }),
                }
                candidate.crosses_call |= webs.crosses_call(segment.start, segment.end);

                length += (segment.end - segment.start).max(1);
            }
            candidate.length = candidate.length.max(length);
            let hinted = code.units.get(webs.hints[own] as usize);
            candidate.follows_fixed |= hinted.is_some_and(|other| other.fixed != Unit::FREE);
        }
        candidate.stretches.end = stretches.len();
        candidate
    }

    #[inline]
    pub fn priority(&self, unit: Unit, order: Order) -> Priority {
        let width = u32::from(unit.len);
        Priority(match order {
            _ if unit.fixed != Unit::FREE => Priority::FIXED,
            _ if self.is_urgent => Priority::URGENT,
            // Only the callee-saved half of the registers will do for these.
            _ if self.crosses_call => Priority::FOLLOWS_FIXED - width,
            _ if self.follows_fixed => Priority::FOLLOWS_FIXED,
            Order::WidestFirst => Priority::LAST - width,
            Order::LongestFirst => {
                let weight = u64::from(self.length) * u64::from(width * width);
                Priority::LAST - weight.ilog2()
            }
        })
    }
}
