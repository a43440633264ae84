//! Builds the descriptors of images and samplers, as ROCm's runtime hands them to kernels.
//!
//! An OpenCL image or sampler argument is the address of its descriptor. A HIP texture or surface object is the
//! address of an image's descriptor, with a sampler's straight after it.
//!
//! Images are linear: rows start at multiples of [`ROW_ALIGNMENT`] bytes, and slices follow one another. The
//! emulator's instructions read descriptors with code of their own.

use wavesmith_isa::symbol::BufferFormat;
use wavesmith_isa::{Feature, Generation, Target};

/// Of an image's address and of its rows. An image that is a buffer needs neither.
pub const ROW_ALIGNMENT: u64 = 256;
/// The hardware's eight words, and then the channel type, the channel order, the width and padding.
pub const IMAGE_WORDS: usize = 12;
pub const SAMPLER_WORDS: usize = 4;

const MAX_SIDE: u32 = 1 << 14;
const MAX_SLICES: u32 = 1 << 13;
const MAX_BUFFER_TEXELS: u32 = 1 << 27;

/// How the coordinates of an image are read.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Geometry {
    /// OpenCL's `image1d_buffer_t`, and HIP's textures of linear memory.
    Buffer,
    Line,
    LineArray,
    Plane,
    PlaneArray,
    Volume,
}

/// The channels of a texel, in their order in memory. The numbers are HSA's.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ChannelOrder {
    A = 0,
    R = 1,
    Rg = 3,
    Ra = 5,
    Rgba = 8,
    Bgra = 9,
    Argb = 10,
    Abgr = 11,
    Srgba = 14,
    Sbgra = 15,
    Intensity = 16,
    Luminance = 17,
    Depth = 18,
}

/// What each channel holds. The numbers are HSA's.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum ChannelType {
    Snorm8 = 0,
    Snorm16 = 1,
    Unorm8 = 2,
    Unorm16 = 3,
    Signed8 = 8,
    Signed16 = 9,
    Signed32 = 10,
    Unsigned8 = 11,
    Unsigned16 = 12,
    Unsigned32 = 13,
    Half = 14,
    Float = 15,
}

/// Where a component that a kernel reads comes from.
#[derive(Clone, Copy)]
enum Select {
    Zero = 0,
    One = 1,
    X = 4,
    Y = 5,
    Z = 6,
    W = 7,
}

impl ChannelOrder {
    /// How many channels a texel has in memory.
    pub fn channels(self) -> u32 {
        use ChannelOrder::*;
        match self {
            A | R | Intensity | Luminance | Depth => 1,
            Rg | Ra => 2,
            Rgba | Bgra | Argb | Abgr | Srgba | Sbgra => 4,
        }
    }

    fn is_srgb(self) -> bool {
        matches!(self, Self::Srgba | Self::Sbgra)
    }

    /// For red, green, blue and alpha.
    fn selects(self) -> [Select; 4] {
        use Select::*;
        match self {
            Self::A => [Zero, Zero, Zero, X],
            Self::R => [X, Zero, Zero, One],
            Self::Rg => [X, Y, Zero, One],
            Self::Ra => [X, Zero, Zero, Y],
            Self::Rgba | Self::Srgba => [X, Y, Z, W],
            Self::Bgra | Self::Sbgra => [Z, Y, X, W],
            Self::Argb => [Y, Z, W, X],
            Self::Abgr => [W, Z, Y, X],
            Self::Intensity => [X, X, X, X],
            Self::Luminance => [X, X, X, One],
            Self::Depth => [X, Zero, Zero, Zero],
        }
    }
}

impl ChannelType {
    /// Of one channel.
    pub fn bytes(self) -> u32 {
        use ChannelType::*;
        match self {
            Snorm8 | Unorm8 | Signed8 | Unsigned8 => 1,
            Snorm16 | Unorm16 | Signed16 | Unsigned16 | Half => 2,
            Signed32 | Unsigned32 | Float => 4,
        }
    }

    fn number_format(self) -> u8 {
        use ChannelType::*;
        match self {
            Unorm8 | Unorm16 => 0,
            Snorm8 | Snorm16 => 1,
            Unsigned8 | Unsigned16 | Unsigned32 => 4,
            Signed8 | Signed16 | Signed32 => 5,
            Half | Float => 7,
        }
    }
}

