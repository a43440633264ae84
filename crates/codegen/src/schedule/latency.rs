//! List scheduling for latency, within a register budget.
//!
//! The low-pressure order is the fallback, and its next instruction may always run. Any other may run
//! early if the registers that it takes are spare all the way to its own place in that order. Among
//! those whose operands are ready, the one with the earliest deadline goes first; a load's deadline is
//! its latency before its first use, so loads rise as far as the budget lets them.
//!
//! An MFMA goes first whenever its pipe is free, and other work fills the slots until it is free again.

use std::cell::Cell;

use super::graph::{Graph, Node, Region, Step};
use super::pressure::Pressure;
use super::queue::Queue;
use super::timing::{Pipe, Timing};

/// The fallback's pressure is kept as the maximum of each run of this many instructions.
const CHUNK: usize = 8;
const MOST_CHUNKS: usize = 64;
/// How far ahead arithmetic that leads to no load may take registers.
const ARITHMETIC_REACH: u32 = 96;
/// Loads that had to wait for registers resume when there is room for several, to form clauses.
const BATCH: i32 = 3;
/// Nodes are unblocked only while fewer than this are ready.
const MOST_READY: usize = 16;
/// Added to a deadline, which may be negative, to make a key of it.
const KEY_BIAS: i64 = 1 << 31;

#[derive(Clone, Copy, Default)]
struct State {
    /// Its place in the fallback order.
    place: u32,
    deadline: i32,
    /// Its predecessors that have not run.
    waiting: u32,
    ready_at: u32,
    /// The registers that it holds beyond what the fallback would, until the fallback reaches it.
    debt: Pressure,
    /// These two are its node's.
    pipe: Pipe,
    drains: Pipe,
    leads_to_load: bool,
    /// Whether a hint links another node to it.
    is_linked: bool,
    is_done: bool,
}

pub struct Outcome {
    pub peak: Pressure,
    /// The issue slots that one wave takes by itself.
    pub time: u32,
}

#[derive(Default)]
pub struct ListScheduler {
    /// One for each node of the function.
    states: Vec<State>,
    /// For each unit that several nodes may kill, its readers that have not run.
    readers: Vec<u32>,
    chunks: Vec<Pressure>,
    /// The nodes that have no predecessors, the last first.
    roots: Vec<usize>,
    /// The chunk that last had no room for a node. It usually has none for the next either.
    fullest_chunk: Cell<usize>,
    /// The nodes whose operands have arrived, by deadline.
    ready: Queue,
    /// The same for MFMAs.
    ready_multiplies: Queue,
    /// Those whose predecessors have run, by the time when their operands arrive.
    pending: Queue,
    /// Those that lack registers, by their place in the fallback order. Each pipe has its own queue, so that
    /// a slow load can resume before the quick ones that it is to overtake.
    blocked: [Queue; Pipe::COUNT],
    blocked_count: usize,
    /// For each pipe, when it can take another instruction, and when its latest result arrives.
    free_at: [u32; Pipe::COUNT],
    drained_at: [u32; Pipe::COUNT],

    /// The first place whose node has not run.
    front: u32,
    debt: Pressure,
    fallback_peak: Pressure,
    budget: Pressure,
}

impl ListScheduler {
    /// Gives `emit` the region's nodes in their final order.
    pub fn run(
        &mut self,
        graph: &Graph,
        region: &Region,
        order: &[Step],
        links: &[(u32, u32)],
        budget: Pressure,
        mut emit: impl FnMut(&Node),
    ) -> Outcome {
        self.prepare(graph, region, order, budget);
        self.set_deadlines(graph, order);
        self.add_links(region, links);
        for index in 0..self.roots.len() {
            let root = self.roots[index];
            if self.states[root].waiting == 0 {
                self.release(root, 0);
            }
        }
        let mut now = 0;
        let mut current = region.pressure_in;
        let mut peak = region.pressure_in;
        while (self.front as usize) < order.len() {
            let Some((id, debt)) = self.pick(graph, &mut now) else { continue };
            let node = &graph.nodes[id];
            emit(node);
            graph.run(node, &mut self.readers, &mut current);
            peak.raise(current);
            let is_linked = self.states[id].is_linked;
            self.finish(id, debt, order);
            let done_at = self.occupy_pipe(node, now);
            now += u32::from(node.timing.issue);
            let multiplies = node.timing.pipe == Pipe::Matrix;
            for edge in graph.succs(node) {
                // The matrix pipe forwards an accumulator to itself.
                let is_forwarded = multiplies && self.states[edge.to as usize].pipe == Pipe::Matrix;
                let ready_at = if edge.is_data && !is_forwarded { done_at } else { 0 };
                self.satisfy(edge.to as usize, ready_at, now);
            }
            if is_linked {
                let (_, next) = links[links.partition_point(|&(own, _)| (own as usize) < id)];
                self.satisfy(next as usize, 0, now);
            }
        }
        Outcome { peak, time: now.max(self.free_at[Pipe::Matrix as usize]) }
    }

