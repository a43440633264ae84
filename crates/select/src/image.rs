//! Image loads, stores, atomics, samples, gathers and ray queries.
//!
//! An intrinsic's operands are its [`ImageForm`], any data, the `dmask` unless it is atomic, the
//! address, the resource, a sampler and `unorm` if it samples, the flags that ask for a status, and the
//! cache policy. The instruction's row in the table says what the address consists of.

use smallvec::SmallVec;
use wavesmith_ir::{self as ir, ImageForm, Intrinsic as I, Type, Value};
use wavesmith_isa::image::{DIMENSIONS, address_parts};
use wavesmith_isa::op::*;
use wavesmith_isa::{self as isa, Feature, Flags, Format, Generation, Image, Op, Traits};
use wavesmith_support::Result;

use crate::Selector;
use crate::value::{Piece, Pieces};
use wavesmith_mir::{Bank, ImageControls, Inst, Kind, Marks, Opd, Payload};

const TFE: u64 = 1;
const LWE: u64 = 2;

fn instruction_named(name: &str) -> Option<Op> {
    Some(match name {
        "image.getlod" => IMAGE_GET_LOD,
        "image.getresinfo" => IMAGE_GET_RESINFO,
        "image.msaa.load.x" => IMAGE_MSAA_LOAD,
        "image.atomic.fmin" => IMAGE_ATOMIC_MIN_FLT,
        "image.atomic.fmax" => IMAGE_ATOMIC_MAX_FLT,
        _ => Op::from_name(&name.replace('.', "_"))?,
    })
}

/// Those set bits of `mask` whose rank among them is in `ranks`.
fn choose_bits(mask: u8, ranks: u32) -> u8 {
    let bits = (0..4).filter(|bit| mask >> bit & 1 != 0).zip(0..);
    bits.filter(|(_, rank)| ranks >> rank & 1 != 0).fold(0, |chosen, (bit, _)| chosen | 1 << bit)
}

/// An instruction whose address and scalar operands are not yet in registers.
pub(crate) struct Access {
    pub inst: Inst,
    pub image: Image,
    pub address: Pieces,
    pub resource: Value,
    pub sampler: Option<Value>,
}

