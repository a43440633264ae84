//! The 32-bit pieces that values are made of.

use smallvec::SmallVec;
use wavesmith_mir::Opd;

/// 32 bits of a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Piece {
    /// A virtual register.
    Unit(u32),
    Const(u32),
    /// A scalar register that never changes, by its operand code.
    Fixed(u32),
    Undef,
}

pub type Pieces = SmallVec<[Piece; 8]>;

/// The low and the high half of 64 bits.
pub type Pair = [Piece; 2];

impl Piece {
    pub const ZERO: Self = Self::Const(0);
    pub const ONES: Self = Self::Const(u32::MAX);

    /// The first unit of a virtual operand.
    #[inline]
    pub fn of(opd: Opd) -> Self {
        Self::Unit(opd.first() as u32)
    }

    /// The first two units of a virtual operand.
    #[inline]
    pub fn pair(opd: Opd) -> Pair {
        [Self::of(opd), Self::of(opd.part(1, 1))]
    }

    /// Every unit of a virtual operand.
    #[inline]
    pub fn all(opd: Opd) -> Pieces {
        let mut all = Pieces::new();
        opd.for_each_unit(|unit| all.push(Self::Unit(unit as u32)));
        all
    }

    /// Every register of a physical operand.
    pub fn all_fixed(opd: Opd) -> Pieces {
        opd.range().map(|code| Self::Fixed(code as u32)).collect()
    }
}
