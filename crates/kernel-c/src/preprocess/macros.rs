//! Defining and expanding macros.
//!
//! An expansion is pushed back on the input, followed by a marker. Until the marker is read, the
//! macro is busy, and a token that names a busy macro is marked never to expand.

use std::rc::Rc;

use wavesmith_support::{Budget, Diagnostic, Loc, Result};

use super::Preprocessor;
use crate::flags::Severity;
use crate::lex::lex_at;
use crate::literal::quoted;
use crate::token::{Kind, Marks, Name, Names, Token};

const MAX_ARGUMENT_DEPTH: u32 = 256;
/// Macros and includes can double their text at each level, so there is a limit to how much they
/// give in all.
const MAX_EXPANDED_TOKENS: u64 = 1 << 25;
/// What `#` and `##` make counts by its length.
const BYTES_PER_TOKEN: usize = 4;

struct Definition {
    /// Counts `__VA_ARGS__`. None for a macro without parentheses.
    parameters: Option<usize>,
    is_variadic: bool,
    body: Vec<Token>,
    loc: Loc,
}

#[derive(Clone, Default)]
enum Meaning {
    #[default]
    None,
    Text(Rc<Definition>),
    /// One of [`COMPUTED`].
    Computed,
}

const COMPUTED: [&str; 9] = [
    "__LINE__",
    "__FILE__",
    "__COUNTER__",
    "_Pragma",
    "__has_builtin",
    "__has_include",
    "__has_attribute",
    "__has_feature",
    "__has_extension",
];

#[derive(Default)]
pub struct Macros {
    /// Each name's meaning, and whether it is busy.
    by_name: Vec<(Meaning, bool)>,
    counter: u32,
    depth: u32,
    expanded_tokens: Budget<MAX_EXPANDED_TOKENS>,
}

#[cold]
fn too_many_tokens(at: &Token) -> Box<Diagnostic> {
    at.error(format!("macros and includes expand to more than {MAX_EXPANDED_TOKENS} tokens"))
}

impl Macros {
    #[inline]
    pub fn spend(&mut self, tokens: usize, at: &Token) -> Result<()> {
        if self.expanded_tokens.spend(tokens as u64) { Ok(()) } else { Err(too_many_tokens(at)) }
    }

    fn set(&mut self, name: Name, meaning: Meaning) -> Meaning {
        self.by_name.resize(self.by_name.len().max(name.index() + 1), Default::default());
        std::mem::replace(&mut self.by_name[name.index()].0, meaning)
    }

    pub fn define_computed(&mut self, names: &mut Names) {
        for name in COMPUTED {
            self.set(names.intern(name.as_bytes()), Meaning::Computed);
        }
    }

    pub fn remove(&mut self, name: Name) {
        self.set(name, Meaning::None);
    }

    #[inline]
    pub fn contains(&self, name: Name) -> bool {
        self.by_name.get(name.index()).is_some_and(|entry| !matches!(entry.0, Meaning::None))
    }
}

