//! The dimensions and element types of matrix instructions.

/// The type of a matrix's elements.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum MatrixElement {
    F64,
    F32,
    /// An `f32` of which only the top ten bits of the fraction are used.
    Xf32,
    F16,
    Bf16,
    /// An 8-bit float with four bits of exponent.
    Fp8,
    /// An 8-bit float with five bits of exponent.
    Bf8,
    /// A float of 8, 6 or 4 bits. A modifier of the instruction chooses the format.
    F8f6f4,
    /// A 4-bit float.
    F4,
    I32,
    I8,
    /// An 8-bit integer. The operand's `neg` bit says whether it is signed.
    Iu8,
    /// A 4-bit integer. The operand's `neg` bit says whether it is signed.
    Iu4,
}

impl MatrixElement {
    /// The width of one element. For [`Self::F8f6f4`], that of the widest format.
    pub const fn bits(self) -> u32 {
        match self {
            Self::F64 => 64,
            Self::F32 | Self::Xf32 | Self::I32 => 32,
            Self::F16 | Self::Bf16 => 16,
            Self::Fp8 | Self::Bf8 | Self::F8f6f4 | Self::I8 | Self::Iu8 => 8,
            Self::F4 | Self::Iu4 => 4,
        }
    }

    pub const fn is_integer(self) -> bool {
        matches!(self, Self::I32 | Self::I8 | Self::Iu8 | Self::Iu4)
    }
}

/// What a matrix instruction computes: `D = A * B + C`, once for each block.
///
/// A is `rows` by `depth`, B is `depth` by `columns`, and C and D are `rows` by `columns`. AMD's manuals
/// call these numbers M, N and K.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct MatrixShape {
    pub rows: u8,
    pub columns: u8,
    pub depth: u8,
    /// The number of independent products.
    pub blocks: u8,
    /// Whether A stores only two of every four elements along its depth. The third source then holds their
    /// positions, and the destination is also the addend.
    pub sparse: bool,
    /// The element types of A and B.
    pub factors: [MatrixElement; 2],
    /// The element type of C.
    pub addend: MatrixElement,
    /// The element type of D.
    pub result: MatrixElement,
}
