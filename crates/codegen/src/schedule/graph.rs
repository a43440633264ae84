//! The dependence graph of every region, and what each instruction does to register pressure.
//!
//! A node is an instruction with those that are glued to it. Within a region a unit is written once, or by a chain
//! in which each write reads the one before. So registers give true dependences only, and no false ones.

use std::ops::Range;

use wavesmith_isa::Target;
use wavesmith_mir::liveness::Liveness;
use wavesmith_mir::{Code, Inst, Kind, Marks, Opd, Payload, Work, make_room, refill};

use super::accesses::Accesses;
use super::pressure::{Pressure, SCALAR, VECTOR, bank_of, raise};
use super::timing::{self, Timing};

const NO_NODE: u32 = u32::MAX;
const NO_EDGE: u32 = u32::MAX;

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

#[derive(Clone, Copy)]
pub struct Node {
    insts: Span,
    preds: Span,
    kills: Span,
    /// The latest edge that leaves it.
    last_succ: u32,
    /// The registers that become live with it, less those that die with it in every order.
    pub growth: [i16; 2],
    /// Of all its instructions together.
    pub timing: Timing,
    /// It is empty in a block without hints.
    pub work: Work,
    pub is_load: bool,
    /// Whether it reads vector values from more than one operand.
    pub combines: bool,
    /// Whether another node of the region reads its result.
    pub has_users: bool,
}

impl Node {
    #[inline]
    pub fn insts(&self) -> Range<usize> {
        self.insts.range()
    }

    /// Where in [`Graph::edges`] those are that lead to it.
    #[inline]
    pub fn preds(&self) -> Range<u32> {
        self.preds.start..self.preds.end
    }

    #[inline]
    pub fn pred_count(&self) -> u32 {
        self.preds.end - self.preds.start
    }
}

/// A dependence.
#[derive(Clone, Copy)]
pub struct Edge {
    pub from: u32,
    pub to: u32,
    /// The edge before it that leaves the same node.
    sibling: u32,
    /// Whether a value passes along it.
    pub is_data: bool,
}

/// A unit that dies in its region, at whichever of several readers runs last.
#[derive(Clone, Copy)]
struct Kill(u32);

impl Kill {
    #[inline]
    fn new(unit: usize, bank: usize) -> Self {
        Self((unit << 1 | bank) as u32)
    }

    #[inline]
    fn unit(self) -> usize {
        (self.0 >> 1) as usize
    }

    #[inline]
    fn release(self, pressure: &mut Pressure) {
        let is_vector = (self.0 & 1) as i32;
        pressure[SCALAR] -= 1 - is_vector;
        pressure[VECTOR] -= is_vector;
    }
}

/// A node in some order, and the pressure after it.
#[derive(Clone, Copy)]
pub struct Step {
    pub node: u32,
    pub pressure: Pressure,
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

/// What the walk through a block knows of a unit.
#[derive(Clone, Copy)]
struct Trace {
    /// The position after its last use in the block.
    dies_at: u32,
    /// The last node that wrote it, and the last that read it.
    writer: u32,
    reader: u32,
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
    /// In the order of the nodes that they lead to.
    pub edges: Vec<Edge>,
    pub regions: Vec<Region>,
    /// The most registers in use outside any region.
    pub pinned_peak: Pressure,
    kills: Vec<Kill>,
    hints: Vec<Hint>,
    /// One for each unit.
    traces: Vec<Trace>,
    /// The variables that are live out of the current block, but with a value from its last, pinned instructions.
    rewritten: Vec<usize>,
    /// The positions of the current block's pinned instructions, and then its end.
    stops: Vec<u32>,
    block_has_hints: bool,
    accesses: Accesses,
}

impl Graph {
    pub fn unit_count(&self) -> usize {
        self.traces.len()
    }

