//! Image instructions: the parts of their addresses, and loads, stores, atomics, samples and gathers.

use wavesmith_isa::image::address_parts;
use wavesmith_isa::{Feature, Inst, Operand, Target};
use wavesmith_support::float::f16_to_f32;

use super::components::Components;
use super::fields::unimplemented;
use super::format::Texel;
use super::sampler::{Lookup, Sampler};
use super::surface::{
    DIM_1D, DIM_1D_ARRAY, DIM_2D, DIM_2D_ARRAY, DIM_3D, FIRST_IMAGE_TYPE, Surface, resource_type,
};
use crate::bits::sign_extend;
use crate::fault::Outcome;
use crate::lanes::{MAX_LANES, lanes_of};
use crate::opcode::atomic::{self as atomics, AtomicOperation};
use crate::opcode::image::{self as opcode, ImageOperation, Parts, image_operation};
use crate::opcode::memory::Portion;
use crate::semantics::action::{Action, action};
use crate::semantics::atomic::Atomic;
use crate::semantics::binder::Binder;
use crate::semantics::operand::scalar_slot;
use crate::semantics::request::{Operation, Request, Space};
use crate::semantics::shared::{Shared, Traffic};
use crate::wave::Wave;

/// Where one part of an address lies.
#[derive(Clone, Copy)]
struct Place {
    word: usize,
    /// For a part of 16 bits, whether it is the word's high half.
    half: Option<bool>,
}

/// Where the parts of an address lie.
#[derive(Default)]
struct Layout {
    axes: usize,
    offsets: Option<Place>,
    bias: Option<Place>,
    reference: Option<Place>,
    /// Along each axis across, and then down.
    gradients: Vec<Place>,
    coordinates: Vec<Place>,
    slice: Option<Place>,
    level: Option<Place>,
    finest_level: Option<Place>,
    words: usize,
}

impl Layout {
    fn of(inst: &Inst, target: &Target) -> Self {
        let a16 = inst.image.a16;
        let dim = inst.image.dim;
        let parts = opcode::address_parts(inst.op);
        let has = |part| parts.contains(part);
        let axes = match dim {
            _ if image_operation(inst.op) == Some(ImageOperation::GetSize) => 0,
            DIM_1D | DIM_1D_ARRAY => 1,
            DIM_3D => 3,
            _ => 2,
        };
        let mut words = 0;
        let mut take = |count: usize, halves: bool| {
            let first = words;
            let sharing = 1 + usize::from(halves);
            words += count.div_ceil(sharing);
            (0..count).map(move |index| Place {
                word: first + index / sharing,
                half: halves.then_some(index % 2 == 1),
            })
        };
        let offsets = take(has(Parts::OFFSETS).into(), false).next();
        let bias = take(has(Parts::BIAS).into(), a16).next();
        let reference = take(has(Parts::REFERENCE).into(), false).next();
        let count = if has(Parts::GRADIENTS) { axes } else { 0 };
        let short_gradients = has(Parts::SHORT_GRADIENTS) || a16 && !target.has(Feature::ImageG16);
        let gradients = take(count, short_gradients).chain(take(count, short_gradients)).collect();
        let has_slice = dim > DIM_3D && axes > 0;
        let has_level = has(Parts::LEVEL);
        let mut body = take(axes + usize::from(has_slice) + usize::from(has_level || has(Parts::CLAMP)), a16);
        let coordinates = body.by_ref().take(axes).collect();
        let slice = if has_slice { body.next() } else { None };
        let (level, finest_level) = if has_level { (body.next(), None) } else { (None, body.next()) };
        Self { axes, offsets, bias, reference, gradients, coordinates, slice, level, finest_level, words }
    }
}

/// Before gfx10 the resource, not the instruction, says how many coordinates there are. This gives the
/// instruction its dimensions and the true width of its address.
pub(crate) fn shape_by_resource(inst: &mut Inst, wave: &Wave, target: &Target) {
    let resource = scalar_slot(inst.src[2]).map_or(&[][..], |slot| &wave.scalars[slot..]);
    inst.image.dim = match (resource_type(resource).saturating_sub(FIRST_IMAGE_TYPE) as u8, inst.image.da) {
        (DIM_1D | DIM_1D_ARRAY, false) => DIM_1D,
        (DIM_1D | DIM_1D_ARRAY, true) => DIM_1D_ARRAY,
        (DIM_2D | DIM_2D_ARRAY, false) => DIM_2D,
        (DIM_2D | DIM_2D_ARRAY, true) => DIM_2D_ARRAY,
        (other, _) => other,
    };
    inst.src[0].len = Layout::of(inst, target).words as u8;
}

/// The address of an instruction.
struct Address {
    layout: Layout,
    registers: Vec<usize>,
    site: u64,
}

impl Address {
    fn new(binder: &Binder) -> Option<Self> {
        let inst = binder.inst;
        let layout = Layout::of(binder.inst, binder.target());
        let mut registers = Vec::new();
        let starts =
            std::iter::once(inst.src[0]).chain(inst.image.nsa.map(|index| Operand::vgpr(index.into(), 1)));
        for (start, len) in starts.zip(address_parts(inst, binder.target())) {
            let len = if inst.image.nsa_count == 0 { layout.words } else { len.into() };
            let first = binder.vector(start)?;
            registers.extend(first..first + len);
        }
        (registers.len() >= layout.words).then_some(Self { layout, registers, site: binder.address })
    }

