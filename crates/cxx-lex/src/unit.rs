//! A translation unit after preprocessing.

use wavesmith_support::{Diagnostic, Loc, Result};

use crate::keywords::Language;
use crate::lexer::{UNCLOSED_COMMENT, lex_at};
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
pub fn lex_library(text: &str, first: At, names: &mut Names) -> Result<Vec<Token>> {
    let mut tokens = Vec::with_capacity(text.len() / 3 + 1);
    lex_at(text.as_bytes(), Loc::NONE, Language::OF_LIBRARY, names, &mut tokens);
    tokens.push(Token::new(Kind::End, Name::NONE, Loc::NONE));
    pair_brackets(&mut tokens, first, names)?;
    Ok(tokens)
}

/// Gives each opening bracket its partner, and refuses what is no token of the language.
pub(crate) fn pair_brackets(tokens: &mut [Token], first: At, names: &Names) -> Result<()> {
    let mut open = Vec::new();
    for index in 0..tokens.len() {
        let expected = match tokens[index].kind {
            Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace => {
                open.push(index);
                continue;
            }
            Kind::CloseParen => Some(Kind::OpenParen),
            Kind::CloseBracket => Some(Kind::OpenBracket),
            Kind::CloseBrace => Some(Kind::OpenBrace),
            Kind::End => None,
            Kind::Stray => return Err(stray(&tokens[index], names)),
            _ => continue,
        };
        let opening = open.pop();
        if opening.map(|opening| tokens[opening].kind) != expected {
            return Err(unbalanced(opening.map(|opening| &tokens[opening]), &tokens[index], names));
        }
        if let Some(opening) = opening {
            tokens[opening].name = Name::new(first.index() + index);
        }
    }
    Ok(())
}

#[cold]
fn unbalanced(opening: Option<&Token>, found: &Token, names: &Names) -> Box<Diagnostic> {
    let Some(opening) = opening else {
        return found.error(format!("this `{}` closes nothing", found.kind.text()));
    };
    let closing = match opening.kind {
        Kind::OpenParen => "`)`",
        Kind::OpenBracket => "`]`",
        _ => "`}`",
    };
    names.expected(closing, found).note(opening.loc, format!("to close this `{}`", opening.kind.text()))
}

/// The error for a [`Kind::Stray`].
#[cold]
pub(crate) fn stray(token: &Token, names: &Names) -> Box<Diagnostic> {
    token.error(match names.bytes(token.name) {
        UNCLOSED_COMMENT => "this comment is never closed".into(),
        text if text.iter().any(|byte| matches!(byte, b'"' | b'\'')) => "this quote is never closed".into(),
        other => format!("`{}` cannot stand in a program", other.escape_ascii()),
    })
}
