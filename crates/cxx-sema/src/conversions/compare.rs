//! Which of two conversions is better, and which of two candidates.

use std::cmp::Ordering;

use crate::prelude::*;
use crate::templates::Purpose;

/// `Less` if only the first holds, and `Greater` if only the second does.
fn prefer(a: bool, b: bool) -> Ordering {
    b.cmp(&a)
}

impl<'a> Sema<'a> {
    /// `Less` if the first is better.
    fn order_conversions(&mut self, a: &Conversion, b: &Conversion) -> Ordering {
        let class = |form| match form {
            Form::Standard | Form::Neutral => 0,
            Form::User(_) => 1,
            Form::Ellipsis => 2,
        };
        let by_list = match (a.list, b.list) {
            (ListTarget::Array(x), ListTarget::Array(y))
                if self.element(a.to).map(Ty::plain) == self.element(b.to).map(Ty::plain) =>
            {
                x.cmp(&y)
            }
            (x, y) => prefer(x == ListTarget::InitializerList, y == ListTarget::InitializerList),
        };
        match (a.form, b.form) {
            (Form::Neutral, _) | (_, Form::Neutral) => Ordering::Equal,
            _ if by_list.is_ne() => by_list,
            (Form::Standard, Form::Standard) => self.order_standard(a, b),
            (Form::User(x), Form::User(y)) if x == y && (x.is_some() || a.to.plain() == b.to.plain()) => {
                self.order_standard(a, b)
            }
            (x, y) => class(x).cmp(&class(y)),
        }
    }

    fn order_standard(&mut self, a: &Conversion, b: &Conversion) -> Ordering {
        let tests_pointer =
            |it: &Conversion| it.to.plain() == Ty::BOOL && self.representation(it.from).is_none();
        let reaches_fixed_type = |it: &Conversion| {
            self.enum_of(it.from)
                .is_some_and(|id| self[id].has_fixed_type && Ty::of(self[id].underlying) == it.to.plain())
        };
        let order = (a.rank.cmp(&b.rank))
            .then_with(|| prefer(!tests_pointer(a), !tests_pointer(b)))
            .then_with(|| prefer(reaches_fixed_type(a), reaches_fixed_type(b)))
            .then_with(|| self.order_by_hierarchy(a, b));
        if order.is_ne() {
            return order;
        }
        let is_identity = |it: &Conversion| {
            it.from.plain() == it.to.plain() || !(self.is_pointer(it.to) || self.is_member_pointer(it.to))
        };
        let by_identity =
            if a.rank == Rank::Exact { prefer(is_identity(a), is_identity(b)) } else { Ordering::Equal };
        let by_category = match (a.binding, b.binding) {
            (Some(x), Some(y)) if self.is_function(a.to) => {
                prefer(!x.is_rvalue_reference, !y.is_rvalue_reference)
            }
            (Some(x), Some(y)) if !x.takes_any_category && !y.takes_any_category => {
                prefer(x.is_rvalue_reference && x.binds_rvalue, y.is_rvalue_reference && y.binds_rvalue)
            }
            _ => Ordering::Equal,
        };
        by_identity.then(by_category).then_with(|| self.order_by_qualifiers(a, b))
    }

    /// The nearer base is better, and any base is better than `void`.
    fn order_by_hierarchy(&self, a: &Conversion, b: &Conversion) -> Ordering {
        let behind = |ty: Ty| self.pointee(ty).unwrap_or(ty);
        let is_derived =
            |x: Ty, y: Ty| self.class_of(x).zip(self.class_of(y)).is_some_and(|(x, y)| self.derives(x, y));
        if let (TypeKind::MemberPointer { class: x, .. }, TypeKind::MemberPointer { class: y, .. }) =
            (self[a.to], self[b.to])
        {
            return prefer(is_derived(y, x), is_derived(x, y));
        }
        let (x, y) = (behind(a.to), behind(b.to));
        let (x_source, y_source) = (behind(a.from), behind(b.from));
        if a.rank != Rank::Conversion || !self.is_class(x_source) {
            return Ordering::Equal;
        }
        prefer(!x.is_void(), !y.is_void())
            .then_with(|| prefer(is_derived(x, y), is_derived(y, x)))
            .then_with(|| prefer(is_derived(y_source, x_source), is_derived(x_source, y_source)))
    }

    fn order_by_qualifiers(&mut self, a: &Conversion, b: &Conversion) -> Ordering {
        let are_references = a.binding.is_some() && b.binding.is_some();
        let targets = match (self[a.to], self[b.to]) {
            _ if a.to.plain() == b.to.plain() => Some((a.to, b.to)).filter(|_| are_references),
            (TypeKind::Pointer(x), TypeKind::Pointer(y)) => Some((x, y)),
            (TypeKind::MemberPointer { member: x, .. }, TypeKind::MemberPointer { member: y, .. }) => {
                Some((x, y))
            }
            _ => Some((a.to, b.to)).filter(|_| are_references && self.is_array(a.to)),
        };
        targets.map_or(Ordering::Equal, |(x, y)| {
            prefer(self.is_compatible_target(x, y), self.is_compatible_target(y, x))
        })
    }

