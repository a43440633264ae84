//! What decides when a web is placed.

use wavesmith_mir::{Code, Unit};

use crate::webs::{STEP, Webs};

/// A single register that lives longer than this is placed with the tuples in [`Order::LongestFirst`].
const LONG_LIFE: u32 = 48 * STEP;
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

/// A web that needs registers.
#[derive(Clone, Copy)]
pub struct Candidate {
    /// Its first unit.
    pub first: u32,
    /// The position at which it becomes live.
    pub start: u32,
    /// For how many positions its longest-lived column is live.
    pub length: u32,
    /// It is one register, live for one interval.
    pub is_simple: bool,
    /// It is copied to or from a fixed register, which it would like to share.
    pub follows_fixed: bool,
    pub crosses_call: bool,
    /// It must have a place, and the others may not leave it one.
    pub is_urgent: bool,
}

impl Candidate {
    /// Gives none for a tuple that is never live, or has been coalesced into another.
    #[inline]
    pub fn of(first: usize, code: &Code, webs: &Webs) -> Option<Self> {
        let unit = code.units[first];
        let mut candidate = Self {
            first: first as u32,
            start: u32::MAX,
            length: 0,
            is_simple: unit.len == 1,
            follows_fixed: false,
            crosses_call: false,
            is_urgent: unit.is_whole_wave,
        };
        for column in first..first + usize::from(unit.len) {
            let mut length = 0;
            for segment in webs.segments(column) {
                candidate.is_simple &= length == 0;
                candidate.crosses_call |= webs.crosses_call(segment.start, segment.end);
                candidate.start = candidate.start.min(segment.start);
                length += (segment.end - segment.start).max(1);
            }
            candidate.length = candidate.length.max(length);
            let hinted = code.units.get(webs.hints[column] as usize);
            candidate.follows_fixed |= hinted.is_some_and(|other| other.fixed != Unit::FREE);
        }
        (candidate.length > 0).then_some(candidate)
    }

    /// Gives none for a web that is left to the linear scan.
    #[inline]
    pub fn priority(&self, unit: Unit, order: Order) -> Option<Priority> {
        let width = u32::from(unit.len);
        Some(Priority(match order {
            _ if unit.fixed != Unit::FREE => Priority::FIXED,
            _ if self.is_urgent => Priority::URGENT,
            // Only the callee-saved half of the registers will do for these.
            _ if self.crosses_call => Priority::FOLLOWS_FIXED - width,
            _ if self.follows_fixed => Priority::FOLLOWS_FIXED,
            Order::WidestFirst if !self.is_simple => Priority::LAST - width,
            Order::LongestFirst if !self.is_simple || self.length > LONG_LIFE => {
                let weight = u64::from(self.length) * u64::from(width * width);
                Priority::LAST - weight.ilog2()
            }
            _ => return None,
        }))
    }
}
