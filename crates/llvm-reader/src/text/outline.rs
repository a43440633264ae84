//! A quick first pass that finds where each top-level definition starts, without parsing it.
//!
//! Text may use a type, symbol, attribute group or metadata node long before it defines it. With
//! the outline, the parser reads each where it is first needed, and most metadata not at all.

use memchr::{memchr, memchr_iter, memchr2, memchr3, memrchr};
use rustc_hash::FxHashMap;
use wavesmith_support::Result;

use super::cursor::Cursor;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    /// A variable or an alias; the position follows the `=`.
    Global,
    /// The position follows `declare` or `define`.
    Declaration,
    Definition,
    ModuleAsm,
    /// A line that starts no definition, and so must continue the one before.
    Continuation,
}

/// How the end of a function's body is found.
#[derive(Clone, Copy, PartialEq)]
pub enum BodyEnds {
    /// It is taken to be the first `}` that starts a line. The parser notices if that is wrong.
    Guessed,
    /// By matching braces, outside comments and strings.
    Matched,
}

/// Something at the top level of a module. Positions are offsets into the text.
#[derive(Clone, Copy)]
pub struct Entity<'a> {
    pub kind: Kind,
    pub name: &'a [u8],
    pub name_pos: usize,
    /// Where parsing starts, which depends on the [`Kind`].
    pub pos: usize,
    /// Where a function's body ends.
    pub end: usize,
}

#[derive(Default)]
pub struct Outline<'a> {
    pub entities: Vec<Entity<'a>>,
    pub types: FxHashMap<&'a [u8], usize>,
    pub attribute_groups: FxHashMap<u64, usize>,
    /// Numbers and positions, sorted.
    metadata: Vec<(u64, usize)>,
    pub module_flags: Option<usize>,
    pub printf_formats: Option<usize>,
    pub pal_metadata: Option<usize>,
    pub data_layout: Option<&'a [u8]>,
    pub triple: Option<String>,
}

impl<'a> Outline<'a> {
    pub fn of(cursor: Cursor<'a>) -> Result<Self> {
        Self::with(cursor, BodyEnds::Matched)
    }

    pub fn with(mut cursor: Cursor<'a>, body_ends: BodyEnds) -> Result<Self> {
        let mut outline = Self::default();
        cursor.resume(0);
        while !cursor.is_done() {
            outline.scan(&mut cursor, body_ends)?;
        }
        outline.metadata.sort_unstable();
        Ok(outline)
    }

    /// Where the metadata node with this number starts.
    #[inline]
    pub fn node(&self, number: u64) -> Option<usize> {
        // Nodes are nearly always numbered from 0 without gaps.
        let index = match self.metadata.get(number as usize) {
            Some(&(own, _)) if own == number => number as usize,
            _ => self.metadata.binary_search_by_key(&number, |&(own, _)| own).ok()?,
        };
        let (_, pos) = self.metadata[index];
        Some(pos)
    }

    fn scan(&mut self, cursor: &mut Cursor<'a>, body_ends: BodyEnds) -> Result<()> {
        let start = cursor.pos;
        let mut entity =
            Entity { kind: Kind::Continuation, name: b"", name_pos: start, pos: start, end: start };
        if let sigil @ (b'@' | b'%' | b'!' | b'$' | b'^') = cursor.peek() {
            let mut ahead = *cursor;
            if let Ok(name) = ahead.name()
                && ahead.eat(b'=')
            {
                *cursor = ahead;
                match sigil {
                    b'@' => {
                        self.entities.push(Entity { kind: Kind::Global, name, pos: cursor.pos, ..entity })
                    }
                    b'%' => {
                        cursor.expect_word("type")?;
                        self.types.insert(name, cursor.pos);
                    }
                    b'!' if name == b"llvm.module.flags" => self.module_flags = Some(cursor.pos),
                    b'!' if name.starts_with(b"amdgpu.pal.metadata") => self.pal_metadata = Some(cursor.pos),
                    b'!' if name == b"llvm.printf.fmts" => self.printf_formats = Some(cursor.pos),
                    b'!' if name.first().is_some_and(u8::is_ascii_digit) => {
                        let (number, _) = cursor.digits(start + 1);
                        self.metadata.push((number, cursor.pos));
                    }
                    _ => {}
                }
                return skip_line(cursor);
            }
        }
        match cursor.word() {
            keyword @ (b"define" | b"declare") => {
                entity.kind = if keyword == b"define" { Kind::Definition } else { Kind::Declaration };
                entity.pos = cursor.pos;
                while cursor.peek() != b'@' {
                    cursor.skip_item()?;
                }
                entity.name_pos = cursor.pos;
                entity.name = cursor.name()?;
                if entity.kind == Kind::Definition {
                    let end = end_of_function(cursor, body_ends)?;
                    cursor.resume(end);
                    self.entities.push(Entity { end, ..entity });
                    return Ok(());
                }
                self.entities.push(entity);
            }
            b"attributes" => {
                cursor.expect(b'#')?;
                let number = cursor.number()?;
                cursor.expect(b'=')?;
                self.attribute_groups.insert(number, cursor.pos);
                let line = &cursor.bytes[cursor.pos..cursor.line_end()];
                if is_whole_group(line) {
                    cursor.resume(cursor.pos + line.len());
                    return Ok(());
                }
            }
            b"module" => self.entities.push(Entity { kind: Kind::ModuleAsm, pos: cursor.pos, ..entity }),
            b"target" if cursor.at_word("datalayout") => {
                let mut ahead = *cursor;
                ahead.word();
                ahead.expect(b'=')?;
                self.data_layout = Some(ahead.raw_string()?);
            }
            b"target" if cursor.at_word("triple") => {
                let mut ahead = *cursor;
                ahead.word();
                ahead.expect(b'=')?;
                crate::triple::check_triple(ahead.loc(), self.triple.insert(ahead.text()?))?;
            }
            b"target" | b"source_filename" | b"uselistorder" | b"uselistorder_bb" => {}
            _ => {
                self.entities.push(entity);
                cursor.pos = start;
            }
        }
        skip_line(cursor)
    }
}

