//! Tokens, and the interned text of those that have no fixed spelling.

use std::borrow::Cow;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use wavesmith_support::{Diagnostic, Loc, id};

use crate::Dialect;

id! {
    pub struct Name = "n"
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Kind {
    /// A keyword too: the preprocessor does not tell them apart.
    Word,
    Number,
    Character,
    String,
    Punctuator,
    /// A byte that starts no token, or a quote that is never closed.
    Stray,
    End,
    /// Only inside the preprocessor: the end of the expansion of macro `name`.
    MacroEnd,
    /// Only in a macro's body: the parameter whose number is `name`.
    Parameter,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, PartialEq, Eq, Debug)]
    pub struct Marks: u8 {
        const STARTS_LINE = 1;
        const AFTER_SPACE = 1 << 1;
        /// It named a macro that was being expanded, and so never expands.
        const INERT = 1 << 2;
        /// It followed `std::`, so the program's own names do not hide it.
        const STANDARD = 1 << 3;
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    /// An index into [`SPELLINGS`]; 0 for all but punctuators and keywords.
    pub fixed: u8,
    pub marks: Marks,
    pub name: Name,
    /// Where it stands, or where the macro that it came from was used.
    pub loc: Loc,
    /// Where it is written.
    pub written: Loc,
}

/// Punctuators, longest first, and then keywords.
pub const SPELLINGS: [&str; 113] = [
    "",
    "<<=",
    ">>=",
    "...",
    "->",
    "++",
    "--",
    "<<",
    ">>",
    "<=",
    ">=",
    "==",
    "!=",
    "&&",
    "||",
    "+=",
    "-=",
    "*=",
    "/=",
    "%=",
    "&=",
    "|=",
    "^=",
    "##",
    "::",
    "(",
    ")",
    "[",
    "]",
    "{",
    "}",
    ".",
    ",",
    ";",
    ":",
    "?",
    "~",
    "!",
    "+",
    "-",
    "*",
    "/",
    "%",
    "&",
    "|",
    "^",
    "<",
    ">",
    "=",
    "#",
    "if",
    "else",
    "for",
    "while",
    "do",
    "switch",
    "case",
    "default",
    "break",
    "continue",
    "goto",
    "return",
    "void",
    "bool",
    "char",
    "short",
    "int",
    "long",
    "signed",
    "unsigned",
    "float",
    "double",
    "_Float16",
    "__bf16",
    "struct",
    "union",
    "enum",
    "typedef",
    "static",
    "extern",
    "auto",
    "register",
    "inline",
    "const",
    "volatile",
    "restrict",
    "sizeof",
    "alignof",
    "alignas",
    "typeof",
    "asm",
    "true",
    "false",
    "static_assert",
    "__attribute__",
    "__extension__",
    "__global",
    "__local",
    "__constant",
    "__private",
    "__generic",
    "__kernel",
    "__unroll",
    "__contract",
    "constexpr",
    "nullptr",
    "using",
    "static_cast",
    "class",
    "template",
    "namespace",
    "operator",
    "vec_step",
];
pub const FIRST_SHORT_PUNCTUATOR: usize = 25;
pub const FIRST_KEYWORD: usize = 50;
/// From `constexpr` to `operator`, the keywords are HIP's alone.
const HIP_KEYWORDS: std::ops::Range<usize> = 104..112;

fn keyword(word: &[u8], dialect: Dialect) -> u8 {
    let is_hip = dialect == Dialect::Hip;
    let word = match word {
        b"_Bool" => "bool",
        b"__fp16" => "_Float16",
        b"__signed" | b"__signed__" => "signed",
        b"__inline" | b"__inline__" => "inline",
        b"__const" | b"__const__" => "const",
        b"__volatile" | b"__volatile__" => "volatile",
        b"__restrict" | b"__restrict__" => "restrict",
        b"_Alignof" | b"__alignof" | b"__alignof__" => "alignof",
        b"_Alignas" => "alignas",
        b"__typeof" | b"__typeof__" => "typeof",
        b"__asm" | b"__asm__" => "asm",
        b"_Static_assert" => "static_assert",
        b"__attribute" => "__attribute__",
        b"decltype" if is_hip => "typeof",
        b"reinterpret_cast" | b"const_cast" if is_hip => "static_cast",
        b"global" if !is_hip => "__global",
        b"local" if !is_hip => "__local",
        b"constant" if !is_hip => "__constant",
        b"private" if !is_hip => "__private",
        b"generic" if !is_hip => "__generic",
        b"kernel" if !is_hip => "__kernel",
        // No keyword has a digit at its end but these two, and most other words of generated code do.
        [.., b'0'..=b'5' | b'7'..=b'9'] | [_] => return 0,
        _ => std::str::from_utf8(word).unwrap_or(""),
    };
    let index = (FIRST_KEYWORD..SPELLINGS.len()).find(|&index| SPELLINGS[index] == word);
    index.filter(|index| is_hip || !HIP_KEYWORDS.contains(index)).unwrap_or(0) as u8
}

