//! Metadata nodes, which are known by their position in the text and parsed when asked for.

use memchr::memmem;
use wavesmith_ir::Type;
use wavesmith_support::{Loc, Result};

use super::cursor::{Cursor, owned_name};
use super::outline::Outline;
use super::parser::Parser;
use crate::lower::metadata::{Item, Items, Nodes};
use crate::position::SourcePosition;

pub struct TextNodes<'a, 'r> {
    cursor: Cursor<'a>,
    outline: &'r Outline<'a>,
}

impl<'a, 'r> Parser<'a, 'r> {
    pub fn nodes(&self) -> TextNodes<'a, 'r> {
        TextNodes { cursor: self.cursor, outline: self.outline }
    }

    /// Reads `!7` or a node written in place, and gives the position of its definition.
    #[inline]
    pub fn node_reference(&mut self) -> Result<usize> {
        reference(&mut self.cursor, self.outline)
    }
}

#[inline]
fn reference(cursor: &mut Cursor, outline: &Outline) -> Result<usize> {
    let start = *cursor;
    if start.peek() == b'!' && start.byte(start.pos + 1).is_ascii_digit() {
        cursor.pos += 1;
        return outline.node(cursor.number()?).ok_or_else(|| start.error("this metadata is not defined"));
    }
    cursor.eat_word("distinct");
    cursor.expect(b'!')?;
    cursor.word();
    cursor.skip_item()?;
    Ok(start.pos)
}

impl<'a> TextNodes<'a, '_> {
    pub fn first_string(&self, node: usize) -> Option<&'a [u8]> {
        let mut cursor = self.cursor.at(node);
        (cursor.eat(b'!') && cursor.eat(b'{') && cursor.eat(b'!')).then(|| cursor.raw_string().ok())?
    }

    fn item(&self, cursor: &mut Cursor<'a>) -> Result<Item<'a>> {
        if cursor.rest().starts_with(b"!\"") {
            cursor.pos += 1;
            return cursor.raw_string().map(Item::String);
        }
        if cursor.peek() == b'!' {
            return reference(cursor, self.outline).map(Item::Node);
        }
        let item = match cursor.word() {
            b"float" => Some(Item::Float(f32::from_bits(cursor.float(Type::F32)? as u32).into())),
            [b'i', ..] => match cursor.word() {
                b"true" => Some(Item::Int(1)),
                b"false" => Some(Item::Int(0)),
                digits => std::str::from_utf8(digits).ok().and_then(|text| text.parse().ok()).map(Item::Int),
            },
            _ => None,
        };
        while !matches!(cursor.peek(), b',' | b'}') {
            cursor.skip_item()?;
        }
        Ok(item.unwrap_or(Item::Other))
    }

    /// A cursor at the first field of a specialised node such as `!DILocation(…)`.
    pub fn fields(&self, node: usize) -> Option<Cursor<'a>> {
        let mut cursor = self.cursor.at(node);
        cursor.eat_word("distinct");
        cursor.name().ok()?;
        cursor.expect(b'(').ok()?;
        Some(cursor)
    }

    /// A cursor at the value of `name:` in such a node.
    pub fn field(&self, node: usize, name: &str) -> Option<Cursor<'a>> {
        let mut cursor = self.fields(node)?;
        while cursor.peek() != b')' {
            if cursor.eat_word(name) && cursor.eat(b':') {
                return Some(cursor);
            }
            cursor.skip_item().ok()?;
        }
        None
    }

    /// The name of a specialised node, such as `DIFile`.
    pub fn kind(&self, node: usize) -> Option<&'a [u8]> {
        let mut cursor = self.cursor.at(node);
        cursor.eat_word("distinct");
        cursor.name().ok()
    }

    pub fn linked(&self, node: usize, name: &str) -> Option<usize> {
        self.reference(&mut self.field(node, name)?)
    }

    pub fn reference(&self, cursor: &mut Cursor) -> Option<usize> {
        reference(cursor, self.outline).ok()
    }
}

impl Nodes for TextNodes<'_, '_> {
    fn items(&self, node: usize) -> Items<'_> {
        let mut cursor = self.cursor.at(node);
        let mut items = Items::new();
        cursor.eat_word("distinct");
        let mut goes_on = cursor.eat(b'!') && cursor.eat(b'{') && cursor.peek() != b'}';
        while goes_on && let Ok(item) = self.item(&mut cursor) {
            items.push(item);
            goes_on = cursor.eat(b',');
        }
        items
    }
}

pub fn source_position(bytes: &[u8], offset: usize) -> Option<SourcePosition> {
    let cursor = Cursor::new(bytes, Loc(0));
    let line = bytes.get(offset..cursor.at(offset).line_end())?;
    let mut attachment = cursor.at(offset + memmem::find(line, b"!dbg ")?);
    attachment.name().ok()?;
    let outline = Outline::of(cursor).ok()?;
    let nodes = TextNodes { cursor, outline: &outline };
    let node = reference(&mut attachment, &outline).ok()?;
    let number =
        |name| nodes.field(node, name).and_then(|mut value| value.number().ok()).map(|number| number as u32);
    let file = nodes.linked(node, "file").or_else(|| nodes.linked(nodes.linked(node, "scope")?, "file"))?;
    let file = owned_name(nodes.field(file, "filename")?.raw_string().ok()?);
    Some(SourcePosition { file, line: number("line")?, column: number("column").unwrap_or(0) })
}
