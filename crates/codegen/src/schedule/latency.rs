//! List scheduling for latency, within a register budget.
//!
//! The low-pressure order is the fallback, and its next instruction may always run. Any other may run
//! early if the registers that it takes are spare all the way to its own place in that order. Among
//! those whose operands are ready, the one with the earliest deadline goes first; a load's deadline is
//! its latency before its first use, so loads rise as far as the budget lets them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use super::graph::{Graph, Node, Region};
use super::{Pressure, SCALAR, VECTOR};

/// The fallback's pressure is kept as the maximum of each run of this many instructions.
const CHUNK: usize = 8;
const MOST_CHUNKS: usize = 64;
/// How far ahead arithmetic that leads to no load may take registers.
const ARITHMETIC_REACH: u32 = 96;
/// Loads that had to wait for registers resume when there is room for several, to form clauses.
const BATCH: i32 = 3;
const KEY_BIAS: i64 = 1 << 31;

#[derive(Clone, Copy, Default)]
struct State {
    /// Its place in the fallback order.
    place: u32,
    deadline: i32,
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
    /// By deadline, by the time when their operands arrive, and by place.
    ready: BinaryHeap<Reverse<u64>>,
    pending: BinaryHeap<Reverse<u64>>,
    blocked: BinaryHeap<Reverse<u64>>,
    base: usize,
    /// The first place whose node has not run.
    front: u32,
    debt: Pressure,
    fallback_peak: Pressure,
    budget: Pressure,
}

fn entry(key: u32, id: usize) -> Reverse<u64> {
    Reverse(u64::from(key) << 32 | id as u64)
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
            while let Some(state) = order
                .get(self.front as usize)
                .map(|&id| self.states[id as usize - self.base])
                .filter(|state| state.is_done)
            {
                self.debt = [SCALAR, VECTOR].map(|bank| self.debt[bank] - i32::from(state.debt[bank]));
                self.front += 1;
            }
            for edge in graph.succs(node) {
                let next = &mut self.states[edge.node() - self.base];
                next.ready_at =
                    next.ready_at.max(now + if edge.is_data() { u32::from(node.latency) } else { 0 });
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
        self.budget = [SCALAR, VECTOR].map(|bank| budget[bank].max(self.fallback_peak[bank]));
        graph.count_readers(region, &mut self.readers);
        for id in region.nodes().rev() {
            let node = &graph.nodes[id];
            let mut own = self.states[id - self.base];
            // A result that is used in a later region is wanted by the end of this one.
            own.deadline = (own.place as i32)
                .min(order.len() as i32 - i32::from(node.latency) * i32::from(node.is_load));
            own.leads_to_load = node.is_load;
            for edge in graph.succs(node) {
                let next = &self.states[edge.node() - self.base];
                own.deadline = own
                    .deadline
                    .min(next.deadline - if edge.is_data() { i32::from(node.latency) } else { 1 });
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
            self.ready.push(entry((i64::from(state.deadline) + KEY_BIAS) as u32, id));
        } else {
            self.pending.push(entry(state.ready_at, id));
        }
    }

    /// The next node and its debt, or nothing if the queues have only been moved along.
    #[inline]
    fn pick(&mut self, graph: &Graph, now: &mut u32) -> Option<(usize, [i16; 2])> {
        while let Some(&Reverse(first)) = self.pending.peek().filter(|first| (first.0 >> 32) as u32 <= *now) {
            self.pending.pop();
            self.release(first as u32 as usize, *now);
        }
        if let Some(&Reverse(first)) = self.blocked.peek() {
            let id = first as u32 as usize;
            let spare = if graph.nodes[id].is_load && !self.ready.is_empty() { BATCH } else { 0 };
            if self.admit(graph, id, spare).is_some() {
                self.blocked.pop();
                self.release(id, *now);
                // Those behind it get their turn too.
                while let Some(&Reverse(next)) = self.blocked.peek().filter(|next| {
                    self.admit(graph, next.0 as u32 as usize, 0).is_some() && self.ready.len() < 16
                }) {
                    self.blocked.pop();
                    self.release(next as u32 as usize, *now);
                }
            }
        }
        while let Some(Reverse(first)) = self.ready.pop() {
            let id = first as u32 as usize;
            match self.admit(graph, id, 0) {
                Some(debt) => return Some((id, debt)),
                None => self.blocked.push(entry(self.states[id - self.base].place, id)),
            }
        }
        if let Some(first) = self.pending.peek() {
            *now = (first.0 >> 32) as u32;
        }
        None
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
            // What it frees can only repay what its early operands owe, which falls due before it does.
            let owed = graph
                .preds(node)
                .iter()
                .map(|edge| &self.states[edge.node() - self.base])
                .filter(|pred| pred.place > self.front);
            let owed =
                owed.fold([0; 2], |sum, pred| [sum[0] + pred.debt[0].max(0), sum[1] + pred.debt[1].max(0)]);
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
        let on_the_way = || {
            chunks.iter().fold([0; 2], |most: Pressure, chunk| [most[0].max(chunk[0]), most[1].max(chunk[1])])
        };
        (fits(self.fallback_peak) || chunks.len() <= MOST_CHUNKS && fits(on_the_way())).then_some(debt)
    }
}
