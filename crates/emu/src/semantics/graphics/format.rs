//! The formats of buffer elements and texels.

use wavesmith_isa::symbol::BufferFormat;
use wavesmith_isa::{Generation, Target};
use wavesmith_support::float::{Format, Round, f16_to_f32};

use super::fields::{field, unimplemented};
use crate::bits::{low_bits, sign_extend};
use crate::fault::Outcome;

/// Four components as a shader sees them: the bits of floats, or integers.
pub(crate) type Texel = [u32; 4];

/// Before gfx10, the number format of sRGB images.
const SRGB: u32 = 9;
/// The data formats 8, 8_8 and 8_8_8_8, in the order of the later chips' sRGB formats.
const SRGB_LAYOUTS: [u32; 3] = [1, 3, 10];
const SELECT_ONE: u32 = 1;
const SELECT_RED: u32 = 4;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Number {
    /// Whether it is signed, as in the next two.
    Normalised(bool),
    Scaled(bool),
    Integer(bool),
    Float,
    Srgb,
}

#[derive(Clone, Copy)]
pub(crate) struct Element {
    /// The bits of each channel, lowest first.
    widths: [u32; 4],
    pub(super) number: Number,
    /// Where each of the shader's components comes from, three bits each.
    selects: u32,
}

impl Element {
    /// From a data format and a number format. `None` is the format of a resource that is not bound.
    pub fn split(data: u32, number: u32) -> Outcome<Option<Self>> {
        if data == 0 {
            return Ok(None);
        }
        let unknown = || unimplemented(format!("data format {data} with number format {number}"));
        // A name gives the highest channel first.
        let name = BufferFormat::DATA_NAMES.get(data as usize).ok_or_else(unknown)?;
        let mut widths = [0; 4];
        for (width, digits) in widths.iter_mut().zip(name.rsplit('_')) {
            *width = digits.parse().map_err(|_| unknown())?;
        }
        let number = match number {
            0 | 1 => Number::Normalised(number == 1),
            2 | 3 => Number::Scaled(number == 3),
            4 | 5 => Number::Integer(number == 5),
            7 if widths.iter().all(|width| matches!(width, 0 | 10 | 11 | 16 | 32)) => Number::Float,
            SRGB if SRGB_LAYOUTS.contains(&data) => Number::Srgb,
            _ => return Err(unknown()),
        };
        let selects =
            (0..4).filter(|&at| widths[at as usize] != 0).map(|at| (SELECT_RED + at) << (3 * at)).sum();
        Ok(Some(Self { widths, number, selects }))
    }

    /// From a format as a typed buffer instruction encodes it, or from gfx10 on any resource.
    pub fn encoded(format: u32, target: &Target) -> Outcome<Option<Self>> {
        let first_srgb = if target.generation() >= Generation::Gfx11 { 64 } else { 128 };
        let srgb = SRGB_LAYOUTS.get(format.wrapping_sub(first_srgb) as usize);
        if target.generation() >= Generation::Gfx10
            && let Some(&data) = srgb
        {
            return Self::split(data, SRGB);
        }
        let known = u8::try_from(format).ok().and_then(|format| BufferFormat::decode(format, target));
        let known = known.ok_or_else(|| unimplemented(format!("format {format}")))?;
        Self::split(known.data.into(), known.number.into())
    }

    /// The format and component selects of a buffer resource.
    pub fn of_buffer(resource: &[u32], target: &Target) -> Outcome<Option<Self>> {
        let element = match target.generation() {
            Generation::Gfx10 => Self::encoded(field(resource, 108, 7), target),
            Generation::Gfx11 | Generation::Gfx12 => Self::encoded(field(resource, 108, 6), target),
            _ => Self::split(field(resource, 111, 4), field(resource, 108, 3)),
        };
        Ok(element?.map(|element| element.selected_by(resource)))
    }

    /// Buffer and image resources keep their selects in the same place.
    pub fn selected_by(self, resource: &[u32]) -> Self {
        Self { selects: field(resource, 96, 12), ..self }
    }

