//! Deduces the arguments of a class template from an initialiser.
//!
//! Each constructor becomes a function template that has the class's parameters too and returns the class. It is read
//! inside an outline of the class, in which a typedef stands for its own syntax.

use std::rc::Rc;

use syn::{DeclarationKind, Derivation, TemplateParameterKind, TypeSpecifier};
use wavesmith_cxx_parse::Place;

use crate::prelude::*;

/// The class template as its guides see it.
struct Outline<'a> {
    template: TemplateId,
    head: &'a syn::TemplateHead<'a>,
    scope: ScopeId,
    /// The class with its own parameters as arguments.
    own_type: &'a syn::TypeId<'a>,
    own_name: &'a Path<'a>,
}

/// A name that no token has.
fn invented_name(at: At) -> Name {
    Name(Name::NONE.0 - 1 - at.0)
}

impl<'a> Sema<'a> {
    /// Files a deduction guide with its template, if the declaration is one.
    pub fn declare_if_guide(
        &mut self,
        head: &'a syn::TemplateHead<'a>,
        written: Written<'a>,
    ) -> Result<bool> {
        let has_arrow =
            written.item.declarator.function().is_some_and(|function| function.trailing_result.is_some());
        let Some(path) = written.item.declarator.name.filter(|path| has_arrow && path.identifier().is_some())
        else {
            return Ok(false);
        };
        if !matches!(written.specifiers.ty, TypeSpecifier::None) {
            return Ok(false);
        }
        let Entity::Template(template) = self.look_up_one(Qualifier::None, &path.last, Filter::Types)?.entity
        else {
            fail!(self, written.at(), "a deduction guide needs a class template");
        };
        let body = TemplateBody::Item(written.specifiers, written.item);
        self.template_mut(template).guides.push(TemplateDeclaration { head, scope: written.scope, body });
        Ok(true)
    }

    pub(super) fn deduce_class(
        &mut self,
        template: TemplateId,
        initialiser: Initialiser<'a, '_>,
        at: At,
    ) -> Result<Ty> {
        if self[template].kind != TemplateKind::Class {
            unsupported!(self, at, "the arguments of an alias template cannot be deduced");
        }
        let candidates = self.guides(template, at)?;
        let (arguments, style) = match &initialiser {
            Initialiser::None => (&[][..], Style::Direct),
            Initialiser::List(arguments) => (*arguments, Style::Direct),
            Initialiser::One(Operand::Braces(braces), _) => (braces.elements, Style::Direct),
            Initialiser::One(operand, style) => (std::slice::from_ref(operand), *style),
        };
        let mut best = Best::None;
        let is_copy = matches!(arguments, &[Operand::Value(only)] if self.specialisation_of(self[only].ty).is_some_and(|it| it.0 == template));
        if let Initialiser::One(list @ Operand::Braces(_), _) = &initialiser
            && !is_copy
            && !arguments.is_empty()
        {
            let takes_list: Found =
                candidates.iter().copied().filter(|declared| self.takes_list(declared)).collect();
            best = self.best_of(&takes_list, &Call::new(at, std::slice::from_ref(list)))?;
        }
        let call = Call { style, ..Call::new(at, arguments) };
        if matches!(best, Best::None) {
            best = self.best_of(&candidates, &call)?;
        }
        match best {
            Best::One(viable) => Ok(self.signature_of(viable.function).result),
            _ => fail!(
                self,
                at,
                "the template arguments of `{}` cannot be deduced",
                self.show_template(template)
            ),
        }
    }

