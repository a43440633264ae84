//! Branches, calls, barriers, messages and hardware registers. Waits act in `check::waits`.

use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Operand};

use super::action::{Action, action, effect, nothing};
use super::barriers;
use super::binder::Binder;
use super::operand::{Source, Type, scalar_slot};
use crate::bits::low_bits;
use crate::catalog::Check;
use crate::class::kind_of;
use crate::fault::Trap;
use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::mode::Mode;
use crate::opcode::kind::Kind;
use crate::paging::Pages;
use crate::wave::{FLAT_SCRATCH, M0, State, VCC, Wave};

/// The low bits of the immediate name a hardware register, and the rest give a field of it.
const HW_ID_MASK: u32 = 63;
const HW_MODE: u32 = 1;
const HW_STATUS: u32 = 2;
const HW_MEMORY_BASES: u32 = 15;
const HW_FLAT_SCRATCH_LO: u32 = 20;
const HW_FLAT_SCRATCH_HI: u32 = 21;
const HW_SCHEDULING_MODE: u32 = 26;
const HW_CLUSTER_STATUS: u32 = 28;
const HW_SHADER_CYCLES: u32 = 29;
const MESSAGE_INTERRUPT: i32 = 1;
const MESSAGE_REAL_TIME: u32 = 131;
const WORKGROUP_BARRIER: u32 = u32::MAX;
/// `s_trap 3` only stops where a debugger is attached.
const DEBUG_TRAP: i32 = 3;

