//! gfx1250's asynchronous and tensor copies: their counters, and the bytes of LDS that they may still touch.

use std::ops::Range;

use crate::catalog::Check;
use crate::fault::{Outcome, Trap};
use crate::opcode::memory::Direction;
use crate::policy::Monitor;

/// A full counter stalls the wave.
const COUNTER_CAPACITY: usize = 63;
/// The tensor copies that may be outstanding when another starts (llvm/llvm-project#214885).
const TENSOR_QUEUE: usize = 10;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CopyKind {
    /// Each lane has its own addresses.
    Lanes(Direction),
    Tensor(Direction),
}

impl CopyKind {
    fn is_tensor(self) -> bool {
        matches!(self, Self::Tensor(_))
    }

    pub(super) fn fills_lds(self) -> bool {
        matches!(self, Self::Lanes(Direction::Load) | Self::Tensor(Direction::Load))
    }

    fn finishes_in_order_with(self, other: Self) -> bool {
        self == other || self.is_tensor() && other.is_tensor()
    }

    fn counter(self) -> &'static str {
        if self.is_tensor() { "tensorcnt" } else { "asynccnt" }
    }
}

/// One copy that its wave has not waited for.
pub(super) struct Transfer {
    pub wave: usize,
    pub kind: CopyKind,
    site: u64,
    /// Of LDS. Once the copy is under way, they are sorted and apart.
    bytes: Vec<Range<u32>>,
    /// The modelled time at which it finishes.
    done: u64,
}

impl Transfer {
    pub fn covers(&self, bytes: &Range<u32>) -> bool {
        self.bytes
            .get(self.bytes.partition_point(|it| it.end <= bytes.start))
            .is_some_and(|it| it.start < bytes.end)
    }
}

#[derive(Default)]
pub(crate) struct Copies {
    /// Oldest first.
    pending: Vec<Transfer>,
    /// That of the running instruction.
    starting: Option<Transfer>,
}

impl Copies {
    #[inline]
    pub(super) fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    #[inline]
    pub(super) fn is_starting(&self) -> bool {
        self.starting.is_some()
    }

    pub fn begin(&mut self, wave: usize, kind: CopyKind, site: u64, monitor: &mut Monitor) -> Outcome {
        self.starting = Some(Transfer { wave, kind, site, bytes: Vec::new(), done: 0 });
        let mut tensors = self.pending.iter().filter(|it| it.wave == wave && it.kind.is_tensor());
        match tensors.nth(TENSOR_QUEUE) {
            Some(earlier) if kind.is_tensor() => {
                let message =
                    format!("a tensor copy starts while more than {TENSOR_QUEUE} may be outstanding");
                monitor.report_after(Check::TensorQueue, message, earlier.site)
            }
            _ => Ok(()),
        }
    }

    /// Adds bytes of LDS to the copy that is starting.
    pub fn touch(&mut self, bytes: impl Iterator<Item = Range<u32>>) {
        if let Some(copy) = &mut self.starting {
            copy.bytes.extend(bytes);
        }
    }

    /// The copy that is starting tells a barrier in LDS of its end, and so of the end of those before it. From there on
    /// the barrier orders their data, which only the check for races follows.
    pub fn announce(&mut self) {
        let Some(last) = &mut self.starting else { return };
        last.bytes.clear();
        let earlier = self.pending.iter_mut().filter(|it| it.wave == last.wave);
        earlier.filter(|it| it.kind.finishes_in_order_with(last.kind)).for_each(|it| it.bytes.clear());
    }

    /// Puts the copy that is starting under way.
    pub(super) fn launch(&mut self) -> Option<&Transfer> {
        let mut copy = self.starting.take()?;
        copy.bytes.sort_unstable_by_key(|bytes| bytes.start);
        copy.bytes.dedup_by(|next, earlier| {
            let joins = next.start <= earlier.end;
            if joins {
                earlier.end = earlier.end.max(next.end);
            }
            joins
        });
        self.pending.push(copy);
        self.pending.last()
    }

    /// Says when the latest copy finishes, and returns the time until which a full counter stalls its wave.
    pub fn finish_at(&mut self, done: u64) -> u64 {
        let Some(copy) = self.pending.last_mut() else { return 0 };
        copy.done = done;
        let Transfer { wave, kind, .. } = *copy;
        self.wait(wave, kind.is_tensor(), COUNTER_CAPACITY)
    }

    /// Applies a wait on `tensorcnt` or on `asynccnt`, and returns the time at which it ends.
    pub fn wait(&mut self, wave: usize, for_tensors: bool, limit: usize) -> u64 {
        // Asynchronous loads and stores overtake each other, so only its like prove a copy done.
        let queue = |copy: &Transfer| usize::from(copy.kind == CopyKind::Lanes(Direction::Store));
        let is_counted = |copy: &Transfer| copy.wave == wave && copy.kind.is_tensor() == for_tensors;
        let mut lengths = [0; 2];
        self.pending.iter().filter(|copy| is_counted(copy)).for_each(|copy| lengths[queue(copy)] += 1);
        let mut time = 0;
        self.pending.retain(|copy| {
            let is_done = is_counted(copy) && lengths[queue(copy)] > limit;
            if is_done {
                lengths[queue(copy)] -= 1;
                time = time.max(copy.done);
            }
            !is_done
        });
        time
    }

    /// Checks an access to LDS, which gives each lane with its bytes.
    #[inline(never)]
    pub(super) fn check(
        &self,
        reads: bool,
        writes: bool,
        lanes: impl Iterator<Item = (usize, Range<u32>)> + Clone,
        monitor: &mut Monitor,
    ) -> Outcome {
        let all = lanes.clone().map(|(_, bytes)| bytes).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        let Some(all) = all else { return Ok(()) };
        // A wave's tensor copies keep their order.
        let follows = |copy: &Transfer| {
            self.starting
                .as_ref()
                .is_some_and(|own| own.wave == copy.wave && own.kind.is_tensor() && copy.kind.is_tensor())
        };
        let conflicts = |copy: &&Transfer| if copy.kind.fills_lds() { reads } else { writes };
        for copy in self.pending.iter().filter(conflicts).filter(|copy| copy.covers(&all) && !follows(copy)) {
            if let Some((lane, bytes)) = lanes.clone().find(|(_, bytes)| copy.covers(bytes)) {
                let (check, now, then) = match copy.kind.fills_lds() {
                    true => (Check::LdsLoadWait, "read", "fills"),
                    false => (Check::LdsStoreWait, "written", "stores"),
                };
                let message = format!(
                    "LDS offset {} is {now} before wave {} has waited on {} for the copy that {then} it",
                    bytes.start,
                    copy.wave,
                    copy.kind.counter()
                );
                monitor.report(Trap::new(check, message).in_lane(lane).after(copy.site))?;
            }
        }
        Ok(())
    }
}
