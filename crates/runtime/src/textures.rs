//! Arrays, which are pitched memory here, and the formats of their texels.

use std::ffi::c_int;

use wavesmith_emu::texture::{ChannelOrder, ChannelType, ImageLayout};

use crate::handles::Address;
use crate::status::{Outcome, Status, require};
use crate::work::{Extent, Pitched};

/// `hipChannelFormatDesc`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Format {
    pub bits: [c_int; 4],
    pub kind: c_int,
}

#[derive(Clone, Copy)]
pub struct Array {
    pub address: Address,
    pub format: Format,
    pub layout: ImageLayout,
    /// As the program gave it, with 0 for the dimensions that it lacks.
    pub extent: Extent,
    pub flags: u32,
}

impl Format {
    /// `is_normalised` says that integers are read as floats from 0 or -1 to 1.
    pub fn channels(&self, is_normalised: bool) -> Outcome<(ChannelOrder, ChannelType)> {
        use ChannelType::*;
        const SIGNED: c_int = 0;
        const UNSIGNED: c_int = 1;
        const FLOAT: c_int = 2;
        let order = match self.bits {
            [_, 0, 0, 0] => ChannelOrder::R,
            [x, y, 0, 0] if x == y => ChannelOrder::Rg,
            [x, y, z, w] if [y, z, w] == [x; 3] => ChannelOrder::Rgba,
            _ => return Err(Status::InvalidChannelDescriptor),
        };
        let channel_type = match (self.kind, self.bits[0], is_normalised) {
            (SIGNED, 8, true) => Snorm8,
            (SIGNED, 16, true) => Snorm16,
            (UNSIGNED, 8, true) => Unorm8,
            (UNSIGNED, 16, true) => Unorm16,
            (SIGNED, 8, _) => Signed8,
            (SIGNED, 16, _) => Signed16,
            (SIGNED, 32, _) => Signed32,
            (UNSIGNED, 8, _) => Unsigned8,
            (UNSIGNED, 16, _) => Unsigned16,
            (UNSIGNED, 32, _) => Unsigned32,
            (FLOAT, 16, _) => Half,
            (FLOAT, 32, _) => Float,
            _ => return Err(Status::InvalidChannelDescriptor),
        };
        Ok((order, channel_type))
    }
}

impl Array {
    pub fn row_bytes(&self) -> usize {
        self.layout.size[0] as usize * self.layout.texel_bytes() as usize
    }

    /// Its memory from `position` on, if `extent` fits there. Both count bytes along a row.
    pub fn part(&self, position: Extent, extent: Extent) -> Outcome<Pitched> {
        let [_, height, depth] = self.layout.size.map(|side| side as usize);
        let limits = [self.row_bytes(), height, depth];
        require((0..3).all(|axis| position[axis].saturating_add(extent[axis]) <= limits[axis]))?;
        Ok(Pitched { address: self.address, pitch: self.layout.row_pitch() as usize, height }
            .starting_at(position))
    }
}
