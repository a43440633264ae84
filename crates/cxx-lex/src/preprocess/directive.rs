//! Directives, and the groups that conditionals leave out.

use wavesmith_support::{Loc, Result};

use super::state::{Conditional, Preprocessor};
use crate::flags::{Report, Severity};
use crate::lexer::UNCLOSED_COMMENT;
use crate::literal::Quoted;
use crate::token::{Kind, Marks, Name, Token};
use crate::unit::stray;

impl Preprocessor<'_, '_> {
    /// Acts on a token from a file if it starts a directive or ends an included file, and says whether it did.
    #[inline]
    pub(super) fn acts_on(&mut self, token: &Token) -> Result<bool> {
        match token.kind {
            Kind::Hash if token.marks.contains(Marks::STARTS_LINE) => {
                self.directive(token.loc).map(|()| true)
            }
            Kind::End => self.close_file(),
            Kind::Stray if self.names().bytes(token.name) == UNCLOSED_COMMENT => {
                Err(stray(token, self.names()))
            }
            _ => Ok(false),
        }
    }

    fn close_file(&mut self) -> Result<bool> {
        if let Some(open) = self.conditionals[self.open_file().outer_conditionals..].last() {
            return Err(open.start.error("this has no `#endif`"));
        }
        let is_included = self.open_files.len() > 1;
        if is_included {
            self.open_files.pop();
        }
        Ok(is_included)
    }

    pub(super) fn next_in_line(&mut self) -> Option<Token> {
        self.lex(|lexer, unit| lexer.next_in_line(&mut unit.names))
    }

    pub(super) fn skip_line(&mut self) {
        self.lex(|lexer, _| lexer.skip_line());
    }

    fn rest_of_line(&mut self) -> Vec<Token> {
        let mut line = self.new_list();
        self.lex(|lexer, unit| line.extend(std::iter::from_fn(|| lexer.next_in_line(&mut unit.names))));
        line
    }

    #[inline(never)]
    fn directive(&mut self, hash: Loc) -> Result<()> {
        let Some(word) = self.next_in_line() else { return Ok(()) };
        match self.names().spelling(&word) {
            b"define" => return self.define(&word),
            b"if" | b"ifdef" | b"ifndef" => {
                let guard = if hash == self.open_file().first_token { self.guard_macro(&word) } else { None };
                self.conditionals.push(Conditional {
                    start: word,
                    has_been_taken: false,
                    has_else: false,
                    guard,
                });
                return self.choose_branch(word);
            }
            b"elif" | b"elifdef" | b"elifndef" | b"else" | b"endif" => return self.choose_branch(word),
            _ => {}
        }
        let line = self.rest_of_line();
        match self.names().spelling(&word) {
            b"undef" => self.undefine(self.macro_name(&word, line.first())?),
            b"include" => self.include(&word, &line, false)?,
            b"include_next" => self.include(&word, &line, true)?,
            b"pragma" => self.pragma(&word, &line)?,
            kind @ (b"error" | b"warning") => {
                let diagnostic = *word.error(String::from_utf8_lossy(&self.spelled(&line, false)));
                if kind == b"warning" {
                    self.input.flags.warn(self.report, "#warnings", Severity::Warning, diagnostic);
                } else if self.report.errors.len() < Report::MAX_ERRORS {
                    self.report.errors.push(diagnostic);
                }
            }
            b"line" => {
                let line = self.expanded(&line)?;
                self.renumber(&word, line.first(), line.get(1))?;
            }
            [b'0'..=b'9', ..] => self.renumber(&word, Some(&word), line.first())?,
            b"ident" => {}
            _ => return Err(self.names().expected("a directive", &word)),
        }
        self.recycle(line);
        Ok(())
    }

