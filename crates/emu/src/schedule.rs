//! Hands out workgroups: on one thread while a launch is short, and then on all cores.
//!
//! Workgroups that cannot see each other give the same results in any order. Those of a kernel with
//! global atomics or coherent loads can, so they stay on one thread and interleave in an order that the seed fixes.

use std::collections::VecDeque;
use std::num::NonZero;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicU64};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::catalog::Check;
use crate::dispatch::Dispatch;
use crate::fault::{Error, Fault};
use crate::group::Group;
use crate::launch::Launch;
use crate::limits::DEFAULT_WORKGROUP_STEPS;
use crate::observe::Observer;
use crate::policy::Policy;
use crate::program::Program;
use crate::sanitizer::Inquest;
use crate::timing::Totals;

/// A workgroup runs this many instructions before the scheduler looks at its limits again.
const SLICE: u64 = 1 << 14;
/// A launch runs this many instructions, a few milliseconds' worth, before it starts threads.
const SHORT_LAUNCH: u64 = 1 << 16;

pub(crate) struct Scheduler<'a> {
    dispatch: &'a Dispatch<'a>,
    program: &'a Program,
    max_steps: Option<u64>,
    progress: Option<&'a (dyn Fn(u64, u64) + Sync)>,
    cancel: Option<&'a AtomicBool>,
    policy: Policy,
    /// For each check that has warned, the lowest workgroup in which it did, and its warning there.
    warnings: Mutex<Vec<(u64, Fault)>>,
    inquest: Mutex<Option<Inquest>>,
    next: AtomicU64,
    /// Workgroups from this one on are not needed: the end of the grid, or the first that faulted.
    end: AtomicU64,
    done: AtomicU64,
    steps: AtomicU64,
}

type Failure = (u64, Error);

impl<'a> Scheduler<'a> {
    pub fn new(dispatch: &'a Dispatch, program: &'a Program, launch: &'a Launch) -> Self {
        Self {
            dispatch,
            program,
            max_steps: launch.max_steps,
            progress: launch.progress,
            cancel: launch.cancel,
            policy: Policy { races: launch.races, ..launch.policy },
            warnings: Mutex::default(),
            inquest: Mutex::default(),
            next: 0.into(),
            end: dispatch.workgroups().into(),
            done: 0.into(),
            steps: 0.into(),
        }
    }

    fn warnings(&self) -> MutexGuard<'_, Vec<(u64, Fault)>> {
        self.warnings.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn inquest(&self) -> MutexGuard<'_, Option<Inquest>> {
        self.inquest.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// A workgroup need not look for what a lower one has warned about.
    fn policy_for(&self, number: u64) -> Policy {
        let mut policy = self.policy;
        for (_, warning) in self.warnings().iter().filter(|(earlier, _)| *earlier < number) {
            policy.allow(warning.check);
        }
        policy
    }

    /// Keeps the lowest workgroup's warning for each check, so that threads do not change which is shown.
    fn keep_warnings(&self, number: u64, new: Vec<Fault>) {
        if new.is_empty() {
            return;
        }
        let mut warnings = self.warnings();
        warnings.extend(new.into_iter().map(|warning| (number, warning)));
        warnings.sort_by_key(|(number, warning)| (warning.check, *number));
        warnings.dedup_by_key(|(_, warning)| warning.check);
    }

    pub fn into_warnings(self) -> Vec<Fault> {
        let mut warnings = self.warnings();
        let all = warnings.drain(..).map(|(_, warning)| warning);
        all.filter(|warning| warning.check != Check::Uninitialised).collect()
    }

    pub fn run(&self, threads: Option<NonZero<usize>>, observer: &mut Observer) -> Result<Totals, Error> {
        let mut totals = Totals::default();
        let mut resident = VecDeque::new();
        // One workgroup of a cluster may not get far by itself.
        let alone = if self.dispatch.has_clusters() { 0 } else { SHORT_LAUNCH };
        let mut outcome = self.work(&mut resident, 1, alone, &mut totals, observer);
        if outcome.is_ok() && self.done.load(Relaxed) < self.dispatch.workgroups() {
            let room = self.dispatch.max_resident;
            outcome = if self.dispatch.is_cooperative
                || self.dispatch.has_clusters()
                || self.program.communicates()
            {
                self.work(&mut resident, room, u64::MAX, &mut totals, observer)
            } else {
                let cores =
                    threads.or_else(|| std::thread::available_parallelism().ok()).map_or(1, NonZero::get);
                let unstarted = self.dispatch.workgroups().saturating_sub(self.next.load(Relaxed));
                let helpers = if observer.is_active() || self.dispatch.races.is_some() {
                    0
                } else {
                    unstarted.min(cores.min(room) as u64 - 1)
                };
                self.work_with(helpers, &mut resident, &mut totals, observer)
            };
        }
        let outcome = outcome.map(|()| totals).map_err(|(_, error)| error);
        match self.inquest().take() {
            Some(inquest) => Err(inquest.verdict(outcome.err())),
            None => outcome,
        }
    }

