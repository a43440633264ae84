//! Defining macros. Headers define far more than a program uses, so a body stays text until it is first expanded.

use std::rc::Rc;

use rustc_hash::FxHashMap;
use wavesmith_support::{Loc, Result};

use super::state::{Computed, Definition, Macro, Meaning, Preprocessor};
use crate::flags::Severity;
use crate::lexer::{Cursor, Lexer, lex_at};
use crate::names::MacroId;
use crate::token::{Kind, Marks, Name, Token};

fn computed(name: &[u8]) -> Option<Computed> {
    Some(match name {
        b"__LINE__" => Computed::Line,
        b"__FILE__" => Computed::File,
        b"__FILE_NAME__" => Computed::FileName,
        b"__INCLUDE_LEVEL__" => Computed::IncludeLevel,
        b"__COUNTER__" => Computed::Counter,
        b"_Pragma" => Computed::Pragma,
        b"defined" => Computed::Defined,
        b"__has_include" => Computed::HasInclude,
        b"__has_include_next" => Computed::HasIncludeNext,
        b"__has_builtin" | b"__has_constexpr_builtin" => Computed::HasBuiltin,
        b"__has_attribute" => Computed::HasAttribute,
        b"__has_cpp_attribute" => Computed::HasCxxAttribute,
        b"__has_feature" | b"__has_extension" => Computed::HasFeature,
        b"__has_c_attribute" | b"__has_declspec_attribute" | b"__has_warning" | b"__building_module" => {
            Computed::HasOther
        }
        b"__is_identifier" => Computed::IsIdentifier,
        _ => return None,
    })
}

impl Preprocessor<'_, '_> {
    /// The macro that a word names, or [`MacroId::NONE`].
    #[inline]
    pub(super) fn macro_id(&mut self, name: Name) -> Result<MacroId> {
        match self.names().entry(name).macro_id {
            MacroId::UNASKED => self.predefine(name),
            known => Ok(known),
        }
    }

    pub(super) fn is_defined(&mut self, name: Name) -> bool {
        let found = self.macro_id(name).ok().and_then(|id| self.macros.get(id.index()));
        found.is_some_and(|found| !matches!(found.meaning, Meaning::Computed(Computed::Defined)))
    }

    #[inline(never)]
    fn predefine(&mut self, name: Name) -> Result<MacroId> {
        let spelling = self.names().bytes(name);
        let meaning = if let Some(computed) = computed(spelling) {
            Meaning::Computed(computed)
        } else if let Some(text) = self.input.built_ins.predefined(spelling) {
            let mut line = self.new_list();
            lex_at(text.as_bytes(), Loc::NONE, self.language, &mut self.unit.names, &mut line);
            let definition = self.parse_definition(&line)?;
            self.recycle(line);
            Meaning::Read(Rc::new(definition))
        } else {
            self.undefine(name);
            return Ok(MacroId::NONE);
        };
        Ok(self.add_macro(name, Macro { meaning, loc: Loc::NONE, is_built_in: true, is_busy: false }))
    }

    fn add_macro(&mut self, name: Name, new: Macro) -> MacroId {
        let id = MacroId::new(self.macros.len());
        self.macros.push(new);
        self.unit.names.set_macro(name, id);
        id
    }

    pub(super) fn undefine(&mut self, name: Name) {
        self.unit.names.set_macro(name, MacroId::NONE);
    }

    pub(super) fn define(&mut self, directive: &Token) -> Result<()> {
        let word = self.next_in_line();
        let name = self.macro_name(directive, word.as_ref())?;
        let word = word.unwrap_or(*directive);
        if self.names().bytes(name) == b"defined" {
            return Err(word.error("`defined` cannot be the name of a macro"));
        }
        self.skip_line();
        let old = self.names().entry(name).macro_id;
        let is_built_in = self.file().is_built_in;
        let new = self
            .add_macro(name, Macro { meaning: Meaning::Unread, loc: word.loc, is_built_in, is_busy: false });
        if self.open_files.len() == 1 || self.input.flags.check_all {
            self.meaning(new)?;
        }
        let replaces_users = self.macros.get(old.index()).is_some_and(|old| !old.is_built_in);
        if replaces_users && !is_built_in && !self.are_alike(old, new)? {
            let message = format!("the macro `{}` is defined again", self.names().show(name));
            let diagnostic = *word.error(message).note(self.macros[old.index()].loc, "it was defined here");
            self.input.flags.warn(self.report, "macro-redefined", Severity::Warning, diagnostic);
        }
        Ok(())
    }

