//! Gives every symbol a name that is unique and that the assembler can read.

use std::borrow::Cow;
use std::fmt::Write;

use rustc_hash::FxHashSet;
use wavesmith_object::{
    Binding, Object, Relocation, RelocationKind, SectionId, SectionKind, Symbol, SymbolKind,
};

use crate::operand::is_reserved_word;

pub struct Names {
    /// Empty for a symbol that is not written.
    names: Vec<String>,
    referenced: Vec<bool>,
    /// The sections that need a label at their start, for addresses that no symbol covers.
    anchored: Vec<bool>,
}

pub fn anchor(section: SectionId) -> String {
    format!(".Lsection{}", section.index())
}

pub fn quoted(name: &str) -> Cow<'_, str> {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || matches!(byte, b'_' | b'.' | b'$');
    let starts_like_number =
        name.trim_start_matches('.').starts_with(|c: char| c.is_ascii_digit() || c == '$');
    if name.bytes().all(plain) && !starts_like_number && !is_reserved_word(name) && name != "." {
        return name.into();
    }
    let mut text = String::from('"');
    for c in name.chars() {
        match c {
            '"' | '\\' => text.extend(['\\', c]),
            '\n' => text += "\\n",
            // A terminal would obey these. Octal has a fixed length, where `\x` would take the digits after it.
            _ if c.is_control() => {
                c.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| _ = write!(text, "\\{byte:03o}"));
            }
            _ => text.push(c),
        }
    }
    (text + "\"").into()
}

impl Names {
    pub fn new(object: &Object) -> Self {
        let global = object.symbols.iter().filter(|symbol| symbol.binding != Binding::Local);
        let mut taken: FxHashSet<&str> = global.map(|symbol| &*symbol.name).collect();
        let names = object.symbols.iter().enumerate().map(|(index, symbol)| match symbol.kind {
            SymbolKind::Section => anchor(symbol.section),
            _ if symbol.name.is_empty() || symbol.name == "_DYNAMIC" => String::new(),
            // Local symbols of several linked objects may share a name.
            _ if symbol.binding == Binding::Local && !taken.insert(&symbol.name) => {
                quoted(&format!("{}.{index}", symbol.name)).into()
            }
            _ => quoted(&symbol.name).into(),
        });
        let mut names = Self {
            names: names.collect(),
            referenced: vec![false; object.symbols.len()],
            anchored: object
                .sections
                .iter()
                .map(|section| object.linked && section.kind != SectionKind::Unloaded)
                .collect(),
        };
        for relocation in object.sections.iter().flat_map(|section| &section.relocations) {
            let Some(symbol) = object.symbols.get(relocation.symbol.index()) else { continue };
            names.referenced[relocation.symbol.index()] = true;
            if let Some(anchored) = names.anchored.get_mut(symbol.section.index()) {
                *anchored |= symbol.kind == SymbolKind::Section;
            }
        }
        names
    }

    pub fn of(&self, symbol: usize) -> &str {
        &self.names[symbol]
    }

    pub fn is_referenced(&self, symbol: usize) -> bool {
        self.referenced[symbol]
    }

    pub fn has_anchor(&self, section: SectionId) -> bool {
        self.anchored[section.index()]
    }

    /// The symbols to write in a section, by offset.
    pub fn defined_in<'a>(&self, object: &'a Object, section: SectionId) -> Vec<(&'a Symbol, String)> {
        let inside = |symbol: &Symbol| {
            symbol.section == section
                && symbol.kind != SymbolKind::Section
                && symbol.offset <= object[section].size()
        };
        let symbols = object
            .symbols
            .iter()
            .zip(&self.names)
            .filter(|(symbol, name)| inside(symbol) && !name.is_empty());
        let mut symbols: Vec<_> = symbols.map(|(symbol, name)| (symbol, name.clone())).collect();
        symbols.sort_by_key(|(symbol, _)| symbol.offset);
        symbols
    }

    /// An address in a linked object as its section, a name and an offset from that.
    pub fn locate(&self, object: &Object, address: u64) -> Option<(SectionId, String, i64)> {
        let holds = |slack| {
            let loaded = object
                .sections
                .iter()
                .enumerate()
                .filter(|(_, section)| section.kind != SectionKind::Unloaded);
            loaded
                .filter(|(_, s)| s.size() != 0)
                .find(|(_, s)| address.wrapping_sub(s.address) < s.size().saturating_add(slack))
        };
        let (index, section) = holds(0).or_else(|| holds(1))?;
        let id = SectionId::new(index);
        let offset = address.wrapping_sub(section.address);
        // Another linker may refuse a direct reference to a symbol that could be preempted.
        let covers = |symbol: &Symbol| {
            let preemptible = symbol.binding != Binding::Local && symbol.visibility == Default::default();
            symbol.section == id && offset.wrapping_sub(symbol.offset) < symbol.size && !preemptible
        };
        Some(
            match object
                .symbols
                .iter()
                .zip(&self.names)
                .find(|(symbol, name)| covers(symbol) && !name.is_empty())
            {
                Some((symbol, name)) => (id, name.clone(), offset.wrapping_sub(symbol.offset) as i64),
                None => (id, anchor(id), offset as i64),
            },
        )
    }

    /// The expression from which the assembler makes this relocation.
    pub fn expression(&self, object: &Object, relocation: &Relocation) -> Option<String> {
        let (name, addend) = match relocation.kind {
            RelocationKind::Relative64 => {
                self.locate(object, relocation.addend as u64).map(|(_, name, offset)| (name, offset))?
            }
            _ => (self.names.get(relocation.symbol.index())?.clone(), relocation.addend),
        };
        let specifier = match relocation.kind {
            RelocationKind::Abs32
            | RelocationKind::Abs64
            | RelocationKind::Relative64
            | RelocationKind::Rel16 => String::new(),
            RelocationKind::Rel32 => "-.".into(),
            kind => format!("@{}", kind.name()),
        };
        Some(if addend == 0 { name + &specifier } else { format!("{name}{specifier}{addend:+}") })
    }
}
