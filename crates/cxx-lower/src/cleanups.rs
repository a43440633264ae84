//! Runs destructors where full expressions and scopes end.
//!
//! There are no exceptions, so each way out of a scope simply gets its own copy of the calls.

use wavesmith_cxx_abi::Form;
use wavesmith_cxx_ast::{LabelId, Ty, TypeKind};
use wavesmith_ir::{Type, Value};
use wavesmith_ir_build::Variable;
use wavesmith_support::Result;

use crate::place::{Address, Arguments, Variant, Wanted};
use crate::state::{Cleanup, Depth, Lowering};
use crate::types::deeper;

impl Lowering<'_> {
    /// What destroys an object that has just been constructed, if it needs that.
    pub fn cleanup_for(&mut self, address: Address, ty: Ty) -> Option<Cleanup> {
        self.program().destructor_of(ty)?;
        let mut flag = Variable::NONE;
        if self.frame.branches > 0 {
            flag = self.b.declare(Type::I1);
            self.tables.flags.push(flag);
            let constructed = self.b.bool(true);
            self.b.set(flag, constructed);
        }
        Some(Cleanup { address, ty, variable: self.frame.declaring, flag })
    }

    pub fn destroy_with_scope(&mut self, address: Address, ty: Ty) {
        if let Some(cleanup) = self.cleanup_for(address, ty) {
            self.tables.variable_cleanups.push(cleanup);
        }
    }

    /// Destroys a complete object, or each element of an array.
    pub fn destroy(&mut self, address: Address, ty: Ty) -> Result<()> {
        let Some(function) = self.program().destructor_of(ty) else { return Ok(()) };
        match self.program()[ty] {
            TypeKind::Array(element, count) => {
                let count = self.b.int(Type::I64, count);
                deeper(|| self.destroy_elements(address, element, count))
            }
            TypeKind::UnboundedArray(_) => Ok(()),
            _ => {
                let variant = Variant { function, form: Form::Complete };
                self.call_function(variant, Arguments::new(Some(address)), Wanted::Operand).map(drop)
            }
        }
    }

    pub fn destroy_elements(&mut self, start: Address, element: Ty, count: Value) -> Result<()> {
        if self.program().destructor_of(element).is_none() {
            return Ok(());
        }
        self.for_each_element(start, element, count, true, |this, address| this.destroy(address, element))
    }

    fn run_cleanup(&mut self, cleanup: Cleanup) -> Result<()> {
        if cleanup.flag.is_none() {
            return self.destroy(cleanup.address, cleanup.ty);
        }
        let is_constructed = self.b.get(cleanup.flag);
        let clear = self.b.bool(false);
        self.b.set(cleanup.flag, clear);
        self.only_if(is_constructed, |this| this.destroy(cleanup.address, cleanup.ty))
    }

    #[inline]
    pub fn depth(&self) -> Depth {
        Depth {
            variables: self.tables.variable_cleanups.len(),
            temporaries: self.tables.temporary_cleanups.len(),
        }
    }

    /// Runs the cleanups that a jump to this depth passes, and leaves them pending for the other paths.
    pub fn unwind_to(&mut self, depth: Depth) -> Result<()> {
        for index in (depth.temporaries..self.tables.temporary_cleanups.len()).rev() {
            self.run_cleanup(self.tables.temporary_cleanups[index])?;
        }
        for index in (depth.variables..self.tables.variable_cleanups.len()).rev() {
            self.run_cleanup(self.tables.variable_cleanups[index])?;
        }
        Ok(())
    }

    /// Ends a scope that began at this depth.
    #[inline]
    pub fn close_scope(&mut self, depth: Depth) -> Result<()> {
        if self.depth() == depth {
            return Ok(());
        }
        if self.is_reachable() {
            self.unwind_to(depth)?;
        }
        self.tables.temporary_cleanups.truncate(depth.temporaries);
        self.tables.variable_cleanups.truncate(depth.variables);
        Ok(())
    }

    #[inline]
    pub fn full_expression<T>(&mut self, lower: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let temporaries = self.tables.temporary_cleanups.len();
        let branches = std::mem::take(&mut self.frame.branches);
        let result = lower(self)?;
        self.frame.branches = branches;
        self.close_scope(Depth { temporaries, ..self.depth() })?;
        Ok(result)
    }

    /// The depth at a label. A `goto` enters the scope of nothing with a destructor, so that is no more than here.
    pub fn depth_at(&self, label: LabelId) -> Result<Depth> {
        let outermost = self.frame.on_return.depth;
        if self.tables.temporary_cleanups.len() > outermost.temporaries {
            return Err(self
                .error("a `goto` cannot stand in an expression that has a temporary to destroy")
                .unsupported());
        }
        let position = self.frame.summary.labels[label.index()].position;
        let is_in_scope = |cleanup: &&Cleanup| {
            cleanup.variable.is_none() || self.usages[cleanup.variable.index()].labels.contains(&position)
        };
        let kept =
            self.tables.variable_cleanups[outermost.variables..].iter().take_while(is_in_scope).count();
        Ok(Depth { variables: outermost.variables + kept, ..outermost })
    }
}
