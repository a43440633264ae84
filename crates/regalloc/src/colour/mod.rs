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

use wavesmith_mir::{Bank, Code, make_room, refill};

use self::assignment::{Assignment, Context, Interval};
use self::candidate::{Candidate, LONG_LIFE, Order, Priority, Stretch};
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

/// A web of one register that is live for one interval, and has no other needs.
#[derive(Clone, Copy)]
struct Ordinary {
    unit: u32,
    life: Interval,
}

/// The webs of one bank. Each list is in the order in which they start.
#[derive(Default)]
struct Wanting {
    hard: Vec<Candidate>,
    ordinary: Vec<Ordinary>,
}

#[derive(Default)]
pub struct Colours {
    banks: [Wanting; 3],
    /// For each first unit of a tuple, whether its web has been listed.
    is_listed: Vec<bool>,
    placer: Placer,
}

impl Colours {
    pub fn collect(&mut self, code: &Code, webs: &Webs) {
        for bank in &mut self.banks {
            bank.hard.clear();
            bank.ordinary.clear();
        }
        refill(&mut self.is_listed, code.units.len(), false);
        make_room(&mut self.placer.stretches, code.units.len());
        for life in webs.lives() {
            let unit = &code.units[life.unit];
            let bank = &mut self.banks[unit.bank as usize];
            if Candidate::is_ordinary(life, code, webs) {
                let interval = Interval { start: life.start, end: life.first_end };
                bank.ordinary.push(Ordinary { unit: life.unit as u32, life: interval });
                continue;
            }
            let first = life.unit - usize::from(unit.offset);
            if !std::mem::replace(&mut self.is_listed[first], true) {
                bank.hard.push(Candidate::of(first, code, webs, &mut self.placer.stretches));
            }
        }
    }

    pub fn has_webs(&self, bank: Bank) -> bool {
        let Wanting { hard, ordinary } = &self.banks[bank as usize];
        !hard.is_empty() || !ordinary.is_empty()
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
        let wanting = &self.banks[bank as usize];
        let most = environment.limit(code, bank);
        let mut limit = if bank == Bank::Vector { estimate.vgpr_budget.min(most) } else { most };
        let rotation = estimate.peak_vgprs + ROTATION_MARGIN;
        let can_rotate = bank == Bank::Vector && rotation <= limit && !environment.has_stack;
        let rotation = can_rotate.then_some(rotation);
        let mut steps = 0;
        loop {
            for order in [Order::WidestFirst, Order::LongestFirst] {
                self.placer.assignment.reset(bank, limit as usize, environment, webs);
                if self.placer.place_all(&mut context, wanting, order, rotation, OnFailure::GiveUp) {
                    return true;
                }
                take_back(code, bank, context.registers);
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
        take_back(code, bank, registers);
        let all = &self.banks[bank as usize];
        let with_urgency = |candidate: Candidate| match home(candidate.first as usize) {
            Home::Outside => None,
            home => Some(Candidate { is_urgent: home == Home::Required, ..candidate }),
        };
        let mut wanting = Wanting {
            hard: all.hard.iter().cloned().filter_map(with_urgency).collect(),
            ordinary: Vec::new(),
        };
        for &web in &all.ordinary {
            match home(web.unit as usize) {
                Home::Outside => {}
                Home::Wanted => wanting.ordinary.push(web),
                Home::Required => wanting.hard.extend(with_urgency(Candidate::of(
                    web.unit as usize,
                    code,
                    webs,
                    &mut self.placer.stretches,
                ))),
            }
        }
        let mut context = Context { code, webs, target: environment.target, registers };
        self.placer.assignment.reset(bank, limit as usize, environment, webs);
        self.placer.place_all(&mut context, &wanting, Order::WidestFirst, None, OnFailure::Skip);
    }
}

/// Takes away the registers of an earlier attempt.
fn take_back(code: &Code, bank: Bank, registers: &mut [u16]) {
    for (unit, register) in code.units.iter().zip(registers) {
        if unit.bank == bank {
            *register = UNSET;
        }
    }
}

#[derive(Default)]
struct Placer {
    assignment: Assignment,
    scan: LinearScan,
    /// Those of all candidates.
    stretches: Vec<Stretch>,
    /// For each priority, the hard webs that have it, in the order in which they start.
    by_priority: Vec<Vec<Candidate>>,
}

impl Placer {
    /// Returns whether every web has found a place.
    fn place_all(
        &mut self,
        context: &mut Context<'_>,
        wanting: &Wanting,
        order: Order,
        rotation: Option<u32>,
        on_failure: OnFailure,
    ) -> bool {
        let longest_scanned = if order == Order::LongestFirst { LONG_LIFE } else { u32::MAX };
        let is_scanned = |web: &&Ordinary| web.life.end - web.life.start <= longest_scanned;
        self.by_priority.resize_with(u128::BITS as usize, Vec::new);
        // A bit for each priority that some web has.
        let mut priorities = 0u128;
        let mut file = |candidate: Candidate| {
            let Priority(priority) = candidate.priority(context.code.units[candidate.first as usize], order);
            self.by_priority[priority as usize].push(candidate);
            priorities |= 1 << priority;
        };
        wanting.hard.iter().cloned().for_each(&mut file);
        if order == Order::LongestFirst {
            for web in wanting.ordinary.iter().filter(|web| !is_scanned(web)) {
                file(Candidate::of(web.unit as usize, context.code, context.webs, &mut self.stretches));
            }
        }
        let mut all_fit = true;
        while priorities != 0 {
            for web in self.by_priority[priorities.trailing_zeros() as usize].drain(..) {
                if all_fit || on_failure == OnFailure::Skip {
                    all_fit &= first_fit::place(
                        &mut self.assignment,
                        context,
                        &web,
                        &self.stretches[web.stretches.clone()],
                        order,
                    );
                }
            }
            priorities &= priorities - 1;
        }
        if !all_fit && on_failure == OnFailure::GiveUp {
            return false;
        }
        self.scan.start(&mut self.assignment, context, rotation);
        for web in wanting.ordinary.iter().filter(is_scanned) {
            all_fit &= self.scan.place(&self.assignment, context, web.unit as usize, web.life);
            if !all_fit && on_failure == OnFailure::GiveUp {
                return false;
            }
        }
        all_fit
    }
}
