//! Reads a run of declarations, and decides which errors count at once.

use syn::{DeclarationKind, TypeSpecifier};
use wavesmith_cxx_lex::{Contraction, Report, literal};
use wavesmith_cxx_parse::Place;

use crate::prelude::*;

static NO_PARAMETERS: syn::TemplateHead = syn::TemplateHead { parameters: &[], requirement: None };

impl<'a> Sema<'a> {
    /// Reads the declarations of a namespace up to its end. It fails only in the built-in headers.
    pub fn declarations(&mut self, mut at: At, site: Site) -> Result<()> {
        self.in_scope(site.scope, |sema| {
            while !matches!(sema.token(at).kind, Kind::End | Kind::CloseBrace)
                && sema.report.errors.len() < Report::MAX_ERRORS
            {
                at = match sema.next_declaration(at, site) {
                    Ok(next) => next,
                    Err(error) if sema.in_library() => return Err(error),
                    Err(error) => {
                        sema.report_error(error, at);
                        sema.parse(at, |parser| Ok(parser.skip_declaration()))?.max(at.next())
                    }
                };
            }
            Ok(())
        })
    }

    fn next_declaration(&mut self, at: At, site: Site) -> Result<At> {
        let declaration = self.parse(at, |parser| parser.declaration(Place::Namespace))?;
        if let DeclarationKind::Linkage { is_c, body } = declaration.kind {
            let site = Site { has_c_linkage: is_c, ..site };
            if self.token(body).kind != Kind::OpenBrace {
                return self.deeper(|sema| sema.next_declaration(body, site));
            }
            return self.deeper(|sema| sema.declarations(body.next(), site)).map(|()| declaration.next);
        }
        self.note_region(declaration);
        if let Err(error) = self.declare(declaration, site) {
            if self.in_library() {
                return Err(error);
            }
            self.declaration_failed(declaration, site, error);
        }
        Ok(declaration.next)
    }

    /// Host code uses libraries that we have no declarations of, so most errors wait until device code meets them.
    fn declaration_failed(&mut self, declaration: &'a syn::Declaration<'a>, site: Site, error: Error) {
        let mut inner = declaration;
        while let DeclarationKind::Template(_, declaration)
        | DeclarationKind::Instantiation { declaration, .. } = inner.kind
        {
            inner = declaration;
        }
        let counts_now = match inner.kind {
            _ if !self.is_hip() || self.has_passed_a_limit() => true,
            DeclarationKind::Simple(simple) => {
                let is_class = matches!(simple.specifiers.ty, TypeSpecifier::Class(class) if class.body.is_some() && class.name.is_none_or(|name| name.identifier().is_some()));
                let mut items = simple.declarators.iter().map(|item| Written {
                    specifiers: &simple.specifiers,
                    item,
                    scope: site.scope,
                });
                items.any(|written| self.is_checked_at_once(written) || self.replaces_device_code(written))
                    || (is_class && self.is_in_main_file(inner.at))
            }
            DeclarationKind::Using(_)
            | DeclarationKind::UsingNamespace(_)
            | DeclarationKind::UsingEnum(_) => false,
            DeclarationKind::NamespaceAlias(..)
            | DeclarationKind::OutOfLine(_)
            | DeclarationKind::Bindings(..) => false,
            _ => true,
        };
        if counts_now {
            self.report_error(error, declaration.at);
            return;
        }
        let error = self.defer(error, declaration.at);
        self.host.failures.push((declaration.at, error));
        self.poison_names(inner, site, error);
    }

