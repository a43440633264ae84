//! The record of a call.

use smallvec::SmallVec;
use wavesmith_ir::{Convention, Flags, Value};
use wavesmith_support::Result;

use super::function::Operands;
use super::instruction::float_flags;
use super::parser::{Parser, Special};
use crate::lower::attributes::convention_numbered;
use crate::lower::intrinsic::Builtin;
use crate::lower::metadata::Item;
use crate::lower::{Argument, Call, Callee, Incoming, Ty, Typed};

const CONVENTION_MASK: u64 = 0x3ff;
const HAS_FLOAT_FLAGS: u64 = 1 << 17;

impl Parser<'_, '_> {
    pub(super) fn call(&mut self, operands: &mut Operands) -> Result<Typed> {
        let list = operands.take()?;
        let convention = operands.take()?;
        let mut flags = float_flags(if convention & HAS_FLOAT_FLAGS != 0 { operands.take()? } else { 0 });
        flags.set(Flags::CONVERGENT, self.attributes.is_convergent(list));
        let is_gfx = convention_numbered(convention >> 1 & CONVENTION_MASK) == Some(Convention::Gfx);
        flags.set(Flags::GFX_CALL, is_gfx);
        let ty = self.function_type(operands.take()?)?;
        let result = ty.result;
        let parameters = SmallVec::<[Ty; 12]>::from_slice(&ty.parameters);
        let fixed_arguments = ty.is_variadic.then_some(parameters.len());
        let callee = self.callee(operands)?;
        let mut arguments = SmallVec::<[Argument; 8]>::new();
        let mut texts = SmallVec::<[&[u8]; 2]>::new();
        for index in 0..parameters.len().max(operands.rest.len()) {
            let value = match parameters.get(index) {
                Some(&Ty::METADATA) => {
                    let item = match self.metadata.item(self.relative(operands.take()?) as usize) {
                        Item::Node(node) if matches!(callee, Callee::Builtin(builtin) if builtin.takes_name()) => {
                            self.metadata.first_item(node)
                        }
                        item => item,
                    };
                    if let Item::String(string) = item {
                        texts.push(string);
                    }
                    continue;
                }
                Some(&Ty::LABEL) => Typed { ty: Ty::LABEL, value: Value(self.block(operands.take()?)?.0) },
                Some(&ty) => self.value(operands, ty)?,
                None if operands.rest.is_empty() => break,
                None => self.operand(operands)?,
            };
            arguments.push(Argument { value, attributes: self.param_attributes(list, index) });
        }
        let result_element_type = self.result_attributes(list).element_type;
        self.lower.call(Call {
            callee,
            result,
            result_element_type,
            flags,
            arguments: &arguments,
            fixed_arguments,
            texts: &texts,
        })
    }

    /// Reads the callee. A function that is called is queued to be read.
    fn callee(&mut self, operands: &mut Operands) -> Result<Callee> {
        let number = self.relative(operands.rest.first().copied().unwrap_or(0));
        let Incoming::Constant(id) = self.classify(number) else {
            return self.operand(operands).map(Callee::Pointer);
        };
        operands.take()?;
        let callee = match self.special.get_mut(&number) {
            Some(Special::Asm(asm)) => Callee::Asm(asm.clone()),
            Some(Special::Intrinsic(name, known)) => {
                let name = String::from_utf8_lossy(name);
                *known = known.or_else(|| Builtin::named(&name["llvm.".len()..]));
                Callee::Builtin(known.ok_or_else(|| {
                    self.lower.error(format!("the intrinsic `{name}` is not supported")).unsupported()
                })?)
            }
            None => self.lower.constant_callee(id)?,
        };
        if let Callee::Function(function) = callee {
            self.reach_function(function)?;
        }
        Ok(callee)
    }
}
