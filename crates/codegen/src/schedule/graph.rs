//! The dependence graph of every region, and what each instruction does to register pressure.
//!
//! A node is an instruction with those that are glued to it. Within a region a unit is written once, or by a chain
//! in which each write reads the one before. So registers give true dependences only, and no false ones.

use std::ops::Range;

use wavesmith_isa::Target;
use wavesmith_mir::liveness::Liveness;
use wavesmith_mir::{Code, Inst, Kind, Marks, Payload, Work, refill};

use super::accesses::Accesses;
use super::pressure::{Pressure, VECTOR, bank_of, higher};
use super::timing::{self, Timing};

const NO_NODE: u32 = u32::MAX;

/// In place of the position at which a unit dies: it is live out of the block.
const LIVE_OUT: u32 = u32::MAX;

/// A range of indices that can be copied.
#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    end: u32,
}

impl Span {
    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy, Default)]
pub struct Node {
    pub first: u32,
    len: u32,
    preds: Span,
    succs: Span,
    kills: Span,
    /// The registers that become live with it.
    pub defs: [i16; 2],
    /// Of all its instructions together.
    pub timing: Timing,
    /// It is empty in a function without hints.
    pub work: Work,
    pub is_load: bool,
    /// Whether it reads vector values from more than one operand.
    pub combines: bool,
}

impl Node {
    pub fn insts(&self) -> Range<usize> {
        self.first as usize..(self.first + self.len) as usize
    }
}

/// The other end of a dependence, and whether a value passes along it.
#[derive(Clone, Copy, Default)]
pub struct Edge(u32);

impl Edge {
    #[inline]
    fn new(node: u32, is_data: bool) -> Self {
        Self(node << 1 | u32::from(is_data))
    }

    #[inline]
    pub fn node(self) -> usize {
        (self.0 >> 1) as usize
    }

    #[inline]
    pub fn is_data(self) -> bool {
        self.0 & 1 != 0
    }
}

/// A unit that dies in its region, at whichever of its readers runs last.
#[derive(Clone, Copy)]
pub struct Kill(u32);

impl Kill {
    #[inline]
    fn new(unit: usize, bank: usize) -> Self {
        Self((unit << 1 | bank) as u32)
    }

    #[inline]
    pub fn unit(self) -> usize {
        (self.0 >> 1) as usize
    }

    #[inline]
    pub fn bank(self) -> usize {
        (self.0 & 1) as usize
    }
}

pub struct Region {
    nodes: Span,
    pub pressure_in: Pressure,
    pub loop_depth: u8,
    /// Whether it has any matrix instruction.
    pub multiplies: bool,
    hints: Span,
}

impl Region {
    pub fn nodes(&self) -> Range<usize> {
        self.nodes.range()
    }
}

/// Where an instruction is in the region that is being built.
#[derive(Clone, Copy)]
struct Place {
    /// The region's first node, and the instruction's own.
    first_node: u32,
    node: u32,
    /// The positions after the instruction and after the region.
    after: u32,
    region_end: u32,
}

/// A hint that asks for an order, and its node.
#[derive(Clone, Copy)]
pub struct Hint {
    pub node: u32,
    pub request: Payload,
}

#[derive(Default)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub regions: Vec<Region>,
    /// The most registers in use outside any region.
    pub pinned_peak: Pressure,
    pub unit_count: usize,
    preds: Vec<Edge>,
    succs: Vec<Edge>,
    kills: Vec<Kill>,
    /// For each unit, the position after its last use in the current block.
    dies_at: Vec<u32>,
    /// For each unit, the last node that wrote it, and the last that read it.
    writer: Vec<u32>,
    reader: Vec<u32>,
    /// The variables that are live out of the current block, but with a value from its last, pinned instructions.
    rewritten: Vec<usize>,
    accesses: Accesses,
    has_hints: bool,
    hints: Vec<Hint>,
}

impl Graph {
    #[inline]
    pub fn preds(&self, node: &Node) -> &[Edge] {
        &self.preds[node.preds.range()]
    }

    #[inline]
    pub fn succs(&self, node: &Node) -> &[Edge] {
        &self.succs[node.succs.range()]
    }

    #[inline]
    pub fn kills(&self, node: &Node) -> &[Kill] {
        &self.kills[node.kills.range()]
    }

