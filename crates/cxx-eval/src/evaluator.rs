//! The state of one evaluation: its scopes, its steps, and its loads and stores.
//!
//! Expressions, statements and calls need each other, so they are all methods of [`Evaluator`], in a file each.

use std::rc::Rc;

use wavesmith_cxx_ast::{
    AddressBase, Definitions, Expr, ExprId, LabelId, Program, Ty, VariableFlags, VariableId,
};
use wavesmith_support::Loc;

use crate::failure::{Limit, MAX_SPECULATIVE_STEPS, MAX_STEPS, Mode, Outcome, exceed, refuse};
use crate::memory::{Access, Memory};
use crate::place::{ObjectId, Place, Root, Shape};
use crate::value::Value;

/// What belongs to the running function.
#[derive(Default)]
pub struct Frame {
    /// Where its variables start among the evaluator's.
    pub first_variable: usize,
    pub this: Option<Rc<Place>>,
    /// Where a result of class type goes.
    pub result_place: Option<Place>,
    /// Any other result, once it has returned one.
    pub result: Option<Value>,
    /// The label that a `switch` is looking for. Until it is found, statements do not run.
    pub sought_label: Option<LabelId>,
    /// Which of the memory's unfinished objects the innermost braces are initialising.
    pub aggregate: Option<usize>,
}

pub struct Evaluator<'a> {
    pub definitions: &'a mut dyn Definitions,
    pub mode: Mode,
    pub memory: Memory,
    pub frame: Frame,
    pub call_depth: u32,
    /// The automatic variables of all running functions.
    pub variables: Vec<(VariableId, ObjectId)>,
    /// What is destroyed at the end of each unfinished full expression.
    pub temporaries: Vec<ObjectId>,
    max_steps: u64,
}

impl<'a> Evaluator<'a> {
    pub fn new(definitions: &'a mut dyn Definitions, mode: Mode) -> Self {
        Self {
            definitions,
            mode,
            memory: Memory::default(),
            frame: Frame::default(),
            call_depth: 0,
            variables: Vec::new(),
            temporaries: Vec::new(),
            max_steps: if mode == Mode::Speculative { MAX_SPECULATIVE_STEPS } else { MAX_STEPS },
        }
    }

    #[inline]
    pub fn program(&self) -> &Program {
        self.definitions.program()
    }

    pub fn is_folding(&self) -> bool {
        self.mode == Mode::Folding
    }

    #[inline]
    pub fn spend(&mut self, steps: u64) -> Outcome<()> {
        self.memory.steps = self.memory.steps.saturating_add(steps);
        if self.memory.steps > self.max_steps { exceed(Limit::Steps) } else { Ok(()) }
    }

    /// One step, on a stack that has room for it. A failure in it gets this place, if it has none.
    #[inline]
    pub fn step<T>(&mut self, loc: Loc, run: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        self.spend(1)?;
        stacker::maybe_grow(64 << 10, 1 << 20, || run(self)).map_err(|stop| stop.at(loc))
    }

    #[inline]
    pub fn expr(&self, id: ExprId) -> Expr {
        self.program()[id]
    }

    pub fn create(&mut self, ty: Ty) -> ObjectId {
        self.memory.create(self.definitions.program(), ty, Value::Indeterminate)
    }

    /// The object of a variable of the running function.
    pub fn local(&self, variable: VariableId) -> Option<ObjectId> {
        let own = &self.variables[self.frame.first_variable..];
        own.iter().rev().find(|found| found.0 == variable).map(|found| found.1)
    }

    /// Runs a full expression, and then destroys its temporaries.
    pub fn full_expression<T>(&mut self, run: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let first = self.temporaries.len();
        let result = run(self)?;
        while self.temporaries.len() > first {
            let id = self.temporaries.pop().expect("the list is longer than it was");
            self.end_life(id)?;
        }
        Ok(result)
    }

    /// Runs a block, and then destroys its variables.
    pub fn scope<T>(&mut self, run: impl FnOnce(&mut Self) -> Outcome<T>) -> Outcome<T> {
        let first = self.variables.len();
        let result = run(self)?;
        while self.variables.len() > first {
            let (_, id) = self.variables.pop().expect("the list is longer than it was");
            self.end_life(id)?;
        }
        Ok(result)
    }

    fn end_life(&mut self, id: ObjectId) -> Outcome<()> {
        let shape = self.memory.object(id)?.shape;
        if !matches!(shape, Shape::Scalar(_)) {
            self.destroy(&Place::whole(Root::Own(id)), shape)?;
        }
        self.memory.release(id);
        Ok(())
    }

    fn require_readable(&mut self, id: VariableId) -> Outcome<()> {
        let variable = &self.program()[id];
        let is_constant = variable.ty.is_const() || self.program().referent(variable.ty).is_some();
        let is_readable =
            variable.flags.intersects(VariableFlags::READABLE_IN_CONSTANTS | VariableFlags::CONSTEXPR)
                || (is_constant && !variable.is_local() && (self.is_folding() || variable.name.is_none()));
        if !is_readable {
            return refuse("it reads a variable that is not `constexpr`");
        }
        if variable.value.is_none() {
            let loc = variable.loc;
            self.definitions.define_variable(id, loc)?;
        }
        Ok(())
    }

    /// What is there, which may be indeterminate.
    pub fn peek(&mut self, place: &Place) -> Outcome<Value> {
        if let Root::Named(AddressBase::Variable(variable)) = place.root
            && self.memory.own(place.root).is_none()
        {
            self.require_readable(variable)?;
        }
        let value = self.memory.read(self.definitions.program(), place)?;
        match (&value, &place.lanes) {
            (Value::Dead, _) => refuse("it uses an object whose life has ended"),
            (_, Some(lanes)) => {
                Ok(Value::aggregate(lanes.iter().map(|&lane| value.part(lane.into())).collect()))
            }
            (_, None) => Ok(value),
        }
    }

    /// Reads through a glvalue of this type. A class or an array is copied with whatever it lacks.
    pub fn load(&mut self, place: &Place, ty: Ty) -> Outcome<Value> {
        let program = self.program();
        if ty.is_volatile() {
            return refuse("it reads a `volatile` object");
        }
        // These have nothing to read, so the object need not be a constant.
        if ty.plain() == Ty::NULLPTR {
            return Ok(Value::Null);
        }
        if program
            .class_of(ty)
            .is_some_and(|class| program[class].layout.is_empty && !program[class].is_union())
        {
            return Ok(Value::Zero);
        }
        let is_aggregate = program.is_aggregate(ty);
        match self.peek(place)? {
            Value::Indeterminate if !is_aggregate => refuse("it reads an object that is not initialised"),
            value => Ok(value),
        }
    }

    pub fn store(&mut self, place: &Place, value: Value, access: Access) -> Outcome<()> {
        let program = self.definitions.program();
        let Some(lanes) = &place.lanes else { return self.memory.write(program, place, value, access) };
        let lane_count = self.memory.shape_at(program, place.root, place.steps()?)?.part_count(program);
        let vector = self.memory.locate(program, place, access)?;
        for (index, &lane) in lanes.iter().enumerate().filter(|found| u64::from(*found.1) < lane_count) {
            *vector.part_mut(lane.into(), &mut 0)? = value.part(index as u64);
        }
        Ok(())
    }
}
