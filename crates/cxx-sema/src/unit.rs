//! The analysis of one translation unit, from its tokens to its exports.

use bumpalo::Bump;
use rustc_hash::FxHashSet;
use wavesmith_cxx_lex::{Report, Unit};

use crate::prelude::*;
use crate::settings::{Exports, Settings};

/// Reads the unit's declarations, and then lets `generate` ask for the definitions that it needs. That happens unless
/// there are errors, which go to `report` along with those that `generate` gives.
pub fn analyse<T>(
    unit: Unit,
    settings: Settings,
    report: &mut Report,
    generate: impl FnOnce(&mut dyn Definitions, &Exports) -> std::result::Result<T, Vec<Diagnostic>>,
) -> Option<T> {
    let arena = Bump::with_capacity(1 << 15);
    let mut sema = Sema {
        program: Program::new(unit.names),
        settings,
        arena: &arena,
        tokens: &unit.tokens,
        packing: unit.packing,
        forced_host_device: unit.forced_host_device,
        report: std::mem::take(report),
        context: Context::default(),
        scopes: Scopes::default(),
        tables: Default::default(),
        parsed: Default::default(),
        host: Default::default(),
        frames: Vec::new(),
        limits: Default::default(),
    };
    let exports = sema.read_unit(&unit.name_expressions);
    let result = sema.report.errors.is_empty().then(|| generate(&mut sema, &exports));
    let generated = result.and_then(|result| result.map_err(|errors| sema.report.errors.extend(errors)).ok());
    *report = std::mem::take(&mut sema.report);
    report.errors = sema.with_later_errors(std::mem::take(&mut report.errors));
    generated.filter(|_| report.errors.is_empty())
}

impl Sema<'_> {
    fn read_unit(&mut self, name_expressions: &[At]) -> Exports {
        self.open_namespace(NamespaceId::GLOBAL, ScopeId::NONE, Some((ScopeId::NONE, b"")));
        let global = self.namespace(NamespaceId::GLOBAL).scope;
        self.context = self.fresh(global);
        if let Err(error) = self.declarations(At(0), Site::new(global)) {
            self.report_error(error, At(0));
        }
        let mut exports =
            Exports { assembly: std::mem::take(&mut self.tables.assembly), ..Exports::default() };
        for &at in name_expressions {
            match self.name_expression(at) {
                Ok(symbol) => exports.name_expressions.push(symbol),
                Err(error) => self.report_error(error, at),
            }
        }
        if self.report.errors.is_empty() {
            self.search_host_code();
        }
        if self.settings.flags.check_all {
            self.check_all();
        }
        let mut seen = FxHashSet::default();
        for symbol in std::mem::take(&mut self.tables.exports)
            .into_iter()
            .chain(exports.name_expressions.iter().copied())
        {
            let is_defined_here = match symbol {
                Symbol::Function(function) => {
                    !self.function(function).is_instantiated_elsewhere && self.has_definition(function)
                }
                Symbol::Variable(_) => true,
            };
            if is_defined_here && seen.insert(symbol) {
                exports.symbols.push(symbol);
            }
        }
        exports
    }

    /// What hiprtc's `kernel<int>` or `&variable` names.
    fn name_expression(&mut self, at: At) -> Result<Symbol> {
        let expr = self.parse(at, |parser| {
            parser.expression().and_then(|expr| parser.expect(Kind::End).map(|_| expr))
        })?;
        // OpenCL C has no pointers to functions, but the device library is asked for its own by name.
        self.context.is_c = false;
        let mut value = self.value(expr)?;
        while let ExprKind::AddressOf(inner) | ExprKind::Cast(_, inner) | ExprKind::Decay(inner) =
            self[value].kind
        {
            value = inner;
        }
        let kind = self[value].kind;
        match kind {
            ExprKind::Function(function)
                if self[function].side != Side::Host && self.has_definition(function) =>
            {
                Ok(Symbol::Function(function))
            }
            ExprKind::Variable(variable) if self[variable].storage != Storage::Host => {
                Ok(Symbol::Variable(variable))
            }
            _ => fail!(
                self,
                at,
                "a name expression must name a kernel or a variable that is defined for the device"
            ),
        }
    }

    /// Analyses the declarations and the classes that `is_wanted` chooses by their place and their scope, and those in them.
    pub fn declare_all(&mut self, is_wanted: &dyn Fn(&Self, At, ScopeId) -> bool) {
        let (mut pendings, mut classes) = (0, 0);
        while pendings < self.tables.pendings.len() || classes < self.classes.len() {
            if let Some(&Pending { written, site, table, name, .. }) = self.tables.pendings.get(pendings) {
                pendings += 1;
                if is_wanted(self, written.at(), site.scope) {
                    self.declared_in(table, name, Filter::Any, written.at());
                }
                continue;
            }
            let class = ClassId::new(classes);
            classes += 1;
            if let Some((specifier, _)) = self
                .class(class)
                .definition
                .filter(|&(specifier, scope)| is_wanted(self, specifier.at, scope))
                && let Err(error) = self.try_complete(class, specifier.at)
            {
                let error = self.defer(error, specifier.at);
                self.host.failures.push((specifier.at, error));
            }
        }
    }

    /// Checks the device code outside templates that no kernel reaches.
    fn check_all(&mut self) {
        let is_own = |sema: &Self, _: At, scope: ScopeId| {
            !sema.scopes[scope].is_templated && !sema.scopes[scope].is_library
        };
        self.declare_all(&is_own);
        for index in 0..self.tables.pendings.len() {
            let Pending { written, site, .. } = self.tables.pendings[index];
            let is_function = written.item.declarator.function().is_some()
                && self.side_of(written, self.marks_of(written)) != Side::Host;
            let failure = self.host.failures.iter().find(|failure| failure.0 == written.at());
            if let Some(&(at, error)) =
                failure.filter(|_| is_function && is_own(self, written.at(), site.scope))
            {
                self.report_error(self.deferred(error), at);
            }
        }
        for variable in (0..self.variables.len()).map(VariableId::new) {
            let is_for_device = self[variable].storage != Storage::Host
                || self[variable].flags.contains(VariableFlags::CONSTEXPR);
            if let Some(written) = self
                .tables
                .variables
                .get(&variable)
                .and_then(|info| info.definition)
                .filter(|it| is_for_device && is_own(self, it.at(), it.scope))
                && let Err(error) = self.require_variable(variable, written.at())
            {
                self.report_error(error, written.at());
            }
        }
        let mut next = 0;
        while next < self.functions.len() {
            let function = FunctionId::new(next);
            next += 1;
            if let Origin::Written(written) = self.function(function).origin
                && self[function].side != Side::Host
                && is_own(self, written.at(), written.scope)
                && let Err(error) = self.require_function(function, written.at())
            {
                self.report_error(error, written.at());
            }
        }
    }
}
