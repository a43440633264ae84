//! Instructions. Each defines one value, which is its index in the function.

use wavesmith_support::{Loc, id};

use crate::access::{Access, AccessFlags, Alias};
use crate::condition::{FloatCond, IntCond};
use crate::ids::{FunctionId, GlobalId};
use crate::intrinsic::{Effect, Intrinsic};
use crate::opcode::Opcode;
use crate::payload::{Payload, StackSlot};
use crate::rounding::Rounding;
use crate::types::Type;

id! {
    pub struct Value = "v"
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
    pub struct Flags: u16 {
        const NSW = 1;
        const NUW = 1 << 1;
        /// A division or right shift that loses nothing, an `or` of disjoint bits, or the
        /// `zext` or `uitofp` of a value that is not negative.
        const EXACT = 1 << 2;
        const INBOUNDS = 1 << 3;
        /// The operand of a bit count is not zero, or that of an address space cast is not null.
        const NONZERO = 1 << 4;
        const NNAN = 1 << 5;
        const NINF = 1 << 6;
        const NSZ = 1 << 7;
        const ARCP = 1 << 8;
        const CONTRACT = 1 << 9;
        const AFN = 1 << 10;
        const REASSOC = 1 << 11;
        /// `!fpmath` allows a division 2.5 ulp, or a square root 2 ulp or more.
        const LOOSE = 1 << 12;
        /// A call or inline assembly that the lanes must reach together.
        const CONVERGENT = 1 << 13;
        /// An intrinsic whose load has to happen, used or not.
        const VOLATILE = 1 << 14;
        /// An indirect call with the `amdgpu_gfx` convention.
        const GFX_CALL = 1 << 15;
    }
}

/// It has no `PartialEq` and no `Hash`, which would let a location change the code.
#[derive(Clone, Copy, Debug)]
pub struct Inst {
    pub op: Opcode,
    pub flags: Flags,
    pub ty: Type,
    /// Unused slots hold [`Value::NONE`]; see [`Opcode::is_pooled`].
    pub args: [Value; 3],
    /// Where it came from. See [`Locations`](wavesmith_support::Locations).
    pub loc: Loc,
    pub payload: Payload,
}

const _: () = assert!(size_of::<Inst>() == 32);

impl Inst {
    /// A scalar constant.
    #[inline]
    pub fn constant(ty: Type, bits: u64) -> Self {
        Self::new(Opcode::Const, ty, &[]).with(Payload::constant(bits))
    }

    /// An instruction with up to three operands, no flags and no location.
    #[inline(always)]
    pub fn new(op: Opcode, ty: Type, operands: &[Value]) -> Self {
        debug_assert!(operands.len() <= 3);
        let operand = |index: usize| operands.get(index).copied().unwrap_or(Value::NONE);
        let args = [operand(0), operand(1), operand(2)];
        Self { op, flags: Flags::empty(), ty, args, loc: Loc::NONE, payload: Payload::NONE }
    }

    #[inline]
    pub fn with(self, payload: impl Into<Payload>) -> Self {
        Self { payload: payload.into(), ..self }
    }

    #[inline]
    pub const fn with_index(self, index: u32) -> Self {
        Self { payload: Payload::position(index), ..self }
    }

    #[inline]
    pub const fn with_flags(self, flags: Flags) -> Self {
        Self { flags, ..self }
    }

    #[inline]
    pub const fn at(self, loc: Loc) -> Self {
        Self { loc, ..self }
    }

    #[inline]
    pub const fn access(&self) -> Access {
        self.payload.as_access()
    }

    #[inline]
    pub const fn set_access_flags(&mut self, flags: AccessFlags) {
        self.payload = self.payload.with_access_flags(flags);
    }

    #[inline]
    pub const fn set_align_log2(&mut self, align_log2: u8) {
        self.payload = self.payload.with_align_log2(align_log2);
    }

    /// Only an access or an intrinsic has one.
    #[inline]
    pub const fn alias(&self) -> Alias {
        self.payload.as_alias()
    }

    #[inline]
    pub const fn set_alias(&mut self, alias: Alias) {
        self.payload = self.payload.with_alias(alias);
    }

    #[inline]
    pub const fn int_cond(&self) -> IntCond {
        self.payload.as_int_cond()
    }

    #[inline]
    pub const fn float_cond(&self) -> FloatCond {
        self.payload.as_float_cond()
    }

    /// The bits of a constant, zero-extended.
    #[inline]
    pub const fn bits(&self) -> u64 {
        self.payload.as_constant()
    }

    /// Which parameter, result or element it means.
    #[inline]
    pub const fn index(&self) -> u32 {
        self.payload.as_index()
    }

    /// The classes of float that an `IsFpClass` accepts, with a bit for each.
    #[inline]
    pub const fn classes(&self) -> u64 {
        self.payload.as_constant()
    }

    #[inline]
    pub const fn stack_slot(&self) -> StackSlot {
        self.payload.as_stack_slot()
    }

    /// The function that it calls, or whose address it is.
    #[inline]
    pub const fn function(&self) -> FunctionId {
        FunctionId(self.payload.as_index())
    }

    /// The variable whose address it is.
    #[inline]
    pub const fn global(&self) -> GlobalId {
        GlobalId(self.payload.as_index())
    }

    /// Indexes [`Module::inline_asm`](crate::Module::inline_asm).
    pub const fn assembly(&self) -> usize {
        self.payload.as_index() as usize
    }

    /// Indexes [`Module::signatures`](crate::Module::signatures), if an indirect call has one.
    pub fn signature(&self) -> Option<usize> {
        self.payload.as_signature()
    }

    /// The rounding that the instruction states, if any.
    #[inline(always)]
    pub fn rounding(&self) -> Option<Rounding> {
        if self.payload == Payload::NONE || !self.op.may_state_rounding() {
            return None;
        }
        self.payload.as_rounding()
    }

    /// The effect of the intrinsic that this calls, if any.
    #[inline]
    pub fn effect(&self) -> Option<Effect> {
        let is_volatile = self.flags.contains(Flags::VOLATILE);
        self.intrinsic().map(|intrinsic| if is_volatile { Effect::Write } else { intrinsic.effect() })
    }

    /// Which intrinsic this calls, if any.
    #[inline]
    pub const fn intrinsic(&self) -> Option<Intrinsic> {
        if matches!(self.op, Opcode::Intrinsic) { Some(self.payload.as_intrinsic()) } else { None }
    }
}
