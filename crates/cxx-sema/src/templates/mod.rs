//! Templates: declarations, arguments, deduction and instantiation.

mod arguments;
mod constraint;
mod declare;
mod deduce;
mod explicit;
mod function;
mod guide;
mod instance;
mod order;
mod out_of_line;
mod pack;
mod partial;
mod placeholder;
mod term;
pub use order::Purpose;
