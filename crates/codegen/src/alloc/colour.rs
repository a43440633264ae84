//! Gives each web its registers.
//!
//! Every register has a sorted list of the stretches in which it is taken. Fixed tuples come first,
//! then the webs that would like to share their registers, then tuples from the longest down and webs
//! with holes, each in the lowest place that fits. The remaining values are single stretches in single
//! registers, most of any function, and one sweep in program order places those.

use wavesmith_isa::{Operand, Target};

use super::webs::{NONE, NORMAL, STEP, Webs};
use super::{BANKS, Environment, alignment};
use crate::abi::{RETURN_ADDRESS, is_preserved};
use crate::mir::{Bank, Code, Unit, refill};
use crate::schedule::Outcome;

const REGISTERS: usize = 256;
const UNSET: u16 = u16::MAX;
/// A mask that lives longer than this leaves `vcc` to others.
const VCC_REACH: u32 = 24 * STEP;
/// Registers beyond the peak that the sweep rotates through, so that neighbours do not depend on each
/// other through reuse.
const ELBOW_ROOM: u32 = 12;

#[derive(Clone, Copy, Default)]
struct Stretch {
    start: u32,
    end: u32,
}

pub struct Colours {
    taken: Vec<Vec<Stretch>>,
    /// The stretch that last refused or took each register; it usually refuses the next web too.
    recent: [Stretch; REGISTERS],
    /// For the sweep: when each register becomes free, and its next stretch.
    free_from: [u32; REGISTERS],
    next_taken: [u32; REGISTERS],
    cursors: [u32; REGISTERS],
    /// Webs, by rank and start in the high bits.
    tuples: [Vec<(u64, u32)>; 3],
    singles: [Vec<u64>; 3],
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
            tuples: Default::default(),
            singles: Default::default(),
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
    fn crosses_call(&self, start: u32, end: u32) -> bool {
        let calls = &self.webs.calls;
        calls.get(calls.partition_point(|&call| call <= start)).is_some_and(|&call| call < end)
    }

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
    pub fn run(
        &mut self,
        code: &Code,
        webs: &Webs,
        environment: Environment<'_>,
        outcome: Outcome,
        registers: &mut Vec<u16>,
    ) -> Result<(), Bank> {
        refill(registers, code.units.len(), UNSET);
        self.collect(code, webs);
        let mut context = Context { code, webs, target: environment.target, registers };
        for bank in BANKS {
            let (tuples, singles) = (
                std::mem::take(&mut self.tuples[bank as usize]),
                std::mem::take(&mut self.singles[bank as usize]),
            );
            let mut fits = true;
            if !tuples.is_empty() || !singles.is_empty() {
                self.reset(bank, &context, environment);
                let peak = outcome.peak[usize::from(bank != Bank::Scalar)] as u32;
                let roomy = Some(peak + ELBOW_ROOM)
                    .filter(|&top| bank == Bank::Vector && top <= outcome.vgpr_budget.min(self.limit as u32));
                fits = tuples.iter().all(|&(_, first)| self.place(&mut context, first as usize))
                    && self.sweep(&mut context, &singles, roomy);
            }
            (self.tuples[bank as usize], self.singles[bank as usize]) = (tuples, singles);
            if !fits {
                return Err(bank);
            }
        }
        for unit in 0..registers.len() {
            registers[unit] = registers[webs.representative(unit)];
        }
        Ok(())
    }

    fn collect(&mut self, code: &Code, webs: &Webs) {
        self.tuples.iter_mut().for_each(Vec::clear);
        self.singles.iter_mut().for_each(Vec::clear);
        let mut first = 0;
        while let Some(unit) = code.units.get(first) {
            let columns = first..first + usize::from(unit.len);
            if let Some(start) = columns
                .clone()
                .filter_map(|column| webs.segments(column).next())
                .map(|segment| segment.start)
                .min()
            {
                let follows_fixed = |column: usize| {
                    code.units.get(webs.hints[column] as usize).is_some_and(|other| other.fixed != Unit::FREE)
                };
                let rank = if unit.fixed != Unit::FREE {
                    0
                } else if columns.clone().any(follows_fixed) {
                    1
                } else if unit.len > 1 || webs.segments(first).nth(1).is_some() {
                    64 - u64::from(unit.len)
                } else {
                    self.singles[unit.bank as usize].push(u64::from(start) << 32 | first as u64);
                    first = columns.end;
                    continue;
                };
                self.tuples[unit.bank as usize].push((rank << 32 | u64::from(start), first as u32));
            }
            first = columns.end;
        }
        self.tuples.iter_mut().for_each(|list| list.sort_unstable());
        self.singles.iter_mut().for_each(|list| list.sort_unstable());
    }

