//! Expressions in patterns.

use syn::ExprKind as Syntax;

use crate::prelude::*;

impl<'a> Sema<'a> {
    /// The expression as a term, if only an instantiation can evaluate it.
    #[inline]
    pub fn term_if_dependent(&mut self, expr: &'a syn::Expr<'a>) -> Result<Option<TermId>> {
        if !self.in_pattern() {
            return Ok(None);
        }
        let outer = std::mem::replace(&mut self.context.is_dependent, false);
        let term = self.term(expr);
        let is_dependent = self.context.is_dependent;
        self.context.is_dependent |= outer;
        Ok(is_dependent.then_some(term?))
    }

    pub fn integer_term(&mut self, ty: Ty, value: i128) -> TermId {
        let value = self.program.constant(Constant::Int(value));
        self.program.term(Term::Value(ty, value))
    }

    pub fn term(&mut self, expr: &'a syn::Expr<'a>) -> Result<TermId> {
        let term = self.deeper(|sema| sema.term_kind(expr))?;
        Ok(self.program.term(term))
    }

    fn term_kind(&mut self, expr: &'a syn::Expr<'a>) -> Result<Term> {
        Ok(match expr.kind {
            Syntax::Number(_) | Syntax::Character(_) | Syntax::Bool(_) | Syntax::Nullptr => {
                let value = self.value(expr)?;
                match self.attempt(|sema| sema.evaluated(value, expr.at, "a literal"))? {
                    Some(constant) => Term::Value(self[value].ty, self.program.constant(constant)),
                    None => Term::Other(self.token(expr.at).name),
                }
            }
            Syntax::Strings(_) => Term::Other(self.token(expr.at).name),
            Syntax::This => Term::This,
            Syntax::Name(path) => self.name_term(path)?,
            Syntax::Parenthesised(inner) | Syntax::Designated(_, inner) => {
                self.deeper(|sema| sema.term_kind(inner))?
            }
            Syntax::Prefix(operator, operand) => Term::Prefix(operator, self.term(operand)?),
            Syntax::Postfix(operator, operand) => Term::Postfix(operator, self.term(operand)?),
            Syntax::Binary(operator, left, right) => {
                Term::Binary(operator, self.term(left)?, self.term(right)?)
            }
            Syntax::Conditional(condition, then, otherwise) => Term::Conditional(
                self.term(condition)?,
                self.term(then.unwrap_or(condition))?,
                self.term(otherwise)?,
            ),
            Syntax::Call(callee, arguments) | Syntax::Launch(callee, arguments) => match self
                .callee_type(callee)?
            {
                Some(ty) => Term::Cast(CastStyle::Functional, self.noting_type(ty), self.terms(arguments)?),
                None => Term::Call(self.term(callee)?, self.terms(arguments)?),
            },
            Syntax::Member { object, is_arrow, name } => {
                Term::Member { object: self.term(object)?, is_arrow, member: self.unresolved_name(name)? }
            }
            Syntax::Cast(style, id, operand) => {
                let operands = match operand.kind {
                    Syntax::Braces(elements) if style == CastStyle::Braced => elements,
                    _ => std::slice::from_ref(operand),
                };
                Term::Cast(style, self.type_in_term(id)?, self.terms(operands)?)
            }
            Syntax::Construct(id, arguments) => {
                Term::Cast(CastStyle::Functional, self.type_in_term(id)?, self.terms(arguments)?)
            }
            Syntax::Braces(elements) => Term::Braces(self.terms(elements)?),
            Syntax::Fold(fold) => self.fold_term(fold, expr.at)?,
            Syntax::SizeOf(operand) => match self.operand_arg(operand)? {
                // clang mangles it as its value.
                Arg::Type(ty)
                    if !self.is_dependent(ty) && self.is_complete(self.without_reference(ty), expr.at)? =>
                {
                    let size = self.size_of(self.without_reference(ty));
                    Term::Value(Ty::SIZE, self.program.constant(Constant::Int(size.into())))
                }
                operand => Term::SizeOf(operand),
            },
            Syntax::AlignOf(operand) | Syntax::VecStep(operand) => Term::AlignOf(self.operand_arg(operand)?),
            Syntax::SizeOfPack(name) => self.pack_size_term(name, expr.at)?,
            Syntax::Noexcept(operand) => Term::Noexcept(self.term(operand)?),
            Syntax::Special(name, arguments) => Term::Trait(name, self.argument_terms(arguments)?),
            _ => {
                self.context.is_dependent = true;
                Term::Other(self.spelling_of_brackets(expr.at))
            }
        })
    }

