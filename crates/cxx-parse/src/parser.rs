//! The parser's state, and its steps over tokens.

use bumpalo::Bump;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavesmith_cxx_lex::{At, Kind, Name, Token};

use crate::syntax::{Argument, Path, TemplateParameter};

/// What a name means, as far as the grammar cares.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Meaning {
    Type,
    /// A class template or an alias template.
    TypeTemplate,
    /// A function template or a variable template.
    ValueTemplate,
    Concept,
    /// Functions, of which argument-dependent lookup may add templates.
    Function,
    /// Anything else that has a declaration.
    Value,
    /// A member of something that depends on a template's parameter.
    Dependent,
    /// It has no declaration, as the names of the host's libraries have none. Its neighbours must tell what it is.
    Unknown,
}

/// How the classes so far have used a member's name.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum MemberUse {
    Template,
    Field,
    Both,
    Unseen,
}

/// A reserved name whose arguments may be types.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Special {
    GivesType,
    GivesValue,
    /// `_Generic`.
    Selection,
}

pub trait Oracle<'a> {
    /// The arguments of the last segment do not count.
    fn meaning(&mut self, path: &Path<'a>) -> Meaning;

    fn member_use(&self, name: Name) -> MemberUse;

    fn special(&self, name: Name) -> Option<Special>;

    /// Looks up the rest of the declaration in the class or namespace that qualifies its name.
    fn enter(&mut self, declared: &Path<'a>);

    fn spelling(&self, name: Name) -> &[u8];

    /// The suffix of `""_x`.
    fn literal_suffix(&mut self, literal: Name) -> Name;
}

/// Tentative parses fail often, so an error is cheap, and is put in words only when it is reported.
#[derive(Clone, Copy, Debug)]
pub enum SyntaxError {
    Expected(At, &'static str),
    ExpectedToken(At, Kind),
    Other(At, &'static str),
}

pub(crate) type Result<T> = std::result::Result<T, SyntaxError>;

/// A run of tokens that ends with an `End`: the program, or a declaration from the built-in headers.
#[derive(Clone, Copy)]
pub struct Chunk<'a> {
    pub tokens: &'a [Token],
    pub first: At,
    pub is_c: bool,
}

/// Where a declaration stands.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Place {
    Namespace,
    /// In the class with this name.
    Class(Name),
    Block,
}

#[derive(Clone, Copy)]
pub(crate) struct Position {
    pub index: usize,
    /// The first `>` of a `>>`, `>=` or `>>=` has closed a list of template arguments.
    pub taken_greaters: u8,
}

/// The outcome of parsing template arguments. Without it, each level of nesting would double the time.
#[derive(Clone, Copy)]
pub(crate) struct ParsedArguments<'a> {
    pub arguments: Result<&'a [Argument<'a>]>,
    pub end: Position,
    pub uses_locals: bool,
}

const MAX_NESTING: u32 = 2048;

/// Runs one more level of a recursion, on a new stack if need be.
#[inline]
pub fn with_stack<T>(depth: u32, run: impl FnOnce() -> T) -> T {
    // The first question about the stack is slow, and shallow programs never need to ask.
    if depth < 24 || !depth.is_multiple_of(8) { run() } else { stacker::maybe_grow(1 << 20, 8 << 20, run) }
}

pub struct Parser<'a, 'o> {
    chunk: Chunk<'a>,
    pub(crate) position: Position,
    pub(crate) arena: &'a Bump,
    pub(crate) oracle: &'o mut dyn Oracle<'a>,
    /// The names that the text being parsed declares itself, such as a template's parameters.
    pub(crate) locals: SmallVec<[(Name, Meaning); 8]>,
    /// How often one of `locals` has been named. What names one is dependent.
    pub(crate) local_uses: u32,
    /// A `>` ends the expression, as it does in template arguments.
    pub(crate) ends_at_greater: bool,
    /// The template parameters that stand for parameters of type `auto`.
    pub(crate) invented: Vec<TemplateParameter<'a>>,
    pub(crate) parsed_arguments: FxHashMap<usize, ParsedArguments<'a>>,
    /// The name that made the parser give up on a member of a class template.
    pub(crate) out_of_line: Option<&'a Path<'a>>,
    pub(crate) mentions_tag: bool,
    pub(crate) in_template: bool,
    depth: u32,
}

impl<'a, 'o> Parser<'a, 'o> {
    pub fn new(chunk: Chunk<'a>, at: At, arena: &'a Bump, oracle: &'o mut dyn Oracle<'a>) -> Self {
        Self {
            chunk,
            position: Position { index: at.index() - chunk.first.index(), taken_greaters: 0 },
            arena,
            oracle,
            locals: SmallVec::new(),
            local_uses: 0,
            ends_at_greater: false,
            invented: Vec::new(),
            parsed_arguments: FxHashMap::default(),
            out_of_line: None,
            mentions_tag: false,
            in_template: false,
            depth: 0,
        }
    }

    #[inline]
    pub(crate) fn is_c(&self) -> bool {
        self.chunk.is_c
    }

    /// The place of the next token.
    #[inline]
    pub fn at(&self) -> At {
        At(self.chunk.first.0 + self.position.index as u32)
    }

