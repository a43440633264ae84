//! Turns allocas into SSA values, and simplifies everything else in the same walk.
//!
//! Assumes canonical control flow. Afterwards an alloca is left only if its address escapes, or if it has
//! variable indices and does not fit a vector.
//!
//! `slots` decides which parts of each alloca become variables, and which blocks need parameters for them. The
//! walk then sees blocks in reverse post-order, so what a slot holds is its latest definition in a block that
//! dominates the current one.

mod buckets;
mod indexed;
mod slots;

use indexed::Window;

pub use slots::Indices;
use slots::{Place, Slots, VARIABLE};
use wavesmith_ir::{Access, Block, Body, Edge, Inst, Opcode::*, Space, Type, Value};
use wavesmith_ir_build::Lanes;
use wavesmith_support::Result;

use crate::env::Env;
use crate::rewrite::{Hooks, Rewriter, Treatment};
use crate::simplify::Scalarize;

const END: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Definition {
    value: Value,
    block: Block,
    /// The previous definition of the same slot, or [`END`].
    earlier: u32,
}

/// The emulator has 4 KiB here that nothing writes.
const NEVER_WRITTEN: u64 = 0x4e80_0000_0000;

#[derive(Default)]
pub struct Promoter {
    /// A slot that is read before it is written gets a value that the emulator knows to be uninitialised.
    pub marks_uninitialised: bool,
    slots: Slots,
    /// The last version of the body that had nothing to promote, and the widest choice of indices for which that holds.
    fruitless: Option<(u64, Indices)>,
    definitions: Vec<Definition>,
    /// The latest definition of each slot.
    latest: Vec<u32>,
    /// The last block that each block dominates.
    reach: Vec<Block>,
    block: Block,
}

impl Promoter {
    /// Says whether there is anything to promote. Uses must have been counted.
    #[inline(never)]
    pub fn plan(&mut self, rw: &Rewriter, indices: Indices) -> bool {
        if self.fruitless.is_some_and(|(version, best)| version == rw.version && indices <= best) {
            return false;
        }
        let is_worthwhile = rw.src.has(|inst| inst.op == Alloca) && self.slots.plan(rw, indices);
        if !is_worthwhile {
            let best = if self.slots.has_indexed_candidates { indices } else { Indices::Any };
            self.fruitless = Some((rw.version, best));
        }
        is_worthwhile
    }

    pub fn run(&mut self, rw: &mut Rewriter, env: &Env) -> Result<()> {
        self.definitions.clear();
        self.latest.clear();
        self.latest.resize(self.slots.slots.len(), END);
        self.reach.clear();
        self.reach.extend(rw.src.block_ids());
        for block in rw.src.block_ids().skip(1).rev() {
            let parent = rw.dominators.idom(block).index();
            self.reach[parent] = self.reach[parent].max(self.reach[block.index()]);
        }
        self.block = Block(0);
        rw.run(&mut Promote { state: self, rest: Scalarize { env } })
    }

    fn define(&mut self, slot: usize, value: Value) {
        match self.definitions.get_mut(self.latest[slot] as usize) {
            Some(latest) if latest.block == self.block => latest.value = value,
            _ => {
                self.definitions.push(Definition { value, block: self.block, earlier: self.latest[slot] });
                self.latest[slot] = self.definitions.len() as u32 - 1;
            }
        }
    }

    fn read(&mut self, rw: &mut Rewriter, slot: usize) -> Value {
        let mut index = self.latest[slot];
        while let Some(&definition) = self.definitions.get(index as usize) {
            if rw.dominators.dominates(definition.block, self.block) {
                return rw.sharpest(definition.value);
            }
            // A definition that dominates no block still to come need not be looked at again.
            if index == self.latest[slot] && self.reach[definition.block.index()] < self.block {
                self.latest[slot] = definition.earlier;
            }
            index = definition.earlier;
        }
        let ty = self.slots.slots[slot].ty;
        if !self.marks_uninitialised {
            return rw.out.undef(ty);
        }
        // Each slot has its own address, so that a report names its own line.
        let address = rw.out.int(Type::I64, NEVER_WRITTEN + 16 * (slot as u64 % 128));
        let pointer = rw.out.bitcast(Type::ptr(Space::GLOBAL), address);
        rw.out.load(ty, pointer, Access::aligned(16))
    }

