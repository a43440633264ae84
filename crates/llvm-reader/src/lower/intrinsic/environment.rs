//! The floating-point environment, which is fields of two hardware registers, and `exec` by its name.

use wavesmith_ir::{IntCond, Intrinsic, Opcode, Type, Value};
use wavesmith_support::Result;

use crate::lower::{Lower, Typed};

/// The low `bits` of a hardware register, as `s.getreg` names them.
const fn low_bits(register: u64, bits: u64) -> u64 {
    register | (bits - 1) << 11
}

const MODE: u64 = 1;
const ROUNDING: u64 = low_bits(MODE, 4);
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
    /// Operations may be folded or moved as if they rounded to nearest, which is right while no code
    /// changes the mode.
    pub(crate) fn check_rounding(&self) -> Result<()> {
        self.require_support(
            !(self.rounds_dynamically && self.sets_mode),
            "`round.dynamic` is not supported in a module that may change the mode",
        )
    }

    fn get_field(&mut self, field: u64) -> Value {
        let field = self.scalar(Type::I32, field);
        self.call_target(Intrinsic::S_GETREG, &[field], Type::I32)
    }

    fn set_field(&mut self, field: u64, bits: Value) {
        let (field, bits) = (self.scalar(Type::I32, field), self.resize(bits, Type::I32, false));
        self.call_target(Intrinsic::S_SETREG, &[field, bits], Type::VOID);
    }

    pub(super) fn with_number(&mut self, op: Opcode, value: Value, number: u64) -> Value {
        let number = self.scalar(self.type_of(value), number);
        self.apply(op, value, number)
    }

    fn nibble(&mut self, table: u64, index: Value) -> Value {
        let (table, index) = (self.scalar(Type::I64, table), self.resize(index, Type::I64, false));
        let shift = self.with_number(Opcode::Shl, index, 2);
        let shifted = self.apply(Opcode::LShr, table, shift);
        let low = self.resize(shifted, Type::I32, false);
        self.with_number(Opcode::And, low, 15)
    }

    pub(super) fn get_state(&mut self, state: State, ty: Type, name: &[u8]) -> Result<Value> {
        Ok(match (state, ty) {
            (State::Rounding, Type::I32) => {
                let mode = self.get_field(ROUNDING);
                let (entry, four) = (self.nibble(TO_LLVM, mode), self.scalar(Type::I32, 4));
                let (is_from_c, beyond) =
                    (self.test(IntCond::Ult, entry, four), self.apply(Opcode::Add, entry, four));
                self.choose(is_from_c, entry, beyond)
            }
            (State::Mode, Type::I32) => {
                let mode = self.get_field(low_bits(MODE, 24));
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

    pub(super) fn set_state(&mut self, state: State, value: Value) -> Result<Typed> {
        self.sets_mode = true;
        self.check_rounding()?;
        match (state, self.type_of(value)) {
            (State::Rounding, Type::I32) => {
                let closed = self.with_number(Opcode::Sub, value, 4);
                let index = self.apply(Opcode::UMin, value, closed);
                let mode = self.nibble(FROM_LLVM, index);
                self.set_field(ROUNDING, mode);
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
}
