//! Runs the waves of one workgroup in turns of seeded length, under every check.

use std::ops::RangeInclusive;
use std::rc::Rc;

use crate::catalog::Check;
use crate::check::{
    Cdna5, Doubt, GlobalWatch, Hazards, Interval, LdsWatch, Manner, Races, Role, Scope, Waits,
};
use crate::class::{Traits, Unit};
use crate::dispatch::Dispatch;
use crate::exports::Export;
use crate::fault::{Error, Fault, Outcome, Trap};
use crate::junk::Junk;
use crate::lanes::lanes_of;
use crate::observe::Observer;
use crate::opcode::kind::Kind;
use crate::policy::{Monitor, Policy};
use crate::program::Program;
use crate::sanitizer::{self, Attendance, Footstep, Registers, Suspect, Trail};
use crate::semantics::Shared;
use crate::simd::widest;
use crate::step::Step;
use crate::store::Store;
use crate::sync::NamedBarrier;
use crate::timing::{Clock, Contention, Totals};
use crate::wave::{State, Wave};

/// The most instructions in one turn of a wave. Turns start short, so that small kernels interleave,
/// and grow, so that long ones keep the host's caches warm.
const LONGEST_TURN: RangeInclusive<u64> = 64..=2048;

const CALLERS_SHOWN: usize = 16;

/// A wave, with the checks and the clock that follow it.
struct Watched<'p> {
    wave: Wave,
    waits: Waits<'p>,
    hazards: Hazards<'p>,
    cdna5: Option<Box<Cdna5<'p>>>,
    /// How often the cluster's barrier had completed when the wave last passed it.
    cluster_round: u32,
    registers: Registers,
    /// Kept only while looking for races.
    trail: Trail<'p>,
    clock: Clock,
    /// The instruction and the return address of each call that has not returned.
    calls: Vec<(u64, u64)>,
    /// The instruction that is running, or that ran last.
    site: u64,
}

pub(crate) struct Group<'p> {
    id: [u32; 3],
    program: &'p Program,
    waves: Vec<Watched<'p>>,
    shared: Box<Shared<'p>>,
    attendance: Attendance,
    turns: Junk,
    pub totals: Totals,
    pub warnings: Vec<Fault>,
}

impl<'p> Group<'p> {
    /// `number` counts workgroups with x running fastest.
    pub fn new(dispatch: &'p Dispatch, program: &'p Program, number: u64, policy: Policy) -> Self {
        let id = dispatch.workgroup_id(number);
        let count = dispatch.waves_in(id);
        let mut junk = Junk::new(dispatch.seed, number);
        let mut waves = Vec::from_iter((0..count).map(|index| dispatch.start_wave(id, index, &mut junk)));
        let mut shared = Shared::new(
            dispatch.memory,
            dispatch.image_base,
            Store::junk(dispatch.lds_bytes + dispatch.lds_gaps.added(), &mut junk),
        );
        shared.lds_gaps = dispatch.lds_gaps.ranges();
        shared.host = dispatch.host.as_ref();
        shared.lds_watch = LdsWatch::new(count);
        let target = &program.descriptor.target;
        shared.races = dispatch.races.as_ref().map(|all| Box::new(Races::new(all, target, number, count)));
        if dispatch.lds_bytes > 0 && program.loads_to_lds() {
            shared.lds_watch.expect_fills();
        }
        shared.barrier.is_shared = count > 1;
        if count > 1 {
            shared.named_barriers.all = vec![NamedBarrier::default(); program.descriptor.named_barriers];
        }
        shared.cluster = dispatch.membership(number);
        if let Some((races, cluster)) = shared.races.as_mut().zip(shared.cluster) {
            races.join_cluster(cluster.size);
        }
        if count > 1 && target.wgp_mode() && program.has_barrier() {
            shared.global_watch = Some(GlobalWatch::new(count));
        }
        shared.unset.judges_whole_words = program.compares_and_swaps();

        if !policy.applies(Check::Uninitialised) {
            return Self::of(program, id, waves, shared, junk, policy, Registers::all_set);
        }
        shared.lds.watch();
        waves.iter_mut().for_each(|wave| wave.scratch.watch());
        let (sgprs, vgprs) = dispatch.initialised_registers();
        Self::of(program, id, waves, shared, junk, policy, || Registers::at_entry(sgprs, vgprs))
    }

