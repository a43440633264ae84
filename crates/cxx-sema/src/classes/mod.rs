//! Classes: their definitions, their special members, and the bodies that the compiler writes for them.

mod comparison;
mod constructor;
mod definition;
mod finish;
mod member;
mod special;
mod specifier;
mod synthesis;

pub use constructor::Initialisers;
