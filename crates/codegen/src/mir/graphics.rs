//! How the modifiers of graphics instructions are packed into an [`Inst`], and unpacked for encoding.

use wavesmith_isa::{self as isa, Export, Flags, Generation, Image, Interp, Operand, Target};

use super::{Inst, Kind};

fn pack_flags(flags: &[bool]) -> i32 {
    flags.iter().rev().fold(0, |bits, &flag| bits << 1 | i32::from(flag))
}

fn flags<const N: usize>(bits: i32) -> [bool; N] {
    std::array::from_fn(|index| bits >> index & 1 != 0)
}

pub fn pack_export(export: Export) -> i32 {
    i32::from(export.target)
        | pack_flags(&[export.compressed, export.done, export.valid_mask, export.row]) << 8
}

pub fn pack_interp(interp: Interp) -> i32 {
    i32::from_le_bytes([interp.attribute, interp.channel, interp.parameter, u8::from(interp.high)])
}

/// The further parts of the address are the sources of the [`Kind::Use`]s just before the instruction.
pub fn pack_image(image: Image) -> i32 {
    let flags = pack_flags(&[image.unorm, image.da, image.r128, image.a16, image.d16, image.lwe]);
    i32::from_le_bytes([image.dmask, image.dim, image.nsa_count, flags as u8])
}

/// Drops the list of an address whose parts have turned out to lie side by side.
fn shorten_address(inst: &mut isa::Inst, target: &Target) {
    let parts = isa::image::address_parts(inst, target);
    let first = inst.src[0].code - Operand::VGPR0;
    let mut listed = inst.image.nsa[..usize::from(inst.image.nsa_count)].iter().zip(first + 1..);
    if target.generation() < Generation::Gfx12
        && parts.len() > 1
        && !isa::image::traces_ray(inst.op)
        && listed.all(|(&register, next)| u16::from(register) == next)
    {
        (inst.src[0].len, inst.image.nsa_count, inst.image.nsa) = (parts.iter().sum(), 0, [0; 12]);
    }
}

impl Inst {
    /// Buffer and image instructions have no source modifiers, which leaves room for a typed buffer's
    /// format, and for whether a status follows the data.
    pub fn with_format(self, format: u8, has_status: bool) -> Self {
        Self { neg: format, abs: u8::from(has_status), ..self }
    }

    #[inline]
    pub fn is_graphics(&self) -> bool {
        self.op.is(Flags::IMAGE | Flags::EXPORT | Flags::INTERP | Flags::LDS_DIRECT)
            && !self.op.is(Flags::ACCESSES_LDS)
            || self.kind == Kind::Vmem && self.neg | self.abs != 0
    }

    /// Adds to `out` what the functions above have packed. `before` is the code up to the instruction.
    pub fn unpack_graphics(&self, before: &[Inst], target: &Target, out: &mut isa::Inst) {
        /// The count at which an interpolation waits for nothing; the wait is an instruction of its own.
        const NO_EXPORT_WAIT: u8 = 7;
        let bytes = self.imm.to_le_bytes();
        if self.kind == Kind::Vmem {
            (out.mem.format, out.mem.tfe) = (self.neg, self.abs != 0);
            if self.op.is(Flags::LOAD) {
                out.src[1] = Operand::NONE;
            }
            if self.op.is(Flags::BUFFER) {
                return;
            }
        }
        out.imm = 0;
        if self.op.is(Flags::IMAGE) {
            let ([dmask, dim, nsa_count, _], [unorm, da, r128, a16, d16, lwe]) =
                (bytes, flags(self.imm >> 24));
            out.image = Image { dmask, dim, unorm, da, r128, a16, d16, lwe, nsa_count, nsa: [0; 12] };
            let uses = before.iter().rev().filter(|inst| inst.kind == Kind::Use);
            let parts = uses.flat_map(|inst| inst.src.into_iter().rev().filter(|opd| opd.is_some()));
            for (register, part) in out.image.nsa[..usize::from(nsa_count)].iter_mut().rev().zip(parts) {
                *register = (part.code() - Operand::VGPR0) as u8;
            }
            shorten_address(out, target);
            out.dst[0] = self.dst[0].operand();
            if self.tied_slot() == 3 {
                // The ray that a query changes follows its results.
                (out.dst[0].len, out.src[3]) = (target.dst_len(self.op, 0), Operand::NONE);
                let origin = (self.dst[0].code() - Operand::VGPR0) as u8 + out.dst[0].len;
                (out.image.nsa[1], out.image.nsa[2]) = (origin, origin + 3);
            } else if self.tied_slot() != 0 && self.op.is(Flags::LOAD) && !out.mem.tfe {
                // The encoding does not count the register of a warning about the level of detail.
                out.dst[0].len -= 1;
            }
        } else if self.op.is(Flags::EXPORT) {
            let [compressed, done, valid_mask, row] = flags(self.imm >> 8);
            out.export = Export { target: bytes[0], compressed, done, valid_mask, row };
        } else {
            let [attribute, channel, parameter, high] = bytes;
            // A direct load's counts stay 0: it overwrites its register without regard for earlier readers.
            let wait = if target.format(self.op) == Some(isa::Format::Vinterp) { NO_EXPORT_WAIT } else { 0 };
            out.interp = Interp { attribute, channel, parameter, high: high != 0, wait, wait_vm_vsrc: false };
        }
    }
}
