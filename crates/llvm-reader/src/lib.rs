//! Internal to wavesmith, with no stable interface: readers of LLVM text and bitcode.
//!
//! `text` and `bitcode` parse, and hand each construct to `lower`, which checks it and builds its `ir` through
//! `ir-build`. No tree of LLVM's instructions is made on the way.
//!
//! # Invariants
//!
//! - Any input gives a module or an error with its location. Nesting, and what a few words may expand to, are bounded.
//! - Every operand's type is checked, so later passes trust it. Dominance is left to the middle end.
//! - Both forms of a module give the same code, on any number of threads.
//! - Instructions are not folded here, since the first pass does that.

mod bitcode;
mod lower;
mod position;
mod text;
mod triple;

use wavesmith_ir::{Function, Linkage, Module};
use wavesmith_support::{Loc, Result};

pub use bitcode::is_bitcode;
pub use position::SourcePosition;

/// Reads modules of LLVM 14 to 24 into unoptimised `ir`. Reusing one saves its allocations.
#[derive(Default)]
pub struct Reader {
    lower: lower::Lower,
    tables: text::Tables,
    is_parallel: bool,
    reads_debug_locations: bool,
}

impl Reader {
    /// Says whether later modules are for a triple with no operating system, where the sizes of the
    /// dispatch precede a kernel's arguments.
    pub fn set_bare_triple(&mut self, is_bare: bool) {
        self.lower.has_sizes_before_arguments = is_bare;
    }

    /// Lets the bodies in a large text be read on several threads.
    pub fn set_parallel(&mut self, is_parallel: bool) {
        self.is_parallel = is_parallel;
    }

    /// Makes later modules keep each instruction's `!dbg` in [`Module::locations`]. That takes time, and it
    /// keeps the bodies of a text on one thread.
    pub fn set_debug_locations(&mut self, are_read: bool) {
        self.reads_debug_locations = are_read;
    }

    /// Reads text or bitcode. `base` is the location of the first of `bytes`.
    pub fn read(&mut self, bytes: &[u8], base: Loc) -> Result<Module> {
        self.read_wanted(bytes, base, &|_, linkage| matches!(linkage, Linkage::External | Linkage::Weak))
    }

    /// Takes a module that is no longer needed, so that later ones can use its memory.
    pub fn recycle(&mut self, module: Module) {
        const MAX_SPARE_BODIES: usize = 16;
        let spare = &mut self.lower.spare_bodies;
        let bodies = module.functions.into_iter().filter(Function::is_defined).map(|function| function.body);
        spare.extend(bodies.take(MAX_SPARE_BODIES - spare.len()));
    }

    /// Like [`Reader::read`], but only what the `wanted` names reach is sure to be defined.
    pub fn read_library(&mut self, bytes: &[u8], base: Loc, wanted: &dyn Fn(&str) -> bool) -> Result<Module> {
        self.read_wanted(bytes, base, &|name, linkage| linkage != Linkage::Internal && wanted(name))
    }

    fn read_wanted(&mut self, bytes: &[u8], base: Loc, wanted: bitcode::Wanted) -> Result<Module> {
        self.lower.reset();
        self.lower.debug_locations = self.reads_debug_locations.then(Default::default);
        let is_parallel = self.is_parallel && !self.reads_debug_locations;
        if is_bitcode(bytes) {
            bitcode::read(bytes, base, &mut self.lower, wanted)?;
        } else if memchr::memchr(b'\n', bytes).is_none() && bytes.contains(&b'\r') {
            // LLVM ends a comment at a lone carriage return too. Every offset stays as it is.
            let text: Vec<u8> = bytes.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect();
            text::read(&text, base, &mut self.lower, &mut self.tables, is_parallel)?;
        } else {
            text::read(bytes, base, &mut self.lower, &mut self.tables, is_parallel)?;
        }
        if let Some(debug_locations) = self.lower.debug_locations.take() {
            debug_locations.stamp(&mut self.lower.module);
        }
        Ok(std::mem::take(&mut self.lower.module))
    }

    /// The triple that a module names, if it has one and is whole enough to tell.
    pub fn triple(bytes: &[u8]) -> Option<String> {
        if is_bitcode(bytes) { bitcode::triple(bytes) } else { text::triple(bytes) }
    }

    /// Where the instruction at `offset` came from. This reads the input again, so it is for errors.
    pub fn source_position(bytes: &[u8], offset: usize) -> Option<SourcePosition> {
        if is_bitcode(bytes) {
            bitcode::source_position(bytes, offset)
        } else {
            text::source_position(bytes, offset)
        }
    }
}

/// Whether reading the module's debug locations could find any. Text that has none is quicker to read without them.
pub fn may_have_locations(module: &[u8]) -> bool {
    // A search for one rare byte is several times as fast as one for the word.
    let is_location = |at: usize| module[..at].ends_with(b"!DI") && module[at..].starts_with(b"Location(");
    is_bitcode(module) || memchr::memchr_iter(b'L', module).any(is_location)
}
