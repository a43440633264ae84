//! The conditions of comparisons.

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
        matches!(self, Self::Sgt | Self::Sge | Self::Slt | Self::Sle)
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
