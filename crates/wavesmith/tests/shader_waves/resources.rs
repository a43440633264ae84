//! Buffer, image and sampler resources in each generation's layout.

use super::Chip;

const SELECT_XYZW: u32 = 4 | 5 << 3 | 6 << 6 | 7 << 9;
pub const ROW_BYTES: usize = 256;

/// Data and number format before gfx10, and the one number on gfx10 and from gfx11 on.
#[derive(Clone, Copy)]
pub struct Format([u32; 4]);

impl Format {
    pub const R32_UINT: Self = Self([4, 4, 20, 20]);
    pub const R32_FLOAT: Self = Self([4, 7, 22, 22]);
    pub const RG16_SNORM: Self = Self([5, 1, 24, 24]);
    pub const RG11_B10_FLOAT: Self = Self([6, 7, 36, 30]);
    pub const RGBA8_UNORM: Self = Self([10, 0, 56, 42]);

    /// As a typed buffer instruction has it.
    pub fn on(self, chip: Chip) -> u32 {
        match chip.number() {
            ..1000 => self.0[0] | self.0[1] << 4,
            1000..1100 => self.0[2],
            _ => self.0[3],
        }
    }
}

pub fn buffer(chip: Chip, address: u64, stride: u32, records: u32, format: Format) -> [u32; 4] {
    const CHECK_INDEX: u32 = 1 << 28;
    let format = match chip.number() {
        ..1000 => format.0[0] << 15 | format.0[1] << 12,
        _ => format.on(chip) << 12 | CHECK_INDEX,
    };
    let records = if chip.number() / 100 == 8 { records * stride } else { records };
    [address as u32, (address >> 32) as u32 | stride << 16, records, SELECT_XYZW | format]
}

/// A square 2D image.
pub fn image(chip: Chip, address: u64, size: u32, levels: u32, format: Format) -> [u32; 8] {
    const TYPE_2D: u32 = 9 << 28;
    let last = size - 1;
    let (second, third) = match chip.number() {
        ..1000 => (format.0[0] << 20 | format.0[1] << 26, last),
        1000..1200 => (format.on(chip) << 20 | last << 30, last >> 2),
        _ => (format.on(chip) << 17 | last << 30, last >> 2),
    };
    let last_level = (levels - 1) << if chip.number() >= 1200 { 15 } else { 16 };
    [
        (address >> 8) as u32,
        (address >> 40) as u32 | second,
        third | last << 14,
        SELECT_XYZW | last_level | TYPE_2D,
        0,
        0,
        0,
        0,
    ]
}

/// Repeats, reaches four levels, blends between levels, and passes a reference that is less.
pub fn sampler(linear: bool) -> [u32; 4] {
    [1 << 12, 0x7f_e000, if linear { 1 << 20 | 1 << 22 } else { 0 } | 2 << 26, 0]
}

/// The levels of a square image of words.
pub fn texels(size: u32, levels: u32, texel: impl Fn(u32, u32, u32) -> u32) -> Vec<u8> {
    let rows = (0..levels).flat_map(|level| (0..size >> level).map(move |y| (level, y)));
    let words = rows.flat_map(|(level, y)| (0..ROW_BYTES as u32 / 4).map(move |x| (level, x, y)));
    words.flat_map(|(level, x, y)| texel(level, x, y).to_le_bytes()).collect()
}
