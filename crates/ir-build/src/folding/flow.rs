//! Blocks and edges. A pass jumps to labels, and a block is made only when it enters one.
//!
//! This simplifies the graph as it is written. A branch on a constant becomes a jump, and unreachable blocks
//! are never made. A block with one predecessor is merged into it. A block parameter exists only where the
//! arguments differ. Cheap conditionals become selects (if-conversion).

use smallvec::SmallVec;
use wavesmith_ir::{Block, Inst, Opcode, Type, Value};

use super::facts;
use super::graph::{END, Label, LabelData, Node, Waiting};
use super::vector::Lanes;
use crate::builder::Builder;
use crate::cost;

/// What a branch costs, in instructions: arms that cost no more run unconditionally.
const SPECULATION_BUDGET: u32 = 7;
/// Arms with more instructions than this, free ones included, are not even priced.
const MAX_SPECULATED: u32 = 48;
/// How many dominating branches are searched for a condition.
const KNOWN_CONDITION_DEPTH: usize = 3;

impl Builder {
    pub fn new_label(&mut self) -> Label {
        self.state.flow.labels.push(LabelData { latest: END, header: Block::NONE });
        Label::new(self.state.flow.labels.len() - 1)
    }

    /// Whether an edge waits for `label`.
    #[inline]
    pub fn is_reached(&self, label: Label) -> bool {
        self.state.flow.labels[label.index()].latest != END
    }

    /// Makes jumps to `label` back edges to `header`, or with [`Block::NONE`] forward edges again.
    pub fn loop_back(&mut self, label: Label, header: Block) {
        self.state.flow.labels[label.index()].header = header;
    }

    fn open(&mut self, idom: Block, guard: Option<(Value, bool)>) -> Block {
        let block = self.body.add_block();
        self.body.begin(block);
        let outer_guarded = match self.state.flow.nodes.get(idom.index()) {
            Some(node) if node.guard.is_none() => node.outer_guarded,
            _ => idom,
        };
        self.state.flow.nodes.push(Node { idom, active: false, guard, outer_guarded });
        self.state.flow.move_to(block);
        block
    }

    /// Opens the entry block.
    pub fn enter_function(&mut self) {
        self.open(Block::NONE, None);
    }

    /// Adds a parameter to the block that has just been opened.
    #[inline]
    pub fn param(&mut self, ty: Type) -> Value {
        let params = &mut self.body.blocks[self.state.flow.current.index()].params;
        let inst = Inst::new(Opcode::Param, ty, &[]).with_index(*params);
        *params += 1;
        self.push(&inst, &facts::any(ty))
    }

    #[inline]
    fn args_of(&self, edge: u32) -> &[Value] {
        self.body.edge_args(&self.body.edges[edge as usize])
    }

    fn take_latest(&mut self, label: Label) -> Option<Waiting> {
        let latest = &mut self.state.flow.labels[label.index()].latest;
        let waiting = *self.state.flow.waiting.get(*latest as usize)?;
        *latest = waiting.earlier;
        Some(waiting)
    }

    /// Continues at `label` and leaves its arguments in `values`. False if nothing jumps there.
    pub fn enter(&mut self, label: Label, values: &mut Vec<Value>) -> bool {
        values.clear();
        while self.convert_conditional(label) {}
        let mut incoming = std::mem::take(&mut self.state.flow.incoming);
        incoming.clear();
        incoming.extend(std::iter::from_fn(|| self.take_latest(label)));
        match incoming[..] {
            [] => {}
            [only]
                if only.from == self.state.flow.current
                    && self.body.terminator(only.from).op == Opcode::Jump =>
            {
                values.extend_from_slice(self.args_of(only.edge));
                self.reopen(only.from);
            }
            _ => self.open_join(&incoming, values),
        }
        let reached = !incoming.is_empty();
        self.state.flow.incoming = incoming;
        reached
    }

