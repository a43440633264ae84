//! Gives each web registers for its whole life.
//!
//! It guarantees that two webs share a register only where their live ranges do not overlap, and that a web that
//! is live across a call has callee-saved registers. It never splits or spills: if a web finds no place, it says so.
//!
//! The hard webs are placed one by one, in the order of their [`Priority`], each in the first registers that are
//! free. Most webs of any function are one interval in one register. A linear scan places those in the gaps.

mod assignment;
mod candidate;
mod first_fit;
mod linear_scan;

use wavesmith_mir::{Bank, Code};

use self::assignment::{Assignment, Context};
use self::candidate::{Candidate, Order, Priority};
use self::linear_scan::LinearScan;
use crate::environment::{Environment, Estimate};
use crate::register::UNSET;
use crate::webs::Webs;

/// Registers beyond the peak that the linear scan rotates through, so that reuse does not make neighbouring
/// instructions depend on each other.
const ROTATION_MARGIN: u32 = 12;

/// How many times the limit rises by one wave's worth, before it goes to all registers at once.
const OCCUPANCY_STEPS: u32 = 2;

/// Whether a web has registers of its own, in a bank that spills.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Home {
    /// It lives in a spill slot, and gets registers only around its uses.
    Outside,
    Wanted,
    Required,
}

#[derive(Clone, Copy, PartialEq)]
enum OnFailure {
    GiveUp,
    /// The web is left without registers.
    Skip,
}

#[derive(Default)]
pub struct Colours {
    /// For each bank.
    candidates: [Vec<Candidate>; 3],
    placer: Placer,
}

impl Colours {
    pub fn collect(&mut self, code: &Code, webs: &Webs) {
        self.candidates.iter_mut().for_each(Vec::clear);
        let mut first = 0;
        while let Some(unit) = code.units.get(first) {
            if let Some(candidate) = Candidate::of(first, code, webs) {
                self.candidates[unit.bank as usize].push(candidate);
            }
            first += usize::from(unit.len);
        }
    }

    pub fn has_webs(&self, bank: Bank) -> bool {
        !self.candidates[bank as usize].is_empty()
    }

    /// Tries both orders with the registers that cost no occupancy, and then with more unless the code has slack.
    /// Returns whether all fit.
    pub fn run(
        &mut self,
        code: &Code,
        webs: &Webs,
        environment: Environment<'_>,
        bank: Bank,
        estimate: Estimate,
        registers: &mut [u16],
    ) -> bool {
        let target = environment.target;
        let mut context = Context { code, webs, target, registers };
        let candidates = &self.candidates[bank as usize];
        let most = environment.limit(code, bank);
        let mut limit = if bank == Bank::Vector { estimate.vgpr_budget.min(most) } else { most };
        let rotation = estimate.peak_vgprs + ROTATION_MARGIN;
        let can_rotate = bank == Bank::Vector && rotation <= limit && !environment.has_stack;
        let rotation = can_rotate.then_some(rotation);
        let mut steps = 0;
        loop {
            for order in [Order::WidestFirst, Order::LongestFirst] {
                self.placer.assignment.reset(bank, limit as usize, environment, webs);
                if self.placer.place_all(&mut context, candidates, order, rotation, OnFailure::GiveUp) {
                    return true;
                }
            }
            if limit >= most || estimate.has_slack {
                return false;
            }
            let fewer_waves = target.occupancy_with_vgprs(limit + 1);
            let next =
                if steps < OCCUPANCY_STEPS { target.max_vgprs_for_occupancy(fewer_waves) } else { most };
            limit = next.clamp(limit + 1, most);
            steps += 1;
        }
    }

    /// Places as many of the webs that want a home as fit below a limit. The others are left [`UNSET`].
    pub fn give_homes(
        &mut self,
        code: &Code,
        webs: &Webs,
        environment: Environment<'_>,
        (bank, limit): (Bank, u32),
        home: impl Fn(usize) -> Home,
        registers: &mut [u16],
    ) {
        for (unit, register) in code.units.iter().zip(&mut *registers) {
            if unit.bank == bank {
                *register = UNSET;
            }
        }
        let wanting = |candidate: &Candidate| match home(candidate.first as usize) {
            Home::Outside => None,
            home => Some(Candidate { is_urgent: home == Home::Required, ..*candidate }),
        };
        let candidates: Vec<Candidate> = self.candidates[bank as usize].iter().filter_map(wanting).collect();
        let mut context = Context { code, webs, target: environment.target, registers };
        self.placer.assignment.reset(bank, limit as usize, environment, webs);
        self.placer.place_all(&mut context, &candidates, Order::WidestFirst, None, OnFailure::Skip);
    }
}

/// Sorts by its high half and then by its low half, faster than a pair does.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct SortKey(u64);

impl SortKey {
    fn new(major: u32, minor: u32) -> Self {
        Self(u64::from(major) << 32 | u64::from(minor))
    }

    fn minor(self) -> usize {
        self.0 as u32 as usize
    }
}

#[derive(Default)]
struct Placer {
    assignment: Assignment,
    scan: LinearScan,
    /// The first units of the hard webs, by their priority and then their start.
    hard: Vec<(SortKey, u32)>,
    /// The starts and units of the others.
    simple: Vec<SortKey>,
}

impl Placer {
    /// Returns whether every candidate has found a place.
    fn place_all(
        &mut self,
        context: &mut Context<'_>,
        candidates: &[Candidate],
        order: Order,
        rotation: Option<u32>,
        on_failure: OnFailure,
    ) -> bool {
        self.sort(context, candidates, order);
        let mut all_fit = true;
        for &(_, first) in &self.hard {
            all_fit &= first_fit::place(&mut self.assignment, context, first as usize, order);
            if !all_fit && on_failure == OnFailure::GiveUp {
                return false;
            }
        }
        self.scan.start(&mut self.assignment, context, rotation);
        for key in &self.simple {
            all_fit &= self.scan.place(&self.assignment, context, key.minor());
            if !all_fit && on_failure == OnFailure::GiveUp {
                return false;
            }
        }
        all_fit
    }

    /// Also takes away the registers of an earlier attempt.
    fn sort(&mut self, context: &mut Context<'_>, candidates: &[Candidate], order: Order) {
        self.hard.clear();
        self.simple.clear();
        for candidate in candidates {
            let Candidate { first, start, .. } = *candidate;
            let unit = context.code.units[first as usize];
            context.registers[first as usize..][..usize::from(unit.len)].fill(UNSET);
            match candidate.priority(unit, order) {
                Some(Priority(priority)) => self.hard.push((SortKey::new(priority, start), first)),
                None => self.simple.push(SortKey::new(start, first)),
            }
        }
        self.hard.sort_unstable();
        self.simple.sort_unstable();
    }
}
