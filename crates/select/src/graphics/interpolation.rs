//! The interpolation of a pixel's attributes.
//!
//! An attribute has three parameters in LDS, at a place that `m0` gives. On older chips each step of an interpolation
//! reads them from there. On newer ones a load spreads them over the lanes of each quad, and the steps read registers.

use wavesmith_ir::{Intrinsic, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::symbol::Hwreg;
use wavesmith_isa::{Feature, Interp, Op};
use wavesmith_mir::{Inst, Kind, Marks, Opd, Payload, Waits};
use wavesmith_support::Result;

use crate::analysis::modes::Mode;
use crate::context::{Context, Src};
use crate::emit::{read, salu, valu, window};
use crate::intrinsic_call::Call;
use crate::memory::ordering;

const ATTRIBUTE_COUNT: u64 = 64;
const CHANNEL_COUNT: u64 = 4;
const PARAMETER_COUNT: u64 = 3;
/// The parameter that is the attribute's value at the first vertex.
const P0: u8 = 2;
/// The field of the mode register that says how `f16` and `f64` round, and two of its values.
const ROUNDING_16_64: Hwreg = Hwreg { id: 1, offset: 2, size: 2 };
const TO_NEAREST: i32 = 0;
const TOWARD_ZERO: i32 = 3;

pub fn select(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    if !(8..=32).contains(&call.ty.bits()) {
        return call.unsupported(cx);
    }
    let result = match call.intrinsic {
        Intrinsic::LDS_PARAM_LOAD | Intrinsic::LDS_DIRECT_LOAD => load(cx, call)?,
        Intrinsic::INTERP_INREG_P10 | Intrinsic::INTERP_INREG_P2 => in_registers(cx, call, [false; 3])?,
        Intrinsic::INTERP_INREG_P10_F16 | Intrinsic::INTERP_P10_RTZ_F16 => {
            in_registers(cx, call, [true, false, true])?
        }
        Intrinsic::INTERP_INREG_P2_F16 | Intrinsic::INTERP_P2_RTZ_F16 => {
            in_registers(cx, call, [true, false, false])?
        }
        _ => from_lds(cx, call)?,
    };
    cx.values.bind(call.value, result);
    Ok(())
}

fn attribute(cx: &Context<'_>, channel: Value, attribute: Value) -> Result<Interp> {
    let channel = cx.small_immediate(channel, CHANNEL_COUNT)?;
    let attribute = cx.small_immediate(attribute, ATTRIBUTE_COUNT)?;
    Ok(Interp { attribute, channel, ..Interp::default() })
}

/// An instruction that reads an attribute from LDS into a new VGPR. It is not yet emitted.
fn make_reader(cx: &mut Context<'_>, op: Op, interp: Interp, sources: &[Opd]) -> Inst {
    let Interp { attribute, channel, parameter, high, .. } = interp;
    Inst::new(op, cx.mir.vgpr(1), sources).with(Payload::Interp { attribute, channel, parameter, high })
}

fn from_lds(cx: &mut Context<'_>, call: Call<'_>) -> Result<Opd> {
    let has_16_banks = cx.has(Feature::LdsBanks16);
    let [ref operands @ .., m0] = *call.operands else { return cx.wrong_operands() };
    let m0 = read::src(cx, m0);
    let inst = match (call.intrinsic, operands) {
        (Intrinsic::INTERP_MOV, &[parameter, channel, number]) => {
            let parameter = cx.small_immediate(parameter, PARAMETER_COUNT)?;
            make_reader(cx, call.opcode(), Interp { parameter, ..attribute(cx, channel, number)? }, &[])
        }
        (Intrinsic::INTERP_P1, &[i, channel, number]) => {
            let i = read::vgprs(cx, i);
            let mut inst = make_reader(cx, call.opcode(), attribute(cx, channel, number)?, &[i]);
            // With 16 banks it takes two passes, and the second reads the source again.
            inst.marks.set(Marks::EARLY, has_16_banks);
            inst
        }
        (Intrinsic::INTERP_P2, &[partial, j, channel, number]) => {
            let j = read::vgprs(cx, j);
            let partial = read::vgprs(cx, partial);
            let mut inst = make_reader(cx, call.opcode(), attribute(cx, channel, number)?, &[j]);
            valu::tie_to(&mut inst, partial);
            inst
        }
        (Intrinsic::INTERP_P1_F16, &[i, channel, number, high]) => {
            let i = read::vgprs(cx, i);
            let whole = attribute(cx, channel, number)?;
            let half = Interp { high: cx.immediate_flag(high)?, ..whole };
            if has_16_banks {
                // Such an LDS cannot give two parameters at once, so one comes through a register.
                let first = make_reader(cx, V_INTERP_MOV_F32, Interp { parameter: P0, ..whole }, &[]);
                salu::push_with_m0(cx, m0, first);
                make_reader(cx, V_INTERP_P1LV_F16, half, &[i, Opd::NONE, first.dst[0]])
            } else {
                make_reader(cx, V_INTERP_P1LL_F16, half, &[i])
            }
        }
        (Intrinsic::INTERP_P2_F16, &[partial, j, channel, number, high]) => {
            let half = Interp { high: cx.immediate_flag(high)?, ..attribute(cx, channel, number)? };
            let sources = [read::vgprs(cx, j), Opd::NONE, read::vgprs(cx, partial)];
            make_reader(cx, call.opcode(), half, &sources)
        }
        _ => return cx.wrong_operands(),
    };
    if matches!(call.intrinsic, Intrinsic::INTERP_P1_F16 | Intrinsic::INTERP_P2_F16) {
        push_rounding_to_zero(cx, m0, inst);
    } else {
        salu::push_with_m0(cx, m0, inst);
    }
    Ok(inst.dst[0])
}

/// The two steps of an `f16` interpolation are defined to round toward zero.
fn push_rounding_to_zero(cx: &mut Context<'_>, m0: Src, inst: Inst) {
    let set_rounding =
        |mode: i32| salu::make_setreg(S_SETREG_IMM32_B32, ROUNDING_16_64.pack(), Opd::int(mode));
    let block_start = cx.mir.code.blocks.last().map_or(0, |block| block.start as usize);
    // Steps that follow each other share one change of the mode.
    if cx.mir.code.insts[block_start..].last() == Some(&set_rounding(TO_NEAREST)) {
        cx.mir.pop();
    } else {
        cx.mir.push(set_rounding(TOWARD_ZERO));
    }
    salu::push_with_m0(cx, m0, inst);
    cx.mir.push(set_rounding(TO_NEAREST));
}

/// These loads write every lane of a quad, active or not.
fn load(cx: &mut Context<'_>, call: Call<'_>) -> Result<Opd> {
    let [ref operands @ .., m0] = *call.operands else { return cx.wrong_operands() };
    let interp =
        if let [channel, number] = *operands { attribute(cx, channel, number)? } else { Interp::default() };
    let m0 = read::sgprs(cx, m0);
    if call.intrinsic == Intrinsic::LDS_DIRECT_LOAD {
        // It takes another way to LDS than stores do.
        ordering::wait(cx, Waits::LDS_WRITES);
    }
    window::switch_to(cx, cx.lanes.mode.max(Mode::WholeQuad));
    // The counter of exports counts it too.
    let load = Inst { kind: Kind::Export, ..make_reader(cx, call.opcode(), interp, &[]) };
    salu::push_with_m0(cx, m0.into(), load);
    Ok(load.dst[0])
}

/// `halves` says which sources are 16-bit parameters. A fourth operand may ask for their high halves.
fn in_registers(cx: &mut Context<'_>, call: Call<'_>, halves: [bool; 3]) -> Result<Opd> {
    let [a, b, c, ref high @ ..] = *call.operands else { return cx.wrong_operands() };
    let op_sel = match *high {
        [high] if cx.immediate_flag(high)? => valu::slot_bits(halves),
        _ => 0,
    };
    let sources = [a, b, c].map(|source| read::vgprs(cx, source));
    let dst = cx.mir.vgpr(1);
    cx.mir.push(Inst { op_sel, ..Inst::new(call.opcode(), dst, &sources) });
    Ok(dst)
}