    /// The dwords that an access of type `ty` through the old `pointer` can reach.
    fn window(&mut self, rw: &mut Rewriter, place: Place, pointer: Value, ty: Type) -> Window {
        let pointer = rw.get(pointer);
        let offset = indexed::byte_offset(&mut rw.out, pointer);
        let object_bytes = self.slots.objects[place.object as usize].size;
        let bytes = indexed::reach(&mut rw.out, offset, ty, object_bytes);
        let parts: Lanes = self.slots.within(place, bytes.clone()).map(|slot| self.read(rw, slot)).collect();
        let dwords = rw.out.concatenate(Type::I32.with_lanes(bytes.len() as u32 / 4), &parts);
        Window { bytes, dwords, offset }
    }

    fn load(&mut self, rw: &mut Rewriter, place: Place, inst: &Inst) -> Value {
        if place.offset == VARIABLE {
            return self.window(rw, place, inst.args[0], inst.ty).load(&mut rw.out, inst.ty);
        }
        let slots = self.slots.covered(place, inst.ty);
        if slots.len() == 1 {
            let whole = self.read(rw, slots.start);
            return rw.out.bitcast(inst.ty, whole);
        }
        let parts: Lanes = slots.map(|slot| self.read(rw, slot)).collect();
        rw.out.concatenate(inst.ty, &parts)
    }

    fn store(&mut self, rw: &mut Rewriter, place: Place, inst: &Inst) {
        let data = rw.get(inst.args[2]);
        let ty = rw.out.ty(data);
        let (bytes, value) = if place.offset == VARIABLE {
            let window = self.window(rw, place, inst.args[0], ty);
            (window.bytes.clone(), window.store(&mut rw.out, data))
        } else {
            (place.offset as u32..place.offset as u32 + ty.bytes(), data)
        };
        for index in self.slots.within(place, bytes.clone()) {
            let slot = self.slots.slots[index];
            let part = rw.out.slice(value, slot.offset - bytes.start, slot.ty);
            self.define(index, part);
        }
    }
}

struct Promote<'a> {
    state: &'a mut Promoter,
    rest: Scalarize<'a>,
}

impl Hooks for Promote<'_> {
    #[inline(always)]
    fn treatment(&self, body: &Body, inst: &Inst) -> Treatment {
        if inst.ty.is_ptr() { Treatment::Ask } else { self.rest.treatment(body, inst) }
    }

    #[inline(always)]
    fn inst(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        let inst = rw.src[value];
        let slots = &self.state.slots;
        match inst.op {
            Alloca | PtrAdd | AddrSpaceCast
                if slots
                    .place(value)
                    .is_some_and(|place| !slots.objects[place.object as usize].is_indexed) =>
            {
                return Ok(Value::NONE);
            }
            Load | Store => match slots.place(inst.args[0]) {
                Some(place) if inst.op == Load => return Ok(self.state.load(rw, place, &inst)),
                Some(place) => {
                    self.state.store(rw, place, &inst);
                    return Ok(Value::NONE);
                }
                None => {}
            },
            _ => {}
        }
        self.rest.inst(rw, value)
    }

    fn before_arm(&mut self, rw: &mut Rewriter, arm: Block) {
        self.rest.before_arm(rw, arm);
    }

    fn args(&mut self, rw: &mut Rewriter, edge: &Edge, args: &mut Vec<Value>) {
        rw.live_args(edge, args);
        for index in self.state.slots.params(edge.target) {
            args.push(self.state.read(rw, self.state.slots.param_slot(index)));
        }
    }

    fn bind(&mut self, rw: &mut Rewriter, block: Block, values: &[Value]) {
        self.state.block = block;
        for (index, &value) in self.state.slots.params(block).zip(rw.bind_live_params(block, values)) {
            self.state.define(self.state.slots.param_slot(index), value);
        }
    }
}
