//! Initialises objects in place from prvalues, and gives variables their homes.

use wavesmith_cxx_abi::Form;
use wavesmith_cxx_ast::{
    Cast, Expr, ExprId, ExprKind, FieldId, FunctionId, List, Storage, Ty, TypeKind, VariableId,
};
use wavesmith_ir::{AccessFlags, IntCond, Type, Value};
use wavesmith_support::Result;

use crate::memory::volatility;
use crate::place::{Address, Arguments, Destination, Home, Place, Role, Variant, Wanted};
use crate::state::Lowering;
use crate::symbols::is_immutable;
use crate::types::{deeper, pointee_align};

/// Elements that take more bytes than this in all are initialised or destroyed by a loop.
const MAX_UNROLLED_BYTES: u64 = 64;
/// A larger constant local is read from constant memory. A smaller one is likely to fold away once it is in registers.
const MAX_PRIVATE_CONSTANT_BYTES: u64 = 256;

/// Objects.
impl Lowering<'_> {
    /// Initialises an object of the prvalue's type.
    pub fn initialise(&mut self, to: Destination, id: ExprId) -> Result<()> {
        let expr = self.program()[id];
        if let ExprKind::Uninitialised = expr.kind {
            return Ok(());
        }
        if self.program().is_aggregate(expr.ty) {
            return deeper(|| self.initialise_aggregate(to, id, expr));
        }
        let value = self.value(id)?;
        self.locate(expr.loc);
        self.store_to(to.address, value, AccessFlags::empty());
        Ok(())
    }

    fn initialise_aggregate(&mut self, to: Destination, id: ExprId, expr: Expr) -> Result<()> {
        use ExprKind::*;
        self.locate(expr.loc);
        match expr.kind {
            Zero => self.zero_initialise(to, expr.ty),
            Constant(constant) => self.store_constant(to, constant, expr.ty),
            Load(object) => {
                let from = self.place(object)?;
                self.locate(expr.loc);
                let flags = volatility(self.program()[object].ty);
                self.copy(to.address, from, expr.ty, self.own_bytes(expr.ty, to.role), flags)
            }
            Cast(self::Cast::Bits, operand) => self.initialise_from_bits(to, operand, expr),
            Comma(first, second) => {
                self.discard(first)?;
                self.initialise(to, second)
            }
            Conditional(condition, yes, no) => self
                .conditional(condition, |this, holds| {
                    this.initialise(to, if holds { yes } else { no }).map(|()| Value::NONE)
                })
                .map(drop),
            Call { .. } => self.call(expr, Wanted::Object(to)).map(drop),
            Construct { constructor, arguments, zeroes_first } => {
                if zeroes_first {
                    self.zero_initialise(to, expr.ty)?;
                }
                self.construct(to, constructor, arguments, expr)
            }
            Record(parts) => {
                self.within_record(to, |this| this.initialise_record(to.address, parts, expr.ty))
            }
            Union(field, value) => {
                let member = &self.program()[field];
                let bytes = self.own_bytes(expr.ty, to.role);
                if member.width.is_some() || self.program().size_of(member.ty) < bytes {
                    self.clear_bytes(to.address, expr.ty, bytes);
                }
                self.within_record(to, |this| this.initialise_field(to.address, field, value))
            }
            Array { elements, rest } => self.initialise_array(to.address, elements, rest, expr.ty),
            WithThis(value) => self.with_record_as_this(|this| this.initialise(to, value)),
            Let(variable, value) => {
                self.declare(variable)?;
                self.initialise(to, value)
            }
            Statements(statements, result) => self
                .statement_expression(statements, |this| {
                    this.full_expression(|this| this.initialise(to, result).map(|()| Value::NONE))
                })
                .map(drop),
            Invalid(error) => Err(Box::new(self.program()[error].clone())),
            _ => unreachable!("{id} initialises no class or array: {expr:?}"),
        }
    }

    fn initialise_from_bits(&mut self, to: Destination, operand: ExprId, expr: Expr) -> Result<()> {
        let from = self.program()[operand];
        if !from.is_glvalue() {
            return self.initialise(to, operand);
        }
        let object = self.place(operand)?;
        self.locate(expr.loc);
        self.copy(to.address, object, expr.ty, self.own_bytes(expr.ty, to.role), volatility(from.ty))
    }

    fn construct(
        &mut self,
        to: Destination,
        constructor: FunctionId,
        list: List<ExprId>,
        expr: Expr,
    ) -> Result<()> {
        let mut arguments = Arguments::new(Some(to.address));
        let mut variant = Variant::from(constructor);
        if let Role::Base { vtt } = to.role {
            variant.form = Form::Base;
            arguments.vtt = vtt;
        }
        self.evaluate_arguments(&mut arguments, list, self.program()[constructor].ty, false)?;
        self.locate(expr.loc);
        self.call_function(variant, arguments, Wanted::Operand).map(drop)
    }

    fn within_record(&mut self, to: Destination, fill: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let outer = self.frame.record.replace(to.address);
        let result = fill(self);
        self.frame.record = outer;
        result
    }

    fn initialise_record(&mut self, object: Address, parts: List<ExprId>, ty: Ty) -> Result<()> {
        let class = self.program().class_of(ty).expect("a record is a class");
        let base_count = self.program()[class].bases.len();
        for index in 0..parts.len() {
            let part = self.program()[parts][index];
            if index < base_count {
                self.initialise_base(object, class, Value::NONE, index as u32, part)?;
            } else {
                self.initialise_field(object, self.program()[class].fields[index - base_count], part)?;
            }
        }
        Ok(())
    }

    pub fn initialise_field(&mut self, object: Address, field: FieldId, value: ExprId) -> Result<()> {
        let member = &self.program()[field];
        let ty = member.ty;
        let role = if member.no_unique_address { Role::Overlapping } else { Role::Complete };
        let address = object.plus(member.offset() as i64);
        if let ExprKind::Uninitialised = self.program()[value].kind {
            return Ok(());
        }
        if self.program().is_aggregate(ty) {
            return self.initialise(Destination { address, role }, value);
        }
        let value = self.stored_value(ty, value)?;
        let storage = self.field_storage(object.into(), field);
        self.write(storage, ty, value).map(drop)
    }

    /// What an object of a type that is no class or array holds, which for a reference is a pointer.
    fn stored_value(&mut self, ty: Ty, initialiser: ExprId) -> Result<Value> {
        if self.program().referent(ty).is_none() {
            return self.value(initialiser);
        }
        let address = self.address(initialiser)?;
        Ok(self.pointer_as(self.type_of(ty), address))
    }

    fn initialise_array(
        &mut self,
        start: Address,
        elements: List<ExprId>,
        rest: ExprId,
        ty: Ty,
    ) -> Result<()> {
        let element = self.program().element(ty).expect("it is an array");
        let stride = self.program().size_of(element);
        for index in 0..elements.len() {
            self.initialise(
                start.plus((index as u64 * stride) as i64).into(),
                self.program()[elements][index],
            )?;
        }
        let given = elements.len() as u64;
        match self.program()[ty] {
            TypeKind::Array(_, count) if count > given && rest.is_some() => {
                let count = self.b.int(Type::I64, count - given);
                self.initialise_elements(start.plus((given * stride) as i64), element, count, rest)
            }
            _ => Ok(()),
        }
    }

    fn initialise_elements(
        &mut self,
        start: Address,
        element: Ty,
        count: Value,
        value: ExprId,
    ) -> Result<()> {
        match (self.program()[value].kind, self.b.constant(count)) {
            (ExprKind::Uninitialised, _) => Ok(()),
            (ExprKind::Zero | ExprKind::Int(0) | ExprKind::Float(0), Some(count)) => {
                let array = self.definitions.program_mut().ty(TypeKind::Array(element.plain(), count));
                self.zero_initialise(start.into(), array)
            }
            _ => self.for_each_element(start, element, count, false, |this, address| {
                this.full_expression(|this| this.initialise(address.into(), value))
            }),
        }
    }

    pub fn for_each_element(
        &mut self,
        start: Address,
        element: Ty,
        count: Value,
        is_backward: bool,
        mut visit: impl FnMut(&mut Self, Address) -> Result<()>,
    ) -> Result<()> {
        let stride = self.program().size_of(element);
        if let Some(count) = self.b.constant(count)
            && (count <= 1 || count.saturating_mul(stride.max(1)) <= MAX_UNROLLED_BYTES)
        {
            let indices = (0..count).map(|step| if is_backward { count - 1 - step } else { step });
            return indices
                .into_iter()
                .try_for_each(|index| visit(self, start.plus((index * stride) as i64)));
        }
        self.repeat(count, |this, step| {
            let address = if is_backward {
                let end = this.indexed(start, count, false, stride as i64);
                this.indexed(end.plus(-(stride as i64)), step, false, -(stride as i64))
            } else {
                this.indexed(start, step, false, stride as i64)
            };
            visit(this, address)
        })
    }

    pub fn construct_at(&mut self, pointer: ExprId, count: ExprId, value: ExprId) -> Result<Value> {
        let element = self.program()[value].ty;
        let pointer = self.value(pointer)?;
        let start = self.address_at(pointer, pointee_align(self.program(), element));
        if count.is_none() {
            self.initialise(start.into(), value)?;
        } else {
            let count = self.value(count)?;
            self.initialise_elements(start, element, count, value)?;
        }
        Ok(pointer)
    }

    pub fn slot_for(&mut self, ty: Ty) -> Result<Address> {
        self.slot(self.program().size_of(ty), self.program().align_of(ty))
    }

    /// A new object that the prvalue initialises, and that lives until the end of the full expression.
    pub fn temporary(&mut self, value: ExprId) -> Result<Address> {
        let Expr { ty, loc, .. } = self.program()[value];
        self.locate(loc);
        let address = self.slot_for(ty)?;
        self.initialise(address.into(), value)?;
        if let Some(cleanup) = self.cleanup_for(address, ty) {
            self.tables.temporary_cleanups.push(cleanup);
        }
        Ok(address)
    }

    /// A temporary that lives as long as a variable.
    pub fn extended(&mut self, variable: VariableId, value: ExprId) -> Result<Address> {
        let data = &self.program()[variable];
        let ty = data.ty;
        if !data.is_local() {
            let is_constant = data.value.is_some();
            let address = self.static_storage(variable)?;
            if !is_constant {
                self.initialise(address.into(), value)?;
            }
            return Ok(address);
        }
        let address = self.slot_for(ty)?;
        self.bind(variable, address.into());
        self.initialise(address.into(), value)?;
        self.destroy_with_scope(address, ty);
        Ok(address)
    }
}

/// Variables.
impl Lowering<'_> {
    fn needs_memory(&self, variable: VariableId) -> bool {
        let ty = self.program()[variable].ty;
        self.usages[variable.index()].needs_address || ty.is_volatile() || self.program().is_aggregate(ty)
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
        !usage.is_assigned && usage.labels.is_empty() && !self.needs_memory(variable)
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
                None => this.undefined(ty),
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
