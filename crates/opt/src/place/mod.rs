//! The last pass: drops dead code, hoists out of loops, sinks towards uses, and compacts the body.
//!
//! It is Click's global code motion, with two limits. A loop takes only so many hoisted values, for
//! each holds registers throughout it. An instruction sinks only where it will run less often, or
//! where that cannot lengthen more live ranges than it shortens.

use wavesmith_ir::{
    AccessFlags, Block, Body, Effect, Function, Inst, LoopId, Opcode, Opcode::*, Space, Type, Uniformity,
    Value,
};
use wavesmith_support::{Result, bail_unsupported};

use crate::legal::is_legal_type;
use crate::rewrite::Rewriter;
use wavesmith_ir_build::cost::{has_effect, is_pure};

/// The registers that one loop's hoisted values may take, as vector and scalar ones.
const HOISTED_REGISTERS: [u32; 2] = [48, 48];
/// The same, for values that one instruction would make again from another invariant.
const HOISTED_CHEAP_REGISTERS: [u32; 2] = [16, 24];

/// Nothing moves through more loops than this.
const MAX_LOOPS_CROSSED: u32 = 8;

#[derive(Clone, Copy, Default)]
struct Placement {
    /// The last block that it must not come before.
    earliest: Block,
    /// The common dominator of its uses, and then its new block.
    block: Block,
    /// Whether it is made of nothing but ids, arguments and constants.
    is_light: bool,
    is_movable: bool,
    /// Whether other lanes may read it, even when its own lane has gone another way.
    is_shared: bool,
}

#[derive(Default)]
pub struct Placer {
    placements: Vec<Placement>,
    /// How many conditions each block lies under.
    nesting: Vec<u32>,
    /// How many loops begin at or before each block.
    loops_begun: Vec<u32>,
    /// How many blocks before each have an effect.
    effects_before: Vec<u32>,
    /// For each loop, the first block with an exit, and the registers taken by hoisted values.
    first_exit: Vec<Block>,
    taken: Vec<[u32; 2]>,
    cursors: Vec<u32>,
    order: Vec<Value>,
    map: Vec<Value>,
}

fn is_invariant_load(inst: &Inst) -> bool {
    inst.op == Load && inst.access().is_plain() && inst.access().flags.contains(AccessFlags::INVARIANT)
}

impl Placer {
    pub fn run(&mut self, rw: &mut Rewriter, uniformity: &mut Uniformity, function: &Function) -> Result<()> {
        rw.count_uses();
        self.placements.clear();
        self.placements.resize(rw.src.insts.len(), Placement { block: Block(0), ..Placement::default() });
        if rw.src.blocks.len() > 1 {
            if !rw.loops.is_empty() {
                uniformity.compute(function, &rw.src, &rw.loops);
            }
            self.survey_blocks(rw);
            self.find_earliest(rw);
            self.choose_blocks(rw, uniformity);
        }
        self.sort(rw);
        self.write(rw, function)?;
        std::mem::swap(&mut rw.src, &mut rw.out.body);
        Ok(())
    }

    fn survey_blocks(&mut self, rw: &Rewriter) {
        self.first_exit.clear();
        self.first_exit.resize(rw.loops.len(), Block::NONE);
        self.taken.clear();
        self.taken.resize(rw.loops.len(), [0; 2]);
        self.nesting.clear();
        self.loops_begun.clear();
        self.effects_before.clear();
        let mut begun = 0;
        let mut effects = 0;
        for block in rw.src.block_ids() {
            self.effects_before.push(effects);
            effects += u32::from(rw.interior(block).any(|value| has_effect(&rw.src[Value(value)])));
            let is_guarded = matches!(*rw.cfg.preds(block), [pred] if rw.src.edges(pred).len() == 2 && rw.loops.depth(pred) == rw.loops.depth(block));
            let outer = self.nesting.get(rw.dominators.idom(block).index()).copied().unwrap_or(0);
            self.nesting.push(outer + u32::from(is_guarded));
            begun += u32::from(rw.loops.is_header(block));
            self.loops_begun.push(begun);
            for edge in rw.src.edges(block) {
                let mut id = rw.loops.loop_of(block);
                while id.is_some() && !rw.loops[id].contains(edge.target) {
                    self.first_exit[id.index()] = block.min(self.first_exit[id.index()]);
                    id = rw.loops[id].parent;
                }
            }
        }
    }