    pub fn of(
        program: &'p Program,
        id: [u32; 3],
        waves: Vec<Wave>,
        mut shared: Box<Shared<'p>>,
        turns: Junk,
        policy: Policy,
        registers: impl Fn() -> Registers,
    ) -> Self {
        shared.monitor = Monitor::new(policy);
        let target = &program.descriptor.target;
        shared.contention = Contention::new(target);
        let watched = |wave: Wave| Watched {
            site: wave.pc,
            wave,
            waits: Waits::new(target),
            hazards: Hazards::new(&program.descriptor),
            cdna5: Cdna5::new(target),
            cluster_round: 0,
            registers: registers(),
            trail: Trail::default(),
            calls: Vec::new(),
            clock: Clock::new(target),
        };
        Self {
            id,
            program,
            attendance: Attendance::new(&waves),
            waves: waves.into_iter().map(watched).collect(),
            shared,
            turns,
            totals: Totals::default(),
            warnings: Vec::new(),
        }
    }

    /// Runs at most `budget` instructions, and returns whether every wave has ended.
    pub fn run(&mut self, mut budget: u64, observer: &mut Observer) -> Result<bool, Error> {
        loop {
            let running = self.settle_barrier();
            if running == 0 {
                if self.waits_for_cluster()? {
                    return Ok(false);
                }
                return self.finish().map(|()| true);
            }
            if budget == 0 {
                return Ok(false);
            }
            let choice = self.turns.word();
            let index =
                lanes_of(running).nth((choice >> 16) as usize % running.count_ones() as usize).unwrap_or(0);
            let longest = (self.totals.instructions / 8).clamp(*LONGEST_TURN.start(), *LONGEST_TURN.end());
            let length = budget.min(u64::from(choice) % longest + 1);
            let before = self.totals.instructions;
            let outcome = widest(
                #[inline(always)]
                || self.take_turn(index, length, observer),
            );
            observer.flush()?;
            if let Err(trap) = outcome {
                // What the last instruction has warned of may be why it failed.
                self.warnings.extend(self.waves[index].take_warnings(
                    self.program,
                    self.id,
                    &mut self.shared.monitor,
                ));
                return Err(self.fault(index, *trap));
            }
            budget -= self.totals.instructions - before;
        }
    }

    #[inline(always)]
    fn take_turn(&mut self, index: usize, length: u64, observer: &mut Observer) -> Outcome {
        for _ in 0..length {
            let watched = &mut self.waves[index];
            let step = self.program.next(&watched.wave).inspect_err(|_| {
                if self.program.image.code.contains(&watched.wave.pc) {
                    watched.site = watched.wave.pc;
                }
            })?;
            let before = watched.clock.now;
            self.totals.instructions += 1;
            let exec = watched.wave.exec();
            self.totals.lane_instructions += u64::from(exec.count_ones());
            if self.shared.races.is_some() {
                watched.announce(step, self.program, &mut self.shared);
            }
            watched.execute(self.program, step, &mut self.shared)?;
            if step.class.has(Traits::SIGNALS | Traits::WRITES_MEMORY) {
                watched.attend(step, &mut self.attendance, &mut self.shared)?;
            }
            if observer.is_active() {
                observer.record(
                    self.program,
                    self.id,
                    &watched.wave,
                    step,
                    watched.clock.losses_since(before, &step.cost),
                );
            }
            if !self.shared.monitor.warnings.is_empty() {
                self.warnings.extend(watched.take_warnings(self.program, self.id, &mut self.shared.monitor));
            }
            let ends_turn = watched.wave.state != State::Running || step.class.has(Traits::SIGNALS);
            if self.shared.races.is_some() {
                self.follow_suspects(index, step, exec).map_err(|suspect| self.convict(&suspect))?;
            }
            if ends_turn {
                break;
            }
        }
        Ok(())
    }

    /// After an instruction of wave `index`, which `exec` ran. Fails once the value of a load that races is used.
    #[inline(never)]
    fn follow_suspects(&mut self, index: usize, step: &'p Step, exec: u64) -> Result<(), Rc<Suspect>> {
        let Shared { races: Some(races), traffic, .. } = &mut *self.shared else { return Ok(()) };
        let touched_memory = exec != 0 && (traffic.vector_memory || !step.class.has(Traits::BUFFER))
            || step.class.unit == Unit::ScalarMemory;
        let unchosen = sanitizer::unchosen(step, &self.waves[index].wave, exec);
        self.waves[index].trail.extend(Footstep {
            unchosen,
            step,
            exec,
            accesses: races.accesses(index),
            touched_memory,
        })?;
        for Doubt { trap, reader, access } in races.doubts.drain(..) {
            let suspect =
                Suspect { trap, wave: index, site: step.address, calls: self.waves[index].calls.clone() };
            self.waves[reader].trail.accuse(access, Rc::new(suspect))?;
        }
        Ok(())
    }

