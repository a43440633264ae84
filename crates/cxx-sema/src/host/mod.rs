//! Finds the kernels that host code instantiates.
//!
//! Host code is never compiled, and it uses libraries of which we have no declarations. So the search first works out,
//! from tokens alone, which names may lead to a kernel template. It then analyses only the code that mentions one.
//! What fails there gets an unknown type and is tolerated, unless it mentions such a name: then a kernel may be
//! missing, and that is an error.

mod names;
mod search;
mod tolerance;
