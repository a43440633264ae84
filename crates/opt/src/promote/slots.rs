//! Finds the allocas whose address never escapes, cuts them into slots at the bounds of their
//! accesses, and places block parameters for the slots.
//!
//! Parameters go on the iterated dominance frontier of the stores (Cytron et al.), for those slots
//! that some block reads before it writes them.

use std::ops::Range;

use wavesmith_ir::{Block, Body, Opcode::*, Type, Value, sign_extend};

use super::buckets::Buckets;
use crate::env::{MAX_VECTOR_DWORDS, has_regular_elements};
use crate::rewrite::Rewriter;

const MAX_OFFSET_DEPTH: u32 = 4;
const NOWHERE: Place = Place { object: u32::MAX, offset: 0 };
/// The offset of a pointer with a variable index.
pub const VARIABLE: i32 = i32::MIN;

/// The indices that the accesses to an alloca may have, if it is to be promoted.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Indices {
    Constant,
    /// A small alloca with variable indices becomes a vector.
    Any,
}

/// Where a pointer points.
#[derive(Clone, Copy, PartialEq)]
pub struct Place {
    pub object: u32,
    pub offset: i32,
}

/// The memory of one alloca.
#[derive(Clone)]
pub struct Object {
    pub size: u32,
    escapes: bool,
    /// Whether it has variable indices, in which case its slots cover it, and none spans dwords.
    pub is_indexed: bool,
    /// Whether every access with a variable index is whole dwords, or lies within one.
    is_aligned: bool,
    /// Its last entry in [`Slots::cut_types`], while that is being filled.
    latest_cut: usize,
    pub slots: Range<usize>,
}

/// A part of an object that becomes one SSA variable.
#[derive(Clone, Copy)]
pub struct Slot {
    pub offset: u32,
    pub ty: Type,
    last_store: Block,
    crosses_blocks: bool,
}

/// A load or a store of part of an object.
#[derive(Clone, Copy)]
struct Touch {
    place: Place,
    ty: Type,
    block: Block,
    is_store: bool,
}

#[derive(Default)]
pub struct Slots {
    places: Vec<Place>,
    pub objects: Vec<Object>,
    pub slots: Vec<Slot>,
    /// Whether [`Indices::Any`] would let an object be promoted that has variable indices.
    pub has_indexed_candidates: bool,
    /// For each block, the slots that it has parameters for.
    params: Buckets<u32>,
    touches: Vec<Touch>,
    /// The pointers of accesses that were not traced to an alloca.
    strays: Vec<Value>,
    /// Where accesses start or end. Each is a [`cut_key`].
    cuts: Vec<u64>,
    /// Where accesses start, and their types.
    cut_types: Vec<(u64, Type)>,
    /// For each slot, the blocks that store to it.
    stores: Buckets<Block>,
    /// The dominance frontier of each block.
    frontiers: Buckets<Block>,
    marks: Vec<u32>,
    work: Vec<Block>,
}

/// The value of an offset that a front end has left unfolded.
fn constant_offset(body: &Body, value: Value, depth: u32) -> Option<i64> {
    let inst = &body[value];
    let operand = |index: usize| constant_offset(body, inst.args[index], depth.checked_sub(1)?);
    let result = match inst.op {
        Const => inst.bits() as i64,
        SExt | Trunc => operand(0)?,
        Add => operand(0)?.wrapping_add(operand(1)?),
        Mul => operand(0)?.wrapping_mul(operand(1)?),
        Shl => operand(0)?.checked_shl(operand(1)?.try_into().ok()?)?,
        _ => return None,
    };
    Some(sign_extend(result as u64, inst.ty.bits().min(64)))
}

/// An object and an offset in it as one number, which sorts quickly and to which a size can be added.
fn cut_key(object: u32, offset: u32) -> u64 {
    u64::from(object) << 32 | u64::from(offset)
}

fn object_of(cut_key: u64) -> usize {
    (cut_key >> 32) as usize
}

impl Slots {
    /// Where `pointer` points, if that is in an object that is being promoted.
    #[inline]
    pub fn place(&self, pointer: Value) -> Option<Place> {
        let place = self.places[pointer.index()];
        self.objects.get(place.object as usize).is_some_and(|object| !object.escapes).then_some(place)
    }

    /// The numbers of the parameters that `block` gains.
    #[inline]
    pub fn params(&self, block: Block) -> Range<usize> {
        self.params.range(block.0)
    }

    #[inline]
    pub fn param_slot(&self, number: usize) -> usize {
        self.params.items[number] as usize
    }

