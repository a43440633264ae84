//! Counts of the bits of 64-bit values. The middle end splits them into halves, which only the vector unit needs.

use wavesmith_ir::{self as ir, IntCond, Opcode, Value};
use wavesmith_isa::Op;
use wavesmith_isa::op::*;
use wavesmith_mir::{Bank, Opd};

use crate::alu::patterns;
use crate::context::Context;
use crate::emit::{copy, read, salu};

/// `ctpop(low) + ctpop(high)`.
pub fn population(cx: &mut Context<'_>, sum: &ir::Inst) -> Option<Opd> {
    patterns::both_orders(sum).into_iter().find_map(|[low, high]| {
        let halves = [cx.absorbs(low, Opcode::Ctpop)?.args[0], cx.absorbs(high, Opcode::Ctpop)?.args[0]];
        of_halves(cx, S_BCNT1_I32_B64, halves)
    })
}

/// `near == 0 ? zeros(far) + 32 : zeros(near)`, counted from either end of a value that is not zero.
pub fn zeros(cx: &mut Context<'_>, select: &ir::Inst) -> Option<Opd> {
    let [condition, if_empty, otherwise] = select.args;
    let count = cx.absorbs(otherwise, Opcode::Cttz).or(cx.absorbs(otherwise, Opcode::Ctlz))?;
    let near = count.args[0];
    let test = cx.matches(condition, Opcode::ICmp)?;
    let (further, 32) = cx.matches_with_constant(if_empty, Opcode::Add)? else { return None };
    let further = cx.absorbs(further, count.op)?;
    let far = further.args[0];
    let tests_near =
        test.int_cond() == IntCond::Eq && test.args[0] == near && cx.body.constant(test.args[1]) == Some(0);
    match count.op {
        _ if !tests_near || !further.flags.contains(ir::Flags::NONZERO) => None,
        Opcode::Cttz => of_halves(cx, S_CTZ_I32_B64, [near, far]),
        _ => of_halves(cx, S_CLZ_I32_U64, [far, near]),
    }
}

/// Emits `op` if the halves are a pair of SGPRs.
fn of_halves(cx: &mut Context<'_>, op: Op, halves: [Value; 2]) -> Option<Opd> {
    let pieces = halves.map(|half| read::low(cx, half));
    let pair = copy::contiguous(cx, &pieces, Bank::Scalar)?;
    Some(salu::emit(cx, op, &[pair.into()]))
}
