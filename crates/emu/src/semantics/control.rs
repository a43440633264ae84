//! Branches, calls, barriers, messages and hardware registers. Waits act in `check::waits`.

use wavesmith_isa::{Feature, Operand};

use super::operand::{Source, scalar_slot};
use super::scalar::low_bits;
use super::{Action, Binder, action, effect, nothing};
use crate::catalog::Check;
use crate::fault::Trap;
use crate::memory::{PRIVATE_APERTURE, SHARED_APERTURE};
use crate::wave::{FLAT_SCRATCH, M0, Mode, State, VCC, Wave};

const HW_MODE: u32 = 1;
const HW_STATUS: u32 = 2;
const HW_MEMORY_BASES: u32 = 15;
const HW_FLAT_SCRATCH_LO: u32 = 20;
const HW_FLAT_SCRATCH_HI: u32 = 21;
const HW_SHADER_CYCLES: u32 = 29;
const MESSAGE_REAL_TIME: u32 = 131;
const WORKGROUP_BARRIER: u32 = u32::MAX;
/// `s_trap 3` only stops where a debugger is attached.
const DEBUG_TRAP: i32 = 3;

pub(super) fn bind(binder: &Binder) -> Option<Action> {
    let inst = binder.inst;
    let name = binder.name.strip_prefix("s_")?;
    let imm = inst.imm;
    let jump = move |wave: &mut Wave| wave.pc = wave.pc.wrapping_add_signed(4 * i64::from(imm as i16));
    let branch = |taken: fn(&Wave) -> bool| {
        effect(move |wave| {
            if taken(wave) {
                jump(wave);
            }
        })
    };
    match name {
        "branch" => branch(|_| true),
        "cbranch_scc0" => branch(|wave| !wave.scc),
        "cbranch_scc1" => branch(|wave| wave.scc),
        "cbranch_vccz" => branch(|wave| wave.mask(VCC) == 0),
        "cbranch_vccnz" => branch(|wave| wave.mask(VCC) != 0),
        "cbranch_execz" => branch(|wave| wave.exec() == 0),
        "cbranch_execnz" => branch(|wave| wave.exec() != 0),
        "getpc_b64" | "setpc_b64" | "swappc_b64" | "call_b64" => {
            let link = scalar_slot(inst.dst[0]);
            let target = if inst.src[0].is_none() { None } else { Some(binder.bits(0)?) };
            let relative = name == "call_b64";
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
        "endpgm" | "endpgm_saved" | "endpgm_ordered_ps_done" => effect(|wave| wave.state = State::Ended),
        "trap" if imm & 0xff == DEBUG_TRAP => nothing(),
        "trap" => action(|_, _| Err(Trap::new(Check::Trap, "the kernel trapped"))),
        "sethalt" if imm & 1 == 0 => nothing(),
        "sethalt" => action(|_, _| Err(Trap::new(Check::Trap, "the wave halted itself"))),
        "code_end" => action(|_, _| {
            Err(Trap::new(Check::IllegalInstruction, "the wave ran into the padding after the code"))
        }),
        "barrier" | "barrier_signal" | "barrier_signal_isfirst" | "barrier_wait" => barrier(binder, name),
        "sendmsg_rtn_b32" | "sendmsg_rtn_b64" => {
            let destination = scalar_slot(inst.dst[0])?;
            let wide = inst.dst[0].len > 1;
            let clock = imm as u32 == MESSAGE_REAL_TIME;
            effect(move |wave| wave.set_scalar(destination, wide, if clock { wave.time } else { 0 }))
        }
        "get_waveid_in_workgroup" => {
            let destination = scalar_slot(inst.dst[0])?;
            effect(move |wave| wave.scalars[destination] = wave.index as u32)
        }
        "round_mode" => effect(move |wave| wave.mode.0 = wave.mode.0 & !0xf | imm as u32 & 0xf),
        "denorm_mode" => effect(move |wave| wave.mode.0 = wave.mode.0 & !0xf0 | (imm as u32 & 0xf) << 4),
        "getreg_b32" | "setreg_b32" | "setreg_imm32_b32" => hardware_register(binder, name),
        "set_gpr_idx_on" | "set_gpr_idx_off" | "set_gpr_idx_idx" | "set_gpr_idx_mode" => {
            indexing(binder, name)
        }
        // Hints, waits, and messages to a host that is not there.
        "nop"
        | "clause"
        | "delay_alu"
        | "sleep"
        | "sleep_var"
        | "wakeup"
        | "setprio"
        | "version"
        | "icache_inv"
        | "incperflevel"
        | "decperflevel"
        | "ttracedata"
        | "ttracedata_imm"
        | "sendmsg"
        | "sendmsghalt"
        | "set_inst_prefetch_distance" => nothing(),
        _ if name.starts_with("wait") || name.starts_with("cbranch_cdbg") => nothing(),
        _ => None,
    }
}

fn barrier(binder: &Binder, name: &str) -> Option<Action> {
    let signals = name != "barrier_wait";
    let waits = !name.starts_with("barrier_signal");
    let reports_first = name == "barrier_signal_isfirst";
    let id = match name {
        "barrier" => Source::Constant(WORKGROUP_BARRIER.into()),
        "barrier_wait" => Source::Constant(binder.inst.imm as i16 as u64),
        _ => binder.bits(0)?,
    };
    action(move |wave, shared| {
        if id.uniform(wave) as u32 != WORKGROUP_BARRIER {
            return Err(Trap::new(Check::Unimplemented, "the emulator does not implement named barriers"));
        }
        if signals {
            let first = shared.barrier.signal(wave);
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

fn hardware_register(binder: &Binder, name: &str) -> Option<Action> {
    let imm = binder.inst.imm as u32;
    let id = imm & 63;
    let offset = imm >> 6 & 31;
    let field = (low_bits((imm >> 11 & 31) + 1) << offset) as u32;
    // gfx12 has no switches for these, and the emulator keeps their fixed behaviour in MODE.
    let absent = if binder.has(Feature::Dx10ClampAndIeeeMode) { 0 } else { Mode::DX10_CLAMP | Mode::IEEE };
    if name == "getreg_b32" {
        let destination = scalar_slot(binder.inst.dst[0])?;
        return effect(move |wave| {
            let value = match id {
                HW_MODE => wave.mode.0 & !absent,
                HW_STATUS => u32::from(wave.exec() == 0) << 9 | u32::from(wave.mask(VCC) == 0) << 10,
                HW_MEMORY_BASES => (SHARED_APERTURE >> 32 | PRIVATE_APERTURE >> 48) as u32,
                HW_FLAT_SCRATCH_LO => wave.scalars[FLAT_SCRATCH],
                HW_FLAT_SCRATCH_HI => wave.scalars[FLAT_SCRATCH + 1],
                HW_SHADER_CYCLES => wave.time as u32,
                _ => 0,
            };
            wave.scalars[destination] = (value & field) >> offset;
        });
    }
    let literal = name == "setreg_imm32_b32" && binder.inst.src[0].is_none();
    let source = if literal { Source::Constant(binder.inst.literal) } else { binder.bits(0)? };
    effect(move |wave| {
        let value = (source.uniform(wave) as u32) << offset;
        let (register, field) = match id {
            HW_MODE => (&mut wave.mode.0, field & !absent),
            HW_FLAT_SCRATCH_LO => (&mut wave.scalars[FLAT_SCRATCH], field),
            HW_FLAT_SCRATCH_HI => (&mut wave.scalars[FLAT_SCRATCH + 1], field),
            _ => return,
        };
        *register = *register & !field | value & field;
    })
}

/// gfx8's and gfx9's VGPR indexing keeps the index and the operands that it applies to in `m0`.
fn indexing(binder: &Binder, name: &str) -> Option<Action> {
    let inst = binder.inst;
    let index = binder.bits(0)?;
    let switch = name.rsplit('_').next()?.to_owned();
    let operands = if inst.src[1] == Operand::NONE { inst.imm as u32 } else { inst.src[1].code.into() } & 15;
    let sets_index = switch == "on" || switch == "idx";
    let sets_operands = switch == "on" || switch == "mode";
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
