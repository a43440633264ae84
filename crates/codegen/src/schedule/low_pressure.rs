//! Finds an order of low register pressure for each region.
//!
//! A region keeps the order of its source if that needs few registers. Otherwise some nodes are chosen as *leaders*. Each is emitted in turn, right after a depth-first walk has emitted its missing
//! operands. Any node that frees as many registers as it takes is emitted as soon as it is ready. No one choice of
//! leaders suits all code, so a region that is short of registers tries several and keeps the best.
//!
//! Where hints ask for groups of instructions, the members of those then lead in turn, unless that would spill.

use wavesmith_mir::{Work, make_room, refill};

use super::graph::{Graph, Region, Step};
use super::groups::{self, Candidates};
use super::pressure::Pressure;

/// The first choice is the results and the nodes that combine values, as the source has them. These are the others.
#[derive(Clone, Copy, PartialEq)]
enum Leaders {
    /// The same nodes, farthest from the end first: all sums of a tile advance together.
    ByHeight,
    /// Only the results: each is finished before the next is begun.
    Results,
    /// Every node, which keeps the order of the source.
    All,
}

/// What the search knows of a node.
#[derive(Clone, Copy, Default)]
struct State {
    /// Its predecessors that have not run, or `DONE`.
    waiting: u32,
    /// Whether it is a load, or its result only goes into addresses of loads.
    serves_loads: bool,
    /// Whether it leads when those that combine values do.
    leads: bool,
}

#[derive(Default)]
pub struct Orders {
    /// The nodes of every region, each in its chosen order. An order that is being tried follows them.
    pub order: Vec<Step>,
    /// The highest pressure in each region.
    pub peaks: Vec<Pressure>,
    /// Pairs of nodes that hints put one after the other, sorted.
    pub links: Vec<(u32, u32)>,
    states: Vec<State>,
    /// For each unit that several nodes may kill, its readers that have not run.
    readers: Vec<u32>,
    /// For each node of the region, the most combining nodes on any path from it.
    heights: Vec<u32>,
    /// The leaders, each with a rank to sort them by.
    ranked: Vec<u64>,
    /// The nodes of the depth-first walk, each with the edge that it has followed last.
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
const CLOSE_ENOUGH: Pressure = Pressure::new(4, 4);

/// What orders are compared by. SGPRs count only where they would spill.
fn cost(peak: Pressure, most: Pressure) -> i32 {
    peak.vector() + (peak.scalar() - most.scalar()).max(0)
}

impl Orders {
    /// Returns the highest pressure of the chosen orders. Up to `ample` registers, the first will do. Hints may
    /// raise it up to `most`.
    pub fn choose(&mut self, graph: &Graph, ample: Pressure, most: Pressure) -> Pressure {
        self.peaks.clear();
        self.links.clear();
        make_room(&mut self.order, 2 * graph.nodes.len());
        // What an earlier function has left is either overwritten or 0.
        self.states.resize(self.states.len().max(graph.nodes.len()), State::default());
        self.readers.resize(self.readers.len().max(graph.unit_count()), 0);
        let mut worst = graph.pinned_peak;
        for region in &graph.regions {
            let mut best = self.search(graph, region, ample, most);
            if !graph.hints(region).is_empty() {
                best = self.follow_hints(graph, region, best, most);
            }
            self.peaks.push(best);
            worst.raise(best);
        }
        self.links.sort_unstable();
        worst
    }

    /// Appends the region's best order, and returns its pressure.
    fn search(&mut self, graph: &Graph, region: &Region, ample: Pressure, most: Pressure) -> Pressure {
        // No order can go below what is live at the region's ends.
        let unavoidable = region.pressure_in.max(region.pressure_out);
        let enough = ample.max(unavoidable + CLOSE_ENOUGH);
        self.start_trial(graph, region);
        if !region.source_peak.exceeds(enough) {
            return self.keep_source_order(graph, region);
        }
        self.find_leaders(graph, region);
        for id in region.nodes() {
            if self.states[id].leads {
                self.pull(graph, id as u32);
            }
        }
        let mut best = self.peak;

        for leaders in [Leaders::ByHeight, Leaders::Results, Leaders::All] {
            // The others all load scalars as early as a chain of vector operations lets them.
            let is_needless = leaders == Leaders::All && best.scalar() <= most.scalar();
            if is_needless || !best.exceeds(enough) {
                break;
            }
            let to_beat = cost(best, most);
            let is_better = self.try_order(graph, region, leaders, |peak| cost(peak, most) < to_beat);
            self.end_trial(region, is_better);
            if is_better {
                best = self.peak;
            }
        }
        best
    }

