//! Builds a function's body. Code after a jump goes into a block that nothing reaches.

use smallvec::SmallVec;
use wavesmith_ir::{
    Block, Body, Flags, Inst, IntCond, Intrinsic, Opcode, Payload, StackSlot, Symbol, Type, Value, low_mask,
};
use wavesmith_support::Loc;

use crate::fold::fold;

/// The most instructions that a `?:`, `&&` or `||` may run needlessly instead of branching.
const MAX_SPECULATED: usize = 48;

pub type Values = SmallVec<[Value; 16]>;

pub struct Emitter {
    pub body: Body,
    pub loc: Loc,
    /// The block being filled, if any.
    block: Block,
    /// The parameters and allocas, which move to the entry block at the end.
    hoisted: Vec<Value>,
    recent_constants: [Value; 32],
}

/// The state before a branch, to go back to if the branch proves needless.
#[derive(Clone, Copy)]
pub struct Checkpoint {
    block: Block,
    blocks: usize,
    edges: usize,
    insts: usize,
}

impl Default for Emitter {
    fn default() -> Self {
        let mut emitter = Self {
            body: Body::default(),
            loc: Loc::NONE,
            block: Block::NONE,
            hoisted: Vec::new(),
            recent_constants: Default::default(),
        };
        let [_entry, first] = emitter.blocks();
        emitter.begin(first);
        emitter
    }
}

impl Emitter {
    pub fn blocks<const N: usize>(&mut self) -> [Block; N] {
        std::array::from_fn(|_| self.body.add_block())
    }

    /// Starts `block`, into which the open block falls through.
    pub fn begin(&mut self, block: Block) {
        if self.block.is_some() {
            self.jump(block, &[]);
        }
        self.body.begin(block);
        self.block = block;
    }

    #[inline]
    fn open(&mut self) {
        if self.block.is_none() {
            let [unreached] = self.blocks();
            self.begin(unreached);
        }
    }

    pub fn is_open(&self) -> bool {
        self.block.is_some()
    }

    /// Ends the block. Each edge has its target and its case.
    pub fn terminate(&mut self, op: Opcode, operands: &[Value], edges: &[(Block, Value)], args: &[Value]) {
        self.push(Inst::new(op, Type::VOID, &[]), operands);
        let block = std::mem::take(&mut self.block);
        self.body.end(block);
        edges.iter().for_each(|&(target, case)| self.body.push_edge(block, target, args, case));
    }

    pub fn jump(&mut self, target: Block, args: &[Value]) {
        self.terminate(Opcode::Jump, &[], &[(target, Value::NONE)], args);
    }

    pub fn branch(&mut self, condition: Value, yes: Block, no: Block) {
        match self.body.constant(condition) {
            Some(holds) => self.jump(if holds != 0 { yes } else { no }, &[]),
            None => {
                self.terminate(Opcode::Branch, &[condition], &[(yes, Value::NONE), (no, Value::NONE)], &[])
            }
        }
    }

    pub fn checkpoint(&mut self) -> Checkpoint {
        self.open();
        Checkpoint {
            block: self.block,
            blocks: self.body.blocks.len(),
            edges: self.body.edges.len(),
            insts: self.body.insts.len(),
        }
    }

    /// Runs everything since `start` unconditionally, if that is harmless and cheap, and if it made
    /// no more blocks than `blocks`.
    pub fn flatten(&mut self, start: Checkpoint, blocks: usize) -> bool {
        use Opcode::*;
        let is_harmless = |inst: &Inst| match inst.op {
            Load => self.body[inst.args[0]].op == Alloca && inst.access().is_plain(),
            UDiv | SDiv | URem | SRem | FDiv | FRem | Sqrt | ExtractDyn | InsertDyn => false,
            op => (op as u8) <= PtrAdd as u8 || matches!(op, Jump | Branch),
        };
        let insts = &self.body.insts[start.insts..];
        if self.block.is_none()
            || self.body.blocks.len() != start.blocks + blocks
            || insts.len() > MAX_SPECULATED
            || !insts.iter().all(is_harmless)
        {
            return false;
        }
        for inst in self.body.insts[start.insts..].iter_mut().filter(|inst| inst.op.is_terminator()) {
            *inst = Inst::new(Nop, Type::VOID, &[]);
        }
        self.body.blocks.truncate(start.blocks);
        self.body.edges.truncate(start.edges);
        self.body.blocks[start.block.index()].edge_count = 0;
        self.block = start.block;
        true
    }

