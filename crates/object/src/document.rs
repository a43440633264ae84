//! Metadata of any shape, to and from MessagePack.

use rmp::encode::ByteBuf;
use rmp::{Marker, decode, encode};

use crate::Error;

const MAX_DEPTH: u32 = 64;

/// Prints as YAML.
#[derive(Clone, Debug, PartialEq)]
pub enum Document {
    Nil,
    Bool(bool),
    /// Holds every `i64` and every `u64`.
    Int(i128),
    Float(f64),
    String(String),
    Array(Vec<Document>),
    /// In the order of the file.
    Map(Vec<(Document, Document)>),
}

/// Appends MessagePack to memory, which cannot fail.
#[derive(Clone, Debug, Default)]
pub(crate) struct Packer(pub ByteBuf);

impl Packer {
    pub fn string(&mut self, text: &str) -> &mut Self {
        _ = encode::write_str(&mut self.0, text);
        self
    }

    pub fn uint(&mut self, value: impl Into<u64>) {
        _ = encode::write_uint(&mut self.0, value.into());
    }

    pub fn bool(&mut self, value: bool) {
        _ = encode::write_bool(&mut self.0, value);
    }

    pub fn array(&mut self, len: usize) {
        _ = encode::write_array_len(&mut self.0, len as u32);
    }

    pub fn map(&mut self, len: usize) {
        _ = encode::write_map_len(&mut self.0, len as u32);
    }
}

impl Document {
    /// The value of a key of a map.
    pub fn get(&self, key: &str) -> Option<&Self> {
        let Self::Map(entries) = self else { return None };
        entries.iter().find(|entry| entry.0.as_str() == Some(key)).map(|entry| &entry.1)
    }

    /// The value of `key`, which is added in order if it is new. Anything but a map becomes one.
    pub fn entry(&mut self, key: Self) -> &mut Self {
        if !matches!(self, Self::Map(_)) {
            *self = Self::Map(Vec::new());
        }
        let Self::Map(entries) = self else { unreachable!("it has just become a map") };
        let index = entries.iter().position(|entry| entry.0 == key).unwrap_or_else(|| {
            let is_later = |other: &Self| (other.as_str(), other.as_u64()) > (key.as_str(), key.as_u64());
            let index = entries.iter().position(|entry| is_later(&entry.0)).unwrap_or(entries.len());
            entries.insert(index, (key, Self::Nil));
            index
        });
        &mut entries[index].1
    }

    pub fn field(&mut self, key: &str) -> &mut Self {
        self.entry(Self::String(key.into()))
    }

    /// The first item, which is added if there is none. Anything but an array becomes one.
    pub fn first_item(&mut self) -> &mut Self {
        if self.items().is_empty() {
            *self = Self::Array(vec![Self::Map(Vec::new())]);
        }
        let Self::Array(items) = self else { unreachable!("it has just become an array") };
        &mut items[0]
    }

    /// The items of an array; anything else has none.
    pub fn items(&self) -> &[Self] {
        if let Self::Array(items) = self { items } else { &[] }
    }

    pub fn as_str(&self) -> Option<&str> {
        if let Self::String(text) = self { Some(text) } else { None }
    }

    pub fn as_u64(&self) -> Option<u64> {
        if let Self::Int(value) = *self { value.try_into().ok() } else { None }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut packer = Packer::default();
        self.pack(&mut packer);
        packer.0.into_vec()
    }

    fn pack(&self, out: &mut Packer) {
        match self {
            Self::Nil => _ = encode::write_nil(&mut out.0),
            Self::Bool(value) => out.bool(*value),
            Self::Int(value @ ..0) => _ = encode::write_sint(&mut out.0, *value as i64),
            Self::Int(value) => out.uint(*value as u64),
            Self::Float(value) if f64::from(*value as f32) == *value => {
                _ = encode::write_f32(&mut out.0, *value as f32)
            }
            Self::Float(value) => _ = encode::write_f64(&mut out.0, *value),
            Self::String(text) => _ = out.string(text),
            Self::Array(items) => {
                out.array(items.len());
                items.iter().for_each(|item| item.pack(out));
            }
            Self::Map(entries) => {
                out.map(entries.len());
                entries.iter().flat_map(|(key, value)| [key, value]).for_each(|item| item.pack(out));
            }
        }
    }

    pub fn decode(mut bytes: &[u8]) -> Result<Self, Error> {
        Self::unpack(&mut bytes, MAX_DEPTH).ok_or_else(|| {
            Error::Damaged(format!("its metadata is not MessagePack of at most {MAX_DEPTH} levels"))
        })
    }

    fn unpack(bytes: &mut &[u8], depth: u32) -> Option<Self> {
        let depth = depth.checked_sub(1)?;
        Some(match Marker::from_u8(*bytes.first()?) {
            Marker::Null => decode::read_nil(bytes).ok().map(|()| Self::Nil)?,
            Marker::True | Marker::False => Self::Bool(decode::read_bool(bytes).ok()?),
            Marker::F32 => Self::Float(decode::read_f32(bytes).ok()?.into()),
            Marker::F64 => Self::Float(decode::read_f64(bytes).ok()?),
            Marker::FixStr(_) | Marker::Str8 | Marker::Str16 | Marker::Str32 => {
                let len = decode::read_str_len(bytes).ok()?;
                Self::String(String::from_utf8_lossy(bytes.split_off(..len as usize)?).into_owned())
            }
            Marker::FixArray(_) | Marker::Array16 | Marker::Array32 => {
                let len = decode::read_array_len(bytes).ok()?;
                Self::Array((0..len).map(|_| Self::unpack(bytes, depth)).collect::<Option<_>>()?)
            }
            Marker::FixMap(_) | Marker::Map16 | Marker::Map32 => {
                let len = decode::read_map_len(bytes).ok()?;
                let entry = |_| Some((Self::unpack(bytes, depth)?, Self::unpack(bytes, depth)?));
                Self::Map((0..len).map(entry).collect::<Option<_>>()?)
            }
            _ => Self::Int(decode::read_int(bytes).ok()?),
        })
    }
}