    /// Notes that a node has run. A debt is repaid when the fallback order reaches its node.
    #[inline(always)]
    fn finish(&mut self, id: usize, debt: Pressure, order: &[Step]) {
        let state = &mut self.states[id];
        if state.place != self.front {
            state.is_done = true;
            state.debt = debt;
            self.debt += debt;
            return;
        }
        self.front += 1;
        while let Some(oldest) = order.get(self.front as usize)
            && let state = &self.states[oldest.node as usize]
            && state.is_done
        {
            self.debt -= state.debt;
            self.front += 1;
        }
    }

    /// Returns when the result of a node that issues `now` arrives.
    #[inline(always)]
    fn occupy_pipe(&mut self, node: &Node, now: u32) -> u32 {
        let timing = &node.timing;
        if timing.pipe == Pipe::None {
            return now + u32::from(timing.latency);
        }
        let pipe = timing.pipe as usize;
        self.free_at[pipe] = self.free_at[pipe].max(now) + u32::from(timing.busy);
        self.drained_at[pipe] = self.free_at[pipe] + u32::from(timing.latency);
        self.drained_at[pipe]
    }

    /// Notes that a predecessor of `id` has run.
    #[inline(always)]
    fn satisfy(&mut self, id: usize, ready_at: u32, now: u32) {
        let state = &mut self.states[id];
        state.ready_at = state.ready_at.max(ready_at);
        state.waiting -= 1;
        if state.waiting == 0 {
            if state.drains != Pipe::None {
                let drained_at =
                    self.drained_at[state.drains as usize].max(self.drained_at[Pipe::Lds as usize]);
                state.ready_at = state.ready_at.max(drained_at);
            }
            self.release(id, now);
        }
    }

    fn add_links(&mut self, region: &Region, links: &[(u32, u32)]) {
        let start = links.partition_point(|&(first, _)| (first as usize) < region.nodes().start);
        for &(first, second) in
            links[start..].iter().take_while(|&&(first, _)| region.nodes().contains(&(first as usize)))
        {
            self.states[first as usize].is_linked = true;
            self.states[second as usize].waiting += 1;
        }
    }

    fn prepare(&mut self, graph: &Graph, region: &Region, order: &[Step], budget: Pressure) {
        self.front = 0;
        self.debt = Pressure::ZERO;
        self.free_at.fill(0);
        self.drained_at.fill(0);
        self.readers.resize(self.readers.len().max(graph.unit_count()), 0);
        self.states.resize(self.states.len().max(graph.nodes.len()), State::default());
        self.chunks.clear();
        self.chunks.extend(order.chunks(CHUNK).map(|steps| highest(steps.iter().map(|step| step.pressure))));
        self.fallback_peak = highest(self.chunks.iter().copied());
        self.budget = budget.max(self.fallback_peak);
        graph.count_readers(region, &mut self.readers);
    }

    /// Makes the state of each node.
    fn set_deadlines(&mut self, graph: &Graph, order: &[Step]) {
        let states = &mut self.states[..];
        self.roots.clear();
        let len = order.len() as i32;
        // When the MFMAs after the current node must have started, if they are to end with the region.
        let mut multiplies_start = len;
        for (place, step) in order.iter().enumerate().rev() {
            let node = &graph.nodes[step.node as usize];
            let Timing { latency, pipe, busy, drains, .. } = node.timing;
            let duration = i32::from(latency) + i32::from(busy);
            // A result that is used in a later region is wanted by the end of this one.
            let mut deadline = if node.is_load { (len - duration).min(place as i32) } else { place as i32 };
            let mut leads_to_load = node.is_load;
            for edge in graph.succs(node) {
                let next = &states[edge.to as usize];
                let is_awaited = edge.is_data || pipe != Pipe::None && next.drains != Pipe::None;
                deadline = deadline.min(next.deadline - if is_awaited { duration } else { 1 });
                leads_to_load |= next.leads_to_load;
            }
            if pipe == Pipe::Matrix {
                deadline = deadline.min(multiplies_start - i32::from(busy));
                multiplies_start = deadline;
            }
            let place = place as u32;
            let waiting = node.pred_count();
            if waiting == 0 {
                self.roots.push(step.node as usize);
            }
            states[step.node as usize] =
                State { place, deadline, waiting, pipe, drains, leads_to_load, ..State::default() };
        }
    }

    #[inline(always)]
    fn release(&mut self, id: usize, now: u32) {
        let state = &self.states[id];
        let by_deadline = (i64::from(state.deadline) + KEY_BIAS) as u32;
        let (queue, key) = match state.pipe {
            _ if state.ready_at > now => (&mut self.pending, state.ready_at),
            Pipe::Matrix => (&mut self.ready_multiplies, by_deadline),
            _ => (&mut self.ready, by_deadline),
        };
        queue.push(key, id);
    }

