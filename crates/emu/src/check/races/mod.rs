//! Finds data races in LDS and in global memory, and loads that may see stale data.
//!
//! Two accesses by different waves conflict if one writes and they are not both atomic. The earlier must then happen
//! before the later, through barriers and through atomics that read each other's values (`order`). A load of global
//! memory also needs the store to have been released, and its own caches to have been invalidated after that (`caches`).
//!
//! Machine code does not always show that a load or a store is atomic. Where it might be, it gets the benefit of the doubt.

mod caches;
mod history;
mod judge;
mod order;
mod waves;

use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use wavesmith_isa::Target;

use self::caches::Caches;
pub(crate) use self::caches::{CacheOperation, Manner, Role, Scope};
use self::history::{Access, History, PAGE_BYTES, Writes};
pub(crate) use self::judge::{Doubt, Sighting};
use self::judge::{Judge, note_read};
use self::order::Graph;
pub(crate) use self::order::Knowledge;
use self::waves::Waves;
use super::lds::Touch;
use crate::fault::Outcome;
use crate::lanes::lanes_of;
use crate::memory::Memory;
use crate::policy::Monitor;

/// What all the workgroups of a launch share. They run on one thread, so the lock is always free.
#[derive(Default)]
pub(crate) struct LaunchHistory(Mutex<Everyone>);

#[derive(Default)]
struct Everyone {
    graph: Graph,
    global: History,
    /// What has passed through GDS and its barriers.
    through_gds: Knowledge,
    /// For the address of each plain load so far, whether it waits for a flag.
    polling: FxHashMap<u64, bool>,
}

pub(crate) struct Races<'a> {
    launch: &'a LaunchHistory,
    waves: Waves,
    lds: History,
    /// Of the running instruction.
    manner: Manner,
    returns_value: bool,
    pub doubts: Vec<Doubt>,
}

impl LaunchHistory {
    fn lock(&self) -> MutexGuard<'_, Everyone> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl<'a> Races<'a> {
    pub fn new(launch: &'a LaunchHistory, target: &Target, workgroup: u64, waves: usize) -> Self {
        let waves = Waves::new(Caches::of(target), workgroup, waves);
        Self {
            launch,
            waves,
            lds: History::default(),
            manner: Manner::default(),
            returns_value: false,
            doubts: Vec::new(),
        }
    }

    /// How many accesses `wave` has made.
    pub fn accesses(&self, wave: usize) -> u32 {
        self.waves.accesses(wave)
    }

    /// Before a memory instruction. `polls` says whether a plain load waits for a flag, and is asked once.
    pub fn expect(&mut self, manner: Manner, returns_value: bool, site: u64, polls: impl FnOnce() -> bool) {
        let may_poll = manner.role == Role::Plain && returns_value;
        let polls = may_poll && *self.launch.lock().polling.entry(site).or_insert_with(polls);
        self.manner = Manner { role: if polls { Role::Atomic } else { manner.role }, ..manner };
        self.returns_value = returns_value;
    }

    pub fn wait(&mut self, wave: usize, is_outstanding: impl Fn(u64) -> bool) {
        self.waves.wait(&mut self.launch.lock().graph, wave, is_outstanding);
    }

    pub fn operate_cache(&mut self, wave: usize, operation: CacheOperation, clock: u64) {
        self.waves.operate_cache(&mut self.launch.lock().graph, wave, operation, clock);
    }

    pub fn arrive(&mut self, wave: usize) {
        self.waves.arrive(wave);
    }

    pub fn pass_barrier(&mut self) {
        self.waves.pass_barrier(&mut self.launch.lock().graph);
    }

    /// The workgroup is one of `size` with consecutive numbers, which share a cache.
    pub fn join_cluster(&mut self, size: u32) {
        self.waves.cluster_size = size;
    }

    /// Adds all that `wave` has done and heard to what a barrier has `gathered`. The barrier `is_local` if it is for
    /// waves of one workgroup.
    pub fn tell(&mut self, wave: usize, gathered: Knowledge, is_local: bool) -> Knowledge {
        self.waves.tell(&mut self.launch.lock().graph, wave, gathered, is_local)
    }

    /// `wave` has passed a barrier that has released this.
    pub fn learn(&mut self, wave: usize, news: Knowledge) {
        self.waves.hear(&mut self.launch.lock().graph, wave, news, None);
    }

    /// Every use of GDS counts as an atomic on one word.
    pub fn use_gds(&mut self, wave: usize) {
        let Everyone { graph, through_gds, .. } = &mut *self.launch.lock();
        self.waves.hear(graph, wave, *through_gds, None);
        *through_gds = self.waves.message(graph, wave);
    }

    /// Comes before the access itself.
    pub fn check(&mut self, sighting: &Sighting, memory: &Memory, monitor: &mut Monitor) -> Outcome {
        let Everyone { graph, global, .. } = &mut *self.launch.lock();
        let history = if sighting.is_lds { &mut self.lds } else { global };
        let is_outstanding = !sighting.is_lds && sighting.touch != Touch::Read;
        let access = Access {
            time: self.waves.tick(sighting.wave, is_outstanding.then_some(sighting.clock)),
            actor: self.waves.actor(sighting.wave),
            site: sighting.site as u32,
            manner: self.manner,
        };
        let only_reads = sighting.touch == Touch::Read && access.manner.role == Role::Plain;
        let mut judge = Judge {
            graph,
            waves: &mut self.waves,
            sighting,
            access,
            returns_value: self.returns_value,
            problems: Vec::new(),
            doubts: &mut self.doubts,
        };
        // Neighbouring words mostly come from one store, which a load need judge only once.
        let mut visible = None;
        let mut previous = None;
        for lane in lanes_of(sighting.lanes) {
            let start = sighting.addresses[lane];
            if previous.replace(start) == Some(start) && sighting.touch != Touch::Write {
                continue;
            }
            let mut done = 0;
            while done < sighting.size {
                let address = start.wrapping_add(done as u64);
                let offset = address as usize % PAGE_BYTES;
                let size = (sighting.size - done).min(PAGE_BYTES - offset);
                let page = history.page(address, size);
                let entries = offset >> page.shift..(offset + size) >> page.shift;
                if only_reads && page.writes.is_empty() {
                    page.reads[entries].iter_mut().for_each(|reads| note_read(reads, access));
                } else {
                    page.expect_writes();
                    for (count, entry) in entries.enumerate() {
                        let Writes { plain, atomic, is_flag, .. } = &page.writes[entry];
                        let latest =
                            (only_reads && atomic.time == 0 && !is_flag).then_some((plain.actor, plain.time));
                        if latest.is_some() && latest == visible {
                            note_read(&mut page.reads[entry], access);
                            continue;
                        }
                        visible = latest;
                        let byte = done + (count << page.shift);
                        judge.entry(&mut page.reads[entry], &mut page.writes[entry], lane, byte / 4);
                        while !judge.problems.is_empty() {
                            visible = None;
                            let problem = judge.problems.remove(0);
                            judge.report(problem, start.wrapping_add(byte as u64), lane, memory, monitor)?;
                        }
                    }
                }
                done += size;
            }
        }
        Ok(())
    }
}
