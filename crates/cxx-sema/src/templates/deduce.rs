//! Deduction: matches a pattern against a type or a value, and collects what its parameters must be.
//!
//! What cannot be deduced matches anything here. Analysing the template with the deduced arguments checks it later.

use crate::model::special::NOEXCEPT_IF;
use crate::prelude::*;

bitflags::bitflags! {
    /// How the argument of a call may differ from its parameter.
    #[derive(Clone, Copy, PartialEq, Eq)]
    pub struct Slack: u8 {
        /// The pattern may have more qualifiers.
        const QUALIFIERS = 1;
        /// The argument may be derived from the pattern.
        const DERIVED = 1 << 1;
        /// The same two, behind pointers.
        const POINTEE = 1 << 2;
        /// The address space of what a reference to `const T` binds to is no part of `T`.
        const SPACE = 1 << 3;
    }
}

type Indices = SmallVec<[usize; 4]>;

impl<'a> Sema<'a> {
    /// Adds the parameters that can be deduced from a pattern. Without `enters_expansions` it leaves out those that an
    /// expansion in it expands.
    pub fn deducible(&self, pattern: Arg, enters_expansions: bool, found: &mut Indices) {
        let mut waiting: SmallVec<[Arg; 8]> = smallvec![pattern];
        let mut add = |parameter: Parameter| {
            if !found.contains(&parameter.index.into()) {
                found.push(parameter.index.into());
            }
        };
        while let Some(arg) = waiting.pop() {
            match arg {
                Arg::Pack(args) => waiting.extend(self[args].iter().copied()),
                Arg::Term(term) => match self[term] {
                    Term::Parameter(parameter) => add(parameter),
                    Term::Expansion(inner) if enters_expansions => waiting.push(Arg::Term(inner)),
                    _ => {}
                },
                Arg::Type(ty) | Arg::DependentTemplate(ty) if self.is_dependent(ty) => match self[ty] {
                    TypeKind::Parameter(parameter) => add(parameter),
                    TypeKind::Expansion(_) if !enters_expansions => {}
                    TypeKind::Pointer(inner)
                    | TypeKind::LvalueReference(inner)
                    | TypeKind::RvalueReference(inner)
                    | TypeKind::Array(inner, _)
                    | TypeKind::UnboundedArray(inner)
                    | TypeKind::Expansion(inner) => waiting.push(Arg::Type(inner)),
                    TypeKind::DependentArray(inner, size) | TypeKind::DependentVector(inner, size, _) => {
                        waiting.extend([Arg::Type(inner), Arg::Term(size)])
                    }
                    TypeKind::MemberPointer { class, member } => {
                        waiting.extend([Arg::Type(class), Arg::Type(member)])
                    }
                    TypeKind::Function(id) => waiting.extend(
                        self[id].parameters.iter().chain([&self[id].result]).map(|&ty| Arg::Type(ty)),
                    ),
                    TypeKind::Specialisation(template, args)
                        if self[template].kind == TemplateKind::Class =>
                    {
                        waiting.push(Arg::Pack(args))
                    }
                    TypeKind::Transformed(name, args) if self.names.bytes(name) == NOEXCEPT_IF => {
                        waiting.push(Arg::Pack(args))
                    }
                    TypeKind::Applied(template, args) if matches!(self[template], TypeKind::Parameter(_)) => {
                        waiting.extend([Arg::Type(template), Arg::Pack(args)])
                    }
                    _ => {}
                },
                _ => {}
            }
        }
    }

    /// Whether a function's parameter has anything to deduce that explicit arguments have not given.
    pub fn takes_part(&self, deduction: &Deduction, pattern: Ty) -> bool {
        if !self.is_dependent(pattern) {
            return false;
        }
        let mut indices = Indices::new();
        self.deducible(Arg::Type(pattern), true, &mut indices);
        indices.iter().any(|&index| {
            index >= deduction.explicit
                || (deduction.parameters[index].is_pack
                    && !matches!(deduction.values[index], Some(arg) if !matches!(arg, Arg::Pack(_))))
        })
    }

