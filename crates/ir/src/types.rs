//! Value types. There are no aggregates: front ends split them into their members.

/// LLVM's numbering of AMD address spaces.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
pub struct Space(pub u8);

impl Space {
    pub const FLAT: Self = Self(0);
    pub const GLOBAL: Self = Self(1);
    pub const REGION: Self = Self(2);
    pub const LOCAL: Self = Self(3);
    pub const CONSTANT: Self = Self(4);
    pub const PRIVATE: Self = Self(5);
    pub const CONSTANT32: Self = Self(6);
    pub const BUFFER_FAT: Self = Self(7);
    pub const BUFFER_RESOURCE: Self = Self(8);
    pub const BUFFER_STRIDED: Self = Self(9);
    /// Named barriers. A pointer is a barrier's number.
    pub const BARRIER: Self = Self(15);

    #[inline]
    pub const fn pointer_bits(self) -> u32 {
        match self {
            Self::REGION | Self::LOCAL | Self::PRIVATE | Self::CONSTANT32 | Self::BARRIER => 32,
            Self::BUFFER_FAT => 160,
            Self::BUFFER_RESOURCE => 128,
            Self::BUFFER_STRIDED => 192,
            _ => 64,
        }
    }

    /// The bits of the pointer that a flat null converts to.
    pub const fn null(self) -> u64 {
        match self {
            Self::REGION | Self::LOCAL | Self::PRIVATE => u32::MAX as u64,
            _ => 0,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Kind {
    /// No value, or several that [`Opcode::Result`](crate::Opcode::Result) picks from.
    Void,
    Int,
    /// IEEE binary16, binary32 or binary64.
    Float,
    BFloat,
    Ptr,
}

/// A scalar, or a vector of 2 to 4096 scalars, in 32 bits. A one-element vector is its scalar.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub struct Type(u32);

const KIND_SHIFT: u32 = 17;
const LANES_SHIFT: u32 = 20;
const KIND_MASK: u32 = (1 << LANES_SHIFT) - (1 << KIND_SHIFT);
/// A number's width, or a pointer's address space.
const DETAIL_MASK: u32 = (1 << KIND_SHIFT) - 1;

impl Type {
    pub const MAX_INT_BITS: u32 = DETAIL_MASK;
    pub const MAX_LANES: u32 = 1 << (32 - LANES_SHIFT);

    pub const VOID: Self = Self(0);
    pub const I1: Self = Self::int(1);
    pub const I8: Self = Self::int(8);
    pub const I16: Self = Self::int(16);
    pub const I32: Self = Self::int(32);
    pub const I64: Self = Self::int(64);
    pub const F16: Self = Self::scalar_of(Kind::Float, 16);
    pub const F32: Self = Self::scalar_of(Kind::Float, 32);
    pub const F64: Self = Self::scalar_of(Kind::Float, 64);
    pub const BF16: Self = Self::scalar_of(Kind::BFloat, 16);

    const fn scalar_of(kind: Kind, detail: u32) -> Self {
        Self((kind as u32) << KIND_SHIFT | detail)
    }

    #[inline]
    pub const fn int(bits: u32) -> Self {
        Self::scalar_of(Kind::Int, bits)
    }

    #[inline]
    pub const fn ptr(space: Space) -> Self {
        Self::scalar_of(Kind::Ptr, space.0 as u32)
    }

    /// The same element, `lanes` times.
    #[inline]
    pub const fn with_lanes(self, lanes: u32) -> Self {
        // A count that wrapped would give wrong code.
        assert!(lanes <= Self::MAX_LANES, "a vector has too many lanes");
        Self(self.element().0 | (lanes - 1) << LANES_SHIFT)
    }

    #[inline]
    pub const fn element(self) -> Self {
        Self(self.0 & ((1 << LANES_SHIFT) - 1))
    }

    #[inline]
    pub const fn lanes(self) -> u32 {
        (self.0 >> LANES_SHIFT) + 1
    }

    #[inline]
    pub const fn is_vector(self) -> bool {
        self.0 >> LANES_SHIFT != 0
    }

    /// The kind of the element.
    #[inline]
    pub const fn kind(self) -> Kind {
        match self.0 >> KIND_SHIFT & 7 {
            1 => Kind::Int,
            2 => Kind::Float,
            3 => Kind::BFloat,
            4 => Kind::Ptr,
            _ => Kind::Void,
        }
    }

    #[inline]
    const fn has_kind(self, kind: Kind) -> bool {
        self.0 & KIND_MASK == (kind as u32) << KIND_SHIFT
    }

    #[inline]
    pub const fn is_int(self) -> bool {
        self.has_kind(Kind::Int)
    }

    #[inline]
    pub const fn is_float(self) -> bool {
        self.has_kind(Kind::Float) || self.has_kind(Kind::BFloat)
    }

    #[inline]
    pub const fn is_ptr(self) -> bool {
        self.has_kind(Kind::Ptr)
    }

    /// The format of a floating-point element; meaningless for other kinds.
    #[inline]
    pub fn float_format(self) -> wavesmith_support::float::Format {
        use wavesmith_support::float::Format;
        match self.element() {
            Self::F16 => Format::F16,
            Self::BF16 => Format::BF16,
            Self::F32 => Format::F32,
            _ => Format::F64,
        }
    }

    /// Where a pointer points; meaningless for other kinds.
    #[inline]
    pub const fn space(self) -> Space {
        Space(self.0 as u8)
    }

    #[inline]
    pub const fn element_bits(self) -> u32 {
        if self.is_ptr() { self.space().pointer_bits() } else { self.0 & DETAIL_MASK }
    }

    #[inline]
    pub const fn bits(self) -> u32 {
        self.element_bits() * self.lanes()
    }

    /// The bytes that a store writes.
    #[inline]
    pub const fn bytes(self) -> u32 {
        self.bits().div_ceil(8)
    }

    /// The 32-bit registers that a value fills, with narrow elements packed.
    #[inline]
    pub const fn dwords(self) -> u32 {
        self.bits().div_ceil(32)
    }

    #[inline]
    pub const fn raw(self) -> u32 {
        self.0
    }
}

impl std::fmt::Display for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self.kind() {
            Kind::Void => f.write_str("void")?,
            Kind::Int => write!(f, "i{}", self.element_bits())?,
            Kind::Float => write!(f, "f{}", self.element_bits())?,
            Kind::BFloat => f.write_str("bf16")?,
            Kind::Ptr => write!(f, "p{}", self.space().0)?,
        }
        if self.is_vector() { write!(f, "x{}", self.lanes()) } else { Ok(()) }
    }
}

impl std::fmt::Debug for Type {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        std::fmt::Display::fmt(self, f)
    }
}
