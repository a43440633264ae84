//! wavesmith for C: the functions of `include/wavesmith.h`, and those by which tinygrad and Triton
//! reach their compilers. The Rust items are internal, with no stable interface.

#![allow(clippy::missing_safety_doc, reason = "the C header states what each pointer must be")]

mod api;
mod comgr;
mod foreign;
mod request;
mod triton;

pub use request::{Request, survive};
