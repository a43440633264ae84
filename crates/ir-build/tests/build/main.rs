//! Tests of the builder under both strategies, and of the expansions.

mod expand;
mod folding;
mod interpret;
mod verbatim;
