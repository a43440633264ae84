//! The operations, and the classes that they fall into.
//!
//! Only speed depends on their order: a class whose members stand together is tested by one comparison.

use crate::types::Type;

/// Operations, with operands written `(a, b, c)`. Arithmetic applies to each element of a vector
/// and means what LLVM's instruction or intrinsic of that name means.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub enum Opcode {
    /// A deleted instruction.
    #[default]
    Nop,

    // These four have no position: any instruction may use them, wherever they stand.
    /// A scalar with these [bits](crate::Inst::bits). Vectors are built, and wider integers are cast
    /// from vectors of `i64`, or extended.
    Const,
    /// Undefined or poison.
    Undef,
    /// The address of a [global](crate::Inst::global).
    GlobalAddr,
    /// The address of a [function](crate::Inst::function).
    FunctionAddr,

    /// The parameter of its block at an [index](crate::Inst::index). The entry block's are the function's.
    Param,
    /// The result of `a` at an index. It follows `a` directly, after `a`'s other results.
    Result,
    /// A private pointer to a [`StackSlot`](crate::StackSlot).
    Alloca,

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
    /// Gives the width for zero, unless [`Flags::NONZERO`](crate::Flags::NONZERO) is set; so does `Cttz`.
    Ctlz,
    Cttz,
    BitReverse,
    ByteSwap,
    FShl,
    FShr,

    // These, divisions and conversions may state a `Rounding`.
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
    /// Whether `a` is in any of its [classes](crate::Inst::classes).
    IsFpClass,
    /// Compares by a [`FloatCond`](crate::FloatCond).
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

    /// Compares by an [`IntCond`](crate::IntCond). Pointers compare too.
    ICmp,
    /// `(condition, if true, if false)`.
    Select,
    Freeze,
    /// Between types of one size, pointers and integers included.
    Bitcast,

    /// The element of `a` at an index.
    Extract,

    /// `(vector, index)`.
    ExtractDyn,
    /// `(vector, element, index)`.
    InsertDyn,

    /// `(pointer, signed byte offset)`; the offset is `i32` for 32-bit and fat pointers, else `i64`.
    PtrAdd,
    AddrSpaceCast,
    /// `(bytes)`, aligned as `Alloca`.
    DynAlloca,
    /// The vector `a` with the element at an index replaced by `b`.
    Insert,
    // These have an `Access`. The address is `a + zext(b) + access.offset`; `b` is an `i32`
    // that only address splitting sets. Until then it is `Value::NONE`, or a `restrict.param` that is not added.
    /// `(pointer, lane offset)`. A front end may add a constant, and so promise a value from 0 up to that.
    Load,
    /// `(pointer, lane offset, value)`.
    Store,
    /// `(pointer, lane offset, operand)`, giving the old value.
    Atomic,
    /// `(pointer, lane offset, [new, expected])`, the pair being a vector; gives the old value.
    CmpXchg,
    /// Its [`Access`](crate::Access) has an ordering and a scope.
    Fence,
    /// `(to, from, bytes)`; its [`Access`](crate::Access) has the lesser alignment.
    MemCpy,
    MemMove,
    /// `(to, byte, bytes)`.
    MemSet,

    /// A vector of its pooled operands, each one element.
    Build,

    // These have pooled operands. With several results, their type is void.
    /// Calls a [function](crate::Inst::function).
    Call,
    /// Calls its first operand. It may name a [signature](crate::Inst::signature).
    CallIndirect,
    /// Calls an [`Intrinsic`](crate::Intrinsic).
    Intrinsic,
    /// Runs some of the module's [assembly](crate::Inst::assembly).
    InlineAsm,

    // Terminators. Their targets are the block's edges.
    /// Returns its pooled operands.
    Return,
    Jump,
    /// `(condition)`; the first edge is taken when it holds.
    Branch,
    /// `(value)`; the first edge is the default, and each other has its `case`.
    Switch,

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

    /// Whether its operands are inline, and it neither touches memory nor ends a block. Most instructions are
    /// simple, so loops over a body ask this first.
    #[inline]
    pub const fn is_simple(self) -> bool {
        use Opcode::*;
        !matches!(
            self,
            Load | Store
                | Atomic
                | CmpXchg
                | Fence
                | MemCpy
                | MemMove
                | MemSet
                | Build
                | Call
                | CallIndirect
                | Intrinsic
                | InlineAsm
                | Return
                | Jump
                | Branch
                | Switch
                | Unreachable
        )
    }

    #[inline]
    pub const fn is_positionless(self) -> bool {
        matches!(self, Self::Const | Self::Undef | Self::GlobalAddr | Self::FunctionAddr)
    }

    #[inline]
    pub const fn is_terminator(self) -> bool {
        matches!(self, Self::Jump | Self::Branch | Self::Switch | Self::Return | Self::Unreachable)
    }

    /// Whether it computes an integer from integers of the same type.
    #[inline]
    pub const fn is_integer_arithmetic(self) -> bool {
        use Opcode::*;
        matches!(self, Add | Sub | Mul | MulHiU | MulHiS | UDiv | SDiv | URem | SRem)
            || matches!(self, And | Or | Xor | Shl | LShr | AShr | SMin | SMax | UMin | UMax | Abs)
            || matches!(self, UAddSat | USubSat | SAddSat | SSubSat)
            || matches!(self, Ctpop | Ctlz | Cttz | BitReverse | ByteSwap | FShl | FShr)
    }

    /// Whether it computes on floats. Comparisons, class tests and conversions do not count.
    #[inline]
    pub const fn is_float_arithmetic(self) -> bool {
        use Opcode::*;
        matches!(self, FAdd | FSub | FMul | FDiv | FRem | FNeg | FAbs | CopySign | Fma | FMulAdd)
            || matches!(self, FMin | FMax | FMinimum | FMaximum | Sqrt)
            || matches!(self, Floor | Ceil | FTrunc | RoundEven | Round)
            || matches!(self, Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos | Pow | PowI)
            || matches!(self, Ldexp | FrexpMant | FrexpExp | Canonicalize)
    }

    /// Whether it makes a number of numbers, and so has nothing to do with pointers or memory.
    #[inline(always)]
    pub const fn is_numeric(self) -> bool {
        use Opcode::*;
        let converts =
            matches!(self, Trunc | ZExt | SExt | FpTrunc | FpExt | FpToSi | FpToUi | SiToFp | UiToFp);
        self.is_integer_arithmetic()
            | self.is_float_arithmetic()
            | matches!(self, IsFpClass | FCmp)
            | converts
    }

    /// Whether it reads, writes or orders memory, with an [`Access`](crate::Access) as its payload.
    #[inline]
    pub const fn has_access(self) -> bool {
        use Opcode::*;
        matches!(self, Load | Store | Atomic | CmpXchg | Fence | MemCpy | MemMove | MemSet)
    }

    /// Whether it runs a function, an intrinsic or inline assembly.
    #[inline]
    pub const fn is_call(self) -> bool {
        matches!(self, Self::Call | Self::CallIndirect | Self::Intrinsic | Self::InlineAsm)
    }

    /// Whether its payload may be a [`Rounding`](crate::Rounding).
    #[inline]
    pub const fn may_state_rounding(self) -> bool {
        self.follows_rounding_mode() || self.expands_for_nearest()
    }

    /// Whether its result is defined for every rounding mode. A `RoundEven` that states a mode is C's `rint`.
    #[inline]
    pub const fn follows_rounding_mode(self) -> bool {
        use Opcode::*;
        matches!(self, FAdd | FSub | FMul | FDiv | Fma | FMulAdd | Sqrt | Ldexp | RoundEven)
            || matches!(self, FpTrunc | SiToFp | UiToFp)
    }

    /// Whether it becomes a sequence of float instructions that has to round to nearest.
    #[inline]
    pub const fn expands_for_nearest(self) -> bool {
        use Opcode::*;
        matches!(self, FRem | Round | Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos | Pow | PowI)
            || matches!(self, UDiv | SDiv | URem | SRem)
    }
}
