//! What an instruction has besides its operands.
//!
//! The opcode says which kind of payload an instruction has. Every kind fits in one word, so that value
//! numbering can hash and compare instructions without looking at their opcodes. Only this file knows
//! the bits.

use wavesmith_support::float::Round;

use crate::access::{Access, AccessFlags, Alias, AtomicOp, Ordering, Scope};
use crate::condition::{FloatCond, IntCond};
use crate::ids::{FunctionId, GlobalId};
use crate::intrinsic::Intrinsic;
use crate::rounding::Rounding;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Payload(u64);

/// Private memory that lasts until its function returns.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct StackSlot {
    /// It is 0 where an operand gives the size.
    pub bytes: u32,
    pub align_log2: u32,
}

/// Each has the payload of its place here, counted from 1.
const ROUNDINGS: [Rounding; 5] = [
    Rounding::NEAREST,
    Rounding::Fixed(Round::Up),
    Rounding::Fixed(Round::Down),
    Rounding::Fixed(Round::TowardZero),
    Rounding::Dynamic,
];

impl Payload {
    pub const NONE: Self = Self(0);

    /// The bits of a scalar constant, zero-extended.
    #[inline]
    pub const fn constant(bits: u64) -> Self {
        Self(bits)
    }

    /// The number of a parameter, a result or a vector's element.
    #[inline]
    pub const fn position(index: u32) -> Self {
        Self(index as u64)
    }

    /// A bit for each class of float, which LLVM and the hardware number alike.
    #[inline]
    pub const fn classes(mask: u64) -> Self {
        Self(mask)
    }

    /// An index into the module's inline assembly.
    pub const fn assembly(index: usize) -> Self {
        Self(index as u64)
    }

    /// An index into the module's signatures, for an indirect call that needs one.
    pub fn signature(index: Option<usize>) -> Self {
        Self(index.map_or(0, |index| index as u64 + 1))
    }

    /// A word that equal payloads share, for hashing.
    #[inline]
    pub const fn key(self) -> u64 {
        self.0
    }

    #[inline]
    pub(crate) const fn as_constant(self) -> u64 {
        self.0
    }

    #[inline]
    pub(crate) const fn as_index(self) -> u32 {
        self.0 as u32
    }

    pub(crate) fn as_signature(self) -> Option<usize> {
        (self.0 as usize).checked_sub(1)
    }

    #[inline]
    pub(crate) const fn as_access(self) -> Access {
        Access::unpack(self.0)
    }

    #[inline]
    pub(crate) const fn as_int_cond(self) -> IntCond {
        IntCond::ALL[self.0 as usize]
    }

    #[inline]
    pub(crate) const fn as_float_cond(self) -> FloatCond {
        FloatCond(self.0 as u8)
    }

    #[inline]
    pub(crate) const fn as_intrinsic(self) -> Intrinsic {
        Intrinsic(self.0 as u16)
    }

    #[inline]
    pub(crate) const fn as_stack_slot(self) -> StackSlot {
        StackSlot { bytes: self.0 as u32, align_log2: (self.0 >> 32) as u32 }
    }

    /// An intrinsic has its alias where an access has.
    #[inline]
    pub(crate) const fn as_alias(self) -> Alias {
        let scopes = (self.0 >> Access::SCOPES_SHIFT) as u8 % (1 << Alias::SCOPE_COUNT);
        Alias { class: (self.0 >> Access::CLASS_SHIFT) as u8, scopes }
    }

    #[inline]
    pub(crate) const fn with_alias(self, alias: Alias) -> Self {
        const FIELDS: u64 = (1 << Access::OFFSET_SHIFT) - (1 << Access::SCOPES_SHIFT);
        let new = (alias.class as u64) << Access::CLASS_SHIFT | (alias.scopes as u64) << Access::SCOPES_SHIFT;
        Self(self.0 & !FIELDS | new)
    }

    #[inline]
    pub(crate) const fn with_access_flags(self, flags: AccessFlags) -> Self {
        const FIELD: u64 = (u16::MAX as u64) << Access::FLAGS_SHIFT;
        Self(self.0 & !FIELD | (flags.bits() as u64) << Access::FLAGS_SHIFT)
    }

    #[inline]
    pub(crate) const fn with_align_log2(self, align_log2: u8) -> Self {
        Self(self.0 >> Access::ORDERING_SHIFT << Access::ORDERING_SHIFT | align_log2 as u64)
    }

