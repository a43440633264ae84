//! Packs a launch's arguments, and checks them against the types in the kernel's metadata.
//!
//! A number that has a type of its own must have the parameter's. One that has none, like Python's, is converted.
//! Where the metadata has no type, only sizes can be checked.

use std::fmt;

use wavesmith_support::float::Round;
use wavesmith_support::symbols_named;

use crate::error::printable;
use crate::{CodeObject, Error, ErrorKind, ImageLayout, KernelArgument, NumberType, image};

/// Starts the type of a pointer of LLVM IR, whose pointee comes from how the kernel uses it.
const INFERRED: &str = "ptr to ";

/// The explicit parameters of a kernel.
///
/// ```no_run
/// # fn main() -> Result<(), Box<dyn std::error::Error>> {
/// use wavesmith::{Launch, NumberType, Signature, Value};
///
/// let code_object = std::fs::read("scale.hsaco")?;
/// let signature = Signature::read(&code_object, None, 2);
/// signature.check_buffer(0, Some(NumberType::F32))?;
/// let factor = signature.pack(1, Value::Integer(3))?;
/// Launch::new().buffer(&mut [0; 256]).value(factor).run(&code_object)?;
/// # Ok(()) }
/// ```
#[derive(Clone, Debug, Default)]
pub struct Signature {
    parameters: Vec<KernelArgument>,
}

/// An argument that is passed by value.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Value<'a> {
    /// It becomes an integer or a float of the parameter's type.
    Integer(i128),
    /// It is rounded to the parameter's type, which must be a float.
    Float(f64),
    /// The little-endian bytes of a number or a vector.
    Typed(NumberType, &'a [u8]),
}

/// Why an argument does not suit its parameter. The text names the argument.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ArgumentError {
    /// The kernel would misread its bits.
    WrongType(String),
    /// The parameter's type cannot hold the number.
    OutOfRange(String),
}

impl Signature {
    /// The parameters of the named kernel, or of the only one, for a launch with `count` arguments.
    ///
    /// If there is no such kernel, or it takes another count, the signature accepts anything:
    /// [`Launch::run`](crate::Launch::run) then says what is wrong.
    pub fn read(code_object: &[u8], kernel: Option<&str>, count: usize) -> Self {
        let mut kernels =
            CodeObject::read(code_object).and_then(|object| object.kernels()).unwrap_or_default();
        if let Some(name) = kernel {
            let meant =
                symbols_named(name, &Vec::from_iter(kernels.iter().map(|kernel| kernel.name.as_str())));
            kernels = meant.into_iter().map(|index| kernels[index].clone()).collect();
        }
        let Ok([kernel]) = <[_; 1]>::try_from(kernels) else { return Self::default() };
        let mut parameters = kernel.arguments;
        parameters.retain(|parameter| !parameter.kind.starts_with("hidden_"));
        if parameters.len() == count { Self { parameters } } else { Self::default() }
    }

    /// What messages call the argument at `index`, such as `argument 1 (factor)`.
    pub fn name(&self, index: usize) -> String {
        match self.parameters.get(index).and_then(|parameter| parameter.name.as_deref()) {
            Some(name) => format!("argument {index} ({})", printable(name)),
            None => format!("argument {index}"),
        }
    }

    /// Whether the parameter at `index` takes a value, and not a pointer.
    pub fn is_by_value(&self, index: usize) -> bool {
        self.parameters.get(index).is_some_and(|parameter| parameter.kind == "by_value")
    }

    /// The bytes to pass for the parameter at `index`.
    pub fn pack(&self, index: usize, value: Value) -> Result<Vec<u8>, ArgumentError> {
        let Some(parameter) = self.parameters.get(index) else { return Ok(Vec::new()) };
        let declared = parameter.type_name.as_deref().and_then(NumberType::from_source);
        let (given, number) = match value {
            Value::Typed(given, bytes) => {
                let suits = match declared {
                    Some((element, _)) => element.matches(given),
                    // An address can be given as an integer.
                    None => self.is_by_value(index) || given.float_format().is_none(),
                };
                return if suits {
                    Ok(bytes.into())
                } else {
                    Err(self.wrong_type(index, format_args!("{given}")))
                };
            }
            Value::Integer(number) => (number.to_string(), number as f64),
            Value::Float(number) => (format!("{number:?}"), number),
        };
        // With no type in the metadata, the number's own kind and the parameter's size decide.
        let kind = if matches!(value, Value::Float(_)) { 'f' } else { 'i' };
        let element = match declared {
            Some((element, 1)) => Some(element),
            None if self.is_by_value(index) => {
                NumberType::from_name(&format!("{kind}{}", 8 * u64::from(parameter.size)))
            }
            _ => None,
        };
        let wrong_type = || self.wrong_type(index, format_args!("{given}"));
        let element = element.ok_or_else(wrong_type)?;
        let (bits, fits) = match (element.float_format(), value) {
            (Some(format), _) => {
                let bits = format.encode(number, Round::NearestEven);
                (bits, format.decode(bits).is_finite() == number.is_finite())
            }
            // As in C, a number of either sign gives its bits.
            (None, Value::Integer(integer)) => {
                let width = 8 * element.size();
                (integer as u64, (-1 << (width - 1)..1 << width).contains(&integer))
            }
            (None, _) => return Err(wrong_type()),
        };
        if !fits {
            let message =
                format!("{} has {} bytes, which cannot hold {given}", self.name(index), element.size());
            return Err(ArgumentError::OutOfRange(message));
        }
        Ok(bits.to_le_bytes()[..element.size()].into())
    }

