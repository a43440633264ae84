//! The last pass: drops dead code, hoists out of loops, sinks towards uses, and compacts the body.
//!
//! Assumes legal operations. Afterwards nothing is dead, and allocas stand in the entry block.
//!
//! It is Click's "Global Code Motion / Global Value Numbering": a forward sweep finds the earliest block for
//! each instruction, and a backward sweep the latest. There are two limits. A loop takes only so many hoisted
//! values, since each holds registers throughout it. An instruction sinks only where it will run less often, or
//! where that cannot lengthen more live ranges than it shortens.

mod bounds;
mod compact;

use std::ops::Range;

use wavesmith_ir::{
    AccessFlags, Block, Body, Dominators, Effect, Function, Inst, LoopId, Opcode::*, Space, Type, Uniformity,
    Value,
};
use wavesmith_ir_build::cost::{has_effect, is_pure};
use wavesmith_support::Result;

use self::compact::Compactor;
use crate::rewrite::Rewriter;

#[derive(Clone, Copy, Default)]
struct Registers {
    vector: u32,
    scalar: u32,
}

/// The registers that one loop's hoisted values may take.
const HOISTED_REGISTERS: Registers = Registers { vector: 48, scalar: 48 };
/// The same, for values that one instruction could compute again from another loop invariant.
const HOISTED_CHEAP_REGISTERS: Registers = Registers { vector: 16, scalar: 24 };

/// Nothing moves through more loops than this.
const MAX_LOOPS_CROSSED: u32 = 8;

#[derive(Clone, Copy)]
struct Placement {
    /// The first block in which it could be computed.
    earliest: Block,
    /// The common dominator of its uses.
    block: Block,
    /// Whether it is made of nothing but ids, arguments and constants.
    is_light: bool,
    is_movable: bool,
    /// Whether other lanes may read it, even when its own lane has gone another way.
    is_shared: bool,
}

impl Placement {
    const OF_CONSTANT: Self =
        Self { earliest: Block(0), block: Block(0), is_light: true, is_movable: false, is_shared: false };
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

    /// For each loop, the registers that hoisted values have taken.
    taken: Vec<Registers>,
    compactor: Compactor,
}

#[inline]
fn is_invariant_load(inst: &Inst) -> bool {
    inst.op == Load && inst.access().is_plain() && inst.access().flags.contains(AccessFlags::INVARIANT)
}

/// The operands that some instruction computes, which leaves out constants.
fn variable_operands<'a>(body: &'a Body, inst: &'a Inst) -> impl Iterator<Item = Value> {
    body.operands(inst)
        .iter()
        .copied()
        .filter(|&operand| operand.is_some() && !body[operand].op.is_positionless())
}

/// The next block, if it is one side of the branch that ends `block` and lies in the same loop.
fn following_arm(rw: &Rewriter, block: Block) -> Option<Block> {
    let next = Block(block.0 + 1);
    let is_arm = rw.src.edges(block).len() == 2
        && next.index() < rw.src.blocks.len()
        && rw.cfg.preds(next) == [block]
        && rw.loops.loop_of(next) == rw.loops.loop_of(block);
    is_arm.then_some(next)
}

/// An intrinsic without operands reads a register that the wave starts with.
#[inline]
fn is_input(body: &Body, inst: &Inst) -> bool {
    inst.op == Intrinsic && body.operands(inst).is_empty()
}

/// Starts the placement of each live value of `block`, which is certain to run after `certain_from`.
#[inline(never)]
fn find_earliest_in(rw: &Rewriter, block: Block, certain_from: Block, placements: &mut [Placement]) {
    let range = rw.src.range(block);
    let insts = &rw.src.insts[..range.end];
    let counts = &rw.uses.counts()[..range.end];
    for index in range {
        let inst = &insts[index];
        if counts[index] == 0 || inst.op.is_positionless() {
            continue;
        }
        let is_load = is_invariant_load(inst);
        let is_movable = is_load || is_pure(inst) && inst.ty != Type::VOID;
        let mut earliest = block;
        // This one stays where it is, but costs only an SGPR. It is how a wave finds its own number.
        let mut is_light = inst.intrinsic() == Some(wavesmith_ir::Intrinsic::READFIRSTLANE);
        if is_movable {
            earliest = if is_load { certain_from } else { Block(0) };
            is_light = true;
            rw.src.for_each_operand(inst, |operand| {
                if let Some(operand) = placements.get(operand.index()) {
                    earliest = earliest.max(operand.earliest);
                    is_light &= operand.is_light;
                }
            });
        }
        placements[index] =
            Placement { earliest, block: Block::NONE, is_light, is_movable, is_shared: false };
    }
}