    /// The edges that leave a node, the latest first.
    #[inline]
    pub fn succs(&self, node: &Node) -> impl Iterator<Item = &Edge> {
        let edges = &self.edges[..];
        let mut next = node.last_succ;
        std::iter::from_fn(move || {
            let edge = edges.get(next as usize)?;
            next = edge.sibling;
            Some(edge)
        })
    }

    #[inline]
    fn kills(&self, node: &Node) -> impl Iterator<Item = Kill> {
        // Most nodes have none or one, so a slice would cost more to make than to read.
        node.kills.range().map(|index| self.kills[index])
    }

    /// What a node would do to the pressure if it ran next. `readers` counts those that have not run.
    #[inline(always)]
    pub fn growth(&self, node: &Node, readers: &[u32]) -> Pressure {
        let mut growth = node.growth.map(i32::from);
        for kill in self.kills(node).filter(|kill| readers[kill.unit()] == 1) {
            kill.release(&mut growth);
        }
        growth
    }

    /// Brings `readers` and `pressure` past a node.
    #[inline(always)]
    pub fn run(&self, node: &Node, readers: &mut [u32], pressure: &mut Pressure) {
        pressure[SCALAR] += i32::from(node.growth[SCALAR]);
        pressure[VECTOR] += i32::from(node.growth[VECTOR]);
        for kill in self.kills(node) {
            readers[kill.unit()] -= 1;
            if readers[kill.unit()] == 0 {
                kill.release(pressure);
            }
        }
    }

    pub fn hints(&self, region: &Region) -> &[Hint] {
        &self.hints[region.hints.range()]
    }

    fn region_kills(&self, region: &Region) -> &[Kill] {
        let nodes = &self.nodes[region.nodes()];
        &self.kills[nodes[0].kills.start as usize..nodes[nodes.len() - 1].kills.end as usize]
    }

    /// Sets the unit of each of the region's kills to the number of its readers. All must be 0 before.
    pub fn count_readers(&self, region: &Region, readers: &mut [u32]) {
        self.region_kills(region).iter().for_each(|kill| readers[kill.unit()] += 1);
    }

    /// Sets those units back to 0.
    pub fn forget_readers(&self, region: &Region, readers: &mut [u32]) {
        self.region_kills(region).iter().for_each(|kill| readers[kill.unit()] = 0);
    }

    pub fn build(&mut self, code: &Code, liveness: &Liveness, target: &Target) {
        make_room(&mut self.nodes, code.insts.len());
        make_room(&mut self.edges, 2 * code.insts.len());
        make_room(&mut self.kills, 2 * code.insts.len());
        self.regions.clear();
        self.hints.clear();
        self.pinned_peak = [0; 2];
        refill(&mut self.traces, code.units.len(), Trace { dies_at: 0, writer: NO_NODE, reader: NO_NODE });
        for (index, block) in code.blocks.iter().enumerate() {
            let mut pressure = liveness.live_in(index).sizes();
            self.find_deaths(code, liveness, index);
            let mut start = block.start as usize;
            for stop in 0..self.stops.len() {
                let stop = self.stops[stop] as usize;
                // What is glued to a pinned instruction stays with it.
                let glued = code.insts[start..stop].iter().rev().take_while(|inst| inst.has(Marks::GLUED));
                let end = stop - glued.count();
                if start < end {
                    self.add_region(code, start..end, block.loop_depth, &mut pressure, target);
                }
                start = (stop + 1).min(block.end as usize);
                (end..start).for_each(|position| self.step_over(code, position, &mut pressure));
            }
            self.rewritten.drain(..).for_each(|unit| self.traces[unit].dies_at = LIVE_OUT);
        }
    }