    pub fn poison_names(&mut self, declaration: &'a syn::Declaration<'a>, site: Site, error: ErrorId) {
        let mut names = SmallVec::<[DeclName; 2]>::new();
        match declaration.kind {
            DeclarationKind::Simple(simple) => {
                let items = simple.declarators.iter().filter(|item| item.declarator.function().is_none());
                names.extend(
                    items.filter_map(|item| item.declarator.name?.identifier()).map(DeclName::Identifier),
                );
                if let TypeSpecifier::Enum(syn::EnumSpecifier { name: Some(name), .. }) = simple.specifiers.ty
                {
                    names.push(self.key_of(name.last.word));
                }
            }
            DeclarationKind::Using(declarators) => {
                names.extend(declarators.iter().map(|it| self.key_of(it.name.last.word)))
            }
            DeclarationKind::NamespaceAlias(name, _) => names.push(DeclName::Identifier(name)),
            _ => {}
        }
        for name in names {
            // A using-declaration of a host function must not spoil the device functions of that name.
            let table = self.table_of(site.scope);
            if self.declared_in(table, name, Filter::Functions, declaration.at).is_empty() {
                self.bind(site, name, Entity::Poisoned(error), declaration.at);
            }
        }
    }

    /// Whether it specialises a function for the device with types that we know. Without it, the template would be used.
    fn replaces_device_code(&mut self, written: Written<'a>) -> bool {
        let (Some(function), Some(name)) = (written.item.declarator.function(), written.item.declarator.name)
        else {
            return false;
        };
        let arguments = name
            .qualifiers
            .iter()
            .chain([&name.last])
            .flat_map(|segment| segment.arguments.unwrap_or_default());
        let arguments = arguments
            .filter_map(|argument| if let syn::Argument::Type(id) = argument { Some(*id) } else { None });
        let result =
            self.keep(syn::TypeId { specifiers: *written.specifiers, declarator: written.item.declarator });
        let mut types =
            function.parameters.iter().map(|parameter| &parameter.ty).chain(arguments).chain([result]);
        written.has_body()
            && self.side_of(written, self.marks_of(written)) != Side::Host
            && !types.any(|id| self.is_undeclared_type(id))
    }

    /// Whether an error in it is the user's for certain.
    pub fn is_checked_at_once(&self, written: Written<'a>) -> bool {
        let marks = self.marks_of(written);
        let is_checked = || self.settings.flags.check_all || self.is_in_main_file(written.at());
        marks.contains(Marks::KERNEL) || (marks.intersects(Marks::DEVICE_STORAGE) && is_checked())
    }

    /// A declaration in a namespace or a class, or one in a block that makes no variable.
    pub fn declare(&mut self, declaration: &'a syn::Declaration<'a>, site: Site) -> Result<()> {
        let at = declaration.at;
        match declaration.kind {
            DeclarationKind::Empty => Ok(()),
            DeclarationKind::Simple(simple) => self.declare_simple(simple, site),
            DeclarationKind::Bindings(simple, names) => {
                self.declare_bindings(simple, names, None, &mut Vec::new())
            }
            DeclarationKind::Template(head, inner) => self.declare_template(head, inner, site),
            DeclarationKind::Instantiation { is_extern, declaration } => {
                self.instantiate_explicitly(declaration, is_extern, site)
            }
            DeclarationKind::Namespace { names, body } => self.define_namespace(names, body, site, at),
            DeclarationKind::NamespaceAlias(name, target) => {
                let namespace = self.named_namespace(target)?;
                self.bind(site, DeclName::Identifier(name), Entity::Namespace(namespace), at);
                Ok(())
            }
            DeclarationKind::UsingNamespace(path) => {
                let namespace = self.named_namespace(path)?;
                self.add_directive(site.scope, namespace, at);
                Ok(())
            }
            DeclarationKind::UsingEnum(path) => self.use_enumerators(path, site),
            DeclarationKind::Using(declarators) => {
                declarators.iter().try_for_each(|it| self.declare_using(it, site))
            }
            DeclarationKind::StaticAssert { condition, message } => {
                self.static_assert(condition, message, at)
            }
            DeclarationKind::Contraction(number) => {
                let contraction = self.contraction_pragma(number);
                self.tables.contractions.push((at, contraction));
                Ok(())
            }
            // In HIP it is the host's.
            DeclarationKind::Asm if self.is_hip() => Ok(()),
            DeclarationKind::Asm => {
                let open =
                    (at.0..declaration.next.0).map(At).find(|&at| self.token(at).kind == Kind::OpenParen);
                let text = self.parse_closed_expression(open.unwrap_or(at).next())?;
                let text = self.constant_text(text)?;
                self.tables.assembly += &(text + "\n");
                Ok(())
            }
            DeclarationKind::Access(_)
            | DeclarationKind::Linkage { .. }
            | DeclarationKind::Concept(..)
            | DeclarationKind::OutOfLine(_) => {
                fail!(self, at, "this declaration cannot stand here")
            }
        }
    }

