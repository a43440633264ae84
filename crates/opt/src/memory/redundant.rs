//! Finds the loads whose value is at hand on every path, the stores that every path overwrites, and those
//! that can wait until their loop ends.
//!
//! These are the two classic data-flow problems, on a bit for each of the [`Locations`]. A load that runs in
//! every iteration of a loop is also tried before the loop, which may make the one inside redundant.

use std::ops::Range;

use wavesmith_ir::{Block, Body, Effect, Inst, Opcode, Value};

use super::effects::Effects;
use super::locations::{Locations, Set, is_changeable_load};
use super::merge::Site;
use super::sinking::only_exiting;
use crate::rewrite::Rewriter;

/// Each sweep carries what a loop overwrites one loop further out.
const MAX_SWEEPS: u32 = 8;
/// The registers that the loads which leave one loop may take.
const MAX_HOISTED_DWORDS: u32 = 24;

/// What an instruction does to the locations.
#[derive(Clone, Copy)]
struct Event {
    value: Value,
    /// The location that it loads or stores, or none.
    own: Set,
    reads: Set,
    writes: Set,
}

#[derive(Clone, Default)]
pub struct BlockFacts {
    events: Range<usize>,
    /// The locations whose values are known when it starts, and when it ends.
    pub known_before: Set,
    pub known_after: Set,
    /// For a loop's header, those that are loaded before the loop.
    pub hoisted: Set,
    hoisted_dwords: u32,
    /// Those that are overwritten before anything reads them, from its start on.
    overwritten: Set,
    /// Those that a redundant load reads in it, or after it.
    pub wanted: Set,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// It leaves the value of this location at hand.
    Provides(usize),
    RedundantLoad(usize),
    DeadStore(usize),
    /// A store that is made once, when its loop ends.
    SunkStore(usize),
}

#[derive(Default)]
pub struct Redundancy {
    pub locations: Locations,
    pub blocks: Vec<BlockFacts>,
    pub roles: Vec<Option<Role>>,
    /// The stores that are sunk, each after the block that leaves its loop, in the order of those blocks.
    pub sunk: Vec<(Block, Value)>,
    events: Vec<Event>,
}

/// What an instruction other than a plain access may read and write.
fn reach_of(inst: &Inst) -> Option<(Set, Set)> {
    match inst.effect() {
        Some(Effect::Pure | Effect::Convergent) => None,
        Some(Effect::Read | Effect::ConvergentRead) => Some((Set::MAX, 0)),
        _ => (inst.op.has_access() || inst.op.is_call()).then_some((Set::MAX, Set::MAX)),
    }
}

/// Whether `block` runs in the first iteration of its loop, whenever that is entered.
fn always_runs(rw: &Rewriter, block: Block) -> bool {
    let id = rw.loops.loop_of(block);
    rw.dominators.dominates(block, rw.loops[id].last) && block <= rw.loops[id].first_exiting
}

impl Redundancy {
    /// Says whether it has found more than a look at single blocks would.
    ///
    /// `site_of` gives the site of each access. `is_repeated` is as for [`Locations::find`].
    pub fn find(
        &mut self,
        rw: &Rewriter,
        effects: &Effects,
        sites: &[Site],
        site_of: &[u32],
        is_repeated: impl Fn(&Site) -> bool,
    ) -> bool {
        self.locations.find(&rw.src, sites, &is_repeated);
        if self.locations.all.is_empty() {
            return false;
        }
        self.blocks.clear();
        self.blocks
            .resize(rw.src.blocks.len(), BlockFacts { known_after: Set::MAX, ..BlockFacts::default() });
        self.events.clear();
        for block in rw.src.block_ids() {
            self.list_events(
                rw,
                block,
                effects.of(block),
                |value| &sites[site_of[value.index()] as usize],
                &is_repeated,
            );
        }
        let never_settles = (0..MAX_SWEEPS).all(|_| self.sweep_forwards(rw));
        if never_settles {
            return false;
        }
        self.roles.clear();
        self.roles.resize(rw.src.insts.len(), None);
        let has_redundant_loads = self.mark_loads(rw);
        let has_dead_stores = self.mark_stores(&rw.src);
        self.sink_stores(rw, |store| is_repeated(&sites[site_of[store.index()] as usize]));
        has_redundant_loads || has_dead_stores || !self.sunk.is_empty()
    }

    /// Sinks each store that runs in every iteration, if nothing else in the loop still touches its location.
    fn sink_stores(&mut self, rw: &Rewriter, is_repeated: impl Fn(Value) -> bool) {
        self.sunk.clear();
        for id in rw.loops.ids() {
            let Some(exiting) = only_exiting(rw, id) else { continue };
            let blocks = (rw.loops[id].header.0..=rw.loops[id].last.0).map(Block);
            let events = blocks.flat_map(|block| {
                self.events[self.blocks[block.index()].events.clone()]
                    .iter()
                    .map(move |&event| (block, event))
            });
            let events = events
                .filter(|(_, event)| !matches!(self.roles[event.value.index()], Some(Role::DeadStore(_))));
            let mut written: Set = 0;
            let mut shared: Set = 0;
            for (_, event) in events.clone() {
                shared |= event.reads | written & event.writes;
                written |= event.writes;
            }
            let may_sink = |&(block, event): &(Block, Event)| {
                event.own & event.writes & !shared != 0
                    && rw.dominators.dominates(block, exiting)
                    && is_repeated(event.value)
            };
            for (_, event) in Vec::from_iter(events.filter(may_sink)) {
                self.roles[event.value.index()] = Some(Role::SunkStore(event.own.trailing_zeros() as usize));
                self.sunk.push((exiting, event.value));
            }
        }
        self.sunk.sort_by_key(|&(exiting, _)| exiting);
    }