    /// Also finds the block's stops and hints.
    fn find_deaths(&mut self, code: &Code, liveness: &Liveness, index: usize) {
        let block = &code.blocks[index];
        let insts = &code.insts[block.range()];
        let traces = &mut self.traces[..];
        liveness.live_out(index.wrapping_sub(1)).compare(liveness.live_out(index), |unit, leaves| {
            traces[unit].dies_at = if leaves { LIVE_OUT } else { 0 };
        });
        // Where the block's last instructions write a variable, the value that came in is not live out.
        for inst in insts.iter().rev().take_while(|inst| inst.has(Marks::PINNED)) {
            let is_replaced = |opd: &Opd| code.units[opd.first()].is_variable && !inst.src.contains(opd);
            for opd in inst.virtual_defs().filter(is_replaced) {
                let leaving =
                    opd.range().filter(|&unit| std::mem::take(&mut traces[unit].dies_at) == LIVE_OUT);
                self.rewritten.extend(leaving);
            }
        }
        self.stops.clear();
        self.block_has_hints = false;
        for (inst, position) in insts.iter().zip(block.start..block.end) {
            if inst.has(Marks::PINNED) {
                self.stops.push(position);
            } else if inst.kind == Kind::Hint {
                self.block_has_hints = true;
            }
            inst.for_each_used_unit(|unit| traces[unit].dies_at = traces[unit].dies_at.max(position + 1));
        }
        self.stops.push(block.end);
    }

    /// Follows the pressure across a pinned instruction.
    fn step_over(&mut self, code: &Code, position: usize, pressure: &mut Pressure) {
        let inst = &code.insts[position];
        let after = position as u32 + 1;
        inst.for_each_used_unit(|unit| {
            if self.traces[unit].dies_at == after {
                self.traces[unit].dies_at = 0;
                pressure[bank_of(code, unit)] -= 1;
            }
        });
        for opd in inst.virtual_defs().filter(|opd| !inst.src.contains(opd)) {
            let is_variable = code.units[opd.first()].is_variable;
            // A copy of something that lives on will most likely share its register.
            let will_coalesce = inst.kind == Kind::Copy
                && inst.src[0].is_virtual()
                && self.traces[inst.src[0].first()].dies_at != 0
                && is_variable;
            for unit in opd.range() {
                if (is_variable || self.traces[unit].dies_at > after) && !will_coalesce {
                    pressure[bank_of(code, unit)] += 1;
                }
            }
        }
        raise(&mut self.pinned_peak, *pressure);
    }

    fn add_region(
        &mut self,
        code: &Code,
        range: Range<usize>,
        loop_depth: u8,
        pressure: &mut Pressure,
        target: &Target,
    ) {
        let Self { nodes, edges, kills, hints, traces, accesses, .. } = self;
        let first_node = nodes.len() as u32;
        let first_hint = hints.len() as u32;
        let end = range.end as u32;
        let mut walk = Walk { code, nodes, edges, kills, traces, first_node, end, pressure: *pressure };
        let mut multiplies = false;
        let mut is_glued = false;
        accesses.start_region();
        for (inst, position) in code.insts[range.clone()].iter().zip(range.start as u32..end) {
            let timing = timing::of(inst, target);
            let id = if is_glued { walk.extend_node(timing) } else { walk.open_node(position, timing) };
            walk.add_registers(inst, id, position + 1);
            if inst.kind != Kind::Valu || inst.has(Marks::ORDERED) {
                accesses.add_memory(inst, id, |pred| walk.add_edge(pred, id, false));
                multiplies |= inst.kind == Kind::Matrix;
                walk.nodes[id as usize].is_load |= inst.kind.is_memory() && inst.dst[0].is_some();
            }
            if self.block_has_hints {
                // A glued run counts as its last instruction, which the others serve.
                if inst.kind.is_real() {
                    walk.nodes[id as usize].work = Work::of(inst);
                }
                accesses.add_work(inst, id, |pred| walk.add_edge(pred, id, false));
                if matches!(inst.payload, Payload::Group(_) | Payload::Interleave(_)) {
                    hints.push(Hint { node: id, request: inst.payload });
                }
            }
            walk.nodes[id as usize].preds.end = walk.edges.len() as u32;
            is_glued = inst.has(Marks::GLUED);
        }
        let pressure_in = std::mem::replace(pressure, walk.pressure);
        let nodes = Span { start: first_node, end: nodes.len() as u32 };
        let hints = Span { start: first_hint, end: hints.len() as u32 };
        self.regions.push(Region { nodes, pressure_in, loop_depth, multiplies, hints });
    }
}

/// Adds the nodes of one region to the graph.
struct Walk<'a> {
    code: &'a Code,
    nodes: &'a mut Vec<Node>,
    edges: &'a mut Vec<Edge>,
    kills: &'a mut Vec<Kill>,
    traces: &'a mut [Trace],
    first_node: u32,
    /// The position after the region.
    end: u32,
    /// In the order of the source.
    pressure: Pressure,
}

