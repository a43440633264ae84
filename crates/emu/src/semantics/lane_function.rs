//! Finds what an ordinary vector instruction computes in each lane.

use wavesmith_isa::Op;

use super::binder::Binder;
use super::kernel::Kernel;
use super::{bfloat, compare, convert, division, float, integer, legacy};

/// `op` is the binder's own opcode, or the one that a packed or scalar instruction shares its function with.
pub(super) fn lane_function(binder: &Binder, op: Op) -> Option<Kernel> {
    legacy::kernel(binder, op)
        .or_else(|| compare::kernel(op))
        .or_else(|| float::kernel(op))
        .or_else(|| integer::kernel(binder, op))
        .or_else(|| convert::kernel(binder, op))
        .or_else(|| division::kernel(op))
        .or_else(|| bfloat::kernel(op))
}
