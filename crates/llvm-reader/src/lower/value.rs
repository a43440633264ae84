//! Values that carry their LLVM type.

use wavesmith_ir::{Type, Value};

use super::attributes::ParamAttributes;
use super::types::Ty;

/// An LLVM value. For an aggregate, `value` is where its leaves start in `Lower::members`.
#[derive(Clone, Copy, Default)]
pub struct Typed {
    pub ty: Ty,
    pub value: Value,
}

impl Typed {
    pub const VOID: Self = Self { ty: Ty::VOID, value: Value::NONE };

    #[inline]
    pub(super) fn new(ty: Type, value: Value) -> Self {
        Self { ty: ty.into(), value }
    }

    /// Whether it is an integer or a vector of them.
    #[inline]
    pub(super) fn is_int(self) -> bool {
        self.ty.ir.is_int()
    }

    /// Whether it is a float or a vector of them.
    #[inline]
    pub(super) fn is_float(self) -> bool {
        self.ty.ir.is_float()
    }

    #[inline]
    pub(super) fn is_scalar_int(self) -> bool {
        self.is_int() && !self.ty.ir.is_vector()
    }

    #[inline]
    pub(super) fn lanes(self) -> u32 {
        self.ty.ir.lanes()
    }
}

#[derive(Clone, Copy)]
pub struct Argument {
    pub value: Typed,
    pub attributes: ParamAttributes,
}
