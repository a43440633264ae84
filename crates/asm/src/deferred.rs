//! What has to wait for the end of the file, because it may name a later symbol.

use wavesmith_object::SectionId;
use wavesmith_support::Loc;

use crate::descriptor::Directive;
use crate::symbols::Expr;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// An address is absolute.
    Data,
    /// An address is relative to the literal.
    Literal,
    /// An address is counted in words from the end of the instruction.
    Branch,
}

#[derive(Clone, Copy)]
pub struct Fixup {
    pub section: SectionId,
    pub offset: usize,
    pub width: u8,
    pub usage: Use,
    pub expr: Expr,
    pub loc: Loc,
}

/// A descriptor whose bytes wait for the end of the file, since its values may name later symbols.
pub struct Kernel {
    pub section: SectionId,
    pub offset: usize,
    pub loc: Loc,
    pub values: Vec<(&'static Directive, Expr, Loc)>,
}
