//! Describes compiled functions: their lines, and the tree of the calls that were inlined into each.

use std::ops::Range;

use gimli::write::{AttributeValue, FileId, RangeList, Unit, UnitEntryId};
use rustc_hash::FxHashMap;
use wavesmith_support::{Loc, Locations, Position, PositionId, ScopeId};

use super::lines::{LineTable, Row, Sequence, SourcePath, range};
use super::sections::{address, text};
use crate::{Object, SectionId};

/// Of a longer chain of calls, the outer ones are left out. Readers recurse over the tree.
const MAX_DEPTH: usize = 200;

/// A function in `.text`.
pub struct LocatedFunction<'a> {
    pub symbol: &'a str,
    pub offsets: Range<u64>,
    /// Each offset from the function's start at which the location changes, in order.
    pub locations: &'a [(u32, Loc)],
}

/// One inlined copy of a source function.
struct Call<'a> {
    /// It is an earlier call, or none for the compiled function itself.
    caller: Option<usize>,
    callee: &'a str,
    place: Position,
    code: Vec<Range<u64>>,
}

/// The calls in one compiled function.
#[derive(Default)]
struct Tree<'a> {
    /// That of the source function.
    name: Option<&'a str>,
    calls: Vec<Call<'a>>,
    /// Each call, by its position and by its callee.
    numbers: FxHashMap<(PositionId, &'a str), usize>,
    /// The same by the callee's scope, which is quicker to look up.
    by_scope: FxHashMap<(PositionId, ScopeId), Option<usize>>,
}

impl<'a> Tree<'a> {
    /// The innermost call that holds `loc`, whose position is `position`.
    fn call_at(&mut self, locations: &'a Locations, loc: Loc, position: Position) -> Option<usize> {
        if let Some(&known) = self.by_scope.get(&(position.inlined_at, position.scope)) {
            return known;
        }
        let name_at = |position: &Position| &*locations.scope(position.scope).function;
        let chain: Vec<Position> = locations.chain(loc).take(MAX_DEPTH).collect();
        self.name = self.name.or(chain.last().map(name_at));
        let mut caller = None;
        for pair in chain.windows(2).rev() {
            let callee = name_at(&pair[0]);
            caller = Some(*self.numbers.entry((pair[0].inlined_at, callee)).or_insert_with(|| {
                self.calls.push(Call { caller, callee, place: pair[1], code: Vec::new() });
                self.calls.len() - 1
            }));
        }
        self.by_scope.insert((position.inlined_at, position.scope), caller);
        caller
    }

    /// Gives code to a call and to those around it.
    fn cover(&mut self, mut call: Option<usize>, offsets: &Range<u64>) {
        while let Some(Call { caller, code, .. }) = call.map(|index| &mut self.calls[index]) {
            match code.last_mut() {
                Some(last) if last.end == offsets.start => last.end = offsets.end,
                _ => code.push(offsets.clone()),
            }
            call = *caller;
        }
    }
}

/// What is gathered from all functions.
struct Description<'a> {
    locations: &'a Locations,
    table: LineTable,
    file_numbers: FxHashMap<&'a str, usize>,
    files_of_scopes: FxHashMap<ScopeId, usize>,
}

impl<'a> Description<'a> {
    fn file(&mut self, scope: ScopeId) -> usize {
        *self.files_of_scopes.entry(scope).or_insert_with(|| {
            let name = &*self.locations.scope(scope).file;
            *self.file_numbers.entry(name).or_insert_with(|| {
                self.table.files.push(SourcePath { directory: String::new(), name: name.into() });
                self.table.files.len() - 1
            })
        })
    }

    /// Adds the function's rows, unless none of its code has a position.
    fn add(&mut self, function: &LocatedFunction) -> Option<Tree<'a>> {
        let mut tree = Tree::default();
        let mut rows = Vec::<Row>::with_capacity(function.locations.len());
        let starts = function.locations.iter().map(|&(offset, _)| function.offsets.start + u64::from(offset));
        let ends = starts.clone().skip(1).chain([function.offsets.end]);
        for ((start, end), &(_, loc)) in
            starts.zip(ends).zip(function.locations).filter(|((start, end), _)| start < end)
        {
            let last = rows.last().map(|row| (row.file, row.line, row.column));
            let (file, line, column) = match self.locations.chain(loc).next() {
                Some(position) => {
                    let call = tree.call_at(self.locations, loc, position);
                    tree.cover(call, &(start..end));
                    (self.file(position.scope), position.line, position.column)
                }
                None => (last.map_or(0, |(file, ..)| file), 0, 0),
            };
            if last != Some((file, line, column)) {
                rows.push(Row {
                    offset: start,
                    file,
                    line,
                    column,
                    is_statement: line != 0,
                    ends_prologue: false,
                });
            }
        }
        tree.name?;
        for call in &tree.calls {
            self.file(call.place.scope);
        }
        self.table.sequences.push(Sequence {
            section: SectionId::TEXT,
            offsets: function.offsets.clone(),
            rows,
        });
        Some(tree)
    }
}

