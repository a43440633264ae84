//! Unrolls a loop whose trip count is unknown.
//!
//! The unrolled loop runs for as long as the tests of all its copies would pass, so it has no exit but its own
//! test. The loop as it was then follows, and does the rest.

use wavesmith_ir::{IntCond, Opcode, Value};
use wavesmith_ir_build::{Label, Lanes};

use super::induction::ExitTest;
use crate::rewrite::Rewriter;

/// Larger steps might wrap in the sum of several.
const MAX_STEP: u64 = 1 << 20;

impl ExitTest {
    /// Whether [`Self::branch_on_room`] can tell how many more times it will pass.
    pub fn is_predictable(&self, rw: &Rewriter) -> bool {
        use IntCond::*;
        let ty = rw.src[self.counter].ty;
        let nears_bound = match self.cond {
            Slt | Ult | Sle | Ule => self.step > 0,
            Sgt | Ugt | Sge | Uge => self.step < 0,
            Ne => self.step != 0,
            Eq => false,
        };
        nears_bound && ty.is_int() && ty.bits() >= 32 && self.step.unsigned_abs() <= MAX_STEP
    }

    /// Passes the header's `params` on to `room` if the next `copies` tests will pass, and to `rest` otherwise.
    pub fn branch_on_room(&self, rw: &mut Rewriter, copies: u64, params: &Lanes, room: Label, rest: Label) {
        let counter = rw.get(self.counter);
        let bound = rw.get(self.bound);
        let b = &mut rw.out;
        let tested = b.op_imm(Opcode::Add, counter, self.offset as u64);
        let ends: [Value; 2] = if self.step > 0 { [bound, tested] } else { [tested, bound] };
        let distance = b.op(Opcode::Sub, &ends);
        let span = (copies - 1) * self.step.unsigned_abs();
        let includes_bound = matches!(self.cond, IntCond::Sle | IntCond::Ule | IntCond::Sge | IntCond::Uge);
        let is_far = b.icmp_imm(if includes_bound { IntCond::Uge } else { IntCond::Ugt }, distance, span);
        let passes_now = b.icmp(self.cond, tested, bound);
        let has_room =
            if self.cond == IntCond::Ne { is_far } else { b.op(Opcode::And, &[passes_now, is_far]) };
        b.branch(has_room, (room, params), (rest, params));
    }
}
