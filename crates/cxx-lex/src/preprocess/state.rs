//! What the preprocessor is given, and what it keeps.

use std::borrow::Cow;
use std::path::PathBuf;
use std::rc::Rc;

use rustc_hash::FxHashMap;
use wavesmith_support::{Budget, Diagnostic, Loc, Result, Sources, id};

use crate::flags::{Flags, Report};
use crate::keywords::Language;
use crate::lexer::{Cursor, Lexer};
use crate::literal::quoted;
use crate::names::{MacroId, Names};
use crate::token::{At, Kind, Marks, Name, Token};
use crate::unit::Unit;

/// What the rest of the compiler knows and the preprocessor asks for.
pub trait BuiltIns {
    /// What follows `name` in the `#define` of a predefined macro. It is asked once, when the name is first seen.
    fn predefined(&self, name: &[u8]) -> Option<Cow<'static, str>>;
    /// The text of a built-in header.
    fn header(&self, name: &str) -> Option<&'static str>;
    fn has_builtin(&self, name: &str) -> bool;
    fn has_attribute(&self, name: &str) -> bool;
}

#[derive(Clone, Copy)]
pub struct Input<'a, 's> {
    pub flags: &'a Flags,
    pub built_ins: &'a dyn BuiltIns,
    /// Each macro's name and body, or no body to undefine it.
    pub macros: &'a [(String, Option<String>)],
    pub include_directories: &'a [PathBuf],
    /// Built-in headers to read first.
    pub prelude: &'a [&'a str],
    /// Files to read next, before the main one.
    pub includes: &'a [PathBuf],
    /// Headers in memory, each with its name. They hide all others.
    pub headers: &'s [(String, Vec<u8>)],
    pub name_expressions: &'a [String],
}

/// Macros and includes can double their text at each level, so there is a limit to how much they give in all.
pub(super) const MAX_EXPANDED_TOKENS: u64 = 1 << 25;
/// Text counts towards that limit by its length.
pub(super) const BYTES_PER_TOKEN: usize = 4;

id! {
    pub(super) struct FileId = "file"
}

/// A file that has been read.
pub(super) struct File {
    /// Its place among the sources.
    pub source: usize,
    pub is_built_in: bool,
    /// The include directory that it was found in, for `#include_next`.
    pub directory: Option<usize>,
    pub has_pragma_once: bool,
    /// The macro whose definition leaves out the whole file.
    pub guard: Option<Name>,
}

pub(super) struct OpenFile {
    pub id: FileId,
    pub cursor: Cursor,
    /// Where its first token is.
    pub first_token: Loc,
    /// How many conditionals were open when it began.
    pub outer_conditionals: usize,
    /// What `#line` has added to its lines' numbers.
    pub line_shift: i64,
    /// What `#line` has called it.
    pub presumed_name: Option<Vec<u8>>,
}

pub(super) struct Conditional {
    pub start: Token,
    pub has_been_taken: bool,
    pub has_else: bool,
    /// The macro of an `#ifndef` that starts its file and has no other branch so far.
    pub guard: Option<Name>,
}

/// The parameters and the body of a macro.
pub(super) struct Definition {
    /// Counts `__VA_ARGS__`. None for a macro without parentheses.
    pub parameters: Option<usize>,
    pub is_variadic: bool,
    pub has_va_opt: bool,
    pub pastes: bool,
    pub body: Vec<Token>,
}

/// A macro whose value the preprocessor works out.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Computed {
    Line,
    File,
    FileName,
    IncludeLevel,
    Counter,
    Pragma,
    /// The operator of `#if`, which may itself come from a macro.
    Defined,
    HasInclude,
    HasIncludeNext,
    HasBuiltin,
    HasAttribute,
    HasCxxAttribute,
    HasFeature,
    /// A question to which the answer is always no.
    HasOther,
    IsIdentifier,
}

#[derive(Clone)]
pub(super) enum Meaning {
    /// Its definition is still text, which starts with its name.
    Unread,
    Read(Rc<Definition>),
    Computed(Computed),
}

pub(super) struct Macro {
    pub meaning: Meaning,
    /// Where its definition names it.
    pub loc: Loc,
    pub is_built_in: bool,
    /// It is being expanded.
    pub is_busy: bool,
}

/// Tells two paths to one file apart from two files.
#[cfg(unix)]
pub(super) type FileIdentity = (u64, u64);
#[cfg(not(unix))]
pub(super) type FileIdentity = PathBuf;

pub(super) struct Preprocessor<'a, 's> {
    pub sources: &'a mut Sources<'s>,
    pub input: &'a Input<'a, 's>,
    pub report: &'a mut Report,
    pub language: Language,
    pub unit: Unit,

    pub files: Vec<File>,
    /// The files being read, innermost last. Never empty.
    pub open_files: Vec<OpenFile>,
    /// The file at each path that has been tried. Built-in headers have their names in `<>`.
    pub files_by_path: FxHashMap<String, Option<FileId>>,
    pub files_by_identity: FxHashMap<FileIdentity, FileId>,
    pub conditionals: Vec<Conditional>,
    pub lines: LineCounter,

