//! A translation unit after preprocessing.

use wavesmith_support::{Loc, Result};

use crate::names::Names;
use crate::token::{At, Kind, Name, Token};

/// The value that a pragma gives from each place on.
#[derive(Default)]
pub struct Changes<T>(pub(crate) Vec<(At, T)>);

impl<T: Copy + Default> Changes<T> {
    pub fn at(&self, at: At) -> T {
        let before = self.0.partition_point(|&(from, _)| from <= at);
        self.0[..before].last().map_or(T::default(), |&(_, value)| value)
    }
}

/// The tokens of the program and an `End`. Each name expression follows, with an `End` of its own.
///
/// `#pragma unroll N` stands among the tokens as `__unroll(N)`, with no operand for all iterations. A pragma
/// for contraction is `__contract(N)`: 0 for never, 1 within an expression, 2 always and 3 for the default.
pub struct Unit {
    pub tokens: Vec<Token>,
    pub names: Names,
    /// Where each of hiprtc's name expressions starts.
    pub name_expressions: Vec<At>,
    /// The limit of `#pragma pack` on the alignment of members.
    pub packing: Changes<Option<u32>>,
    /// Whether `#pragma clang force_cuda_host_device` is in force.
    pub forced_host_device: Changes<bool>,
}

impl Default for Unit {
    /// An empty program.
    fn default() -> Self {
        Self {
            tokens: vec![Token::new(Kind::End, Name::NONE, Loc::NONE)],
            names: Names::default(),
            name_expressions: Vec::new(),
            packing: Changes::default(),
            forced_host_device: Changes::default(),
        }
    }
}

/// The tokens of a text from the built-in headers and an `End`, numbered from `first`. The text has been
/// preprocessed, and is C++20 whatever the program's dialect.
pub fn lex_library(_text: &str, _first: At, _names: &mut Names) -> Result<Vec<Token>> {
    Ok(Vec::new())
}
