//! Reads `!DILocation` and its scopes from text. A node is known by the offset of its definition.

use super::cursor::owned_name;
use super::metadata::TextNodes;
use super::parser::Parser;
use crate::lower::debug_locations::{DebugNodes, Enclosure, LocationNode};

impl Parser<'_, '_> {
    /// Notes the `!dbg` of the current statement.
    #[cold]
    pub fn debug_location(&mut self, node: usize) {
        let nodes = self.nodes();
        let lower = &mut *self.lower;
        if let Some(debug) = &mut lower.debug_locations
            && let Some(location) = nodes.location(node)
        {
            debug.attach(&mut lower.module.locations, &nodes, lower.builder.loc, location);
        }
    }
}

impl TextNodes<'_, '_> {
    /// A field that is left out is zero.
    fn number_field(&self, node: usize, name: &str) -> u32 {
        let number = self.field(node, name).and_then(|mut value| value.number().ok());
        number.and_then(|number| number.try_into().ok()).unwrap_or(0)
    }

    fn string_field(&self, node: usize, name: &str) -> String {
        self.field(node, name)
            .and_then(|mut value| value.raw_string().ok())
            .map(owned_name)
            .unwrap_or_default()
    }
}

impl DebugNodes for TextNodes<'_, '_> {
    fn location(&self, node: usize) -> Option<LocationNode> {
        Some(LocationNode {
            line: self.number_field(node, "line"),
            column: self.number_field(node, "column"),
            scope: self.linked(node, "scope")?,
            inlined_at: self.linked(node, "inlinedAt"),
        })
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
