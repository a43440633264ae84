//! Partial ordering of function templates.

use std::cmp::Ordering;

use super::deduce::Slack;
use crate::prelude::*;

/// The types on which two templates are compared.
type Types = SmallVec<[Ty; 4]>;

/// What two templates are compared for.
#[derive(Clone, Copy)]
pub enum Purpose {
    /// A call with so many arguments, not counting the object of a member.
    Call(usize),
    /// An operator with so many operands, of which the first may be an object.
    Operator(usize),
    Conversion,
    Address,
}

impl Sema<'_> {
    /// `Less` if the first is more specialised. `reversed` tells for each whether its two operands are swapped.
    pub fn order_templates(
        &mut self,
        templates: [TemplateId; 2],
        purpose: Purpose,
        reversed: [bool; 2],
        at: At,
    ) -> Result<Ordering> {
        let [a, b] = [0, 1].map(|side| {
            let mut types = self.compared_types(templates[side], templates[1 - side], purpose);
            if reversed[side] {
                types.reverse();
            }
            types
        });
        let a_fits = self.is_as_specialised(&a, templates[1], &b, at)?;
        let b_fits = self.is_as_specialised(&b, templates[0], &a, at)?;
        if !a_fits || !b_fits {
            return Ok(b_fits.cmp(&a_fits));
        }
        let mut wins = [false; 2];
        for (&x, &y) in a.iter().zip(&b) {
            wins[0] |= self.is_better_reference(x, y);
            wins[1] |= self.is_better_reference(y, x);
        }
        if wins[0] || wins[1] {
            return Ok(wins[1].cmp(&wins[0]));
        }
        let [a_has_pack, b_has_pack] = templates.map(|template| {
            let signature = self.signature(self.shape(template).ty);
            signature
                .and_then(|it| it.parameters.last())
                .is_some_and(|&last| matches!(self[last], TypeKind::Expansion(_)))
        });
        Ok(a_has_pack.cmp(&b_has_pack).then_with(|| self.order_by_trailing_packs(&a, &b)))
    }

    fn compared_types(&mut self, template: TemplateId, other: TemplateId, purpose: Purpose) -> Types {
        let shape = self.shape(template);
        let Some(signature) = self.signature(shape.ty).cloned() else { return Types::new() };
        let mut types: Types = signature.parameters.iter().copied().collect();
        let count = match purpose {
            Purpose::Conversion => return smallvec![signature.result],
            Purpose::Address => {
                return smallvec![
                    self.changed_signature(shape.ty, |signature| signature.is_noexcept = false)
                ];
            }
            Purpose::Call(count) => count,
            Purpose::Operator(count) => {
                if let (true, Owner::Class(class)) = (shape.has_this, self[template].owner) {
                    let object = self.class_type(class).with(signature.qualifiers);
                    let first =
                        self.signature(self.shape(other).ty).and_then(|it| it.parameters.first().copied());
                    let meets_rvalue = !self.shape(other).has_this
                        && first.is_some_and(|ty| matches!(self[ty], TypeKind::RvalueReference(_)));
                    let is_rvalue = signature.reference == RefQualifier::Rvalue
                        || (signature.reference == RefQualifier::None && meets_rvalue);
                    types.insert(
                        0,
                        if is_rvalue { self.rvalue_reference(object) } else { self.lvalue_reference(object) },
                    );
                }
                count
            }
        };
        types.truncate(count);
        types
    }

    /// The type as it is compared: with no reference and no qualifiers at the top.
    fn stripped(&mut self, ty: Ty) -> Ty {
        match self[ty] {
            TypeKind::Expansion(pattern) => {
                let pattern = self.stripped(pattern);
                self.program.ty(TypeKind::Expansion(pattern))
            }
            _ => self.without_reference(ty).plain(),
        }
    }

    /// Whether `other`, with the parameter types `patterns`, takes whatever has the types `actuals`.
    fn is_as_specialised(
        &mut self,
        actuals: &[Ty],
        other: TemplateId,
        patterns: &[Ty],
        at: At,
    ) -> Result<bool> {
        let mut deduction = Deduction { is_ordering: true, ..Deduction::new(self.shape(other).parameters) };
        let [mut patterns, actuals] = [patterns, actuals]
            .map(|types| types.iter().map(|&ty| Arg::Type(self.stripped(ty))).collect::<ArgList>());
        // Two parameters that depend on nothing have been told apart by their conversions, or are as good.
        for (pattern, &actual) in patterns.iter_mut().zip(&actuals) {
            if !self.is_dependent_arg(*pattern) && !self.is_dependent_arg(actual) {
                *pattern = actual;
            }
        }
        if let ([Arg::Type(pattern)], [Arg::Type(actual)]) = (&patterns[..], &actuals[..])
            && self.is_function(*pattern)
        {
            return self.deduce_type(&mut deduction, *pattern, *actual, Slack::empty(), at);
        }
        if !self.deduce_list(&mut deduction, &patterns, &actuals, at)? {
            return Ok(false);
        }
        // A parameter that stands only where nothing is deduced leaves the pattern unknown.
        let is_opaque = |pattern: &Arg| matches!(*pattern, Arg::Type(ty) if matches!(self[ty], TypeKind::Member(..) | TypeKind::Decltype(_)));
        let is_concrete = |actual: &Arg| !self.is_dependent_arg(*actual);
        let has_none = deduction.values.iter().all(Option::is_none);
        Ok(!(has_none
            && patterns
                .iter()
                .zip(&actuals)
                .any(|(pattern, actual)| is_opaque(pattern) && pattern != actual && !is_concrete(actual))))
    }

    fn is_better_reference(&self, a: Ty, b: Ty) -> bool {
        let [a, b] = [a, b].map(|ty| if let TypeKind::Expansion(pattern) = self[ty] { pattern } else { ty });
        let (Some(x), Some(y)) = (self.referent(a), self.referent(b)) else { return false };
        let [is_lvalue, other_is_lvalue] = [a, b].map(|ty| matches!(self[ty], TypeKind::LvalueReference(_)));
        if is_lvalue != other_is_lvalue {
            is_lvalue
        } else {
            x.qualifiers() != y.qualifiers() && x.qualifiers().contains(y.qualifiers())
        }
    }

    /// `A<T>` is more specialised than `A<T, Ts...>`.
    fn order_by_trailing_packs(&self, a: &[Ty], b: &[Ty]) -> Ordering {
        let length = |ty: Ty| {
            self.specialisation_of(self.without_reference(ty)).map(|(_, args)| self.flattened(args).len())
        };
        a.iter()
            .zip(b)
            .filter_map(|(&a, &b)| Some(length(a)?.cmp(&length(b)?)))
            .find(|order| order.is_ne())
            .unwrap_or(Ordering::Equal)
    }

    /// Compares two specialisations by their templates, and then by their constraints.
    pub fn order_functions(
        &mut self,
        functions: [FunctionId; 2],
        purpose: Purpose,
        reversed: [bool; 2],
        at: At,
    ) -> Result<Ordering> {
        let mut is_comparable = self.have_same_parameters(self[functions[0]].ty, self[functions[1]].ty)
            || reversed[0] != reversed[1];
        if let [Some(a), Some(b)] = functions.map(|function| self[function].specialisation) {
            let order = self.order_templates([a.template, b.template], purpose, reversed, at)?;
            if order.is_ne() {
                return Ok(order);
            }
            is_comparable &=
                self.shape(a.template).parameters.len() == self.shape(b.template).parameters.len();
        }
        if !is_comparable {
            return Ok(Ordering::Equal);
        }
        let [a, b] =
            [self.constraints_of_function(functions[0])?, self.constraints_of_function(functions[1])?];
        Ok(a.order(&b))
    }
}
