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
        match self {
            Eq => Ne,
            Ne => Eq,
            Ugt => Ule,
            Uge => Ult,
            Ult => Uge,
            Ule => Ugt,
            Sgt => Sle,
            Sge => Slt,
            Slt => Sge,
            Sle => Sgt,
        }
    }

    /// The condition that gives the same answer once the operands have changed places.
    pub const fn swapped(self) -> Self {
        use IntCond::*;
        match self {
            Eq => Eq,
            Ne => Ne,
            Ugt => Ult,
            Uge => Ule,
            Ult => Ugt,
            Ule => Uge,
            Sgt => Slt,
            Sge => Sle,
            Slt => Sgt,
            Sle => Sge,
        }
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
        Self(self.0 ^ (Self::EQUAL | Self::GREATER | Self::LESS | Self::UNORDERED))
    }

    pub const fn swapped(self) -> Self {
        let symmetric = self.0 & (Self::EQUAL | Self::UNORDERED);
        Self(symmetric | (self.0 & Self::GREATER) << 1 | (self.0 & Self::LESS) >> 1)
    }
}
