//! The hazards of gfx1250, where work goes on after the next instruction has started.
//!
//! A memory instruction may be replayed until its address is translated, so its sources must stay as they
//! are until `s_wait_xcnt`. Transcendental and matrix instructions run beside later vector instructions,
//! and nothing checks that those leave their registers alone.

use smallvec::SmallVec;
use wavesmith_isa::Flags;
use wavesmith_isa::op::*;
use wavesmith_isa::symbol::Hwreg;

use super::dataflow::Tracker;
use super::{Registers, has_no_code, reads, writes};
use crate::mir::{Inst, Kind, Marks, Opd};

/// Lets several groups of accesses be untranslated at once. LLVM's functions assume that it is set.
const REPLAY_MODE: Hwreg = Hwreg { id: 1, offset: 25, size: 1 };

/// An instruction that is still running, and the vector instructions that it will outlast.
#[derive(Clone, Copy, PartialEq)]
pub struct Running {
    inst: Inst,
    slots: u8,
}

#[derive(Clone, Default)]
pub struct State {
    /// The sources of untranslated scalar and vector accesses, if there are any such accesses.
    untranslated: [Option<Registers>; 2],
    running: SmallVec<[Running; 2]>,
}

pub struct Overlap {
    pub is_kernel: bool,
}

fn is_opaque(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Asm | Kind::Call | Kind::Return)
}

fn slots(inst: &Inst) -> u8 {
    match inst.kind {
        Kind::Trans => 1,
        Kind::Matrix if inst.op.name().ends_with("iu8") || inst.op.name().contains("f8f6f4") => 9,
        Kind::Matrix => 5,
        _ => 0,
    }
}

/// Whether `later` has to wait until `running` is done.
fn conflicts(running: &Inst, later: &Inst) -> bool {
    if is_opaque(later) {
        return true;
    }
    // The matrix unit passes an accumulator on by itself, and transcendentals run in order.
    let is_chained = |opd: &Opd| later.kind == Kind::Matrix && *opd == later.dst[0];
    let is_same_unit = later.kind == running.kind;
    later.kind.is_valu()
        && !(is_same_unit && later.kind == Kind::Trans)
        && (reads(later).any(|opd| opd.overlaps(running.dst[0]) && !is_chained(&opd))
            || !is_same_unit
                && writes(later)
                    .any(|dst| reads(running).chain(writes(running)).any(|opd| opd.overlaps(dst))))
}

impl State {
    fn await_translation(&mut self, group: &[Inst], out: &mut Vec<Inst>) {
        let inst = &group[0];
        let is_overwritten =
            |sources: &Registers| group.iter().flat_map(writes).any(|dst| sources.intersects(dst));
        // A replay would repeat an atomic or volatile access that had already happened.
        let is_once_only = inst.kind.is_memory() && (inst.op.is(Flags::ATOMIC) || inst.has(Marks::ORDERED));
        let [scalar, vector] = &self.untranslated;
        if scalar
            .iter()
            .chain(vector)
            .any(|sources| is_opaque(inst) || is_once_only || is_overwritten(sources))
            || vector.is_some() && (inst.writes_exec() || inst.op == S_SETREG_B32)
        {
            out.push(Inst::control(S_WAIT_XCNT, 0));
            self.untranslated = [None; 2];
        }
        match inst.kind {
            Kind::Smem | Kind::Vmem | Kind::Flat => {
                let sources = self.untranslated[usize::from(inst.kind != Kind::Smem)].get_or_insert_default();
                reads(inst).for_each(|opd| sources.insert(opd));
                // A cluster's loads read it.
                sources.insert(Opd::M0);
            }
            Kind::Control if inst.op == S_WAIT_KMCNT && inst.imm == 0 => self.untranslated[0] = None,
            _ => {}
        }
    }

    fn await_results(&mut self, group: &[Inst], out: &mut Vec<Inst>) {
        let inst = &group[0];
        let is_in_the_way = |running: &&Running| group.iter().any(|later| conflicts(&running.inst, later));
        // A change of mode must not catch the two instructions before it.
        let least = if inst.op == S_SETREG_B32 { 2 } else { 0 };
        let nops =
            self.running.iter().filter(is_in_the_way).map(|running| running.slots).fold(least, u8::max);
        out.extend((0..nops).map(|_| Inst::new(V_NOP, Opd::NONE, &[])));
        let elapsed = nops + u8::from(inst.kind.is_valu());
        self.running.retain(|running| {
            running.slots = running.slots.saturating_sub(elapsed);
            running.slots > 0
        });
        if slots(inst) > 0 {
            self.running.push(Running { inst: *inst, slots: slots(inst) });
        }
    }
}

impl Tracker for Overlap {
    type State = State;

    fn merge(into: &mut State, from: &State) -> bool {
        let before = (into.untranslated, into.running.len());
        for (own, other) in into.untranslated.iter_mut().zip(&from.untranslated) {
            other.iter().for_each(|sources| own.get_or_insert_default().add_all(sources));
        }
        for running in &from.running {
            if !into.running.contains(running) {
                into.running.push(*running);
            }
        }
        before != (into.untranslated, into.running.len())
    }

    fn block(&mut self, index: usize, state: &mut State, insts: &[Inst], out: &mut Vec<Inst>) {
        if index == 0 && self.is_kernel {
            out.push(
                Inst { op: S_SETREG_IMM32_B32, ..Inst::control(S_NOP, REPLAY_MODE.pack()) }
                    .with_constant(0, 1),
            );
        }
        for group in insts.split_inclusive(|inst| !inst.has(Marks::GLUED)) {
            if !has_no_code(&group[0]) {
                state.await_translation(group, out);
                state.await_results(group, out);
            }
            out.extend_from_slice(group);
        }
    }
}