    /// Of several faults, reports the one that a single thread would have met first.
    fn work_with(
        &self,
        helpers: u64,
        resident: &mut VecDeque<(u64, Group<'a>)>,
        totals: &mut Totals,
        observer: &mut Observer,
    ) -> Result<(), Failure> {
        std::thread::scope(|scope| {
            let help = || {
                let mut totals = Totals::default();
                self.work(&mut VecDeque::new(), 1, u64::MAX, &mut totals, &mut Observer::default())
                    .map(|()| totals)
            };
            // A thread that cannot be started only leaves more work for the others.
            let helpers: Vec<_> = (0..helpers)
                .filter_map(|_| std::thread::Builder::new().spawn_scoped(scope, help).ok())
                .collect();
            let mut failures = Vec::from_iter(self.work(resident, 1, u64::MAX, totals, observer).err());
            for helper in helpers {
                match helper.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)) {
                    Ok(theirs) => totals.add(&theirs),
                    Err(failure) => failures.push(failure),
                }
            }
            failures.into_iter().min_by_key(|&(number, _)| number).map_or(Ok(()), Err)
        })
    }

    /// Runs up to `room` workgroups in turn, until none is left or the launch has run `until` steps.
    fn work(
        &self,
        resident: &mut VecDeque<(u64, Group<'a>)>,
        room: usize,
        until: u64,
        totals: &mut Totals,
        observer: &mut Observer,
    ) -> Result<(), Failure> {
        while self.steps.load(Relaxed) < until {
            if resident.len() < room {
                let number = self.next.fetch_add(1, Relaxed);
                if number < self.end.load(Relaxed) {
                    let group = Group::new(self.dispatch, self.program, number, self.policy_for(number));
                    resident.push_back((number, group));
                }
            }
            let Some((number, mut group)) =
                resident.pop_front().filter(|(number, _)| *number < self.end.load(Relaxed))
            else {
                break;
            };
            let outcome = self.run_slice(&mut group, observer);
            if self.policy.races && self.concludes_inquest(&group) {
                return outcome.map(drop).map_err(|error| (number, error));
            }
            match outcome {
                Ok(true) => {
                    totals.add(&group.totals);
                    self.keep_warnings(number, group.warnings);
                    let done = self.done.fetch_add(1, Relaxed) + 1;
                    self.progress.inspect(|report| report(done, self.dispatch.workgroups()));
                }
                Ok(false) => resident.push_back((number, group)),
                Err(error) => {
                    self.end.fetch_min(number, Relaxed);
                    return Err((number, error));
                }
            }
        }
        Ok(())
    }

    /// Opens an inquest if `group` is the first to use an uninitialised value. Says whether its time is up.
    fn concludes_inquest(&self, group: &Group) -> bool {
        let steps = self.steps.load(Relaxed);
        let mut inquest = self.inquest();
        if inquest.is_none() {
            let symptom = group.warnings.iter().find(|warning| warning.check == Check::Uninitialised);
            *inquest = symptom.map(|symptom| Inquest::open(symptom.clone(), steps));
        }
        inquest.as_ref().is_some_and(|inquest| inquest.is_over(steps))
    }

    fn run_slice(&self, group: &mut Group, observer: &mut Observer) -> Result<bool, Error> {
        if self.cancel.is_some_and(|cancel| cancel.load(Relaxed)) {
            return Err(Error::Cancelled);
        }
        let before = group.totals.instructions;
        let left = match self.max_steps {
            Some(limit) => limit.saturating_sub(self.steps.load(Relaxed)),
            None => DEFAULT_WORKGROUP_STEPS.saturating_sub(before),
        };
        let ended = group.run(left.min(SLICE), observer)?;
        let ran = group.totals.instructions - before;
        let steps = self.steps.fetch_add(ran, Relaxed) + ran;
        match self.max_steps {
            Some(limit) if steps > limit || (steps == limit && !ended) => {
                Err(group.out_of_steps(&format!("the kernel has not ended after {limit} instructions")))
            }
            None if ran == left && !ended => Err(group.out_of_steps(&format!(
                "the workgroup has not ended after {DEFAULT_WORKGROUP_STEPS} instructions, the default limit"
            ))),
            _ => Ok(ended),
        }
    }
}
