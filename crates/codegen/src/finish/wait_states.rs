//! The hazards of GCN and CDNA, each of which a number of wait states cures. Any instruction is one,
//! and `s_nop` supplies the rest. The numbers are those of the ISA manuals' tables of "manually inserted
//! wait states" and of "dependency resolution" for matrix instructions.

use smallvec::SmallVec;
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Flags, Form, Generation, Op, Target};

use super::dataflow::Tracker;
use super::{has_no_code, reads, reads_m0, writes};
use crate::matrix::{is_double, is_xdl, passes};
use crate::mir::{Inst, Kind, Marks, Opd};

/// One `s_nop` gives at most this many on every chip.
const LONGEST_NOP: u32 = 8;
const DESTINATION_HIGH: u8 = 1 << 3;

#[derive(Clone, Copy, PartialEq)]
enum Trigger {
    ValuWroteSgpr,
    ValuWroteVgpr,
    /// Its result cannot be forwarded: it came from the transcendental unit, or went to part of a register.
    TransWrote,
    PartWritten,
    DotWrote,
    SaluWroteM0,
    SaluWroteSgpr,
    SetRegister,
    /// A store of more than 64 bits is still reading its data.
    StoreReads,
    MatrixWrote,
    MatrixReadsAccumulator,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Event {
    trigger: Trigger,
    registers: Opd,
    op: Op,
    passes: u8,
    /// The wait states since, and how many there must be before nothing can meet it any more.
    age: u8,
    lifetime: u8,
}

pub struct WaitStates<'a> {
    pub target: &'a Target,
}

impl Tracker for WaitStates<'_> {
    type State = SmallVec<[Event; 8]>;

    fn merge(into: &mut Self::State, from: &Self::State) -> bool {
        let mut changed = false;
        for event in from {
            match into.iter_mut().find(|known| Event { age: event.age, ..**known } == *event) {
                Some(known) if known.age <= event.age => continue,
                Some(known) => known.age = event.age,
                None => into.push(*event),
            }
            changed = true;
        }
        changed
    }

    fn block(&mut self, _: usize, events: &mut Self::State, insts: &[Inst], out: &mut Vec<Inst>) {
        for inst in insts {
            if has_no_code(inst) {
                // What inline assembly writes may have come from a vector instruction.
                if inst.kind == Kind::Def && inst.src[0].is_some() {
                    self.trigger(&Inst { kind: Kind::Valu, ..*inst }, events);
                }
                out.push(*inst);
                continue;
            }
            let mut missing = events
                .iter()
                .map(|event| self.needed(event, inst).saturating_sub(u32::from(event.age)))
                .max()
                .unwrap_or(0);
            let mut elapsed = missing
                + if inst.op == S_NOP && inst.kind == Kind::Control {
                    (inst.imm as u32 & 7) + 1
                } else {
                    u32::from(inst.kind != Kind::Asm)
                };
            while missing > 0 {
                out.push(Inst::control(S_NOP, (missing.min(LONGEST_NOP) - 1) as u16));
                missing -= missing.min(LONGEST_NOP);
            }
            elapsed = elapsed.min(64);
            events.retain(|event| {
                event.age += elapsed as u8;
                event.age < event.lifetime
            });
            self.trigger(inst, events);
            out.push(*inst);
        }
    }
}

/// No manual lists packed instructions here, but LLVM separates them, so the hardware may need it.
fn writes_in_parts(inst: &Inst) -> bool {
    inst.op_sel & DESTINATION_HIGH != 0
        || inst.op_sel_hi & 1 != 0
        || inst.op.is(Flags::READS_DST) && !inst.op.is(Flags::CROSS_LANE)
}