impl Token {
    pub fn new(kind: Kind, name: Name, loc: Loc) -> Self {
        Self { kind, fixed: 0, marks: Marks::empty(), name, loc, written: loc }
    }

    /// The punctuator or keyword, in its usual spelling, or an empty string.
    #[inline(always)]
    pub fn text(&self) -> &'static str {
        SPELLINGS[usize::from(self.fixed)]
    }

    #[inline(always)]
    pub fn is(&self, text: &str) -> bool {
        self.text() == text
    }

    #[inline]
    pub fn is_identifier(&self) -> bool {
        self.kind == Kind::Word && self.fixed == 0
    }

    #[cold]
    pub fn error(&self, message: impl Into<String>) -> Box<Diagnostic> {
        let error = Diagnostic::error(self.loc, message);
        if self.written == self.loc || self.written.is_none() {
            error
        } else {
            error.note(self.written, "expanded from this macro")
        }
    }
}

struct Entry {
    start: u32,
    len: u32,
    keyword: u8,
}

pub struct Names {
    dialect: Dialect,
    text: Vec<u8>,
    entries: Vec<Entry>,
    /// Open addressing; its size is a power of two.
    slots: Vec<Name>,
}

impl Names {
    pub fn new(dialect: Dialect) -> Self {
        Self {
            dialect,
            text: Vec::with_capacity(1 << 13),
            entries: Vec::with_capacity(1 << 10),
            slots: vec![Name::NONE; 1 << 11],
        }
    }

    /// The slot that holds `text`, or the free one that would.
    #[inline]
    fn slot(&self, text: &[u8]) -> usize {
        let mask = self.slots.len() - 1;
        let mut slot = FxBuildHasher.hash_one(text) as usize & mask;
        while self.slots[slot].is_some() && self.bytes(self.slots[slot]) != text {
            slot = (slot + 1) & mask;
        }
        slot
    }

    #[inline]
    pub fn intern(&mut self, text: &[u8]) -> Name {
        let slot = self.slot(text);
        if self.slots[slot].is_some() { self.slots[slot] } else { self.insert(slot, text) }
    }

    fn insert(&mut self, slot: usize, text: &[u8]) -> Name {
        let name = Name::new(self.entries.len());
        self.entries.push(Entry {
            start: self.text.len() as u32,
            len: text.len() as u32,
            keyword: keyword(text, self.dialect),
        });
        self.text.extend_from_slice(text);
        self.slots[slot] = name;
        if self.entries.len() * 2 > self.slots.len() {
            self.slots = vec![Name::NONE; self.slots.len() * 4];
            for name in (0..self.entries.len()).map(Name::new) {
                let slot = self.slot(self.bytes(name));
                self.slots[slot] = name;
            }
        }
        name
    }

    #[inline]
    pub fn keyword(&self, name: Name) -> u8 {
        self.entries[name.index()].keyword
    }

    /// Empty for [`Name::NONE`].
    #[inline]
    pub fn bytes(&self, name: Name) -> &[u8] {
        self.entries
            .get(name.index())
            .map_or(&[], |entry| &self.text[entry.start as usize..][..entry.len as usize])
    }

    pub fn show(&self, name: Name) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(name))
    }

    /// The token as it is written.
    pub fn spelling(&self, token: &Token) -> &[u8] {
        if token.kind == Kind::Punctuator { token.text().as_bytes() } else { self.bytes(token.name) }
    }

    /// An error that says what should have stood in the place of `token`.
    #[cold]
    pub fn expected(&self, what: &str, token: &Token) -> Box<Diagnostic> {
        token.error(match (token.kind, self.spelling(token)) {
            (Kind::End, _) => format!("expected {what} before the end"),
            (Kind::Stray, [b'"' | b'\'', ..]) => "this quote is never closed".into(),
            (_, text) => format!("expected {what}, found `{}`", String::from_utf8_lossy(text)),
        })
    }
}
