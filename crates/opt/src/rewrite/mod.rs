//! The walk that most passes are built on. It streams a canonical body into the builder, leaving out what
//! is dead, and then makes the output the next input. A pass changes the walk through [`Hooks`].

mod copy;
mod mapped;

use std::ops::Range;

use wavesmith_ir::{Block, Body, Cfg, Dominators, Edge, Facts, Inst, Loops, Opcode, Value};
use wavesmith_ir_build::{Builder, Label, Lanes};
use wavesmith_support::{Loc, Result, bail};

use self::mapped::Mapped;
use crate::canonical::{Canonicalizer, Graph};
use crate::env::Env;
use crate::steady::is_steady;
use crate::uses::Uses;

/// Each sharpened value costs a search of the whole map.
const MAX_SHARPENED: usize = 64;

/// The function being optimised, its analyses, and the buffer that the next pass writes.
#[derive(Default)]
pub struct Rewriter {
    pub src: Body,
    pub cfg: Cfg,
    pub dominators: Dominators,
    pub loops: Loops,
    pub uses: Uses,
    pub out: Builder,
    /// Whether `uses` describes `src`.
    is_counted: bool,
    /// Counts the bodies that `src` has held, so that a pass can tell one that it has seen.
    pub version: u64,
    /// The new value of each old one.
    map: Vec<Mapped>,
    /// New values, each with a later one that is equal and has a narrower range.
    sharpened: Vec<(Value, Value)>,
    canonicalizer: Canonicalizer,
    /// Set while `src` is a front end's, in which definitions may not dominate their uses.
    is_raw: bool,
    /// Where the input uses a value that is not defined on every path.
    undefined_use: Option<Loc>,
    /// Buffers for the arguments of edges.
    values: Vec<Value>,
    other_values: Vec<Value>,
    /// A buffer for the operands of one instruction.
    operands: Vec<Value>,
}

/// What a pass wants done with an instruction. All but the first spare the walk a call of [`Hooks::inst`].
#[derive(Clone, Copy, PartialEq)]
pub enum Treatment {
    Ask,
    /// As [`Rewriter::transfer`] does.
    Transfer,
    /// The same, but an equal value takes its place. It must be pure.
    Renumber,
    /// As [`Rewriter::copy`] does.
    Fold,
}

/// The places where a pass can change what the walk writes. Each default copies.
pub trait Hooks {
    /// Writes the replacement of a live instruction, which is neither a parameter nor a terminator.
    fn inst(&mut self, rw: &mut Rewriter, value: Value) -> Result<Value> {
        Ok(rw.transfer(value))
    }

    /// A shortcut for an instruction of `body` that is no `Alloca` and has inline operands. [`Hooks::inst`] may
    /// still be asked, and must then do as much.
    fn treatment(&self, _body: &Body, _: &Inst) -> Treatment {
        Treatment::Ask
    }

    /// Appends the new arguments of `edge`.
    fn args(&mut self, rw: &mut Rewriter, edge: &Edge, args: &mut Vec<Value>) {
        rw.live_args(edge, args);
    }

    /// Receives, at the start of `block`, what [`Hooks::args`] sent.
    fn bind(&mut self, rw: &mut Rewriter, block: Block, values: &[Value]) {
        rw.bind_live_params(block, values);
    }

    /// Runs just before a branch, for each side `arm` that nothing else enters.
    fn before_arm(&mut self, _: &mut Rewriter, _arm: Block) {}

    /// Changes what a return gives back.
    fn results(&mut self, _: &mut Rewriter, _: &mut Lanes) {}

    /// Runs in the entry block, after its parameters.
    fn start(&mut self, _: &mut Rewriter) {}

    /// Adds the replacement of one of the function's parameters.
    fn function_param(&mut self, rw: &mut Rewriter, param: Value) -> Value {
        rw.out.param(rw.src[param].ty)
    }
}