    fn bits(&self, wave: &Wave, Place { word, half }: Place, lane: usize) -> u32 {
        let word = wave.vector(self.registers[word])[lane];
        half.map_or(word, |high| word >> (16 * u32::from(high)) & 0xffff)
    }

    fn float(&self, wave: &Wave, place: Place, lane: usize) -> f64 {
        let bits = self.bits(wave, place, lane);
        (if place.half.is_some() { f16_to_f32(bits as u16) } else { f32::from_bits(bits) }).into()
    }

    fn floats(&self, wave: &Wave, places: &[Place], lane: usize) -> [f64; 3] {
        [0, 1, 2].map(|axis| places.get(axis).map_or(0.0, |&place| self.float(wave, place, lane)))
    }

    /// For an instruction with no sampler, where the lane's texel lies if it is in the image.
    fn of_texel(&self, wave: &Wave, surface: &Surface, lane: usize) -> Option<u64> {
        let bits = |place: Option<Place>| place.map_or(0, |place| self.bits(wave, place, lane));
        let [x, y, z] = [0, 1, 2].map(|axis| self.layout.coordinates.get(axis).copied());
        surface.address([x, y, z.or(self.layout.slice)].map(bits), bits(self.layout.level))
    }

    fn lookup(&self, wave: &Wave, lane: usize) -> Lookup {
        let layout = &self.layout;
        let offsets = layout.offsets.map_or(0, |place| self.bits(wave, place, lane));
        Lookup {
            axes: layout.axes,
            coordinates: self.floats(wave, &layout.coordinates, lane),
            slice: layout.slice.map_or(0.0, |place| self.float(wave, place, lane)),
            offsets: [0, 8, 16].map(|low| sign_extend((offsets >> low).into(), 6)),
            reference: layout.reference.map(|place| self.float(wave, place, lane) as f32),
        }
    }

    /// Without gradients, the differences within the lane's quad serve, whether its lanes are active or not.
    fn lod(&self, wave: &Wave, sampler: &Sampler, surface: &Surface, lane: usize) -> f64 {
        let layout = &self.layout;
        if let Some(place) = layout.level {
            return self.float(wave, place, lane);
        }
        let gradients = if layout.gradients.is_empty() {
            let [corner, across, down] =
                [0, 1, 2].map(|at| self.floats(wave, &layout.coordinates, lane & !3 | at));
            [across, down].map(|other| [0, 1, 2].map(|axis| other[axis] - corner[axis]))
        } else {
            let (across, down) = layout.gradients.split_at(layout.axes);
            [across, down].map(|places| self.floats(wave, places, lane))
        };
        sampler.lod_of(surface, gradients) + layout.bias.map_or(0.0, |place| self.float(wave, place, lane))
    }

    /// Moves `words` to or from the texel at `address` for one lane, and returns what that leaves there.
    fn access(
        &self,
        job: &mut Job,
        operation: Operation,
        address: u64,
        words: [u32; 4],
    ) -> Outcome<[u32; 4]> {
        let size =
            if let Operation::Atomic(atomic) = operation { atomic.size } else { job.surface.element.size() };
        job.shared.data.iter_mut().zip(words).for_each(|(row, word)| row[job.lane] = word);
        let addresses = &[address; MAX_LANES];
        let lanes = 1 << job.lane;
        Request { space: Space::Global, addresses, lanes, size, word: 0, site: self.site }
            .perform(operation, job.wave, job.shared)?;
        Ok([0, 1, 2, 3].map(|word| job.shared.data[word][job.lane]))
    }

    fn fetch(&self, job: &mut Job, address: u64) -> Outcome<Texel> {
        Ok(job.surface.element.decode(self.access(job, Operation::Load, address, [0; 4])?))
    }
}

/// One lane's part of an instruction.
struct Job<'a, 'b> {
    wave: &'a Wave,
    shared: &'a mut Shared<'b>,
    surface: &'a Surface,
    lane: usize,
}

type Work = Box<dyn Fn(&Address, &mut Job) -> Outcome<Texel> + Send + Sync>;

fn work(run: impl Fn(&Address, &mut Job) -> Outcome<Texel> + Send + Sync + 'static) -> Option<Work> {
    Some(Box::new(run))
}