    /// Tells expressions that have no term apart by their first tokens and the brackets that follow.
    fn spelling_of_brackets(&mut self, start: At) -> Name {
        let mut text = Vec::new();
        let mut at = start;
        let mut end = start.next();
        while at < end || matches!(self.token(at).kind, Kind::OpenParen | Kind::OpenBrace | Kind::OpenBracket)
        {
            let token = self.token(at);
            if matches!(token.kind, Kind::OpenParen | Kind::OpenBrace | Kind::OpenBracket) {
                end = end.max(token.partner().next());
            }
            text.extend_from_slice(self.names.spelling(token));
            text.push(b' ');
            at = at.next();
        }
        self.program.names.intern(&text)
    }

    fn noting_type(&mut self, ty: Ty) -> Ty {
        self.context.is_dependent |= self.is_dependent(ty);
        ty
    }

    fn type_in_term(&mut self, id: &'a syn::TypeId<'a>) -> Result<Ty> {
        self.type_id(id).map(|ty| self.noting_type(ty))
    }

    /// The type that a callee names, if it names one.
    fn callee_type(&mut self, callee: &'a syn::Expr<'a>) -> Result<Option<Ty>> {
        let Syntax::Name(path) = callee.kind else { return Ok(None) };
        match self.look_up_path(path, Filter::Any)?.1.first() {
            Some(declared) if self.names_type(declared.entity) => {
                Ok(Some(self.type_of_entity(declared.entity, &path.last)?.ty))
            }
            _ => Ok(None),
        }
    }

    fn operand_arg(&mut self, operand: syn::Argument<'a>) -> Result<Arg> {
        match operand {
            syn::Argument::Type(id) => self.type_in_term(id).map(Arg::Type),
            syn::Argument::Expr(expr) => self.term(expr).map(Arg::Term),
            syn::Argument::Expansion(inner) => fail!(self, inner.at(), "an expansion cannot stand here"),
        }
    }

    fn add_expansion(
        &mut self,
        at: At,
        args: &mut ArgList,
        element: impl FnMut(&mut Self) -> Result<Arg>,
    ) -> Result<()> {
        for (arg, is_open) in self.expand(at, element)? {
            self.context.is_dependent |= is_open;
            args.push(if is_open { self.expansion_of(arg) } else { arg });
        }
        Ok(())
    }

