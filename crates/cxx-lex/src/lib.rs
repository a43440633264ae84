//! Internal to wavesmith, with no stable interface: the tokens and the preprocessor of HIP C++ and OpenCL C.
//!
//! - The preprocessor runs to its end before anything is parsed, and gives one list of tokens: a [`Unit`].
//! - A place in that list, an [`At`], therefore orders any two declarations.
//! - Brackets are balanced, and each opening one knows its partner, so a body is skipped in one step.
//! - Text is split into tokens only where they are needed: not in a group that `#if` leaves out, not in the body of
//!   a macro that is never used, and not in a guarded header that is included again.

mod flags;
mod keywords;
mod lexer;
pub mod literal;
mod names;
mod preprocess;
mod scan;
mod token;
mod unit;

pub use flags::{Contraction, Dialect, Flags, Report, Severity};
pub use names::Names;
pub use preprocess::{BuiltIns, Input, LineMarkers, preprocess, preprocessed_text};
pub use token::{At, Kind, Marks, Name, Token};
pub use unit::{Changes, Unit, lex_library};
