//! The parser, which checks types and emits `ir` as it reads.
//!
//! Variables live in allocas. An error abandons the statement or declaration that it is in, and
//! parsing goes on with the next; the module is then of no use.

mod access;
mod asm;
mod attributes;
mod call;
mod conditional;
mod convert;
mod declaration;
mod declarator;
mod device;
mod expression;
mod function;
mod initializer;
mod kernel;
mod library;
mod operators;
mod place;
mod primary;
mod record;
mod scope;
mod specifiers;
mod statement;
mod variable;

use rustc_hash::FxHashMap;
use wavesmith_ir::{Flags as FloatFlags, FunctionId, GlobalId, Module, Space, Value};
use wavesmith_support::{Budget, Diagnostic, MAX_OBJECT_BYTES, Result};

pub use attributes::is_known_attribute;
pub use device::{device_library, is_device_function};
pub use operators::precedence;
pub use place::Place;

use crate::emit::Emitter;
use crate::flags::{Flags, Severity};
use crate::preprocess::Unit;
use crate::token::{Kind, Marks, Name, Names, Token};
use crate::types::{Ty, Types};
use crate::{Dialect, MAX_ERRORS, Report, Settings};

/// As in clang, whose limit for brackets is the same.
const MAX_DEPTH: u32 = 256;
/// An unoptimised build has frames several times as large, and must fit a thread of 1 MiB too.
const MAX_STACK_BYTES: usize = 768 << 10;
/// Up to this depth, neither limit is near.
const SHALLOW: u32 = 32;
const MAX_LOST_NAMES: usize = 100;

/// The position of a token.
pub type At = u32;

#[derive(Clone, Copy)]
pub struct Expr {
    pub ty: Ty,
    pub at: At,
    pub form: Form,
}

#[derive(Clone, Copy)]
pub enum Form {
    /// None for `void`.
    Value(Value),
    /// An object. Every struct is one, even where C would call it a value.
    Place(Place),
    /// The last of the functions that have this name.
    Function(FunctionId),
}

/// When a multiplication and an addition may be fused.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Contraction {
    Never,
    WithinExpression,
    Anywhere,
}

pub struct Parser<'a> {
    pub settings: &'a Settings<'a>,
    pub flags: Flags,
    report: &'a mut Report,
    /// The unit's tokens, followed by those of the library's texts.
    tokens: Vec<Token>,
    pos: usize,
    depth: u32,
    stack_start: usize,
    data_bytes: Budget<MAX_OBJECT_BYTES>,
    string_bytes: Budget<{ primary::MAX_STRING_BYTES }>,
    pub names: Names,
    pub types: Types,
    pub module: Module,
    /// What C knows of each of the module's functions and variables.
    functions: Vec<function::FunctionInfo>,
    symbols: FxHashMap<String, wavesmith_ir::Symbol>,
    strings: FxHashMap<Vec<u8>, GlobalId>,
    scopes: scope::Scopes,
    library: library::Library,
    /// At file scope, a scratch body in which constants are folded.
    pub code: Emitter,
    function: function::FunctionState,
    contraction: Contraction,
    /// Whether `extern "C" {` is open.
    has_c_linkage: bool,
    /// The names, in quotes, that a declaration with an error may have meant to declare.
    lost_names: Vec<String>,
}

fn stack_position() -> usize {
    let local = 0u8;
    (&raw const local).addr()
}

/// Drops `using namespace std`, and marks each name after `std::` as one that only the library can give.
fn drop_standard_namespace(Unit { tokens, names, .. }: &mut Unit) {
    let Some(first) = tokens.iter().position(|token| token.is("::") || token.is("namespace")) else { return };
    let is_std = |token: &Token| token.is_identifier() && names.bytes(token.name) == b"std";
    for mut token in tokens.split_off(first) {
        match &tokens[..] {
            [.., using, space] if using.is("using") && space.is("namespace") && is_std(&token) => {
                tokens.truncate(tokens.len() - 2);
                continue;
            }
            [.., space, colons] if colons.is("::") && is_std(space) => {
                tokens.truncate(tokens.len() - 2);
                token.marks |= Marks::STANDARD;
            }
            _ => {}
        }
        tokens.push(token);
    }
}

