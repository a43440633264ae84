//! Puts the operands of memory instructions and exports in their slots.

use smallvec::SmallVec;
use wavesmith_isa::symbol::{DEFAULT_BUFFER_FORMAT, ExportTarget, Scope};
use wavesmith_isa::{CachePolicy, Flags, Format, Generation, Operand, Place, Role, Traits, image, op};
use wavesmith_support::{Diagnostic, Result, bail};

use super::parser::Parser;
use crate::operand::{Argument, Kind};

use Place::{Dst, Src};

impl Parser<'_, '_> {
    pub(super) fn memory(&mut self) -> Result<()> {
        let format = self.encoding.format;
        match format {
            Format::Exp => self.export_target()?,
            Format::Mtbuf => self.inst.mem.format = DEFAULT_BUFFER_FORMAT,
            _ => {}
        }
        self.arguments_and_modifiers()?;
        if let Some((needed, loc)) = self.wants.system_scope
            && needed != (self.inst.mem.cache.scope() == Scope::System)
        {
            bail!(loc, "this hint is called BYPASS at system scope, and only there");
        }
        match format {
            Format::Smem => self.scalar_memory()?,
            Format::Ds => self.place_all(&[Dst(0), Src(0), Src(1), Src(2)])?,
            Format::Flat | Format::Global | Format::Scratch => self.flat()?,
            Format::Exp => self.export()?,
            _ => self.buffer_or_image()?,
        }
        // An atomic whose data has one field returns its value there.
        if self.encoding.is(Flags::ATOMIC) && !self.encoding.is(Flags::FLAT | Flags::DS) && self.returns() {
            self.inst.dst[0] =
                Operand::new(self.inst.src[1].code, self.encoding.result_len(self.inst, &self.target));
        }
        Ok(())
    }

    fn returns(&self) -> bool {
        !self.encoding.is(Flags::ATOMIC) || self.inst.mem.cache.contains(CachePolicy::GLC)
    }

    fn has_modifier(&self, name: &str) -> bool {
        self.modifiers.iter().any(|modifier| modifier.name == name)
    }

    fn has_slot(&self, place: Place) -> bool {
        let shape = self.encoding.shape();
        match place {
            Src(index) => shape.src[usize::from(index)].is_value(),
            _ => shape.dst[0].is_value() && !self.inst.mem.lds,
        }
    }

    /// Gives the arguments, in order, to those of `places` that the instruction has.
    fn place_all(&mut self, places: &[Place]) -> Result<()> {
        let places: SmallVec<[Place; 8]> =
            places.iter().copied().filter(|place| self.has_slot(*place)).collect();
        if places.len() != self.arguments.len() {
            return Err(self.wrong_count(places.len()));
        }
        for (index, place) in places.into_iter().enumerate() {
            let argument = self.arguments[index];
            let operand = match (argument.kind, place) {
                _ if !argument.is_plain() => bail!(argument.loc, "this operand takes no modifiers"),
                (Kind::Register(_, Some(_)), _) => {
                    bail!(argument.loc, "this operand is a whole register, so it has no .l or .h")
                }
                (Kind::Off, Src(0 | 2)) if self.encoding.format != Format::Flat => Operand::NONE,
                (Kind::Off, _) if self.encoding.format == Format::Exp => Operand::NONE,
                (Kind::Register(register, _), Src(2))
                    if register.code == Operand::NULL && self.encoding.is(Flags::FLAT) =>
                {
                    if self.target.generation() < Generation::Gfx10 {
                        bail!(argument.loc, "an absent scalar address is written 'off'");
                    }
                    Operand::NONE
                }
                (_, Src(index)) => {
                    self.source(&argument, self.encoding.shape().src[usize::from(index)], false)?
                }
                _ => self.source(&argument, self.encoding.shape().dst[0], false)?,
            };
            *self.slot_mut(place, argument.loc) = operand;
        }
        Ok(())
    }

    /// The one operand that is loaded, stored, or both.
    fn data(&self) -> Place {
        if self.has_slot(Src(1)) { Src(1) } else { Dst(0) }
    }

    fn take_integer(
        &mut self,
        index: usize,
        range: std::ops::RangeInclusive<i64>,
        what: &str,
    ) -> Result<i64> {
        let argument = self.arguments.remove(index);
        match argument.kind {
            Kind::Integer(value) if range.contains(&value) && argument.is_plain() => Ok(value),
            _ => bail!(argument.loc, "{what} must be a number from {} to {}", range.start(), range.end()),
        }
    }

