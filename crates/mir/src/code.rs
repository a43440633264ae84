//! One function's machine code: its instructions in one buffer, each block a run of them.

use std::ops::Range;

use wavesmith_isa::{Feature, Operand, Target};
use wavesmith_support::Loc;

use crate::frame::Frame;
use crate::inst::Inst;
use crate::operand::{Bank, Opd};

/// A 32-bit virtual register.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Unit {
    pub bank: Bank,
    /// Its place in its tuple.
    pub offset: u8,
    /// The length of its tuple.
    pub len: u8,
    /// It is a lane mask, for which `vcc` allows shorter encodings.
    pub is_mask: bool,
    /// It is written in lanes that control flow has switched off, so only its like may share its register.
    pub is_whole_wave: bool,
    /// It is written in more than one place.
    pub is_variable: bool,
    /// The operand code of the register that it must have, or [`Unit::FREE`].
    pub fixed: u16,
}

impl Unit {
    pub const FREE: u16 = u16::MAX;

    /// The first unit of an ordinary tuple.
    #[inline]
    pub const fn first_of(bank: Bank, len: u32) -> Self {
        Self {
            bank,
            offset: 0,
            len: len as u8,
            is_mask: false,
            is_whole_wave: false,
            is_variable: false,
            fixed: Self::FREE,
        }
    }

    /// Whether it lives along the linear edges.
    #[inline]
    pub fn follows_wave(&self) -> bool {
        self.bank == Bank::Scalar || self.is_whole_wave
    }
}

pub const NO_BLOCK: u32 = u32::MAX;

#[derive(Clone, Copy, Debug)]
pub struct Block {
    pub start: u32,
    pub end: u32,
    /// Where the wave may go next, or [`NO_BLOCK`].
    pub linear: [u32; 2],
    /// Where a lane may go next, or [`NO_BLOCK`].
    pub logical: [u32; 2],
    pub loop_depth: u8,
}

impl Block {
    #[inline]
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub fn linear_successors(&self) -> impl Iterator<Item = usize> + use<> {
        self.linear.into_iter().filter(|&block| block != NO_BLOCK).map(|block| block as usize)
    }

    #[inline]
    pub fn logical_successors(&self) -> impl Iterator<Item = usize> + use<> {
        self.logical.into_iter().filter(|&block| block != NO_BLOCK).map(|block| block as usize)
    }
}

/// A statement of inline assembly. It is assembled after allocation, once its operands have registers.
#[derive(Clone)]
pub struct AsmCall {
    /// Indexes the module's inline assembly.
    pub index: usize,
    pub loc: Loc,
    /// What `$0`, `$1` and so on stand for.
    pub operands: Vec<AsmOperand>,
    pub bytes: Vec<u8>,
    /// What the bytes decode to, for the passes that avoid hazards.
    pub instructions: Vec<Inst>,
    /// Whether exactly those instructions run, in order.
    pub is_straight: bool,
}

impl AsmCall {
    pub fn new(index: usize, loc: Loc, operands: Vec<AsmOperand>) -> Self {
        Self { index, loc, operands, bytes: Vec::new(), instructions: Vec::new(), is_straight: true }
    }
}

#[derive(Clone, Copy, Debug)]
pub enum AsmOperand {
    Register(Opd),
    Constant(i64),
}

#[derive(Default)]
pub struct Code {
    pub insts: Vec<Inst>,
    pub blocks: Vec<Block>,
    pub units: Vec<Unit>,
    pub frame: Frame,
    pub asm: Vec<AsmCall>,
    /// The buffer that the next pass streams into.
    pub spare: Vec<Inst>,
}

impl Code {
    /// Empties the code and keeps its memory.
    pub fn clear(&mut self) {
        self.insts.clear();
        self.blocks.clear();
        self.units.clear();
        self.asm.clear();
        self.frame = Frame::default();
    }

