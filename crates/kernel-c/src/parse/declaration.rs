//! Declarations, at file scope and in blocks.

use wavesmith_support::Result;

use super::attributes::Marks;
use super::declarator::Declarator;
use super::scope::{Binding, Key};
use super::specifiers::StorageClass;
use super::{At, Contraction, Parser};
use crate::token::Kind;
use crate::types::{Shape, Ty};

impl Parser<'_> {
    pub(super) fn external_declaration(&mut self) -> Result<()> {
        match self.peek().text() {
            ";" => self.expect(";"),
            "__contract" => self.contraction_pragma(),
            "asm" => {
                self.pos += 1;
                self.expect("(")?;
                let text = self.string()?;
                // In HIP it is the host's.
                if !self.is_hip() {
                    self.module.module_asm += &(String::from_utf8_lossy(&text) + "\n");
                }
                self.expect(")")
            }
            "extern" if self.peek_second().kind == Kind::String && self.tokens[self.pos + 2].is("{") => {
                let is_c = self.names.bytes(self.peek_second().name) == b"\"C\"";
                let outer = std::mem::replace(&mut self.has_c_linkage, is_c);
                self.pos += 3;
                let result = self.nested(|parser| parser.until_brace(Self::external_declaration));
                self.has_c_linkage = outer;
                result
            }
            _ => self.declaration(),
        }
    }

    /// Parses items up to and including a `}`.
    pub(super) fn until_brace(&mut self, item: fn(&mut Self) -> Result<()>) -> Result<()> {
        while !self.peek().is("}") && !self.is_done() {
            self.recovering(item);
        }
        self.expect("}")
    }

    pub(super) fn contraction_pragma(&mut self) -> Result<()> {
        self.pos += 1;
        self.expect("(")?;
        self.contraction = match self.count()? {
            0 => Contraction::Never,
            1 => Contraction::WithinExpression,
            _ => Contraction::Anywhere,
        };
        self.expect(")")
    }

    pub(super) fn declaration(&mut self) -> Result<()> {
        if self.eat("static_assert") {
            return self.static_assertion();
        }
        if self.eat("using") {
            let at = self.at();
            if self.identifier().is_err() || !self.eat("=") {
                return Err(self.beyond_c(at));
            }
            let ty = self.type_name()?;
            return self.define_type(at, ty).and_then(|()| self.expect(";"));
        }
        let specifiers = self.specifiers()?;
        let mut goes_on = !self.peek().is(";");
        while goes_on {
            let declarator = self.declarator(&specifiers)?;
            let at = declarator.name.ok_or_else(|| self.expected("a name"))?;
            if specifiers.class == StorageClass::Typedef {
                self.typedef(at, &declarator)?;
            } else if let Shape::Function(_) = declarator.ty.shape {
                let marks = declarator.attributes.marks;
                let is_host = self.is_hip()
                    && !marks.intersects(Marks::DEVICE | Marks::KERNEL)
                    && !specifiers.is_constexpr;
                let function = self.declare_function(at, &specifiers, &declarator, is_host)?;
                if self.peek().is("{") && !self.function.is_open() {
                    return self.define_function(function, at, &declarator.parameters);
                }
            } else {
                self.variable(at, &specifiers, &declarator)?;
            }
            goes_on = self.eat(",");
        }
        self.expect(";")
    }

    fn typedef(&mut self, at: At, declarator: &Declarator) -> Result<()> {
        let mut ty = declarator.ty;
        if let Some(log) = declarator.attributes.align.checked_ilog2() {
            ty.realigned = log as u8 + 1;
        }
        // C++ mangles an unnamed struct by its first `typedef`.
        if let Shape::Record(id) = ty.shape
            && self.types.records[id as usize].name.is_empty()
        {
            self.types.records[id as usize].name = self.spelling(at);
        }
        self.define_type(at, ty)
    }

    fn define_type(&mut self, at: At, ty: Ty) -> Result<()> {
        match self.scopes.find_here(Key::Ordinary(self.tokens[at as usize].name)) {
            Some((Binding::Type(earlier), _)) if earlier == ty => Ok(()),
            _ => self.declare(at, Binding::Type(ty)),
        }
    }

    fn static_assertion(&mut self) -> Result<()> {
        self.expect("(")?;
        let (at, holds) = (self.at(), self.integer_constant()?.1 != 0);
        let reason = if self.eat(",") {
            format!(": {}", String::from_utf8_lossy(&self.string()?))
        } else {
            String::new()
        };
        self.expect(")")?;
        if holds { self.expect(";") } else { Err(self.error(at, format!("this assertion fails{reason}"))) }
    }
}
