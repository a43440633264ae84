//! Pairs vector instructions for dual issue (VOPD).
//!
//! Assumes allocated code in wave32, with the shortest encodings chosen and no waits yet.
//!
//! Each candidate looks a few instructions ahead for a partner that can move up beside it and whose
//! registers lie in other banks. A pair becomes two instructions of [`Form::Dual`], X glued to Y.

use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Flags, Form, Operand, Target};

use crate::dataflow::Start;
use crate::high_vgprs;
use crate::registers::Registers;
use wavesmith_mir::commuted;
use wavesmith_mir::{Code, Inst, Kind, Marks, Opd};

const WINDOW: usize = 10;
/// Enough for the SGPRs and the first 256 VGPRs.
const LOW_WORDS: usize = 8;

/// The halves of a pair that an instruction may be.
#[derive(Clone, Copy)]
struct Roles {
    x: bool,
    y: bool,
}

#[inline]
fn roles(inst: &Inst, target: &Target) -> Roles {
    let is_plain = inst.kind == Kind::Valu && inst.form == Form::Native;
    let (x, y) = if is_plain { target.dual_slots(inst.op) } else { (false, false) };
    Roles { x, y }
}

/// The operands that go through the register file's three read ports.
fn ports(inst: &Inst) -> [Opd; 3] {
    let [a, b, c, _] = inst.src;
    if inst.op == V_FMAMK_F32 { [a, c, c] } else { [a, b, c] }
}

/// How many banks the first two read ports tell apart. Each half needs its own.
///
/// - Chips: gfx11.
/// - Triggered by: both halves read one source slot from VGPRs of equal parity. One can then miss a result
///   that is in flight.
/// - Mitigated by: pairing only as if there were two banks.
/// - Source: llvm/llvm-project#220348.
fn source_banks(target: &Target) -> u16 {
    if target.has(Feature::DualIssueParityHazard) { 2 } else { 4 }
}

fn banks_differ(x: &Inst, y: &Inst, banks: u16) -> bool {
    /// The third port tells only even from odd.
    const ACCUMULATOR_BANKS: u16 = 2;
    let clash =
        |a: Opd, b: Opd, banks: u16| a.is_vgpr() && b.is_vgpr() && a.code() % banks == b.code() % banks;
    let x = ports(x);
    let y = ports(y);
    !clash(x[0], y[0], banks) && !clash(x[1], y[1], banks) && !clash(x[2], y[2], ACCUMULATOR_BANKS)
}

/// - Chips: gfx12.
/// - Triggered by: the X half overwrites a source of the Y half.
/// - Mitigated by: not forming that pair.
/// - Source: the RDNA 4 manual, section 7.8; llvm/llvm-project#191264.
fn x_overwrites_source_of_y(x: &Inst, y: &Inst, target: &Target) -> bool {
    target.has(Feature::DualIssueOverwriteHazard) && y.reads().any(|source| source.overlaps(x.dst[0]))
}

/// - Chips: gfx1150.
/// - Triggered by: a pair reads a VGPR within 26 wait states of its write by DPP or another cross-lane
///   instruction.
/// - Mitigated by: not forming that pair.
/// - Source: ROCm/aotriton#183.
#[derive(Clone)]
struct FreshCrossLaneResults {
    /// For each VGPR, the first position at which a pair may read it.
    settled_at: [usize; 256],
}

impl FreshCrossLaneResults {
    /// In positions. Pairing can halve the distance, and moves an instruction up by at most the window.
    const DISTANCE: usize = 2 * 26 + WINDOW;

    fn may_write_any(inst: &Inst) -> bool {
        matches!(inst.kind, Kind::Asm | Kind::Call)
    }

    fn crosses_lanes(inst: &Inst) -> bool {
        let is_dpp = matches!(inst.form, Form::Dpp16 | Form::Dpp8 | Form::Vop3Dpp16 | Form::Vop3Dpp8);
        is_dpp || inst.kind.is_valu() && inst.op.is(Flags::CROSS_LANE) && inst.dst[0].is_vgpr()
    }

    /// The state in which every block starts, if the hazard can arise at all.
    fn at_block_start(code: &Code, target: &Target, start: Start) -> Option<Self> {
        if !target.has(Feature::DualIssueAfterDppHazard) {
            return None;
        }
        let mut results = Self { settled_at: [0; 256] };
        if start == Start::Caller {
            results.settled_at.fill(Self::DISTANCE);
        }
        code.insts.iter().for_each(|inst| results.note(inst, 0));
        Some(results)
    }

