//! Declarations of templates.

use std::rc::Rc;

use syn::{DeclarationKind, TemplateParameterKind, TypeSpecifier};
use wavesmith_cxx_parse::MemberUse;

use crate::declarations::has_this;
use crate::prelude::*;

impl<'a> Sema<'a> {
    pub fn declare_template(
        &mut self,
        head: &'a syn::TemplateHead<'a>,
        inner: &'a syn::Declaration<'a>,
        site: Site,
    ) -> Result<()> {
        let mut innermost = inner;
        while let DeclarationKind::Template(_, declaration) = innermost.kind {
            innermost = declaration;
        }
        let declaration = |body| TemplateDeclaration { head, scope: site.scope, body };
        match (inner.kind, innermost.kind) {
            (DeclarationKind::Template(..), _) if head.parameters.is_empty() => self.declare(inner, site),
            (_, DeclarationKind::OutOfLine(name)) => self.record_out_of_line(head, name, inner.at, site),
            (DeclarationKind::Concept(name, constraint), _) => {
                let path = self.keep(Path::unqualified(inner.at, Word::Identifier(name)));
                self.declare_named_template(
                    TemplateKind::Concept,
                    path,
                    declaration(TemplateBody::Concept(constraint)),
                    site,
                )
            }
            (DeclarationKind::Simple(simple), _) => match (simple.specifiers.ty, simple.declarators) {
                (TypeSpecifier::Class(class @ syn::ClassSpecifier { name: Some(path), .. }), []) => {
                    if head.parameters.is_empty() && path.last.arguments.is_none() {
                        return self.class_specifier(class, site).map(drop);
                    }
                    self.declare_named_template(
                        TemplateKind::Class,
                        path,
                        declaration(TemplateBody::Class(class)),
                        site,
                    )
                }
                (TypeSpecifier::Enum(_), []) if head.parameters.is_empty() => self.declare(inner, site),
                (_, [_]) => self.declare_item_template(head, Written::first_of(simple, site.scope), site),
                _ => fail!(self, inner.at, "a template declares one class, function, variable or alias"),
            },
            _ => fail!(self, inner.at, "this cannot be a template"),
        }
    }

    fn declare_item_template(
        &mut self,
        head: &'a syn::TemplateHead<'a>,
        written: Written<'a>,
        site: Site,
    ) -> Result<()> {
        let Some(path) = written.item.declarator.name else { fail!(self, written.at(), "expected a name") };
        let declaration = TemplateDeclaration {
            head,
            scope: site.scope,
            body: TemplateBody::Item(written.specifiers, written.item),
        };
        if written.has(Keywords::TYPEDEF) {
            return self.declare_named_template(TemplateKind::Alias, path, declaration, site);
        }
        if written.item.declarator.function().is_none() {
            if head.parameters.is_empty() && path.last.arguments.is_none() {
                return self.declare_static_variable(written, site);
            }
            return self.declare_named_template(TemplateKind::Variable, path, declaration, site);
        }
        if self.declare_if_guide(head, written)? {
            return Ok(());
        }
        if head.parameters.is_empty() {
            return self.specialise_explicitly(written, site);
        }
        if path.is_qualified() {
            return self.declare_function_template(head, written, site);
        }
        if let ScopeKind::Class(class) = self.scopes[site.scope].kind {
            self.note_method(class, written, true);
            self.note_member_template(path);
        }
        if self.marks_of(written).contains(Marks::KERNEL) {
            self.host.kernel_templates.extend(path.last.identifier());
        }
        self.postpone(written, site, Some(head));
        Ok(())
    }

    fn note_member_template(&mut self, path: &Path) {
        if let Some(name) = path.last.identifier() {
            self.note_member_use(name, MemberUse::Template);
        }
    }

    pub fn add_template(
        &mut self,
        name: DeclName,
        owner: Owner,
        kind: TemplateKind,
        declaration: TemplateDeclaration<'a>,
        at: At,
    ) -> TemplateId {
        self.tables
            .templates
            .push(TemplateInfo { declarations: smallvec![declaration], ..TemplateInfo::default() });
        self.program.add_template(Template { name, owner, loc: self.loc(at), kind, pattern: None })
    }

