//! Walks the body of a source function, as an IR function's own or inlined into it.
//!
//! C++ has thousands of tiny functions, and nearly every call is inlined in the end. Inlining them here, from the tree,
//! costs no symbol, no IR function and no copy for each level of calls. A reference or `this` stays the caller's place,
//! and a constant argument decides the callee's branches before they are lowered.

use std::rc::Rc;

use wavesmith_cxx_abi::Form;
use wavesmith_cxx_ast::{Body, DeclName, FunctionFlags, FunctionId, Linkage, Qualifiers, Ty, VariableId};
use wavesmith_cxx_lex::Contraction;
use wavesmith_ir::{Block, Flags, Type, Value};
use wavesmith_support::{Diagnostic, Result};

use crate::place::{Arguments, Destination, Operand, Role, Variant, Wanted};
use crate::state::{Exit, FloatMode, Frame, Known, Lowering};
use crate::summary::summarise;
use crate::types::{class_of_member, deeper};

/// A caller stops growing at this much work, but for callees that are small or ask to be inlined.
const MAX_CALLER_WORK: usize = 100_000;
const SMALL_CALLEE_WORK: usize = 100;
/// Beyond this those are refused too, since functions that each call the last twice grow exponentially.
const MAX_FORCED_WORK: usize = 3_000_000;
/// Each function that is refused gets its own allowance, so the whole module has a limit too.
const MAX_MODULE_WORK: usize = 12_000_000;
const MAX_INLINING_DEPTH: u32 = 1024;
const MAX_CALL_NOTES: usize = 8;

/// Choosing what to inline.
impl Lowering<'_> {
    /// Gives the function its summary. False if the program has no body for it.
    pub fn prepare(&mut self, function: FunctionId) -> Result<bool> {
        if self.known.get(function.index()).is_some_and(|known| known.summary.is_some()) {
            return Ok(true);
        }
        self.definitions.define_for_device(function, self.b.loc)?;
        let program = self.definitions.program();
        let Some(body) = &program[function].body else { return Ok(false) };
        self.known.resize(program.functions.len(), Known::default());
        self.known[function.index()].summary = Some(Rc::new(summarise(program, body, &mut self.usages)));
        Ok(true)
    }

    pub fn should_inline(&mut self, function: FunctionId) -> Result<bool> {
        if !self.prepare(function)? {
            return Ok(false);
        }
        let known = &mut self.known[function.index()];
        known.is_recursive |= known.is_active;
        let known = &self.known[function.index()];
        let data = &self.program()[function];
        let may_be_replaced =
            data.linkage == Linkage::Weak && data.specialisation.is_none() && !self.settings.whole_program;
        if known.is_recursive
            || may_be_replaced
            || data.flags.contains(FunctionFlags::NO_INLINE)
            || known.summary.as_ref().is_some_and(|summary| summary.allocates)
            || self.tables.inlining_depth >= MAX_INLINING_DEPTH
        {
            return Ok(false);
        }
        let is_forced = known.cost <= SMALL_CALLEE_WORK || data.flags.contains(FunctionFlags::ALWAYS_INLINE);
        let work = self.work() + known.cost;
        Ok(work <= if is_forced { MAX_FORCED_WORK } else { MAX_CALLER_WORK }
            && self.finished_work + work <= MAX_MODULE_WORK)
    }

    pub fn inline(&mut self, variant: Variant, arguments: Arguments, wanted: Wanted) -> Result<Operand> {
        let start = self.work();
        let call = self.b.loc;
        let is_in_library = self.frame.is_library;
        self.tables.inlined_calls += 1;
        self.tables.inlining_depth += 1;
        let has_lines = !self.program()[variant.function].flags.contains(FunctionFlags::LIBRARY);
        if has_lines && let Some(positions) = &mut self.positions {
            positions.enter(
                &mut self.module.locations,
                self.definitions.program(),
                &self.b.body,
                variant.function,
                call,
            );
        }
        let result = deeper(|| self.run_body(variant, arguments, wanted));
        if has_lines && let Some(positions) = &mut self.positions {
            positions.leave(&self.b.body);
        }
        self.tables.inlining_depth -= 1;
        let cost = self.work() - start;
        let known = &mut self.known[variant.function.index()];
        known.cost = known.cost.max(cost);
        self.b.loc = call;
        result.map_err(|error: Box<Diagnostic>| {
            if is_in_library || error.loc == call || error.notes.len() >= MAX_CALL_NOTES {
                return error;
            }
            error.note(call, format!("`{}` is called here", self.program().show_function(variant.function)))
        })
    }
}