    /// The next node and its debt, or nothing if the queues have only been moved along.
    #[inline(always)]
    fn pick(&mut self, graph: &Graph, now: &mut u32) -> Option<(usize, Pressure)> {
        while let Some(first) = self.pending.peek()
            && first.key <= *now
        {
            self.pending.pop();
            self.release(first.node, *now);
        }
        if self.blocked_count > 0 {
            for pipe in 0..Pipe::COUNT {
                if let Some(first) = self.blocked[pipe].peek() {
                    self.unblock(graph, pipe, first.node, *now);
                }
            }
        }
        let matrix_free_at = self.free_at[Pipe::Matrix as usize];
        loop {
            let can_multiply = !self.ready_multiplies.is_empty() && matrix_free_at <= *now;
            let queue = if can_multiply { &mut self.ready_multiplies } else { &mut self.ready };
            let Some(first) = queue.pop() else { break };
            if let Some(debt) = self.admit(graph, first.node, 0) {
                return Some((first.node, debt));
            }
            let state = &self.states[first.node];
            self.blocked[state.pipe as usize].push(state.place, first.node);
            self.blocked_count += 1;
        }
        let next_multiply = (!self.ready_multiplies.is_empty()).then_some(matrix_free_at);
        let next_arrival = self.pending.peek().map(|first| first.key);
        *now = next_arrival.into_iter().chain(next_multiply).min().unwrap_or(*now);
        None
    }

    /// Releases the blocked nodes of a pipe for which there are registers again, from its `first` on.
    fn unblock(&mut self, graph: &Graph, pipe: usize, first: usize, now: u32) {
        let mut spare = if graph.nodes[first].is_load && !self.ready.is_empty() { BATCH } else { 0 };
        let mut next = first;
        while self.admit(graph, next, spare).is_some() {
            self.blocked[pipe].pop();
            self.blocked_count -= 1;
            self.release(next, now);
            match self.blocked[pipe].peek() {
                Some(entry) if self.ready.len() < MOST_READY => next = entry.node,
                _ => return,
            }
            spare = 0;
        }
    }

    /// The debt that running a node now would incur, if that leaves `spare` VGPRs of the budget.
    #[inline(always)]
    fn admit(&self, graph: &Graph, id: usize, spare: i32) -> Option<Pressure> {
        let state = &self.states[id];
        if state.place == self.front {
            return Some(Pressure::ZERO);
        }
        let node = &graph.nodes[id];
        let growth = graph.growth(node, &self.readers);
        if growth == Pressure::ZERO {
            return Some(growth);
        }
        if !growth.exceeds(Pressure::ZERO) {
            // It frees registers. That can only repay the debts of its operands, which fall due before it would run.
            let mut repaid = Pressure::ZERO;
            for edge in node.preds() {
                let pred = &self.states[graph.edges[edge as usize].from as usize];
                if pred.place > self.front && pred.debt.exceeds(Pressure::ZERO) {
                    repaid -= pred.debt;
                }
            }
            return Some(growth.max(repaid));
        }
        if !state.leads_to_load && state.place - self.front > ARITHMETIC_REACH {
            return None;
        }
        let mut debt = growth;
        debt.raise(Pressure::ZERO);
        let room = self.budget - self.debt - debt - Pressure::new(0, spare);
        (!self.fallback_peak.exceeds(room) || self.fits_on_the_way(debt, room, state.place)).then_some(debt)
    }

    /// Whether the fallback order stays within `room` from its front up to `place`, in the banks that have a `debt`.
    fn fits_on_the_way(&self, debt: Pressure, room: Pressure, place: u32) -> bool {
        let scalar = if debt.scalar() > 0 { room } else { self.fallback_peak }.scalar();
        let vector = if debt.vector() > 0 { room } else { self.fallback_peak }.vector();
        let exceeds = |peak: &Pressure| peak.exceeds(Pressure::new(scalar, vector));
        if !exceeds(&self.fallback_peak) {
            return true;
        }
        let way = self.front as usize / CHUNK..(place as usize).div_ceil(CHUNK);
        let fullest = self.fullest_chunk.get();
        if way.len() > MOST_CHUNKS || way.contains(&fullest) && exceeds(&self.chunks[fullest]) {
            return false;
        }
        let Some(index) = self.chunks[way.clone()].iter().rposition(exceeds) else { return true };
        self.fullest_chunk.set(way.start + index);
        false
    }
}

#[inline]
fn highest(pressures: impl Iterator<Item = Pressure>) -> Pressure {
    let mut peak = Pressure::ZERO;
    pressures.for_each(|pressure| peak.raise(pressure));
    peak
}