    /// Any template but a function's, or a specialisation of one.
    fn declare_named_template(
        &mut self,
        kind: TemplateKind,
        path: &'a Path<'a>,
        mut declaration: TemplateDeclaration<'a>,
        site: Site,
    ) -> Result<()> {
        let (name, at) = (self.key_of(path.last.word), path.last.at);
        let qualifier =
            self.adjusted(|context| context.ignores_access = true, |sema| sema.qualifier(path))?;
        declaration.scope = self.reentered(site.scope, qualifier);
        if path.is_qualified() || path.last.arguments.is_some() {
            let template = match self
                .adjusted(
                    |context| context.ignores_access = true,
                    |sema| sema.look_up_one(qualifier, &path.last, Filter::Any),
                )?
                .entity
            {
                Entity::Template(template) if self[template].kind == kind => template,
                _ => fail!(self, at, "`{}` is no template of this kind", self.show_name(name)),
            };
            if path.last.arguments.is_none() {
                return self.redeclare_template(template, declaration, at);
            }
            self.template_mut(template).partials.push(Partial {
                declaration,
                name: &path.last,
                pattern: None,
            });
            return Ok(());
        }
        if let ScopeKind::Class(_) = self.scopes[site.scope].kind {
            self.note_member_template(path);
        }
        let is_library = self.in_library();
        let own = self.scopes.all(self.table_of(site.scope), name).find(|it| {
            it.declared.is_library == is_library && matches!(it.declared.entity, Entity::Template(_))
        });
        let mut earlier = own.map(|binding| binding.declared.entity);
        if earlier.is_none() && kind == TemplateKind::Class && !declaration.is_definition() {
            earlier = self.library_entity(site, name);
        }
        match earlier {
            Some(Entity::Template(template)) if self[template].kind != kind => {
                Err(self.conflict(name, at, At::NONE))
            }
            Some(Entity::Template(template))
                if self.head_of(template).parameters.len() == declaration.head.parameters.len() =>
            {
                self.redeclare_template(template, declaration, at)
            }
            _ => {
                let template = self.add_template(name, self.owner_of(site.scope), kind, declaration, at);
                // An alias is declared only after its type, so `using A = ns::A<T>` can hide an outer `A`.
                let visible =
                    if let (TemplateKind::Alias, TemplateBody::Item(_, item)) = (kind, declaration.body) {
                        item.declarator.at
                    } else {
                        at
                    };
                self.bind(site, name, Entity::Template(template), visible);
                Ok(())
            }
        }
    }

    pub fn head_of(&self, template: TemplateId) -> &'a syn::TemplateHead<'a> {
        self.template(template).declarations[0].head
    }

    fn redeclare_template(
        &mut self,
        template: TemplateId,
        declaration: TemplateDeclaration<'a>,
        at: At,
    ) -> Result<()> {
        let is_defined = self.template(template).declarations.iter().any(TemplateDeclaration::is_definition);
        let is_member_of_instance = self.is_in_template(self[template].owner);
        if is_defined && declaration.is_definition() {
            // An explicit specialisation of a member template takes the place of the class template's own.
            match (is_member_of_instance, self.scopes[declaration.scope].is_templated) {
                (true, true) => return Ok(()),
                (true, false) => {}
                _ => return Err(self.redefinition(self[template].name, at, self[template].loc)),
            }
        }
        self.template_mut(template).declarations.push(declaration);
        Ok(())
    }

    /// Binds each parameter to itself, in a scope inside `outer`.
    pub fn open_head(
        &mut self,
        head: &'a syn::TemplateHead<'a>,
        outer: ScopeId,
    ) -> Result<(ScopeId, &'a [TemplateParameter])> {
        let depth = self.scopes[outer].open_depth;
        let mut args = ArgList::new();
        for (index, written) in head.parameters.iter().enumerate() {
            let parameter = Parameter { depth, index: index as u16, is_pack: written.is_pack };
            let own = match written.kind {
                TemplateParameterKind::Type(_) => Arg::Type(self.program.ty(TypeKind::Parameter(parameter))),
                TemplateParameterKind::Template(_) => {
                    Arg::DependentTemplate(self.program.ty(TypeKind::Parameter(parameter)))
                }
                TemplateParameterKind::Value(_) => Arg::Term(self.program.term(Term::Parameter(parameter))),
            };
            let expansion = self.expansion_of(own);
            args.push(if written.is_pack { Arg::Pack(self.program.args(&[expansion])) } else { own });
        }
        let scope = self.bind_parameters(head, outer, &args);
        let parameters = self.within(Context { ignores_access: true, ..self.fresh(scope) }, |sema| {
            head.parameters
                .iter()
                .map(|written| sema.parameter_pattern(written))
                .collect::<Result<SmallVec<[_; 4]>>>()
        })?;
        Ok((scope, self.keep_all(&parameters)))
    }

    fn parameter_pattern(&mut self, written: &'a syn::TemplateParameter<'a>) -> Result<TemplateParameter> {
        let kind = match written.kind {
            TemplateParameterKind::Type(None) => ParameterKind::Type(TermId::NONE),
            TemplateParameterKind::Type(Some(concept)) => ParameterKind::Type(self.unresolved_name(concept)?),
            TemplateParameterKind::Template(_) => ParameterKind::Template,
            TemplateParameterKind::Value(id) => ParameterKind::Value(self.value_parameter_type(id, 0)?),
        };
        Ok(TemplateParameter { kind, is_pack: written.is_pack })
    }