    fn are_alike(&mut self, old: MacroId, new: MacroId) -> Result<bool> {
        if self.macros[old.index()].loc == self.macros[new.index()].loc {
            return Ok(true);
        }
        let (Meaning::Read(old), Meaning::Read(new)) = (self.meaning(old)?, self.meaning(new)?) else {
            return Ok(false);
        };
        let key = |token: &Token| match token.kind {
            Kind::Parameter => (token.name, &[][..]),
            _ => (Name::NONE, self.names().spelling(token)),
        };
        Ok(old.parameters == new.parameters && old.body.iter().map(key).eq(new.body.iter().map(key)))
    }

    /// Never [`Meaning::Unread`].
    #[inline]
    pub(super) fn meaning(&mut self, id: MacroId) -> Result<Meaning> {
        if matches!(self.macros[id.index()].meaning, Meaning::Unread) {
            self.read_definition(id)?;
        }
        Ok(self.macros[id.index()].meaning.clone())
    }

    #[inline(never)]
    fn read_definition(&mut self, id: MacroId) -> Result<()> {
        let mut line = self.new_list();
        let (file, offset) = self.sources.find(self.macros[id.index()].loc).expect("a macro is in a file");
        let cursor = Cursor { offset, marks: Marks::empty() };
        let mut lexer = Lexer { text: &file.bytes, base: file.base, language: self.language, cursor };
        line.extend(std::iter::from_fn(|| lexer.next_in_line(&mut self.unit.names)).skip(1));
        self.macros[id.index()].meaning = Meaning::Read(Rc::new(self.parse_definition(&line)?));
        self.recycle(line);
        Ok(())
    }

    /// Parses what follows the name of a macro.
    fn parse_definition(&mut self, line: &[Token]) -> Result<Definition> {
        let mut definition = Definition {
            parameters: None,
            is_variadic: false,
            has_va_opt: false,
            pastes: false,
            body: Vec::new(),
        };
        let mut body = line;
        let mut parameters = FxHashMap::default();
        if let [open @ Token { kind: Kind::OpenParen, .. }, ..] = line
            && !open.marks.contains(Marks::AFTER_SPACE)
        {
            let close = line.iter().position(|token| token.kind == Kind::CloseParen);
            let close = close.ok_or_else(|| open.error("this `(` is never closed"))?;
            for parameter in line[1..close].split(|token| token.kind == Kind::Comma).filter(|_| close > 1) {
                let at = parameter.first().unwrap_or(&line[close]);
                let name = match parameter {
                    _ if definition.is_variadic => return Err(at.error("no parameter can follow `...`")),
                    [Token { kind: Kind::Ellipsis, .. }] => self.unit.names.intern(b"__VA_ARGS__"),
                    [word] | [word, Token { kind: Kind::Ellipsis, .. }] if word.kind.is_word() => word.name,
                    _ => return Err(at.error("expected the name of a parameter")),
                };
                if parameters.insert(name, Name::new(parameters.len())).is_some() {
                    return Err(at.error("the macro has two parameters of this name"));
                }
                definition.is_variadic = parameter[parameter.len() - 1].kind == Kind::Ellipsis;
            }
            definition.parameters = Some(parameters.len());
            body = &line[close + 1..];
        }
        if let Some(end) = body.first().into_iter().chain(body.last()).find(|end| end.kind == Kind::HashHash)
        {
            return Err(end.error("`##` needs a token on each side"));
        }
        let numbered = |token: &Token| match parameters.get(&token.name) {
            Some(&number) => Token { kind: Kind::Parameter, name: number, ..*token },
            None => *token,
        };
        definition.body = body.iter().map(numbered).collect();
        definition.pastes = body.iter().any(|token| token.kind == Kind::HashHash);
        definition.has_va_opt = definition.is_variadic && body.iter().any(|token| self.is_va_opt(token));
        Ok(definition)
    }

    pub(super) fn is_va_opt(&self, token: &Token) -> bool {
        token.kind == Kind::Identifier && self.names().bytes(token.name) == b"__VA_OPT__"
    }
}
