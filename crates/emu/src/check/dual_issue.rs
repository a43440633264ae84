//! The pairs of instructions that must not be issued together.

use wavesmith_isa::{Feature, Form, Inst, Target};

use crate::catalog::Check;
use crate::class::register_name;
use crate::fault::{FaultKind, Trap};

/// The rule that the two halves of `inst` break between them.
pub(crate) fn flaw_of_pair(inst: &Inst, target: &Target) -> Option<Box<Trap>> {
    if inst.form != Form::Dual {
        return None;
    }
    let flaw = |check, message: String| {
        let mut trap = Trap::new(FaultKind::Hazard, message);
        trap.check = Some(check);
        Some(trap)
    };
    if target.has(Feature::DualIssueParityHazard) {
        // The third sources already differ in parity in any pair that can be encoded.
        for (x, y) in inst.src.into_iter().zip(inst.dual.src).take(2) {
            if x.is_vgpr() && y.is_vgpr() && x.code != y.code && x.code % 2 == y.code % 2 {
                let [x, y] = [x.code, y.code].map(register_name);
                let message = format!("a dual-issue pair reads one source from {x} and {y}, of equal parity");
                return flaw(Check::DualIssueParity, message);
            }
        }
    }
    let result = inst.dst[0].code;
    if target.has(Feature::DualIssueOverwriteHazard) && inst.dual.src.iter().any(|it| it.code == result) {
        let register = register_name(result);
        let message =
            format!("the first half of a dual-issue pair overwrites {register}, a source of the second");
        return flaw(Check::DualIssueOverwrite, message);
    }
    None
}
