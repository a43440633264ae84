//! Internal to wavesmith, with no stable interface: the Itanium C++ ABI's layout, virtual tables and mangling.
//!
//! - Where the ABI leaves a choice, we make clang's for `amdgcn`, so that our objects link with its objects and a
//!   host program finds our kernels.
//! - Only [`lay_out`] changes the program. The rest are functions of complete classes and declarations, and
//!   remember nothing.
//! - There is no run-time type information, so its place in a virtual table holds null.

mod layout;
mod mangle;
mod tables;

pub use layout::{base_offset, lay_out, virtual_base_offset};
pub use mangle::{
    construction_table_name, function_name, guard_name, table_name, thunk_name, type_name, variable_name,
    vtt_name,
};
pub use tables::{
    Adjustment, ENTRY_BYTES, Entry, Form, TableGroup, Thunk, VirtualPointer, Vtt, VttEntry, overrides,
    slot_of, table_group, virtual_base_position, virtual_pointers, vtt,
};