    fn note(&mut self, inst: &Inst, position: usize) {
        if Self::may_write_any(inst) {
            self.settled_at.fill(position + Self::DISTANCE);
        } else if Self::crosses_lanes(inst) {
            for register in inst.writes().filter(|opd| opd.is_vgpr()).flat_map(Opd::range) {
                self.settled_at[register - usize::from(Operand::VGPR0)] = position + Self::DISTANCE;
            }
        }
    }

    fn are_read_by(&self, inst: &Inst, position: usize) -> bool {
        let mut sources = inst.reads().filter(|opd| opd.is_vgpr());
        sources.any(|source| position < self.settled_at[source.first() - usize::from(Operand::VGPR0)])
    }
}

fn swapped(inst: &Inst) -> Option<Inst> {
    let op = commuted(inst.op)
        .filter(|&op| inst.src[0].is_vgpr() && inst.src[1].is_vgpr() && op != V_SUBREV_NC_U32)?;
    Some(Inst { op, src: [inst.src[1], inst.src[0], inst.src[2], inst.src[3]], ..*inst })
}

/// The two as a pair, with their operands in an order that the banks allow.
fn pair(a: &Inst, b: &Inst, target: &Target) -> Option<[Inst; 2]> {
    if a.has_literal() && b.has_literal() && a.literal() != b.literal() {
        return None;
    }
    let mut scalars = [0; 2];
    let mut count = 0;
    for opd in a.src.iter().chain(&b.src).filter(|opd| opd.is_sgpr() || opd.code() == Operand::LITERAL) {
        if !scalars[..count].iter().any(|&known| known == opd.code()) {
            *scalars.get_mut(count)? = opd.code();
            count += 1;
        }
    }
    // A select's implied `vcc` counts even when a source names it too.
    let names_vcc = |inst: &Inst| inst.src[0].code() == Operand::VCC_LO;
    if count + usize::from(names_vcc(a) || names_vcc(b)) > scalars.len() {
        return None;
    }

    let suit = |a: &Inst, b: &Inst| {
        banks_differ(a, b, source_banks(target))
            && (!target.has(Feature::Vgprs1024) || high_vgprs::can_pair(a, b))
    };
    let with_first = |a: &Inst| {
        if suit(a, b) { Some([*a, *b]) } else { swapped(b).filter(|b| suit(a, b)).map(|b| [*a, b]) }
    };
    with_first(a).or_else(|| with_first(&swapped(a)?))
}

pub fn pair_up(code: &mut Code, target: &Target, start: Start) {
    let at_block_start = FreshCrossLaneResults::at_block_start(code, target, start);
    for block in &code.blocks {
        let insts = &mut code.insts[block.range()];
        let mut fresh = at_block_start.clone();
        let mut first = 0;
        while first < insts.len() {
            let mut found = find_partner(&insts[first..], target);
            if let Some(fresh) = &mut fresh {
                found.take_if(|(_, halves)| halves.iter().any(|half| fresh.are_read_by(half, first)));
                fresh.note(&insts[first], first);
            }
            match found {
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
    if !own.x && !own.y {
        return None;
    }
    // What the instructions before `surveyed` access. It is brought up to date only when a candidate needs it.
    let mut written = Registers::<LOW_WORDS>::default();
    let mut read = Registers::<LOW_WORDS>::default();
    let mut surveyed = 1;
    // Both halves read before either writes, so only the first's result is in the way.
    written.insert(first.dst[0]);
    for (distance, inst) in insts.iter().enumerate().skip(1).take(WINDOW) {
        // One destination must be even and the other odd.
        if (first.dst[0].code() ^ inst.dst[0].code()) & 1 != 0 {
            let other = roles(inst, target);
            let is_first_x = own.x && other.y;
            let has_roles = is_first_x || own.y && other.x && !x_overwrites_source_of_y(inst, first, target);
            if has_roles && !inst.has_source(first.dst[0]) {
                for passed in &insts[surveyed..distance] {
                    passed.for_each_source(|opd| read.insert(opd));
                    passed.for_each_destination(|opd| written.insert(opd));
                }
                surveyed = distance;
                let can_move_up = !inst.src.iter().any(|&opd| written.intersects(opd))
                    && !inst.dst.iter().any(|&opd| written.intersects(opd))
                    && !read.intersects(inst.dst[0]);
                if can_move_up && let Some([a, b]) = pair(first, inst, target) {
                    return Some((distance, if is_first_x { [a, b] } else { [b, a] }));
                }
            }
        }
        if !(inst.kind.is_valu() || inst.kind.is_memory() || inst.kind == Kind::Salu) || inst.writes_exec() {
            return None;
        }
    }
    None
}
