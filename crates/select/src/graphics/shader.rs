//! Intrinsics that start a shader, chain to the next, or read one of its special inputs.

use wavesmith_ir::{Block, Convention, Intrinsic, Opcode};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Operand};
use wavesmith_mir::stage::most_chain_registers;
use wavesmith_mir::symbol::Named;
use wavesmith_mir::{Inst, Kind, Marks, Opd, Payload, abi};
use wavesmith_support::Result;

use crate::calls::fixed::Passed;
use crate::calls::{fixed, passing};
use crate::context::{Context, Piece};
use crate::emit::read;
use crate::intrinsic_call::Call;

/// Where a chain call's target and its lanes wait while registers are restored. No argument gets this far.
const CHAIN_TARGET_SGPR: u16 = 100;
const CHAIN_LANES_SGPR: u16 = 102;
/// The `s_wait_event` that waits until the wave may export: gfx11 does if bit 0 is clear, and gfx12 if bit 1 is set.
const EXPORT_READY: u16 = 0b10;

pub fn select(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    match call.intrinsic {
        Intrinsic::CS_CHAIN => chain(cx, call)?,
        // The shader's entry has carried these out.
        Intrinsic::INIT_EXEC | Intrinsic::INIT_EXEC_FROM_INPUT | Intrinsic::INIT_WHOLE_WAVE => {
            if cx.block != Block(0) || !cx.function.convention.is_shader() {
                return cx.unsupported("setting `exec` outside the entry block of a shader");
            }
        }
        Intrinsic::IMPLICIT_BUFFER_PTR => {
            let Some(pointer) = cx.registers.buffer_ptr else {
                return cx.unsupported("the implicit buffer outside a shader for the `mesa3d` triple");
            };
            cx.values.bind(call.value, pointer);
        }
        Intrinsic::POPS_EXITING_WAVE_ID if cx.inputs.stage.has_pops_register => {
            let id = cx.mir.sgpr(1);
            cx.mir.push_pinned(Inst::new(S_MOV_B32, id, &[Opd::physical(Operand::POPS_EXITING_WAVE_ID, 1)]));
            cx.values.bind(call.value, id);
        }
        Intrinsic::RELOC_CONSTANT => {
            let [symbol] = call.fixed_operands(cx)?.map(|symbol| cx.body[symbol]);
            if symbol.op != Opcode::GlobalAddr {
                return cx.wrong_operands();
            }
            let dst = cx.mir.sgpr(1);
            cx.mir.push(Inst::pseudo(Kind::Address, dst, &[]).with(Named::Global(symbol.global()).into()));
            cx.values.bind(call.value, dst);
        }
        Intrinsic::S_WAIT_EVENT_EXPORT_READY => {
            cx.mir.push_pinned(Inst::control(call.opcode(), EXPORT_READY))
        }
        _ => return call.unsupported(cx),
    }
    Ok(())
}

/// `cs.chain`, with which a compute shader or a chain function jumps to a chain function for good. The operands are
/// the callee, its lanes, how many arguments are `inreg`, the arguments, and flags.
fn chain(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let [callee, lanes, inreg_count, ref arguments @ .., flags] = *call.operands else {
        return cx.wrong_operands();
    };
    let Some((scalars, vectors)) = arguments.split_at_checked(cx.immediate(inreg_count)? as usize) else {
        return cx.wrong_operands();
    };
    if cx.ty(callee).bits() != 64 || cx.ty(lanes).bits() != cx.target.wave_size() {
        return cx.wrong_operands();
    }
    let convention = cx.function.convention;
    if convention != Convention::Cs && !convention.is_chain() || !cx.has(Feature::ChainFunctions) {
        return cx.unsupported("a chain call from this kind of function");
    }
    if cx.immediate(flags)? != 0 || !cx.plan().is_alone {
        return cx.unsupported("a chain call with flags, or while other lanes wait,");
    }
    let scalars = passing::all_to_dwords(cx, scalars);
    let vectors = passing::all_to_dwords(cx, vectors);
    let [most_sgprs, most_vgprs] = most_chain_registers(cx.target);
    if scalars.len() as u32 > most_sgprs
        || u32::from(abi::FIRST_CHAIN_VGPR) + vectors.len() as u32 > most_vgprs
    {
        return cx.unsupported("a chain call with more arguments than registers");
    }

    let mut passed = Vec::new();
    passed.extend(
        (abi::FIRST_CHAIN_VGPR..)
            .zip(&vectors)
            .map(|(vgpr, &piece)| Passed::new(Operand::vgpr(vgpr, 1), &[piece])),
    );
    passed.extend((0..).zip(&scalars).map(|(sgpr, &piece)| Passed::new(Operand::sgpr(sgpr, 1), &[piece])));
    if cx.inputs.has_private_buffer {
        passed.push(Passed::new(abi::CHAIN_BUFFER.operand(), &Piece::all_fixed(cx.inputs.private_buffer())));
    }
    passed.push(Passed::new(Operand::sgpr(CHAIN_LANES_SGPR, cx.target.mask_len()), &read::pieces(cx, lanes)));
    passed.push(Passed::new(Operand::sgpr(CHAIN_TARGET_SGPR, 2), &read::pieces(cx, callee)));

    let start = cx.mir.position();
    let registers = fixed::fill(cx, &passed);
    let [ref arguments @ .., lanes, target] = registers[..] else {
        unreachable!("both have just been added")
    };
    let jump = Inst::pseudo(Kind::Return, Opd::NONE, &[target, lanes])
        .with(Payload::ChainArguments(vectors.len() as u16));
    let run: Vec<Inst> = fixed::uses_of(arguments).chain([jump.marked(Marks::EFFECT)]).collect();
    cx.mir.push_glued(&run);
    cx.mir.mark_from(start, Marks::PINNED);
    Ok(())
}
