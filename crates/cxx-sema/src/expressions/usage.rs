//! What follows from naming a function in an expression.

use crate::prelude::*;

impl<'a> Sema<'a> {
    /// Checks that a function may be used, completes its type, and notes what needs to know of the use.
    pub fn use_function(&mut self, function: FunctionId, at: At) -> Result<()> {
        self.settle_defaulted(function, at)?;
        let flags = self[function].flags;
        if flags.contains(FunctionFlags::DELETED) {
            let why = if flags.contains(FunctionFlags::DEFAULTED) {
                "it is implicitly deleted, because of a member or a base"
            } else {
                "it is deleted here"
            };
            return Err(error!(self, at, "`{}` is deleted", self.show_prototype(function))
                .noted(self[function].loc, || why.into()));
        }
        let caller = self.context.function;
        if !self.context.is_unevaluated {
            self.note_first_use(function, caller, at)?;
        }
        self.result_type(function, at)?;
        if self.context.effects.is_some() {
            let may_throw = !self.is_noexcept(function, at)?;
            self.note_effects(Effects { may_throw, is_nontrivial: !flags.contains(FunctionFlags::TRIVIAL) });
        }
        if self.context.is_unevaluated {
            return Ok(());
        }
        if self[function].side == Side::Kernel && self.is_hip() {
            return self.use_kernel(function, at);
        }
        self.note_host_call(function);
        Ok(())
    }

    /// Bodies are analysed one after another, so an endless chain of instantiations shows only in this count.
    fn note_first_use(&mut self, function: FunctionId, caller: FunctionId, at: At) -> Result<()> {
        if self.function(function).first_use.is_some() {
            return Ok(());
        }
        let depth = if caller.is_some() && self.is_in_template(Owner::Function(function)) {
            self.function(caller).depth + 1
        } else {
            0
        };
        let info = self.function_mut(function);
        info.first_use = Some((at, caller));
        info.depth = depth;
        self.check_depth(depth, at)
    }

    /// The result, which for `auto` needs the body.
    #[inline]
    pub fn result_type(&mut self, function: FunctionId, at: At) -> Result<Ty> {
        if self.has_placeholder(self.signature_of(function).result) {
            self.settle_defaulted(function, at)?;
            self.function_mut(function).first_use.get_or_insert((at, FunctionId::NONE));
            self.require_function(function, at)?;
            if self.has_placeholder(self.signature_of(function).result) {
                fail!(self, at, "`{}` is used before its result is deduced", self.show_function(function));
            }
        }
        Ok(self.signature_of(function).result)
    }

    /// With its result and its exception specification.
    pub fn complete_function_type(&mut self, function: FunctionId, at: At) -> Result<Ty> {
        self.result_type(function, at)?;
        self.is_noexcept(function, at)?;
        Ok(self[function].ty)
    }

    pub fn set_noexcept(&mut self, function: FunctionId, is_noexcept: bool) {
        self.program[function].ty =
            self.changed_signature(self[function].ty, |signature| signature.is_noexcept = is_noexcept);
    }

    fn is_noexcept(&mut self, function: FunctionId, at: At) -> Result<bool> {
        if let Origin::Inherited(inherited) = self.function(function).origin {
            return self.is_noexcept(inherited, at);
        }
        let suffix = self
            .function(function)
            .declarations
            .first()
            .and_then(|written| written.item.declarator.function());
        if let Some(&syn::FunctionSuffix { exceptions: syn::Exceptions::NeverIf(condition), .. }) = suffix
            && self.function(function).exceptions == Progress::Waiting
        {
            self.function_mut(function).exceptions = Progress::Done;
            let context = self.clause_context(function);
            let is_noexcept = self.on_demand(context, at, |sema| sema.noexcept_condition(condition))?;
            self.set_noexcept(function, is_noexcept);
        }
        Ok(self.signature_of(function).is_noexcept)
    }

    pub fn note_effects(&mut self, more: Effects) {
        if let Some(effects) = &mut self.context.effects {
            effects.may_throw |= more.may_throw;
            effects.is_nontrivial |= more.is_nontrivial;
        }
    }

    /// Gives what the calls in `run` may do, if that `is_wanted`.
    pub fn with_effects<T>(
        &mut self,
        is_wanted: bool,
        run: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Effects)> {
        let outer = std::mem::replace(&mut self.context.effects, is_wanted.then(Effects::default));
        let result = run(self);
        let effects = std::mem::replace(&mut self.context.effects, outer);
        Ok((result?, effects.unwrap_or_default()))
    }
}
