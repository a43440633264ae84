//! Explicit specialisations of functions, and explicit instantiations.

use syn::{DeclarationKind, TypeSpecifier};

use super::order::Purpose;
use crate::declarations::Stated;
use crate::prelude::*;

impl<'a> Sema<'a> {
    /// The specialisation, or the member of a specialised class, that a declaration names.
    fn named_specialisation(
        &mut self,
        mut written: Written<'a>,
        site: Site,
    ) -> Result<(FunctionId, Stated<'a>)> {
        let at = written.at();
        let owner;
        (owner, written.scope) = self.function_owner(written, site)?;
        let stated = self.adjusted(
            |context| context.ignores_access = true,
            |sema| sema.stated_function(written, site.scope),
        )?;
        let key = self.declared_key(written);
        let found = match owner {
            Owner::Class(class) => self.look_up_member(class, key, Filter::Functions, at)?,
            _ => self.look_up_anywhere_in(self.namespace_around(owner), key, Filter::Functions, at)?,
        };
        let arguments = written.item.declarator.name.and_then(|path| path.last.arguments);
        let given = arguments
            .map(|arguments| self.in_scope(written.scope, |sema| sema.given_arguments(arguments)))
            .transpose()?;
        let ty = stated.prototype.ty;
        let mut matches = SmallVec::<[FunctionId; 2]>::new();
        for declared in &found {
            let function = match declared.overload() {
                Some(Overload::Template(template)) => {
                    self.attempt(|sema| sema.deduce_from_type(template, given.as_deref(), Some(ty), at))?
                }
                Some(Overload::Function(function)) if given.is_none() && self.is_in_template(owner) => {
                    self.meets_requirement(function)?.then_some(function)
                }
                _ => None,
            };
            let result = |ty| {
                self.signature(ty)
                    .map(|signature| signature.result)
                    .filter(|&result| !self.has_placeholder(result))
            };
            let has_result =
                |function: FunctionId| result(ty).zip(result(self[function].ty)).is_none_or(|(a, b)| a == b);
            matches.extend(function.filter(|&function| {
                self.have_same_parameters(self[function].ty, ty) && has_result(function)
            }));
        }
        if matches.iter().any(|&function| self[function].side == stated.side) {
            matches.retain(|function| self[*function].side == stated.side);
        }
        match self.most_specialised_function(&matches, at)? {
            Some(function) => Ok((function, stated)),
            None if matches.is_empty() => {
                fail!(self, at, "no template matches this declaration of `{}`", self.show_name(stated.name))
            }
            None => fail!(
                self,
                at,
                "several templates match this declaration of `{}`",
                self.show_name(stated.name)
            ),
        }
    }

    /// The best of some functions of one type, if one is.
    pub fn most_specialised_function(
        &mut self,
        functions: &[FunctionId],
        at: At,
    ) -> Result<Option<FunctionId>> {
        let is_better = |sema: &mut Self, a: FunctionId, b: FunctionId| -> Result<bool> {
            let [a_is_instance, b_is_instance] =
                [a, b].map(|function| sema[function].specialisation.is_some());
            Ok(if a_is_instance != b_is_instance {
                b_is_instance
            } else {
                sema.order_functions([a, b], Purpose::Address, [false; 2], at)?.is_lt()
            })
        };
        let Some(&(mut best)) = functions.first() else { return Ok(None) };
        for &other in &functions[1..] {
            if is_better(self, other, best)? {
                best = other;
            }
        }
        for &other in functions {
            if other != best && !is_better(self, best, other)? {
                return Ok(None);
            }
        }
        Ok(Some(best))
    }

    pub(super) fn specialise_explicitly(&mut self, written: Written<'a>, site: Site) -> Result<()> {
        let (function, stated) = self.named_specialisation(written, site)?;
        if !self.function(function).is_explicit_specialisation {
            if self.function(function).progress != Progress::Waiting {
                fail!(
                    self,
                    written.at(),
                    "`{}` is specialised after its instantiation",
                    self.show_function(function)
                );
            }
            let info = self.function_mut(function);
            info.is_explicit_specialisation = true;
            info.origin = Origin::Undefined;
            let is_in_class = matches!(self.owner_of(site.scope), Owner::Class(_));
            let declared = &mut self.program[function];
            declared.flags -= FunctionFlags::CONSTEXPR
                | FunctionFlags::DELETED
                | FunctionFlags::DEFAULTED
                | FunctionFlags::TRIVIAL;
            // With no attribute of its own it runs where its template does.
            if stated.side != Side::Host {
                declared.side = stated.side;
            }
            if declared.linkage == Linkage::Inline
                && !is_in_class
                && !declared.flags.contains(FunctionFlags::LIBRARY)
            {
                declared.linkage = Linkage::External;
            }
        }
        self.add_declaration(function, stated.written)?;
        self.export_function(function);
        Ok(())
    }

    pub fn instantiate_explicitly(
        &mut self,
        declaration: &'a syn::Declaration<'a>,
        is_extern: bool,
        site: Site,
    ) -> Result<()> {
        let DeclarationKind::Simple(simple) = declaration.kind else {
            fail!(self, declaration.at, "this cannot be instantiated")
        };
        let at = declaration.at;
        match (simple.specifiers.ty, simple.declarators) {
            (TypeSpecifier::Class(_), []) if is_extern => Ok(()),
            (TypeSpecifier::Class(class), []) => {
                let ty = self.adjusted(
                    |context| context.ignores_access = true,
                    |sema| sema.class_specifier(class, site),
                )?;
                let Some(class) = self.class_of(ty) else { return Ok(()) };
                self.host.instantiated.push(Owner::Class(class));
                self.require_members(class, at)
            }
            (_, [item]) if item.declarator.function().is_some() => {
                let (function, _) = self.named_specialisation(Written::first_of(simple, site.scope), site)?;
                self.instantiate_function(function, is_extern, at);
                Ok(())
            }
            (_, [syn::InitDeclarator { declarator: syn::Declarator { name: Some(name), .. }, .. }]) => {
                let expr = self.keep(syn::Expr { at, kind: syn::ExprKind::Name(name) });
                let value =
                    self.adjusted(|context| context.ignores_access = true, |sema| sema.value(expr))?;
                if let ExprKind::Variable(variable) = self[value].kind
                    && self[variable].flags.contains(VariableFlags::VISIBLE_TO_HOST)
                    && !is_extern
                {
                    self.tables.exports.push(Symbol::Variable(variable));
                }
                Ok(())
            }
            _ => fail!(self, at, "this cannot be instantiated"),
        }
    }

    fn instantiate_function(&mut self, function: FunctionId, is_extern: bool, at: At) {
        self.function_mut(function).is_instantiated_elsewhere = is_extern;
        if is_extern {
            return;
        }
        self.function_mut(function).first_use.get_or_insert((at, FunctionId::NONE));
        if self[function].linkage == Linkage::Inline {
            self.program[function].linkage = Linkage::Weak;
        }
        let side = self[function].side;
        if side == Side::Kernel || (side != Side::Host && !self.settings.whole_program) {
            self.tables.exports.push(Symbol::Function(function));
        }
        self.host.instantiated.push(Owner::Function(function));
    }
}
