//! Finds registers for an operand, and moves values in and out of them.
//!
//! What is needed latest gives way (Belady's rule), reckoned for all the registers of a tuple together.

use std::ops::Range;

use wavesmith_isa::Operand;
use wavesmith_mir::abi::is_preserved;
use wavesmith_mir::{Bank, Inst, Opd};

use super::state::{NOWHERE, Offer, Walk};
use crate::colour::Home;
use crate::register::number;
use crate::spill::slot::Slot;
use crate::spill::survey::{NONE, first_of};

// A cost is the loads and stores that an eviction needs, divided by the distance to the next use.
/// Of an empty register that some web will want later.
const PROMISE_COST: f32 = 0.0005;
/// Of the register that the unit is in already.
const ALREADY_THERE: f32 = -1.0;
/// A load takes its neighbours along if they are read within this many instructions of it.
const NEARBY: u32 = 64;
/// One in this many registers is remembered as cheap to take.
const SHORTLIST_SHARE: usize = 16;
/// How far past the end a use in a later block is taken to be.
const BEYOND_BLOCK: u32 = 64;
const WIDEST_LOAD: usize = 4;
/// What gives way to an early load has to be needed at least this much later.
const PREFETCH_MARGIN: u32 = 24;

impl Walk<'_> {
    #[inline]
    pub(super) fn assign(&mut self, unit: usize, register: usize, is_dirty: bool) {
        self.unassign(unit);
        if let Some(dead) = self.state.columns.get_mut(self.state.file.holds[register] as usize) {
            dead.register = NOWHERE;
        }
        self.state.file.put(register, unit as u32);
        let column = &mut self.state.columns[unit];
        column.register = register as u16;
        column.is_dirty = is_dirty;
    }

    #[inline]
    pub(super) fn unassign(&mut self, unit: usize) {
        let column = &mut self.state.columns[unit];
        column.is_dirty = false;
        let register = std::mem::replace(&mut column.register, NOWHERE);
        if register != NOWHERE {
            let file = &mut self.state.file;
            let register = usize::from(register);
            file.put(register, NONE);
            file.promised.set(register, file.promised_until[register] > self.state.position);
        }
    }

    /// The first register of an operand whose units lie side by side as they should.
    #[inline]
    pub(super) fn in_place(&self, opd: Opd) -> Option<usize> {
        let first = self.state.columns[opd.first()].register;
        if opd.len() == 1 {
            return (first != NOWHERE).then_some(usize::from(first));
        }
        let columns = &self.state.columns[opd.range()];
        (first != NOWHERE
            && u32::from(first).is_multiple_of(self.bank.alignment(opd.len(), self.target))
            && columns.iter().zip(first..).all(|(column, register)| column.register == register))
        .then_some(usize::from(first))
    }

    fn slot(&mut self, unit: usize) -> Slot {
        let first = first_of(self.units, unit);
        let position = self.state.position;
        let has_home = self.home(unit).is_some();
        let web = &mut self.survey.webs[first];
        if web.slot == Slot::None || has_home && web.slot_until <= self.span.start {
            // A web with a home is back there when the block ends.
            let end = if has_home { self.span.end } else { web.end };
            let start = if web.is_global && !has_home { web.start } else { position };
            web.slot = self.slots.take(u32::from(self.units[first].len), start, end, self.frame);
            web.slot_until = end;
        }
        web.slot
    }

    /// Brings the slot up to date with those of the units, all of one web, that are live.
    pub(super) fn store(&mut self, units: Range<usize>) {
        let mut unit = units.start;
        while unit < units.end {
            let columns = &mut self.state.columns[unit..units.end];
            let first = columns[0].register;
            let len = (columns.iter().zip(first..=NOWHERE))
                .take_while(|(column, register)| {
                    column.is_dirty && column.next_use != NONE && column.register == *register
                })
                .count();
            columns[..len].iter_mut().for_each(|column| column.is_dirty = false);
            self.state.file.changed.add(usize::from(first)..usize::from(first) + len);
            if len > 0 && self.web(unit).constant == NONE {
                let slot = self.slot(unit);
                let registers = self.physical(usize::from(first), len);
                self.out.push(slot.store(u32::from(self.units[unit].offset), registers));
            }
            unit += len.max(1);
        }
    }

    /// Sends a unit to its slot, with those of its web that are next needed with it.
    fn evict(&mut self, unit: usize) {
        let first = first_of(self.units, unit);
        let own = self.state.columns[unit];
        let goes = |other: &usize| {
            let column = &self.state.columns[*other];
            column.register != NOWHERE
                && column.next_use.abs_diff(own.next_use) <= WIDEST_LOAD as u32 * 2
                && !self.state.file.locked.contains(usize::from(column.register))
        };
        let start = unit - (first..unit).rev().take_while(goes).count();
        let end = unit + 1 + (unit + 1..first + usize::from(self.units[first].len)).take_while(goes).count();
        self.store(start..end);
        (start..end).for_each(|unit| self.unassign(unit));
        if self.home(unit).is_some() {
            self.state.displaced.extend(start as u32..end as u32);
        }
    }

    fn shift(&mut self, unit: usize, register: usize) {
        let old = self.state.columns[unit];
        self.out.push(Inst::copy(self.physical(register, 1), self.physical(usize::from(old.register), 1)));
        self.assign(unit, register, old.is_dirty);
    }

    /// Empties a register, by a move to the spare register if that is cheaper than a load.
    fn vacate(&mut self, register: usize, spare: Option<usize>) {
        let unit = self.state.file.holds[register] as usize;
        let Some(column) = self.state.columns.get(unit) else { return };
        let stays =
            column.next_use < self.span.end && self.web(unit).constant == NONE && self.home(unit).is_none();
        match spare {
            Some(spare) if stays && self.units[unit].len == 1 => self.shift(unit, spare),
            _ => self.evict(unit),
        }
    }

    /// Empties a home of any value whose home it is not.
    pub(super) fn clear_home(&mut self, register: usize) {
        let unit = self.state.file.holds[register];
        if unit != NONE && self.home(unit as usize).is_none() {
            self.vacate(register, self.state.file.spares().last());
        }
    }

    pub(super) fn save_from_call(&mut self, register: usize) {
        let unit = self.state.file.holds[register];
        if unit != NONE && self.home(unit as usize).is_none() {
            let spare = self.state.file.spares().iter().find(|&other| is_preserved(self.bank, other));
            self.vacate(register, spare);
        }
    }

    /// Puts the units, all of one web, in the registers from `first` on.
    pub(super) fn gather(&mut self, units: Range<usize>, first: usize) {
        let wanted = units.clone().zip(first..);
        self.state.file.locked.add(first..first + units.len());
        for (unit, register) in wanted.clone() {
            if self.state.file.holds[register] != unit as u32 {
                self.vacate(register, self.state.file.spares().last());
            }
        }
        let mut loaded_to = 0;
        for (unit, register) in wanted {
            match self.state.columns[unit].register {
                _ if unit < loaded_to => {}
                NOWHERE => {
                    let missing = self.state.columns[unit..units.end]
                        .iter()
                        .take_while(|next| next.register == NOWHERE);
                    loaded_to = unit + missing.count();
                    self.load(unit..loaded_to, register);
                }
                own if usize::from(own) != register => self.shift(unit, register),
                _ => {}
            }
        }
    }

    fn load(&mut self, units: Range<usize>, first: usize) {
        let registers = self.physical(first, units.len());
        match self.survey.constants.get(self.web(units.start).constant as usize) {
            Some(&constant) => self.emit(Inst { dst: [registers, Opd::NONE], ..constant }, &constant),
            None => {
                let slot = self.slot(units.start);
                self.out.push(slot.load(u32::from(self.units[units.start].offset), registers));
            }
        }
        units.zip(first..).for_each(|(unit, register)| self.assign(unit, register, false));
    }

    /// What it costs to give `register` to `unit`. Nothing that is needed by `horizon` may give way.
    #[inline(always)]
    fn cost(&self, register: usize, unit: usize, horizon: u32) -> f32 {
        let file = &self.state.file;
        let position = self.state.position;
        let held = file.holds[register] as usize;
        let is_barred = file.locked.contains(register) || !file.usable.contains(register);
        let Some(column) = self.state.columns.get(held) else {
            if is_barred {
                return f32::INFINITY;
            }
            let is_promised = file.promised.contains(register) && file.promised_until[register] > position;
            return if is_promised { PROMISE_COST } else { 0.0 };
        };
        if held == unit {
            return ALREADY_THERE;
        }
        let web = self.web(held);
        if is_barred || column.next_use <= horizon || web.home == Home::Required {
            return f32::INFINITY;
        }
        let has_home = self.home(held).is_some();
        let transfers = if column.next_use >= self.span.end && !has_home {
            // It would be stored anyway, and this block does not read it again.
            0.001
        } else if web.constant != NONE {
            // Rematerialising it is one move.
            0.25
        } else if column.is_dirty && (has_home || !web.is_global) {
            2.0
        } else {
            1.0
        };
        transfers / (column.next_use.min(self.span.end + BEYOND_BLOCK).saturating_sub(position) + 1) as f32
    }

    /// The cheapest registers for the units, which may be what some of them already have.
    fn choose(&mut self, units: Range<usize>, horizon: u32) -> Option<usize> {
        let len = units.len();
        let step = self.bank.alignment(len as u32, self.target) as usize;
        let stride = step.max(1 << len.ilog2().min(3));
        // The sum only grows, unless some of the units are in registers already.
        let has_registers = self.state.columns[units.clone()].iter().any(|column| column.register != NOWHERE);
        let price_below = |first: usize, bound: f32| {
            let mut cost = 0.0;
            for (unit, at) in units.clone().zip(first..) {
                cost += self.cost(at, unit, horizon);
                if cost >= bound && (!has_registers || cost.is_infinite()) {
                    return None;
                }
            }
            (cost < bound).then_some(Offer { cost, register: first })
        };
        // Where the tuple would start if the first of its units that has a register kept it.
        let columns = &self.state.columns[units.clone()];
        let anchor = (columns.iter().position(|column| column.register != NOWHERE))
            .and_then(|index| usize::from(columns[index].register).checked_sub(index))
            .filter(|&first| first % step == 0 && first + len <= self.state.file.holds.len());
        if let Some(offer) = anchor.and_then(|first| price_below(first, 0.0)) {
            return Some(offer.register);
        }
        if let Some(first) = self.state.file.find_spare(len, stride) {
            return Some(first);
        } else if len == 1 {
            return self.choose_single(units.start, horizon);
        }
        let cheapest = |stride: usize| {
            let places = (0..(self.state.file.subset(&self.state.file.usable).last()? + 2)
                .saturating_sub(len))
                .step_by(stride);
            let cheaper = |best: Option<Offer>, first| {
                price_below(first, best.map_or(f32::INFINITY, |best| best.cost)).or(best)
            };
            places.fold(None, cheaper).map(|offer| offer.register)
        };
        cheapest(stride).or_else(|| (horizon == 0 && stride > step).then(|| cheapest(step))?)
    }

    /// One look at all the registers serves for several choices.
    fn choose_single(&mut self, unit: usize, horizon: u32) -> Option<usize> {
        let vacant = self.state.file.vacant();
        if let Some(register) = vacant.iter().min_by_key(|&register| self.state.file.promised_until[register])
        {
            return Some(register);
        }
        let mut shortlist = std::mem::take(&mut self.state.shortlist);
        let is_still_cheap = |offer: &Offer| self.cost(offer.register, unit, horizon) <= 2.0 * offer.cost;
        let mut chosen = std::iter::from_fn(|| shortlist.pop()).find(is_still_cheap);
        if chosen.is_none() {
            let offer = |register| Offer { cost: self.cost(register, unit, horizon), register };
            shortlist
                .extend(self.state.file.occupied.iter().map(offer).filter(|offer| offer.cost.is_finite()));
            let order = |offer: &Offer| (offer.cost.to_bits(), offer.register);
            let len = shortlist.len().div_ceil(SHORTLIST_SHARE);
            if len < shortlist.len() {
                shortlist.select_nth_unstable_by_key(len, order);
            }
            shortlist.truncate(len);
            shortlist.sort_unstable_by_key(|offer| std::cmp::Reverse(order(offer)));
            chosen = shortlist.pop();
        }
        self.state.shortlist = shortlist;
        chosen.map(|offer| offer.register)
    }

    /// The units of an operand, with any neighbours that one load can bring along.
    fn widened(&self, opd: Opd) -> Range<usize> {
        let first = first_of(self.units, opd.first());
        let columns = &self.state.columns;
        let group = opd.first() - (opd.first() - first) % WIDEST_LOAD;
        let group = group..(group + WIDEST_LOAD).min(first + usize::from(self.units[first].len));
        let soon = (columns[opd.first()].next_use + NEARBY).min(self.span.end);
        let are_wanted =
            columns[group.clone()].iter().all(|column| column.register == NOWHERE && column.next_use < soon);
        let is_worth_it = opd.range().end <= group.end && matches!(self.web(first).slot, Slot::Frame(_));
        if are_wanted && is_worth_it { group } else { opd.range() }
    }

    /// Gets an operand into registers, and returns the first. `used_at` is 0 unless it is fetched early.
    pub(super) fn fetch(&mut self, opd: Opd, used_at: u32) -> Option<usize> {
        if let Some(register) = self.in_place(opd) {
            return Some(register);
        }
        let horizon = if used_at == 0 { 0 } else { used_at + PREFETCH_MARGIN };
        let wide = self.widened(opd);
        let (units, first) = match self.home(wide.start) {
            Some(home) => {
                let is_free =
                    wide.clone().zip(home..).all(|(unit, at)| self.cost(at, unit, horizon).is_finite());
                (wide, is_free.then_some(home)?)
            }
            None => match self.choose(wide.clone(), horizon) {
                Some(first) => (wide, first),
                None => (opd.range(), self.choose(opd.range(), horizon)?),
            },
        };
        self.gather(units.clone(), first);
        Some(first + opd.first() - units.start)
    }

    /// Empties registers for a result. The rest of its web is expected beside it, and `hint` is preferred.
    pub(super) fn make_room_for_result(&mut self, opd: Opd, hint: Opd) -> Option<usize> {
        opd.range().for_each(|unit| self.unassign(unit));
        let own = self.units[opd.first()];
        let len = opd.len() as usize;
        let first = first_of(self.units, opd.first());
        let vacant = self.state.file.vacant();
        let is_vacant = |start: &usize| {
            let is_aligned = (*start as u32).is_multiple_of(self.bank.alignment(opd.len(), self.target));
            is_aligned && (*start..start + len).all(|register| vacant.contains(register))
        };
        let vcc = usize::from(Operand::VCC_LO);
        let file = &self.state.file;
        if own.is_mask
            && usize::from(own.len) == len
            && (vcc..vcc + len).all(|at| {
                !file.occupied.contains(at) && !file.locked.contains(at) && !file.promised.contains(at)
            })
            && self.survey.webs[first].end < self.state.position + NEARBY / 4
        {
            return Some(vcc);
        }
        let hinted = (hint.is_register() && !hint.is_virtual() && Bank::of_code(hint.code()) == self.bank)
            .then_some(number(hint.code()))
            .filter(|&register| {
                usize::from(own.len) == len && is_vacant(&register) && !file.promised.contains(register)
            });
        if hinted.is_some() {
            return hinted;
        }
        let whole = first..first + usize::from(own.len);
        let register = match self.choose(whole.clone(), 0) {
            Some(base) => {
                let until = self.survey.webs[first].end.min(self.span.end);
                if whole.len() > len {
                    (base..base + whole.len()).for_each(|at| self.state.file.promise(at, until));
                }
                base + usize::from(own.offset)
            }
            None => self.choose(opd.range(), 0)?,
        };
        self.state.file.locked.add(register..register + len);
        (register..register + len).for_each(|at| self.vacate(at, self.state.file.spares().last()));
        Some(register)
    }
}
