//! List scheduling for latency, within a register budget.
//!
//! The low-pressure order is the fallback, and its next instruction may always run. Any other may run
//! early if the registers that it takes are spare all the way to its own place in that order. Among
//! those whose operands are ready, the one with the earliest deadline goes first; a load's deadline is
//! its latency before its first use, so loads rise as far as the budget lets them.

use super::graph::{Graph, Node, Region};
use super::pressure::{Pressure, SCALAR, VECTOR, higher};
use super::queue::Queue;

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
    is_done: bool,
}

#[derive(Default)]
pub struct ListScheduler {
    states: Vec<State>,
    readers: Vec<u32>,
    chunks: Vec<Pressure>,
    /// The nodes whose operands have arrived, by deadline.
    ready: Queue,
    /// Those whose predecessors have run, by the time when their operands arrive.
    pending: Queue,
    /// Those that lack registers, by their place in the fallback order.
    blocked: Queue,
    /// The region's first node.
    base: usize,
    /// The first place whose node has not run.
    front: u32,
    debt: Pressure,
    fallback_peak: Pressure,
    budget: Pressure,
}

impl ListScheduler {
    /// Gives `emit` the region's nodes in their final order, and returns its peak pressure.
    pub fn run(
        &mut self,
        graph: &Graph,
        region: &Region,
        order: &[u32],
        budget: Pressure,
        mut emit: impl FnMut(&Node),
    ) -> Pressure {
        self.prepare(graph, region, order, budget);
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
            for edge in graph.succs(node) {
                let next = &mut self.states[edge.node() - self.base];
                let delay = if edge.is_data() { u32::from(node.latency) } else { 0 };
                next.ready_at = next.ready_at.max(now + delay);
                next.waiting -= 1;
                if next.waiting == 0 {
                    self.release(edge.node(), now + u32::from(node.issue));
                }
            }
            now += u32::from(node.issue);
        }
        peak
    }

    fn prepare(&mut self, graph: &Graph, region: &Region, order: &[u32], budget: Pressure) {
        self.base = region.nodes().start;
        self.front = 0;
        self.debt = [0; 2];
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
        self.set_deadlines(graph, region);
    }

    /// Also releases the nodes that have no predecessors.
    fn set_deadlines(&mut self, graph: &Graph, region: &Region) {
        let len = region.nodes().len() as i32;
        for id in region.nodes().rev() {
            let node = &graph.nodes[id];
            let mut own = self.states[id - self.base];
            // A result that is used in a later region is wanted by the end of this one.
            let latest = if node.is_load { len - i32::from(node.latency) } else { len };
            own.deadline = latest.min(own.place as i32);
            own.leads_to_load = node.is_load;
            for edge in graph.succs(node) {
                let next = &self.states[edge.node() - self.base];
                let distance = if edge.is_data() { i32::from(node.latency) } else { 1 };
                own.deadline = own.deadline.min(next.deadline - distance);
                own.leads_to_load |= next.leads_to_load;
            }
            self.states[id - self.base] = own;
            if own.waiting == 0 {
                self.release(id, 0);
            }
        }
    }

    #[inline]
    fn release(&mut self, id: usize, now: u32) {
        let state = &self.states[id - self.base];
        if state.ready_at <= now {
            self.ready.push((i64::from(state.deadline) + KEY_BIAS) as u32, id);
        } else {
            self.pending.push(state.ready_at, id);
        }
    }

    /// The next node and its debt, or nothing if the queues have only been moved along.
    #[inline]
    fn pick(&mut self, graph: &Graph, now: &mut u32) -> Option<(usize, [i16; 2])> {
        while let Some(first) = self.pending.peek()
            && first.key <= *now
        {
            self.pending.pop();
            self.release(first.node, *now);
        }
        self.unblock(graph, *now);
        while let Some(first) = self.ready.pop() {
            match self.admit(graph, first.node, 0) {
                Some(debt) => return Some((first.node, debt)),
                None => self.blocked.push(self.states[first.node - self.base].place, first.node),
            }
        }
        if let Some(first) = self.pending.peek() {
            *now = first.key;
        }
        None
    }

    /// Releases the blocked nodes for which there are registers again.
    #[inline]
    fn unblock(&mut self, graph: &Graph, now: u32) {
        let Some(first) = self.blocked.peek() else { return };
        let spare = if graph.nodes[first.node].is_load && !self.ready.is_empty() { BATCH } else { 0 };
        if self.admit(graph, first.node, spare).is_none() {
            return;
        }
        self.blocked.pop();
        self.release(first.node, now);
        while let Some(next) = self.blocked.peek()
            && self.ready.len() < MOST_READY
            && self.admit(graph, next.node, 0).is_some()
        {
            self.blocked.pop();
            self.release(next.node, now);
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
