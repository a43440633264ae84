//! Rewrites allocated code into instructions that the hardware has.
//!
//! Units become their registers. Copies, tied operands, spills, calls and returns become real instructions,
//! with the prologue and the epilogue of the frame around them. Each instruction gets its shortest
//! encoding. No instruction is glued afterwards.

mod frame;
mod indexed;
mod moves;
pub mod scratch;
mod shorten;

use wavesmith_ir::Function;
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Operand, OperandType, Target};

use self::frame::FramePlan;
use self::moves::copy;
pub use self::shorten::shorten;
use crate::registers::Usage;
use wavesmith_mir::inputs::Inputs;
use wavesmith_mir::{AsmOperand, Code, Inst, Kind, Marks, Opd, Payload, stamp};

/// Returns the registers in use, or nothing if the frame is too large to address.
pub fn lower(
    code: &mut Code,
    registers: &[u16],
    function: &Function,
    inputs: &Inputs,
    target: &Target,
) -> Option<Usage> {
    let frame = FramePlan::new(code, registers, function, inputs, target)?;
    let mut usage = Usage::of(registers);
    code.stream(|code, block, insts, out| {
        if block == 0 {
            frame.prologue(out);
            stamp(out, insts.first().map_or(function.loc, |first| first.loc));
            usage.add_all(out);
        }
        for inst in insts {
            let first = out.len();
            inst.copy_to(out);
            let inst = &mut out[first];
            inst.marks.remove(Marks::GLUED);
            inst.change_operands(
                #[inline(always)]
                |opd| {
                    if opd.is_virtual() {
                        *opd = Opd::physical(registers[opd.first()], opd.len());
                    } else if opd.is_register() {
                        usage.add(*opd);
                    }
                },
            );
            if is_one_instruction(inst) {
                shorten(inst, target);
                continue;
            }
            let inst = *inst;
            out.truncate(first);
            if inst.kind == Kind::Copy && inst.dst[0] == inst.src[0] {
                continue;
            }
            expand(inst, code, &frame, target, out);
            stamp(&mut out[first..], inst.loc);
            usage.add_all(&out[first..]);
        }
    });
    Some(usage)
}

/// Whether it needs nothing but its registers and an encoding.
#[inline]
fn is_one_instruction(inst: &Inst) -> bool {
    let is_special_valu = || inst.op == V_MOV_B64 || inst.op.dst_type(0) == OperandType::PackedF32;
    inst.kind.is_real() && inst.tied_slot() == 0 && !(inst.kind == Kind::Valu && is_special_valu())
}

#[inline]
fn expand(mut inst: Inst, code: &mut Code, frame: &FramePlan<'_>, target: &Target, out: &mut Vec<Inst>) {
    let tied = inst.tied_slot();
    if tied != 0 {
        copy(inst.dst[0], inst.src[tied], frame.staging, target, out);
        // A load keeps half of its destination without having to wait for it.
        let is_partial_load = inst.kind.is_memory() && !inst.has(Marks::EFFECT);
        inst.src[tied] = if is_partial_load { Opd::NONE } else { inst.dst[0] };
    }
    match inst.kind {
        Kind::Copy => copy(inst.dst[0], inst.src[0], frame.staging, target, out),
        Kind::Def if inst.src[0].is_none() && !inst.has(Marks::EFFECT) => {}
        Kind::Hint => {}
        Kind::ReadIndexed | Kind::WriteIndexed => indexed::expand(&inst, target, out),
        // No one instruction writes a constant to two AGPRs.
        Kind::Valu if inst.op == V_MOV_B64 && !inst.dst[0].is_vgpr() => {
            let low = Opd::physical(inst.src[0].code(), 1);
            let high = if low.code() > Opd::int(*Opd::INLINE_INTEGERS.end()).code() {
                Opd::int(-1)
            } else {
                Opd::ZERO
            };
            let write = |(half, source)| Inst::new(V_ACCVGPR_WRITE_B32, inst.dst[0].part(half, 1), &[source]);
            out.extend([(0, low), (1, high)].map(write));
        }
        Kind::Use => {
            // The statement that an operand belongs to is the first that still has a unit in its place.
            if let Payload::AsmOperand(index) = inst.payload {
                let is_open = |operand: &&mut AsmOperand| matches!(operand, AsmOperand::Register(opd) if opd.is_virtual());
                let operand = code
                    .asm
                    .iter_mut()
                    .find_map(|call| call.operands.get_mut(index as usize).filter(is_open));
                *operand.expect("the statement has this operand") = AsmOperand::Register(inst.src[0]);
            }
            out.push(inst);
        }
        Kind::SpillLanes | Kind::ReloadLanes | Kind::Spill | Kind::Reload => frame.spill(&inst, out),
        Kind::Call => out.push(Inst {
            op: S_SWAPPC_B64,
            dst: [wavesmith_mir::abi::RETURN_ADDRESS.into(), Opd::NONE],
            ..inst
        }),
        Kind::Return if inst.src[1].is_some() => {
            let Payload::ChainArguments(arguments) = inst.payload else {
                unreachable!("only a chain passes lanes")
            };
            frame.before_chain_call(arguments, out);
            copy(Opd::physical(Operand::EXEC_LO, inst.src[1].len()), inst.src[1], Opd::NONE, target, out);
            out.push(Inst {
                op: S_SETPC_B64,
                ..Inst::pseudo(Kind::Return, Opd::NONE, &inst.src[..1]).marked(inst.marks)
            });
        }
        Kind::Return if inst.src[0].is_some() => {
            frame.epilogue(out);
            out.push(Inst { op: S_SETPC_B64, ..inst });
        }
        Kind::Valu if inst.op.dst_type(0) == OperandType::PackedF32 => {
            out.push(avoid_high_broadcast(widen_lone_sources(inst), target))
        }
        _ => {
            shorten(&mut inst, target);
            out.push(inst);
        }
    }
}

/// On gfx950, `v_pk_fma_f32` with `op_sel:[0,1,0]` sometimes loses its low lane (ROCm/rocMLIR#2459).
/// Exchanging the factors gives another form.
fn avoid_high_broadcast(mut inst: Inst, target: &Target) -> Inst {
    if inst.op == V_PK_FMA_F32 && inst.op_sel == 0b010 && target.has(Feature::PackedFmaHighBroadcastBug) {
        inst.src.swap(0, 1);
        for bits in [&mut inst.op_sel, &mut inst.op_sel_hi, &mut inst.neg, &mut inst.abs] {
            *bits = *bits & !0b11 | (*bits & 1) << 1 | *bits >> 1 & 1;
        }
    }
    inst
}

/// A packed `f32` instruction reads a lone register as one half of the aligned pair around it.
fn widen_lone_sources(mut inst: Inst) -> Inst {
    for slot in 0..3 {
        let opd = inst.src[slot];
        if opd.is_register() && opd.len() == 1 && inst.op.src_type(slot) == OperandType::PackedF32 {
            let high = (opd.code() as u8 & 1) << slot;
            inst.src[slot] = Opd::physical(opd.code() & !1, 2);
            inst.op_sel |= high;
            inst.op_sel_hi |= high;
        }
    }
    inst
}