    fn are_same_value(&self, a: Arg, b: Arg) -> bool {
        let constant = |arg| match arg {
            Arg::Value(_, value) => Some(value),
            Arg::Term(term) => {
                if let Term::Value(_, value) = self[term] {
                    Some(value)
                } else {
                    None
                }
            }
            _ => None,
        };
        match (a, b) {
            (Arg::Pack(a), Arg::Pack(b)) => {
                self[a].len() == self[b].len()
                    && self[a].iter().zip(self[b].iter()).all(|(&a, &b)| self.are_same_value(a, b))
            }
            _ => a == b || (constant(a).is_some() && constant(a) == constant(b)),
        }
    }

    fn record(&self, deduction: &mut Deduction, parameter: Parameter, value: Arg) -> bool {
        match deduction.values.get_mut(usize::from(parameter.index)) {
            Some(Some(earlier)) => self.are_same_value(*earlier, value),
            Some(slot) => {
                *slot = Some(value);
                true
            }
            None => true,
        }
    }

    pub fn deduce_type(
        &mut self,
        deduction: &mut Deduction<'a>,
        pattern: Ty,
        actual: Ty,
        slack: Slack,
        at: At,
    ) -> Result<bool> {
        let [wanted, present] = [pattern, actual].map(Ty::qualifiers);
        let has_qualifiers = if slack.contains(Slack::QUALIFIERS) {
            wanted.contains(present - Qualifiers::HINTS)
        } else {
            wanted == present
        };
        let is_in_space = pattern.space() == actual.space()
            || (slack.contains(Slack::QUALIFIERS) && pattern.space() == AddressSpace::GENERIC);
        if !self.is_dependent(pattern) {
            // What a call may convert is checked when it is converted.
            let is_deduced_later = self.has_placeholder(pattern) && !deduction.is_ordering;
            return Ok(pattern == actual
                || is_deduced_later
                || (pattern.plain() == actual.plain() && has_qualifiers && is_in_space));
        }
        match self[pattern] {
            TypeKind::Parameter(parameter) => {
                let ignores_qualifiers = self.is_function(actual) && slack.contains(Slack::QUALIFIERS);
                let has_space = pattern.space() != AddressSpace::GENERIC;
                if (!present.contains(wanted) && !slack.contains(Slack::QUALIFIERS) && !ignores_qualifiers)
                    || (has_space && !is_in_space)
                {
                    return Ok(false);
                }
                let drops_space = has_space || slack.contains(Slack::SPACE);
                let value = self.naturally_aligned(actual.without(wanted));
                Ok(self.record(
                    deduction,
                    parameter,
                    Arg::Type(if drops_space { value.in_space(AddressSpace::GENERIC) } else { value }),
                ))
            }
            TypeKind::Transformed(name, args) if self.names.bytes(name) == NOEXCEPT_IF => {
                let Some(is_noexcept) = self.signature(actual).map(|signature| signature.is_noexcept) else {
                    return Ok(deduction.is_ordering);
                };
                let function = self.changed_signature(actual, |signature| signature.is_noexcept = false);
                let parts = [
                    Arg::Type(function),
                    Arg::Value(Ty::BOOL, self.program.constant(Constant::Int(is_noexcept.into()))),
                ];
                self.deduce_list(deduction, &self.flattened(args), &parts, at)
            }
            TypeKind::Member(..)
            | TypeKind::Decltype(_)
            | TypeKind::Transformed(..)
            | TypeKind::Expansion(_) => Ok(true),
            TypeKind::Applied(template, _) if !matches!(self[template], TypeKind::Parameter(_)) => Ok(true),
            TypeKind::Specialisation(template, _) if self[template].kind != TemplateKind::Class => Ok(true),
            TypeKind::Array(..) | TypeKind::UnboundedArray(_) | TypeKind::DependentArray(..) => {
                self.deduce_array(deduction, pattern, actual, slack, at)
            }
            _ if !has_qualifiers || !is_in_space => Ok(false),
            _ => self.deeper(|sema| sema.deduce_parts(deduction, pattern, actual, slack, at)),
        }
    }

