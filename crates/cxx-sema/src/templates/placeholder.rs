//! Deduces `auto`, `decltype(auto)` and the arguments of a class template from an initialiser.

use crate::prelude::*;

const ONE_TYPE: &[TemplateParameter] =
    &[TemplateParameter { kind: ParameterKind::Type(TermId::NONE), is_pack: false }];

impl<'a> Sema<'a> {
    pub fn deduce_variable_type(
        &mut self,
        declared: Ty,
        initialiser: Initialiser<'a, '_>,
        written: Written<'a>,
    ) -> Result<Ty> {
        let at = written.at();
        let syntax = match written.item.definition {
            _ if declared.plain() != Ty::DECLTYPE_AUTO => None,
            Definition::Direct(open) if self.token(open).kind == Kind::OpenParen => {
                self.parse_list(open)?.first()
            }
            Definition::Assigned(start) | Definition::Direct(start) => match self.parse_initialiser(start)? {
                syn::Expr { kind: syn::ExprKind::Braces(elements), .. } => elements.first(),
                expr => Some(expr),
            },
            _ => None,
        };
        let ty = self.deduce_placeholder(declared, initialiser, syntax, at)?;
        if let syn::TypeSpecifier::Placeholder(_, Some(concept)) = written.specifiers.ty {
            let deduced = if self.is_reference(declared) { self.without_reference(ty) } else { ty };
            self.require_concept(
                concept,
                Arg::Type(deduced.without(self.without_reference(declared).qualifiers())),
                at,
            )?;
        }
        Ok(ty)
    }

    /// `syntax` is that of the initialiser, which `decltype(auto)` needs.
    pub fn deduce_placeholder(
        &mut self,
        declared: Ty,
        initialiser: Initialiser<'a, '_>,
        syntax: Option<&syn::Expr>,
        at: At,
    ) -> Result<Ty> {
        if let TypeKind::Deduced(template) = self[declared] {
            return Ok(self.deduce_class(template, initialiser, at)?.within(declared));
        }
        let (operand, is_list) = match initialiser {
            Initialiser::One(Operand::Braces(&Braces { elements: &[only], .. }), Style::Direct)
            | Initialiser::List(&[only]) => (only, false),
            Initialiser::One(operand, Style::Copy) => (operand, matches!(operand, Operand::Braces(_))),
            Initialiser::One(operand, _) if !matches!(operand, Operand::Braces(_)) => (operand, false),
            _ => fail!(self, at, "`auto` needs an initialiser of one value"),
        };
        let operand = if is_list { operand } else { self.resolved(operand)?.into() };
        if let Some(value) = operand.value() {
            match self[declared] {
                _ if self[value].ty.is_unknown() => return Ok(Ty::UNKNOWN),
                TypeKind::DecltypeAuto => {
                    return Ok(if let Some(syntax) = syntax {
                        self.decltype_of(value, syntax)
                    } else {
                        self.type_with_category(value)
                    });
                }
                TypeKind::Auto => return Ok(self.decayed(self[value].ty).with(declared.qualifiers())),
                _ => {}
            }
        }
        let mut parameter =
            self.program.ty(TypeKind::Parameter(Parameter { depth: 0, index: 0, is_pack: false }));
        if is_list {
            parameter = self.initializer_list_of(parameter, at)?;
        }
        let pattern = self.with_placeholder(declared, parameter);
        let mut deduction = Deduction::new(ONE_TYPE);
        let is_deduced = self.deduce_argument(&mut deduction, pattern, operand, 0, at)?;
        let (true, Some(Arg::Type(mut ty))) = (is_deduced, deduction.values[0]) else {
            fail!(self, at, "`{}` cannot be deduced from {}", self.show(declared), self.describe(operand));
        };
        if is_list {
            ty = self.initializer_list_of(ty, at)?;
        }
        Ok(self.with_placeholder(declared, ty))
    }

    pub fn initializer_list_of(&mut self, element: Ty, at: At) -> Result<Ty> {
        let Some(Entity::Template(template)) = self.standard_entity("initializer_list", at)? else {
            fail!(self, at, "these braces need `std::initializer_list`");
        };
        Ok(self.template_type(template, &[Given::Arg(Arg::Type(element))], at)?.ty)
    }

    /// Puts a type in the place of `auto`.
    fn with_placeholder(&mut self, declared: Ty, ty: Ty) -> Ty {
        let replaced = match self[declared] {
            TypeKind::Auto | TypeKind::DecltypeAuto => return self.qualified(ty, declared.qualifiers()),
            TypeKind::Pointer(inner) => {
                let inner = self.with_placeholder(inner, ty);
                self.program.pointer_to(inner)
            }
            TypeKind::LvalueReference(inner) => {
                let inner = self.with_placeholder(inner, ty);
                self.lvalue_reference(inner)
            }
            TypeKind::RvalueReference(inner) => {
                let inner = self.with_placeholder(inner, ty);
                self.rvalue_reference(inner)
            }
            TypeKind::Array(inner, count) => {
                let inner = self.with_placeholder(inner.within(declared), ty);
                return self.array_of(inner, count);
            }
            TypeKind::MemberPointer { class, member } => {
                let member = self.with_placeholder(member, ty);
                self.program.ty(TypeKind::MemberPointer { class, member })
            }
            TypeKind::Function(id) => {
                let result = self.with_placeholder(self[id].result, ty);
                self.changed_signature(declared, |signature| signature.result = result)
            }
            _ => declared,
        };
        replaced.within(declared)
    }
}
