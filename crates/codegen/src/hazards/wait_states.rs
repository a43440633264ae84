//! The hazards of GCN and CDNA (gfx6 to gfx9). Each is mitigated by a number of wait states between the
//! trigger and the later instruction. Any instruction is one wait state, and `s_nop` supplies the rest.
//!
//! Each function from [`memory_reads_sgpr`] on is one hazard, and returns its number. Unless it names
//! another source, it comes from the table "Manually Inserted Wait States" in section 4.5 of the Vega and
//! CDNA manuals. The hazards of matrix instructions are in [`mfma`].

use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Flags, Form, Op, Operand, Target};

use super::event::{Event, Producer, Trigger, when};
use super::mfma;
use super::tracker::{Hazard, Issue, Remedy};
use wavesmith_mir::{Inst, Kind, Opd};

const EXEC: Opd = Opd::physical(Operand::EXEC_LO, 2);

/// The most wait states that anything needs after an ordinary write of a VGPR.
const PLAIN_LIFETIME: u8 = 2;

#[derive(Clone, Copy)]
struct PlainWrite {
    registers: Opd,
    op: Op,
}

impl Default for PlainWrite {
    fn default() -> Self {
        Self { registers: Opd::NONE, op: S_NOP }
    }
}

#[derive(Clone, Default)]
pub struct WaitStates {
    events: Vec<Event>,
    /// The latest plain writes of VGPRs, the newest first. They are the commonest events by far, and few
    /// instructions mind them. So each stands here, by its age, for as long as it has only aged.
    plain_writes: [PlainWrite; PLAIN_LIFETIME as usize],
}

impl WaitStates {
    fn plain_events(&self) -> impl Iterator<Item = Event> + use<> {
        let present = self.plain_writes.into_iter().zip(0..).filter(|(write, _)| write.registers.is_some());
        present.map(|(PlainWrite { registers, op }, age)| {
            let trigger = Trigger::ValuWroteVgpr(Producer::Plain);
            Event { trigger, registers, op, is_hidden: false, age, lifetime: PLAIN_LIFETIME }
        })
    }

    /// Moves the plain writes in among the other events.
    #[cold]
    fn list_plain_writes(&mut self) {
        self.events.extend(self.plain_events());
        self.plain_writes = Default::default();
    }
}

/// Whether any hazard after a plain write of a VGPR can concern the instruction.
#[inline]
fn minds_plain_writes(next: Issue<'_>, target: &Target) -> bool {
    let inst = next.inst;
    inst.kind == Kind::Matrix
        || inst.form == Form::Dpp16
        || inst.op.is(Flags::CROSS_LANE)
        || next.is_opaque()
        || target.has(Feature::AgprMoveHazards)
}

impl Hazard for WaitStates {
    fn affects(target: &Target) -> bool {
        target.has(Feature::ManualWaitStates)
    }

    #[inline(always)]
    fn remedy(&self, next: Issue<'_>, remedy: &mut Remedy<'_>) {
        let target = remedy.target;
        let mut missing = most_missing(&self.events, next, target);
        if minds_plain_writes(next, target) {
            missing = self
                .plain_events()
                .fold(missing, |most, event| most.max(most_missing(&[event], next, target)));
        }
        remedy.wait_states(missing);
    }

    #[inline(always)]
    fn age(&mut self, issued: Issue<'_>, target: &Target) {
        let elapsed = issued.wait_states();
        let hides_writes = mfma::hides_writes(issued.inst, target);
        if hides_writes || elapsed != 1 {
            self.list_plain_writes();
        }
        self.plain_writes = [PlainWrite::default(), self.plain_writes[0]];
        if !self.events.is_empty() {
            self.events.retain_mut(|event| {
                event.age += elapsed;
                event.is_hidden |= hides_writes;
                event.age < event.lifetime
            });
        }
    }

