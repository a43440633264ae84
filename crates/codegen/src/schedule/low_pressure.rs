//! Finds an order of low register pressure for each region.
//!
//! Some nodes are chosen as *leaders*. Each is emitted in turn, right after a depth-first walk has emitted its missing
//! operands. Any node that frees as many registers as it takes is emitted as soon as it is ready. No one choice of
//! leaders suits all code, so a region that is short of registers tries several and keeps the best.
//!
//! Where hints ask for groups of instructions, the members of those then lead in turn, unless that would spill.

use wavesmith_mir::{Work, refill};

use super::graph::{Graph, Region};
use super::groups::{self, Candidates};
use super::pressure::{Pressure, SCALAR, VECTOR, higher};

#[derive(Clone, Copy, PartialEq)]
enum Leaders {
    /// Those that combine values, as the source has them.
    InSourceOrder,
    /// The same, farthest from the end first: all sums of a tile advance together.
    ByHeight,
    /// Only the results: each is finished before the next is begun.
    Results,
    /// Every node, which keeps the order of the source.
    All,
}

#[derive(Default)]
pub struct Orders {
    /// The nodes of every region, each in its chosen order.
    pub order: Vec<u32>,
    /// The highest pressure in each region.
    pub peaks: Vec<Pressure>,
    /// Pairs of nodes that hints put one after the other, sorted.
    pub links: Vec<(u32, u32)>,
    trial: Vec<u32>,
    /// Each with its rank, by which they may be sorted.
    leaders: Vec<(u32, u32)>,
    /// For each node, its predecessors that have not run, or `DONE`.
    waiting: Vec<u32>,
    /// For each node, the most combining nodes on any path from it.
    heights: Vec<u32>,
    /// For each node, whether its result only goes into addresses of loads.
    serves_loads: Vec<bool>,
    /// For each unit that dies in the region, its readers that have not run.
    readers: Vec<u32>,
    /// The nodes of the depth-first walk, each with how many of its predecessors it has visited.
    stack: Vec<(u32, u32)>,
    /// The nodes that are ready, and do not raise the pressure.
    eager: Vec<u32>,
    /// The work that waits for its group, and so is never eager.
    grouped: Work,
    current: Pressure,
    peak: Pressure,
}

const DONE: u32 = u32::MAX;
/// An order that is within this many registers of the best possible one ends the search.
const CLOSE_ENOUGH: i32 = 4;

/// What orders are compared by. SGPRs count only where they would spill.
fn cost(peak: Pressure, most: Pressure) -> i32 {
    peak[VECTOR] + (peak[SCALAR] - most[SCALAR]).max(0)
}

impl Orders {
    /// Returns the highest pressure of the chosen orders. Up to `ample` registers, the first will do. Hints may
    /// raise it up to `most`.
    pub fn choose(&mut self, graph: &Graph, ample: Pressure, most: Pressure) -> Pressure {
        self.peaks.clear();
        self.links.clear();
        self.order.clear();
        refill(&mut self.waiting, graph.nodes.len(), 0);
        refill(&mut self.heights, graph.nodes.len(), 0);
        refill(&mut self.serves_loads, graph.nodes.len(), false);
        refill(&mut self.readers, graph.unit_count, 0);
        let mut worst = graph.pinned_peak;
        for region in &graph.regions {
            self.measure(graph, region);
            let mut best = [i32::MAX / 4; 2];
            for leaders in [Leaders::InSourceOrder, Leaders::ByHeight, Leaders::Results, Leaders::All] {
                // The others all load scalars as early as a chain of vector operations lets them.
                if leaders == Leaders::All && best[SCALAR] <= most[SCALAR] {
                    break;
                }
                self.try_order(graph, region, leaders);
                if cost(self.peak, most) < cost(best, most) {
                    best = self.peak;
                    self.order.truncate(region.nodes().start);
                    self.order.extend_from_slice(&self.trial);
                }
                // No order can go below what is live at the region's ends.
                let unavoidable = higher(region.pressure_in, self.current);
                if [SCALAR, VECTOR]
                    .iter()
                    .all(|&bank| best[bank] <= ample[bank].max(unavoidable[bank] + CLOSE_ENOUGH))
                {
                    break;
                }
            }
            if !graph.hints(region).is_empty() {
                best = self.follow_hints(graph, region, best, most);
            }
            self.peaks.push(best);
            worst = higher(worst, best);
        }
        self.links.sort_unstable();
        worst
    }