/// Writes the entries of functions and calls.
struct Entries<'a, 'b> {
    unit: &'b mut Unit,
    files: FxHashMap<ScopeId, FileId>,
    /// The entry that names each inlined function.
    origins: FxHashMap<&'a str, UnitEntryId>,
}

impl<'a> Entries<'a, '_> {
    fn with_code(&mut self, parent: UnitEntryId, tag: gimli::DwTag, code: &[Range<u64>]) -> UnitEntryId {
        let entry = self.unit.add(parent, tag);
        if let [only] = code {
            let entry = self.unit.get_mut(entry);
            entry.set(gimli::DW_AT_low_pc, AttributeValue::Address(address(SectionId::TEXT, only.start)));
            entry.set(gimli::DW_AT_high_pc, AttributeValue::Udata(only.end - only.start));
        } else {
            let ranges = self
                .unit
                .ranges
                .add(RangeList(code.iter().map(|offsets| range(SectionId::TEXT, offsets)).collect()));
            self.unit.get_mut(entry).set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        }
        entry
    }

    fn origin(&mut self, name: &'a str) -> UnitEntryId {
        *self.origins.entry(name).or_insert_with(|| {
            let id = self.unit.add(self.unit.root(), gimli::DW_TAG_subprogram);
            let entry = self.unit.get_mut(id);
            entry.set(gimli::DW_AT_name, AttributeValue::String(text(name)));
            entry.set(gimli::DW_AT_inline, AttributeValue::Inline(gimli::DW_INL_inlined));
            id
        })
    }

    fn add(&mut self, function: &LocatedFunction, tree: &Tree<'a>) {
        let own = self.with_code(
            self.unit.root(),
            gimli::DW_TAG_subprogram,
            std::slice::from_ref(&function.offsets),
        );
        let name = tree.name.filter(|name| !name.is_empty()).unwrap_or(function.symbol);
        self.unit.get_mut(own).set(gimli::DW_AT_name, AttributeValue::String(text(name)));
        if name != function.symbol {
            self.unit
                .get_mut(own)
                .set(gimli::DW_AT_linkage_name, AttributeValue::String(text(function.symbol)));
        }
        let mut ids = Vec::with_capacity(tree.calls.len());
        for call in &tree.calls {
            let origin = self.origin(call.callee);
            let id = self.with_code(
                call.caller.map_or(own, |caller| ids[caller]),
                gimli::DW_TAG_inlined_subroutine,
                &call.code,
            );
            let entry = self.unit.get_mut(id);
            entry.set(gimli::DW_AT_abstract_origin, AttributeValue::UnitRef(origin));
            entry.set(gimli::DW_AT_call_file, AttributeValue::FileIndex(Some(self.files[&call.place.scope])));
            entry.set(gimli::DW_AT_call_line, AttributeValue::Udata(call.place.line.into()));
            entry.set(gimli::DW_AT_call_column, AttributeValue::Udata(call.place.column.into()));
            ids.push(id);
        }
    }
}

impl Object {
    /// Adds a unit for those of `functions` that have positions. Relative paths count from `directory`.
    pub fn add_debug_information(
        &mut self,
        functions: &[LocatedFunction],
        locations: &Locations,
        directory: &str,
    ) {
        let table = LineTable { directory: directory.into(), ..LineTable::default() };
        let mut description = Description {
            locations,
            table,
            file_numbers: FxHashMap::default(),
            files_of_scopes: FxHashMap::default(),
        };
        let trees: Vec<_> =
            functions.iter().filter_map(|function| Some((function, description.add(function)?))).collect();
        if trees.is_empty() {
            return;
        }
        let (mut dwarf, files) = description.table.unit();
        let files =
            description.files_of_scopes.into_iter().map(|(scope, file)| (scope, files[file])).collect();
        let mut entries = Entries { unit: &mut dwarf.unit, files, origins: FxHashMap::default() };
        trees.iter().for_each(|(function, tree)| entries.add(function, tree));
        self.add_unit(dwarf);
    }
}
