//! List scheduling for latency, within a register budget.
//!
//! The low-pressure order is the fallback, and its next instruction may always run. Any other may run
//! early if the registers that it takes are spare all the way to its own place in that order. Among
//! those whose operands are ready, the one with the earliest deadline goes first; a load's deadline is
//! its latency before its first use, so loads rise as far as the budget lets them.
//!
//! An MFMA goes first whenever its pipe is free, and other work fills the slots until it is free again.

use super::graph::{Graph, Node, Region};
use super::pressure::{Pressure, SCALAR, VECTOR, higher};
use super::queue::Queue;
use super::timing::Pipe;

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
    debt: [i16; 2],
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
    states: Vec<State>,
    readers: Vec<u32>,
    chunks: Vec<Pressure>,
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
    /// The region's first node.
    base: usize,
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
        order: &[u32],
        links: &[(u32, u32)],
        budget: Pressure,
        mut emit: impl FnMut(&Node),
    ) -> Outcome {
        self.prepare(graph, region, order, budget);
        self.add_links(region, links);
        self.set_deadlines(graph, order);
        let mut now = 0;
        let mut current = region.pressure_in;
        let mut peak = region.pressure_in;
        while (self.front as usize) < order.len() {
            let Some((id, debt)) = self.pick(graph, &mut now) else { continue };
            let node = &graph.nodes[id];
            emit(node);
            for kill in graph.kills(node) {
                self.readers[kill.unit()] -= 1;
                current[kill.bank()] -= i32::from(self.readers[kill.unit()] == 0);
            }
            for bank in [SCALAR, VECTOR] {
                current[bank] += i32::from(node.defs[bank]);
                peak[bank] = peak[bank].max(current[bank]);
                self.debt[bank] += i32::from(debt[bank]);
            }
            let state = &mut self.states[id - self.base];
            state.is_done = true;
            state.debt = debt;
            while let Some(&oldest) = order.get(self.front as usize)
                && let state = self.states[oldest as usize - self.base]
                && state.is_done
            {
                self.debt = [SCALAR, VECTOR].map(|bank| self.debt[bank] - i32::from(state.debt[bank]));
                self.front += 1;
            }
            let timing = node.timing;
            let done_at = self.occupy_pipe(node, now);
            now += u32::from(timing.issue);
            for edge in graph.succs(node) {
                let next = &graph.nodes[edge.node()];
                // The matrix pipe forwards an accumulator to itself.
                let is_forwarded = timing.pipe == Pipe::Matrix && next.timing.pipe == Pipe::Matrix;
                let ready_at = if edge.is_data() && !is_forwarded { done_at } else { 0 };
                self.satisfy(graph, edge.node(), ready_at, now);
            }
            if self.states[id - self.base].is_linked {
                let (_, next) = links[links.partition_point(|&(own, _)| (own as usize) < id)];
                self.satisfy(graph, next as usize, 0, now);
            }
        }
        Outcome { peak, time: now.max(self.free_at[Pipe::Matrix as usize]) }
    }

    /// Returns when the result of a node that issues `now` arrives.
    #[inline]
    fn occupy_pipe(&mut self, node: &Node, now: u32) -> u32 {
        let timing = node.timing;
        if timing.pipe == Pipe::None {
            return now + u32::from(timing.latency);
        }
        let pipe = timing.pipe as usize;
        self.free_at[pipe] = self.free_at[pipe].max(now) + u32::from(timing.busy);
        self.drained_at[pipe] = self.free_at[pipe] + u32::from(timing.latency);
        self.drained_at[pipe]
    }

    /// Notes that a predecessor of `id` has run.
    #[inline]
    fn satisfy(&mut self, graph: &Graph, id: usize, ready_at: u32, now: u32) {
        let state = &mut self.states[id - self.base];
        state.ready_at = state.ready_at.max(ready_at);
        state.waiting -= 1;
        if state.waiting == 0 {
            let drained_at = match graph.nodes[id].timing.drains {
                Pipe::None => 0,
                pipe => self.drained_at[pipe as usize].max(self.drained_at[Pipe::Lds as usize]),
            };
            state.ready_at = state.ready_at.max(drained_at);
            self.release(graph, id, now);
        }
    }

    fn add_links(&mut self, region: &Region, links: &[(u32, u32)]) {
        let start = links.partition_point(|&(first, _)| (first as usize) < self.base);
        for &(first, second) in
            links[start..].iter().take_while(|&&(first, _)| region.nodes().contains(&(first as usize)))
        {
            self.states[first as usize - self.base].is_linked = true;
            self.states[second as usize - self.base].waiting += 1;
        }
    }

    fn prepare(&mut self, graph: &Graph, region: &Region, order: &[u32], budget: Pressure) {
        self.base = region.nodes().start;
        self.front = 0;
        self.debt = [0; 2];
        self.free_at.fill(0);
        self.drained_at.fill(0);
        self.fallback_peak = [0; 2];
        self.readers.resize(self.readers.len().max(graph.unit_count), 0);
        wavesmith_mir::refill(&mut self.states, order.len(), State::default());
        self.chunks.clear();
        graph.count_readers(region, &mut self.readers);
        let mut current = region.pressure_in;
        for (place, &id) in order.iter().enumerate() {
            let node = &graph.nodes[id as usize];
            let state = &mut self.states[id as usize - self.base];
            state.place = place as u32;
            state.waiting = graph.preds(node).len() as u32;
            for kill in graph.kills(node) {
                self.readers[kill.unit()] -= 1;
                current[kill.bank()] -= i32::from(self.readers[kill.unit()] == 0);
            }
            if place % CHUNK == 0 {
                self.chunks.push([0; 2]);
            }
            for bank in [SCALAR, VECTOR] {
                current[bank] += i32::from(node.defs[bank]);
                self.chunks[place / CHUNK][bank] = self.chunks[place / CHUNK][bank].max(current[bank]);
                self.fallback_peak[bank] = self.fallback_peak[bank].max(current[bank]);
            }
        }
        self.budget = higher(budget, self.fallback_peak);
        graph.count_readers(region, &mut self.readers);
    }

    /// Also releases the nodes that have no predecessors.
    fn set_deadlines(&mut self, graph: &Graph, order: &[u32]) {
        let len = order.len() as i32;
        // When the MFMAs after the current node must have started, if they are to end with the region.
        let mut multiplies_start = len;
        for &id in order.iter().rev() {
            let id = id as usize;
            let node = &graph.nodes[id];
            let timing = node.timing;
            let duration = i32::from(timing.latency) + i32::from(timing.busy);
            let mut own = self.states[id - self.base];
            // A result that is used in a later region is wanted by the end of this one.
            let latest = if node.is_load { len - duration } else { len };
            own.deadline = latest.min(own.place as i32);
            own.leads_to_load = node.is_load;
            for edge in graph.succs(node) {
                let next = &self.states[edge.node() - self.base];
                let is_awaited = edge.is_data()
                    || timing.pipe != Pipe::None && graph.nodes[edge.node()].timing.drains != Pipe::None;
                own.deadline = own.deadline.min(next.deadline - if is_awaited { duration } else { 1 });
                own.leads_to_load |= next.leads_to_load;
            }
            if timing.pipe == Pipe::Matrix {
                own.deadline = own.deadline.min(multiplies_start - i32::from(timing.busy));
                multiplies_start = own.deadline;
            }
            self.states[id - self.base] = own;
            if own.waiting == 0 {
                self.release(graph, id, 0);
            }
        }
    }

    #[inline]
    fn release(&mut self, graph: &Graph, id: usize, now: u32) {
        let state = &self.states[id - self.base];
        if state.ready_at > now {
            return self.pending.push(state.ready_at, id);
        }
        let queue = if graph.nodes[id].timing.pipe == Pipe::Matrix {
            &mut self.ready_multiplies
        } else {
            &mut self.ready
        };
        queue.push((i64::from(state.deadline) + KEY_BIAS) as u32, id);
    }

    /// The next node and its debt, or nothing if the queues have only been moved along.
    #[inline]
    fn pick(&mut self, graph: &Graph, now: &mut u32) -> Option<(usize, [i16; 2])> {
        while let Some(first) = self.pending.peek()
            && first.key <= *now
        {
            self.pending.pop();
            self.release(graph, first.node, *now);
        }
        if self.blocked_count > 0 {
            (0..Pipe::COUNT).for_each(|pipe| self.unblock(graph, pipe, *now));
        }
        let matrix_free_at = self.free_at[Pipe::Matrix as usize];
        loop {
            let multiply = if matrix_free_at <= *now { self.ready_multiplies.pop() } else { None };
            let Some(first) = multiply.or_else(|| self.ready.pop()) else { break };
            if let Some(debt) = self.admit(graph, first.node, 0) {
                return Some((first.node, debt));
            }
            let pipe = graph.nodes[first.node].timing.pipe;
            self.blocked[pipe as usize].push(self.states[first.node - self.base].place, first.node);
            self.blocked_count += 1;
        }
        let next_multiply = (!self.ready_multiplies.is_empty()).then_some(matrix_free_at);
        let next_arrival = self.pending.peek().map(|first| first.key);
        *now = next_arrival.into_iter().chain(next_multiply).min().unwrap_or(*now);
        None
    }

    /// Releases the blocked nodes of a pipe for which there are registers again.
    #[inline]
    fn unblock(&mut self, graph: &Graph, pipe: usize, now: u32) {
        let Some(first) = self.blocked[pipe].peek() else { return };
        let spare = if graph.nodes[first.node].is_load && !self.ready.is_empty() { BATCH } else { 0 };
        if self.admit(graph, first.node, spare).is_none() {
            return;
        }
        while let Some(next) = self.blocked[pipe].peek()
            && (next.node == first.node
                || self.ready.len() < MOST_READY && self.admit(graph, next.node, 0).is_some())
        {
            self.blocked[pipe].pop();
            self.blocked_count -= 1;
            self.release(graph, next.node, now);
        }
    }

    /// The debt that running a node now would incur, if that leaves `spare` VGPRs of the budget.
    #[inline]
    fn admit(&self, graph: &Graph, id: usize, spare: i32) -> Option<[i16; 2]> {
        let node = &graph.nodes[id];
        let state = &self.states[id - self.base];
        if state.place == self.front {
            return Some([0; 2]);
        }
        let mut debt = node.defs;
        for kill in graph.kills(node) {
            debt[kill.bank()] -= i16::from(self.readers[kill.unit()] == 1);
        }
        if debt[SCALAR] <= 0 && debt[VECTOR] <= 0 {
            // It frees registers. That can only repay the debts of its operands, which fall due before it would run.
            let mut owed = [0; 2];
            for edge in graph.preds(node) {
                let pred = &self.states[edge.node() - self.base];
                if pred.place > self.front {
                    owed = [SCALAR, VECTOR].map(|bank| owed[bank] + pred.debt[bank].max(0));
                }
            }
            return Some([SCALAR, VECTOR].map(|bank| debt[bank].max(-owed[bank])));
        }
        if !state.leads_to_load && state.place - self.front > ARITHMETIC_REACH {
            return None;
        }
        debt = debt.map(|debt| debt.max(0));
        let fits = |peak: Pressure| {
            [(SCALAR, 0), (VECTOR, spare)].iter().all(|&(bank, spare)| {
                debt[bank] == 0
                    || peak[bank] + self.debt[bank] + i32::from(debt[bank]) + spare <= self.budget[bank]
            })
        };
        let chunks = &self.chunks[self.front as usize / CHUNK..=(state.place as usize - 1) / CHUNK];
        let on_the_way = || chunks.iter().copied().fold([0; 2], higher);
        (fits(self.fallback_peak) || chunks.len() <= MOST_CHUNKS && fits(on_the_way())).then_some(debt)
    }
}
