//! Instructions to bytes and back.
//!
//! Each format's layout is written once, as a walk over the fields of an [`Inst`] with a
//! [`Coder`] that either packs or unpacks them, so the two directions cannot disagree.

mod coder;
mod graphics;
mod header;
mod image;
mod memory;
mod operand;
mod packed;
mod plain;
mod scalar;
mod vector;

use crate::{EncodeError, Form, Format, Inst, Place, Target};
use coder::Coder;
pub use plain::{Bits, Plain};

/// The longest instruction: an image access with thirteen separate addresses.
pub const MAX_INST_BYTES: usize = 20;

/// Appends the instruction's bytes; on an error, appends nothing.
///
/// This checks that every field fits. The hardware's other rules are [`validate`](crate::validate)'s.
pub fn encode(inst: &Inst, target: &Target, out: &mut Vec<u8>) -> Result<(), EncodeError> {
    let (bytes, len) = encode_to_array(inst, target)?;
    // A copy of fixed size needs no call.
    let end = out.len() + len;
    out.extend_from_slice(&bytes);
    out.truncate(end);
    Ok(())
}

/// The number of bytes that [`encode`] would append.
pub fn encoded_len(inst: &Inst, target: &Target) -> Result<usize, EncodeError> {
    Ok(encode_to_array(inst, target)?.1)
}

pub(crate) fn encode_to_array(
    inst: &Inst,
    target: &Target,
) -> Result<([u8; coder::BYTES], usize), EncodeError> {
    let whole = |message| EncodeError::new(Place::Whole, message);
    let encoding = target.encoding(inst.op).ok_or(whole("the target does not have this instruction"))?;
    if !encoding.has_form(inst.form, target) {
        return Err(whole("the instruction does not have this encoding on this target"));
    }
    let mut coder = Coder::<false>::new([0; 3], encoding, target);
    let mut inst = *inst;
    header::write(&mut coder, inst.form);
    layout(&mut coder, &mut inst);
    coder.finish(&mut inst)?;
    Ok((coder.bytes(), coder.len))
}

/// The instruction at the start of `bytes`, and its length.
///
/// Bits that the instruction does not use are ignored, so it may encode to other bytes.
pub fn decode(bytes: &[u8], target: &Target) -> Option<(Inst, usize)> {
    let words = coder::words(bytes);
    let (encoding, form) = header::read(&words, target)?;
    let mut inst = Inst { op: encoding.op, form, ..Inst::default() };
    let mut coder = Coder::<true>::new(words, encoding, target);
    coder.len = header::len(encoding, form, target);
    layout(&mut coder, &mut inst);
    coder.finish(&mut inst).ok()?;
    (coder.len <= bytes.len()).then_some((inst, coder.len))
}

#[inline(always)]
fn layout<const DECODE: bool>(coder: &mut Coder<DECODE>, inst: &mut Inst) {
    match (coder.encoding.format, inst.form) {
        (Format::Vopd, _) | (_, Form::Dual) => vector::dual(coder, inst),
        (Format::Sop1 | Format::Sop2 | Format::Sopc, _) => scalar::alu(coder, inst),
        (Format::Sopk | Format::Sopp, _) => scalar::immediate(coder, inst),
        (Format::Smem, _) => scalar::memory(coder, inst),
        (Format::Vop1 | Format::Vop2 | Format::Vopc, Form::Native | Form::Dpp16 | Form::Dpp8) => {
            vector::short(coder, inst);
        }
        (Format::Vop1 | Format::Vop2 | Format::Vopc, Form::Sdwa) => vector::sdwa(coder, inst),
        (Format::Vintrp, Form::Native) => graphics::vintrp(coder, inst),
        (Format::Vintrp | Format::Vop3, _) if coder.encoding.has_attribute() => {
            graphics::vop3_interp(coder, inst)
        }
        (Format::Vop1 | Format::Vop2 | Format::Vopc | Format::Vop3 | Format::Vintrp, _) => {
            vector::long(coder, inst)
        }
        (Format::Vop3p, _) => packed::vop3p(coder, inst),
        (Format::Scaled, _) => packed::scaled(coder, inst),
        (Format::Vinterp, _) => graphics::vinterp(coder, inst),
        (Format::Ldsdir, _) => graphics::ldsdir(coder, inst),
        (Format::Exp, _) => graphics::export(coder, inst),
        (Format::Ds, _) => memory::ds(coder, inst),
        (Format::Flat | Format::Global | Format::Scratch, _) => memory::flat(coder, inst),
        (Format::Mubuf | Format::Mtbuf, _) => memory::buffer(coder, inst),
        (Format::Mimg | Format::Vimage | Format::Vsample, _) => image::image(coder, inst),
    }
}
