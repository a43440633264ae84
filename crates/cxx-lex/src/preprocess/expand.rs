//! Expanding macros.
//!
//! An expansion is pushed back on the input, followed by a marker. Until the marker is read, the
//! macro is busy, and a token that names a busy macro is marked never to expand.

use std::ops::Range;

use smallvec::SmallVec;
use wavesmith_support::Result;

use super::state::{
    BYTES_PER_TOKEN, Definition, MAX_EXPANDED_TOKENS, Meaning, Preprocessor, too_many_tokens,
};
use crate::lexer::lex_at;
use crate::names::{MacroId, Names};
use crate::token::{Kind, Marks, Name, Token};

const MAX_ARGUMENT_DEPTH: u32 = 256;

/// The arguments of one call.
pub(super) struct Arguments {
    /// All of them, end to end.
    pub tokens: Vec<Token>,
    ranges: SmallVec<[Range<u32>; 8]>,
}

impl Arguments {
    fn get(&self, index: usize) -> &[Token] {
        let range = &self.ranges[index];
        &self.tokens[range.start as usize..range.end as usize]
    }
}

/// The arguments that have been expanded, so that each is expanded once however often it is used.
struct Expansions {
    tokens: Vec<Token>,
    ranges: SmallVec<[Option<Range<usize>>; 8]>,
}

/// Gives the first token of a replacement the spacing of what it replaces.
fn inherit_spacing(first: Option<&mut Token>, replaced: &Token) {
    if let Some(first) = first {
        first.marks = first.marks & Marks::INERT | replaced.marks;
    }
}

/// The parentheses that start `tokens`, with their contents.
pub(super) fn first_group(tokens: &[Token]) -> &[Token] {
    let mut depth = 0;
    let close = tokens.iter().position(|token| {
        depth += i32::from(token.kind == Kind::OpenParen) - i32::from(token.kind == Kind::CloseParen);
        depth <= 0
    });
    close.map_or(tokens, |close| &tokens[..=close])
}

/// Where the tokens at the end of `pending` start that are neither macros nor markers.
#[inline]
fn plain_end(pending: &[Token], names: &Names) -> usize {
    let is_special = |token: &Token| match token.kind {
        Kind::End | Kind::MacroEnd => true,
        kind => kind.is_word() && names.entry(token.name).macro_id.is_some(),
    };
    pending.iter().rposition(is_special).map_or(0, |last| last + 1)
}

impl Preprocessor<'_, '_> {
    /// Expands the open files to their end, into the unit.
    pub(super) fn expand_files(&mut self) -> Result<()> {
        loop {
            let plain = plain_end(&self.pending, &self.unit.names);
            self.unit.tokens.extend(self.pending.drain(plain..).rev());
            let token = match self.next_pending() {
                Some(token) => token,
                None => {
                    let token = self.copy_plain_tokens();
                    if self.acts_on(&token)? {
                        continue;
                    }
                    token
                }
            };
            if token.kind == Kind::End {
                return Ok(());
            }
            if !self.replace(&token)? {
                self.unit.tokens.push(token);
            }
        }
    }

    /// The hot loop: takes tokens straight from the file into the unit, and gives the first that needs a closer look.
    #[inline(never)]
    fn copy_plain_tokens(&mut self) -> Token {
        self.lex(|lexer, unit| {
            loop {
                let token = lexer.next(&mut unit.names);
                let is_plain = match token.kind {
                    Kind::Hash | Kind::End | Kind::Stray => false,
                    kind => !kind.is_word() || unit.names.entry(token.name).macro_id.is_none(),
                };
                if !is_plain {
                    return token;
                }
                unit.tokens.push(token);
            }
        })
    }

    #[inline]
    fn next_pending(&mut self) -> Option<Token> {
        loop {
            let mut token = self.pending.pop()?;
            if token.kind == Kind::MacroEnd {
                self.macros[token.name.index()].is_busy = false;
                continue;
            }
            if token.kind.is_word() {
                let id = self.names().entry(token.name).macro_id;
                if self.macros.get(id.index()).is_some_and(|named| named.is_busy) {
                    token.marks |= Marks::INERT;
                }
            }
            return Some(token);
        }
    }

