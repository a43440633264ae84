//! Constants and constant expressions, kept as trees until an instruction or a global uses them.

use wavesmith_ir::{Flags, Opcode, Space, Symbol, Type, Value};
use wavesmith_support::{Result, id};

use super::{Cast, Lower, MAX_DEPTH, Ty, Typed};

id! {
    pub struct ConstantId = "c"
}

/// A run of one of the pools of [`Constants`].
#[derive(Clone, Copy)]
pub struct Run {
    start: u32,
    len: u32,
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
pub struct Mark(usize, usize, usize);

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
        Mark(self.nodes.len(), self.children.len(), self.bytes.len())
    }

    pub fn truncate(&mut self, mark: Mark) {
        self.nodes.truncate(mark.0);
        self.children.truncate(mark.1);
        self.bytes.truncate(mark.2);
    }

    /// The bits of one lane of a literal vector; nothing where that lane is undefined.
    pub fn lane(&self, id: ConstantId, lane: u32) -> Option<u64> {
        let (ty, constant) = self.get(id);
        let scalar = match constant {
            Constant::Members(run) => self.get(*self.children(run).get(lane as usize)?).1,
            Constant::Splat(element) => self.get(element).1,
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
    if bits >= 64 { value } else { value & ((1 << bits) - 1) }
}

#[inline]
pub fn sign_extended(value: u64, bits: u32) -> i64 {
    let unused = 64 - bits.clamp(1, 64);
    (value << unused) as i64 >> unused
}

impl Lower {
    /// A scalar of at most 64 bits, with no bit set past its width.
    #[inline]
    pub fn scalar(&mut self, ty: Type, bits: u64) -> Value {
        self.body.shared_constant(&mut self.recent_constants, ty, bits)
    }

    /// `number` in every lane of any type, sign-extended where that is wider.
    pub(super) fn number(&mut self, ty: Type, number: i64) -> Value {
        let element = ty.element();
        let bits = ty.element_bits();
        let scalar = if bits <= 64 {
            self.scalar(element, truncated(number as u64, bits))
        } else {
            let narrow = self.scalar(Type::I64, number as u64);
            let wide = self.resize(narrow, Type::int(bits), true);
            self.reinterpret(wide, element)
        };
        self.splat(scalar, ty.lanes())
    }

    pub(super) fn undef(&mut self, ty: Type) -> Value {
        self.emit(Opcode::Undef, ty, &[])
    }

    pub(super) fn address_of(&mut self, symbol: Symbol) -> Value {
        self.body.push(symbol.address(self.symbol_type(symbol)).at(self.loc))
    }

    pub fn symbol_type(&self, symbol: Symbol) -> Type {
        Type::ptr(match symbol {
            Symbol::Function(_) => Space::FLAT,
            Symbol::Global(global) => self.module.globals[global.index()].space,
        })
    }

    /// Emits a constant at the current position.
    pub fn constant(&mut self, id: ConstantId) -> Result<Typed> {
        match self.constants.get(id) {
            (ty, Constant::Bits(bits)) if !ty.ir.is_vector() => {
                Ok(Typed { ty, value: self.scalar(ty.ir, bits) })
            }
            _ => self.constant_within(id, MAX_DEPTH),
        }
    }

    fn constant_within(&mut self, id: ConstantId, depth: u32) -> Result<Typed> {
        let (ty, constant) = self.constants.get(id);
        self.require_depth(depth)?;
        let found = match constant {
            Constant::Unsupported(why) => return Err(self.error(why)),
            Constant::Undef => self.for_each_leaf(ty, |lower, leaf, _, _| lower.undef(leaf))?,
            Constant::Zero => self.for_each_leaf(ty, |lower, leaf, _, _| lower.number(leaf, 0))?,
            Constant::Bits(bits) => {
                self.for_each_leaf(ty, |lower, leaf, _, _| lower.number(leaf, bits as i64))?
            }
            Constant::Data(run) => {
                self.for_each_leaf(ty, |lower, leaf, at, _| lower.data(leaf, run, at as usize))?
            }
            Constant::Splat(element) => {
                let element = self.constant_within(element, depth - 1)?;
                self.require(ty.is_plain(), "`splat` needs a vector type")?;
                self.require_type(element.ty, ty.ir.element().into())?;
                Typed::new(ty.ir, self.splat(element.value, ty.ir.lanes()))
            }
            Constant::Symbol(symbol) => {
                let ty = self.symbol_type(symbol);
                self.require(ty.bits() <= 64, "a variable cannot lie in one of the buffer address spaces")?;
                Typed::new(ty, self.address_of(symbol))
            }
            Constant::Members(run) => {
                let members = self.constants_within(run, depth - 1)?;
                self.assemble(ty, &members)?
            }
            Constant::Expression(operation, run) => self.expression(ty, operation, run, depth - 1)?,
        };
        self.require_type(found.ty, ty)?;
        Ok(found)
    }

    fn constants_within(&mut self, run: Run, depth: u32) -> Result<Vec<Typed>> {
        self.spend(run.len.into())?;
        let mut values = Vec::with_capacity(run.len as usize);
        for index in 0..run.len as usize {
            values.push(self.constant_within(self.constants.children(run)[index], depth)?);
        }
        Ok(values)
    }

    fn expression(&mut self, ty: Ty, operation: Operation, run: Run, depth: u32) -> Result<Typed> {
        let none = Flags::empty();
        match (operation, &self.constants_within(run, depth)?[..]) {
            (Operation::Cast(cast), &[a]) => self.cast(cast, none, a, ty),
            (Operation::Binary(op), &[a, b]) => self.binary(op, none, a, b),
            (Operation::Compare(predicate), &[a, b]) => self.compare(predicate, none, a, b),
            (Operation::Select, &[condition, a, b]) => self.select(none, condition, a, b),
            (Operation::ExtractElement, &[vector, index]) => self.extract_element(vector, index),
            (Operation::InsertElement, &[vector, element, index]) => {
                self.insert_element(vector, element, index)
            }
            (Operation::Shuffle, &[a, b, _]) => self.shuffle(a, b, self.constants.children(run)[2]),
            (Operation::ElementPointer(source, flags), [base, indices @ ..]) => {
                self.element_pointer(source, flags, *base, indices)
            }
            _ => Err(self.error("this constant expression has the wrong number of operands")),
        }
    }

    /// The value of type `ty` whose bytes start at `offset` in `run`.
    fn data(&mut self, ty: Type, run: Run, offset: usize) -> Value {
        let element = ty.element();
        let width = ty.element().bytes() as usize;
        let word =
            |lower: &Self, at: usize| little_endian(lower.constants.bytes(run).get(at..).unwrap_or(&[]));
        let mut lanes = Vec::with_capacity(ty.lanes() as usize);
        for at in (0..ty.lanes() as usize).map(|lane| offset + lane * width) {
            lanes.push(if width <= 8 {
                self.scalar(element, truncated(word(self, at), element.bits()))
            } else {
                let words: Vec<_> =
                    (at..at + width).step_by(8).map(|at| self.scalar(Type::I64, word(self, at))).collect();
                let vector = self.build(&words);
                let whole = self.reinterpret(vector, Type::int(64 * words.len() as u32));
                self.resize(whole, element, false)
            });
        }
        self.build(&lanes)
    }
}
