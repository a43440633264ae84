//! What instrumented code says of its source. It leaves each mark in `m0`, with `s_ttracedata`.

use std::ops::RangeInclusive;

use crate::wave::{M0, Wave};

const BARRIER_NAMES: RangeInclusive<u32> = 0x5ba2_2001..=0x5ba2_2fff;
const VOLATILE_UPDATE: u32 = 0x5ba2_3000;

/// Each barrier of the source has its own.
pub(super) fn barrier_name(wave: &Wave) -> Option<u32> {
    Some(wave.scalars[M0]).filter(|name| BARRIER_NAMES.contains(name))
}

/// Whether the next load is that of `*p += x` on a `volatile`, which only looks atomic.
pub(crate) fn loads_for_update(wave: &Wave) -> bool {
    wave.scalars[M0] == VOLATILE_UPDATE
}
