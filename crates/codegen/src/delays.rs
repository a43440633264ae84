//! Adds two hints that make RDNA faster and change no result.
//!
//! `s_clause` keeps a run of memory accesses together. `s_delay_alu` lets another wave issue while this
//! one's operand is still in the pipeline. To place those, the pass simulates the vector pipeline in one
//! walk over the code. Assumes that nothing is inserted afterwards.

use wavesmith_isa::op::{S_CLAUSE, S_DELAY_ALU};
use wavesmith_isa::wait::DelayAlu;
use wavesmith_isa::{Feature, Flags, Target};
use wavesmith_mir::{Code, Inst, Kind, Marks, Opd, Payload};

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

/// The latest write of a register. It fills one word, so that the later of two is their maximum.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Write(u64);

impl Write {
    /// `number` counts the instructions of the writer's unit.
    fn new(ready: u32, number: u32, is_trans: bool) -> Self {
        Self(u64::from(ready) << 32 | u64::from(number) << 1 | u64::from(is_trans))
    }

    fn ready(self) -> u32 {
        (self.0 >> 32) as u32
    }

    fn number(self) -> u32 {
        self.0 as u32 >> 1
    }

    fn is_trans(self) -> bool {
        self.0 & 1 != 0
    }
}

/// A hint that has room for a second dependency.
#[derive(Clone, Copy)]
struct OpenHint {
    position: usize,
    /// The instructions since the one that it is for.
    skip: u8,
}

/// Its time goes on from one function to the next, so the writes seldom need clearing.
#[derive(Default)]
pub struct Pipeline {
    /// By operand code. The entries of constants and of no operand stay empty.
    writes: Vec<Write>,
    now: u32,
    issued_valus: u32,
    issued_trans: u32,
    open: Option<OpenHint>,
    /// The cycles that a vector instruction takes to issue.
    issue_cycles: u32,
    /// What a WMMA adds to the count of transcendentals: on gfx1250, hints count it as one.
    trans_per_matrix: u32,
}

impl Pipeline {
    /// Stalls until the sources of `group` are ready, and returns the dependency that took longest.
    #[inline]
    fn await_sources(&mut self, group: &[Inst]) -> Option<u8> {
        let writes = &self.writes[..Opd::CODES];
        let mut latest = Write::default();
        for inst in group {
            inst.for_each_source(|source| latest = latest.max(writes[source.code_index()]));
            if Opd::any_is_tuple(&inst.src) {
                for source in &inst.src {
                    source.for_each_further_register(|code| latest = latest.max(writes[code]));
                }
            }
        }
        if latest.ready() <= self.now {
            return None;
        }
        self.now = latest.ready();
        if latest.is_trans() {
            let back = self.issued_trans - latest.number();
            (back < MOST_TRANS_BACK).then(|| DelayAlu::TRANS32_DEP_1 + back as u8)
        } else {
            let back = self.issued_valus - latest.number();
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
            Write::new(self.now + TRANS_LATENCY, self.issued_trans, true)
        } else {
            self.issued_valus += 1;
            Write::new(self.now + VALU_LATENCY, self.issued_valus, false)
        };
        for inst in group {
            inst.for_each_destination(|destination| {
                if destination.is_register() {
                    self.writes[destination.first()] = write;
                    destination.for_each_further_register(|code| self.writes[code] = write);
                }
            });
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
            kind => {
                self.now += TRANS_LATENCY;
                self.issued_trans += if kind == Kind::Matrix { self.trans_per_matrix } else { 0 };
            }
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

pub fn add_hints(code: &mut Code, pipeline: &mut Pipeline, target: &Target) {
    let has_delays = target.supports(S_DELAY_ALU);
    if pipeline.writes.is_empty() || pipeline.now > u32::MAX / 4 {
        *pipeline = Pipeline { writes: vec![Write::default(); Opd::CODES], ..Pipeline::default() };
    }
    pipeline.now += TRANS_LATENCY;
    pipeline.issue_cycles = target.wave_size() / 32;
    pipeline.trans_per_matrix = target.has(Feature::CoexecutionHazards).into();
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
            group.iter().for_each(|inst| inst.copy_to(out));
            position += group.len();
        }
    });
}