    pub fn hints(&self, region: &Region) -> &[Hint] {
        &self.hints[region.hints.range()]
    }

    /// Sets each unit that dies in the region to the number of its readers. All must be 0 before.
    pub fn count_readers(&self, region: &Region, readers: &mut [u32]) {
        let nodes = &self.nodes[region.nodes()];
        let kills = &self.kills[nodes[0].kills.start as usize..nodes[nodes.len() - 1].kills.end as usize];
        kills.iter().for_each(|kill| readers[kill.unit()] += 1);
    }

    pub fn build(&mut self, code: &Code, liveness: &Liveness, target: &Target) {
        self.nodes.clear();
        self.regions.clear();
        self.preds.clear();
        self.kills.clear();
        self.hints.clear();
        self.has_hints = code.insts.iter().any(|inst| inst.kind == Kind::Hint && !inst.has(Marks::PINNED));
        self.pinned_peak = [0; 2];
        self.unit_count = code.units.len();
        refill(&mut self.dies_at, code.units.len(), 0);
        refill(&mut self.writer, code.units.len(), NO_NODE);
        refill(&mut self.reader, code.units.len(), NO_NODE);
        for (index, block) in code.blocks.iter().enumerate() {
            let mut pressure = liveness.live_in(index).sizes();
            self.find_deaths(code, liveness, index);
            let mut start = block.start as usize;
            while start < block.end as usize {
                let insts = &code.insts[start..block.end as usize];
                let mut len = insts.iter().position(|inst| inst.has(Marks::PINNED)).unwrap_or(insts.len());
                while len > 0 && insts[len - 1].has(Marks::GLUED) {
                    len -= 1;
                }
                if len > 0 {
                    self.add_region(code, start..start + len, block.loop_depth, &mut pressure, target);
                } else {
                    self.step_over(code, start, &mut pressure);
                }
                start += len.max(1);
            }
            self.rewritten.drain(..).for_each(|unit| self.dies_at[unit] = LIVE_OUT);
        }
        self.invert_edges();
    }

    fn find_deaths(&mut self, code: &Code, liveness: &Liveness, index: usize) {
        let block = &code.blocks[index];
        let insts = &code.insts[code.blocks[index].range()];
        liveness.live_out(index.wrapping_sub(1)).compare(liveness.live_out(index), |unit, leaves| {
            self.dies_at[unit] = if leaves { LIVE_OUT } else { 0 };
        });
        // Where the block's last instructions write a variable, the value that came in is not live out.
        for inst in insts.iter().rev().take_while(|inst| inst.has(Marks::PINNED)) {
            let is_replaced =
                |opd: &wavesmith_mir::Opd| code.units[opd.first()].is_variable && !inst.src.contains(opd);
            for opd in inst.virtual_defs().filter(is_replaced) {
                let leaving = opd.range().filter(|&unit| std::mem::take(&mut self.dies_at[unit]) == LIVE_OUT);
                self.rewritten.extend(leaving);
            }
        }
        for (inst, after) in insts.iter().zip(block.start + 1..) {
            for opd in inst.virtual_uses() {
                self.dies_at[opd.range()].iter_mut().for_each(|end| *end = after.max(*end));
            }
        }
    }

    /// Follows the pressure across a pinned instruction.
    fn step_over(&mut self, code: &Code, position: usize, pressure: &mut Pressure) {
        let inst = &code.insts[position];
        for unit in inst.virtual_uses().flat_map(|opd| opd.range()) {
            if self.dies_at[unit] == position as u32 + 1 {
                self.dies_at[unit] = 0;
                pressure[bank_of(code, unit)] -= 1;
            }
        }
        for opd in inst.virtual_defs().filter(|opd| !inst.src.contains(opd)) {
            // A copy of something that lives on will most likely share its register.
            let will_coalesce = inst.kind == Kind::Copy
                && inst.src[0].is_virtual()
                && self.dies_at[inst.src[0].first()] != 0
                && code.units[opd.first()].is_variable;
            for unit in opd.range() {
                let is_live = code.units[unit].is_variable || self.dies_at[unit] > position as u32 + 1;
                if is_live && !will_coalesce {
                    pressure[bank_of(code, unit)] += 1;
                }
            }
        }
        self.pinned_peak = higher(self.pinned_peak, *pressure);
    }