    /// None for the default.
    pub fn contraction_pragma(&self, number: At) -> Option<Contraction> {
        match literal::number(self.names.bytes(self.token(number).name)) {
            Ok((literal::Number::Integer { value, .. }, _)) => {
                [Contraction::Never, Contraction::WithinExpression, Contraction::Always]
                    .get(value as usize)
                    .copied()
            }
            _ => None,
        }
    }

    fn static_assert(
        &mut self,
        condition: &'a syn::Expr<'a>,
        message: Option<&'a syn::Expr<'a>>,
        at: At,
    ) -> Result<()> {
        let is_in_header = matches!(self.scopes[self.context.scope].kind, ScopeKind::Namespace(_))
            && !self.is_in_main_file(at);
        let holds = match self.constant_condition(condition) {
            // It is about the host's libraries.
            Err(Error::Hard(_)) if self.tolerates() || (is_in_header && self.is_hip()) => true,
            result => result?,
        };
        if holds {
            return Ok(());
        }
        let text = message.map(|message| self.constant_text(message)).transpose()?;
        let reason = text.map_or(String::new(), |text| format!(": {text}"));
        Err(self.diagnostic(at, format!("this static assertion fails{reason}")).into())
    }

    /// Declares the class or the enumeration in the specifiers, if any, and gives specifiers that only name it.
    pub fn with_tag_declared(
        &mut self,
        simple: &'a syn::Simple<'a>,
        site: Site,
    ) -> Result<&'a syn::Specifiers<'a>> {
        let specifiers = &simple.specifiers;
        let (ty, is_unnamed) = match specifiers.ty {
            TypeSpecifier::Class(class) => (self.class_specifier(class, site)?, class.name.is_none()),
            TypeSpecifier::Enum(id) => (self.enum_specifier(id, site)?, id.name.is_none()),
            _ => return Ok(specifiers),
        };
        let plain = simple.declarators.iter().find(|item| item.declarator.derivations.is_empty());
        if let Some(item) = plain.filter(|_| is_unnamed && specifiers.keywords.contains(Keywords::TYPEDEF)) {
            match self[ty] {
                TypeKind::Class(class) => self.program[class].name = item.declarator.identifier(),
                TypeKind::Enum(id) => self.program[id].name = item.declarator.identifier(),
                _ => {}
            }
        }
        Ok(self.keep(syn::Specifiers { ty: TypeSpecifier::Builtin(ty), ..*specifiers }))
    }

    /// The class, if this declares an anonymous struct or union.
    pub fn anonymous_class(&self, simple: &syn::Simple, declared: &syn::Specifiers) -> Option<ClassId> {
        match (simple.specifiers.ty, declared.ty) {
            (TypeSpecifier::Class(class), TypeSpecifier::Builtin(ty))
                if class.name.is_none() && simple.declarators.is_empty() =>
            {
                self.class_of(ty)
            }
            _ => None,
        }
    }

    fn declare_simple(&mut self, simple: &'a syn::Simple<'a>, site: Site) -> Result<()> {
        let specifiers = self.with_tag_declared(simple, site)?;
        if let Some(class) = self.anonymous_class(simple, specifiers) {
            return self.declare_anonymous_variable(class, specifiers, site).map(drop);
        }
        let may_declare_tag = simple.mentions_tag && std::ptr::eq(specifiers, &simple.specifiers);
        for item in simple.declarators {
            let written = Written { specifiers, item, scope: site.scope };
            if self.declare_if_guide(&NO_PARAMETERS, written)? {
                continue;
            }
            if may_declare_tag || !self.can_wait(written) {
                self.declare_at_once(written, site, None)?;
            } else {
                self.postpone(written, site, None);
            }
        }
        Ok(())
    }
}
