//! Calls of functions, constructors and destructors.

use std::rc::Rc;

use smallvec::SmallVec;
use wavesmith_cxx_abi::overrides;
use wavesmith_cxx_ast::{
    AddressBase, Body, Callee, ClassId, DeclName, Expr, ExprId, ExprKind, FunctionFlags, FunctionId, List,
    Member, Operator, Owner, Step, Subobject, Ty,
};
use wavesmith_support::Loc;

use crate::casts::is_similar;
use crate::evaluator::{Evaluator, Frame};
use crate::failure::{Limit, MAX_CALL_DEPTH, Outcome, exceed, refusal, refuse};
use crate::memory::{Access, Origin};
use crate::place::{ObjectId, Place, Root, Shape};
use crate::pointers::find_base;
use crate::statements::Flow;
use crate::value::Value;

/// The objects of a call's parameters.
type Arguments = SmallVec<[ObjectId; 4]>;

impl Evaluator<'_> {
    /// A result of class type goes to `result_place`, and a reference comes back as a pointer.
    pub fn call(&mut self, expr: Expr, result_place: Option<&Place>) -> Outcome<Value> {
        let ExprKind::Call { callee, object, arguments, is_right_to_left } = expr.kind else {
            unreachable!("it is a call")
        };
        if let Callee::Direct(function) = callee
            && self.allocator_operator(function).is_none()
        {
            self.require_constexpr(function)?;
        }
        let early = if is_right_to_left { Some(self.arguments(arguments, true)?) } else { None };
        let mut this = if object.is_some() { Some(self.glvalue(object)?) } else { None };
        let (named, function) = self.resolve(callee, &mut this)?;
        let arguments = early.map_or_else(|| self.arguments(arguments, false), Ok)?;
        if let Some(operator) = self.allocator_operator(function) {
            return self.allocate_or_free(operator, &arguments);
        }
        if let (DeclName::Destructor, Some(this)) = (self.program()[function].name, &this) {
            self.run_destructor(function, this, expr.loc)?;
            let is_deleting = matches!(callee, Callee::Deleting(_));
            return if is_deleting {
                self.free(Value::pointer(this.clone()))
            } else {
                Ok(Value::Indeterminate)
            };
        }
        let frame =
            Frame { this: this.map(Rc::new), result_place: result_place.cloned(), ..Frame::default() };
        let result = self.enter(function, frame, &arguments, expr.loc, |this, body| {
            let flow = this.run(body.statement)?;
            if flow != Flow::Return && !expr.ty.is_void() {
                return refuse("it reaches the end of a function that must return a value");
            }
            Ok(this.frame.result.take().unwrap_or(Value::Indeterminate))
        })?;
        self.convert_covariant(result, function, named)
    }

    fn require_constexpr(&self, function: FunctionId) -> Outcome<()> {
        let wanted = FunctionFlags::CONSTEXPR | FunctionFlags::CONSTEVAL | FunctionFlags::TRIVIAL;
        match self.program()[function].flags.intersects(wanted) {
            true => Ok(()),
            false => refuse("it calls a function that is not `constexpr`"),
        }
    }

    fn arguments(&mut self, list: List<ExprId>, is_right_to_left: bool) -> Outcome<Arguments> {
        let mut objects = Arguments::new();
        for count in 0..list.len() {
            let id = self.program()[list][if is_right_to_left { list.len() - 1 - count } else { count }];
            let expr = self.expr(id);
            // A reference's object holds a pointer. Its type matters only in that it has no parts.
            let object = self.create(if expr.is_glvalue() { Ty::NULLPTR } else { expr.ty.plain() });
            self.initialise(id, &Place::whole(Root::Own(object)))?;
            self.temporaries.push(object);
            objects.push(object);
        }
        if is_right_to_left {
            objects.reverse();
        }
        Ok(objects)
    }

    /// The function that the call names and the one that it runs. It moves `this` to the latter's object.
    fn resolve(&mut self, callee: Callee, this: &mut Option<Place>) -> Outcome<(FunctionId, FunctionId)> {
        let named = match callee {
            Callee::Direct(function) | Callee::Virtual(function) | Callee::Deleting(function) => function,
            Callee::Pointer(pointer) => {
                let value = self.prvalue(pointer)?;
                let program = self.program();
                let wanted = program.pointee(program[pointer].ty);
                match self.pointee(value)?.root {
                    Root::Named(AddressBase::Function(function))
                        if wanted.is_some_and(|wanted| is_similar(program, wanted, program[function].ty)) =>
                    {
                        function
                    }
                    _ => return refuse("it calls through a pointer that is not to such a function"),
                }
            }
            Callee::MemberPointer(pointer) => {
                let pointer = self.prvalue(pointer)?;
                let object = this.take().expect("a member function has an object");
                let (holder, Member::Function(function)) = self.apply_member_pointer(object, &pointer)?
                else {
                    return refuse("it reinterprets a member pointer");
                };
                *this = Some(holder);
                function
            }
        };
        let Some(object) = this else { return Ok((named, named)) };
        self.require_object(object)?;
        if let Root::Own(id) = object.root {
            self.memory.object(id)?;
        }
        let is_virtual = !matches!(callee, Callee::Direct(_))
            && self.program()[named].flags.contains(FunctionFlags::VIRTUAL);
        Ok((named, if is_virtual { self.final_overrider(named, object)? } else { named }))
    }

    /// An object that is being constructed or destroyed is not yet, or no longer, a part of a derived one.
    fn final_overrider(&mut self, mut function: FunctionId, this: &mut Place) -> Outcome<FunctionId> {
        // The type of a variable is known, but not how far its life has got unless it is a constant.
        if self.memory.own(this.root).is_none() {
            self.peek(this)?;
        }
        let program = self.program();
        let mut object = this.clone();
        while !self
            .memory
            .unfinished
            .iter()
            .any(|other| other.root == object.root && other.path == object.path)
        {
            let Some((holder, class)) = self.holder(&object)? else { break };
            object = holder;
            if let Some(&found) =
                program[class].virtual_functions.iter().find(|&&own| overrides(program, own, function))
            {
                function = found;
                *this = object.clone();
            }
        }
        if program[function].flags.contains(FunctionFlags::PURE) {
            return refuse("it calls a pure virtual function");
        }
        Ok(function)
    }

    fn convert_covariant(&self, result: Value, overrider: FunctionId, named: FunctionId) -> Outcome<Value> {
        let program = self.program();
        let result_class = |function| {
            let ty = program.signature_of(function).result;
            program.class_of(program.pointee(ty).or(program.referent(ty))?)
        };
        if overrider != named
            && let (Value::Pointer(place), Some(class), Some(wanted)) =
                (&result, result_class(overrider), result_class(named))
        {
            let base = find_base(program, (**place).clone(), class, wanted, None);
            return base.map(Value::pointer).ok_or_else(|| refusal("it converts to a virtual base"));
        }
        Ok(result)
    }

    /// Runs `run` in a new frame of the function, with its parameters bound.
    fn enter<T>(
        &mut self,
        function: FunctionId,
        frame: Frame,
        arguments: &[ObjectId],
        loc: Loc,
        run: impl FnOnce(&mut Self, &Body) -> Outcome<T>,
    ) -> Outcome<T> {
        self.require_constexpr(function)?;
        if self.program()[function].body.is_none() {
            self.definitions.define_function(function, loc)?;
        }
        let Some(body) = self.program()[function].body.clone() else {
            return refuse("it calls a function that has no definition yet");
        };
        if self.call_depth == MAX_CALL_DEPTH {
            return exceed(Limit::CallDepth);
        }
        let first_variable = self.variables.len();
        let caller = std::mem::replace(&mut self.frame, Frame { first_variable, ..frame });
        self.call_depth += 1;
        self.variables.extend(body.parameters.iter().copied().zip(arguments.iter().copied()));
        let result = self.scope(|this| run(this, &body)).map_err(|stop| stop.in_call(loc))?;
        self.variables.truncate(first_variable);
        self.call_depth -= 1;
        self.frame = caller;
        Ok(result)
    }

    fn class_of_member(&self, function: FunctionId) -> Outcome<ClassId> {
        match self.program()[function].owner {
            Owner::Class(class) if self.program()[class].layout.virtual_bases.is_empty() => Ok(class),
            _ => refuse("it makes an object that has virtual bases"),
        }
    }

    pub fn construct(
        &mut self,
        constructor: FunctionId,
        arguments: List<ExprId>,
        zeroes_first: bool,
        place: &Place,
        loc: Loc,
    ) -> Outcome<()> {
        self.require_constexpr(constructor)?;
        let class = self.class_of_member(constructor)?;
        let arguments = self.arguments(arguments, false)?;
        let is_dynamic = self.program()[class].layout.is_dynamic;
        let value = self.begin_life(place)?;
        if zeroes_first {
            *value = Value::Zero;
        }
        if is_dynamic {
            // With its virtual pointer it is no longer all zeros.
            value.parts_mut(&mut 0)?;
        }
        let frame = Frame { this: Some(Rc::new(place.clone())), ..Frame::default() };
        self.memory.unfinished.push(place.clone());
        self.enter(constructor, frame, &arguments, loc, |this, body| {
            for (subobject, value) in &body.initialisers {
                let program = this.program();
                let part = match subobject {
                    Subobject::Whole | Subobject::VirtualBase(_) => place.clone(),
                    Subobject::Base(index) => place.clone().base(program, class, *index as usize),
                    Subobject::Field(fields) => {
                        fields.iter().fold(place.clone(), |outer, &field| outer.field(program, field))
                    }
                };
                this.full_expression(|this| this.initialise(*value, &part))?;
            }
            this.run(body.statement)
        })?;
        self.memory.unfinished.pop();
        Ok(())
    }

    pub fn run_destructor(&mut self, destructor: FunctionId, place: &Place, loc: Loc) -> Outcome<()> {
        let class = self.class_of_member(destructor)?;
        self.peek(place)?;
        if !self.program()[destructor].flags.contains(FunctionFlags::TRIVIAL) {
            let frame = Frame { this: Some(Rc::new(place.clone())), ..Frame::default() };
            self.memory.unfinished.push(place.clone());
            self.enter(destructor, frame, &[], loc, |this, body| {
                this.run(body.statement)?;
                this.destroy_parts(place, Shape::Class(class))
            })?;
            self.memory.unfinished.pop();
        }
        self.store(place, Value::Dead, Access::Lifetime)
    }

    fn destroy_parts(&mut self, place: &Place, shape: Shape) -> Outcome<()> {
        if shape.is_union(self.program()) {
            return Ok(());
        }
        (0..shape.part_count(self.program())).rev().try_for_each(|index| {
            let (part, part_shape) = self.part_place(place, shape, index);
            self.step(Loc::NONE, |this| this.destroy(&part, part_shape))
        })
    }

    /// `New` or `Delete`, if it is one of the library's functions for the heap. The placement forms are not.
    fn allocator_operator(&self, id: FunctionId) -> Option<Operator> {
        let program = self.program();
        let function = &program[id];
        let operator = match function.name {
            DeclName::Operator(Operator::New | Operator::NewArray) => Operator::New,
            DeclName::Operator(Operator::Delete | Operator::DeleteArray) => Operator::Delete,
            _ => return None,
        };
        let is_placement =
            program.signature_of(id).parameters.get(1).is_some_and(|&ty| program.pointee(ty).is_some());
        (function.flags.contains(FunctionFlags::LIBRARY) && !is_placement).then_some(operator)
    }

    fn allocate_or_free(&mut self, operator: Operator, arguments: &[ObjectId]) -> Outcome<Value> {
        let argument = self.memory.object(arguments[0])?.value.clone();
        if operator == Operator::Delete {
            return self.free(argument);
        }
        let id = self.create(Ty::VOID);
        self.memory.object_mut(id)?.origin = Origin::RawHeap(argument.int()? as u64);
        self.memory.heap_count += 1;
        Ok(Value::pointer(Place::whole(Root::Own(id))))
    }

    fn free(&mut self, pointer: Value) -> Outcome<Value> {
        if let Value::Pointer(place) = pointer {
            match (place.root, place.steps()?) {
                (Root::Own(id), [] | [Step::Element(0)])
                    if self.memory.object(id)?.origin != Origin::Local =>
                {
                    self.memory.release(id);
                    self.memory.heap_count -= 1;
                }
                _ => return refuse("it frees what it did not allocate"),
            }
        }
        Ok(Value::Indeterminate)
    }
}