    /// The run ends, so the wave is put back where it was at the race.
    #[cold]
    fn convict(&mut self, suspect: &Suspect) -> Box<Trap> {
        let watched = &mut self.waves[suspect.wave];
        watched.site = suspect.site;
        watched.calls.clone_from(&suspect.calls);
        Box::new(Trap { wave: Some(suspect.wave), ..*suspect.trap.clone() })
    }

    fn in_state(&self, wanted: State) -> u64 {
        self.waves.iter().filter(|it| it.wave.state == wanted).map(|it| 1 << it.wave.index).sum()
    }

    /// Lets the waves go on whose named barrier, or whose cluster's, has completed.
    #[inline(never)]
    fn settle_partial_barriers(&mut self) {
        let at_named = self.in_state(State::AtNamedBarrier);
        let Shared { named_barriers, cluster, races, .. } = &mut *self.shared;
        let mut wake = |watched: &mut Watched, time, news| {
            watched.wave.state = State::Running;
            watched.clock.wait_until(time);
            races.iter_mut().for_each(|races| races.learn(watched.wave.index, news));
        };
        for (index, barrier) in named_barriers.wake(at_named) {
            wake(&mut self.waves[index], barrier.time, barrier.released);
        }
        let Some(cluster) = cluster else { return };
        cluster.with_barrier(|barrier| {
            for watched in &mut self.waves {
                if watched.wave.state == State::AtClusterBarrier && watched.cluster_round != barrier.round {
                    watched.cluster_round = barrier.round;
                    wake(watched, barrier.time, barrier.released);
                }
            }
        });
    }

    /// For a workgroup none of whose waves can run: whether another workgroup may yet change that.
    fn waits_for_cluster(&self) -> Result<bool, Error> {
        let first_at = |state| lanes_of(self.in_state(state)).next();
        let stuck = |index, message| Err(self.fault(index, *Trap::new(Check::Deadlock, message)));
        if let Some((index, cluster)) = first_at(State::AtClusterBarrier).zip(self.shared.cluster) {
            return match cluster.block() {
                true => stuck(
                    index,
                    "the cluster's barrier cannot complete: not every workgroup has signalled it",
                ),
                false => Ok(true),
            };
        }
        match first_at(State::AtNamedBarrier) {
            Some(index) => stuck(
                index,
                "the named barrier cannot complete: its signals do not come to its count of members",
            ),
            None => Ok(false),
        }
    }

    /// Completes the barrier if it can, and returns the waves that can run.
    fn settle_barrier(&mut self) -> u64 {
        let alive = self
            .waves
            .iter()
            .filter(|it| it.wave.state != State::Ended)
            .map(|it| 1 << it.wave.index)
            .sum::<u64>();
        let waiting = self.in_state(State::AtBarrier);
        if alive & !waiting != self.in_state(State::Running) {
            self.settle_partial_barriers();
        }
        let running = self.in_state(State::Running);
        let barrier = &mut self.shared.barrier;
        barrier.members = alive.count_ones();
        if barrier.arrived != 0 && barrier.arrived & alive == alive {
            barrier.arrived = 0;
            barrier.released = alive;
            self.shared.lds_watch.pass_barrier();
            self.shared.races.iter_mut().for_each(|races| races.pass_barrier());
            self.attendance.complete(alive);
            self.shared.global_watch.iter_mut().for_each(GlobalWatch::pass_barrier);
        }
        // A wave that is a whole workgroup has no barrier to wait for.
        let woken = if self.waves.len() == 1 { waiting } else { waiting & barrier.released };
        barrier.released &= !woken;
        for index in lanes_of(woken) {
            self.waves[index].wave.state = State::Running;
            self.waves[index].clock.wait_until(barrier.time);
        }
        running | woken
    }

