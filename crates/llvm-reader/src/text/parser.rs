//! The state of the text parser.

use std::ops::Range;

use rustc_hash::FxHashMap;
use wavesmith_ir::{Block, Symbol};
use wavesmith_support::Result;

use super::cursor::Cursor;
use super::names::Names;
use super::outline::Outline;
use crate::lower::attributes::FunctionAttributes;
use crate::lower::constant::ConstantId;
use crate::lower::intrinsic::Builtin;
use crate::lower::{Argument, Lower, MAX_DEPTH, Ty, Typed};

/// What the parser keeps between modules for its memory.
#[derive(Default)]
pub struct Tables {
    pub(super) names: Names,
    /// The members of the constants being parsed, innermost last.
    pub(super) members: Vec<ConstantId>,
    /// A buffer for the arguments of a call.
    pub(super) arguments: Vec<Argument>,
    /// The same, while none has an attribute that matters.
    pub(super) plain_arguments: Vec<Typed>,
    /// The blocks that the last phi of this function listed, each with the text that named it.
    pub(super) predecessors: Vec<(Range<usize>, Block)>,
}

/// What a name after `@` stands for.
#[derive(Clone, Copy)]
pub enum Named {
    Symbol(Symbol),
    Builtin(Builtin),
    /// Where the aliased constant stands.
    Alias(usize),
}

pub const RECENT_BUILTINS: usize = 16;

pub struct Parser<'a, 'r> {
    pub cursor: Cursor<'a>,
    pub lower: &'r mut Lower,
    pub tables: &'r mut Tables,
    pub outline: &'r Outline<'a>,
    pub symbols: FxHashMap<&'a [u8], Named>,
    /// Intrinsics that have been called lately, each with its text up to the parenthesis.
    pub recent_builtins: [Option<(&'a [u8], Builtin)>; RECENT_BUILTINS],
    /// Named types that have been read; opaque while one is being read.
    pub named_types: FxHashMap<&'a [u8], Ty>,
    /// The groups of attributes that have been read.
    pub attribute_groups: FxHashMap<u64, FunctionAttributes>,
    /// The number that the next unnamed value takes.
    pub next_number: u32,
    /// How deeply the type or constant at the cursor is nested.
    pub depth: u32,
    pub is_from_2016: bool,
}

impl<'a, 'r> Parser<'a, 'r> {
    pub fn new(
        cursor: Cursor<'a>,
        outline: &'r Outline<'a>,
        is_from_2016: bool,
        lower: &'r mut Lower,
        tables: &'r mut Tables,
    ) -> Self {
        tables.members.clear();
        Self {
            cursor,
            lower,
            tables,
            outline,
            symbols: FxHashMap::with_capacity_and_hasher(outline.entities.len() + 8, Default::default()),
            recent_builtins: [None; RECENT_BUILTINS],
            named_types: FxHashMap::default(),
            attribute_groups: FxHashMap::default(),
            next_number: 0,
            depth: 0,
            is_from_2016,
        }
    }

    /// Runs `parse` one level deeper.
    pub fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        if self.depth == MAX_DEPTH {
            return Err(self.cursor.error(format!("this is nested more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let result = parse(self);
        self.depth -= 1;
        result
    }

    /// Runs `parse` at `pos`, and comes back.
    pub fn elsewhere<T>(&mut self, pos: usize, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let back = std::mem::replace(&mut self.cursor.pos, pos);
        let result = self.nested(parse);
        self.cursor.pos = back;
        result
    }
}