impl WaitStates<'_> {
    #[inline]
    fn trigger(&self, inst: &Inst, events: &mut SmallVec<[Event; 8]>) {
        let is_cdna3 = self.target.has(Feature::Gfx940Insts);
        let passes = if inst.kind == Kind::Matrix { passes(inst.op, self.target) as u8 } else { 0 };
        let mut add = |trigger, registers, lifetime| {
            events.push(Event { trigger, registers, op: inst.op, passes, age: 0, lifetime })
        };
        match inst.kind {
            Kind::Valu | Kind::Trans => {
                for opd in writes(inst) {
                    match () {
                        _ if opd.is_sgpr() => add(Trigger::ValuWroteSgpr, opd, 5),
                        _ if inst.op.is(Flags::DOT) && self.target.has(Feature::Gfx90aInsts) => {
                            add(Trigger::DotWrote, opd, 3)
                        }
                        _ if is_cdna3 && inst.kind == Kind::Trans => add(Trigger::TransWrote, opd, 2),
                        _ if is_cdna3 && writes_in_parts(inst) => {
                            add(Trigger::PartWritten, opd, 2);
                        }
                        _ => add(
                            Trigger::ValuWroteVgpr,
                            opd,
                            if inst.op == V_ACCVGPR_WRITE_B32 { 3 } else { 2 },
                        ),
                    }
                }
            }
            Kind::Matrix => {
                add(Trigger::MatrixWrote, inst.dst[0], if is_double(inst.op) { 19 } else { passes + 4 });
                if inst.src[2].is_vector() && inst.src[2] != inst.dst[0] && !is_double(inst.op) {
                    add(Trigger::MatrixReadsAccumulator, inst.src[2], passes);
                }
            }
            Kind::Salu if inst.dst[0] == Opd::M0 => add(Trigger::SaluWroteM0, Opd::M0, 1),
            Kind::Salu if self.target.generation() == Generation::Gfx6 && inst.dst[0].is_sgpr() => {
                add(Trigger::SaluWroteSgpr, inst.dst[0], 4)
            }
            Kind::Control if matches!(inst.op, S_SETREG_B32 | S_SETREG_IMM32_B32) => {
                add(Trigger::SetRegister, Opd::NONE, 2)
            }
            Kind::Vmem | Kind::Flat if inst.src[1].len() > 2 && !inst.src[3].is_sgpr() => {
                add(Trigger::StoreReads, inst.src[1], 1 + u8::from(is_cdna3))
            }
            _ => {}
        }
    }

    /// The wait states that must lie between an event and `inst`.
    #[inline]
    fn needed(&self, event: &Event, inst: &Inst) -> u32 {
        // Nothing is known of the code on the other side.
        if matches!(inst.kind, Kind::Asm | Kind::Call | Kind::Return) {
            return u32::from(event.lifetime) - u32::from(inst.kind != Kind::Asm);
        }
        let touches = |opd: Opd| opd.is_register() && opd.overlaps(event.registers);
        let is_read = inst.src.into_iter().any(touches);
        let is_written = inst.dst.into_iter().any(touches);
        let (is_valu, is_cdna3) = (inst.kind.is_valu(), self.target.has(Feature::Gfx940Insts));
        match event.trigger {
            Trigger::SaluWroteM0 => u32::from(reads_m0(inst)),
            Trigger::SetRegister => {
                2 * u32::from(matches!(inst.op, S_SETREG_B32 | S_SETREG_IMM32_B32 | S_GETREG_B32))
            }
            _ if !is_read && !is_written => 0,
            Trigger::SaluWroteSgpr => 4 * u32::from(is_read && inst.kind == Kind::Smem),
            Trigger::StoreReads => u32::from(is_written && is_valu) * u32::from(event.lifetime),
            Trigger::MatrixReadsAccumulator => {
                u32::from(is_written && is_valu && inst.kind != Kind::Matrix) * (u32::from(event.passes) - 1)
            }
            Trigger::MatrixWrote => self.after_matrix(event, inst),
            Trigger::DotWrote if inst.op == event.op => {
                3 * u32::from(touches(inst.src[0]) || touches(inst.src[1]))
            }
            Trigger::DotWrote => 3,
            Trigger::PartWritten if is_valu && !is_read => 1,
            _ if !is_read => 0,
            Trigger::ValuWroteSgpr => match inst.kind {
                Kind::Vmem | Kind::Flat => 5,
                Kind::Smem if self.target.generation() == Generation::Gfx6 => 4,
                _ if matches!(inst.op, V_READLANE_B32 | V_WRITELANE_B32) && touches(inst.src[1]) => 4,
                _ if inst.op.is(Flags::READS_VCC) && touches(inst.src[3]) => 4,
                _ => 2 * u32::from(is_valu && is_cdna3),
            },
            _ if inst.kind == Kind::Matrix => u32::from(event.lifetime),
            _ if inst.form == Form::Dpp16 || inst.op.is(Flags::WRITES_SRC0) => 2,
            _ if event.op == V_ACCVGPR_READ_B32
                && inst.kind.is_memory()
                && !self.target.has(Feature::Gfx90aInsts) =>
            {
                2
            }
            _ if inst.op == V_ACCVGPR_READ_B32 && !self.target.has(Feature::Gfx90aInsts) => 3,
            Trigger::TransWrote if inst.kind == Kind::Valu => 1,
            Trigger::PartWritten if is_valu => 1,
            _ if inst.op == V_ACCVGPR_WRITE_B32 && !self.target.has(Feature::Gfx90aInsts) => 2,
            _ => u32::from(is_cdna3 && matches!(inst.op, V_READLANE_B32 | V_READFIRSTLANE_B32)),
        }
    }

    /// `inst` reads or writes the result of a matrix instruction.
    fn after_matrix(&self, event: &Event, inst: &Inst) -> u32 {
        let (is_cdna3, is_cdna4) =
            (self.target.has(Feature::Gfx940Insts), self.target.has(Feature::Gfx950Insts));
        let (passes, is_xdl) = (u32::from(event.passes), is_xdl(event.op, self.target));
        let is_large_double = is_double(event.op) && passes > 4;
        let complete = match () {
            _ if is_large_double && is_cdna4 => 19,
            _ if is_large_double => {
                if inst.kind.is_memory() {
                    18
                } else {
                    11
                }
            }
            _ if is_double(event.op) => {
                if inst.kind.is_memory() {
                    9
                } else {
                    6
                }
            }
            _ if is_xdl => passes + 3 + u32::from(is_cdna4 && passes > 2),
            _ => passes + 2,
        };
        let accumulator = inst.src[if inst.has(Marks::TIED_1) { 3 } else { 2 }];
        let reads_otherwise = reads(inst).any(|opd| opd != accumulator && opd.overlaps(event.registers))
            || inst.src[..2].contains(&accumulator);
        if inst.kind != Kind::Matrix || reads_otherwise {
            return complete;
        }
        match () {
            // The unit forwards an accumulator to the next of its own kind.
            _ if accumulator == event.registers && inst.op == event.op && is_double(event.op) => {
                4 * u32::from(!is_large_double)
            }
            _ if accumulator == event.registers && inst.op == event.op => {
                2 * u32::from(is_cdna3 && passes == 2)
            }
            _ if is_large_double => passes + 1,
            _ => passes + 1 + u32::from(is_cdna4),
        }
    }
}
