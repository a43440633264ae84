//! `.file` and `.loc`, from which the assembler makes a line table.

use std::collections::{BTreeMap, HashMap};

use wavesmith_object::{LineTable, Object, Row, SectionId, Sequence, SourcePath};
use wavesmith_support::{Loc, Result, bail};

use crate::assembler::Assembler;
use crate::cursor::Cursor;

/// The table has an entry for every number up to the greatest.
const MAX_FILE_NUMBER: i64 = 0xffff;

#[derive(Default)]
pub struct Lines {
    /// By their numbers.
    files: BTreeMap<usize, SourcePath>,
    /// Each row's file is still the number that the text gave.
    rows: BTreeMap<SectionId, Vec<Row>>,
    /// `is_stmt 0` lasts until it is changed.
    is_within_statement: bool,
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

impl Assembler<'_, '_> {
    /// `.file NUMBER ["DIRECTORY"] "NAME"`. With no number, it names no source of a line.
    pub(super) fn file_directive(&mut self, loc: Loc, cursor: &mut Cursor) -> Result<()> {
        if cursor.peek() != b'"' {
            let number = self.line_operand(cursor, MAX_FILE_NUMBER, "a file's number")? as usize;
            let mut path = SourcePath { directory: String::new(), name: cursor.text_string()? };
            if cursor.peek() == b'"' {
                path.directory = std::mem::replace(&mut path.name, cursor.text_string()?);
            }
            if *self.lines.files.entry(number).or_insert_with(|| path.clone()) != path {
                bail!(loc, "file {number} is already another file");
            }
        }
        // A checksum or the source text may follow.
        cursor.skip_line();
        Ok(())
    }

    /// `.loc FILE [LINE [COLUMN]] [OPTION…]`.
    pub(super) fn loc_directive(&mut self, loc: Loc, cursor: &mut Cursor) -> Result<()> {
        let file = self.line_operand(cursor, MAX_FILE_NUMBER, "a file's number")? as usize;
        if !self.lines.files.contains_key(&file) {
            bail!(loc, "no .file has given the number {file}");
        }
        let mut optional =
            |what| if cursor.at_number() { self.line_operand(cursor, u32::MAX.into(), what) } else { Ok(0) };
        let line = optional("a line")?;
        let column = optional("a column")?;
        let mut ends_prologue = false;
        while !cursor.at_end() {
            let loc = cursor.loc();
            match cursor.word("an option of .loc")? {
                "prologue_end" => ends_prologue = true,
                "is_stmt" => self.lines.is_within_statement = self.line_operand(cursor, 1, "is_stmt")? == 0,
                "basic_block" | "epilogue_begin" => {}
                "isa" | "discriminator" => _ = self.line_operand(cursor, u32::MAX.into(), "this")?,
                other => bail!(loc, "unknown option '{other}' of .loc"),
            }
        }
        let is_statement = !self.lines.is_within_statement;
        let row = Row { offset: self.current().size(), file, line, column, is_statement, ends_prologue };
        self.lines.rows.entry(self.section).or_default().push(row);
        Ok(())
    }

    fn line_operand(&mut self, cursor: &mut Cursor, most: i64, what: &str) -> Result<u32> {
        Ok(self.symbols.integer_in(cursor, 0..=most, what)? as u32)
    }
}
