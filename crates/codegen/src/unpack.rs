//! Splits the packed `f32` instructions that would wait for an MFMA.
//!
//! Assumes allocated code with no waits yet. A packed instruction needs the matrix pipe, while its two halves can run
//! beside it. So it is split wherever both halves fit into what is left of an MFMA.

use wavesmith_isa::op::*;
use wavesmith_isa::{Op, Target};
use wavesmith_mir::{Code, Inst, Kind, Marks, Opd};

use crate::lower::shorten;
use crate::matrix::{issue_slots, usual_passes};

pub fn run(code: &mut Code, target: &Target) {
    if !code.insts.iter().any(|inst| inst.kind == Kind::Matrix) {
        return;
    }
    code.stream(|_, _, insts, out| {
        // The issue slots until the matrix pipe is free.
        let mut shadow: u32 = 0;
        for inst in insts {
            if shadow >= 2
                && let Some(mut halves) = halves(inst)
            {
                halves.iter_mut().for_each(|half| shorten(half, target));
                out.extend(halves);
                shadow -= 2;
                continue;
            }
            inst.copy_to(out);
            shadow = match inst.kind {
                Kind::Matrix => usual_passes(inst, target) - issue_slots(inst, target),
                Kind::Trans => shadow.saturating_sub(TRANSCENDENTAL_SLOTS),
                _ if single(inst.op).is_some() => 0,
                kind => shadow.saturating_sub(kind.is_real().into()),
            };
        }
    });
}

const TRANSCENDENTAL_SLOTS: u32 = 4;

fn single(packed: Op) -> Option<Op> {
    match packed {
        V_PK_ADD_F32 => Some(V_ADD_F32),
        V_PK_MUL_F32 => Some(V_MUL_F32),
        V_PK_FMA_F32 => Some(V_FMA_F32),
        _ => None,
    }
}

/// The instructions for the two elements, in an order in which the first leaves the second its sources.
fn halves(packed: &Inst) -> Option<[Inst; 2]> {
    let op = single(packed.op)?;
    // A packed instruction has `neg_hi` where others have `abs`.
    let low = half(packed, op, 0, packed.op_sel, packed.neg)?;
    let high = half(packed, op, 1, packed.op_sel_hi, packed.abs)?;
    let mut scalars = low.reads().chain(high.reads()).filter(|opd| opd.is_sgpr());
    let first_scalar = scalars.next();
    if scalars.any(|scalar| Some(scalar) != first_scalar) {
        // Two registers of one pair are one scalar source together, but two apart.
        return None;
    }
    [[low, high], [high, low]].into_iter().find(|[first, second]| !second.src.contains(&first.dst[0]))
}

fn half(packed: &Inst, op: Op, element: u32, high_slots: u8, neg: u8) -> Option<Inst> {
    let mut inst = Inst::new(op, packed.dst[0].part(element, 1), &[]).at(packed.loc);
    inst.marks = packed.marks & Marks::CLAMP;
    inst.neg = neg;
    for (slot, source) in packed.src.into_iter().enumerate().filter(|(_, source)| source.is_some()) {
        let offset = u32::from(high_slots >> slot & 1);
        inst.src[slot] = match (source.is_register(), offset) {
            (true, _) => source.part(offset, 1),
            (false, 0) if !source.is_literal() => Opd::physical(source.code(), 1),
            (false, _) => return None,
        };
    }
    Some(inst)
}