    pub macros: Vec<Macro>,
    pub pushed_macros: FxHashMap<Name, Vec<MacroId>>,
    /// Tokens that come before the files', the next one last.
    pub pending: Vec<Token>,
    /// Empty lists, kept for their memory.
    pub spare_lists: Vec<Vec<Token>>,
    /// How many arguments or directives are being expanded by themselves.
    pub depth: u32,
    pub is_in_condition: bool,
    pub counter: u32,
    pub expanded_tokens: Budget<MAX_EXPANDED_TOKENS>,

    /// What `#pragma pack(push)` has saved, with its label.
    pub pushed_packing: Vec<(Name, Option<u32>)>,
    pub forced_host_device_depth: u32,
    /// Where the output is text: each pragma's spelling, and the token that it precedes.
    pub printed_pragmas: Option<Vec<(At, Vec<u8>)>>,
}

/// Finds lines by counting from the last place that was asked for in the same file.
#[derive(Default)]
pub(super) struct LineCounter {
    /// By a file's first location: an offset, and the lines before it.
    last: FxHashMap<Loc, (usize, usize)>,
}

impl LineCounter {
    /// Counts from 1.
    pub fn line(&mut self, loc: Loc, sources: &Sources) -> usize {
        let Some((file, offset)) = sources.find(loc) else { return 1 };
        let (last_offset, lines) = self.last.entry(file.base).or_default();
        let between = &file.bytes[offset.min(*last_offset)..offset.max(*last_offset)];
        let passed = memchr::memchr_iter(b'\n', between).count();
        *lines = if offset < *last_offset { *lines - passed } else { *lines + passed };
        *last_offset = offset;
        *lines + 1
    }
}

#[cold]
pub(super) fn too_many_tokens(at: &Token) -> Box<Diagnostic> {
    at.error(format!("macros and includes expand to more than {MAX_EXPANDED_TOKENS} tokens"))
}

impl<'a, 's> Preprocessor<'a, 's> {
    pub fn new(
        sources: &'a mut Sources<'s>,
        input: &'a Input<'a, 's>,
        report: &'a mut Report,
        gives_text: bool,
    ) -> Self {
        Self {
            sources,
            input,
            report,
            language: Language::of(input.flags),
            unit: Unit { tokens: Vec::new(), ..Unit::default() },
            files: Vec::new(),
            open_files: Vec::new(),
            files_by_path: FxHashMap::default(),
            files_by_identity: FxHashMap::default(),
            conditionals: Vec::new(),
            lines: LineCounter::default(),
            macros: Vec::new(),
            pushed_macros: FxHashMap::default(),
            pending: Vec::new(),
            spare_lists: Vec::new(),
            depth: 0,
            is_in_condition: false,
            counter: 0,
            expanded_tokens: Budget::default(),
            pushed_packing: Vec::new(),
            forced_host_device_depth: 0,
            printed_pragmas: gives_text.then(Vec::new),
        }
    }

    pub fn open_file(&self) -> &OpenFile {
        self.open_files.last().expect("the main file stays open")
    }

    pub fn open_file_mut(&mut self) -> &mut OpenFile {
        self.open_files.last_mut().expect("the main file stays open")
    }

    pub fn file(&self) -> &File {
        &self.files[self.open_file().id.index()]
    }

    /// Lets `read` go on in the innermost file.
    #[inline(always)]
    pub fn lex<T>(&mut self, read: impl FnOnce(&mut Lexer, &mut Unit) -> T) -> T {
        let source = &self.sources.files()[self.file().source];
        let cursor = self.open_file().cursor;
        let mut lexer = Lexer { text: &source.bytes, base: source.base, language: self.language, cursor };
        let result = read(&mut lexer, &mut self.unit);
        self.open_file_mut().cursor = lexer.cursor;
        result
    }

    pub fn names(&self) -> &Names {
        &self.unit.names
    }

    #[inline]
    pub fn spend(&mut self, tokens: usize, at: &Token) -> Result<()> {
        if self.expanded_tokens.spend(tokens as u64) { Ok(()) } else { Err(too_many_tokens(at)) }
    }

    #[inline]
    pub fn new_list(&mut self) -> Vec<Token> {
        self.spare_lists.pop().unwrap_or_default()
    }

    #[inline]
    pub fn recycle(&mut self, mut list: Vec<Token>) {
        list.clear();
        self.spare_lists.push(list);
    }

    /// The tokens as text, with one space where there was any; `escape` readies it for quotes.
    pub fn spelled(&self, tokens: &[Token], escape: bool) -> Vec<u8> {
        let mut text = Vec::new();
        for token in tokens {
            if token.marks.contains(Marks::AFTER_SPACE) && !text.is_empty() {
                text.push(b' ');
            }
            let spelling = self.names().spelling(token);
            if escape && matches!(token.kind, Kind::String | Kind::Character) {
                text.extend_from_slice(&quoted(spelling)[1..]);
                text.pop();
            } else {
                text.extend_from_slice(spelling);
            }
        }
        text
    }
}