impl Selector<'_> {
    /// Words of their own for 32-bit values, and halves two to a word.
    fn push_address(&mut self, values: &[Value], words: &mut Pieces) -> Result<bool> {
        let bits = values.first().map_or(32, |&value| self.ty(value).bits());
        if !matches!(bits, 16 | 32) || values.iter().any(|&value| self.ty(value).bits() != bits) {
            return self.wrong_operands();
        }
        for chunk in values.chunks(32 / bits as usize) {
            words.push(if let &[only] = chunk { self.piece(only, 0) } else { self.pack(chunk, 16) });
        }
        Ok(bits == 16)
    }

    /// Lays out the address, and changes the instruction if its gradients are halves.
    fn image_address(&mut self, access: &mut Access, values: &[Value]) -> Result<()> {
        let op = access.inst.op;
        let dimension = &DIMENSIONS[usize::from(access.image.dim)];
        let traits = self.target.traits(op);
        let extras = (traits & (Traits::TEXEL_OFFSET | Traits::BIAS | Traits::DEPTH_COMPARE))
            .bits()
            .count_ones() as usize;
        let axes = if traits.contains(Traits::GRADIENTS) { usize::from(dimension.axes) } else { 0 };
        let coordinates = if op == IMAGE_GET_RESINFO { 0 } else { usize::from(dimension.coordinates) };
        if values.len() != extras + 2 * axes + coordinates + usize::from(traits.contains(Traits::LOD)) {
            return self.wrong_operands();
        }
        let words = &mut access.address;
        let mut is_g16 = false;
        for extra in values[..extras].chunks(1) {
            self.push_address(extra, words)?;
        }
        let (gradients, rest) = values[extras..].split_at(2 * axes);
        for direction in gradients.chunks(axes.max(1)) {
            is_g16 = self.push_address(direction, words)?;
        }
        access.image.a16 = self.push_address(rest, words)?;
        if access.image.a16 && !self.at_least(Generation::Gfx9) {
            return self.unsupported("a 16-bit image address");
        }
        if is_g16 && self.at_least(Generation::Gfx10) {
            access.inst.op = Op::from_name(&format!("{}_g16", op.name())).unwrap_or(op);
        } else if axes > 0 && is_g16 != access.image.a16 && !self.at_least(Generation::Gfx10) {
            return self.unsupported("gradients of another width than the coordinates");
        }
        Ok(())
    }

    /// The registers of the address: one tuple, or where the chip can list them, each where it is.
    fn address_registers(&mut self, access: &mut Access) -> SmallVec<[Opd; 13]> {
        // The first chips with lists have errata around them.
        let may_list = self.target.has(Feature::Nsa) && !self.target.has(Feature::NsaToVmemBug);
        let lists = self.at_least(Generation::Gfx12)
            || isa::image::traces_ray(access.inst.op) && self.at_least(Generation::Gfx11)
            || may_list && self.contiguous(&access.address, Bank::Vector).is_none();
        let lens = if lists {
            let image = Image { nsa_count: 1, ..access.image };
            address_parts(&isa::Inst { image, ..isa::Inst::new(access.inst.op) }, self.target)
        } else {
            smallvec::smallvec![access.address.len() as u8]
        };
        access.image.nsa_count = lens.len() as u8 - 1;
        if let ([only], true) = (&access.address[..], self.target.has(Feature::AlignedVgprs)) {
            return smallvec::smallvec![self.gather(&[*only, Piece::Undef], Bank::Vector).part(0, 1)];
        }
        let mut rest = &access.address[..];
        let part = |len: u8| {
            self.gather(rest.split_off(..usize::from(len)).expect("the parts add up"), Bank::Vector)
        };
        lens.into_iter().map(part).collect()
    }

    pub(crate) fn emit_image(&mut self, mut access: Access) {
        let parts = self.address_registers(&mut access);
        let (resource, sampler, waterfall) = if let Some(sampler) = access.sampler {
            let ([resource, sampler], waterfall) = self.begin_waterfall([access.resource, sampler]);
            (resource, Some(sampler), waterfall)
        } else {
            let ([resource], waterfall) = self.begin_waterfall([access.resource]);
            (resource, None, waterfall)
        };
        if !self.at_least(Generation::Gfx10) {
            access.image.dim = 0;
        }
        let mut inst =
            access.inst.with(Payload::Image(ImageControls::new(&access.image, access.inst.has_status())));
        inst.src[0] = parts[0];
        inst.src[2] = self.gather(&resource, Bank::Scalar);
        if let Some(sampler) = sampler {
            inst.src[3] = self.gather(&sampler, Bank::Scalar);
        }
        // Later rounds of a waterfall read the coordinates of lanes that earlier ones have served.
        let keeps_address = waterfall.is_some() || inst.tied_slot() != 0 || self.target.xnack().may_be_on();
        if waterfall.is_some() {
            inst.marks |= Marks::EARLY;
        }
        let listed = || parts[1..].chunks(4).map(|chunk| Inst::pseudo(Kind::Use, Opd::NONE, chunk));
        let run: SmallVec<[Inst; 4]> =
            listed().chain([inst]).chain(listed().filter(|_| keeps_address)).collect();
        self.push_glued(&run);
        self.end_waterfall(waterfall);
        self.await_volatile(&inst);
    }

    fn load_texel(&mut self, value: Value, inst: &ir::Inst, mut access: Access, status: u64) -> Result<()> {
        let texel = self.texel_of(value, inst);
        if status != 0 && !texel.has_status {
            return self.wrong_operands();
        }
        let is_d16 = self.is_d16(texel.ty)?;
        let dmask = access.image.dmask;
        let gathers = self.target.traits(access.inst.op).contains(Traits::GATHER);
        let mut kept = (1 << if gathers { 4 } else { texel.ty.lanes().min(dmask.count_ones()) }) - 1;
        if gathers && !dmask.is_power_of_two() {
            return self.unsupported("a gather whose `dmask` has not exactly one bit");
        }
        if !gathers {
            if !is_d16 {
                kept &= self.used_elements(&texel);
            }
            // The hardware loads at least one component.
            access.image.dmask = Some(choose_bits(dmask, kept)).filter(|&dmask| dmask != 0).unwrap_or(1);
        }
        let dwords = self.texel_dwords(kept.count_ones().max(1), is_d16);
        access.image.d16 = is_d16;
        access.image.lwe = status & LWE != 0 && self.target.format(access.inst.op) != Some(Format::Vimage);
        access.inst = access.inst.with_format(0, status & TFE != 0);
        self.aim_load(&mut access.inst, dwords, texel.has_status);
        let dst = access.inst.dst[0];
        self.emit_image(access);
        self.accept_texel(&texel, dst, kept);
        Ok(())
    }

    fn image_atomic(&mut self, value: Value, ty: Type, mut access: Access, data: &[Value]) -> Result<()> {
        if !matches!(ty.bits(), 32 | 64) || data.iter().any(|&part| self.ty(part) != ty) {
            return self.wrong_operands();
        }
        let data: Pieces = data.iter().flat_map(|&part| self.pieces(part)).collect();
        access.image.dmask = (1 << data.len()) - 1;
        access.inst.src[1] = self.gather(&data, Bank::Vector);
        if self.is_used(value) {
            access.inst.dst[0] = self.vgpr(data.len() as u32);
            access.inst.marks |= Marks::TIED_1;
            self.bind(value, access.inst.dst[0].part(0, ty.dwords()));
        }
        self.emit_image(access);
        Ok(())
    }

    fn image(&mut self, value: Value, inst: &ir::Inst, op: Op) -> Result<()> {
        let [form, ref operands @ .., status, policy] = *self.body.operands(inst) else {
            return self.wrong_operands();
        };
        let form = ImageForm(self.immediate(form)? as u8);
        let status = self.immediate(status)?;
        let policy = self.immediate(policy)?;
        let (operands, sampler, unorm) = match *operands {
            [ref rest @ .., sampler, unorm] if op.shape().src[3].is_value() => {
                (rest, Some(sampler), self.immediate(unorm)? != 0)
            }
            _ => (operands, None, self.target.format(op) != Some(Format::Vimage)),
        };
        let leading = if op == IMAGE_ATOMIC_CMPSWAP || op.is(Flags::STORE) { 2 } else { 1 };
        let Some((front, &[ref address @ .., resource])) = operands.split_at_checked(leading) else {
            return self.wrong_operands();
        };
        if self.ty(resource).bits() != 256 || sampler.is_some_and(|sampler| self.ty(sampler).bits() != 128) {
            return self.wrong_operands();
        }
        if form.is_guessed() && self.at_least(Generation::Gfx10) {
            return self.unsupported("an image intrinsic that does not name the image's dimensions");
        }
        if status & !(TFE | LWE) != 0
            || status != 0 && !op.is(Flags::LOAD)
            || status & TFE != 0 && self.target.has(Feature::Gfx90aInsts)
        {
            return self.unsupported("this request for an image access's status");
        }
        let da = form.is_array() && !self.at_least(Generation::Gfx10);
        let image = Image { dim: form.dimension(), unorm, da, ..Image::default() };
        let machine = Inst::new(op, Opd::NONE, &[]);
        let mut access = Access { inst: machine, image, address: Pieces::new(), resource, sampler };
        self.apply_policy(&mut access.inst, policy);
        self.image_address(&mut access, address)?;
        if !op.is(Flags::LOAD) {
            access.inst.marks |= Marks::EFFECT;
            self.note_write(value);
        }
        if op.is(Flags::ATOMIC) {
            return self.image_atomic(value, inst.ty, access, front);
        }
        access.image.dmask = self.immediate(front[leading - 1])? as u8 & 15;
        if op.is(Flags::LOAD) {
            return self.load_texel(value, inst, access, status);
        }
        access.image.d16 = self.is_d16(self.ty(front[0]))?;
        access.inst.src[1] =
            self.stored_texel(front[0], access.image.dmask.count_ones().max(1), access.image.d16);
        self.emit_image(access);
        Ok(())
    }

    /// Returns whether it knows the intrinsic.
    pub(crate) fn image_intrinsic(&mut self, value: Value, inst: &ir::Inst, intrinsic: I) -> Result<bool> {
        let op = Some(intrinsic.name()).filter(|name| name.starts_with("image.")).and_then(instruction_named);
        // Two intrinsics share the one instruction, which returns four samples only from gfx11 on.
        let suits =
            |op: Op| (intrinsic == I::IMAGE_MSAA_LOAD) == self.target.traits(op).contains(Traits::GATHER);
        match op.filter(|&op| self.target.supports(op) && (op != IMAGE_MSAA_LOAD || suits(op))) {
            Some(op) => self.image(value, inst, op).map(|()| true),
            None => Ok(false),
        }
    }
}
