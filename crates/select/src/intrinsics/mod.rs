//! Target intrinsics. Each row of the intrinsic table names a family, and each family has a function.

mod arithmetic;
mod ballot;
mod barrier;
mod buffer;
mod constant_buffer;
mod cross_lane;
mod data_share;
mod division;
mod ids;
mod loads;
mod matrix;
mod pointer;
mod selectors;
mod strict_mode;
mod structured;
mod transfer;
mod wave;

use smallvec::smallvec;
use wavesmith_ir::{self as ir, Family, Type, Value};
use wavesmith_isa::Form;
use wavesmith_mir::Inst;
use wavesmith_support::Result;

use crate::context::{Context, Piece, Pieces};
use crate::graphics::{export, image, interpolation, pixel, ray, shader};
use crate::intrinsic_call::Call;

pub fn select(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) -> Result<()> {
    let intrinsic = inst.intrinsic().expect("the instruction calls an intrinsic");
    let call = Call { intrinsic, value, ty: inst.ty, operands: cx.body.operands(inst) };
    if separates_accesses(intrinsic.family()) {
        cx.accesses.note_write(value);
    }
    let start = cx.mir.position();
    by_family(cx, call)?;
    // Most families leave it to this check to refuse what the chip lacks.
    if !cx.mir.code.insts[start..].iter().all(|inst| exists(cx, inst)) {
        return call.unsupported(cx);
    }
    Ok(())
}

fn by_family(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    match call.intrinsic.family() {
        Family::Alu => arithmetic::plain(cx, call, call.opcode()),
        Family::OverloadedAlu => arithmetic::overloaded(cx, call),
        Family::Dot => arithmetic::dot(cx, call),
        Family::PartConversion => arithmetic::convert_part(cx, call),
        Family::AluWithSelectors | Family::ScaledConversion => selectors::select(cx, call, call.opcode()),
        Family::Division => division::select(cx, call),
        Family::MaskArithmetic => ballot::mask_arithmetic(cx, call),
        Family::Matrix => matrix::select(cx, call),

        Family::CrossLane => cross_lane::select(cx, call),
        Family::Ballot => ballot::select(cx, call),
        Family::Reduction => cross_lane::reduce(cx, call),
        Family::Mode => strict_mode::select(cx, call),
        Family::StructuredControl => structured::select(cx, call),

        Family::Dispatch => ids::of_dispatch(cx, call),
        Family::Cluster => ids::of_cluster(cx, call),
        Family::Stack => pointer::stack_pointer(cx, call),
        Family::Pointer => pointer::select(cx, call),

        Family::Buffer(addressing, access) => buffer::select(cx, call, addressing, access),
        Family::ConstantBufferLoad => constant_buffer::select(cx, call),
        Family::Load => loads::select(cx, call),
        Family::Cooperative => loads::cooperative(cx, call),
        Family::LoadToLds => transfer::load_to_lds(cx, call),
        Family::Transfer => transfer::select(cx, call),
        Family::DataShare => data_share::select(cx, call),
        Family::CacheControl => wave::control_cache(cx, call),

        Family::Barrier => barrier::select(cx, call),
        Family::ScalarImmediate => wave::with_immediate(cx, call),
        Family::WaveControl => wave::control(cx, call),
        Family::WaveState => wave::read_state(cx, call),
        Family::Hint => wave::hint(cx, call),
        Family::Undefined => undefined(cx, call),

        Family::Image => image::select(cx, call),
        Family::Ray => ray::select(cx, call),
        Family::Export => export::select(cx, call),
        Family::Interpolation => interpolation::select(cx, call),
        Family::Pixel => pixel::select(cx, call),
        Family::Shader => shader::select(cx, call),

        Family::Unselected => call.unsupported(cx),
    }
}

/// Whether no memory access after a call may merge with one before it. That is on the safe side: not all of these
/// write memory. The other families note for themselves which of their intrinsics do.
fn separates_accesses(family: Family) -> bool {
    use Family::*;
    matches!(
        family,
        AluWithSelectors
            | ScaledConversion
            | MaskArithmetic
            | Pointer
            | Cooperative
            | LoadToLds
            | Transfer
            | DataShare
            | CacheControl
            | Barrier
            | ScalarImmediate
            | WaveControl
            | WaveState
            | Hint
            | Export
    )
}

fn exists(cx: &Context<'_>, inst: &Inst) -> bool {
    !inst.kind.is_real()
        || cx.supports(inst.op) && (inst.form == Form::Native || cx.target.has_form(inst.op, inst.form))
}

fn undefined(cx: &mut Context<'_>, call: Call<'_>) -> Result<()> {
    if call.ty == Type::I1 {
        return call.unsupported(cx);
    }
    let pieces: Pieces = smallvec![Piece::Undef; call.ty.dwords() as usize];
    cx.values.set(call.value, &pieces);
    Ok(())
}
