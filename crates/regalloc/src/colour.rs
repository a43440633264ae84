//! Gives each web its registers.
//!
//! Every register has a sorted list of the stretches in which it is taken. Fixed tuples come first,
//! then the webs that would like to share their registers, then tuples and webs with holes in one of two
//! [`Order`]s, each in the first place that fits. The remaining values are single stretches in single
//! registers, most of any function, and one sweep in program order places those.

use wavesmith_isa::{Operand, Target};

use super::Environment;
use super::webs::{NONE, NORMAL, STEP, Webs};
use crate::Estimate;
use wavesmith_mir::abi::{RETURN_ADDRESS, is_preserved};
use wavesmith_mir::{Bank, Code, Unit};

const REGISTERS: usize = 256;
pub const UNSET: u16 = u16::MAX;
/// A mask that lives longer than this leaves `vcc` to others.
const VCC_REACH: u32 = 24 * STEP;
/// Registers beyond the peak that the sweep rotates through, so that neighbours do not depend on each
/// other through reuse.
const ELBOW_ROOM: u32 = 12;
const LONG_LIFE: u32 = 48 * STEP;

#[derive(Clone, Copy, Default)]
struct Stretch {
    start: u32,
    end: u32,
}

#[derive(Clone, Copy)]
struct Web {
    first: u32,
    start: u32,
    /// For how many positions its busiest column lives.
    length: u32,
    /// One register for one stretch.
    is_simple: bool,
    follows_fixed: bool,
    crosses_call: bool,
    goes_first: bool,
}

/// Whether a web has registers of its own, in a bank that spills.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Home {
    Outside,
    Wanted,
    Required,
}

#[derive(Clone, Copy, PartialEq)]
enum Order {
    /// Packs tightest where tuples dominate.
    WidestFirst,
    /// Keeps brief tuples from dirtying every register that a long-lived value could have had. Tuples
    /// grow from the bottom and single registers from the top, so that the space between stays whole.
    LongestFirst,
}

pub struct Colours {
    taken: Vec<Vec<Stretch>>,
    /// The stretch that last refused or took each register; it usually refuses the next web too.
    recent: [Stretch; REGISTERS],
    /// For the sweep: when each register becomes free, and its next stretch.
    free_from: [u32; REGISTERS],
    next_taken: [u32; REGISTERS],
    cursors: [u32; REGISTERS],
    webs: [Vec<Web>; 3],
    /// The first units of webs, by their rank and start, and of the sweep's by their start.
    ranked: Vec<(u64, u32)>,
    singles: Vec<u64>,
    /// How many webs have found no place.
    homeless: usize,
    whole_wave: Vec<usize>,
    order: Order,
    bank: Bank,
    limit: usize,
    top: usize,
}

impl Default for Colours {
    fn default() -> Self {
        Self {
            taken: vec![Vec::new(); REGISTERS],
            recent: [Stretch::default(); REGISTERS],
            free_from: [0; REGISTERS],
            next_taken: [0; REGISTERS],
            cursors: [0; REGISTERS],
            webs: Default::default(),
            ranked: Vec::new(),
            singles: Vec::new(),
            homeless: 0,
            whole_wave: Vec::new(),
            order: Order::WidestFirst,
            bank: Bank::Scalar,
            limit: 0,
            top: 0,
        }
    }
}

struct Context<'a> {
    code: &'a Code,
    webs: &'a Webs,
    target: &'a Target,
    registers: &'a mut [u16],
}

impl Context<'_> {
    /// The first register that the web would need for one of its columns to get its wish.
    #[inline]
    fn wish(&self, first: usize, len: usize) -> Option<usize> {
        (0..len).filter(|&column| self.webs.hints[first + column] != NONE).find_map(|column| {
            let other = self.webs.representative(self.webs.hints[first + column] as usize);
            let code = self.registers[other];
            (code != UNSET && self.code.units[other].bank == self.code.units[first].bank)
                .then(|| usize::from(code & 255).checked_sub(column))?
        })
    }
}

impl Colours {
    pub fn has_webs(&self, bank: Bank) -> bool {
        !self.webs[bank as usize].is_empty()
    }

