//! Conversions between prvalues.

use wavesmith_cxx_ast::{Cast, ClassId, Expr, ExprId, ExprKind, Scalar, Ty};
use wavesmith_ir::{Flags, FloatCond, IntCond, Opcode, Type, Value};
use wavesmith_support::Result;

use crate::memory::volatility;
use crate::state::Lowering;
use crate::types::{METHOD_POINTER, element_of, pointee_align, scalar_type, stored, zero_bits};

impl Lowering<'_> {
    pub fn convert(&mut self, cast: Cast, operand: ExprId, expr: Expr) -> Result<Value> {
        let from = self.program()[operand].ty;
        let to = self.type_of(expr.ty);
        if matches!(cast, Cast::Void | Cast::Null) {
            self.discard(operand)?;
            return Ok(self.zero(expr.ty));
        }
        if cast == Cast::Bits && self.program().is_aggregate(from) {
            let object = self.address(operand)?;
            self.locate(expr.loc);
            return Ok(self.load_from(to, object, volatility(from)));
        }
        let value = self.value(operand)?;
        self.locate(expr.loc);
        Ok(match cast {
            Cast::Number => self.convert_number(value, from, expr.ty),
            Cast::IsNotNull => self.is_not_null(value, from),
            Cast::PointerToInteger => self.convert_pointer(value, to),
            Cast::IntegerToPointer => {
                let bits =
                    self.resize(Type::int(to.bits()), value, element_of(self.program(), from).is_signed());
                self.bitcast(to, bits)
            }
            Cast::Pointer => self.cast_space(to, value),
            Cast::Splat => self.b.splat(value, to.lanes()),
            Cast::Bits => self.reinterpret(value, to),
            Cast::Void | Cast::Null => unreachable!("they are done above"),
        })
    }

    /// Converts to another address space, or to an integer.
    pub fn convert_pointer(&mut self, pointer: Value, to: Type) -> Value {
        if to.is_ptr() {
            return self.cast_space(to, pointer);
        }
        let bits = self.bitcast(Type::int(self.b.ty(pointer).bits()), pointer);
        self.resize(to, bits, false)
    }

    /// The same bytes as another type, where a vector has as many lanes as fill its size.
    pub fn reinterpret(&mut self, value: Value, to: Type) -> Value {
        let from = self.b.ty(value);
        if from == to {
            return value;
        }
        let mut value = self.resize(stored(from), value, false);
        let mut target = stored(to);
        if stored(from).bits() != target.bits() {
            value = self.with_lanes(value, from.lanes().next_power_of_two());
            target = target.with_lanes(to.lanes().next_power_of_two());
        }
        if from.is_ptr() && to.is_ptr() {
            value = self.bitcast(Type::int(from.bits()), value);
        }
        let value = self.bitcast(target, value);
        let value = self.with_lanes(value, to.lanes());
        self.resize(to, value, false)
    }

    /// For a pointer or a member pointer of type `ty`.
    pub fn is_not_null(&mut self, value: Value, ty: Ty) -> Value {
        let first = self.lane(value, 0);
        self.compare_with(IntCond::Ne, first, zero_bits(self.program(), ty) as i64)
    }

    pub fn convert_number(&mut self, value: Value, from: Ty, to: Ty) -> Value {
        let program = self.program();
        self.convert_lanes(value, element_of(program, from), element_of(program, to))
    }

    pub fn convert_lanes(&mut self, value: Value, from: Scalar, to: Scalar) -> Value {
        let held = self.b.ty(value);
        let ty = scalar_type(to).with_lanes(held.lanes());
        let op = match (from.is_float(), to.is_float()) {
            _ if held == ty => return value,
            (true, _) if to == Scalar::Bool => {
                let zero = self.b.splat_int(held, 0);
                return self.compare_floats(FloatCond(FloatCond::EQUAL).negated().0, value, zero);
            }
            (false, _) if to == Scalar::Bool => return self.is_nonzero(value),
            (false, false) => return self.resize(ty, value, from.is_signed()),
            (false, true) if from.is_signed() => Opcode::SiToFp,
            (false, true) => Opcode::UiToFp,
            (true, false) if to.is_signed() => Opcode::FpToSi,
            (true, false) => Opcode::FpToUi,
            (true, true) if from.bits() < to.bits() => Opcode::FpExt,
            (true, true) if from.bits() > to.bits() => Opcode::FpTrunc,
            (true, true) => {
                let wide = self.cast(Opcode::FpExt, Type::F32.with_lanes(held.lanes()), value);
                return self.cast(Opcode::FpTrunc, ty, wide);
            }
        };
        self.cast(op, ty, value)
    }

    /// C makes an `int` of each comparison, and a condition makes a `bool` of that again.
    fn is_nonzero(&mut self, value: Value) -> Value {
        match self.b.operands_of(value, Opcode::ZExt) {
            Some([narrow, ..]) if self.b.ty(narrow).element() == Type::I1 => narrow,
            _ => self.compare_with(IntCond::Ne, value, 0),
        }
    }

    /// Converts a pointer or a member pointer between a class and its direct base with this index.
    pub fn convert_class_pointer(
        &mut self,
        operand: ExprId,
        (derived, base): (ClassId, u32),
        is_to_base: bool,
        expr: Expr,
    ) -> Result<Value> {
        let Expr { kind, ty: from, .. } = self.program()[operand];
        let value = self.value(operand)?;
        self.locate(expr.loc);
        let is_virtual = self.program()[derived].bases[base as usize].is_virtual;
        let offset = self.base_offset(derived, base);
        let to = self.type_of(expr.ty);
        if offset == 0 && !is_virtual {
            return Ok(self.cast_space(to, value));
        }
        let is_object = matches!(kind, ExprKind::This | ExprKind::AddressOf(_));
        let is_not_null = if is_object { self.b.bool(true) } else { self.is_not_null(value, from) };
        let null = self.zero(expr.ty);
        let moved = match self.program().pointee(from) {
            None => self.moved_member_pointer(value, if is_to_base { -offset } else { offset }),
            Some(target) if is_virtual => {
                let object = self.address_at(value, pointee_align(self.program(), target));
                return self.either(is_not_null, |this, holds| {
                    if !holds {
                        return Ok(null);
                    }
                    let place = this.base_place(object.into(), derived, base)?;
                    let address = this.address_of(place)?;
                    Ok(this.pointer_as(to, address))
                });
            }
            Some(_) => {
                let moved = self.b.pointer_add_imm(value, if is_to_base { offset } else { -offset });
                self.cast_space(to, moved)
            }
        };
        Ok(self.select(is_not_null, moved, null))
    }

    fn moved_member_pointer(&mut self, pointer: Value, bytes: i64) -> Value {
        let bytes = self.b.int(Type::I64, bytes as u64);
        if self.b.ty(pointer) != METHOD_POINTER {
            return self.integer_op(Opcode::Add, Flags::empty(), pointer, bytes);
        }
        let mut lanes = self.lanes(pointer);
        lanes[1] = self.integer_op(Opcode::Add, Flags::empty(), lanes[1], bytes);
        self.b.vector(&lanes)
    }
}
