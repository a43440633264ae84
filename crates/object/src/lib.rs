//! Internal to wavesmith, with no stable interface: ELF code objects, kernel descriptors, metadata and linking.

mod bundle;
mod calls;
mod descriptor;
mod document;
mod elf;
mod link;
mod merge;
mod metadata;
mod model;
mod read;
mod relocatable;
mod yaml;

pub use bundle::{bundled_files, code_objects};
pub use calls::{Record, link};
pub use descriptor::{Field, KernelDescriptor};
pub use document::Document;
pub use metadata::{Argument, ArgumentKind, Hidden, KernelList, KernelMetadata, Metadata, Qualifiers};
pub use model::*;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    #[error("not an AMD GPU code object")]
    NotCodeObject,
    #[error("this code object is cut short: it has {0} bytes, and its header asks for {1}")]
    Truncated(usize, u64),
    #[error("damaged code object: {0}")]
    Damaged(String),
    #[error("{0}")]
    TooLarge(String),
    #[error("{0} is not supported")]
    Unsupported(String),
    #[error("undefined symbol `{0}`")]
    Undefined(String),
    #[error("`{0}` is defined twice")]
    Duplicate(String),
    #[error("cannot link an object for {0} with one for {1}")]
    Incompatible(String, String),
    #[error("cannot link the calls of `{kernel}`: {reason}")]
    Call { kernel: String, reason: String },
    #[error("a {kind} relocation cannot reach `{symbol}` in a linked code object")]
    Unreachable { kind: &'static str, symbol: String },
}
