//! How a shader starts and ends.
//!
//! Its inputs lie where [`wavesmith_mir::stage`] says. If it returns values, it leaves them in registers and runs off
//! its end, into code that the driver appends.

use wavesmith_ir::{Block, Intrinsic, Value};
use wavesmith_isa::Operand;
use wavesmith_isa::op::*;
use wavesmith_mir::stage::result_bank;
use wavesmith_mir::{Bank, Inst, Kind, Marks, Opd, abi};
use wavesmith_support::Result;

use crate::alu::bits;
use crate::analysis::modes;
use crate::analysis::modes::Mode;
use crate::calls::fixed::Receiver;
use crate::calls::{fixed, passing};
use crate::context::{Context, Piece, Pieces};
use crate::control::live_lanes;
use crate::emit::{copy, salu, window};

const LONGEST_TUPLE: u32 = 32;
/// The bits of an input that count the lanes to start.
const LANE_COUNT_BITS: u32 = 7;

/// An argument that is used, and the copies of its registers.
struct Argument {
    value: Value,
    dwords: Pieces,
}

pub fn enter(cx: &mut Context<'_>) -> Result<()> {
    let stage = &cx.inputs.stage;
    let mut receiver = Receiver::default();
    if stage.has_buffer_pointer {
        cx.registers.buffer_ptr = Some(receiver.receive(cx, Operand::sgpr(0, 2)));
    }
    let mut arguments = Vec::new();
    for (value, &registers) in cx.body.params(Block(0)).zip(&stage.params) {
        if cx.is_used(value) {
            let mut dwords = Pieces::new();
            for first in (0..registers.len()).step_by(LONGEST_TUPLE as usize) {
                let part = registers.part(first, (registers.len() - first).min(LONGEST_TUPLE));
                dwords.extend(Piece::all(receiver.receive(cx, part.operand())));
            }
            arguments.push(Argument { value, dwords });
        }
    }

    // The scalar copies come first, since a spill may need one of their registers.
    let (scalar_copies, vector_copies): (Vec<Inst>, _) =
        receiver.copies.into_iter().partition(|copy| cx.mir.code.bank(copy.dst[0]) == Bank::Scalar);
    cx.mir.extend(scalar_copies);
    initialise_exec(cx, &arguments)?;
    live_lanes::start(cx);
    for copy in vector_copies {
        let owner = arguments.iter().find(|argument| argument.dwords.contains(&Piece::of(copy.dst[0])));
        window::switch_to(cx, owner.map_or(Mode::Exact, |argument| cx.modes.of(argument.value)));
        cx.mir.push(copy);
    }
    for Argument { value, dwords } in arguments {
        window::switch_to(cx, cx.modes.of(value));
        passing::from_dwords(cx, value, &dwords);
    }
    declare_results(cx);
    Ok(())
}

fn declare_results(cx: &mut Context<'_>) {
    for &ty in &cx.function.results {
        let bank = result_bank(ty);
        for _ in 0..abi::passed_dwords(ty, cx.target) {
            let variable = cx.mir.code.variable(bank, 1);
            if bank == Bank::Scalar {
                // The wave may skip every return.
                cx.mir.push(Inst::pseudo(Kind::Def, variable, &[]));
            }
            cx.registers.results.push(variable);
            cx.registers.is_result_defined.push(false);
        }
    }
}

/// Carries out the entry block's `init.exec` and its kin, which come before all else wherever they stand.
fn initialise_exec(cx: &mut Context<'_>, arguments: &[Argument]) -> Result<()> {
    let ops = cx.lane_ops;
    for value in cx.body.values(Block(0)) {
        let inst = &cx.body[value];
        cx.mir.loc = inst.loc;
        let lanes = match (inst.intrinsic(), cx.body.operands(inst)) {
            (Some(Intrinsic::INIT_EXEC), &[mask]) => {
                let mask = cx.immediate(mask)?;
                let halves = [mask as u32, (mask >> 32) as u32].map(Piece::Const);
                copy::to_sgprs(cx, &halves[..cx.mask_len() as usize])
            }
            (Some(Intrinsic::INIT_EXEC_FROM_INPUT), &[input, offset]) => {
                let input = match arguments.iter().find(|argument| argument.value == input) {
                    Some(argument) if cx.is_scalar_piece(argument.dwords[0]) => argument.dwords[0],
                    _ => return cx.unsupported("a count of lanes that is not an `inreg` argument"),
                };
                let count = bits::field(cx, input, cx.immediate(offset)? as u32 % 32, LANE_COUNT_BITS);
                first_lanes(cx, count)
            }
            (Some(Intrinsic::INIT_WHOLE_WAVE), []) => {
                let were_active = cx.mir.sgpr(cx.mask_len());
                cx.mir.push_pinned(Inst::new(ops.or_save, were_active, &[Opd::int(-1)]));
                cx.values.bind(value, were_active);
                continue;
            }
            _ => continue,
        };
        cx.mir.push_pinned(Inst::new(ops.mov, ops.exec, &[lanes]));
    }
    Ok(())
}

/// The mask of the first `count` lanes.
fn first_lanes(cx: &mut Context<'_>, count: Piece) -> Opd {
    let wave_size = cx.target.wave_size();
    let some = salu::emit(cx, if wave_size == 64 { S_BFM_B64 } else { S_BFM_B32 }, &[count.into(), 0.into()]);
    // The instruction's width wraps around at the size of the wave.
    let is_partial = salu::make(cx, S_CMP_LT_U32, Opd::NONE, &[count.into(), wave_size.into()]);
    let lanes = cx.mir.sgpr(cx.mask_len());
    cx.mir.push_glued(&[is_partial, Inst::new(cx.lane_ops.select, lanes, &[some, Opd::int(-1)])]);
    lanes
}

/// Writes the values of a return to the variables of the results.
pub fn pass_results(cx: &mut Context<'_>, results: &[Value]) {
    for (index, piece) in passing::all_to_dwords(cx, results).into_iter().enumerate() {
        copy::fill(cx, cx.registers.results[index], &[piece]);
        cx.registers.is_result_defined[index] |= piece != Piece::Undef;
    }
}

/// Ends a shader that has results.
pub fn leave(cx: &mut Context<'_>) {
    let ops = cx.lane_ops;
    let live = cx.lanes.live;
    let keeps_helpers = modes::returns_whole_quads(cx.function);
    if cx.lanes.may_end_apart || cx.lanes.has_helpers {
        cx.mir.push_pinned(Inst::new(if keeps_helpers { ops.quads } else { ops.mov }, ops.exec, &[live]));
    }
    let mut registers = Vec::new();
    // The scalar copies come last, since a reload may need one of their registers.
    for bank in [Bank::Vector, Bank::Scalar] {
        let mut next_code = bank.first_code();
        for (&result, &is_defined) in cx.registers.results.iter().zip(&cx.registers.is_result_defined) {
            if cx.mir.code.bank(result) != bank {
                continue;
            }
            if is_defined {
                let register = cx.mir.code.fixed_tuple(Operand::new(next_code, 1));
                cx.mir.push(Inst::copy(register, result).marked(Marks::PINNED));
                registers.push(register);
            }
            next_code += 1;
        }
    }
    if keeps_helpers {
        cx.mir.push_pinned(Inst::new(ops.mov, ops.exec, &[live]));
    }
    cx.mir.extend(fixed::uses_of(&registers));
    cx.mir.push_pinned(Inst::pseudo(Kind::Return, Opd::NONE, &[]));
}
