//! Operand fields, and each generation's numbering of scalar registers.

use super::coder::{Coder, Field};
use crate::Generation::*;
use crate::{Accepts, Feature, Operand, Place, Role, Slot, Target};

const ENCODED_LITERAL64: u16 = 254;

/// A run of registers that some generations number differently.
#[derive(Clone, Copy)]
struct Renumbered {
    code: u16,
    len: u16,
    /// The number of the first in the encoding.
    number: u16,
}

fn renumbered(target: &Target) -> &'static [Renumbered] {
    const TRAP: [Renumbered; 2] = [
        Renumbered { code: Operand::TBA_LO, len: 4, number: 108 },
        Renumbered { code: Operand::TTMP0, len: 12, number: 112 },
    ];
    const FLAT_AND_XNACK: Renumbered = Renumbered { code: Operand::FLAT_SCRATCH_LO, len: 4, number: 102 };
    const SWAPPED: [Renumbered; 2] = [
        Renumbered { code: Operand::M0, len: 1, number: 125 },
        Renumbered { code: Operand::NULL, len: 1, number: 124 },
    ];
    match target.generation() {
        Gfx6 => &TRAP,
        Gfx7 => &[TRAP[0], TRAP[1], Renumbered { code: Operand::FLAT_SCRATCH_LO, len: 2, number: 104 }],
        Gfx8 => &[TRAP[0], TRAP[1], FLAT_AND_XNACK],
        Gfx9 => &[FLAT_AND_XNACK],
        Gfx10 => &[],
        Gfx12 if target.has(Feature::Literals64) => &[
            SWAPPED[0],
            SWAPPED[1],
            Renumbered { code: Operand::LITERAL64, len: 1, number: ENCODED_LITERAL64 },
        ],
        Gfx11 | Gfx12 => &SWAPPED,
    }
}

/// Codes from here to the VGPRs, and those above the AGPRs, need the table above.
const FIRST_RENUMBERED: u16 = 102;

#[inline(always)]
pub fn to_encoded(code: u16, target: &Target) -> u16 {
    let is_renumbered = matches!(code, FIRST_RENUMBERED..Operand::INT0 | Operand::FLAT_SCRATCH_LO..);
    if is_renumbered { renumber(code, target) } else { code }
}

fn renumber(code: u16, target: &Target) -> u16 {
    let run = renumbered(target).iter().find(|run| (run.code..run.code + run.len).contains(&code));
    run.map_or(code, |run| code - run.code + run.number)
}

#[inline(always)]
fn from_encoded(number: u16, target: &Target) -> u16 {
    if !(FIRST_RENUMBERED..Operand::VGPR0).contains(&number) {
        return number;
    }
    let run = renumbered(target).iter().find(|run| (run.number..run.number + run.len).contains(&number));
    run.map_or(number, |run| number - run.number + run.code)
}

