//! A call, as either reader hands it over.

use wavesmith_ir::{Flags, FunctionId, InlineAsm};

use super::intrinsic::Builtin;
use super::types::Ty;
use super::value::{Argument, Typed};

pub enum Callee {
    Function(FunctionId),
    Builtin(Builtin),
    Pointer(Typed),
    Asm(InlineAsm),
}

/// A call as the input has it.
pub struct Call<'a> {
    pub callee: Callee,
    pub result: Ty,
    /// The `elementtype` attribute of the result.
    pub result_element_type: Option<Ty>,
    pub flags: Flags,
    /// Metadata operands are not among them.
    pub arguments: &'a [Argument],
    /// If the call is variadic, how many of its arguments are not.
    pub fixed_arguments: Option<usize>,
    /// The metadata operands that are strings.
    pub texts: &'a [&'a [u8]],
}
