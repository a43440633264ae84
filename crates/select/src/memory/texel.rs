//! The data of image and formatted buffer instructions: up to four components, and perhaps a status.

use smallvec::smallvec;
use wavesmith_ir::{Body, Opcode, Type, Value};
use wavesmith_isa::Feature;
use wavesmith_mir::{Bank, Inst, Marks, Opd};
use wavesmith_support::Result;

use crate::alu::bits;
use crate::context::{Context, Piece, Pieces};
use crate::emit::{copy, read};
use crate::intrinsic_call::Call;

/// What a load gives, and the values that take it. Either value may be unused.
pub struct Texel {
    pub ty: Type,
    data: Option<Value>,
    status: Option<Value>,
    pub has_status: bool,
}

/// The results of a load. An intrinsic that reports a status has two.
pub fn of(cx: &Context<'_>, call: Call<'_>) -> Texel {
    if call.ty != Type::VOID {
        return Texel { ty: call.ty, data: Some(call.value), status: None, has_status: false };
    }
    let data = cx.result(call.value, 0);
    let status = cx.result(call.value, 1);
    Texel { ty: data.map_or(Type::F32, |data| cx.ty(data)), data, status, has_status: true }
}

/// Whether the components of a texel of this type have 16 bits.
pub fn is_d16(cx: &Context<'_>, ty: Type) -> Result<bool> {
    match ty.element_bits() {
        32 if ty.lanes() <= 4 => Ok(false),
        16 if ty.lanes() <= 4 && cx.has(Feature::D16Texels) => Ok(true),
        _ => cx.unsupported(format_args!("a texel of type {ty}")),
    }
}

/// The registers that hold this many components.
pub fn dwords(cx: &Context<'_>, components: u32, is_d16: bool) -> u32 {
    if is_d16 && !cx.has(Feature::UnpackedD16) { components.div_ceil(2) } else { components }
}

/// The registers from which the first `components` of `data` are stored.
pub fn to_store(cx: &mut Context<'_>, data: Value, components: u32, is_d16: bool) -> Opd {
    let mut pieces = read::pieces(cx, data);
    if is_d16 && cx.has(Feature::UnpackedD16) {
        pieces = (0..cx.ty(data).lanes())
            .map(|index| bits::lshr(cx, pieces[index as usize / 2], index % 2 * 16))
            .collect();
    }
    pieces.resize(dwords(cx, components, is_d16) as usize, Piece::Undef);
    copy::to_vgprs(cx, &pieces)
}

/// Gives `load` its destination, with room for `dwords` of data.
pub fn add_destination(cx: &mut Context<'_>, load: &mut Inst, dwords: u32, has_status: bool) {
    let len = dwords + u32::from(has_status);
    load.dst[0] = cx.mir.vgpr(len);
    if has_status {
        // The hardware writes a status only on failure and data only on success, so all of it starts as zero.
        let zeros: Pieces = smallvec![Piece::ZERO; len as usize];
        load.src[1] = copy::fresh(cx, &zeros, Bank::Vector);
        load.marks |= Marks::TIED_1;
    }
}

/// Takes the status, if there is one, and returns the pieces of the data.
fn take_status(cx: &mut Context<'_>, texel: &Texel, dst: Opd) -> Pieces {
    let mut pieces = Piece::all(dst);
    if texel.has_status {
        let status = pieces.pop().expect("the status has a register");
        if let Some(value) = texel.status {
            cx.values.set(value, &[status]);
        }
    }
    pieces
}

/// Gives the results their pieces, after a load that converts nothing.
pub fn bind_raw(cx: &mut Context<'_>, texel: &Texel, dst: Opd) {
    let pieces = take_status(cx, texel, dst);
    if let Some(data) = texel.data {
        cx.values.set(data, &pieces);
    }
}

/// Gives the results their pieces. `loaded` has a bit for each component that `dst` holds.
pub fn bind(cx: &mut Context<'_>, texel: &Texel, dst: Opd, loaded: u32) {
    let mut registers = take_status(cx, texel, dst).into_iter();
    let mut pieces: Pieces = smallvec![Piece::Undef; 4];
    for component in (0..4).filter(|component| loaded >> component & 1 != 0) {
        pieces[component] = registers.next().unwrap_or(Piece::Undef);
    }
    if texel.ty.is_vector() && texel.ty.element_bits() == 16 && cx.has(Feature::UnpackedD16) {
        pieces = pieces.chunks(2).map(|pair| bits::join_halves(cx, pair[0], pair[1])).collect();
    }
    if let Some(data) = texel.data {
        cx.values.set(data, &pieces[..texel.ty.dwords() as usize]);
    }
}

/// A bit for each component that anything reads.
pub fn used_components(cx: &mut Context<'_>, texel: &Texel) -> u32 {
    if cx.used_elements.is_empty() {
        find_used_elements(cx.body, cx.used_elements);
    }
    let all = (1 << texel.ty.lanes()) - 1;
    texel.data.map_or(0, |data| u32::from(cx.used_elements[data.index()]) & all)
}

fn find_used_elements(body: &Body, used: &mut Vec<u8>) {
    used.resize(body.insts.len(), 0);
    for inst in &body.insts {
        let is_extract = inst.op == Opcode::Extract && inst.index() < u8::BITS;
        let elements = if is_extract { 1 << inst.index() } else { u8::MAX };
        for operand in body.operands(inst).iter().filter(|operand| operand.is_some()) {
            used[operand.index()] |= elements;
        }
    }
    for arg in body.edges.iter().flat_map(|edge| body.edge_args(edge)) {
        used[arg.index()] = u8::MAX;
    }
}
