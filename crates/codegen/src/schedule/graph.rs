//! The dependence graph of every region, and what each instruction does to register pressure.
//!
//! A node is an instruction with those that are glued to it. Within a region a unit is written once, or by a chain
//! in which each write reads the one before. So registers give true dependences only, and no false ones.

use std::ops::Range;

use wavesmith_isa::Target;
use wavesmith_mir::liveness::Liveness;
use wavesmith_mir::{Code, Inst, Kind, Marks, Payload, Unit, Work, make_room, refill};

use super::accesses::Accesses;
use super::pressure::Pressure;
use super::timing::{self, Timing};

/// The first node is in no region, so that its number can stand for none.
const NO_NODE: u32 = 0;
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

#[derive(Clone, Copy, Default)]
pub struct Node {
    insts: Span,
    preds: Span,
    kills: Span,
    /// The latest edge that leaves it.
    last_succ: u32,
    /// The registers that become live with it, less those that die with it in every order.
    pub growth: Pressure,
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
struct Kill {
    unit: usize,
    register: Pressure,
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
    pub pressure_out: Pressure,
    /// The highest pressure in the order of the source.
    pub source_peak: Pressure,
    pub loop_depth: u8,
    /// Whether it has any matrix instruction.
    pub multiplies: bool,
    hints: Span,
}

impl Region {
    pub fn nodes(&self) -> Range<usize> {
        self.nodes.range()
    }

    /// Where it is in an order of all regions.
    pub fn places(&self) -> Range<usize> {
        self.nodes.start as usize - 1..self.nodes.end as usize - 1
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
        let mut growth = node.growth;
        for kill in self.kills(node).filter(|kill| readers[kill.unit] == 1) {
            growth -= kill.register;
        }
        growth
    }

