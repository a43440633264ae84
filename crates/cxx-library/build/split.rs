//! Splits a preprocessed header into its declarations, and finds the names that each declares.
//!
//! This knows no types, so it relies on the headers' layout in one way: a `<` that opens template arguments
//! follows its name without a space, and one that compares has a space before it.

use std::collections::HashSet;

use wavesmith_cxx_lex::{Kind, Marks, Token, Unit};
use wavesmith_support::Result;

pub struct Declaration {
    pub namespace: String,
    pub names: Vec<String>,
    pub text: String,
}

/// An open `namespace` or `extern "C"`.
struct Scope {
    /// The place of its `}`.
    end: usize,
    namespace: String,
    has_c_linkage: bool,
}

/// The parts of `a::b<T>::c`.
type Path = Vec<String>;

struct Splitter<'a> {
    unit: &'a Unit,
    at: usize,
    namespaces: HashSet<String>,
    declarations: Vec<Declaration>,
}

pub fn declarations(unit: &Unit) -> Result<Vec<Declaration>> {
    let mut splitter = Splitter { unit, at: 0, namespaces: HashSet::new(), declarations: Vec::new() };
    let mut scopes =
        vec![Scope { end: unit.tokens.len() - 1, namespace: String::new(), has_c_linkage: false }];
    while let Some(scope) = scopes.last() {
        if splitter.at == scope.end {
            splitter.at += 1;
            scopes.pop();
        } else if let Some(inner) = splitter.scope(scope)? {
            scopes.push(inner);
        } else if !splitter.eat(Kind::Semicolon) {
            splitter.declaration(scope)?;
        }
    }
    Ok(splitter.declarations)
}

fn qualified(namespace: &str, name: &str) -> String {
    if namespace.is_empty() { name.into() } else { format!("{namespace}::{name}") }
}