    /// Analyses the declaration of a function template with its parameters bound to themselves.
    pub fn function_pattern(
        &mut self,
        declaration: TemplateDeclaration<'a>,
        owner: Owner,
    ) -> Result<(DeclName, FunctionShape<'a>, FunctionPattern)> {
        let (scope, parameters) = self.open_head(declaration.head, declaration.scope)?;
        let written = declaration.written(scope);
        self.within(Context { ignores_access: true, ..self.fresh(scope) }, |sema| {
            let stated = sema.stated_function(written, scope)?;
            let term = |sema: &mut Self, clause: Option<&'a syn::Expr<'a>>| {
                clause.map_or(Ok(TermId::NONE), |clause| sema.term(clause))
            };
            let requirement = term(sema, declaration.head.requirement)?;
            let trailing_requirement =
                sema.in_scope(stated.prototype.scope, |sema| term(sema, written.item.requirement))?;
            let Prototype { ty, defaults, .. } = stated.prototype;
            let types = sema.signature(ty).map_or(&[][..], |signature| &signature.parameters);
            let is_required = |&index: &usize| {
                !matches!(sema[types[index]], TypeKind::Expansion(_))
                    && defaults.get(index).is_none_or(Option::is_none)
            };
            let required = (0..types.len()).filter(is_required).count();
            let has_this = matches!(owner, Owner::Class(_)) && has_this(written, stated.name);
            let shape = FunctionShape { parameters, ty, required, has_this, side: stated.side, guide: None };
            Ok((
                stated.name,
                shape,
                FunctionPattern { parameters: parameters.to_vec(), ty, requirement, trailing_requirement },
            ))
        })
    }

    pub fn declare_function_template(
        &mut self,
        head: &'a syn::TemplateHead<'a>,
        written: Written<'a>,
        site: Site,
    ) -> Result<()> {
        let (owner, scope) = self.function_owner(written, site)?;
        let declaration =
            TemplateDeclaration { head, scope, body: TemplateBody::Item(written.specifiers, written.item) };
        let (name, shape, pattern) = self.function_pattern(declaration, owner)?;
        let is_qualified = written.item.declarator.name.is_some_and(|path| path.is_qualified())
            && owner != self.owner_of(site.scope);
        let may_repeat = is_qualified || !matches!(owner, Owner::Class(_));
        let earlier =
            if may_repeat { self.earlier_declarations(written, owner, site)? } else { Found::new() };
        let template = match self.redeclared_template(&earlier, declaration, shape, &pattern, is_qualified) {
            Some(template) => {
                self.redeclare_template(template, declaration, written.at()).map(|()| template)?
            }
            None if is_qualified => fail!(
                self,
                written.at(),
                "no earlier declaration matches this one of `{}`",
                self.show_name(name)
            ),
            None => {
                let template =
                    self.add_template(name, owner, TemplateKind::Function, declaration, written.at());
                self.program[template].pattern = Some(Rc::new(pattern));
                self.template_mut(template).shape = Some(shape);
                template
            }
        };
        if !is_qualified {
            self.bind_function(
                Overload::Template(template),
                self.declared_key(written),
                owner,
                written,
                site,
            );
        }
        Ok(())
    }

    fn redeclared_template(
        &self,
        earlier: &Found<'a>,
        declaration: TemplateDeclaration<'a>,
        shape: FunctionShape<'a>,
        pattern: &FunctionPattern,
        is_qualified: bool,
    ) -> Option<TemplateId> {
        let templates = || {
            earlier.iter().filter_map(|it| {
                if let Some(Overload::Template(template)) = it.overload() { Some(template) } else { None }
            })
        };
        let is_defined =
            |template| self.template(template).declarations.iter().any(TemplateDeclaration::is_definition);
        let same = templates().filter(|&template| self[template].pattern.as_deref() == Some(pattern)).find(
            |&template| {
                // A pattern has lost what aliases such as `void_t` drop, so two definitions are two templates.
                let are_both_defined = declaration.is_definition() && is_defined(template);
                is_qualified
                    || (!are_both_defined
                        && Self::may_be_one_function(self.shape(template).side, shape.side, false))
            },
        );
        // A definition outside the class may spell its dependent types otherwise. It must mean one of the members.
        let count =
            |ty| self.signature(ty).map(|signature| (signature.parameters.len(), signature.qualifiers));
        let mut similar = templates().filter(|&template| {
            let other = self.shape(template);
            is_qualified
                && !is_defined(template)
                && other.parameters.len() == shape.parameters.len()
                && count(other.ty) == count(shape.ty)
        });
        same.or_else(|| similar.next().filter(|_| similar.next().is_none()))
    }

    pub fn shape(&self, template: TemplateId) -> FunctionShape<'a> {
        self.template(template).shape.expect("a function template has a shape")
    }
}
