//! Computes prvalues that are no classes or arrays, and runs assignments.

use wavesmith_cxx_ast::{BinaryOp, Cast, Expr, ExprId, ExprKind, Ty, TypeKind, VariableFlags, VariableId};
use wavesmith_ir::{Flags, IntCond, Opcode, Type, Value};
use wavesmith_support::Result;

use crate::emit::Values;
use crate::memory::volatility;
use crate::place::{Operand, Place, Wanted};
use crate::state::Lowering;
use crate::symbols::is_immutable;
use crate::types::{data_size, deeper, element_of, zero_bits};

impl Lowering<'_> {
    /// [`Value::NONE`] for `void`.
    #[inline]
    pub fn value(&mut self, id: ExprId) -> Result<Value> {
        let expr = self.program()[id];
        match expr.kind {
            ExprKind::Int(bits) => Ok(self.integer(bits, expr.ty)),
            ExprKind::Float(bits) => Ok(self.b.int(self.type_of(expr.ty), bits)),
            ExprKind::Load(object) => self.load(object, expr),
            _ => deeper(|| self.compound_value(id, expr)),
        }
    }

    /// An integer that is held as in [`ExprKind::Int`].
    pub fn integer(&mut self, bits: u64, ty: Ty) -> Value {
        let is_signed = element_of(self.program(), ty).is_signed();
        self.bits(self.type_of(ty), if is_signed { bits as i64 as u128 } else { bits.into() })
    }

    pub fn zero(&mut self, ty: Ty) -> Value {
        let held = self.type_of(ty);
        if held == Type::VOID {
            Value::NONE
        } else {
            self.b.splat_int(held, zero_bits(self.program(), ty) as i64)
        }
    }

    pub fn undefined(&mut self, ty: Ty) -> Value {
        let held = self.type_of(ty);
        if held == Type::VOID { Value::NONE } else { self.b.undef(held) }
    }

    fn compound_value(&mut self, id: ExprId, expr: Expr) -> Result<Value> {
        use ExprKind::*;
        Ok(match expr.kind {
            Constant(constant) => {
                self.locate(expr.loc);
                self.constant_value(&self.program()[constant].clone(), expr.ty)?
            }
            Zero => self.zero(expr.ty),
            Uninitialised => self.undefined(expr.ty),
            This | AddressOf(_) | Decay(_) | Offset { .. } => {
                let address = self.pointee(id)?;
                self.locate(expr.loc);
                self.pointer_as(self.type_of(expr.ty), address)
            }
            Lane(vector, index) => {
                let vector = self.value(vector)?;
                let index = self.lane_index(index)?;
                self.lane_at(vector, index)
            }
            Swizzle(vector, picks) => {
                let vector = self.value(vector)?;
                let picks = self.program()[picks].to_vec();
                let lanes: Values = picks.into_iter().map(|pick| self.lane(vector, pick.into())).collect();
                self.b.vector(&lanes)
            }
            Cast(cast, operand) => self.convert(cast, operand, expr)?,
            ToBase { operand, derived, base } => {
                self.convert_class_pointer(operand, (derived, base), true, expr)?
            }
            ToDerived { operand, derived, base } => {
                self.convert_class_pointer(operand, (derived, base), false, expr)?
            }
            Unary(op, operand) => {
                let operand = self.value(operand)?;
                self.locate(expr.loc);
                self.unary(op, operand, expr.ty)
            }
            Binary(op, left, right) => {
                let left = self.term(op, left)?;
                let right = self.term(op, right)?;
                self.locate(expr.loc);
                self.binary(op, left, right, expr.ty)
            }
            Compare(comparison, left, right) => {
                let operands = [self.value(left)?, self.value(right)?];
                self.locate(expr.loc);
                let holds = self.compare(comparison, operands, self.program()[left].ty);
                self.resize(self.type_of(expr.ty), holds, true)
            }
            Distance(left, right) => self.distance(left, right, expr)?,
            And(left, right) => self.logical(true, left, right, expr)?,
            Or(left, right) => self.logical(false, left, right, expr)?,
            Comma(first, second) => {
                self.discard(first)?;
                self.value(second)?
            }
            Conditional(condition, yes, no) => self.conditional_value(condition, [yes, no], expr)?,
            Select(mask, yes, no) => {
                let [mask, yes, no] = [self.value(mask)?, self.value(yes)?, self.value(no)?];
                self.locate(expr.loc);
                let picks = self.b.icmp_splat(IntCond::Slt, mask, 0);
                self.b.select(picks, yes, no)
            }
            Assign { .. } | Update { .. } | Step { .. } => self.modify(expr)?.1,
            Call { .. } => self.call(expr, Wanted::Operand)?.value(),
            Builtin(builtin, arguments) => self.builtin(builtin, arguments, expr)?,
            Vector(parts) => {
                let mut lanes = Values::new();
                for index in 0..parts.len() {
                    let part = self.value(self.program()[parts][index])?;
                    lanes.extend(self.lanes(part));
                }
                self.locate(expr.loc);
                self.b.vector(&lanes)
            }
            WithThis(value) => self.with_record_as_this(|this| this.value(value))?,
            ConstructAt { pointer, count, value } => self.construct_at(pointer, count, value)?,
            DestroyElements { pointer, count } => {
                let start = self.pointee(pointer)?;
                let count = self.value(count)?;
                let element = self.program().pointee(self.program()[pointer].ty).expect("it is a pointer");
                self.locate(expr.loc);
                self.destroy_elements(start, element, count)?;
                Value::NONE
            }
            Let(variable, value) => {
                self.declare(variable)?;
                self.value(value)?
            }
            Statements(statements, result) => self.statement_expression(statements, |this| {
                if result.is_some() {
                    this.full_expression(|this| this.value(result))
                } else {
                    Ok(Value::NONE)
                }
            })?,
            Invalid(error) => return Err(Box::new(self.program()[error].clone())),
            _ => unreachable!("{id} is no scalar prvalue: {expr:?}"),
        })
    }

    /// The value of a constant that has no binding, which then needs no memory.
    fn known_variable(&mut self, variable: VariableId, read: Expr) -> Result<Option<Value>> {
        self.locate(read.loc);
        if !self.program()[variable].is_local() {
            self.definitions.define_variable(variable, self.b.loc)?;
        }
        let program = self.program();
        let data = &program[variable];
        let host_may_write = data.flags.contains(VariableFlags::VISIBLE_TO_HOST)
            && !data.flags.contains(VariableFlags::READABLE_IN_CONSTANTS);
        match &data.value {
            Some(value)
                if is_immutable(program, variable)
                    && !host_may_write
                    && program.referent(data.ty).is_none() =>
            {
                self.constant_value(&value.clone(), read.ty).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// Reads a glvalue. The read goes into the branches of a `?:` and into an inlined function, so that no address
    /// has to be selected.
    pub fn load(&mut self, id: ExprId, read: Expr) -> Result<Value> {
        let expr = self.program()[id];
        let place = match expr.kind {
            ExprKind::Variable(variable) if self.binding(variable).is_none() => {
                if let Some(value) = self.known_variable(variable, read)? {
                    return Ok(value);
                }
                self.place(id)?
            }
            ExprKind::Conditional(condition, yes, no) => {
                return deeper(|| self.conditional_value(condition, [yes, no], read));
            }
            ExprKind::Comma(first, second) => {
                self.discard(first)?;
                return deeper(|| self.load(second, read));
            }
            ExprKind::Assign { .. } | ExprKind::Update { .. } | ExprKind::Step { .. } => {
                return Ok(deeper(|| self.modify(expr))?.1);
            }
            ExprKind::Call { .. } if !expr.ty.is_volatile() => {
                match deeper(|| self.call(expr, Wanted::Loaded(expr.ty)))? {
                    Operand::Place(place) => place,
                    result => return Ok(result.value()),
                }
            }
            _ => self.place(id)?,
        };
        if expr.ty.plain() == Ty::NULLPTR {
            return Ok(self.zero(Ty::NULLPTR));
        }
        self.locate(read.loc);
        self.read(place, expr.ty)
    }

    /// Evaluates an expression of any category for its effects.
    pub fn discard(&mut self, id: ExprId) -> Result<()> {
        let expr = self.program()[id];
        deeper(|| match expr.kind {
            ExprKind::Cast(Cast::Void, operand) => self.discard(operand),
            ExprKind::Variable(_) | ExprKind::Function(_) | ExprKind::Text(_) => Ok(()),
            ExprKind::Comma(first, second) => {
                self.discard(first)?;
                self.discard(second)
            }
            ExprKind::Conditional(condition, yes, no) => self
                .conditional(condition, |this, holds| {
                    this.discard(if holds { yes } else { no }).map(|()| Value::NONE)
                })
                .map(drop),
            _ if expr.is_glvalue() => self.place(id).map(drop),
            _ if self.program().is_aggregate(expr.ty) => self.temporary(id).map(drop),
            _ => self.value(id).map(drop),
        })
    }

    fn distance(&mut self, left: ExprId, right: ExprId, expr: Expr) -> Result<Value> {
        let pointers = [self.value(left)?, self.value(right)?];
        self.locate(expr.loc);
        let element = self.program().pointee(self.program()[left].ty).expect("it is a pointer");
        let size = self.program().size_of(element).max(1);
        let [left, right] =
            pointers.map(|pointer| self.bitcast(Type::int(self.b.ty(pointer).bits()), pointer));
        let bytes = self.integer_op(Opcode::Sub, Flags::empty(), left, right);
        let bytes = self.resize(Type::I64, bytes, true);
        let size = self.b.int(Type::I64, size);
        let count = self.integer_op(Opcode::SDiv, Flags::EXACT, bytes, size);
        Ok(self.resize(self.type_of(expr.ty), count, true))
    }

    /// A pointer of type `ty`, moved by a count of elements.
    pub fn moved_pointer(
        &mut self,
        pointer: Value,
        ty: Ty,
        count: Value,
        is_signed: bool,
        is_backward: bool,
    ) -> Value {
        let size = self.program().size_of(self.program().pointee(ty).expect("it is a pointer")) as i64;
        let start = self.address_at(pointer, 1);
        let moved = self.indexed(start, count, is_signed, if is_backward { -size } else { size });
        self.pointer_as(self.b.ty(pointer), moved)
    }

    /// Runs an assignment, an update or a step. Gives its target, and the value that the expression then has.
    pub fn modify(&mut self, expr: Expr) -> Result<(Place, Value)> {
        match expr.kind {
            ExprKind::Assign { target, value } => self.assign(target, value, expr),
            ExprKind::Update { op, target, value, computation } => {
                let ty = self.program()[target].ty;
                let right = self.term(op, value)?;
                let place = self.place(target)?;
                self.locate(expr.loc);
                let old = self.read(place, ty)?;
                let new = if self.program().pointee(ty).is_some() {
                    let is_signed = element_of(self.program(), self.program()[value].ty).is_signed();
                    let count = self.finish_term(right);
                    self.moved_pointer(old, ty, count, is_signed, op == BinaryOp::Subtract)
                } else {
                    let left = self.convert_number(old, ty, computation);
                    let result = self.binary(op, left.into(), right, computation);
                    self.convert_number(result, computation, ty)
                };
                Ok((place, self.write(place, ty, new)?))
            }
            ExprKind::Step { target, is_decrement, is_postfix } => {
                let ty = self.program()[target].ty;
                let place = self.place(target)?;
                self.locate(expr.loc);
                let old = self.read(place, ty)?;
                let new = self.stepped(old, ty, is_decrement);
                let new = self.write(place, ty, new)?;
                Ok((place, if is_postfix { old } else { new }))
            }
            _ => unreachable!("it modifies nothing"),
        }
    }

    fn assign(&mut self, target: ExprId, value: ExprId, expr: Expr) -> Result<(Place, Value)> {
        let ty = self.program()[target].ty;
        if !self.program().is_aggregate(ty) {
            let value = self.value(value)?;
            let place = self.place(target)?;
            self.locate(expr.loc);
            return Ok((place, self.write(place, ty, value)?));
        }
        let from = self.place(value)?;
        let to = self.address(target)?;
        let flags = volatility(ty) | volatility(self.program()[value].ty);
        self.locate(expr.loc);
        self.copy(to, from, ty, data_size(self.program(), ty), flags)?;
        Ok((to.into(), Value::NONE))
    }

    fn stepped(&mut self, old: Value, ty: Ty, is_decrement: bool) -> Value {
        let held = self.b.ty(old);
        if let TypeKind::Pointer(_) = self.program()[ty] {
            let one = self.b.i32(1);
            return self.moved_pointer(old, ty, one, true, is_decrement);
        }
        if held == Type::I1 {
            return if is_decrement { self.integer_op_imm(Opcode::Xor, old, 1) } else { self.b.bool(true) };
        }
        let one = if held.is_float() { self.b.float(held, 1.0) } else { self.b.splat_int(held, 1) };
        self.binary(if is_decrement { BinaryOp::Subtract } else { BinaryOp::Add }, old.into(), one.into(), ty)
    }
}
