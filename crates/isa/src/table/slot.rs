//! The operands of a row.

use crate::Target;

/// What an operand holds. It decides the operand's width and what a constant there means.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum OperandType {
    /// No operand, or an immediate that is not one.
    None,
    B16,
    F16,
    BF16,
    B32,
    F32,
    B64,
    F64,
    PackedB16,
    PackedF16,
    /// A pair of `f16`, both halves of which an inline float fills.
    SplatF16,
    PackedBF16,
    PackedB32,
    PackedF32,
    /// One bit a lane.
    Mask,
    /// This many registers.
    Tuple(u8),
    F16Tuple(u8),
    BF16Tuple(u8),
    F32Tuple(u8),
    B64Tuple(u8),
    F64Tuple(u8),
}

impl OperandType {
    /// The width in registers. WMMA's tuples vary with the target: see [`Target::src_len`].
    #[inline]
    pub const fn len(self, target: &Target) -> u8 {
        use OperandType::*;
        match self {
            None => 0,
            B16 | F16 | BF16 | B32 | F32 | PackedB16 | PackedF16 | SplatF16 | PackedBF16 => 1,
            B64 | F64 | PackedB32 | PackedF32 => 2,
            Mask => target.mask_len(),
            Tuple(len) | F16Tuple(len) | BF16Tuple(len) | F32Tuple(len) | B64Tuple(len) | F64Tuple(len) => {
                len
            }
        }
    }

    /// The type of a constant that fills a tuple; any other type is its own.
    #[inline]
    pub const fn element(self) -> Self {
        match self {
            Self::Tuple(_) => Self::B32,
            Self::F16Tuple(_) => Self::F16,
            Self::BF16Tuple(_) => Self::BF16,
            Self::F32Tuple(_) => Self::F32,
            Self::B64Tuple(_) => Self::B64,
            Self::F64Tuple(_) => Self::F64,
            other => other,
        }
    }

    #[inline]
    pub const fn is_16_bit(self) -> bool {
        matches!(self, Self::B16 | Self::F16 | Self::BF16)
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        use OperandType::*;
        matches!(self.element(), F16 | BF16 | F32 | F64 | PackedF16 | SplatF16 | PackedBF16 | PackedF32)
    }
}

bitflags::bitflags! {
    /// What an ALU operand may be in the instruction's most general form.
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Accepts: u8 {
        const VGPR = 1;
        const AGPR = 2;
        const SGPR = 4;
        const INLINE = 8;
        const LITERAL = 16;
    }
}

/// How an immediate is written. It is in `Inst::imm` unless said otherwise.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Immediate {
    /// Decimal when small. In a scalar memory instruction it is in `Inst::literal`.
    Int,
    Hex,
    /// Hexadecimal, and never negative.
    Uhex,
    /// Left out when 0.
    Optional,
    /// A branch target, in words after the next instruction.
    Label,
    Waitcnt,
    Depctr,
    Delay,
    Hwreg,
    Msg,
    GprIdx,
    Version,
    /// `attr0.x`, in `Inst::interp`.
    Attr,
    /// `p10`, `p20` or `p0`, in `Inst::interp`.
    Param,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Role {
    Absent,
    Value,
    /// The same register as `dst[0]`; neither written nor encoded.
    Tied,
    /// Always a literal, even when an inline constant has its value.
    Literal,
    Immediate(Immediate),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Slot {
    pub role: Role,
    pub ty: OperandType,
    pub accepts: Accepts,
    /// The width in wave64 if it is not the type's, else 0.
    wave64_len: u8,
}

impl Slot {
    pub const ABSENT: Self = Self::new(Role::Absent, OperandType::None, 0, 0);

    pub(super) const fn new(role: Role, ty: OperandType, accepts: u8, wave64_len: u8) -> Self {
        Self { role, ty, accepts: Accepts::from_bits_retain(accepts), wave64_len }
    }

    pub(super) const fn immediate(syntax: Immediate) -> Self {
        Self::new(Role::Immediate(syntax), OperandType::None, 0, 0)
    }

    /// The width in registers.
    #[inline]
    pub const fn len(self, target: &Target) -> u8 {
        if self.wave64_len != 0 && target.wave_size() == 64 { self.wave64_len } else { self.ty.len(target) }
    }

    /// Whether a register or a constant is written and encoded here.
    #[inline]
    pub const fn is_value(self) -> bool {
        matches!(self.role, Role::Value)
    }
}

/// The slots of `Inst::dst` and `Inst::src`. A scaled matrix instruction has its scales, which are
/// in `Inst::matrix`, as sources 3 and 4.
#[derive(PartialEq, Eq, Debug)]
pub struct Shape {
    pub dst: [Slot; 2],
    pub src: [Slot; 5],
}

impl Shape {
    /// How many of the first three sources are values: those that modifier lists speak of.
    #[inline]
    pub fn source_count(&self) -> usize {
        self.src[..3].iter().filter(|slot| slot.is_value()).count()
    }
}
