//! Defaulted comparisons, and the classes that `<=>` gives.

use crate::prelude::*;

/// From the strongest to the weakest.
const ORDERINGS: [&str; 3] = ["strong_ordering", "weak_ordering", "partial_ordering"];

impl Sema<'_> {
    /// `std::strong_ordering` or one of its like.
    fn ordering(&mut self, strength: usize, at: At) -> Result<Ty> {
        match self.standard_entity(ORDERINGS[strength], at)? {
            Some(Entity::Tag(ty)) => self.require_complete(ty, at).map(|()| ty),
            _ => fail!(self, at, "`<=>` needs `std::{}`", ORDERINGS[strength]),
        }
    }

    /// An ordering holds one small number: -1, 0, 1, or 2 for unordered.
    fn ordering_value(&mut self, ty: Ty, number: ExprId, at: At) -> Result<ExprId> {
        let Some(&[field]) = self.class_of(ty).map(|class| &self[class].fields[..]) else {
            fail!(self, at, "`{}` is no ordering", self.show(ty))
        };
        let number = self.cast_number(number, self[field].ty.plain(), at);
        let fields = self.program.expr_list(&[number]);
        Ok(self.prvalue(ExprKind::Record(fields), ty, at))
    }

    /// The built-in `<=>`, on two prvalues of one type.
    pub fn three_way(&mut self, left: ExprId, right: ExprId, at: At) -> Result<ExprId> {
        let is_float = self[left].ty.scalar().is_some_and(Scalar::is_float);
        let ty = self.ordering(if is_float { 2 } else { 0 }, at)?;
        let [a, b] = [left, right].map(|value| self.hidden_variable(self[value].ty, value, at));
        let mut number = self.integer(Ty::INT, if is_float { 2 } else { 1 }, at);
        for (comparison, result) in [(Comparison::Greater, 1), (Comparison::Equal, 0), (Comparison::Less, -1)]
            .into_iter()
            .skip(usize::from(!is_float))
        {
            let [x, y] = [a, b].map(|variable| self.variable_node(variable, at));
            let (x, y) = (self.rvalue(x, at)?, self.rvalue(y, at)?);
            let holds = self.prvalue(ExprKind::Compare(comparison, x, y), Ty::BOOL, at);
            let result = self.integer(Ty::INT, result, at);
            number = self.prvalue(ExprKind::Conditional(holds, result, number), Ty::INT, at);
        }
        for variable in [b, a] {
            number = self.prvalue(ExprKind::Let(variable, number), Ty::INT, at);
        }
        self.ordering_value(ty, number, at)
    }

    /// The pairs of parts that a defaulted comparison compares, with arrays taken apart.
    fn compared_parts(&mut self, left: ExprId, right: ExprId, at: At) -> Result<Vec<[ExprId; 2]>> {
        let ty = self[left].ty;
        let Some(class) = self.class_of(ty).filter(|&class| !self[class].is_union()) else {
            fail!(self, at, "`{}` has no default comparison", self.show(ty))
        };
        self.require_complete(ty, at)?;
        let mut waiting = Vec::new();
        for (part, ty) in self.subobjects(class).into_iter().rev() {
            if self.is_reference(ty) {
                fail!(self, at, "a class with a reference has no default comparison");
            }
            waiting.push([self.part_of(left, &part, ty, at)?, self.part_of(right, &part, ty, at)?]);
        }
        let mut pairs = Vec::new();
        while let Some([left, right]) = waiting.pop() {
            match self[self[left].ty] {
                TypeKind::Array(_, count) => {
                    let elements = self
                        .elements_of(left, count, at)?
                        .into_iter()
                        .zip(self.elements_of(right, count, at)?);
                    waiting.extend(elements.rev().map(<[ExprId; 2]>::from));
                }
                _ => pairs.push([left, right]),
            }
        }
        Ok(pairs)
    }

    /// Fails if a defaulted comparison would, and deduces its result.
    pub(super) fn try_comparison(&mut self, function: FunctionId, at: At) -> Result<()> {
        let parameter = self.signature_of(function).parameters.first().copied().unwrap_or(Ty::VOID);
        let operand = self.lvalue_reference(self.without_reference(parameter).with(Qualifiers::CONST));
        let operands = [self.imagined(operand, at), self.imagined(operand, at)];
        let DeclName::Operator(operator) = self[function].name else { return Ok(()) };
        if !matches!(operator, Operator::Equal | Operator::Spaceship) {
            return self.secondary_comparison(operator, operands, at).map(drop);
        }
        let declared = self.signature_of(function).result;
        let mut strength = 0;
        for pair in self.compared_parts(operands[0], operands[1], at)? {
            if operator == Operator::Equal {
                let equal = self.binary(operator, pair[0].into(), pair[1].into(), at)?;
                self.condition_value(equal, at)?;
            } else if self.has_placeholder(declared) {
                let order = self.binary(operator, pair[0].into(), pair[1].into(), at)?;
                while self.ordering(strength, at)? != self[order].ty
                    && !(0..strength).any(|it| self.ordering(it, at).is_ok_and(|ty| ty == self[order].ty))
                {
                    strength =
                        Some(strength + 1).filter(|&next| next < ORDERINGS.len()).ok_or(Error::Soft)?;
                }
            } else {
                self.order_of(pair, declared, at)?;
            }
        }
        if self.has_placeholder(declared) {
            let result = self.ordering(strength, at)?;
            self.program[function].ty =
                self.changed_signature(self[function].ty, |signature| signature.result = result);
        }
        Ok(())
    }

    fn secondary_comparison(
        &mut self,
        operator: Operator,
        [left, right]: [ExprId; 2],
        at: At,
    ) -> Result<ExprId> {
        if operator == Operator::NotEqual {
            let equal = self.binary(Operator::Equal, left.into(), right.into(), at)?;
            return self.prefix(Operator::Bang, equal.into(), at);
        }
        let order = self.binary(Operator::Spaceship, left.into(), right.into(), at)?;
        let zero = self.literal_zero(at);
        self.binary(operator, order.into(), zero.into(), at)
    }

    /// `left <=> right` as the ordering `ty`. Without that operator it is made from `==` and `<`.
    fn order_of(&mut self, [left, right]: [ExprId; 2], ty: Ty, at: At) -> Result<ExprId> {
        if let Some(order) =
            self.attempt(|sema| sema.binary(Operator::Spaceship, left.into(), right.into(), at))?
        {
            return self.initialise(ty, Initialiser::List(&[order.into()]), at);
        }
        let is_partial = ty == self.ordering(2, at)?;
        let mut number = self.integer(Ty::INT, if is_partial { 2 } else { 1 }, at);
        let steps = [
            (Operator::Less, right, left, 1),
            (Operator::Less, left, right, -1),
            (Operator::Equal, left, right, 0),
        ];
        for (operator, a, b, result) in steps.into_iter().skip(usize::from(!is_partial)) {
            let holds = self.binary(operator, a.into(), b.into(), at)?;
            let (holds, result) = (self.condition_value(holds, at)?, self.integer(Ty::INT, result, at));
            number = self.prvalue(ExprKind::Conditional(holds, result, number), Ty::INT, at);
        }
        self.ordering_value(ty, number, at)
    }

    /// Adds a statement for each part, which returns if the parts differ, and gives the result for equal objects.
    pub(super) fn compare_parts(
        &mut self,
        function: FunctionId,
        parameters: &[VariableId],
        at: At,
        out: &mut Vec<StmtId>,
    ) -> Result<ExprId> {
        let left =
            if parameters.len() == 1 { self.own_object(at)? } else { self.variable_node(parameters[0], at) };
        let right = self.variable_node(parameters[parameters.len() - 1], at);
        let ty = self.signature_of(function).result;
        let operator =
            if let DeclName::Operator(operator) = self[function].name { operator } else { Operator::Equal };
        if !matches!(operator, Operator::Equal | Operator::Spaceship) {
            return self.secondary_comparison(operator, [left, right], at);
        }
        for pair in self.compared_parts(left, right, at)? {
            let (equal, result) = if operator == Operator::Equal {
                (self.binary(operator, pair[0].into(), pair[1].into(), at)?, self.integer(Ty::BOOL, 0, at))
            } else {
                let order = self.order_of(pair, ty, at)?;
                let order = self.hidden_variable(ty, order, at);
                out.push(self.declaration_statement(order, at));
                let (value, zero) = (self.variable_node(order, at), self.literal_zero(at));
                (self.binary(Operator::Equal, value.into(), zero.into(), at)?, value)
            };
            let differs = self.prefix(Operator::Bang, equal.into(), at)?;
            let leave = self.return_operand(Some(result.into()), None, at)?;
            out.push(self.statement_node(StmtKind::If(differs, leave, StmtId::NONE), at));
        }
        if operator == Operator::Equal {
            return Ok(self.integer(Ty::BOOL, 1, at));
        }
        let zero = self.integer(Ty::INT, 0, at);
        self.ordering_value(ty, zero, at)
    }
}
