//! Blocks, and the statements that need no head.

use syn::{DeclarationKind, StatementKind};

use crate::prelude::*;

impl<'a> Sema<'a> {
    #[inline]
    pub fn statement_node(&mut self, kind: StmtKind, at: At) -> StmtId {
        let loc = self.loc(at);
        self.program.add_stmt(Stmt { kind, loc })
    }

    pub fn block_node(&mut self, statements: &[StmtId], at: At) -> StmtId {
        let list = self.program.stmt_list(statements);
        self.statement_node(StmtKind::Block(list), at)
    }

    pub fn expression_statement(&mut self, value: ExprId, at: At) -> Result<StmtId> {
        let value = self.discarded(value, at)?;
        Ok(self.statement_node(StmtKind::Expr(value), at))
    }

    /// Runs `analyse` in a new block scope.
    pub(super) fn scoped<T>(&mut self, analyse: impl FnOnce(&mut Self) -> T) -> T {
        let guard = self.frame().guard;
        let result = self.in_new_scope(ScopeKind::Block, analyse);
        self.frame().guard = guard;
        result
    }

    /// From the opening brace.
    pub fn block(&mut self, open: At) -> Result<StmtId> {
        let mut statements = Vec::new();
        self.scoped(|sema| {
            let mut at = open.next();
            while sema.token(at).kind != Kind::CloseBrace {
                at = sema.statement(at, &mut statements).inspect_err(|error| {
                    if let Error::Hard(first) = error {
                        sema.check_rest_of_block(at, first);
                    }
                })?;
            }
            Ok(sema.block_node(&statements, open))
        })
    }

    /// A branch or the body of a loop, and the token after it.
    pub(super) fn substatement(&mut self, at: At) -> Result<(StmtId, At)> {
        if self.token(at).kind == Kind::OpenBrace {
            return Ok((self.block(at)?, self.token(at).partner().next()));
        }
        let mut statements = Vec::new();
        let next = self.scoped(|sema| sema.statement(at, &mut statements))?;
        Ok(match statements[..] {
            [only]
                if !matches!(
                    self[only].kind,
                    StmtKind::Declare(_) | StmtKind::Label(_) | StmtKind::Contraction(_)
                ) =>
            {
                (only, next)
            }
            _ => (self.block_node(&statements, at), next),
        })
    }

