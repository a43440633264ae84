//! Judges one access to one word against the earlier ones, and adds it to them.

use super::caches::{Role, Scope};
use super::history::{Access, Reads, Writes};
use super::order::{Fact, Graph, Knowledge, Progress};
use super::waves::Waves;
use crate::catalog::Check;
use crate::check::lds::Touch;
use crate::fault::{Outcome, Trap};
use crate::lanes::{MAX_LANES, lanes_of};
use crate::memory::Memory;
use crate::policy::Monitor;

/// One request, as this check sees it.
pub(crate) struct Sighting<'a> {
    pub wave: usize,
    /// The time on the wave's clock.
    pub clock: u64,
    pub site: u64,
    pub is_lds: bool,
    pub touch: Touch,
    pub addresses: &'a [u64; MAX_LANES],
    pub lanes: u64,
    pub size: usize,
    /// Whether a lane stores what its word, by its number, holds already.
    pub keeps_value: &'a dyn Fn(usize, usize) -> bool,
    /// What a lane stores as a word, by its number.
    pub stored: &'a dyn Fn(usize, usize) -> u32,
}

pub(super) enum Problem {
    /// With the earlier access, and whether that wrote.
    Race(Access, bool),
    /// The lanes of this store disagree, but only as far as rounding explains.
    Rounding(Access),
    Unreleased(Access),
    Stale(Access, &'static str),
}

/// A problem that counts only if a load's value is used.
pub(crate) struct Doubt {
    pub trap: Box<Trap>,
    /// The wave of the workgroup that made the load.
    pub reader: usize,
    /// Which of that wave's accesses it was.
    pub access: u32,
}

/// Judges one access against what came before it.
pub(super) struct Judge<'a> {
    pub graph: &'a mut Graph,
    pub waves: &'a mut Waves,
    pub sighting: &'a Sighting<'a>,
    pub access: Access,
    pub returns_value: bool,
    /// What has been found for the latest word.
    pub problems: Vec<Problem>,
    pub doubts: &'a mut Vec<Doubt>,
}

#[inline(always)]
pub(super) fn note_read(reads: &mut Reads, access: Access) {
    if reads[0].actor != access.actor {
        reads[1] = reads[0];
    }
    reads[0] = access;
}