    fn finish(&mut self) -> Result<(), Error> {
        if let Some(stuck) = self.waves.iter().position(|it| it.wave.state == State::AtBarrier) {
            let absent = self.waves.iter().find(|it| {
                it.wave.state != State::Ended && self.shared.barrier.arrived >> it.wave.index & 1 == 0
            });
            let absent = absent.map_or(stuck, |it| it.wave.index);
            let message = format!(
                "the barrier cannot complete: wave {absent} waits for it without having signalled it"
            );
            return Err(self.fault(absent, *Trap::new(Check::Deadlock, message)));
        }
        if let Some((index, barrier, trap)) = self.attendance.early_return() {
            self.waves[index].site = barrier;
            self.shared.monitor.report(trap).map_err(|trap| self.fault(index, *trap))?;
            self.warnings.extend(self.waves[index].take_warnings(
                self.program,
                self.id,
                &mut self.shared.monitor,
            ));
        }
        self.shared.cluster.into_iter().for_each(|cluster| cluster.end());
        self.waves.iter().for_each(|it| self.totals.add_wave(&it.clock));
        Ok(())
    }

    /// Checks how the one wave of a shader has ended, and gives it with its exports.
    pub fn finish_shader(mut self, must_export: bool) -> Result<(Wave, Vec<Export>), Error> {
        let has_returned = Some(self.waves[0].site) == self.program.return_address;
        let outcome = match self.waves[0].waits.outstanding_load() {
            _ if !has_returned => self.shared.exports.check_complete(must_export),
            None => Ok(()),
            Some(load) => {
                let message = "the shader returns before a wait has covered its load";
                Err(Trap::new(Check::MissingWait, message).after(load))
            }
        };
        let outcome = self.shared.monitor.judge(outcome);
        outcome.map_err(|trap| self.fault(0, *trap))?;
        Ok((self.waves.swap_remove(0).wave, self.shared.exports.into_list()))
    }

    /// The fault for a run that has used up its steps.
    pub fn out_of_steps(&self, limit: &str) -> Error {
        let find = |state| self.waves.iter().position(|it| it.wave.state == state);
        let running = find(State::Running).unwrap_or(0);
        let trap = match find(State::AtBarrier) {
            Some(waiting) => {
                let message = format!(
                    "{limit}, while wave {waiting} waits at a barrier that this wave has not reached"
                );
                Trap::new(Check::StepLimit, message).after(self.waves[waiting].site)
            }
            None => Trap::new(Check::StepLimit, limit),
        };
        self.fault(running, *trap)
    }

    fn fault(&self, index: usize, trap: Trap) -> Error {
        Error::Fault(Box::new(self.waves[trap.wave.unwrap_or(index)].locate(self.program, self.id, trap)))
    }
}

impl<'p> Watched<'p> {
    /// Adds to `trap` where this wave is.
    fn locate(&self, program: &Program, workgroup: [u32; 3], trap: Trap) -> Fault {
        Fault {
            check: trap.check,
            kind: trap.check.entry().kind,
            message: trap.message,
            site: program.site(self.site),
            callers: self
                .calls
                .iter()
                .rev()
                .take(CALLERS_SHOWN)
                .map(|&(call, _)| program.site(call))
                .collect(),
            earlier: trap.earlier.map(|address| program.site(address)),
            workgroup,
            wave: self.wave.index as u32,
            lane: trap.lane.or(lanes_of(self.wave.exec()).next().map(|lane| lane as u32)),
        }
    }

    #[cold]
    fn take_warnings(&self, program: &Program, workgroup: [u32; 3], monitor: &mut Monitor) -> Vec<Fault> {
        monitor.warnings.drain(..).map(|trap| self.locate(program, workgroup, trap)).collect()
    }

    /// A jump that saves an address is a call, and a jump to that address is its return.
    fn note_jump(&mut self, step: &Step, next: u64) {
        // Code may also jump in this way with no thought of returning.
        const DEEPEST: usize = 1 << 16;
        if self.calls.pop_if(|&mut (_, back)| back == self.wave.pc).is_none()
            && !step.class.writes.is_empty()
            && self.calls.len() < DEEPEST
        {
            self.calls.push((step.address, next));
        }
    }

