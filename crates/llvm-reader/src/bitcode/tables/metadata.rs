//! The metadata nodes that have been read.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::lower::metadata::{Attachment, Item, Items, Nodes};

/// References between nodes are their numbers plus one, and 0 is null.
pub enum Node<'a> {
    Leaf(Item<'a>),
    Tuple(Range<usize>),
    File {
        name: u64,
        directory: u64,
    },
    Subprogram {
        name: u64,
        file: u64,
    },
    LexicalBlock {
        parent: u64,
        file: u64,
    },
    /// `scope` cannot be null, so it is the node's number itself.
    Location {
        line: u32,
        column: u32,
        scope: u32,
        inlined_at: u32,
    },
}

#[derive(Default)]
pub struct MetadataTable<'a> {
    pub nodes: Vec<Node<'a>>,
    pub members: Vec<u64>,
    pub kinds: FxHashMap<u64, (Vec<u8>, Option<Attachment>)>,
    pub last_name: Vec<u8>,
    pub flags: Vec<u64>,
    pub printf_formats: Vec<u64>,
    pub pal_metadata: Vec<u64>,
}

/// The sizes to return to when a function ends.
pub struct Mark {
    nodes: usize,
    members: usize,
}

impl<'a> MetadataTable<'a> {
    pub fn mark(&self) -> Mark {
        Mark { nodes: self.nodes.len(), members: self.members.len() }
    }

    pub fn truncate(&mut self, mark: Mark) {
        self.nodes.truncate(mark.nodes);
        self.members.truncate(mark.members);
    }

    pub fn item(&self, number: usize) -> Item<'a> {
        match self.nodes.get(number) {
            Some(Node::Leaf(item)) => *item,
            Some(Node::Tuple(_)) => Item::Node(number),
            _ => Item::Other,
        }
    }

    pub fn first_item(&self, node: usize) -> Item<'a> {
        let Some(Node::Tuple(members)) = self.nodes.get(node) else { return Item::Other };
        self.members[members.clone()]
            .first()
            .map_or(Item::Other, |&first| self.item(first.wrapping_sub(1) as usize))
    }
}

impl Nodes for MetadataTable<'_> {
    fn items(&self, node: usize) -> Items<'_> {
        let Some(Node::Tuple(members)) = self.nodes.get(node) else { return Items::new() };
        self.members[members.clone()]
            .iter()
            .map(|&reference| self.item(reference.wrapping_sub(1) as usize))
            .collect()
    }
}
