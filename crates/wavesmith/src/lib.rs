//! A fast compiler, assembler and checking emulator for AMD GPUs.
//!
//! Keep one [`Compiler`] for each thread that compiles: it holds memory that the next compilation
//! uses again.
//!
//! ```
//! use wavesmith::{Compiler, Options, Source, Target};
//!
//! let kernel = "
//!     define amdgpu_kernel void @answer(ptr addrspace(1) %out) {
//!       store i32 42, ptr addrspace(1) %out
//!       ret void
//!     }";
//! let target = Target::new("gfx1100")?;
//! let output = Compiler::new().compile(&Source::new("answer.ll", kernel), &target, &Options::new())?;
//! assert!(output.bytes().starts_with(b"\x7fELF"));
//! # Ok::<(), wavesmith::Error>(())
//! ```
//!
//! The default feature `cli` adds the `wavesmith` command. A library that only compiles can leave it out.

#![warn(missing_docs)]

// The command line is written against the public interface.
#[cfg(feature = "cli")]
extern crate self as wavesmith;

mod assembler;
mod attributes;
mod bundle;
#[cfg(feature = "cli")]
mod cli;
mod code_object;
mod compiler;
mod device;
mod error;
mod explain;
mod file_kind;
mod front_end;
mod guard;
mod hip_options;
mod image;
mod launch;
mod link;
mod number;
mod options;
mod pipeline;
#[doc(hidden)]
pub mod session;
mod settings;
mod shader;
mod signature;
mod source;
mod target;
mod trace;
mod unhonoured;

pub use assembler::{Assembler, Encodings};
pub use bundle::bundle;
#[cfg(feature = "cli")]
pub use cli::command_line;
pub use code_object::{CodeObject, Kernel, KernelArgument};
pub use compiler::{Compiler, Output};
pub use device::{Allocation, Device, Module};
pub use error::{Diagnostic, Error, ErrorKind};
pub use explain::explain;
pub use hip_options::HipOptions;
pub use image::{ImageLayout, Sampler};
pub use launch::{Launch, Report};
pub use number::NumberType;
pub use options::{Emit, Options};
pub use settings::Settings;
pub use shader::{ShaderOutput, ShaderWave};
pub use signature::{ArgumentError, Signature, Value};
pub use source::{Language, Source};
pub use target::Target;