pub(super) fn bind(binder: &Binder) -> Option<Action> {
    let inst = binder.inst;
    let imm = inst.imm;
    let jump = move |wave: &mut Wave| wave.pc = wave.pc.wrapping_add_signed(4 * i64::from(imm as i16));
    let branch = |taken: fn(&Wave) -> bool| {
        effect(move |wave| {
            if taken(wave) {
                jump(wave);
            }
        })
    };
    match inst.op {
        S_BRANCH => branch(|_| true),
        S_CBRANCH_SCC0 => branch(|wave| !wave.scc),
        S_CBRANCH_SCC1 => branch(|wave| wave.scc),
        S_CBRANCH_VCCZ => branch(|wave| wave.mask(VCC) == 0),
        S_CBRANCH_VCCNZ => branch(|wave| wave.mask(VCC) != 0),
        S_CBRANCH_EXECZ => branch(|wave| wave.exec() == 0),
        S_CBRANCH_EXECNZ => branch(|wave| wave.exec() != 0),
        S_GETPC_B64 | S_SETPC_B64 | S_SWAPPC_B64 | S_CALL_B64 => {
            let link = scalar_slot(inst.dst[0]);
            let target = if inst.src[0].is_none() { None } else { Some(binder.bits(0)?) };
            let relative = binder.op() == S_CALL_B64;
            action(move |wave, shared| {
                let next = shared.image_base + wave.pc;
                if let Some(target) = target {
                    wave.pc = target.uniform(wave).wrapping_sub(shared.image_base);
                } else if relative {
                    jump(wave);
                }
                if let Some(link) = link {
                    wave.set_scalar(link, true, next);
                }
                Ok(())
            })
        }
        S_ENDPGM | S_ENDPGM_SAVED | S_ENDPGM_ORDERED_PS_DONE => effect(|wave| wave.state = State::Ended),
        S_TRAP if imm & 0xff == DEBUG_TRAP => nothing(),
        S_TRAP => action(|_, _| Err(Trap::new(Check::Trap, "the kernel trapped"))),
        S_SETHALT if imm & 1 == 0 => nothing(),
        S_SETHALT => action(|_, _| Err(Trap::new(Check::Trap, "the wave halted itself"))),
        S_CODE_END => action(|_, _| {
            Err(Trap::new(Check::IllegalInstruction, "the wave ran into the padding after the code"))
        }),
        _ if binder.has(Feature::NamedBarriers) && concerns_partial_barrier(binder) => barriers::bind(binder),
        S_ADD_PC_I64 => {
            let distance = binder.source(inst.src[0], Type::I64)?;
            effect(move |wave| wave.pc = wave.pc.wrapping_add(distance.uniform(wave)))
        }
        S_SET_VGPR_MSB => effect(move |wave| wave.mode.set_pages(Pages(imm as u8))),
        S_GET_SHADER_CYCLES_U64 => {
            let destination = scalar_slot(inst.dst[0])?;
            effect(move |wave| wave.set_scalar(destination, true, wave.time))
        }
        S_BARRIER | S_BARRIER_SIGNAL | S_BARRIER_SIGNAL_ISFIRST | S_BARRIER_WAIT => barrier(binder),
        S_SENDMSG_RTN_B32 | S_SENDMSG_RTN_B64 => {
            let destination = scalar_slot(inst.dst[0])?;
            let wide = inst.dst[0].len > 1;
            let clock = imm as u32 == MESSAGE_REAL_TIME;
            effect(move |wave| wave.set_scalar(destination, wide, if clock { wave.time } else { 0 }))
        }
        S_GET_WAVEID_IN_WORKGROUP => {
            let destination = scalar_slot(inst.dst[0])?;
            effect(move |wave| wave.scalars[destination] = wave.index as u32)
        }
        S_ROUND_MODE => effect(move |wave| wave.mode.0 = wave.mode.0 & !Mode::ROUNDING | imm as u32 & 0xf),
        S_DENORM_MODE => {
            effect(move |wave| wave.mode.0 = wave.mode.0 & !Mode::DENORMALS | (imm as u32 & 0xf) << 4)
        }
        S_GETREG_B32 | S_SETREG_B32 | S_SETREG_IMM32_B32 => hardware_register(binder),
        S_SET_GPR_IDX_ON | S_SET_GPR_IDX_OFF | S_SET_GPR_IDX_IDX | S_SET_GPR_IDX_MODE => indexing(binder),
        S_SENDMSG if imm == MESSAGE_INTERRUPT => {
            action(|_, shared| shared.host.map_or(Ok(()), |host| host.serve(shared.memory)))
        }
        // Hints, waits, and messages to hardware that is not modelled.
        S_NOP
        | S_CLAUSE
        | S_DELAY_ALU
        | S_SLEEP
        | S_SLEEP_VAR
        | S_WAKEUP
        | S_SETPRIO
        | S_VERSION
        | S_ICACHE_INV
        | S_INCPERFLEVEL
        | S_DECPERFLEVEL
        | S_TTRACEDATA
        | S_TTRACEDATA_IMM
        | S_SENDMSG
        | S_SENDMSGHALT
        | S_SET_INST_PREFETCH_DISTANCE
        | S_MONITOR_SLEEP
        | S_SETPRIO_INC_WG
        | S_WAKEUP_BARRIER => nothing(),
        S_WAIT_BVHCNT
        | S_WAIT_DSCNT
        | S_WAIT_EVENT
        | S_WAIT_EXPCNT
        | S_WAIT_IDLE
        | S_WAIT_KMCNT
        | S_WAIT_LOADCNT
        | S_WAIT_LOADCNT_DSCNT
        | S_WAIT_SAMPLECNT
        | S_WAIT_STORECNT
        | S_WAIT_STORECNT_DSCNT
        | S_WAITCNT
        | S_WAITCNT_DEPCTR
        | S_WAITCNT_EXPCNT
        | S_WAITCNT_LGKMCNT
        | S_WAITCNT_VMCNT
        | S_WAITCNT_VSCNT
        | S_WAIT_ASYNCCNT
        | S_WAIT_TENSORCNT
        | S_WAIT_XCNT => nothing(),
        // These are taken only under a debugger.
        S_CBRANCH_CDBGSYS | S_CBRANCH_CDBGSYS_AND_USER | S_CBRANCH_CDBGSYS_OR_USER | S_CBRANCH_CDBGUSER => {
            nothing()
        }
        _ => None,
    }
}

fn concerns_partial_barrier(binder: &Binder) -> bool {
    match binder.op() {
        S_BARRIER_WAIT => binder.inst.imm as i16 as u32 != WORKGROUP_BARRIER,
        S_GET_BARRIER_STATE => true,
        _ => kind_of(binder.inst, binder.target()) == Kind::PartialBarrier,
    }
}