pub(crate) fn bind(binder: &Binder) -> Option<Action> {
    let inst = binder.inst;
    let operation = image_operation(inst.op)?;
    let target = *binder.target();
    let work = match operation {
        _ if inst.image.dmask == 0 && !inst.dst[0].is_none() => work(|_, _| Ok([0; 4])),
        ImageOperation::Load => {
            work(|address, job| match address.of_texel(job.wave, job.surface, job.lane) {
                Some(texel) => address.fetch(job, texel),
                None => Ok(job.surface.element.arrange([0; 4])),
            })
        }
        ImageOperation::Store => store(binder),
        ImageOperation::GetSize => work(|address, job| {
            let level = address.layout.level.map_or(0, |place| address.bits(job.wave, place, job.lane));
            let levels = job.surface.levels;
            let [width, height, depth] = if level < levels { job.surface.size(level) } else { [0; 3] };
            Ok([width, height, depth, levels])
        }),
        ImageOperation::Atomic => atomic(binder),
        ImageOperation::Sample | ImageOperation::Gather | ImageOperation::GetLod => sample(binder, operation),
    }?;
    let mask = if operation == ImageOperation::Gather { 15 } else { inst.image.dmask.max(1) };
    // A compare-and-swap returns half as much as it sends.
    let mask = if is_compare_swap(binder) { mask >> (mask.count_ones() / 2) } else { mask };
    let result = if inst.dst[0].is_none() {
        None
    } else {
        Some(Components::new(binder, inst.dst[0], mask, portion(binder))?)
    };
    let address = Address::new(binder)?;
    let slot = scalar_slot(inst.src[2])?;
    let words = if inst.image.r128 { 4 } else { 8 };
    action(move |wave, shared| {
        let surface = Surface::read(&wave.scalars[slot..][..words], &target)?;
        let mut texels = [[0; 4]; MAX_LANES];
        for lane in lanes_of(wave.exec()) {
            if let Some(surface) = &surface {
                texels[lane] = work(&address, &mut Job { wave, shared, surface, lane })?;
            }
        }
        // Texels are fetched one by one here, which says nothing about cache lines.
        shared.traffic = Traffic { vector_memory: true, ..Traffic::default() };
        for lane in lanes_of(wave.exec()) {
            if let Some(result) = &result {
                result.write(wave, lane, texels[lane], surface.as_ref().map(|surface| &surface.element));
            }
        }
        Ok(())
    })
}

fn store(binder: &Binder) -> Option<Work> {
    let data = Components::new(binder, binder.inst.src[1], binder.inst.image.dmask, portion(binder))?;
    work(move |address, job| {
        let element = &job.surface.element;
        let words = element.encode(data.read(job.wave, job.lane, element));
        let texel = address.of_texel(job.wave, job.surface, job.lane);
        texel.map_or(Ok(words), |texel| address.access(job, Operation::Store, texel, words))
    })
}

fn portion(binder: &Binder) -> Portion {
    if binder.inst.image.d16 { Portion::Low } else { Portion::Whole }
}

fn is_compare_swap(binder: &Binder) -> bool {
    matches!(atomics::atomic(binder.op()), Some((AtomicOperation::CompareSwap, _)))
}

fn atomic(binder: &Binder) -> Option<Work> {
    let count = binder.inst.image.dmask.count_ones().max(1) as usize;
    let is_wide = count == if is_compare_swap(binder) { 4 } else { 2 };
    let (operation, ty) = atomics::atomic(binder.op())?;
    let atomic = Atomic::new(operation, if is_wide { ty.widened()? } else { ty })?;
    let first = binder.vector(binder.inst.src[1])?;
    work(move |address, job| {
        if atomic.size != job.surface.element.size() {
            return Err(unimplemented("an atomic of another size than the image's texels"));
        }
        let words =
            [0, 1, 2, 3].map(|word| if word < count { job.wave.vector(first + word)[job.lane] } else { 0 });
        let texel = address.of_texel(job.wave, job.surface, job.lane);
        texel.map_or(Ok([0; 4]), |texel| address.access(job, Operation::Atomic(atomic), texel, words))
    })
}

fn sample(binder: &Binder, operation: ImageOperation) -> Option<Work> {
    let inst = binder.inst;
    let generation = binder.target().generation();
    let slot = scalar_slot(inst.src[3])?;
    let unnormalised = inst.image.unorm;
    let at_level_0 = opcode::address_parts(inst.op).contains(Parts::LEVEL_ZERO);
    let gathered =
        (operation == ImageOperation::Gather).then_some(inst.image.dmask.trailing_zeros() as usize % 4);
    let only_lod = operation == ImageOperation::GetLod;
    work(move |address, job| {
        let wave = job.wave;
        let surface = job.surface;
        let lane = job.lane;
        let mut sampler = Sampler::read(&wave.scalars[slot..], generation);
        sampler.unnormalised |= unnormalised;
        let wanted = if at_level_0 { 0.0 } else { address.lod(wave, &sampler, surface, lane) };
        let finest = address.layout.finest_level.map_or(0.0, |place| address.float(wave, place, lane));
        let lookup = address.lookup(wave, lane);
        let lod = sampler.limited(wanted, finest);
        let fetch = &mut |texel| address.fetch(job, texel);
        match gathered {
            Some(component) => {
                Ok(sampler.gather(surface, &lookup, lod, fetch)?.map(|texel| texel[component]))
            }
            None if only_lod => {
                let used =
                    sampler.levels(surface, lod).iter().map(|&(level, share)| f64::from(level) * share).sum();
                Ok([used, wanted, 0.0, 0.0].map(|lod: f64| (lod as f32).to_bits()))
            }
            None => sampler.sample(surface, &lookup, lod, fetch),
        }
    })
}
