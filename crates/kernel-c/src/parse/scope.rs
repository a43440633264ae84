//! What each name means at the current point.

use wavesmith_ir::{FunctionId, GlobalId, Value};
use wavesmith_support::Result;

use super::{At, Parser};
use crate::token::{Marks, Name, Token};
use crate::types::{Scalar, Ty};

#[derive(Clone, Copy)]
pub enum Storage {
    /// Its address, in the current function.
    Local(Value),
    Global(GlobalId),
}

#[derive(Clone, Copy)]
pub struct Variable {
    pub ty: Ty,
    pub storage: Storage,
    pub align: u32,
    /// The value of a `const` scalar with a constant initialiser.
    pub known: Option<u64>,
}

#[derive(Clone, Copy)]
pub enum Binding {
    Variable(Variable),
    Function(FunctionId),
    Type(Ty),
    Constant(Scalar, u64),
    /// The text of an expression of the library.
    Expression(&'static str),
}

/// Tags have a name space of their own.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Key {
    Ordinary(Name),
    Tag(Name),
}

impl Key {
    fn index(self) -> usize {
        match self {
            Self::Ordinary(name) => 2 * name.index(),
            Self::Tag(name) => 2 * name.index() + 1,
        }
    }
}

struct Entry {
    key: Key,
    binding: Binding,
    at: At,
    /// The entry that this one hides, plus one.
    hidden: u32,
}

#[derive(Default)]
pub struct Scopes {
    entries: Vec<Entry>,
    /// Each key's innermost entry, plus one.
    innermost: Vec<u32>,
    /// The first entry of the innermost scope.
    current: usize,
    /// Entries before this one cannot be seen.
    horizon: usize,
}

/// What [`Scopes::leave`] needs.
pub struct Outer(usize, usize);

impl Scopes {
    pub fn enter(&mut self) -> Outer {
        Outer(std::mem::replace(&mut self.current, self.entries.len()), self.horizon)
    }

    /// Enters a scope from which no outer name is seen.
    pub fn enter_apart(&mut self) -> Outer {
        let outer = self.enter();
        self.horizon = self.current;
        outer
    }

    pub fn leave(&mut self, outer: Outer) {
        for entry in self.entries.drain(self.current..).rev() {
            self.innermost[entry.key.index()] = entry.hidden;
        }
        Outer(self.current, self.horizon) = outer;
    }

    #[inline]
    fn entry(&self, key: Key, first: usize) -> Option<&Entry> {
        let index = (*self.innermost.get(key.index())? as usize).checked_sub(1)?;
        self.entries.get(index).filter(|_| index >= first)
    }

    #[inline]
    pub fn find(&self, key: Key) -> Option<Binding> {
        self.entry(key, self.horizon).map(|entry| entry.binding)
    }

    /// The binding in the innermost scope, and where it was declared.
    pub fn find_here(&self, key: Key) -> Option<(Binding, At)> {
        self.entry(key, self.current).map(|entry| (entry.binding, entry.at))
    }

    pub fn bind(&mut self, key: Key, binding: Binding, at: At) {
        if key.index() >= self.innermost.len() {
            self.innermost.resize(key.index() + 256, 0);
        }
        let hidden = std::mem::replace(&mut self.innermost[key.index()], self.entries.len() as u32 + 1);
        self.entries.push(Entry { key, binding, at, hidden });
    }

    pub fn visible_names(&self) -> impl Iterator<Item = Name> {
        self.entries[self.horizon..]
            .iter()
            .filter_map(|entry| if let Key::Ordinary(name) = entry.key { Some(name) } else { None })
    }
}

impl Parser<'_> {
    pub(super) fn scoped<T>(&mut self, parse: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.scopes.enter();
        let result = parse(self);
        self.scopes.leave(outer);
        result
    }

    /// What the identifier at `at` means, in the program or else in the library.
    #[inline]
    pub(super) fn lookup(&mut self, at: At) -> Option<Binding> {
        let Token { name, marks, .. } = self.tokens[at as usize];
        let own = self.scopes.find(Key::Ordinary(name)).filter(|_| !marks.contains(Marks::STANDARD));
        own.or_else(|| self.library_binding(name, at))
    }

    /// Binds the identifier at `at`, which must be new in its scope.
    pub(super) fn declare(&mut self, at: At, binding: Binding) -> Result<()> {
        if let Some((_, earlier)) = self.scopes.find_here(Key::Ordinary(self.tokens[at as usize].name)) {
            return Err(self.conflict(at, earlier, "is declared twice"));
        }
        self.rebind(at, binding);
        Ok(())
    }

    pub(super) fn rebind(&mut self, at: At, binding: Binding) {
        self.scopes.bind(Key::Ordinary(self.tokens[at as usize].name), binding, at);
    }

    #[cold]
    pub(super) fn conflict(&self, at: At, earlier: At, problem: &str) -> Box<wavesmith_support::Diagnostic> {
        self.error(at, format!("`{}` {problem}", self.spelling(at)))
            .note(self.tokens[earlier as usize].loc, "it was declared here")
    }
}
