//! The preprocessor: files and directives.

mod condition;
mod macros;
mod pragma;
mod predefined;

use std::path::{Path, PathBuf};
use std::rc::Rc;

use rustc_hash::FxHashMap;
use wavesmith_support::{Diagnostic, Loc, Result, Sources};

use crate::flags::{Flags, Severity};
use crate::lex::lex;
use crate::literal::{quoted, unquoted};
use crate::token::{Kind, Marks, Name, Names, Token};
use crate::{Dialect, MAX_ERRORS, Report, Settings};

const MAX_INCLUDE_DEPTH: usize = 200;
/// Finding a file takes as long as expanding about this many tokens.
const TOKENS_PER_INCLUDE: usize = 512;
/// What they would declare is built in, or serves only host code, which is skipped.
const BUILT_IN_HEADERS: &str = "hip/hip_runtime.h hip/hip_runtime_api.h hip/hip_fp16.h hip/hip_bf16.h \
    hip/hip_vector_types.h hip/device_functions.h opencl-c.h opencl-c-base.h assert.h float.h limits.h math.h \
    stdbool.h stddef.h stdint.h stdio.h stdlib.h string.h time.h cassert cfloat climits cmath cstddef cstdint \
    cstdio cstdlib cstring algorithm chrono iostream numeric random string vector";

fn is_built_in(header: &str) -> bool {
    BUILT_IN_HEADERS.split(' ').any(|known| known == header)
}

/// Read anew each time, since it depends on `NDEBUG`.
const ASSERT_HEADER: &[u8] = include_bytes!("../../library/assert.h");

/// A translation unit after preprocessing. Its last token is [`Kind::End`].
pub struct Unit {
    pub tokens: Vec<Token>,
    pub names: Names,
    pub flags: Flags,
}

struct OpenFile {
    tokens: Rc<Vec<Token>>,
    pos: usize,
    path: PathBuf,
    /// How many conditionals were open when it began.
    outer_conditionals: usize,
    /// What `#line` has added to its lines' numbers, and has called it.
    line_shift: i64,
    presumed_name: Option<Vec<u8>>,
}

struct Conditional {
    start: Token,
    has_been_taken: bool,
    has_else: bool,
}

struct Preprocessor<'a, 's> {
    sources: &'a mut Sources<'s>,
    settings: &'a Settings<'a>,
    report: &'a mut Report,
    flags: Flags,
    names: Names,
    files: Vec<OpenFile>,
    /// The tokens of each file that has been read; none after `#pragma once`.
    known_files: FxHashMap<PathBuf, Rc<Vec<Token>>>,
    conditionals: Vec<Conditional>,
    macros: macros::Macros,
    /// Tokens that come before the files', the next one last.
    pending: Vec<Token>,
    end: Token,
}

pub fn run(sources: &mut Sources, settings: &Settings, report: &mut Report) -> Option<Unit> {
    let (names, end) = (Names::new(settings.dialect), Token::new(Kind::End, Name::NONE, Loc::NONE));
    let mut preprocessor = Preprocessor {
        sources,
        settings,
        report,
        flags: Flags::default(),
        names,
        files: Vec::new(),
        known_files: FxHashMap::default(),
        conditionals: Vec::new(),
        macros: macros::Macros::default(),
        pending: Vec::new(),
        end,
    };
    let mut tokens = Vec::new();
    if let Err(error) = preprocessor.start().and_then(|()| preprocessor.expand_into(&mut tokens)) {
        preprocessor.report.errors.push(*error);
    }
    tokens.push(preprocessor.end);
    preprocessor.report.errors.is_empty().then_some(Unit {
        tokens,
        names: preprocessor.names,
        flags: preprocessor.flags,
    })
}

