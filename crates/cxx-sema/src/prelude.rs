//! The names that nearly every part of the analysis uses.

pub use smallvec::{SmallVec, smallvec};
pub use wavesmith_cxx_ast::*;
pub use wavesmith_cxx_lex::{At, Kind, Name, Severity};
pub use wavesmith_cxx_parse::syntax as syn;
pub use wavesmith_cxx_parse::syntax::{Definition, Keywords, Path, Word};
pub use wavesmith_support::{Diagnostic, Loc};

pub use crate::failure::{Error, Result};
pub use crate::model::attribute::{AttributeKind, Marks};
pub use crate::model::context::*;
pub use crate::model::info::*;
pub use crate::model::operand::*;
pub use crate::model::ranking::*;
pub use crate::model::scope::*;
pub use crate::sema::Sema;
