//! Lookups in the tables that the build script has made.

mod layout;

use std::ops::Range;

pub use layout::Section;
use layout::Section::*;
use layout::{Key, Slot, Span, hash};

// `STRING`, `TEXTS`, `NUMBERS`, `KEYS` and `SLOTS`.
include!(concat!(env!("OUT_DIR"), "/index.rs"));

fn range(Span(start, end): Span) -> Range<usize> {
    start as usize..end as usize
}

/// The numbers of the texts that stand under a key.
pub fn find(section: Section, namespace: &[u8], name: &[u8]) -> &'static [u32] {
    let (start, tag) = hash(section, namespace, name);
    let slots = (start..).map(|index| SLOTS[index % SLOTS.len()]).take_while(|slot| slot.tag != 0);
    let mut keys = slots.filter(|slot| slot.tag == tag).map(|slot| &KEYS[usize::from(slot.key)]);
    let bytes = |span| &STRING.as_bytes()[range(span)];
    let found = keys
        .find(|key| key.section == section && bytes(key.name) == name && bytes(key.namespace) == namespace);
    found.map_or(&[], |key| &NUMBERS[range(key.texts)])
}

pub fn text(number: u32) -> &'static str {
    &STRING[range(TEXTS[number as usize])]
}

pub fn global_names(section: Section) -> impl Iterator<Item = &'static str> {
    let keys = KEYS.iter().filter(move |key| key.section == section && range(key.namespace).is_empty());
    keys.map(|key| &STRING[range(key.name)])
}
