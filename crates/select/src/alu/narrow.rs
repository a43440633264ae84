//! Reads 8-bit and 16-bit values where they lie, so that the shifts that would move them become dead.

use wavesmith_ir::{Opcode, Value};

use crate::alu::bits;
use crate::context::{Context, Piece, Src};
use crate::emit::read;

/// Where a narrow value lies.
#[derive(Clone, Copy)]
pub struct Field {
    pub piece: Piece,
    /// In bits.
    pub offset: u32,
}

pub fn below_bitcasts(cx: &Context<'_>, mut value: Value) -> Value {
    while let Some(cast) = cx.matches(value, Opcode::Bitcast) {
        value = cast.args[0];
    }
    value
}

/// Matches `trunc(whole >> offset)`.
fn truncated_shift(cx: &Context<'_>, value: Value) -> Option<(Value, u64)> {
    let trunc = cx.matches(value, Opcode::Trunc)?;
    cx.matches_with_constant(trunc.args[0], Opcode::LShr)
}

pub fn field(cx: &mut Context<'_>, value: Value) -> Field {
    let value = below_bitcasts(cx, value);
    let width = cx.ty(value).bits();
    if let Some(extract) = cx.matches(value, Opcode::Extract) {
        let offset = extract.index() * width;
        return Field { piece: read::piece(cx, extract.args[0], offset / 32), offset: offset % 32 };
    }
    if let Some((whole, offset)) = truncated_shift(cx, value)
        && offset + u64::from(width) <= 32
    {
        return Field { piece: read::low(cx, whole), offset: offset as u32 };
    }
    Field { piece: read::low(cx, value), offset: 0 }
}

/// A value as a source. One of 16 bits may be the high half of a VGPR.
#[inline]
pub fn src(cx: &mut Context<'_>, value: Value) -> Src {
    let src = read::src(cx, value);
    if cx.ty(value).bits() == 16 && src.opd.is_virtual() { where_it_lies(cx, value, src) } else { src }
}

/// The high half that a 16-bit value has been shifted out of, if there is one, or else `src`.
#[inline(never)]
fn where_it_lies(cx: &mut Context<'_>, value: Value, src: Src) -> Src {
    let value = below_bitcasts(cx, value);
    let whole = match (cx.matches(value, Opcode::Extract), truncated_shift(cx, value)) {
        (Some(extract), _) if extract.index() % 2 == 1 => {
            read::piece(cx, extract.args[0], extract.index() / 2)
        }
        (_, Some((whole, 16))) => read::low(cx, whole),
        _ => return src,
    };
    if cx.is_scalar_piece(whole) { src } else { Src { shifted: src.opd, ..whole.into() } }
}

/// Whether a narrow load extends with a sign, which it does if every use wants that.
pub fn is_loaded_signed(cx: &Context<'_>, load: Value) -> bool {
    !cx.uses(load).other_than_sext
}

/// A value of 8, 16 or 32 bits, extended to 32.
pub fn extended(cx: &mut Context<'_>, value: Value, signed: bool) -> Piece {
    let width = cx.ty(value).bits();
    let uncast = cx.matches(value, Opcode::Bitcast).map_or(value, |cast| cast.args[0]);
    let is_extended_by_load =
        cx.matches(uncast, Opcode::Load).is_some() && is_loaded_signed(cx, uncast) == signed;
    if width == 32 || is_extended_by_load {
        return read::low(cx, value);
    }
    let Field { piece, offset } = field(cx, value);
    bits::extended_field(cx, piece, offset, width, signed)
}