    #[inline(always)]
    fn trigger(&mut self, issued: Issue<'_>, target: &Target) {
        let inst = issued.inst;
        let mut add = |trigger, registers, lifetime| {
            self.events.push(Event { trigger, registers, op: inst.op, is_hidden: false, age: 0, lifetime });
        };
        match inst.kind {
            Kind::Valu | Kind::Trans => {
                for &registers in inst.dst.iter().filter(|opd| opd.is_register()) {
                    if registers.is_sgpr() {
                        add(Trigger::ValuWroteSgpr, registers, 5);
                    } else {
                        let producer = producer(inst, target);
                        let is_slow = producer == Producer::Dot || mfma::is_slow_agpr_write(inst.op, target);
                        if producer == Producer::Plain && !is_slow && self.plain_writes[0].registers.is_none()
                        {
                            self.plain_writes[0] = PlainWrite { registers, op: inst.op };
                        } else {
                            add(
                                Trigger::ValuWroteVgpr(producer),
                                registers,
                                PLAIN_LIFETIME + u8::from(is_slow),
                            );
                        }
                    }
                }
                if inst.writes_exec() {
                    add(Trigger::ValuWroteExec, EXEC, 5);
                }
            }
            Kind::Matrix => {
                add(Trigger::MfmaWrote, inst.dst[0], mfma::longest_wait(inst.op, target));
                if inst.op.is(Flags::F64) {
                    add(Trigger::DoubleMfma, Opd::NONE, 2);
                } else if inst.src[2].is_vector() && inst.src[2] != inst.dst[0] {
                    add(Trigger::MfmaReadsAccumulator, inst.src[2], mfma::accumulator_reads(inst.op, target));
                }
            }
            Kind::Salu | Kind::Control if is_setreg(inst.op) => {
                add(Trigger::SetHardwareRegister, Opd::NONE, 2);
            }
            Kind::Salu if inst.dst[0] == Opd::M0 || inst.op.is(Flags::WRITES_M0) => {
                add(Trigger::SaluWroteM0, Opd::M0, 1);
            }
            Kind::Salu if target.has(Feature::ScalarLoadSgprHazard) && inst.dst[0].is_sgpr() => {
                add(Trigger::SaluWroteSgpr, inst.dst[0], 4);
            }
            Kind::Vmem | Kind::Flat if inst.src[1].len() > 2 => {
                let wait_states = wide_store_data(inst, target);
                if wait_states > 0 {
                    add(Trigger::WideStore, inst.src[1], wait_states);
                }
            }
            _ => {}
        }
    }

    fn merge(&mut self, other: &Self) -> bool {
        let mut changed = false;
        for event in other.events.iter().copied().chain(other.plain_events()) {
            match self.events.iter_mut().find(|known| Event { age: event.age, ..**known } == event) {
                Some(known) if known.age <= event.age => continue,
                Some(known) => known.age = event.age,
                None => self.events.push(event),
            }
            changed = true;
        }
        changed
    }
}

fn is_setreg(op: Op) -> bool {
    matches!(op, S_SETREG_B32 | S_SETREG_IMM32_B32)
}

fn producer(inst: &Inst, target: &Target) -> Producer {
    // No manual counts packed instructions as partial writes, but LLVM does, so the hardware may need it.
    let is_partial = inst.op_sel & Inst::DESTINATION_HIGH != 0
        || inst.op_sel_hi & 1 != 0
        || inst.op.is(Flags::READS_DST) && !inst.op.is(Flags::CROSS_LANE);
    if inst.op.is(Flags::DOT) && target.has(Feature::DotResultHazard) {
        Producer::Dot
    } else if is_partial {
        Producer::Partial
    } else if inst.kind == Kind::Trans {
        Producer::Transcendental
    } else {
        Producer::Plain
    }
}

/// The wait states that `next` still lacks after any of the events.
#[inline(always)]
fn most_missing(events: &[Event], next: Issue<'_>, target: &Target) -> u8 {
    let mut missing = 0;
    for event in events {
        if !event.trigger.needs_overlap() || next.may_touch(event.registers) {
            missing = missing.max(needed(event, next, target).saturating_sub(event.age));
        }
    }
    missing
}

