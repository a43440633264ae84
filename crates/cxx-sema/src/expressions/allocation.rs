//! `new` and `delete`.

use syn::Derivation;
use wavesmith_cxx_eval::Mode;

use crate::prelude::*;

/// What `operator new` aligns to when it is told nothing.
const DEFAULT_NEW_ALIGNMENT: u32 = 16;

impl<'a> Sema<'a> {
    /// Those of the class if it has any, and else the global ones.
    pub(super) fn allocation_functions(
        &mut self,
        operator: Operator,
        class: Option<ClassId>,
        at: At,
    ) -> Result<Overloads<'a>> {
        let name = DeclName::Operator(operator);
        let mut found = class
            .map(|class| self.look_up_member(class, name, Filter::Functions, at))
            .transpose()?
            .unwrap_or_default();
        let naming_class = class.filter(|_| !found.is_empty()).unwrap_or_default();
        if found.is_empty() {
            found = self.look_up_anywhere_in(NamespaceId::GLOBAL, name, Filter::Functions, at)?;
        }
        Ok(Overloads { naming_class, ..Overloads::new(at, name, self.keep_all(&found)) })
    }

    /// The bytes before an array that hold its length, if `delete[]` will need that.
    fn cookie_bytes(&self, element: Ty) -> u64 {
        if self.destructor_of(element).is_some() { self.align_of(element).max(8).into() } else { 0 }
    }

    pub(super) fn new_expression(&mut self, new: &'a syn::New<'a>, at: At) -> Result<ExprId> {
        let placement = self.operands(new.placement)?;
        let declarator = &new.ty.declarator;
        let (derivations, bound) = match declarator.derivations {
            [rest @ .., Derivation::Array(Some(bound))] => (rest, Some(*bound)),
            all => (all, None),
        };
        let base = self.specified_type(&new.ty.specifiers)?;
        let ty = self.derived_type(base, declarator, derivations)?.ty;
        let count = bound
            .map(|bound| self.value(bound).and_then(|count| self.integer_operand(count, at)))
            .transpose()?;
        let count = count.map(|count| self.cast_number(count, Ty::SIZE, at));
        self.with_initialiser(
            new.initialiser.map_or(Definition::None, Definition::Direct),
            |sema, initialiser| {
                let ty = if sema.has_placeholder(ty) {
                    sema.deduce_placeholder(ty, initialiser, None, at)?
                } else {
                    ty
                };
                if sema.is_reference(ty) || sema.is_function(ty) || ty.is_unknown() {
                    fail!(sema, at, "there are no objects of the type `{}`", sema.show(ty));
                }
                let allocation = Allocation { is_global: new.is_global, placement: &placement, at };
                match count {
                    Some(count)
                        if matches!(
                            initialiser,
                            Initialiser::None
                                | Initialiser::List([])
                                | Initialiser::One(Operand::Braces(Braces { elements: [], .. }), _)
                        ) =>
                    {
                        let value = sema.initialise(ty, initialiser, at)?;
                        sema.with_shared(count, at, |sema, count| {
                            sema.new_array(allocation, ty, count, |sema, pointer| {
                                Ok(sema.construct_at(pointer, count, value, at))
                            })
                        })
                    }
                    Some(count) => match sema.try_evaluate(count, Mode::Speculative, at)? {
                        Some(Constant::Int(count)) => {
                            let array = sema.declared_array(ty, Some(count as u64), at)?;
                            sema.new_object(allocation, array, initialiser)
                        }
                        _ => sema.new_listed_array(allocation, ty, count, initialiser),
                    },
                    None => sema.new_object(allocation, ty, initialiser),
                }
            },
        )
    }

    fn construct_at(&mut self, pointer: ExprId, count: ExprId, value: ExprId, at: At) -> ExprId {
        self.prvalue(ExprKind::ConstructAt { pointer, count, value }, self[pointer].ty, at)
    }

    fn new_object(
        &mut self,
        allocation: Allocation<'a, '_>,
        ty: Ty,
        initialiser: Initialiser<'a, '_>,
    ) -> Result<ExprId> {
        let at = allocation.at;
        let value = self.initialise(ty, initialiser, at)?;
        let ty = self[value].ty.plain().within(ty);
        self.require_concrete(ty, at)?;
        let TypeKind::Array(element, count) = self[ty] else {
            let size = self.integer(Ty::SIZE, self.size_of(ty).into(), at);
            let memory = self.allocate(allocation, Operator::New, ty, size)?;
            let whole = self.program.pointer_to(ty);
            let pointer = self.cast_node(Cast::Pointer, memory, whole, at);
            return Ok(self.construct_at(pointer, ExprId::NONE, value, at));
        };
        let count = self.integer(Ty::SIZE, count.into(), at);
        self.new_array(allocation, element.within(ty), count, |sema, first| {
            Ok(sema.construct_array_at(first, value, at))
        })
    }

    /// Takes and gives the pointer to the first element.
    fn construct_array_at(&mut self, first: ExprId, array: ExprId, at: At) -> ExprId {
        let whole = self.program.pointer_to(self[array].ty);
        let pointer = self.cast_node(Cast::Pointer, first, whole, at);
        let pointer = self.construct_at(pointer, ExprId::NONE, array, at);
        self.cast_node(Cast::Pointer, pointer, self[first].ty, at)
    }

    /// `new T[count]{…}`, where the count is no constant. The elements after those listed are value-initialised.
    fn new_listed_array(
        &mut self,
        allocation: Allocation<'a, '_>,
        element: Ty,
        count: ExprId,
        initialiser: Initialiser<'a, '_>,
    ) -> Result<ExprId> {
        let at = allocation.at;
        let unbounded = self.declared_array(element, None, at)?;
        let listed = self.initialise(unbounded, initialiser, at)?;
        let listed_count = self.size_of(self[listed].ty) / self.size_of(element).max(1);
        let listed_count = self.integer(Ty::SIZE, listed_count.into(), at);
        let filler = self.initialise(element, Initialiser::List(&[]), at)?;
        self.with_shared(count, at, |sema, count| {
            sema.new_array(allocation, element, count, |sema, first| {
                let first = sema.construct_array_at(first, listed, at);
                let rest = sema.offset(first, listed_count, false, at)?;
                let rest_count = sema.binary(Operator::Minus, count.into(), listed_count.into(), at)?;
                let rest = sema.construct_at(rest, rest_count, filler, at);
                sema.offset(rest, listed_count, true, at)
            })
        })
    }

    /// A constant evaluation knows each array's length and cannot see bytes, so its arrays have no cookie.
    fn if_constant_evaluated(&mut self, constant: ExprId, usual: ExprId, at: At) -> Result<ExprId> {
        let test = self.named_builtin("__builtin_is_constant_evaluated", &[], at)?;
        Ok(self.prvalue(ExprKind::Conditional(test, constant, usual), self[usual].ty, at))
    }

    fn named_builtin(&mut self, name: &str, arguments: &[ExprId], at: At) -> Result<ExprId> {
        self.builtin_with(wavesmith_cxx_builtin::named(name).expect("it is a builtin"), arguments, at)
    }

    fn allocate(
        &mut self,
        allocation: Allocation<'a, '_>,
        operator: Operator,
        ty: Ty,
        size: ExprId,
    ) -> Result<ExprId> {
        let at = allocation.at;
        let class = self.class_of(self.innermost_element(ty)).filter(|_| !allocation.is_global);
        let set = self.allocation_functions(operator, class, at)?;
        let mut arguments: Operands =
            [size.into()].into_iter().chain(allocation.placement.iter().copied()).collect();
        if self.align_of(ty) > DEFAULT_NEW_ALIGNMENT
            && let Some(Entity::Tag(alignment)) = self.standard_entity("align_val_t", at)?
        {
            arguments.insert(1, self.integer(alignment, self.align_of(ty).into(), at).into());
            if let Some(call) = self.attempt(|sema| sema.call_overloads(&set, &arguments, at))? {
                return Ok(call);
            }
            arguments.remove(1);
        }
        self.call_overloads(&set, &arguments, at)
    }

    /// `count` may be evaluated several times. `construct` gets the pointer to the first element.
    fn new_array(
        &mut self,
        allocation: Allocation<'a, '_>,
        element: Ty,
        count: ExprId,
        construct: impl FnOnce(&mut Self, ExprId) -> Result<ExprId>,
    ) -> Result<ExprId> {
        let at = allocation.at;
        let is_in_place = matches!(allocation.placement, &[Operand::Value(only)] if self.is_pointer(self[only].ty) || self.is_array(self[only].ty));
        let step = self.checked_size(element, at)?;
        let cookie = if is_in_place { 0 } else { self.cookie_bytes(element) };
        let [step, extra] = [step, cookie].map(|bytes| self.integer(Ty::SIZE, bytes.into(), at));
        let mut size = self.binary(Operator::Star, count.into(), step.into(), at)?;
        if cookie != 0 {
            let with_cookie = self.binary(Operator::Plus, size.into(), extra.into(), at)?;
            size = self.if_constant_evaluated(size, with_cookie, at)?;
        }
        let memory = self.allocate(allocation, Operator::NewArray, element, size)?;
        let pointer_type = self.program.pointer_to(element);
        if cookie == 0 {
            let first = self.cast_node(Cast::Pointer, memory, pointer_type, at);
            return construct(self, first);
        }
        let first = self.moved_by_bytes(memory, extra, false, pointer_type, at)?;
        let start = self.cast_node(Cast::Pointer, memory, pointer_type, at);
        let first = self.if_constant_evaluated(start, first, at)?;
        self.with_shared(first, at, |sema, first| {
            let length = sema.array_length(first, at)?;
            let note = sema.binary(Operator::Assign, length.into(), count.into(), at)?;
            let note = sema.discarded(note, at)?;
            let nothing = sema.value_initialised(Ty::VOID, at)?;
            let note = sema.if_constant_evaluated(nothing, note, at)?;
            let result = construct(sema, first)?;
            sema.sequence(note, result, at)
        })
    }

    fn moved_by_bytes(
        &mut self,
        pointer: ExprId,
        bytes: ExprId,
        is_backward: bool,
        ty: Ty,
        at: At,
    ) -> Result<ExprId> {
        let raw = self.program.pointer_to(Ty::CHAR);
        let raw = self.cast_node(Cast::Pointer, pointer, raw, at);
        let moved = self.offset(raw, bytes, is_backward, at)?;
        Ok(self.cast_node(Cast::Pointer, moved, ty, at))
    }

    /// The place just before the first element.
    fn array_length(&mut self, first: ExprId, at: At) -> Result<ExprId> {
        let (bytes, ty) = (self.integer(Ty::SIZE, 8, at), self.program.pointer_to(Ty::SIZE));
        let pointer = self.moved_by_bytes(first, bytes, true, ty, at)?;
        self.dereference(pointer, at)
    }

    /// The usual `operator delete` for a type.
    pub fn deallocator(&mut self, operator: Operator, class: Option<ClassId>, at: At) -> Result<FunctionId> {
        let set = self.allocation_functions(operator, class, at)?;
        let usual = |declared: Declared| match declared.overload() {
            Some(Overload::Function(function))
                if matches!(self.signature_of(function).parameters[..], [_] | [_, Ty::SIZE]) =>
            {
                Some(function)
            }
            _ => None,
        };
        let functions: SmallVec<[FunctionId; 4]> =
            self.preferred_by_side(set.candidates).into_iter().filter_map(usual).collect();
        // One that the program only declares gives way to the built-in one.
        let is_defined: SmallVec<[bool; 4]> =
            functions.iter().map(|&function| self.has_definition(function)).collect();
        let merit = |&index: &usize| {
            (
                !is_defined[index],
                self[functions[index]].flags.contains(FunctionFlags::LIBRARY),
                self.signature_of(functions[index]).parameters.len(),
            )
        };
        if let Some(index) =
            (0..functions.len()).min_by_key(merit).filter(|&index| is_defined[index] || class.is_some())
        {
            return Ok(functions[index]);
        }
        let built_in =
            set.candidates.iter().copied().filter(|declared| declared.is_library).find_map(|declared| {
                match declared.overload() {
                    Some(Overload::Function(function))
                        if self.signature_of(function).parameters.len() == 1 =>
                    {
                        Some(function)
                    }
                    _ => None,
                }
            });
        built_in
            .or(functions.first().copied())
            .ok_or_else(|| error!(self, at, "no `operator delete` suits this"))
    }

    fn deallocate(
        &mut self,
        operator: Operator,
        class: Option<ClassId>,
        memory: ExprId,
        size: ExprId,
        at: At,
    ) -> Result<ExprId> {
        let function = self.deallocator(operator, class, at)?;
        let parameters = self.signature_of(function).parameters.clone();
        let memory = self.cast_node(Cast::Pointer, memory, parameters[0], at);
        self.call_function(
            function,
            ExprId::NONE,
            &[memory.into(), size.into()][..parameters.len()],
            false,
            at,
        )
    }

    pub(super) fn delete_expression(
        &mut self,
        written: &'a syn::Expr<'a>,
        is_array: bool,
        is_global: bool,
        at: At,
    ) -> Result<ExprId> {
        let mut pointer = self.value(written)?;
        if self.is_class(self[pointer].ty) {
            pointer = self.contextually_converted(pointer, Ty::VOID, Self::is_pointer, at)?;
        }
        let pointer = self.rvalue(pointer, at)?;
        let Some(ty) = self.pointee(self[pointer].ty) else {
            fail!(self, at, "`delete` needs a pointer, not `{}`", self.show(self[pointer].ty))
        };
        let is_complete = self.is_complete(ty, at)?;
        if is_complete {
            self.require_destructor(ty, at)?;
        }
        let class = self.class_of(self.innermost_element(ty)).filter(|_| is_complete);
        self.with_shared(pointer, at, |sema, pointer| {
            let owner = class.filter(|_| !is_global);
            let deletion = if is_array {
                sema.delete_array(pointer, ty, owner, at)?
            } else {
                sema.delete_object(pointer, class, owner, at)?
            };
            let (is_set, nothing) =
                (sema.condition_value(pointer, at)?, sema.value_initialised(Ty::VOID, at)?);
            Ok(sema.prvalue(ExprKind::Conditional(is_set, deletion, nothing), Ty::VOID, at))
        })
    }

    fn delete_object(
        &mut self,
        pointer: ExprId,
        class: Option<ClassId>,
        owner: Option<ClassId>,
        at: At,
    ) -> Result<ExprId> {
        let size = self.integer(
            Ty::SIZE,
            self.pointee(self[pointer].ty).map_or(0, |ty| self.size_of(ty)).into(),
            at,
        );
        let Some((class, destructor)) = class.and_then(|class| Some((class, self[class].destructor?))) else {
            return self.deallocate(Operator::Delete, owner, pointer, size, at);
        };
        let object = self.dereference(pointer, at)?;
        if self[destructor].flags.contains(FunctionFlags::VIRTUAL) && owner.is_some() {
            let kind = ExprKind::Call {
                callee: Callee::Deleting(destructor),
                object,
                arguments: List::EMPTY,
                is_right_to_left: false,
            };
            return Ok(self.prvalue(kind, Ty::VOID, at));
        }
        let destruction = self.destroy(object, class, true, at)?;
        let deallocation = self.deallocate(Operator::Delete, owner, pointer, size, at)?;
        self.sequence(destruction, deallocation, at)
    }

    fn delete_array(
        &mut self,
        pointer: ExprId,
        element: Ty,
        owner: Option<ClassId>,
        at: At,
    ) -> Result<ExprId> {
        let cookie = self.cookie_bytes(element);
        let [step, extra] =
            [self.size_of(element), cookie].map(|bytes| self.integer(Ty::SIZE, bytes.into(), at));
        if cookie == 0 {
            return self.deallocate(Operator::DeleteArray, owner, pointer, step, at);
        }
        let count = self.array_length(pointer, at).and_then(|length| self.rvalue(length, at))?;
        let whole_object = self.integer(Ty::INT, 0, at);
        let bytes = self.named_builtin("__builtin_object_size", &[pointer, whole_object], at)?;
        let known_count = self.binary(Operator::Slash, bytes.into(), step.into(), at)?;
        let count = self.if_constant_evaluated(known_count, count, at)?;
        let destruction = self.prvalue(ExprKind::DestroyElements { pointer, count }, Ty::VOID, at);
        let size = self.binary(Operator::Star, count.into(), step.into(), at)?;
        let size = self.binary(Operator::Plus, size.into(), extra.into(), at)?;
        let memory = self.moved_by_bytes(pointer, extra, true, self[pointer].ty, at)?;
        let memory = self.if_constant_evaluated(pointer, memory, at)?;
        let deallocation = self.deallocate(Operator::DeleteArray, owner, memory, size, at)?;
        self.sequence(destruction, deallocation, at)
    }
}

#[derive(Clone, Copy)]
struct Allocation<'a, 'b> {
    is_global: bool,
    placement: &'b [Operand<'a>],
    at: At,
}