impl Preprocessor<'_, '_> {
    pub(super) fn define(&mut self, directive: &Token, line: &[Token]) -> Result<()> {
        let name = self.macro_name(directive, line)?;
        let mut definition =
            Definition { parameters: None, is_variadic: false, body: Vec::new(), loc: line[0].loc };
        let (mut body, mut parameters) = (&line[1..], Vec::new());
        if body.first().is_some_and(|open| open.is("(") && !open.marks.contains(Marks::AFTER_SPACE)) {
            let close = body
                .iter()
                .position(|token| token.is(")"))
                .ok_or_else(|| body[0].error("this `(` is never closed"))?;
            for parameter in body[1..close].split(|token| token.is(",")).filter(|_| close > 1) {
                parameters.push(match parameter {
                    [dots] if dots.is("...") && !definition.is_variadic => self.names.intern(b"__VA_ARGS__"),
                    [word, dots @ ..]
                        if word.kind == Kind::Word
                            && dots.iter().all(|t| t.is("..."))
                            && !definition.is_variadic =>
                    {
                        word.name
                    }
                    _ => {
                        return Err(parameter
                            .first()
                            .unwrap_or(&body[close])
                            .error("expected the name of a parameter"));
                    }
                });
                definition.is_variadic = parameter[parameter.len() - 1].is("...");
            }
            (definition.parameters, body) = (Some(parameters.len()), &body[close + 1..]);
        }
        if let Some(token) = body.first().into_iter().chain(body.last()).find(|token| token.is("##")) {
            return Err(token.error("`##` needs a token on each side"));
        }
        let numbered = |token: &Token| match parameters.iter().position(|&name| name == token.name) {
            Some(index) => Token { kind: Kind::Parameter, fixed: 0, name: Name::new(index), ..*token },
            None => *token,
        };
        definition.body = body.iter().map(numbered).collect();
        let definition = Rc::new(definition);
        if let Meaning::Text(old) = self.macros.set(name, Meaning::Text(definition.clone())) {
            let key = |token: &Token| (token.kind, token.fixed, token.name);
            let is_built_in =
                || self.sources.find(old.loc).is_some_and(|(file, _)| file.name == "<built-in>");
            if !(old.body.iter().map(key).eq(definition.body.iter().map(key)) || is_built_in()) {
                let message = format!("the macro `{}` is defined again", self.names.show(name));
                let diagnostic = *line[0].error(message).note(old.loc, "it was defined here");
                self.flags.warn(self.report, "macro-redefined", Severity::Warning, diagnostic);
            }
        }
        Ok(())
    }

    /// The next token, unexpanded.
    #[inline]
    pub(super) fn next(&mut self) -> Result<Token> {
        loop {
            let mut token = match self.pending.pop() {
                Some(token) if token.kind == Kind::MacroEnd => {
                    self.macros.by_name[token.name.index()].1 = false;
                    continue;
                }
                Some(token) => token,
                None => {
                    let token = self.next_in_file()?;
                    if self.pending.is_empty() {
                        return Ok(token);
                    }
                    // A pragma before the token has left tokens of its own.
                    self.pending.insert(0, token);
                    continue;
                }
            };
            if token.kind == Kind::Word
                && self.macros.by_name.get(token.name.index()).is_some_and(|entry| entry.1)
            {
                token.marks |= Marks::INERT;
            }
            return Ok(token);
        }
    }

    /// Expands the input up to the next [`Kind::End`].
    pub(super) fn expand_into(&mut self, out: &mut Vec<Token>) -> Result<()> {
        loop {
            let token = self.next()?;
            match token.kind {
                Kind::End => return Ok(()),
                Kind::Word if self.macros.contains(token.name) && !token.marks.contains(Marks::INERT) => {
                    if !self.replace(&token)? {
                        out.push(token);
                    }
                }
                _ => out.push(token),
            }
        }
    }

    /// Expands `tokens` by themselves.
    pub(super) fn expanded(&mut self, tokens: &[Token]) -> Result<Vec<Token>> {
        let Some(first) =
            tokens.iter().find(|token| token.kind == Kind::Word && self.macros.contains(token.name))
        else {
            return Ok(tokens.to_vec());
        };
        if self.macros.depth == MAX_ARGUMENT_DEPTH {
            return Err(first.error(format!("macro calls are nested more than {MAX_ARGUMENT_DEPTH} deep")));
        }
        // Each level of calls holds a copy of those within it.
        self.macros.spend(tokens.len(), first)?;
        self.macros.depth += 1;
        self.pending.push(Token::new(Kind::End, Name::NONE, first.loc));
        self.pending.extend(tokens.iter().rev());
        let mut out = Vec::with_capacity(tokens.len());
        self.expand_into(&mut out)?;
        self.macros.depth -= 1;
        Ok(out)
    }

