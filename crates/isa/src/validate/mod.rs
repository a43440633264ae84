//! The hardware's rules for one instruction, beyond its fields fitting.

mod alu;
mod dual;
mod memory;
mod register;

pub use alu::constant_bus_limit;

use crate::codec::encode_to_array;
use crate::{EncodeError, Encoding, Flags, Form, Inst, Place, Target, decode, encode, encoded_len};

type Result = std::result::Result<(), EncodeError>;

/// Checks everything that [`encode`] does, and that the hardware can run the instruction:
/// register classes, widths and alignment, the constant bus, literals, and the banks of a pair.
pub fn validate(inst: &Inst, target: &Target) -> Result {
    check_rules(inst, target)?;
    encoded_len(inst, target).map(drop)
}

/// [`validate`] and then [`encode`], without encoding twice.
pub fn validate_and_encode(inst: &Inst, target: &Target, out: &mut Vec<u8>) -> Result {
    check_rules(inst, target)?;
    encode(inst, target, out)
}

/// Like [`decode`], but only for a valid instruction that encodes to the very same bytes.
pub fn decode_exactly(bytes: &[u8], target: &Target) -> Option<(Inst, usize)> {
    let (inst, len) = decode(bytes, target)?;
    let (again, again_len) = check_rules(&inst, target).and_then(|()| encode_to_array(&inst, target)).ok()?;
    (again[..again_len] == bytes[..len]).then_some((inst, len))
}

fn check_rules(inst: &Inst, target: &Target) -> Result {
    // What the target lacks is for the encoder to report.
    let Some(encoding) = target.encoding(inst.op).filter(|encoding| encoding.has_form(inst.form, target))
    else {
        return Ok(());
    };
    let checker = Checker { inst, encoding, target };
    if inst.form == Form::Dual {
        checker.dual()
    } else if encoding.is(Flags::SALU | Flags::VALU | Flags::LDS_DIRECT) {
        checker.alu()
    } else {
        checker.memory()
    }
}

struct Checker<'a> {
    inst: &'a Inst,
    encoding: &'static Encoding,
    target: &'a Target,
}

#[inline(always)]
fn require(holds: bool, place: Place, message: &'static str) -> Result {
    if holds { Ok(()) } else { Err(EncodeError::new(place, message)) }
}