    /// Opens the block that the `incoming` edges lead to, with a parameter for each argument that differs.
    fn open_join(&mut self, incoming: &[Waiting], values: &mut Vec<Value>) {
        let first = incoming[0];
        let idom =
            incoming.iter().fold(first.from, |idom, edge| self.state.flow.common_dominator(idom, edge.from));
        let branch = self.body.terminator(first.from);
        let guard = (incoming.len() == 1 && branch.op == Opcode::Branch)
            .then(|| (branch.args[0], self.body.blocks[first.from.index()].first_edge == first.edge));
        let block = self.open(idom, guard);
        let kept = if let [only] = incoming {
            values.extend_from_slice(self.args_of(only.edge));
            0
        } else {
            self.merge_arguments(incoming, values)
        };
        for edge in incoming {
            let edge = &mut self.body.edges[edge.edge as usize];
            edge.target = block;
            edge.arg_count = kept as u32;
        }
    }

    /// Adds a parameter for each argument in which the edges differ, and leaves them only those. Says how many.
    fn merge_arguments(&mut self, incoming: &[Waiting], values: &mut Vec<Value>) -> usize {
        let count = self.body.edges[incoming[0].edge as usize].arg_count as usize;
        let mut starts = SmallVec::<[usize; 8]>::new();
        incoming.iter().for_each(|edge| starts.push(self.body.edges[edge.edge as usize].first_arg as usize));
        let starts = &starts[..];
        let mut kept = 0;
        for index in 0..count {
            let args = || starts.iter().map(|start| self.body.pool[start + index]);
            let mut defined = args().filter(|&arg| self.body[arg].op != Opcode::Undef);
            let one = defined.next().unwrap_or_else(|| self.body.pool[starts[0] + index]);
            if defined.all(|arg| arg == one) && self.is_available(one) {
                values.push(one);
                continue;
            }
            let ty = self.ty(one);
            let facts = facts::is_tracked(ty)
                .then(|| args().fold(self.facts(one), |facts, arg| facts.union(self.facts(arg))));
            let param = self.param(ty);
            if let Some(facts) = facts {
                self.assume(param, facts);
            }
            values.push(param);
            if kept != index {
                starts.iter().for_each(|start| self.body.pool[start + kept] = self.body.pool[start + index]);
            }
            kept += 1;
        }
        kept
    }

    /// Opens a loop header at `label`, with a parameter in `params` for each of the `initial` values.
    pub fn enter_loop(&mut self, initial: &[Value], params: &mut Vec<Value>) -> Block {
        let preheader = self.state.flow.current;
        self.terminate(Inst::new(Opcode::Jump, Type::VOID, &[]));
        let header = self.open(preheader, None);
        self.body.push_edge(preheader, header, initial, Value::NONE);
        params.clear();
        for &value in initial {
            params.push(self.param(self.ty(value)));
        }
        header
    }

    /// Drops the terminators from `block` on, and makes all those blocks one that is still open.
    fn reopen(&mut self, block: Block) {
        self.state.flow.move_to(block);
        for data in &self.body.blocks[block.index()..] {
            if data.end != 0 {
                self.body.insts[data.end as usize - 1] = Inst::new(Opcode::Nop, Type::VOID, &[]);
            }
        }
        let data = &mut self.body.blocks[block.index()];
        self.state.block_of.truncate(data.end as usize);
        data.end = 0;
        data.edge_count = 0;
        self.body.blocks.truncate(block.index() + 1);
        self.state.flow.nodes.truncate(block.index() + 1);
    }

    /// Whether all that follows `block` may run even when the branch that ends it says otherwise.
    fn is_cheap_after(&self, block: Block, selects: u32) -> bool {
        let tail = &self.body.insts[self.body.blocks[block.index()].end as usize..];
        tail.len() <= MAX_SPECULATED as usize
            && (tail.iter().filter(|inst| inst.op != Opcode::Jump))
                .try_fold(selects / 2, |sum, inst| Some(sum + cost::of_speculating(inst)?))
                .is_some_and(|sum| sum <= SPECULATION_BUDGET)
    }

