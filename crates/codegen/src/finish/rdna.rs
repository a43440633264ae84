//! The hazards of RDNA. Most are cured by waiting on one of the `s_waitcnt_depctr` counters. The manuals
//! omit several; Mesa's notes on the ISA and what LLVM emits say which.

use smallvec::SmallVec;
use wavesmith_isa::op::*;
use wavesmith_isa::wait::Depctr;
use wavesmith_isa::{Feature, Flags, Generation, Operand, OperandType, Target};

use super::dataflow::Tracker;
use super::{has_no_code, is_vcc, reads, writes};
use crate::mir::{Inst, Kind, Marks, Opd};

/// A transcendental result is safe after this many vector instructions, or this many of its own kind.
const TRANS_USE_VALUS: u8 = 6;
const TRANS_USE_TRANS: u8 = 2;
/// In wave64, results on both sides of a write to `exec` cannot be forwarded together for this long.
const FORWARDING_VALUS: u8 = 8;

#[derive(Clone, Copy, PartialEq)]
enum Trigger {
    TransWrote,
    WmmaWrote,
    ValuWrote,
    ValuWroteBeforeExec,
}

#[derive(Clone, Copy, PartialEq)]
struct Event {
    trigger: Trigger,
    registers: Opd,
    valus: u8,
    trans: u8,
}

/// Sets of SGPRs, as bits.
const READ_BY_VALU: usize = 0;
const WRITTEN_BY_SALU: usize = 1;
const WRITTEN_BY_VALU: usize = 2;
const READ_BY_VMEM: usize = 3;
const READ_BY_SMEM: usize = 4;
/// Not a set: which kind of access came last, in bits 0 and 1, and before a branch, in bits 2 and 3.
const LAST_ACCESS: usize = 5;

#[derive(Clone, Default)]
pub struct State {
    events: SmallVec<[Event; 8]>,
    sets: [u128; 6],
}

pub struct Rdna<'a> {
    pub target: &'a Target,
    pub is_kernel: bool,
}

#[inline]
fn sgprs(operands: impl Iterator<Item = Opd>) -> u128 {
    operands.filter(|opd| opd.is_sgpr()).fold(0, |bits, opd| bits | ((1u128 << opd.len()) - 1) << opd.code())
}

const VCC: u128 = 3 << Operand::VCC_LO;
/// The numbered SGPRs and `vcc`.
const ORDINARY: u128 = (1 << Operand::TTMP0) - 1;

/// The counters that have to reach zero.
#[derive(Default)]
struct Remedy(Option<u16>);

impl Remedy {
    fn wait(&mut self, counter: Depctr, target: &Target) {
        self.0 = Some(counter.set(self.0.unwrap_or_else(|| Depctr::none(target)), 0));
    }
}

impl Tracker for Rdna<'_> {
    type State = State;

    fn merge(into: &mut State, from: &State) -> bool {
        let before = (into.sets, into.events.len());
        into.sets = std::array::from_fn(|set| into.sets[set] | from.sets[set]);
        for event in &from.events {
            if !into.events.contains(event) {
                into.events.push(*event);
            }
        }
        before != (into.sets, into.events.len())
    }

    fn block(&mut self, index: usize, state: &mut State, insts: &[Inst], out: &mut Vec<Inst>) {
        let generation = self.target.generation();
        if index == 0 && !self.is_kernel {
            state.sets[READ_BY_VALU] = ORDINARY;
        }
        for group in insts.split_inclusive(|inst| !inst.has(Marks::GLUED)) {
            if !has_no_code(&group[0]) {
                let mut remedy = Remedy::default();
                if generation == Generation::Gfx10 {
                    self.first_generation(&group[0], state, &mut remedy, out);
                } else {
                    if generation == Generation::Gfx12 || self.target.wave_size() == 64 {
                        self.scalar_registers(group, state, &mut remedy);
                    }
                    self.vector_results(group, state, &mut remedy, out);
                }
                out.extend(remedy.0.map(|imm| Inst::control(S_WAITCNT_DEPCTR, imm)));
            } else if group[0].kind == Kind::Def
                && (generation == Generation::Gfx12 || self.target.wave_size() == 64)
            {
                // Either unit may have written what inline assembly defines.
                let written = sgprs(writes(&group[0]));
                [WRITTEN_BY_SALU, WRITTEN_BY_VALU].into_iter().for_each(|set| state.sets[set] |= written);
            }
            out.extend_from_slice(group);
        }
    }
}

