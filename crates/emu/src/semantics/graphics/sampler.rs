//! Sampling: the level of detail, wrapping, depth comparison and filtering, as Vulkan and Direct3D
//! define them. Anisotropic filters act as their isotropic kin.

use wavesmith_isa::Generation;

use super::fields::{field, unimplemented};
use super::format::Texel;
use super::surface::Surface;
use crate::bits::sign_extend;
use crate::fault::Outcome;

/// Positions between texels, and levels of detail, have eight bits of fraction.
const STEPS: f64 = 256.0;

pub(super) struct Sampler {
    wraps: [u32; 3],
    /// Bits 0 to 2 pass a reference that is less, equal and greater.
    comparison: u32,
    pub unnormalised: bool,
    /// 0 blends, 1 takes the least texel and 2 the greatest.
    reduction: u32,
    least_lod: f64,
    greatest_lod: f64,
    lod_bias: f64,
    /// When magnifying, and when minifying.
    is_linear: [bool; 2],
    /// 0 stays in the first level, 1 takes the nearest and 2 blends two.
    between_levels: u32,
    border: u32,
}

/// What one lane asks for.
pub(super) struct Lookup {
    /// How many of the coordinates are filtered.
    pub axes: usize,
    pub coordinates: [f64; 3],
    pub slice: f64,
    pub offsets: [i64; 3],
    pub reference: Option<f32>,
}

/// Reads the texel at an address.
pub(super) type Fetch<'a> = dyn FnMut(u64) -> Outcome<Texel> + 'a;

/// The texel that stands for `index` in a row of `size`, or `None` for the border.
fn wrap(mode: u32, index: i64, size: i64) -> Option<u32> {
    let mirrored = |index: i64| index.max(-1 - index);
    let index = match mode {
        0 => index.rem_euclid(size),
        1 => size - 1 - mirrored(index.rem_euclid(2 * size) - size),
        2 => index.clamp(0, size - 1),
        3 => mirrored(index).min(size - 1),
        5 | 7 => mirrored(index),
        _ => index,
    };
    (0..size).contains(&index).then_some(index as u32)
}

impl Sampler {
    pub fn read(words: &[u32], generation: Generation) -> Self {
        let at = |low, len| field(words, low, len);
        let lod_bits = if generation >= Generation::Gfx12 { 13 } else { 12 };
        let lod = |index: usize| f64::from(at(32 + index * lod_bits as usize, lod_bits)) / STEPS;
        Self {
            wraps: [0, 3, 6].map(|low| at(low, 3)),
            comparison: at(12, 3),
            unnormalised: at(15, 1) != 0,
            reduction: at(29, 2),
            least_lod: lod(0),
            greatest_lod: lod(1),
            lod_bias: sign_extend(at(64, 14).into(), 14) as f64 / STEPS,
            is_linear: [84, 86].map(|low| at(low, 1) != 0),
            between_levels: at(90, 2),
            border: at(126, 2),
        }
    }

    /// The level of detail for steps of the coordinates to the next pixel across and down.
    pub fn lod_of(&self, surface: &Surface, gradients: [[f64; 3]; 2]) -> f64 {
        let size = surface.size(0).map(|size| if self.unnormalised { 1.0 } else { size.into() });
        let length =
            |step: [f64; 3]| step.iter().zip(size).map(|(step, size)| (step * size).powi(2)).sum::<f64>();
        libm::log2(length(gradients[0]).max(length(gradients[1]))) / 2.0
    }

    /// With the sampler's bias and limits, and no finer than `finest`.
    pub fn limited(&self, lod: f64, finest: f64) -> f64 {
        ((lod + self.lod_bias).max(self.least_lod).max(finest).min(self.greatest_lod) * STEPS).floor() / STEPS
    }

    /// The levels that a limited level of detail reads, with their weights.
    pub fn levels(&self, surface: &Surface, lod: f64) -> [(u32, f64); 2] {
        let lod = lod.clamp(0.0, (surface.levels - 1).into());
        match self.between_levels {
            0 => [(0, 1.0), (0, 0.0)],
            1 => [(lod.round() as u32, 1.0), (0, 0.0)],
            _ => [(lod as u32, 1.0 - lod.fract()), (lod as u32 + 1, lod.fract())],
        }
    }

