//! Instructions. Each defines one value, which is its index in the function.

use wavesmith_support::{Loc, id};

use crate::access::Access;
use crate::condition::{FloatCond, IntCond};
use crate::ids::{FunctionId, GlobalId};
use crate::intrinsic::Intrinsic;
use crate::payload::{Payload, StackSlot};
use crate::rounding::Rounding;
use crate::types::Type;

id! {
    pub struct Value = "v"
}

/// Operations, with operands written `(a, b, c)`. Arithmetic applies to each element of a vector
/// and means what LLVM's instruction or intrinsic of that name means.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum Opcode {
    /// A deleted instruction.
    #[default]
    Nop,

    // These four have no position: any instruction may use them, wherever they stand.
    /// A scalar with these [bits](Inst::bits). Vectors are built, and wider integers are cast
    /// from vectors of `i64`, or extended.
    Const,
    /// Undefined or poison.
    Undef,
    /// The address of a [global](Inst::global).
    GlobalAddr,
    /// The address of a [function](Inst::function).
    FunctionAddr,

    /// The parameter of its block at an [index](Inst::index). The entry block's are the function's.
    Param,
    /// The result of `a` at an index. It follows `a` directly, after `a`'s other results.
    Result,

    Add,
    Sub,
    Mul,
    MulHiU,
    MulHiS,
    UDiv,
    SDiv,
    URem,
    SRem,
    And,
    Or,
    Xor,
    Shl,
    LShr,
    AShr,
    SMin,
    SMax,
    UMin,
    UMax,
    Abs,
    UAddSat,
    USubSat,
    SAddSat,
    SSubSat,
    Ctpop,
    /// Gives the width for zero, unless [`Flags::NONZERO`] is set; so does `Cttz`.
    Ctlz,
    Cttz,
    BitReverse,
    ByteSwap,
    FShl,
    FShr,
    /// Compares by an [`IntCond`]. Pointers compare too.
    ICmp,
    /// `(condition, if true, if false)`.
    Select,
    Freeze,

    // These, divisions and conversions may state a [`Rounding`].
    FAdd,
    FSub,
    FMul,
    FDiv,
    FRem,
    FNeg,
    FAbs,
    CopySign,
    Fma,
    /// May be fused or not.
    FMulAdd,
    /// `minnum` and `maxnum`, which ignore a quiet NaN.
    FMin,
    FMax,
    /// `minimum` and `maximum`, which propagate NaNs.
    FMinimum,
    FMaximum,
    Sqrt,
    Floor,
    Ceil,
    FTrunc,
    RoundEven,
    Round,
    Exp,
    Exp2,
    Exp10,
    Log,
    Log2,
    Log10,
    Sin,
    Cos,
    Pow,
    PowI,
    Ldexp,
    FrexpMant,
    FrexpExp,
    Canonicalize,
    /// Whether `a` is in any of its [classes](Inst::classes).
    IsFpClass,
    /// Compares by a [`FloatCond`].
    FCmp,

    Trunc,
    ZExt,
    SExt,
    FpTrunc,
    FpExt,
    FpToSi,
    FpToUi,
    SiToFp,
    UiToFp,
    /// Between types of one size, pointers and integers included.
    Bitcast,
    AddrSpaceCast,

    /// A vector of its pooled operands, each one element.
    Build,
    /// The element of `a` at an index.
    Extract,
    /// `a` with the element at an index replaced by `b`.
    Insert,
    /// `(vector, index)`.
    ExtractDyn,
    /// `(vector, element, index)`.
    InsertDyn,

    /// A private pointer to a [`StackSlot`].
    Alloca,
    /// `(bytes)`, aligned as `Alloca`.
    DynAlloca,
    /// `(pointer, signed byte offset)`; the offset is `i32` for 32-bit and fat pointers, else `i64`.
    PtrAdd,
    // These have an `Access`. The address is `a + zext(b) + access.offset`; `b` is an `i32`
    // that only address splitting sets, and `Value::NONE` otherwise.
    /// `(pointer, lane offset)`.
    Load,
    /// `(pointer, lane offset, value)`.
    Store,
    /// `(pointer, lane offset, operand)`, giving the old value.
    Atomic,
    /// `(pointer, lane offset, [new, expected])`, the pair being a vector; gives the old value.
    CmpXchg,
    /// Its [`Access`] has an ordering and a scope.
    Fence,
    /// `(to, from, bytes)`; its [`Access`] has the lesser alignment.
    MemCpy,
    MemMove,
    /// `(to, byte, bytes)`.
    MemSet,

    // These have pooled operands. With several results, their type is void.
    /// Calls a [function](Inst::function).
    Call,
    /// Calls its first operand. It may name a [signature](Inst::signature).
    CallIndirect,
    /// Calls an [`Intrinsic`].
    Intrinsic,
    /// Runs some of the module's [assembly](Inst::assembly).
    InlineAsm,

    // Terminators. Their targets are the block's edges.
    Jump,
    /// `(condition)`; the first edge is taken when it holds.
    Branch,
    /// `(value)`; the first edge is the default, and each other has its `case`.
    Switch,
    /// Returns its pooled operands.
    Return,
    Unreachable,
}

