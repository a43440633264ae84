//! The interned spellings of words and literals.

use std::borrow::Cow;
use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;
use wavesmith_support::{Diagnostic, id};

use crate::keywords::{Language, keyword};
use crate::token::{Kind, Name, Token};

id! {
    /// A macro of the preprocessor.
    pub(crate) struct MacroId = "macro"
}

impl MacroId {
    /// Nobody has asked yet whether the name is a predefined macro.
    pub(crate) const UNASKED: Self = Self(u32::MAX - 1);
}

/// Nearly all spellings fit in this many bytes, and are hashed and compared without a loop.
pub(crate) const HEAD_BYTES: usize = size_of::<u128>();

/// All that the lexer asks of a word, so that it costs one cache miss at most.
pub(crate) struct Entry {
    /// The first bytes, padded with zeros.
    head: u128,
    start: u32,
    len: u32,
    pub(crate) macro_id: MacroId,
    keyword: Kind,
    languages: Language,
}

impl Entry {
    #[inline]
    pub(crate) fn kind(&self, language: Language) -> Kind {
        match self.keyword {
            Kind::PrivateAccess if language == Language::OPENCL => Kind::Private,
            keyword if self.languages.intersects(language) => keyword,
            _ => Kind::Identifier,
        }
    }
}

pub struct Names {
    text: Vec<u8>,
    entries: Vec<Entry>,
    /// Open addressing; its size is a power of two.
    slots: Vec<Name>,
    /// How many slots are taken.
    interned: usize,
}

impl Default for Names {
    fn default() -> Self {
        Self {
            text: Vec::with_capacity(1 << 12),
            entries: Vec::with_capacity(1 << 9),
            slots: vec![Name::NONE; 1 << 11],
            interned: 0,
        }
    }
}

#[inline]
fn hash(head: u128, text: &[u8]) -> usize {
    const SEEDS: [u64; 2] = [0x243f_6a88_85a3_08d3, 0x9e37_79b9_7f4a_7c15];
    if text.len() > HEAD_BYTES {
        return FxBuildHasher.hash_one(text) as usize;
    }
    let product = u128::from(head as u64 ^ SEEDS[0]) * u128::from((head >> 64) as u64 ^ SEEDS[1]);
    (product >> 32 ^ product >> 64) as usize
}

impl Names {
    #[inline]
    pub fn intern(&mut self, text: &[u8]) -> Name {
        let mut head = [0; HEAD_BYTES];
        let len = text.len().min(HEAD_BYTES);
        head[..len].copy_from_slice(&text[..len]);
        self.intern_with_head(u128::from_le_bytes(head), text)
    }

    /// Interns the first `len` bytes of `text`. What follows them only makes this faster.
    #[inline(always)]
    pub(crate) fn intern_start(&mut self, text: &[u8], len: usize) -> Name {
        let Some(&chunk) = text.first_chunk() else { return self.intern(&text[..len]) };
        let unused_bits = 8 * (HEAD_BYTES - len.clamp(1, HEAD_BYTES));
        self.intern_with_head(u128::from_le_bytes(chunk) & u128::MAX >> unused_bits, &text[..len])
    }

    #[inline(always)]
    fn intern_with_head(&mut self, head: u128, text: &[u8]) -> Name {
        let mask = self.slots.len() - 1;
        let mut slot = hash(head, text) & mask;
        loop {
            let name = self.slots[slot];
            let Some(entry) = self.entries.get(name.index()) else { return self.insert(slot, head, text) };
            if entry.head == head
                && entry.len as usize == text.len()
                && (text.len() <= HEAD_BYTES || self.bytes(name) == text)
            {
                return name;
            }
            slot = (slot + 1) & mask;
        }
    }

    #[inline(never)]
    fn insert(&mut self, slot: usize, head: u128, text: &[u8]) -> Name {
        let name = Name::new(self.entries.len());
        let (keyword, languages) = keyword(text);
        self.entries.push(Entry {
            head,
            start: self.text.len() as u32,
            len: text.len() as u32,
            macro_id: MacroId::UNASKED,
            keyword,
            languages,
        });
        self.text.extend_from_slice(text);
        self.slots[slot] = name;
        self.interned += 1;
        if self.interned * 2 > self.slots.len() {
            self.grow();
        }
        name
    }

    /// Keeps a spelling under a name that no other has, even an equal one.
    #[inline]
    pub(crate) fn add_unique(&mut self, text: &[u8]) -> Name {
        self.entries.push(Entry {
            head: 0,
            start: self.text.len() as u32,
            len: text.len() as u32,
            macro_id: MacroId::NONE,
            keyword: Kind::Number,
            languages: Language::empty(),
        });
        self.text.extend_from_slice(text);
        Name::new(self.entries.len() - 1)
    }

    fn grow(&mut self) {
        let larger = vec![Name::NONE; self.slots.len() * 4];
        let old = std::mem::replace(&mut self.slots, larger);
        let mask = self.slots.len() - 1;
        for name in old.into_iter().filter(|name| name.is_some()) {
            let mut slot = hash(self.entry(name).head, self.bytes(name)) & mask;
            while self.slots[slot].is_some() {
                slot = (slot + 1) & mask;
            }
            self.slots[slot] = name;
        }
    }

    #[inline]
    pub(crate) fn entry(&self, name: Name) -> &Entry {
        &self.entries[name.index()]
    }

    pub(crate) fn set_macro(&mut self, name: Name, id: MacroId) {
        self.entries[name.index()].macro_id = id;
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
        if token.name.is_some() && !token.kind.opens() { self.bytes(token.name) } else { text.as_bytes() }
    }

    /// An error that says what should have stood in the place of `token`.
    #[cold]
    pub fn expected(&self, what: &str, token: &Token) -> Box<Diagnostic> {
        token.error(match (token.kind, self.spelling(token)) {
            (Kind::End, _) => format!("expected {what} before the end"),
            (_, text) => format!("expected {what}, found `{}`", String::from_utf8_lossy(text)),
        })
    }
}