    fn deduce_array(
        &mut self,
        deduction: &mut Deduction<'a>,
        pattern: Ty,
        actual: Ty,
        slack: Slack,
        at: At,
    ) -> Result<bool> {
        let has_size = match (self[pattern], self[actual]) {
            (TypeKind::Array(_, a), TypeKind::Array(_, b)) => a == b,
            (TypeKind::UnboundedArray(_), TypeKind::UnboundedArray(_)) => true,
            (TypeKind::DependentArray(_, size), TypeKind::Array(_, count)) => {
                self.deduce_count(deduction, size, count, at)?
            }
            (TypeKind::DependentArray(_, size), TypeKind::DependentArray(_, other)) => {
                self.deduce_arg(deduction, Arg::Term(size), Arg::Term(other), at)?
            }
            _ => false,
        };
        let (Some(pattern), Some(actual), true) = (self.element(pattern), self.element(actual), has_size)
        else {
            return Ok(false);
        };
        self.deeper(|sema| sema.deduce_type(deduction, pattern, actual, slack & Slack::QUALIFIERS, at))
    }

    pub fn deduce_count(
        &mut self,
        deduction: &mut Deduction<'a>,
        size: TermId,
        count: u64,
        at: At,
    ) -> Result<bool> {
        let count = self.program.constant(Constant::Int(count.into()));
        self.deduce_arg(deduction, Arg::Term(size), Arg::Value(Ty::SIZE, count), at)
    }

    fn deduce_parts(
        &mut self,
        deduction: &mut Deduction<'a>,
        pattern: Ty,
        actual: Ty,
        slack: Slack,
        at: At,
    ) -> Result<bool> {
        let exact = Slack::empty();
        let behind_pointer = match slack.contains(Slack::POINTEE) {
            true => Slack::QUALIFIERS | Slack::POINTEE | (slack & Slack::DERIVED),
            false => exact,
        };
        match (self[pattern], self[actual]) {
            (TypeKind::Pointer(p), TypeKind::Pointer(a)) => {
                let slack = if self.is_pointer(p) { behind_pointer - Slack::DERIVED } else { behind_pointer };
                self.deduce_type(deduction, p, a, slack, at)
            }
            (TypeKind::LvalueReference(p), TypeKind::LvalueReference(a))
            | (TypeKind::RvalueReference(p), TypeKind::RvalueReference(a)) => {
                self.deduce_type(deduction, p, a, exact, at)
            }
            (
                TypeKind::MemberPointer { class: p_class, member: p },
                TypeKind::MemberPointer { class, member },
            ) => Ok(self.deduce_type(deduction, p_class, class, exact, at)?
                && self.deduce_type(deduction, p, member, behind_pointer - Slack::DERIVED, at)?),
            (TypeKind::DependentVector(element, size, kind), TypeKind::Vector(vector))
                if kind == vector.kind =>
            {
                let count = u64::from(vector.lanes)
                    * if kind == VectorKind::Gnu { vector.element.bytes().into() } else { 1 };
                Ok(self.deduce_type(deduction, element, Ty::of(vector.element), exact, at)?
                    && self.deduce_count(deduction, size, count, at)?)
            }
            (TypeKind::DependentVector(p, size, kind), TypeKind::DependentVector(a, count, other))
                if kind == other =>
            {
                Ok(self.deduce_type(deduction, p, a, exact, at)?
                    && self.deduce_arg(deduction, Arg::Term(size), Arg::Term(count), at)?)
            }
            (TypeKind::Function(p), TypeKind::Function(a)) => {
                let (p, a) = (self[p].clone(), self[a].clone());
                let may_drop_noexcept = a.is_noexcept && !slack.is_empty();
                if (p.is_variadic, p.qualifiers, p.reference) != (a.is_variadic, a.qualifiers, a.reference)
                    || (p.is_noexcept != a.is_noexcept && !may_drop_noexcept)
                {
                    return Ok(false);
                }
                let [patterns, actuals] =
                    [&p, &a].map(|it| it.parameters.iter().map(|&ty| Arg::Type(ty)).collect::<ArgList>());
                Ok(self.deduce_type(deduction, p.result, a.result, exact, at)?
                    && self.deduce_list(deduction, &patterns, &actuals, at)?)
            }
            (TypeKind::Specialisation(..) | TypeKind::Applied(..), _) if slack.contains(Slack::DERIVED) => {
                self.deduce_class_or_base(deduction, pattern, actual, at)
            }
            (TypeKind::Specialisation(..) | TypeKind::Applied(..), _) => {
                self.deduce_specialisation(deduction, pattern, actual, at)
            }
            _ => Ok(false),
        }
    }