    /// The next token, unexpanded.
    #[inline]
    pub(super) fn next(&mut self) -> Result<Token> {
        match self.next_pending() {
            Some(token) => Ok(token),
            None => self.next_in_files(),
        }
    }

    fn next_in_files(&mut self) -> Result<Token> {
        loop {
            let token = self.lex(|lexer, unit| lexer.next(&mut unit.names));
            if !self.acts_on(&token)? {
                return Ok(token);
            }
            // A pragma may have left tokens of its own.
            if let Some(token) = self.next_pending() {
                return Ok(token);
            }
        }
    }

    /// Expands `tokens` by themselves.
    pub(super) fn expanded(&mut self, tokens: &[Token]) -> Result<Vec<Token>> {
        let mut out = self.new_list();
        self.expand_into(tokens, &mut out)?;
        Ok(out)
    }

    fn expand_into(&mut self, tokens: &[Token], out: &mut Vec<Token>) -> Result<()> {
        let may_expand =
            |token: &Token| token.kind.is_word() && self.names().entry(token.name).macro_id.is_some();
        let (plain, rest) = tokens.split_at(tokens.iter().position(may_expand).unwrap_or(tokens.len()));
        out.extend_from_slice(plain);
        let Some(first) = rest.first() else { return Ok(()) };
        if self.depth == MAX_ARGUMENT_DEPTH {
            return Err(first.error(format!("macro calls are nested more than {MAX_ARGUMENT_DEPTH} deep")));
        }
        // Each level of calls holds a copy of those within it.
        self.spend(tokens.len(), first)?;
        self.depth += 1;
        self.pending.push(Token::new(Kind::End, Name::NONE, first.loc));
        self.pending.extend(rest.iter().rev());
        loop {
            let plain = plain_end(&self.pending, &self.unit.names);
            out.extend(self.pending.drain(plain..).rev());
            let token = self.next()?;
            if token.kind == Kind::End {
                self.depth -= 1;
                return Ok(());
            }
            if !self.replace(&token)? {
                out.push(token);
            }
        }
    }

    /// If the token calls a macro, pushes back what that stands for.
    #[inline]
    fn replace(&mut self, token: &Token) -> Result<bool> {
        if !token.kind.is_word() || token.marks.contains(Marks::INERT) {
            return Ok(false);
        }
        match self.macro_id(token.name)? {
            MacroId::NONE => Ok(false),
            id => self.replace_macro(token, id),
        }
    }

    #[inline(never)]
    fn replace_macro(&mut self, call: &Token, id: MacroId) -> Result<bool> {
        let definition = match self.meaning(id)? {
            Meaning::Read(definition) => definition,
            Meaning::Computed(computed) => return self.replace_computed(call, computed),
            Meaning::Unread => unreachable!("`meaning` reads it"),
        };
        let mut tokens = self.new_list();
        if definition.parameters.is_some() {
            let Some(arguments) = self.arguments_for(call, id, &definition)? else {
                self.recycle(tokens);
                return Ok(false);
            };
            self.substitute(call, &definition, &arguments, &mut tokens)?;
            self.recycle(arguments.tokens);
        } else if definition.pastes {
            let none = Arguments { tokens: Vec::new(), ranges: SmallVec::new() };
            self.substitute(call, &definition, &none, &mut tokens)?;
        } else {
            tokens.extend(definition.body.iter().map(|token| Token { loc: call.loc, ..*token }));
        }
        self.spend(tokens.len() + 1, call)?;
        inherit_spacing(tokens.first_mut(), call);
        self.macros[id.index()].is_busy = true;
        self.pending.push(Token::new(Kind::MacroEnd, Name(id.0), call.loc));
        self.pending.extend(tokens.iter().rev());
        self.recycle(tokens);
        Ok(true)
    }