    /// Tries both orders with the registers that cost no wave, and then with a wave's worth more at a time.
    pub fn run(
        &mut self,
        code: &Code,
        webs: &Webs,
        environment: Environment<'_>,
        bank: Bank,
        estimate: Estimate,
        registers: &mut [u16],
    ) -> bool {
        let mut context = Context { code, webs, target: environment.target, registers };
        let all = std::mem::take(&mut self.webs[bank as usize]);
        let limit = environment.limit(code, bank);
        let budget = if bank == Bank::Vector { estimate.vgpr_budget.min(limit) } else { limit };
        let has_room = |&top: &u32| bank == Bank::Vector && top <= budget && !environment.has_stack;
        let roomy = Some(estimate.peak[1] as u32 + ELBOW_ROOM).filter(has_room);
        let more = |&(registers, step): &(u32, u32)| {
            let waves = environment.target.occupancy_with_vgprs(registers + 1);
            let next = if step < 3 { environment.target.max_vgprs_for_occupancy(waves) } else { limit };
            (registers < limit).then(|| (next.clamp(registers + 1, limit), step + 1))
        };
        let fits = std::iter::successors(Some((budget, 1)), more).any(|(registers, _)| {
            [Order::WidestFirst, Order::LongestFirst].into_iter().any(|order| {
                self.reset(bank, registers as usize, order, &context, environment);
                self.place_all(&mut context, &all, roomy, true)
            })
        });
        self.webs[bank as usize] = all;
        fits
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
        let units = code.units.iter().zip(&mut *registers);
        units.filter(|(unit, _)| unit.bank == bank).for_each(|(_, register)| *register = UNSET);
        let wanting: Vec<Web> = (self.webs[bank as usize].iter())
            .filter(|web| home(web.first as usize) != Home::Outside)
            .map(|web| Web { goes_first: home(web.first as usize) == Home::Required, ..*web })
            .collect();
        let mut context = Context { code, webs, target: environment.target, registers };
        self.reset(bank, limit as usize, Order::WidestFirst, &context, environment);
        self.place_all(&mut context, &wanting, None, false);
    }

    fn place_all(
        &mut self,
        context: &mut Context<'_>,
        webs: &[Web],
        roomy: Option<u32>,
        gives_up: bool,
    ) -> bool {
        self.arrange(context, webs);
        let ranked = std::mem::take(&mut self.ranked);
        let singles = std::mem::take(&mut self.singles);
        if ranked.iter().all(|&(_, first)| self.place(context, first as usize) || !gives_up) {
            self.sweep(context, &singles, roomy, gives_up);
        } else {
            self.homeless += 1;
        }
        self.ranked = ranked;
        self.singles = singles;
        self.homeless == 0
    }

    pub fn collect(&mut self, code: &Code, webs: &Webs) {
        self.webs.iter_mut().for_each(Vec::clear);
        let mut first = 0;
        while let Some(unit) = code.units.get(first) {
            let mut web = Web {
                first: first as u32,
                start: u32::MAX,
                length: 0,
                is_simple: unit.len == 1,
                follows_fixed: false,
                crosses_call: false,
                goes_first: unit.is_whole_wave,
            };
            for column in first..first + usize::from(unit.len) {
                let mut length = 0;
                for segment in webs.segments(column) {
                    web.is_simple &= length == 0;
                    web.crosses_call |= webs.crosses_call(segment.start, segment.end);
                    web.start = web.start.min(segment.start);
                    length = length + (segment.end - segment.start).max(1);
                }
                web.length = web.length.max(length);
                web.follows_fixed |= code
                    .units
                    .get(webs.hints[column] as usize)
                    .is_some_and(|other| other.fixed != Unit::FREE);
            }
            if web.length > 0 {
                self.webs[unit.bank as usize].push(web);
            }
            first += usize::from(unit.len);
        }
    }

