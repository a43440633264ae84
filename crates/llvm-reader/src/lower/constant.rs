//! Constants and constant expressions, kept as trees until an instruction or a global uses them.

use wavesmith_ir::{Flags, Opcode, Symbol, low_mask, sign_extend};
use wavesmith_support::id;

use super::operator::Cast;
use super::types::Ty;

id! {
    pub struct ConstantId = "c"
}

/// A run of one of the pools of [`Constants`].
#[derive(Clone, Copy)]
pub struct Run {
    start: u32,
    pub(super) len: u32,
}

impl Run {
    fn append<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> Self {
        pool.extend_from_slice(items);
        Self { start: (pool.len() - items.len()) as u32, len: items.len() as u32 }
    }

    fn of<T>(self, pool: &[T]) -> &[T] {
        &pool[self.start as usize..][..self.len as usize]
    }
}

#[derive(Clone, Copy)]
pub enum Constant {
    Undef,
    Zero,
    /// A scalar of at most 64 bits, or that scalar in every lane.
    Bits(u64),
    /// The little-endian bytes of a wide integer, or of an array or vector of whole-byte scalars.
    Data(Run),
    Members(Run),
    Splat(ConstantId),
    Symbol(Symbol),
    Expression(Operation, Run),
    /// An error, but only if it is used.
    Unsupported(&'static str),
}

#[derive(Clone, Copy)]
pub enum Operation {
    Cast(Cast),
    Binary(Opcode),
    Compare(u8),
    ElementPointer(Ty, Flags),
    Select,
    ExtractElement,
    InsertElement,
    Shuffle,
}

#[derive(Default)]
pub struct Constants {
    nodes: Vec<(Ty, Constant)>,
    children: Vec<ConstantId>,
    bytes: Vec<u8>,
}

/// The size of the pools, to return to when a function's constants are no longer needed.
#[derive(Clone, Copy, Default)]
pub struct Mark {
    nodes: usize,
    children: usize,
    bytes: usize,
}

impl Constants {
    #[inline]
    pub fn add(&mut self, ty: Ty, constant: Constant) -> ConstantId {
        self.nodes.push((ty, constant));
        ConstantId::new(self.nodes.len() - 1)
    }

    pub fn add_children(&mut self, children: &[ConstantId]) -> Run {
        Run::append(&mut self.children, children)
    }

    pub fn add_bytes(&mut self, bytes: &[u8]) -> Run {
        Run::append(&mut self.bytes, bytes)
    }

    #[inline]
    pub fn get(&self, id: ConstantId) -> (Ty, Constant) {
        *self.nodes.get(id.index()).unwrap_or(&(Ty::OPAQUE, Constant::Unsupported("a constant is missing")))
    }

    pub fn ty(&self, id: ConstantId) -> Ty {
        let (ty, _) = self.get(id);
        ty
    }

    fn kind(&self, id: ConstantId) -> Constant {
        let (_, constant) = self.get(id);
        constant
    }

    pub fn children(&self, run: Run) -> &[ConstantId] {
        run.of(&self.children)
    }

    pub fn bytes(&self, run: Run) -> &[u8] {
        run.of(&self.bytes)
    }

    pub fn len(&self) -> u32 {
        self.nodes.len() as u32
    }

    pub fn mark(&self) -> Mark {
        Mark { nodes: self.nodes.len(), children: self.children.len(), bytes: self.bytes.len() }
    }

    pub fn truncate(&mut self, mark: Mark) {
        self.nodes.truncate(mark.nodes);
        self.children.truncate(mark.children);
        self.bytes.truncate(mark.bytes);
    }

    /// The bits of one lane of a literal vector; nothing where that lane is undefined.
    pub fn lane(&self, id: ConstantId, lane: u32) -> Option<u64> {
        let (ty, constant) = self.get(id);
        let scalar = match constant {
            Constant::Members(run) => self.kind(*self.children(run).get(lane as usize)?),
            Constant::Splat(element) => self.kind(element),
            Constant::Data(run) => {
                let width = ty.ir.element().bytes() as usize;
                Constant::Bits(little_endian(self.bytes(run).get(lane as usize * width..)?.get(..width)?))
            }
            other => other,
        };
        match scalar {
            Constant::Zero => Some(0),
            Constant::Bits(bits) => Some(bits),
            _ => None,
        }
    }
}

/// The first eight of `bytes` as a number.
pub fn little_endian(bytes: &[u8]) -> u64 {
    bytes.iter().take(8).rev().fold(0, |word, &byte| word << 8 | u64::from(byte))
}

#[inline]
pub fn truncated(value: u64, bits: u32) -> u64 {
    value & low_mask(bits)
}

/// The low `bits` of `value` as a signed number. A type that is wider gives all 64.
#[inline]
pub fn sign_extended(value: u64, bits: u32) -> i64 {
    sign_extend(value, bits.clamp(1, 64))
}
