//! Names, literals and parentheses.

use wavesmith_ir::{Global, Init, Inst, Linkage, Opcode, Space, Symbol, Type};
use wavesmith_support::{Diagnostic, Loc, Result};

use super::place::Part;
use super::scope::{Binding, Key, Storage, Variable};
use super::{At, Expr, Form, Parser, Place};
use crate::literal;
use crate::token::Kind;
use crate::types::{Qualifiers, Scalar, Ty};

const FUNCTION_NAMES: [&str; 3] = ["__func__", "__FUNCTION__", "__PRETTY_FUNCTION__"];

/// A macro can repeat a long string at the cost of one token.
pub(super) const MAX_STRING_BYTES: u64 = 16 << 20;

impl Parser<'_> {
    #[inline]
    pub(super) fn primary(&mut self) -> Result<Expr> {
        if self.peek().is("(") && !self.peek_second().is("{") {
            self.pos += 1;
            let inner = self.nested(Self::expression)?;
            return self.expect(")").map(|()| inner);
        }
        self.atom()
    }

    #[inline(never)]
    fn atom(&mut self) -> Result<Expr> {
        let (at, token) = (self.at(), *self.peek());
        self.locate(at);
        let (ty, bits) = match (token.kind, token.text()) {
            (Kind::Word, "") => return self.named(),
            (Kind::Number, _) => {
                literal::number(self.names.bytes(token.name)).map_err(|message| token.error(message))?
            }
            (Kind::Character, _) => {
                let code = literal::character(self.names.bytes(token.name))
                    .map_err(|message| token.error(message))?;
                (
                    if self.is_hip() && i8::try_from(code).is_ok() { Scalar::Char } else { Scalar::Int },
                    code as u64,
                )
            }
            (Kind::String, _) => return self.string().map(|bytes| self.string_object(bytes, at)),
            (_, truth @ ("true" | "false")) => (Scalar::Bool, (truth == "true").into()),
            (_, "nullptr") => {
                self.pos += 1;
                return Ok(Expr::value(
                    self.types.pointer(Ty::VOID.in_space(Space::FLAT)),
                    at,
                    self.code.constant(Type::ptr(Space::FLAT), 0),
                ));
            }
            (_, "static_cast") => return self.nested(Self::named_cast),
            (_, "(") => return self.nested(|parser| parser.scoped(Self::statement_expression)),
            (_, "[" | "::" | "template" | "operator") if self.is_hip() => return Err(self.beyond_c(at)),
            _ if self.is_hip() && self.at_type() => return self.nested(Self::construction),
            _ => return Err(self.expected("an expression")),
        };
        self.pos += 1;
        let number = Expr::value(ty, at, self.code.constant(ty.ir(), bits));
        let is_narrowed =
            ty == Scalar::Double && self.flags.single_precision_constants && !self.library.is_active();
        if is_narrowed { self.convert(number, Scalar::Float.into()) } else { Ok(number) }
    }

    fn named(&mut self) -> Result<Expr> {
        let at = self.at();
        let binding = self.lookup(at);
        if matches!(binding, Some(Binding::Type(_))) && self.is_hip() && !self.peek_second().is("::") {
            return self.nested(Self::construction);
        }
        self.pos += 1;
        match binding {
            _ if self.peek().is("::") => Err(self.beyond_c(at)),
            Some(Binding::Variable(variable)) => Ok(self.variable_expression(variable, at)),
            Some(Binding::Function(id)) => {
                Ok(Expr { ty: self.functions[id.index()].ty, at, form: Form::Function(id) })
            }
            Some(Binding::Constant(ty, bits)) => Ok(Expr::value(ty, at, self.code.constant(ty.ir(), bits))),
            Some(Binding::Expression(text)) => {
                self.in_library(text, at, Self::assignment).map(|expr| Expr { at, ..expr })
            }
            Some(Binding::Type(_)) => Err(self.error(at, "expected an expression, found a type")),
            None if self.eat("(") => self.nested(|parser| parser.builtin_call(at)),
            None if FUNCTION_NAMES.contains(&&*self.spelling(at)) && self.function.is_open() => {
                let name = self.spelling(self.functions[self.function.id.index()].at);
                Ok(self.string_object(name.into_bytes(), at))
            }
            None => Err(self.undeclared(at, "name")),
        }
    }

    fn variable_expression(&mut self, variable: Variable, at: At) -> Expr {
        let pointer = match variable.storage {
            Storage::Local(pointer) => pointer,
            Storage::Global(id) => {
                self.code.address_of(Symbol::Global(id), Type::ptr(variable.ty.space.unwrap_or_default()))
            }
        };
        let part = variable
            .known
            .map_or(Part::Whole, |bits| Part::Known(self.code.constant(self.types.ir(variable.ty), bits)));
        Expr { ty: variable.ty, at, form: Form::Place(Place { pointer, align: variable.align, part }) }
    }

    /// The error for an unknown name, with the nearest known one if that is near.
    #[cold]
    pub fn undeclared(&self, at: At, what: &str) -> Box<Diagnostic> {
        let name = self.spelling(at);
        if name.starts_with("image") && name.ends_with("_t")
            || matches!(&*name, "sampler_t" | "clk_event_t" | "pipe" | "queue_t")
        {
            return self.error(at, "images, samplers, pipes and queues are not supported").unsupported();
        }
        let error = self.error(at, format!("unknown {what} `{name}`"));
        let own = self.scopes.visible_names().filter(|&name| self.scopes.find(Key::Ordinary(name)).is_some());
        let known =
            own.map(|name| self.names.show(name).into_owned()).chain(self.library_names().map(str::to_owned));
        let scored =
            known.chain(crate::builtin::names()).map(|known| (strsim::osa_distance(&known, &name), known));
        match scored.min().filter(|&(distance, _)| distance > 0 && distance * 3 <= name.len()) {
            Some((_, nearest)) => error.note(Loc::NONE, format!("did you mean `{nearest}`?")),
            None => error,
        }
    }

    /// One or more string literals, joined, without the final zero.
    pub fn string(&mut self) -> Result<Vec<u8>> {
        if self.peek().kind != Kind::String {
            return Err(self.expected("a string"));
        }
        let mut bytes = Vec::new();
        while self.peek().kind == Kind::String {
            let (at, name) = (self.at(), self.take().name);
            if !self.string_bytes.spend(self.names.bytes(name).len() as u64) {
                let message = format!("string literals hold more than {} MiB in all", MAX_STRING_BYTES >> 20);
                return Err(self.error(at, message));
            }
            bytes.extend(literal::unquoted(self.names.bytes(name)));
        }
        Ok(bytes)
    }

    pub fn text(&mut self) -> Result<String> {
        self.string().map(|bytes| String::from_utf8_lossy(&bytes).into_owned())
    }

    fn string_object(&mut self, bytes: Vec<u8>, at: At) -> Expr {
        let character =
            Ty { qualifiers: Qualifiers::CONST, ..Ty::from(Scalar::Char).in_space(Space::CONSTANT) };
        let ty = self.types.array(character, Some(bytes.len() as u32 + 1));
        let id = self.strings.get(&bytes).copied().unwrap_or_else(|| {
            let id = self.add_global(Global {
                name: format!(".str.{}", self.strings.len()),
                loc: self.code.loc,
                linkage: Linkage::Internal,
                space: Space::CONSTANT,
                constant: true,
                size: bytes.len() as u64 + 1,
                align: 1,
                init: Init::Data { bytes: bytes.clone(), addresses: Vec::new() },
                ..Global::default()
            });
            *self.strings.entry(bytes).or_insert(id)
        });
        self.variable_expression(Variable { ty, storage: Storage::Global(id), align: 1, known: None }, at)
    }

    /// The text of an expression that is a string literal.
    pub fn string_of(&self, expr: Expr) -> Result<String> {
        let inst: Option<&Inst> =
            if let Form::Place(place) = expr.form { Some(&self.code.body[place.pointer]) } else { None };
        match inst
            .filter(|inst| inst.op == Opcode::GlobalAddr)
            .map(|inst| &self.module.globals[inst.global().index()])
        {
            Some(Global { name, init: Init::Data { bytes, .. }, .. }) if name.starts_with(".str.") => {
                Ok(String::from_utf8_lossy(bytes).into_owned())
            }
            _ => Err(self.error(expr.at, "expected a string literal")),
        }
    }

    /// `static_cast<T>(x)` and its kin, which all act as a C cast does.
    fn named_cast(&mut self) -> Result<Expr> {
        let at = self.at();
        self.pos += 1;
        self.expect("<")?;
        let ty = self.type_name()?;
        self.expect(">")?;
        self.expect("(")?;
        let operand = self.expression()?;
        self.expect(")")?;
        self.cast(operand, ty, at)
    }

    /// `T(x)` or `T{…}`.
    fn construction(&mut self) -> Result<Expr> {
        let (at, ty) = (self.at(), self.specifiers()?.ty);
        if self.peek().is("{") {
            return self.compound_literal(ty, at);
        }
        self.expect("(")?;
        match self.arguments()?[..] {
            [only] => self.cast(only, ty, at),
            _ if ty.number().is_none() => Err(self.beyond_c(at)),
            ref parts => self.vector_of(ty.plain(), parts, true, at),
        }
    }

    /// GNU's `({ …; value; })`.
    fn statement_expression(&mut self) -> Result<Expr> {
        let mut last = Expr::void(self.at());
        if !self.function.is_open() {
            return Err(self.error(last.at, "statements cannot stand outside a function"));
        }
        self.pos += 2;
        while !self.eat("}") {
            let is_keyword = self.peek().kind == Kind::Word
                && !matches!(self.peek().text(), "" | "sizeof" | "true" | "false" | "static_cast");
            if is_keyword
                || self.at_type()
                || matches!(self.peek().text(), "{" | ";")
                || self.peek_second().is(":")
            {
                last = self.statement().map(|()| Expr::void(last.at))?;
            } else {
                last = self.expression().and_then(|value| self.decayed(value))?;
                self.expect(";")?;
            }
        }
        self.expect(")").map(|()| last)
    }
}
