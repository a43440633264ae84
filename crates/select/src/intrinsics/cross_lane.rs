//! Intrinsics that move data between lanes. A wide value moves one dword at a time.

use wavesmith_ir::{Intrinsic, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Form, Op};
use wavesmith_mir::{Bank, Inst, Marks, Opd, Payload};
use wavesmith_support::Result;

use crate::alu::bits;
use crate::context::{Context, Piece, Pieces};
use crate::control::waterfall;
use crate::emit::{copy, read, salu, valu};
use crate::intrinsic_call::Call;

pub fn select(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    if call.ty == Type::I1 {
        return call.unsupported(cx);
    }
    let result = match (call.intrinsic, call.operands) {
        (Intrinsic::READFIRSTLANE | Intrinsic::READLANE, &[operand, ..]) if read::is_scalar(cx, operand) => {
            read::pieces(cx, operand)
        }
        (Intrinsic::READFIRSTLANE | Intrinsic::PERMLANE64, &[operand]) => {
            each_dword(cx, operand, |cx, src, _| valu::emit(cx, call.opcode(), &[src.into()]))
        }
        (Intrinsic::READLANE, &[operand, lane]) => {
            let lane = lane_selector(cx, lane);
            each_dword(cx, operand, |cx, src, _| valu::emit(cx, call.opcode(), &[src.into(), lane.into()]))
        }
        (Intrinsic::WRITELANE, &[operand, lane, old]) => {
            let lane = lane_selector(cx, lane);
            let new = read::pieces(cx, operand);
            each_dword(cx, old, |cx, old, index| write_lane(cx, new[index as usize], lane, old))
        }

        (Intrinsic::UPDATE_DPP, &[old, operand, ref controls @ ..]) => dpp16(cx, old, operand, controls)?,
        (Intrinsic::MOV_DPP, &[operand, ref controls @ ..]) => dpp16(cx, operand, operand, controls)?,
        (Intrinsic::MOV_DPP8, &[operand, selectors]) if cx.has(Feature::Dpp8) => {
            dpp8(cx, operand, selectors)?
        }
        (
            Intrinsic::PERMLANE16
            | Intrinsic::PERMLANEX16
            | Intrinsic::PERMLANE16_VAR
            | Intrinsic::PERMLANEX16_VAR,
            _,
        ) => permute_rows(cx, call)?,
        (Intrinsic::PERMLANE16_SWAP | Intrinsic::PERMLANE32_SWAP, _) => return swap(cx, call),

        (
            Intrinsic::DS_PERMUTE | Intrinsic::DS_BPERMUTE | Intrinsic::DS_BPERMUTE_FI_B32,
            &[address, data],
        ) => {
            let address = read::vgprs(cx, address);
            each_dword(cx, data, |cx, data, _| through_crossbar(cx, call.opcode(), &[address, data], 0))
        }
        (Intrinsic::WAVE_SHUFFLE, &[data, lane]) => {
            if cx.target.wave_size() == 64 && cx.has(Feature::BpermuteWithinHalfWave) {
                return cx.unsupported("a shuffle across 64 lanes");
            }
            // The address counts four bytes for each lane.
            let lane = read::low(cx, lane);
            let address = bits::shl(cx, lane, 2);
            let address = copy::to_vgprs(cx, &[address]);
            each_dword(cx, data, |cx, data, _| through_crossbar(cx, call.opcode(), &[address, data], 0))
        }
        (Intrinsic::DS_SWIZZLE, &[data, pattern]) => {
            let pattern = cx.immediate(pattern)? as u16;
            each_dword(cx, data, |cx, data, _| through_crossbar(cx, call.opcode(), &[data], pattern))
        }
        _ => return call.unsupported(cx),
    };
    cx.values.set(call.value, &result);
    Ok(())
}

