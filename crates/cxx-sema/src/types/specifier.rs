//! The type that specifiers name.

use syn::TypeSpecifier;

use crate::prelude::*;

impl<'a> Sema<'a> {
    #[inline]
    pub fn type_id(&mut self, id: &'a syn::TypeId<'a>) -> Result<Ty> {
        self.typed_id(id).map(|typed| typed.ty)
    }

    pub fn typed_id(&mut self, id: &'a syn::TypeId<'a>) -> Result<Typed> {
        self.deeper(|sema| {
            let base = sema.specified_type(&id.specifiers)?;
            sema.declared_type(base, &id.declarator)
        })
    }

    pub fn specified_type(&mut self, specifiers: &'a syn::Specifiers<'a>) -> Result<Typed> {
        let Typed { mut ty, align } = match self.type_specifier(specifiers) {
            Err(Error::Hard(_)) if self.tolerates() => return Ok(Ty::UNKNOWN.into()),
            result => result?,
        };
        if specifiers.keywords.intersects(Keywords::ACCESS) {
            ty = self.with_access(ty, specifiers)?;
        }
        ty = self.qualified(ty, specifiers.decoration.qualifiers);
        if let Some(space) = specifiers.decoration.space {
            ty = ty.in_space(space);
        }
        Ok(Typed { ty: self.attributed(ty, specifiers.attributes)?, align })
    }

    /// An image type under `read_only` and its kin.
    fn with_access(&mut self, ty: Ty, specifiers: &syn::Specifiers) -> Result<Ty> {
        let TypeKind::Opaque(Opaque::Image(shape, _)) = self[ty] else {
            fail!(self, specifiers.at, "an access qualifier needs an image, not `{}`", self.show(ty))
        };
        let access = match specifiers.keywords & Keywords::ACCESS {
            Keywords::READ_ONLY => ImageAccess::ReadOnly,
            Keywords::WRITE_ONLY => ImageAccess::WriteOnly,
            Keywords::READ_WRITE => ImageAccess::ReadWrite,
            _ => fail!(self, specifiers.at, "an image has only one access qualifier"),
        };
        Ok(self.program.ty(TypeKind::Opaque(Opaque::Image(shape, access))).with(ty.qualifiers()))
    }

    #[inline]
    fn type_specifier(&mut self, specifiers: &'a syn::Specifiers<'a>) -> Result<Typed> {
        let at = specifiers.at;
        let ty = match specifiers.ty {
            TypeSpecifier::Builtin(ty) | TypeSpecifier::Placeholder(ty, _) => ty,
            TypeSpecifier::Named(path) => return self.named_type(path),
            TypeSpecifier::Decltype(operand) => self.decltype(operand)?,
            TypeSpecifier::Typeof(syn::Argument::Type(id)) => return self.typed_id(id),
            TypeSpecifier::Typeof(syn::Argument::Expr(operand)) => {
                let ty = self.decltype(operand)?;
                let ty = self.without_reference(ty);
                if ty.space() == AddressSpace::PRIVATE { ty.in_space(AddressSpace::GENERIC) } else { ty }
            }
            TypeSpecifier::Trait(name, arguments) => self.transformed(name, arguments, at)?,
            TypeSpecifier::Class(class) => self.class_specifier(class, Site::new(self.context.scope))?,
            TypeSpecifier::Enum(id) => self.enum_specifier(id, Site::new(self.context.scope))?,
            TypeSpecifier::BitInt { width, is_signed } => self.bit_integer(width, is_signed)?,
            TypeSpecifier::Unsupported(what) => unsupported!(self, at, "`{what}` is not supported"),
            TypeSpecifier::None | TypeSpecifier::Typeof(_) => {
                fail!(self, at, "this declaration needs a type")
            }
        };
        Ok(ty.into())
    }

    /// Only one width is a number. Any other is a class that can be stored and copied, and no more.
    fn bit_integer(&mut self, width: &'a syn::Expr<'a>, is_signed: bool) -> Result<Ty> {
        let at = width.at;
        let name = self.identifier("__bit_int");
        let template = self.look_up_anywhere_in(NamespaceId::GLOBAL, name, Filter::Types, at)?.pop();
        match (self.constant_integer(width)?, template.map(|declared| declared.entity)) {
            (8, _) => Ok(Ty::of(Scalar::BitInt8.with_sign(is_signed))),
            (bits @ 1..=64, Some(Entity::Template(template))) => {
                let storage =
                    Ty::of(Scalar::integer((bits as u32).div_ceil(8).next_power_of_two(), is_signed));
                let given =
                    [Given::Arg(Arg::Type(storage)), Given::Operand(self.integer(Ty::INT, bits, at).into())];
                Ok(self.template_type(template, &given, at)?.ty)
            }
            (bits, _) => unsupported!(self, at, "`_BitInt({bits})` is not supported"),
        }
    }

