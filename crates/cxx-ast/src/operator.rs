//! Operators, and the names that declarations have.

use wavesmith_cxx_lex::Name;

use crate::types::Ty;

macro_rules! operators {
    ($($name:ident $spelling:literal)*) => {
        /// An operator as it is written: `Minus` is both negation and subtraction.
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub enum Operator {
            $($name,)*
        }

        impl Operator {
            pub const fn spelling(self) -> &'static str {
                match self { $(Self::$name => $spelling,)* }
            }
        }
    };
}

operators! {
    Plus "+" Minus "-" Star "*" Slash "/" Percent "%" Amp "&" Pipe "|" Caret "^" ShiftLeft "<<" ShiftRight ">>"
    Tilde "~" Bang "!" Increment "++" Decrement "--" And "&&" Or "||" Comma ","
    Equal "==" NotEqual "!=" Less "<" Greater ">" LessEqual "<=" GreaterEqual ">=" Spaceship "<=>"
    Assign "=" PlusAssign "+=" MinusAssign "-=" StarAssign "*=" SlashAssign "/=" PercentAssign "%="
    AmpAssign "&=" PipeAssign "|=" CaretAssign "^=" ShiftLeftAssign "<<=" ShiftRightAssign ">>="
    Call "()" Subscript "[]" Arrow "->" ArrowStar "->*" DotStar ".*"
    New " new" NewArray " new[]" Delete " delete" DeleteArray " delete[]"
}

impl Operator {
    /// The operator that a compound assignment applies.
    pub const fn without_assignment(self) -> Option<Self> {
        Some(match self {
            Self::PlusAssign => Self::Plus,
            Self::MinusAssign => Self::Minus,
            Self::StarAssign => Self::Star,
            Self::SlashAssign => Self::Slash,
            Self::PercentAssign => Self::Percent,
            Self::AmpAssign => Self::Amp,
            Self::PipeAssign => Self::Pipe,
            Self::CaretAssign => Self::Caret,
            Self::ShiftLeftAssign => Self::ShiftLeft,
            Self::ShiftRightAssign => Self::ShiftRight,
            _ => return None,
        })
    }

    pub const fn is_assignment(self) -> bool {
        matches!(self, Self::Assign) || self.without_assignment().is_some()
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum DeclName {
    Identifier(Name),
    Operator(Operator),
    /// `operator T`.
    Conversion(Ty),
    /// `operator""_suffix`.
    Literal(Name),
    Constructor,
    Destructor,
}