impl Unit {
    pub fn text(&self) -> Vec<u8> {
        let mut text = Vec::new();
        for pair in self.tokens.windows(2) {
            let [token, next] = [pair[0], pair[1]];
            text.extend_from_slice(self.names.spelling(&token));
            let is_adjacent = token.written.is_some()
                && next.written.index() == token.written.index() + self.names.spelling(&token).len();
            let cannot_join =
                [token, next].iter().any(|token| matches!(token.text(), "(" | ")" | "[" | "]" | "," | ";"));
            if next.marks.contains(Marks::STARTS_LINE) || next.kind == Kind::End {
                text.push(b'\n');
            } else if next.marks.contains(Marks::AFTER_SPACE) || !(is_adjacent || cannot_join) {
                text.push(b' ');
            }
        }
        text
    }
}

impl Preprocessor<'_, '_> {
    fn start(&mut self) -> Result<()> {
        for flag in self.settings.flags {
            self.flags.set(flag).map_err(|message| Diagnostic::error(Loc::NONE, message))?;
        }
        let main =
            self.sources.files().last().ok_or_else(|| Diagnostic::error(Loc::NONE, "there is no input"))?;
        self.end = Token::new(
            Kind::End,
            Name::NONE,
            Loc::new(main.base.index() + main.bytes.trim_ascii_end().len()),
        );
        self.open_last(PathBuf::from(&*main.name))?;
        if self.is_hip() && self.settings.macros.iter().all(|(name, _)| !name.starts_with("assert(")) {
            self.define_assert()?;
        }
        let mut options = Vec::new();
        for (name, body) in self.settings.macros {
            let line = body
                .as_ref()
                .map_or_else(|| format!("#undef {name}"), |body| format!("#define {name} {body}"));
            options.extend(line.replace('\n', " ").bytes().chain(*b" /**/\n"));
        }
        for path in self.settings.includes {
            options.extend([b"#include \"", path.as_os_str().as_encoded_bytes(), b"\"\n"].concat());
        }
        let built_in = predefined::text(self.settings, &self.flags).into_bytes();
        for (name, text) in [("<command line>", options), ("<built-in>", built_in)] {
            self.sources.add(name.into(), text.into(), Loc::NONE)?;
            self.open_last(name.into())?;
        }
        self.macros.define_computed(&mut self.names);
        Ok(())
    }

    fn define_assert(&mut self) -> Result<()> {
        self.sources.add("<assert.h>".into(), ASSERT_HEADER.into(), Loc::NONE)?;
        self.open_last("<assert.h>".into())
    }

    /// Starts to read the file that was last added to the sources.
    fn open_last(&mut self, path: PathBuf) -> Result<()> {
        let file = &self.sources.files()[self.sources.files().len() - 1];
        let mut tokens = Vec::with_capacity(file.bytes.len() / 4);
        lex(&file.bytes, file.base, &mut self.names, &mut tokens)?;
        self.open(path, Rc::new(tokens));
        Ok(())
    }

    fn open(&mut self, path: PathBuf, tokens: Rc<Vec<Token>>) {
        self.files.push(OpenFile {
            tokens,
            line_shift: 0,
            presumed_name: None,
            pos: 0,
            path,
            outer_conditionals: self.conditionals.len(),
        });
    }

    /// The next token of the files, after carrying out the directives before it.
    #[inline]
    fn next_in_file(&mut self) -> Result<Token> {
        while let Some(file) = self.files.last_mut() {
            match file.tokens.get(file.pos) {
                Some(token) if token.marks.contains(Marks::STARTS_LINE) && token.is("#") => {
                    self.directive()?
                }
                Some(&token) => {
                    file.pos += 1;
                    return Ok(token);
                }
                None if self.conditionals.len() > file.outer_conditionals => {
                    return Err(self.conditionals[self.conditionals.len() - 1]
                        .start
                        .error("this has no `#endif`"));
                }
                None => drop(self.files.pop()),
            }
        }
        Ok(self.end)
    }

    /// Takes the directive at the current position: its file's tokens, and its range without the `#`.
    fn take_line(&mut self) -> (Rc<Vec<Token>>, std::ops::Range<usize>) {
        let file = self.files.last_mut().expect("a directive is in a file");
        let start = file.pos + 1;
        file.pos = start
            + file.tokens[start..]
                .iter()
                .take_while(|token| !token.marks.contains(Marks::STARTS_LINE))
                .count();
        (file.tokens.clone(), start..file.pos)
    }

