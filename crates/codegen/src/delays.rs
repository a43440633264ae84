//! Adds two hints that make RDNA faster and change no result.
//!
//! `s_clause` keeps a run of memory accesses together. `s_delay_alu` lets another wave issue while this
//! one's operand is still in the pipeline. To place those, the pass simulates the vector pipeline in one
//! walk over the code. Assumes that nothing is inserted afterwards.

use wavesmith_isa::op::{S_CLAUSE, S_DELAY_ALU};
use wavesmith_isa::wait::DelayAlu;
use wavesmith_isa::{Feature, Flags, Operand, Target};
use wavesmith_mir::{Code, Inst, Kind, Marks, Payload};

const LONGEST_CLAUSE: usize = 32;
const SHORTEST_CLAUSE: usize = 2;
/// The cycles until a result can be read.
const VALU_LATENCY: u32 = 5;
const TRANS_LATENCY: u32 = 10;
/// How many instructions back a hint can name.
const MOST_VALUS_BACK: u32 = 4;
const MOST_TRANS_BACK: u32 = 3;
/// How far apart the two instructions of one hint can be.
const LONGEST_SKIP: u8 = 5;

/// The latest write of a register.
#[derive(Clone, Copy, Default)]
struct Write {
    ready: u32,
    /// The writer's number among the instructions of its unit.
    number: u32,
    is_trans: bool,
}

/// A hint that has room for a second dependency.
#[derive(Clone, Copy)]
struct OpenHint {
    position: usize,
    /// The instructions since the one that it is for.
    skip: u8,
}

struct Pipeline {
    /// By operand code, up to the last VGPR.
    writes: Vec<Write>,
    now: u32,
    issued_valus: u32,
    issued_trans: u32,
    open: Option<OpenHint>,
    /// The cycles that a vector instruction takes to issue.
    issue_cycles: u32,
}

impl Pipeline {
    /// Stalls until the sources of `group` are ready, and returns the dependency that took longest.
    #[inline]
    fn await_sources(&mut self, group: &[Inst]) -> Option<u8> {
        // Of the sources that arrive last, it is the last in order.
        let mut latest = Write::default();
        for inst in group {
            for source in inst.reads() {
                for write in self.writes.get(source.range()).unwrap_or_default() {
                    if write.ready >= latest.ready {
                        latest = *write;
                    }
                }
            }
        }
        if latest.ready <= self.now {
            return None;
        }
        self.now = latest.ready;
        if latest.is_trans {
            let back = self.issued_trans - latest.number;
            (back < MOST_TRANS_BACK).then(|| DelayAlu::TRANS32_DEP_1 + back as u8)
        } else {
            let back = self.issued_valus - latest.number;
            (back < MOST_VALUS_BACK).then(|| DelayAlu::VALU_DEP_1 + back as u8)
        }
    }

    #[inline]
    fn add_hint(&mut self, dependency: u8, inst: &Inst, out: &mut Vec<Inst>) {
        match self.open.take() {
            Some(OpenHint { position, skip }) if skip <= LONGEST_SKIP => {
                let hint =
                    DelayAlu { skip, second: dependency, ..DelayAlu::unpack(out[position].immediate()) };
                out[position].payload = Payload::Immediate(hint.pack());
            }
            _ => {
                let hint = DelayAlu { first: dependency, skip: 0, second: DelayAlu::NO_DEP };
                self.open = Some(OpenHint { position: out.len(), skip: 0 });
                out.push(Inst::control(S_DELAY_ALU, hint.pack()).at(inst.loc));
            }
        }
    }

    #[inline]
    fn note_writes(&mut self, group: &[Inst]) {
        let write = if group[0].kind == Kind::Trans {
            self.issued_trans += 1;
            Write { ready: self.now + TRANS_LATENCY, number: self.issued_trans, is_trans: true }
        } else {
            self.issued_valus += 1;
            Write { ready: self.now + VALU_LATENCY, number: self.issued_valus, is_trans: false }
        };
        for inst in group {
            for destination in inst.writes() {
                self.writes.get_mut(destination.range()).unwrap_or_default().fill(write);
            }
        }
    }

    /// `group` is one instruction or a dual-issue pair.
    #[inline]
    fn issue(&mut self, group: &[Inst], out: &mut Vec<Inst>) {
        let inst = &group[0];
        match inst.kind {
            Kind::Valu | Kind::Trans => {
                if let Some(dependency) = self.await_sources(group) {
                    self.add_hint(dependency, inst, out);
                }
                self.note_writes(group);
            }
            Kind::Salu | Kind::Smem => {}
            _ if inst.op.is(Flags::WAIT) => {}
            // It outlasts the pipeline, or waits for it to drain.
            _ => self.now += TRANS_LATENCY,
        }
        self.now += if inst.kind.is_valu() { self.issue_cycles } else { 1 };
        // A pseudo-instruction may be several real ones, so no hint can skip it.
        match &mut self.open {
            Some(hint) if inst.kind.is_real() => hint.skip = hint.skip.saturating_add(1),
            _ => self.open = None,
        }
    }
}

/// How many of the first instructions can form one clause.
fn clause_len(insts: &[Inst], target: &Target) -> usize {
    let first = &insts[0];
    let allowed = if target.has(Feature::StoreClauses) { Flags::LOAD | Flags::STORE } else { Flags::LOAD };
    let family = |inst: &Inst| inst.op.flags() & (Flags::VMEM | Flags::LOAD | Flags::STORE | Flags::ATOMIC);
    let joins = |next: &&Inst| {
        // A clause must not mix samples with other image loads.
        let has_same_path = next.op == first.op || !first.op.is(Flags::IMAGE);
        next.kind == first.kind
            && family(next) == family(first)
            && next.op.is(allowed)
            && !next.is_asynchronous()
            && has_same_path
    };
    insts.iter().take(LONGEST_CLAUSE).take_while(joins).count()
}

pub fn add_hints(code: &mut Code, target: &Target) {
    let has_delays = target.supports(S_DELAY_ALU);
    let mut pipeline = Pipeline {
        writes: vec![Write::default(); usize::from(Operand::VGPR0) + target.max_vgprs_per_wave() as usize],
        now: 0,
        issued_valus: 0,
        issued_trans: 0,
        open: None,
        issue_cycles: target.wave_size() / 32,
    };
    code.stream(|_, _, insts, out| {
        let mut position = 0;
        let mut clause_end = 0;
        pipeline.open = None;
        while let Some(inst) = insts.get(position) {
            let group = &insts[position..][..1 + usize::from(inst.has(Marks::GLUED))];
            if matches!(inst.kind, Kind::Vmem | Kind::Flat | Kind::Smem) && position >= clause_end {
                let len = clause_len(&insts[position..], target);
                if len >= SHORTEST_CLAUSE {
                    out.push(Inst::control(S_CLAUSE, len as u16 - 1).at(inst.loc));
                    clause_end = position + len;
                    pipeline.open = None;
                }
            }
            if has_delays && !inst.kind.has_no_code() {
                pipeline.issue(group, out);
            }
            out.extend_from_slice(group);
            position += group.len();
        }
    });
}