/// Code that this pass cannot see may read or write anything.
fn is_opaque(inst: &Inst) -> bool {
    matches!(inst.kind, Kind::Asm | Kind::Call | Kind::Return)
}

impl Rdna<'_> {
    /// Results of the vector units that are read too soon. `group` is one instruction or a dual-issue pair.
    #[inline]
    fn vector_results(&self, group: &[Inst], state: &mut State, remedy: &mut Remedy, out: &mut Vec<Inst>) {
        let (inst, events) = (&group[0], &mut state.events);
        let splits_waves = self.target.wave_size() == 64 && self.target.generation() == Generation::Gfx11;
        if !events.is_empty() {
            let meets = |trigger: Trigger| {
                let is_read = |event: &Event| {
                    is_opaque(inst) || group.iter().flat_map(reads).any(|opd| opd.overlaps(event.registers))
                };
                events.iter().any(|event| event.trigger == trigger && is_read(event))
            };
            let is_valu = inst.kind.is_valu() || is_opaque(inst);
            let must_drain = is_valu
                && (meets(Trigger::TransWrote)
                    || meets(Trigger::ValuWroteBeforeExec) && meets(Trigger::ValuWrote));
            let factors =
                [inst.src[0], inst.src[1], if inst.src[3].is_some() { inst.src[2] } else { Opd::NONE }];
            let is_factor = |event: &Event| {
                event.trigger == Trigger::WmmaWrote
                    && factors.iter().any(|opd| opd.is_vector() && opd.overlaps(event.registers))
            };
            if inst.kind == Kind::Matrix && events.iter().any(is_factor) {
                out.push(Inst::new(V_NOP, Opd::NONE, &[]));
            }
            if must_drain {
                remedy.wait(Depctr::VaVdst, self.target);
            }
            // A memory instruction waits for every vector result.
            if must_drain || matches!(inst.kind, Kind::Vmem | Kind::Flat | Kind::Lds | Kind::Export) {
                events.retain(|event| event.trigger == Trigger::WmmaWrote);
            }
            if inst.kind.is_valu() {
                events.retain(|event| {
                    (event.valus, event.trans) =
                        (event.valus + 1, event.trans + u8::from(inst.kind == Kind::Trans));
                    match event.trigger {
                        Trigger::TransWrote => event.valus < TRANS_USE_VALUS && event.trans < TRANS_USE_TRANS,
                        Trigger::WmmaWrote => false,
                        _ => event.valus < FORWARDING_VALUS,
                    }
                });
            } else if inst.kind == Kind::Salu && splits_waves && inst.writes_exec() {
                let before: SmallVec<[Event; 8]> = events
                    .iter()
                    .filter(|event| event.trigger == Trigger::ValuWrote && event.valus < 3)
                    .copied()
                    .collect();
                events.extend(
                    before.into_iter().map(|event| Event { trigger: Trigger::ValuWroteBeforeExec, ..event }),
                );
            }
        }
        let mut add = |trigger| events.push(Event { trigger, registers: inst.dst[0], valus: 0, trans: 0 });
        match inst.kind {
            Kind::Trans if self.target.has(Feature::TransUseHazard) => add(Trigger::TransWrote),
            Kind::Matrix => add(Trigger::WmmaWrote),
            _ => {}
        }
        if splits_waves && inst.kind.is_valu() && inst.dst[0].is_vgpr() {
            add(Trigger::ValuWrote);
        }
    }

    /// Once a vector instruction has read an SGPR, a later write of it may not be seen by the next read.
    /// On gfx11 that concerns masks in wave64; on gfx12, any register of a pair that has been read.
    #[inline]
    fn scalar_registers(&self, group: &[Inst], state: &mut State, remedy: &mut Remedy) {
        let (inst, sets, is_gfx12) =
            (&group[0], &mut state.sets, self.target.generation() == Generation::Gfx12);
        if is_gfx12 && inst.op.is(Flags::SMEM | Flags::BUFFER) {
            (sets[WRITTEN_BY_SALU], sets[WRITTEN_BY_VALU]) = (0, 0);
            return;
        }
        let read = if is_opaque(inst) { ORDINARY } else { sgprs(group.iter().flat_map(reads)) & ORDINARY };
        if read & sets[WRITTEN_BY_SALU] != 0 {
            remedy.wait(Depctr::SaSdst, self.target);
            sets[WRITTEN_BY_SALU] = 0;
        }
        let pending = read & sets[WRITTEN_BY_VALU];
        if inst.kind.is_valu() || is_opaque(inst) {
            for (part, counter) in
                [(VCC, Depctr::VaVcc), (!VCC, Depctr::VaSdst)].into_iter().filter(|row| pending & row.0 != 0)
            {
                remedy.wait(counter, self.target);
                sets[WRITTEN_BY_VALU] &= !part;
            }
        } else if is_gfx12 && inst.kind == Kind::Salu && pending != 0 {
            // The scalar unit has waited for them.
            sets[WRITTEN_BY_VALU] &= if pending & !VCC != 0 { VCC } else { u128::MAX } & !(pending & VCC);
        }
        if inst.kind.is_valu() || is_opaque(inst) {
            const EVEN: u128 = u128::MAX / 3;
            let is_mask = |slot: &usize| {
                inst.op.src_type(*slot) == OperandType::Mask || *slot == 3 && is_vcc(inst.src[3])
            };
            let tracked = if is_gfx12 || is_opaque(inst) {
                read
            } else {
                sgprs((2..4).filter(is_mask).map(|slot| inst.src[slot]))
            };
            sets[READ_BY_VALU] |= ((tracked | tracked >> 1) & EVEN) * 3;
        }
        let written = sgprs(writes(inst)) & sets[READ_BY_VALU];
        sets[if inst.kind.is_valu() { WRITTEN_BY_VALU } else { WRITTEN_BY_SALU }] |= written;
    }

    /// The errata of gfx1010 to gfx1013.
    fn first_generation(&self, inst: &Inst, state: &mut State, remedy: &mut Remedy, out: &mut Vec<Inst>) {
        if !self.target.has(Feature::VmemToScalarWriteHazard) {
            return;
        }
        let (sets, null) = (&mut state.sets, Opd::physical(Operand::NULL, 1));
        let exec = if inst.writes_exec() { 3 << Operand::EXEC_LO } else { 0 };
        let written = if is_opaque(inst) { u128::MAX } else { sgprs(writes(inst)) | exec };
        if !inst.kind.is_valu() && written & sets[READ_BY_VMEM] != 0 {
            remedy.wait(Depctr::VmVsrc, self.target);
            sets[READ_BY_VMEM] = 0;
        }
        if (inst.kind.is_valu() || is_opaque(inst)) && written & sets[READ_BY_SMEM] != 0 {
            out.push(Inst::new(S_MOV_B32, null, &[Opd::ZERO]));
            sets[READ_BY_SMEM] = 0;
        }
        let own = match inst.kind {
            Kind::Lds => 1,
            Kind::Vmem => 2,
            _ => 0,
        };
        // LDS and memory accesses may pass each other when a branch lies between them.
        if own != 0 && sets[LAST_ACCESS] >> 2 & !own != 0 {
            out.push(Inst {
                src: [null, Opd::NONE, Opd::NONE, Opd::NONE],
                ..Inst::control(S_WAITCNT_VSCNT, 0)
            });
        }
        match inst.kind {
            Kind::Lds | Kind::Vmem | Kind::Flat => {
                sets[READ_BY_VMEM] |= sgprs(reads(inst)) | 3 << Operand::EXEC_LO | 1 << Operand::M0;
                sets[LAST_ACCESS] = if own != 0 { own } else { sets[LAST_ACCESS] };
            }
            Kind::Smem => sets[READ_BY_SMEM] |= sgprs(reads(inst)),
            Kind::Salu => sets[READ_BY_SMEM] = 0,
            Kind::Branch => sets[LAST_ACCESS] |= (sets[LAST_ACCESS] & 3) << 2,
            Kind::Valu | Kind::Trans => sets[READ_BY_VMEM] = 0,
            _ => {}
        }
    }
}