    /// Appends an instruction as it is.
    #[inline]
    pub fn push(&mut self, mut inst: Inst, operands: &[Value]) -> Value {
        self.open();
        inst.loc = self.loc;
        if inst.op.is_pooled() {
            return self.body.push_pooled(inst, operands);
        }
        inst.args[..operands.len()].copy_from_slice(operands);
        self.body.push(inst)
    }

    /// Appends an operation on lanes, or gives its result if that is constant.
    #[inline]
    pub fn compute(&mut self, inst: Inst, operands: &[Value]) -> Value {
        let may_fold =
            operands.iter().all(|&operand| matches!(self.body[operand].op, Opcode::Const | Opcode::Build));
        may_fold.then(|| self.folded(&inst, operands)).flatten().unwrap_or_else(|| self.push(inst, operands))
    }

    fn folded(&mut self, inst: &Inst, operands: &[Value]) -> Option<Value> {
        let (from, mut lanes) = (self.ty(operands[0]), Values::new());
        (inst.ty.element_bits() <= 64 && (from.lanes() == inst.ty.lanes() || inst.op == Opcode::Select))
            .then_some(())?;
        for lane in 0..inst.ty.lanes() as usize {
            let mut bits = [0; 3];
            for (bits, &operand) in bits.iter_mut().zip(operands) {
                let operand = if self.ty(operand).is_vector() {
                    self.body.operands(&self.body[operand])[lane]
                } else {
                    operand
                };
                *bits = self.body.constant(operand)?;
            }
            lanes.push(self.constant(inst.ty.element(), fold(inst, from, bits)?));
        }
        Some(self.build(&lanes))
    }

    #[inline]
    pub fn op(&mut self, op: Opcode, ty: Type, operands: &[Value]) -> Value {
        self.compute(Inst::new(op, ty, &[]), operands)
    }

