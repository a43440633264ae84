//! Removes the phis that only pass one value among themselves, which irreducible control flow leaves.
//!
//! Values flow from operands to phis. If all that reaches a phi has passed through one value, that value dominates it
//! in this graph of flow, and takes its place. The dominators are found as in Cooper, Harvey and Kennedy, "A Simple,
//! Fast Dominance Algorithm" (2001).

use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use wavesmith_ir::Value;

use super::state::{FunctionBuilder, PhiId};

/// The node before each value that is no phi.
const ROOT: usize = 0;
const UNKNOWN: usize = usize::MAX;

struct Node {
    value: Value,
    sources: SmallVec<[usize; 2]>,
    users: SmallVec<[usize; 2]>,
    /// Its place in post-order.
    rank: usize,
    dominator: usize,
}

#[derive(Default)]
struct Flow {
    nodes: Vec<Node>,
    indices: FxHashMap<Value, usize>,
}

impl Flow {
    fn add(&mut self, value: Value) -> usize {
        let index = self.nodes.len();
        self.nodes.push(Node {
            value,
            sources: SmallVec::new(),
            users: SmallVec::new(),
            rank: UNKNOWN,
            dominator: UNKNOWN,
        });
        self.indices.insert(value, index);
        index
    }

    fn connect(&mut self, source: usize, user: usize) {
        self.nodes[source].users.push(user);
        self.nodes[user].sources.push(source);
    }

    fn post_order(&mut self) -> Vec<usize> {
        let mut order = Vec::with_capacity(self.nodes.len());
        let mut is_seen = vec![false; self.nodes.len()];
        let mut path = vec![ROOT];
        while let Some(&node) = path.last() {
            match self.nodes[node].users.pop() {
                Some(user) if std::mem::replace(&mut is_seen[user], true) => {}
                Some(user) => path.push(user),
                None => {
                    self.nodes[node].rank = order.len();
                    order.extend(path.pop());
                }
            }
        }
        order
    }

    fn common_dominator(&self, mut a: usize, mut b: usize) -> usize {
        while a != b {
            if self.nodes[a].rank < self.nodes[b].rank {
                a = self.nodes[a].dominator;
            } else {
                b = self.nodes[b].dominator;
            }
        }
        a
    }

    fn find_dominators(&mut self) {
        let order = self.post_order();
        self.nodes[ROOT].dominator = ROOT;
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &node in order.iter().rev().skip(1) {
                let sources = self.nodes[node].sources.iter().copied();
                let known = sources.filter(|&source| self.nodes[source].dominator != UNKNOWN);
                let dominator =
                    known.reduce(|a, b| self.common_dominator(a, b)).expect("its parent came earlier");
                has_changed |= std::mem::replace(&mut self.nodes[node].dominator, dominator) != dominator;
            }
        }
    }
}

impl FunctionBuilder {
    /// `phis` are all that are not trivial, and every block is sealed.
    pub(super) fn remove_redundant_phis(&mut self, phis: &[PhiId]) {
        let mut flow = Flow::default();
        flow.add(Value::NONE);
        for &id in phis {
            flow.add(self.state.variables.phis[id.index()].value);
        }
        for (&id, user) in phis.iter().zip(ROOT + 1..) {
            for index in self.state.variables.phis[id.index()].operands.clone() {
                let operand = self.resolved(self.state.variables.operands[index]);
                let source = flow.indices.get(&operand).copied().unwrap_or_else(|| {
                    let source = flow.add(operand);
                    flow.connect(ROOT, source);
                    source
                });
                flow.connect(source, user);
            }
        }
        flow.find_dominators();
        for node in flow.nodes.iter().filter(|node| !matches!(node.dominator, ROOT | UNKNOWN)) {
            self.resolve(node.value, flow.nodes[node.dominator].value);
        }
    }
}