    fn list_events<'a>(
        &mut self,
        rw: &Rewriter,
        block: Block,
        effects: &[Value],
        site_of: impl Fn(Value) -> &'a Site,
        is_repeated: impl Fn(&Site) -> bool,
    ) {
        let body = &rw.src;
        let first = self.events.len();
        for &value in effects {
            let inst = &body[value];
            if !matches!(inst.op, Opcode::Load | Opcode::Store) || !inst.access().is_plain() {
                self.events.extend(reach_of(inst).map(|(reads, writes)| Event {
                    value,
                    own: 0,
                    reads,
                    writes,
                }));
                continue;
            }
            let site = site_of(value);
            let (own, touched) = self.locations.reached_by(body, site);
            let (reads, writes) = if inst.op == Opcode::Load { (touched, 0) } else { (0, touched) };
            self.events.push(Event { value, own, reads, writes });
            if own != 0 && is_changeable_load(body, site) && is_repeated(site) {
                self.try_before_loop(rw, block, own, inst.ty.dwords());
            }
        }
        self.blocks[block.index()].events = first..self.events.len();
    }

    fn try_before_loop(&mut self, rw: &Rewriter, block: Block, location: Set, dwords: u32) {
        let header = &mut self.blocks[rw.loops[rw.loops.loop_of(block)].header.index()];
        if header.hoisted & location == 0
            && header.hoisted_dwords + dwords <= MAX_HOISTED_DWORDS
            && always_runs(rw, block)
        {
            header.hoisted |= location;
            header.hoisted_dwords += dwords;
        }
    }

    /// Says whether a back edge has brought something new.
    fn sweep_forwards(&mut self, rw: &Rewriter) -> bool {
        let mut is_stale = false;
        for block in rw.src.block_ids() {
            let hoisted = self.blocks[block.index()].hoisted;
            let along = |pred: &Block| {
                self.blocks[pred.index()].known_after | if *pred < block { hoisted } else { 0 }
            };
            let before = rw.cfg.preds(block).iter().map(along).reduce(|a, b| a & b).unwrap_or(0);
            let facts = &mut self.blocks[block.index()];
            let events = self.events[facts.events.clone()].iter();
            let after = events.fold(before, |known, event| known & !event.writes | event.own);
            facts.known_before = before;
            let has_changed = std::mem::replace(&mut facts.known_after, after) != after;
            is_stale |= has_changed && rw.src.edges(block).iter().any(|edge| edge.target <= block);
        }
        is_stale
    }

    /// Says whether any load is served from another block.
    fn mark_loads(&mut self, rw: &Rewriter) -> bool {
        let mut crosses_blocks = false;
        for block in rw.src.block_ids() {
            let facts = &mut self.blocks[block.index()];
            let mut known = facts.known_before;
            let mut inherited = known;
            for event in &mut self.events[facts.events.clone()] {
                let index = event.own.trailing_zeros() as usize;
                if event.writes == 0 && known & event.own != 0 {
                    self.roles[event.value.index()] = Some(Role::RedundantLoad(index));
                    crosses_blocks |= inherited & event.own != 0;
                    facts.wanted |= inherited & event.own;
                    event.reads = 0;
                } else if event.own != 0 {
                    self.roles[event.value.index()] = Some(Role::Provides(index));
                }
                known = known & !event.writes | event.own;
                inherited &= !event.writes;
            }
        }
        self.spread_wanted(rw);
        crosses_blocks
    }

    /// A value is wanted in every earlier block, and throughout the loops around its load.
    fn spread_wanted(&mut self, rw: &Rewriter) {
        let mut wanted = 0;
        for facts in self.blocks.iter_mut().rev() {
            wanted |= facts.wanted;
            facts.wanted = wanted;
        }
        for region in rw.loops.ids().map(|id| &rw.loops[id]).filter(|region| region.depth == 1) {
            let blocks = &mut self.blocks[region.header.index()..=region.last.index()];
            let wanted = blocks[0].wanted;
            blocks.iter_mut().for_each(|facts| facts.wanted = wanted);
        }
    }

    /// Says whether any store is dead. Nothing counts as overwritten along a back edge.
    fn mark_stores(&mut self, body: &Body) -> bool {
        let mut has_dead = false;
        for block in body.block_ids().rev() {
            let targets = body.edges(block).iter().map(|edge| &self.blocks[edge.target.index()]);
            // A load that has left a loop reads on the way into it.
            let along = targets.map(|facts| if facts.hoisted == 0 { facts.overwritten } else { 0 });
            let mut overwritten = along.reduce(|a, b| a & b).unwrap_or(0);
            let facts = &mut self.blocks[block.index()];
            for event in self.events[facts.events.clone()].iter().rev() {
                overwritten &= !event.reads;
                if event.writes != 0 && overwritten & event.own != 0 {
                    self.roles[event.value.index()] =
                        Some(Role::DeadStore(event.own.trailing_zeros() as usize));
                    has_dead = true;
                }
                overwritten |= event.own & event.writes;
            }
            facts.overwritten = overwritten;
        }
        has_dead
    }
}