#[inline(always)]
fn note_use(placements: &mut [Placement], dominators: &Dominators, value: Value, block: Block) {
    let Some(placement) = placements.get_mut(value.index()) else { return };
    if placement.block.is_none() {
        placement.block = block;
    } else if placement.block != block && placement.block != Block(0) {
        placement.block = dominators.common(block, placement.block);
    }
}

/// Notes that `inst` will use its operands in `block`.
#[inline(always)]
fn note_uses(rw: &Rewriter, inst: &Inst, block: Block, placements: &mut [Placement]) {
    rw.src.for_each_operand(inst, |operand| note_use(placements, &rw.dominators, operand, block));
    if inst.effect() == Some(Effect::Convergent) {
        rw.src.operands(inst).iter().for_each(|operand| placements[operand.index()].is_shared = true);
    }
}

/// Goes backwards over the `unvisited` values of `home`, and gives the first that may move.
#[inline(never)]
fn pass_those_that_stay(
    rw: &Rewriter,
    home: Block,
    unvisited: &mut Range<usize>,
    placements: &mut [Placement],
    is_past_effects: &mut bool,
) -> Option<Value> {
    let id = rw.loops.loop_of(home);
    let header = if id.is_some() { rw.loops[id].header } else { Block(0) };
    let Range { start, end: mut index } = *unvisited;
    let insts = &rw.src.insts[..index];
    let counts = &rw.uses.counts()[..index];
    assert!(index <= placements.len());
    while index > start {
        index -= 1;
        let inst = &insts[index];
        if counts[index] == 0 || inst.op.is_positionless() {
            continue;
        }
        if has_effect(inst) && !inst.op.is_terminator() {
            *is_past_effects = false;
        }
        let Placement { block: uses, earliest, is_movable, .. } = placements[index];
        let is_wanted_elsewhere = uses != home && (is_movable || inst.op == Load);
        if is_wanted_elsewhere || earliest < header || inst.op == Alloca || is_input(&rw.src, inst) {
            unvisited.end = index;
            return Some(Value::new(index));
        }
        note_uses(rw, inst, home, placements);
    }
    None
}

impl Placer {
    pub fn run(&mut self, rw: &mut Rewriter, uniformity: &mut Uniformity, function: &Function) -> Result<()> {
        rw.count_uses();
        if rw.out.state.has_bounds {
            bounds::remove(rw);
        }
        self.compactor.clear(&rw.src);
        if rw.src.blocks.len() > 1 {
            self.placements.clear();
            self.placements.resize(rw.src.insts.len(), Placement::OF_CONSTANT);
            if !rw.loops.is_empty() {
                uniformity.compute(function, &rw.src, &rw.loops);
            }
            self.survey_blocks(rw);
            self.find_earliest(rw);
            self.choose_blocks(rw, uniformity);
        }

        self.compactor.write(rw, function)
    }

    fn survey_blocks(&mut self, rw: &Rewriter) {
        self.taken.clear();
        self.taken.resize(rw.loops.len(), Registers::default());
        self.nesting.clear();
        self.loops_begun.clear();
        self.effects_before.clear();
        let mut begun = 0;
        let mut effects = 0;
        for block in rw.src.block_ids() {
            self.effects_before.push(effects);
            effects += u32::from(
                rw.src.insts[rw.src.range(block)]
                    .iter()
                    .find(|inst| has_effect(inst))
                    .is_some_and(|first| !first.op.is_terminator()),
            );
            let is_guarded = match *rw.cfg.preds(block) {
                [pred] => rw.src.edges(pred).len() == 2 && rw.loops.depth(pred) == rw.loops.depth(block),
                _ => false,
            };
            let outer = self.nesting.get(rw.dominators.idom(block).index()).copied().unwrap_or(0);
            self.nesting.push(outer + u32::from(is_guarded));
            begun += u32::from(rw.loops.is_header(block));
            self.loops_begun.push(begun);
        }
    }

    fn preheader(rw: &Rewriter, id: LoopId) -> Block {
        rw.cfg.preds(rw.loops[id].header)[0]
    }

    /// The earliest block after which `block` is certain to run.
    fn certain_from(rw: &Rewriter, mut block: Block) -> Block {
        let floor = rw.loops.depth(block).saturating_sub(MAX_LOOPS_CROSSED);
        while let id = rw.loops.loop_of(block)
            && rw.loops.depth(block) > floor
            && block <= rw.loops[id].first_exiting
            && rw.dominators.dominates(block, rw.loops[id].last)
        {
            block = Self::preheader(rw, id);
        }
        block
    }

