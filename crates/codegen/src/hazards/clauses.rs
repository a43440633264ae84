//! The hazard of replayed clauses.

use wavesmith_isa::Target;
use wavesmith_isa::op::S_NOP;

use crate::registers::Registers;
use wavesmith_mir::{Code, Inst, Kind};

/// A run of consecutive scalar, or of consecutive vector, memory instructions.
#[derive(Default)]
struct Clause {
    kind: Option<Kind>,
    read: Registers,
    written: Registers,
    has_load: bool,
}

fn clause_kind(inst: &Inst) -> Option<Kind> {
    match inst.kind {
        Kind::Smem => Some(Kind::Smem),
        Kind::Vmem | Kind::Flat => Some(Kind::Vmem),
        _ => None,
    }
}

impl Clause {
    /// Adds an instruction, and returns whether the clause has to end before it.
    #[inline]
    fn add(&mut self, inst: &Inst) -> bool {
        let Some(kind) = clause_kind(inst) else {
            self.kind = None;
            return false;
        };
        let continues = self.kind == Some(kind);
        let must_break = continues && self.has_load && self.cannot_be_replayed_with(inst);
        if must_break || !continues {
            *self = Self { kind: Some(kind), ..Self::default() };
        }
        inst.reads().for_each(|source| self.read.insert(source));
        inst.writes().for_each(|destination| self.written.insert(destination));
        self.has_load |= inst.dst[0].is_register();
        must_break
    }

    fn cannot_be_replayed_with(&self, inst: &Inst) -> bool {
        let loaded = inst.dst[0];
        loaded.is_none()
            || self.read.intersects(loaded)
            || self.read.overlaps(&self.written)
            || inst.reads().any(|source| self.written.intersects(source) || source.overlaps(loaded))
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
    code.stream(|code, _, insts, out| {
        for inst in insts {
            let must_break = match inst.kind {
                // Only the statement's first clause can be kept apart from the one before it.
                Kind::Asm => {
                    let inner = &code.asm[inst.statement()].instructions;
                    let continues =
                        clause.kind.is_some() && inner.first().and_then(clause_kind) == clause.kind;
                    if continues {
                        clause = Clause::default();
                    }
                    for inst in inner.iter().filter(|inst| !inst.kind.has_no_code()) {
                        clause.add(inst);
                    }
                    continues
                }
                _ => !inst.kind.has_no_code() && clause.add(inst),
            };
            if must_break {
                out.push(Inst::control(S_NOP, 0).at(inst.loc));
            }
            out.push(*inst);
        }
    });
}