impl<const DECODE: bool> Coder<'_, DECODE> {
    /// The number of `null`, which also says that a scalar address or offset is absent.
    #[inline(always)]
    pub fn null(&self) -> u32 {
        to_encoded(Operand::NULL, self.target).into()
    }

    /// A field that holds an operand code: seven bits reach scalar registers, eight constants too,
    /// and nine the VGPRs.
    #[inline(always)]
    pub fn operand(&mut self, field: Field, operand: &mut Operand, len: u8, place: Place) {
        self.scaled_operand(field, 0, operand, len, place);
    }

    /// The same, with the low `shift` bits left out.
    #[inline(always)]
    pub fn scaled_operand(&mut self, field: Field, shift: u8, operand: &mut Operand, len: u8, place: Place) {
        if DECODE {
            *operand = Operand::new(from_encoded((self.get(field) << shift) as u16, self.target), len);
        } else {
            let number = u32::from(to_encoded(operand.code, self.target));
            if number & !(field.max() << shift) != 0 {
                return self.wrong_operand(*operand, field.width + shift, place);
            }
            self.put(field, number >> shift);
        }
        if operand.is_literal() {
            self.use_literal(operand.code);
        }
    }

    #[cold]
    fn wrong_operand(&mut self, operand: Operand, width: u8, place: Place) {
        let message = match width {
            _ if operand.is_none() => "is missing",
            _ if operand.is_scalar_register() => "is misaligned, or is a register that this target lacks",
            ..=7 => "must be a scalar register",
            8 => "must be a scalar register or a constant",
            _ => "cannot be encoded here",
        };
        self.fail(place, message);
    }

    #[inline(always)]
    pub fn use_literal(&mut self, code: u16) {
        if self.literal.replace(code).is_some_and(|earlier| earlier != code) {
            self.fail(Place::Whole, "literals of 32 and of 64 bits cannot be mixed");
        }
    }

    /// A field of eight bits that numbers a VGPR. Does nothing if `len` is 0.
    #[inline(always)]
    pub fn vgpr(&mut self, field: Field, operand: &mut Operand, len: u8, place: Place) {
        self.vector(field, false, operand, len, place);
    }

    /// The same for an AGPR if `accumulator` is set.
    #[inline(always)]
    pub fn vector(&mut self, field: Field, accumulator: bool, operand: &mut Operand, len: u8, place: Place) {
        let base = if accumulator { Operand::AGPR0 } else { Operand::VGPR0 };
        if len == 0 {
        } else if DECODE {
            *operand = Operand::new(base + self.get(field) as u16, len);
        } else if operand.code & !0xff == base {
            self.put(field, operand.code.into());
        } else {
            self.fail(place, if accumulator { "must be an AGPR" } else { "must be a VGPR" });
        }
    }

    /// A source field of nine bits whose vector registers are AGPRs if `accumulator` is set.
    #[inline(always)]
    pub fn source(&mut self, field: Field, accumulator: bool, operand: &mut Operand, len: u8, place: Place) {
        let is_vector = if DECODE {
            self.get(field) >= Operand::VGPR0.into()
        } else {
            operand.is_vgpr() || operand.is_agpr()
        };
        if accumulator && is_vector {
            self.put(field, Operand::VGPR0.into());
            self.vector(field.low_byte(), true, operand, len, place);
        } else {
            self.operand(field, operand, len, place);
        }
    }

    /// The destination field of a vector ALU instruction.
    #[inline(always)]
    pub fn destination(&mut self, field: Field, slot: Slot, operand: &mut Operand) {
        let len = slot.len(self.target);
        if slot.accepts == Accepts::SGPR {
            self.operand(field, operand, len, Place::Dst(0));
        } else {
            self.vector(field, slot.accepts == Accepts::AGPR, operand, len, Place::Dst(0));
        }
    }

    /// An operand that has no field because it can only be `vcc`.
    #[inline(always)]
    pub fn implied_vcc(&mut self, operand: &mut Operand, place: Place) {
        if DECODE {
            *operand = Operand::new(Operand::VCC_LO, self.target.mask_len());
        } else if operand.code != Operand::VCC_LO {
            self.fail(place, "must be vcc in this encoding");
        }
    }

    /// A source that has no field: one that is tied to `dst`, or is always the literal.
    #[inline(always)]
    pub fn implied_source(&mut self, slot: Slot, operand: &mut Operand, dst: Operand, place: Place) {
        match slot.role {
            Role::Tied if DECODE => *operand = dst,
            Role::Tied if operand.code != dst.code => self.fail(place, "must be the destination"),
            Role::Literal => {
                let len = slot.len(self.target);
                let code = if len == 2 { Operand::LITERAL64 } else { Operand::LITERAL };
                if DECODE {
                    *operand = Operand::new(code, len);
                } else if operand.code != code {
                    self.fail(place, "must be a literal");
                }
                self.use_literal(code);
            }
            _ => {}
        }
    }
}
