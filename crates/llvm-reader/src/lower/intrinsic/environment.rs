//! The floating-point environment, which is fields of two hardware registers, and registers by their names.

use wavesmith_ir::{IntCond, Intrinsic, ModeField, Opcode, Type, Value};
use wavesmith_support::Result;

use crate::lower::{Lower, Typed};

/// The low `bits` of a hardware register, as `s.getreg` names them.
const fn low_bits(register: u64, bits: u64) -> u64 {
    register | (bits - 1) << 11
}

const MODE: u64 = 1;
const ROUNDING: u64 = ModeField::ROUNDING.operand();
const FLOAT_MODE_FIELD: u64 = low_bits(MODE, 24);
/// The halves of an environment: the mode, and the exceptions that have occurred.
const ENVIRONMENT: [u64; 2] = [low_bits(MODE, 23), low_bits(3, 5)];
/// The bits of the mode that concern floating point.
const FLOAT_MODE: u64 = 0x87_f3ff;
/// Sixteen nibbles that map the hardware's rounding to LLVM's numbers, and back. LLVM's numbers leave a
/// gap of four after the four modes of C; the tables do not.
const TO_LLVM: u64 = 0x0c96_f385_eb24_da71;
const FROM_LLVM: u64 = 0xb73e_62d9_1c84_a50f;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum State {
    Rounding,
    Mode,
    Environment,
    Register,
}

impl Lower {
    fn get_field(&mut self, field: u64) -> Value {
        let field = self.scalar(Type::I32, field);
        self.call_target(Intrinsic::S_GETREG, &[field], Type::I32)
    }

    fn set_field(&mut self, field: u64, bits: Value) {
        let field = self.scalar(Type::I32, field);
        let bits = self.resize(bits, Type::I32, false);
        self.call_target(Intrinsic::S_SETREG, &[field, bits], Type::VOID);
    }

    pub(super) fn with_number(&mut self, op: Opcode, value: Value, number: u64) -> Value {
        let number = self.scalar(self.type_of(value), number);
        self.apply(op, value, number)
    }

    fn nibble(&mut self, table: u64, index: Value) -> Value {
        let table = self.scalar(Type::I64, table);
        let index = self.resize(index, Type::I64, false);
        let shift = self.with_number(Opcode::Shl, index, 2);
        let shifted = self.apply(Opcode::LShr, table, shift);
        let low = self.resize(shifted, Type::I32, false);
        self.with_number(Opcode::And, low, 15)
    }

    pub(super) fn get_state(&mut self, state: State, ty: Type, name: &[u8]) -> Result<Value> {
        Ok(match (state, ty) {
            (State::Rounding, Type::I32) => {
                let mode = self.get_field(ROUNDING);
                let entry = self.nibble(TO_LLVM, mode);
                let four = self.scalar(Type::I32, 4);
                let is_from_c = self.test(IntCond::Ult, entry, four);
                let beyond = self.apply(Opcode::Add, entry, four);
                self.choose(is_from_c, entry, beyond)
            }
            (State::Mode, Type::I32) => {
                let mode = self.get_field(FLOAT_MODE_FIELD);
                self.with_number(Opcode::And, mode, FLOAT_MODE)
            }
            (State::Environment, Type::I64) => {
                let [low, high] = ENVIRONMENT.map(|field| {
                    let half = self.get_field(field);
                    self.resize(half, ty, false)
                });
                let high = self.with_number(Opcode::Shl, high, 32);
                self.apply(Opcode::Or, low, high)
            }
            (State::Register, Type::I32 | Type::I64) => {
                let shift = match (name, ty) {
                    (b"exec", Type::I64) | (b"exec_lo", Type::I32) => 0,
                    (b"exec_hi", Type::I32) => 32,
                    _ => return Err(self.error("only `exec` and its halves can be read by name")),
                };
                let yes = self.scalar(Type::I1, 1);
                let lanes = self.call_target(Intrinsic::BALLOT, &[yes], Type::I64);
                let lanes = self.with_number(Opcode::LShr, lanes, shift);
                self.resize(lanes, ty, false)
            }
            _ => return Err(self.misused()),
        })
    }

    pub(super) fn set_state(&mut self, state: State, value: Value, name: &[u8]) -> Result<Typed> {
        match (state, self.type_of(value)) {
            (State::Rounding, Type::I32) => {
                let closed = self.with_number(Opcode::Sub, value, 4);
                let index = self.apply(Opcode::UMin, value, closed);
                let mode = self.nibble(FROM_LLVM, index);
                self.set_field(ROUNDING, mode);
            }
            (State::Mode, Type::I32) => {
                let old = self.get_field(FLOAT_MODE_FIELD);
                let kept = self.with_number(Opcode::And, old, u64::from(u32::MAX) ^ FLOAT_MODE);
                let given = self.with_number(Opcode::And, value, FLOAT_MODE);
                let new = self.apply(Opcode::Or, kept, given);
                self.set_field(FLOAT_MODE_FIELD, new);
            }
            (State::Register, ty) => {
                // The compiler decides which lanes run and where private memory lies.
                self.require_support((name, ty) == (b"m0", Type::I32), "only `m0` can be written by name")?;
                self.call_target(Intrinsic::WRITE_M0, &[value], Type::VOID);
            }
            (State::Environment, Type::I64) => {
                let high = self.with_number(Opcode::LShr, value, 32);
                self.set_field(ENVIRONMENT[0], value);
                self.set_field(ENVIRONMENT[1], high);
            }
            _ => return Err(self.misused()),
        }
        Ok(Typed::VOID)
    }

    /// Returns to rounding to nearest, and to the denormal modes that the function asks for.
    pub(super) fn reset_state(&mut self, state: State) -> Typed {
        const KEEP_F32_DENORMALS: u64 = 0x30;
        const KEEP_F64_DENORMALS: u64 = 0xc0;
        let attributes = &self.module.functions[self.function].attributes;
        let singles = if attributes.flush_f32_denormals { 0 } else { KEEP_F32_DENORMALS };
        let doubles = if attributes.flush_f64_denormals { 0 } else { KEEP_F64_DENORMALS };
        let mode = self.scalar(Type::I32, singles | doubles);
        self.set_field(ModeField::ROUNDING_AND_DENORMALS.operand(), mode);
        if state == State::Environment {
            let no_exceptions = self.scalar(Type::I32, 0);
            self.set_field(ENVIRONMENT[1], no_exceptions);
        }
        Typed::VOID
    }
}