    /// How well a function suits the side of the caller. With 0 it cannot be called from there.
    pub fn side_preference(&self, callee: Side) -> u8 {
        let is_host = self.context.side == Some(Side::Host);
        match (callee, is_host) {
            (Side::Host | Side::Kernel, true) | (Side::Device, false) => 3,
            (Side::Both, _) => 2,
            (Side::Kernel, false) => 1,
            (Side::Device, true) | (Side::Host, false) => 0,
        }
    }

    /// `Less` if the first is better.
    pub(super) fn order_viable(
        &mut self,
        a: &Viable<'a>,
        b: &Viable<'a>,
        purpose: Purpose,
        at: At,
    ) -> Result<Ordering> {
        let sides = [a, b]
            .map(|it| if it.function.is_some() { self.side_preference(self[it.function].side) } else { 2 });
        if self.context.side.is_some() && (sides[0] == 0) != (sides[1] == 0) {
            return Ok(sides[1].cmp(&sides[0]));
        }
        let mut wins = [false; 2];
        for (x, y) in a.conversions.iter().zip(&b.conversions) {
            let order = self.order_conversions(x, y);
            wins[0] |= order.is_lt();
            wins[1] |= order.is_gt();
        }
        if wins[0] && wins[1] {
            // As in clang, a comparison is not ambiguous with its own reverse.
            return Ok(prefer(a.rewrite != Rewrite::Reversed, b.rewrite != Rewrite::Reversed));
        }
        let mut order = prefer(wins[0], wins[1]);
        if let (Ordering::Equal, Some(x), Some(y)) = (order, &a.result, &b.result) {
            order = self.order_standard(x, y);
        }
        if order.is_ne() || (a.function.is_none() && b.function.is_none()) {
            return Ok(order);
        }
        if a.function.is_none() || b.function.is_none() {
            let is_plain = |it: &Viable| it.function.is_some() && !self.is_from_template(it.function);
            return Ok(a
                .rewrite
                .cmp(&b.rewrite)
                .then(prefer(is_plain(a), is_plain(b)))
                .then(prefer(a.function.is_none(), b.function.is_none())));
        }
        let order = self.order_declarations(a, b, purpose, at)?;
        Ok(order.then(self.order_by_origin(a, b)).then(sides[1].cmp(&sides[0])))
    }

    fn is_from_template(&self, function: FunctionId) -> bool {
        self[function].specialisation.is_some_and(|it| !self.shape(it.template).parameters.is_empty())
    }

    fn order_declarations(
        &mut self,
        a: &Viable<'a>,
        b: &Viable<'a>,
        purpose: Purpose,
        at: At,
    ) -> Result<Ordering> {
        let functions = [a.function, b.function];
        let [x, y] = functions;
        let by_template = prefer(!self.is_from_template(x), !self.is_from_template(y));
        let by_class = match (self[x].owner, self[y].owner) {
            (Owner::Class(x), Owner::Class(y)) => prefer(self.derives(x, y), self.derives(y, x)),
            _ => Ordering::Equal,
        };
        // A member hides one of a base with the same parameters, even if a using-declaration brings that in.
        let pattern = |function: FunctionId| {
            self[function].specialisation.map_or(self[function].ty, |it| self.shape(it.template).ty)
        };
        if by_template.is_ne() || (by_class.is_ne() && self.have_same_parameters(pattern(x), pattern(y))) {
            return Ok(by_template.then(by_class));
        }
        let purpose = match purpose {
            Purpose::Conversion if functions.iter().any(|&it| self[it].name == DeclName::Constructor) => {
                Purpose::Call(1)
            }
            _ => purpose,
        };
        let is_mixed = matches!(self[x].name, DeclName::Conversion(_))
            != matches!(self[y].name, DeclName::Conversion(_));
        let reversed = [a, b].map(|it| it.rewrite == Rewrite::Reversed);
        let order =
            if is_mixed { Ordering::Equal } else { self.order_functions(functions, purpose, reversed, at)? };
        let guide = |function: FunctionId| {
            self.shape(self[function].specialisation?.template).guide.map(|guide| guide.kind)
        };
        let by_constructor = if self[x].name == DeclName::Constructor { by_class } else { Ordering::Equal };
        Ok(order.then(by_constructor).then(a.rewrite.cmp(&b.rewrite)).then(guide(x).cmp(&guide(y))))
    }

    /// The program's function wins over one of the built-in headers, unless it only declares that one again.
    fn order_by_origin(&mut self, a: &Viable<'a>, b: &Viable<'a>) -> Ordering {
        let is_library = [a, b].map(|it| self[it.function].flags.contains(FunctionFlags::LIBRARY));
        if is_library[0] == is_library[1] {
            return Ordering::Equal;
        }
        let own = if is_library[0] { b.function } else { a.function };
        let own_wins =
            self[own].side != Side::Host && (self[own].specialisation.is_some() || self.has_definition(own));
        prefer(is_library[0] != own_wins, is_library[1] != own_wins)
    }
}
