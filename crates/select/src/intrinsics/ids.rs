//! Intrinsics that read the dispatch: its pointers, and where a lane lies in its workgroup, cluster and grid.

use smallvec::smallvec;
use wavesmith_ir::{Convention, IntCond, Intrinsic};
use wavesmith_isa::op::*;
use wavesmith_isa::symbol::Hwreg;
use wavesmith_isa::{Feature, Operand};
use wavesmith_mir::{Opd, Payload};
use wavesmith_support::Result;

use crate::alu::{bits, choose};
use crate::context::{Context, Piece, Pieces, Src};
use crate::dispatch;
use crate::emit::salu;
use crate::intrinsic_call::Call;

/// With architected SGPRs, a field of this register is the wave's index in its workgroup.
const WAVE_INFO: Piece = Piece::Fixed(Operand::TTMP0 as u32 + 8);
const WAVE_ID_OFFSET: u32 = 25;
const WAVE_ID_BITS: u32 = 5;

/// It has a field of four bits for each [`ClusterField`].
const CLUSTER_SHAPE: Piece = Piece::Fixed(Operand::TTMP0 as u32 + 6);
const IB_STS2: u8 = 28;
/// Zero unless the dispatch has clusters. Only then is [`CLUSTER_SHAPE`] initialised.
const CLUSTER_SLOT: Hwreg = Hwreg { id: IB_STS2, offset: 6, size: 4 };
const FLAT_ID_IN_CLUSTER: Hwreg = Hwreg { id: IB_STS2, offset: 21, size: 4 };

/// What a workgroup knows of its place in its cluster. The numbers are axes.
#[derive(Clone, Copy)]
enum ClusterField {
    Id(usize),
    MaxId(usize),
    MaxFlatId,
}

pub fn of_dispatch(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let input = |cx: &Context<'_>, register: Option<Opd>| dispatch::input(cx, register).map(Piece::all);
    let pieces: Pieces = match call.intrinsic {
        Intrinsic::DISPATCH_PTR => input(cx, cx.registers.dispatch_ptr)?,
        Intrinsic::QUEUE_PTR => input(cx, cx.registers.queue_ptr)?,
        Intrinsic::DISPATCH_ID => input(cx, cx.registers.dispatch_id)?,
        Intrinsic::KERNARG_SEGMENT_PTR if cx.function.convention == Convention::Kernel => {
            input(cx, cx.registers.kernarg_ptr)?
        }
        // Outside a kernel it is null.
        Intrinsic::KERNARG_SEGMENT_PTR => smallvec![Piece::ZERO; 2],
        Intrinsic::IMPLICITARG_PTR => Piece::all(dispatch::hidden_arguments(cx)?),
        _ => smallvec![dispatch_number(cx, call)?],
    };
    cx.values.set(call.value, &pieces);
    Ok(())
}

fn dispatch_number(cx: &mut Context<'_>, call: Call<'_>) -> Result<Piece> {
    match call.intrinsic {
        Intrinsic::WORKGROUP_ID_X => workgroup_in_grid(cx, 0),
        Intrinsic::WORKGROUP_ID_Y => workgroup_in_grid(cx, 1),
        Intrinsic::WORKGROUP_ID_Z => workgroup_in_grid(cx, 2),
        Intrinsic::WORKITEM_ID_X => dispatch::workitem_id(cx, 0),
        Intrinsic::WORKITEM_ID_Y => dispatch::workitem_id(cx, 1),
        Intrinsic::WORKITEM_ID_Z => dispatch::workitem_id(cx, 2),
        Intrinsic::WAVEFRONTSIZE => Ok(Piece::Const(cx.target.wave_size())),
        Intrinsic::GROUPSTATICSIZE => Ok(Piece::Const(cx.layout.functions[cx.id.index()].lds_size)),
        Intrinsic::WAVE_ID if cx.has(Feature::ArchitectedSgprs) => {
            Ok(bits::field(cx, WAVE_INFO, WAVE_ID_OFFSET, WAVE_ID_BITS))
        }
        _ => call.unsupported(cx),
    }
}

pub fn of_cluster(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    let piece = match call.intrinsic {
        _ if !cx.has(Feature::Clusters) => return call.unsupported(cx),
        Intrinsic::CLUSTER_ID_X => dispatch::workgroup_id(cx, 0)?,
        Intrinsic::CLUSTER_ID_Y => dispatch::workgroup_id(cx, 1)?,
        Intrinsic::CLUSTER_ID_Z => dispatch::workgroup_id(cx, 2)?,
        Intrinsic::CLUSTER_WORKGROUP_ID_X => cluster_field(cx, ClusterField::Id(0)),
        Intrinsic::CLUSTER_WORKGROUP_ID_Y => cluster_field(cx, ClusterField::Id(1)),
        Intrinsic::CLUSTER_WORKGROUP_ID_Z => cluster_field(cx, ClusterField::Id(2)),
        Intrinsic::CLUSTER_WORKGROUP_MAX_ID_X => cluster_field(cx, ClusterField::MaxId(0)),
        Intrinsic::CLUSTER_WORKGROUP_MAX_ID_Y => cluster_field(cx, ClusterField::MaxId(1)),
        Intrinsic::CLUSTER_WORKGROUP_MAX_ID_Z => cluster_field(cx, ClusterField::MaxId(2)),
        Intrinsic::CLUSTER_WORKGROUP_MAX_FLAT_ID => cluster_field(cx, ClusterField::MaxFlatId),
        Intrinsic::CLUSTER_WORKGROUP_FLAT_ID => constant_register(cx, FLAT_ID_IN_CLUSTER),
        _ => return call.unsupported(cx),
    };
    cx.values.set(call.value, &[piece]);
    Ok(())
}

fn cluster_field(cx: &mut Context<'_>, field: ClusterField) -> Piece {
    const FIELD_BITS: u32 = 4;
    let index = match field {
        ClusterField::Id(axis) => axis,
        ClusterField::MaxId(axis) => 3 + axis,
        ClusterField::MaxFlatId => 6,
    };
    bits::field(cx, CLUSTER_SHAPE, FIELD_BITS * index as u32, FIELD_BITS)
}

/// Reads a field of a hardware register that never changes.
fn constant_register(cx: &mut Context<'_>, field: Hwreg) -> Piece {
    let bits = salu::emit(cx, S_GETREG_B32, &[]);
    cx.mir.last().payload = Payload::Immediate(field.pack());
    Piece::of(bits)
}

/// The workgroup's index in the whole grid.
fn workgroup_in_grid(cx: &mut Context<'_>, axis: usize) -> Result<Piece> {
    let id = dispatch::workgroup_id(cx, axis)?;
    if !cx.has(Feature::Clusters) {
        return Ok(id);
    }
    // If the dispatch has clusters, `id` is that of the cluster.
    let in_cluster = cluster_field(cx, ClusterField::Id(axis));
    let max_id = cluster_field(cx, ClusterField::MaxId(axis));
    let cluster_size = salu::emit(cx, S_ADD_I32, &[max_id.into(), 1.into()]);
    let first = salu::emit(cx, S_MUL_I32, &[id.into(), cluster_size.into()]);
    let clustered = Piece::of(salu::emit(cx, S_ADD_I32, &[first.into(), in_cluster.into()]));
    let slot = constant_register(cx, CLUSTER_SLOT);
    Ok(choose::by_comparison(cx, IntCond::Eq, 32, [slot.into(), Src::ZERO], &[id], &[clustered])[0])
}
