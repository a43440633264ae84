//! Loads by the scalar unit.

use wavesmith_ir::{self as ir, Intrinsic};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Op};
use wavesmith_mir::{Inst, Kind, Marks, Opd, Payload};

use crate::alu::{bits, wide};
use crate::analysis::scalar_loads;
use crate::context::{Context, Piece, Pieces};
use crate::emit::{copy, read, salu};
use crate::memory::{address, policy};

/// Loads `dwords` of unchanging memory from `base + register + offset`.
pub fn dwords(
    cx: &mut Context<'_>,
    base: Opd,
    mut register: Option<Piece>,
    mut offset: i32,
    dwords: u32,
) -> Pieces {
    let adds_both = cx.has(Feature::ScalarOffsetPlusRegister);
    let holds_offset = (adds_both || register.is_none())
        && cx.target.offset_range(S_LOAD_B32).contains(&(offset + 4 * dwords as i32));
    if !holds_offset && (offset != 0 || dwords > 1) {
        let constant = Piece::Const(std::mem::take(&mut offset) as u32);
        register = Some(register.map_or(constant, |register| add(cx, register, constant)));
    }
    let mut pieces = Pieces::new();
    while (pieces.len() as u32) < dwords {
        let op = match dwords - pieces.len() as u32 {
            16.. => S_LOAD_B512,
            8.. => S_LOAD_B256,
            4.. => S_LOAD_B128,
            3 if cx.supports(S_LOAD_B96) => S_LOAD_B96,
            2.. => S_LOAD_B64,
            _ => S_LOAD_B32,
        };
        let mut held = offset + 4 * pieces.len() as i32;
        let register = register.map_or(Opd::NONE, |mut register| {
            if held != 0 && !adds_both {
                register = add(cx, register, Piece::Const(std::mem::take(&mut held) as u32));
            }
            copy::to_sgprs(cx, &[register])
        });
        let dst = salu::new_destination(cx, op);
        cx.mir.push(make(op, dst, base, register, held).marked(Marks::INVARIANT));
        pieces.extend(Piece::all(dst));
    }
    pieces
}

fn add(cx: &mut Context<'_>, a: Piece, b: Piece) -> Piece {
    Piece::of(salu::emit(cx, S_ADD_I32, &[a.into(), b.into()]))
}

/// A scalar load from `base + register + offset`. It is not yet emitted.
pub fn make(op: Op, dst: Opd, base: Opd, register: Opd, offset: i32) -> Inst {
    Inst::new(op, dst, &[Opd::NONE, Opd::NONE, base, register]).with(Payload::Offset(offset))
}

/// Emits a `Load` that [may be scalar](scalar_loads::is_possible), if its address is in SGPRs and aligned.
pub fn try_load(cx: &mut Context<'_>, load: &ir::Inst, signed: bool) -> Option<Pieces> {
    let [pointer, lane_offset, _] = load.args;
    let access = load.access();
    let bytes = load.ty.bytes();
    let is_narrow = scalar_loads::has_narrow_instruction(load, cx.target);
    if !scalar_loads::is_dword_aligned(load) && !is_narrow
        || !read::is_scalar(cx, pointer)
        || lane_offset.is_some() && !read::is_scalar(cx, lane_offset)
    {
        return None;
    }

    // The hardware drops the low bits of each part of the address, not those of their sum.
    let align = if is_narrow { bytes } else { 4 };
    let parts_are_aligned = access.offset % align as i32 == 0
        && (lane_offset.is_none() || cx.body.facts(lane_offset).trailing_zeros() >= align.ilog2());
    let distance = if parts_are_aligned { access.offset.min(0) } else { access.offset };
    let mut base = address::moved_pointer(cx, pointer, distance);
    let mut offset = access.offset - distance;
    // The hidden arguments follow the others, so their own pointer is not needed.
    if let Some(arguments) = cx.registers.kernarg_ptr
        && cx.body[pointer].intrinsic() == Some(Intrinsic::IMPLICITARG_PTR)
        && distance == 0
    {
        base = Piece::pair(arguments);
        offset += cx.inputs.hidden_arguments_offset() as i32;
    }
    let mut register = None;
    if lane_offset.is_some() {
        let lane_offset = read::low(cx, lane_offset);
        if !parts_are_aligned {
            base = wide::add(cx, base, [lane_offset, Piece::ZERO]);
        } else if lane_offset != Piece::Undef {
            register = Some(lane_offset);
        }
    }
    let base = copy::to_sgprs(cx, &base);

    let start = cx.mir.position();
    let mut pieces = dwords(cx, base, register, offset, load.ty.dwords());
    let is_read_only = policy::marks(cx, load).contains(Marks::INVARIANT);
    for inst in cx.mir.code.insts[start..].iter_mut().filter(|inst| inst.kind == Kind::Smem) {
        inst.marks.set(Marks::INVARIANT, is_read_only);
        inst.alias = load.alias().into();
        if is_narrow {
            inst.op = narrow_op(bytes, signed);
        }
    }
    if bytes < 4 && !is_narrow {
        pieces[0] = bits::extended_field(cx, pieces[0], 0, 8 * bytes, signed);
    }
    Some(pieces)
}

fn narrow_op(bytes: u32, signed: bool) -> Op {
    match (bytes, signed) {
        (1, false) => S_LOAD_U8,
        (1, true) => S_LOAD_I8,
        (_, false) => S_LOAD_U16,
        (_, true) => S_LOAD_I16,
    }
}