    /// Reads one argument for each parameter, if a `(` comes.
    fn arguments_for(
        &mut self,
        call: &Token,
        id: MacroId,
        definition: &Definition,
    ) -> Result<Option<Arguments>> {
        let count = definition.parameters.unwrap_or(0);
        let most = if definition.is_variadic { count } else { usize::MAX };
        let Some(mut arguments) = self.arguments(call, most)? else { return Ok(None) };
        let given = arguments.ranges.len();
        if count == 0 && given == 1 && arguments.tokens.is_empty() {
            arguments.ranges.clear();
        } else if definition.is_variadic && given + 1 == count {
            arguments.ranges.push(0..0);
        } else if given != count {
            let message = format!("`{}` takes {count} arguments, not {given}", self.names().show(call.name));
            return Err(call.error(message).note(self.macros[id.index()].loc, "it is defined here"));
        }
        Ok(Some(arguments))
    }

    /// Reads at most `most` arguments in parentheses, if a `(` comes. The last takes all the rest.
    pub(super) fn arguments(&mut self, call: &Token, most: usize) -> Result<Option<Arguments>> {
        let open = self.next()?;
        if open.kind != Kind::OpenParen {
            self.pending.push(open);
            return Ok(None);
        }
        let mut arguments = Arguments { tokens: self.new_list(), ranges: SmallVec::new() };
        let mut start = 0;
        let mut depth = 0u32;
        loop {
            let mut token = self.next()?;
            token.marks -= Marks::STARTS_LINE;
            let end = arguments.tokens.len() as u32;
            match token.kind {
                Kind::End => return Err(call.error("the arguments of this macro are never closed")),
                Kind::CloseParen if depth == 0 => {
                    arguments.ranges.push(start..end);
                    return Ok(Some(arguments));
                }
                Kind::Comma if depth == 0 && arguments.ranges.len() + 1 < most => {
                    arguments.ranges.push(start..end);
                    start = end;
                    continue;
                }
                Kind::OpenParen => depth += 1,
                Kind::CloseParen => depth -= 1,
                _ => {}
            }
            arguments.tokens.push(token);
        }
    }

