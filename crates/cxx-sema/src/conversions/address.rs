//! Picks one function from a set by the type that is wanted of it.

use crate::prelude::*;

impl<'a> Sema<'a> {
    /// A value, which for a set of functions needs it to have only one.
    #[inline]
    pub fn resolved(&mut self, operand: Operand<'a>) -> Result<ExprId> {
        match operand {
            Operand::Value(value) => Ok(value),
            Operand::Overloads(set) => self.overload_value(set, None),
            Operand::Braces(braces) => fail!(self, braces.at, "a list in braces cannot stand here"),
        }
    }

    /// Leaves out what a function for the caller's own side takes the place of.
    pub fn preferred_by_side(&self, candidates: &[Declared<'a>]) -> Found<'a> {
        let function = |declared: &Declared| {
            if let Some(Overload::Function(function)) = declared.overload() { Some(function) } else { None }
        };
        let merit = |function: FunctionId| {
            (
                self.side_preference(self[function].side) > 0,
                !self[function].flags.contains(FunctionFlags::LIBRARY),
                self.side_preference(self[function].side),
            )
        };
        let is_outdone = |own: FunctionId| {
            candidates.iter().filter_map(function).any(|other| {
                self.have_same_parameters(self[own].ty, self[other].ty) && merit(other) > merit(own)
            })
        };
        candidates.iter().copied().filter(|declared| !function(declared).is_some_and(is_outdone)).collect()
    }

    /// The function, if the set has one and no more whatever type is wanted.
    pub fn single_function(&mut self, set: &Overloads<'a>) -> Result<Option<(FunctionId, Declared<'a>)>> {
        let mut functions = SmallVec::<[_; 2]>::new();
        for declared in self.preferred_by_side(set.candidates) {
            let function = match (declared.overload(), set.arguments) {
                (Some(Overload::Function(function)), None) => Some(function),
                (Some(Overload::Template(_)), None) => return Ok(None),
                (Some(Overload::Template(template)), given) => {
                    self.attempt(|sema| sema.deduce_from_type(template, given, None, set.at))?
                }
                _ => None,
            };
            if let Some(function) = function
                && self.meets_requirement(function)?
            {
                functions.push((function, declared));
            }
        }
        Ok(functions.pop().filter(|_| functions.is_empty()))
    }

    fn select_overload(
        &mut self,
        set: &Overloads<'a>,
        wanted: Option<Ty>,
    ) -> Result<Option<(FunctionId, Declared<'a>)>> {
        let target = wanted.map(|wanted| self.without_reference(wanted)).map(|target| match self[target] {
            TypeKind::Pointer(function) | TypeKind::MemberPointer { member: function, .. } => function,
            _ => target,
        });
        let Some(target) = target.filter(|&target| self.is_function(target)) else {
            return self.single_function(set);
        };
        let wants_member =
            wanted.is_some_and(|wanted| self.is_member_pointer(self.without_reference(wanted)));
        let mut matches = SmallVec::<[_; 2]>::new();
        for declared in self.preferred_by_side(set.candidates) {
            let function = match declared.overload() {
                Some(Overload::Function(function)) if set.arguments.is_none() => Some(function),
                Some(Overload::Template(template)) => {
                    self.attempt(|sema| sema.deduce_from_type(template, set.arguments, Some(target), set.at))?
                }
                _ => None,
            };
            let Some(function) =
                function.filter(|&it| self[it].flags.contains(FunctionFlags::HAS_THIS) == wants_member)
            else {
                continue;
            };
            if self.have_same_parameters(self[function].ty, target) && self.meets_requirement(function)? {
                let ty = self.complete_function_type(function, set.at)?;
                if self.is_compatible_target(ty, target) {
                    matches.push((function, declared));
                }
            }
        }
        let functions: SmallVec<[FunctionId; 2]> = matches.iter().map(|it| it.0).collect();
        let best = self.most_specialised_function(&functions, set.at)?;
        Ok(matches.into_iter().find(|it| Some(it.0) == best))
    }

    /// The type and the category that the set has if it stands for this function.
    pub fn type_of_overload(
        &mut self,
        function: FunctionId,
        set: &Overloads<'a>,
        at: At,
    ) -> Result<(Ty, Category)> {
        let ty = self.complete_function_type(function, at)?;
        Ok(if !set.is_addressed {
            (ty, Category::Lvalue)
        } else if self[function].flags.contains(FunctionFlags::HAS_THIS) {
            let class = self.class_type(self.class_of_member(function));
            (self.program.ty(TypeKind::MemberPointer { class, member: ty }), Category::Prvalue)
        } else {
            (self.program.pointer_to(ty), Category::Prvalue)
        })
    }

    /// A stand-in for the function that suits a type, for ranking. The function does not count as used.
    pub(super) fn imagined_overload(&mut self, set: &Overloads<'a>, wanted: Ty) -> Result<Option<ExprId>> {
        let Some((function, _)) = self.select_overload(set, Some(wanted))? else { return Ok(None) };
        let (ty, category) = self.type_of_overload(function, set, set.at)?;
        Ok(Some(self.node(ExprKind::Uninitialised, ty, category, set.at)))
    }

    pub fn overload_value(&mut self, set: &Overloads<'a>, wanted: Option<Ty>) -> Result<ExprId> {
        let at = set.at;
        let Some((function, declared)) = self.select_overload(set, wanted)? else {
            let name = self.show_name(set.name);
            let error = match wanted {
                Some(wanted) => error!(self, at, "no one function `{name}` suits `{}`", self.show(wanted)),
                None => error!(self, at, "it is not clear which function `{name}` names"),
            };
            return Err(self.noting_lost_kernel(error, set.name, at));
        };
        if self.context.is_c {
            fail!(self, at, "this function can only be called");
        }
        self.check_access(&declared, set.naming_class, set.name, at)?;
        let effects = self.context.effects;
        self.use_function(function, at).map_err(|error| self.noting_lost_kernel(error, set.name, at))?;
        self.context.effects = effects;
        let (ty, category) = self.type_of_overload(function, set, at)?;
        if self[function].flags.contains(FunctionFlags::HAS_THIS) {
            if !set.is_addressed || !set.is_qualified || set.object.is_some() {
                fail!(self, at, "the member function `{}` must be called", self.show_name(set.name));
            }
            let pointer = MemberPointer { member: Member::Function(function), adjustment: 0 };
            return Ok(self.constant_node(ty, Constant::MemberPointer(pointer), at));
        }
        let value = self.function_node(function, at);
        let value = if category == Category::Prvalue {
            self.prvalue(ExprKind::AddressOf(value), ty, at)
        } else {
            value
        };
        self.after_object(set.object, value, at)
    }
}
