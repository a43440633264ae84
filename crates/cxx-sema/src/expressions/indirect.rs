//! Calls through pointers, pointers to members and objects.

use crate::prelude::*;
use crate::templates::Purpose;

impl<'a> Sema<'a> {
    fn arguments_for(&mut self, ty: Ty, arguments: &[Operand<'a>], at: At) -> Result<(Values, Ty)> {
        let Some(signature) = self.signature(ty).cloned() else {
            fail!(self, at, "a value of the type `{}` cannot be called", self.show(ty))
        };
        let count = signature.parameters.len();
        if arguments.len() < count || (arguments.len() > count && !signature.is_variadic) {
            fail!(
                self,
                at,
                "a function of the type `{}` does not take {} arguments",
                self.show(ty),
                arguments.len()
            );
        }
        self.note_effects(Effects { may_throw: !signature.is_noexcept, is_nontrivial: true });
        Ok((self.converted_arguments(&signature.parameters, arguments, at)?, signature.result))
    }

    pub(super) fn call_pointer(
        &mut self,
        callee: ExprId,
        arguments: &[Operand<'a>],
        at: At,
    ) -> Result<ExprId> {
        let pointer = self.rvalue(callee, at)?;
        let ty = self[pointer].ty;
        let (arguments, result) = self.arguments_for(
            self.pointee(ty).filter(|&target| self.is_function(target)).unwrap_or(ty),
            arguments,
            at,
        )?;
        self.call_node(Callee::Pointer(pointer), ExprId::NONE, &arguments, result, at)
    }

    pub(super) fn is_member_function_access(
        &self,
        operator: Operator,
        object: ExprId,
        pointer: ExprId,
    ) -> bool {
        let is_function = matches!(self[self[pointer].ty], TypeKind::MemberPointer { member, .. } if self.is_function(member));
        is_function && (operator == Operator::DotStar || !self.is_class(self[object].ty))
    }

    pub(super) fn call_member_pointer(
        &mut self,
        operator: Operator,
        mut object: ExprId,
        pointer: ExprId,
        arguments: &[Operand<'a>],
        at: At,
    ) -> Result<ExprId> {
        if operator == Operator::ArrowStar {
            object = self.prefix(Operator::Star, object.into(), at)?;
        }
        let (object, pointer, ty) = self.through_member_pointer(object, pointer, at)?;
        let Signature { qualifiers, reference, .. } = *self.signature(ty).expect("it points to a function");
        let is_lvalue = self[object].category == Category::Lvalue;
        let has_category = match reference {
            RefQualifier::None => true,
            RefQualifier::Lvalue => is_lvalue || qualifiers == Qualifiers::CONST,
            RefQualifier::Rvalue => !is_lvalue,
        };
        if !has_category || !qualifiers.contains(self[object].ty.qualifiers()) {
            fail!(
                self,
                at,
                "a function of the type `{}` cannot be called on {}",
                self.show(ty),
                self.describe(object.into())
            );
        }
        let (arguments, result) = self.arguments_for(ty, arguments, at)?;
        self.call_node(Callee::MemberPointer(pointer), object, &arguments, result, at)
    }

    /// By `operator()`, or by a conversion to a pointer to a function.
    pub(super) fn call_object(
        &mut self,
        object: ExprId,
        class: ClassId,
        arguments: &[Operand<'a>],
        at: At,
    ) -> Result<ExprId> {
        let name = DeclName::Operator(Operator::Call);
        if self.class(class).progress != Progress::Running {
            self.require_complete(self[object].ty, at)?;
        }
        let found = self.look_up_member(class, name, Filter::Any, at)?;
        let mut viables = Viables::new();
        if self.class(class).closure.is_none() {
            self.add_surrogates(object, arguments, at, &mut viables)?;
        }
        if !viables.is_empty() {
            self.add_viable(&found, &Call { object, ..Call::new(at, arguments) }, &mut viables)?;
            if let Best::One(Viable { function: FunctionId::NONE, operands, .. }) =
                self.best(viables, Purpose::Call(arguments.len()), at)?
            {
                let pointer = self.convert(object.into(), operands[0], at)?;
                return self.call_pointer(pointer, arguments, at);
            }
        }
        if found.is_empty() {
            fail!(self, at, "a value of the type `{}` cannot be called", self.show_class(class));
        }
        self.call_overloads(
            &Overloads { object, naming_class: class, ..Overloads::new(at, name, self.keep_all(&found)) },
            arguments,
            at,
        )
    }

    fn add_surrogates(
        &mut self,
        object: ExprId,
        arguments: &[Operand<'a>],
        at: At,
        viables: &mut Viables<'a>,
    ) -> Result<()> {
        for ty in self.conversion_targets(object, at)?.0 {
            let pointer = self.decayed(self.without_reference(ty));
            let Some(signature) = self.pointee(pointer).and_then(|target| self.signature(target)).cloned()
            else {
                continue;
            };
            if arguments.len() == signature.parameters.len() {
                let operands: Operands =
                    [object.into()].into_iter().chain(arguments.iter().copied()).collect();
                let types: SmallVec<[Ty; 4]> =
                    [ty].into_iter().chain(signature.parameters.iter().copied()).collect();
                viables.extend(self.builtin_candidate(&operands, &types, at)?);
            }
        }
        Ok(())
    }
}