/// Calls `emit` with each dword of `operand` in a VGPR, and with its index. Gives the results.
fn each_dword(
    cx: &mut Context<'_>,
    operand: Value,
    mut emit: impl FnMut(&mut Context<'_>, Opd, u32) -> Opd,
) -> Pieces {
    let mut results = Pieces::new();
    for (index, piece) in (0..).zip(read::pieces(cx, operand)) {
        let register = copy::to_vgprs(cx, &[piece]);
        results.push(Piece::of(emit(cx, register, index)));
        cx.mir.last().marks |= Marks::CONVERGENT;
    }
    results
}

/// Emits `inst` with a new destination, which keeps `old` in the lanes that it does not write.
fn emit_keeping(cx: &mut Context<'_>, mut inst: Inst, old: Piece) -> Opd {
    inst.dst[0] = cx.mir.vgpr(1);
    if old != Piece::Undef {
        valu::tie_to(&mut inst, copy::to_vgprs(cx, &[old]));
    }
    cx.mir.push(inst);
    inst.dst[0]
}

/// The number of a lane, or the selectors of a row. The language promises that they are uniform.
fn lane_selector(cx: &mut Context<'_>, value: Value) -> Opd {
    match read::low(cx, value) {
        Piece::Const(small) if Opd::INLINE_INTEGERS.contains(&(small as i32)) => Opd::int(small as i32),
        piece => copy::to_sgprs(cx, &[piece]),
    }
}

fn write_lane(cx: &mut Context<'_>, new: Piece, lane: Opd, old: Opd) -> Opd {
    let dst = cx.mir.vgpr(1);
    let new = copy::to_sgprs(cx, &[new]);
    let mut write = Inst::new(V_WRITELANE_B32, dst, &[new, lane]);
    valu::tie_to(&mut write, old);
    if lane.is_virtual() && !cx.has(Feature::TwoScalarSources) {
        // Only `m0` can be a second scalar source.
        write.src[1] = Opd::M0;
        salu::push_with_m0(cx, lane.into(), write);
    } else {
        cx.mir.push(write);
    }
    dst
}

fn dpp16(cx: &mut Context<'_>, old: Value, operand: Value, controls: &[Value]) -> Result<Pieces> {
    let &[control, rows, banks, bound_ctrl] = controls else { return cx.wrong_operands() };
    let field = |operand: Value| cx.immediate(operand).map(|bits| bits as u32);
    let payload =
        Payload::dpp16(field(control)?, field(rows)?, field(banks)?, cx.immediate_flag(bound_ctrl)?);
    cx.has_dpp_moves = true;
    Ok(each_dword(cx, operand, |cx, src, index| {
        let old = read::piece(cx, old, index);
        emit_keeping(cx, Inst { form: Form::Dpp16, payload, ..Inst::new(V_MOV_B32, Opd::NONE, &[src]) }, old)
    }))
}

fn dpp8(cx: &mut Context<'_>, operand: Value, selectors: Value) -> Result<Pieces> {
    /// Three bits for each of eight lanes.
    const SELECTOR_BITS: u32 = (1 << 24) - 1;
    let payload = Payload::Dpp8(cx.immediate(selectors)? as u32 & SELECTOR_BITS);
    Ok(each_dword(cx, operand, |cx, src, _| {
        emit_keeping(
            cx,
            Inst { form: Form::Dpp8, payload, ..Inst::new(V_MOV_B32, Opd::NONE, &[src]) },
            Piece::Undef,
        )
    }))
}

/// The permutations have their two flags in `op_sel`.
fn permute_flags(cx: &Context<'_>, fetches_inactive: Value, bound_ctrl: Value) -> Result<u8> {
    Ok(valu::slot_bits([cx.immediate_flag(fetches_inactive)?, cx.immediate_flag(bound_ctrl)?]))
}

/// Each lane reads any lane of a row of 16. The selectors are two SGPRs for the whole row, or a VGPR for each lane.
fn permute_rows(cx: &mut Context<'_>, call: Call<'_>) -> Result<Pieces> {
    let [old, operand, ref selectors @ .., fetches_inactive, bound_ctrl] = *call.operands else {
        return cx.wrong_operands();
    };
    let op_sel = permute_flags(cx, fetches_inactive, bound_ctrl)?;
    let [first, second] = match *selectors {
        [low, high] => [lane_selector(cx, low), lane_selector(cx, high)],
        [own] => [read::vgprs(cx, own), Opd::NONE],
        _ => return cx.wrong_operands(),
    };
    Ok(each_dword(cx, operand, |cx, src, index| {
        let old = read::piece(cx, old, index);
        emit_keeping(cx, Inst { op_sel, ..Inst::new(call.opcode(), Opd::NONE, &[src, first, second]) }, old)
    }))
}

/// These use the crossbar of LDS, but touch no memory.
fn through_crossbar(cx: &mut Context<'_>, op: Op, sources: &[Opd], offset: u16) -> Opd {
    let dst = cx.mir.vgpr(1);
    cx.mir.push(Inst::new(op, dst, sources).with(Payload::Offset(offset.into())).marked(Marks::INVARIANT));
    dst
}

/// Two registers exchange some of their lanes.
fn swap(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let [a, b, fetches_inactive, bound_ctrl] = call.fixed_operands(cx)?;
    let start = cx.mir.position();
    let [a, b] = [a, b].map(|operand| {
        let register = cx.mir.code.variable(Bank::Vector, 1);
        let piece = read::low(cx, operand);
        copy::fill(cx, register, &[piece]);
        register
    });
    // Both registers are read and written, so nothing may rename them in between.
    cx.mir.mark_from(start, Marks::GLUED);
    let mut swap = Inst::new(call.opcode(), a, &[b, Opd::NONE, Opd::NONE, a]).marked(Marks::CONVERGENT);
    swap.dst[1] = b;
    swap.op_sel = permute_flags(cx, fetches_inactive, bound_ctrl)?;
    cx.mir.push(swap);
    for (index, register) in [a, b].into_iter().enumerate() {
        if let Some(result) = cx.result(call.value, index) {
            cx.values.bind(result, register);
        }
    }
    Ok(())
}

/// A reduction of 32-bit integers, by a loop over the active lanes.
pub fn reduce(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let identity = match call.intrinsic {
        _ if call.ty != Type::I32 => return call.unsupported(cx),
        Intrinsic::WAVE_REDUCE_ADD | Intrinsic::WAVE_REDUCE_SUB => 0,
        Intrinsic::WAVE_REDUCE_OR | Intrinsic::WAVE_REDUCE_XOR | Intrinsic::WAVE_REDUCE_UMAX => 0,
        Intrinsic::WAVE_REDUCE_AND | Intrinsic::WAVE_REDUCE_UMIN => u32::MAX,
        Intrinsic::WAVE_REDUCE_MIN => i32::MAX as u32,
        Intrinsic::WAVE_REDUCE_MAX => i32::MIN as u32,
        _ => return call.unsupported(cx),
    };
    let operand = read::low(cx, call.operands[0]);
    let total = waterfall::reduce(cx, call.opcode(), identity, operand);
    cx.values.set(call.value, &[total]);
    Ok(())
}