    fn preheader(rw: &Rewriter, id: LoopId) -> Block {
        rw.cfg.preds(rw.loops[id].header)[0]
    }

    /// The earliest block after which `block` is certain to run.
    fn certain_from(&self, rw: &Rewriter, mut block: Block) -> Block {
        let floor = rw.loops.depth(block).saturating_sub(MAX_LOOPS_CROSSED);
        while let id = rw.loops.loop_of(block)
            && rw.loops.depth(block) > floor
            && block <= self.first_exit[id.index()]
            && rw.dominators.dominates(block, rw.loops[id].last)
        {
            block = Self::preheader(rw, id);
        }
        block
    }

    fn find_earliest(&mut self, rw: &Rewriter) {
        let body = &rw.src;
        for block in body.block_ids() {
            let certain_from = self.certain_from(rw, block);
            for value in body.values(block).filter(|&value| rw.uses.is_live(value)) {
                let inst = &body[value];
                let is_load = is_invariant_load(inst);
                let mut placement = Placement { earliest: block, block: Block::NONE, ..Placement::default() };
                if is_load || is_pure(inst) && inst.ty != Type::VOID {
                    placement.earliest = if is_load { certain_from } else { Block(0) };
                    placement.is_light = true;
                    placement.is_movable = true;
                    for operand in body
                        .operands(inst)
                        .iter()
                        .filter(|operand| operand.is_some() && !body[**operand].op.is_positionless())
                    {
                        let operand = &self.placements[operand.index()];
                        placement.earliest = placement.earliest.max(operand.earliest);
                        placement.is_light &= operand.is_light;
                    }
                }
                self.placements[value.index()] = placement;
            }
        }
    }

    #[inline]
    fn note_use(&mut self, rw: &Rewriter, value: Value, block: Block) {
        let Some(placement) =
            self.placements.get_mut(value.index()).filter(|placement| placement.block != block)
        else {
            return;
        };
        placement.block =
            if placement.block.is_none() { block } else { rw.dominators.common(block, placement.block) };
    }

    fn choose_blocks(&mut self, rw: &Rewriter, uniformity: &Uniformity) {
        let body = &rw.src;
        for home in body.block_ids().rev() {
            let is_in_loop = rw.loops.loop_of(home).is_some();
            // A load may go on into the arm that runs next, if no effect lies between.
            let mut arm = Some(Block(home.0 + 1)).filter(|&next| {
                body.edges(home).len() == 2
                    && next.index() < body.blocks.len()
                    && rw.cfg.preds(next) == [home]
                    && rw.loops.loop_of(next) == rw.loops.loop_of(home)
            });
            let mut is_past_effects = true;
            for edge in body.edges(home) {
                rw.live_params(edge.target).for_each(|param| self.note_use(rw, rw.arg(edge, param), home));
            }
            for value in body.values(home).rev() {
                let inst = &body[value];
                if inst.op.is_positionless() || !rw.uses.is_live(value) && inst.op != Opcode::Result {
                    continue;
                }
                let uses = self.placements[value.index()].block;
                if is_past_effects && has_effect(inst) && !inst.op.is_terminator() {
                    arm = None;
                    is_past_effects = false;
                }
                let is_movable = self.placements[value.index()].is_movable;
                let block = match () {
                    () if inst.op == Alloca
                        || inst.op == Intrinsic && is_movable && body.operands(inst).is_empty() =>
                    {
                        Block(0)
                    }
                    () if uses.is_none() || uses == home && !is_in_loop || !rw.uses.is_live(value) => home,
                    // Its users have been hoisted.
                    () if !rw.dominators.dominates(home, uses) => {
                        self.hoist(rw, uniformity, value, rw.dominators.common(home, uses))
                    }
                    () if inst.op == Load && arm == Some(uses) && self.may_enter_arm(rw, value) => uses,
                    () if inst.op == Load && is_past_effects && self.may_wait_for_use(rw, value, home) => {
                        uses
                    }
                    () if is_movable => self.hoist(rw, uniformity, value, self.sink(rw, value, home, uses)),
                    () => home,
                };
                self.placements[value.index()].block = block;
                if rw.uses.is_live(value) {
                    body.operands(inst).iter().for_each(|&operand| self.note_use(rw, operand, block));
                    if inst.effect() == Some(Effect::Convergent) {
                        body.operands(inst)
                            .iter()
                            .for_each(|operand| self.placements[operand.index()].is_shared = true);
                    }
                }
            }
        }
    }

