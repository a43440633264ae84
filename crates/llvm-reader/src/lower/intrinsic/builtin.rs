//! What the name of an intrinsic stands for.

use wavesmith_ir::{AtomicOp, ImageForm, Intrinsic, Opcode};
use wavesmith_ir_build::expand::fixed_point::FixedPoint;
use wavesmith_ir_build::expand::integer::CheckedOp;
use wavesmith_ir_build::expand::memory::Layout;

use crate::lower::legacy::{Legacy, Retired};

#[derive(Clone, Copy)]
pub enum Builtin {
    /// A row of the intrinsic table.
    Target(Intrinsic),
    Generic(Generic),
    /// A row of the table, and the dimensions that the name gives.
    Image(Intrinsic, ImageForm),
    Retired(Retired),
}

/// An intrinsic that becomes opcodes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Generic {
    /// This many operands, each of the result's integer type.
    Int(Opcode, u8),
    Float(Opcode, u8),
    /// An integer and a flag that makes one input poison.
    IntWithFlag(Opcode),
    /// A float and an integer.
    Scale(Opcode),
    /// A hint: it does nothing, and any result is undefined.
    Nothing,
    /// It limits an alias scope to the code that follows.
    DeclareScope,
    /// Gives its first operand.
    Identity,
    /// Promises that its argument holds.
    Assume,
    Constant(i64),
    ObjectSize,
    WithOverflow(CheckedOp, Signed),
    ShiftSaturating(Signed),
    ThreeWay(Signed),
    ToIntSaturating(Signed),
    /// Rounds with the opcode, then converts.
    RoundToInt(Opcode),
    Reduce(Opcode),
    FirstSetLane,
    Vector(Vector),
    FixedPoint(FixedPoint),
    Frexp,
    Modf,
    SinCos,
    Class,
    Memory(Opcode),
    MaskedLoad(Layout),
    MaskedStore(Layout),
    Pattern,
    LoadRelative,
    /// A trap whose operand only names its cause.
    Trap,
    PointerMask,
    FromHalf,
    ToHalf,
    FromNarrowFloat,
    ToNarrowFloat,
    DepositBits,
    ExtractBits,
    /// A division or remainder of the elements that a mask picks.
    MaskedDivision(Opcode),
    /// Loops for ever, where its operand holds if it has one.
    Spin,
    StructuredPointer,
    StructuredAlloca,
    VariadicStart,
    VariadicCopy,
    /// Accesses of 16 bytes that are coherent within a scope.
    CoherentLoad,
    CoherentStore,
    /// An operation that states its rounding mode.
    Constrained(Opcode, u8),
    /// `lrint` that states its rounding mode.
    ConstrainedToInt,
    Reset(State),
    Get(State),
    Set(State),
    /// An AMDGPU atomic that `atomicrmw` has replaced.
    Atomic(AtomicOp),
}

type Signed = bool;

impl Builtin {
    /// Whether its metadata operand is a node that holds a name.
    pub fn takes_name(self) -> bool {
        use Generic::*;
        matches!(
            self,
            Self::Target(_)
                | Self::Generic(Get(State::Register) | Set(State::Register) | CoherentLoad | CoherentStore)
        )
    }
}

impl From<Legacy> for Builtin {
    fn from(legacy: Legacy) -> Self {
        match legacy {
            Legacy::Renamed(intrinsic) => Self::Target(intrinsic),
            Legacy::Retired(retired) => Self::Retired(retired),
        }
    }
}

/// What an intrinsic gets, sets or resets.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Rounding,
    Mode,
    Environment,
    Register,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vector {
    Steps,
    ActiveLanes,
    Reverse,
    /// A window on two joined vectors. A negative offset counts back from where they meet.
    Splice,
    SpliceLeft,
    SpliceRight,
    Extract,
    Insert,
    Interleave(u8),
    Deinterleave(u8),
    Compress,
    PartialReduce(Opcode),
}
