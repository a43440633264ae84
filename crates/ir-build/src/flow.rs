//! Blocks and edges. A pass jumps to labels, and a block is made only when it enters one.
//!
//! So constant branches vanish with all that only they reach, straight runs of blocks become one,
//! a parameter exists only where the arguments differ, and cheap conditionals become selects.

use wavesmith_ir::{Block, Facts, Inst, Opcode, Type, Value};
use wavesmith_support::id;

use super::{Builder, Lanes, facts};
use crate::cost;

id! {
    /// A place to jump to. Once entered, it is free to collect new edges.
    pub struct Label = "l"
}

/// What a branch costs, in instructions: arms that cost no more run unconditionally.
const SPECULATION_BUDGET: u32 = 7;
/// Arms with more instructions than this, free ones included, are not even priced.
const MAX_SPECULATED: u32 = 48;
/// How many dominating branches are searched for a condition.
const KNOWN_CONDITION_DEPTH: usize = 3;
const END: u32 = u32::MAX;

#[derive(Clone, Copy)]
struct Waiting {
    edge: u32,
    from: Block,
    /// The edge that began to wait for the same label before this one.
    earlier: u32,
}

#[derive(Clone, Copy)]
struct LabelData {
    latest: u32,
    /// The loop header that jumps to the label go back to, if any.
    header: Block,
}

#[derive(Clone, Copy, Default)]
struct Node {
    idom: Block,
    /// Whether it dominates the current block.
    active: bool,
    /// The condition and its outcome, if the only way in is one side of a branch in `idom`.
    guard: Option<(Value, bool)>,
    /// The nearest block with a guard among its strict dominators.
    outer_guarded: Block,
}

#[derive(Default)]
pub(super) struct Flow {
    pub current: Block,
    nodes: Vec<Node>,
    labels: Vec<LabelData>,
    waiting: Vec<Waiting>,
    incoming: Vec<Waiting>,
}

impl Flow {
    pub fn reset(&mut self, labels: usize) {
        self.current = Block::NONE;
        self.nodes.clear();
        self.waiting.clear();
        self.labels.clear();
        self.labels.resize(labels, LabelData { latest: END, header: Block::NONE });
    }

    #[inline]
    pub fn dominates_current(&self, block: Block) -> bool {
        self.nodes[block.index()].active
    }

    fn common_dominator(&self, mut a: Block, mut b: Block) -> Block {
        while a != b {
            let later = if a > b { &mut a } else { &mut b };
            *later = self.nodes[later.index()].idom;
        }
        a
    }

    /// Makes `block` current, and marks exactly its dominators as active.
    fn move_to(&mut self, block: Block) {
        let mut shared = block;
        while shared.is_some() && !self.nodes[shared.index()].active {
            self.nodes[shared.index()].active = true;
            shared = self.nodes[shared.index()].idom;
        }
        while self.current != shared {
            let node = &mut self.nodes[self.current.index()];
            node.active = false;
            self.current = node.idom;
        }
        self.current = block;
    }
}

impl Builder {
    pub fn new_label(&mut self) -> Label {
        self.flow.labels.push(LabelData { latest: END, header: Block::NONE });
        Label::new(self.flow.labels.len() - 1)
    }

    pub fn is_reached(&self, label: Label) -> bool {
        self.flow.labels[label.index()].latest != END
    }

    /// Makes jumps to `label` back edges to `header`, or with [`Block::NONE`] forward edges again.
    pub fn loop_back(&mut self, label: Label, header: Block) {
        self.flow.labels[label.index()].header = header;
    }

    fn open(&mut self, idom: Block, guard: Option<(Value, bool)>) -> Block {
        let block = self.body.add_block();
        self.body.begin(block);
        let outer_guarded = match self.flow.nodes.get(idom.index()) {
            Some(node) if node.guard.is_none() => node.outer_guarded,
            _ => idom,
        };
        self.flow.nodes.push(Node { idom, active: false, guard, outer_guarded });
        self.flow.move_to(block);
        block
    }

    pub fn enter_function(&mut self) {
        self.open(Block::NONE, None);
    }

    /// Adds a parameter to the block that has just been opened.
    pub fn param(&mut self, ty: Type) -> Value {
        let params = &mut self.body.blocks[self.flow.current.index()].params;
        let inst = Inst::new(Opcode::Param, ty, &[]).with_index(*params);
        *params += 1;
        self.push(inst, facts::any(ty))
    }

    fn args_of(&self, edge: u32) -> &[Value] {
        self.body.edge_args(&self.body.edges[edge as usize])
    }