    /// How many dwords have to be selected to merge two lists of arguments.
    fn differences(&self, a: &[Value], b: &[Value]) -> u32 {
        a.iter().zip(b).filter(|(a, b)| a != b).map(|(&a, _)| self.ty(a).dwords()).sum()
    }

    fn select_each(&mut self, condition: Value, yes: &[Value], no: &[Value]) -> Lanes {
        yes.iter().zip(no).map(|(&yes, &no)| self.select(condition, yes, no)).collect()
    }

    /// Selects are made only while a later pass will still legalise them.
    fn may_select(&self, values: &[Value]) -> bool {
        !self.state.lowering && values.iter().all(|&value| !self.ty(value).is_vector())
    }

    /// Turns a triangle or diamond that has just been written, and joins at `label`, into selects.
    fn convert_conditional(&mut self, label: Label) -> bool {
        let flow = &self.state.flow;
        let Some(&last) = flow.waiting.get(flow.labels[label.index()].latest as usize) else { return false };
        let Some(&other) = flow.waiting.get(last.earlier as usize) else { return false };
        let Node { idom: head, guard: Some((condition, outcome)), .. } = flow.nodes[last.from.index()] else {
            return false;
        };
        let is_arm = |block: Block| {
            let node = &flow.nodes[block.index()];
            node.idom == head && node.guard.is_some() && self.body.terminator(block).op == Opcode::Jump
        };
        let is_shaped = last.from == flow.current
            && is_arm(last.from)
            && other.from.0 + 1 == last.from.0
            && (other.from == head || other.from.0 == head.0 + 1 && is_arm(other.from));
        let mine = self.args_of(last.edge);
        let others = self.args_of(other.edge);
        if !is_shaped || !self.may_select(mine) || !self.is_cheap_after(head, self.differences(mine, others))
        {
            return false;
        }
        let mine = Lanes::from_slice(mine);
        let others = Lanes::from_slice(others);
        self.state.flow.labels[label.index()].latest = other.earlier;
        self.reopen(head);
        let args = if outcome {
            self.select_each(condition, &mine, &others)
        } else {
            self.select_each(condition, &others, &mine)
        };
        self.jump(label, &args);
        true
    }

    /// What a parameter is whenever `condition` has this `outcome`, if that sends a branch straight to its block.
    pub(super) fn argument_when(&self, param: Value, condition: Value, outcome: bool) -> Option<Value> {
        let block = self.block_of(param);
        let head = self.state.flow.nodes[block.index()].idom;
        if head.is_none() {
            return None;
        }
        let branch = self.body.terminator(head);
        if branch.op != Opcode::Branch || branch.args[0] != condition {
            return None;
        }
        let edge = &self.body.edges(head)[usize::from(!outcome)];
        (edge.target == block).then(|| self.body.edge_args(edge)[self.body[param].index() as usize])
    }

    /// The outcome of `condition`, if it is constant or a nearby dominating branch has tested it.
    #[inline]
    pub fn known_condition(&self, condition: Value) -> Option<bool> {
        if let Some(bits) = self.constant(condition) {
            return Some(bits != 0);
        }
        let mut node = &self.state.flow.nodes[self.state.flow.current.index()];
        for _ in 0..KNOWN_CONDITION_DEPTH {
            match node.guard {
                Some((tested, outcome)) if tested == condition => return Some(outcome),
                _ => node = self.state.flow.nodes.get(node.outer_guarded.index())?,
            }
        }
        None
    }

    fn terminate(&mut self, inst: Inst) {
        self.append(&inst);
        self.state.block_of.resize(self.body.insts.len(), self.state.flow.current);
        self.body.end(self.state.flow.current);
    }

