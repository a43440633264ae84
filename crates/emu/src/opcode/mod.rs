//! The emulator's own tables of what each opcode does.
//!
//! They are read once for each instruction, when it is decoded. They do not use the flags of the instruction
//! table, which the compiler relies on, so one wrong flag cannot both leave out a wait and hide that it is
//! missing. They cover the chips that the emulator runs; `semantics::coverage` finds an opcode that they lack.

pub(crate) mod alu;
pub(crate) mod atomic;
pub(crate) mod compare;
pub(crate) mod image;
pub(crate) mod kind;
pub(crate) mod memory;
