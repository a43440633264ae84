//! The tables of a module that later records refer to by number.

pub mod attributes;
pub mod metadata;
pub mod types;
