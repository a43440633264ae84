//! The state of an analysis, and the steps that all its parts share.

use std::ops::Deref;

use bumpalo::Bump;
use rustc_hash::{FxHashMap, FxHashSet};
use wavesmith_cxx_ast::*;
use wavesmith_cxx_lex::{At, Changes, Contraction, Name, Report, Severity, Token};
use wavesmith_cxx_parse::{Chunk, MemberUse, syntax as syn, with_stack};
use wavesmith_support::{Diagnostic, Loc};

use crate::failure::{Error, Result};
use crate::model::context::{Context, Frame};
use crate::model::info::*;
use crate::model::scope::{ScopeId, ScopeKind, Scopes};
use crate::settings::Settings;

/// Each declaration that is analysed for the sake of another counts as a level.
const MAX_INSTANTIATION_DEPTH: u32 = 4096;
const MAX_INSTANTIATIONS: u32 = 2_000_000;

pub struct Sema<'a> {
    pub program: Program,
    pub settings: Settings<'a>,
    pub arena: &'a Bump,
    pub tokens: &'a [Token],
    pub packing: Changes<Option<u32>>,
    pub forced_host_device: Changes<bool>,
    pub report: Report,
    pub context: Context,
    pub scopes: Scopes<'a>,
    pub tables: Tables<'a>,
    pub parsed: Parsed<'a>,
    pub host: Host,
    /// One for each body that is being analysed.
    pub frames: Vec<Frame>,
    pub limits: Limits,
}

#[derive(Default)]
pub struct Tables<'a> {
    pub namespaces: Vec<NamespaceInfo<'a>>,
    pub classes: Vec<ClassInfo<'a>>,
    pub enum_scopes: Vec<ScopeId>,
    pub fields: Vec<FieldInfo>,
    pub functions: Vec<FunctionInfo<'a>>,
    pub templates: Vec<TemplateInfo<'a>>,
    /// Only those with static storage.
    pub variables: FxHashMap<VariableId, VariableInfo<'a>>,
    pub pendings: Vec<Pending<'a>>,
    pub instances: FxHashMap<(TemplateId, Args), Instance>,
    /// The enumerations whose closing brace has not been reached, with the type of each enumerator so far.
    pub open_enums: Vec<(EnumId, Vec<Scalar>)>,
    pub library_chunks: Vec<Chunk<'a>>,
    pub loaded_entries: FxHashSet<u32>,
    /// The definitions outside class templates that each class has had read.
    pub replayed: FxHashSet<(ClassId, At)>,
    /// The classes that define a friend of each name.
    pub friend_definitions: FxHashMap<DeclName, Vec<ClassId>>,
    /// What is declared with C linkage, which is the same in every namespace.
    pub c_symbols: FxHashMap<Name, Symbol>,
    pub member_uses: FxHashMap<Name, MemberUse>,
    /// The inheriting constructor for each inherited one, and a closure's conversion for each call operator.
    pub forwarders: FxHashMap<(ClassId, FunctionId), FunctionId>,
    /// The static constants that stand for template arguments and for the constants of enclosing functions.
    pub constant_objects: FxHashMap<(Ty, ConstantId), VariableId>,
    /// What `decltype` gives for each structured binding.
    pub binding_types: FxHashMap<VariableId, Ty>,
    pub discriminators: FxHashMap<(Owner, Name, Ty), u32>,
    /// The calls whose template arguments are being substituted.
    pub substitutions: Vec<(TemplateId, Args)>,
    pub contractions: Vec<(At, Option<Contraction>)>,
    pub assembly: String,
    pub exports: Vec<Symbol>,
    /// What the computed variables of the built-in headers stand for.
    pub computed: FxHashMap<VariableId, ExprId>,
    /// The uses of an enclosing function's constant that have not needed its address so far.
    pub uncaptured: FxHashMap<ExprId, VariableId>,
    pub warned: FxHashSet<At>,
    /// Errors that count only if the one at this place is reported.
    pub later_errors: Vec<(Loc, Diagnostic)>,
    /// The code units of all string literals so far.
    pub text_units: usize,
}

/// The syntax of templates by its first token, which all their instantiations share.
#[derive(Default)]
pub struct Parsed<'a> {
    pub declarations: FxHashMap<At, &'a syn::Declaration<'a>>,
    pub statements: FxHashMap<At, syn::Statement<'a>>,
    pub expressions: FxHashMap<At, &'a syn::Expr<'a>>,
    pub conditions: FxHashMap<At, syn::Condition<'a>>,
    pub lists: FxHashMap<At, &'a [syn::Expr<'a>]>,
    pub arguments: FxHashMap<At, &'a [syn::Argument<'a>]>,
    pub bases: FxHashMap<At, &'a [syn::BaseSpecifier<'a>]>,
    pub member_initialisers: FxHashMap<At, &'a [syn::MemberInitialiser<'a>]>,
}

/// The tokens of a declaration at namespace scope.
#[derive(Clone, Copy)]
pub struct Region {
    pub start: At,
    pub end: At,
    /// The name by which other code uses it, if it is a template or a type. Else it is none.
    pub name: Name,
    pub is_class: bool,
    pub is_template: bool,
}