    /// Checks that the parameter at `index` can point to an array of `element`. Raw memory has no element type,
    /// or [`NumberType::U8`], and suits any pointer.
    pub fn check_buffer(&self, index: usize, element: Option<NumberType>) -> Result<(), ArgumentError> {
        let Some(type_name) = self.parameters.get(index).and_then(|it| it.type_name.as_deref()) else {
            return Ok(());
        };
        // A raw file may hold a descriptor.
        if element.is_some() && matches!(&*self.parameters[index].kind, "image" | "sampler") {
            return Err(self.wrong_type(index, format_args!("a plain array")));
        }
        // LLVM IR and OpenCL C often pass addresses as `i64` and `ulong`.
        if NumberType::from_source(type_name).is_some() && !matches!(type_name, "i64" | "ulong" | "ulonglong")
        {
            return Err(self.wrong_type(index, format_args!("a buffer")));
        }
        let (Some((wanted, _)), Some(given)) =
            (pointee(type_name).and_then(NumberType::from_source), element)
        else {
            return Ok(());
        };
        // Optimised IR may use integers as the bits of floats, with no cast to show it.
        let may_be_bits = type_name.starts_with(INFERRED)
            && given.float_format().is_none()
            && given.size() == wanted.size();
        // NumPy has no bf16, so its arrays hold the bits of one as `u16`.
        let is_bfloat_bits = matches!(
            (wanted, given),
            (NumberType::BF16, NumberType::U16) | (NumberType::U16, NumberType::BF16)
        );
        if wanted.matches(given) || given == NumberType::U8 || is_bfloat_bits || may_be_bits {
            return Ok(());
        }
        Err(self.wrong_type(index, format_args!("an array of {given}")))
    }

    /// The layout of the image that an array in C order makes for the parameter at `index`.
    ///
    /// The array's axes are the slices or the depth, the height and the width, as far as the image's type has them,
    /// and then the channels. That last axis may be left out if there is one channel. `format` is a channel order of
    /// OpenCL, such as `rgba` or `r`. For integers of 8 or 16 bits, `-norm` or `-int` follows it, to say whether the
    /// kernel reads them as normalised floats.
    pub fn image(
        &self,
        index: usize,
        format: &str,
        element: NumberType,
        shape: &[usize],
    ) -> Result<ImageLayout, ArgumentError> {
        let Some(parameter) = self.parameters.get(index) else {
            return Ok(ImageLayout::UNCHECKED);
        };
        let geometry = parameter.type_name.as_deref().and_then(image::geometry_of);
        let geometry = geometry.ok_or_else(|| self.wrong_type(index, format_args!("an image")))?;
        ImageLayout::of_array(geometry, format, element, shape)
            .map_err(|problem| ArgumentError::WrongType(format!("{}: {problem}", self.name(index))))
    }

    fn wrong_type(&self, index: usize, given: fmt::Arguments) -> ArgumentError {
        let parameter = &self.parameters[index];
        let type_name = printable(parameter.type_name.as_deref().unwrap_or(&parameter.kind));
        let wanted = NumberType::from_source(pointee(&type_name).unwrap_or(&type_name));
        let advice = wanted.map(|(element, _)| format!("; it needs {element}")).unwrap_or_default();
        ArgumentError::WrongType(format!(
            "{} has the type `{type_name}`, and cannot take {given}{advice}",
            self.name(index)
        ))
    }
}

fn pointee(type_name: &str) -> Option<&str> {
    type_name.strip_suffix('*').or(type_name.strip_prefix(INFERRED)).map(str::trim_end)
}

impl fmt::Display for ArgumentError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Self::WrongType(message) | Self::OutOfRange(message)) = self;
        f.write_str(message)
    }
}

impl std::error::Error for ArgumentError {}

impl From<ArgumentError> for Error {
    fn from(error: ArgumentError) -> Self {
        Self::new(ErrorKind::Input, error)
    }
}
