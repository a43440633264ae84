//! Intrinsics that control the wave or read its state, and hints.

use wavesmith_ir::{IntCond, Intrinsic};
use wavesmith_isa::op::*;
use wavesmith_isa::symbol::Hwreg;
use wavesmith_isa::{CachePolicy, Feature, Operand};
use wavesmith_mir::{Group, Inst, Kind, Marks, Opd, Payload, Work};
use wavesmith_support::Result;

use crate::alu::{bits, choose};
use crate::context::{Context, Piece};
use crate::emit::{copy, read, salu};
use crate::intrinsic_call::Call;
use crate::memory::ordering;

/// The numbers of traps.
const TRAP: u16 = 2;
const DEBUG_TRAP: u16 = 3;
/// The numbers of messages.
const INTERRUPT: u16 = 1;
const GET_DOORBELL: u16 = 0x80;
const GET_REALTIME: u16 = 0x83;
/// In an interrupt's data, the bit above the doorbell's number.
const ABORT_QUEUE: u32 = 1 << 10;
const FATAL_HALT: u16 = 5;
const SLEEP_FOREVER: u16 = 0x8000;
/// What LLVM 24 sleeps for instead, on a chip that must not sleep for ever.
const LONG_SLEEP: u16 = 0x2000;
const SHADER_CYCLES: Hwreg = Hwreg { id: 29, offset: 0, size: 20 };
const SHADER_CYCLES_LOW: Hwreg = Hwreg { id: 29, offset: 0, size: 32 };
const SHADER_CYCLES_HIGH: Hwreg = Hwreg { id: 30, offset: 0, size: 32 };

pub fn with_immediate(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let op = call.opcode();
    let [immediate] = call.fixed_operands(cx)?;
    let mut immediate = cx.immediate(immediate)? as u16;
    if op == S_MONITOR_SLEEP && immediate & SLEEP_FOREVER != 0 && cx.has(Feature::NoSleepForever) {
        immediate = LONG_SLEEP;
    }
    // These are about timing, so nothing at all moves across them.
    if matches!(op, S_SETPRIO | S_NOP | S_SLEEP | S_WAIT_EVENT) {
        cx.mir.push_pinned(Inst::control(op, immediate));
    } else {
        cx.mir.push_ordered(Inst::control(op, immediate));
    }
    Ok(())
}

pub fn control_cache(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let op = match call.opcode() {
        BUFFER_WBINVL1_VOL => ordering::invalidate_volatile_lines(cx),
        op => op,
    };
    ordering::control_cache(cx, op, CachePolicy::empty());
    Ok(())
}

fn push_hint(cx: &mut Context<'_>, hint: Payload) {
    cx.mir.push(Inst::pseudo(Kind::Hint, Opd::NONE, &[]).with(hint).marked(Marks::EFFECT));
}

pub fn hint(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    match (call.intrinsic, call.operands) {
        (Intrinsic::PIN, &[operand]) => read::alias(cx, call.value, operand, 0),
        (Intrinsic::SCHED_BARRIER, &[mask]) => {
            let may_cross = Work::of_mask(cx.immediate(mask)?);
            push_hint(cx, Payload::MayCross(may_cross));
            cx.mir.last().marks.set(Marks::PINNED, may_cross.is_empty());
        }
        (Intrinsic::SCHED_GROUP_BARRIER, &[mask, size, pipeline]) => {
            let work = Work::of_mask(cx.immediate(mask)?);
            let size = cx.immediate(size)?.try_into().unwrap_or(u16::MAX);
            let pipeline = cx.immediate(pipeline)? as u8;
            push_hint(cx, Payload::Group(Group { work, pipeline, size }));
        }
        (Intrinsic::IGLP_OPT, &[strategy]) => {
            // The first two strategies are for matrix products, and the next two for attention.
            let work = match cx.immediate(strategy)? {
                0 | 1 => Work::LDS_READ,
                2 | 3 => Work::TRANS,
                _ => Work::VALU,
            };
            push_hint(cx, Payload::Interleave(work));
        }
        (Intrinsic::S_PREFETCH_INST, &[address, length]) => {
            if cx.ty(address).bits() != 64 {
                return cx.wrong_operands();
            }
            let sources = [Opd::NONE, Opd::NONE, read::sgprs(cx, address), read::sgprs(cx, length)];
            cx.mir.push_ordered(Inst::new(call.opcode(), Opd::NONE, &sources));
        }
        // The rest are dropped: prefetches of data, and a mark of dead code.
        _ => {}
    }
    Ok(())
}

