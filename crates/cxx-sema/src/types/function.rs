//! Function types and parameter lists.

use crate::prelude::*;

/// A parameter's type as its variable has it: arrays and functions have decayed, and qualifiers remain.
#[derive(Clone, Copy)]
pub struct DeclaredParameter<'a> {
    pub ty: Ty,
    pub written: &'a syn::Parameter<'a>,
}

impl<'a> Sema<'a> {
    /// The type of a function declarator. `class` is that of a member that has a `this`.
    pub fn prototype(
        &mut self,
        result: Ty,
        suffix: &'a syn::FunctionSuffix<'a>,
        class: Option<Ty>,
        at: At,
    ) -> Result<Prototype> {
        let outer = self.context.scope;
        let scope = if self.context.is_c { outer } else { self.scopes.add(ScopeKind::Prototype, outer) };
        let mut types = SmallVec::<[Ty; 8]>::new();
        let mut defaults = Vec::new();
        let is_variadic = self.in_scope(scope, |sema| {
            sema.parameters(suffix, |sema, DeclaredParameter { ty, written }| {
                if let Some(at) = written.default {
                    defaults.resize(types.len(), None);
                    defaults.push(Some(DefaultArgument { at, scope }));
                }
                types.push(match sema[ty] {
                    TypeKind::Expansion(pattern) => sema.program.ty(TypeKind::Expansion(pattern.plain())),
                    _ => ty.plain(),
                });
                Ok((!sema.context.is_c).then_some(Entity::Parameter(types.len() as u16 - 1, ty)))
            })
        })?;
        if !defaults.is_empty() {
            defaults.resize(types.len(), None);
        }
        let result = match suffix.trailing_result {
            Some(id) => {
                let change = |context: &mut Context| {
                    context.scope = scope;
                    context.this = class.map(|class| class.with(suffix.qualifiers)).or(context.this);
                };
                self.adjusted(change, |sema| sema.type_id(id))?
            }
            None => result,
        };
        if self.is_array(result) || self.is_function(result) {
            fail!(self, at, "a function cannot return `{}`", self.show(result));
        }
        let ty = self.program.function_type(Signature {
            result: if self.context.is_c { result.plain() } else { result.in_space(AddressSpace::GENERIC) },
            parameters: types[..].into(),
            is_variadic,
            qualifiers: suffix.qualifiers,
            reference: suffix.reference,
            is_noexcept: matches!(suffix.exceptions, syn::Exceptions::Never),
        });
        Ok(Prototype { ty, scope, defaults })
    }

    /// Gives each parameter to `declare`, with packs expanded, and binds its name in the current scope to the entity
    /// that comes back. It says whether the list ends with C's ellipsis.
    pub fn parameters(
        &mut self,
        suffix: &'a syn::FunctionSuffix<'a>,
        mut declare: impl FnMut(&mut Self, DeclaredParameter<'a>) -> Result<Option<Entity<'a>>>,
    ) -> Result<bool> {
        let mut is_variadic = suffix.is_variadic;
        for written in suffix.parameters {
            let declarator = &written.ty.declarator;
            let elements = if declarator.is_pack {
                self.expand_if_pack(|sema| sema.parameter_type(written))?
            } else {
                None
            };
            let entity = match elements {
                Some(elements) => {
                    let mut entities = SmallVec::<[Entity; 4]>::new();
                    for (ty, is_open) in elements {
                        let ty = if is_open { self.program.ty(TypeKind::Expansion(ty)) } else { ty };
                        entities.extend(declare(self, DeclaredParameter { ty, written })?);
                    }
                    Some(Entity::Pack(self.keep_all(&entities)))
                }
                None => {
                    is_variadic |= declarator.is_pack;
                    let ty = self.parameter_type(written)?;
                    let is_typedef_of_void =
                        suffix.parameters.len() == 1 && declarator.name.is_none() && !self.context.is_quiet;
                    if ty.is_void() && is_typedef_of_void {
                        continue;
                    }
                    declare(self, DeclaredParameter { ty, written })?
                }
            };
            if let Some(entity) = entity {
                self.bind_local(declarator.identifier(), entity, declarator.at);
            }
        }
        Ok(is_variadic)
    }

    fn parameter_type(&mut self, written: &'a syn::Parameter<'a>) -> Result<Ty> {
        let at = written.ty.declarator.at;
        // The outermost bound of an array means nothing here, so it may name an earlier parameter.
        let ty = match written.ty.declarator.derivations {
            [rest @ .., syn::Derivation::Array(Some(syn::Expr { kind: syn::ExprKind::Name(_), .. }))]
                if !self.scopes[self.context.scope].is_templated =>
            {
                let base = self.specified_type(&written.ty.specifiers)?;
                let element = self.derived_type(base, &written.ty.declarator, rest)?.ty;
                self.declared_array(element, None, at)?
            }
            _ => match self.type_id(&written.ty) {
                // No argument of device code has such a type, so the function's overloads stay usable.
                Err(Error::Hard(_))
                    if self.is_hip()
                        && self.context.function.is_none()
                        && self.is_undeclared_type(&written.ty) =>
                {
                    Ty::UNKNOWN
                }
                result => result?,
            },
        };
        if ty.is_void() && (self.context.is_quiet || written.ty.declarator.name.is_some()) {
            fail!(self, at, "a parameter cannot have the type `void`");
        }
        if self.has_placeholder(ty) {
            fail!(self, at, "the type of a parameter cannot be deduced here");
        }
        match self.element(ty) {
            Some(element) => self.declared_pointer(element, at),
            None if self.is_function(ty) => self.declared_pointer(ty, at),
            None => Ok(ty),
        }
    }
}
