//! Internal to wavesmith, with no stable interface: the front end of HIP C++ and OpenCL C, from text to IR.
//!
//! - It only joins the `cxx-*` crates: `cxx-lex` gives tokens, `cxx-sema` reads their declarations, and `cxx-lower`
//!   asks it for each body that a kernel reaches.
//! - It keeps nothing between compilations, and builds nothing at start-up.
//! - A module may call `__ocml_*` and `__ockl_*` without defining them. [`device_library`] does that, for IR from any
//!   source.

mod built_ins;
mod compile;
mod device;

pub use compile::{Compiled, Settings, compile, preprocess};
pub use device::{device_library, is_device_function};
pub use wavesmith_cxx_builtin::BuiltinInfo;
pub use wavesmith_cxx_lex::{Dialect, Flags, LineMarkers, Report};
