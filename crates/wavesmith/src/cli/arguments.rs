//! Kernel arguments as `wavesmith run` spells them, and the files behind buffers.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use wavesmith::{Error, ErrorKind};
use wavesmith_support::float::{Format, Round};

use super::{input, npy};

const MAX_BUFFER_BYTES: usize = u32::MAX as usize;

#[derive(Clone, Copy, PartialEq, Debug)]
pub enum Element {
    Integer { bytes: usize, signed: bool },
    Float(Format),
}

#[derive(Clone, PartialEq, Debug)]
pub enum Argument {
    In(PathBuf),
    InOut(PathBuf),
    Out { path: PathBuf, shape: Vec<usize>, element: Element },
    Value(Vec<u8>),
    Local(u32),
    Null,
}

impl Element {
    const BYTE: Self = Self::Integer { bytes: 1, signed: false };

    fn named(name: &str) -> Option<Self> {
        Some(match name {
            "f16" => Self::Float(Format::F16),
            "bf16" => Self::Float(Format::BF16),
            "f32" => Self::Float(Format::F32),
            "f64" => Self::Float(Format::F64),
            "i8" | "i16" | "i32" | "i64" | "u8" | "u16" | "u32" | "u64" => {
                Self::Integer { bytes: name[1..].parse::<usize>().ok()? / 8, signed: name.starts_with('i') }
            }
            _ => return None,
        })
    }

    fn bytes(self) -> usize {
        match self {
            Self::Integer { bytes, .. } => bytes,
            Self::Float(format) => format.bits() as usize / 8,
        }
    }

    fn parse(self, text: &str) -> Option<Vec<u8>> {
        let bits = match self {
            Self::Float(Format::F32) => text.parse::<f32>().ok()?.to_bits().into(),
            Self::Float(format) => format.encode(text.parse().ok()?, Round::NearestEven),
            Self::Integer { bytes, signed } => {
                let hex = text.strip_prefix("0x");
                let value = hex.map_or(text.parse(), |digits| i128::from_str_radix(digits, 16)).ok()?;
                let least = if signed && hex.is_none() { -1 << (8 * bytes - 1) } else { 0 };
                (least..least + (1 << (8 * bytes))).contains(&value).then_some(value as u64)?
            }
        };
        Some(bits.to_le_bytes()[..self.bytes()].into())
    }

    fn show(self, bytes: &[u8]) -> String {
        let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
        let unused = 64 - 8 * self.bytes();
        match self {
            Self::Integer { signed: true, .. } => ((bits << unused) as i64 >> unused).to_string(),
            Self::Integer { .. } => bits.to_string(),
            Self::Float(Format::F64) => format!("{:?}", f64::from_bits(bits)),
            Self::Float(format) => format!("{:?}", format.decode(bits) as f32),
        }
    }

    /// NumPy has no bf16, so that is stored as its bits.
    fn numpy_name(self) -> String {
        let kind = match self {
            Self::Integer { signed: true, .. } => 'i',
            Self::Integer { .. } | Self::Float(Format::BF16) => 'u',
            Self::Float(_) => 'f',
        };
        format!("<{kind}{}", self.bytes())
    }
}

impl Argument {
    pub fn parse(text: &str) -> Result<Self, String> {
        const FORMS: &str = "expected in=PATH, inout=PATH, out=PATH:SHAPE, a number such as f32=1.5, bytes=HEX, local=BYTES or null";
        if text == "null" {
            return Ok(Self::Null);
        }
        let (form, value) = text.split_once('=').ok_or(FORMS)?;
        match form {
            "in" | "inout" if value.is_empty() => Err("the path is empty".into()),
            "in" => Ok(Self::In(value.into())),
            "inout" => Ok(Self::InOut(value.into())),
            "out" => Self::output(value),
            "local" => {
                value.parse().map(Self::Local).map_err(|_| format!("'{value}' is not a number of bytes"))
            }
            "bytes" => {
                let digit = |digit: u8| char::from(digit).to_digit(16);
                let byte = |pair: &[u8]| Some((digit(pair[0])? * 16 + digit(*pair.get(1)?)?) as u8);
                let bytes = value.as_bytes().chunks(2).map(byte).collect::<Option<_>>();
                bytes.map(Self::Value).ok_or("expected two hexadecimal digits for each byte".into())
            }
            _ => {
                let element = Element::named(form).ok_or(FORMS)?;
                let parse = |item: &str| {
                    element.parse(item).ok_or_else(|| format!("'{item}' is not a value of type {form}"))
                };
                Ok(Self::Value(value.split(',').map(parse).collect::<Result<Vec<_>, _>>()?.concat()))
            }
        }
    }

    /// `PATH:4096` or `PATH:64x64xf32`.
    fn output(text: &str) -> Result<Self, String> {
        const FORM: &str = "expected out=PATH:BYTES, or a shape and a type as in out=c.npy:64x64xf32";
        let (path, layout) = text.rsplit_once(':').filter(|(path, _)| !path.is_empty()).ok_or(FORM)?;
        let (shape, element) = match layout.rsplit_once('x') {
            Some((shape, name)) => (shape, Element::named(name).ok_or(FORM)?),
            None => (layout, Element::BYTE),
        };
        let shape: Vec<usize> =
            shape.split('x').map(str::parse).collect::<Result<_, _>>().map_err(|_| FORM)?;
        match shape.iter().try_fold(element.bytes(), |size, &extent| size.checked_mul(extent)) {
            Some(..=MAX_BUFFER_BYTES) => Ok(Self::Out { path: path.into(), shape, element }),
            _ => Err("a new buffer must be smaller than 4 GiB".into()),
        }
    }

