//! The cache operations that must have finished when a wave releases its work to others.
//!
//! Machine code has no fences, so a release is known by what it ends in: a barrier, or the first store
//! after a write-back.

use wavesmith_isa::CachePolicy;

use crate::catalog::Check;
use crate::class::Traits;
use crate::fault::Outcome;
use crate::opcode::kind::Kind;
use crate::policy::Monitor;
use crate::step::Step;

/// The higher of the two bits of `scope`.
const DEVICE_OR_SYSTEM: CachePolicy = CachePolicy::from_bits_retain(0b10 << 3);

/// Whether another wave could take `step` as the sign that the release is done.
pub(super) fn may_publish(step: &Step) -> bool {
    step.class.is_vmem() && step.class.has(Traits::WRITES_MEMORY) && !step.class.has(Traits::SCRATCH)
}

/// Each wave invalidates the narrower caches for itself, but may rely on another for the wider ones.
fn is_wide_invalidation(step: &Step) -> bool {
    step.class.kind == Kind::Invalidate && step.inst.mem.cache.contains(DEVICE_OR_SYSTEM)
}

/// `outstanding` gives each vector memory instruction with the time at which it issued.
pub(super) fn check_invalidations<'p>(
    mut outstanding: impl Iterator<Item = (&'p Step, u64)>,
    monitor: &mut Monitor,
) -> Outcome {
    if let Some((invalidation, _)) = outstanding.find(|(step, _)| is_wide_invalidation(step)) {
        let message = "the wave releases before a wait on loadcnt has covered its invalidation";
        monitor.report_after(Check::InvalidateAtRelease, message, invalidation.address)?;
    }
    Ok(())
}

/// For the first store after the write-back that issued at `write_back`.
pub(super) fn check_store<'p>(
    outstanding: impl Iterator<Item = (&'p Step, u64)>,
    write_back: u64,
    monitor: &mut Monitor,
) -> Outcome {
    for (step, time) in outstanding {
        if time == write_back {
            let message = "memory is written before a wait has covered the write-back of the cache";
            monitor.report_after(Check::WriteBackWait, message, step.address)?;
        } else if time < write_back {
            check_invalidations(std::iter::once((step, time)), monitor)?;
        }
    }
    Ok(())
}

/// For a vector memory instruction of gfx1250, with those that are `outstanding`.
pub(super) fn check_order<'p>(
    mut outstanding: impl Iterator<Item = &'p Step>,
    step: &Step,
    monitor: &mut Monitor,
) -> Outcome {
    let is_access = |step: &Step| step.class.kind == Kind::Other && !step.class.has(Traits::SCRATCH);
    let (earlier, message) = match step.class.kind {
        Kind::WriteBack if step.inst.mem.cache.contains(DEVICE_OR_SYSTEM) => (
            outstanding.find(|earlier| may_publish(earlier)),
            "the cache is written back before a wait has covered an earlier store",
        ),
        _ if is_access(step) => (
            outstanding.find(|earlier| is_wide_invalidation(earlier)),
            "memory is accessed before a wait on loadcnt has covered the invalidation of the cache",
        ),
        _ => return Ok(()),
    };
    earlier
        .map_or(Ok(()), |earlier| monitor.report_after(Check::CacheOperationOrder, message, earlier.address))
}