    /// Ranks the webs that are placed one by one, and leaves the others to the sweep.
    fn arrange(&mut self, context: &mut Context<'_>, webs: &[Web]) {
        self.ranked.clear();
        self.singles.clear();
        for web in webs {
            let unit = context.code.units[web.first as usize];
            context.registers[web.first as usize..][..usize::from(unit.len)].fill(UNSET);
            let rank = match self.order {
                _ if unit.fixed != Unit::FREE => 0,
                _ if web.goes_first => 1,
                // Only half of the registers will do for these.
                _ if web.crosses_call => 34 - u32::from(unit.len),
                _ if web.follows_fixed => 34,
                Order::WidestFirst if !web.is_simple => 96 - u32::from(unit.len),
                Order::LongestFirst if !web.is_simple || web.length > LONG_LIFE => {
                    96 - (u64::from(web.length) * u64::from(unit.len).pow(2)).ilog2().min(62)
                }
                _ => {
                    self.singles.push(u64::from(web.start) << 32 | u64::from(web.first));
                    continue;
                }
            };
            self.ranked.push((u64::from(rank) << 32 | u64::from(web.start), web.first));
        }
        self.ranked.sort_unstable();
        self.singles.sort_unstable();
    }

    fn reset(
        &mut self,
        bank: Bank,
        limit: usize,
        order: Order,
        context: &Context<'_>,
        environment: Environment<'_>,
    ) {
        self.homeless = 0;
        self.whole_wave.clear();
        self.taken.iter_mut().for_each(Vec::clear);
        self.recent.fill(Stretch::default());
        self.bank = bank;
        self.limit = limit;
        self.order = order;
        self.top = 0;
        if bank == Bank::Scalar {
            let reserved = environment.reserved_sgprs;
            for register in (0..128).filter(|register| reserved >> register & 1 != 0) {
                self.taken[register].push(Stretch { start: 0, end: u32::MAX });
            }
            let linked = usize::from(RETURN_ADDRESS.code);
            for list in &mut self.taken[linked..linked + 2] {
                list.extend(
                    context
                        .webs
                        .calls
                        .iter()
                        .map(|&call| Stretch { start: call - 1, end: call + STEP - NORMAL }),
                );
            }
        }
    }

    #[inline]
    fn is_free(&mut self, context: &Context<'_>, register: usize, column: usize) -> bool {
        context.webs.segments(column).all(|segment| {
            let recent = self.recent[register];
            if recent.start < segment.end && segment.start < recent.end {
                return false;
            }
            let list = &self.taken[register];
            let blocker = list
                .get(list.partition_point(|stretch| stretch.end <= segment.start))
                .filter(|stretch| stretch.start < segment.end);
            self.recent[register] = *blocker.unwrap_or(&recent);
            blocker.is_none()
                && (is_preserved(self.bank, register)
                    || !context.webs.crosses_call(segment.start, segment.end))
        })
    }

    /// Whole-wave webs are placed early, and after them their registers are taken for good.
    #[inline]
    fn seal_whole_wave(&mut self) {
        while let Some(register) = self.whole_wave.pop() {
            self.taken[register] = vec![Stretch { start: 0, end: u32::MAX }];
        }
    }

    fn is_vcc(&self, register: usize, len: usize, target: &Target) -> bool {
        self.bank == Bank::Scalar
            && register == usize::from(Operand::VCC_LO)
            && len == usize::from(target.mask_len())
    }

    fn place(&mut self, context: &mut Context<'_>, first: usize) -> bool {
        let unit = context.code.units[first];
        let len = usize::from(unit.len);
        let vcc = usize::from(Operand::VCC_LO);
        let step = self.bank.alignment(len as u32, context.target) as usize;
        let is_brief = || {
            context.webs.segments(first).map(|segment| segment.end - segment.start).sum::<u32>() <= VCC_REACH
        };
        let preferred = [context.wish(first, len), (unit.is_mask && is_brief()).then_some(vcc)];
        let limit = self.limit;
        let has_vcc = self.is_vcc(vcc, len, context.target);
        let is_allowed = |&register: &usize| {
            register % step == 0 && (register + len <= limit || has_vcc && register == vcc)
        };
        let is_tidy = self.order == Order::LongestFirst;
        let from_top = is_tidy && len == 1;
        let stride = if is_tidy || len >= 8 { step.max(1 << len.ilog2().min(3)) } else { step };
        let places = (limit + stride).saturating_sub(len) / stride;
        let mut candidates = preferred
            .into_iter()
            .flatten()
            .filter(is_allowed)
            .chain((0..places).map(|index| if from_top { limit - 1 - index } else { index * stride }));
        if !unit.is_whole_wave {
            self.seal_whole_wave();
        }
        let chosen = match unit.fixed {
            Unit::FREE if unit.is_whole_wave => candidates.find(|&register| {
                let is_own = |this: &Self, register: usize| {
                    this.taken[register].is_empty() || this.whole_wave.contains(&register)
                };
                (0..len).all(|column| {
                    is_own(self, register + column)
                        && self.is_free(context, register + column, first + column)
                })
            }),
            Unit::FREE => candidates.find(|&register| {
                (0..len).all(|column| self.is_free(context, register + column, first + column))
            }),
            code => Some(usize::from(code & 255)),
        };
        let Some(register) = chosen else { return false };
        self.whole_wave.extend((register..register + len).filter(|_| unit.is_whole_wave));
        for column in 0..len {
            context.registers[first + column] = self.bank.first_code() + (register + column) as u16;
            let list = &mut self.taken[register + column];
            for segment in context.webs.segments(first + column).filter(|segment| segment.start < segment.end)
            {
                let stretch = Stretch { start: segment.start, end: segment.end };
                match list.partition_point(|other| other.start <= stretch.start) {
                    at @ 1.. if list[at - 1].end >= stretch.start => {
                        list[at - 1].end = list[at - 1].end.max(stretch.end)
                    }
                    at => list.insert(at, stretch),
                }
                self.recent[register + column] = stretch;
            }
        }
        if register + len <= limit {
            self.top = self.top.max(register + len);
        }
        true
    }