    /// `#line` changes `__LINE__` and `__FILE__`. Diagnostics still show the real line.
    fn renumber(&mut self, directive: &Token, number: Option<&Token>, name: Option<&Token>) -> Result<()> {
        let number = number.and_then(|token| self.names().show(token.name).parse::<u32>().ok());
        let number = number.ok_or_else(|| directive.error("expected the number of a line"))?;
        let next_line = self.lines.line(directive.loc, self.sources) + 1;
        self.open_file_mut().line_shift = i64::from(number) - next_line as i64;
        if let Some(name) = name.filter(|name| name.kind == Kind::String) {
            self.open_file_mut().presumed_name = Some(Quoted::new(self.names().bytes(name.name)).bytes());
        }
        Ok(())
    }

    pub(super) fn macro_name(&self, directive: &Token, token: Option<&Token>) -> Result<Name> {
        match token {
            Some(token) if token.kind.is_word() => Ok(token.name),
            other => Err(other.unwrap_or(directive).error("expected the name of a macro")),
        }
    }

    /// The macro that this directive requires to be undefined, if that is all that it asks.
    fn guard_macro(&mut self, word: &Token) -> Option<Name> {
        let start = self.open_file().cursor;
        let line = self.rest_of_line();
        self.open_file_mut().cursor = start;
        let spellings: Vec<_> =
            [word].into_iter().chain(&line).map(|token| self.names().spelling(token)).collect();
        let name = match spellings[..] {
            [b"ifndef", _] => line[0],
            [b"if", b"!", b"defined", _] => line[2],
            [b"if", b"!", b"defined", b"(", _, b")"] => line[3],
            _ => return None,
        };
        self.recycle(line);
        name.kind.is_word().then_some(name.name)
    }

    /// Handles one directive of a conditional, and skips to the branch that is taken, if any.
    fn choose_branch(&mut self, word: Token) -> Result<()> {
        let mut is_chosen = self.enters_branch(&word)?;
        let mut depth = 0;
        while !is_chosen && self.lex(|lexer, _| lexer.skip_to_directive()) {
            let Some(word) = self.next_in_line() else { continue };
            match self.names().spelling(&word) {
                b"if" | b"ifdef" | b"ifndef" => depth += 1,
                b"endif" if depth > 0 => depth -= 1,
                b"elif" | b"elifdef" | b"elifndef" | b"else" | b"endif" if depth == 0 => {
                    is_chosen = self.enters_branch(&word)?;
                    continue;
                }
                _ => {}
            }
            self.skip_line();
        }
        Ok(())
    }

    /// Reads a conditional's directive to its end, and says whether the text after it is to be read.
    fn enters_branch(&mut self, word: &Token) -> Result<bool> {
        let outer = self.open_file().outer_conditionals;
        let Some(open) = self.conditionals[outer..].last_mut() else {
            return Err(word.error("this has no `#if`"));
        };
        let spelling = self.unit.names.spelling(word);
        if spelling.starts_with(b"el") {
            open.guard = None;
        }
        let is_taken = match spelling {
            b"endif" => {
                self.close_conditional();
                return Ok(true);
            }
            _ if open.has_else => return Err(word.error("this comes after `#else`")),
            b"else" => {
                open.has_else = true;
                !open.has_been_taken
            }
            _ if open.has_been_taken => false,
            b"if" | b"elif" => {
                let line = self.rest_of_line();
                let holds = self.condition(word, &line)?;
                self.recycle(line);
                holds
            }
            _ => {
                let is_negated = spelling.ends_with(b"ndef");
                let name = self.next_in_line();
                self.is_defined(self.macro_name(word, name.as_ref())?) != is_negated
            }
        };
        self.skip_line();
        let last = self.conditionals.len() - 1;
        self.conditionals[last].has_been_taken |= is_taken;
        Ok(is_taken)
    }

    fn close_conditional(&mut self) {
        self.skip_line();
        let guard = self.conditionals.pop().and_then(|closed| closed.guard);
        if guard.is_some() && self.lex(|lexer, _| lexer.skip_to_token()) {
            let id = self.open_file().id;
            self.files[id.index()].guard = guard;
        }
    }
}