    fn add_edge(&mut self, label: Label, args: &[Value]) {
        let from = self.state.flow.current;
        let data = &mut self.state.flow.labels[label.index()];
        if data.header.is_none() {
            self.state.flow.waiting.push(Waiting {
                edge: self.body.edges.len() as u32,
                from,
                earlier: data.latest,
            });
            data.latest = self.state.flow.waiting.len() as u32 - 1;
        }
        self.body.push_edge(from, data.header, args, Value::NONE);
    }

    pub fn jump(&mut self, label: Label, args: &[Value]) {
        self.terminate(Inst::new(Opcode::Jump, Type::VOID, &[]));
        self.add_edge(label, args);
    }

    pub fn branch(&mut self, mut condition: Value, yes: (Label, &[Value]), no: (Label, &[Value])) {
        let (mut yes_label, mut yes_args) = yes;
        let (mut no_label, mut no_args) = no;
        if let Some((inverse, ..)) = self.with_constant(condition, Opcode::Xor) {
            condition = inverse;
            std::mem::swap(&mut yes_label, &mut no_label);
            std::mem::swap(&mut yes_args, &mut no_args);
        }
        let is_undefined = self.body[condition].op == Opcode::Undef;
        match self.known_condition(condition).or(is_undefined.then_some(false)) {
            Some(true) => return self.jump(yes_label, yes_args),
            Some(false) => return self.jump(no_label, no_args),
            None => {}
        }
        if yes_label == no_label && (yes_args == no_args || self.may_select(yes_args)) {
            let args = self.select_each(condition, yes_args, no_args);
            return self.jump(yes_label, &args);
        }
        let mut merged_args = None;
        if let Some((joined, args)) = self.merge_with_guard(condition, true, no_label, no_args) {
            condition = joined;
            no_args = merged_args.insert(args);
        } else if let Some((joined, args)) = self.merge_with_guard(condition, false, yes_label, yes_args) {
            condition = joined;
            yes_args = merged_args.insert(args);
        }
        self.terminate(Inst::new(Opcode::Branch, Type::VOID, &[condition]));
        self.add_edge(yes_label, yes_args);
        self.add_edge(no_label, no_args);
    }

    /// Joins the two branches of `a && b` or `a || b`, where the one before the current block also goes
    /// to `shared`. `condition` avoids `shared` when it equals `avoids`. Gives the joint condition,
    /// and the arguments of the one edge to `shared`.
    fn merge_with_guard(
        &mut self,
        condition: Value,
        avoids: bool,
        shared: Label,
        shared_args: &[Value],
    ) -> Option<(Value, Lanes)> {
        let Node { idom: head, guard, .. } = self.state.flow.nodes[self.state.flow.current.index()];
        let (first, outcome) = guard?;
        let early = *self.state.flow.waiting.get(self.state.flow.labels[shared.index()].latest as usize)?;
        if early.from != head || head.0 + 1 != self.state.flow.current.0 || !self.may_select(shared_args) {
            return None;
        }
        if !self.is_cheap_after(head, 2 * self.differences(shared_args, self.args_of(early.edge))) {
            return None;
        }
        self.take_latest(shared);
        self.reopen(head);
        let early_args = Lanes::from_slice(self.args_of(early.edge));
        let args = if outcome {
            self.select_each(first, shared_args, &early_args)
        } else {
            self.select_each(first, &early_args, shared_args)
        };
        let first = if outcome == avoids { first } else { self.not(first) };
        Some((self.op(if avoids { Opcode::And } else { Opcode::Or }, &[first, condition]), args))
    }

    pub fn ret(&mut self, values: &[Value]) {
        let inst = self.pool(Inst::new(Opcode::Return, Type::VOID, &[]), values);
        self.terminate(inst);
    }

    pub fn unreachable(&mut self) {
        self.terminate(Inst::new(Opcode::Unreachable, Type::VOID, &[]));
    }
}
