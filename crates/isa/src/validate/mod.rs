//! The hardware's rules for one instruction, beyond its fields fitting.

mod alu;
mod dual;
mod memory;
mod register;

pub use alu::{constant_bus_limit, scales_blocks_of_16};

use crate::codec::encode_to_array;
use crate::{
    Dual, EncodeError, Encoding, Feature, Flags, Form, Inst, Op, Operand, OperandType, Place, Target, decode,
    encode, encoded_len, op,
};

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

/// Like [`decode`], but only for a valid instruction whose text assembles to the very same bytes.
pub fn decode_exactly(bytes: &[u8], target: &Target) -> Option<(Inst, usize)> {
    let target = &target.with_feature(Feature::True16, target.has(Feature::True16Encoding));
    let (inst, len) = decode(bytes, target)?;
    let (again, again_len) = check_rules(&inst, target).and_then(|()| encode_to_array(&inst, target)).ok()?;
    (again[..again_len] == bytes[..len] && is_spellable(&inst, target)).then_some((inst, len))
}

/// Whether an assembler can be made to choose this encoding of the instruction.
fn is_spellable(inst: &Inst, target: &Target) -> bool {
    let Some(encoding) = target.encoding(inst.op) else { return false };
    if inst.form == Form::Dual
        && target.has(Feature::Vopd3)
        && ![inst.op, inst.dual.op].contains(&op::V_CNDMASK_B32)
    {
        let other = Inst { dual: Dual { wide: !inst.dual.wide, ..inst.dual }, ..*inst };
        return inst.dual.wide == prefers_wide_pair(inst.op) || validate(&other, target).is_err();
    }
    let mut literals =
        encoding.shape().src.iter().zip(inst.src).filter(|(_, src)| src.code == Operand::LITERAL);
    literals.all(|(slot, _)| match slot.ty {
        OperandType::B64 if encoding.takes_literal64(inst.form, target) => {
            (65..1 << 31).contains(&inst.literal)
        }
        ty => !ty.is_16_bit() || inst.literal >> 16 == 0,
    })
}

/// Whether a pair that starts with `first` is encoded as VOPD3 even when VOPD could hold it, as
/// `llvm-mc` does for one instruction.
pub fn prefers_wide_pair(first: Op) -> bool {
    first == op::V_DOT2C_F32_BF16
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
