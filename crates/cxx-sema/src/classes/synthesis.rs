//! The bodies that the compiler writes.

use SpecialMember::*;

use super::constructor::{Initialisers, StatedParts};
use crate::prelude::*;

/// Copying an array of classes that run code takes a node for each element.
const MAX_COPIED_ELEMENTS: u64 = 1 << 16;

impl<'a> Sema<'a> {
    /// The initialisers and the statements of a function that has none written.
    pub fn synthesise(
        &mut self,
        function: FunctionId,
        parameters: &[VariableId],
        at: At,
    ) -> Result<(Initialisers, Vec<StmtId>)> {
        let class = self.class_of_member(function);
        let mut statements = Vec::new();
        let initialisers = match self.function(function).origin {
            Origin::Special(DefaultConstructor) => self.constructor_initialisers(class, None, at)?,
            Origin::Special(CopyConstructor | MoveConstructor) => {
                self.copied_parts(class, parameters[0], at)?
            }
            Origin::Inherited(inherited) => self.inherited_parts(class, inherited, parameters, at)?,
            origin => {
                let result = match origin {
                    Origin::Special(CopyAssignment | MoveAssignment) => {
                        Some(self.assign_parts(class, parameters[0], at, &mut statements)?)
                    }
                    Origin::Comparison => {
                        Some(self.compare_parts(function, parameters, at, &mut statements)?)
                    }
                    Origin::Invoker(call) => Some(self.invoke_closure(call, parameters, at)?),
                    Origin::Address(invoker) => Some(self.function_node(invoker, at)),
                    _ => None,
                };
                if let Some(result) = result {
                    statements.push(self.return_operand(Some(result.into()), None, at)?);
                }
                Initialisers::new()
            }
        };
        Ok((initialisers, statements))
    }

    /// A parameter, as `std::forward` gives it.
    fn forwarded(&mut self, parameter: VariableId, at: At) -> ExprId {
        let value = self.variable_node(parameter, at);
        if matches!(self[self[parameter].ty], TypeKind::LvalueReference(_)) {
            value
        } else {
            self.as_xvalue(value, at)
        }
    }

    pub(super) fn part_of(&mut self, whole: ExprId, part: &Subobject, ty: Ty, at: At) -> Result<ExprId> {
        match (part, self.class_of(self[whole].ty)) {
            (Subobject::Field(path), _) => self.field_of(whole, path[0], at),
            (&Subobject::Base(base), Some(derived)) => {
                let Expr { ty: whole_type, category, .. } = self[whole];
                Ok(self.node(
                    ExprKind::ToBase { operand: whole, derived, base },
                    ty.within(whole_type),
                    category,
                    at,
                ))
            }
            _ => self.adjusted(|context| context.ignores_access = true, |sema| sema.base_of(whole, ty, at)),
        }
    }

    fn copied_parts(&mut self, class: ClassId, source: VariableId, at: At) -> Result<Initialisers> {
        let parts = self.subobjects(class).into_iter().map(|(part, ty)| {
            let whole = self.forwarded(source, at);
            let value = self.part_of(whole, &part, ty, at)?;
            Ok((part, if self.is_reference(ty) { value } else { self.copy_of(value, at)? }))
        });
        parts.collect()
    }

    /// A prvalue that copies or moves a glvalue, which may be an array.
    pub fn copy_of(&mut self, source: ExprId, at: At) -> Result<ExprId> {
        self.copy_in_style(source, Style::Direct, at)
    }

    pub fn copy_in_style(&mut self, source: ExprId, style: Style, at: At) -> Result<ExprId> {
        let ty = self[source].ty.plain();
        let TypeKind::Array(element, count) = self[ty] else {
            return self.initialise(ty, Initialiser::One(source.into(), style), at);
        };
        if self.class_of(self.innermost_element(element)).is_none_or(|class| {
            self.has_trait(class, Traits::TRIVIAL_COPY)
                && !self.has_trait(class, Traits::CONSTRUCTOR_TEMPLATE)
        }) {
            return Ok(self.prvalue(ExprKind::Load(source), ty, at));
        }
        let elements = self
            .elements_of(source, count, at)?
            .into_iter()
            .map(|it| self.copy_in_style(it, style, at))
            .collect::<Result<Vec<_>>>()?;
        let elements = self.program.expr_list(&elements);
        Ok(self.prvalue(ExprKind::Array { elements, rest: ExprId::NONE }, ty, at))
    }

