//! The floating-point environment, and registers by their names.

use wavesmith_ir::{Intrinsic, Opcode, Type, Value};
use wavesmith_ir_build::expand::{environment, wave};
use wavesmith_support::Result;

use super::builtin::State;
use crate::lower::Lower;

impl Lower {
    /// `name` is the register's, where the state is one.
    pub(super) fn get_state(&mut self, state: State, ty: Type, name: &[u8]) -> Result<Value> {
        Ok(match (state, ty) {
            (State::Rounding, Type::I32) => environment::get_rounding(&mut self.builder),
            (State::Mode, Type::I32) => environment::get_mode(&mut self.builder),
            (State::Environment, Type::I64) => environment::get_environment(&mut self.builder),
            (State::Register, Type::I32 | Type::I64) => self.read_register(name, ty)?,
            _ => return Err(self.misused()),
        })
    }

    fn read_register(&mut self, name: &[u8], ty: Type) -> Result<Value> {
        let shift = match (name, ty) {
            (b"exec", Type::I64) | (b"exec_lo", Type::I32) => 0,
            (b"exec_hi", Type::I32) => 32,
            _ => return Err(self.error("only `exec` and its halves can be read by name")),
        };
        let lanes = wave::active_lanes(&mut self.builder);
        let lanes = self.builder.op_imm(Opcode::LShr, lanes, shift);
        Ok(self.builder.resize(ty, lanes, false))
    }

    pub(super) fn set_state(&mut self, state: State, value: Value, name: &[u8]) -> Result<()> {
        match (state, self.builder.ty(value)) {
            (State::Rounding, Type::I32) => environment::set_rounding(&mut self.builder, value),
            (State::Mode, Type::I32) => environment::set_mode(&mut self.builder, value),
            (State::Environment, Type::I64) => environment::set_environment(&mut self.builder, value),
            (State::Register, ty) => {
                // The compiler decides which lanes run and where private memory lies.
                self.require_support(name == b"m0" && ty == Type::I32, "only `m0` can be written by name")?;
                self.builder.intrinsic(Intrinsic::WRITE_M0, Type::VOID, &[value]);
            }
            _ => return Err(self.misused()),
        }
        Ok(())
    }

    pub(super) fn reset_state(&mut self, state: State) {
        let attributes = &self.module.functions[self.function].attributes;
        match state {
            State::Environment => environment::reset_environment(&mut self.builder, attributes),
            _ => environment::reset_mode(&mut self.builder, attributes),
        }
    }
}