    fn directive(&mut self) -> Result<()> {
        let (tokens, range) = self.take_line();
        let [word, line @ ..] = &tokens[range] else { return Ok(()) };
        match self.names.spelling(word) {
            b"define" => self.define(word, line)?,
            b"undef" => {
                let name = self.macro_name(word, line)?;
                self.macros.remove(name);
            }
            b"include" => self.include(word, line)?,
            b"if" | b"ifdef" | b"ifndef" => {
                self.conditionals.push(Conditional { start: *word, has_been_taken: false, has_else: false });
                self.choose_branch(*word, line)?;
            }
            b"elif" | b"elifdef" | b"elifndef" | b"else" | b"endif" => self.choose_branch(*word, line)?,
            b"pragma" => self.pragma(word, line)?,
            kind @ (b"error" | b"warning") => {
                let diagnostic = *word.error(String::from_utf8_lossy(&self.spelled(line, false)));
                if kind == b"warning" {
                    self.flags.warn(self.report, "#warnings", Severity::Warning, diagnostic);
                } else if self.report.errors.len() < MAX_ERRORS {
                    self.report.errors.push(diagnostic);
                }
            }
            b"line" => self.expanded(line).and_then(|line| self.renumber(word, &line))?,
            [b'0'..=b'9', ..] => self.renumber(word, &[&[*word], line].concat())?,
            b"ident" => {}
            _ => return Err(self.names.expected("a directive", word)),
        }
        Ok(())
    }

    /// `#line` changes `__LINE__` and `__FILE__`. Diagnostics still show the real line.
    fn renumber(&mut self, directive: &Token, line: &[Token]) -> Result<()> {
        let number = line.first().and_then(|token| self.names.show(token.name).parse::<u32>().ok());
        let number = number.ok_or_else(|| directive.error("expected the number of a line"))?;
        let name = line.get(1).filter(|token| token.kind == Kind::String).map(|name| self.string_value(name));
        let shift = i64::from(number) - self.real_line(directive) - 1;
        if let Some(file) = self.files.last_mut() {
            (file.line_shift, file.presumed_name) = (shift, name.or(file.presumed_name.take()));
        }
        Ok(())
    }

    fn real_line(&self, token: &Token) -> i64 {
        let before = self.sources.find(token.loc).map_or(&[][..], |(file, offset)| &file.bytes[..offset]);
        1 + memchr::memchr_iter(b'\n', before).count() as i64
    }

    fn macro_name(&self, directive: &Token, line: &[Token]) -> Result<Name> {
        match line.first() {
            Some(token) if token.kind == Kind::Word => Ok(token.name),
            other => Err(other.unwrap_or(directive).error("expected the name of a macro")),
        }
    }

