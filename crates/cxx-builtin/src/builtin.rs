//! What each builtin does, as a value that evaluation and lowering match on.

use wavesmith_cxx_ast::{BinaryOp, BuiltinId, Scalar};

use self::Operand::{Deduced, Of};
use crate::amdgcn::BuiltinInfo;
use crate::atomic::{Action, Family, Update};
use crate::table::Table;

include!(concat!(env!("OUT_DIR"), "/generic.rs"));

/// The type that a builtin works on. Its arguments have been converted to it.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Operand {
    Of(Scalar),
    /// That of the arguments.
    Deduced,
}

/// An operation on numbers of one type, which gives that type.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Operation {
    Add,
    Multiply,
    Divide,
    And,
    Or,
    Xor,
    Abs,
    /// On floats these two ignore a NaN.
    Min,
    Max,
    /// These two propagate a NaN.
    Minimum,
    Maximum,
    AddSaturating,
    SubtractSaturating,
    MultiplyHigh,
    Population,
    /// These two give the width for zero, or a second argument if there is one.
    LeadingZeros,
    TrailingZeros,
    ReverseBits,
    SwapBytes,
    RotateLeft,
    RotateRight,
    /// `(high, low, amount)`.
    FunnelLeft,
    FunnelRight,
    Floor,
    Ceil,
    Trunc,
    RoundEven,
    Round,
    Sqrt,
    Canonicalize,
    CopySign,
    Fma,
    /// May be fused or not.
    MultiplyAdd,
    /// The second operand of these two is an `int` for each lane.
    Ldexp,
    PowInteger,
    Pow,
    Exp,
    Exp2,
    Exp10,
    Log,
    Log2,
    Log10,
    Sin,
    Cos,
}

impl Operation {
    pub const fn operand_count(self) -> usize {
        use Operation::*;
        match self {
            FunnelLeft | FunnelRight | Fma | MultiplyAdd => 3,
            Add | Multiply | Divide | And | Or | Xor | Min | Max | Minimum | Maximum => 2,
            AddSaturating | SubtractSaturating | MultiplyHigh | RotateLeft | RotateRight => 2,
            CopySign | Ldexp | PowInteger | Pow => 2,
            _ => 1,
        }
    }