    fn expanded_argument<'e>(
        &mut self,
        index: usize,
        arguments: &Arguments,
        expansions: &'e mut Expansions,
    ) -> Result<&'e [Token]> {
        let range = match expansions.ranges[index].clone() {
            Some(range) => range,
            None => {
                let start = expansions.tokens.len();
                self.expand_into(arguments.get(index), &mut expansions.tokens)?;
                expansions.ranges[index].insert(start..expansions.tokens.len()).clone()
            }
        };
        Ok(&expansions.tokens[range])
    }

    fn substitute(
        &mut self,
        call: &Token,
        definition: &Definition,
        arguments: &Arguments,
        out: &mut Vec<Token>,
    ) -> Result<()> {
        let count = arguments.ranges.len();
        let mut expansions = Expansions { tokens: self.new_list(), ranges: SmallVec::from_elem(None, count) };
        let resolved;
        let mut body = definition.body.as_slice();
        if definition.has_va_opt {
            let has_rest = !self.expanded_argument(count - 1, arguments, &mut expansions)?.is_empty();
            resolved = self.resolve_va_opt(body, has_rest)?;
            body = &resolved;
        }
        let mut follows_paste = false;
        // Where the left operand of a `##` starts.
        let mut operand_start = 0;
        while let Some(token) = body.split_off_first() {
            let start = out.len();
            match token.kind {
                Kind::HashHash => {
                    follows_paste = true;
                    continue;
                }
                Kind::Hash if definition.parameters.is_some() => {
                    let parameter = body.split_off_first().filter(|next| next.kind == Kind::Parameter);
                    let parameter = parameter.ok_or_else(|| token.error("`#` needs a parameter after it"))?;
                    out.push(self.stringized(arguments.get(parameter.name.index()), call)?);
                }
                Kind::Parameter => {
                    let index = token.name.index();
                    let is_rest = definition.is_variadic && index + 1 == count;
                    // GNU's `, ## __VA_ARGS__` drops the comma when nothing follows it.
                    if follows_paste && is_rest && out.last().is_some_and(|last| last.kind == Kind::Comma) {
                        out.truncate(start - usize::from(arguments.get(index).is_empty()));
                        follows_paste = false;
                    }
                    if follows_paste || body.first().is_some_and(|next| next.kind == Kind::HashHash) {
                        out.extend_from_slice(arguments.get(index));
                    } else {
                        out.extend_from_slice(self.expanded_argument(index, arguments, &mut expansions)?);
                    }
                    if out.len() as u64 > MAX_EXPANDED_TOKENS {
                        return Err(too_many_tokens(call));
                    }
                }
                // An empty `__VA_OPT__`, which may be an operand of `##`.
                Kind::End => {}
                _ => {
                    // The last of the plain tokens that follow may be an operand of `##`, so it waits.
                    let is_plain = |next: &&Token| {
                        !matches!(next.kind, Kind::Hash | Kind::HashHash | Kind::Parameter | Kind::End)
                    };
                    let (plain, rest) =
                        body.split_at(body.iter().take_while(is_plain).count().saturating_sub(1));
                    out.push(Token { loc: call.loc, ..*token });
                    out.extend(plain.iter().map(|token| Token { loc: call.loc, ..*token }));
                    body = rest;
                }
            }
            inherit_spacing(out.get_mut(start), token);
            if !std::mem::take(&mut follows_paste) {
                operand_start = start;
            } else if operand_start < start && start < out.len() {
                let right = out.remove(start);
                out[start - 1] = self.paste(&out[start - 1], &right)?;
            }
        }
        self.recycle(expansions.tokens);
        Ok(())
    }

    /// The body with each `__VA_OPT__(…)` replaced by its contents, or by a [`Kind::End`].
    fn resolve_va_opt(&self, mut body: &[Token], has_rest: bool) -> Result<Vec<Token>> {
        let mut out = Vec::with_capacity(body.len());
        while let Some(token) = body.split_off_first() {
            if !self.is_va_opt(token) {
                out.push(*token);
                continue;
            }
            let [Token { kind: Kind::OpenParen, .. }, contents @ .., Token { kind: Kind::CloseParen, .. }] =
                first_group(body)
            else {
                return Err(token.error("`__VA_OPT__` needs parentheses"));
            };
            if has_rest && !contents.is_empty() {
                let start = out.len();
                out.extend_from_slice(contents);
                inherit_spacing(out.get_mut(start), token);
            } else {
                out.push(Token::new(Kind::End, Name::NONE, token.loc));
            }
            body = &body[contents.len() + 2..];
        }
        Ok(out)
    }

    fn stringized(&mut self, tokens: &[Token], call: &Token) -> Result<Token> {
        let text = [b"\"", &self.spelled(tokens, true)[..], b"\""].concat();
        self.spend(text.len() / BYTES_PER_TOKEN, call)?;
        Ok(Token::new(Kind::String, self.unit.names.intern(&text), call.loc))
    }

    fn paste(&mut self, left: &Token, right: &Token) -> Result<Token> {
        let mut text = SmallVec::<[u8; 64]>::from_slice(self.names().spelling(left));
        text.extend_from_slice(self.names().spelling(right));
        self.spend(text.len() / BYTES_PER_TOKEN, left)?;
        let mut tokens = self.new_list();
        lex_at(&text, left.loc, self.language, &mut self.unit.names, &mut tokens);
        match tokens[..] {
            [token] if token.kind != Kind::Stray => {
                self.recycle(tokens);
                Ok(Token { marks: left.marks - Marks::INERT, written: left.written, ..token })
            }
            _ => {
                let text = String::from_utf8_lossy(&text);
                Err(left.error(format!("pasting gives `{text}`, which is not one token")))
            }
        }
    }
}