impl Opcode {
    /// The cast between two integer types, unless they are equally wide.
    #[inline]
    pub fn resizing(from: Type, to: Type, signed: bool) -> Option<Self> {
        match from.element_bits().cmp(&to.element_bits()) {
            std::cmp::Ordering::Equal => None,
            std::cmp::Ordering::Greater => Some(Self::Trunc),
            std::cmp::Ordering::Less => Some(if signed { Self::SExt } else { Self::ZExt }),
        }
    }

    /// Whether the operands are in the function's pool, with `args` holding their start and count.
    #[inline]
    pub const fn is_pooled(self) -> bool {
        use Opcode::*;
        matches!(self, Build | Call | CallIndirect | Intrinsic | InlineAsm | Return)
    }

    #[inline]
    pub const fn is_positionless(self) -> bool {
        matches!(self, Self::Const | Self::Undef | Self::GlobalAddr | Self::FunctionAddr)
    }

    #[inline]
    pub const fn is_terminator(self) -> bool {
        matches!(self, Self::Jump | Self::Branch | Self::Switch | Self::Return | Self::Unreachable)
    }
}

impl Opcode {
    /// Whether its result is defined for every rounding mode. A `RoundEven` that states a mode is C's `rint`.
    pub const fn follows_rounding_mode(self) -> bool {
        use Opcode::*;
        matches!(self, FAdd | FSub | FMul | FDiv | Fma | FMulAdd | Sqrt | Ldexp | RoundEven)
            || matches!(self, FpTrunc | SiToFp | UiToFp)
    }

    /// Whether it becomes a sequence of float instructions that has to round to nearest.
    pub const fn expands_for_nearest(self) -> bool {
        use Opcode::*;
        matches!(self, FRem | Round | Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos | Pow | PowI)
            || matches!(self, UDiv | SDiv | URem | SRem)
    }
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

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Inst {
    pub op: Opcode,
    pub flags: Flags,
    pub ty: Type,
    /// Unused slots hold [`Value::NONE`]; see [`Opcode::is_pooled`].
    pub args: [Value; 3],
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
    #[inline]
    pub fn new(op: Opcode, ty: Type, operands: &[Value]) -> Self {
        let mut args = [Value::NONE; 3];
        args[..operands.len()].copy_from_slice(operands);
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
    pub const fn int_cond(&self) -> IntCond {
        self.payload.as_int_cond()
    }

    #[inline]
    pub const fn float_cond(&self) -> FloatCond {
        FloatCond(self.payload.as_index() as u8)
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
    #[inline]
    pub fn rounding(&self) -> Option<Rounding> {
        if self.payload == Payload::NONE
            || !(self.op.follows_rounding_mode() || self.op.expands_for_nearest())
        {
            return None;
        }
        self.payload.as_rounding()
    }

    /// The effect of the intrinsic that this calls, if any.
    #[inline]
    pub fn effect(&self) -> Option<crate::Effect> {
        let is_volatile = self.flags.contains(Flags::VOLATILE);
        self.intrinsic().map(|intrinsic| if is_volatile { crate::Effect::Write } else { intrinsic.effect() })
    }

    /// Which intrinsic this calls, if any.
    #[inline]
    pub const fn intrinsic(&self) -> Option<Intrinsic> {
        if matches!(self.op, Opcode::Intrinsic) {
            Some(Intrinsic(self.payload.as_index() as u16))
        } else {
            None
        }
    }
}
