//! Instructions. Each defines one value, which is its index in the function.

use wavesmith_support::{Loc, id};

use crate::{Access, Intrinsic, Type};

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
    /// `imm` holds a scalar's bits, zero-extended. Vectors are built, and wider integers are cast
    /// from vectors of `i64`, or extended.
    Const,
    /// Undefined or poison.
    Undef,
    /// The address of global `imm`.
    GlobalAddr,
    /// The address of function `imm`.
    FunctionAddr,

    /// Parameter `imm` of its block. The entry block's are the function's.
    Param,
    /// Result `imm` of `a`, which it follows directly, after `a`'s other results.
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
    /// `imm` is an [`IntCond`]. Pointers compare too.
    ICmp,
    /// `(condition, if true, if false)`.
    Select,
    Freeze,

    // These, divisions and conversions may state a [`Rounding`](crate::Rounding) in `imm`.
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
    /// `imm` is the test's mask, which LLVM and the hardware number alike.
    IsFpClass,
    /// `imm` is a [`FloatCond`].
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
    /// Element `imm` of `a`.
    Extract,
    /// `a` with element `imm` replaced by `b`.
    Insert,
    /// `(vector, index)`.
    ExtractDyn,
    /// `(vector, element, index)`.
    InsertDyn,

    /// A private pointer to `imm as u32` bytes, aligned to `1 << (imm >> 32)`, that lasts for the call.
    Alloca,
    /// `(bytes)`, aligned as `Alloca`.
    DynAlloca,
    /// `(pointer, signed byte offset)`; the offset is `i32` for 32-bit and fat pointers, else `i64`.
    PtrAdd,
    // `imm` of these is an `Access`. The address is `a + zext(b) + access.offset`; `b` is an `i32`
    // that only address splitting sets, and `Value::NONE` otherwise.
    /// `(pointer, lane offset)`.
    Load,
    /// `(pointer, lane offset, value)`.
    Store,
    /// `(pointer, lane offset, operand)`, giving the old value.
    Atomic,
    /// `(pointer, lane offset, [new, expected])`, the pair being a vector; gives the old value.
    CmpXchg,
    /// `imm` is an [`Access`] with an ordering and a scope.
    Fence,
    /// `(to, from, bytes)`; `imm` is an [`Access`] with the lesser alignment.
    MemCpy,
    MemMove,
    /// `(to, byte, bytes)`.
    MemSet,

    // These have pooled operands. With several results, their type is void.
    /// Calls function `imm`.
    Call,
    /// Calls its first operand. Unless `imm` is 0, it counts from 1 in
    /// [`Module::signatures`](crate::Module::signatures).
    CallIndirect,
    /// `imm` is an [`Intrinsic`].
    Intrinsic,
    /// `imm` indexes [`Module::inline_asm`](crate::Module::inline_asm).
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
        self as u8 >= Self::Jump as u8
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
    pub imm: u64,
}

const _: () = assert!(size_of::<Inst>() == 32);

impl Inst {
    /// An instruction with up to three operands, no flags and no location.
    #[inline]
    pub fn new(op: Opcode, ty: Type, operands: &[Value]) -> Self {
        let mut args = [Value::NONE; 3];
        args[..operands.len()].copy_from_slice(operands);
        Self { op, flags: Flags::empty(), ty, args, loc: Loc::NONE, imm: 0 }
    }

    #[inline]
    pub const fn with_imm(self, imm: u64) -> Self {
        Self { imm, ..self }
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
        Access::unpack(self.imm)
    }

    #[inline]
    pub const fn int_cond(&self) -> IntCond {
        IntCond::ALL[self.imm as usize]
    }

    #[inline]
    pub const fn float_cond(&self) -> FloatCond {
        FloatCond(self.imm as u8)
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
        if matches!(self.op, Opcode::Intrinsic) { Some(Intrinsic(self.imm as u16)) } else { None }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum IntCond {
    Eq,
    Ne,
    Ugt,
    Uge,
    Ult,
    Ule,
    Sgt,
    Sge,
    Slt,
    Sle,
}

impl IntCond {
    /// In LLVM's order.
    pub const ALL: [Self; 10] = {
        use IntCond::*;
        [Eq, Ne, Ugt, Uge, Ult, Ule, Sgt, Sge, Slt, Sle]
    };

    pub const fn negated(self) -> Self {
        use IntCond::*;
        [Ne, Eq, Ule, Ult, Uge, Ugt, Sle, Slt, Sge, Sgt][self as usize]
    }

    pub const fn swapped(self) -> Self {
        use IntCond::*;
        [Eq, Ne, Ult, Ule, Ugt, Uge, Slt, Sle, Sgt, Sge][self as usize]
    }

    pub const fn is_signed(self) -> bool {
        self as u8 >= Self::Sgt as u8
    }
}

/// The set of outcomes for which a comparison holds, numbered as LLVM's predicates are.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FloatCond(pub u8);

impl FloatCond {
    pub const EQUAL: u8 = 1;
    pub const GREATER: u8 = 2;
    pub const LESS: u8 = 4;
    pub const UNORDERED: u8 = 8;

    pub const fn negated(self) -> Self {
        Self(self.0 ^ 15)
    }

    pub const fn swapped(self) -> Self {
        Self(self.0 & 9 | (self.0 & Self::GREATER) << 1 | (self.0 & Self::LESS) >> 1)
    }
}
