//! The macros whose values the preprocessor works out: `__LINE__`, `__has_include` and their kin.

use wavesmith_support::Result;

use super::state::{Computed, Preprocessor};
use crate::literal::quoted;
use crate::token::{Kind, Token};

/// The value that the standard gives `__has_cpp_attribute` for one of its own attributes.
fn standard_attribute(name: &str) -> Option<usize> {
    Some(match name {
        "noreturn" => 200809,
        "deprecated" => 201309,
        "fallthrough" | "maybe_unused" => 201603,
        "likely" | "unlikely" | "no_unique_address" => 201803,
        "nodiscard" => 201907,
        _ => return None,
    })
}

impl Preprocessor<'_, '_> {
    /// Pushes back the value of a computed macro, unless it is a plain word here.
    pub(super) fn replace_computed(&mut self, call: &Token, computed: Computed) -> Result<bool> {
        let number = match computed {
            Computed::Defined if !self.is_in_condition => return Ok(false),
            // In an argument, it waits until its place in the output is known.
            Computed::Pragma if self.depth > 0 => return Ok(false),
            Computed::Pragma => {
                let operand = self.operand(call)?;
                return self.pragma_operator(call, &operand).map(|()| true);
            }
            Computed::File | Computed::FileName => {
                let real = self.sources.find(call.loc).map_or(&[][..], |(file, _)| file.name.as_bytes());
                let mut name = self.open_file().presumed_name.as_deref().unwrap_or(real);
                if computed == Computed::FileName {
                    name = name.rsplit(|&byte| byte == b'/').next().unwrap_or(name);
                }
                self.push_literal(Kind::String, &quoted(name), call);
                return Ok(true);
            }
            Computed::Line => {
                let real = self.lines.line(call.loc, self.sources);
                real.saturating_add_signed(self.open_file().line_shift as isize)
            }
            Computed::IncludeLevel => self.open_files.len() - 1,
            Computed::Counter => {
                self.counter += 1;
                self.counter as usize - 1
            }
            Computed::Defined => self.defined(call)?.into(),
            question => {
                let operand = self.operand(call)?;
                self.answer(question, call, &operand)?
            }
        };
        self.push_literal(Kind::Number, number.to_string().as_bytes(), call);
        Ok(true)
    }

    fn push_literal(&mut self, kind: Kind, text: &[u8], call: &Token) {
        let name = self.unit.names.intern(text);
        self.pending.push(Token { marks: call.marks, ..Token::new(kind, name, call.loc) });
    }

    fn operand(&mut self, call: &Token) -> Result<Vec<Token>> {
        Ok(self.arguments(call, 1)?.ok_or_else(|| call.error("expected `(` after this"))?.tokens)
    }

    fn defined(&mut self, operator: &Token) -> Result<bool> {
        let first = self.next()?;
        let has_parentheses = first.kind == Kind::OpenParen;
        let name = if has_parentheses { self.next()? } else { first };
        if !name.kind.is_word() || (has_parentheses && self.next()?.kind != Kind::CloseParen) {
            return Err(operator.error("`defined` needs the name of a macro"));
        }
        Ok(self.is_defined(name.name))
    }

    fn answer(&mut self, question: Computed, call: &Token, operand: &[Token]) -> Result<usize> {
        if matches!(question, Computed::HasInclude | Computed::HasIncludeNext) {
            let header = self.header_name(call, operand)?;
            return Ok(self
                .find_header(&header, question == Computed::HasIncludeNext, call)?
                .is_some()
                .into());
        }
        // An attribute's namespace comes first, and makes no difference.
        let word = operand.last().ok_or_else(|| call.error("expected a name in the parentheses"))?;
        let name = self.names().show(word.name);
        let bare = name.strip_prefix("__").and_then(|name| name.strip_suffix("__")).unwrap_or(&name);
        let built_ins = self.input.built_ins;
        Ok(match question {
            Computed::HasBuiltin => built_ins.has_builtin(&name).into(),
            Computed::HasCxxAttribute if operand.len() == 1 => standard_attribute(bare).unwrap_or(0),
            Computed::HasAttribute | Computed::HasCxxAttribute => built_ins.has_attribute(bare).into(),
            Computed::HasFeature => self.has_feature(bare).into(),
            Computed::IsIdentifier => (word.kind == Kind::Identifier && !built_ins.has_builtin(&name)).into(),
            _ => 0,
        })
    }

    /// clang names the features of C++ `cxx_…`, and those of C `c_…`.
    fn has_feature(&self, name: &str) -> bool {
        let is_hip = self.input.flags.is_hip();
        match name {
            "cxx_exceptions" | "cxx_rtti" | "cxx_runtime_arrays" => false,
            "c_alignas" | "c_alignof" | "c_static_assert" | "attribute_ext_vector_type" => true,
            _ if name.starts_with("is_") || name.starts_with("has_") => {
                is_hip && self.input.built_ins.has_builtin(&format!("__{name}"))
            }
            _ => is_hip && name.starts_with("cxx_"),
        }
    }
}
