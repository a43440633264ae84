//! The types that have been read.

use crate::lower::Ty;

pub struct FunctionType {
    pub result: Ty,
    pub parameters: Vec<Ty>,
    pub is_variadic: bool,
}

/// A type that we lack is opaque, which is an error only where it is used.
#[derive(Default)]
pub struct TypeTable {
    pub entries: Vec<(Ty, Option<FunctionType>)>,
    /// The name of the next type that has one.
    pub name: Vec<u8>,
}