    /// The slots that an access covers.
    #[inline]
    pub fn covered(&self, place: Place, ty: Type) -> Range<usize> {
        match place.offset {
            VARIABLE => self.objects[place.object as usize].slots.clone(),
            start => self.within(place, start as u32..start as u32 + ty.bytes()),
        }
    }

    /// The slots in some `bytes` of the object at `place`.
    #[inline]
    pub fn within(&self, place: Place, bytes: Range<u32>) -> Range<usize> {
        let all = self.objects[place.object as usize].slots.clone();
        let slots = &self.slots[all.clone()];
        // Most objects are scalars or arrays, whose slots are all as large as the access.
        let guess = (bytes.start / (bytes.len() as u32).max(1)) as usize;
        if slots
            .get(guess)
            .is_some_and(|slot| slot.offset == bytes.start && slot.ty.bytes() as usize == bytes.len())
        {
            return all.start + guess..all.start + guess + 1;
        }
        let first = slots.partition_point(|slot| slot.offset < bytes.start);
        let count = slots[first..].iter().take_while(|slot| slot.offset < bytes.end).count();
        all.start + first..all.start + first + count
    }

    /// Says whether anything can be promoted.
    pub fn plan(&mut self, rw: &Rewriter, indices: Indices) -> bool {
        self.trace_pointers(rw);
        self.has_indexed_candidates = false;
        for object in &mut self.objects {
            let fits = object.is_aligned
                && object.size.is_multiple_of(4)
                && (1..=MAX_VECTOR_DWORDS).contains(&(object.size / 4));
            self.has_indexed_candidates |= object.is_indexed && fits && !object.escapes;
            object.escapes |= object.is_indexed && !(indices == Indices::Any && fits);
        }
        if self.objects.iter().all(|object| object.escapes) {
            return false;
        }
        self.touches.retain(|touch| !self.objects[touch.place.object as usize].escapes);
        self.cut();
        self.place_params(rw);
        true
    }

    #[inline]
    fn escape(&mut self, value: Value) {
        let place = self.places.get(value.index()).unwrap_or(&NOWHERE);
        if let Some(object) = self.objects.get_mut(place.object as usize) {
            object.escapes = true;
        }
    }

    fn trace_pointers(&mut self, rw: &Rewriter) {
        let body = &rw.src;
        self.places.clear();
        self.places.resize(body.insts.len(), NOWHERE);
        self.objects.clear();
        self.touches.clear();
        for block in body.block_ids() {
            for (value, inst) in body.insts_of(block) {
                if inst.op.is_numeric() || inst.op == Const || !rw.uses.is_live(value) {
                    continue;
                }
                let place = *self.places.get(inst.args[0].index()).unwrap_or(&NOWHERE);
                match inst.op {
                    Alloca => {
                        self.places[value.index()] = Place { object: self.objects.len() as u32, offset: 0 };
                        let size = inst.stack_slot().bytes;
                        self.objects.push(Object {
                            size,
                            escapes: false,
                            is_indexed: false,
                            is_aligned: true,
                            latest_cut: 0,
                            slots: 0..0,
                        });
                    }
                    AddrSpaceCast => self.places[value.index()] = place,
                    PtrAdd if place == NOWHERE => {}
                    PtrAdd if !inst.ty.is_vector() => {
                        let step = match place.offset {
                            VARIABLE => None,
                            _ => constant_offset(body, inst.args[1], MAX_OFFSET_DEPTH),
                        };
                        let offset =
                            step.and_then(|step| i32::try_from(step.checked_add(place.offset.into())?).ok());
                        self.places[value.index()] = Place { offset: offset.unwrap_or(VARIABLE), ..place };
                    }
                    Load | Store if inst.access().is_plain() && inst.access().offset == 0 => {
                        self.escape(inst.args[2]);
                        if place != NOWHERE {
                            let is_store = inst.op == Store;
                            let ty = if is_store { body[inst.args[2]].ty } else { inst.ty };
                            self.touch(Touch { place, ty, block, is_store }, inst.access().align_log2);
                        } else {
                            self.strays.push(inst.args[0]);
                        }
                    }
                    _ => body.operands(inst).iter().for_each(|&operand| self.escape(operand)),
                }
            }
            for edge in body.edges(block) {
                body.edge_args(edge).iter().for_each(|&arg| self.escape(arg));
            }
        }
        // In faulty input, an access may come before its pointer. Left in memory, it gets the rewriter's error.
        while let Some(pointer) = self.strays.pop() {
            self.escape(pointer);
        }
    }