    pub const fn takes(self, element: Scalar) -> bool {
        use Operation::*;
        match self {
            Add | Multiply | Abs | Min | Max => true,
            And | Or | Xor | AddSaturating | SubtractSaturating | MultiplyHigh | Population
            | LeadingZeros | TrailingZeros | ReverseBits | SwapBytes | RotateLeft | RotateRight
            | FunnelLeft | FunnelRight => !element.is_float(),
            _ => element.is_float(),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum BitCount {
    /// These two give the width for zero, or a second argument if there is one.
    LeadingZeros,
    TrailingZeros,
    Population,
    Parity,
    /// `ffs`: one more than the index of the lowest set bit, or 0.
    FirstSet,
    /// `clrsb`: how many bits after the sign are equal to it.
    RedundantSigns,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum SpecialFloat {
    Infinity,
    /// These two take the payload as a string.
    QuietNan,
    SignallingNan,
}

/// A bit for each class of float, as `__builtin_isfpclass` and the hardware number them: from the lowest, signalling
/// NaN, quiet NaN, -infinity, -normal, -subnormal, -0, +0, +subnormal, +normal and +infinity.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct FloatClasses(pub u16);

impl FloatClasses {
    pub const SIGNALLING: Self = Self(0x001);
    pub const NAN: Self = Self(0x003);
    pub const INFINITE: Self = Self(0x204);
    pub const NORMAL: Self = Self(0x108);
    pub const SUBNORMAL: Self = Self(0x090);
    pub const ZERO: Self = Self(0x060);
    pub const FINITE: Self = Self(0x1f8);
    pub const ALL: Self = Self(0x3ff);
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FloatRelation {
    Greater,
    GreaterEqual,
    Less,
    LessEqual,
    LessOrGreater,
    Unordered,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum FencedMemory {
    All,
    Global,
    Local,
    Region,
}

/// A question about the target or the options, whose answer is a `bool`.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Setting {
    /// Takes a processor's name.
    ProcessorIs,
    RelaxedMath,
    FiniteMath,
    UniformWorkgroups,
    UnsafeFloatAtomics,
    FlushesDenormals,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Builtin {
    /// On scalars, or on each lane of vectors.
    Lanewise(Operation, Operand),
    /// The same, by the hardware's approximation.
    Native(Operation),
    /// A square root that is as accurate as OpenCL's options ask.
    OpenClSqrt,
    /// `T (T, int *exponent)`.
    Frexp(Scalar),
    /// Combines a vector's lanes.
    Reduce(Operation),
    /// `int (T)`.
    Count(BitCount, Operand),
    /// `bool (a, b, *result)`: whether the exact result does not fit. The three may have any integer types.
    Overflow(BinaryOp, Operand),
    /// `T (a, b, carry, T *carry_out)`.
    Carry(BinaryOp, Scalar),

    Special(SpecialFloat, Scalar),
    /// `int (T)`.
    IsInClasses(FloatClasses),
    /// `int (T, classes)`. On a vector it gives what a comparison does.
    IsFpClass,
    /// `int (if_nan, if_infinite, if_normal, if_subnormal, if_zero, T)`.
    FpClassify,
    /// `int (T)`: -1 or 1 for an infinity, and else 0.
    InfinitySign,
    /// `int (T)`.
    SignBit(Operand),
    /// `int (T, T)`.
    Relation(FloatRelation),

    /// The pointers of these three keep their types, and the result is the first as a pointer to `void`.
    MemCpy,
    MemMove,
    MemSet,
    NontemporalLoad,
    /// `void (T, T *)`.
    NontemporalStore,
    Alloca,
    /// The second argument counts bits.
    AllocaAligned,
    /// Never knows the size, and does not evaluate its pointer.
    ObjectSize,
    /// The first parameter of these four is a reference to a `char *`.
    VaStart,
    VaEnd,
    VaCopy,
    /// `void *(ap, size, align)`: the address of the next argument, which it steps over.
    VaNext,

    /// Gives its first argument, a `long`.
    Expect,
    /// Does not evaluate its argument.
    Assume,
    /// Gives its first argument as a pointer to `void`.
    AssumeAligned,
    Prefetch,
    Unreachable,
    Trap,
    DebugTrap,
    IsConstantEvaluated,
    /// Its argument has no effects.
    ConstantP,
    ReadCycleCounter,
    ReadSteadyCounter,
    /// The arguments keep their types: nothing is promoted.
    Printf,
    /// `void (condition, file, line, function)`.
    AssertFail,
    AmdilBarrier(FencedMemory),
    Query(Setting),

    Atomic(Family, Action),
    /// `bool (size, pointer)`.
    IsLockFree,
    Amdgcn(BuiltinInfo),
}

/// The builtin with this name, such as `__builtin_clz`, `__builtin_amdgcn_s_barrier` or `__hip_atomic_load`.
pub fn named(name: &str) -> Option<BuiltinId> {
    if !name.starts_with("__") {
        return None;
    }
    let amdgcn = BuiltinInfo::named(name).map(|info| NAMES.len() + info.index());
    amdgcn.or_else(|| NAMES.find(name)).map(BuiltinId::new)
}

pub fn describe(builtin: BuiltinId) -> Builtin {
    match BUILTINS.get(builtin.index()) {
        Some(&generic) => generic,
        None => Builtin::Amdgcn(BuiltinInfo::at(builtin.index() - NAMES.len())),
    }
}

pub fn name_of(builtin: BuiltinId) -> String {
    match describe(builtin) {
        Builtin::Amdgcn(info) => info.name(),
        _ => NAMES.row(builtin.index()).to_owned(),
    }
}

/// Every builtin's name, for suggestions.
pub fn names() -> impl Iterator<Item = String> {
    (0..NAMES.len() + BuiltinInfo::all().len()).map(|index| name_of(BuiltinId::new(index)))
}