/// Frames.
impl Lowering<'_> {
    /// The built-in headers compute exactly, whatever the options.
    pub fn float_mode(&self, contraction: Contraction, is_library: bool) -> FloatMode {
        let options = self.settings.flags;
        let mut flags = Flags::empty();
        if !is_library {
            flags.set(Flags::NNAN | Flags::NINF, options.finite_math);
            flags.set(Flags::ARCP | Flags::AFN | Flags::REASSOC | Flags::CONTRACT, options.unsafe_math);
            flags.set(Flags::NSZ, options.no_signed_zeros || options.unsafe_math);
        }
        if contraction != Contraction::WithinExpression {
            flags.set(Flags::CONTRACT, contraction == Contraction::Always);
        }
        let is_loose = !is_library && !options.is_hip() && !options.exact_divide_and_sqrt;
        FloatMode { flags, fuses: contraction == Contraction::WithinExpression, is_loose }
    }

    fn new_frame(&self, function: FunctionId, body: &Body, arguments: &Arguments, wanted: Wanted) -> Frame {
        let summary = self.known[function.index()].summary.clone().expect("the function has been prepared");
        let data = &self.program()[function];
        let is_library = data.flags.contains(FunctionFlags::LIBRARY);
        let float = match data.name {
            // The operators of HIP's vectors and `__half` stand for the language's own.
            DeclName::Operator(_) if is_library => self.frame.float,
            _ if is_library => FloatMode::default(),
            _ => self.float_mode(body.contraction, false),
        };
        let wanted = match wanted {
            // A destructor could change what the reference refers to.
            Wanted::Loaded(_) if summary.has_destructors => Wanted::Operand,
            _ => wanted,
        };
        let fits_result = |variable: &VariableId| {
            matches!(wanted, Wanted::Object(Destination { role: Role::Complete, .. }))
                && self.program()[*variable].align == 0
        };
        Frame {
            function,
            is_library,
            float,
            this: arguments.this,
            further_arguments: arguments.further,
            wanted,
            named_result: body.named_result.filter(fits_result).unwrap_or_default(),
            on_return: Exit { block: Block::NONE, depth: self.depth() },
            labels: vec![Block::NONE; body.label_count as usize],
            ..Frame::new(summary, self.b.loc)
        }
    }

    /// Lowers a function's body at this point. It must have been [prepared](Self::prepare).
    pub fn run_body(&mut self, variant: Variant, arguments: Arguments, wanted: Wanted) -> Result<Operand> {
        let function = variant.function;
        let body = self.program()[function].body.clone().expect("the function has been prepared");
        if variant.form == Form::Deleting {
            return self.destroy_and_free(function, body.deallocator, arguments).map(|()| Operand::Nothing);
        }
        let frame = self.new_frame(function, &body, &arguments, wanted);
        let outer = std::mem::replace(&mut self.frame, frame);
        self.known[function.index()].is_active = true;
        let result = self.walk_body(variant, &body, &arguments);
        self.known[function.index()].is_active = false;
        let frame = std::mem::replace(&mut self.frame, outer);
        for variable in &frame.summary.locals {
            if let Some(binding) = self.bindings.get_mut(variable.index()) {
                *binding = None;
            }
        }
        result
    }

    fn walk_body(&mut self, variant: Variant, body: &Body, arguments: &Arguments) -> Result<Operand> {
        // One `restrict` pointer alone has no other to be apart from.
        let restricted = body.parameters.iter().filter(|&&parameter| self.is_restrict(parameter));
        let mut scope = (restricted.count() > 1).then(|| self.b.begin_restrict_scope());
        for (&parameter, &argument) in body.parameters.iter().zip(&arguments.fixed) {
            match (argument, &mut scope) {
                (Operand::Place(place), _) => self.bind(parameter, place),
                (Operand::Value(pointer), Some(scope)) if self.is_restrict(parameter) => {
                    let pointer = self.b.restrict(scope, pointer);
                    self.define_scalar(parameter, pointer)?;
                }
                _ => self.define_scalar(parameter, argument.value())?,
            }
        }
        let name = self.program()[variant.function].name;
        match name {
            DeclName::Constructor => self.construct_members(variant, body, arguments.vtt)?,
            DeclName::Destructor => {
                self.set_virtual_pointers(
                    self.this()?,
                    class_of_member(self.program(), variant.function),
                    arguments.vtt,
                )?;
            }
            _ => {}
        }
        self.statement(body.statement)?;
        if let Some(scope) = &scope {
            self.b.end_restrict_scope(scope);
        }
        let result = self.join_returns()?;
        if name == DeclName::Destructor {
            self.locate(self.program()[variant.function].loc);
            self.destroy_members(variant, arguments.vtt)?;
        }
        Ok(result)
    }

    fn is_restrict(&self, parameter: VariableId) -> bool {
        let ty = self.program()[parameter].ty;
        ty.qualifiers().contains(Qualifiers::RESTRICT) && self.program().pointee(ty).is_some()
    }

    /// The type of what the frame gives its caller.
    fn result_type(&self) -> Ty {
        match self.frame.wanted {
            Wanted::Operand => self.program().signature_of(self.frame.function).result,
            Wanted::Loaded(ty) => ty,
            Wanted::Object(_) => Ty::VOID,
        }
    }

    /// What a function gives if it ends without returning a value.
    pub fn missing_result(&mut self) -> Operand {
        let value = self.undefined(self.result_type());
        self.operand_of(value, self.result_type())
    }

    /// A result as the argument of a block, or none.
    pub fn result_value(&mut self, result: Operand) -> Result<Value> {
        let Operand::Place(place) = result else { return Ok(result.value()) };
        let address = self.address_of(place)?;
        Ok(self.pointer_as(self.type_of(self.result_type()), address))
    }

    fn join_returns(&mut self) -> Result<Operand> {
        for block in std::mem::take(&mut self.frame.labels).into_iter().filter(|block| block.is_some()) {
            if !self.b.is_filled(block) && block != self.b.current_block() {
                return Err(self.error("a jump leads into a statement expression"));
            }
            self.b.seal(block);
        }
        if let Some(result) = self.frame.returned.take() {
            return Ok(result);
        }
        let exit = self.frame.on_return.block;
        let ty = self.result_type();
        let lacks_scalar =
            self.b.in_block() && self.type_of(ty) != Type::VOID && self.program().referent(ty).is_none();
        let missing = if lacks_scalar { self.unset(ty)? } else { self.undefined(ty) };
        let value = if missing.is_some() {
            self.join_with(exit, missing)
        } else {
            self.join(exit);
            missing
        };
        self.ensure_block();
        Ok(self.operand_of(value, self.result_type()))
    }
}
