//! Pairs vector instructions for dual issue (VOPD).
//!
//! Each candidate looks a few instructions ahead for a partner that can move up beside it and whose
//! registers lie in other banks. A pair becomes two instructions of [`Form::Dual`], X glued to Y.

use wavesmith_isa::op::*;
use wavesmith_isa::{Form, Operand, Target};

use super::{Registers, reads, writes};
use crate::mir::{Code, Inst, Kind, Marks, Opd};
use crate::select::commuted;

const WINDOW: usize = 10;
const BANKS: u16 = 4;

/// Whether it may be the X half, and whether the Y half.
#[inline]
fn roles(inst: &Inst, target: &Target) -> (bool, bool) {
    if inst.kind == Kind::Valu && inst.form == Form::Native {
        target.dual_slots(inst.op)
    } else {
        (false, false)
    }
}

/// The operands that go through the register file's three read ports.
fn ports(inst: &Inst) -> [Opd; 3] {
    let [a, b, c, _] = inst.src;
    if inst.op == V_FMAMK_F32 { [a, c, c] } else { [a, b, c] }
}

fn banks_differ(x: &Inst, y: &Inst) -> bool {
    let clash =
        |(a, b, banks): (Opd, Opd, u16)| a.is_vgpr() && b.is_vgpr() && a.code() % banks == b.code() % banks;
    let (x, y) = (ports(x), ports(y));
    ![(x[0], y[0], BANKS), (x[1], y[1], BANKS), (x[2], y[2], 2)].into_iter().any(clash)
}

fn swapped(inst: &Inst) -> Option<Inst> {
    let op = commuted(inst.op)
        .filter(|&op| inst.src[0].is_vgpr() && inst.src[1].is_vgpr() && op != V_SUBREV_NC_U32)?;
    Some(Inst { op, src: [inst.src[1], inst.src[0], inst.src[2], inst.src[3]], ..*inst })
}

/// The two as a pair, with their operands in an order that the banks allow.
fn pair(a: &Inst, b: &Inst) -> Option<[Inst; 2]> {
    if (a.dst[0].code() ^ b.dst[0].code()) & 1 == 0 || a.has_literal() && b.has_literal() && a.imm != b.imm {
        return None;
    }
    let mut scalars = smallvec::SmallVec::<[u16; 6]>::new();
    for opd in a.src.iter().chain(&b.src).filter(|opd| opd.is_sgpr() || opd.code() == Operand::LITERAL) {
        if !scalars.contains(&opd.code()) {
            scalars.push(opd.code());
        }
    }
    // A select's implied `vcc` counts even when a source names it too.
    let names_vcc = |inst: &Inst| inst.src[0].code() == Operand::VCC_LO;
    if scalars.len() + usize::from(names_vcc(a) || names_vcc(b)) > 2 {
        return None;
    }
    let orders = |inst: &Inst| [Some(*inst), swapped(inst)].into_iter().flatten();
    orders(a).find_map(|a| orders(b).find(|b| banks_differ(&a, b)).map(|b| [a, b]))
}

pub fn pair_up(code: &mut Code, target: &Target) {
    for block in &code.blocks {
        let insts = &mut code.insts[block.range()];
        let mut first = 0;
        while first < insts.len() {
            match find_partner(&insts[first..], target) {
                Some((distance, halves)) => {
                    insts.copy_within(first + 1..first + distance, first + 2);
                    insts[first] = Inst { form: Form::Dual, ..halves[0] }.marked(Marks::GLUED);
                    insts[first + 1] = Inst { form: Form::Dual, ..halves[1] };
                    first += 2;
                }
                None => first += 1,
            }
        }
    }
}

/// How far after the first instruction its partner is, and the X and Y halves.
#[inline]
fn find_partner(insts: &[Inst], target: &Target) -> Option<(usize, [Inst; 2])> {
    let first = &insts[0];
    let own = roles(first, target);
    if own == (false, false) {
        return None;
    }
    let (mut written, mut read) = (Registers::default(), Registers::default());
    written.insert(first.dst[0]);
    for (distance, inst) in insts.iter().enumerate().skip(1).take(WINDOW) {
        let other = roles(inst, target);
        // Both halves read before either writes, so only the first's result is in the way.
        if (own.0 && other.1 || own.1 && other.0)
            && !reads(inst).chain(writes(inst)).any(|opd| written.intersects(opd))
            && !read.intersects(inst.dst[0])
            && let Some([a, b]) = pair(first, inst)
        {
            return Some((distance, if own.0 && other.1 { [a, b] } else { [b, a] }));
        }
        if !(inst.kind.is_valu() || inst.kind.is_memory() || inst.kind == Kind::Salu) || inst.writes_exec() {
            return None;
        }
        reads(inst).for_each(|opd| read.insert(opd));
        writes(inst).for_each(|opd| written.insert(opd));
    }
    None
}
