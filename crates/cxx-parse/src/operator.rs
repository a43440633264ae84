//! The operator that each token is.

use wavesmith_cxx_ast::Operator;
use wavesmith_cxx_lex::Kind;

const COMMA: u8 = 1;
pub(crate) const ASSIGNMENT: u8 = 2;
pub(crate) const LOGICAL_OR: u8 = 3;

/// The operator with its precedence. A higher one binds more tightly.
#[inline]
pub(crate) fn binary_operator(kind: Kind) -> Option<(Operator, u8)> {
    macro_rules! table {
        ($($precedence:expr => $($token:ident $operator:ident),*;)*) => {
            match kind {
                $($(Kind::$token => Some((Operator::$operator, $precedence)),)*)*
                _ => None,
            }
        };
    }
    table! {
        COMMA => Comma Comma;
        ASSIGNMENT => Assign Assign, PlusAssign PlusAssign, MinusAssign MinusAssign, StarAssign StarAssign,
            SlashAssign SlashAssign, PercentAssign PercentAssign, AmpAssign AmpAssign, PipeAssign PipeAssign,
            CaretAssign CaretAssign, ShiftLeftAssign ShiftLeftAssign, ShiftRightAssign ShiftRightAssign;
        LOGICAL_OR => PipePipe Or;
        4 => AmpAmp And;
        5 => Pipe Pipe;
        6 => Caret Caret;
        7 => Amp Amp;
        8 => EqualEqual Equal, NotEqual NotEqual;
        9 => Less Less, Greater Greater, LessEqual LessEqual, GreaterEqual GreaterEqual;
        10 => Spaceship Spaceship;
        11 => ShiftLeft ShiftLeft, ShiftRight ShiftRight;
        12 => Plus Plus, Minus Minus;
        13 => Star Star, Slash Slash, Percent Percent;
        14 => DotStar DotStar, ArrowStar ArrowStar;
    }
}

#[inline]
pub(crate) fn prefix_operator(kind: Kind) -> Option<Operator> {
    Some(match kind {
        Kind::Plus => Operator::Plus,
        Kind::Minus => Operator::Minus,
        Kind::Star => Operator::Star,
        Kind::Amp => Operator::Amp,
        Kind::Tilde => Operator::Tilde,
        Kind::Bang => Operator::Bang,
        Kind::PlusPlus => Operator::Increment,
        Kind::MinusMinus => Operator::Decrement,
        _ => return None,
    })
}
