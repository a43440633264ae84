//! Kernel arguments as `wavesmith run` spells them, and the files behind buffers.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use wavesmith::{ArgumentError, Error, ErrorKind, ImageLayout, NumberType, Sampler, Signature, Value};
use wavesmith_support::float::{Format, Round};

use super::{input, npy};

const MAX_BUFFER_BYTES: usize = u32::MAX as usize;

#[derive(Clone, PartialEq, Debug)]
pub enum Argument {
    In(PathBuf),
    InOut(PathBuf),
    Out {
        path: PathBuf,
        shape: Vec<usize>,
        element: NumberType,
    },
    Numbers(NumberType, Vec<u8>),
    Bytes(Vec<u8>),
    Local(u32),
    /// Its texels are a buffer.
    Image {
        format: String,
        texels: Box<Argument>,
    },
    Sampler(Sampler),
    Null,
}

/// The bytes of a number that is written as `text`. A signed type also takes its bits in hexadecimal.
fn parse_number(element: NumberType, text: &str) -> Option<Vec<u8>> {
    let bits = match element.float_format() {
        Some(Format::F32) => text.parse::<f32>().ok()?.to_bits().into(),
        Some(format) => format.encode(text.parse().ok()?, Round::NearestEven),
        None => {
            let width = 8 * element.size();
            let hex = text.strip_prefix("0x");
            let value = hex.map_or(text.parse(), |digits| i128::from_str_radix(digits, 16)).ok()?;
            let least = if element.is_signed() && hex.is_none() { -1 << (width - 1) } else { 0 };
            (least..least + (1 << width)).contains(&value).then_some(value as u64)?
        }
    };
    Some(bits.to_le_bytes()[..element.size()].into())
}

fn show_number(element: NumberType, bytes: &[u8]) -> String {
    let bits = bytes.iter().rfold(0, |bits, &byte| bits << 8 | u64::from(byte));
    let unused = 64 - 8 * element.size();
    match element.float_format() {
        Some(Format::F64) => format!("{:?}", f64::from_bits(bits)),
        Some(format) => format!("{:?}", format.decode(bits) as f32),
        None if element.is_signed() => ((bits << unused) as i64 >> unused).to_string(),
        None => bits.to_string(),
    }
}

/// NumPy has no bf16, so that is stored as its bits.
fn numpy_name(element: NumberType) -> String {
    let kind = match element.float_format() {
        None if element.is_signed() => 'i',
        None | Some(Format::BF16) => 'u',
        Some(_) => 'f',
    };
    format!("<{kind}{}", element.size())
}

impl Argument {
    pub fn parse(text: &str) -> Result<Self, String> {
        const FORMS: &str = "expected in=PATH, inout=PATH, out=PATH:SHAPE, a number such as f32=1.5, bytes=HEX, local=BYTES, image=FORMAT,BUFFER, sampler=WORDS or null";
        if text == "null" {
            return Ok(Self::Null);
        }
        let (form, value) = text.split_once('=').ok_or(FORMS)?;
        match form {
            "in" | "inout" if value.is_empty() => Err("the path is empty".into()),
            "in" => Ok(Self::In(value.into())),
            "inout" => Ok(Self::InOut(value.into())),
            "out" => Self::output(value),
            "image" => Self::image(value),
            "sampler" => value
                .parse()
                .map(Self::Sampler)
                .map_err(|error: Error| error.diagnostics()[0].message().into()),
            "local" => {
                value.parse().map(Self::Local).map_err(|_| format!("'{value}' is not a number of bytes"))
            }
            "bytes" => {
                let digit = |digit: u8| char::from(digit).to_digit(16);
                let byte = |pair: &[u8]| Some((digit(pair[0])? * 16 + digit(*pair.get(1)?)?) as u8);
                let bytes = value.as_bytes().chunks(2).map(byte).collect::<Option<_>>();
                bytes.map(Self::Bytes).ok_or("expected two hexadecimal digits for each byte".into())
            }
            _ => {
                let element = NumberType::from_name(form).ok_or(FORMS)?;
                let parse = |item: &str| {
                    parse_number(element, item)
                        .ok_or_else(|| format!("'{item}' is not a value of type {form}"))
                };
                Ok(Self::Numbers(
                    element,
                    value.split(',').map(parse).collect::<Result<Vec<_>, _>>()?.concat(),
                ))
            }
        }
    }

    /// `rgba,in=photo.npy`.
    fn image(text: &str) -> Result<Self, String> {
        const FORM: &str =
            "expected a format and a buffer, as in image=rgba,in=photo.npy or image=r,out=mask.npy:48x64xf32";
        let (format, texels) = text.split_once(',').ok_or(FORM)?;
        if !["in=", "inout=", "out="].iter().any(|form| texels.starts_with(form)) {
            return Err(FORM.into());
        }
        Ok(Self::Image { format: format.into(), texels: Box::new(Self::parse(texels)?) })
    }