    pub fn parse_statement(&mut self, at: At) -> Result<syn::Statement<'a>> {
        self.parse_shared(at, |parsed| &mut parsed.statements, |parser| parser.statement())
    }

    pub fn skip_statement(&mut self, at: At) -> Result<At> {
        self.parse(at, |parser| parser.skip_statement())
    }

    /// Adds one statement with its labels to `out`, and gives the token after it.
    #[inline]
    pub(super) fn statement(&mut self, at: At, out: &mut Vec<StmtId>) -> Result<At> {
        if self.tolerates() {
            return self.host_statement(at, out);
        }
        self.strict_statement(at, out)
    }

    pub fn strict_statement(&mut self, mut at: At, out: &mut Vec<StmtId>) -> Result<At> {
        let mut unroll = Unroll::Unspecified;
        loop {
            let syn::Statement { kind, next } = self.parse_statement(at)?;
            match kind {
                StatementKind::Unroll(count) => unroll = self.unrolling(count)?,
                StatementKind::Attributes(attributes) => {
                    unroll = self.unrolling_attribute(attributes)?.unwrap_or(unroll)
                }
                StatementKind::Label(name) => out.push(self.label(name, at)?),
                StatementKind::Case(low, high) => out.push(self.case(low, high, at)?),
                StatementKind::Default => out.push(self.default_label(at)?),
                _ => return self.deeper(|sema| sema.unlabelled_statement(kind, at, next, unroll, out)),
            }
            if self.token(next).kind == Kind::CloseBrace {
                return Ok(next);
            }
            at = next;
        }
    }

    fn unrolling(&mut self, count: Option<&'a syn::Expr<'a>>) -> Result<Unroll> {
        let Some(count) = count else { return Ok(Unroll::Full) };
        Ok(match u32::try_from(self.constant_integer(count)?) {
            Ok(0 | 1) => Unroll::Never,
            Ok(count) => Unroll::Times(count),
            Err(_) => fail!(self, count.at, "a loop cannot be unrolled so many times"),
        })
    }

    fn unrolling_attribute(&mut self, attributes: &[syn::Attribute]) -> Result<Option<Unroll>> {
        let Some(hint) = attributes.iter().find(|it| self.attribute_kind(it) == Some(AttributeKind::Unroll))
        else {
            return Ok(None);
        };
        Ok(Some(match self.attribute_numbers(hint)?[..] {
            [1] => Unroll::Never,
            [count @ 2..=u32::MAX] => Unroll::Times(count),
            _ => Unroll::Full,
        }))
    }

    fn unlabelled_statement(
        &mut self,
        kind: StatementKind<'a>,
        at: At,
        next: At,
        unroll: Unroll,
        out: &mut Vec<StmtId>,
    ) -> Result<At> {
        let (statement, next) = match kind {
            StatementKind::Declaration(declaration) => {
                return self.declaration_statements(declaration, out).map(|()| next);
            }
            StatementKind::Expr(expr) => {
                (self.value(expr).and_then(|value| self.expression_statement(value, at))?, next)
            }
            StatementKind::Block => self.substatement(at)?,
            StatementKind::If { header, is_constexpr } => {
                self.with_header(header, at, |sema| sema.if_statement(header, is_constexpr, at, next))?
            }
            StatementKind::Switch(header) => {
                self.with_header(header, at, |sema| sema.switch_statement(header, at, next))?
            }
            StatementKind::While(header) => {
                self.with_header(header, at, |sema| sema.loop_statement(header, None, unroll, at, next))?
            }
            StatementKind::For { header, step } => {
                self.with_header(header, at, |sema| sema.loop_statement(header, step, unroll, at, next))?
            }
            StatementKind::RangeFor(header) => {
                self.with_header(header, at, |sema| sema.range_loop(header, unroll, at, next))?
            }
            StatementKind::Do => self.do_statement(unroll, at, next)?,
            StatementKind::Goto(name) => (self.goto(name, at), next),
            StatementKind::Break if self.frame().can_break => {
                (self.statement_node(StmtKind::Break, at), next)
            }
            StatementKind::Continue if self.frame().can_continue => {
                (self.statement_node(StmtKind::Continue, at), next)
            }
            StatementKind::Break | StatementKind::Continue => {
                fail!(self, at, "`{}` is not inside a loop", self.token(at).kind.text())
            }
            StatementKind::Return(value) => {
                let operand = value.map(|value| self.operand(value)).transpose()?;
                (self.return_operand(operand, value, at)?, next)
            }
            StatementKind::Asm(asm) => (self.asm_statement(asm, at)?, next),
            StatementKind::Try => {
                // Its body may launch kernels, if this is host code.
                let (body, next) = self.substatement(next)?;
                let refusal = self.host_only("`try`", Ty::VOID, at);
                let refusal = self.statement_node(StmtKind::Expr(refusal), at);
                (self.block_node(&[refusal, body], at), self.parse(next, |parser| parser.skip_handlers())?)
            }
            StatementKind::Coroutine => unsupported!(self, at, "a coroutine cannot be used in device code"),
            _ => return Ok(next),
        };
        out.push(statement);
        Ok(next)
    }

    fn declaration_statements(
        &mut self,
        declaration: &'a syn::Declaration<'a>,
        out: &mut Vec<StmtId>,
    ) -> Result<()> {
        let site = Site::new(self.context.scope);
        match declaration.kind {
            DeclarationKind::Simple(simple) => {
                let specifiers = self.with_tag_declared(simple, site)?;
                if let Some(class) = self.anonymous_class(simple, specifiers) {
                    out.extend(self.declare_anonymous_variable(class, specifiers, site)?);
                }
                for item in simple.declarators {
                    let written = Written { specifiers, item, scope: site.scope };
                    if written.has(Keywords::TYPEDEF) || item.declarator.function().is_some() {
                        self.declare_item(written, site, None)?;
                    } else {
                        out.extend(self.declare_local(written, None)?.map(|declared| declared.1));
                    }
                }
                Ok(())
            }
            DeclarationKind::Bindings(simple, names) => self.declare_bindings(simple, names, None, out),
            DeclarationKind::Contraction(number) => {
                let contraction =
                    self.contraction_pragma(number).unwrap_or(self.settings.flags.default_contraction());
                out.push(self.statement_node(StmtKind::Contraction(contraction), declaration.at));
                Ok(())
            }
            _ => self.declare(declaration, site),
        }
    }

    /// GNU's `({ … })`, from the opening brace.
    pub fn statement_expression(&mut self, open: At) -> Result<ExprId> {
        if self.context.function.is_none() {
            fail!(self, open, "a statement can be an expression only in a function");
        }
        let close = self.token(open).partner();
        let mut statements = Vec::new();
        let result = self.scoped(|sema| {
            let mut at = open.next();
            while at != close {
                if let syn::Statement { kind: StatementKind::Expr(last), next } = sema.parse_statement(at)?
                    && next == close
                {
                    let value = sema.value(last)?;
                    let ty = sema.decayed(sema[value].ty);
                    if !ty.is_void() {
                        return sema.convert(value.into(), ty, at);
                    }
                    statements.push(sema.expression_statement(value, at)?);
                    break;
                }
                at = sema.statement(at, &mut statements)?;
            }
            Ok(ExprId::NONE)
        })?;
        let ty = if result.is_some() { self[result].ty } else { Ty::VOID };
        let statements = self.program.stmt_list(&statements);
        Ok(self.prvalue(ExprKind::Statements(statements, result), ty, open))
    }
}
