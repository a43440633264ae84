//! The floating-point environment, which is fields of two hardware registers.
//!
//! A *mode* is an `i32` with the controls of floating point. An *environment* is an `i64` with the mode in
//! its low half and the exceptions that have occurred in its high half.

use wavesmith_ir::{Attributes, IntCond, Intrinsic, ModeField, Opcode, Type, Value};

use crate::{Builder, Strategy};

/// The low `bits` of a hardware register, as `s.getreg` names them.
const fn low_bits(register: u64, bits: u64) -> u64 {
    register | (bits - 1) << 11
}

const MODE_REGISTER: u64 = 1;
const TRAP_STATUS_REGISTER: u64 = 3;
const ROUNDING_FIELD: u64 = ModeField::ROUNDING.operand();
const MODE_FIELD: u64 = low_bits(MODE_REGISTER, 24);
const ENVIRONMENT_MODE_FIELD: u64 = low_bits(MODE_REGISTER, 23);
const EXCEPTIONS_FIELD: u64 = low_bits(TRAP_STATUS_REGISTER, 5);
/// The bits of the mode register that concern floating point.
const FLOAT_MODE_BITS: u64 = 0x87_f3ff;
const KEEP_F32_DENORMALS: u64 = 0x30;
const KEEP_F64_DENORMALS: u64 = 0xc0;

/// Rounding modes are numbered as `FLT_ROUNDS` numbers them, from 0 to 3. LLVM leaves a gap of this size
/// after those, and then numbers the modes in which `f32` and `f64` round differently.
const ROUNDING_GAP: u64 = 4;
const STANDARD_ROUNDINGS: u64 = 4;
/// Sixteen nibbles that map the hardware's rounding field to those numbers without the gap, and back.
const FROM_HARDWARE: u64 = 0x0c96_f385_eb24_da71;
const TO_HARDWARE: u64 = 0xb73e_62d9_1c84_a50f;

/// The rounding mode as an `i32`, numbered as C's `FLT_ROUNDS`.
pub fn get_rounding(b: &mut Builder<impl Strategy>) -> Value {
    let field = get_field(b, ROUNDING_FIELD);
    let entry = nibble(b, FROM_HARDWARE, field);
    let is_standard = b.icmp_imm(IntCond::Ult, entry, STANDARD_ROUNDINGS);
    let mixed = b.op_imm(Opcode::Add, entry, ROUNDING_GAP);
    b.select(is_standard, entry, mixed)
}

pub fn set_rounding(b: &mut Builder<impl Strategy>, rounding: Value) {
    // For a standard mode this wraps, so the minimum is the mode itself.
    let without_gap = b.op_imm(Opcode::Sub, rounding, ROUNDING_GAP);
    let index = b.op(Opcode::UMin, &[rounding, without_gap]);
    let field = nibble(b, TO_HARDWARE, index);
    set_field(b, ROUNDING_FIELD, field);
}

pub fn get_mode(b: &mut Builder<impl Strategy>) -> Value {
    let mode = get_field(b, MODE_FIELD);
    b.op_imm(Opcode::And, mode, FLOAT_MODE_BITS)
}

pub fn set_mode(b: &mut Builder<impl Strategy>, mode: Value) {
    let old = get_field(b, MODE_FIELD);
    let kept = b.op_imm(Opcode::And, old, !FLOAT_MODE_BITS);
    let given = b.op_imm(Opcode::And, mode, FLOAT_MODE_BITS);
    let new = b.op(Opcode::Or, &[kept, given]);
    set_field(b, MODE_FIELD, new);
}

/// Returns to rounding to nearest, and to the denormal modes that the function's attributes ask for.
pub fn reset_mode(b: &mut Builder<impl Strategy>, attributes: &Attributes) {
    let singles = if attributes.flush_f32_denormals { 0 } else { KEEP_F32_DENORMALS };
    let doubles = if attributes.flush_f64_denormals { 0 } else { KEEP_F64_DENORMALS };
    let mode = b.int(Type::I32, singles | doubles);
    set_field(b, ModeField::ROUNDING_AND_DENORMALS.operand(), mode);
}

pub fn get_environment(b: &mut Builder<impl Strategy>) -> Value {
    let [mode, exceptions] = [ENVIRONMENT_MODE_FIELD, EXCEPTIONS_FIELD].map(|field| {
        let half = get_field(b, field);
        b.resize(Type::I64, half, false)
    });
    let high = b.op_imm(Opcode::Shl, exceptions, 32);
    b.op(Opcode::Or, &[mode, high])
}

pub fn set_environment(b: &mut Builder<impl Strategy>, environment: Value) {
    let exceptions = b.op_imm(Opcode::LShr, environment, 32);
    set_field(b, ENVIRONMENT_MODE_FIELD, environment);
    set_field(b, EXCEPTIONS_FIELD, exceptions);
}

/// Resets the mode, and forgets the exceptions.
pub fn reset_environment(b: &mut Builder<impl Strategy>, attributes: &Attributes) {
    reset_mode(b, attributes);
    let no_exceptions = b.i32(0);
    set_field(b, EXCEPTIONS_FIELD, no_exceptions);
}

fn get_field(b: &mut Builder<impl Strategy>, field: u64) -> Value {
    let field = b.int(Type::I32, field);
    b.intrinsic(Intrinsic::S_GETREG, Type::I32, &[field])
}

fn set_field(b: &mut Builder<impl Strategy>, field: u64, bits: Value) {
    let field = b.int(Type::I32, field);
    let bits = b.resize(Type::I32, bits, false);
    b.intrinsic(Intrinsic::S_SETREG, Type::VOID, &[field, bits]);
}

fn nibble(b: &mut Builder<impl Strategy>, table: u64, index: Value) -> Value {
    let table = b.int(Type::I64, table);
    let index = b.resize(Type::I64, index, false);
    let shift = b.op_imm(Opcode::Shl, index, 2);
    let shifted = b.op(Opcode::LShr, &[table, shift]);
    let low = b.resize(Type::I32, shifted, false);
    b.op_imm(Opcode::And, low, 15)
}
