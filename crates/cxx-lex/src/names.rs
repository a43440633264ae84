//! The interned spellings of words and literals.

use std::borrow::Cow;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use wavesmith_support::Diagnostic;

use crate::token::{Kind, Name, Token};

struct Entry {
    start: u32,
    len: u32,
}

pub struct Names {
    text: Vec<u8>,
    entries: Vec<Entry>,
    /// Open addressing; its size is a power of two.
    slots: Vec<Name>,
}

impl Default for Names {
    fn default() -> Self {
        Self {
            text: Vec::with_capacity(1 << 13),
            entries: Vec::with_capacity(1 << 10),
            slots: vec![Name::NONE; 1 << 11],
        }
    }
}

impl Names {
    /// The slot that holds `text`, or the free one that would.
    #[inline]
    fn slot(&self, text: &[u8]) -> usize {
        let mask = self.slots.len() - 1;
        let mut slot = FxBuildHasher.hash_one(text) as usize & mask;
        while self.slots[slot].is_some() && self.bytes(self.slots[slot]) != text {
            slot = (slot + 1) & mask;
        }
        slot
    }

    #[inline]
    pub fn intern(&mut self, text: &[u8]) -> Name {
        let slot = self.slot(text);
        if self.slots[slot].is_some() { self.slots[slot] } else { self.insert(slot, text) }
    }

    fn insert(&mut self, slot: usize, text: &[u8]) -> Name {
        let name = Name::new(self.entries.len());
        self.entries.push(Entry { start: self.text.len() as u32, len: text.len() as u32 });
        self.text.extend_from_slice(text);
        self.slots[slot] = name;
        if self.entries.len() * 2 > self.slots.len() {
            self.slots = vec![Name::NONE; self.slots.len() * 4];
            for name in (0..self.entries.len()).map(Name::new) {
                let slot = self.slot(self.bytes(name));
                self.slots[slot] = name;
            }
        }
        name
    }

    /// Empty for [`Name::NONE`].
    #[inline]
    pub fn bytes(&self, name: Name) -> &[u8] {
        self.entries
            .get(name.index())
            .map_or(&[], |entry| &self.text[entry.start as usize..][..entry.len as usize])
    }

    pub fn show(&self, name: Name) -> Cow<'_, str> {
        String::from_utf8_lossy(self.bytes(name))
    }

    /// The token as it is written.
    pub fn spelling(&self, token: &Token) -> &[u8] {
        let text = token.kind.text();
        if text.is_empty() || token.kind.is_word() { self.bytes(token.name) } else { text.as_bytes() }
    }

    /// An error that says what should have stood in the place of `token`.
    #[cold]
    pub fn expected(&self, what: &str, token: &Token) -> Box<Diagnostic> {
        token.error(match (token.kind, self.spelling(token)) {
            (Kind::End, _) => format!("expected {what} before the end"),
            (Kind::Stray, [b'"' | b'\'', ..]) => "this quote is never closed".into(),
            (_, text) => format!("expected {what}, found `{}`", String::from_utf8_lossy(text)),
        })
    }
}
