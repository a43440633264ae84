//! Emits instructions and blocks.
//!
//! Integer constants are folded at once, so that the dead branch of a condition is known even where it depends on an
//! inlined function's argument. A block is made only when something jumps to it: until then it is `Block::NONE`.

use smallvec::SmallVec;
use wavesmith_ir::{Block, Flags, Inst, IntCond, Opcode, StackSlot, Symbol, Type, Value};
use wavesmith_ir_build::{evaluate, holds};
use wavesmith_support::Result;

use crate::place::Address;
use crate::state::Lowering;
use crate::types::PRIVATE;

const MAX_PRIVATE_BYTES: u64 = i32::MAX as u64;

pub type Values = SmallVec<[Value; 16]>;

impl Lowering<'_> {
    /// A scalar of any width, from its low bits.
    pub fn bits(&mut self, ty: Type, bits: u128) -> Value {
        if ty.bits() <= 64 {
            return self.b.int(ty, bits as u64);
        }
        let word = |index: u32| bits.checked_shr(64 * index).unwrap_or(0) as u64;
        let words: Values =
            (0..ty.bits().div_ceil(64)).map(|index| self.b.int(Type::I64, word(index))).collect();
        let words = self.b.vector(&words);
        if ty.bits().is_multiple_of(64) {
            return self.b.bitcast(ty, words);
        }
        let wide = self.b.bitcast(Type::int(ty.bits().next_multiple_of(64)), words);
        self.b.resize(ty, wide, false)
    }

    #[inline]
    pub fn integer_op(&mut self, op: Opcode, flags: Flags, a: Value, b: Value) -> Value {
        let ty = self.b.ty(a);
        if let Some(y) = self.b.constant(b)
            && let Some(x) = self.b.constant(a)
            && ty.bits() <= 64
            && let Some(bits) = evaluate::integer(op, ty.bits(), [x, y, 0])
        {
            return self.b.int(ty, bits);
        }
        self.b.flagged(op, flags, &[a, b])
    }

    /// An operation with a constant in each lane on the right.
    pub fn integer_op_imm(&mut self, op: Opcode, a: Value, constant: i64) -> Value {
        let b = self.b.splat_int(self.b.ty(a), constant);
        self.integer_op(op, Flags::empty(), a, b)
    }

    pub fn compare_integers(&mut self, condition: IntCond, a: Value, b: Value) -> Value {
        let bits = self.b.ty(a).bits();
        match self.b.constant(a).zip(self.b.constant(b)) {
            Some((x, y)) if bits <= 64 => self.b.bool(holds(condition, bits, x, y)),
            _ => self.b.icmp(condition, a, b),
        }
    }

    pub fn compare_with(&mut self, condition: IntCond, a: Value, constant: i64) -> Value {
        let b = self.b.splat_int(self.b.ty(a), constant);
        self.compare_integers(condition, a, b)
    }

    #[inline]
    pub fn cast(&mut self, op: Opcode, ty: Type, value: Value) -> Value {
        let from = self.b.ty(value);
        // Floats that become floats depend on the denormal mode, which the middle end knows.
        if let Some(bits) = self.b.constant(value)
            && !ty.is_vector()
            && ty.bits().max(from.bits()) <= 64
            && !matches!(op, Opcode::FpExt | Opcode::FpTrunc)
            && let Some(bits) = evaluate::cast(op, from, ty, bits)
        {
            return self.b.int(ty, bits);
        }
        self.b.cast(op, ty, value)
    }

    #[inline]
    pub fn resize(&mut self, ty: Type, value: Value, is_signed: bool) -> Value {
        match Opcode::resizing(self.b.ty(value), ty, is_signed) {
            Some(op) => self.cast(op, ty, value),
            None => value,
        }
    }

    pub fn bitcast(&mut self, ty: Type, value: Value) -> Value {
        if self.b.ty(value) == ty { value } else { self.cast(Opcode::Bitcast, ty, value) }
    }

    pub fn cast_space(&mut self, ty: Type, pointer: Value) -> Value {
        if self.b.ty(pointer) == ty { pointer } else { self.cast(Opcode::AddrSpaceCast, ty, pointer) }
    }

    pub fn select(&mut self, condition: Value, yes: Value, no: Value) -> Value {
        match self.b.constant(condition) {
            Some(0) => no,
            Some(_) => yes,
            None => self.b.select(condition, yes, no),
        }
    }

    /// A lane past the last is undefined.
    pub fn lane(&mut self, vector: Value, lane: u32) -> Value {
        let inst = &self.b.body[vector];
        if inst.op == Opcode::Build && lane < inst.ty.lanes() {
            return self.b.body.operands(inst)[lane as usize];
        }
        self.b.extract(vector, lane)
    }

    pub fn lanes(&mut self, vector: Value) -> Values {
        (0..self.b.ty(vector).lanes()).map(|lane| self.lane(vector, lane)).collect()
    }

    /// The first `count` lanes, of which those that the vector lacks are undefined.
    pub fn with_lanes(&mut self, vector: Value, count: u32) -> Value {
        if self.b.ty(vector).lanes() == count {
            return vector;
        }
        let lanes: Values = (0..count).map(|lane| self.lane(vector, lane)).collect();
        self.b.vector(&lanes)
    }

    pub fn symbol_address(&mut self, symbol: Symbol, ty: Type) -> Value {
        let address = self.b.emit(symbol.address(ty));
        if let Symbol::Function(_) = symbol {
            self.tables.function_addresses.push(address);
        }
        address
    }

    /// New private memory, which lasts until the IR function returns.
    pub fn slot(&mut self, bytes: u64, align: u32) -> Result<Address> {
        if bytes > MAX_PRIVATE_BYTES {
            return Err(
                self.error(format!("this has {bytes} bytes, and private memory is smaller than 2 GiB"))
            );
        }
        let pointer = self.b.placeholder(PRIVATE);
        self.tables.slots.push((pointer, StackSlot { bytes: bytes as u32, align_log2: align.ilog2() }));
        Ok(Address::new(pointer, align))
    }

    pub fn is_slot(&self, pointer: Value) -> bool {
        self.b.ty(pointer) == PRIVATE
            && self.tables.slots.binary_search_by_key(&pointer, |slot| slot.0).is_ok()
    }

    /// Emits the allocas, and clears the flags of cleanups.
    pub fn emit_prologue(&mut self) {
        for &(placeholder, slot) in &self.tables.slots {
            self.b.loc = self.b.body[placeholder].loc;
            let pointer = self.b.emit(Inst::new(Opcode::Alloca, PRIVATE, &[]).with(slot));
            self.b.resolve(placeholder, pointer);
        }
        for &flag in &self.tables.flags {
            let clear = self.b.bool(false);
            self.b.set(flag, clear);
        }
    }

    /// Whether control can reach the next statement.
    #[inline]
    pub fn is_reachable(&self) -> bool {
        self.b.in_block() && self.frame.returned.is_none()
    }

    pub fn make_block(&mut self, block: &mut Block) -> Block {
        if block.is_none() {
            *block = self.b.new_block();
        }
        *block
    }

    /// Ends the open block, if there is one, with a jump.
    pub fn jump(&mut self, target: &mut Block, arguments: &[Value]) {
        if self.b.in_block() {
            let target = self.make_block(target);
            self.b.jump(target, arguments);
        }
    }

    pub fn branch(&mut self, condition: Value, yes: &mut Block, no: &mut Block) {
        let yes = self.make_block(yes);
        let no = self.make_block(no);
        self.b.branch(condition, (yes, &[]), (no, &[]));
    }

    /// Continues where the open block and all the jumps to `block` meet. No more jumps to it may follow.
    pub fn join(&mut self, mut block: Block) {
        if block.is_some() {
            self.jump(&mut block, &[]);
            self.b.seal(block);
            self.b.begin_block(block);
        }
    }

    /// [`Self::join`] for a block that takes one value, which is `value` from the open block.
    pub fn join_with(&mut self, mut block: Block, value: Value) -> Value {
        if block.is_none() {
            return value;
        }
        self.jump(&mut block, &[value]);
        self.b.seal(block);
        self.b.begin_block(block);
        self.b.param(self.b.ty(value))
    }

    /// Opens a block that nothing reaches, unless one is open. An expression always needs one.
    pub fn ensure_block(&mut self) {
        if !self.b.in_block() {
            let block = self.b.new_block();
            self.join(block);
        }
    }

    /// Runs `yes` or `no`, and gives what that gives: a value, or none from both.
    pub fn either(
        &mut self,
        condition: Value,
        mut arm: impl FnMut(&mut Self, bool) -> Result<Value>,
    ) -> Result<Value> {
        if let Some(known) = self.b.constant(condition) {
            return arm(self, known != 0);
        }
        let [mut yes, mut no] = [Block::NONE; 2];
        self.branch(condition, &mut yes, &mut no);
        self.both_arms(yes, no, arm)
    }

    /// Fills the two targets of a branch, and joins them.
    pub fn both_arms(
        &mut self,
        yes: Block,
        no: Block,
        mut arm: impl FnMut(&mut Self, bool) -> Result<Value>,
    ) -> Result<Value> {
        let mut end = Block::NONE;
        self.join(yes);
        let first = arm(self, true)?;
        self.jump(&mut end, first.is_some().then_some(first).as_slice());
        self.join(no);
        let second = arm(self, false)?;
        if second.is_none() {
            self.join(end);
            return Ok(second);
        }
        Ok(self.join_with(end, second))
    }

    pub fn only_if(&mut self, condition: Value, mut then: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.either(condition, |this, holds| if holds { then(this) } else { Ok(()) }.map(|()| Value::NONE))
            .map(drop)
    }

    /// Runs `step` for each index below `count`, which is unsigned.
    pub fn repeat(&mut self, count: Value, step: impl FnOnce(&mut Self, Value) -> Result<()>) -> Result<()> {
        let ty = self.b.ty(count);
        let zero = self.b.int(ty, 0);
        let header = self.b.new_block();
        self.b.jump(header, &[zero]);
        self.b.begin_block(header);
        let index = self.b.param(ty);
        let goes_on = self.b.icmp(IntCond::Ult, index, count);
        let [mut body, mut end] = [Block::NONE; 2];
        self.branch(goes_on, &mut body, &mut end);
        self.join(body);
        step(self, index)?;
        let next = self.b.flagged_imm(Opcode::Add, Flags::NUW, index, 1);
        self.b.jump(header, &[next]);
        self.b.seal(header);
        self.join(end);
        Ok(())
    }
}