    fn terms(&mut self, exprs: &'a [syn::Expr<'a>]) -> Result<Args> {
        let mut args = ArgList::new();
        for expr in exprs {
            match expr.kind {
                Syntax::Expansion(pattern) => {
                    self.add_expansion(expr.at, &mut args, |sema| sema.term(pattern).map(Arg::Term))?
                }
                _ => args.push(Arg::Term(self.term(expr)?)),
            }
        }
        Ok(self.program.args(&args))
    }

    fn argument_terms(&mut self, arguments: &'a [syn::Argument<'a>]) -> Result<Args> {
        let mut args = ArgList::new();
        for &argument in arguments {
            match argument {
                syn::Argument::Expansion(&pattern) => {
                    self.add_expansion(pattern.at(), &mut args, |sema| sema.operand_arg(pattern))?
                }
                _ => args.push(self.operand_arg(argument)?),
            }
        }
        Ok(self.program.args(&args))
    }

    fn segment_args(&mut self, segment: &syn::Segment<'a>) -> Result<Args> {
        let Some(arguments) = segment.arguments else { return Ok(Args::NONE) };
        let args = self.unmatched_arguments(arguments, segment.at)?;
        self.context.is_dependent |= self.is_dependent_arg(Arg::Pack(args));
        Ok(args)
    }

    /// A name as it is written, with no lookup of its last part.
    pub fn unresolved_name(&mut self, path: &'a Path<'a>) -> Result<TermId> {
        let term = self.written_name(Qualifier::None, path)?;
        Ok(self.program.term(term))
    }

    fn written_name(&mut self, qualifier: Qualifier, path: &'a Path<'a>) -> Result<Term> {
        let name = match path.last.word {
            Word::Conversion(id) => DeclName::Conversion(self.type_in_term(id)?),
            word => self.key_of(word),
        };
        let (qualifier, owner) = match qualifier {
            Qualifier::Dependent(ty) => (Some(self.noting_type(ty)), None),
            Qualifier::Class(class) => (Some(self.class_type(class)), None),
            Qualifier::Namespace(namespace) => (None, Some(Owner::Namespace(namespace))),
            Qualifier::None | Qualifier::Enum(_) => (None, None),
        };
        Ok(Term::Name { qualifier, owner, name, args: self.segment_args(&path.last)? })
    }

    fn name_term(&mut self, path: &'a Path<'a>) -> Result<Term> {
        let at = path.last.at;
        let (qualifier, found) = self.look_up_path(path, Filter::Any)?;
        let Some(declared) = found.first() else { return self.written_name(qualifier, path) };
        Ok(match self.pack_element(declared.entity, at)? {
            Entity::Argument(Arg::Term(term), _) => {
                self.context.is_dependent = true;
                self[term]
            }
            Entity::Argument(Arg::Value(ty, value), _) => Term::Value(ty, value),
            Entity::Parameter(number, ty) => Term::FunctionParameter(number, self.noting_type(ty)),
            Entity::Variable(variable) => Term::Variable(variable),
            Entity::Enumerator(id, index) => {
                let value = self.enumerator(id, index, at);
                let term = self.integer_term(self[value].ty, self[id].enumerators[index as usize].1);
                self[term]
            }
            Entity::MemberOf(class) => self.name_term(self.keep(self.member_path(class, &path.last)))?,
            _ => self.written_name(qualifier, path)?,
        })
    }

    fn pack_size_term(&mut self, name: Name, at: At) -> Result<Term> {
        let (pack, length) = self.named_pack(name, at)?;
        if (0..length).all(|index| !self.element_of_pack(pack, index).1) {
            let term = self.integer_term(Ty::SIZE, length as i128);
            return Ok(self[term]);
        }
        self.context.is_dependent = true;
        Ok(Term::SizeOfPack(match (self.element_of_pack(pack, 0).0, pack) {
            (Entity::Argument(only, _), _) if length == 1 => only,
            (_, Entity::Argument(all, _)) => all,
            (Entity::Parameter(number, ty), _) => {
                Arg::Term(self.program.term(Term::FunctionParameter(number, ty)))
            }
            _ => Arg::Pack(Args::EMPTY),
        }))
    }

    pub fn named_pack(&mut self, name: Name, at: At) -> Result<(Entity<'a>, usize)> {
        let pack =
            self.look_up(DeclName::Identifier(name), Filter::Any, at)?.pop().map(|declared| declared.entity);
        pack.and_then(|pack| Some((pack, self.pack_length(pack)?)))
            .ok_or_else(|| error!(self, at, "`{}` is no pack", self.spelled(name)))
    }

    fn fold_term(&mut self, fold: &'a syn::Fold<'a>, at: At) -> Result<Term> {
        let (elements, initial, is_left_fold) = self.fold_parts(fold, at, Self::term)?;
        let operator = fold.operator;
        let initial = initial.unwrap_or(TermId::NONE);
        let pattern = match elements[..] {
            [(pattern, true)] => pattern,
            _ => {
                let terms: ArgList = elements.iter().map(|element| Arg::Term(element.0)).collect();
                let terms = self.program.args(&terms);
                self.program.term(Term::Braces(terms))
            }
        };
        self.context.is_dependent |= elements.iter().any(|element| element.1);
        let (left, right) = if is_left_fold { (initial, pattern) } else { (pattern, initial) };
        Ok(Term::Fold { operator, left, right, is_left_fold })
    }

    /// The elements of a fold, its initial value, and whether that comes first.
    pub fn fold_parts<T>(
        &mut self,
        fold: &'a syn::Fold<'a>,
        at: At,
        analyse: fn(&mut Self, &'a syn::Expr<'a>) -> Result<T>,
    ) -> Result<(super::pack::Expanded<T>, Option<T>, bool)> {
        if let Some(left) = fold.left
            && let Some(elements) = self.expand_if_pack(|sema| analyse(sema, left))?
        {
            return Ok((elements, fold.right.map(|right| analyse(self, right)).transpose()?, false));
        }
        let Some(right) = fold.right else { fail!(self, at, "this fold names no pack") };
        let initial = fold.left.map(|left| analyse(self, left)).transpose()?;
        Ok((self.expand(at, |sema| analyse(sema, right))?, initial, true))
    }
}