    /// Along each axis, the first texel and the weight of the next.
    fn footprint(&self, surface: &Surface, lookup: &Lookup, level: u32, is_linear: bool) -> [(i64, f64); 3] {
        const FARTHEST: f64 = (1u64 << 40) as f64;
        std::array::from_fn(|axis| {
            let size = f64::from(surface.size(level)[axis]);
            let mut position = lookup.coordinates[axis] * if self.unnormalised { 1.0 } else { size };
            position = (position + lookup.offsets[axis] as f64).clamp(-FARTHEST, FARTHEST);
            position = match self.wraps[axis] {
                _ if axis >= lookup.axes || position.is_nan() => return (0, 0.0),
                // These stop halfway between the last texel and the border.
                4 => position.clamp(0.0, size),
                5 => position.abs().min(size),
                _ => position,
            };
            let position =
                if is_linear { ((position - 0.5) * STEPS).round() / STEPS } else { position.floor() };
            (position.floor() as i64, position - position.floor())
        })
    }

    fn texel(
        &self,
        surface: &Surface,
        lookup: &Lookup,
        at: [i64; 3],
        level: u32,
        fetch: &mut Fetch,
    ) -> Outcome<Texel> {
        let size = surface.size(level);
        let along = |axis: usize| match axis {
            _ if axis < lookup.axes => wrap(self.wraps[axis], at[axis], size[axis].into()),
            2 => Some((lookup.slice.round_ties_even() as u32).min(size[2] - 1)),
            _ => Some(0),
        };
        let address = (|| surface.address([along(0)?, along(1)?, along(2)?], level))();
        let element = &surface.element;
        let one = surface.element.one();
        let texel = match (address, self.border) {
            (Some(address), _) => fetch(address)?,
            (None, 0) => element.arrange([0; 4]),
            (None, 1) => element.arrange([0, 0, 0, one]),
            (None, 2) => element.arrange([one; 4]),
            (None, _) => return Err(unimplemented("border colours from a table")),
        };
        let Some(reference) = lookup.reference else { return Ok(texel) };
        let passes = match reference.partial_cmp(&f32::from_bits(texel[0])) {
            Some(order) => self.comparison >> (order as i32 + 1) & 1 != 0,
            None => self.comparison & 0b101 == 0b101,
        };
        Ok([f32::from(u8::from(passes)).to_bits(); 4])
    }

    pub fn sample(&self, surface: &Surface, lookup: &Lookup, lod: f64, fetch: &mut Fetch) -> Outcome<Texel> {
        let is_linear = self.is_linear[usize::from(lod > 0.0)] && !surface.element.is_integer();
        let mut taps = Vec::new();
        for (level, share) in self.levels(surface, lod).into_iter().filter(|&(_, share)| share > 0.0) {
            let footprint = self.footprint(surface, lookup, level, is_linear);
            for corner in 0..1 << lookup.axes {
                let along = [0, 1, 2].map(|axis| match (footprint[axis], corner >> axis & 1) {
                    ((first, fraction), 0) => (first, 1.0 - fraction),
                    ((first, fraction), _) => (first + 1, fraction),
                });
                let weight = along.iter().fold(share, |weight, (_, share)| weight * share);
                if weight > 0.0 {
                    taps.push((weight, self.texel(surface, lookup, along.map(|(at, _)| at), level, fetch)?));
                }
            }
        }
        if taps.len() <= 1 || surface.element.is_integer() {
            return Ok(taps.first().map_or([0; 4], |&(_, texel)| texel));
        }
        Ok(std::array::from_fn(|component| {
            let values =
                taps.iter().map(|(weight, texel)| (weight, f64::from(f32::from_bits(texel[component]))));
            let value = match self.reduction {
                1 => values.fold(f64::NAN, |least, (_, value)| least.min(value)),
                2 => values.fold(f64::NAN, |greatest, (_, value)| greatest.max(value)),
                _ => values.map(|(weight, value)| weight * value).sum(),
            };
            (value as f32).to_bits()
        }))
    }

    /// The four texels that a linear filter would blend, anticlockwise from the lower left.
    pub fn gather(
        &self,
        surface: &Surface,
        lookup: &Lookup,
        lod: f64,
        fetch: &mut Fetch,
    ) -> Outcome<[Texel; 4]> {
        let level = self.levels(surface, lod)[0].0;
        let mut texels = [[0; 4]; 4];
        let [(x, _), (y, _), (z, _)] = self.footprint(surface, lookup, level, true);
        for (texel, (across, down)) in texels.iter_mut().zip([(0, 1), (1, 1), (1, 0), (0, 0)]) {
            *texel = self.texel(surface, lookup, [x + across, y + down, z], level, fetch)?;
        }
        Ok(texels)
    }
}
