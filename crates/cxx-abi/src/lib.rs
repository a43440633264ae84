//! Internal to wavesmith, with no stable interface: the Itanium C++ ABI's layout, virtual tables and mangling.

use wavesmith_cxx_ast::{ClassId, Program};
use wavesmith_support::Result;

/// Gives a class whose members and flags are known its `layout`, and each field its offset.
pub fn lay_out(_program: &mut Program, _class: ClassId) -> Result<()> {
    todo!()
}