    /// Pushes back what the macro stands for, unless it needs arguments and has none.
    fn replace(&mut self, call: &Token) -> Result<bool> {
        let Meaning::Text(definition) = self.macros.by_name[call.name.index()].0.clone() else {
            return self.replace_computed(call).map(|()| true);
        };
        let mut arguments = Vec::new();
        if let Some(count) = definition.parameters {
            let Some(found) =
                self.arguments(call, if definition.is_variadic { count } else { usize::MAX })?
            else {
                return Ok(false);
            };
            arguments = found;
            if (count == 0 && arguments[0].is_empty() && arguments.len() == 1)
                || (definition.is_variadic && arguments.len() + 1 == count)
            {
                arguments.resize(count, Vec::new());
            }
            if arguments.len() != count {
                let message = format!(
                    "`{}` takes {count} arguments, not {}",
                    self.names.show(call.name),
                    arguments.len()
                );
                return Err(call.error(message).note(definition.loc, "it is defined here"));
            }
        }
        let mut tokens = self.substitute(call, &definition, &arguments)?;
        self.macros.spend(tokens.len() + 1, call)?;
        if let Some(first) = tokens.first_mut() {
            first.marks = first.marks & Marks::INERT | call.marks;
        }
        self.macros.by_name[call.name.index()].1 = true;
        self.pending.push(Token::new(Kind::MacroEnd, call.name, call.loc));
        self.pending.extend(tokens.iter().rev());
        Ok(true)
    }