    fn take_latest(&mut self, label: Label) -> Option<Waiting> {
        let latest = &mut self.flow.labels[label.index()].latest;
        let waiting = *self.flow.waiting.get(*latest as usize)?;
        *latest = waiting.earlier;
        Some(waiting)
    }

    /// Continues at `label` and leaves its arguments in `values`. False if nothing jumps there.
    pub fn enter(&mut self, label: Label, values: &mut Vec<Value>) -> bool {
        values.clear();
        while self.convert_conditional(label) {}
        let mut incoming = std::mem::take(&mut self.flow.incoming);
        incoming.clear();
        incoming.extend(std::iter::from_fn(|| self.take_latest(label)));
        match incoming[..] {
            [] => {}
            [only]
                if only.from == self.flow.current && self.body.terminator(only.from).op == Opcode::Jump =>
            {
                values.extend_from_slice(self.args_of(only.edge));
                self.reopen(only.from);
            }
            _ => self.open_join(&incoming, values),
        }
        let reached = !incoming.is_empty();
        self.flow.incoming = incoming;
        reached
    }

    fn open_join(&mut self, incoming: &[Waiting], values: &mut Vec<Value>) {
        let first = incoming[0];
        let idom = incoming.iter().fold(first.from, |idom, edge| self.flow.common_dominator(idom, edge.from));
        let branch = self.body.terminator(first.from);
        let guard = (incoming.len() == 1 && branch.op == Opcode::Branch)
            .then(|| (branch.args[0], self.body.blocks[first.from.index()].first_edge == first.edge));
        let block = self.open(idom, guard);
        let mut kept = 0;
        for index in 0..self.args_of(first.edge).len() {
            let args = || incoming.iter().map(|edge| self.args_of(edge.edge)[index]);
            let defined = args().find(|&arg| self.body[arg].op != Opcode::Undef);
            let one = defined.unwrap_or(self.args_of(first.edge)[index]);
            if args().all(|arg| arg == one || self.body[arg].op == Opcode::Undef) && self.is_available(one) {
                values.push(one);
                continue;
            }
            let facts = args().map(|arg| self.facts(arg)).reduce(Facts::union).unwrap_or_default();
            let param = self.param(self.ty(one));
            self.assume(param, facts);
            values.push(param);
            for edge in incoming {
                let start = self.body.edges[edge.edge as usize].first_arg as usize;
                self.body.pool[start + kept] = self.body.pool[start + index];
            }
            kept += 1;
        }
        for edge in incoming {
            let edge = &mut self.body.edges[edge.edge as usize];
            edge.target = block;
            edge.arg_count = kept as u32;
        }
    }

    /// Opens a loop header at `label`, with a parameter in `params` for each of the `initial` values.
    pub fn enter_loop(&mut self, initial: &[Value], params: &mut Vec<Value>) -> Block {
        let preheader = self.flow.current;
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
        self.flow.move_to(block);
        for data in &self.body.blocks[block.index()..] {
            if data.end != 0 {
                self.body.insts[data.end as usize - 1] = Inst::new(Opcode::Nop, Type::VOID, &[]);
            }
        }
        let data = &mut self.body.blocks[block.index()];
        for home in self.block_of[data.end as usize..].iter_mut().filter(|home| **home > block) {
            *home = block;
        }
        data.end = 0;
        data.edge_count = 0;
        self.body.blocks.truncate(block.index() + 1);
        self.flow.nodes.truncate(block.index() + 1);
    }

    /// Whether all that follows `block` may run even when the branch that ends it says otherwise.
    fn is_cheap_after(&self, block: Block, selects: u32) -> bool {
        let tail = &self.body.insts[self.body.blocks[block.index()].end as usize..];
        tail.len() <= MAX_SPECULATED as usize
            && (tail.iter().filter(|inst| inst.op != Opcode::Jump))
                .try_fold(selects / 2, |sum, inst| Some(sum + cost::of_speculating(inst)?))
                .is_some_and(|sum| sum <= SPECULATION_BUDGET)
    }

    fn differences(&self, a: &[Value], b: &[Value]) -> u32 {
        a.iter().zip(b).filter(|(a, b)| a != b).map(|(&a, _)| self.ty(a).dwords()).sum()
    }

    fn select_each(&mut self, condition: Value, yes: &[Value], no: &[Value]) -> Lanes {
        yes.iter().zip(no).map(|(&yes, &no)| self.select(condition, yes, no)).collect()
    }