    fn deduce_specialisation(
        &mut self,
        deduction: &mut Deduction<'a>,
        pattern: Ty,
        actual: Ty,
        at: At,
    ) -> Result<bool> {
        let (template, args) = match (self[actual], self.specialisation_of(actual)) {
            (TypeKind::Applied(template, args), _) => (Arg::DependentTemplate(template), args),
            (_, Some((template, args))) => (Arg::Template(template), args),
            _ => return Ok(false),
        };
        let mut actuals = self.flattened(args);
        let kind = self[pattern];
        let patterns = match kind {
            TypeKind::Specialisation(wanted, args) if Arg::Template(wanted) == template => {
                self.flattened(args)
            }
            TypeKind::Applied(wanted, args)
                if self.deduce_arg(deduction, Arg::DependentTemplate(wanted), template, at)? =>
            {
                let patterns = self.flattened(args);
                // The rest may be defaults. The later check of the whole type finds out.
                if patterns.last().is_none_or(|&last| self.expanded_pattern(last).is_none())
                    && !deduction.is_ordering
                {
                    actuals.truncate(patterns.len());
                }
                patterns
            }
            _ => return Ok(false),
        };
        self.deduce_list(deduction, &patterns, &actuals, at)
    }

    fn deduce_class_or_base(
        &mut self,
        deduction: &mut Deduction<'a>,
        pattern: Ty,
        actual: Ty,
        at: At,
    ) -> Result<bool> {
        let before = deduction.values.clone();
        if self.deduce_specialisation(deduction, pattern, actual, at)? {
            return Ok(true);
        }
        let Some(class) = self.class_of(actual) else { return Ok(false) };
        self.try_complete(class, at)?;
        let mut waiting: SmallVec<[ClassId; 8]> = self[class].bases.iter().map(|base| base.class).collect();
        let mut matches = SmallVec::<[_; 1]>::new();
        while let Some(base) = waiting.pop() {
            deduction.values.clone_from(&before);
            let ty = self.class_type(base);
            if !self.deduce_specialisation(deduction, pattern, ty, at)? {
                waiting.extend(self[base].bases.iter().map(|base| base.class));
            } else if matches.iter().all(|(other, _)| *other != base) {
                matches.push((base, deduction.values.clone()));
            }
        }
        let mut nearest =
            matches.iter().filter(|(base, _)| !matches.iter().any(|(other, _)| self.derives(*other, *base)));
        let (Some((_, values)), None) = (nearest.next(), nearest.next()) else { return Ok(false) };
        deduction.values.clone_from(values);
        Ok(true)
    }

    /// With the elements of packs in the place of the packs.
    pub fn flattened(&self, args: Args) -> ArgList {
        let mut flat = ArgList::new();
        for &arg in self[args].iter() {
            match arg {
                Arg::Pack(elements) => flat.extend_from_slice(&self[elements]),
                _ => flat.push(arg),
            }
        }
        flat
    }

    pub fn deduce_list(
        &mut self,
        deduction: &mut Deduction<'a>,
        patterns: &[Arg],
        actuals: &[Arg],
        at: At,
    ) -> Result<bool> {
        for (index, &pattern) in patterns.iter().enumerate() {
            if let Some(inner) = self.expanded_pattern(pattern) {
                let Some(rest) = actuals.get(index..).filter(|_| index + 1 == patterns.len()) else {
                    return Ok(true);
                };
                return self.deduce_pack(deduction, inner, rest.len(), |sema, deduction, index| {
                    let open = sema.expanded_pattern(rest[index]);
                    Ok((sema.deduce_arg(deduction, inner, open.unwrap_or(rest[index]), at)?, open.is_some()))
                });
            }
            match actuals.get(index) {
                Some(&actual)
                    if self.expanded_pattern(actual).is_none()
                        && self.deduce_arg(deduction, pattern, actual, at)? => {}
                _ => return Ok(false),
            }
        }
        Ok(match actuals.get(patterns.len()..) {
            Some(&[extra]) => deduction.is_ordering && self.expanded_pattern(extra).is_some(),
            rest => rest.is_none_or(<[Arg]>::is_empty),
        })
    }

