//! Internal to wavesmith, with no stable interface: the functions that the compiler itself provides, and their types.
//!
//! - `generic.txt` and `amdgcn.txt` list every name. [`named`] gives its id, and [`describe`] says what it does.
//! - A call in the tree has exactly the arguments that [`prototype`] asked for.
//! - Whether the target has a builtin is checked when a call is lowered, so a dead branch may hold any.

mod amdgcn;
mod atomic;
mod builtin;
mod known;
mod prototype;
mod table;

pub use amdgcn::{Adapter, AmdgcnAtomic, BuiltinInfo, Lowering, Shape};
pub use atomic::{Action, Family, Update};
pub use builtin::{
    BitCount, Builtin, FencedMemory, FloatClasses, FloatRelation, Operand, Operation, Setting, SpecialFloat,
    describe, name_of, named, names,
};
pub use known::{has_uniform_workgroups, is_available, known_value, string_literal};
pub use prototype::{Parameter, Prototype, prototype};
