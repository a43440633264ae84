//! Blocks, parameters and branches: carries out the plan of [`crate::flow`].
//!
//! A block of `ir` becomes up to four machine blocks: its entry, where masks are restored and an empty
//! `exec` skips ahead; its body; and one for each edge of a uniform branch that has work of its own.
//! Parameters are variables that the edges write, before the branch unless they have a block.

use wavesmith_ir::{Block, Edge, Opcode, Type, Value};
use wavesmith_isa::Op;
use wavesmith_isa::op::*;
use wavesmith_support::Result;

use crate::Selector;
use crate::emit::{Hoisting, Src};
use crate::flow::{Action, Exit, Saving};
use crate::modes::Mode;
use wavesmith_mir::{self as mir, Bank, Inst, Kind, LaneOps, Marks, NO_BLOCK, Opd, Payload, refill};

fn entry_label(block: Block) -> u32 {
    2 * block.0
}

fn body_label(block: Block) -> u32 {
    2 * block.0 + 1
}

impl Selector<'_> {
    pub(crate) fn function(&mut self) -> Result<()> {
        let exit = self.s.flow.exit_block();
        refill(&mut self.t.labels, body_label(exit) as usize + 1, NO_BLOCK);
        for block in self.body.block_ids() {
            if !matches!(self.s.flow.blocks[block.index()].exit, Exit::Absent) {
                self.select_block(block)?;
            }
        }
        self.hoisting = Hoisting::default();
        self.add_early_end();
        self.open(entry_label(exit), 0);
        self.t.labels[body_label(exit) as usize] = self.t.labels[entry_label(exit) as usize];
        self.run(&self.s.flow.blocks[exit.index()].entry);
        if !self.s.function.convention.is_entry() {
            self.leave_function();
        } else if self.s.function.results.is_empty() {
            self.push(Inst::control(S_ENDPGM, 0).marked(Marks::PINNED));
        } else {
            self.leave_shader();
        }
        self.link_blocks();
        Ok(())
    }

    pub(crate) fn new_label(&mut self) -> u32 {
        self.t.labels.push(NO_BLOCK);
        self.t.labels.len() as u32 - 1
    }

    /// Starts a machine block.
    pub(crate) fn open(&mut self, label: u32, loop_depth: u32) {
        let start = self.code.insts.len() as u32;
        self.t.labels[label as usize] = self.code.blocks.len() as u32;
        let none = [NO_BLOCK; 2];
        self.code.blocks.push(mir::Block {
            start,
            end: start,
            linear: none,
            logical: none,
            loop_depth: loop_depth.min(255) as u8,
        });
        self.t.lds_loads.clear();
        self.last_lds_store = None;
    }

    /// Says which labels the lanes of the current machine block go to.
    pub(crate) fn lanes_go_to(&mut self, labels: [u32; 2]) {
        self.code.blocks.last_mut().expect("a block is open").logical = labels;
    }

    /// Turns labels into block numbers, and derives the linear edges from the branches.
    fn link_blocks(&mut self) {
        let labels = &self.t.labels;
        let mir::Code { blocks, insts, .. } = &mut *self.code;
        let mut end = insts.len() as u32;
        let count = blocks.len();
        for (index, block) in blocks.iter_mut().enumerate().rev() {
            block.end = std::mem::replace(&mut end, block.start);
            block.logical =
                block.logical.map(|label| labels.get(label as usize).copied().unwrap_or(NO_BLOCK));
            let mut falls_through = index + 1 < count;
            let mut found = 0;
            for branch in insts[block.range()].iter_mut().rev().take_while(|inst| inst.kind == Kind::Branch) {
                branch.payload = Payload::Target(labels[branch.target()]);
                falls_through &= branch.op != S_BRANCH;
                block.linear[found] = branch.target() as u32;
                found += 1;
            }
            if falls_through {
                block.linear[found] = index as u32 + 1;
            }
        }
    }

    fn select_block(&mut self, block: Block) -> Result<()> {
        let plan = &self.s.flow.blocks[block.index()];
        let depth = self.s.loops.depth(block);
        self.block = block;
        self.block_start = Value(self.body.blocks[block.index()].start);
        self.last_write = self.block_start;
        self.t.moved_bases.clear();
        if depth == 0 {
            self.hoisting = Hoisting::default();
        } else if depth == 1 && self.s.loops.is_header(block) {
            let preheader = self.s.dominators.idom(block);
            let position = self.t.tails[preheader.index()];
            let first_unit = self.t.first_tail_units[preheader.index()];
            self.hoisting = Hoisting { preheader, position, first_unit, spent: [0; 3] };
        }
        self.open(entry_label(block), depth);
        self.run(&plan.entry);
        if let Some(skip) = plan.skip {
            self.branch_on(S_CBRANCH_EXECZ, skip);
        }
        if plan.skip.is_some() || !plan.entry.is_empty() && self.s.loops.is_header(block) {
            self.lanes_go_to([body_label(block), NO_BLOCK]);
            self.open(body_label(block), depth);
        } else {
            self.t.labels[body_label(block) as usize] = self.t.labels[entry_label(block) as usize];
        }
        if block == Block(0) {
            self.enter_function()?;
        } else {
            self.receive_params(block);
        }
        let mut values = self.body.values(block);
        values.next_back();
        if self.t.modes.is_empty() {
            values.try_for_each(|value| self.value(value))?;
        } else {
            values.try_for_each(|value| self.value_in_mode(value))?;
            self.switch_mode(Mode::Exact);
        }
        self.terminate(block)
    }

    /// The variable that the edges into a block write for one parameter.
    fn incoming(&mut self, param: Value, block: Block) -> Opd {
        if let Some(&variable) = self.t.incoming.get(&param) {
            return variable;
        }
        let ty = self.ty(param);
        let in_vgpr = self.t.uses[param.index()].in_vgpr || self.s.uniformity.is_divergent(param);
        let bank = match () {
            _ if self.t.uses[param.index()].accumulates => Bank::Accumulator,
            _ if in_vgpr && ty != Type::I1 => Bank::Vector,
            _ => Bank::Scalar,
        };
        let variable = self.code.variable(bank, self.width(ty));
        self.t.incoming.insert(param, variable);
        if ty == Type::I1 && self.s.flow.blocks[block.index()].gathers {
            // Each lane comes by one edge, once, after the last block that all of them pass.
            let mut common = self.s.dominators.idom(block);
            while self.s.loops.depth(common) > 0
                && !self.s.loops[self.s.loops.loop_of(common)].contains(block)
            {
                common = self.s.dominators.idom(self.s.loops[self.s.loops.loop_of(common)].header);
            }
            let clear =
                Inst::new(self.lane_mask.mov, variable, &[Opd::ZERO]).marked(Marks::EFFECT | Marks::PINNED);
            self.t.insertions.push((self.t.tails[common.index()], clear));
        }
        variable
    }

    fn receive_params(&mut self, block: Block) {
        for param in self.body.params(block) {
            let mut opd = self.incoming(param, block);
            if self.s.loops.is_header(block) {
                // The back edge writes the variable while the parameter may still be needed.
                let variable = std::mem::replace(&mut opd, Opd::NONE);
                opd = self.code.tuple(self.code.bank(variable), variable.len());
                self.switch_mode(self.mode_of(param));
                self.push(Inst::copy(opd, variable));
            }
            let is_flag = self.ty(param) == Type::I1 && !self.s.uniformity.is_divergent(param);
            self.bind_boolean(param, opd, is_flag);
        }
    }

    fn pass_arguments(&mut self, block: Block, edges: &[Edge]) {
        for edge in edges {
            for (param, &arg) in self.body.params(edge.target).zip(self.body.edge_args(edge)) {
                let variable = self.incoming(param, edge.target);
                self.switch_mode(self.mode_of_edges(param, edge.target));
                let start = self.code.insts.len();
                if self.ty(param) != Type::I1 {
                    let pieces = self.pieces(arg);
                    self.fill(variable, &pieces);
                } else if self.s.flow.blocks[edge.target.index()].gathers {
                    self.add_edge_lanes(variable, arg, block, edge.target);
                } else if self.s.uniformity.is_divergent(param) || self.is_flag(arg) {
                    let pieces = self.pieces(arg);
                    self.fill(variable, &pieces);
                } else {
                    self.select_by_scc(
                        arg,
                        self.lane_mask.select,
                        variable,
                        [self.all_lanes(), Src::constant(0)],
                    );
                }
                // Dead code removal runs backwards, and would not yet have seen the use.
                let kept = if edge.target <= block { Marks::EFFECT } else { Marks::empty() };
                self.code.insts[start..].iter_mut().for_each(|inst| inst.marks |= kept);
            }
        }
        self.switch_mode(Mode::Exact);
    }

    /// Adds to `variable` the lanes that take the edge to `target` and in which `arg` holds.
    fn add_edge_lanes(&mut self, variable: Opd, arg: Value, block: Block, target: Block) {
        let ops = self.lane_mask;
        let mut lanes = Src::from(ops.exec);
        match self.src(arg) {
            src if src.is_constant() && src.bits == 0 => return,
            src if src.is_constant() => {}
            src => lanes = self.salu(ops.and, &[src, lanes]).into(),
        }
        if let [taken, _] = self.body.edges(block) {
            let condition = self.src(self.body.terminator(block).args[0]);
            lanes = self
                .salu(if taken.target == target { ops.and } else { ops.and_not }, &[lanes, condition])
                .into();
        }
        let merge = self.make_salu(ops.or, variable, &[variable.into(), lanes]);
        // An earlier iteration's lanes are read by a later one.
        self.push(merge.marked(Marks::EFFECT));
    }

    /// Copies the active lanes' bits of a boolean into `variable`, and keeps the others.
    pub(crate) fn merge_active_lanes(&mut self, variable: Opd, value: Value) {
        let ops = self.lane_mask;
        let new = self.src(value);
        let kept = self.salu(ops.and_not, &[variable.into(), ops.exec.into()]);
        let active = self.salu(ops.and, &[new, ops.exec.into()]);
        self.push(Inst::new(ops.or, variable, &[kept, active]).marked(Marks::EFFECT));
    }

    pub(crate) fn all_lanes(&self) -> Src {
        Src::constant(u64::MAX >> (64 - self.target.wave_size()))
    }

    fn waiting_mask(&mut self, block: Block) -> Opd {
        if self.t.masks[block.index()].is_none() {
            self.t.masks[block.index()] = self.code.variable(Bank::Scalar, self.mask_len());
        }
        self.t.masks[block.index()]
    }

    pub(crate) fn push_control(&mut self, op: Op, dst: Opd, sources: &[Opd]) {
        self.push(Inst::new(op, dst, sources).marked(Marks::EFFECT | Marks::PINNED));
    }

    fn run(&mut self, actions: &[Action]) {
        let LaneOps { exec, mov, or, .. } = self.lane_mask;
        for &action in actions {
            let mask = match action {
                Action::Deactivate => Opd::NONE,
                Action::Clear(at) | Action::Park { at, .. } | Action::Resume(at) | Action::Join(at) => {
                    self.waiting_mask(at)
                }
            };
            match action {
                Action::Clear(_) => self.push_control(mov, mask, &[Opd::ZERO]),
                Action::Park { first: true, .. } => self.push_control(mov, mask, &[exec]),
                Action::Park { .. } => self.push_control(or, mask, &[mask, exec]),
                Action::Deactivate => self.push_control(mov, exec, &[Opd::ZERO]),
                Action::Resume(_) => self.push_control(mov, exec, &[mask]),
                Action::Join(_) => self.push_control(or, exec, &[exec, mask]),
            }
            if matches!(action, Action::Resume(_) | Action::Join(_)) {
                self.drop_killed_lanes();
            }
        }
    }

    fn label_of(&self, arrival: usize) -> u32 {
        let target = self.s.flow.arrivals[arrival].target;
        if target <= self.block { body_label(target) } else { entry_label(target) }
    }

    /// Runs an arrival's actions and branches to it. Before a conditional branch they may only clear
    /// masks, which the other way does not mind.
    fn branch_on(&mut self, op: Op, arrival: usize) {
        self.run(&self.s.flow.arrivals[arrival].actions);
        self.push(Inst::branch(op, self.label_of(arrival)));
    }

    fn terminate(&mut self, block: Block) -> Result<()> {
        let plan = &self.s.flow.blocks[block.index()];
        let last = self.body.terminator(block);
        self.loc = last.loc;
        let tail = self.code.insts.len();
        self.t.tails[block.index()] = tail as u32;
        self.t.first_tail_units[block.index()] = self.code.units.len() as u32;
        let edges = self.body.edges(block);
        for (index, edge) in edges.iter().enumerate() {
            if !self.has_own_block(index) {
                self.pass_arguments(block, std::slice::from_ref(edge));
            }
        }
        let mut logical = [NO_BLOCK; 2];
        for (index, (label, edge)) in logical.iter_mut().zip(edges).enumerate() {
            *label = if self.has_own_block(index) { self.new_label() } else { self.logical_label(edge) };
        }
        if matches!(last.op, Opcode::Return | Opcode::Unreachable) {
            if self.s.function.convention.is_entry() {
                self.pass_shader_results(last);
            } else {
                self.pass_results(last)?;
            }
            if last.op == Opcode::Return || !self.s.function.convention.is_entry() {
                logical[0] = entry_label(self.s.flow.exit_block());
            }
        }
        self.lanes_go_to(logical);
        self.run(&plan.before_loop);
        match plan.exit {
            Exit::Absent => {}
            Exit::Jump(arrival) => self.branch_on(S_BRANCH, arrival),
            Exit::Uniform(arrivals) => self.uniform_branch(last.args[0], arrivals, logical),
            Exit::Split { near, far, saving, then } => {
                self.split(last.args[0], near == 1, far, saving);
                if let Some(done) = plan.loop_done {
                    self.run(&self.s.flow.arrivals[done].actions);
                    self.branch_on(S_CBRANCH_EXECNZ, then);
                    self.push(Inst::branch(S_BRANCH, self.label_of(done)));
                } else {
                    self.branch_on(S_BRANCH, then);
                }
            }
        }
        self.code.insts[tail..].iter_mut().for_each(|inst| inst.marks |= Marks::PINNED);
        Ok(())
    }

    fn logical_label(&self, edge: &Edge) -> u32 {
        let target = self.s.flow.resolve(self.body, edge.target);
        match target {
            // These lanes end with no results.
            _ if target != edge.target => NO_BLOCK,
            _ if target <= self.block => body_label(target),
            _ => entry_label(target),
        }
    }

    /// Whether an edge of the current block has work that the other edge should not pay for. A back
    /// edge is the one that is usually taken.
    fn has_own_block(&self, index: usize) -> bool {
        let Exit::Uniform(arrivals) = self.s.flow.blocks[self.block.index()].exit else { return false };
        let edge = &self.body.edges(self.block)[index];
        edge.arg_count > 0 && edge.target > self.block
            || !self.s.flow.arrivals[arrivals[index]].actions.is_empty()
    }

    fn uniform_branch(&mut self, condition: Value, arrivals: [usize; 2], own_labels: [u32; 2]) {
        let labels = [0, 1].map(|index| {
            if self.has_own_block(index) { own_labels[index] } else { self.label_of(arrivals[index]) }
        });
        let (test, inverted) = self.make_scc(condition);
        self.push(test.marked(Marks::GLUED));
        self.push(Inst::branch(if inverted { S_CBRANCH_SCC0 } else { S_CBRANCH_SCC1 }, labels[0]));
        self.push(Inst::branch(S_BRANCH, labels[1]));
        // The edge to the nearer block comes last, so that it can fall into it.
        let edges = self.body.edges(self.block);
        let mut order = [0, 1];
        order.sort_by_key(|&index| std::cmp::Reverse(edges[index].target));
        for index in order {
            if self.has_own_block(index) {
                let depth = self.s.loops.depth(self.block).min(self.s.loops.depth(edges[index].target));
                self.open(labels[index], depth);
                // What this block makes, the other edge cannot use.
                self.is_on_edge = true;
                self.pass_arguments(self.block, &edges[index..=index]);
                self.is_on_edge = false;
                self.lanes_go_to([self.logical_label(&edges[index]), NO_BLOCK]);
                self.branch_on(S_BRANCH, arrivals[index]);
            }
        }
    }

    /// Keeps the lanes where the condition holds, or where it fails if `negated`.
    fn split(&mut self, condition: Value, negated: bool, far: Block, saving: Saving) {
        let LaneOps { exec, mov, and, or, and_not, and_save, .. } = self.lane_mask;
        let (mask, negated) = self.branch_mask(condition, negated);
        let mask = self.src_in(mask, self.mask_len(), Bank::Scalar);
        let (staying, leaving) = if negated { (and_not, and) } else { (and, and_not) };
        let parked = if saving == Saving::Nothing { Opd::NONE } else { self.waiting_mask(far) };
        match saving {
            Saving::Nothing => {}
            Saving::All { first: true } if !negated => return self.push_control(and_save, parked, &[mask]),
            Saving::All { first: true } => self.push_control(mov, parked, &[exec]),
            Saving::All { first: false } => self.push_control(or, parked, &[parked, exec]),
            Saving::Leaving { first: true } => self.push_control(leaving, parked, &[exec, mask]),
            Saving::Leaving { first: false } => {
                let lanes = self.salu(leaving, &[exec.into(), mask.into()]);
                self.push_control(or, parked, &[parked, lanes]);
            }
        }
        self.push_control(staying, exec, &[exec, mask]);
    }
}