    /// Reorders the region as its hints ask, and returns its pressure. That is `unhinted` until then.
    fn follow_hints(
        &mut self,
        graph: &Graph,
        region: &Region,
        unhinted: Pressure,
        most: Pressure,
    ) -> Pressure {
        let requests = groups::requests(graph, region);
        let first = region.nodes().start;
        let first_link = self.links.len();
        let mut candidates = Candidates::default();
        let mut last_members = [None; 1 << u8::BITS];
        self.start_trial(graph, region);
        self.grouped = requests.iter().map(|request| request.group.work).collect();
        for request in requests {
            for _ in 0..request.group.size {
                let is_done = |id: u32| self.waiting[id as usize] == DONE;
                let Some(member) = candidates.next(graph, &self.order[first..], request, is_done) else {
                    break;
                };
                self.pull(graph, member);
                let previous = last_members[usize::from(request.group.pipeline)].replace(member);
                if request.is_strict {
                    self.links.extend(previous.map(|previous| (previous, member)));
                }
            }
        }
        self.grouped = Work::empty();
        for place in region.nodes() {
            self.pull(graph, self.order[place]);
        }
        if higher(self.peak, higher(most, unhinted)) != higher(most, unhinted) {
            self.links.truncate(first_link);
            return unhinted;
        }
        self.order[first..].copy_from_slice(&self.trial);
        self.peak
    }

    fn measure(&mut self, graph: &Graph, region: &Region) {
        for id in region.nodes().rev() {
            let mut height = 0;
            let mut serves_loads = true;
            let mut has_users = false;
            for edge in graph.succs(&graph.nodes[id]) {
                let next = &graph.nodes[edge.node()];
                height = height.max(self.heights[edge.node()] + u32::from(edge.is_data() && next.combines));
                if edge.is_data() {
                    has_users = true;
                    serves_loads &= next.is_load || self.serves_loads[edge.node()];
                }
            }
            self.heights[id] = height;
            self.serves_loads[id] = serves_loads && has_users;
        }
    }

    fn start_trial(&mut self, graph: &Graph, region: &Region) {
        self.trial.clear();
        self.current = region.pressure_in;
        self.peak = region.pressure_in;
        graph.count_readers(region, &mut self.readers);
        for id in region.nodes() {
            self.waiting[id] = graph.preds(&graph.nodes[id]).len() as u32;
        }
    }

    fn try_order(&mut self, graph: &Graph, region: &Region, kind: Leaders) {
        self.start_trial(graph, region);
        self.leaders.clear();
        for id in region.nodes() {
            let node = &graph.nodes[id];
            let is_result = !graph.succs(node).iter().any(|edge| edge.is_data());
            let is_arithmetic = node.combines && !node.is_load && !self.serves_loads[id];
            if is_result || kind == Leaders::All || kind != Leaders::Results && is_arithmetic {
                let rank = if kind == Leaders::ByHeight { !self.heights[id] } else { 0 };
                self.leaders.push((rank, id as u32));
            }
        }
        if kind == Leaders::ByHeight {
            self.leaders.sort_unstable();
        }
        for index in 0..self.leaders.len() {
            let (_, leader) = self.leaders[index];
            self.pull(graph, leader);
        }
    }

    /// Runs a node after all that it depends on.
    fn pull(&mut self, graph: &Graph, leader: u32) {
        self.stack.push((leader, 0));
        while let Some(&mut (id, ref mut next)) = self.stack.last_mut() {
            if matches!(self.waiting[id as usize], 0 | DONE) {
                self.stack.pop();
                self.eager.push(id);
                while let Some(ready) = self.eager.pop() {
                    if self.waiting[ready as usize] == 0 {
                        self.run(graph, ready);
                    }
                }
                continue;
            }
            // An accumulator, which is the last operand, goes first: it is the longer chain.
            let preds = graph.preds(&graph.nodes[id as usize]);
            let pred = preds[preds.len() - 1 - *next as usize].node();
            *next += 1;
            if self.waiting[pred] != DONE {
                self.stack.push((pred as u32, 0));
            }
        }
    }

    fn run(&mut self, graph: &Graph, id: u32) {
        let node = &graph.nodes[id as usize];
        self.waiting[id as usize] = DONE;
        self.trial.push(id);
        for kill in graph.kills(node) {
            self.readers[kill.unit()] -= 1;
            self.current[kill.bank()] -= i32::from(self.readers[kill.unit()] == 0);
        }
        for bank in [SCALAR, VECTOR] {
            self.current[bank] += i32::from(node.defs[bank]);
            self.peak[bank] = self.peak[bank].max(self.current[bank]);
        }
        for edge in graph.succs(node).iter().rev() {
            self.waiting[edge.node()] -= 1;
            if self.waiting[edge.node()] == 0 {
                let next = &graph.nodes[edge.node()];
                let mut growth = 0;
                // A vector register is worth two scalar ones.
                for bank in [SCALAR, VECTOR] {
                    growth += i32::from(next.defs[bank]) << bank;
                }
                for kill in graph.kills(next).iter().filter(|kill| self.readers[kill.unit()] == 1) {
                    growth -= 1 << kill.bank();
                }
                if growth <= 0 && !next.is_load && !next.work.intersects(self.grouped) {
                    self.eager.push(edge.node() as u32);
                }
            }
        }
    }
}
