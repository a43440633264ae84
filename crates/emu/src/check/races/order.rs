//! Happens-before between the waves of a launch.
//!
//! Vector clocks would cost each atomic time in proportion to the launch. So what a wave knows is a node in a graph,
//! whose ancestors are all that it has heard of. Joining is one new node, and only a conflict searches the graph.

use std::collections::BinaryHeap;
use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};

/// Counts a wave's accesses, from 1.
pub(super) type Time = u32;

/// A wave of the launch.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Default)]
pub(super) struct Actor(u32);

impl Actor {
    const WAVE_BITS: u32 = 5;

    pub fn new(workgroup: u64, wave: usize) -> Self {
        Self((workgroup as u32) << Self::WAVE_BITS | wave as u32)
    }

    pub fn workgroup(self) -> u32 {
        self.0 >> Self::WAVE_BITS
    }

    pub fn wave(self) -> usize {
        (self.0 % (1 << Self::WAVE_BITS)) as usize
    }
}

/// The latest access of a wave up to which all have got so far.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub(super) struct Progress {
    pub issued: Time,
    /// A wait has covered the writes.
    pub finished: Time,
    pub written_back: Time,
}

impl Progress {
    fn max(self, other: Self) -> Self {
        Self {
            issued: self.issued.max(other.issued),
            finished: self.finished.max(other.finished),
            written_back: self.written_back.max(other.written_back),
        }
    }
}

/// All that is known at some point. The default is nothing.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub(crate) struct Knowledge(u32);

pub(super) enum Fact {
    None,
    Wave(Actor, Progress),
    /// For each wave of that actor's workgroup.
    Workgroup(Actor, Arc<[Progress]>),
}

#[derive(Default)]
pub(super) struct Graph {
    nodes: Vec<([Knowledge; 2], Fact)>,
}

impl Graph {
    pub fn add(&mut self, parents: [Knowledge; 2], fact: Fact) -> Knowledge {
        self.nodes.push((parents, fact));
        Knowledge(self.nodes.len() as u32)
    }

    pub fn join(&mut self, a: Knowledge, b: Knowledge) -> Knowledge {
        let (older, newer) = if a < b { (a, b) } else { (b, a) };
        if older == Knowledge::default()
            || older == newer
            || self.nodes[newer.0 as usize - 1].0.contains(&older)
        {
            return newer;
        }
        self.add([a, b], Fact::None)
    }
}

/// Knowledge that only grows, with what searches of it have found so far.
#[derive(Default)]
pub(super) struct View {
    pub root: Knowledge,
    /// The newest comes first, as a conflict is mostly with something recent.
    frontier: BinaryHeap<Knowledge>,
    seen: FxHashSet<Knowledge>,
    found: FxHashMap<Actor, Progress>,
}

impl View {
    pub fn learn(&mut self, graph: &mut Graph, news: Knowledge) {
        self.root = graph.join(self.root, news);
    }

    fn visit(&mut self, node: Knowledge) {
        if node != Knowledge::default() && self.seen.insert(node) {
            self.frontier.push(node);
        }
    }

    /// Whether `actor` is known to have got far enough.
    pub fn knows(&mut self, graph: &Graph, actor: Actor, is_enough: impl Fn(Progress) -> bool) -> bool {
        self.visit(self.root);
        while !self.found.get(&actor).is_some_and(|&progress| is_enough(progress)) {
            let Some(node) = self.frontier.pop() else { return false };
            let (parents, fact) = &graph.nodes[node.0 as usize - 1];
            parents.iter().for_each(|&parent| self.visit(parent));
            let mut note = |actor, progress: Progress| {
                let known = self.found.entry(actor).or_default();
                *known = known.max(progress);
            };
            match fact {
                Fact::None => {}
                Fact::Wave(actor, progress) => note(*actor, *progress),
                Fact::Workgroup(member, all) => {
                    let actors = (0..).map(|wave| Actor::new(member.workgroup().into(), wave));
                    actors.zip(all.iter()).for_each(|(actor, &progress)| note(actor, progress));
                }
            }
        }
        true
    }
}
