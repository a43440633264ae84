//! Changes the types of block parameters, which folding alone cannot see through.
//!
//! Assumes canonical control flow. Afterwards no parameter is a vector that registers cannot hold.
//!
//! - A flat pointer that always comes from one address space takes that space. An optimistic fixed point
//!   finds these.
//! - A vector that no register tuple can hold is split into lanes.
//! - Scalars that together form the accumulator of a matrix or packed instruction become one vector.

use std::ops::Range;

use wavesmith_ir::{Block, Body, Edge, Inst, Opcode, Space, Type, Value};
use wavesmith_ir_build::Lanes;
use wavesmith_support::Result;

use crate::env::{MAX_VECTOR_DWORDS, has_regular_elements};
use crate::rewrite::{Hooks, Rewriter, Treatment};

/// Each sweep carries a space one loop further out.
const MAX_SWEEPS: u32 = 8;

#[derive(Clone, PartialEq, Default)]
enum Shape {
    #[default]
    Same,
    InSpace(Space),
    Split,
    /// It becomes a vector of the parameters in this range of `members`, of which it is the first.
    Leader(Range<u32>),
    /// A later lane of such a vector.
    Follower,
}

#[derive(Default)]
pub struct Reshape {
    shapes: Vec<Shape>,
    members: Vec<Value>,
    /// `None` while a flat pointer might still be in any space.
    spaces: Vec<Option<Space>>,
    /// The block of each parameter.
    owner: Vec<Block>,
    /// Lists of values that should lie side by side.
    work: Vec<Lanes>,
}

impl Reshape {
    /// Says whether any parameter would change.
    pub fn plan(&mut self, rw: &mut Rewriter) -> bool {
        if rw.src.block_ids().skip(1).all(|block| rw.src.params(block).len() == 0) {
            return false;
        }
        rw.count_uses();
        let rw = &*rw;
        self.clear(rw);
        let mut changes = false;
        let mut has_flat = false;
        for param in rw.src.block_ids().skip(1).flat_map(|block| rw.live_params(block)) {
            let ty = rw.src[param].ty;
            has_flat |= ty == Type::ptr(Space::FLAT);
            if ty.is_vector() && (!has_regular_elements(ty) || ty.dwords() > MAX_VECTOR_DWORDS || ty.is_ptr())
            {
                self.shapes[param.index()] = Shape::Split;
                changes = true;
            }
        }
        changes |= has_flat && self.infer_spaces(rw);
        self.group_accumulators(rw);
        changes || !self.members.is_empty()
    }

    pub fn run(&mut self, rw: &mut Rewriter) -> Result<()> {
        rw.run(self)
    }

    fn clear(&mut self, rw: &Rewriter) {
        self.shapes.clear();
        self.shapes.resize(rw.src.insts.len(), Shape::Same);
        self.members.clear();
        self.owner.resize(rw.src.insts.len(), Block::NONE);
        for block in rw.src.block_ids() {
            rw.src.params(block).for_each(|param| self.owner[param.index()] = block);
        }
    }

    fn space_of(&self, rw: &Rewriter, value: Value) -> Option<Space> {
        let inst = &rw.src[value];
        match inst.op {
            Opcode::Undef => None,
            Opcode::Const if inst.bits() == 0 => None,
            Opcode::PtrAdd if rw.src[inst.args[0]].op.is_positionless() => Some(Space::FLAT),
            Opcode::PtrAdd | Opcode::Select | Opcode::Param => self.spaces[value.index()],
            Opcode::AddrSpaceCast => match rw.src[inst.args[0]].ty.space() {
                space @ (Space::GLOBAL | Space::LOCAL | Space::CONSTANT | Space::PRIVATE) => Some(space),
                _ => Some(Space::FLAT),
            },
            _ => Some(Space::FLAT),
        }
    }

    fn meet(&self, rw: &Rewriter, values: impl Iterator<Item = Value>) -> Option<Space> {
        values
            .filter_map(|value| self.space_of(rw, value))
            .reduce(|a, b| if a == b { a } else { Space::FLAT })
    }

    /// Says whether any pointer's space changed.
    fn sweep_spaces(&mut self, rw: &Rewriter) -> bool {
        let mut changed = false;
        for block in rw.src.block_ids() {
            for value in rw.src.values(block).filter(|&value| rw.src[value].ty == Type::ptr(Space::FLAT)) {
                let inst = &rw.src[value];
                let space = match inst.op {
                    Opcode::Param if block == Block(0) => Some(Space::FLAT),
                    Opcode::Param => self.meet(rw, rw.incoming(block, value)),
                    Opcode::PtrAdd => self.space_of(rw, inst.args[0]),
                    Opcode::Select => self.meet(rw, inst.args[1..].iter().copied()),
                    _ => continue,
                };
                changed |= std::mem::replace(&mut self.spaces[value.index()], space) != space;
            }
        }
        changed
    }