    pub(crate) fn as_rounding(self) -> Option<Rounding> {
        ROUNDINGS.get((self.0 as usize).checked_sub(1)?).copied()
    }
}

// Each of these lists an enum by discriminant, and is padded so that any bits of its field index it.
const ORDERINGS: [Ordering; 8] = {
    use Ordering::*;
    [NotAtomic, Unordered, Monotonic, Acquire, Release, AcqRel, SeqCst, SeqCst]
};
const SCOPES: [Scope; 8] = {
    use Scope::*;
    [Thread, Wave, Workgroup, Cluster, Agent, System, System, System]
};
const OPS: [AtomicOp; 32] = {
    use AtomicOp::*;
    [
        Xchg, Add, Sub, And, Nand, Or, Xor, SMax, SMin, UMax, UMin, FAdd, FSub, FMax, FMin, FMaximum,
        FMinimum, IncWrap, DecWrap, SubCond, SubSat, Xchg, Xchg, Xchg, Xchg, Xchg, Xchg, Xchg, Xchg, Xchg,
        Xchg, Xchg,
    ]
};

impl Access {
    // Where each field starts in the word. The alignment has the lowest bits.
    const ORDERING_SHIFT: u32 = 4;
    const SCOPE_SHIFT: u32 = 7;
    const OP_SHIFT: u32 = 10;
    const FLAGS_SHIFT: u32 = 16;
    const SCOPES_SHIFT: u32 = Self::FLAGS_SHIFT + AccessFlags::SCOPE_0.bits().ilog2();
    const CLASS_SHIFT: u32 = 32;
    const OFFSET_SHIFT: u32 = 40;

    /// The access as one opaque word. An intrinsic's payload names the intrinsic, so one that needs an
    /// access takes this word as a constant operand.
    #[inline]
    pub const fn pack(self) -> u64 {
        (self.offset as u64) << Self::OFFSET_SHIFT
            | (self.alias_class as u64) << Self::CLASS_SHIFT
            | (self.flags.bits() as u64) << Self::FLAGS_SHIFT
            | (self.op as u64) << Self::OP_SHIFT
            | (self.scope as u64) << Self::SCOPE_SHIFT
            | (self.ordering as u64) << Self::ORDERING_SHIFT
            | self.align_log2 as u64
    }

    #[inline]
    pub const fn unpack(word: u64) -> Self {
        Self {
            offset: (word as i64 >> Self::OFFSET_SHIFT) as i32,
            alias_class: (word >> Self::CLASS_SHIFT) as u8,
            flags: AccessFlags::from_bits_retain((word >> Self::FLAGS_SHIFT) as u16),
            op: OPS[(word >> Self::OP_SHIFT) as usize % OPS.len()],
            scope: SCOPES[(word >> Self::SCOPE_SHIFT) as usize % SCOPES.len()],
            ordering: ORDERINGS[(word >> Self::ORDERING_SHIFT) as usize % ORDERINGS.len()],
            align_log2: word as u8 % (1 << Self::ORDERING_SHIFT),
        }
    }
}

impl From<StackSlot> for Payload {
    #[inline]
    fn from(slot: StackSlot) -> Self {
        Self(u64::from(slot.align_log2) << 32 | u64::from(slot.bytes))
    }
}

impl From<Access> for Payload {
    #[inline]
    fn from(access: Access) -> Self {
        Self(access.pack())
    }
}

impl From<IntCond> for Payload {
    #[inline]
    fn from(condition: IntCond) -> Self {
        Self(condition as u64)
    }
}

impl From<FloatCond> for Payload {
    #[inline]
    fn from(condition: FloatCond) -> Self {
        Self(condition.0.into())
    }
}

impl From<Intrinsic> for Payload {
    #[inline]
    fn from(intrinsic: Intrinsic) -> Self {
        Self(intrinsic.0.into())
    }
}

impl From<FunctionId> for Payload {
    fn from(id: FunctionId) -> Self {
        Self(id.0.into())
    }
}

impl From<GlobalId> for Payload {
    fn from(id: GlobalId) -> Self {
        Self(id.0.into())
    }
}

impl From<Rounding> for Payload {
    fn from(rounding: Rounding) -> Self {
        let place = ROUNDINGS.iter().position(|&own| own == rounding).expect("every rounding is listed");
        Self(place as u64 + 1)
    }
}
