//! Overloaded operators, and the built-in ones that compete with them.

use Operator::*;

use crate::model::ranking::Call;
use crate::prelude::*;
use crate::templates::Purpose;

type Types = SmallVec<[Ty; 4]>;

impl<'a> Sema<'a> {
    /// Whether an operand can make an operator an overloaded one.
    #[inline]
    pub(super) fn may_overload(&self, operand: Operand) -> bool {
        !self.context.is_c
            && operand
                .value()
                .is_some_and(|value| matches!(self[self[value].ty], TypeKind::Class(_) | TypeKind::Enum(_)))
    }

    pub fn binary(
        &mut self,
        operator: Operator,
        left: Operand<'a>,
        right: Operand<'a>,
        at: At,
    ) -> Result<ExprId> {
        let needs_member = matches!(operator, Assign | DotStar);
        let is_left_class = left.value().is_some_and(|left| self.is_class(self[left].ty));
        let may_overload = if needs_member {
            is_left_class && operator == Assign && !self.context.is_c
        } else {
            self.may_overload(left) || self.may_overload(right)
        };
        if may_overload
            && !(operator == Assign && self.assigns_bytes(left, right))
            && let Some(call) = self.overloaded(operator, &[left, right], at)?
        {
            return Ok(call);
        }
        let left = self.resolved(left)?;
        self.builtin_binary(operator, left, right, at)
    }

    /// Whether overload resolution is sure to choose a trivial assignment.
    fn assigns_bytes(&self, left: Operand, right: Operand) -> bool {
        let (Some(left), Some(right)) = (left.value(), right.value()) else { return false };
        let (target, source) = (self[left].ty, self[right].ty);
        let is_plain = self.class_of(target).is_some_and(|class| self.has_trait(class, Traits::PLAIN));
        is_plain
            && !target.is_const()
            && self[left].category == Category::Lvalue
            && source.plain() == target.plain()
            && (target.qualifiers().is_empty() && !source.is_volatile() || self.falls_back_on_c())
    }

