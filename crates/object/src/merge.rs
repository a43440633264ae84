//! Combines relocatable objects into one, which [`Object::write_hsaco`] then links.
//!
//! Sections of one name are laid end to end. Symbols that are not local are matched by name: a
//! definition replaces a declaration, a strong one a weak one, and the narrower visibility wins.

use std::collections::BTreeMap;

use wavesmith_isa::{Setting, Target};
use wavesmith_support::{Budget, MAX_OBJECT_BYTES, MAX_ZERO_BYTES, object_too_large, zeros_too_large};

use crate::{
    Binding, Document, Error, Metadata, Object, Relocation, SectionId, SectionKind, Symbol, SymbolId,
    SymbolKind, Visibility,
};

impl Object {
    /// Appends `other`, and gives the new section and offset of each of its sections. After an error, `self`
    /// is of no further use.
    pub fn merge(&mut self, other: &Object) -> Result<Vec<(SectionId, u64)>, Error> {
        if self.linked || other.linked {
            return Err(Error::Unsupported("linking a code object twice".into()));
        }
        let describe = |object: &Object| format!("{} (version {})", object.target_name(), object.version);
        let has_same_abi = self.os == other.os && self.version == other.version;
        match common_target(self.target, other.target) {
            Some(target) if has_same_abi => self.target = target,
            _ => return Err(Error::Incompatible(describe(other), describe(self))),
        }

        let mut bytes = Budget::<MAX_OBJECT_BYTES>::default();
        let mut zeros = Budget::<MAX_ZERO_BYTES>::default();
        for section in self.sections.iter().chain(&other.sections) {
            if !(bytes.spend(section.bytes.len() as u64) && bytes.spend(section.align)) {
                return Err(Error::TooLarge(object_too_large()));
            } else if !zeros.spend(section.zeros) {
                return Err(Error::TooLarge(zeros_too_large()));
            }
        }
        let mut places = Vec::new();
        for section in &other.sections {
            if !section.align.is_power_of_two() {
                return Err(Error::Damaged(format!("the alignment of {} is no power of two", section.name)));
            }
            let id = self.section_named(&section.name, section.kind);
            if (self[id].kind == SectionKind::Zero) != (section.kind == SectionKind::Zero) {
                return Err(Error::Damaged(format!(
                    "{} has contents in one object and none in another",
                    section.name
                )));
            }
            let start = self[id].pad_to(section.align);
            self[id].bytes.extend_from_slice(&section.bytes);
            self[id].zeros += section.zeros;
            places.push((id, start));
        }
        let ids = self.merge_symbols(other, &places)?;
        for (section, &(id, start)) in other.sections.iter().zip(&places) {
            for relocation in &section.relocations {
                if relocation.offset >= section.bytes.len() as u64 {
                    return Err(Error::Damaged("a relocation lies outside its section".into()));
                }
                let symbol = &other[relocation.symbol];
                // A section's symbol now stands for the start of the merged section.
                let shift = match places.get(symbol.section.index()) {
                    Some(&(_, start)) if symbol.kind == SymbolKind::Section => start,
                    _ => 0,
                };
                self[id].relocations.push(Relocation {
                    offset: start + relocation.offset,
                    symbol: ids[relocation.symbol.index()],
                    addend: relocation.addend.wrapping_add_unsigned(shift),
                    ..*relocation
                });
            }
        }
        self.merge_metadata(other)?;
        Ok(places)
    }

    /// Gives the new id of each of `other`'s symbols.
    fn merge_symbols(&mut self, other: &Object, places: &[(SectionId, u64)]) -> Result<Vec<SymbolId>, Error> {
        let shared = self.symbols.iter().enumerate().filter(|(_, symbol)| symbol.binding != Binding::Local);
        let shared: BTreeMap<_, _> =
            shared.map(|(index, symbol)| (symbol.name.clone(), SymbolId::new(index))).collect();
        let mut ids = Vec::new();
        for symbol in &other.symbols {
            let (section, start) = places.get(symbol.section.index()).copied().unwrap_or((symbol.section, 0));
            let offset =
                if symbol.kind == SymbolKind::Section { 0 } else { start.wrapping_add(symbol.offset) };
            let new = Symbol { section, offset, ..symbol.clone() };
            let namesake = if symbol.binding == Binding::Local { None } else { shared.get(&symbol.name) };
            let Some(&id) = namesake else {
                ids.push(SymbolId::new(self.symbols.len()));
                self.symbols.push(new);
                continue;
            };
            let old = &mut self[id];
            let rank = |symbol: &Symbol| (symbol.section.is_some(), symbol.binding == Binding::Global);
            if rank(old) == (true, true) && rank(&new) == (true, true) {
                return Err(Error::Duplicate(new.name));
            }
            let order = [Visibility::Hidden, Visibility::Protected];
            let visibility =
                order.into_iter().find(|narrow| [old.visibility, new.visibility].contains(narrow));
            if rank(&new) > rank(old) {
                *old = new;
            }
            old.visibility = visibility.unwrap_or_default();
            ids.push(id);
        }
        Ok(ids)
    }

    /// Joins the lists of kernels and of `printf` formats. Any other entry is the first object's.
    fn merge_metadata(&mut self, other: &Object) -> Result<(), Error> {
        let Some(Document::Map(added)) = other.metadata_document()? else { return Ok(()) };
        let mut entries = match self.metadata_document()? {
            Some(Document::Map(entries)) => entries,
            _ => Vec::new(),
        };
        for (key, mut value) in added {
            if key.as_str() == Some("amdhsa.target") {
                entries.retain(|entry| entry.0 != key);
                value = Document::String(self.target_name());
            }
            let is_list = matches!(key.as_str(), Some("amdhsa.kernels" | "amdhsa.printf"));
            match entries.iter_mut().find(|entry| entry.0 == key) {
                Some((_, Document::Array(items))) if is_list => {
                    // A weak kernel is described by each object that defines it.
                    let name = |item: &Document| item.get(".symbol").unwrap_or(item).clone();
                    let known: Vec<_> = items.iter().map(name).collect();
                    items.extend(value.items().iter().filter(|item| !known.contains(&name(item))).cloned());
                }
                Some(_) => {}
                None => entries.push((key, value)),
            }
        }
        entries.sort_by(|a, b| a.0.as_str().cmp(&b.0.as_str()));
        self.metadata = Metadata::Encoded(Document::Map(entries).encode());
        Ok(())
    }
}

/// Code that runs with XNACK or SRAM error correction either way goes with code that needs one way.
fn common_target(mut first: Target, second: Target) -> Option<Target> {
    for (name, ours, theirs) in
        [("xnack", first.xnack(), second.xnack()), ("sramecc", first.sramecc(), second.sramecc())]
    {
        match (ours, theirs) {
            (Setting::Any, Setting::On | Setting::Off) => first.switch(name, theirs == Setting::On).ok()?,
            _ if ours == theirs || theirs == Setting::Any => {}
            _ => return None,
        }
    }
    (first.processor() == second.processor()).then_some(first)
}
