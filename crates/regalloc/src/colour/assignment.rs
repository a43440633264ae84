//! When each register of a bank is taken.

use wavesmith_isa::{Operand, Target};
use wavesmith_mir::abi::RETURN_ADDRESS;
use wavesmith_mir::{Bank, Code};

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
    /// No register from this number on has been taken, not even as a fixed one.
    touched: usize,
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
            touched: 0,
            taken: Vec::new(),
            recent: Vec::new(),
            whole_wave: Vec::new(),
        }
    }
}

impl Assignment {
    pub fn reset(&mut self, bank: Bank, limit: usize, environment: Environment<'_>, webs: &Webs) {
        self.taken.iter_mut().take(self.touched).for_each(Vec::clear);
        self.recent.iter_mut().take(self.touched).for_each(|recent| *recent = Interval::default());
        self.taken.resize(table_len(limit), Vec::new());
        self.recent.resize(table_len(limit), Interval::default());
        self.bank = bank;
        self.limit = limit;
        self.top = 0;
        self.touched = if bank == Bank::Scalar { self.len() } else { 0 };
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

    /// How many registers may be asked about.
    pub fn len(&self) -> usize {
        if self.bank == Bank::Scalar { self.limit.max(VCC + 2) } else { self.limit }
    }

    /// Whether `vcc` can hold a tuple of this length.
    pub fn has_vcc_for(&self, len: usize, target: &Target) -> bool {
        self.bank == Bank::Scalar && len == usize::from(target.mask_len())
    }

    /// The first of the registers from `start` on, `stride` apart and below `end`, that is not known to be taken.
    #[inline]
    pub fn first_not_known_taken(
        &self,
        mut start: usize,
        stride: usize,
        end: usize,
        during: Interval,
    ) -> Option<usize> {
        let recent = &self.recent[..end];
        while let Some(taken) = recent.get(start) {
            if taken.end <= during.start || during.end <= taken.start {
                return Some(start);
            }
            start += stride;
        }
        None
    }

    /// A quick test that is enough to rule out most registers.
    #[inline]
    pub fn is_known_taken(&self, register: usize, during: Interval) -> bool {
        let recent = self.recent[register];
        recent.start < during.end && during.start < recent.end
    }

    #[inline(always)]
    pub fn is_free(&mut self, register: usize, during: Interval) -> bool {
        let intervals = &self.taken[register];
        if intervals.last().is_none_or(|last| last.end <= during.start) {
            return true;
        }
        if self.is_known_taken(register, during) {
            return false;
        }
        let next = intervals[intervals.partition_point(|interval| interval.end <= during.start)];
        if next.start < during.end {
            self.recent[register] = next;
        }
        during.end <= next.start
    }

    #[inline(always)]
    pub fn take(&mut self, register: usize, during: Interval) {
        if during.start == during.end {
            return;
        }
        self.touched = self.touched.max(register + 1);
        self.recent[register] = during;
        let intervals = &mut self.taken[register];
        if intervals.last().is_none_or(|last| last.end < during.start) {
            return intervals.push(during);
        }
        let at = intervals.partition_point(|other| other.start <= during.start);
        match intervals[..at].last_mut() {
            Some(before) if before.end >= during.start => before.end = before.end.max(during.end),
            _ => intervals.insert(at, during),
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