/// Changes no instruction, unless its operands have changed.
pub struct Transfer;

impl Hooks for Transfer {
    #[inline]
    fn treatment(&self, _: &Body, _: &Inst) -> Treatment {
        Treatment::Transfer
    }
}

#[inline]
pub fn label_of(block: Block) -> Label {
    Label(block.0)
}

/// What holds of an integer parameter of a loop that is given `first` and then `next`. The last pass has learnt of
/// `next` only after it had passed the parameter.
pub fn header_param_facts(body: &Body, param: Value, first: Value, next: Value) -> Facts {
    let own = body.facts(param);
    let given = body.facts(first).union(body.facts(next));
    let min = own.signed_min().max(given.signed_min());
    let max = own.signed_max().min(given.signed_max());
    Facts::new(body[param].ty.bits(), own.known_zeros() | given.known_zeros(), min, max)
}

impl Rewriter {
    /// Takes `src` as a front end has left it.
    pub fn start_function(&mut self, env: &Env) {
        self.out.state.modes = env.modes;
        self.out.state.lowering = false;
        self.is_raw = true;
        self.canonicalizer.forget_graph();
        self.analyse();
        self.count_uses();
    }

    /// Makes `src` canonical and analyses its control flow.
    pub fn analyse(&mut self) {
        self.version += 1;
        self.is_counted = false;
        if self.canonicalizer.run(&mut self.src, &mut self.cfg) == Graph::AsBefore {
            return;
        }
        self.dominators.compute(&self.cfg);
        self.loops.compute(&self.cfg);
    }

    /// Counts again, after `src` has been edited.
    pub fn recount_uses(&mut self) {
        self.is_counted = false;
        self.count_uses();
    }

    pub fn count_uses(&mut self) {
        if !std::mem::replace(&mut self.is_counted, true) {
            self.uses.compute(&self.src, &self.cfg, std::iter::empty());
        }
    }

    /// The new value of an old one. Constants are made when they are first asked for.
    #[inline(always)]
    pub fn get(&mut self, value: Value) -> Value {
        match self.map.get(value.index()) {
            None => Value::NONE,
            Some(&Mapped { value: new, .. })
                if new.is_some() && (!self.is_raw || self.out.is_available(new)) =>
            {
                new
            }
            Some(_) => self.materialize(value),
        }
    }

    #[cold]
    #[inline(never)]
    fn materialize(&mut self, value: Value) -> Value {
        let inst = self.src[value];
        let new = if inst.op.is_positionless() {
            self.out.positionless(inst.op, inst.ty, inst.payload)
        } else {
            self.undefined_use.get_or_insert(self.out.loc);
            self.out.undef(inst.ty)
        };
        self.map[value.index()] = Mapped::same(new);
        new
    }

    #[inline(always)]
    pub fn set(&mut self, old: Value, new: Value) {
        self.map[old.index()] = Mapped::between(&self.src, old, &self.out.body, new);
    }

    /// Uses `sharper` in place of the new value `value` from here on.
    pub fn sharpen(&mut self, value: Value, sharper: Value) {
        if value != sharper && self.sharpened.len() < MAX_SHARPENED {
            self.sharpened.push((value, sharper));
            self.map
                .iter_mut()
                .filter(|new| new.value == value)
                .for_each(|new| *new = Mapped::changed(sharper));
        }
    }

    /// What stands for a new value that a pass has kept aside.
    #[inline]
    pub fn sharpest(&self, value: Value) -> Value {
        self.sharpened.iter().fold(value, |value, &(old, new)| if value == old { new } else { value })
    }

    #[inline]
    pub fn live_params(&self, block: Block) -> impl Iterator<Item = Value> {
        self.src.params(block).filter(|&param| self.uses.is_live(param))
    }

    /// The argument that `edge` passes to `param`.
    #[inline]
    pub fn arg(&self, edge: &Edge, param: Value) -> Value {
        self.src.edge_args(edge)[self.src[param].index() as usize]
    }

