//! Reads `!DILocation` and its scopes from text. A node is known by the offset of its definition.

use super::cursor::{Cursor, owned_name};
use super::metadata::TextNodes;
use super::parser::Parser;
use crate::lower::debug_locations::{DebugNodes, Enclosure, LocationNode};

impl Parser<'_, '_> {
    /// Notes the `!dbg` of the current statement.
    #[cold]
    pub fn debug_location(&mut self, node: usize) {
        let nodes = self.nodes();
        let lower = &mut *self.lower;
        if let Some(debug) = &mut lower.debug_locations {
            debug.attach_node(&mut lower.module.locations, &nodes, lower.builder.loc, node);
        }
    }
}

impl TextNodes<'_, '_> {
    fn string_field(&self, node: usize, name: &str) -> String {
        self.field(node, name)
            .and_then(|mut value| value.raw_string().ok())
            .map(owned_name)
            .unwrap_or_default()
    }
}

impl DebugNodes for TextNodes<'_, '_> {
    fn location(&self, node: usize) -> Option<LocationNode> {
        // A number that is left out is zero.
        let mut location = LocationNode { line: 0, column: 0, scope: 0, inlined_at: None };
        let mut scope = None;
        let number =
            |cursor: &mut Cursor| cursor.number().ok().and_then(|number| number.try_into().ok()).unwrap_or(0);
        let mut cursor = self.fields(node)?;
        loop {
            let name = cursor.word();
            cursor.expect(b':').ok()?;
            match name {
                b"line" => location.line = number(&mut cursor),
                b"column" => location.column = number(&mut cursor),
                b"scope" => scope = self.reference(&mut cursor),
                b"inlinedAt" => location.inlined_at = self.reference(&mut cursor),
                _ => {}
            }
            while !matches!(cursor.peek(), b',' | b')') {
                cursor.skip_item().ok()?;
            }
            if !cursor.eat(b',') {
                return Some(LocationNode { scope: scope?, ..location });
            }
        }
    }

    fn enclosure(&self, scope: usize) -> Option<Enclosure> {
        match self.kind(scope)? {
            b"DISubprogram" => Some(Enclosure::Function(self.string_field(scope, "name"))),
            _ => self.linked(scope, "scope").map(Enclosure::Scope),
        }
    }

    fn file(&self, scope: usize) -> Option<(String, String)> {
        let file = self.linked(scope, "file")?;
        Some((self.string_field(file, "directory"), self.string_field(file, "filename")))
    }
}