    /// None if no function and no conversion applies, so that the built-in operator must take the operands as they are.
    pub(super) fn overloaded(
        &mut self,
        operator: Operator,
        operands: &[Operand<'a>],
        at: At,
    ) -> Result<Option<ExprId>> {
        let mut viables = Viables::new();
        let (members, others) = self.add_operators(operator, operands, Rewrite::None, &mut viables, at)?;
        if let &[left, right] = operands
            && let Some(basis) = rewritten_with(operator)
        {
            if basis != operator {
                self.add_operators(basis, operands, Rewrite::Rewritten, &mut viables, at)?;
            }
            self.add_operators(basis, &[right, left], Rewrite::Reversed, &mut viables, at)?;
        }
        let has_class =
            operands.iter().any(|operand| operand.value().is_some_and(|value| self.is_class(self[value].ty)));
        let takes_anything =
            matches!(operator, Comma | Arrow | And | Or | Bang) || (operator == Amp && operands.len() == 1);
        if viables.is_empty() && (!has_class || takes_anything) {
            return Ok(None);
        }
        for types in self.builtin_operand_types(operator, operands, at)? {
            viables.extend(self.builtin_candidate(operands, &types[..operands.len()], at)?);
        }
        let what = || format!("`{}`", operator.spelling());
        match self.best(viables, Purpose::Operator(operands.len()), at)? {
            Best::One(viable) if viable.function.is_some() => {
                self.call_operator(operator, &viable, operands, at).map(Some)
            }
            Best::One(viable) => {
                self.with_converted_operands(operator, viable.operands, operands, at).map(Some)
            }
            Best::Ambiguous(rivals) => Err(self.ambiguity(&rivals, &what(), at)),
            Best::None => {
                let error = error!(
                    self,
                    at,
                    "{} cannot take {}",
                    what(),
                    self.describe_all(operands).replacen("`, `", "` and `", 1)
                );
                let object = operands[0].value().unwrap_or_default();
                let error =
                    self.explained(error, &members, &Call { object, ..Call::new(at, &operands[1..]) });
                let others: Found = others.into_iter().filter(|declared| !declared.is_library).collect();
                Err(self.explained(error, &others, &Call::new(at, operands)))
            }
        }
    }

    /// Adds the viable members and other functions for an operator, and gives all that were found.
    fn add_operators(
        &mut self,
        operator: Operator,
        operands: &[Operand<'a>],
        rewrite: Rewrite,
        viables: &mut Viables<'a>,
        at: At,
    ) -> Result<(Found<'a>, Found<'a>)> {
        let name = DeclName::Operator(operator);
        let object = operands[0].value().unwrap_or_default();
        let mut members = Found::new();
        if let Some(class) = operands[0].value().and_then(|value| self.class_of(self[value].ty))
            && (self.try_complete(class, at)? || self.class(class).progress == Progress::Running)
        {
            members = self.look_up_member(class, name, Filter::Functions, at)?;
        }
        let mut others = Found::new();
        if !matches!(operator, Assign | Subscript | Arrow) {
            others = self.look_up_operator(name, at)?;
            self.add_associated(name, operands, at, &mut others)?;
        }
        // The built-in headers are C++20 whatever the program is.
        if rewrite != Rewrite::None && !self.has_cxx20() {
            members.retain(|declared| declared.is_library);
            others.retain(|declared| declared.is_library);
        }
        let count = viables.len();
        self.add_viable(&members, &Call { object, ..Call::new(at, &operands[1..]) }, viables)?;
        self.add_viable(&others, &Call::new(at, operands), viables)?;
        for viable in &mut viables[count..] {
            viable.rewrite = rewrite;
            if rewrite == Rewrite::Reversed {
                viable.conversions.reverse();
            }
        }
        // With no class among the operands, only a function for an enumeration counts.
        if !operands.iter().any(|operand| operand.value().is_some_and(|value| self.is_class(self[value].ty)))
        {
            let takes_enum = |function: FunctionId| {
                self.signature_of(function)
                    .parameters
                    .iter()
                    .any(|&ty| self.enum_of(self.without_reference(ty)).is_some())
            };
            viables.retain(|viable| takes_enum(viable.function));
        }
        Ok((members, others))
    }

    fn call_operator(
        &mut self,
        operator: Operator,
        viable: &Viable<'a>,
        operands: &[Operand<'a>],
        at: At,
    ) -> Result<ExprId> {
        let function = viable.function;
        let mut operands: Operands = operands.into();
        if viable.rewrite == Rewrite::Reversed {
            operands.reverse();
        }
        let call = match operands[0].value().filter(|_| viable.declared.class.is_some()) {
            Some(object) => {
                self.check_access(
                    &viable.declared,
                    self.class_of(self[object].ty).unwrap_or_default(),
                    self[function].name,
                    at,
                )?;
                self.call_function(function, object, &operands[1..], true, at)?
            }
            None => self.call_function(function, ExprId::NONE, &operands, false, at)?,
        };
        if let ExprKind::Call { is_right_to_left, .. } = &mut self.program[call].kind {
            *is_right_to_left = operator.is_assignment();
        }
        match (viable.rewrite, operator) {
            (Rewrite::None, _) | (_, Equal) => Ok(call),
            (_, NotEqual) => self.prefix(Bang, call.into(), at),
            (rewrite, _) => {
                let zero = self.literal_zero(at);
                let (left, right) = if rewrite == Rewrite::Reversed { (zero, call) } else { (call, zero) };
                self.binary(operator, left.into(), right.into(), at)
            }
        }
    }

    fn with_converted_operands(
        &mut self,
        operator: Operator,
        types: [Ty; 2],
        operands: &[Operand<'a>],
        at: At,
    ) -> Result<ExprId> {
        let mut values = Values::new();
        for (&operand, ty) in operands.iter().zip(types) {
            let value = self.resolved(operand)?;
            values.push(if self.is_class(self[value].ty) { self.convert(operand, ty, at)? } else { value });
        }
        match values[..] {
            [operand, _] if matches!(operator, Increment | Decrement) => {
                self.step(operator, operand, true, at)
            }
            [left, right] => self.builtin_binary(operator, left, right.into(), at),
            _ => self.builtin_prefix(operator, values[0], at),
        }
    }

    pub(super) fn builtin_candidate(
        &mut self,
        operands: &[Operand<'a>],
        types: &[Ty],
        at: At,
    ) -> Result<Option<Viable<'a>>> {
        let mut conversions = SmallVec::new();
        for (&operand, &ty) in operands.iter().zip(types) {
            let Some(conversion) = self.implicit_conversion(operand, ty, true, at)? else { return Ok(None) };
            conversions.push(conversion);
        }
        let operands = [types[0], types.get(1).copied().unwrap_or(Ty::VOID)];
        Ok(Some(Viable {
            operands,
            ..Viable::new(FunctionId::NONE, Declared::public(Entity::Gone), conversions)
        }))
    }

    /// What the implicit conversion functions of a value give, and whether one of them is a template.
    pub(super) fn conversion_targets(&mut self, value: ExprId, at: At) -> Result<(Types, bool)> {
        let Some(class) = self.class_of(self[value].ty) else {
            return Ok((smallvec![self.type_with_category(value)], false));
        };
        let (mut types, mut has_template) = (Types::new(), false);
        if !self.try_complete(class, at)? {
            return Ok((types, false));
        }
        for declared in self.conversion_functions(class, at)? {
            match declared.overload() {
                Some(Overload::Function(function))
                    if !self[function].flags.contains(FunctionFlags::EXPLICIT) =>
                {
                    types.push(self.result_type(function, at)?)
                }
                Some(Overload::Template(template)) => match self[template].name {
                    DeclName::Conversion(ty) if !self.is_dependent(ty) && !self.has_placeholder(ty) => {
                        types.push(ty)
                    }
                    _ => has_template = true,
                },
                _ => {}
            }
        }
        Ok((types, has_template))
    }

    /// The built-in candidates are endless, so only those for the types that the operands offer are tried.
    pub(super) fn builtin_operand_types(
        &mut self,
        operator: Operator,
        operands: &[Operand<'a>],
        at: At,
    ) -> Result<Vec<[Ty; 2]>> {
        let mut offered = [(Types::new(), false), (Types::new(), false)];
        for (operand, offered) in operands.iter().zip(&mut offered) {
            let Some(value) = operand.value() else { return Ok(Vec::new()) };
            *offered = self.conversion_targets(value, at)?;
        }
        let [(mut left, left_takes_any), (mut right, right_takes_any)] = offered;
        if left_takes_any {
            left.extend(right.iter().copied().chain(right.is_empty().then_some(Ty::INT)));
        }
        if right_takes_any {
            right.extend(left.clone());
        }
        if operands.len() == 1 {
            right = smallvec![Ty::VOID];
        }
        let mut candidates = Vec::new();
        for (&a, &b) in left.iter().flat_map(|a| right.iter().map(move |b| (a, b))) {
            for pair in self.builtin_pairs(operator, a, b) {
                if !candidates.contains(&pair) {
                    candidates.push(pair);
                }
            }
        }
        Ok(candidates)
    }

    /// The operand types with which a built-in operator could take these two. The second is `void` for one operand.
    fn builtin_pairs(&mut self, operator: Operator, left: Ty, right: Ty) -> SmallVec<[[Ty; 2]; 2]> {
        let [a, b] = [left, right].map(|ty| self.decayed(self.without_reference(ty)));
        let number = |ty: Ty| match self[ty] {
            TypeKind::Scalar(scalar) => Some(Ty::of(scalar.promoted())),
            TypeKind::Enum(id) if !self[id].is_scoped => Some(Ty::of(self[id].promoted)),
            TypeKind::Vector(_) | TypeKind::Void => Some(ty),
            _ => None,
        };
        let is_integer = |ty: Ty| ty.scalar().is_none_or(|scalar| !scalar.is_float());
        let is_variable = matches!(self[left], TypeKind::LvalueReference(target) if !target.is_const());
        let basis = operator.without_assignment().unwrap_or(operator);
        let needs_integers = matches!(basis, Percent | Amp | Pipe | Caret | ShiftLeft | ShiftRight | Tilde);
        let numbers =
            number(a).zip(number(b)).filter(|&(a, b)| !needs_integers || (is_integer(a) && is_integer(b)));
        let mut pairs = SmallVec::new();
        match operator {
            And | Or | Bang => pairs.push([Ty::BOOL; 2]),
            Assign | Comma | Arrow => {}
            Amp if b.is_void() => {}
            Star if b.is_void() => pairs.extend(self.is_pointer(a).then_some([a, b])),
            ArrowStar => pairs.extend((self.is_pointer(a) && self.is_member_pointer(b)).then_some([a, b])),
            Increment | Decrement => pairs
                .extend((is_variable && (a.scalar().is_some() || self.is_pointer(a))).then_some([left, b])),
            _ if operator.is_assignment() => {
                pairs.extend(
                    numbers.filter(|_| is_variable && self.enum_of(a).is_none()).map(|(_, b)| [left, b]),
                );
                pairs.extend(
                    (is_variable && self.is_pointer(a) && matches!(basis, Plus | Minus))
                        .then_some([left, Ty::DIFFERENCE]),
                );
            }
            _ => {
                let compares = rewritten_with(operator).is_some();
                let are_one_enum = compares && a == b && self.enum_of(a).is_some();
                pairs.extend(numbers.filter(|_| operator != Subscript && !are_one_enum).map(<[Ty; 2]>::from));
                if matches!(operator, Plus | Minus | Subscript)
                    && (self.is_pointer(a) || (operator == Subscript && self.vector(a).is_some()))
                {
                    pairs.push([a, if b.is_void() { b } else { Ty::DIFFERENCE }]);
                }
                pairs.extend(
                    (matches!(operator, Plus | Subscript) && self.is_pointer(b))
                        .then_some([Ty::DIFFERENCE, b]),
                );
                let is_comparable = |ty: &Ty| {
                    self.is_pointer(*ty) || (compares && self.is_scalar(*ty) && ty.scalar().is_none())
                };
                pairs.extend(
                    [a, b]
                        .into_iter()
                        .filter(is_comparable)
                        .filter(|_| compares || operator == Minus)
                        .map(|ty| [ty; 2]),
                );
            }
        }
        pairs
    }
}

/// The operator by which C++20 may express a comparison.
fn rewritten_with(operator: Operator) -> Option<Operator> {
    match operator {
        Equal | NotEqual => Some(Equal),
        Less | LessEqual | Greater | GreaterEqual | Spaceship => Some(Spaceship),
        _ => None,
    }
}
