//! Exchanging the sources of an instruction.

use wavesmith_isa::op::*;
use wavesmith_isa::{Flags, Op};

/// The instruction that gives the same result with its first two sources exchanged.
pub fn commuted(op: Op) -> Option<Op> {
    const REVERSED: [(Op, Op); 5] = [
        (V_SUB_F32, V_SUBREV_F32),
        (V_SUB_F16, V_SUBREV_F16),
        (V_SUB_NC_U32, V_SUBREV_NC_U32),
        (V_SUB_CO_U32, V_SUBREV_CO_U32),
        (V_SUB_CO_CI_U32, V_SUBREV_CO_CI_U32),
    ];
    let flags = op.flags();
    if flags.contains(Flags::COMMUTATIVE) {
        // The callers of packed instructions set their modifiers by slot.
        return (!flags.contains(Flags::PACKED)).then_some(op);
    }
    REVERSED.iter().find_map(|&(a, b)| (op == a).then_some(b).or((op == b).then_some(a)))
}