    #[inline]
    pub fn tuple(&mut self, bank: Bank, len: u32) -> Opd {
        let first = self.units.len();
        let unit = Unit::first_of(bank, len);
        if len == 1 {
            self.units.push(unit);
        } else {
            self.units.extend((0..len as u8).map(|offset| Unit { offset, ..unit }));
        }
        Opd::units(first, len)
    }

    /// A tuple that must get `register`. It has to live within one glued run, so that no two such tuples
    /// ever want one register.
    pub fn fixed_tuple(&mut self, register: Operand) -> Opd {
        let tuple = self.tuple(Bank::of_code(register.code), u32::from(register.len));
        for (unit, code) in tuple.range().zip(register.code..) {
            self.units[unit].fixed = code;
        }
        tuple
    }

    /// A tuple that may be written in several places.
    pub fn variable(&mut self, bank: Bank, len: u32) -> Opd {
        let tuple = self.tuple(bank, len);
        self.units[tuple.range()].iter_mut().for_each(|unit| unit.is_variable = true);
        tuple
    }

    /// The whole tuple that `part` belongs to.
    #[inline]
    pub fn tuple_of(&self, part: Opd) -> Opd {
        let unit = self.units[part.first()];
        Opd::units(part.first() - usize::from(unit.offset), unit.len.into())
    }

    /// Notes that a vector tuple is written in lanes that control flow has switched off.
    pub fn claim_all_lanes(&mut self, part: Opd) {
        let unit = self.units[part.first()];
        if unit.bank != Bank::Scalar && unit.fixed == Unit::FREE {
            let tuple = self.tuple_of(part);
            self.units[tuple.range()].iter_mut().for_each(|unit| unit.is_whole_wave = true);
        }
    }

    /// Where an operand lives. Constants count as scalar.
    #[inline]
    pub fn bank(&self, opd: Opd) -> Bank {
        if opd.is_virtual() { self.units[opd.first()].bank } else { Bank::of_code(opd.code()) }
    }

    /// Whether copies to AGPRs need a spare VGPR. The first chip that had them writes them from VGPRs only.
    pub fn needs_staging(&self, target: &Target) -> bool {
        target.has(Feature::AgprsOnlyForMfma) && self.units.iter().any(|unit| unit.bank == Bank::Accumulator)
    }

    /// Gives each instruction that lacks a location that of the next one, which it was inserted to serve.
    pub fn fill_locations(&mut self) {
        let last_known = self.insts.iter().rev().map(|inst| inst.loc).find(|loc| loc.is_some());
        let mut next = last_known.unwrap_or(Loc::NONE);
        for inst in self.insts.iter_mut().rev() {
            if inst.loc.is_none() {
                inst.loc = next;
            }
            next = inst.loc;
        }
    }

    /// Rewrites the code a block at a time. `rewrite` gets the block's number and its instructions, and
    /// appends what replaces them to its last argument.
    pub fn stream(&mut self, mut rewrite: impl FnMut(&mut Self, usize, &[Inst], &mut Vec<Inst>)) {
        let old = std::mem::take(&mut self.insts);
        let mut new = std::mem::take(&mut self.spare);
        make_room(&mut new, with_insertions(old.len()));
        for index in 0..self.blocks.len() {
            let start = new.len() as u32;
            rewrite(self, index, &old[self.blocks[index].range()], &mut new);
            self.blocks[index].start = start;
            self.blocks[index].end = new.len() as u32;
        }
        self.insts = new;
        self.spare = old;
    }
}

/// Empties `table` and gives it `len` copies of `value`, keeping its memory.
#[inline]
pub fn refill<T: Clone>(table: &mut Vec<T>, len: usize, value: T) {
    make_room(table, len);
    table.resize(len, value);
}

/// Empties `table`, and lets it take `len` entries without growing, which would copy what it has.
#[inline]
pub fn make_room<T>(table: &mut Vec<T>, len: usize) {
    table.clear();
    if table.capacity() < len {
        *table = Vec::with_capacity(len.max(4 * table.capacity()));
    }
}

/// How many instructions a pass usually makes of `len`, at most.
#[inline]
pub fn with_insertions(len: usize) -> usize {
    len + len / 2
}