pub fn control(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    match (call.intrinsic, call.operands) {
        (Intrinsic::ENDPGM, _) => cx.mir.push_pinned(Inst::control(call.opcode(), 0)),
        (Intrinsic::DEBUGTRAP, _) => cx.mir.push_pinned(Inst::control(call.opcode(), DEBUG_TRAP)),
        (Intrinsic::TRAP, _) => trap(cx),
        (Intrinsic::WRITE_M0, &[bits]) => {
            let bits = read::sgprs(cx, bits);
            cx.mir.push_pinned(Inst::new(S_MOV_B32, Opd::M0, &[bits]));
        }
        (Intrinsic::S_SLEEP_VAR, &[duration]) => {
            let duration = read::sgprs(cx, duration);
            cx.mir.push_pinned(Inst::new(call.opcode(), Opd::NONE, &[duration]));
        }
        (Intrinsic::S_SENDMSG | Intrinsic::S_SENDMSGHALT, &[message, data]) => {
            let send = Inst::control(call.opcode(), cx.immediate(message)? as u16);
            let data = read::src(cx, data);
            salu::push_with_m0(cx, data, send.marked(Marks::ORDERED));
        }
        (Intrinsic::S_TTRACEDATA, &[data]) => {
            let data = read::src(cx, data);
            salu::push_with_m0(cx, data, Inst::control(call.opcode(), 0).marked(Marks::ORDERED));
        }
        (Intrinsic::S_SETREG, &[field, bits]) => {
            let bits = read::sgprs(cx, bits);
            cx.mir.push(salu::make_setreg(call.opcode(), cx.immediate(field)? as u16, bits));
        }
        (Intrinsic::S_ALLOC_VGPR, &[count]) => {
            // The instruction sets `scc` if the wave has got its registers.
            let request = Inst::new(call.opcode(), Opd::NONE, &[read::sgprs(cx, count)]);
            let request = request.marked(Marks::EFFECT | Marks::ORDERED | Marks::PINNED);
            let succeeded = salu::make_flag_from_scc(cx);
            cx.mir.push_glued(&[request, succeeded.marked(Marks::PINNED)]);
            cx.values.bind_boolean(call.value, succeeded.dst[0], true);
        }
        _ => return cx.wrong_operands(),
    }
    Ok(())
}

fn trap(cx: &mut Context<'_>) {
    if cx.has(Feature::TrapHandlerNeedsQueue)
        && let Some(queue) = cx.registers.queue_ptr
    {
        // The handler never returns, so whatever these registers held is not needed again.
        cx.mir.push_pinned(Inst::copy(Operand::sgpr(0, 2).into(), queue).marked(Marks::GLUED));
    }
    cx.mir.push_pinned(Inst::control(S_TRAP, TRAP));
    if cx.has(Feature::PrivTrap2NopBug) {
        // A privileged wave runs past the trap, so it aborts its queue and halts as the handler would.
        let doorbell = Piece::of(salu::read_message(cx, 1, GET_DOORBELL));
        let doorbell = bits::mask(cx, doorbell, ABORT_QUEUE - 1);
        let request = bits::or(cx, doorbell, Piece::Const(ABORT_QUEUE));
        salu::push_with_m0(cx, request.into(), Inst::control(S_SENDMSG, INTERRUPT).marked(Marks::PINNED));
        cx.mir.push_pinned(Inst::control(S_SETHALT, FATAL_HALT));
    }
}

pub fn read_state(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let result = match (call.intrinsic, call.operands) {
        (Intrinsic::S_GETREG, &[field]) => salu::read_state(cx, call.opcode(), cx.immediate(field)? as u16),
        (Intrinsic::S_SENDMSG_RTN, &[message]) => {
            salu::read_message(cx, call.ty.dwords(), cx.immediate(message)? as u16)
        }
        (Intrinsic::S_MEMTIME | Intrinsic::S_MEMREALTIME, _) => salu::read_state(cx, call.opcode(), 0),
        (Intrinsic::S_GETPC, _) => program_counter(cx),
        (Intrinsic::READCYCLECOUNTER, _) => cycle_counter(cx),
        (Intrinsic::READSTEADYCOUNTER, _) if cx.supports(S_MEMREALTIME) => {
            salu::read_state(cx, S_MEMREALTIME, 0)
        }
        (Intrinsic::READSTEADYCOUNTER, _) => salu::read_message(cx, 2, GET_REALTIME),
        _ => return cx.wrong_operands(),
    };
    cx.values.bind(call.value, result);
    Ok(())
}

fn program_counter(cx: &mut Context<'_>) -> Opd {
    const HIGH_ADDRESS_BITS: u32 = 16;
    let address = salu::read_state(cx, S_GETPC_B64, 0);
    if !cx.has(Feature::ProgramCounterLacksSign) {
        return address;
    }
    let [low, high] = Piece::pair(address);
    let high = bits::extended_field(cx, high, 0, HIGH_ADDRESS_BITS, true);
    copy::to_sgprs(cx, &[low, high])
}

fn cycle_counter(cx: &mut Context<'_>) -> Opd {
    let read =
        |cx: &mut Context<'_>, field: Hwreg| Piece::of(salu::read_state(cx, S_GETREG_B32, field.pack()));
    if cx.supports(S_GET_SHADER_CYCLES_U64) {
        salu::read_state(cx, S_GET_SHADER_CYCLES_U64, 0)
    } else if cx.has(Feature::ShaderCyclesInHalves) {
        // If the high half changes while the low one is read, the moment when it did will do.
        let high_before = read(cx, SHADER_CYCLES_HIGH);
        let low = read(cx, SHADER_CYCLES_LOW);
        let high = read(cx, SHADER_CYCLES_HIGH);
        let low = choose::by_comparison(
            cx,
            IntCond::Eq,
            32,
            [high_before.into(), high.into()],
            &[low],
            &[Piece::ZERO],
        )[0];
        copy::to_sgprs(cx, &[low, high])
    } else if cx.supports(S_MEMTIME) {
        salu::read_state(cx, S_MEMTIME, 0)
    } else {
        let cycles = read(cx, SHADER_CYCLES);
        copy::to_sgprs(cx, &[cycles, Piece::ZERO])
    }
}