    fn touch(&mut self, touch: Touch, align_log2: u8) {
        let Touch { place, ty, .. } = touch;
        let object = &mut self.objects[place.object as usize];
        let is_bytes = has_regular_elements(ty) || !ty.is_vector() && ty.bits().is_multiple_of(8);
        let is_variable = place.offset == VARIABLE;
        let is_inside = is_variable || place.offset >= 0 && place.offset as u32 + ty.bytes() <= object.size;
        object.escapes |= !is_bytes || !is_inside;
        object.is_indexed |= is_variable;
        let unit = if ty.bytes().is_multiple_of(4) { 4 } else { ty.bytes() };
        object.is_aligned &= !is_variable || matches!(unit, 1 | 2 | 4) && 1 << align_log2 >= unit;
        self.touches.push(touch);
    }

    /// Divides each object into slots, so that every access covers whole slots.
    fn cut(&mut self) {
        self.cut_types.clear();
        // The sort is shorter without the accesses that repeat the last one to their object.
        for touch in self.touches.iter().filter(|touch| touch.place.offset != VARIABLE) {
            let own = (cut_key(touch.place.object, touch.place.offset as u32), touch.ty);
            let latest = &mut self.objects[touch.place.object as usize].latest_cut;
            if self.cut_types.get(*latest) != Some(&own) {
                *latest = self.cut_types.len();
                self.cut_types.push(own);
            }
        }
        for (index, object) in
            self.objects.iter().enumerate().filter(|(_, object)| object.is_indexed && !object.escapes)
        {
            self.cut_types
                .extend((0..object.size / 4).map(|dword| (cut_key(index as u32, dword * 4), Type::I32)));
        }
        self.cut_types.sort_unstable_by_key(|&(start, ty)| (start, ty.raw()));
        self.cut_types.dedup();
        self.cuts.clear();
        self.cuts
            .extend(self.cut_types.iter().flat_map(|&(start, ty)| [start, start + u64::from(ty.bytes())]));
        self.cuts.sort_unstable();
        self.cuts.dedup();
        self.slots.clear();
        let mut accesses = self.cut_types.iter().peekable();
        let mut covered_to = 0;
        for bounds in self.cuts.windows(2) {
            let start = bounds[0];
            let size = (bounds[1] - bounds[0]) as u32;
            let mut exact = None;
            while let Some(&(_, ty)) = accesses.next_if(|&&(own_start, _)| own_start == start) {
                covered_to = covered_to.max(start + u64::from(ty.bytes()));
                exact = exact.or((ty.bytes() == size).then_some(ty));
            }
            if start < covered_to {
                let unit = 1 << size.trailing_zeros().min(2);
                let ty = exact.unwrap_or_else(|| Type::int(unit * 8).with_lanes(size / unit));
                let slots = &mut self.objects[object_of(start)].slots;
                if slots.end == 0 {
                    slots.start = self.slots.len();
                }
                slots.end = self.slots.len() + 1;
                self.slots.push(Slot {
                    offset: start as u32,
                    ty,
                    last_store: Block::NONE,
                    crosses_blocks: false,
                });
            }
        }
    }

    fn find_frontiers(&mut self, rw: &Rewriter) {
        self.marks.clear();
        self.marks.resize(rw.src.blocks.len(), u32::MAX);
        for join in rw.src.block_ids() {
            for mut block in rw.cfg.preds(join).iter().copied() {
                while block != rw.dominators.idom(join) && self.marks[block.index()] != join.0 {
                    self.marks[block.index()] = join.0;
                    self.frontiers.add(block.0, join);
                    block = rw.dominators.idom(block);
                }
            }
        }
        self.frontiers.sort(rw.src.blocks.len());
        self.marks.fill(u32::MAX);
    }

    fn place_params(&mut self, rw: &Rewriter) {
        if rw.src.blocks.len() == 1 {
            return self.params.sort(1);
        }
        self.find_frontiers(rw);

        for touch in &self.touches {
            for index in self.covered(touch.place, touch.ty) {
                let slot = &mut self.slots[index];
                if slot.last_store != touch.block {
                    slot.crosses_blocks |= !touch.is_store || touch.place.offset == VARIABLE;
                    if touch.is_store {
                        slot.last_store = touch.block;
                        self.stores.add(index as u32, touch.block);
                    }
                }
            }
        }
        self.stores.sort(self.slots.len());
        for (slot, _) in (0..).zip(&self.slots).filter(|(_, slot)| slot.crosses_blocks) {
            self.work.extend_from_slice(self.stores.get(slot));
            while let Some(block) = self.work.pop() {
                for &join in self.frontiers.get(block.0) {
                    if std::mem::replace(&mut self.marks[join.index()], slot) != slot {
                        self.params.add(join.0, slot);
                        self.work.push(join);
                    }
                }
            }
        }
        self.params.sort(rw.src.blocks.len());
    }
}