    /// `PATH:4096` or `PATH:64x64xf32`.
    fn output(text: &str) -> Result<Self, String> {
        const FORM: &str = "expected out=PATH:BYTES, or a shape and a type as in out=c.npy:64x64xf32";
        let (path, layout) = text.rsplit_once(':').filter(|(path, _)| !path.is_empty()).ok_or(FORM)?;
        if input::has_extension(Path::new(path), "npz") {
            return Err("an .npz archive cannot be written; name the file .npy".into());
        }
        let (shape, element) = match layout.rsplit_once('x') {
            Some((shape, name)) => (shape, NumberType::from_name(name).ok_or(FORM)?),
            None => (layout, NumberType::U8),
        };
        let shape: Vec<usize> =
            shape.split('x').map(str::parse).collect::<Result<_, _>>().map_err(|_| FORM)?;
        match shape.iter().try_fold(element.size(), |size, &extent| size.checked_mul(extent)) {
            Some(..=MAX_BUFFER_BYTES) => Ok(Self::Out { path: path.into(), shape, element }),
            _ => Err("a new buffer must be smaller than 4 GiB".into()),
        }
    }

    /// The buffer that the argument points to, if it does.
    pub fn buffer(&self) -> Result<Option<Buffer>, Error> {
        match self {
            Self::Image { texels, .. } => texels.buffer(),
            Self::In(path) | Self::InOut(path) => Buffer::read(path).map(Some),
            Self::Out { path, shape, element } => {
                let mut file = if is_numpy(path) { numpy_header(shape, *element) } else { Vec::new() };
                let start = file.len();
                let size = shape.iter().product::<usize>() * element.size();
                file.try_reserve_exact(size).map_err(|_| {
                    let problem =
                        format!("an output needs {size} bytes of memory, which the system will not give");
                    Error::new(ErrorKind::Input, problem)
                })?;
                file.resize(start + size, 0);
                Ok(Some(Buffer { file, start, element: Some(*element), shape: shape.clone(), image: None }))
            }
            _ => Ok(None),
        }
    }

    /// Checks the argument, with its `buffer`, against the kernel's parameter at `index`. An image gets its layout.
    pub fn check(
        &self,
        buffer: Option<&mut Buffer>,
        signature: &Signature,
        index: usize,
    ) -> Result<(), ArgumentError> {
        match (self, buffer) {
            (Self::Image { format, .. }, Some(buffer)) => {
                let untyped = || {
                    ArgumentError::WrongType(format!(
                        "{}: an image needs a .npy file of plain numbers",
                        signature.name(index)
                    ))
                };
                buffer.image = Some(signature.image(
                    index,
                    format,
                    buffer.element.ok_or_else(untyped)?,
                    &buffer.shape,
                )?);
                Ok(())
            }
            (_, Some(buffer)) => signature.check_buffer(index, buffer.element),
            (Self::Numbers(element, bytes), _) => {
                signature.pack(index, Value::Typed(*element, bytes)).map(drop)
            }
            _ => Ok(()),
        }
    }

    /// The file that gets the buffer after the run.
    pub fn destination(&self) -> Option<&Path> {
        match self {
            Self::Image { texels, .. } => texels.destination(),
            Self::InOut(path) => Some(path),
            Self::Out { path, .. } if !input::is_standard(path) => Some(path),
            _ => None,
        }
    }

    /// Writes the values of an `out=` buffer as text, one row a line.
    pub fn print(&self, buffer: &Buffer, output: &mut dyn Write) -> io::Result<()> {
        if let Self::Image { texels, .. } = self {
            return texels.print(buffer, output);
        }
        let Self::Out { shape, element, .. } = self else { return Ok(()) };
        let mut output = io::BufWriter::new(output);
        let columns = shape.last().copied().unwrap_or(1);
        for (count, value) in (1usize..).zip(buffer.file.chunks(element.size())) {
            write!(
                output,
                "{}{}",
                show_number(*element, value),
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
    /// The type of its numbers, if the file or the argument says.
    element: Option<NumberType>,
    shape: Vec<usize>,
    /// If it holds the texels of an image.
    pub image: Option<ImageLayout>,
}

impl Buffer {
    fn read(path: &Path) -> Result<Self, Error> {
        let file = input::bytes(path)?;
        if input::has_extension(path, "npz") || npy::is_archive(&file) {
            let problem = "this is an .npz archive; save the one array that is wanted with numpy.save";
            return Err(Error::unreadable(input::name(path), problem));
        }
        if !is_numpy(path) && !file.starts_with(npy::MAGIC) {
            return Ok(Self { file, start: 0, element: None, shape: Vec::new(), image: None });
        }
        let header = npy::header(&file).map_err(|error| Error::unreadable(input::name(path), error))?;
        Ok(Self { file, start: header.len, element: header.element, shape: header.shape, image: None })
    }

    pub fn contents(&mut self) -> &mut [u8] {
        &mut self.file[self.start..]
    }
}

fn is_numpy(path: &Path) -> bool {
    input::has_extension(path, "npy")
}

fn numpy_header(shape: &[usize], element: NumberType) -> Vec<u8> {
    const MAGIC_AND_VERSION: &[u8] = b"\x93NUMPY\x02\x00";
    const ALIGNMENT: usize = 64;
    let extents: String = shape.iter().map(|extent| format!("{extent},")).collect();
    let fields =
        format!("{{'descr': '{}', 'fortran_order': False, 'shape': ({extents})}}", numpy_name(element));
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
            Ok(Argument::Numbers(_, bytes) | Argument::Bytes(bytes)) => Some(bytes),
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
        assert_eq!(npy::header(&buffer.file).unwrap().len, buffer.start);
        assert_eq!(npyz::NpyHeader::from_reader(&buffer.file[..]).unwrap().shape(), [2, 3]);
        assert!(npy::header(&buffer.file[..buffer.file.len() - 1]).is_err());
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
