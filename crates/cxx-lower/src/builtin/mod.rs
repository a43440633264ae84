//! Calls of builtins.

mod amdgcn;
mod atomic;
mod generic;
mod numbers;
mod printf;
