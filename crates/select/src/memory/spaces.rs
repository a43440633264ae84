//! Casts between address spaces, and tests of where a flat pointer leads.
//!
//! LDS and private memory are *segments*. Each appears among the flat addresses in an *aperture* of 4 GiB.

use smallvec::smallvec;
use wavesmith_ir::{IntCond, Opcode, Space, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::wait::Depctr;
use wavesmith_isa::{Feature, Operand};
use wavesmith_mir::{Inst, Opd};
use wavesmith_support::Result;

use crate::alu::{bits, choose, compare, wide};
use crate::context::{Context, Pair, Piece, Pieces, Src};
use crate::dispatch;
use crate::emit::{read, salu, valu};
use crate::memory::{address, scalar_load};

/// With [`Feature::GloballyAddressableScratch`], these are bits of a flat address's high half: where the lane's
/// number starts, and where the aperture's does.
const LANE_SHIFT: u32 = 20;
const APERTURE_SHIFT: u32 = 26;

/// Where chips with no aperture registers find the apertures: in the hidden arguments, or in code object
/// version 4 in the queue.
const PRIVATE_BASE_ARGUMENT: i32 = 192;
const SHARED_BASE_ARGUMENT: i32 = 196;
const SHARED_BASE_IN_QUEUE: i32 = 0x40;
const PRIVATE_BASE_IN_QUEUE: i32 = 0x44;

fn is_segment(space: Space) -> bool {
    matches!(space, Space::LOCAL | Space::PRIVATE)
}

/// Whether a flat address of this segment says which lane's memory it means.
fn names_lanes(cx: &Context<'_>, space: Space) -> bool {
    space == Space::PRIVATE && cx.has(Feature::GloballyAddressableScratch)
}

/// The flat address of the wave's private memory, where such addresses name lanes.
fn scratch_base(cx: &mut Context<'_>) -> Pair {
    // The register shares a path with s102 and s103, whose writes have to land first.
    let no_wait = Depctr::none(cx.target);
    let scalar_writes = Depctr::VaSdst.set(Depctr::SaSdst.set(no_wait, 0), 0);
    let base = cx.mir.sgpr(2);
    cx.mir.push_glued(&[
        Inst::control(S_WAITCNT_DEPCTR, scalar_writes),
        Inst::new(S_MOV_B64, base, &[Opd::physical(Operand::FLAT_SCRATCH_BASE_LO, 2)]),
    ]);
    Piece::pair(base)
}

/// The high half of the flat addresses of a segment.
fn aperture(cx: &mut Context<'_>, space: Space) -> Result<Piece> {
    let is_lds = space == Space::LOCAL;
    if cx.has(Feature::ApertureRegs) {
        // Only a 64-bit read gives the register's true value.
        let register = Opd::physical(if is_lds { Operand::SHARED_BASE } else { Operand::PRIVATE_BASE }, 2);
        let [_, high] = Piece::pair(salu::emit(cx, S_MOV_B64, &[register.into()]));
        return Ok(high);
    }
    let pieces = if cx.module.code_object_version == Some(4) {
        let queue = dispatch::input(cx, cx.registers.queue_ptr)?;
        scalar_load::dwords(
            cx,
            queue,
            None,
            if is_lds { SHARED_BASE_IN_QUEUE } else { PRIVATE_BASE_IN_QUEUE },
            1,
        )
    } else {
        let hidden = dispatch::hidden_arguments(cx)?;
        scalar_load::dwords(
            cx,
            hidden,
            None,
            if is_lds { SHARED_BASE_ARGUMENT } else { PRIVATE_BASE_ARGUMENT },
            1,
        )
    };
    Ok(pieces[0])
}

/// The lanes in which a flat pointer leads into a segment.
pub fn points_into(cx: &mut Context<'_>, pointer: Value, space: Space) -> Result<Opd> {
    let high = read::piece(cx, pointer, 1);
    if names_lanes(cx, space) {
        let [_, base] = scratch_base(cx);
        let difference = bits::xor(cx, high, base);
        return Ok(compare::integers(
            cx,
            IntCond::Ult,
            32,
            [difference.into(), (1 << APERTURE_SHIFT).into()],
        ));
    }
    let aperture = aperture(cx, space)?;
    Ok(compare::integers(cx, IntCond::Eq, 32, [aperture.into(), high.into()]))
}

fn segment_to_flat(cx: &mut Context<'_>, offset: Piece, space: Space) -> Result<Pair> {
    if !names_lanes(cx, space) {
        return Ok([offset, aperture(cx, space)?]);
    }
    let lane = Piece::of(valu::emit(cx, V_MBCNT_LO_U32_B32, &[u32::MAX.into(), 0.into()]));
    let within_wave = [offset, bits::shl(cx, lane, LANE_SHIFT)];
    let base = scratch_base(cx);
    Ok(wide::add(cx, within_wave, base))
}

fn flat_to_segment(cx: &mut Context<'_>, low: Piece, space: Space) -> Piece {
    if !names_lanes(cx, space) {
        return low;
    }
    let [base, _] = scratch_base(cx);
    bits::on_either_unit(cx, S_SUB_I32, V_SUB_NC_U32, [low, base])
}

pub fn cast(cx: &mut Context<'_>, value: Value, pointer: Value, is_never_null: bool) -> Result<()> {
    let from = cx.ty(pointer).space();
    let to = cx.ty(value).space();
    let low = read::low(cx, pointer);
    let mut cast: Pieces = match (from.pointer_bits(), to.pointer_bits()) {
        (64, 64) => read::pieces(cx, pointer),
        (64, 32) if to == Space::CONSTANT32 => smallvec![low],
        (32, 64) if from == Space::CONSTANT32 => smallvec![low, address::constant32_high_half(cx)],
        (64, 32) if from == Space::FLAT && is_segment(to) => smallvec![flat_to_segment(cx, low, to)],
        (32, 64) if to == Space::FLAT && is_segment(from) => {
            Pieces::from_slice(&segment_to_flat(cx, low, from)?)
        }
        _ => return cx.unsupported(format_args!("a cast from address space {} to {}", from.0, to.0)),
    };
    // A segment's null pointer is all ones, and the flat one is zero.
    let may_be_null = !is_never_null && !matches!(cx.body[pointer].op, Opcode::Alloca | Opcode::GlobalAddr);
    if may_be_null && (is_segment(from) || is_segment(to)) {
        let null: &[Piece] = if is_segment(to) { &[Piece::ONES] } else { &[Piece::ZERO; 2] };
        let sources = [read::src(cx, pointer), Src::constant(from.null())];
        cast = choose::by_comparison(cx, IntCond::Ne, from.pointer_bits(), sources, &cast, null);
    }
    cx.values.set(value, &cast);
    Ok(())
}
