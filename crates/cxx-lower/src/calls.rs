//! Evaluates the operands of calls, and emits those calls that are not inlined.

use wavesmith_cxx_abi::Form;
use wavesmith_cxx_ast::{Callee, ClassFlags, Expr, ExprId, ExprKind, FunctionFlags, List, Ty, TypeKind};
use wavesmith_ir::{AccessFlags, Flags, Inst, IntCond, Opcode, Type, Value};
use wavesmith_support::Result;

use crate::convention::{Convention, Passing};
use crate::emit::Values;
use crate::pieces::Piece;
use crate::place::{Address, Arguments, Destination, Operand, Role, Variant, Wanted};
use crate::state::{Lowering, Routine};
use crate::types::{FLAT, PRIVATE, TABLE, class_of_member, pointee_align};

/// The alignment of each further argument of a variadic function.
pub const VARIADIC_ALIGN: u32 = 4;

impl Lowering<'_> {
    pub fn call(&mut self, expr: Expr, wanted: Wanted) -> Result<Operand> {
        let ExprKind::Call { callee, object, arguments: list, is_right_to_left } = expr.kind else {
            unreachable!("it is a call")
        };
        let mut arguments = Arguments::new(None);
        if object.is_some() && !is_right_to_left {
            arguments.this = Some(self.address(object)?);
        }
        let (ty, pointer) = match callee {
            Callee::Direct(function) | Callee::Virtual(function) | Callee::Deleting(function) => {
                (self.program()[function].ty, Value::NONE)
            }
            Callee::Pointer(pointer) | Callee::MemberPointer(pointer) => {
                match self.program()[self.program()[pointer].ty] {
                    TypeKind::Pointer(ty) | TypeKind::MemberPointer { member: ty, .. } => {
                        (ty, self.value(pointer)?)
                    }
                    _ => unreachable!("only a pointer is called"),
                }
            }
        };
        self.evaluate_arguments(&mut arguments, list, ty, is_right_to_left)?;
        if object.is_some() && is_right_to_left {
            arguments.this = Some(self.address(object)?);
        }
        self.locate(expr.loc);
        match callee {
            Callee::Direct(function) => self.call_function(function.into(), arguments, wanted),
            Callee::Virtual(function) => self.call_virtual(function.into(), arguments, wanted),
            Callee::Deleting(function) => {
                self.call_virtual(Variant { function, form: Form::Deleting }, arguments, wanted)
            }
            Callee::Pointer(_) => self.call_pointer(pointer, ty, arguments, wanted),
            Callee::MemberPointer(_) => self.call_member_pointer(pointer, ty, arguments, wanted),
        }
    }

    fn argument(&mut self, id: ExprId) -> Result<Operand> {
        let expr = self.program()[id];
        Ok(match expr {
            _ if expr.is_glvalue() => Operand::Place(self.place(id)?),
            _ if self.program().is_aggregate(expr.ty) => Operand::Place(self.temporary(id)?.into()),
            _ => Operand::Value(self.value(id)?),
        })
    }

    /// `ty` is the function's type.
    pub fn evaluate_arguments(
        &mut self,
        arguments: &mut Arguments,
        list: List<ExprId>,
        ty: Ty,
        is_right_to_left: bool,
    ) -> Result<()> {
        arguments.fixed.resize(list.len(), Operand::Nothing);
        for step in 0..list.len() {
            let index = if is_right_to_left { list.len() - 1 - step } else { step };
            arguments.fixed[index] = self.argument(self.program()[list][index])?;
        }
        let signature = self.program().signature(ty).expect("only a function is called");
        if signature.is_variadic {
            let count = signature.parameters.len();
            let types: Vec<Ty> =
                self.program()[list][count..].iter().map(|&id| self.program()[id].ty).collect();
            arguments.further = self.pack_further(&arguments.fixed[count..], &types)?;
            arguments.fixed.truncate(count);
        }
        Ok(())
    }

    /// Stores a variadic function's further arguments side by side, and gives their address.
    fn pack_further(&mut self, operands: &[Operand], types: &[Ty]) -> Result<Value> {
        let sizes: Vec<u64> = types.iter().map(|&ty| self.program().size_of(ty)).collect();
        let padded = |size: &u64| size.next_multiple_of(VARIADIC_ALIGN.into());
        let start = self.slot(sizes.iter().map(padded).fold(0, u64::saturating_add), VARIADIC_ALIGN)?;
        let mut next = start;
        for ((&operand, &ty), size) in operands.iter().zip(types).zip(sizes) {
            match operand {
                Operand::Place(object) => self.copy(next, object, ty, size, AccessFlags::empty())?,
                _ => self.store_to(next, operand.value(), AccessFlags::empty()),
            }
            next = next.plus(padded(&size) as i64);
        }
        Ok(self.pointer_as(FLAT, start))
    }

    fn call_virtual(&mut self, variant: Variant, arguments: Arguments, wanted: Wanted) -> Result<Operand> {
        let program = self.program();
        let function = &program[variant.function];
        let ty = function.ty;
        let is_final = function.flags.contains(FunctionFlags::FINAL)
            || program[class_of_member(program, variant.function)].flags.contains(ClassFlags::FINAL);
        if is_final || !function.flags.contains(FunctionFlags::VIRTUAL) {
            return self.call_function(variant, arguments, wanted);
        }
        let pointer =
            self.virtual_function(arguments.this.expect("a virtual function has an object"), variant);
        self.call_pointer(pointer, ty, arguments, wanted)
    }

    fn call_member_pointer(
        &mut self,
        pointer: Value,
        ty: Ty,
        mut arguments: Arguments,
        wanted: Wanted,
    ) -> Result<Operand> {
        let function = self.lane(pointer, 0);
        let adjustment = self.lane(pointer, 1);
        let object =
            self.indexed(arguments.this.expect("a member function has an object"), adjustment, true, 1);
        arguments.this = Some(object);
        let is_virtual = match self.b.operands_of(function, Opcode::Bitcast) {
            Some([address, ..]) if self.b.body[address].op == Opcode::FunctionAddr => {
                return self.call_pointer(address, ty, arguments, wanted);
            }
            _ => {
                let lowest = self.integer_op_imm(Opcode::And, function, 1);
                self.compare_with(IntCond::Ne, lowest, 0)
            }
        };
        let address = self.either(is_virtual, |this, holds| {
            if !holds {
                return Ok(this.bitcast(FLAT, function));
            }
            let table = this.table_of(Address { align: 8, ..object });
            let entry = this.indexed(table.plus(-1), function, true, 1);
            Ok(this.table_entry(FLAT, Address { align: table.align, ..entry }))
        })?;
        self.call_pointer(address, ty, arguments, wanted)
    }

    fn call_pointer(
        &mut self,
        pointer: Value,
        ty: Ty,
        arguments: Arguments,
        wanted: Wanted,
    ) -> Result<Operand> {
        let known = &self.b.body[pointer];
        if known.op == Opcode::FunctionAddr
            && let Some(&Routine::Plain(variant)) = self.symbols.sources.get(&known.function())
            && self.program()[variant.function].ty.plain() == ty.plain()
        {
            return self.call_function(variant, arguments, wanted);
        }
        let convention = self.convention(ty, arguments.this.is_some(), false);
        self.emit_call(
            Inst::new(Opcode::CallIndirect, Type::VOID, &[]),
            Some(pointer),
            &convention,
            ty,
            arguments,
            wanted,
        )
    }

    pub fn call_function(
        &mut self,
        variant: Variant,
        mut arguments: Arguments,
        wanted: Wanted,
    ) -> Result<Operand> {
        if let Some(result) = self.call_labelled(variant.function, &arguments)? {
            return Ok(result);
        }
        let function = &self.program()[variant.function];
        if !function.flags.contains(FunctionFlags::HAS_THIS) {
            arguments.this = None;
        }
        let ty = function.ty;
        let never_returns = function.flags.contains(FunctionFlags::NO_RETURN);
        let result = if self.should_inline(variant.function)? {
            self.inline(variant, arguments, wanted)?
        } else {
            let callee = self.routine(Routine::Plain(variant))?;
            let convention = self.convention_of(variant);
            self.emit_call(
                Inst::new(Opcode::Call, Type::VOID, &[]).with(callee),
                None,
                &convention,
                ty,
                arguments,
                wanted,
            )?
        };
        if never_returns {
            self.end_path();
        }
        Ok(result)
    }

    /// Says that control does not get here.
    pub fn end_path(&mut self) {
        self.b.unreachable();
        self.ensure_block();
    }

    /// Reads the registers that pass a class. Where the last reaches past its end, that is filled with zeros.
    pub fn load_passed(&mut self, object: Address, pieces: &[Piece], ty: Ty) -> Values {
        let size = self.program().size_of(ty);
        let load = |piece: &Piece| {
            let held =
                if piece.end() > size { Type::int(8 * (size - piece.offset) as u32) } else { piece.ty };
            let value = self.load_from(held, object.plus(piece.offset as i64), AccessFlags::empty());
            self.resize(piece.ty, value, false)
        };
        pieces.iter().map(load).collect()
    }

    /// The reverse, which writes no more than `bytes`.
    pub fn store_passed(&mut self, object: Address, pieces: &[Piece], values: &[Value], bytes: u64) {
        for (piece, &value) in pieces.iter().zip(values).filter(|(piece, _)| piece.offset < bytes) {
            let held =
                if piece.end() > bytes { Type::int(8 * (bytes - piece.offset) as u32) } else { piece.ty };
            let value = self.resize(held, value, false);
            self.store_to(object.plus(piece.offset as i64), value, AccessFlags::empty());
        }
    }

    /// Appends the values that pass an argument or a result.
    pub fn pass(&mut self, operand: Operand, passing: &Passing, ty: Ty, values: &mut Values) -> Result<()> {
        let Operand::Place(place) = operand else {
            values.extend(Some(operand.value()).filter(|value| value.is_some()));
            return Ok(());
        };
        let address = self.address_of(place)?;
        match passing {
            Passing::Ignored => {}
            Passing::Direct(param) => values.push(self.pointer_as(param.ty, address)),
            Passing::Pieces(pieces) => values.extend(self.load_passed(address, pieces, ty)),
            Passing::Borrowed => values.push(self.pointer_as(PRIVATE, address)),
            Passing::InPlace(pointer) => values.push(self.pointer_as(*pointer, address)),
        }
        Ok(())
    }

    /// The value itself, or what it points to if the type is a reference.
    pub fn operand_of(&self, value: Value, ty: Ty) -> Operand {
        match self.program().referent(ty) {
            Some(target) => {
                Operand::Place(self.address_at(value, pointee_align(self.program(), target)).into())
            }
            None if value.is_none() => Operand::Nothing,
            None => Operand::Value(value),
        }
    }

    /// Where the callee builds a result that goes to `to`. That is elsewhere if it cannot be given that address.
    fn result_address(&mut self, to: Destination, pointer: Type, ty: Ty) -> Result<Option<Address>> {
        let class = self.program().class_of(ty).expect("only a class is returned in memory");
        let may_be_copied = self.program()[class].flags.contains(ClassFlags::TRIVIAL_FOR_CALLS);
        let is_suited = self.b.ty(to.address.base) == pointer && matches!(to.role, Role::Complete);
        if may_be_copied && !is_suited { self.slot_for(ty).map(Some) } else { Ok(None) }
    }

    fn emit_call(
        &mut self,
        call: Inst,
        pointer: Option<Value>,
        convention: &Convention,
        ty: Ty,
        arguments: Arguments,
        wanted: Wanted,
    ) -> Result<Operand> {
        let signature = self.program().signature(ty).expect("only a function is called").clone();
        let mut operands: Values = pointer.into_iter().collect();
        let mut staging = None;
        if let (Passing::InPlace(pointer), Wanted::Object(to)) = (&convention.result, wanted) {
            staging = self.result_address(to, *pointer, signature.result)?;
            operands.push(self.pointer_as(*pointer, staging.unwrap_or(to.address)));
        }
        operands.extend(arguments.this.map(|this| self.pointer_as(FLAT, this)));
        if convention.has_vtt {
            operands.push(if arguments.vtt.is_some() { arguments.vtt } else { self.b.undef(TABLE) });
        }
        for ((&operand, passing), &ty) in
            arguments.fixed.iter().zip(&convention.parameters).zip(signature.parameters.iter())
        {
            self.pass(operand, passing, ty, &mut operands)?;
        }
        operands.extend(convention.is_variadic.then_some(arguments.further));
        let results: Values =
            self.b.call(call.with_flags(Flags::CONVERGENT), &operands, &convention.results()).collect();
        let Wanted::Object(to) = wanted else {
            return Ok(self.operand_of(results.first().copied().unwrap_or_default(), signature.result));
        };
        let bytes = self.own_bytes(signature.result, to.role);
        if let Passing::Pieces(pieces) = &convention.result {
            self.store_passed(to.address, pieces, &results, bytes);
        } else if let Some(staging) = staging {
            self.copy(to.address, staging.into(), signature.result, bytes, AccessFlags::empty())?;
        }
        Ok(Operand::Nothing)
    }
}