    /// Selects are made only while a later pass will still legalise them.
    fn may_select(&self, values: &[Value]) -> bool {
        !self.lowering && values.iter().all(|&value| !self.ty(value).is_vector())
    }

    /// Turns a triangle or diamond that has just been written, and joins at `label`, into selects.
    fn convert_conditional(&mut self, label: Label) -> bool {
        let flow = &self.flow;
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
        self.flow.labels[label.index()].latest = other.earlier;
        self.reopen(head);
        let (yes, no) = if outcome { (mine, others) } else { (others, mine) };
        let args = self.select_each(condition, &yes, &no);
        self.jump(label, &args);
        true
    }

    /// The outcome of `condition`, if it is constant or a nearby dominating branch has tested it.
    pub fn known_condition(&self, condition: Value) -> Option<bool> {
        if let Some(bits) = self.constant(condition) {
            return Some(bits != 0);
        }
        let mut node = &self.flow.nodes[self.flow.current.index()];
        for _ in 0..KNOWN_CONDITION_DEPTH {
            match node.guard {
                Some((tested, outcome)) if tested == condition => return Some(outcome),
                _ => node = self.flow.nodes.get(node.outer_guarded.index())?,
            }
        }
        None
    }

    fn terminate(&mut self, inst: Inst) {
        self.push(inst, Facts::UNKNOWN);
        self.body.end(self.flow.current);
    }

    fn add_edge(&mut self, label: Label, args: &[Value]) {
        let from = self.flow.current;
        let data = &mut self.flow.labels[label.index()];
        if data.header.is_none() {
            self.flow.waiting.push(Waiting {
                edge: self.body.edges.len() as u32,
                from,
                earlier: data.latest,
            });
            data.latest = self.flow.waiting.len() as u32 - 1;
        }
        self.body.push_edge(from, data.header, args, Value::NONE);
    }

    pub fn jump(&mut self, label: Label, args: &[Value]) {
        self.terminate(Inst::new(Opcode::Jump, Type::VOID, &[]));
        self.add_edge(label, args);
    }

    pub fn branch(&mut self, mut condition: Value, yes: (Label, &[Value]), no: (Label, &[Value])) {
        let mut shared_args = None;
        let mut yes = yes;
        let mut no = no;
        if let Some((inverse, ..)) = self.with_constant(condition, Opcode::Xor) {
            (condition, yes, no) = (inverse, no, yes);
        }
        let is_undefined = self.body[condition].op == Opcode::Undef;
        if let Some(outcome) = self.known_condition(condition).or(is_undefined.then_some(false)) {
            let (label, args) = if outcome { yes } else { no };
            return self.jump(label, args);
        }
        if yes.0 == no.0 && (yes.1 == no.1 || self.may_select(yes.1)) {
            let args = self.select_each(condition, yes.1, no.1);
            return self.jump(yes.0, &args);
        }
        if let Some((joined, args)) = self.merge_with_guard(condition, true, no) {
            condition = joined;
            no.1 = shared_args.insert(args);
        } else if let Some((joined, args)) = self.merge_with_guard(condition, false, yes) {
            condition = joined;
            yes.1 = shared_args.insert(args);
        }
        self.terminate(Inst::new(Opcode::Branch, Type::VOID, &[condition]));
        self.add_edge(yes.0, yes.1);
        self.add_edge(no.0, no.1);
    }

    /// Joins the two branches of `a && b` or `a || b`, where the one before the current block also goes
    /// to `shared`. `condition` avoids `shared` when it equals `avoids`. Gives the joint condition.
    fn merge_with_guard(
        &mut self,
        condition: Value,
        avoids: bool,
        shared: (Label, &[Value]),
    ) -> Option<(Value, Lanes)> {
        let Node { idom: head, guard, .. } = self.flow.nodes[self.flow.current.index()];
        let (first, outcome) = guard?;
        let early = *self.flow.waiting.get(self.flow.labels[shared.0.index()].latest as usize)?;
        if early.from != head || head.0 + 1 != self.flow.current.0 || !self.may_select(shared.1) {
            return None;
        }
        if !self.is_cheap_after(head, 2 * self.differences(shared.1, self.args_of(early.edge))) {
            return None;
        }
        self.take_latest(shared.0);
        self.reopen(head);
        let early_args = Lanes::from_slice(self.args_of(early.edge));
        let (yes, no) = if outcome { (shared.1, &early_args[..]) } else { (&early_args[..], shared.1) };
        let args = self.select_each(first, yes, no);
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