/// The wait states that must lie between an event and `next`.
#[inline(never)]
fn needed(event: &Event, next: Issue<'_>, target: &Target) -> u8 {
    let inst = next.inst;
    if next.is_opaque() {
        // A call or a return is one wait state itself.
        return event.lifetime - next.wait_states();
    }
    match event.trigger {
        Trigger::SaluWroteM0 => m0_read(inst),
        Trigger::SetHardwareRegister => hardware_register_access(inst),
        Trigger::DoubleMfma => mfma::fma_after_double_mfma(inst),
        Trigger::ValuWroteExec => exec_read(inst, target),
        _ if !next.reads(event.registers) && !next.writes(event.registers) => 0,
        Trigger::SaluWroteSgpr => scalar_load_reads_sgpr(event, next, target),
        Trigger::WideStore if inst.kind.is_valu() && next.writes(event.registers) => event.lifetime,
        Trigger::WideStore => 0,
        Trigger::MfmaWrote => mfma::result_access(event, next, target),
        Trigger::MfmaReadsAccumulator => mfma::accumulator_overwrite(event, next, target),
        Trigger::ValuWroteSgpr => memory_reads_sgpr(event, next)
            .max(scalar_load_reads_sgpr(event, next, target))
            .max(lane_select(event, inst))
            .max(div_fmas_reads_vcc(event, inst))
            .max(valu_reads_sgpr(event, next, target)),
        Trigger::ValuWroteVgpr(Producer::Dot) => dot_result(event, next),
        Trigger::ValuWroteVgpr(producer) if !next.reads(event.registers) => {
            partial_write_forwarding(producer, inst, target)
        }
        Trigger::ValuWroteVgpr(producer) => lane_exchange_reads_vgpr(inst)
            .max(readlane_reads_vgpr(inst, target))
            .max(transcendental_forwarding(producer, inst, target))
            .max(partial_write_forwarding(producer, inst, target))
            .max(mfma::operand_read(event, inst, target))
            .max(mfma::agpr_move(event, inst, target))
            .max(mfma::hidden_write(event, inst)),
    }
}

/// - Chips: all.
/// - Triggered by: a vector instruction writes an SGPR, and a vector memory instruction reads it.
fn memory_reads_sgpr(event: &Event, next: Issue<'_>) -> u8 {
    when(matches!(next.inst.kind, Kind::Vmem | Kind::Flat) && next.reads(event.registers), 5)
}

/// - Chips: gfx6.
/// - Triggered by: either ALU writes an SGPR, and a scalar load reads it.
/// - Source: what LLVM emits.
fn scalar_load_reads_sgpr(event: &Event, next: Issue<'_>, target: &Target) -> u8 {
    let is_read = next.inst.kind == Kind::Smem && next.reads(event.registers);
    when(is_read && target.has(Feature::ScalarLoadSgprHazard), 4)
}

/// - Chips: all.
/// - Triggered by: a vector instruction writes an SGPR, which then selects the lane of `v_readlane` or
///   `v_writelane`.
fn lane_select(event: &Event, inst: &Inst) -> u8 {
    when(matches!(inst.op, V_READLANE_B32 | V_WRITELANE_B32) && inst.src[1].overlaps(event.registers), 4)
}

/// - Chips: all.
/// - Triggered by: a vector instruction writes `vcc`, and `v_div_fmas` follows.
fn div_fmas_reads_vcc(event: &Event, inst: &Inst) -> u8 {
    when(inst.op.is(Flags::READS_VCC) && inst.kind.is_valu() && inst.src[3].overlaps(event.registers), 4)
}

/// - Chips: gfx942 and gfx950.
/// - Triggered by: a vector instruction writes an SGPR, and another reads it.
fn valu_reads_sgpr(event: &Event, next: Issue<'_>, target: &Target) -> u8 {
    let is_read = next.inst.kind.is_valu() && next.reads(event.registers);
    when(is_read && target.has(Feature::VectorForwardingHazards), 2)
}