pub fn run(mut unit: Unit, settings: &Settings, report: &mut Report) -> Module {
    if settings.dialect == Dialect::Hip {
        drop_standard_namespace(&mut unit);
    }
    let mut parser = Parser::new(unit, settings, report);
    while !parser.is_done() {
        parser.recovering(Parser::external_declaration);
    }
    parser.add_kernels();
    wavesmith_ir_build::expand::wave::define_reductions(&mut parser.module);
    parser.module
}

impl Expr {
    pub fn value(ty: impl Into<Ty>, at: At, value: Value) -> Self {
        Self { ty: ty.into(), at, form: Form::Value(value) }
    }

    pub fn void(at: At) -> Self {
        Self::value(Ty::VOID, at, Value::NONE)
    }
}

impl<'a> Parser<'a> {
    fn new(unit: Unit, settings: &'a Settings<'a>, report: &'a mut Report) -> Self {
        let is_hip = settings.dialect == Dialect::Hip;
        Self {
            settings,
            flags: unit.flags,
            report,
            tokens: unit.tokens,
            pos: 0,
            depth: 0,
            stack_start: stack_position(),
            data_bytes: Budget::default(),
            string_bytes: Budget::default(),
            names: unit.names,
            types: Types::default(),
            module: Module::default(),
            functions: Vec::new(),
            symbols: FxHashMap::default(),
            strings: FxHashMap::default(),
            scopes: scope::Scopes::default(),
            library: library::Library::default(),
            code: Emitter::default(),
            function: function::FunctionState::default(),
            contraction: if is_hip { Contraction::Anywhere } else { Contraction::WithinExpression },
            has_c_linkage: false,
            lost_names: Vec::new(),
        }
    }

    pub fn is_hip(&self) -> bool {
        self.settings.dialect == Dialect::Hip
    }

    /// Where a pointer points if its type does not say.
    fn default_space(&self) -> Space {
        let has_generic = self.is_hip() || self.library.is_active() || self.flags.opencl_version >= Some(200);
        if has_generic { Space::FLAT } else { Space::PRIVATE }
    }

    pub fn float_flags(&self) -> FloatFlags {
        match self.contraction {
            _ if self.library.is_active() => FloatFlags::empty(),
            Contraction::Anywhere => self.flags.float | FloatFlags::CONTRACT,
            Contraction::WithinExpression => self.flags.float,
            Contraction::Never => self.flags.float - FloatFlags::CONTRACT,
        }
    }

    #[inline]
    pub fn at(&self) -> At {
        self.pos as At
    }

    #[inline]
    pub fn peek(&self) -> &Token {
        &self.tokens[self.pos]
    }

    /// The token after the next.
    fn peek_second(&self) -> &Token {
        &self.tokens[self.pos + usize::from(self.peek().kind != Kind::End)]
    }

    fn is_done(&self) -> bool {
        self.peek().kind == Kind::End || self.report.errors.len() >= MAX_ERRORS
    }

    /// Takes the next token; the end stays.
    #[inline]
    pub fn take(&mut self) -> Token {
        let token = *self.peek();
        self.pos += usize::from(token.kind != Kind::End);
        token
    }

    #[inline(always)]
    pub fn eat(&mut self, text: &str) -> bool {
        let found = self.peek().is(text);
        self.pos += usize::from(found);
        found
    }

    #[inline(always)]
    pub fn expect(&mut self, text: &str) -> Result<()> {
        if self.eat(text) { Ok(()) } else { Err(self.missing(text)) }
    }

    #[cold]
    fn missing(&self, text: &str) -> Box<Diagnostic> {
        let mut error = self.expected(&format!("`{text}`"));
        // A forgotten `;` belongs on the line before.
        if let Some(last) =
            self.tokens[..self.pos].last().filter(|last| text == ";" && last.loc == last.written)
        {
            error.loc.0 = last.loc.0 + self.names.spelling(last).len() as u32;
        }
        error
    }