    /// Deduces the packs of an expansion from `count` elements. `element` deduces from one of them, and also says whether
    /// that is an expansion itself.
    pub fn deduce_pack(
        &mut self,
        deduction: &mut Deduction<'a>,
        pattern: Arg,
        count: usize,
        mut element: impl FnMut(&mut Self, &mut Deduction<'a>, usize) -> Result<(bool, bool)>,
    ) -> Result<bool> {
        let mut packs = Indices::new();
        self.deducible(pattern, false, &mut packs);
        packs.retain(|index| deduction.parameters.get(*index).is_some_and(|parameter| parameter.is_pack));
        let earlier: SmallVec<[Option<Arg>; 2]> = packs.iter().map(|&pack| deduction.values[pack]).collect();
        let mut collected: SmallVec<[Option<ArgList>; 2]> = smallvec![Some(ArgList::new()); packs.len()];
        for index in 0..count {
            for (&pack, earlier) in packs.iter().zip(&earlier) {
                deduction.values[pack] = match *earlier {
                    Some(Arg::Pack(given)) if pack < deduction.explicit => self[given].get(index).copied(),
                    _ => None,
                };
            }
            let (holds, is_open) = element(self, deduction, index)?;
            if !holds {
                return Ok(false);
            }
            for (&pack, elements) in packs.iter().zip(&mut collected) {
                match (deduction.values[pack], elements.as_mut()) {
                    (Some(value), Some(elements)) => {
                        elements.push(if is_open { self.expansion_of(value) } else { value })
                    }
                    _ => *elements = None,
                }
            }
        }
        for ((&pack, earlier), elements) in packs.iter().zip(earlier).zip(collected) {
            let deduced = elements.map(|elements| Arg::Pack(self.program.args(&elements)));
            match (earlier, deduced) {
                (Some(Arg::Pack(given)), _) if pack < deduction.explicit && self[given].len() > count => {
                    return Ok(false);
                }
                (Some(earlier), Some(deduced))
                    if pack >= deduction.explicit && !self.are_same_value(earlier, deduced) =>
                {
                    return Ok(false);
                }
                _ => deduction.values[pack] = deduced.or(earlier),
            }
        }
        Ok(true)
    }

    pub fn deduce_arg(
        &mut self,
        deduction: &mut Deduction<'a>,
        pattern: Arg,
        actual: Arg,
        at: At,
    ) -> Result<bool> {
        Ok(match (pattern, actual) {
            (Arg::Type(pattern), Arg::Type(actual)) => {
                self.deduce_type(deduction, pattern, actual, Slack::empty(), at)?
            }
            (Arg::DependentTemplate(pattern), Arg::Template(_) | Arg::DependentTemplate(_)) => {
                match self[pattern] {
                    TypeKind::Parameter(parameter) => self.record(deduction, parameter, actual),
                    _ => true,
                }
            }
            (Arg::Term(term), Arg::Value(..) | Arg::Term(_)) => match self[term] {
                Term::Parameter(parameter) => {
                    self.record(deduction, parameter, actual)
                        && self.deduce_value_type(deduction, parameter, actual, at)?
                }
                Term::Value(..) => self.are_same_value(pattern, actual),
                _ => true,
            },
            _ => self.are_same_value(pattern, actual),
        })
    }

    /// In `template <class T, T v>`, a value for `v` also gives `T`.
    fn deduce_value_type(
        &mut self,
        deduction: &mut Deduction<'a>,
        parameter: Parameter,
        actual: Arg,
        at: At,
    ) -> Result<bool> {
        match (deduction.parameters.get(usize::from(parameter.index)).map(|it| it.kind), actual) {
            (Some(ParameterKind::Value(pattern)), Arg::Value(ty, _)) if self.is_dependent(pattern) => {
                // An array's bound fits any integer type that `T` has got elsewhere.
                let before = deduction.values.clone();
                if !self.deduce_type(deduction, pattern, ty, Slack::empty(), at)? {
                    deduction.values = before;
                }
                Ok(true)
            }
            _ => Ok(true),
        }
    }
}
