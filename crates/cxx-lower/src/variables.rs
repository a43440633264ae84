//! Gives variables their homes and their first values.

use crate::place::{Home, Place, Wanted};
use crate::state::Lowering;
use crate::symbols::is_immutable;
use wavesmith_cxx_ast::{ExprKind, Storage, Ty, VariableId};
use wavesmith_ir::{AccessFlags, IntCond, Type, Value};
use wavesmith_support::Result;

/// A larger constant local is read from constant memory. A smaller one is likely to fold away once it is in registers.
const MAX_PRIVATE_CONSTANT_BYTES: u64 = 256;

impl Lowering<'_> {
    fn needs_memory(&self, variable: VariableId) -> bool {
        let ty = self.program()[variable].ty;
        let usage = &self.usages[variable.index()];
        // Promotion runs once each loop has one entry. Before that, each entry would get its own copy of the variable.
        let waits_for_promotion = usage.is_assigned && self.frame.summary.may_be_irreducible;
        usage.needs_address || waits_for_promotion || ty.is_volatile() || self.program().is_aggregate(ty)
    }

    /// Binds a variable that is no reference to a home with no value yet. It emits nothing that needs a block.
    pub fn allocate(&mut self, variable: VariableId) -> Result<Place> {
        let data = &self.program()[variable];
        let ty = data.ty;
        let home = match self.frame.wanted {
            Wanted::Object(result) if variable == self.frame.named_result => Home::Memory(result.address),
            _ if self.needs_memory(variable) => {
                let align = data.align.max(self.program().align_of(ty));
                Home::Memory(self.slot(self.program().size_of(ty), align)?)
            }
            _ => Home::Register(self.b.declare(self.type_of(ty))),
        };
        self.bind(variable, home.into());
        Ok(home.into())
    }

    /// Whether the variable can simply stand for its first value. A jump past its declaration would find none.
    fn is_fixed(&self, variable: VariableId) -> bool {
        let usage = &self.usages[variable.index()];
        !usage.is_assigned && !usage.is_bypassed && !self.needs_memory(variable)
    }

    pub fn define_scalar(&mut self, variable: VariableId, value: Value) -> Result<()> {
        if self.is_fixed(variable) {
            self.bind(variable, Home::Fixed(value).into());
            return Ok(());
        }
        let place = self.allocate(variable)?;
        self.write(place, self.program()[variable].ty, value).map(drop)
    }

    /// Starts the life of a variable. Its initialiser's temporaries are left to the caller.
    pub fn declare(&mut self, variable: VariableId) -> Result<()> {
        let data = &self.program()[variable];
        let (ty, initialiser, loc) = (data.ty, data.initialiser, data.loc);
        if !data.is_local() {
            return self.declare_static(variable);
        }
        if self.program().referent(ty).is_some() {
            let place = self.place(initialiser)?;
            self.bind(variable, place);
            return Ok(());
        }
        self.locate(loc);
        if self.program().is_aggregate(ty) {
            return self.declare_aggregate(variable);
        }
        let constant = self.program()[variable].value.clone().filter(|_| ty.is_const());
        let evaluate = |this: &mut Self| {
            let value = match &constant {
                Some(constant) => this.constant_value(constant, ty)?,
                None if initialiser.is_some() => this.value(initialiser)?,
                None => {
                    this.locate(loc);
                    this.unset(ty)?
                }
            };
            this.locate(loc);
            Result::Ok(value)
        };
        if self.is_fixed(variable) {
            let value = evaluate(self)?;
            return self.define_scalar(variable, value);
        }
        // The variable is in scope in its own initialiser.
        let place = self.allocate(variable)?;
        if initialiser.is_some() || matches!(place.home, Home::Register(_)) {
            let value = evaluate(self)?;
            self.write(place, ty, value)?;
        }
        Ok(())
    }

    /// The value of a scalar that has been given none.
    pub fn unset(&mut self, ty: Ty) -> Result<Value> {
        if !self.settings.flags.instrument {
            return Ok(self.undefined(ty));
        }
        // An undefined value would be folded away. Promotion marks what is read from a fresh slot.
        let fresh = self.slot_for(ty)?;
        self.read(fresh.into(), ty.plain())
    }

    fn declare_aggregate(&mut self, variable: VariableId) -> Result<()> {
        let program = self.program();
        let (ty, initialiser) = (program[variable].ty, program[variable].initialiser);
        let is_result = variable == self.frame.named_result;
        let is_constant = is_immutable(program, variable);
        if is_constant && !is_result && self.is_hip() && program.size_of(ty) > MAX_PRIVATE_CONSTANT_BYTES {
            let address = self.static_storage(variable)?;
            self.bind(variable, address.into());
            return Ok(());
        }
        let place = self.allocate(variable)?;
        let address = self.address_of(place)?;
        match self.program()[variable].value.clone() {
            Some(value) if is_constant => {
                let value = self.definitions.program_mut().constant(value);
                self.store_constant(address.into(), value, ty)?;
            }
            _ if initialiser.is_some() => self.initialise(address.into(), initialiser)?,
            _ => {}
        }
        if !is_result {
            self.destroy_with_scope(address, ty);
        }
        Ok(())
    }

    /// Runs the initialiser the first time, unless it is constant. As in clang, nothing keeps two waves from both
    /// running it, and the variable is never destroyed.
    fn declare_static(&mut self, variable: VariableId) -> Result<()> {
        self.locate(self.program()[variable].loc);
        self.definitions.define_variable(variable, self.b.loc)?;
        let data = &self.program()[variable];
        let (ty, initialiser) = (data.ty, data.initialiser);
        let does_nothing =
            initialiser.is_none() || matches!(self.program()[initialiser].kind, ExprKind::Uninitialised);
        if data.value.is_some() || does_nothing || data.storage == Storage::Shared {
            return Ok(());
        }
        let guard = self.guard_global(variable)?;
        let guard = self.global_address(guard);
        let is_done = self.load_from(Type::I8, guard, AccessFlags::empty());
        let is_first = self.compare_with(IntCond::Eq, is_done, 0);
        self.only_if(is_first, |this| {
            let storage = this.static_storage(variable)?;
            this.full_expression(|this| {
                if this.program().is_aggregate(ty) {
                    return this.initialise(storage.into(), initialiser);
                }
                let value = this.stored_value(ty, initialiser)?;
                this.write(storage.into(), ty, value).map(drop)
            })?;
            let done = this.b.int(Type::I8, 1);
            this.store_to(guard, done, AccessFlags::empty());
            Ok(())
        })
    }
}
