//! `.if` and its kin.

use wavesmith_support::{Loc, Result, bail};

use crate::assembler::{Assembler, Condition};
use crate::cursor::Cursor;

impl Assembler<'_, '_> {
    #[inline]
    pub fn is_skipping(&self) -> bool {
        self.conditions.last().is_some_and(|condition| !condition.is_active)
    }

    pub fn skipped_line(&mut self, cursor: &mut Cursor) -> Result<()> {
        let loc = cursor.loc();
        let name = cursor.any_word().to_ascii_lowercase();
        self.conditional(&name, loc, cursor).map(drop)
    }

    /// Says whether `name` is one of these directives.
    pub(super) fn conditional(&mut self, name: &str, loc: Loc, cursor: &mut Cursor) -> Result<bool> {
        if let Some(test) = name.strip_prefix(".if") {
            let skipping = self.is_skipping();
            // Even a faulty one is opened, so that its `.endif` is not another error.
            self.conditions.push(Condition { loc, is_active: false, is_decided: true, has_else: false });
            if !skipping {
                self.decide(test, loc, cursor)?;
            }
            return Ok(true);
        }
        if !matches!(name, ".else" | ".elseif" | ".endif") {
            return Ok(false);
        }
        let Some(open) = self.conditions.last_mut() else { bail!(loc, "{name} has no .if") };
        match name {
            ".endif" => _ = self.conditions.pop(),
            _ if open.has_else => bail!(loc, "{name} comes after .else"),
            ".else" => {
                open.is_active = !open.is_decided;
                open.is_decided = true;
                open.has_else = true;
            }
            _ if open.is_decided => {
                open.is_active = false;
                cursor.skip_line();
            }
            _ => self.decide("", loc, cursor)?,
        }
        Ok(true)
    }

    fn decide(&mut self, test: &str, loc: Loc, cursor: &mut Cursor) -> Result<()> {
        let holds = match test {
            "def" => self.is_defined(&cursor.name()?),
            "ndef" | "notdef" => !self.is_defined(&cursor.name()?),
            "b" | "nb" => {
                let blank = cursor.at_end();
                cursor.skip_line();
                blank == (test == "b")
            }
            "c" | "nc" => {
                let text = cursor.rest().split(';').next().and_then(|text| text.split("//").next());
                let Some((left, right)) = text.and_then(|text| text.split_once(',')) else {
                    bail!(loc, "expected two texts and a comma")
                };
                cursor.skip_line();
                (left.trim() == right.trim()) == (test == "c")
            }
            "eqs" | "nes" => {
                let left = cursor.string()?;
                cursor.expect(b',')?;
                (left == cursor.string()?) == (test == "eqs")
            }
            "" | "ne" => self.symbols.integer(cursor)? != 0,
            "eq" => self.symbols.integer(cursor)? == 0,
            "gt" => self.symbols.integer(cursor)? > 0,
            "ge" => self.symbols.integer(cursor)? >= 0,
            "lt" => self.symbols.integer(cursor)? < 0,
            "le" => self.symbols.integer(cursor)? <= 0,
            _ => bail!(loc, "unknown directive '.if{test}'"),
        };
        if let Some(open) = self.conditions.last_mut() {
            open.is_active = holds;
            open.is_decided = holds;
        }
        Ok(())
    }
}
