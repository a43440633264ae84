//! Calls of builtins.

mod amdgcn;
mod atomic;
mod generic;
mod labelled;
mod numbers;
mod printf;