impl Splitter<'_> {
    fn token(&self, ahead: usize) -> &Token {
        &self.unit.tokens[(self.at + ahead).min(self.unit.tokens.len() - 1)]
    }

    fn peek(&self) -> Kind {
        self.token(0).kind
    }

    fn spelling(&self, token: &Token) -> String {
        String::from_utf8_lossy(self.unit.names.spelling(token)).into_owned()
    }

    /// Passes over one token, or over brackets and their contents.
    fn skip(&mut self) {
        self.at = if self.peek().opens() { self.token(0).partner().index() + 1 } else { self.at + 1 };
    }

    fn eat(&mut self, kind: Kind) -> bool {
        let matches = self.peek() == kind;
        if matches {
            self.skip();
        }
        matches
    }

    fn take(&mut self) -> String {
        self.at += 1;
        self.spelling(&self.unit.tokens[self.at - 1])
    }

    fn check_not_ended(&self) -> Result<()> {
        match self.peek() {
            Kind::End | Kind::CloseBrace => {
                Err(self.unit.names.expected("the end of a declaration", self.token(0)))
            }
            _ => Ok(()),
        }
    }

    /// Enters a `namespace` or an `extern "C"` block, if one starts here.
    fn scope(&mut self, outer: &Scope) -> Result<Option<Scope>> {
        let mut inner =
            Scope { end: 0, namespace: outer.namespace.clone(), has_c_linkage: outer.has_c_linkage };
        match [0, 1, 2].map(|ahead| self.token(ahead).kind) {
            [Kind::Extern, Kind::String, Kind::OpenBrace] => {
                self.at += 1;
                inner.has_c_linkage = self.take() == "\"C\"";
            }
            [Kind::Namespace, Kind::Identifier, Kind::OpenBrace | Kind::Scope] => {
                while self.eat(Kind::Namespace) || self.eat(Kind::Scope) {
                    let name = self.take();
                    let path = qualified(&inner.namespace, &name);
                    let namespace = std::mem::replace(&mut inner.namespace, path.clone());
                    if self.namespaces.insert(path) {
                        let text = format!("namespace {name} {{}}");
                        self.declarations.push(Declaration { namespace, names: vec![name], text });
                    }
                }
            }
            [Kind::Namespace, Kind::OpenBrace, _] | [Kind::Inline | Kind::Using, Kind::Namespace, _] => {
                return Err(self
                    .token(0)
                    .error("the index cannot follow names from one namespace into another"));
            }
            _ => return Ok(None),
        }
        inner.end = self.token(0).partner().index();
        self.at += 1;
        Ok(Some(inner))
    }

    fn declaration(&mut self, scope: &Scope) -> Result<()> {
        let start = self.at;
        let paths = self.declared_paths()?;
        let mut namespace = scope.namespace.clone();
        let mut names = Vec::new();
        for path in &paths {
            // In `std::hash<T>::get`, the name is the first that is no namespace.
            let mut rest = path.as_slice();
            while let [first, _, ..] = rest
                && self.namespaces.contains(&qualified(&namespace, first))
            {
                namespace = qualified(&namespace, first);
                rest = &rest[1..];
            }
            names.extend(rest.first().cloned());
        }
        if names.is_empty() {
            return Err(self.unit.tokens[start].error("this declares no name, so it can never be found"));
        }
        let linkage = if scope.has_c_linkage { "extern \"C\" " } else { "" };
        let text = format!("{linkage}{}", self.text(&self.unit.tokens[start..self.at]));
        self.declarations.push(Declaration { namespace, names, text });
        Ok(())
    }

    fn text(&self, tokens: &[Token]) -> String {
        use Kind::*;
        let stands_alone = |token: &Token| {
            token.kind.opens()
                || matches!(token.kind, CloseParen | CloseBracket | CloseBrace | Comma | Semicolon)
        };
        let mut text = self.spelling(&tokens[0]);
        for pair in tokens.windows(2) {
            text.extend((!pair.iter().any(stands_alone)).then_some(' '));
            text += &self.spelling(&pair[1]);
        }
        text
    }

    fn opens_angles(&self) -> bool {
        let previous = self.unit.tokens[self.at - 1].kind;
        let is_attached = previous.is_word() && !self.token(0).marks.contains(Marks::AFTER_SPACE);
        self.peek() == Kind::Less && (previous == Kind::Template || is_attached)
    }

    /// Passes over template parameters or arguments, if they start here.
    fn skip_angles(&mut self) -> Result<()> {
        let mut depth = 0;
        while depth > 0 || self.opens_angles() {
            self.check_not_ended()?;
            depth += match self.peek() {
                Kind::Less => i32::from(self.opens_angles()),
                Kind::Greater => -1,
                Kind::ShiftRight => -2,
                _ => 0,
            };
            self.skip();
        }
        Ok(())
    }

    fn operator_name(&mut self) -> String {
        let mut name = self.take();
        if self.peek().is_word() {
            name.push(' ');
        }
        // The first `(` may be that of `operator()`.
        name += &self.take();
        while !matches!(self.peek(), Kind::OpenParen | Kind::Less | Kind::Semicolon | Kind::End) {
            name += &self.take();
        }
        name
    }

    /// Reads a name that may be qualified.
    fn path(&mut self) -> Result<Path> {
        let mut path = Path::new();
        self.eat(Kind::Scope);
        loop {
            self.eat(Kind::Template);
            self.eat(Kind::Tilde);
            match self.peek() {
                Kind::Operator => path.push(self.operator_name()),
                Kind::Identifier => path.push(self.take()),
                _ => return Ok(path),
            }
            self.skip_angles()?;
            if !self.eat(Kind::Scope) {
                return Ok(path);
            }
        }
    }

    fn skip_attributes(&mut self) {
        loop {
            match [self.peek(), self.token(1).kind] {
                [Kind::Attribute | Kind::Alignas, _] => self.at += 1,
                [Kind::OpenBracket, Kind::OpenBracket] => {}
                _ => return,
            }
            self.skip();
        }
    }

    fn skip_template_heads(&mut self) -> Result<()> {
        while self.eat(Kind::Template) {
            self.skip_angles()?;
            while self.eat(Kind::Requires) || self.eat(Kind::AmpAmp) || self.eat(Kind::PipePipe) {
                if self.eat(Kind::Requires) {
                    self.eat(Kind::OpenParen);
                } else {
                    self.path()?;
                }
                // The operand itself, that of a trait, or the body of a requires-expression.
                let _ = self.eat(Kind::OpenParen) || self.eat(Kind::OpenBrace);
            }
        }
        Ok(())
    }

    /// Reads a class or an enumeration among the specifiers, and notes what it declares.
    fn tagged_type(&mut self, paths: &mut Vec<Path>) -> Result<()> {
        let is_enum = self.peek() == Kind::Enum;
        self.skip();
        let is_scoped = self.eat(Kind::Class) || self.eat(Kind::Struct);
        self.skip_attributes();
        let path = self.path()?;
        if self.spelling(self.token(0)) == "final" {
            self.skip();
        }
        if !matches!(self.peek(), Kind::OpenBrace | Kind::Colon | Kind::Semicolon) {
            return Ok(());
        }
        paths.push(path);
        while !matches!(self.peek(), Kind::OpenBrace | Kind::Semicolon) {
            self.check_not_ended()?;
            self.skip();
            self.skip_angles()?;
        }
        if !is_enum || is_scoped || self.peek() == Kind::Semicolon {
            self.eat(Kind::OpenBrace);
            return Ok(());
        }
        self.at += 1;
        while !self.eat(Kind::CloseBrace) {
            paths.push(self.path()?);
            while self.peek() != Kind::CloseBrace && !self.eat(Kind::Comma) {
                self.skip();
                self.skip_angles()?;
            }
        }
        Ok(())
    }

    /// Reads one declaration to its end.
    fn declared_paths(&mut self) -> Result<Vec<Path>> {
        self.skip_template_heads()?;
        let mut paths = Vec::new();
        if self.eat(Kind::Using) {
            paths.push(self.path()?.pop().into_iter().collect());
            self.finish_declarator(false)?;
            return Ok(paths);
        }
        loop {
            let declarator = self.declarator_name(&mut paths)?;
            paths.push(declarator);
            if !self.finish_declarator(self.peek() == Kind::OpenParen)? {
                return Ok(paths);
            }
        }
    }

    /// Reads specifiers and a declarator up to its name, which is the last before any suffix.
    fn declarator_name(&mut self, paths: &mut Vec<Path>) -> Result<Path> {
        let mut last = Path::new();
        loop {
            self.check_not_ended()?;
            self.skip_attributes();
            match self.peek() {
                Kind::Struct | Kind::Class | Kind::Union | Kind::Enum => self.tagged_type(paths)?,
                Kind::Identifier | Kind::Scope | Kind::Operator => last = self.path()?,
                Kind::Decltype | Kind::Typeof | Kind::Atomic | Kind::Asm => {
                    self.skip();
                    self.skip();
                }
                // As in `void (*name)(int)`.
                Kind::OpenParen if matches!(self.token(1).kind, Kind::Star | Kind::Amp) => {
                    let close = self.token(0).partner().index();
                    self.at += 2;
                    let name = self.path()?;
                    self.at = close + 1;
                    return Ok(name);
                }
                Kind::OpenParen if self.has_trait_operands(&last) => self.skip(),
                Kind::OpenParen | Kind::OpenBracket | Kind::OpenBrace => return Ok(last),
                Kind::Assign | Kind::Comma | Kind::Semicolon => return Ok(last),
                _ => self.skip(),
            }
        }
    }

    /// Whether these parentheses are those of a type such as `__remove_cv(T)`, so that a declarator follows.
    fn has_trait_operands(&self, name: &Path) -> bool {
        let next = self.unit.tokens[self.token(0).partner().index() + 1].kind;
        matches!(&name[..], [only] if only.starts_with("__"))
            && matches!(next, Kind::Identifier | Kind::Operator | Kind::Star | Kind::Amp | Kind::AmpAmp)
    }

    /// Passes over the rest of a declarator, and says whether another follows.
    fn finish_declarator(&mut self, mut may_have_body: bool) -> Result<bool> {
        use Kind::*;
        let mut has_member_initialisers = false;
        loop {
            self.check_not_ended()?;
            let kind = self.peek();
            self.skip();
            self.skip_angles()?;
            match kind {
                Semicolon => return Ok(false),
                Comma if !has_member_initialisers => return Ok(true),
                Assign => may_have_body = false,
                Colon => has_member_initialisers = may_have_body,
                // Other braces are those of a member's initialiser or of a requires-expression.
                OpenBrace
                    if may_have_body
                        && !matches!(
                            self.peek(),
                            OpenBrace | Comma | Semicolon | AmpAmp | PipePipe | Assign | Ellipsis
                        ) =>
                {
                    return Ok(false);
                }
                _ => {}
            }
        }
    }
}