    /// Whether the sweep can give `register` to a value; it only ever moves forward.
    #[inline]
    fn admits(&mut self, register: usize, start: u32, end: u32) -> bool {
        while self.next_taken[register] <= start {
            let list = &self.taken[register];
            self.free_from[register] =
                self.free_from[register].max(list[self.cursors[register] as usize].end);
            self.cursors[register] += 1;
            self.next_taken[register] =
                list.get(self.cursors[register] as usize).map_or(u32::MAX, |next| next.start);
        }
        self.free_from[register] <= start && end <= self.next_taken[register]
    }

    /// With `roomy` registers to spare it rotates through them; otherwise it takes the tightest gap.
    fn sweep(&mut self, context: &mut Context<'_>, singles: &[u64], roomy: Option<u32>, gives_up: bool) {
        self.seal_whole_wave();
        self.free_from.fill(0);
        self.cursors.fill(0);
        for (next, list) in self.next_taken.iter_mut().zip(&self.taken) {
            *next = list.first().map_or(u32::MAX, |stretch| stretch.start);
        }
        self.top = self.top.max(roomy.unwrap_or(0) as usize);
        let vcc = usize::from(Operand::VCC_LO);
        let bank = self.bank;
        let mut rotor = 0;
        let has_vcc = self.is_vcc(vcc, 1, context.target);
        for &key in singles {
            let unit = key as u32 as usize;
            let &super::webs::Segment { start, end, .. } =
                context.webs.segments(unit).next().expect("it has one segment");
            let top = self.top;
            let limit = self.limit;
            let mut admits = |register: usize| self.admits(register, start, end);
            let wants_vcc = has_vcc && context.code.units[unit].is_mask && end - start <= VCC_REACH;
            let mut chosen =
                [context.wish(unit, 1).filter(|&register| register < top), wants_vcc.then_some(vcc)]
                    .into_iter()
                    .flatten()
                    .find(|&register| admits(register));
            if chosen.is_none() && (roomy.is_some() || bank == Bank::Scalar) {
                chosen = (rotor..top).chain(0..rotor).find(|&register| admits(register));
                rotor = chosen.map_or(rotor, |register| register + 1);
            } else if chosen.is_none() {
                let mut tightest = u32::MAX;
                for register in (rotor..top).chain(0..rotor) {
                    if self.free_from[register] <= start
                        && self.admits(register, start, end)
                        && (chosen.is_none() || self.next_taken[register] < tightest)
                    {
                        chosen = Some(register);
                        tightest = self.next_taken[register];
                    }
                }
                rotor = chosen.map_or(rotor, |register| register + 1);
            }
            let fresh = |this: &mut Self| (top..limit).find(|&register| this.admits(register, start, end));
            let Some(register) = chosen.or_else(|| fresh(self)) else {
                self.homeless += 1;
                if gives_up {
                    return;
                }
                continue;
            };
            self.free_from[register] = end;
            self.top = if register < limit { top.max(register + 1) } else { top };
            context.registers[unit] = bank.first_code() + register as u16;
        }
    }
}