    fn add_region(
        &mut self,
        code: &Code,
        range: Range<usize>,
        loop_depth: u8,
        pressure: &mut Pressure,
        target: &Target,
    ) {
        let base = self.nodes.len() as u32;
        let pressure_in = *pressure;
        let first_hint = self.hints.len() as u32;
        let mut multiplies = false;
        self.accesses.start_region();
        let mut position = range.start;
        while position < range.end {
            let id = self.nodes.len() as u32;
            let mut node = Node { first: position as u32, ..Node::default() };
            node.preds.start = self.preds.len() as u32;
            node.kills.start = self.kills.len() as u32;
            loop {
                let inst = &code.insts[position];
                position += 1;
                let place = Place {
                    first_node: base,
                    node: id,
                    after: position as u32,
                    region_end: range.end as u32,
                };
                self.add_uses(code, inst, &mut node, place, pressure);
                self.accesses.add_memory(inst, id, |pred| self.preds.push(Edge::new(pred, false)));
                if self.has_hints {
                    self.add_hinted(inst, &mut node, id);
                }
                for opd in inst.virtual_defs() {
                    let live = self.dies_at[opd.range()].iter().filter(|&&end| end > position as u32).count();
                    let grown = if inst.src.contains(&opd) { 0 } else { live };
                    node.defs[bank_of(code, opd.first())] += grown as i16;
                    pressure[bank_of(code, opd.first())] += grown as i32;
                    self.writer[opd.range()].fill(id);
                }
                node.timing = node.timing.then(timing::of(inst, target));
                multiplies |= inst.kind == Kind::Matrix;
                node.is_load |= inst.kind.is_memory() && inst.dst[0].is_some();
                if !inst.has(Marks::GLUED) {
                    break;
                }
            }
            node.len = position as u32 - node.first;
            node.preds.end = self.preds.len() as u32;
            node.kills.end = self.kills.len() as u32;
            self.nodes.push(node);
        }
        let nodes = Span { start: base, end: self.nodes.len() as u32 };
        let hints = Span { start: first_hint, end: self.hints.len() as u32 };
        self.regions.push(Region { nodes, pressure_in, loop_depth, multiplies, hints });
    }

    #[inline]
    fn add_uses(&mut self, code: &Code, inst: &Inst, node: &mut Node, place: Place, pressure: &mut Pressure) {
        let id = place.node;
        let mut vector_operands = 0;
        let mut previous = NO_NODE;
        for opd in inst.virtual_uses() {
            let bank = bank_of(code, opd.first());
            vector_operands += usize::from(bank == VECTOR);
            for unit in opd.range() {
                if std::mem::replace(&mut self.reader[unit], id) == id {
                    continue;
                }
                let writer = self.writer[unit];
                if writer != previous && (place.first_node..id).contains(&writer) {
                    self.preds.push(Edge::new(writer, true));
                    previous = writer;
                }
                if self.dies_at[unit] <= place.region_end {
                    self.kills.push(Kill::new(unit, bank));
                    pressure[bank] -= i32::from(self.dies_at[unit] == place.after);
                }
            }
        }
        node.combines |= vector_operands > 1;
    }

    fn add_hinted(&mut self, inst: &Inst, node: &mut Node, id: u32) {
        // A glued run counts as its last instruction, which the others serve.
        if inst.kind.is_real() {
            node.work = Work::of(inst);
        }
        self.accesses.add_work(inst, id, |pred| self.preds.push(Edge::new(pred, false)));
        if matches!(inst.payload, Payload::Group(_) | Payload::Interleave(_)) {
            self.hints.push(Hint { node: id, request: inst.payload });
        }
    }

    /// Makes the successors from the predecessors, by a counting sort.
    fn invert_edges(&mut self) {
        self.preds.iter().for_each(|edge| self.nodes[edge.node()].succs.end += 1);
        let mut next = 0;
        for node in &mut self.nodes {
            let count = node.succs.end;
            node.succs = Span { start: next, end: next };
            next += count;
        }
        refill(&mut self.succs, self.preds.len(), Edge::default());
        for id in 0..self.nodes.len() {
            for edge in &self.preds[self.nodes[id].preds.range()] {
                let slot = &mut self.nodes[edge.node()].succs.end;
                self.succs[*slot as usize] = Edge::new(id as u32, edge.is_data());
                *slot += 1;
            }
        }
    }
}