    /// Brings `readers` and `pressure` past a node.
    #[inline(always)]
    pub fn run(&self, node: &Node, readers: &mut [u32], pressure: &mut Pressure) {
        *pressure += node.growth;
        for kill in self.kills(node) {
            readers[kill.unit] -= 1;
            if readers[kill.unit] == 0 {
                *pressure -= kill.register;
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
        self.region_kills(region).iter().for_each(|kill| readers[kill.unit] += 1);
    }

    /// Sets those units back to 0.
    pub fn forget_readers(&self, region: &Region, readers: &mut [u32]) {
        self.region_kills(region).iter().for_each(|kill| readers[kill.unit] = 0);
    }

    pub fn build(&mut self, code: &Code, liveness: &Liveness, target: &Target) {
        make_room(&mut self.nodes, code.insts.len() + 2);
        self.nodes.push(Node::default());
        make_room(&mut self.edges, 2 * code.insts.len());
        make_room(&mut self.kills, 2 * code.insts.len());
        self.regions.clear();
        self.hints.clear();
        self.pinned_peak = Pressure::ZERO;
        refill(&mut self.traces, code.units.len(), Trace { dies_at: 0, writer: NO_NODE, reader: NO_NODE });
        for (index, block) in code.blocks.iter().enumerate() {
            let [scalar, vector] = liveness.live_in(index).sizes();
            let mut pressure = Pressure::new(scalar, vector);
            self.find_deaths(code, liveness, index);
            let mut start = block.start as usize;
            for stop in 0..self.stops.len() {
                let stop = self.stops[stop] as usize;
                // What is glued to a pinned instruction stays with it.
                let mut end = stop;
                while end > start && code.insts[end - 1].has(Marks::GLUED) {
                    end -= 1;
                }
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
            for &opd in inst.dst.iter().filter(|&&opd| opd.is_virtual() && !inst.has_source(opd)) {
                if code.units[opd.first()].is_variable {
                    opd.for_each_unit(|unit| {
                        if std::mem::take(&mut traces[unit].dies_at) == LIVE_OUT {
                            self.rewritten.push(unit);
                        }
                    });
                }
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
            inst.for_each_used_unit(|unit| {
                if traces[unit].dies_at != LIVE_OUT {
                    traces[unit].dies_at = position + 1;
                }
            });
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
                *pressure -= Pressure::of(code.units[unit].bank);
            }
        });
        for &opd in inst.dst.iter().filter(|&&opd| opd.is_virtual() && !inst.has_source(opd)) {
            let Unit { bank, is_variable, .. } = code.units[opd.first()];
            // A copy of something that lives on will most likely share its register.
            let will_coalesce = is_variable
                && inst.kind == Kind::Copy
                && inst.src[0].is_virtual()
                && self.traces[inst.src[0].first()].dies_at != 0;
            if !will_coalesce {
                opd.for_each_unit(|unit| {
                    if is_variable || self.traces[unit].dies_at > after {
                        *pressure += Pressure::of(bank);
                    }
                });
            }
        }
        self.pinned_peak.raise(*pressure);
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
        let pressure_in = *pressure;
        let mut walk = Walk { units: &code.units, nodes, edges, kills, traces, first_node, end, pressure };
        let mut source_peak = pressure_in;
        let mut multiplies = false;
        let mut is_glued = false;
        accesses.start_region();
        for (inst, position) in code.insts[range.clone()].iter().zip(range.start as u32..end) {
            let id = walk.nodes.len() as u32 - u32::from(is_glued);
            let first_pred = walk.edges.len() as u32;
            let first_kill = walk.kills.len() as u32;
            let Registers { growth, combines } = walk.add_registers(inst, id, position + 1);
            source_peak.raise(*walk.pressure);
            let mut is_load = false;
            if inst.kind != Kind::Valu || inst.has(Marks::ORDERED) {
                accesses.add_memory(inst, id, |pred| walk.add_edge(pred, id, false));
                multiplies |= inst.kind == Kind::Matrix;
                is_load = inst.kind.is_memory() && inst.dst[0].is_some();
            }
            let mut work = Work::empty();
            if self.block_has_hints {
                work = Work::of(inst);
                accesses.add_work(inst, id, |pred| walk.add_edge(pred, id, false));
                if matches!(inst.payload, Payload::Group(_) | Payload::Interleave(_)) {
                    hints.push(Hint { node: id, request: inst.payload });
                }
            }
            walk.nodes.push(Node {
                insts: Span { start: position, end: position + 1 },
                preds: Span { start: first_pred, end: walk.edges.len() as u32 },
                kills: Span { start: first_kill, end: walk.kills.len() as u32 },
                last_succ: NO_EDGE,
                growth,
                timing: timing::of(inst, target),
                work,
                is_load,
                combines,
                has_users: false,
            });
            if is_glued {
                walk.join_last_nodes(inst);
            }
            is_glued = inst.has(Marks::GLUED);
        }
        let nodes = Span { start: first_node, end: nodes.len() as u32 };
        let hints = Span { start: first_hint, end: hints.len() as u32 };
        let pressure_out = *pressure;
        self.regions.push(Region {
            nodes,
            pressure_in,
            pressure_out,
            source_peak,
            loop_depth,
            multiplies,
            hints,
        });
    }
}

/// Adds the nodes of one region to the graph.
struct Walk<'a> {
    units: &'a [Unit],
    nodes: &'a mut Vec<Node>,
    edges: &'a mut Vec<Edge>,
    kills: &'a mut Vec<Kill>,
    traces: &'a mut [Trace],
    first_node: u32,
    /// The position after the region.
    end: u32,
    /// In the order of the source.
    pressure: &'a mut Pressure,
}

/// What an instruction's operands mean for its node.
struct Registers {
    growth: Pressure,
    combines: bool,
}

impl Walk<'_> {
    /// Makes the last node, which is `inst`, a part of the one that it is glued to.
    fn join_last_nodes(&mut self, inst: &Inst) {
        let [.., node, part] = &mut self.nodes[..] else { unreachable!("both have been added") };
        node.insts.end = part.insts.end;
        node.preds.end = part.preds.end;
        node.kills.end = part.kills.end;
        node.growth += part.growth;
        node.timing = node.timing.then(part.timing);
        node.is_load |= part.is_load;
        node.combines |= part.combines;
        // A glued run counts as its last instruction, which the others serve.
        if inst.kind.is_real() {
            node.work = part.work;
        }
        self.nodes.pop();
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
    fn add_registers(&mut self, inst: &Inst, id: u32, after: u32) -> Registers {
        let first_node = self.first_node;
        let mut growth = Pressure::ZERO;
        let mut operands = Pressure::ZERO;
        let mut previous = id;
        for &opd in inst.src.iter().filter(|opd| opd.is_virtual()) {
            let register = Pressure::of(self.units[opd.first()].bank);
            operands += register;
            opd.for_each_unit(
                #[inline(always)]
                |unit| {
                    let trace = &mut self.traces[unit];
                    let Trace { dies_at, writer, reader } = *trace;
                    if reader == id {
                        return;
                    }
                    trace.reader = id;
                    if writer >= first_node && writer != previous && writer != id {
                        self.add_edge(writer, id, true);
                        previous = writer;
                    }
                    if dies_at == after && reader < first_node {
                        growth -= register;
                    } else if dies_at <= self.end {
                        self.kills.push(Kill { unit, register });
                        if dies_at == after {
                            *self.pressure -= register;
                        }
                    }
                },
            );
        }
        for &opd in inst.dst.iter().filter(|opd| opd.is_virtual()) {
            let register = if inst.has_source(opd) {
                Pressure::ZERO
            } else {
                Pressure::of(self.units[opd.first()].bank)
            };
            opd.for_each_unit(|unit| {
                self.traces[unit].writer = id;
                if self.traces[unit].dies_at > after {
                    growth += register;
                }
            });
        }
        *self.pressure += growth;
        Registers { growth, combines: operands.vector() > 1 }
    }
}