fn barrier(binder: &Binder) -> Option<Action> {
    let signals = binder.op() != S_BARRIER_WAIT;
    let waits = matches!(binder.op(), S_BARRIER | S_BARRIER_WAIT);
    let reports_first = binder.op() == S_BARRIER_SIGNAL_ISFIRST;
    let id = match binder.op() {
        S_BARRIER => Source::Constant(WORKGROUP_BARRIER.into()),
        S_BARRIER_WAIT => Source::Constant(binder.inst.imm as i16 as u64),
        _ => binder.bits(0)?,
    };
    action(move |wave, shared| {
        if id.uniform(wave) as u32 != WORKGROUP_BARRIER {
            return Err(Trap::new(Check::Unimplemented, "this chip has no named barriers"));
        }
        if signals {
            let first = shared.barrier.signal(wave.index, wave.time);
            // A wave that is a whole workgroup has no barrier, and so gets no answer.
            if reports_first && shared.barrier.is_shared {
                wave.scc = first;
            }
        }
        if waits {
            wave.state = State::AtBarrier;
        }
        Ok(())
    })
}

fn hardware_register(binder: &Binder) -> Option<Action> {
    let imm = binder.inst.imm as u32;
    let id = imm & HW_ID_MASK;
    let offset = imm >> 6 & 31;
    let field = (low_bits((imm >> 11 & 31) + 1) << offset) as u32;
    // gfx12 has no switches for these, and the emulator keeps their fixed behaviour in MODE.
    let absent = if binder.has(Feature::Dx10ClampAndIeeeMode) { 0 } else { Mode::DX10_CLAMP | Mode::IEEE };
    if binder.op() == S_GETREG_B32 {
        let destination = scalar_slot(binder.inst.dst[0])?;
        return action(move |wave, shared| {
            let value = match id {
                HW_MODE => wave.mode.0 & !absent,
                HW_STATUS => u32::from(wave.exec() == 0) << 9 | u32::from(wave.mask(VCC) == 0) << 10,
                HW_MEMORY_BASES => (SHARED_APERTURE >> 32 | PRIVATE_APERTURE >> 48) as u32,
                HW_FLAT_SCRATCH_LO => wave.scalars[FLAT_SCRATCH],
                HW_FLAT_SCRATCH_HI => wave.scalars[FLAT_SCRATCH + 1],
                HW_SCHEDULING_MODE => wave.scheduling_mode,
                // Any number but zero stands for a cluster.
                HW_CLUSTER_STATUS => shared.cluster.map_or(0, |cluster| cluster.rank << 21 | 1 << 6),
                HW_SHADER_CYCLES => wave.time as u32,
                _ => 0,
            };
            wave.scalars[destination] = (value & field) >> offset;
            Ok(())
        });
    }
    let literal = binder.op() == S_SETREG_IMM32_B32 && binder.inst.src[0].is_none();
    let source = if literal { Source::Constant(binder.inst.literal) } else { binder.bits(0)? };
    let sets_pages =
        id == HW_MODE && binder.op() == S_SETREG_IMM32_B32 && binder.has(Feature::SetregWritesVgprMsb);
    effect(move |wave| {
        if sets_pages {
            wave.mode.set_pages(Mode(source.uniform(wave) as u32).pages());
        }
        let value = (source.uniform(wave) as u32) << offset;
        let (register, field) = match id {
            HW_MODE => (&mut wave.mode.0, field & !absent),
            HW_SCHEDULING_MODE => (&mut wave.scheduling_mode, field),
            HW_FLAT_SCRATCH_LO => (&mut wave.scalars[FLAT_SCRATCH], field),
            HW_FLAT_SCRATCH_HI => (&mut wave.scalars[FLAT_SCRATCH + 1], field),
            _ => return,
        };
        *register = *register & !field | value & field;
    })
}

/// gfx8's and gfx9's VGPR indexing keeps the index and the operands that it applies to in `m0`.
fn indexing(binder: &Binder) -> Option<Action> {
    let inst = binder.inst;
    let index = binder.bits(0)?;
    let operands = if inst.src[1] == Operand::NONE { inst.imm as u32 } else { inst.src[1].code.into() } & 15;
    let sets_index = matches!(inst.op, S_SET_GPR_IDX_ON | S_SET_GPR_IDX_IDX);
    let sets_operands = matches!(inst.op, S_SET_GPR_IDX_ON | S_SET_GPR_IDX_MODE);
    effect(move |wave| {
        if sets_index {
            wave.scalars[M0] = wave.scalars[M0] & !0xff | index.uniform(wave) as u32 & 0xff;
        }
        if sets_operands {
            wave.scalars[M0] = wave.scalars[M0] & !0xf000 | operands << 12;
        }
        match (sets_index, sets_operands) {
            (true, true) => wave.mode.0 |= Mode::GPR_INDEXING,
            (false, false) => wave.mode.0 &= !Mode::GPR_INDEXING,
            _ => {}
        }
    })
}
