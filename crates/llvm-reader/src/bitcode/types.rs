//! The records of types.

use wavesmith_ir::Type;
use wavesmith_support::Result;

use super::parser::Parser;
use super::stream::{Record, characters};
use super::tables::types::FunctionType;
use crate::lower::Ty;
use crate::lower::types::{Types, space_numbered};

const ENTRY_COUNT: u64 = 1;
const VOID: u64 = 2;
const FLOAT: u64 = 3;
const DOUBLE: u64 = 4;
const LABEL: u64 = 5;
const INTEGER: u64 = 7;
const TYPED_POINTER: u64 = 8;
const HALF: u64 = 10;
const ARRAY: u64 = 11;
const VECTOR: u64 = 12;
const METADATA: u64 = 16;
const LITERAL_STRUCT: u64 = 18;
const STRUCT_NAME: u64 = 19;
const NAMED_STRUCT: u64 = 20;
const FUNCTION: u64 = 21;
const TOKEN: u64 = 22;
const BFLOAT: u64 = 23;
const POINTER: u64 = 25;
const TARGET: u64 = 26;
const BYTE: u64 = 27;

impl Parser<'_, '_> {
    #[inline]
    pub(super) fn ty(&self, id: u64) -> Result<Ty> {
        self.types
            .entries
            .get(id as usize)
            .map(|&(ty, _)| ty)
            .ok_or_else(|| self.lower.error("the bitcode names a type that it lacks"))
    }

    pub(super) fn function_type(&self, id: u64) -> Result<&FunctionType> {
        let entry = self.types.entries.get(id as usize).and_then(|(_, function)| function.as_ref());
        entry.ok_or_else(|| self.lower.error("expected a function type"))
    }

    pub(super) fn type_record(&mut self, code: u64, record: &Record) -> Result<()> {
        // Only a pointer can lead to a later type, and what it points to does not matter.
        let known = |id: &u64| self.types.entries.get(*id as usize).map_or(Ty::OPAQUE, |&(ty, _)| ty);
        let list = |first: usize| record.from(first).iter().map(known).collect::<Vec<_>>();
        let pointer = |space| Ty::from(Type::ptr(space_numbered(space)));
        let function = (code == FUNCTION).then(|| FunctionType {
            result: known(&record.get(1)),
            parameters: list(2),
            is_variadic: record.get(0) != 0,
        });
        let ty = match code {
            ENTRY_COUNT => return Ok(()),
            STRUCT_NAME => {
                self.types.name = characters(record.from(0));
                return Ok(());
            }
            TARGET => self.lower.types.of_target(&self.types.name).unwrap_or(Ty::OPAQUE),
            VOID => Ty::VOID,
            HALF => Type::F16.into(),
            BFLOAT => Type::BF16.into(),
            FLOAT => Type::F32.into(),
            DOUBLE => Type::F64.into(),
            LABEL => Ty::LABEL,
            METADATA => Ty::METADATA,
            TOKEN => self.lower.types.token(),
            INTEGER | BYTE => Types::integer(record.get(0)).unwrap_or(Ty::OVERSIZED),
            POINTER => pointer(record.get(0)),
            TYPED_POINTER => pointer(record.get(1)),
            ARRAY => self.lower.types.array(known(&record.get(1)), record.get(0)),
            VECTOR if record.get(2) == 0 => {
                let element = known(&record.get(1));
                Types::vector(element, record.get(0)).unwrap_or(if element.is_plain() {
                    Ty::OVERSIZED
                } else {
                    Ty::OPAQUE
                })
            }
            LITERAL_STRUCT | NAMED_STRUCT => self.lower.types.structure(&list(1), record.get(0) != 0),
            _ => Ty::OPAQUE,
        };
        self.types.entries.push((ty, function));
        Ok(())
    }
}