impl Judge<'_> {
    fn distance(&self, earlier: Access) -> Scope {
        if self.sighting.is_lds { Scope::Unit } else { self.waves.distance(earlier.actor) }
    }

    /// Whether the two may both be atomic in the source, at a scope that has both waves.
    fn may_both_be_atomic(&self, earlier: Access, earlier_wrote: bool, is_flag: bool) -> bool {
        let distance = self.distance(earlier);
        let stores_are_unmarked = self.sighting.is_lds || self.waves.caches.unmarked_stores >= Some(distance);
        let is_atomic = |access: Access| access.manner.role != Role::Plain && access.manner.scope >= distance;
        let suits =
            |(other, other_wrote): (Access, bool), atomic: Access, atomic_wrote: bool| match other_wrote {
                _ if is_atomic(other) => true,
                // A flag is set, or a lock is given up.
                true => stores_are_unmarked && (!atomic_wrote || atomic.manner.role == Role::Swap || is_flag),
                // A loop of compare-and-swap starts with a guess.
                false => atomic.manner.role == Role::Swap,
            };
        let writes = self.sighting.touch != Touch::Read;
        is_atomic(self.access) && suits((earlier, earlier_wrote), self.access, writes)
            || is_atomic(earlier) && suits((self.access, writes), earlier, earlier_wrote)
            || is_flag && stores_are_unmarked && earlier_wrote && writes
    }

    #[inline]
    fn against(&mut self, earlier: Access, earlier_wrote: bool, is_flag: bool) -> Option<Problem> {
        if earlier.time == 0 || earlier.actor == self.access.actor {
            return None;
        }
        let Sighting { wave, is_lds, touch, .. } = *self.sighting;
        let is_plain = self.access.manner.role == Role::Plain && earlier.manner.role == Role::Plain;
        if (is_flag || !is_plain) && self.may_both_be_atomic(earlier, earlier_wrote, is_flag) {
            return None;
        }
        if !self.waves.knows(self.graph, wave, earlier.actor, |progress| progress.issued >= earlier.time) {
            return Some(Problem::Race(earlier, earlier_wrote));
        }
        if is_lds || !earlier_wrote || touch == Touch::Write || is_flag {
            return None;
        }
        if !self.waves.knows(self.graph, wave, earlier.actor, self.waves.release_of(earlier)) {
            return Some(Problem::Unreleased(earlier));
        }
        let stale = self.waves.stale_cache(self.graph, wave, self.access.manner.scope, earlier);
        stale.map(|cache| Problem::Stale(earlier, cache))
    }

    #[inline]
    pub fn entry(&mut self, reads: &mut Reads, writes: &mut Writes, lane: usize, word: usize) {
        let Sighting { touch, keeps_value, .. } = *self.sighting;
        let Writes { plain, atomic, is_flag, .. } = *writes;
        let mut problem = self.against(plain, true, is_flag).or_else(|| self.against(atomic, true, is_flag));
        if touch == Touch::Write {
            // Stores of one value leave the same memory in any order.
            if problem.is_some() && keeps_value(lane, word) {
                problem = None;
            }
            let is_own = plain.time == self.access.time && plain.actor == self.access.actor;
            if is_own && !is_flag {
                problem = problem.or_else(|| self.lost_update(reads[0], lane, word));
                problem = problem.or_else(|| self.disagreement(lane, word));
            }
        }
        if let Some(problem) = problem {
            self.problems.push(problem);
        }
        if touch != Touch::Read {
            for &read in reads.iter() {
                if let Some(problem) = self.against(read, false, is_flag) {
                    self.problems.push(problem);
                }
            }
        }
        self.record(reads, writes);
    }

    /// For a word that an earlier lane of this store has written too.
    fn disagreement(&self, lane: usize, word: usize) -> Option<Problem> {
        const ROUNDING_ULPS: u32 = 1 << 10;
        let Sighting { addresses, lanes, stored, is_lds, .. } = *self.sighting;
        let first = lanes_of(lanes).find(|&other| addresses[other] == addresses[lane])?;
        let [a, b] = [first, lane].map(|lane| stored(lane, word));
        let is_rounding = is_lds && f32::from_bits(a).is_normal() && a.abs_diff(b) < ROUNDING_ULPS;
        (a != b).then_some(if is_rounding {
            Problem::Rounding(self.access)
        } else {
            Problem::Race(self.access, true)
        })
    }

    /// For a word that several lanes store, where `read` is its latest read. If they all change what they have just read,
    /// as `count += 1` does, only one of them counts.
    fn lost_update(&mut self, read: Access, lane: usize, word: usize) -> Option<Problem> {
        // Code for a workgroup of one wave has no barriers, so an older read may well be ordered.
        const RECENT_ACCESSES: u32 = 4;
        let Sighting { wave, keeps_value, .. } = *self.sighting;
        let is_lost = read.time != 0
            && read.actor == self.access.actor
            && self.access.time - read.time <= RECENT_ACCESSES
            && !keeps_value(lane, word)
            && !self.waves.knows(self.graph, wave, read.actor, |progress| progress.issued >= read.time);
        is_lost.then_some(Problem::Race(read, false))
    }

    #[inline]
    fn record(&mut self, reads: &mut Reads, writes: &mut Writes) {
        let Sighting { wave, touch, is_lds, clock, .. } = *self.sighting;
        let is_atomic = self.access.manner.role != Role::Plain;
        let earlier =
            if is_atomic && touch != Touch::Write { self.released(writes) } else { Knowledge::default() };
        if touch == Touch::Read {
            note_read(reads, self.access);
            writes.is_flag |= is_atomic;
        } else {
            writes.released = self.waves.message(self.graph, wave);
            writes.is_pending = !is_atomic;
            if is_atomic {
                writes.atomic = self.access;
                // An update passes on what the updates before it have released.
                writes.released = self.graph.add([writes.released, earlier], self.fact_of(self.access));
            } else {
                writes.plain = self.access;
            }
        }
        if self.returns_value && earlier != Knowledge::default() {
            self.waves.hear(self.graph, wave, earlier, (!is_lds).then_some(clock));
        }
    }

    /// That a wave has got as far as `write`.
    fn fact_of(&self, write: Access) -> Fact {
        let progress = Progress { issued: write.time, ..Progress::default() };
        Fact::Wave(
            write.actor,
            if self.sighting.is_lds { self.waves.within_workgroup(progress) } else { progress },
        )
    }

    /// Few plain stores are ever read by an atomic, so one gets its node only then.
    fn released(&mut self, writes: &mut Writes) -> Knowledge {
        if std::mem::take(&mut writes.is_pending) {
            writes.released =
                self.graph.add([writes.released, Knowledge::default()], self.fact_of(writes.plain));
        }
        writes.released
    }

    /// The load of this workgroup, if any, that is one side of `problem`.
    fn load_in(&self, problem: &Problem) -> Option<Access> {
        let load = match *problem {
            _ if self.sighting.touch == Touch::Read => self.access,
            Problem::Race(read, false) if read.actor != self.access.actor => read,
            _ => return None,
        };
        (load.actor.workgroup() == self.access.actor.workgroup()).then_some(load)
    }

    #[cold]
    pub fn report(
        &mut self,
        problem: Problem,
        address: u64,
        lane: usize,
        memory: &Memory,
        monitor: &mut Monitor,
    ) -> Outcome {
        let is_lds = self.sighting.is_lds;
        if !is_lds && memory.region_at(address).is_none_or(|region| region.is_shared_with_runtime) {
            return Ok(());
        }
        let load = self.load_in(&problem).map(|load| (load.actor.wave(), load.time));
        if self.doubts.iter().any(|doubt| Some((doubt.reader, doubt.access)) == load) {
            return Ok(());
        }
        let place = if is_lds { format!("LDS offset {address}") } else { memory.describe(address) };
        let (Problem::Race(earlier, _)
        | Problem::Rounding(earlier)
        | Problem::Unreleased(earlier)
        | Problem::Stale(earlier, _)) = problem;
        let other = match earlier.actor {
            actor if actor == self.access.actor => "another lane of this wave".into(),
            actor if actor.workgroup() == self.access.actor.workgroup() => format!("wave {}", actor.wave()),
            actor => format!("wave {} of workgroup number {}", actor.wave(), actor.workgroup()),
        };
        let now = ["read", "written", "updated atomically"][self.sighting.touch as usize];
        let (check, message) = match problem {
            Problem::Race(_, wrote) => {
                let (check, remedy) =
                    if is_lds { (Check::LdsRace, "barrier") } else { (Check::GlobalRace, "synchronisation") };
                let then = if wrote { "written" } else { "read" };
                (check, format!("{place} is {now} with no {remedy} since it was {then} by {other}"))
            }
            Problem::Rounding(_) => (
                Check::RoundingRace,
                format!("{place} gets slightly different floats from two lanes of one store"),
            ),
            Problem::Unreleased(_) => (
                Check::MissingRelease,
                format!("{place} is {now}, and {other} has not released its store to it"),
            ),
            Problem::Stale(_, cache) => (
                Check::MissingAcquire,
                format!("{place} is {now} with no acquire since {other} wrote it, so {cache} may be stale"),
            ),
        };
        let trap = Trap::new(check, message).in_lane(lane).after(earlier.site.into());
        match load {
            Some((reader, access)) if monitor.applies(check) => {
                self.doubts.push(Doubt { trap, reader, access });
                Ok(())
            }
            _ => monitor.report(trap),
        }
    }
}