    /// Tells the check for races about an instruction that is about to run.
    #[inline(never)]
    fn announce(&self, step: &Step, program: &Program, shared: &mut Shared) {
        let Some(races) = &mut shared.races else { return };
        let class = &step.class;
        let index = self.wave.index;
        if let Some(operation) = step.facts.cache_operation {
            races.operate_cache(index, operation, self.clock.now);
        } else if class.has(Traits::SIGNALS) {
            races.arrive(index);
        } else if class.has(Traits::GDS) {
            races.use_gds(index);
        } else if class.unit == Unit::ScalarMemory && !class.has(Traits::ATOMIC) {
            // The scalar cache has a check of its own.
            races.expect(Manner { scope: Scope::Device, ..step.facts.manner }, true, step.address, || false);
        } else if class.has(Traits::FILLS_LDS | Traits::ASYNCHRONOUS)
            || class.is_vmem() && sanitizer::loads_for_update(&self.wave)
        {
            races.expect(Manner { role: Role::Plain, ..step.facts.manner }, false, step.address, || false);
        } else if !matches!(class.unit, Unit::Scalar | Unit::Vector | Unit::Matrix) {
            let polls = || sanitizer::polls(program, step.address, &step.inst);
            races.expect(step.facts.manner, !class.writes.is_empty(), step.address, polls);
        }
    }

    /// After an arrival at the barrier, or a write. A write of private memory may be a spill of the whole wave.
    fn attend(&self, step: &Step, attendance: &mut Attendance, shared: &mut Shared) -> Outcome {
        if step.class.has(Traits::SIGNALS) {
            attendance.arrive(&self.wave, step.address, &mut shared.monitor)
        } else if step.class.unit == Unit::Lds || shared.traffic.lds || shared.traffic.lines > 0 {
            attendance.write(&self.wave, step.address, &mut shared.monitor)
        } else {
            Ok(())
        }
    }

    #[inline(always)]
    fn execute(&mut self, program: &Program, step: &'p Step, shared: &mut Shared) -> Outcome {
        self.site = step.address;
        if step.class.has(Traits::FLAWED | Traits::FILLS_LDS | Traits::ASYNCHRONOUS) {
            step.report_flaws(&mut shared.monitor)?;
            if step.class.has(Traits::FILLS_LDS | Traits::ASYNCHRONOUS) {
                shared.lds_watch.finish_accesses(self.wave.index, self.waits.oldest_lds_access());
            }
        }
        self.waits.check(step, &mut shared.monitor)?;
        self.hazards.check(step, &mut shared.monitor)?;
        if let Some(cdna5) = &mut self.cdna5 {
            self.clock.wait_until(cdna5.check(step, &self.wave, self.clock.now, &mut shared.monitor)?);
            if step.class.is_vmem() {
                self.waits.check_cache_order(step, &mut shared.monitor)?;
            }
        }
        let next = step.address + u64::from(step.size);
        self.wave.pc = next;
        self.wave.time = self.clock.now;
        sanitizer::run(&mut self.registers, program, step, &mut self.wave, shared)?;
        let time = Interval {
            issued: self.wave.time,
            done: self.clock.issue(&step.cost, &step.class, shared.traffic.lines, &mut shared.contention),
        };
        match step.class.unit {
            Unit::Vector | Unit::Matrix => {}
            Unit::Scalar => {
                if let Some(limits) = step.facts.limits {
                    self.clock.wait_until(self.waits.wait(limits));
                    if let Some(cdna5) = &mut self.cdna5 {
                        cdna5.finish(&self.waits);
                        self.clock.wait_until(shared.lds_watch.finish_copies(self.wave.index, &limits));
                    }
                    shared.lds_watch.finish_fills(self.wave.index, self.waits.lds_fills);
                    if let Some(races) = &mut shared.races {
                        races.wait(self.wave.index, |time| self.waits.is_in_flight(time));
                    }
                } else if self.wave.pc != next {
                    self.clock.jump();
                    if step.class.has(Traits::JUMPS) {
                        self.note_jump(step, next);
                    }
                } else if step.class.has(Traits::SIGNALS) {
                    if let Some(time) = self.waits.oldest_lds_access() {
                        shared.lds_watch.arrive_with_reads(self.wave.index, time);
                    }
                    if let Some(watch) = &mut shared.global_watch {
                        watch.arrive(self.wave.index, |time| self.waits.is_outstanding(time));
                    }
                } else if step.class.kind == Kind::MessageWithResult && step.class.has(Traits::WRITES_SCALAR)
                {
                    self.waits.issue(step, shared.traffic, time);
                }
            }
            _ if step.class.has(Traits::ASYNCHRONOUS) => {
                self.clock.wait_until(shared.lds_watch.copies.finish_at(time.done))
            }
            _ => self.clock.wait_until(self.waits.issue(step, shared.traffic, time)),
        }
        Ok(())
    }
}
