//! Internal to wavesmith, with no stable interface: ELF code objects, kernel descriptors, metadata, line tables and linking.
//!
//! An [`Object`] is the one form in memory of a relocatable file and of a linked one. Reading trusts nothing in
//! the file. Writing is deterministic.

mod bundle;
mod calls;
mod debug;
mod descriptor;
mod document;
mod elf;
mod error;
mod merge;
mod metadata;
mod model;
mod read;
mod write;
mod yaml;

pub use bundle::{archive_members, bundled_entries, bundled_files, code_objects, file_size, unpacked_bundle};
pub use calls::{Record, link};
pub use debug::{LineTable, LocatedFunction, Row, Sequence, SourcePath};
pub use descriptor::{Field, KernelDescriptor};
pub use document::Document;
pub use error::Error;
pub use metadata::{Argument, ArgumentKind, Hidden, KernelList, KernelMetadata, Metadata, Qualifiers};
pub use model::*;