    fn find_earliest(&mut self, rw: &Rewriter) {
        for block in rw.src.block_ids() {
            let certain_from = Self::certain_from(rw, block);
            find_earliest_in(rw, block, certain_from, &mut self.placements);
        }
    }

    fn choose_blocks(&mut self, rw: &Rewriter, uniformity: &Uniformity) {
        for home in rw.src.block_ids().rev() {
            for edge in rw.src.edges(home) {
                for (param, &arg) in rw.src.params(edge.target).zip(rw.src.edge_args(edge)) {
                    if rw.uses.is_live(param) {
                        note_use(&mut self.placements, &rw.dominators, arg, home);
                    }
                }
            }
            let mut unvisited = rw.src.range(home);
            // A load may sink only if no effect follows it in its block.
            let mut is_past_effects = true;
            while let Some(value) =
                pass_those_that_stay(rw, home, &mut unvisited, &mut self.placements, &mut is_past_effects)
            {
                let block = self.choose_block(rw, uniformity, value, home, is_past_effects);
                if block != home {
                    self.compactor.relocate(value, home, block);
                }
                note_uses(rw, &rw.src[value], block, &mut self.placements);
            }
        }
    }

    fn choose_block(
        &mut self,
        rw: &Rewriter,
        uniformity: &Uniformity,
        value: Value,
        home: Block,
        is_past_effects: bool,
    ) -> Block {
        let inst = &rw.src[value];
        let Placement { block: uses, is_movable, .. } = self.placements[value.index()];
        let may_enter_arm = || {
            // Uniformity is known only in a function with loops.
            let is_uniform_branch =
                || !rw.loops.is_empty() && !uniformity.is_divergent_at(rw.src.terminator(home).args[0], home);
            following_arm(rw, home) == Some(uses) && self.may_enter_arm(rw, value, is_uniform_branch())
        };
        if inst.op == Alloca || is_input(&rw.src, inst) && is_movable {
            Block(0)
        } else if uses.is_none() {
            home
        } else if !rw.dominators.dominates(home, uses) {
            // Its users have been hoisted, so it has to follow them.
            self.hoist(rw, uniformity, value, rw.dominators.common(home, uses))
        } else if inst.op == Load
            && is_past_effects
            && (may_enter_arm() || self.may_wait_for_use(rw, value, home))
        {
            uses
        } else if is_movable {
            self.hoist(rw, uniformity, value, self.sink(rw, value, home, uses))
        } else {
            home
        }
    }

    /// Arguments stay in the entry block, and a load that could leave a loop should do that instead.
    fn may_enter_arm(&self, rw: &Rewriter, load: Value, is_uniform_branch: bool) -> bool {
        let placement = &self.placements[load.index()];
        let id = rw.loops.loop_of(placement.block);
        let may_leave_loop = placement.is_movable && id.is_some() && placement.earliest < rw.loops[id].header;
        (is_uniform_branch || !placement.is_shared)
            && !may_leave_loop
            && rw.src[rw.src[load].args[0]].ty.space() != Space::CONSTANT
    }

    /// LDS has a short latency, so a load from it may sink under the condition that guards its uses.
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

    /// The block to which `value` should sink on its way from `home` to `target`. It never enters a loop.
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
        let passes_loop = self.loops_begun[target.index()] > self.loops_begun[home.index()];
        let is_worthwhile = if inst.op == Load {
            let is_argument = rw.src[inst.args[0]].ty.space() == Space::CONSTANT;
            passes_loop && is_light && !is_argument && inst.access().flags.contains(AccessFlags::READ_ONLY)
        } else {
            let runs_less_often = self.nesting[target.index()] > self.nesting[home.index()]
                || rw.loops.depth(target) < rw.loops.depth(home);
            runs_less_often
                || is_light && (!inst.ty.is_float() || passes_loop)
                || variable_operands(&rw.src, inst).count() <= 1
        };
        if is_worthwhile { target } else { home }
    }

    /// Moves `value` from `block` out of as many loops as its operands and the register budgets allow.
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
            // These need no instruction of their own, or become a modifier of their user.
            if matches!(inst.op, Bitcast | Trunc | FNeg | FAbs) || inst.op == Extract && inst.ty.bits() >= 32
            {
                break;
            }
            let limits = if is_cheap { HOISTED_CHEAP_REGISTERS } else { HOISTED_REGISTERS };
            let limit = if is_scalar { limits.scalar } else { limits.vector };
            let taken = &mut self.taken[id.index()];
            let taken = if is_scalar { &mut taken.scalar } else { &mut taken.vector };
            if *taken + inst.ty.dwords() > limit {
                break;
            }
            *taken += inst.ty.dwords();
            block = Self::preheader(rw, id);
        }
        block
    }
}
