//! Sends each builtin to its lowering, and lowers those for memory, hints and control.

use wavesmith_cxx_ast::{BuiltinId, Expr, ExprId, List, Ty};
use wavesmith_cxx_builtin::{Builtin, FencedMemory, Setting, describe, known_value, name_of};
use wavesmith_ir::{AccessFlags, Flags, Inst, IntCond, Intrinsic, Opcode, StackSlot, Type, Value};
use wavesmith_support::Result;

use crate::calls::VARIADIC_ALIGN;
use crate::emit::Values;
use crate::memory::volatility;
use crate::place::Address;
use crate::state::Lowering;
use crate::types::{FLAT, PRIVATE};

const ALLOCA_ALIGN: u64 = 8;
const MAX_LOCK_FREE_BYTES: u64 = 8;

impl Lowering<'_> {
    pub fn builtin(&mut self, id: BuiltinId, list: List<ExprId>, expr: Expr) -> Result<Value> {
        use Builtin::*;
        let arguments: smallvec::SmallVec<[ExprId; 8]> = self.program()[list].into();
        let builtin = describe(id);
        self.locate(expr.loc);
        if matches!(builtin, Query(_) | Amdgcn(_))
            && let Some(bits) =
                known_value(id, &arguments, self.program(), self.settings.target, self.settings.flags)
        {
            return Ok(self.integer(bits, expr.ty));
        }
        // These do not take the values of all their arguments.
        match builtin {
            Assume => {
                if self.may_speculate(&arguments) {
                    let condition = self.value(arguments[0])?;
                    self.b.intrinsic(wavesmith_ir::Intrinsic::ASSUME, wavesmith_ir::Type::VOID, &[condition]);
                }
                return Ok(Value::NONE);
            }
            IsConstantEvaluated => return Ok(self.b.bool(false)),
            ObjectSize => {
                let kind = self.value(arguments[1])?;
                let wants_least = self.b.constant(kind).is_some_and(|kind| kind & 2 != 0);
                return Ok(self.integer(if wants_least { 0 } else { u64::MAX }, expr.ty));
            }
            ConstantP => {
                let is_constant = self.may_speculate(&arguments)
                    && !self.program().is_aggregate(self.program()[arguments[0]].ty);
                let value = if is_constant { Some(self.value(arguments[0])?) } else { None };
                return Ok(self.b.i32(value.is_some_and(|value| self.b.constant(value).is_some()).into()));
            }
            MemCpy | MemMove | MemSet => return self.block_builtin(builtin, &arguments, expr),
            VaStart | VaEnd | VaCopy | VaNext => return self.variable_arguments(builtin, &arguments, expr),
            Printf => return self.printf(&arguments, expr),
            _ => {}
        }
        let operands = arguments.iter().map(|&argument| self.value(argument)).collect::<Result<Values>>()?;
        let types: smallvec::SmallVec<[Ty; 8]> =
            arguments.iter().map(|&argument| self.program()[argument].ty).collect();
        self.locate(expr.loc);
        match builtin {
            Atomic(family, action) => self.atomic(family, action, &operands, &types),
            Amdgcn(info) => self.amdgcn(info, &operands, expr.ty),
            AssertFail => self.assertion_failure(&operands).map(|()| Value::NONE),
            Query(_) => {
                let name = self.required_string(operands[0], || name_of(id))?;
                let is_target =
                    self.settings.target.is_some_and(|target| target.processor().name.as_bytes() == name);
                Ok(self.b.bool(builtin == Query(Setting::ProcessorIs) && is_target))
            }
            _ => self.control_builtin(builtin, &operands, &types, expr.ty),
        }
    }

    fn control_builtin(
        &mut self,
        builtin: Builtin,
        operands: &[Value],
        types: &[Ty],
        result: Ty,
    ) -> Result<Value> {
        use Builtin::*;
        let ty = self.type_of(result);
        match builtin {
            Expect => return Ok(operands[0]),
            AssumeAligned => return Ok(self.cast_space(ty, operands[0])),
            Prefetch => {}
            Unreachable => self.end_path(),
            Trap => self.trap(),
            DebugTrap => _ = self.b.intrinsic(Intrinsic::DEBUGTRAP, Type::VOID, &[]),
            ReadCycleCounter => return Ok(self.b.intrinsic(Intrinsic::READCYCLECOUNTER, ty, &[])),
            ReadSteadyCounter => return Ok(self.b.intrinsic(Intrinsic::READSTEADYCOUNTER, ty, &[])),
            AmdilBarrier(memory) => {
                let barrier = match memory {
                    FencedMemory::All => Intrinsic::AMDIL_BARRIER,
                    FencedMemory::Global => Intrinsic::AMDIL_BARRIER_GLOBAL,
                    FencedMemory::Local => Intrinsic::AMDIL_BARRIER_LOCAL,
                    FencedMemory::Region => Intrinsic::AMDIL_BARRIER_REGION,
                };
                self.b.intrinsic(barrier, Type::VOID, &[]);
            }
            NontemporalLoad => {
                let (address, target) = self.target_of(operands[0], types[0]);
                return Ok(self.load_from(ty, address, volatility(target) | AccessFlags::NONTEMPORAL));
            }
            NontemporalStore => {
                let (address, target) = self.target_of(operands[1], types[1]);
                self.store_to(address, operands[0], volatility(target) | AccessFlags::NONTEMPORAL);
            }
            Alloca | AllocaAligned => {
                let asked =
                    operands.get(1).and_then(|&bits| self.b.constant(bits)).map_or(0, |bits| bits / 8);
                let slot = StackSlot { bytes: 0, align_log2: asked.clamp(ALLOCA_ALIGN, 1 << 15).ilog2() };
                let bytes = self.resize(Type::I32, operands[0], false);
                let pointer = self.b.emit(Inst::new(Opcode::DynAlloca, PRIVATE, &[bytes]).with(slot));
                return Ok(self.cast_space(ty, pointer));
            }
            IsLockFree => {
                let below = self.integer_op_imm(Opcode::Sub, operands[0], 1);
                let shared = self.integer_op(Opcode::And, Flags::empty(), operands[0], below);
                let both = self.integer_op(Opcode::Or, Flags::empty(), shared, below);
                let is_small = self.compare_with(IntCond::Ult, both, MAX_LOCK_FREE_BYTES as i64);
                let is_power_of_two = self.compare_with(IntCond::Eq, shared, 0);
                return Ok(self.integer_op(Opcode::And, Flags::empty(), is_small, is_power_of_two));
            }
            _ => return self.number_builtin(builtin, operands, types, ty),
        }
        Ok(Value::NONE)
    }

    pub fn trap(&mut self) {
        self.b.intrinsic(Intrinsic::TRAP, Type::VOID, &[]);
        self.end_path();
    }

    /// What a pointer of type `ty` points to, and its type.
    pub fn target_of(&self, pointer: Value, ty: Ty) -> (Address, Ty) {
        let target = self.program().pointee(ty).expect("the prototype asks for a pointer");
        (self.address_at(pointer, self.program().align_of(target)), target)
    }

    /// The characters before the first zero, if the pointer is known to point to constant ones.
    pub fn known_string(&self, pointer: Value) -> Option<Vec<u8>> {
        let mut address = self.address_at(pointer, 1);
        if let Some((base, offset, _)) = self.b.with_constant(address.base, Opcode::PtrAdd) {
            address = self.address_at(base, 1).plus(offset as i64);
        }
        Some(self.constant_bytes(address)?.iter().copied().take_while(|&byte| byte != 0).collect())
    }

    pub fn required_string(&self, pointer: Value, builtin: impl FnOnce() -> String) -> Result<Vec<u8>> {
        self.known_string(pointer)
            .ok_or_else(|| self.error(format!("`{}` needs a string literal", builtin())))
    }

    /// What a pointer points to, with the type that it had before any cast to `void *`.
    fn block_operand(&mut self, mut pointer: ExprId) -> Result<(Address, Ty)> {
        use wavesmith_cxx_ast::{Cast, ExprKind};
        let program = self.program();
        while let ExprKind::Cast(Cast::Pointer, operand) = program[pointer].kind
            && program.pointee(program[pointer].ty).is_some_and(Ty::is_void)
            && program.pointee(program[operand].ty).is_some()
        {
            pointer = operand;
        }
        let target = program.pointee(program[pointer].ty).unwrap_or(Ty::VOID);
        Ok((self.pointee(pointer)?, target))
    }

    fn block_builtin(&mut self, builtin: Builtin, arguments: &[ExprId], expr: Expr) -> Result<Value> {
        let (to, to_type) = self.block_operand(arguments[0])?;
        if builtin == Builtin::MemSet {
            let byte = self.value(arguments[1])?;
            let bytes = self.value(arguments[2])?;
            self.locate(expr.loc);
            let byte = self.resize(Type::I8, byte, false);
            self.fill_bytes(to, byte, bytes);
            return Ok(self.pointer_as(self.type_of(expr.ty), to));
        }
        let (from, _) = self.block_operand(arguments[1])?;
        let bytes = self.value(arguments[2])?;
        self.locate(expr.loc);
        let has_size = self.program().is_aggregate(to_type) || self.type_of(to_type) != Type::VOID;
        match self.b.constant(bytes) {
            Some(bytes)
                if builtin == Builtin::MemCpy && has_size && bytes == self.program().size_of(to_type) =>
            {
                self.copy(to, from.into(), to_type, bytes, AccessFlags::empty())?;
            }
            Some(bytes) if builtin == Builtin::MemCpy => {
                self.copy_bytes(to, from, bytes, AccessFlags::empty())
            }
            _ => {
                let op = if builtin == Builtin::MemCpy { Opcode::MemCpy } else { Opcode::MemMove };
                self.block_copy(op, to, from, bytes, AccessFlags::empty());
            }
        }
        Ok(self.pointer_as(self.type_of(expr.ty), to))
    }

    fn variable_arguments(&mut self, builtin: Builtin, arguments: &[ExprId], expr: Expr) -> Result<Value> {
        let list = self.place(arguments[0])?;
        let ty = self.program()[arguments[0]].ty;
        let (new, result) = match builtin {
            Builtin::VaStart if self.frame.further_arguments.is_none() => {
                return Err(self.error("`va_start` needs a function that ends in `...`"));
            }
            Builtin::VaStart => (self.frame.further_arguments, Value::NONE),
            Builtin::VaCopy => (self.value(arguments[1])?, Value::NONE),
            Builtin::VaNext => {
                let size = self.value(arguments[1])?;
                self.locate(expr.loc);
                let rounded = self.integer_op_imm(Opcode::Add, size, i64::from(VARIADIC_ALIGN) - 1);
                let step = self.integer_op_imm(Opcode::And, rounded, -i64::from(VARIADIC_ALIGN));
                let next = self.read(list, ty)?;
                let after = self.indexed(Address::new(next, VARIADIC_ALIGN), step, false, 1);
                (self.pointer_as(FLAT, after), next)
            }
            _ => return Ok(Value::NONE),
        };
        self.write(list, ty, new)?;
        Ok(result)
    }
}
