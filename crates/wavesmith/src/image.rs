//! Images and samplers as the arguments of an OpenCL kernel, and the words that describe them.

use std::str::FromStr;

use wavesmith_emu::texture::{self, Addressing, ChannelOrder, ChannelType, Geometry};

use crate::error::printable;
use crate::{Error, ErrorKind, NumberType};

const ORDERS: [(&str, ChannelOrder); 13] = [
    ("r", ChannelOrder::R),
    ("a", ChannelOrder::A),
    ("rg", ChannelOrder::Rg),
    ("ra", ChannelOrder::Ra),
    ("rgba", ChannelOrder::Rgba),
    ("bgra", ChannelOrder::Bgra),
    ("argb", ChannelOrder::Argb),
    ("abgr", ChannelOrder::Abgr),
    ("srgba", ChannelOrder::Srgba),
    ("sbgra", ChannelOrder::Sbgra),
    ("intensity", ChannelOrder::Intensity),
    ("luminance", ChannelOrder::Luminance),
    ("depth", ChannelOrder::Depth),
];

/// The size and the format of an image, from [`Signature::image`](crate::Signature::image).
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct ImageLayout(pub(crate) texture::ImageLayout);

/// The geometry of one of OpenCL's image types.
pub(crate) fn geometry_of(type_name: &str) -> Option<Geometry> {
    Some(match type_name {
        "image1d_t" => Geometry::Line,
        "image1d_buffer_t" => Geometry::Buffer,
        "image1d_array_t" => Geometry::LineArray,
        "image2d_t" | "image2d_depth_t" => Geometry::Plane,
        "image2d_array_t" | "image2d_array_depth_t" => Geometry::PlaneArray,
        "image3d_t" => Geometry::Volume,
        _ => return None,
    })
}

/// `reading` is what follows the order's name.
fn channel_type(element: NumberType, order: &str, reading: Option<&str>) -> Result<ChannelType, String> {
    use ChannelType::*;
    Ok(match (element, reading) {
        (NumberType::F32, None) => Float,
        (NumberType::F16, None) => Half,
        (NumberType::I32, None | Some("int")) => Signed32,
        (NumberType::U32, None | Some("int")) => Unsigned32,
        (NumberType::I8, Some("int")) => Signed8,
        (NumberType::U8, Some("int")) => Unsigned8,
        (NumberType::I16, Some("int")) => Signed16,
        (NumberType::U16, Some("int")) => Unsigned16,
        (NumberType::I8, Some("norm")) => Snorm8,
        (NumberType::U8, Some("norm")) => Unorm8,
        (NumberType::I16, Some("norm")) => Snorm16,
        (NumberType::U16, Some("norm")) => Unorm16,
        (NumberType::I8 | NumberType::U8 | NumberType::I16 | NumberType::U16, _) => {
            return Err(format!(
                "an image of {element} is `{order}-norm` for read_imagef, or `{order}-int` for integers"
            ));
        }
        (NumberType::F32 | NumberType::F16 | NumberType::I32 | NumberType::U32, _) => {
            return Err(format!("an image of {element} is just `{order}`"));
        }
        _ => return Err(format!("an image cannot hold {element}")),
    })
}

impl ImageLayout {
    /// For a launch that will be refused for its kernel or its number of arguments.
    pub(crate) const UNCHECKED: Self = Self(texture::ImageLayout {
        geometry: Geometry::Line,
        size: [0; 3],
        order: ChannelOrder::R,
        channel_type: ChannelType::Float,
    });

    pub(crate) fn of_array(
        geometry: Geometry,
        format: &str,
        element: NumberType,
        shape: &[usize],
    ) -> Result<Self, String> {
        let (name, reading) =
            format.split_once('-').map_or((format, None), |(name, rest)| (name, Some(rest)));
        let Some(&(name, order)) = ORDERS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)) else {
            let names = ORDERS.map(|(name, _)| name).join(", ");
            return Err(format!("'{}' is no channel order; those are {names}", printable(name)));
        };
        let axes: &[&str] = match geometry {
            Geometry::Line | Geometry::Buffer => &["width"],
            Geometry::LineArray => &["slices", "width"],
            Geometry::Plane => &["height", "width"],
            Geometry::PlaneArray => &["slices", "height", "width"],
            Geometry::Volume => &["depth", "height", "width"],
        };
        let channels = order.channels() as usize;
        let extents = match shape.split_at_checked(axes.len()) {
            Some((extents, [])) if channels == 1 => extents,
            Some((extents, &[last])) if last == channels => extents,
            _ => {
                return Err(format!(
                    "this image has the shape ({}, {channels}), and the array has {shape:?}",
                    axes.join(", ")
                ));
            }
        };
        let extent =
            |from_last| extents.iter().nth_back(from_last).map_or(1, |&it| it.try_into().unwrap_or(u32::MAX));
        let size = match geometry {
            Geometry::LineArray => [extent(0), 1, extent(1)],
            _ => [0, 1, 2].map(extent),
        };
        let channel_type = channel_type(element, name, reading)?;
        Ok(Self(texture::ImageLayout { geometry, size, order, channel_type }))
    }
}

/// How a kernel's coordinates choose texels.
///
/// Its text is a list of words with commas, at most one of each kind. The first of each kind is the default.
///
/// - The filter: `nearest` or `linear`.
/// - What lies outside the image: `clamp-to-edge`, `clamp`, `repeat`, `mirrored-repeat` or `none`.
/// - The coordinates: `unnormalized` or `normalized`.
///
/// ```
/// let sampler: wavesmith::Sampler = "linear,repeat,normalized".parse()?;
/// # Ok::<(), wavesmith::Error>(())
/// ```
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Sampler(pub(crate) texture::Sampler);

impl FromStr for Sampler {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        const WORDS: &str = "nearest or linear; clamp-to-edge, clamp, repeat, mirrored-repeat or none; and unnormalized or normalized";
        let usage = |message: String| Error::new(ErrorKind::Usage, message);
        let mut is_linear = None;
        let mut addressing = None;
        let mut is_normalised = None;
        for word in text.split(',').map(str::trim).filter(|word| !word.is_empty()) {
            let is_second = match &*word.to_ascii_lowercase().replace('_', "-") {
                "nearest" => is_linear.replace(false).is_some(),
                "linear" => is_linear.replace(true).is_some(),
                "unnormalized" => is_normalised.replace(false).is_some(),
                "normalized" => is_normalised.replace(true).is_some(),
                "clamp-to-edge" => addressing.replace(Addressing::ClampToEdge).is_some(),
                "clamp" | "none" => addressing.replace(Addressing::Border).is_some(),
                "repeat" => addressing.replace(Addressing::Repeat).is_some(),
                "mirrored-repeat" => addressing.replace(Addressing::MirroredRepeat).is_some(),
                _ => {
                    return Err(usage(format!(
                        "'{}' is none of a sampler's words: {WORDS}",
                        printable(word)
                    )));
                }
            };
            if is_second {
                return Err(usage(format!("'{word}' is the sampler's second word of its kind")));
            }
        }
        if matches!(addressing, Some(Addressing::Repeat | Addressing::MirroredRepeat))
            && is_normalised != Some(true)
        {
            return Err(usage("in OpenCL, a sampler that repeats must be `normalized`".into()));
        }
        Ok(Self(texture::Sampler {
            addressing: [addressing.unwrap_or_default(); 3],
            is_normalised: is_normalised.unwrap_or_default(),
            is_linear: is_linear.unwrap_or_default(),
        }))
    }
}
