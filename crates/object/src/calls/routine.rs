//! Divides the code of a merged object into routines: its kernels, its functions, and any code between them.

use std::collections::BTreeMap;

use super::record::Record;
use crate::{
    Binding, KernelDescriptor, Object, Relocation, SectionId, SectionKind, Symbol, SymbolId, SymbolKind,
};

/// Where an object's sections start in the merged one, as [`Object::merge`] gives them.
pub type Places = Vec<(SectionId, u64)>;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub struct Place {
    pub section: SectionId,
    pub offset: u64,
}

impl Place {
    pub fn of(symbol: &Symbol) -> Self {
        Self { section: symbol.section, offset: symbol.offset }
    }

    pub fn plus(self, bytes: i64) -> Self {
        Self { offset: self.offset.wrapping_add_signed(bytes), ..self }
    }
}

pub struct Routine {
    pub name: String,
    /// The index of the object that it came from.
    pub object: usize,
    pub start: Place,
    pub end: u64,
    /// Its symbol gives no size, so it may run on into the next routine.
    pub is_open_ended: bool,
    pub is_kernel: bool,
    pub record: Record,
    /// Another compiler made it, and kernels of its object have LDS variables, which it may name too.
    pub may_have_unrecorded_lds: bool,
    /// In order of their offsets.
    pub relocations: Vec<Relocation>,
}

pub struct Routines {
    /// In order of their places. They do not overlap.
    pub all: Vec<Routine>,
    /// Each kernel's descriptor and routine.
    pub kernels: Vec<(SymbolId, usize)>,
}

impl Routines {
    pub fn new(merged: &Object, objects: &[&Object], places: &[Places]) -> Self {
        let mut all = Vec::new();
        for (index, (object, places)) in objects.iter().zip(places).enumerate() {
            all.extend(divide(object, index, places));
        }
        all.sort_by_key(|routine| routine.start);
        let mut routines = Self { all, kernels: Vec::new() };
        for (index, section) in merged.sections.iter().enumerate() {
            for relocation in &section.relocations {
                let place = Place { section: SectionId::new(index), offset: relocation.offset };
                if let Some(owner) = routines.at(place) {
                    routines.all[owner].relocations.push(*relocation);
                }
            }
        }
        for routine in &mut routines.all {
            routine.relocations.sort_by_key(|relocation| relocation.offset);
        }
        for (descriptor, entry) in kernel_entries(merged) {
            routines.kernels.extend(routines.at(entry).map(|kernel| (descriptor, kernel)));
        }
        routines
    }

    /// The routine that holds `place`.
    pub fn at(&self, place: Place) -> Option<usize> {
        let index = self.all.partition_point(|routine| routine.start <= place).checked_sub(1)?;
        let routine = &self.all[index];
        (routine.start.section == place.section && place.offset < routine.end).then_some(index)
    }
}

/// Each kernel's descriptor, and where its code starts.
fn kernel_entries(object: &Object) -> Vec<(SymbolId, Place)> {
    const ENTRY: i64 = KernelDescriptor::ENTRY_OFFSET as i64;
    let mut targets = BTreeMap::new();
    for (index, section) in
        object.sections.iter().enumerate().filter(|(_, it)| it.kind != SectionKind::Unloaded)
    {
        for relocation in &section.relocations {
            let place = Place { section: SectionId::new(index), offset: relocation.offset };
            targets.insert(place, Place::of(&object[relocation.symbol]).plus(relocation.addend));
        }
    }
    let entry = |(index, symbol): (usize, &Symbol)| {
        symbol.name.strip_suffix(".kd")?;
        let bytes = object.sections.get(symbol.section.index())?.bytes.get(symbol.offset as usize..)?;
        bytes.first_chunk::<{ KernelDescriptor::SIZE }>()?;
        Some((SymbolId::new(index), targets.get(&Place::of(symbol).plus(ENTRY))?.plus(-ENTRY)))
    };
    object.symbols.iter().enumerate().filter_map(entry).collect()
}

/// The sizes that clang's `-fstack-size-section` records: an address, and then a number in LEB128.
fn stack_sizes(object: &Object) -> BTreeMap<Place, u32> {
    let mut sizes = BTreeMap::new();
    for section in object.sections.iter().filter(|section| section.name == ".stack_sizes") {
        for relocation in &section.relocations {
            let digits =
                section.bytes.get(relocation.offset as usize + size_of::<u64>()..).unwrap_or_default();
            let Some(last) = digits.iter().take(4).position(|digit| digit & 0x80 == 0) else { continue };
            let size = digits[..=last].iter().rfold(0, |high, digit| high << 7 | u32::from(digit & 0x7f));
            sizes.insert(Place::of(&object[relocation.symbol]).plus(relocation.addend), size);
        }
    }
    sizes
}

/// The routines of one object, at their places in the merged one.
fn divide(object: &Object, object_index: usize, places: &Places) -> Vec<Routine> {
    let is_code = |place: &Place| {
        let section = object.sections.get(place.section.index());
        section.is_some_and(|section| section.kind == SectionKind::Code && place.offset < section.size())
    };
    let mut entries = Vec::from_iter(kernel_entries(object).into_iter().map(|(_, entry)| entry));
    entries.sort_unstable();
    let sections =
        (0..object.sections.len()).map(|index| Place { section: SectionId::new(index), offset: 0 });
    let mut starts: BTreeMap<Place, Option<&Symbol>> =
        sections.chain(entries.iter().copied()).map(|place| (place, None)).collect();
    for symbol in &object.symbols {
        if symbol.kind == SymbolKind::Function || symbol.binding != Binding::Local {
            starts.entry(Place::of(symbol)).or_default().get_or_insert(symbol);
        }
    }
    // Code after a function's end can be reached through a local label.
    for symbol in object.symbols.iter().filter(|symbol| symbol.kind == SymbolKind::Function) {
        starts.entry(Place::of(symbol).plus(symbol.size as i64)).or_default();
    }
    let starts = Vec::from_iter(starts.into_iter().filter(|(place, _)| is_code(place)));

    let records = Record::read_all(object);
    let stack_sizes = stack_sizes(object);
    let has_records = object.symbols.iter().any(Record::has_symbol);
    let kernels_have_lds = object.kernels().any(|(_, _, descriptor)| descriptor.group_segment_size > 0);
    let routine = |(index, &(start, symbol)): (usize, &(Place, Option<&Symbol>))| {
        let section = &object[start.section];
        let next = starts.get(index + 1).map(|next| next.0).filter(|next| next.section == start.section);
        let end = next.map_or(section.size(), |next| next.offset);
        let mut record = symbol.and_then(|symbol| records.get(&*symbol.name)).copied().unwrap_or_default();
        record.frame_size = stack_sizes.get(&start).copied().or(record.frame_size);
        let (merged_section, shift) = places[start.section.index()];
        Routine {
            name: symbol
                .map_or_else(|| format!("{}+{:#x}", section.name, start.offset), |it| it.name.clone()),
            object: object_index,
            start: Place { section: merged_section, offset: shift + start.offset },
            end: shift + end,
            is_open_ended: symbol.is_none_or(|symbol| symbol.size != end - start.offset),
            is_kernel: entries.binary_search(&start).is_ok(),
            record,
            may_have_unrecorded_lds: kernels_have_lds && !has_records,
            relocations: Vec::new(),
        }
    };
    starts.iter().enumerate().map(routine).collect()
}