    /// Reads at most `most` arguments in parentheses, if a `(` comes. The last takes all the rest.
    pub(super) fn arguments(&mut self, call: &Token, most: usize) -> Result<Option<Vec<Vec<Token>>>> {
        let open = self.next()?;
        if !open.is("(") {
            self.pending.push(open);
            return Ok(None);
        }
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0);
        loop {
            let mut token = self.next()?;
            token.marks -= Marks::STARTS_LINE;
            match token.text() {
                _ if token.kind == Kind::End => {
                    return Err(call.error("the arguments of this macro are never closed"));
                }
                ")" if depth == 0 => {
                    arguments.push(current);
                    return Ok(Some(arguments));
                }
                "," if depth == 0 && arguments.len() + 1 < most => {
                    arguments.push(std::mem::take(&mut current))
                }
                text => {
                    depth += i32::from(text == "(") - i32::from(text == ")");
                    current.push(token);
                }
            }
        }
    }

    fn substitute(
        &mut self,
        call: &Token,
        definition: &Definition,
        arguments: &[Vec<Token>],
    ) -> Result<Vec<Token>> {
        let mut expanded: Vec<Option<Vec<Token>>> = vec![None; arguments.len()];
        let selected = definition
            .is_variadic
            .then(|| self.resolve_optional_parts(&definition.body, &arguments[arguments.len() - 1]));
        let mut body = selected.as_deref().unwrap_or(&definition.body);
        let mut out: Vec<Token> = Vec::with_capacity(body.len());
        // Whether `##` came last, and where its left operand starts.
        let (mut pastes, mut operand_start) = (false, 0);
        while let Some(token) = body.split_off_first() {
            let start = out.len();
            if token.is("##") {
                pastes = true;
                continue;
            } else if token.is("#") && definition.parameters.is_some() {
                let parameter = body.split_off_first().filter(|token| token.kind == Kind::Parameter);
                let parameter = parameter.ok_or_else(|| token.error("`#` needs a parameter after it"))?;
                let text =
                    [b"\"", &self.spelled(&arguments[parameter.name.index()], true)[..], b"\""].concat();
                self.macros.spend(text.len() / BYTES_PER_TOKEN, call)?;
                out.push(Token::new(Kind::String, self.names.intern(&text), call.loc));
            } else if token.kind != Kind::Parameter {
                out.push(Token { loc: call.loc, ..*token });
            } else {
                let (index, argument) = (token.name.index(), &arguments[token.name.index()]);
                let is_rest = definition.is_variadic && index + 1 == arguments.len();
                // GNU's `, ## __VA_ARGS__` drops the comma when nothing follows it.
                if pastes && is_rest && out.last().is_some_and(|last| last.is(",")) {
                    out.truncate(start - usize::from(argument.is_empty()));
                    pastes = false;
                }
                if pastes || body.first().is_some_and(|next| next.is("##")) {
                    out.extend_from_slice(argument);
                } else {
                    if expanded[index].is_none() {
                        expanded[index] = Some(self.expanded(argument)?);
                    }
                    out.extend(expanded[index].iter().flatten());
                }
            }
            if let Some(first) = out.get_mut(start) {
                first.marks = first.marks & Marks::INERT | token.marks;
            }
            if !std::mem::take(&mut pastes) {
                operand_start = start;
            } else if operand_start < start && start < out.len() {
                let right = out.remove(start);
                out[start - 1] = self.paste(&out[start - 1], &right)?;
            }
            if out.len() as u64 > MAX_EXPANDED_TOKENS {
                return Err(too_many_tokens(call));
            }
        }
        Ok(out)
    }

    /// The body with each `__VA_OPT__(…)` replaced by its contents, or by the empty arguments.
    fn resolve_optional_parts(&self, body: &[Token], rest: &[Token]) -> Vec<Token> {
        let (mut out, mut depth, mut tokens) = (Vec::with_capacity(body.len()), 0, body.iter());
        while let Some(token) = tokens.next() {
            if depth == 0 && token.kind == Kind::Word && self.names.bytes(token.name) == b"__VA_OPT__" {
                depth = i32::from(tokens.next().is_some());
            } else if depth > 0 {
                depth += i32::from(token.is("(")) - i32::from(token.is(")"));
                out.extend((depth > 0 && !rest.is_empty()).then_some(token));
            } else {
                out.push(*token);
            }
        }
        out
    }

    fn paste(&mut self, left: &Token, right: &Token) -> Result<Token> {
        let (text, mut tokens) =
            ([self.names.spelling(left), self.names.spelling(right)].concat(), Vec::new());
        self.macros.spend(text.len() / BYTES_PER_TOKEN, left)?;
        lex_at(&text, left.loc, &mut self.names, &mut tokens)?;
        match tokens[..] {
            [token] => Ok(Token { marks: left.marks - Marks::INERT, written: left.written, ..token }),
            _ => Err(left.error(format!(
                "pasting gives `{}`, which is not one token",
                String::from_utf8_lossy(&text)
            ))),
        }
    }

    fn replace_computed(&mut self, call: &Token) -> Result<()> {
        let (place, file) = (self.sources.find(call.loc), self.files.last());
        let text = match self.names.bytes(call.name) {
            b"__LINE__" => {
                (self.real_line(call) + file.map_or(0, |file| file.line_shift)).to_string().into_bytes()
            }
            b"__FILE__" => match file.and_then(|file| file.presumed_name.as_ref()) {
                Some(name) => quoted(name),
                None => quoted(place.map_or(&[], |(file, _)| file.name.as_bytes())),
            },
            b"__COUNTER__" => {
                self.macros.counter += 1;
                (self.macros.counter - 1).to_string().into_bytes()
            }
            _ => {
                let operand =
                    self.arguments(call, 1)?.ok_or_else(|| call.error("expected `(` after this"))?.remove(0);
                if self.names.bytes(call.name) == b"_Pragma" {
                    return self.pragma_operator(call, &operand);
                }
                vec![b'0' + u8::from(self.answer(call, &operand))]
            }
        };
        lex_at(&text, call.loc, &mut self.names, &mut self.pending)?;
        self.pending.last_mut().into_iter().for_each(|token| token.marks = call.marks);
        Ok(())
    }

    /// Answers `__has_builtin` and its kin.
    fn answer(&self, call: &Token, operand: &[Token]) -> bool {
        let name = operand.first().map(|token| self.names.show(token.name)).unwrap_or_default();
        match self.names.bytes(call.name) {
            b"__has_builtin" => crate::builtin::is_available(&name, self.settings.target),
            b"__has_attribute" => crate::parse::is_known_attribute(&name),
            b"__has_include" => self
                .find_header(operand)
                .is_some_and(|(name, found)| found.is_some() || super::is_built_in(&name)),
            _ => false,
        }
    }
}
