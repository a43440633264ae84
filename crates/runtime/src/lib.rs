//! Internal to wavesmith, with no stable interface: the HIP runtime of its virtual GPU.
//!
//! # Invariants
//!
//! - Each call is exported as `wavesmith_NAME`. The library also stands in for hiprtc beside ROCm's real runtime, so
//!   it must not have that runtime's names. `wavesmith exec` writes a `libamdhip64` that forwards to these.
//! - One lock guards all state, so any thread may call. The program's callbacks run without it.
//! - Work runs when it is submitted, unless its stream is being captured. So every stream is always idle.
//! - A handle is a number in a table, and none is used twice. A stale one is an error.
//!
//! `api` has the calls, which turn their arguments into `work`. `state` submits that to the emulator's device.

#![cfg(all(target_os = "linux", target_arch = "x86_64"))]
#![allow(clippy::missing_safety_doc, reason = "HIP's documentation states what each pointer must be")]
#![allow(non_snake_case, reason = "the calls have HIP's names")]

mod allocations;
mod api;
mod binary;
mod graph;
mod handles;
mod modules;
mod properties;
mod report;
mod state;
mod status;
mod streams;
mod textures;
mod work;
