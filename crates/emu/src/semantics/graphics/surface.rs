//! An image as its resource describes it, and where its texels lie.
//!
//! Only linear images are known. A row takes a multiple of 256 bytes unless the resource gives a pitch,
//! slices follow one another, and so do the levels, each with all its slices.

use wavesmith_isa::{Feature, Generation, Target};

use super::fields::{field, unimplemented};
use super::format::Element;
use crate::fault::Outcome;

const ROW_ALIGNMENT: u64 = 256;
/// The types of resource that are images, in the order of an instruction's dimensions.
pub(super) const FIRST_IMAGE_TYPE: u32 = 8;
pub(super) const DIM_1D: u8 = 0;
pub(super) const DIM_2D: u8 = 1;
pub(super) const DIM_3D: u8 = 2;
pub(super) const DIM_1D_ARRAY: u8 = 4;
pub(super) const DIM_2D_ARRAY: u8 = 5;

pub(super) fn resource_type(resource: &[u32]) -> u32 {
    field(resource, 124, 4)
}

pub(super) struct Surface {
    pub element: Element,
    base: u64,
    /// Of level 0. The last is the depth, or the slices of an array.
    size: [u32; 3],
    is_volume: bool,
    /// In texels, for level 0.
    pitch: Option<u32>,
    first_level: u32,
    /// How many levels and slices the resource shows.
    pub levels: u32,
    first_slice: u32,
}

impl Surface {
    /// `None` if nothing is bound.
    pub fn read(resource: &[u32], target: &Target) -> Outcome<Option<Self>> {
        let generation = target.generation();
        let at = |low, len| field(resource, low, len);
        let Some(dim) = resource_type(resource).checked_sub(FIRST_IMAGE_TYPE).map(|dim| dim as u8) else {
            return Ok(None);
        };
        if ![DIM_1D, DIM_2D, DIM_3D, DIM_1D_ARRAY, DIM_2D_ARRAY].contains(&dim) {
            return Err(unimplemented("cube maps and multisampled images"));
        }
        // Earlier chips have an index into a table that only the driver knows.
        if generation >= Generation::Gfx9 && at(116, 5) != 0 {
            return Err(unimplemented("tiled images"));
        }
        let element = match generation {
            Generation::Gfx12 => Element::encoded(at(49, 8), target),
            Generation::Gfx11 => Element::encoded(at(52, 8), target),
            Generation::Gfx10 => Element::encoded(at(52, 9), target),
            _ => Element::split(at(52, 6), at(58, 4)),
        };
        let Some(element) = element? else { return Ok(None) };
        let (width, height) = match generation {
            Generation::Gfx12 => (at(62, 16), at(78, 16)),
            Generation::Gfx10 | Generation::Gfx11 => (at(62, 14), at(78, 14)),
            _ => (at(64, 14), at(78, 14)),
        };
        let (first_level, last_level) =
            if generation == Generation::Gfx12 { (at(57, 5), at(111, 5)) } else { (at(108, 4), at(112, 4)) };
        let is_flat = dim <= DIM_2D;
        let pitch = match generation {
            Generation::Gfx12 if is_flat => at(128, 16),
            _ if target.has(Feature::ImagePitchInDepthField) && is_flat => at(128, 14),
            Generation::Gfx10 | Generation::Gfx11 | Generation::Gfx12 => 0,
            Generation::Gfx9 => at(141, 16),
            _ => at(141, 14),
        };
        let first_slice = if generation >= Generation::Gfx10 { at(144, 13) } else { at(160, 13) };
        Ok(Some(Self {
            element: element.selected_by(resource),
            base: (u64::from(at(0, 32)) | u64::from(at(32, 8)) << 32) << 8,
            size: [width + 1, height + 1, if is_flat { 1 } else { at(128, 13) + 1 }],
            is_volume: dim == DIM_3D,
            pitch: (pitch > 0 && pitch >= width).then_some(pitch + 1),
            first_level,
            levels: last_level.saturating_sub(first_level) + 1,
            first_slice: if dim >= DIM_1D_ARRAY { first_slice } else { 0 },
        }))
    }

    fn stored_size(&self, level: u32) -> [u32; 3] {
        let [width, height, depth] = self.size;
        let shrunk = |size: u32| size.unbounded_shr(level).max(1);
        [shrunk(width), shrunk(height), if self.is_volume { shrunk(depth) } else { depth }]
    }

    /// Of a level that the resource shows.
    pub fn size(&self, level: u32) -> [u32; 3] {
        let [width, height, depth] = self.stored_size(self.first_level + level);
        [width, height, depth.saturating_sub(self.first_slice).max(1)]
    }

    fn row_bytes(&self, level: u32) -> u64 {
        let bytes = |texels: u32| u64::from(texels) * self.element.size() as u64;
        match self.pitch {
            Some(pitch) if level == 0 => bytes(pitch),
            _ => bytes(self.stored_size(level)[0]).next_multiple_of(ROW_ALIGNMENT),
        }
    }

    /// `None` outside the image.
    pub fn address(&self, position: [u32; 3], level: u32) -> Option<u64> {
        if level >= self.levels || position.iter().zip(self.size(level)).any(|(&at, size)| at >= size) {
            return None;
        }
        let level = self.first_level + level;
        let [x, y, z] = position.map(u64::from);
        let slice_bytes = |level| self.row_bytes(level) * u64::from(self.stored_size(level)[1]);
        let before: u64 =
            (0..level).map(|level| slice_bytes(level) * u64::from(self.stored_size(level)[2])).sum();
        let slice = (z + u64::from(self.first_slice)) * slice_bytes(level);
        Some(self.base + before + slice + y * self.row_bytes(level) + x * self.element.size() as u64)
    }
}
