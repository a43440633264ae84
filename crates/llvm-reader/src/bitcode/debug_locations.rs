//! Reads debug locations and their scopes from bitcode. A node is known by its number.

use wavesmith_support::Loc;

use super::parser::Parser;
use super::stream::Record;
use super::tables::metadata::{MetadataTable, Node};
use crate::lower::debug_locations::{DebugNodes, Enclosure, LocationNode};
use crate::lower::metadata::Item;

/// The number of the node that a reference names, unless that is null.
fn node_of(reference: u64) -> Option<usize> {
    (reference as usize).checked_sub(1)
}

/// Decodes the record that gives the previous instruction a new location.
pub fn instruction_location(record: &Record) -> Option<LocationNode> {
    Some(LocationNode {
        line: record.get(0) as u32,
        column: record.get(1) as u32,
        scope: node_of(record.get(2))?,
        inlined_at: node_of(record.get(3)),
    })
}

impl Parser<'_, '_> {
    /// Notes the location of the instruction whose record is at `statement`.
    #[cold]
    pub(super) fn debug_location(&mut self, statement: Loc, location: Option<LocationNode>) {
        let lower = &mut *self.lower;
        if let Some(debug) = &mut lower.debug_locations
            && let Some(location) = location
        {
            debug.attach(&mut lower.module.locations, &self.metadata, statement, location);
        }
    }
}

impl MetadataTable<'_> {
    fn string(&self, reference: u64) -> String {
        match node_of(reference).map(|node| self.item(node)) {
            Some(Item::String(text)) => String::from_utf8_lossy(text).into_owned(),
            _ => String::new(),
        }
    }
}

impl DebugNodes for MetadataTable<'_> {
    fn location(&self, node: usize) -> Option<LocationNode> {
        let &Node::Location { line, column, scope, inlined_at } = self.nodes.get(node)? else { return None };
        Some(LocationNode { line, column, scope: scope as usize, inlined_at: node_of(inlined_at.into()) })
    }

    fn enclosure(&self, scope: usize) -> Option<Enclosure> {
        match *self.nodes.get(scope)? {
            Node::Subprogram { name, .. } => Some(Enclosure::Function(self.string(name))),
            Node::LexicalBlock { parent, .. } => node_of(parent).map(Enclosure::Scope),
            _ => None,
        }
    }

    fn file(&self, scope: usize) -> Option<(String, String)> {
        let (Node::Subprogram { file, .. } | Node::LexicalBlock { file, .. }) = self.nodes.get(scope)? else {
            return None;
        };
        let &Node::File { name, directory } = self.nodes.get(node_of(*file)?)? else { return None };
        Some((self.string(directory), self.string(name)))
    }
}