    fn reset(&mut self, bank: Bank, context: &Context<'_>, environment: Environment<'_>) {
        self.taken.iter_mut().for_each(Vec::clear);
        self.recent.fill(Stretch::default());
        (self.bank, self.limit, self.top) = (bank, environment.limit(context.code, bank) as usize, 0);
        if bank == Bank::Scalar {
            let reserved = environment.reserved_sgprs(context.code);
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
                && (is_preserved(self.bank, register) || !context.crosses_call(segment.start, segment.end))
        })
    }

    fn is_vcc(&self, register: usize, len: usize, target: &Target) -> bool {
        self.bank == Bank::Scalar
            && register == usize::from(Operand::VCC_LO)
            && len == usize::from(target.mask_len())
    }

    fn place(&mut self, context: &mut Context<'_>, first: usize) -> bool {
        let unit = context.code.units[first];
        let (len, vcc) = (usize::from(unit.len), usize::from(Operand::VCC_LO));
        let step = alignment(context.target, self.bank, len as u32) as usize;
        let is_brief = || {
            context.webs.segments(first).map(|segment| segment.end - segment.start).sum::<u32>() <= VCC_REACH
        };
        let preferred = [context.wish(first, len), (unit.is_mask && is_brief()).then_some(vcc)];
        let (limit, has_vcc) = (self.limit, self.is_vcc(vcc, len, context.target));
        let is_allowed = |&register: &usize| {
            register % step == 0 && (register + len <= limit || has_vcc && register == vcc)
        };
        let mut candidates = preferred
            .into_iter()
            .flatten()
            .filter(is_allowed)
            .chain((0..(limit + 1).saturating_sub(len)).step_by(step));
        let chosen = match unit.fixed {
            Unit::FREE => candidates.find(|&register| {
                (0..len).all(|column| self.is_free(context, register + column, first + column))
            }),
            code => Some(usize::from(code & 255)),
        };
        let Some(register) = chosen else { return false };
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
    fn sweep(&mut self, context: &mut Context<'_>, singles: &[u64], roomy: Option<u32>) -> bool {
        self.free_from.fill(0);
        self.cursors.fill(0);
        for (next, list) in self.next_taken.iter_mut().zip(&self.taken) {
            *next = list.first().map_or(u32::MAX, |stretch| stretch.start);
        }
        self.top = self.top.max(roomy.unwrap_or(0) as usize);
        let (vcc, bank, mut rotor) = (usize::from(Operand::VCC_LO), self.bank, 0);
        let has_vcc = self.is_vcc(vcc, 1, context.target);
        for &key in singles {
            let unit = key as u32 as usize;
            let &super::webs::Segment { start, end, .. } =
                context.webs.segments(unit).next().expect("it has one segment");
            let must_survive = !context.webs.calls.is_empty() && context.crosses_call(start, end);
            let (top, limit) = (self.top, self.limit);
            let mut admits = |register: usize| {
                self.admits(register, start, end) && (!must_survive || is_preserved(bank, register))
            };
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
                        && (!must_survive || is_preserved(bank, register))
                        && (chosen.is_none() || self.next_taken[register] < tightest)
                    {
                        (chosen, tightest) = (Some(register), self.next_taken[register]);
                    }
                }
                rotor = chosen.map_or(rotor, |register| register + 1);
            }
            let fresh = |this: &mut Self| {
                (top..limit).find(|&register| {
                    this.admits(register, start, end) && (!must_survive || is_preserved(bank, register))
                })
            };
            let Some(register) = chosen.or_else(|| fresh(self)) else { return false };
            self.free_from[register] = end;
            self.top = if register < limit { top.max(register + 1) } else { top };
            context.registers[unit] = bank.first_code() + register as u16;
        }
        true
    }
}
