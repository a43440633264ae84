//! When each register of a bank is taken.

use wavesmith_isa::{Operand, Target};
use wavesmith_mir::abi::{RETURN_ADDRESS, is_preserved};
use wavesmith_mir::{Bank, Code, refill};

use crate::environment::Environment;
use crate::register::{UNSET, number, table_len};
use crate::webs::{NONE, NORMAL, STEP, Webs};

pub const VCC: usize = Operand::VCC_LO as usize;
/// A lane mask that lives longer than this leaves `vcc` to others.
pub const VCC_REACH: u32 = 24 * STEP;

/// The function that is being allocated, and the result so far.
pub struct Context<'a> {
    pub code: &'a Code,
    pub webs: &'a Webs,
    pub target: &'a Target,
    /// The operand code of each unit's register.
    pub registers: &'a mut [u16],
}

impl Context<'_> {
    /// Where the tuple would have to start for one of its columns to get the register that its hint has.
    #[inline]
    pub fn hinted_register(&self, first: usize, len: usize) -> Option<usize> {
        (0..len).find_map(|column| {
            let hint = self.webs.hints[first + column];
            if hint == NONE {
                return None;
            }
            let other = self.webs.representative(hint as usize);
            let code = self.registers[other];
            if code == UNSET || self.code.units[other].bank != self.code.units[first].bank {
                return None;
            }
            number(code).checked_sub(column)
        })
    }
}

#[derive(Clone, Copy, Default)]
pub struct Interval {
    pub start: u32,
    pub end: u32,
}

impl Interval {
    const ALWAYS: Self = Self { start: 0, end: u32::MAX };
}

pub struct Assignment {
    pub bank: Bank,
    /// Only the registers below this number are given out, and `vcc`.
    pub limit: usize,
    /// No register from this number on has been given out.
    pub top: usize,
    /// For each register, the intervals in which it is taken, in order.
    pub taken: Vec<Vec<Interval>>,
    /// For each register, the interval that last took it or blocked a web. It usually blocks the next web too.
    recent: Vec<Interval>,
    /// The registers of whole-wave values, while more of those may be placed.
    pub whole_wave: Vec<usize>,
}

impl Default for Assignment {
    fn default() -> Self {
        Self {
            bank: Bank::Scalar,
            limit: 0,
            top: 0,
            taken: Vec::new(),
            recent: Vec::new(),
            whole_wave: Vec::new(),
        }
    }
}

impl Assignment {
    pub fn reset(&mut self, bank: Bank, limit: usize, environment: Environment<'_>, webs: &Webs) {
        self.bank = bank;
        self.limit = limit;
        self.top = 0;
        self.taken.iter_mut().for_each(Vec::clear);
        self.taken.resize(table_len(limit), Vec::new());
        refill(&mut self.recent, table_len(limit), Interval::default());
        self.whole_wave.clear();
        if bank != Bank::Scalar {
            return;
        }
        for register in environment.reserved_sgprs.iter() {
            self.taken[register].push(Interval::ALWAYS);
        }
        // Each call writes the return address.
        let around = |&call: &u32| Interval { start: call - 1, end: call + STEP - NORMAL };
        for intervals in &mut self.taken[usize::from(RETURN_ADDRESS.code)..][..2] {
            intervals.extend(webs.calls.iter().map(around));
        }
    }

    /// Whether `vcc` can hold a tuple of this length.
    pub fn has_vcc_for(&self, len: usize, target: &Target) -> bool {
        self.bank == Bank::Scalar && len == usize::from(target.mask_len())
    }

    /// A quick test that is enough to rule out most registers.
    #[inline]
    pub fn is_known_taken(&self, register: usize, during: Interval) -> bool {
        let recent = self.recent[register];
        recent.start < during.end && during.start < recent.end
    }

    /// Whether the register is free wherever the unit is live.
    #[inline]
    pub fn is_free(&mut self, webs: &Webs, register: usize, unit: usize) -> bool {
        webs.segments(unit).all(|segment| {
            if self.is_known_taken(register, Interval { start: segment.start, end: segment.end }) {
                return false;
            }
            let intervals = &self.taken[register];
            let next = intervals.get(intervals.partition_point(|interval| interval.end <= segment.start));
            if let Some(&blocker) = next.filter(|interval| interval.start < segment.end) {
                self.recent[register] = blocker;
                return false;
            }
            is_preserved(self.bank, register) || !webs.crosses_call(segment.start, segment.end)
        })
    }

    /// Takes the register wherever the unit is live.
    #[inline]
    pub fn take(&mut self, webs: &Webs, register: usize, unit: usize) {
        let intervals = &mut self.taken[register];
        for segment in webs.segments(unit).filter(|segment| segment.start < segment.end) {
            let interval = Interval { start: segment.start, end: segment.end };
            let at = intervals.partition_point(|other| other.start <= interval.start);
            match intervals[..at].last_mut() {
                Some(before) if before.end >= interval.start => before.end = before.end.max(interval.end),
                _ => intervals.insert(at, interval),
            }
            self.recent[register] = interval;
        }
    }

    /// A whole-wave value shares its register with no other kind, whose inactive lanes it would overwrite.
    #[inline]
    pub fn seal_whole_wave(&mut self) {
        while let Some(register) = self.whole_wave.pop() {
            self.taken[register] = vec![Interval::ALWAYS];
        }
    }
}
