//! Internal to wavesmith, with no stable interface: readers of LLVM text and bitcode.

mod lower;
mod text;

use wavesmith_ir::Module;
use wavesmith_support::{Loc, Result};

/// Reads modules of LLVM 14 to 24 into unoptimised `ir`. Reusing one saves its allocations.
#[derive(Default)]
pub struct Reader {
    lower: lower::Lower,
    tables: text::Tables,
}

/// A place in the program that a module was compiled from, according to its debug information.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourcePosition {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

impl Reader {
    /// `base` is the location of the first of `bytes`.
    pub fn read(&mut self, bytes: &[u8], base: Loc) -> Result<Module> {
        self.lower.reset();
        text::read(bytes, base, &mut self.lower, &mut self.tables)?;
        Ok(std::mem::take(&mut self.lower.module))
    }

    /// Where the instruction at `offset` came from. This reads the input again, so it is for errors.
    pub fn source_position(bytes: &[u8], offset: usize) -> Option<SourcePosition> {
        text::source_position(bytes, offset)
    }
}
