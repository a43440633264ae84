//! Rules for memory instructions and exports.

use super::register::wrong_len;
use super::{Checker, Result, require};
use crate::Generation::*;
use crate::Place::{Dst, Modifier, Src, Whole};
use crate::symbol::{self, Access, ExportTarget, Scope};
use crate::{Accepts, EncodeError, Feature, Flags, Format, Operand, Traits, image, op};

const DATA: Accepts = Accepts::VGPR.union(Accepts::AGPR);

impl Checker<'_> {
    pub(super) fn memory(&self) -> Result {
        let inst = self.inst;
        let encoding = self.encoding;
        let target = self.target;
        let scalar = encoding.format == Format::Smem;
        let result_len = encoding.result_len(inst, target);
        if result_len == 0 {
            require(inst.dst[0].is_none(), Dst(0), "does not belong to this instruction")?;
        } else if !(inst.dst[0].is_none() && encoding.is(Flags::ATOMIC) && encoding.format != Format::Ds) {
            self.operand(inst.dst[0], if scalar { Accepts::SGPR } else { DATA }, result_len, Dst(0))?;
            require(
                !encoding.has(Traits::NO_RETURN),
                Whole,
                "this atomic cannot return a value on this target",
            )?;
        }
        for (index, src) in inst.src.into_iter().enumerate() {
            let place = Src(index as u8);
            if !encoding.shape().src[index].is_value() {
                require(src.is_none(), place, "does not belong to this instruction")?;
            } else if !(src.is_none() && self.may_be_absent(index)) {
                let mut len = encoding.source_len(index, inst, target);
                if index == 0 && self.is_image() && image::takes_address_len(encoding, inst, src.len, target)
                {
                    len = src.len;
                }
                require(len != 0, place, "must be off without offen, idxen or addr64")?;
                require(src.code != Operand::LDS_DIRECT, place, "cannot be lds_direct")?;
                self.operand(src, self.memory_accepts(index), len, place)?;
            }
        }
        self.temporal_hint()?;
        match encoding.format {
            Format::Smem => self.scalar_memory(),
            Format::Ds => self.ds(),
            Format::Mubuf | Format::Mtbuf => self.buffer(),
            Format::Exp => require(
                ExportTarget::decode(inst.export.target, target).is_some(),
                Whole,
                "this target cannot export there",
            ),
            _ if self.is_image() => self.image(),
            _ => {
                let saddr = inst.src[2];
                let is_exec = saddr.code == Operand::EXEC_HI || saddr == Operand::new(Operand::EXEC_LO, 2);
                require(!is_exec || encoding.is(Flags::ACCESSES_LDS), Src(2), "cannot be exec")?;
                let scalable =
                    !inst.src[0].is_none() && (encoding.format == Format::Scratch || !inst.src[2].is_none());
                require(scalable || !inst.mem.scale_offset, Modifier("scale_offset"), "needs a VGPR offset")
            }
        }
    }

    fn is_image(&self) -> bool {
        self.encoding.is(Flags::IMAGE) && !self.encoding.is(Flags::ACCESSES_LDS)
    }

    fn may_be_absent(&self, index: usize) -> bool {
        match (self.encoding.format, index) {
            (Format::Exp, _)
            | (Format::Smem, 3)
            | (Format::Flat | Format::Global | Format::Scratch, 2)
            | (Format::Scratch, 0) => true,
            (Format::Mubuf | Format::Mtbuf, 0) => self.encoding.source_len(0, self.inst, self.target) == 0,
            (Format::Vimage, 2 | 3) => {
                !self.is_image() && self.inst.src[2].is_none() && self.inst.src[3].is_none()
            }
            _ => false,
        }
    }

    fn memory_accepts(&self, index: usize) -> Accepts {
        match (self.encoding.format, index) {
            (Format::Smem, 3) if self.target.generation() == Gfx7 => Accepts::SGPR | Accepts::LITERAL,
            (Format::Smem, _) => Accepts::SGPR,
            (Format::Vimage, _) if !self.is_image() => Accepts::SGPR,
            (Format::Ds, 0) if self.encoding.has(Traits::GDS_ONLY) => DATA,
            (Format::Exp, _) | (_, 0) => Accepts::VGPR,
            (Format::Ds, _) | (_, 1) => DATA,
            (Format::Mubuf | Format::Mtbuf, 3) if !self.target.has(Feature::RestrictedSoffset) => {
                Accepts::SGPR | Accepts::INLINE
            }
            _ => Accepts::SGPR,
        }
    }

    fn temporal_hint(&self) -> Result {
        if !self.target.has(Feature::ScopedCachePolicy) {
            return Ok(());
        }
        let access = Access::of(self.encoding);
        let policy = self.inst.cache_policy();
        require(
            symbol::temporal_hint_name(access, policy).is_some(),
            Modifier("th"),
            "has a reserved value",
        )?;
        let cascades = access == Access::Atomic && policy.hint() >= 4;
        require(
            !cascades || policy.scope() >= Scope::Device,
            Modifier("th"),
            "can cascade only at device or system scope",
        )
    }

    fn scalar_memory(&self) -> Result {
        let inst = self.inst;
        for (data, place) in [(inst.dst[0], Dst(0)), (inst.src[1], Src(1))] {
            require(
                !matches!(data.code, Operand::M0 | Operand::EXEC_LO | Operand::EXEC_HI),
                place,
                "cannot be m0 or exec",
            )?;
        }
        Ok(())
    }

    fn ds(&self) -> Result {
        let inst = self.inst;
        let gds_only = self.encoding.has(Traits::GDS_ONLY);
        require(inst.mem.gds || !gds_only, Whole, "this instruction needs 'gds'")?;
        require(
            !inst.mem.gds || gds_only || self.target.has(Feature::Gds),
            Modifier("gds"),
            EncodeError::UNSUPPORTED_HERE,
        )?;
        require(inst.op != op::DS_NOP || inst.imm == 0, Modifier("offset"), EncodeError::UNSUPPORTED_HERE)?;
        let needs_even = gds_only && !inst.src[0].is_none() && self.target.has(Feature::AlignedVgprs);
        require(!needs_even || inst.src[0].code & 1 == 0, Src(0), "must be an even register on this target")
    }

    fn buffer(&self) -> Result {
        let mem = self.inst.mem;
        require(!(mem.addr64 && (mem.offen || mem.idxen)), Modifier("addr64"), "excludes offen and idxen")?;
        require(!(mem.lds && mem.tfe), Modifier("tfe"), "excludes lds")?;
        require(mem.lds || !self.encoding.is(Flags::ACCESSES_LDS), Whole, "this instruction needs 'lds'")
    }

    fn image(&self) -> Result {
        let inst = self.inst;
        let image = self.inst.image;
        if self.encoding.is(Flags::ATOMIC) {
            let masks = if matches!(inst.op, op::IMAGE_ATOMIC_CMPSWAP | op::IMAGE_ATOMIC_FCMPSWAP) {
                [3, 15]
            } else {
                [1, 3]
            };
            require(
                masks.contains(&image.dmask),
                Modifier("dmask"),
                "must cover one or two words of each operand of an atomic",
            )?;
        }
        require(
            !self.encoding.has(Traits::GATHER) || image.dmask.is_power_of_two(),
            Modifier("dmask"),
            "must have exactly one bit set",
        )?;
        require(
            inst.op != op::IMAGE_MSAA_LOAD || image.dim >= 6,
            Modifier("dim"),
            "must be an MSAA dimension",
        )?;
        for (register, len) in image.nsa.iter().zip(&image::address_parts(inst, self.target)[1..]) {
            require(u16::from(*register) + u16::from(*len) <= 256, Src(0), wrong_len(*len))?;
        }
        Ok(())
    }
}