    fn infer_spaces(&mut self, rw: &Rewriter) -> bool {
        self.spaces.clear();
        self.spaces.resize(rw.src.insts.len(), None);
        let never_settles = (0..MAX_SWEEPS).all(|_| self.sweep_spaces(rw));
        if never_settles {
            return false;
        }
        let mut found = false;
        for param in rw.src.block_ids().flat_map(|block| rw.live_params(block)) {
            if let Some(space) = self.spaces[param.index()].filter(|&space| space != Space::FLAT) {
                self.shapes[param.index()] = Shape::InSpace(space);
                found = true;
            }
        }
        found
    }

    fn group_accumulators(&mut self, rw: &Rewriter) {
        let body = &rw.src;
        for (inst, &count) in body.insts.iter().zip(rw.uses.counts()) {
            if !inst.ty.is_vector() || count == 0 {
                continue;
            }
            match inst.op {
                // Narrow lanes that are packed after a join may as well be packed before it.
                Opcode::Build if matches!(inst.ty.element_bits(), 8 | 16) => {
                    let dwords = body.operands(inst).chunks_exact(32 / inst.ty.element_bits() as usize);
                    let is_joined = |lane: Value| {
                        body[lane].op == Opcode::Param && !rw.loops.is_header(self.owner[lane.index()])
                    };
                    self.work.extend(dwords.filter(|lanes| is_joined(lanes[0])).map(Lanes::from_slice));
                }
                Opcode::Build | Opcode::Bitcast | Opcode::InsertDyn => {}
                _ => {
                    for &operand in body
                        .operands(inst)
                        .iter()
                        .filter(|&&operand| operand.is_some() && body[operand].ty == inst.ty)
                    {
                        let source =
                            if body[operand].op == Opcode::Bitcast { body[operand].args[0] } else { operand };
                        if body[source].op == Opcode::Build
                            && body[body.operands(&body[source])[0]].op == Opcode::Param
                        {
                            self.work.push(Lanes::from_slice(body.operands(&body[source])));
                        }
                    }
                }
            }
        }
        while let Some(lanes) = self.work.pop() {
            if self.group(rw, &lanes) {
                for &edge in rw.cfg.pred_edges(self.owner[lanes[0].index()]) {
                    self.work
                        .push(lanes.iter().map(|&param| rw.arg(&body.edges[edge as usize], param)).collect());
                }
            }
        }
    }

    /// Makes one vector of `lanes`, if they are distinct parameters of one block that are still free.
    fn group(&mut self, rw: &Rewriter, lanes: &[Value]) -> bool {
        let block = self.owner[lanes[0].index()];
        let is_free = |(index, &lane): (usize, &Value)| {
            rw.src[lane].op == Opcode::Param
                && self.owner[lane.index()] == block
                && self.shapes[lane.index()] == Shape::Same
                && !lanes[..index].contains(&lane)
        };
        if block == Block(0)
            || !has_regular_elements(rw.src[lanes[0]].ty)
            || !lanes.iter().enumerate().all(is_free)
        {
            return false;
        }
        let start = self.members.len() as u32;
        self.members.extend_from_slice(lanes);
        lanes.iter().for_each(|lane| self.shapes[lane.index()] = Shape::Follower);
        self.shapes[lanes[0].index()] = Shape::Leader(start..self.members.len() as u32);
        true
    }

    fn members(&self, range: &Range<u32>) -> &[Value] {
        &self.members[range.start as usize..range.end as usize]
    }
}

impl Hooks for Reshape {
    #[inline]
    fn treatment(&self, _: &Body, _: &Inst) -> Treatment {
        Treatment::Transfer
    }

    fn args(&mut self, rw: &mut Rewriter, edge: &Edge, args: &mut Vec<Value>) {
        for param in rw.src.params(edge.target) {
            if !rw.uses.is_live(param) {
                continue;
            }
            let arg = rw.get(rw.arg(edge, param));
            match &self.shapes[param.index()] {
                Shape::Same => args.push(arg),
                Shape::InSpace(space) => {
                    args.push(rw.out.cast(Opcode::AddrSpaceCast, Type::ptr(*space), arg))
                }
                Shape::Split => args.extend(rw.out.lanes(arg)),
                Shape::Leader(range) => {
                    let lanes: Lanes =
                        self.members(range).iter().map(|&member| rw.get(rw.arg(edge, member))).collect();
                    args.push(rw.out.build(rw.src[param].ty.with_lanes(lanes.len() as u32), &lanes));
                }
                Shape::Follower => {}
            }
        }
    }

    fn bind(&mut self, rw: &mut Rewriter, block: Block, mut values: &[Value]) {
        for param in rw.src.params(block) {
            let ty = rw.src[param].ty;
            let shape = &self.shapes[param.index()];
            if !rw.uses.is_live(param) || *shape == Shape::Follower {
                continue;
            }
            let count = if *shape == Shape::Split { ty.lanes() as usize } else { 1 };
            let own = &values[..count];
            values = &values[count..];
            if let Shape::Leader(range) = shape {
                for (&member, lane) in self.members(range).iter().zip(0..) {
                    let new = rw.out.extract(own[0], lane);
                    rw.set(member, new);
                }
                continue;
            }
            let new = match shape {
                Shape::InSpace(_) => rw.out.cast(Opcode::AddrSpaceCast, ty, own[0]),
                _ => rw.out.build(ty, own),
            };
            rw.set(param, new);
        }
    }
}
