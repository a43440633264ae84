//! Rewrites one block, giving each operand registers as its instruction comes up.
//!
//! A web with registers of its own is in them or in its slot, and is back in them before the block ends
//! or `exec` changes. Any other value goes wherever there is room; `evict` makes that room. A *run* is an
//! instruction together with those that are glued to it.

use smallvec::SmallVec;
use wavesmith_isa::Feature;
use wavesmith_isa::op::{V_ACCVGPR_WRITE_B32, V_FMA_F32, V_MOV_B32};
use wavesmith_mir::abi::{RETURN_ADDRESS, is_preserved};
use wavesmith_mir::liveness::Liveness;
use wavesmith_mir::{Bank, Inst, Kind, Marks, Opd};

use super::state::{Column, Lookahead, NOWHERE, Prefetched, State, Walk};
use crate::colour::Home;
use crate::register::{Set, number};
use crate::spill::slot::Slot;
use crate::spill::survey::{NONE, SOURCES, first_of, operands, takes_agpr};

/// The position that stands for a use in some later block.
const LATER: u32 = u32::MAX / 2;
/// The most registers that are being loaded ahead of their use.
const MOST_PREFETCHED: u32 = 48;

fn issue_slots(inst: &Inst) -> u32 {
    if inst.kind == Kind::Matrix { 12 } else { 1 }
}

fn set_operand(inst: &mut Inst, slot: usize, opd: Opd) {
    if slot < SOURCES { inst.src[slot] = opd } else { inst.dst[slot - SOURCES] = opd }
}

