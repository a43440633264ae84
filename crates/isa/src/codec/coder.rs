//! Packs values into the bit fields of one instruction, or unpacks them.

use crate::{EncodeError, Encoding, Inst, Operand, Place, Shape, Target};

pub const BYTES: usize = 24;
pub type Words = [u64; BYTES / 8];

/// The start of `bytes`, padded with zeros.
#[inline]
pub fn words(bytes: &[u8]) -> Words {
    let padded = bytes.first_chunk().copied().unwrap_or_else(|| {
        let mut padded = [0; BYTES];
        padded[..bytes.len()].copy_from_slice(bytes);
        padded
    });
    std::array::from_fn(|index| u64::from_le_bytes(padded.as_chunks().0[index]))
}

/// A run of bits that lies within one 64-bit word.
#[derive(Clone, Copy)]
pub struct Field {
    low: u8,
    pub width: u8,
}

/// Bits `high` down to `low`, as the manuals write them.
pub const fn bits(high: u8, low: u8) -> Field {
    Field { low, width: high - low + 1 }
}

pub const fn bit(index: u8) -> Field {
    bits(index, index)
}

/// A field that this generation lacks: it reads as 0, and nothing else can be written to it.
pub const ABSENT: Field = Field { low: 0, width: 0 };

impl Field {
    /// The same field, `offset` bits further on.
    pub const fn after(self, offset: u8) -> Self {
        Self { low: self.low + offset, ..self }
    }

    pub const fn low_byte(self) -> Self {
        Self { width: 8, ..self }
    }

    pub const fn when(self, present: bool) -> Self {
        if present { self } else { ABSENT }
    }

    #[inline(always)]
    pub const fn max(self) -> u32 {
        ((1u64 << self.width) - 1) as u32
    }

    #[inline(always)]
    pub const fn read(self, words: &Words) -> u32 {
        (words[self.low as usize / 64] >> (self.low % 64)) as u32 & self.max()
    }

    /// Sets the bits of `value` that fit.
    #[inline(always)]
    pub const fn write(self, words: &mut [u64], value: u32) {
        words[self.low as usize / 64] |= ((value & self.max()) as u64) << (self.low % 64);
    }
}

/// A type that a field can hold.
pub trait Value: Copy + Into<u32> {
    fn from_bits(bits: u32) -> Self;
}

impl Value for bool {
    fn from_bits(bits: u32) -> Self {
        bits != 0
    }
}

impl Value for u8 {
    fn from_bits(bits: u32) -> Self {
        bits as u8
    }
}

impl Value for u32 {
    fn from_bits(bits: u32) -> Self {
        bits
    }
}

pub struct Coder<'t, const DECODE: bool> {
    words: Words,
    pub encoding: &'static Encoding,
    pub shape: &'static Shape,
    pub target: &'t Target,
    /// The length in bytes, which leaves out the literal until [`Self::finish`].
    pub len: usize,
    /// The code of the literal that some operand uses.
    pub literal: Option<u16>,
    error: Option<EncodeError>,
}

impl<'t, const DECODE: bool> Coder<'t, DECODE> {
    #[inline(always)]
    pub fn new(words: Words, encoding: &'static Encoding, target: &'t Target) -> Self {
        Self { words, encoding, shape: encoding.shape(), target, len: 0, literal: None, error: None }
    }

    /// Records the first error. The walk goes on, so that layouts need no error paths.
    #[cold]
    pub fn fail(&mut self, place: Place, message: &'static str) {
        self.error.get_or_insert(EncodeError::new(place, message));
    }

    #[inline(always)]
    pub fn get(&self, field: Field) -> u32 {
        field.read(&self.words)
    }

    /// Writes bits that the rest of the instruction implies, and so that decoding can ignore.
    #[inline(always)]
    pub fn put(&mut self, field: Field, value: u32) {
        if !DECODE {
            field.write(&mut self.words, value);
        }
    }

    /// The modifier `name`.
    #[inline(always)]
    pub fn field<T: Value>(&mut self, field: Field, value: &mut T, name: &'static str) {
        if DECODE {
            *value = T::from_bits(self.get(field));
        } else if (*value).into() <= field.max() {
            self.put(field, (*value).into());
        } else {
            self.misfit(field, name);
        }
    }

    #[cold]
    fn misfit(&mut self, field: Field, name: &'static str) {
        let message =
            if field.width == 0 { EncodeError::UNSUPPORTED_HERE } else { EncodeError::OUT_OF_RANGE };
        self.fail(Place::Modifier(name), message);
    }

    /// A value whose bits lie in several fields, lowest first.
    #[inline(always)]
    pub fn split<const N: usize>(&mut self, fields: [Field; N], value: &mut u8, name: &'static str) {
        let mut shift = 0;
        let mut read = 0;
        for field in fields {
            self.put(field, u32::from(*value) >> shift);
            read |= self.get(field) << shift;
            shift += field.width;
        }
        if DECODE {
            *value = read as u8;
        } else if read != u32::from(*value) {
            self.misfit(Field { low: 0, width: shift }, name);
        }
    }

    /// A mask of which only the bits in `allowed` exist.
    #[inline(always)]
    pub fn masked(&mut self, field: Field, allowed: u8, value: &mut u8, name: &'static str) {
        if DECODE {
            *value = self.get(field) as u8 & allowed;
        } else if *value & !allowed == 0 {
            self.put(field, (*value).into());
        } else {
            self.misfit(ABSENT, name);
        }
    }

    /// A memory offset, which is signed if the target lets it be negative.
    #[inline(always)]
    pub fn offset(&mut self, field: Field, value: &mut i32) {
        let range = self.target.offset_range(self.encoding.op);
        if DECODE {
            let unused = if *range.start() < 0 { 32 - field.width } else { 0 };
            *value = (self.get(field) as i32) << unused >> unused;
        } else if range.contains(value) {
            self.put(field, *value as u32);
        } else {
            self.misfit(field, "offset");
        }
    }

    /// Handles the literal that follows the instruction, and reports the first error.
    #[inline(always)]
    pub fn finish(&mut self, inst: &mut Inst) -> Result<(), EncodeError> {
        if let Some(code) = self.literal {
            let wide = code == Operand::LITERAL64;
            let low = bits(31, 0).after(self.len as u8 * 8);
            let high = bits(63, 32).after(self.len as u8 * 8);
            if self.len + 8 > BYTES {
                return Err(EncodeError::new(Place::Whole, "this encoding cannot have a literal"));
            }
            if DECODE {
                inst.literal = u64::from(self.get(low)) | u64::from(self.get(high.when(wide))) << 32;
            } else if !wide
                && u32::try_from(inst.literal).is_err()
                && i32::try_from(inst.literal as i64).is_err()
            {
                self.fail(Place::Whole, "the literal does not fit in 32 bits");
            }
            self.put(low, inst.literal as u32);
            self.put(high.when(wide), (inst.literal >> 32) as u32);
            self.len += if wide { 8 } else { 4 };
        }
        self.error.map_or(Ok(()), Err)
    }

    #[inline(always)]
    pub fn bytes(&self) -> [u8; BYTES] {
        let mut bytes = [0; BYTES];
        for (chunk, word) in bytes.as_chunks_mut().0.iter_mut().zip(self.words) {
            *chunk = word.to_le_bytes();
        }
        bytes
    }
}