/// The search for the kernels that host code instantiates.
#[derive(Default)]
pub struct Host {
    pub regions: Vec<Region>,
    pub kernel_templates: Vec<Name>,
    /// For each name, whether using it may instantiate a kernel.
    pub leads_to_kernel: Vec<bool>,
    /// The lambdas that may lead to a kernel, with their bodies.
    pub lambdas: Vec<(ClassId, At)>,
    pub virtual_names: FxHashSet<Name>,
    pub leading_classes: FxHashMap<ClassId, bool>,
    pub is_searching: bool,
    pub queue: Vec<FunctionId>,
    pub queued: FxHashSet<FunctionId>,
    pub unknown: ErrorId,
    /// The declarations that have failed without a report.
    pub failures: Vec<(At, ErrorId)>,
    /// The functions and the classes that are explicitly instantiated.
    pub instantiated: Vec<Owner>,
}

#[derive(Default)]
pub struct Limits {
    recursion: u32,
    depth: u32,
    count: u32,
    /// Once a limit is passed, nothing more is instantiated.
    passed: Option<Box<Diagnostic>>,
}

/// The analysis reads the program all the time, and changes it only through `program`.
impl Deref for Sema<'_> {
    type Target = Program;

    #[inline]
    fn deref(&self) -> &Program {
        &self.program
    }
}

macro_rules! infos {
    ($($table:ident[$id:ty] = $info:ident, $get:ident, $get_mut:ident;)*) => {
        impl<'a> Sema<'a> {$(
            #[inline]
            pub fn $get(&self, id: $id) -> &$info<'a> {
                &self.tables.$table[id.index()]
            }

            #[inline]
            pub fn $get_mut(&mut self, id: $id) -> &mut $info<'a> {
                &mut self.tables.$table[id.index()]
            }
        )*}
    };
}

infos! {
    namespaces[NamespaceId] = NamespaceInfo, namespace, namespace_mut;
    classes[ClassId] = ClassInfo, class, class_mut;
    functions[FunctionId] = FunctionInfo, function, function_mut;
    templates[TemplateId] = TemplateInfo, template, template_mut;
}

impl<'a> Sema<'a> {
    pub fn is_hip(&self) -> bool {
        self.settings.flags.is_hip()
    }

    pub fn has_cxx20(&self) -> bool {
        self.settings.flags.has_cxx20() || self.in_library()
    }

    pub fn in_library(&self) -> bool {
        self.scopes[self.context.scope].is_library
    }

    /// Whether a template's parameters here stand for themselves.
    #[inline]
    pub fn in_pattern(&self) -> bool {
        self.scopes[self.context.scope].open_depth > 0
    }