impl Walk<'_> {
    /// Whether everything has to be at home before this.
    fn is_boundary(&self, inst: &Inst) -> bool {
        inst.kind == Kind::Branch || self.bank != Bank::Scalar && inst.writes_exec()
    }

    pub fn block(&mut self, insts: &[Inst], liveness: &Liveness, index: usize) -> Option<()> {
        self.enter_block(liveness, index);
        liveness.live_out(index.wrapping_sub(1)).compare(liveness.live_out(index), |unit, leaves| {
            self.state.columns[unit].next_use = if leaves { LATER } else { NONE };
        });
        self.find_next_uses(insts);
        self.state.position = self.span.start;
        self.state.ahead = Lookahead { position: self.span.start, distance: 0 };
        self.state.prefetched.clear();
        self.state.shortlist.clear();
        let mut has_branched = false;
        for run in insts.split_inclusive(|inst| !inst.has(Marks::GLUED)) {
            let is_boundary = !has_branched && run.iter().any(|inst| self.is_boundary(inst));
            has_branched |= run[run.len() - 1].kind == Kind::Branch;
            self.visit(run, is_boundary)?;
            self.state.position += run.len() as u32;
            if self.bank == Bank::Vector {
                self.prefetch(insts, run);
            }
        }
        if !has_branched {
            self.bring_home();
            self.write_back();
        }
        Some(())
    }

    /// Leaves in the registers just the units that are at home when the block starts. Those that only passed
    /// through the last block cost nothing.
    fn enter_block(&mut self, liveness: &Liveness, block: usize) {
        liveness.live_in(block.wrapping_sub(1)).compare(liveness.live_in(block), |unit, arrives| {
            let Some(home) = self.home(unit) else { return };
            let file = &mut self.state.file;
            if arrives || file.at_entry[home] == unit as u32 {
                file.at_entry[home] = if arrives { unit as u32 } else { NONE };
                file.changed.set(home, true);
            }
        });
        for register in self.state.file.changed_and_occupied().iter() {
            self.unassign(self.state.file.holds[register] as usize);
        }
        for register in self.state.file.changed.iter() {
            let unit = self.state.file.at_entry[register];
            if unit != NONE {
                self.assign(unit as usize, register, true);
            }
        }
        let file = &mut self.state.file;
        file.changed = Set::default();
        file.promised = Set::default();
        file.locked = Set::default();
    }

    fn find_next_uses(&mut self, insts: &[Inst]) {
        for (inst, position) in insts.iter().zip(self.span.start..self.span.end).rev() {
            for &opd in inst.dst.iter().rev() {
                if self.is_own(opd) {
                    self.replace_next_uses(opd, NONE);
                    if let Some(home) = self.home(opd.first()) {
                        (home..home + opd.len() as usize)
                            .for_each(|register| self.state.file.promise(register, position));
                    }
                }
            }
            for &opd in inst.src.iter().rev() {
                if self.is_own(opd) {
                    self.replace_next_uses(opd, position);
                }
            }
        }
    }

    #[inline(always)]
    fn replace_next_uses(&mut self, opd: Opd, next: u32) {
        let State { columns, next_uses, .. } = &mut *self.state;
        for unit in opd.range().rev() {
            next_uses.push(std::mem::replace(&mut columns[unit].next_use, next));
        }
    }

    /// Whether instruction `index` of the run reads a value of this bank that comes from before the run.
    #[inline]
    fn is_input(&self, run: &[Inst], index: usize, opd: Opd) -> bool {
        self.is_own(opd) && !run[..index].iter().flat_map(Inst::virtual_defs).any(|def| def.overlaps(opd))
    }

    fn visit(&mut self, run: &[Inst], is_boundary: bool) -> Option<()> {
        let is_call = run.iter().any(|inst| inst.kind == Kind::Call);
        let names_bank = |inst: &Inst| inst.dst.iter().chain(&inst.src).any(|&opd| self.is_own(opd));
        if !is_boundary && !is_call && !run.iter().any(names_bank) {
            run.iter().for_each(|inst| self.out.push(*inst));
            return Some(());
        }
        // A constant with no home is rematerialised where it is used.
        if let [inst] = run
            && self.is_own(inst.dst[0])
            && self.web(inst.dst[0].first()).constant != NONE
            && self.home(inst.dst[0].first()).is_none()
        {
            self.advance(run);
            return Some(());
        }
        if let [inst] = run
            && !is_boundary
            && !is_call
            && let Some(mut new) = self.lock_in_place(inst)
        {
            return self.finish(run, std::slice::from_mut(&mut new), false, false);
        }
        self.state.file.locked = Set::default();
        if is_boundary {
            self.bring_home();
        }
        let mut new = SmallVec::<[Inst; 4]>::from_slice(run);
        for inst in new.iter_mut().filter(|inst| run.len() == 1 || inst.kind == Kind::Matrix) {
            self.work_in_slots(inst);
        }
        self.claim_homes(run, &mut new, is_call);
        self.fetch_inputs(run, &mut new)?;
        self.finish(run, &mut new, is_boundary, is_call)
    }

    /// Does what `claim_homes` and `fetch_inputs` would, if that moves no value. So it is for most instructions.
    #[inline(always)]
    fn lock_in_place(&mut self, inst: &Inst) -> Option<Inst> {
        let mut new = *inst;
        self.state.file.locked = Set::default();
        for (slot, opd) in operands(inst).into_iter().enumerate() {
            if !self.is_own(opd) {
                continue;
            }
            if matches!(self.web(opd.first()).slot, Slot::Agpr(_)) {
                return None;
            }
            let len = opd.len() as usize;
            let has_guest = |register: usize| {
                let unit = self.state.file.holds[register];
                unit != NONE && self.home(unit as usize).is_none()
            };
            let register = match self.home(opd.first()) {
                None if slot < SOURCES => self.in_place(opd)?,
                None => continue,
                Some(home) if slot < SOURCES && self.in_place(opd) == Some(home) => home,
                Some(home) if slot >= SOURCES && !(home..home + len).any(has_guest) => home,
                Some(_) => return None,
            };
            self.state.file.locked.add(register..register + len);
            set_operand(&mut new, slot, self.physical(register, len));
        }
        Some(new)
    }

    /// Places the results of a run whose inputs are in registers, and emits it.
    #[inline(always)]
    fn finish(&mut self, run: &[Inst], new: &mut [Inst], is_boundary: bool, is_call: bool) -> Option<()> {
        self.advance(run);
        self.release_inputs(run, new);
        if is_boundary {
            self.write_back();
        }
        if is_call {
            for register in self.state.file.occupied.iter() {
                if !is_preserved(self.bank, register) {
                    self.save_from_call(register);
                }
            }
        }
        self.place_results(run, new)?;
        self.state.file.released = Set::default();
        for (old, new) in run.iter().zip(new) {
            self.emit(*new, old);
        }
        for inst in run {
            inst.for_each_defined_unit(|unit| {
                if self.state.columns[unit].next_use == NONE && self.units[unit].bank == self.bank {
                    self.unassign(unit);
                }
            });
        }
        Some(())
    }

    /// Names the AGPRs that hold operands, where the instruction can take them from there.
    fn work_in_slots(&mut self, inst: &mut Inst) {
        let old = *inst;
        for (slot, opd) in operands(&old).into_iter().enumerate() {
            if !self.is_own(opd)
                || !matches!(self.web(opd.first()).slot, Slot::Agpr(_))
                || !takes_agpr(&old, slot)
            {
                continue;
            }
            let web = *self.web(opd.first());
            let columns = &self.state.columns[opd.range()];
            let is_only_there = slot < SOURCES
                && web.home == Home::Outside
                && (slot != old.tied_slot() || slot == 0)
                && columns.iter().all(|column| column.register == NOWHERE);
            if !web.works_in_slot && !is_only_there {
                continue;
            }
            if slot < SOURCES {
                self.store(opd.range());
            } else {
                opd.range().for_each(|unit| self.unassign(unit));
                if old.op == V_MOV_B32 {
                    inst.op = V_ACCVGPR_WRITE_B32;
                }
            }
            let column = u32::from(self.units[opd.first()].offset);
            set_operand(inst, slot, web.slot.agprs(column, opd.len()).expect("the slot is AGPRs"));
        }
    }

    /// Clears the homes of the run's operands, and loads those of its inputs that had been evicted.
    fn claim_homes(&mut self, run: &[Inst], new: &mut [Inst], is_call: bool) {
        let mut claims = SmallVec::<[(Opd, usize, bool); 8]>::new();
        for (index, inst) in run.iter().enumerate() {
            for (slot, opd) in operands(inst).into_iter().enumerate() {
                if self.is_own(opd)
                    && let Some(home) = self.home(opd.first())
                {
                    set_operand(&mut new[index], slot, self.physical(home, opd.len() as usize));
                    self.state.file.locked.add(home..home + opd.len() as usize);
                    claims.push((opd, home, slot < SOURCES && self.is_input(run, index, opd)));
                }
            }
        }
        if is_call && self.bank == Bank::Scalar {
            let linked = usize::from(RETURN_ADDRESS.code)..usize::from(RETURN_ADDRESS.code) + 2;
            self.state.file.locked.add(linked.clone());
            linked.for_each(|register| self.clear_home(register));
        }
        for (opd, home, is_input) in claims {
            (home..home + opd.len() as usize).for_each(|register| self.clear_home(register));
            if is_input {
                self.gather(opd.range(), home);
            }
        }
    }

    fn fetch_inputs(&mut self, run: &[Inst], new: &mut [Inst]) -> Option<()> {
        let mut inputs = SmallVec::<[(usize, usize); 8]>::new();
        for (index, inst) in new.iter().enumerate() {
            inputs.extend(
                (0..SOURCES)
                    .filter(|&slot| self.is_input(run, index, inst.src[slot]))
                    .map(|slot| (index, slot)),
            );
        }
        // Those that are in place are locked first, and then the widest have the first choice.
        inputs.sort_by_key(|&(index, slot)| {
            let opd = run[index].src[slot];
            (self.in_place(opd).is_none(), std::cmp::Reverse(opd.len()))
        });
        for (index, slot) in inputs {
            let opd = run[index].src[slot];
            let register = self.fetch(opd, 0)?;
            self.state.file.locked.add(register..register + opd.len() as usize);
            new[index].src[slot] = self.physical(register, opd.len() as usize);
        }
        Some(())
    }

    /// Notes where each of the run's operands is read after it.
    fn advance(&mut self, run: &[Inst]) {
        for inst in run {
            for opd in operands(inst) {
                if self.is_own(opd) {
                    let State { columns, next_uses, .. } = &mut *self.state;
                    opd.for_each_unit(|unit| {
                        columns[unit].next_use = next_uses.pop().expect("each operand has an entry")
                    });
                }
            }
        }
    }

    /// Frees the inputs that die. Unless it writes early, the instruction may put its results there.
    fn release_inputs(&mut self, run: &[Inst], new: &[Inst]) {
        let inst = &run[0];
        let may_replay = inst.kind.is_memory() && self.target.xnack().may_be_on();
        let reuses = run.len() == 1 && !inst.has(Marks::EARLY) && inst.tied_slot() == 0 && !may_replay;
        for inst in run {
            inst.for_each_used_unit(|unit| {
                let Column { register, next_use, .. } = self.state.columns[unit];
                if next_use == NONE && register != NOWHERE {
                    self.release(unit, run, &new[0], reuses);
                }
            });
        }
    }

    fn release(&mut self, unit: usize, run: &[Inst], new: &Inst, reuses: bool) {
        let writes_it =
            |inst: &Inst| inst.dst.iter().any(|dst| dst.is_virtual() && dst.range().contains(&unit));
        if run.iter().any(writes_it) {
            return;
        }
        let register = usize::from(self.state.columns[unit].register);
        self.unassign(unit);
        let own = self.physical(register, 1);
        let is_home_of_result = new.dst.iter().any(|dst| !dst.is_virtual() && dst.overlaps(own));
        if reuses && !is_home_of_result {
            self.state.file.locked.set(register, false);
            self.state.file.released.set(register, true);
        }
    }

    fn place_results(&mut self, run: &[Inst], new: &mut [Inst]) -> Option<()> {
        for (old, inst) in run.iter().zip(new) {
            for slot in 0..SOURCES {
                if self.is_own(inst.src[slot]) {
                    inst.src[slot] =
                        self.physical(self.in_place(old.src[slot])?, old.src[slot].len() as usize);
                }
            }
            for slot in 0..2 {
                let opd = old.dst[slot];
                if !self.is_own(opd) || !inst.dst[slot].is_virtual() && self.home(opd.first()).is_none() {
                    continue;
                }
                // A copy may turn out to need no code, and a fused multiply-add has a short form in place.
                let hint = inst.src[if old.op == V_FMA_F32 { 2 } else { 0 }];
                let register = match self.home(opd.first()).or_else(|| self.in_place(opd)) {
                    Some(register) => register,
                    None => self.make_room_for_result(opd, hint)?,
                };
                self.state.file.locked.add(register..register + opd.len() as usize);
                opd.range().zip(register..).for_each(|(unit, register)| self.assign(unit, register, true));
                inst.dst[slot] = self.physical(register, opd.len() as usize);
            }
        }
        Some(())
    }

    /// Loads the live units that were evicted from their homes.
    fn bring_home(&mut self) {
        self.state.file.locked = self.state.file.occupied.without(self.state.file.changed);
        let mut displaced = std::mem::take(&mut self.state.displaced);
        displaced.retain(|&unit| self.state.columns[unit as usize].next_use != NONE);
        displaced.sort_unstable();
        displaced.dedup();
        for register in self.state.file.changed_and_occupied().iter() {
            let has_home = self.home(self.state.file.holds[register] as usize).is_some();
            self.state.file.locked.set(register, has_home);
        }
        for &unit in &displaced {
            self.state.file.locked.set(number(self.homes[unit as usize]), true);
        }
        for units in displaced.chunk_by(|&a, &b| a + 1 == b && self.units[b as usize].offset > 0) {
            let first = units[0] as usize;
            self.gather(first..first + units.len(), number(self.homes[first]));
        }
        displaced.clear();
        self.state.displaced = displaced;
    }

    /// Stores what later blocks will look for in its slot.
    fn write_back(&mut self) {
        for register in self.state.file.changed_and_occupied().iter() {
            let unit = self.state.file.holds[register] as usize;
            if self.web(unit).is_global && self.home(unit).is_none() && self.state.columns[unit].is_dirty {
                let first = first_of(self.units, unit);
                self.store(first..first + usize::from(self.units[first].len));
            }
        }
    }

    /// Starts the loads that instructions some way ahead need, if only what is needed later has to give way.
    fn prefetch(&mut self, insts: &[Inst], done: &[Inst]) {
        // About the latency of a load, in issue slots.
        let reach = if self.target.has(Feature::Rdna) { 192 } else { 96 };
        let State { position, ahead, prefetched, .. } = &mut *self.state;
        *ahead = match ahead.distance.checked_sub(done.iter().map(issue_slots).sum()) {
            Some(distance) if ahead.position >= *position => Lookahead { position: ahead.position, distance },
            _ => Lookahead { position: *position, distance: 0 },
        };
        while prefetched.front().is_some_and(|operand| operand.used_at < *position) {
            prefetched.pop_front();
        }
        // Waiting until half of the way is used up lets the loads form clauses.
        if ahead.distance > reach / 2 {
            return;
        }
        let mut in_flight: u32 = prefetched.iter().map(|operand| operand.len).sum();
        while let Lookahead { position: at, distance } = self.state.ahead
            && let Some(inst) = insts.get((at - self.span.start) as usize)
            && distance < reach
            && !self.is_boundary(inst)
            && inst.kind != Kind::Call
        {
            for opd in inst.src {
                let is_missing = |column: &Column| column.register == NOWHERE && column.next_use == at;
                if self.is_own(opd)
                    && matches!(self.web(opd.first()).slot, Slot::Frame(_))
                    && self.state.columns[opd.range()].iter().all(is_missing)
                {
                    self.state.file.locked = Set::default();
                    if in_flight + opd.len() > MOST_PREFETCHED || self.fetch(opd, at).is_none() {
                        return;
                    }
                    in_flight += opd.len();
                    self.state.prefetched.push_back(Prefetched { used_at: at, len: opd.len() });
                }
            }
            self.state.ahead = Lookahead { position: at + 1, distance: distance + issue_slots(inst) };
        }
    }
}
