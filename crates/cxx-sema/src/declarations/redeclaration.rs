//! Finds the earlier declaration of a function.

use super::function::Stated;
use crate::prelude::*;

impl<'a> Sema<'a> {
    /// Whether two function types differ at most in their results and in `noexcept`.
    pub fn have_same_parameters(&self, a: Ty, b: Ty) -> bool {
        let (Some(a), Some(b)) = (self.signature(a), self.signature(b)) else { return false };
        a.parameters == b.parameters
            && a.is_variadic == b.is_variadic
            && a.qualifiers == b.qualifiers
            && a.reference == b.reference
    }

    /// A function for the host and one for the device may have the same parameters.
    pub fn may_be_one_function(a: Side, b: Side, are_both_defined: bool) -> bool {
        a == b
            || !(are_both_defined
                || matches!((a, b), (Side::Host, Side::Device) | (Side::Device, Side::Host)))
    }

    pub(super) fn redeclared_function(
        &mut self,
        stated: &Stated<'a>,
        owner: Owner,
        earlier: &Found<'a>,
        site: Site,
    ) -> Result<Option<FunctionId>> {
        let Stated { written, name, side, .. } = *stated;
        let is_qualified = written.item.declarator.name.is_some_and(|path| path.is_qualified());
        let mut functions = SmallVec::<[FunctionId; 4]>::new();
        for declared in earlier {
            match declared.entity {
                Entity::Overload(Overload::Function(function))
                    if self[function].owner == owner || is_qualified =>
                {
                    functions.push(function)
                }
                Entity::Typedef(_) | Entity::Variable(_) if self.context.is_c => {
                    return Err(self.conflict(name, written.at(), At::NONE));
                }
                _ => {}
            }
        }
        if let DeclName::Identifier(name) = name
            && site.has_c_linkage
            && !self.in_library()
            && let Some(&Symbol::Function(function)) = self.tables.c_symbols.get(&name)
        {
            functions.push(function);
        }
        // Those of the same side come first.
        functions.sort_by_key(|&function| self[function].side != side);
        let is_overloadable = !self.context.is_c || self.marks_of(written).contains(Marks::OVERLOADABLE);
        for function in functions {
            let first = self.function(function).declarations.first().copied();
            let is_same = self[function].name == name
                && self.have_same_parameters(self[function].ty, stated.prototype.ty);
            let has_same_result = self.signature_of(function).result
                == self.signature(stated.prototype.ty).map_or(Ty::VOID, |it| it.result);
            if self.context.is_c && ((!is_same && !is_overloadable) || (is_same && !has_same_result)) {
                return Err(self.conflict(name, written.at(), first.map_or(At::NONE, |first| first.at())));
            }
            let are_both_defined =
                written.has_body() && !matches!(self.function(function).origin, Origin::Undefined);
            let is_same_side =
                is_qualified || Self::may_be_one_function(self[function].side, side, are_both_defined);
            let is_declared_here = matches!(owner, Owner::Class(_)) && !is_qualified;
            if is_same && is_same_side && !is_declared_here && self.have_same_constraint(first, written) {
                let results = [self[function].ty, stated.prototype.ty]
                    .map(|ty| self.signature(ty).map_or(Ty::VOID, |it| it.result));
                if !has_same_result
                    && side != Side::Host
                    && !results.iter().any(|&ty| self.has_placeholder(ty) || ty.is_unknown())
                    && !self[function].flags.contains(FunctionFlags::LIBRARY)
                {
                    return Err(self.conflict(
                        name,
                        written.at(),
                        first.map_or(At::NONE, |first| first.at()),
                    ));
                }
                return Ok(Some(function));
            }
        }
        Ok(None)
    }

    fn have_same_constraint(&self, first: Option<Written<'a>>, written: Written<'a>) -> bool {
        let sign = |written: Written<'a>| {
            written.item.requirement.map(|it| (self.token(it.at).kind, std::mem::discriminant(&it.kind)))
        };
        first.and_then(sign) == sign(written)
    }
}
