//! The binary operators of expressions, with the GNU assembler's precedence.

use wavesmith_support::{Loc, Result, bail};

use crate::cursor::Cursor;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Operator {
    LogicalOr,
    LogicalAnd,
    Equal,
    NotEqual,
    Less,
    LessOrEqual,
    Greater,
    GreaterOrEqual,
    Add,
    Subtract,
    Or,
    OrNot,
    Xor,
    And,
    Multiply,
    Divide,
    Remainder,
    ShiftLeft,
    ShiftRight,
    Max,
    Min,
}

impl Operator {
    /// The operator that comes next, its length, and how tightly it binds.
    #[inline]
    pub fn at(cursor: &Cursor) -> Option<(Self, usize, u8)> {
        use Operator::*;
        Some(match (cursor.peek(), cursor.ahead(1)) {
            (b'|', b'|') => (LogicalOr, 2, 1),
            (b'&', b'&') => (LogicalAnd, 2, 2),
            (b'=', b'=') => (Equal, 2, 3),
            (b'!', b'=') | (b'<', b'>') => (NotEqual, 2, 3),
            (b'<', b'=') => (LessOrEqual, 2, 3),
            (b'>', b'=') => (GreaterOrEqual, 2, 3),
            (b'<', b'<') => (ShiftLeft, 2, 6),
            (b'>', b'>') => (ShiftRight, 2, 6),
            (b'<', _) => (Less, 1, 3),
            (b'>', _) => (Greater, 1, 3),
            (b'+', _) => (Add, 1, 4),
            (b'-', _) => (Subtract, 1, 4),
            (b'|', _) => (Or, 1, 5),
            (b'!', _) => (OrNot, 1, 5),
            (b'^', _) => (Xor, 1, 5),
            (b'&', _) => (And, 1, 5),
            (b'*', _) => (Multiply, 1, 6),
            (b'/', next) if next != b'*' => (Divide, 1, 6),
            (b'%', _) => (Remainder, 1, 6),
            _ => return None,
        })
    }

    pub fn apply(self, left: i64, right: i64, loc: Loc) -> Result<i64> {
        // A comparison that holds gives all ones.
        let truth = |holds: bool| -i64::from(holds);
        let amount = u32::try_from(right).unwrap_or(u32::MAX);
        Ok(match self {
            Self::LogicalOr => i64::from(left != 0 || right != 0),
            Self::LogicalAnd => i64::from(left != 0 && right != 0),
            Self::Equal => truth(left == right),
            Self::NotEqual => truth(left != right),
            Self::Less => truth(left < right),
            Self::LessOrEqual => truth(left <= right),
            Self::Greater => truth(left > right),
            Self::GreaterOrEqual => truth(left >= right),
            Self::Add => left.wrapping_add(right),
            Self::Subtract => left.wrapping_sub(right),
            Self::Or => left | right,
            Self::OrNot => left | !right,
            Self::Xor => left ^ right,
            Self::And => left & right,
            Self::Multiply => left.wrapping_mul(right),
            Self::Divide | Self::Remainder if right == 0 => bail!(loc, "division by zero"),
            Self::Divide => left.wrapping_div(right),
            Self::Remainder => left.wrapping_rem(right),
            Self::ShiftLeft => left.unbounded_shl(amount),
            Self::ShiftRight => (left as u64).unbounded_shr(amount) as i64,
            Self::Max => left.max(right),
            Self::Min => left.min(right),
        })
    }
}
