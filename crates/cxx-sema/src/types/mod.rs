//! From the syntax of a type to the type, and the questions that are asked of types.

mod attributes;
mod declarator;
mod derived;
mod function;
mod queries;
mod specifier;
mod traits;
mod transform;