    /// Handles one directive of a conditional, and skips to the branch that is taken, if any.
    fn choose_branch(&mut self, word: Token, line: &[Token]) -> Result<()> {
        let mut is_chosen = self.enters_branch(&word, line)?;
        let mut depth = 0;
        while !is_chosen {
            let file = self.files.last_mut().expect("a directive is in a file");
            let is_directive = |token: &Token| token.marks.contains(Marks::STARTS_LINE) && token.is("#");
            file.pos += file.tokens[file.pos..].iter().take_while(|token| !is_directive(token)).count();
            if file.pos == file.tokens.len() {
                break;
            }
            let (tokens, range) = self.take_line();
            let [word, line @ ..] = &tokens[range] else { continue };
            match self.names.spelling(word) {
                b"if" | b"ifdef" | b"ifndef" => depth += 1,
                b"endif" if depth > 0 => depth -= 1,
                b"elif" | b"elifdef" | b"elifndef" | b"else" | b"endif" if depth == 0 => {
                    is_chosen = self.enters_branch(word, line)?
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Whether the text after a conditional's directive is to be read.
    fn enters_branch(&mut self, word: &Token, line: &[Token]) -> Result<bool> {
        let outer = self.files.last().map_or(0, |file| file.outer_conditionals);
        let Some(open) = self.conditionals[outer..].last_mut() else {
            return Err(word.error("this has no `#if`"));
        };
        let is_taken = match self.names.spelling(word) {
            b"endif" => return Ok(self.conditionals.pop().is_some()),
            _ if open.has_else => return Err(word.error("this comes after `#else`")),
            b"else" => {
                open.has_else = true;
                !open.has_been_taken
            }
            _ if open.has_been_taken => false,
            b"if" | b"elif" => self.condition(word, line)?,
            other => self.macros.contains(self.macro_name(word, line)?) != other.ends_with(b"ndef"),
        };
        let last = self.conditionals.len() - 1;
        self.conditionals[last].has_been_taken |= is_taken;
        Ok(is_taken)
    }

    /// The tokens as text, with one space where there was any; `escape` readies it for quotes.
    fn spelled(&self, tokens: &[Token], escape: bool) -> Vec<u8> {
        let mut text = Vec::new();
        for token in tokens {
            text.extend((token.marks.contains(Marks::AFTER_SPACE) && !text.is_empty()).then_some(b' '));
            let spelling = self.names.spelling(token);
            if escape && matches!(token.kind, Kind::String | Kind::Character) {
                text.extend_from_slice(&quoted(spelling)[1..]);
                text.pop();
            } else {
                text.extend_from_slice(spelling);
            }
        }
        text
    }

    /// The name in `"name"` or `<name>`, and the file that it finds.
    fn find_header(&self, tokens: &[Token]) -> Option<(String, Option<PathBuf>)> {
        let (name, here) = match tokens {
            [only] if only.kind == Kind::String => {
                let text = self.names.bytes(only.name);
                (text[1..text.len() - 1].to_vec(), self.files.last().and_then(|file| file.path.parent()))
            }
            [open, name @ .., close] if open.is("<") && close.is(">") => (self.spelled(name, false), None),
            _ => return None,
        };
        let name = String::from_utf8_lossy(&name).into_owned();
        let directories =
            here.into_iter().chain(self.settings.include_directories.iter().map(PathBuf::as_path));
        let absolute = Some(Path::new("")).filter(|_| Path::new(&name).is_absolute());
        let found =
            directories.chain(absolute).map(|directory| directory.join(&name)).find(|path| path.is_file());
        Some((name, found))
    }

    fn include(&mut self, word: &Token, line: &[Token]) -> Result<()> {
        let at = line.first().unwrap_or(word);
        let tokens = if at.kind == Kind::Word { self.expanded(line)? } else { line.to_vec() };
        let (name, found) =
            self.find_header(&tokens).ok_or_else(|| at.error("expected \"FILE\" or <FILE>"))?;
        self.macros.spend(TOKENS_PER_INCLUDE, at)?;
        if is_built_in(&name) && (found.is_none() || tokens.len() > 1) {
            let has_assert = matches!(&*name, "assert.h" | "cassert" | "hip/hip_runtime.h");
            return if has_assert { self.define_assert() } else { Ok(()) };
        }
        let path =
            found.ok_or_else(|| at.error(format!("cannot find `{name}`; -I adds a directory to search")))?;
        if self.files.len() > MAX_INCLUDE_DEPTH {
            return Err(at.error(format!("includes are nested more than {MAX_INCLUDE_DEPTH} deep")));
        }
        let unreadable = |error| at.error(format!("cannot read {}: {error}", path.display()));
        let identity = path.canonicalize().map_err(unreadable)?;
        if let Some(tokens) = self.known_files.get(&identity) {
            self.macros.spend(tokens.len(), at)?;
            self.open(path, tokens.clone());
            return Ok(());
        }
        let bytes = std::fs::read(&path).map_err(unreadable)?;
        self.sources.add(path.to_string_lossy().into_owned().into(), bytes.into(), at.loc)?;
        self.report.included.push(path.clone());
        self.open_last(path)?;
        self.known_files.insert(identity, self.files[self.files.len() - 1].tokens.clone());
        Ok(())
    }

    fn is_hip(&self) -> bool {
        self.settings.dialect == Dialect::Hip
    }

    fn string_value(&self, token: &Token) -> Vec<u8> {
        unquoted(self.names.bytes(token.name))
    }
}