    fn keep_source_order(&mut self, graph: &Graph, region: &Region) -> Pressure {
        let mut pressure = region.pressure_in;
        let mut peak = pressure;
        let steps = graph.nodes[region.nodes()].iter().zip(region.nodes()).map(|(node, id)| {
            graph.run(node, &mut self.readers, &mut pressure);
            peak.raise(pressure);
            Step { node: id as u32, pressure }
        });
        self.order.extend(steps);
        peak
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
        let first_link = self.links.len();
        let mut candidates = Candidates::default();
        let mut last_members = [None; 1 << u8::BITS];
        self.restart_trial(graph, region);
        self.grouped = requests.iter().map(|request| request.group.work).collect();
        for request in requests {
            for _ in 0..request.group.size {
                let is_done = |id: u32| self.states[id as usize].waiting == DONE;
                let Some(member) = candidates.next(graph, &self.order[region.places()], request, is_done)
                else {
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
        for place in region.places() {
            self.pull(graph, self.order[place].node);
        }
        let fits = !self.peak.exceeds(most.max(unhinted));
        self.end_trial(region, fits);
        if !fits {
            self.links.truncate(first_link);
            return unhinted;
        }
        self.peak
    }

    /// Makes the states of the region's nodes, ready for the first trial.
    fn find_leaders(&mut self, graph: &Graph, region: &Region) {
        let states = &mut self.states[..];
        for (node, id) in graph.nodes[region.nodes()].iter().zip(region.nodes()).rev() {
            let serves_loads = node.is_load
                || node.has_users
                    && graph.succs(node).all(|edge| !edge.is_data || states[edge.to as usize].serves_loads);
            let leads = !node.has_users || node.combines && !serves_loads;
            states[id] = State { waiting: node.pred_count(), serves_loads, leads };
        }
    }

    fn start_trial(&mut self, graph: &Graph, region: &Region) {
        self.current = region.pressure_in;
        self.peak = region.pressure_in;
        graph.count_readers(region, &mut self.readers);
    }

    fn restart_trial(&mut self, graph: &Graph, region: &Region) {
        for (state, node) in self.states[region.nodes()].iter_mut().zip(&graph.nodes[region.nodes()]) {
            state.waiting = node.pred_count();
        }
        self.start_trial(graph, region);
    }

    /// Drops the order that has been tried, or the one before it.
    fn end_trial(&mut self, region: &Region, is_kept: bool) {
        if is_kept {
            self.order.copy_within(region.places().end.., region.places().start);
        }
        self.order.truncate(region.places().end);
    }

    /// Gives up, and returns false, as soon as the peak is not `good`.
    fn try_order(
        &mut self,
        graph: &Graph,
        region: &Region,
        kind: Leaders,
        good: impl Fn(Pressure) -> bool,
    ) -> bool {
        self.rank_leaders(graph, region, kind);
        self.restart_trial(graph, region);
        for index in 0..self.ranked.len() {
            self.pull(graph, self.ranked[index] as u32);
            if !good(self.peak) {
                graph.forget_readers(region, &mut self.readers);
                return false;
            }
        }
        true
    }

    fn rank_leaders(&mut self, graph: &Graph, region: &Region, kind: Leaders) {
        self.ranked.clear();
        if kind != Leaders::ByHeight {
            let leaders = region.nodes().filter(|&id| kind == Leaders::All || !graph.nodes[id].has_users);
            return self.ranked.extend(leaders.map(|id| id as u64));
        }
        let first = region.nodes().start;
        refill(&mut self.heights, region.nodes().len(), 0);
        for id in region.nodes().rev() {
            let node = &graph.nodes[id];
            let height = self.heights[id - first];
            for edge in node.preds().map(|index| &graph.edges[index as usize]) {
                let before = &mut self.heights[edge.from as usize - first];
                *before = (*before).max(height + u32::from(edge.is_data && node.combines));
            }
            if self.states[id].leads {
                self.ranked.push(u64::from(!height) << 32 | id as u64);
            }
        }
        self.ranked.sort_unstable();
    }

    /// Runs a node after all that it depends on.
    #[inline]
    fn pull(&mut self, graph: &Graph, leader: u32) {
        if self.states[leader as usize].waiting != DONE {
            self.walk_from(graph, leader);
        }
    }

    fn walk_from(&mut self, graph: &Graph, leader: u32) {
        let mut id = leader;
        let mut edge = graph.nodes[id as usize].preds().end;
        loop {
            let waiting = self.states[id as usize].waiting;
            if waiting != 0 && waiting != DONE {
                // An accumulator, which is the last operand, goes first: it is the longer chain.
                edge -= 1;
                let pred = graph.edges[edge as usize].from;
                if self.states[pred as usize].waiting != DONE {
                    self.stack.push((id, edge));
                    id = pred;
                    edge = graph.nodes[pred as usize].preds().end;
                }
                continue;
            }
            let mut ready = (waiting == 0).then_some(id);
            while let Some(next) = ready {
                ready = self.run(graph, next).or_else(|| self.eager.pop());
            }
            let Some(user) = self.stack.pop() else { return };
            (id, edge) = user;
        }
    }

    /// Of the nodes that this makes eager, it returns the one to run first, and keeps the others.
    #[inline(always)]
    fn run(&mut self, graph: &Graph, id: u32) -> Option<u32> {
        let Self { states, readers, current, .. } = self;
        let node = &graph.nodes[id as usize];
        states[id as usize].waiting = DONE;
        graph.run(node, readers, current);
        self.peak.raise(*current);
        self.order.push(Step { node: id, pressure: *current });
        let mut first_eager = None;
        for edge in graph.succs(node) {
            let waiting = &mut states[edge.to as usize].waiting;
            *waiting -= 1;
            if *waiting != 0 {
                continue;
            }
            let next = &graph.nodes[edge.to as usize];
            let growth = graph.growth(next, readers);
            // A vector register is worth two scalar ones.
            let is_free = growth.scalar() + 2 * growth.vector() <= 0;
            if is_free
                && !next.is_load
                && !next.work.intersects(self.grouped)
                && let Some(later) = first_eager.replace(edge.to)
            {
                self.eager.push(later);
            }
        }
        first_eager
    }
}