impl Walk<'_> {
    #[inline]
    fn open_node(&mut self, position: u32, timing: Timing) -> u32 {
        let empty_at = |start: usize| Span { start: start as u32, end: start as u32 };
        self.nodes.push(Node {
            insts: Span { start: position, end: position + 1 },
            preds: empty_at(self.edges.len()),
            kills: empty_at(self.kills.len()),
            last_succ: NO_EDGE,
            growth: [0; 2],
            timing,
            work: Work::empty(),
            is_load: false,
            combines: false,
            has_users: false,
        });
        self.nodes.len() as u32 - 1
    }

    /// Makes the next instruction a part of the latest node.
    fn extend_node(&mut self, timing: Timing) -> u32 {
        let node = self.nodes.last_mut().expect("a node is open");
        node.insts.end += 1;
        node.timing = node.timing.then(timing);
        self.nodes.len() as u32 - 1
    }

    #[inline(always)]
    fn add_edge(&mut self, from: u32, to: u32, is_data: bool) {
        let source = &mut self.nodes[from as usize];
        source.has_users |= is_data;
        let sibling = std::mem::replace(&mut source.last_succ, self.edges.len() as u32);
        self.edges.push(Edge { from, to, sibling, is_data });
    }

    /// `after` is the position after the instruction.
    #[inline(always)]
    fn add_registers(&mut self, inst: &Inst, id: u32, after: u32) {
        let earlier_nodes = id - self.first_node;
        let is_earlier = |node: u32, first_node: u32| node.wrapping_sub(first_node) < earlier_nodes;
        let mut growth = [0; 2];
        let mut vector_operands = 0;
        let mut previous = NO_NODE;
        for &opd in inst.src.iter().filter(|opd| opd.is_virtual()) {
            let bank = bank_of(self.code, opd.first());
            vector_operands += usize::from(bank == VECTOR);
            for unit in opd.range() {
                let Trace { dies_at, writer, reader } = self.traces[unit];
                if reader == id {
                    continue;
                }
                self.traces[unit].reader = id;
                if writer != previous && is_earlier(writer, self.first_node) {
                    self.add_edge(writer, id, true);
                    previous = writer;
                }
                if dies_at == after && !is_earlier(reader, self.first_node) {
                    growth[bank] -= 1;
                } else if dies_at <= self.end {
                    self.kills.push(Kill::new(unit, bank));
                    self.pressure[bank] -= i32::from(dies_at == after);
                }
            }
        }
        for &opd in inst.dst.iter().filter(|opd| opd.is_virtual()) {
            let mut live = 0;
            for unit in opd.range() {
                self.traces[unit].writer = id;
                live += i32::from(self.traces[unit].dies_at > after);
            }
            if !inst.has_source(opd) {
                growth[bank_of(self.code, opd.first())] += live;
            }
        }
        let node = &mut self.nodes[id as usize];
        node.combines |= vector_operands > 1;
        node.kills.end = self.kills.len() as u32;
        for bank in [SCALAR, VECTOR] {
            node.growth[bank] += growth[bank] as i16;
            self.pressure[bank] += growth[bank];
        }
    }
}
