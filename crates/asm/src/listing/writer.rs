//! What the parts of a listing share while it is written.

use wavesmith_isa::Target;
use wavesmith_object::{KernelDescriptor, Object, Relocation, SectionId};

use super::names::Names;

/// Appends a formatted line to a string, which cannot fail.
macro_rules! line {
    ($out:expr, $($format:tt)*) => { _ = writeln!($out, $($format)*) };
}
pub(super) use line;

pub(super) struct Writer<'a> {
    pub object: &'a Object,
    pub names: Names,
    pub out: String,
    /// In the order of their entries.
    pub kernels: Vec<Kernel<'a>>,
    /// At the wave size of the code that is being written.
    pub target: Target,
    /// How many branch targets have been named.
    pub labels: usize,
}

pub(super) struct Kernel<'a> {
    pub name: &'a str,
    /// The section and offset of its code, and of its descriptor.
    pub entry: (SectionId, u64),
    pub place: (SectionId, u64),
    pub descriptor: KernelDescriptor,
    /// Whether the descriptor leads to the function of its name, as `.amdhsa_kernel` makes it.
    pub is_regular: bool,
}

/// The bytes of a section from one symbol to the next.
pub(super) struct Piece<'a> {
    pub section: SectionId,
    pub start: u64,
    pub bytes: &'a [u8],
    /// Sorted, with offsets from the start of the section.
    pub relocations: &'a [Relocation],
}
