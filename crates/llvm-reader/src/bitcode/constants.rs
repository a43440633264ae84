//! Blocks of constants.

use wavesmith_ir::{InlineAsm, Type};
use wavesmith_support::Result;

use super::instruction::{binary_opcode, cast_numbered, pointer_flags};
use super::parser::{Parser, Special};
use super::stream::{BlockSpan, Record, characters, signed, text};
use crate::lower::Ty;
use crate::lower::constant::{Constant, ConstantId, Operation, truncated};

const SET_TYPE: u64 = 1;
const NULL: u64 = 2;
const UNDEF: u64 = 3;
const INTEGER: u64 = 4;
const WIDE_INTEGER: u64 = 5;
const FLOAT: u64 = 6;
const AGGREGATE: u64 = 7;
const STRING: u64 = 8;
const C_STRING: u64 = 9;
const BINARY: u64 = 10;
const CAST: u64 = 11;
const OLD_POINTER: u64 = 12;
const SELECT: u64 = 13;
const COMPARE: u64 = 17;
const OLD_INBOUNDS_POINTER: u64 = 20;
const DATA: u64 = 22;
const OLD_POINTER_IN_RANGE: u64 = 24;
const POISON: u64 = 26;
const OLD_ASM: u64 = 28;
const ASM: u64 = 30;
const POINTER_IN_RANGE: u64 = 31;
const POINTER: u64 = 32;
const BYTE: u64 = 35;
const WIDE_BYTE: u64 = 36;

const UNSUPPORTED: Constant = Constant::Unsupported("this kind of constant is not supported");

impl Parser<'_, '_> {
    pub(super) fn constants(&mut self, span: BlockSpan) -> Result<()> {
        let mut ty = Type::I32.into();
        self.each_record(span, |parser, code, record| {
            if code == SET_TYPE {
                ty = parser.ty(record.get(0))?;
            } else {
                let constant = parser.constant(code, ty, record)?;
                parser.lower.constants.add(ty, constant);
            }
            Ok(())
        })
    }

    fn constant(&mut self, code: u64, ty: Ty, record: &Record) -> Result<Constant> {
        let bits = ty.ir.element_bits();
        let is_narrow = (1..=64).contains(&bits);
        let constants = &mut self.lower.constants;
        Ok(match code {
            NULL => Constant::Zero,
            UNDEF | POISON => Constant::Undef,
            INTEGER | BYTE if is_narrow => Constant::Bits(truncated(signed(record.get(0)), bits)),
            FLOAT if is_narrow => Constant::Bits(truncated(record.get(0), bits)),
            WIDE_INTEGER | WIDE_BYTE if ty.ir.is_int() && !ty.ir.is_vector() => {
                let bytes = record.operands.iter().flat_map(|&word| signed(word).to_le_bytes());
                Constant::Data(constants.add_bytes(&bytes.take(ty.ir.bytes() as usize).collect::<Vec<_>>()))
            }
            // The terminating zero is left to the padding.
            STRING | C_STRING => Constant::Data(constants.add_bytes(&characters(&record.operands))),
            DATA => {
                let element = self.lower.types.element(ty).ok_or_else(|| record.malformed())?;
                let bytes = record
                    .operands
                    .iter()
                    .flat_map(|word| word.to_le_bytes().into_iter().take(element.ir.bytes() as usize));
                Constant::Data(constants.add_bytes(&bytes.collect::<Vec<_>>()))
            }
            AGGREGATE => Constant::Members(constants.add_children(&ids(record.operands.iter()))),
            BINARY => match binary_opcode(record.get(0), ty.ir) {
                Some(op) => self.expression(Operation::Binary(op), record.from(1).iter().take(2)),
                None => UNSUPPORTED,
            },
            CAST => match cast_numbered(record.get(0)) {
                Some(cast) => self.expression(Operation::Cast(cast), record.from(2).iter()),
                None => UNSUPPORTED,
            },
            SELECT => self.expression(Operation::Select, record.operands.iter()),
            COMPARE => {
                self.expression(Operation::Compare(record.get(3) as u8), record.from(1).iter().take(2))
            }
            OLD_POINTER | OLD_INBOUNDS_POINTER | OLD_POINTER_IN_RANGE | POINTER | POINTER_IN_RANGE => {
                let (flags, first_operand) = match code {
                    POINTER => (record.get(1), 2),
                    POINTER_IN_RANGE => (record.get(1), 5),
                    OLD_POINTER_IN_RANGE => (record.get(1) & 1, 2),
                    _ => (u64::from(code == OLD_INBOUNDS_POINTER), 1),
                };
                // Each operand follows its type.
                let operands = record.from(first_operand + 1).iter().step_by(2);
                self.expression(
                    Operation::ElementPointer(self.ty(record.get(0))?, pointer_flags(flags)),
                    operands,
                )
            }
            ASM | OLD_ASM => {
                let asm =
                    inline_asm(record.from(usize::from(code == ASM))).ok_or_else(|| record.malformed())?;
                self.special.insert(constants.len(), Special::Asm(asm));
                Constant::Unsupported("inline assembly can only be called")
            }
            _ => UNSUPPORTED,
        })
    }

    fn expression<'o>(&mut self, operation: Operation, operands: impl Iterator<Item = &'o u64>) -> Constant {
        Constant::Expression(operation, self.lower.constants.add_children(&ids(operands)))
    }
}

fn ids<'o>(operands: impl Iterator<Item = &'o u64>) -> Vec<ConstantId> {
    operands.map(|&id| ConstantId(id as u32)).collect()
}

fn inline_asm(mut rest: &[u64]) -> Option<InlineAsm> {
    let side_effects = rest.split_off_first()? & 1 != 0;
    let mut string = || rest.split_off_first().and_then(|&len| rest.split_off(..len as usize)).map(text);
    Some(InlineAsm { text: string()?, constraints: string()?, side_effects })
}
