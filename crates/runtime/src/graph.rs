//! Work with the order that it must keep.

use std::collections::{BTreeMap, BTreeSet};

use crate::handles::{Handle, new_handle};
use crate::status::{Outcome, Status, require};
use crate::work::Work;

pub struct Node {
    pub work: Work,
    pub dependencies: BTreeSet<Handle>,
}

/// Handles grow, so the nodes are in the order in which they were added.
#[derive(Default)]
pub struct Graph {
    pub nodes: BTreeMap<Handle, Node>,
}

/// A graph that can be launched: the work of each node, in an order in which it can run.
pub type Schedule = Vec<(Handle, Work)>;

impl Graph {
    pub fn add(&mut self, work: Work, dependencies: BTreeSet<Handle>) -> Outcome<Handle> {
        require(dependencies.iter().all(|node| self.nodes.contains_key(node)))?;
        let handle = new_handle();
        self.nodes.insert(handle, Node { work, dependencies });
        Ok(handle)
    }

    /// Each dependency, and the node that has it.
    pub fn edges(&self) -> impl Iterator<Item = (Handle, Handle)> {
        self.nodes.iter().flat_map(|(&to, node)| node.dependencies.iter().map(move |&from| (from, to)))
    }

    /// The nodes on which none depends.
    pub fn leaves(&self) -> BTreeSet<Handle> {
        let needed = BTreeSet::from_iter(self.edges().map(|(from, _)| from));
        self.nodes.keys().copied().filter(|node| !needed.contains(node)).collect()
    }

    /// Kahn's algorithm, with the oldest ready node first. A cycle is an error.
    pub fn schedule(&self) -> Outcome<Schedule> {
        let edges = BTreeSet::from_iter(self.edges());
        let mut waits =
            BTreeMap::from_iter(self.nodes.iter().map(|(&it, node)| (it, node.dependencies.len())));
        let mut ready =
            BTreeSet::from_iter(waits.iter().filter(|(_, count)| **count == 0).map(|(&it, _)| it));
        let mut order = Vec::new();
        while let Some(next) = ready.pop_first() {
            order.push((next, self.nodes[&next].work.clone()));
            for &(_, dependent) in edges.range((next, 0)..=(next, Handle::MAX)) {
                let count = waits.get_mut(&dependent).ok_or(Status::InvalidValue)?;
                *count -= 1;
                ready.extend((*count == 0).then_some(dependent));
            }
        }
        require(order.len() == self.nodes.len()).map(|()| order)
    }
}
