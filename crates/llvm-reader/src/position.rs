//! Places in the source that a module was compiled from.

/// A place in the program that a module was compiled from, according to its debug information.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourcePosition {
    pub file: String,
    pub line: u32,
    pub column: u32,
}
