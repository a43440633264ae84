//! The line table, and the compilation unit that leads a reader to it.

use std::ops::Range;

use gimli::write::{self, AttributeValue, DwarfUnit, FileId, LineProgram, LineString, RangeList};
use gimli::{Encoding, Format, LineEncoding};

use super::sections::{self, address, text};
use crate::{Object, SectionId};

/// A file's directory and name. An empty or relative directory counts from that of the compilation.
#[derive(Clone, Default, PartialEq, Eq, Hash, Debug)]
pub struct SourcePath {
    pub directory: String,
    pub name: String,
}

/// Where the code from an offset up to the next row's came from. Line and column 0 are unknown.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Row {
    /// In its section.
    pub offset: u64,
    /// An index of [`LineTable::files`].
    pub file: usize,
    pub line: u32,
    pub column: u32,
    /// Whether a debugger should stop here for the line.
    pub is_statement: bool,
    pub ends_prologue: bool,
}

/// The rows of one stretch of code, in the order of their offsets.
#[derive(Clone, Debug)]
pub struct Sequence {
    pub section: SectionId,
    pub offsets: Range<u64>,
    pub rows: Vec<Row>,
}

#[derive(Clone, Default, Debug)]
pub struct LineTable {
    /// From version 5 on, DWARF numbers files from 0, and before that from 1.
    pub is_version_5: bool,
    /// That of the compilation.
    pub directory: String,
    /// No two are equal. The first is the unit's own.
    pub files: Vec<SourcePath>,
    pub sequences: Vec<Sequence>,
}

impl LineTable {
    fn encoding(&self) -> Encoding {
        Encoding { format: Format::Dwarf32, version: if self.is_version_5 { 5 } else { 4 }, address_size: 8 }
    }

    fn program(&self) -> (LineProgram, Vec<FileId>) {
        let string = |name: &str| LineString::String(text(name));
        let directory = |file: &SourcePath| (!file.directory.is_empty()).then(|| string(&file.directory));
        let working = string(if self.directory.is_empty() { "." } else { &self.directory });
        let own = &self.files[0];
        let mut program = LineProgram::new(
            self.encoding(),
            LineEncoding::default(),
            working,
            directory(own),
            string(&own.name),
            None,
        );
        let mut files = Vec::new();
        for file in &self.files {
            let directory =
                directory(file).map_or(program.default_directory(), |it| program.add_directory(it));
            files.push(program.add_file(string(&file.name), directory, None));
        }
        for Sequence { section, offsets, rows } in &self.sequences {
            program.begin_sequence(Some(address(*section, offsets.start)));
            for row in rows {
                let state = program.row();
                state.address_offset = row.offset - offsets.start;
                state.file = files[row.file];
                state.line = row.line.into();
                state.column = row.column.into();
                state.is_statement = row.is_statement;
                state.prologue_end = row.ends_prologue;
                program.generate_row();
            }
            program.end_sequence(offsets.end - offsets.start);
        }
        (program, files)
    }

    /// A unit that covers all the sequences and has no children yet, and its number for each file.
    pub(super) fn unit(&self) -> (DwarfUnit, Vec<FileId>) {
        let mut dwarf = DwarfUnit::new(self.encoding());
        let files;
        (dwarf.unit.line_program, files) = self.program();
        let ranges = self.sequences.iter().map(|sequence| range(sequence.section, &sequence.offsets));
        let ranges = dwarf.unit.ranges.add(RangeList(ranges.collect()));
        let root = dwarf.unit.get_mut(dwarf.unit.root());
        root.set(gimli::DW_AT_producer, AttributeValue::String("wavesmith".into()));
        root.set(gimli::DW_AT_name, AttributeValue::String(text(&self.files[0].name)));
        if !self.directory.is_empty() {
            root.set(gimli::DW_AT_comp_dir, AttributeValue::String(text(&self.directory)));
        }
        root.set(gimli::DW_AT_ranges, AttributeValue::RangeListRef(ranges));
        (dwarf, files)
    }
}

pub(super) fn range(section: SectionId, offsets: &Range<u64>) -> write::Range {
    write::Range::StartLength { begin: address(section, offsets.start), length: offsets.end - offsets.start }
}

impl Object {
    /// Adds the table, which has at least one file. If the object has a unit of its own, that must refer to the table.
    pub fn add_line_table(&mut self, table: &LineTable) {
        if self.sections.iter().all(|section| section.name != ".debug_info" || section.bytes.is_empty()) {
            return self.add_unit(table.unit().0);
        }
        let mut sections = sections::empty();
        let no_strings = (write::DebugLineStrOffsets::none(), write::DebugStrOffsets::none());
        let outcome =
            table.program().0.write(&mut sections.debug_line, table.encoding(), &no_strings.0, &no_strings.1);
        outcome.expect("the table is well formed");
        self.append_debug_sections(&sections);
    }

    pub(super) fn add_unit(&mut self, mut dwarf: DwarfUnit) {
        let mut sections = sections::empty();
        dwarf.write(&mut sections).expect("the unit is well formed");
        self.append_debug_sections(&sections);
    }
}