    /// An operation whose result has the type of its first operand.
    #[inline]
    pub fn apply(&mut self, op: Opcode, flags: Flags, operands: &[Value]) -> Value {
        self.compute(Inst::new(op, self.ty(operands[0]), &[]).with_flags(flags), operands)
    }

    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.body[value].ty
    }

    /// The low `bits` in every lane.
    pub fn constant(&mut self, ty: Type, bits: u64) -> Value {
        if ty.is_vector() {
            let scalar = self.constant(ty.element(), bits);
            return self.splat(scalar, ty.lanes());
        }
        if ty.bits() > 64 {
            let words = self.constant(Type::I64.with_lanes(ty.bits() / 64), bits);
            return self.reinterpret(words, ty);
        }
        self.body.shared_constant(&mut self.recent_constants, ty, bits & low_mask(ty.bits()))
    }

    pub fn undef(&mut self, ty: Type) -> Value {
        self.body.push(Inst::new(Opcode::Undef, ty, &[]))
    }

    pub fn address_of(&mut self, symbol: Symbol, ty: Type) -> Value {
        self.body.push(symbol.address(ty).at(self.loc))
    }

    pub fn build(&mut self, lanes: &[Value]) -> Value {
        if let &[only] = lanes {
            return only;
        }
        self.push(Inst::new(Opcode::Build, self.ty(lanes[0]).with_lanes(lanes.len() as u32), &[]), lanes)
    }

    pub fn splat(&mut self, scalar: Value, lanes: u32) -> Value {
        self.build(&Values::from_elem(scalar, lanes as usize))
    }

    pub fn lane(&mut self, vector: Value, lane: u32) -> Value {
        let inst = self.body[vector];
        match inst.op {
            _ if lane >= inst.ty.lanes() => self.undef(inst.ty.element()),
            _ if !inst.ty.is_vector() => vector,
            Opcode::Build => self.body.operands(&inst)[lane as usize],
            _ => self.push(Inst::new(Opcode::Extract, inst.ty.element(), &[]).with_index(lane), &[vector]),
        }
    }

    pub fn lanes(&mut self, vector: Value) -> Values {
        (0..self.ty(vector).lanes()).map(|lane| self.lane(vector, lane)).collect()
    }

    /// The first `lanes` lanes, of which those that the vector lacks are undefined.
    pub fn with_lanes(&mut self, vector: Value, lanes: u32) -> Value {
        if self.ty(vector).lanes() == lanes {
            return vector;
        }
        let lanes: Values = (0..lanes).map(|lane| self.lane(vector, lane)).collect();
        self.build(&lanes)
    }

    pub fn resize(&mut self, value: Value, to: Type, signed: bool) -> Value {
        match Opcode::resizing(self.ty(value), to, signed) {
            Some(op) => self.op(op, to, &[value]),
            None => value,
        }
    }

    pub fn reinterpret(&mut self, value: Value, to: Type) -> Value {
        if self.ty(value) == to { value } else { self.op(Opcode::Bitcast, to, &[value]) }
    }

    pub fn cast_space(&mut self, pointer: Value, to: Type) -> Value {
        if self.ty(pointer) == to { pointer } else { self.op(Opcode::AddrSpaceCast, to, &[pointer]) }
    }

    /// `condition` is an [`IntCond`] or a `FloatCond`, as suits the operands.
    pub fn compare(&mut self, condition: u8, flags: Flags, a: Value, b: Value) -> Value {
        let op = if self.ty(a).is_float() { Opcode::FCmp } else { Opcode::ICmp };
        self.compute(
            Inst::new(op, Type::I1.with_lanes(self.ty(a).lanes()), &[])
                .with(Payload::position(condition.into()))
                .with_flags(flags),
            &[a, b],
        )
    }

    pub fn test(&mut self, condition: IntCond, a: Value, bits: u64) -> Value {
        let b = self.constant(self.ty(a), bits);
        self.compare(condition as u8, Flags::empty(), a, b)
    }

    pub fn select(&mut self, condition: Value, a: Value, b: Value) -> Value {
        self.op(Opcode::Select, self.ty(a), &[condition, a, b])
    }

    /// The type of an offset from `pointer`.
    pub fn offset_type(&self, pointer: Value) -> Type {
        Type::int(self.ty(pointer).bits())
    }

    pub fn advance(&mut self, pointer: Value, bytes: u64) -> Value {
        if bytes == 0 {
            return pointer;
        }
        let offset = self.constant(self.offset_type(pointer), bytes);
        self.apply(Opcode::PtrAdd, Flags::INBOUNDS | Flags::NSW | Flags::NUW, &[pointer, offset])
    }

    pub fn intrinsic(&mut self, intrinsic: Intrinsic, ty: Type, operands: &[Value]) -> Value {
        self.push(Inst::new(Opcode::Intrinsic, ty, &[]).with(intrinsic), operands)
    }

    /// Appends a call and gives its results.
    pub fn call(&mut self, call: Inst, operands: &[Value], results: &[Type]) -> Values {
        self.open();
        self.body.push_call(call.at(self.loc), operands, results).collect()
    }

    fn hoist(&mut self, inst: Inst) -> Value {
        self.hoisted.push(self.body.push(inst.at(self.loc)));
        self.hoisted[self.hoisted.len() - 1]
    }

    /// The next parameter of the function. They all come before the first alloca.
    pub fn parameter(&mut self, ty: Type) -> Value {
        self.hoist(Inst::new(Opcode::Param, ty, &[]))
    }

    pub fn alloca(&mut self, size: u64, align: u32) -> Value {
        let pointer = Type::ptr(wavesmith_ir::Space::PRIVATE);
        self.hoist(
            Inst::new(Opcode::Alloca, pointer, &[])
                .with(StackSlot { bytes: size as u32, align_log2: align.ilog2() }),
        )
    }

    /// Writes the entry block, which a `goto` cannot skip, and gives the body.
    pub fn finish(mut self) -> Body {
        self.begin(Block(0));
        for old in std::mem::take(&mut self.hoisted) {
            let inst = self.body[old];
            let new = if inst.op == Opcode::Param {
                self.body.push_param(Block(0), inst.ty)
            } else {
                self.body.push(inst)
            };
            self.body[old] = Inst::new(Opcode::Nop, Type::VOID, &[]).with_index(new.0);
        }
        self.jump(Block(1), &[]);
        let Body { insts, pool, .. } = &mut self.body;
        let moved = |insts: &[Inst], value: Value| match insts.get(value.index()) {
            Some(inst) if inst.op == Opcode::Nop => Value(inst.index()),
            _ => value,
        };
        pool.iter_mut().for_each(|value| *value = moved(insts, *value));
        for index in 0..insts.len() {
            if !insts[index].op.is_pooled() {
                insts[index].args = insts[index].args.map(|value| moved(insts, value));
            }
        }
        self.body
    }
}