/// An image without its texels.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ImageLayout {
    /// Which of `size` count.
    pub geometry: Geometry,
    /// The width, the height, and the depth or the slices of an array. Those that the geometry lacks are 1.
    pub size: [u32; 3],
    /// The channels of a texel.
    pub order: ChannelOrder,
    /// What each holds.
    pub channel_type: ChannelType,
}

/// The words of a descriptor, as one string of bits.
struct Fields<const N: usize>([u32; N]);

impl<const N: usize> Fields<N> {
    /// A field may cross into the next word.
    fn set(&mut self, low_bit: usize, value: impl Into<u64>) {
        let shifted = value.into() << (low_bit % 32);
        self.0[low_bit / 32] |= shifted as u32;
        if shifted >> 32 != 0 {
            self.0[low_bit / 32 + 1] |= (shifted >> 32) as u32;
        }
    }
}

impl ImageLayout {
    /// Of one texel.
    pub fn texel_bytes(&self) -> u64 {
        (self.order.channels() * self.channel_type.bytes()).into()
    }

    /// The least distance from one row to the next.
    pub fn row_pitch(&self) -> u64 {
        (u64::from(self.size[0]) * self.texel_bytes()).next_multiple_of(ROW_ALIGNMENT)
    }

    /// Of all slices together.
    pub fn rows(&self) -> u64 {
        u64::from(self.size[1]) * u64::from(self.size[2])
    }

    /// Says what keeps `target` from holding this image.
    pub fn check(&self, target: &Target) -> Result<(), String> {
        let limits = match self.geometry {
            Geometry::Buffer => [MAX_BUFFER_TEXELS, 1, 1],
            Geometry::Line => [MAX_SIDE, 1, 1],
            Geometry::LineArray => [MAX_SIDE, 1, MAX_SLICES],
            Geometry::Plane => [MAX_SIDE, MAX_SIDE, 1],
            Geometry::PlaneArray | Geometry::Volume => [MAX_SIDE, MAX_SIDE, MAX_SLICES],
        };
        for ((size, limit), name) in self.size.into_iter().zip(limits).zip(["width", "height", "depth"]) {
            if !(1..=limit).contains(&size) {
                return Err(format!("the image's {name} is {size}, and must be from 1 to {limit}"));
            }
        }
        if self.order.is_srgb()
            && (self.channel_type != ChannelType::Unorm8 || self.geometry == Geometry::Buffer)
        {
            return Err("an sRGB image has normalised unsigned bytes, and is no buffer".into());
        }
        if !target.has(Feature::ImageInsts) {
            return Err(format!("{} has no image instructions", target.processor().name));
        }
        Ok(())
    }

    /// The descriptor of the image at `address`, whose rows are `row_pitch` bytes apart.
    pub fn descriptor(
        &self,
        address: u64,
        row_pitch: u64,
        target: &Target,
    ) -> Result<[u32; IMAGE_WORDS], String> {
        self.check(target)?;
        let mut fields = Fields([0; IMAGE_WORDS]);
        if self.geometry == Geometry::Buffer {
            self.describe_buffer(&mut fields, address, target);
        } else {
            self.check_rows(address, row_pitch, target)?;
            self.describe_image(&mut fields, address, row_pitch, target);
        }
        for (index, select) in self.order.selects().into_iter().enumerate() {
            fields.set(96 + 3 * index, select as u32);
        }
        fields.0[8..11].copy_from_slice(&[self.channel_type as u32, self.order as u32, self.size[0]]);
        Ok(fields.0)
    }

    fn is_flat(&self) -> bool {
        matches!(self.geometry, Geometry::Line | Geometry::Plane)
    }

    fn check_rows(&self, address: u64, row_pitch: u64, target: &Target) -> Result<(), String> {
        let holds_pitch = !target.has(Feature::ImageNamesDimension)
            || self.is_flat() && target.has(Feature::ImagePitchInDepthField);
        let widest = if holds_pitch { u64::from(MAX_SIDE) * self.texel_bytes() } else { self.row_pitch() };
        if !(address | row_pitch).is_multiple_of(ROW_ALIGNMENT) {
            return Err(format!("an image and its rows must start at multiples of {ROW_ALIGNMENT} bytes"));
        }
        if !(self.row_pitch()..=widest).contains(&row_pitch) {
            return Err(format!(
                "this image's rows must be from {} to {widest} bytes apart",
                self.row_pitch()
            ));
        }
        Ok(())
    }