    fn guides(&mut self, template: TemplateId, at: At) -> Result<Found<'a>> {
        self.on_demand(self.fresh(self.template(template).declarations[0].scope), at, |sema| {
            if sema.template(template).constructions.is_empty() {
                sema.add_implicit_guides(template, at)?;
            }
            for guide in std::mem::take(&mut sema.template_mut(template).guides) {
                sema.add_guide(
                    template,
                    guide,
                    Guide { kind: GuideKind::Declared, class_parameters: 0 },
                    at,
                )?;
            }
            Ok(())
        })?;
        Ok(self
            .template(template)
            .constructions
            .iter()
            .map(|&guide| Declared::public(Entity::Overload(Overload::Template(guide))))
            .collect())
    }

    fn add_guide(
        &mut self,
        template: TemplateId,
        declaration: TemplateDeclaration<'a>,
        guide: Guide,
        at: At,
    ) -> Result<()> {
        let owner = Owner::Namespace(self.namespace_around(self[template].owner));
        let (name, shape, pattern) = self.function_pattern(declaration, owner)?;
        let function = self.add_template(name, owner, TemplateKind::Function, declaration, at);
        self.program[function].pattern = Some(Rc::new(pattern));
        self.template_mut(function).shape = Some(FunctionShape { guide: Some(guide), ..shape });
        self.template_mut(template).constructions.push(function);
        Ok(())
    }

    fn add_implicit_guides(&mut self, template: TemplateId, at: At) -> Result<()> {
        let declarations = &self.template(template).declarations;
        let declaration = *declarations.iter().rfind(|it| it.is_definition()).unwrap_or(&declarations[0]);
        let TemplateBody::Class(class) = declaration.body else { return Ok(()) };
        let outline = self.outline(template, declaration, class.at);
        let members = self.outlined_members(&outline, class)?;
        let constructors: Vec<_> = members
            .iter()
            .filter(|(_, written)| self.declared_key(*written) == DeclName::Constructor)
            .collect();
        for &&(head, written) in &constructors {
            let kind = if head.is_some() { GuideKind::ConstructorTemplate } else { GuideKind::Constructor };
            let suffix = written.item.declarator.function().copied().unwrap_or_default();
            self.add_implicit_guide(&outline, kind, head, suffix, Some(written), at)?;
        }
        let with_parameters = |sema: &Self, parameters: &[syn::Parameter<'a>]| syn::FunctionSuffix {
            parameters: sema.keep_all(parameters),
            ..Default::default()
        };
        let copy = with_parameters(self, &[syn::Parameter { ty: *outline.own_type, default: None }]);
        self.add_implicit_guide(&outline, GuideKind::Copy, None, copy, None, at)?;
        if !constructors.is_empty() {
            return Ok(());
        }
        self.add_implicit_guide(&outline, GuideKind::Constructor, None, Default::default(), None, at)?;
        let is_field = |written: &Written| {
            written.item.declarator.function().is_none() && !written.has(Keywords::STATIC | Keywords::TYPEDEF)
        };
        let fields = members
            .iter()
            .map(|member| member.1)
            .filter(is_field)
            .map(|written| self.field_as_parameter(written));
        let fields: Vec<_> = fields.collect();
        if self.has_cxx20() && !fields.is_empty() && class.bases.is_none() {
            self.add_implicit_guide(
                &outline,
                GuideKind::Aggregate,
                None,
                with_parameters(self, &fields),
                None,
                at,
            )?;
        }
        Ok(())
    }

    /// It has a default, which is never read, since an aggregate's last fields may be left out.
    fn field_as_parameter(&self, written: Written<'a>) -> syn::Parameter<'a> {
        let mut declarator = written.item.declarator;
        if matches!(declarator.derivations.last(), Some(Derivation::Array(_))) {
            declarator.derivations =
                self.keep_all(&[declarator.derivations, &[Derivation::RvalueReference]].concat());
        }
        syn::Parameter {
            ty: syn::TypeId { specifiers: *written.specifiers, declarator },
            default: Some(written.at()),
        }
    }

    fn outline(&mut self, template: TemplateId, declaration: TemplateDeclaration<'a>, at: At) -> Outline<'a> {
        let mut parameters = declaration.head.parameters.to_vec();
        for (index, parameter) in parameters.iter_mut().enumerate() {
            parameter.name =
                if parameter.name.is_some() { parameter.name } else { invented_name(parameter.at) };
            let defaults =
                self.template(template).declarations.iter().map(|it| it.head.parameters[index].default);
            parameter.default = parameter.default.or(defaults.flatten().next());
        }
        let type_named = |path| {
            self.keep(syn::TypeId {
                specifiers: syn::Specifiers::of(at, TypeSpecifier::Named(path)),
                declarator: syn::Declarator::empty(at),
            })
        };
        let arguments = parameters.iter().map(|parameter| {
            let path = self.keep(Path::unqualified(at, Word::Identifier(parameter.name)));
            let argument = match parameter.kind {
                TemplateParameterKind::Value(_) => {
                    syn::Argument::Expr(self.keep(syn::Expr { at, kind: syn::ExprKind::Name(path) }))
                }
                _ => syn::Argument::Type(type_named(path)),
            };
            if parameter.is_pack { syn::Argument::Expansion(self.keep(argument)) } else { argument }
        });
        let arguments = Some(self.keep_all(&arguments.collect::<Vec<_>>()));
        let last = syn::Segment { at, word: Word::Identifier(invented_name(at)), arguments };
        let own_name = self.keep(Path { is_global: false, qualifiers: &[], last });
        let own_type = type_named(own_name);
        let head =
            self.keep(syn::TemplateHead { parameters: self.keep_all(&parameters), ..*declaration.head });
        let scope = self.scopes.add(ScopeKind::Table, declaration.scope);
        self.scopes.bind(
            scope,
            DeclName::Identifier(invented_name(at)),
            Declared::public(Entity::Template(template)),
            At(0),
        );
        self.scopes.bind(
            scope,
            self[template].name,
            Declared::public(Entity::Synonym(own_type, template)),
            At(0),
        );
        Outline { template, head, scope, own_type, own_name }
    }

    /// Reads the class's body, binds the names that a constructor may use, and gives the members that are no types.
    fn outlined_members(
        &mut self,
        outline: &Outline<'a>,
        class: &'a syn::ClassSpecifier<'a>,
    ) -> Result<Vec<(Option<&'a syn::TemplateHead<'a>>, Written<'a>)>> {
        let mut members = Vec::new();
        let Some(body) = class.body else { return Ok(members) };
        let (scope, _) = self.open_head(outline.head, outline.scope)?;
        let name =
            if let DeclName::Identifier(name) = self[outline.template].name { name } else { Name::NONE };
        let mut next = body.next();
        while self.token(next).kind != Kind::CloseBrace {
            let member = self.within(self.fresh(scope), |sema| {
                sema.parse(next, |parser| parser.declaration(Place::Class(name)))
            })?;
            next = member.next;
            let (head, simple) = match member.kind {
                DeclarationKind::Simple(simple) => (None, simple),
                DeclarationKind::Template(
                    head,
                    &syn::Declaration { kind: DeclarationKind::Simple(simple), .. },
                ) => (Some(head), simple),
                DeclarationKind::Using(declarators) => {
                    for declarator in declarators {
                        self.bind_outlined(outline, declarator.name, None);
                    }
                    continue;
                }
                _ => continue,
            };
            if simple.specifiers.keywords.contains(Keywords::FRIEND) {
                continue;
            }
            if let TypeSpecifier::Class(&syn::ClassSpecifier { name: Some(path), .. })
            | TypeSpecifier::Enum(&syn::EnumSpecifier { name: Some(path), .. }) = simple.specifiers.ty
            {
                self.bind_outlined(outline, path, None);
            }
            for item in simple.declarators {
                let written = Written { specifiers: &simple.specifiers, item, scope };
                let is_synonym = written.has(Keywords::TYPEDEF) && head.is_none() && !simple.mentions_tag;
                match item.declarator.name {
                    Some(path) if written.has(Keywords::TYPEDEF | Keywords::STATIC) => {
                        let id = self
                            .keep(syn::TypeId { specifiers: simple.specifiers, declarator: item.declarator });
                        self.bind_outlined(outline, path, is_synonym.then_some(id));
                    }
                    _ => members.push((head, written)),
                }
            }
        }
        Ok(members)
    }

    fn bind_outlined(
        &mut self,
        outline: &Outline<'a>,
        path: &Path<'a>,
        synonym: Option<&'a syn::TypeId<'a>>,
    ) {
        let name = self.key_of(path.last.word);
        if self.scopes.first(outline.scope, name).is_none() {
            let entity = synonym
                .map_or(Entity::MemberOf(outline.own_name), |id| Entity::Synonym(id, TemplateId::NONE));
            self.scopes.bind(
                outline.scope,
                name,
                Declared::public(entity),
                synonym.map_or(path.last.at, |id| id.declarator.at),
            );
        }
    }

    fn add_implicit_guide(
        &mut self,
        outline: &Outline<'a>,
        kind: GuideKind,
        own_head: Option<&'a syn::TemplateHead<'a>>,
        suffix: syn::FunctionSuffix<'a>,
        constructor: Option<Written<'a>>,
        at: At,
    ) -> Result<()> {
        let own_head = own_head.copied().unwrap_or_default();
        let parameters = self.keep_all(&[outline.head.parameters, own_head.parameters].concat());
        let head = self.keep(syn::TemplateHead {
            parameters,
            requirement: own_head.requirement.or(outline.head.requirement),
        });
        let suffix = self.keep(syn::FunctionSuffix {
            trailing_result: Some(outline.own_type),
            exceptions: syn::Exceptions::Unstated,
            ..suffix
        });
        let place = outline.own_name.last.at;
        let name =
            if let DeclName::Identifier(name) = self[outline.template].name { name } else { Name::NONE };
        let declarator = syn::Declarator {
            name: Some(self.keep(Path::unqualified(place, Word::Identifier(name)))),
            derivations: self.keep_all(&[Derivation::Function(suffix)]),
            ..syn::Declarator::empty(place)
        };
        let item = syn::InitDeclarator {
            requirement: constructor.and_then(|it| it.item.requirement),
            ..syn::InitDeclarator::new(declarator)
        };
        let mut specifiers =
            constructor.map_or(syn::Specifiers::of(place, TypeSpecifier::None), |it| *it.specifiers);
        // A guide is never called, so it suits the host and the device alike.
        specifiers.attributes = &[];
        specifiers.keywords |= Keywords::CONSTEXPR;
        let declaration = TemplateDeclaration {
            head,
            scope: outline.scope,
            body: TemplateBody::Item(self.keep(specifiers), self.keep(item)),
        };
        self.add_guide(
            outline.template,
            declaration,
            Guide { kind, class_parameters: outline.head.parameters.len() },
            at,
        )
    }
}