    fn scalar_memory(&mut self) -> Result<()> {
        let shape = self.encoding.shape();
        let generation = self.target.generation();
        let range = self.target.offset_range(self.inst.op);
        let range = i64::from(*range.start())..=i64::from(*range.end());
        let has_immediate = matches!(shape.src[1].role, Role::Immediate(_));
        if has_immediate && !matches!(self.inst.op, op::S_ATC_PROBE | op::S_ATC_PROBE_BUFFER) {
            let expected = 3 + usize::from(shape.src[2].is_value());
            if self.arguments.len() != expected {
                return Err(self.wrong_count(expected));
            }
            self.inst.literal = self.take_integer(expected - 1, 0..=127, "the length")? as u64;
            self.inst.imm = self.take_integer(expected - 3, range, "the offset")? as i32;
            return self.place_all(&[Src(2), Src(3)]);
        }
        if has_immediate && !self.arguments.is_empty() {
            self.inst.literal = self.take_integer(0, 0..=127, "the probe's kind")? as u64;
        }
        let fixed = [self.data(), Src(2)];
        let count = fixed.iter().filter(|place| self.has_slot(**place)).count();
        let offset = if self.has_slot(Src(3)) { self.arguments.get(count) } else { None };
        match offset.map(|offset| offset.kind) {
            Some(Kind::Register(..)) => {
                self.inst.mem.both_offsets =
                    self.has_modifier("offset") && self.inst.imm == 0 && generation < Generation::Gfx10;
                return self.place_all(&[fixed[0], fixed[1], Src(3)]);
            }
            _ if self.has_modifier("offset") => {
                bail!(self.start, "'offset' goes with a register offset; a number is an operand")
            }
            Some(_) if generation == Generation::Gfx7 => {
                match self.take_integer(count, 0..=u32::MAX.into(), "the offset")? {
                    words @ 0..=255 => self.inst.imm = 4 * words as i32,
                    words => {
                        (self.inst.src[3], self.inst.literal) =
                            (Operand::new(Operand::LITERAL, 1), words as u64)
                    }
                }
            }
            Some(_) if generation == Generation::Gfx6 => {
                self.inst.imm = 4 * self.take_integer(count, 0..=255, "the offset")? as i32
            }
            Some(_) => self.inst.imm = self.take_integer(count, range, "the offset")? as i32,
            None => {}
        }
        self.place_all(&fixed)
    }

    fn flat(&mut self) -> Result<()> {
        let mut places: SmallVec<[Place; 8]> = match self.encoding.has(Traits::LDS_ADDRESS) {
            true => [Src(1), Src(0), Src(2)][..].into(),
            false => [Dst(0), Src(0), Src(1), Src(2)][usize::from(!self.returns())..].into(),
        };
        let count = places.iter().filter(|place| self.has_slot(**place)).count();
        let flat = self.encoding.format == Format::Flat;
        let names_saddr = matches!(self.arguments.last(), Some(Argument { kind: Kind::Register(last, _), .. }) if last.is_scalar_register());
        if flat && !names_saddr {
            places.pop();
        }
        let expected = count - usize::from(flat && !names_saddr);
        if self.encoding.is(Flags::ATOMIC) && self.arguments.len().abs_diff(expected) == 1 {
            let bit = match self.target.generation() {
                Generation::Gfx12 => "th:TH_ATOMIC_RETURN",
                _ if self.target.has(wavesmith_isa::Feature::ScopeBitsSc0Sc1) => "sc0",
                _ => "glc",
            };
            return Err(self.wrong_count(expected).note(
                wavesmith_support::Loc::NONE,
                format!("an atomic has a result exactly when it has '{bit}'"),
            ));
        }
        self.place_all(&places)
    }

    fn buffer_or_image(&mut self) -> Result<()> {
        if !self.encoding.is(Flags::IMAGE) {
            return self.place_all(&[self.data(), Src(0), Src(2), Src(3)]);
        } else if self.encoding.is(Flags::ACCESSES_LDS) {
            return self.place_all(
                &[Src(0), Src(1), Src(2), Src(3)][..if self.arguments.len() == 2 { 2 } else { 4 }],
            );
        }
        if self.target.generation() >= Generation::Gfx10
            && !image::traces_ray(self.inst.op)
            && !self.has_modifier("dim")
        {
            bail!(self.start, "this instruction needs a dimension, such as dim:SQ_RSRC_IMG_2D");
        }
        self.place_all(&[self.data(), Src(0), Src(2), Src(3)])?;
        let parts = image::address_parts(self.inst, &self.target);
        if self.wants.address_lens.len() > 1 && self.wants.address_lens != parts {
            let parts: Vec<_> = parts.iter().map(u8::to_string).collect();
            bail!(
                self.arguments[1].loc,
                "the parts of this address must have {} registers",
                parts.join(", ")
            );
        }
        Ok(())
    }

    /// An image address such as `[v4, v9, v[2:3]]`. Gives its first part.
    pub(super) fn address_list(&mut self) -> Result<Argument> {
        let loc = self.cursor.loc();
        let list = self.symbols.register_list(self.cursor)?;
        let image = &mut self.inst.image;
        if !list.iter().all(|part| part.is_vgpr()) || list.len() > 1 + image.nsa.len() {
            bail!(loc, "an address lists at most 13 VGPRs");
        }
        if self.target.generation() < Generation::Gfx10 {
            let consecutive =
                list.iter().zip(list[0].code..).all(|(part, code)| *part == Operand::new(code, 1));
            let whole = consecutive.then(|| {
                Argument::new(Kind::Register(Operand::new(list[0].code, list.len() as u8), None), loc)
            });
            return whole.ok_or_else(|| {
                Diagnostic::error(loc, "before gfx10, the registers of an address are consecutive")
            });
        }
        image.nsa_count = list.len() as u8 - 1;
        for (register, part) in image.nsa.iter_mut().zip(&list[1..]) {
            *register = part.code as u8;
        }
        self.wants.address_lens = list.iter().map(|part| part.len).collect();
        Ok(Argument::new(Kind::Register(list[0], None), loc))
    }

    fn export_target(&mut self) -> Result<()> {
        let loc = self.cursor.loc();
        let name = self.cursor.word("an export target, such as mrt0")?;
        let number = ExportTarget::from_name(name).and_then(|export| export.encode(&self.target));
        self.inst.export.target =
            number.ok_or_else(|| Diagnostic::error(loc, format!("this target cannot export to '{name}'")))?;
        self.cursor.eat(b',');
        Ok(())
    }

    fn export(&mut self) -> Result<()> {
        self.place_all(&[Src(0), Src(1), Src(2), Src(3)])?;
        if self.inst.export.compressed {
            self.inst.src = [self.inst.src[0], self.inst.src[2], Operand::NONE, Operand::NONE];
        }
        Ok(())
    }
}
