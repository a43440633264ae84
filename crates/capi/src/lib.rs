//! wavesmith for C: the functions of `include/wavesmith.h`, and those by which tinygrad, Triton and the
//! clients of hiprtc reach their compilers. The Rust items are internal, with no stable interface.

#![allow(clippy::missing_safety_doc, reason = "the C header states what each pointer must be")]

mod api;
mod comgr;
mod foreign;
mod hiprtc;
mod request;
mod triton;

pub use request::{Request, survive};

/// The version, and a digest of the sources. Caches of compiled code put this in their keys, so that a mended
/// compiler never gets an older one's output.
pub const BUILD: &str = env!("WAVESMITH_BUILD_NAME");
