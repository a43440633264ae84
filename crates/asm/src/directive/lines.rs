//! `.file` and `.loc`, from which the assembler makes a line table.

use wavesmith_object::{Row, SourcePath};
use wavesmith_support::{Loc, Result, bail};

use crate::assembler::Assembler;
use crate::cursor::Cursor;

/// The table has an entry for every number up to the greatest.
const MAX_FILE_NUMBER: i64 = 0xffff;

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