    #[inline]
    pub(crate) fn token(&self) -> &'a Token {
        &self.chunk.tokens[self.position.index]
    }

    #[inline]
    pub(crate) fn peek(&self) -> Kind {
        match (self.token().kind, self.position.taken_greaters) {
            (kind, 0) => kind,
            (Kind::ShiftRight, _) => Kind::Greater,
            (Kind::ShiftRightAssign, 1) => Kind::GreaterEqual,
            _ => Kind::Assign,
        }
    }

    #[inline]
    pub(crate) fn peek_ahead(&self, distance: usize) -> Kind {
        self.chunk.tokens.get(self.position.index + distance).map_or(Kind::End, |token| token.kind)
    }

    pub(crate) fn previous(&self) -> Kind {
        self.chunk.tokens[self.position.index - 1].kind
    }

    /// What follows the bracket that closes the one so far ahead.
    pub(crate) fn peek_after_brackets(&self, distance: usize) -> Kind {
        let close = self.chunk.tokens[self.position.index + distance].partner();
        self.chunk.tokens[close.index() - self.chunk.first.index() + 1].kind
    }

    #[inline]
    pub(crate) fn advance(&mut self) -> At {
        let at = self.at();
        self.position = Position { index: self.position.index + 1, taken_greaters: 0 };
        at
    }

    pub(crate) fn go_to(&mut self, at: At) {
        self.position = Position { index: at.index() - self.chunk.first.index(), taken_greaters: 0 };
    }

    /// Steps over the brackets that open here, and gives the place of the first.
    pub(crate) fn skip_brackets(&mut self) -> At {
        let open = self.at();
        self.go_to(self.token().partner().next());
        open
    }

    #[inline]
    pub(crate) fn eat(&mut self, kind: Kind) -> bool {
        let is_there = self.peek() == kind;
        if is_there {
            self.advance();
        }
        is_there
    }

    #[inline]
    pub(crate) fn require(&self, kind: Kind) -> Result<()> {
        if self.peek() == kind { Ok(()) } else { Err(SyntaxError::ExpectedToken(self.at(), kind)) }
    }

    #[inline]
    pub fn expect(&mut self, kind: Kind) -> Result<At> {
        self.require(kind)?;
        Ok(self.advance())
    }

    pub(crate) fn at_greater(&self) -> bool {
        matches!(self.peek(), Kind::Greater | Kind::ShiftRight | Kind::GreaterEqual | Kind::ShiftRightAssign)
    }

    /// Takes a `>`, which may be the start of a longer token.
    pub(crate) fn expect_greater(&mut self) -> Result<()> {
        if self.at_greater() && self.peek() != Kind::Greater {
            self.position.taken_greaters += 1;
            return Ok(());
        }
        self.expect(Kind::Greater).map(drop)
    }

    pub(crate) fn identifier(&mut self) -> Result<Name> {
        if self.peek() != Kind::Identifier {
            return self.expected("a name");
        }
        let name = self.token().name;
        self.advance();
        Ok(name)
    }

    /// Whether the next token is this word, which is a keyword only in some places.
    pub(crate) fn at_word(&self, word: &str) -> bool {
        self.peek() == Kind::Identifier && self.oracle.spelling(self.token().name) == word.as_bytes()
    }

    pub(crate) fn expected<T>(&self, what: &'static str) -> Result<T> {
        Err(SyntaxError::Expected(self.at(), what))
    }

    #[inline]
    pub(crate) fn keep<T>(&self, node: T) -> &'a T {
        self.arena.alloc(node)
    }

    #[inline]
    pub(crate) fn keep_all<T: Copy>(&self, nodes: &[T]) -> &'a [T] {
        if nodes.is_empty() { &[] } else { self.arena.alloc_slice_copy(nodes) }
    }

    /// Tries a parse, and goes back if it fails.
    pub(crate) fn attempt<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Option<T> {
        let start = self.position;
        let local_count = self.locals.len();
        let invented_count = self.invented.len();
        let result = parse(self).ok();
        if result.is_none() {
            self.position = start;
            self.locals.truncate(local_count);
            self.invented.truncate(invented_count);
        }
        result
    }

    /// Parses what may contain itself.
    #[inline]
    pub(crate) fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= MAX_NESTING {
            return Err(SyntaxError::Other(self.at(), "this is nested more than 2048 levels deep"));
        }
        self.depth += 1;
        let result = with_stack(self.depth, || parse(self));
        self.depth -= 1;
        result
    }

    #[inline]
    pub(crate) fn with_greater_ending<T>(&mut self, ends: bool, parse: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.ends_at_greater, ends);
        let result = parse(self);
        self.ends_at_greater = outer;
        result
    }

    /// Parses what stands between a pair of brackets.
    #[inline]
    pub(crate) fn bracketed<T>(
        &mut self,
        open: Kind,
        parse: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.expect(open)?;
        let result = self.with_greater_ending(false, parse)?;
        self.expect(match open {
            Kind::OpenParen => Kind::CloseParen,
            Kind::OpenBracket => Kind::CloseBracket,
            _ => Kind::CloseBrace,
        })?;
        Ok(result)
    }

    /// One or more items with commas between them.
    pub(crate) fn separated<T: Copy>(
        &mut self,
        mut item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<&'a [T]> {
        let mut items = SmallVec::<[T; 4]>::new();
        loop {
            items.push(item(self)?);
            if !self.eat(Kind::Comma) {
                return Ok(self.keep_all(&items));
            }
        }
    }

    /// Any number of items between parentheses.
    pub(crate) fn parenthesised_list<T: Copy>(
        &mut self,
        item: impl FnMut(&mut Self) -> Result<T>,
    ) -> Result<&'a [T]> {
        self.bracketed(Kind::OpenParen, |parser| {
            if parser.peek() == Kind::CloseParen { Ok(&[][..]) } else { parser.separated(item) }
        })
    }
}
