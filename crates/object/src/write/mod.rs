//! Writes an [`Object`](crate::Object) as an ELF file.
//!
//! `object`'s writer works in two phases. Everything is first reserved, which gives it an offset, and is then
//! written in the same order.

mod file;
mod linked;
mod relocatable;
mod resolve;
