//! Internal to wavesmith, with no stable interface: the functions that the compiler itself provides, and their types.

use smallvec::SmallVec;
use wavesmith_cxx_ast::{BuiltinId, Program, Ty};
use wavesmith_isa::Target;

#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub ty: Ty,
    /// The argument must be a constant, and reaches the tree as its value.
    pub is_constant: bool,
    /// The argument is converted as by a cast, so that a pointer of another type or address space will do.
    pub is_lenient: bool,
}

#[derive(Debug)]
pub struct Prototype {
    pub result: Ty,
    /// One for each argument.
    pub parameters: SmallVec<[Parameter; 4]>,
}

/// The builtin with this name, such as `__builtin_clz`, `__builtin_amdgcn_s_barrier` or `__hip_atomic_load`.
pub fn named(_name: &str) -> Option<BuiltinId> {
    todo!()
}

/// Whether the target has it, for `__has_builtin` and `__builtin_amdgcn_is_invocable`.
pub fn is_available(_builtin: BuiltinId, _target: Option<&Target>) -> bool {
    todo!()
}

/// The types to which a call's arguments are converted, given their own after decay, or why the call is wrong.
/// An argument may be a class that converts to the parameter's type.
pub fn prototype(
    _builtin: BuiltinId,
    _arguments: &[Ty],
    _program: &mut Program,
    _is_hip: bool,
) -> Result<Prototype, String> {
    todo!()
}
