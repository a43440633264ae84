//! Tracks the value of `m0` across blocks, and deletes redundant writes of it.
//!
//! On chips where `m0` bounds LDS accesses, it also sets `m0` to "no bound" before such an access, unless
//! it is known to hold that already.
//!
//! Assumes that an instruction which reads a value of its own from `m0` comes right after the write.

use wavesmith_isa::op::S_MOV_B32;
use wavesmith_isa::{Feature, Flags, Operand, Target};

use crate::dataflow::{self, Tracker};
use wavesmith_mir::{Code, Inst, Kind, Marks, Opd};

#[derive(Clone, Copy, Default, PartialEq)]
enum Content {
    #[default]
    Unreached,
    /// A source operand and its literal.
    Known(Opd, u32),
    Unknown,
}

struct Follower {
    bounds_lds: bool,
    /// Whether the first need for `m0` is LDS's, which is then met at once rather than in some loop.
    starts_unbounded: bool,
}

fn no_bound() -> Inst {
    Inst::new(S_MOV_B32, Opd::M0, &[Opd::int(-1)])
}

fn is_bounded(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Lds | Kind::Flat) && !inst.reads_m0()
}

fn is_opaque(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Call | Kind::Asm)
}

pub fn track(code: &mut Code, target: &Target) {
    let bounds_lds = target.has(Feature::LdsBoundInM0);
    let concerns = |inst: &&Inst| inst.dst[0] == Opd::M0 || bounds_lds && is_bounded(inst);
    if let Some(first) = code.insts.iter().find(concerns) {
        let starts_unbounded = is_bounded(first);
        dataflow::run(code, &mut Follower { bounds_lds, starts_unbounded });
        code.fill_locations();
        if target.has(Feature::ManualWaitStates) {
            code.blocks.iter().for_each(|block| write_earlier(&mut code.insts[block.range()]));
        }
    }
}

/// A reader of `m0` needs a wait state after its write. The instruction before the write can be that.
fn write_earlier(insts: &mut [Inst]) {
    for position in 2..insts.len() {
        let [before, write, reader] = &insts[position - 2..=position] else {
            unreachable!("there are three")
        };
        if write.dst[0] != Opd::M0 || write.kind != Kind::Salu || !reader.reads_m0() {
            continue;
        }
        let touches_m0 = before.reads_m0() || before.dst[0] == Opd::M0 || before.src.contains(&Opd::M0);
        let feeds_write = before.writes().any(|dst| write.reads().any(|source| source.overlaps(dst)));
        let uses_scc = |inst: &Inst| {
            inst.op.is(Flags::READS_SCC) || inst.src.iter().any(|opd| opd.code() == Operand::SCC)
        };
        let may_swap =
            matches!(before.kind, Kind::Valu | Kind::Matrix | Kind::Salu) && !before.has(Marks::PINNED);
        if may_swap && !touches_m0 && !feeds_write && !uses_scc(before) && !uses_scc(write) {
            insts.swap(position - 2, position - 1);
        }
    }
}

fn write(set: Inst, content: &mut Content, out: &mut Vec<Inst>) {
    let new = Content::Known(set.src[0], set.literal());
    if *content != new {
        *content = new;
        out.push(set);
    }
}

impl Tracker for Follower {
    type State = Content;

    fn merge(into: &mut Content, from: &Content) -> bool {
        let merged = match (*into, *from) {
            (Content::Unreached, other) | (other, Content::Unreached) => other,
            (a, b) if a == b => a,
            _ => Content::Unknown,
        };
        std::mem::replace(into, merged) != merged
    }

    fn block(&mut self, index: usize, content: &mut Content, insts: &[Inst], out: &mut Vec<Inst>) {
        if index == 0 {
            *content = Content::Unknown;
            if self.starts_unbounded {
                write(no_bound(), content, out);
            }
        }
        for inst in insts {
            if inst.op == S_MOV_B32 && inst.dst[0] == Opd::M0 {
                write(*inst, content, out);
                continue;
            }
            if self.bounds_lds && is_bounded(inst) {
                write(no_bound(), content, out);
            }
            if let Content::Known(source, _) = *content
                && (is_opaque(inst)
                    || inst.op.is(Flags::WRITES_M0)
                    || inst.writes().any(|dst| dst == Opd::M0 || dst.overlaps(source)))
            {
                *content = Content::Unknown;
            }
            inst.copy_to(out);
        }
    }
}
