//! Collects texts and keys, and writes them as Rust.

use std::collections::{BTreeMap, HashMap};

use crate::layout::{Key, Section, Slot, Span, hash};

#[derive(Default)]
pub struct Tables {
    string: String,
    /// Where each distinct piece lies in the string.
    spans: HashMap<String, Span>,
    texts: Vec<Span>,
    /// The numbers of the texts, by section, namespace and name.
    keys: BTreeMap<(Section, String, String), Vec<u32>>,
}

impl Tables {
    fn intern(&mut self, piece: &str) -> Span {
        *self.spans.entry(piece.into()).or_insert_with(|| {
            let start = self.string.len() as u32;
            self.string += piece;
            Span(start, self.string.len() as u32)
        })
    }

    pub fn add_text(&mut self, text: &str) -> u32 {
        let span = self.intern(text);
        self.texts.push(span);
        self.texts.len() as u32 - 1
    }

    pub fn add_key(&mut self, section: Section, namespace: &str, name: &str, text: u32) {
        let numbers = self.keys.entry((section, namespace.into(), name.into())).or_default();
        if !numbers.contains(&text) {
            numbers.push(text);
        }
    }

    pub fn into_code(mut self) -> String {
        let mut numbers: Vec<u32> = Vec::new();
        let mut keys = Vec::new();
        let mut slots = vec![Slot { tag: 0, key: 0 }; (self.keys.len() * 3 / 2).next_power_of_two()];
        for ((section, namespace, name), texts) in std::mem::take(&mut self.keys) {
            let (start, tag) = hash(section, namespace.as_bytes(), name.as_bytes());
            let free = (start..).map(|index| index % slots.len()).find(|&index| slots[index].tag == 0);
            let key = keys.len().try_into().expect("there are fewer than 65,536 keys");
            slots[free.expect("a slot is free")] = Slot { tag, key };
            let first = numbers.len() as u32;
            numbers.extend(texts);
            let texts = Span(first, numbers.len() as u32);
            keys.push(Key { section, namespace: self.intern(&namespace), name: self.intern(&name), texts });
        }
        [
            format!("static STRING: &str = {:?};", self.string),
            format!("static TEXTS: [Span; {}] = {:?};", self.texts.len(), self.texts),
            format!("static NUMBERS: [u32; {}] = {numbers:?};", numbers.len()),
            format!("static KEYS: [Key; {}] = {keys:?};", keys.len()),
            format!("static SLOTS: [Slot; {}] = {slots:?};", slots.len()),
        ]
        .join("\n")
    }
}