    pub fn named_type(&mut self, path: &Path<'a>) -> Result<Typed> {
        if let Word::Decltype(operand) = path.last.word {
            return self.decltype(operand).map(Typed::from);
        }
        match self.qualifier(path)? {
            Qualifier::Dependent(outer) => self.dependent_member_type(outer, &path.last).map(Typed::from),
            qualifier => {
                let declared = self.look_up_one(qualifier, &path.last, Filter::Any)?;
                self.type_of_entity(declared.entity, &path.last)
            }
        }
    }

    /// `class::member`, where the class's name has no qualifier.
    pub fn member_path(&self, class: &Path<'a>, member: &syn::Segment<'a>) -> Path<'a> {
        Path { is_global: false, qualifiers: self.keep_all(&[class.last]), last: *member }
    }

    pub fn dependent_member_type(&mut self, outer: Ty, segment: &syn::Segment<'a>) -> Result<Ty> {
        let Some(name) = segment.identifier() else { fail!(self, segment.at, "this is no type") };
        let member = self.program.ty(TypeKind::Member(outer, name));
        self.applied(member, segment)
    }

    /// A dependent template with the segment's arguments, if it has any.
    fn applied(&mut self, template: Ty, segment: &syn::Segment<'a>) -> Result<Ty> {
        let Some(arguments) = segment.arguments else { return Ok(template) };
        let args = self.unmatched_arguments(arguments, segment.at)?;
        Ok(self.program.ty(TypeKind::Applied(template, args)))
    }

    /// Whether an entity is a type or a template of types.
    pub fn names_type(&self, entity: Entity) -> bool {
        match entity {
            Entity::Tag(_) | Entity::Typedef(_) | Entity::Synonym(..) => true,
            Entity::Template(template) => {
                matches!(self[template].kind, TemplateKind::Class | TemplateKind::Alias)
            }
            Entity::Argument(_, parameter) => !matches!(parameter.kind, syn::TemplateParameterKind::Value(_)),
            _ => false,
        }
    }

    /// The type that an entity gives with the segment's arguments.
    pub fn type_of_entity(&mut self, entity: Entity<'a>, segment: &syn::Segment<'a>) -> Result<Typed> {
        let at = segment.at;
        let template = match (self.pack_element(entity, at)?, segment.arguments) {
            (Entity::Tag(ty) | Entity::Argument(Arg::Type(ty), _), None) => return Ok(ty.into()),
            (Entity::Typedef(typed), None) => return Ok(typed),
            (Entity::Template(template) | Entity::Argument(Arg::Template(template), _), _)
                if self.names_type(entity) =>
            {
                template
            }
            (Entity::Tag(ty), Some(_)) if self.specialisation_of(ty).is_some() => {
                self.specialisation_of(ty).map_or(TemplateId::NONE, |it| it.0)
            }
            (Entity::Argument(Arg::DependentTemplate(template), _), _) => {
                return self.applied(template, segment).map(Typed::from);
            }
            (Entity::Synonym(id, _), None) => return self.typed_id(id),
            (Entity::Synonym(_, template), _) if template.is_some() => template,
            (Entity::MemberOf(class), _) => return self.named_type(&self.member_path(class, segment)),
            (_, arguments) => {
                let what = if arguments.is_some() { "a template of types" } else { "a type" };
                fail!(self, at, "`{}` is not {what}", self.show_name(self.key_of(segment.word)));
            }
        };
        let Some(arguments) = segment.arguments else {
            return Ok(self.program.ty(TypeKind::Deduced(template)).into());
        };
        let given = self.given_arguments(arguments)?;
        self.template_type(template, &given, at)
    }

    pub fn decltype(&mut self, operand: &'a syn::Expr<'a>) -> Result<Ty> {
        if let Some(term) = self.term_if_dependent(operand)? {
            return Ok(match self[term] {
                Term::FunctionParameter(_, ty)
                    if matches!(operand.kind, syn::ExprKind::Name(_)) && !self.is_dependent(ty) =>
                {
                    ty
                }
                _ => self.program.ty(TypeKind::Decltype(term)),
            });
        }
        let value = self.unevaluated(|sema| sema.value(operand))?;
        Ok(self.decltype_of(value, operand))
    }

    /// The type that `decltype` gives for an analysed expression.
    pub fn decltype_of(&mut self, value: ExprId, written: &syn::Expr) -> Ty {
        if !matches!(written.kind, syn::ExprKind::Name(_) | syn::ExprKind::Member { .. }) {
            return self.type_with_category(value);
        }
        let mut named = value;
        while let ExprKind::Comma(_, right) = self[named].kind {
            named = right;
        }
        match self[named].kind {
            ExprKind::Variable(variable) => {
                let ty = self.tables.binding_types.get(&variable).copied().unwrap_or(self[variable].ty);
                if ty.space() == AddressSpace::PRIVATE { ty.in_space(AddressSpace::GENERIC) } else { ty }
            }
            ExprKind::Field(_, field) => self[field].ty,
            ExprKind::Function(_) => self[named].ty,
            ExprKind::Lane(..) | ExprKind::Swizzle(..) => self[named].ty.plain(),
            _ => self.type_with_category(value),
        }
    }
}