    fn format(&self) -> BufferFormat {
        let bits = (8 * self.channel_type.bytes()).to_string();
        let name = vec![bits; self.order.channels() as usize].join("_");
        let data = BufferFormat::DATA_NAMES.iter().position(|&known| known == name);
        BufferFormat {
            data: data.expect("each order has 1, 2 or 4 channels") as u8,
            number: self.channel_type.number_format(),
        }
    }

    /// From gfx10 on, one number stands for the data and the number format.
    fn unified_format(&self, target: &Target) -> u8 {
        match target.generation() {
            Generation::Gfx10 if self.order.is_srgb() => 130,
            _ if self.order.is_srgb() => 66,
            _ => self.format().encode(target).expect("every chip has the plain formats"),
        }
    }

    fn describe_buffer(&self, fields: &mut Fields<IMAGE_WORDS>, address: u64, target: &Target) {
        let generation = target.generation();
        fields.set(0, address);
        fields.set(48, self.texel_bytes());
        // gfx8 alone counts bytes, even in a buffer with a stride.
        let unit = if generation == Generation::Gfx8 { self.texel_bytes() } else { 1 };
        fields.set(64, u64::from(self.size[0]) * unit);
        if generation >= Generation::Gfx10 {
            fields.set(108, self.unified_format(target));
            fields.set(120, generation == Generation::Gfx10);
        } else {
            fields.set(108, self.format().number);
            fields.set(111, self.format().data);
        }
    }

    fn describe_image(
        &self,
        fields: &mut Fields<IMAGE_WORDS>,
        address: u64,
        row_pitch: u64,
        target: &Target,
    ) {
        const SRGB: u8 = 9;
        let generation = target.generation();
        let [last_column, last_row, last_slice] = self.size.map(|size| size - 1);
        let last_of_pitch = row_pitch / self.texel_bytes() - 1;
        let resource_type: u32 = match self.geometry {
            Geometry::Buffer | Geometry::Line => 8,
            Geometry::Plane => 9,
            Geometry::Volume => 10,
            Geometry::LineArray => 12,
            Geometry::PlaneArray => 13,
        };
        fields.set(0, address / ROW_ALIGNMENT);
        fields.set(78, last_row);
        fields.set(124, resource_type);
        fields.set(128, last_slice);
        if generation >= Generation::Gfx10 {
            fields.set(if generation == Generation::Gfx12 { 49 } else { 52 }, self.unified_format(target));
            fields.set(62, last_column);
            fields.set(95, generation == Generation::Gfx10);
            if self.is_flat() && target.has(Feature::ImagePitchInDepthField) {
                fields.set(128, last_of_pitch);
            }
            return;
        }
        fields.set(52, self.format().data);
        fields.set(58, if self.order.is_srgb() { SRGB } else { self.format().number });
        fields.set(64, last_column);
        fields.set(141, last_of_pitch);
        if generation < Generation::Gfx9 && self.geometry != Geometry::Volume {
            fields.set(173, last_slice);
        }
    }
}

/// What a coordinate outside the image reads. The numbers are the hardware's.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub enum Addressing {
    /// The image repeats.
    Repeat = 0,
    /// The image and its mirror image alternate.
    MirroredRepeat = 1,
    /// The nearest texel.
    #[default]
    ClampToEdge = 2,
    /// Zeros.
    Border = 6,
}

/// How a kernel's coordinates choose texels.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Sampler {
    /// Along each axis.
    pub addressing: [Addressing; 3],
    /// The image spans coordinates from 0 to 1, and not from 0 to its size.
    pub is_normalised: bool,
    /// It blends neighbouring texels, and does not take the nearest.
    pub is_linear: bool,
}

impl Sampler {
    /// The descriptor.
    pub fn descriptor(&self, target: &Target) -> [u32; SAMPLER_WORDS] {
        const COARSEST_LEVEL: u32 = 4095;
        let mut fields = Fields([0; SAMPLER_WORDS]);
        for (axis, addressing) in self.addressing.into_iter().enumerate() {
            fields.set(3 * axis, addressing as u32);
        }
        fields.set(15, !self.is_normalised);
        fields.set(if target.generation() == Generation::Gfx12 { 45 } else { 44 }, COARSEST_LEVEL);
        // When magnifying, and when minifying.
        fields.set(84, self.is_linear);
        fields.set(86, self.is_linear);
        fields.0
    }
}