    #[inline]
    pub fn chunk(&self, at: At) -> Chunk<'a> {
        if at.index() < self.tokens.len() {
            return Chunk { tokens: self.tokens, first: At(0), is_c: !self.is_hip() };
        }
        let chunks = &self.tables.library_chunks;
        chunks[chunks.partition_point(|chunk| chunk.first <= at) - 1]
    }

    #[inline]
    pub fn token(&self, at: At) -> &'a Token {
        let chunk = self.chunk(at);
        &chunk.tokens[at.index() - chunk.first.index()]
    }

    #[inline]
    pub fn loc(&self, at: At) -> Loc {
        self.tokens.get(at.index()).map_or(Loc::NONE, |token| token.loc)
    }

    pub fn is_in_main_file(&self, at: At) -> bool {
        self.settings.sources.find(self.loc(at)).is_some_and(|(file, _)| file.included_at.is_none())
    }

    pub fn spelled(&self, name: Name) -> std::borrow::Cow<'_, str> {
        self.names.show(name)
    }

    pub fn identifier(&mut self, text: &str) -> DeclName {
        DeclName::Identifier(self.program.names.intern(text.as_bytes()))
    }

    #[inline]
    pub fn keep<T>(&self, item: T) -> &'a T {
        self.arena.alloc(item)
    }

    #[inline]
    pub fn keep_all<T: Copy>(&self, items: &[T]) -> &'a [T] {
        self.arena.alloc_slice_copy(items)
    }

    #[cold]
    pub fn diagnostic(&self, at: At, message: String) -> Box<Diagnostic> {
        match self.tokens.get(at.index()) {
            Some(token) => token.error(message),
            None => Diagnostic::error(Loc::NONE, message),
        }
    }

    /// Reports what clang calls `name`, once for each token. If it counts as an error, the analysis fails.
    #[cold]
    pub fn warn(&mut self, name: &str, default: Severity, at: At, message: String) -> Result<()> {
        let diagnostic = self.diagnostic(at, format!("{message} [-W{name}]"));
        match self.settings.flags.severity(name, default) {
            _ if diagnostic.loc.is_none() || self.context.is_quiet => {}
            Severity::Error if default == Severity::Error => return Err(diagnostic.into()),
            _ if !self.tables.warned.insert(at) => {}
            Severity::Error => self.report.errors.push(*diagnostic),
            Severity::Warning => self.report.warnings.push(*diagnostic),
            Severity::Ignored => {}
        }
        Ok(())
    }

    /// Whether C's rule may stand in where C++ gives an error. No valid program changes its meaning by that.
    pub fn falls_back_on_c(&self) -> bool {
        !self.context.is_quiet && self.settings.flags.tolerates_c()
    }

    #[cold]
    pub fn report_error(&mut self, error: Error, at: At) {
        let diagnostic = error.into_diagnostic(self.loc(at));
        if self.report.errors.len() < Report::MAX_ERRORS && !self.report.errors.contains(&diagnostic) {
            self.report.errors.push(*diagnostic);
        }
    }

    /// Keeps an error for the time when it counts.
    #[cold]
    pub fn defer(&mut self, error: Error, at: At) -> ErrorId {
        let diagnostic = error.into_diagnostic(self.loc(at));
        self.program.add_error(*diagnostic)
    }

    #[cold]
    pub fn deferred(&self, error: ErrorId) -> Error {
        Error::Hard(Box::new(self[error].clone()))
    }

    /// The context of a declaration that is analysed on its own.
    pub fn fresh(&self, scope: ScopeId) -> Context {
        Context { scope, is_c: !self.is_hip() && !self.scopes[scope].is_library, ..Context::default() }
    }

    /// The same, for a part of the substitution that is under way.
    pub fn immediate(&self, scope: ScopeId) -> Context {
        Context { is_quiet: self.context.is_quiet, ..self.fresh(scope) }
    }

    #[inline]
    pub fn within<T>(&mut self, context: Context, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context, context);
        let result = run(self);
        self.context = outer;
        result
    }

    /// Analyses a part of the same construct in a changed context. What it learns of packs and parameters stays.
    #[inline]
    pub fn adjusted<T>(&mut self, change: impl FnOnce(&mut Context), run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.context;
        change(&mut self.context);
        let result = run(self);
        let Context { expansion, uses_parameters, is_dependent, effects, .. } = self.context;
        let effects = if outer.effects.is_some() { effects.or(outer.effects) } else { None };
        self.context = Context { expansion, uses_parameters, is_dependent, effects, ..outer };
        result
    }

    #[inline]
    pub fn in_scope<T>(&mut self, scope: ScopeId, run: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.context.scope, scope);
        let result = run(self);
        self.context.scope = outer;
        result
    }

    #[inline]
    pub fn in_new_scope<T>(&mut self, kind: ScopeKind<'a>, run: impl FnOnce(&mut Self) -> T) -> T {
        let scope = self.scopes.add(kind, self.context.scope);
        self.in_scope(scope, run)
    }

    pub fn unevaluated<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        let change = |context: &mut Context| {
            context.is_unevaluated = true;
            context.effects = None;
        };
        self.adjusted(change, run)
    }

    /// Gives none if the immediate context has an error.
    #[inline]
    pub fn attempt<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<Option<T>> {
        let was_quiet = std::mem::replace(&mut self.context.is_quiet, true);
        let result = run(self);
        self.context.is_quiet = was_quiet;
        match result {
            Err(Error::Soft) => Ok(None),
            result => result.map(Some),
        }
    }

    /// Runs one level of a recursion over the input.
    #[inline]
    pub fn deeper<T>(&mut self, run: impl FnOnce(&mut Self) -> T) -> T {
        self.limits.recursion += 1;
        let result = with_stack(self.limits.recursion, || run(self));
        self.limits.recursion -= 1;
        result
    }

    /// Analyses a declaration for the sake of the token `at`, within the limits on instantiation.
    #[inline]
    pub fn on_demand<T>(
        &mut self,
        context: Context,
        at: At,
        run: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        self.limits.count += 1;
        if self.limits.depth >= MAX_INSTANTIATION_DEPTH
            || self.limits.count > MAX_INSTANTIATIONS
            || self.limits.passed.is_some()
        {
            return Err(self.limit_error(at));
        }
        self.limits.depth += 1;
        let result = self.deeper(|sema| sema.within(context, run));
        self.limits.depth -= 1;
        result
    }

    pub fn check_depth(&mut self, depth: u32, at: At) -> Result<()> {
        if depth >= MAX_INSTANTIATION_DEPTH { Err(self.limit_error(at)) } else { Ok(()) }
    }

    #[cold]
    fn limit_error(&mut self, at: At) -> Error {
        let message = if self.limits.count > MAX_INSTANTIATIONS {
            format!("the program needs more than the limit of {MAX_INSTANTIATIONS} template instantiations")
        } else {
            format!("template instantiations are nested deeper than the limit of {MAX_INSTANTIATION_DEPTH}")
        };
        let diagnostic = self.diagnostic(at, message);
        Error::Hard(self.limits.passed.get_or_insert(diagnostic).clone())
    }

    pub fn has_passed_a_limit(&self) -> bool {
        self.limits.passed.is_some()
    }

    pub fn frame(&mut self) -> &mut Frame {
        self.frames.last_mut().expect("a statement stands in a body")
    }
}
