//! Turns constants and constant expressions into instructions, where a body uses them.

use wavesmith_ir::{Flags, Space, Symbol, Type, Value};
use wavesmith_support::Result;

use super::constant::{Constant, ConstantId, Operation, Run, little_endian};
use super::{Lower, MAX_DEPTH, Ty, Typed};

impl Lower {
    pub(super) fn undefined(&mut self, ty: Ty) -> Result<Typed> {
        self.for_each_leaf(ty, |lower, leaf| lower.builder.undef(leaf.ty))
    }

    pub(super) fn address_of(&mut self, symbol: Symbol) -> Value {
        self.builder.emit(symbol.address(self.symbol_type(symbol)))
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
                Ok(Typed { ty, value: self.builder.int(ty.ir, bits) })
            }
            _ => self.constant_within(id, MAX_DEPTH),
        }
    }

    fn constant_within(&mut self, id: ConstantId, depth: u32) -> Result<Typed> {
        let (ty, constant) = self.constants.get(id);
        self.require_depth(depth)?;
        let found = match constant {
            Constant::Unsupported(why) => return Err(self.error(why)),
            Constant::Undef => self.undefined(ty)?,
            Constant::Zero => self.for_each_leaf(ty, |lower, leaf| lower.builder.splat_int(leaf.ty, 0))?,
            Constant::Bits(bits) => {
                self.for_each_leaf(ty, |lower, leaf| lower.builder.splat_int(leaf.ty, bits as i64))?
            }
            Constant::Data(run) => {
                self.for_each_leaf(ty, |lower, leaf| lower.data(leaf.ty, run, leaf.offset as usize))?
            }
            Constant::Splat(element) => {
                let element = self.constant_within(element, depth - 1)?;
                self.require(ty.is_plain(), "`splat` needs a vector type")?;
                self.require_type(element.ty, ty.ir.element().into())?;
                Typed::new(ty.ir, self.builder.splat(element.value, ty.ir.lanes()))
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
                self.builder.int(element, word(self, at))
            } else {
                let words: Vec<_> = (at..at + width)
                    .step_by(8)
                    .map(|at| self.builder.int(Type::I64, word(self, at)))
                    .collect();
                let vector = self.builder.vector(&words);
                let whole = self.builder.bitcast(Type::int(64 * words.len() as u32), vector);
                self.builder.resize(element, whole, false)
            });
        }
        self.builder.vector(&lanes)
    }
}