/// Skips to the next line that starts outside every bracket and string, or to the next definition on this line.
fn skip_line(cursor: &mut Cursor) -> Result<()> {
    let line = &cursor.bytes[cursor.pos..cursor.line_end()];
    if is_plain(line) {
        cursor.resume(cursor.pos + line.len());
        return Ok(());
    }
    loop {
        let line_end = cursor.line_end();
        while cursor.pos < line_end {
            if starts_definition(*cursor) {
                return Ok(());
            }
            cursor.skip_item()?;
        }
        let skipped = &cursor.bytes[..cursor.pos];
        if cursor.is_done() || skipped[skipped.trim_ascii_end().len()..].contains(&b'\n') {
            return Ok(());
        }
    }
}

/// Whether the line certainly closes every bracket and string that it opens, and holds no further definition.
/// Most lines of metadata do, and are skipped without being split into tokens.
fn is_plain(line: &[u8]) -> bool {
    // One sum counts four kinds of byte, each in 16 bits of its own.
    static WEIGHTS: [u64; 256] = {
        let mut weights = [0; 256];
        let mut byte = 0;
        while byte < 256 {
            weights[byte] = match byte as u8 {
                b'(' | b'[' | b'{' => 1,
                b')' | b']' | b'}' => 1 << 16,
                b'"' => 1 << 32,
                b';' | b'=' | b'@' => 1 << 48,
                _ => 0,
            };
            byte += 1;
        }
        weights
    };
    if line.len() > u16::MAX.into() {
        return false;
    }
    let sum: u64 = line.iter().map(|&byte| WEIGHTS[usize::from(byte)]).sum();
    let [opened, closed, quotes, signs] = [0, 16, 32, 48].map(|shift| (sum >> shift) as u16);
    let may_end_in_module_asm = line.trim_ascii_end().ends_with(b"\"");
    opened == closed && quotes.is_multiple_of(2) && signs == 0 && !may_end_in_module_asm
}

/// Whether the line is a group of attributes from its `{` to its `}`, and nothing else.
fn is_whole_group(line: &[u8]) -> bool {
    let [b'{', inside @ .., b'}'] = line else { return false };
    memchr2(b'}', b';', inside).is_none() && memchr_iter(b'"', inside).count().is_multiple_of(2)
}

fn starts_definition(mut cursor: Cursor) -> bool {
    if matches!(cursor.peek(), b'@' | b'%' | b'!' | b'$' | b'^') {
        return cursor.name().is_ok() && cursor.peek() == b'=';
    }
    match cursor.word() {
        b"define" | b"declare" | b"attributes" | b"module" | b"source_filename" => true,
        b"target" => cursor.at_word("triple") || cursor.at_word("datalayout"),
        _ => false,
    }
}

/// Where the body of a definition ends, given a cursor at its parameters.
fn end_of_function(cursor: &mut Cursor, body_ends: BodyEnds) -> Result<usize> {
    let bytes = cursor.bytes;
    if body_ends == BodyEnds::Guessed {
        let mut braces = memchr_iter(b'}', cursor.rest()).map(|offset| cursor.pos + offset);
        let last = braces.find(|&brace| bytes[brace - 1] == b'\n');
        return Ok(last.ok_or_else(|| cursor.error("no line starts with `}`"))? + 1);
    }
    let mut after_metadata_sigil = false;
    while cursor.peek() != b'{' || after_metadata_sigil {
        after_metadata_sigil = cursor.peek() == b'!';
        cursor.skip_item()?;
    }
    let mut pos = cursor.pos;
    let mut depth = 0;
    loop {
        let Some(offset) = memchr3(b'{', b'}', b'"', &bytes[pos..]) else {
            return Err(cursor.error("this function body has no closing `}`"));
        };
        let found = pos + offset;
        let line_start = memrchr(b'\n', &bytes[pos..found]).map_or(pos, |offset| pos + offset);
        pos = found + 1;
        if memchr(b';', &bytes[line_start..found]).is_some() {
            pos = cursor.at(found).line_end();
            continue;
        }
        match bytes[found] {
            b'"' => pos += cursor.at(found).raw_string()?.len() + 1,
            b'{' => depth += 1,
            _ if depth > 1 => depth -= 1,
            _ => break,
        }
    }
    Ok(pos)
}