    /// Arguments stay in the entry block, and a load that could leave a loop should do that instead.
    fn may_enter_arm(&self, rw: &Rewriter, load: Value) -> bool {
        let placement = &self.placements[load.index()];
        let id = rw.loops.loop_of(placement.block);
        let may_leave_loop = placement.is_movable && id.is_some() && placement.earliest < rw.loops[id].header;
        !placement.is_shared && !may_leave_loop && rw.src[rw.src[load].args[0]].ty.space() != Space::CONSTANT
    }

    /// LDS answers soon enough for a load to wait until a later condition has asked for it.
    fn may_wait_for_use(&self, rw: &Rewriter, load: Value, home: Block) -> bool {
        let inst = &rw.src[load];
        let Placement { block: target, is_shared, .. } = self.placements[load.index()];
        let from = home.index();
        let to = target.index();
        rw.src[inst.args[0]].ty.space() == Space::LOCAL
            && inst.access().is_plain()
            && !is_shared
            && self.nesting[to] > self.nesting[from]
            && self.effects_before[to] == self.effects_before[from + 1]
            && self.loops_begun[to] == self.loops_begun[from]
            && rw.loops.loop_of(target) == rw.loops.loop_of(home)
    }

    fn sink(&self, rw: &Rewriter, value: Value, home: Block, mut target: Block) -> Block {
        if rw.loops.depth(target) > rw.loops.depth(home) + MAX_LOOPS_CROSSED {
            return home;
        }
        while let id = rw.loops.loop_of(target)
            && id.is_some()
            && !rw.loops[id].contains(home)
        {
            target = Self::preheader(rw, id);
        }
        if target == home
            || self.placements[value.index()].is_shared
                && self.nesting[target.index()] > self.nesting[home.index()]
        {
            return home;
        }
        let inst = &rw.src[value];
        let is_light = self.placements[value.index()].is_light;
        let is_worthwhile = if inst.op == Load {
            let passes_loop = self.loops_begun[target.index()] > self.loops_begun[home.index()];
            let is_argument = rw.src[inst.args[0]].ty.space() == Space::CONSTANT;
            passes_loop && is_light && !is_argument && inst.access().flags.contains(AccessFlags::READ_ONLY)
        } else {
            let variables = rw
                .src
                .operands(inst)
                .iter()
                .filter(|operand| operand.is_some() && !rw.src[**operand].op.is_positionless());
            self.nesting[target.index()] > self.nesting[home.index()]
                || rw.loops.depth(target) < rw.loops.depth(home)
                || is_light
                    && (!inst.ty.is_float()
                        || self.loops_begun[target.index()] > self.loops_begun[home.index()])
                || variables.count() <= 1
        };
        if is_worthwhile { target } else { home }
    }

