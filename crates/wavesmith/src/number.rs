//! The types of the numbers that a kernel is given, under the names that each language has for them.

use std::fmt;

use wavesmith_support::float::Format;

/// The type of a scalar, or of the elements of a vector or an array. It prints as `f32`, `u8` and so on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the names say it all")]
pub enum NumberType {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    BF16,
    F32,
    F64,
}

use NumberType::*;

/// Each type with its own name, NumPy's codes for it, and its names in OpenCL C, HIP and LLVM IR.
const NAMES: [(NumberType, &str, &[&str], &[&str]); 12] = [
    (I8, "i8", &["i1"], &["char", "signed char", "i8"]),
    (I16, "i16", &["i2"], &["short", "i16"]),
    (I32, "i32", &["i4"], &["int", "i32"]),
    (I64, "i64", &["i8"], &["long", "longlong", "i64"]),
    (U8, "u8", &["u1", "b1"], &["uchar", "unsigned char", "bool", "i1"]),
    (U16, "u16", &["u2"], &["ushort", "unsigned short"]),
    (U32, "u32", &["u4"], &["uint", "unsigned int"]),
    (U64, "u64", &["u8"], &["ulong", "unsigned long", "ulonglong"]),
    (F16, "f16", &["f2"], &["half", "_Float16"]),
    (BF16, "bf16", &[], &["__bf16", "bfloat"]),
    (F32, "f32", &["f4", "c8"], &["float"]),
    (F64, "f64", &["f8", "c16"], &["double"]),
];

impl NumberType {
    /// The type that prints as `name`.
    pub fn from_name(name: &str) -> Option<Self> {
        NAMES.iter().find(|row| row.1 == name).map(|row| row.0)
    }

    /// The type of a little-endian NumPy type string, such as `<f4`. A complex number is two floats.
    pub fn from_numpy(description: &str) -> Option<Self> {
        let code = description.strip_prefix(['<', '|', '='])?;
        NAMES.iter().find(|row| row.2.contains(&code)).map(|row| row.0)
    }

    /// The element and the number of lanes of a type in a kernel's metadata: `float`, `int4` or `<2 x half>`.
    pub(crate) fn from_source(name: &str) -> Option<(Self, usize)> {
        let scalar = |name: &str| NAMES.iter().find(|row| row.3.contains(&name)).map(|row| row.0);
        if let Some(element) = scalar(name) {
            return Some((element, 1));
        }
        if let Some(vector) = name.strip_prefix('<') {
            let (lanes, element) = vector.strip_suffix('>')?.split_once(" x ")?;
            // A vector of bits is packed.
            return (element != "i1").then_some((scalar(element)?, lanes.parse().ok()?));
        }
        let element = name.trim_end_matches(|character: char| character.is_ascii_digit());
        Some((scalar(element)?, name[element.len()..].parse().ok()?))
    }

    /// In bytes.
    pub fn size(self) -> usize {
        match self {
            I8 | U8 => 1,
            I16 | U16 | F16 | BF16 => 2,
            I32 | U32 | F32 => 4,
            I64 | U64 | F64 => 8,
        }
    }

    #[cfg(feature = "cli")]
    pub(crate) fn is_signed(self) -> bool {
        matches!(self, I8 | I16 | I32 | I64)
    }

    pub(crate) fn float_format(self) -> Option<Format> {
        match self {
            F16 => Some(Format::F16),
            BF16 => Some(Format::BF16),
            F32 => Some(Format::F32),
            F64 => Some(Format::F64),
            _ => None,
        }
    }

    /// Whether the types differ at most in sign, which LLVM IR does not record.
    pub(crate) fn matches(self, other: Self) -> bool {
        self.size() == other.size() && self.float_format() == other.float_format()
    }
}

impl fmt::Display for NumberType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(NAMES[*self as usize].1)
    }
}
