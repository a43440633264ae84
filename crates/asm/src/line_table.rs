//! What `.file` and `.loc` have said, and the line table made of it.

use std::collections::{BTreeMap, HashMap};

use wavesmith_object::{LineTable, Object, Row, SectionId, Sequence, SourcePath};

#[derive(Default)]
pub struct Lines {
    /// By their numbers.
    pub files: BTreeMap<usize, SourcePath>,
    /// Each row's file is still the number that the text gave.
    pub rows: BTreeMap<SectionId, Vec<Row>>,
    /// `is_stmt 0` lasts until it is changed.
    pub is_within_statement: bool,
}

impl Lines {
    /// The text's own `.debug_info` names files by their numbers, so each keeps its place. A table cannot list one path
    /// twice, so a repeated one is spelled with another `.` in its directory.
    fn numbered_files(&self, first: usize) -> Vec<SourcePath> {
        const MAX_REPEATS: usize = 64;
        let mut repeats = HashMap::new();
        let last = self.files.last_key_value().map_or(first, |(&number, _)| number);
        let path = |number| {
            let unused = || SourcePath { directory: String::new(), name: format!("<file {number}>") };
            let Some(path) = self.files.get(&number) else { return unused() };
            match *repeats.entry(path).and_modify(|count| *count += 1).or_insert(0) {
                MAX_REPEATS.. => unused(),
                0 => path.clone(),
                count if path.directory.is_empty() => {
                    SourcePath { directory: "./".repeat(count), ..path.clone() }
                }
                count => {
                    SourcePath { directory: path.directory.clone() + &"/.".repeat(count), ..path.clone() }
                }
            }
        };
        (first..=last).map(path).collect()
    }

    pub fn add_to(self, object: &mut Object) {
        if self.rows.is_empty() {
            return;
        }
        // Only version 5 has a file 0, whose directory is that of the compilation.
        let own = self.files.get(&0);
        let first = usize::from(own.is_none());
        let mut table = LineTable {
            is_version_5: own.is_some(),
            directory: own.map(|file| file.directory.clone()).unwrap_or_default(),
            files: self.numbered_files(first),
            sequences: Vec::new(),
        };
        for (section, mut rows) in self.rows {
            let end = object[section].size();
            rows.retain(|row| row.offset < end);
            rows.iter_mut().for_each(|row| row.file -= first);
            table.sequences.extend(rows.first().map(|row| row.offset).map(|start| Sequence {
                section,
                offsets: start..end,
                rows,
            }));
        }
        if !table.sequences.is_empty() {
            object.add_line_table(&table);
        }
    }
}