    pub fn size(&self) -> usize {
        self.widths.iter().sum::<u32>() as usize / 8
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.number, Number::Integer(_))
    }

    pub fn one(&self) -> u32 {
        if self.is_integer() { 1 } else { 1f32.to_bits() }
    }

    /// The number format, first bit and width of a channel. Alpha is never in sRGB.
    fn channel(&self, index: usize) -> (Number, u32, u32) {
        let number =
            if self.number == Number::Srgb && index == 3 { Number::Normalised(false) } else { self.number };
        (number, self.widths[..index].iter().sum(), self.widths[index])
    }

    fn select(&self, component: usize) -> u32 {
        self.selects >> (3 * component) & 7
    }

    /// Puts the channels of memory in the order of the shader's components.
    pub fn arrange(&self, channels: Texel) -> Texel {
        std::array::from_fn(|component| match self.select(component) {
            SELECT_ONE => self.one(),
            select @ SELECT_RED.. => channels[(select - SELECT_RED) as usize],
            _ => 0,
        })
    }

    pub fn decode(&self, words: [u32; 4]) -> Texel {
        self.arrange(std::array::from_fn(|index| match self.channel(index) {
            (_, _, 0) => 0,
            (number, low, width) => number.decode(field(&words, low as usize, width), width),
        }))
    }

    pub fn encode(&self, texel: Texel) -> [u32; 4] {
        let mut words = [0; 4];
        for index in (0..4).filter(|&index| self.widths[index] != 0) {
            let (number, low, width) = self.channel(index);
            let component = (0..4).find(|&component| self.select(component) == SELECT_RED + index as u32);
            let bits = number.encode(component.map_or(0, |component| texel[component]), width);
            words[low as usize / 32] |= (bits & low_bits(width) as u32) << (low % 32);
        }
        words
    }
}

/// The least and the greatest integer of `width` bits.
fn range(signed: bool, width: u32) -> (f64, f64) {
    let greatest = low_bits(width - u32::from(signed)) as f64;
    (if signed { -greatest - 1.0 } else { 0.0 }, greatest)
}

impl Number {
    fn decode(self, bits: u32, width: u32) -> u32 {
        let integer = |signed| if signed { sign_extend(bits.into(), width) } else { bits.into() };
        let value = match self {
            Self::Integer(signed) => return integer(signed) as u32,
            Self::Float if width == 32 => return bits,
            // The floats of 10 and 11 bits are halves with no sign and a shorter fraction.
            Self::Float => f16_to_f32((bits << 15u32.saturating_sub(width)) as u16).into(),
            Self::Scaled(signed) => integer(signed) as f64,
            Self::Normalised(signed) => (integer(signed) as f64 / range(signed, width).1).max(-1.0),
            Self::Srgb => match f64::from(bits) / 255.0 {
                dark @ ..=0.04045 => dark / 12.92,
                light => libm::pow((light + 0.055) / 1.055, 2.4),
            },
        };
        (value as f32).to_bits()
    }

    fn encode(self, bits: u32, width: u32) -> u32 {
        let value = f64::from(f32::from_bits(bits));
        let saturated = |value: f64, signed| {
            let (least, greatest) = range(signed, width);
            value.clamp(least, greatest) as i64 as u32
        };
        match self {
            Self::Integer(signed) => {
                saturated(if signed { (bits as i32).into() } else { bits.into() }, signed)
            }
            Self::Float if width == 32 => bits,
            Self::Float if width == 16 => Format::F16.encode(value, Round::TowardZero) as u32,
            Self::Float if value <= 0.0 => 0,
            Self::Float => Format::F16.encode(value.abs(), Round::TowardZero) as u32 >> (15 - width),
            Self::Scaled(signed) => saturated(value, signed),
            Self::Normalised(signed) => {
                saturated((value.clamp(-1.0, 1.0) * range(signed, width).1).round_ties_even(), signed)
            }
            Self::Srgb => {
                let is_dark = value <= 0.003_130_8;
                let curved =
                    if is_dark { value * 12.92 } else { 1.055 * libm::pow(value, 1.0 / 2.4) - 0.055 };
                saturated((curved * 255.0).round_ties_even(), false)
            }
        }
    }
}