/// - Chips: all; for the lane instructions, gfx942 and gfx950.
/// - Triggered by: a vector instruction writes `exec`, and one follows that reads it early.
fn exec_read(inst: &Inst, target: &Target) -> u8 {
    let tests_exec = inst.src.iter().any(|opd| opd.code() == Operand::EXECZ);
    if inst.form == Form::Dpp16 || tests_exec || matches!(inst.kind, Kind::Vmem | Kind::Flat) {
        return 5;
    }
    let crosses_lanes = inst.op.is(Flags::CROSS_LANE) && target.has(Feature::VectorForwardingHazards);
    when(crosses_lanes || inst.op.is(Flags::MAI), 4)
}

/// - Chips: all.
/// - Triggered by: the scalar unit writes `m0`, and a message, a GDS access, a load to LDS, an
///   interpolation or an indexed move reads it.
fn m0_read(inst: &Inst) -> u8 {
    when(inst.reads_m0(), 1)
}

/// - Chips: all.
/// - Triggered by: `s_setreg`, and then `s_setreg` or `s_getreg`.
fn hardware_register_access(inst: &Inst) -> u8 {
    when(is_setreg(inst.op) || inst.op == S_GETREG_B32, 2)
}

/// - Chips: all.
/// - Triggered by: a store of more than 64 bits, and then a vector write of its data. An SGPR offset
///   saves one wait state.
/// - Source: the manuals; for gfx942 and gfx950 with an SGPR offset, llvm/llvm-project#197267 and #203770.
fn wide_store_data(store: &Inst, target: &Target) -> u8 {
    let without_offset = if target.has(Feature::WideStoreSoffsetHazard) { 2 } else { 1 };
    let has_sgpr_offset = store.op.is(Flags::BUFFER) && store.src[3].is_sgpr();
    without_offset - u8::from(has_sgpr_offset)
}

/// - Chips: all with DPP; for `v_permlane*_swap`, gfx950.
/// - Triggered by: a vector instruction writes a VGPR, and one that exchanges lanes reads it.
fn lane_exchange_reads_vgpr(inst: &Inst) -> u8 {
    let is_swap = inst.op.flags().contains(Flags::WRITES_SRC0 | Flags::CROSS_LANE);
    when(inst.form == Form::Dpp16 || is_swap, 2)
}

/// - Chips: gfx942 and gfx950.
/// - Triggered by: a vector instruction writes a VGPR, and `v_readlane` or `v_readfirstlane` reads it.
fn readlane_reads_vgpr(inst: &Inst, target: &Target) -> u8 {
    let reads_lane = matches!(inst.op, V_READLANE_B32 | V_READFIRSTLANE_B32);
    when(reads_lane && target.has(Feature::VectorForwardingHazards), 1)
}

/// - Chips: gfx942 and gfx950.
/// - Triggered by: a transcendental writes a VGPR, and a vector instruction of another kind reads it.
fn transcendental_forwarding(producer: Producer, inst: &Inst, target: &Target) -> u8 {
    let changes_unit = producer == Producer::Transcendental && inst.kind == Kind::Valu;
    when(changes_unit && target.has(Feature::VectorForwardingHazards), 1)
}

/// - Chips: gfx942 and gfx950.
/// - Triggered by: a vector instruction writes part of a VGPR, and another reads or writes that VGPR.
/// - Source: the manuals; for the scaled conversions, llvm/llvm-project#140218.
fn partial_write_forwarding(producer: Producer, inst: &Inst, target: &Target) -> u8 {
    let is_forwarded = producer == Producer::Partial && inst.kind.is_valu();
    when(is_forwarded && target.has(Feature::VectorForwardingHazards), 1)
}

/// - Chips: gfx90a to gfx950.
/// - Triggered by: a dot product writes a VGPR, and any instruction reads or writes it. The same opcode
///   may take it as its accumulator at once.
/// - Source: the CDNA manuals, "Dependency Resolution".
fn dot_result(event: &Event, next: Issue<'_>) -> u8 {
    let is_factor = next.inst.src[..2].iter().any(|opd| opd.is_register() && opd.overlaps(event.registers));
    when(next.inst.op != event.op || is_factor, 3)
}