    #[cold]
    pub fn expected(&self, what: &str) -> Box<Diagnostic> {
        self.names.expected(what, self.peek())
    }

    fn identifier(&mut self) -> Result<Name> {
        if self.peek().is_identifier() { Ok(self.take().name) } else { Err(self.expected("a name")) }
    }

    /// The spelling of the token at `at`.
    pub fn spelling(&self, at: At) -> String {
        String::from_utf8_lossy(self.names.spelling(&self.tokens[at as usize])).into_owned()
    }

    #[cold]
    pub fn error(&self, at: At, message: impl Into<String>) -> Box<Diagnostic> {
        self.tokens[at as usize].error(message)
    }

    /// An error whose `{}` stands for a type.
    #[cold]
    pub fn type_error(&self, at: At, message: &str, ty: Ty) -> Box<Diagnostic> {
        self.error(at, message.replace("{}", &format!("`{}`", self.types.name(ty.plain()))))
    }

    fn warn(&mut self, name: &str, default: Severity, diagnostic: Diagnostic) {
        if !self.library.is_active() {
            self.flags.warn(self.report, name, default, diagnostic);
        }
    }

    /// Makes the token at `at` the location of what is emitted next.
    #[inline]
    pub fn locate(&mut self, at: At) {
        self.code.loc = self.tokens[at as usize].loc;
    }

    #[inline(always)]
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth >= SHALLOW {
            self.check_depth()?;
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    #[cold]
    fn check_depth(&self) -> Result<()> {
        let message = if self.depth == MAX_DEPTH {
            format!("this is nested more than {MAX_DEPTH} deep")
        } else if self.stack_start.abs_diff(stack_position()) > MAX_STACK_BYTES {
            format!("this is nested more deeply than {} KiB of stack allow", MAX_STACK_BYTES >> 10)
        } else {
            return Ok(());
        };
        Err(self.error(self.at(), message))
    }

    /// Skips a bracket with all that it holds.
    fn skip_brackets(&mut self) -> Result<()> {
        let (start, mut depth) = (self.at(), 0);
        loop {
            match self.take() {
                token if token.kind == Kind::End => return Err(self.error(start, "this is never closed")),
                token => {
                    depth += i32::from(matches!(token.text(), "(" | "[" | "{"))
                        - i32::from(matches!(token.text(), ")" | "]" | "}"))
                }
            }
            if depth <= 0 {
                return Ok(());
            }
        }
    }

    /// Parses a statement or a declaration. After an error in it, records that and skips to its end.
    fn recovering(&mut self, parse: impl FnOnce(&mut Self) -> Result<()>) {
        let start = self.pos;
        let Err(error) = parse(self) else { return };
        let is_consequence = self
            .lost_names
            .iter()
            .any(|name| error.message.starts_with("unknown ") && error.message.ends_with(name));
        let is_new = !is_consequence && self.report.errors.last() != Some(&error);
        if self.report.errors.is_empty() || is_new && self.report.errors.len() < MAX_ERRORS {
            self.report.errors.push(*error);
        }
        let failed_at = std::mem::replace(&mut self.pos, start);
        while self.peek().kind != Kind::End && !(self.peek().is("}") && self.pos > start) {
            let opens = self.peek().text();
            let before = || self.tokens[start..self.pos].iter().rfind(|token| !token.is("*"));
            let may_be_type = |token: &Token| token.kind == Kind::Word && !token.is("return");
            if self.peek().is_identifier()
                && before().is_some_and(may_be_type)
                && self.lost_names.len() < MAX_LOST_NAMES
            {
                self.lost_names.push(format!("`{}`", self.spelling(self.at())));
            }
            if !matches!(opens, "(" | "{") {
                self.pos += 1;
            } else if self.skip_brackets().is_err() {
                break;
            }
            let goes_on = matches!(self.peek().text(), "else" | "," | ";")
                || (opens == "{" && self.peek_second().is(";"));
            if matches!(opens, ";" | "{" | "}") && self.pos >= failed_at && !goes_on {
                break;
            }
        }
    }
}
