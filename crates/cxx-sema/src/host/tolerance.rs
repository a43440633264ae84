//! Goes on after an error in host code.

use syn::ExprKind as Syntax;

use crate::prelude::*;

impl<'a> Sema<'a> {
    #[inline]
    pub fn tolerates(&self) -> bool {
        self.context.is_tolerant && !self.has_passed_a_limit()
    }

    /// A value of which nothing is known.
    pub fn unknown(&mut self, at: At) -> ExprId {
        if self.host.unknown.is_none() {
            let error = Diagnostic::error(
                Loc::NONE,
                "device code needs a value that comes from a library of the host",
            );
            self.host.unknown = self.program.add_error(*error);
        }
        self.node(ExprKind::Invalid(self.host.unknown), Ty::UNKNOWN, Category::Lvalue, at)
    }

    /// What an expression with an error gives.
    #[cold]
    pub fn tolerate(&mut self, expr: &'a syn::Expr<'a>, error: Diagnostic) -> ExprId {
        let named = match expr.kind {
            Syntax::Call(callee, _) | Syntax::Launch(callee, _) | Syntax::Prefix(Operator::Amp, callee) => {
                callee.without_parentheses()
            }
            Syntax::Cast(_, _, operand) => operand.without_parentheses(),
            _ => expr,
        };
        let may_lose_kernel = matches!(named.kind, Syntax::Name(path) | Syntax::Member { name: path, .. } if self.leads_to_kernel(path));
        // A virtual function has been instantiated with its object, so a call adds nothing.
        let is_virtual = matches!(named.kind, Syntax::Member { is_arrow: true, name, .. } if name.identifier().is_some_and(|name| self.host.virtual_names.contains(&name)));
        if may_lose_kernel && !is_virtual && !self.context.is_unevaluated && !self.context.is_quiet {
            self.report_lost_kernel(Error::Hard(Box::new(error.clone())), expr.at);
        }
        let error = self.program.add_error(error);
        self.node(ExprKind::Invalid(error), Ty::UNKNOWN, Category::Lvalue, expr.at)
    }

    /// Reports an error in naming a function, if host code is about to tolerate it though a kernel may depend on it.
    pub fn noting_lost_kernel(&mut self, error: Error, name: DeclName, at: At) -> Error {
        if let (Error::Hard(diagnostic), DeclName::Identifier(name)) = (&error, name)
            && self.tolerates()
            && !self.context.is_unevaluated
            && self.name_leads(name)
        {
            self.report_lost_kernel(Error::Hard(diagnostic.clone()), at);
        }
        error
    }

    /// The result of an unknown function. A kernel among its arguments is still instantiated.
    pub fn pass_to_unknown(&mut self, arguments: &[Operand<'a>], at: At) -> Result<ExprId> {
        for &argument in arguments {
            let problem = match argument {
                Operand::Overloads(set @ &Overloads { name: DeclName::Identifier(name), .. })
                    if self.name_leads(name) =>
                {
                    self.overload_value(set, None).err()
                }
                Operand::Value(value) if self.is_generic_lead(self[value].ty) => Some(
                    self.diagnostic(
                        at,
                        "a generic lambda that launches a kernel is passed to a function that is not known"
                            .into(),
                    )
                    .into(),
                ),
                Operand::Braces(braces) => self.pass_to_unknown(braces.elements, at).err(),
                _ => None,
            };
            problem.into_iter().for_each(|error| self.report_lost_kernel(error, at));
        }
        Ok(self.unknown(at))
    }

    fn is_generic_lead(&self, ty: Ty) -> bool {
        self.class_of(ty).is_some_and(|class| {
            let is_generic = self
                .class(class)
                .closure
                .as_ref()
                .is_some_and(|closure| matches!(closure.call, Some(Overload::Template(_))));
            is_generic && self.host.leading_classes.get(&class) == Some(&true)
        })
    }

    /// Whether a statement can be skipped. A lambda cannot, since the names of later ones count it.
    fn is_irrelevant(&self, start: At, end: At) -> bool {
        let tokens = self.tokens.get(start.index()..end.index()).unwrap_or_default();
        let opens_lambda = |pair: &[wavesmith_cxx_lex::Token]| {
            pair[1].kind == Kind::OpenBracket
                && !matches!(
                    pair[0].kind,
                    Kind::Identifier | Kind::CloseParen | Kind::CloseBracket | Kind::OpenBracket
                )
        };
        !self.mentions_kernel(start, end) && !tokens.windows(2).any(opens_lambda)
    }

    pub fn host_statement(&mut self, at: At, out: &mut Vec<StmtId>) -> Result<At> {
        let end = self.skip_statement(at)?;
        if self.frame().skims && self.is_irrelevant(at, end) {
            let is_keyword_statement = self.starts_no_declaration(at);
            if is_keyword_statement
                || !matches!(
                    self.parse_statement(at),
                    Ok(syn::Statement { kind: syn::StatementKind::Declaration(_), .. })
                )
            {
                return Ok(end);
            }
        }
        let count = out.len();
        let error = match self.strict_statement(at, out) {
            Err(Error::Hard(error)) if self.tolerates() => error,
            result => {
                for &statement in &out[count..] {
                    if let StmtKind::Declare(variable) = self[statement].kind {
                        self.note_host_variable(variable);
                    }
                }
                return result;
            }
        };
        if self.mentions_kernel(at, end) {
            self.report_lost_kernel(Error::Hard(error.clone()), at);
        }
        // A lambda of host code may yet run on the device, and then this must not pass for an empty statement.
        let error = self.program.add_error(*error);
        let refusal = self.prvalue(ExprKind::Invalid(error), Ty::VOID, at);
        out.push(self.statement_node(StmtKind::Expr(refusal), at));
        Ok(end)
    }

    fn starts_no_declaration(&self, at: At) -> bool {
        matches!(
            self.token(at).kind,
            Kind::If
                | Kind::For
                | Kind::While
                | Kind::Do
                | Kind::Switch
                | Kind::Return
                | Kind::OpenBrace
                | Kind::Case
                | Kind::Default
        )
    }
}