    /// The buffer that the argument points to, if it does.
    pub fn buffer(&self) -> Result<Option<Buffer>, Error> {
        match self {
            Self::In(path) | Self::InOut(path) => Buffer::read(path).map(Some),
            Self::Out { path, shape, element } => {
                let mut file = if is_numpy(path) { numpy_header(shape, *element) } else { Vec::new() };
                let (start, size) = (file.len(), shape.iter().product::<usize>() * element.bytes());
                file.try_reserve_exact(size).map_err(|_| {
                    let problem =
                        format!("an output needs {size} bytes of memory, which the system will not give");
                    Error::new(ErrorKind::Input, problem)
                })?;
                file.resize(start + size, 0);
                Ok(Some(Buffer { file, start }))
            }
            _ => Ok(None),
        }
    }

    /// The file that gets the buffer after the run.
    pub fn destination(&self) -> Option<&Path> {
        match self {
            Self::InOut(path) => Some(path),
            Self::Out { path, .. } if !input::is_standard(path) => Some(path),
            _ => None,
        }
    }

    /// Writes the values of an `out=` buffer as text, one row a line.
    pub fn print(&self, buffer: &Buffer, output: &mut dyn Write) -> io::Result<()> {
        let Self::Out { shape, element, .. } = self else { return Ok(()) };
        let (mut output, columns) = (io::BufWriter::new(output), shape.last().copied().unwrap_or(1));
        for (count, value) in (1usize..).zip(buffer.file.chunks(element.bytes())) {
            write!(
                output,
                "{}{}",
                element.show(value),
                if count.is_multiple_of(columns) { '\n' } else { ' ' }
            )?;
        }
        output.flush()
    }
}

/// A buffer inside the bytes of its file.
pub struct Buffer {
    pub file: Vec<u8>,
    /// The length of the `.npy` header, if there is one.
    start: usize,
}

impl Buffer {
    fn read(path: &Path) -> Result<Self, Error> {
        let file = input::bytes(path)?;
        let start = if is_numpy(path) { npy::data_start(&file) } else { Ok(0) };
        Ok(Self { start: start.map_err(|error| Error::unreadable(input::name(path), error))?, file })
    }

    pub fn contents(&mut self) -> &mut [u8] {
        &mut self.file[self.start..]
    }
}

fn is_numpy(path: &Path) -> bool {
    input::has_extension(path, "npy")
}

fn numpy_header(shape: &[usize], element: Element) -> Vec<u8> {
    const MAGIC_AND_VERSION: &[u8] = b"\x93NUMPY\x02\x00";
    const ALIGNMENT: usize = 64;
    let extents: String = shape.iter().map(|extent| format!("{extent},")).collect();
    let fields =
        format!("{{'descr': '{}', 'fortran_order': False, 'shape': ({extents})}}", element.numpy_name());
    let before = MAGIC_AND_VERSION.len() + size_of::<u32>();
    let width = (before + fields.len() + 1).next_multiple_of(ALIGNMENT) - before;
    let text = fields.clone() + &" ".repeat(width - fields.len() - 1) + "\n";
    [MAGIC_AND_VERSION, &(width as u32).to_le_bytes(), text.as_bytes()].concat()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_are_little_endian_and_range_checked() {
        let bytes = |text| match Argument::parse(text) {
            Ok(Argument::Value(bytes)) => Some(bytes),
            _ => None,
        };
        assert_eq!(bytes("f32=1.5"), Some(vec![0, 0, 0xc0, 0x3f]));
        assert_eq!(bytes("i16=-2,0x8001"), Some(vec![0xfe, 0xff, 1, 0x80]));
        assert_eq!(bytes("bf16=1"), Some(vec![0x80, 0x3f]));
        assert_eq!(bytes("bytes=0aFF"), Some(vec![10, 255]));
        for wrong in ["u8=256", "u8=-1", "i8=128", "f32=", "bytes=abc", "bytes=+1", "bytes=é", "f8=1", "1.5"]
        {
            assert_eq!(bytes(wrong), None, "{wrong}");
        }
    }

    #[test]
    fn a_new_npy_file_reads_back() {
        let mut buffer = Argument::parse("out=a:b.npy:2x3xf16").unwrap().buffer().unwrap().unwrap();
        assert_eq!(buffer.contents().len(), 12);
        assert_eq!(npy::data_start(&buffer.file).unwrap(), buffer.start);
        assert_eq!(npyz::NpyHeader::from_reader(&buffer.file[..]).unwrap().shape(), [2, 3]);
        assert!(npy::data_start(&buffer.file[..buffer.file.len() - 1]).is_err());
    }

    #[test]
    fn printed_buffers_have_one_row_a_line() {
        let argument = Argument::parse("out=-:2x2xi8").unwrap();
        let mut buffer = argument.buffer().unwrap().unwrap();
        buffer.contents().copy_from_slice(&[1, 2, 3, 0xff]);
        let mut text = Vec::new();
        argument.print(&buffer, &mut text).unwrap();
        assert_eq!(text, b"1 2\n3 -1\n");
    }
}