    pub(super) fn elements_of(&mut self, array: ExprId, count: u64, at: At) -> Result<Vec<ExprId>> {
        if count > MAX_COPIED_ELEMENTS {
            unsupported!(
                self,
                at,
                "an array of more than {MAX_COPIED_ELEMENTS} elements cannot be treated one element at a time"
            );
        }
        let element = |index: u64| {
            let index = self.integer(Ty::SIZE, index.into(), at);
            self.binary(Operator::Subscript, array.into(), index.into(), at)
        };
        (0..count).map(element).collect()
    }

    fn inherited_parts(
        &mut self,
        class: ClassId,
        inherited: FunctionId,
        parameters: &[VariableId],
        at: At,
    ) -> Result<Initialisers> {
        let owner = self.class_of_member(inherited);
        let mut stated = StatedParts::default();
        let is_virtual = self[class].layout.virtual_bases.iter().any(|it| it.0 == owner);
        let through = self
            .class(class)
            .inherited
            .iter()
            .copied()
            .find(|&base| base != owner && self.derives(base, owner));
        for base in through.into_iter().chain((through.is_none() || is_virtual).then_some(owner)) {
            let constructor =
                if base == owner { inherited } else { self.inheriting_constructor(base, inherited) };
            let arguments: Operands =
                parameters.iter().map(|&parameter| self.forwarded(parameter, at).into()).collect();
            stated.bases.push((base, self.construction(base, constructor, &arguments, at)?));
        }
        self.complete_initialisers(class, &stated, at)
    }

    pub(super) fn own_object(&mut self, at: At) -> Result<ExprId> {
        let this = self.this_value(at)?;
        self.dereference(this, at)
    }

    /// Gives `*this`.
    fn assign_parts(
        &mut self,
        class: ClassId,
        source: VariableId,
        at: At,
        out: &mut Vec<StmtId>,
    ) -> Result<ExprId> {
        let is_direct = |sema: &Self, base: ClassId| sema[class].bases.iter().any(|it| it.class == base);
        for (part, ty) in self.subobjects(class) {
            if matches!(part, Subobject::VirtualBase(base) if !is_direct(self, base)) {
                continue;
            }
            let (target, whole) = (self.own_object(at)?, self.forwarded(source, at));
            let (target, value) = (self.part_of(target, &part, ty, at)?, self.part_of(whole, &part, ty, at)?);
            self.assign_part(target, value, at, out)?;
        }
        self.own_object(at)
    }

    fn assign_part(&mut self, target: ExprId, value: ExprId, at: At, out: &mut Vec<StmtId>) -> Result<()> {
        let ty = self[target].ty;
        let assignment = match (self[ty], self.class_of(self.innermost_element(ty))) {
            (TypeKind::Array(_, count), Some(class)) if !self.has_trait(class, Traits::PLAIN) => {
                let pairs =
                    self.elements_of(target, count, at)?.into_iter().zip(self.elements_of(value, count, at)?);
                return pairs
                    .into_iter()
                    .try_for_each(|(target, value)| self.assign_part(target, value, at, out));
            }
            (TypeKind::Array(..), _) => {
                self.node(ExprKind::Assign { target, value }, ty, Category::Lvalue, at)
            }
            (TypeKind::Class(class), _) => {
                // The name is qualified, so the call is not virtual.
                let name = DeclName::Operator(Operator::Assign);
                let found = self.look_up_member(class, name, Filter::Any, at)?;
                let set = Overloads {
                    object: target,
                    naming_class: class,
                    is_qualified: true,
                    ..Overloads::new(at, name, self.keep_all(&found))
                };
                self.call_overloads(&set, &[value.into()], at)?
            }
            _ => self.binary(Operator::Assign, target.into(), value.into(), at)?,
        };
        out.push(self.expression_statement(assignment, at)?);
        Ok(())
    }

    fn invoke_closure(&mut self, call: FunctionId, parameters: &[VariableId], at: At) -> Result<ExprId> {
        let ty = self.class_type(self.class_of_member(call));
        let closure = self.prvalue(ExprKind::Zero, ty, at);
        let object = self.materialised(closure, at)?;
        let arguments: Operands =
            parameters.iter().map(|&parameter| self.forwarded(parameter, at).into()).collect();
        self.call_function(call, object, &arguments, false, at)
    }
}
