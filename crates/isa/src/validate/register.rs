//! Which registers exist, and how wide and how aligned they must be.

use super::{Checker, Result, require};
use crate::Generation::*;
use crate::{Accepts, EncodeError, Feature, Operand, Place, op};

impl Checker<'_> {
    /// Checks that the operand is of a kind in `accepts`, exists, and fills `len` registers.
    #[inline(always)]
    pub(super) fn operand(&self, operand: Operand, accepts: Accepts, len: u8, place: Place) -> Result {
        /// Every generation has this many SGPRs.
        const COMMON_SGPRS: u16 = 102;
        let is_plain = match operand.code {
            Operand::VGPR0..Operand::AGPR0 => accepts.contains(Accepts::VGPR),
            ..COMMON_SGPRS => accepts.contains(Accepts::SGPR),
            _ => operand.inline_integer().is_some() && accepts.contains(Accepts::INLINE),
        };
        if is_plain && operand.len == 1 && len == 1 {
            Ok(())
        } else {
            self.any_operand(operand, accepts, len, place)
        }
    }

    fn any_operand(&self, operand: Operand, accepts: Accepts, len: u8, place: Place) -> Result {
        let kind = match operand.code {
            Operand::VGPR0..Operand::AGPR0 | Operand::LDS_DIRECT => Accepts::VGPR,
            _ if operand.is_scalar_register() || operand.is_scalar_source() => Accepts::SGPR,
            _ if operand.is_agpr() => Accepts::AGPR,
            _ if operand.is_inline_constant() => Accepts::INLINE,
            _ if operand.is_literal() => Accepts::LITERAL,
            _ if operand.is_none() => return Err(EncodeError::new(place, "is missing")),
            _ => return Err(EncodeError::new(place, "is a reserved operand code")),
        };
        if !accepts.contains(kind) {
            return Err(EncodeError::new(place, wrong_kind(kind, accepts)));
        }
        if operand.is_vgpr() || operand.is_agpr() {
            return self.vector_register(operand, len, place);
        }
        require(self.exists(operand), place, "does not exist on this target")?;
        if operand.is_scalar_register() && operand.code != Operand::NULL {
            require(operand.len == len, place, wrong_len(len))?;
            return self.scalar_tuple(operand, place);
        }
        // A constant fills each element of a tuple.
        require(len <= 2 || kind != Accepts::SGPR, place, wrong_len(len))
    }

    #[inline]
    pub(super) fn vector_register(&self, operand: Operand, len: u8, place: Place) -> Result {
        require(operand.len == len, place, wrong_len(len))?;
        if len == 1 && operand.is_vgpr() {
            return Ok(());
        }
        require(
            operand.is_vgpr() || self.target.has(Feature::Mai),
            place,
            "is an AGPR, which this target lacks",
        )?;
        let fits = (operand.code & 0xff) + u16::from(len) <= 256 || self.target.has(Feature::Vgprs1024);
        require(fits, place, "runs past the last register")?;
        let exempt =
            matches!(self.inst.op, op::DS_READ_B96_TR_B6 | op::DS_LOAD_TR6_B96 | op::GLOBAL_LOAD_TR6_B96);
        let aligned = len == 1 || operand.code & 1 == 0 || exempt && place == Place::Dst(0);
        require(
            aligned || !self.target.has(Feature::AlignedVgprs),
            place,
            "must start at an even register on this target",
        )
    }

    fn exists(&self, operand: Operand) -> bool {
        let target = self.target;
        let generation = self.target.generation();
        match operand.code {
            Operand::NULL => target.has(Feature::NullRegister),
            Operand::FLAT_SCRATCH_LO | Operand::FLAT_SCRATCH_HI => {
                target.has(Feature::FlatAddressSpace) && target.has(Feature::AllocatedSgprs)
            }
            Operand::XNACK_MASK_LO | Operand::XNACK_MASK_HI => {
                target.has(Feature::XnackMaskInSgprs) && target.has(Feature::XnackSupport)
            }
            Operand::TBA_LO..=Operand::TMA_HI => generation <= Gfx8,
            Operand::SHARED_BASE..=Operand::PRIVATE_LIMIT => target.has(Feature::ApertureRegs),
            Operand::POPS_EXITING_WAVE_ID => target.has(Feature::PopsCollisionRegister),
            Operand::VCCZ | Operand::EXECZ => generation <= Gfx10,
            Operand::LDS_DIRECT => generation <= Gfx10 && !target.has(Feature::UnifiedRegisterFile),
            Operand::INV_2PI => target.has(Feature::Inv2Pi),
            Operand::FLAT_SCRATCH_BASE_LO | Operand::FLAT_SCRATCH_BASE_HI => {
                target.has(Feature::GloballyAddressableScratch)
            }
            Operand::LITERAL64 => target.has(Feature::Literals64),
            _ => true,
        }
    }

    fn scalar_tuple(&self, operand: Operand, place: Place) -> Result {
        let generation = self.target.generation();
        let (index, count) = match operand.code {
            ..Operand::VCC_LO => (operand.code, self.target.encodable_sgprs() as u16),
            Operand::TTMP0..Operand::M0 => {
                (operand.code - Operand::TTMP0, if generation >= Gfx9 { 16 } else { 12 })
            }
            Operand::M0 => (0, 1),
            code => (code & 1, 2),
        };
        require(
            index + u16::from(operand.len) <= count,
            place,
            "runs past the last register on this target",
        )?;
        match operand.len {
            0 | 1 => Ok(()),
            2 => require(index % 2 == 0, place, "must start at an even register"),
            _ => require(index % 4 == 0, place, "must start at a multiple of four"),
        }
    }
}

#[cold]
fn wrong_kind(kind: Accepts, accepts: Accepts) -> &'static str {
    match (kind, accepts) {
        (_, Accepts::VGPR) => "must be a VGPR",
        (_, Accepts::AGPR) => "must be an AGPR",
        (_, Accepts::SGPR) => "must be a scalar register",
        (Accepts::VGPR, _) => "cannot be a VGPR",
        (Accepts::AGPR, _) => "cannot be an AGPR",
        (Accepts::SGPR, _) => "cannot be a scalar register",
        (Accepts::LITERAL, _) if accepts.contains(Accepts::INLINE) => {
            "cannot be a literal here; only -16 to 64 and a few floats are inline constants"
        }
        _ => "cannot be a constant",
    }
}

pub(super) const fn wrong_len(len: u8) -> &'static str {
    match len {
        1 => "must be one register",
        2 => "must be two registers wide",
        3 => "must be three registers wide",
        4 => "must be four registers wide",
        5 => "must be five registers wide",
        6 => "must be six registers wide",
        8 => "must be eight registers wide",
        16 => "must be 16 registers wide",
        32 => "must be 32 registers wide",
        _ => "has the wrong number of registers",
    }
}
