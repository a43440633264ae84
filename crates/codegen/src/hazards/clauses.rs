//! The hazard of replayed clauses.

use wavesmith_isa::Target;
use wavesmith_isa::op::S_NOP;

use crate::registers::Registers;
use wavesmith_mir::{Code, Inst, Kind};

/// A run of consecutive scalar, or of consecutive vector, memory instructions.
#[derive(Default)]
struct Clause<'a> {
    kind: Option<Kind>,
    /// Most clauses have one instruction, so the first is not in the sets until another comes.
    only: Option<&'a Inst>,
    read: Registers,
    written: Registers,
    has_load: bool,
    overwrites_source: bool,
}

fn clause_kind(inst: &Inst) -> Option<Kind> {
    match inst.kind {
        Kind::Smem => Some(Kind::Smem),
        Kind::Vmem | Kind::Flat => Some(Kind::Vmem),
        _ => None,
    }
}

impl<'a> Clause<'a> {
    /// Adds an instruction, and returns whether the clause has to end before it.
    #[inline]
    fn add(&mut self, inst: &'a Inst) -> bool {
        let kind = clause_kind(inst);
        let continues = kind.is_some() && self.kind == kind;
        if continues && self.join(inst) {
            return false;
        }
        self.kind = kind;
        self.only = Some(inst);
        continues
    }

    /// Returns whether the clause can still be replayed.
    fn join(&mut self, inst: &Inst) -> bool {
        if let Some(first) = self.only.take() {
            *self = Self { kind: self.kind, ..Self::default() };
            self.note(first);
        }
        let had_load = self.has_load;
        self.note(inst);
        !had_load || inst.dst[0].is_some() && !self.overwrites_source
    }

    fn note(&mut self, inst: &Inst) {
        inst.for_each_source(|source| self.read.insert(source));
        inst.for_each_destination(|destination| self.written.insert(destination));
        self.overwrites_source |= inst.dst.iter().any(|&destination| self.read.intersects(destination))
            || inst.src.iter().any(|&source| self.written.intersects(source));
        self.has_load |= inst.dst[0].is_register();
    }
}

/// - Chips: all that have XNACK, unless it is off.
/// - Triggered by: a clause, however long, that overwrites one of its own sources or stores after it has
///   loaded. A page fault replays the clause from its start.
/// - Mitigated by: `s_nop`, which ends the clause.
/// - Source: the Vega manual, "Scalar Memory Clauses and Groups"; llvm/llvm-project#220806.
pub fn break_replayed_clauses(code: &mut Code, target: &Target) {
    if !target.xnack().may_be_on() {
        return;
    }
    let mut clause = Clause::default();
    let mut ends_before = |inst| match inst {
        // Only the statement's first clause can be kept apart from the one before it.
        &Inst { kind: Kind::Asm, .. } => {
            let inner = &code.asm[inst.statement()].instructions;
            let continues = clause.kind.is_some() && inner.first().and_then(clause_kind) == clause.kind;
            if continues {
                clause.kind = None;
            }
            for inst in inner.iter().filter(|inst| !inst.kind.has_no_code()) {
                clause.add(inst);
            }
            continues
        }
        _ => !inst.kind.has_no_code() && clause.add(inst),
    };
    let mut breaks: Vec<u32> =
        (0..).zip(&code.insts).filter(|&(_, inst)| ends_before(inst)).map(|(position, _)| position).collect();
    if breaks.is_empty() {
        return;
    }
    breaks.reverse();
    code.stream(|code, block, insts, out| {
        for (inst, position) in insts.iter().zip(code.blocks[block].start..) {
            if breaks.pop_if(|next| *next == position).is_some() {
                out.push(Inst::control(S_NOP, 0).at(inst.loc));
            }
            inst.copy_to(out);
        }
    });
}
