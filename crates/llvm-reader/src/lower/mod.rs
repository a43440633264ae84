//! What the text and bitcode readers share: LLVM's types, constants, attributes and instructions,
//! and how each becomes `ir`.
//!
//! A reader declares every symbol first, and then drives [`Lower`] through one body at a time. Every
//! operand's type is checked here, so that later passes may trust it. Nothing is folded.

mod aggregate;
pub mod apart;
mod arithmetic;
pub mod attributes;
mod body;
mod call;
pub mod constant;
mod initializer;
pub mod intrinsic;
mod memory;
pub mod metadata;
mod pointee;
mod signature;
mod split;
pub mod types;
mod variadic;

use wavesmith_ir::{Block, Body, Flags, Inst, Module, Opcode, Payload, Type, Value};
use wavesmith_support::{Budget, Diagnostic, Loc, MAX_OBJECT_BYTES, Result};

pub use arithmetic::{Cast, FAST_MATH, FIRST_INT_PREDICATE, FLOAT_PREDICATES};
pub use body::Incoming;
pub use call::{Argument, Call, Callee};
pub use signature::{Parameter, Signature};
pub use types::Ty;

/// How deeply types and constants may nest, which bounds every recursion over them.
pub const MAX_DEPTH: u32 = 128;
/// A few words can stand for a huge aggregate, or through aliases for a huge constant. This is how
/// many scalars all of a module's may be split into.
const MAX_EXPANDED_SCALARS: u64 = 1 << 23;

/// An LLVM value. An aggregate's `value` is where its members start in [`Lower::members`].
#[derive(Clone, Copy, Default)]
pub struct Typed {
    pub ty: Ty,
    pub value: Value,
}

#[derive(Default)]
pub struct Lower {
    pub module: Module,
    pub types: types::Types,
    pub constants: constant::Constants,
    /// Where the construct being lowered stands.
    pub loc: Loc,
    pub body: Body,
    /// The current function's values, in slots that the reader hands out.
    pub locals: Vec<Typed>,
    /// The block being filled, or none after a terminator.
    block: Block,
    function: usize,
    members: Vec<Value>,
    expanded_scalars: Budget<MAX_EXPANDED_SCALARS>,
    data_bytes: Budget<MAX_OBJECT_BYTES>,
    pending: body::Pending,
    /// Constants made lately, by a hash of their bits. Entries are checked on use, never cleared.
    recent_constants: [Value; 32],
    scratch: Vec<Value>,
    unsafe_float_atomics: bool,
    /// In a variadic function, the parameter that points to the further arguments.
    variadic_arguments: Option<Value>,
    /// A call that the current block's jump has yet to complete.
    fork: Option<intrinsic::structured::Fork>,
    /// Whether the sizes of the dispatch precede a kernel's arguments.
    pub has_sizes_before_arguments: bool,
}

impl Lower {
    /// Forgets the last module and keeps its memory.
    pub fn reset(&mut self) {
        self.module = Module::default();
        (self.expanded_scalars, self.data_bytes) = Default::default();
        self.types.clear();
        self.constants.truncate(constant::Mark::default());
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        Diagnostic::error(self.loc, message)
    }

    #[inline]
    fn require(&self, holds: bool, message: &'static str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.error(message)) }
    }

    /// Like [`Self::require`], for what LLVM allows and wavesmith does not.
    #[inline]
    fn require_support(&self, holds: bool, message: &'static str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.error(message).unsupported()) }
    }

    #[inline]
    fn require_size(&self, what: &str, ty: Ty) -> Result<()> {
        if ty.is_sized() { Ok(()) } else { Err(self.has_no_size(what, ty)) }
    }

    #[cold]
    pub fn has_no_size(&self, what: &str, ty: Ty) -> Box<Diagnostic> {
        self.error(match ty {
            Ty::OVERSIZED => types::Types::limits(),
            _ => format!("{what} needs a type with a size"),
        })
    }

    #[inline]
    fn require_depth(&self, left: u32) -> Result<()> {
        if left > 0 {
            Ok(())
        } else {
            Err(self.error(format!("this constant is nested more than {MAX_DEPTH} deep")))
        }
    }

    #[inline]
    pub fn spend(&mut self, scalars: u64) -> Result<()> {
        if self.expanded_scalars.spend(scalars) { Ok(()) } else { Err(self.expands_too_far()) }
    }

    #[cold]
    fn expands_too_far(&self) -> Box<Diagnostic> {
        self.error(format!("aggregates and constants expand to more than {MAX_EXPANDED_SCALARS} scalars"))
    }

    #[inline]
    fn require_type(&self, found: Ty, expected: Ty) -> Result<()> {
        if found == expected { Ok(()) } else { Err(self.mismatch(found, expected)) }
    }

    #[cold]
    fn mismatch(&self, found: Ty, expected: Ty) -> Box<Diagnostic> {
        let expected = self.types.name(expected);
        let found = self.types.name(found);
        self.error(format!("expected a value of type `{expected}`, found `{found}`"))
    }

    #[inline]
    fn push(
        &mut self,
        op: Opcode,
        ty: Type,
        args: [Value; 3],
        flags: Flags,
        payload: impl Into<Payload>,
    ) -> Value {
        self.body.push(Inst { op, flags, ty, args, loc: self.loc, payload: payload.into() })
    }

    #[inline]
    fn emit(&mut self, op: Opcode, ty: Type, operands: &[Value]) -> Value {
        self.body.push(Inst::new(op, ty, operands).at(self.loc))
    }

    #[inline]
    fn type_of(&self, value: Value) -> Type {
        self.body[value].ty
    }
}

impl Typed {
    #[inline]
    fn new(ty: Type, value: Value) -> Self {
        Self { ty: ty.into(), value }
    }

    pub const VOID: Self = Self { ty: Ty::VOID, value: Value::NONE };
}