    /// The arguments that `param`, of `block`, receives.
    pub fn incoming(&self, block: Block, param: Value) -> impl Iterator<Item = Value> {
        self.cfg.pred_edges(block).iter().map(move |&edge| self.arg(&self.src.edges[edge as usize], param))
    }

    pub fn live_args(&mut self, edge: &Edge, args: &mut Vec<Value>) {
        let first_param = self.src.range(edge.target).start;
        for index in 0..edge.arg_count as usize {
            if self.uses.counts()[first_param + index] != 0 {
                args.push(self.get(self.src.pool[edge.first_arg as usize + index]));
            }
        }
    }

    /// Maps the live parameters of `block` to the first `values`, and returns the rest.
    pub fn bind_live_params<'a>(&mut self, block: Block, mut values: &'a [Value]) -> &'a [Value] {
        for param in self.src.params(block) {
            if self.uses.is_live(param) {
                self.set(param, values[0]);
                values = &values[1..];
            }
        }
        values
    }

    /// Starts the output and its entry block. Uses must have been counted.
    pub fn begin(&mut self, pass: &mut impl Hooks) {
        self.map.clear();
        self.sharpened.clear();
        self.map.resize(self.src.insts.len(), Mapped::MISSING);
        self.out.reset(self.src.insts.len(), self.src.blocks.len());
        self.out.enter_function();
        for param in self.src.params(Block(0)) {
            self.out.loc = self.src[param].loc;
            let new = pass.function_param(self, param);
            self.set(param, new);
        }
        // What a pass adds at the start of the function counts as part of its first instruction.
        let mut insts =
            self.src.values(Block(0)).skip(self.src.params(Block(0)).len()).map(|value| &self.src[value]);
        let first = insts.find(|inst| inst.op != Opcode::Nop && !inst.op.is_positionless());
        self.out.loc = first.map_or(Loc::NONE, |inst| inst.loc);
        pass.start(self);
    }

    /// Continues at `label` as the start of `block`. False if nothing reaches it.
    pub fn enter(&mut self, pass: &mut impl Hooks, label: Label, block: Block) -> bool {
        let mut values = std::mem::take(&mut self.values);
        let reached = self.out.enter(label, &mut values);
        if reached {
            pass.bind(self, block, &values);
        }
        self.values = values;
        reached
    }

    /// Opens a loop at `label`, which is reached, as the start of `block`. Gives the new header.
    pub fn enter_loop(&mut self, pass: &mut impl Hooks, label: Label, block: Block) -> Block {
        let mut initial = std::mem::take(&mut self.values);
        let mut params = std::mem::take(&mut self.other_values);
        self.out.enter(label, &mut initial);
        let header = self.out.enter_loop(&initial, &mut params);
        self.out.body.blocks[header.index()].unroll = self.src.blocks[block.index()].unroll;
        pass.bind(self, block, &params);
        let edges = [0, 1].map(|index| self.src.edges[self.cfg.pred_edges(block)[index] as usize]);
        for param in self.src.params(block) {
            let new = self.map[param.index()].value;
            let index = new.0.wrapping_sub(self.out.body.blocks[header.index()].start) as usize;
            if !self.uses.is_live(param) || index >= params.len() {
                continue;
            }
            let [first, next] = edges.map(|edge| self.arg(&edge, param));
            if is_steady(&self.src, param, first, next) {
                self.set(param, initial[index]);
            } else if self.out.ty(new) == self.src[param].ty && Facts::apply_to(self.src[param].ty) {
                self.out.assume(new, header_param_facts(&self.src, param, first, next));
                self.set(param, new);
            }
        }
        self.values = initial;
        self.other_values = params;
        header
    }

    /// The indices of the instructions between the parameters and the terminator.
    #[inline]
    pub fn interior(&self, block: Block) -> Range<u32> {
        let data = &self.src.blocks[block.index()];
        data.start + data.params..data.end - 1
    }

    /// Whether an instruction has a place in the output. Results stay with theirs, used or not.
    #[inline(always)]
    pub fn is_kept(&self, value: Value) -> bool {
        let inst = &self.src[value];
        !inst.op.is_positionless()
            && self.uses.is_live(if inst.op == Opcode::Result { inst.args[0] } else { value })
    }

    /// Rewrites the live instructions between the parameters and the terminator.
    #[inline(never)]
    pub fn insts(&mut self, pass: &mut impl Hooks, block: Block) -> Result<()> {
        let Range { start: mut index, end } = self.interior(block);
        loop {
            index = self.treat(pass, index..end);
            if index == end {
                return Ok(());
            }
            self.ask(pass, Value(index))?;
            index += 1;
        }
    }

    /// Ends the current block with a jump along `edge`.
    pub fn follow(&mut self, pass: &mut impl Hooks, edge: &Edge) {
        let mut args = std::mem::take(&mut self.values);
        args.clear();
        pass.args(self, edge, &mut args);
        self.out.jump(label_of(edge.target), &args);
        self.values = args;
    }

    /// Whether the edge leads to nothing but `unreachable`, so that it is never taken.
    fn leads_nowhere(&self, edge: &Edge) -> bool {
        self.src.terminator(edge.target).op == Opcode::Unreachable && self.interior(edge.target).is_empty()
    }

    /// Copies the terminator of `block`.
    pub fn leave(&mut self, pass: &mut impl Hooks, block: Block) {
        let terminator = Value(self.interior(block).end);
        let inst = self.src[terminator];
        self.out.loc = inst.loc;
        match *self.src.edges(block) {
            [edge] => self.follow(pass, &edge),
            [yes, no] if self.leads_nowhere(&no) => self.follow(pass, &yes),
            [yes, no] if self.leads_nowhere(&yes) => self.follow(pass, &no),
            [yes, no] => {
                for arm in [yes.target, no.target] {
                    if self.cfg.preds(arm).len() == 1 {
                        pass.before_arm(self, arm);
                    }
                }
                let mut args = std::mem::take(&mut self.values);
                args.clear();
                pass.args(self, &yes, &mut args);
                let split = args.len();
                pass.args(self, &no, &mut args);
                let condition = self.get(inst.args[0]);
                self.out.branch(
                    condition,
                    (label_of(yes.target), &args[..split]),
                    (label_of(no.target), &args[split..]),
                );
                self.values = args;
            }
            _ if inst.op == Opcode::Return => {
                let mut values = self.mapped_operands(terminator);
                pass.results(self, &mut values);
                self.out.ret(&values);
            }
            _ => self.out.unreachable(),
        }
    }

    /// Makes the output the next input.
    pub fn finish(&mut self) -> Result<()> {
        std::mem::swap(&mut self.src, &mut self.out.body);
        self.is_raw = false;
        if let Some(loc) = self.undefined_use.take() {
            bail!(loc, "this uses a value that is not defined on every path to it");
        }
        self.analyse();
        Ok(())
    }

    /// Continues with `block` as it is. False if nothing reaches it.
    pub fn enter_block(&mut self, pass: &mut impl Hooks, block: Block) -> bool {
        let label = label_of(block);
        if self.loops.is_header(block) && self.out.is_reached(label) {
            let header = self.enter_loop(pass, label, block);
            self.out.loop_back(label, header);
            return true;
        }
        block == Block(0) || self.enter(pass, label, block)
    }

    /// Rewrites every block once. Uses must have been counted.
    pub fn run(&mut self, pass: &mut impl Hooks) -> Result<()> {
        self.begin(pass);
        for block in self.src.block_ids() {
            if self.enter_block(pass, block) {
                self.insts(pass, block)?;
                self.leave(pass, block);
            }
        }
        self.finish()
    }
}