    fn hoist(&mut self, rw: &Rewriter, uniformity: &Uniformity, value: Value, mut block: Block) -> Block {
        let inst = &rw.src[value];
        let floor = rw.loops.depth(block).saturating_sub(MAX_LOOPS_CROSSED);
        while let id = rw.loops.loop_of(block)
            && rw.loops.depth(block) > floor
            && self.placements[value.index()].earliest < rw.loops[id].header
        {
            let is_scalar = inst.ty == Type::I1 || !inst.ty.is_float() && !uniformity.is_divergent(value);
            let is_cheap = matches!(inst.op, Add | PtrAdd | Xor | Or | ICmp)
                && rw.src[inst.args[1]].op == Const
                || inst.op == FpExt;
            let limit =
                if is_cheap { HOISTED_CHEAP_REGISTERS } else { HOISTED_REGISTERS }[usize::from(is_scalar)];
            // These cost nothing where they are, and may be part of their user.
            if matches!(inst.op, Bitcast | Trunc | FNeg | FAbs) || inst.op == Extract && inst.ty.bits() >= 32
            {
                break;
            }
            let taken = &mut self.taken[id.index()][usize::from(is_scalar)];
            if *taken + inst.ty.dwords() > limit {
                break;
            }
            *taken += inst.ty.dwords();
            block = Self::preheader(rw, id);
        }
        block
    }

    /// Lists the values in their new order: a stable counting sort by block, with terminators last.
    fn sort(&mut self, rw: &Rewriter) {
        let body = &rw.src;
        let moved = |block: Block| rw.interior(block).map(Value).filter(|&value| rw.is_kept(value));
        let positionless = (0..body.insts.len())
            .map(Value::new)
            .filter(|&value| rw.uses.is_live(value) && body[value].op.is_positionless());
        self.order.clear();
        self.order.extend(rw.live_params(Block(0)).chain(positionless));
        self.cursors.clear();
        self.cursors.resize(body.blocks.len(), 0);
        if body.blocks.len() == 1 {
            self.order.extend(moved(Block(0)).chain([Value(rw.interior(Block(0)).end)]));
            return;
        }
        for value in body.block_ids().flat_map(moved) {
            self.cursors[self.placements[value.index()].block.index()] += 1;
        }
        for block in body.block_ids() {
            if block != Block(0) {
                self.order.extend(rw.live_params(block));
            }
            let count = std::mem::replace(&mut self.cursors[block.index()], self.order.len() as u32);
            self.order.resize(self.order.len() + count as usize + 1, Value(rw.interior(block).end));
        }
        for value in body.block_ids().flat_map(moved) {
            let cursor = &mut self.cursors[self.placements[value.index()].block.index()];
            self.order[*cursor as usize] = value;
            *cursor += 1;
        }
    }

    fn write(&mut self, rw: &mut Rewriter, function: &Function) -> Result<()> {
        self.map.resize(rw.src.insts.len(), Value::NONE);
        for (index, old) in self.order.iter().enumerate() {
            self.map[old.index()] = Value::new(index);
        }
        let new = |old: Value| self.map.get(old.index()).copied().unwrap_or(Value::NONE);
        let (src, out): (&Body, &mut Body) = (&rw.src, &mut rw.out.body);
        out.clear();
        out.facts.extend(self.order.iter().map(|&old| src.facts(old)));
        let mut block = out.add_block();
        for &old in &self.order {
            let mut inst = src[old];
            if !is_legal_type(inst.ty) {
                let loc = if inst.loc.is_some() { inst.loc } else { function.loc };
                bail_unsupported!(loc, "a value of type {} cannot be passed in registers", inst.ty);
            }
            if inst.op == Param {
                out.push_param(block, inst.ty);
                continue;
            }
            if inst.op.is_pooled() {
                let start = Value::new(out.pool.len());
                out.pool.extend(src.operands(&inst).iter().map(|&operand| new(operand)));
                inst.args[0] = start;
            } else {
                inst.args = inst.args.map(new);
            }
            out.push(inst);
            if inst.op.is_terminator() {
                out.end(block);
                for edge in src.edges(block) {
                    out.push_edge(block, edge.target, &[], Value::NONE);
                    let args = src.params(edge.target).zip(src.edge_args(edge));
                    out.pool
                        .extend(args.filter(|(param, _)| rw.uses.is_live(*param)).map(|(_, &arg)| new(arg)));
                    let last = out.edges.len() - 1;
                    out.edges[last].arg_count = out.pool.len() as u32 - out.edges[last].first_arg;
                }
                if out.blocks.len() < src.blocks.len() {
                    block = out.add_block();
                    out.begin(block);
                }
            }
        }
        Ok(())
    }
}
