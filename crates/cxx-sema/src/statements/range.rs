//! The range-based `for`.

use super::control::Analysed;
use crate::prelude::*;

impl<'a> Sema<'a> {
    pub(super) fn range_loop(&mut self, header: syn::Header, unroll: Unroll, at: At, body: At) -> Analysed {
        let written = self.parse(header.condition.unwrap_or(at), |parser| parser.range())?;
        let range = self.operand(written.range)?;
        let at = written.range.at;
        let mut statements = Vec::new();
        let forwarding = self.rvalue_reference(Ty::AUTO);
        let range = self.deduced_variable(forwarding, range, at, &mut statements)?;
        let mut parts = Loop {
            declaration: StmtId::NONE,
            condition: ExprId::NONE,
            step: ExprId::NONE,
            body: StmtId::NONE,
            tests_first: true,
            unroll,
        };
        let element = if self.without_reference(self[range].ty).is_unknown() {
            self.unknown(at)
        } else {
            let [begin, end] = self.range_ends(range, at)?;
            let position = self.deduced_variable(Ty::AUTO, begin.into(), at, &mut statements)?;
            let end = self.deduced_variable(Ty::AUTO, end.into(), at, &mut statements)?;
            let (position, end) = (self.variable_node(position, at), self.variable_node(end, at));
            parts.condition = self
                .binary(Operator::NotEqual, position.into(), end.into(), at)
                .and_then(|goes_on| self.condition_value(goes_on, at))?;
            parts.step = self
                .prefix(Operator::Increment, position.into(), at)
                .and_then(|step| self.discarded(step, at))?;
            self.prefix(Operator::Star, position.into(), at)?
        };
        let next;
        (parts.body, next) = self.scoped(|sema| {
            let mut inner = Vec::new();
            match written.bindings {
                Some(names) => sema.declare_bindings(written.variable, names, Some(element), &mut inner)?,
                None => inner.extend(
                    sema.declare_local(
                        Written::first_of(written.variable, sema.context.scope),
                        Some(element),
                    )?
                    .map(|it| it.1),
                ),
            }
            let (statement, next) = sema.breakable(true, |sema| sema.substatement(body))?;
            inner.push(statement);
            Ok::<_, Error>((sema.block_node(&inner, at), next))
        })?;
        statements.push(self.statement_node(StmtKind::Loop(parts), at));
        Ok((self.block_node(&statements, at), next))
    }

    fn deduced_variable(
        &mut self,
        declared: Ty,
        operand: Operand<'a>,
        at: At,
        out: &mut Vec<StmtId>,
    ) -> Result<VariableId> {
        let ty = self.deduce_placeholder(declared, Initialiser::One(operand, Style::Copy), None, at)?;
        let value = self.convert(operand, ty, at)?;
        let variable = self.hidden_variable(ty, value, at);
        self.extend_temporaries(variable, value);
        out.push(self.declaration_statement(variable, at));
        Ok(variable)
    }

    fn range_ends(&mut self, range: VariableId, at: At) -> Result<[ExprId; 2]> {
        let range = self.variable_node(range, at);
        let ty = self[range].ty;
        self.require_complete(ty, at)?;
        if let TypeKind::Array(_, count) = self[ty] {
            let (begin, count) = (self.rvalue(range, at)?, self.integer(Ty::DIFFERENCE, count.into(), at));
            return Ok([begin, self.offset(begin, count, false, at)?]);
        }
        let names = ["begin", "end"].map(|text| self.identifier(text));
        let mut members = [Found::new(), Found::new()];
        if let Some(class) = self.class_of(ty) {
            members = [
                self.look_up_member(class, names[0], Filter::Any, at)?,
                self.look_up_member(class, names[1], Filter::Any, at)?,
            ];
        }
        let has_members = members.iter().all(|found| !found.is_empty());
        let mut end_of = |index: usize| {
            let name = names[index];
            if let (true, Entity::Field(field)) =
                (has_members, members[index].first().map_or(Entity::Gone, |it| it.entity))
            {
                let callee = self.field_of(range, field, at)?;
                return self.call_operand(callee.into(), &[], at);
            }
            if has_members {
                let naming_class = self.class_of(ty).unwrap_or_default();
                return self.call_overloads(
                    &Overloads {
                        object: range,
                        naming_class,
                        ..Overloads::new(at, name, self.keep_all(&members[index]))
                    },
                    &[],
                    at,
                );
            }
            let mut found = Found::new();
            self.add_associated(name, &[range.into()], at, &mut found)?;
            if found.is_empty() {
                fail!(self, at, "`{}` is no range: it has no `{}`", self.show(ty), self.show_name(name));
            }
            self.call_overloads(&Overloads::new(at, name, self.keep_all(&found)), &[range.into()], at)
        };
        Ok([end_of(0)?, end_of(1)?])
    }
}
