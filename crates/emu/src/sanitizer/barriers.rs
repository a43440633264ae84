//! Finds barriers that only some of a workgroup's work-items reach.
//!
//! Hardware counts whole waves, and only those that have not ended, so such a barrier does not hang. Work-items that
//! have just returned are doubtful. Those that skip the barrier and then do the same work as the rest are a bug.

use super::marks::barrier_name;
use crate::catalog::Check;
use crate::fault::{Outcome, Trap};
use crate::policy::Monitor;
use crate::wave::Wave;

#[derive(Clone, Copy, Default)]
struct Member {
    /// The lanes that are work-items.
    lanes: u64,
    /// Those that were off at a barrier, and that barrier.
    absent: Option<(u64, u64)>,
    /// The latest instruction with which it wrote LDS or global memory, since its last barrier.
    last_write: Option<u64>,
}

/// A wave that ended before a barrier.
struct Absentee {
    wave: usize,
    last_write: Option<u64>,
    barrier: u64,
}

#[derive(Default)]
pub(crate) struct Attendance {
    members: Vec<Member>,
    /// The instruction of the latest arrival.
    barrier: u64,
    absentees: Vec<Absentee>,
    /// The waves among those.
    gone: u64,
    /// The first to arrive at a barrier with a name, since the last one completed.
    first: Option<Arrival>,
}

#[derive(Clone, Copy)]
struct Arrival {
    wave: usize,
    name: u32,
    site: u64,
}

fn skipped(who: String, barrier: u64) -> Box<Trap> {
    Trap::new(Check::DivergentBarrier, format!("{who} skipped a barrier that other work-items reached"))
        .after(barrier)
}

impl Attendance {
    pub fn new(waves: &[Wave]) -> Self {
        let members = waves.iter().map(|wave| Member { lanes: wave.exec(), ..Member::default() });
        Self { members: members.collect(), ..Self::default() }
    }

    /// Fails if the instruction runs for lanes that have skipped a barrier, unless it `needs_company` and has none.
    fn check_lanes(&self, wave: &Wave, needs_company: bool, monitor: &mut Monitor) -> Outcome {
        let Some((absent, barrier)) = self.members[wave.index].absent else { return Ok(()) };
        let back = absent & wave.exec();
        if back == 0 || needs_company && back == wave.exec() {
            return Ok(());
        }
        let lane = back.trailing_zeros() as usize;
        monitor.report(skipped(format!("lane {lane} has"), barrier).in_lane(lane))
    }

    /// Fails if other waves wait at another barrier of the source.
    fn check_name(&mut self, wave: &Wave, site: u64, monitor: &mut Monitor) -> Outcome {
        let Some(name) = barrier_name(wave) else { return Ok(()) };
        let first = *self.first.get_or_insert(Arrival { wave: wave.index, name, site });
        if first.name == name {
            return Ok(());
        }
        let message = format!("this wave has reached one barrier, and wave {} waits at another", first.wave);
        monitor.report_after(Check::DivergentBarrier, message, first.site)
    }

    pub fn arrive(&mut self, wave: &Wave, site: u64, monitor: &mut Monitor) -> Outcome {
        self.check_lanes(wave, false, monitor)?;
        if wave.exec() != 0 {
            self.check_name(wave, site, monitor)?;
        }
        self.barrier = site;
        let member = &mut self.members[wave.index];
        member.last_write = None;
        let absent = member.lanes & !wave.exec();
        if absent != 0 && wave.exec() != 0 {
            member.absent = Some((absent, site));
        }
        Ok(())
    }

    /// The barrier completes with the waves that are `alive`.
    pub fn complete(&mut self, alive: u64) {
        let ended = (0..self.members.len()).filter(|wave| (alive | self.gone) >> wave & 1 == 0);
        let barrier = self.barrier;
        self.absentees.extend(ended.map(|wave| Absentee {
            wave,
            last_write: self.members[wave].last_write,
            barrier,
        }));
        self.gone = !alive;
        self.first = None;
    }

    #[inline]
    pub fn write(&mut self, wave: &Wave, site: u64, monitor: &mut Monitor) -> Outcome {
        self.members[wave.index].last_write = Some(site);
        self.check_lanes(wave, true, monitor)?;
        match self.absentees.iter().find(|absentee| absentee.last_write == Some(site)) {
            Some(Absentee { wave, barrier, .. }) => {
                monitor.report(skipped(format!("wave {wave} also ran this, and"), *barrier))
            }
            None => Ok(()),
        }
    }

    /// Once the workgroup has ended: a wave, and the warning that it or some of its lanes left before a barrier.
    pub fn early_return(&self) -> Option<(usize, u64, Box<Trap>)> {
        let by_wave = self.absentees.first().map(|absentee| (absentee.wave, 0, absentee.barrier));
        let by_lane = self.members.iter().enumerate().find_map(|(wave, member)| {
            member.absent.map(|(lanes, barrier)| (wave, lanes.trailing_zeros() as usize, barrier))
        });
        let (wave, lane, barrier) = by_lane.or(by_wave)?;
        let message = "a work-item has ended without reaching this barrier, which others do reach";
        Some((wave, barrier, Trap::new(Check::BarrierAfterReturn, message).in_lane(lane)))
    }
}
