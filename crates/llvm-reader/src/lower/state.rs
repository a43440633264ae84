//! The state of a module that is being lowered, and the checks that all of lowering uses.

use std::ops::Range;

use smallvec::SmallVec;
use wavesmith_ir::{Alias, Block, Body, Module, Value};
use wavesmith_ir_build::{FunctionBuilder, Mark};
use wavesmith_support::{Budget, Diagnostic, Loc, MAX_OBJECT_BYTES, Result};

use super::constant::{self, ConstantId, Constants};
use super::debug_locations::DebugLocations;
use super::types::{MAX_DEPTH, Ty, Types};
use super::value::Typed;

/// A few words can stand for a huge aggregate, or through aliases for a huge constant. This is how
/// many scalars all of a module's may be split into.
pub(super) const MAX_EXPANDED_SCALARS: u64 = 1 << 23;

/// What a phi takes from one predecessor.
#[derive(Clone, Copy)]
pub enum Incoming {
    /// The value in this slot of [`Lower::locals`].
    Local(u32),
    Constant(ConstantId),
}

#[derive(Clone, Copy)]
pub(super) struct PhiEntry {
    pub from: Block,
    pub value: Incoming,
}

pub(super) struct Phi {
    pub ty: Ty,
    pub loc: Loc,
    /// A run of [`Pending::entries`].
    pub entries: Range<usize>,
}

/// A use of a value before its definition.
#[derive(Clone, Copy)]
pub(super) struct ForwardReference {
    pub slot: u32,
    pub placeholder: Typed,
    pub loc: Loc,
}

/// What can be completed only when the whole body has been read.
#[derive(Default)]
pub(super) struct Pending {
    pub phis: Vec<Phi>,
    pub entries: Vec<PhiEntry>,
    /// Each block's run of `phis`. Blocks past the end have none.
    pub block_phis: Vec<Range<u32>>,
    pub forward: Vec<ForwardReference>,
}

/// A call of a structured control-flow intrinsic. The lanes for which `condition` holds go where the block's
/// jump says, and the others to `otherwise`.
#[derive(Clone, Copy)]
pub(super) struct Fork {
    pub condition: Value,
    pub otherwise: Block,
    pub after_call: Mark,
}

/// The alias scopes of the current function.
#[derive(Default)]
pub struct Scopes {
    /// The node of each scope that has a number.
    pub nodes: SmallVec<[usize; Alias::SCOPE_COUNT]>,
    /// Whether the function declares any scope, which then holds only within one iteration of a loop.
    pub are_declared: bool,
}

#[derive(Default)]
pub struct Lower {
    pub module: Module,
    pub types: Types,
    pub constants: Constants,
    /// Builds the current function. Its location is that of the construct being lowered, in a body or not.
    pub builder: FunctionBuilder,
    /// The current function's values, in slots that the reader hands out.
    pub locals: Vec<Typed>,
    /// Whether the sizes of the dispatch precede a kernel's arguments.
    pub has_sizes_before_arguments: bool,
    /// It is there only if the caller has asked for debug locations.
    pub debug_locations: Option<DebugLocations>,
    /// Bodies of earlier modules, whose memory the next ones take over.
    pub spare_bodies: Vec<Body>,
    /// The index of the current function.
    pub(super) function: usize,
    /// The scalars and vectors that the current function's aggregates consist of.
    pub(super) members: Vec<Value>,
    pub(super) expanded_scalars: Budget<MAX_EXPANDED_SCALARS>,
    pub(super) data_bytes: Budget<MAX_OBJECT_BYTES>,
    pub(super) pending: Pending,
    pub(super) scopes: Scopes,
    /// A buffer for the arguments of an edge, or the operands of an instruction.
    pub(super) scratch: Vec<Value>,
    pub(super) unsafe_float_atomics: bool,
    /// In a variadic function, the parameter that points to the further arguments.
    pub(super) variadic_arguments: Option<Value>,
    /// A call that the current block's jump has yet to complete.
    pub(super) fork: Option<Fork>,
}

impl Lower {
    /// Forgets the last module and keeps its memory.
    pub fn reset(&mut self) {
        self.module = Module::default();
        self.expanded_scalars = Budget::default();
        self.data_bytes = Budget::default();
        self.debug_locations = self.debug_locations.take().map(|_| DebugLocations::default());
        self.types.clear();
        self.constants.truncate(constant::Mark::default());
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        Diagnostic::error(self.builder.loc, message)
    }

    #[inline]
    pub(super) fn require(&self, holds: bool, message: &'static str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.error(message)) }
    }

    /// Like [`Self::require`], for what LLVM allows and wavesmith does not.
    #[inline]
    pub(super) fn require_support(&self, holds: bool, message: &'static str) -> Result<()> {
        if holds { Ok(()) } else { Err(self.error(message).unsupported()) }
    }

    #[inline]
    pub(super) fn require_size(&self, what: &str, ty: Ty) -> Result<()> {
        if ty.is_sized() { Ok(()) } else { Err(self.has_no_size(what, ty)) }
    }

    #[cold]
    pub fn has_no_size(&self, what: &str, ty: Ty) -> Box<Diagnostic> {
        self.error(match ty {
            Ty::OVERSIZED => Types::limits(),
            _ => format!("{what} needs a type with a size"),
        })
    }

    #[inline]
    pub(super) fn require_depth(&self, left: u32) -> Result<()> {
        if left > 0 {
            Ok(())
        } else {
            Err(self.error(format!("this constant is nested more than {MAX_DEPTH} deep")))
        }
    }

    /// Counts `scalars` towards [`MAX_EXPANDED_SCALARS`].
    #[inline]
    pub fn spend(&mut self, scalars: u64) -> Result<()> {
        if self.expanded_scalars.spend(scalars) { Ok(()) } else { Err(self.expands_too_far()) }
    }

    #[cold]
    pub(super) fn expands_too_far(&self) -> Box<Diagnostic> {
        self.error(format!("aggregates and constants expand to more than {MAX_EXPANDED_SCALARS} scalars"))
    }

    #[inline]
    pub(super) fn require_type(&self, found: Ty, expected: Ty) -> Result<()> {
        if found == expected { Ok(()) } else { Err(self.mismatch(found, expected)) }
    }

    #[cold]
    pub(super) fn mismatch(&self, found: Ty, expected: Ty) -> Box<Diagnostic> {
        let expected = self.types.name(expected);
        let found = self.types.name(found);
        self.error(format!("expected a value of type `{expected}`, found `{found}`"))
    }

    /// Requires that an intrinsic's operands and result are as it takes them.
    #[inline]
    pub(super) fn require_usage(&self, holds: bool) -> Result<()> {
        if holds { Ok(()) } else { Err(self.misused()) }
    }

    #[cold]
    pub(super) fn misused(&self) -> Box<Diagnostic> {
        self.error("this intrinsic does not take these types or this many operands")
    }
}
