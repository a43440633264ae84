//! Initialises objects in place from prvalues.

use wavesmith_cxx_abi::Form;
use wavesmith_cxx_ast::{Cast, Expr, ExprId, ExprKind, FieldId, FunctionId, List, Ty, TypeKind, VariableId};
use wavesmith_ir::{Type, Value};
use wavesmith_support::Result;

use crate::memory::volatility;
use crate::place::{Address, Arguments, Destination, Role, Variant, Wanted};
use crate::state::Lowering;
use crate::types::{deeper, pointee_align};

/// Elements that take more bytes than this in all are initialised or destroyed by a loop.
const MAX_UNROLLED_BYTES: u64 = 64;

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
        self.store_to(to.address, value, self.without_padding());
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
        if member.is_unnamed_bit_field() || matches!(self.program()[value].kind, ExprKind::Uninitialised) {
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
    pub fn stored_value(&mut self, ty: Ty, initialiser: ExprId) -> Result<Value> {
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
