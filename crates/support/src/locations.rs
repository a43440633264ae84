//! Interned debug locations: the file, line, column and inlined-at chain of each instruction.
//!
//! Every instruction of both IRs has one [`Loc`]. It is either a plain offset into the input, which is all
//! that a diagnostic needs, or an entry of its module's [`Locations`], which holds such an offset together
//! with a [`Position`] in the source program. Passes copy a `Loc` and never look inside it, so the table
//! costs nothing unless a front end is asked to fill it.

use std::hash::Hash;

use rustc_hash::FxHashMap;

use crate::diagnostic::{Diagnostic, Loc};
use crate::id;
use crate::sources::Sources;

id! {
    pub struct ScopeId = "scope"
}
id! {
    /// Equal positions have equal ids, so a line table starts a new row where the id changes.
    pub struct PositionId = "position"
}

/// The source function that some code was written in, and the file that holds that code.
#[derive(Clone, PartialEq, Eq, Hash, Debug)]
pub struct SourceScope {
    pub file: String,
    pub function: String,
}

/// A place in the source program. Lines and columns count from 1, and 0 means unknown.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Position {
    pub scope: ScopeId,
    pub line: u32,
    pub column: u32,
    /// The call that this code was inlined into, or [`PositionId::NONE`].
    pub inlined_at: PositionId,
}

/// What a [`Loc`] in the table stands for.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
struct Entry {
    offset: Loc,
    position: PositionId,
}

/// Numbers distinct items in the order in which they are first seen.
#[derive(Clone, Debug)]
struct Interner<T> {
    items: Vec<T>,
    numbers: FxHashMap<T, u32>,
}

impl<T> Default for Interner<T> {
    fn default() -> Self {
        Self { items: Vec::new(), numbers: FxHashMap::default() }
    }
}

impl<T: Clone + Eq + Hash> Interner<T> {
    fn intern(&mut self, item: T) -> u32 {
        *self.numbers.entry(item).or_insert_with_key(|item| {
            self.items.push(item.clone());
            self.items.len() as u32 - 1
        })
    }
}

/// The debug locations of one module.
#[derive(Clone, Debug, Default)]
pub struct Locations {
    scopes: Interner<SourceScope>,
    /// A position comes after the one that it is inlined at, so chains have no cycles.
    positions: Interner<Position>,
    entries: Interner<Entry>,
}

impl Locations {
    /// No offset into the input is this large.
    const FIRST_ENTRY: u32 = Sources::LIMIT;

    /// Whether every [`Loc`] of the module is a plain offset.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.items.is_empty()
    }

    pub fn intern_scope(&mut self, scope: SourceScope) -> ScopeId {
        ScopeId(self.scopes.intern(scope))
    }

    pub fn intern_position(&mut self, position: Position) -> PositionId {
        PositionId(self.positions.intern(position))
    }

    /// The location that has the input offset of `loc`, and this position.
    pub fn with_position(&mut self, loc: Loc, position: PositionId) -> Loc {
        let offset = self.offset(loc);
        if position.is_none() {
            return offset;
        }
        Loc(Self::FIRST_ENTRY + self.entries.intern(Entry { offset, position }))
    }

    fn entry(&self, loc: Loc) -> Option<&Entry> {
        self.entries.items.get(loc.0.checked_sub(Self::FIRST_ENTRY)? as usize)
    }

    /// Whether `loc` is a plain offset or one of this table's entries.
    pub fn knows(&self, loc: Loc) -> bool {
        loc.0 < Self::FIRST_ENTRY || self.entry(loc).is_some()
    }

    /// Where `loc` lies in the input.
    pub fn offset(&self, loc: Loc) -> Loc {
        self.entry(loc).map_or(loc, |entry| entry.offset)
    }

    /// [`PositionId::NONE`] for a plain offset.
    pub fn position(&self, loc: Loc) -> PositionId {
        self.entry(loc).map_or(PositionId::NONE, |entry| entry.position)
    }

    pub fn scope(&self, id: ScopeId) -> &SourceScope {
        &self.scopes.items[id.index()]
    }

    /// The position of `loc`, and then that of each call that it was inlined into, innermost first.
    pub fn chain(&self, loc: Loc) -> impl Iterator<Item = Position> {
        let get = |id: PositionId| self.positions.items.get(id.index()).copied();
        std::iter::successors(get(self.position(loc)), move |inner| get(inner.inlined_at))
    }

    /// Turns the locations in a diagnostic into plain offsets, so that it can outlive the module.
    #[cold]
    pub fn point_at_input(&self, mut diagnostic: Box<Diagnostic>) -> Box<Diagnostic> {
        diagnostic.loc = self.offset(diagnostic.loc);
        for (loc, _) in &mut diagnostic.notes {
            *loc = self.offset(*loc);
        }
        diagnostic
    }

    /// Adds all of another module's locations, and returns the translation of that module's `Loc`s.
    pub fn import(&mut self, other: &Self) -> impl Fn(Loc) -> Loc + use<> {
        let scopes: Vec<ScopeId> =
            other.scopes.items.iter().map(|scope| self.intern_scope(scope.clone())).collect();
        let mut positions: Vec<PositionId> = Vec::new();
        for &position in &other.positions.items {
            let scope = scopes[position.scope.index()];
            let inlined_at = positions.get(position.inlined_at.index()).copied().unwrap_or_default();
            positions.push(self.intern_position(Position { scope, inlined_at, ..position }));
        }
        let translate = |entry: &Entry| self.with_position(entry.offset, positions[entry.position.index()]);
        let entries: Vec<Loc> = other.entries.items.iter().map(translate).collect();
        move |loc| match loc.0.checked_sub(Self::FIRST_ENTRY) {
            Some(index) => entries.get(index as usize).copied().unwrap_or(loc),
            None => loc,
        }
    }
}

/// Gives the instructions of an inlined body their new locations, whose chains end at the call.
pub struct InlinedCall<'a> {
    locations: &'a mut Locations,
    call: PositionId,
    /// The new id of each of the callee's positions, so that a chain is walked only once.
    moved: FxHashMap<PositionId, PositionId>,
}

impl<'a> InlinedCall<'a> {
    pub fn new(locations: &'a mut Locations, call: Loc) -> Self {
        let call = locations.position(call);
        Self { locations, call, moved: FxHashMap::default() }
    }

    /// The offset stays the callee's. Code without a position of its own counts as part of the call.
    pub fn relocate(&mut self, loc: Loc) -> Loc {
        let mut pending = Vec::new();
        let mut id = self.locations.position(loc);
        while id.is_some() && !self.moved.contains_key(&id) {
            pending.push(id);
            id = self.locations.positions.items[id.index()].inlined_at;
        }
        let mut outer = self.moved.get(&id).copied().unwrap_or(self.call);
        for id in pending.into_iter().rev() {
            let position = self.locations.positions.items[id.index()];
            outer = self.locations.intern_position(Position { inlined_at: outer, ..position });
            self.moved.insert(id, outer);
        }
        self.locations.with_position(loc, outer)
    }
}
