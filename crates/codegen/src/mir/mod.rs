//! The machine IR, which serves before and after register allocation.
//!
//! Before allocation, operands are runs of *units*: 32-bit virtual registers, which come in tuples
//! and have their own live ranges. Most units are defined once; those that carry a block parameter
//! or a waiting mask are variables. Vector units live along the logical edges, which a lane follows,
//! and scalar units along the linear edges, which the wave follows.

mod graphics;
mod inst;
mod print;
mod verify;

use std::ops::Range;

pub use graphics::{pack_export, pack_image, pack_interp};
pub use inst::{Inst, Kind, Marks, Opd, REMARKS, Waits, pack_dpp, pack_sdwa};
pub use verify::verify;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub enum Bank {
    Scalar,
    Vector,
    Accumulator,
}

#[derive(Clone, Copy, Debug)]
pub struct Unit {
    pub bank: Bank,
    /// Its place in its tuple, and the tuple's length.
    pub offset: u8,
    pub len: u8,
    /// A lane mask, for which `vcc` allows shorter encodings.
    pub is_mask: bool,
    /// Written in lanes that control flow has switched off, so its register is shared with no others.
    pub is_whole_wave: bool,
    /// Written in more than one place.
    pub is_variable: bool,
    /// The operand code of the register that it must have, or [`Unit::FREE`].
    pub fixed: u16,
}

impl Unit {
    pub const FREE: u16 = u16::MAX;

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
    pub linear: [u32; 2],
    pub logical: [u32; 2],
    pub loop_depth: u8,
}

impl Block {
    pub fn range(&self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    pub fn linear_successors(&self) -> impl Iterator<Item = usize> + use<> {
        self.linear.into_iter().filter(|&block| block != NO_BLOCK).map(|block| block as usize)
    }

    pub fn logical_successors(&self) -> impl Iterator<Item = usize> + use<> {
        self.logical.into_iter().filter(|&block| block != NO_BLOCK).map(|block| block as usize)
    }
}

/// A function's private memory, in bytes for each lane.
#[derive(Clone, Copy, Debug, Default)]
pub struct Frame {
    pub size: u32,
    pub align: u32,
    /// The SGPRs that are spilled, each to a lane of a VGPR or of a dword of the frame.
    pub lane_slots: u32,
    /// How many of those VGPRs can hold.
    pub lane_capacity: u32,
    pub vgpr_spills: u32,
    pub has_calls: bool,
}

impl Frame {
    pub fn lane_slots_in_vgprs(&self) -> u32 {
        self.lane_slots.min(self.lane_capacity)
    }

    pub fn lane_slots_in_memory(&self) -> u32 {
        self.lane_slots - self.lane_slots_in_vgprs()
    }

    pub fn allocate(&mut self, bytes: u32, align: u32) -> u32 {
        let offset = self.size.next_multiple_of(align);
        self.size = offset.saturating_add(bytes).min(i32::MAX as u32);
        self.align = self.align.max(align);
        offset
    }
}

/// A statement of inline assembly. It is assembled after allocation, once its operands have registers.
#[derive(Clone)]
pub struct AsmCall {
    /// Indexes the module's inline assembly.
    pub index: usize,
    pub loc: wavesmith_support::Loc,
    /// For `$0`, `$1` and so on: registers, filled in by allocation, or constants.
    pub operands: Vec<AsmOperand>,
    pub bytes: Vec<u8>,
    /// What the bytes decode to, for the passes that avoid hazards.
    pub instructions: Vec<Inst>,
    /// Whether exactly those instructions run, in order.
    pub is_straight: bool,
}

impl AsmCall {
    pub fn new(index: usize, loc: wavesmith_support::Loc, operands: Vec<AsmOperand>) -> Self {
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
        let unit = Unit {
            bank,
            offset: 0,
            len: len as u8,
            is_mask: false,
            is_whole_wave: false,
            is_variable: false,
            fixed: Unit::FREE,
        };
        self.units.extend((0..len as u8).map(|offset| Unit { offset, ..unit }));
        Opd::units(first, len)
    }

    /// A tuple that must be the registers from operand code `code` on. It has to live briefly, within
    /// one glued run, so that no two of them ever want one register.
    pub fn fixed_tuple(&mut self, register: wavesmith_isa::Operand) -> Opd {
        let tuple = self.tuple(Bank::of_code(register.code), u32::from(register.len));
        for (unit, code) in tuple.range().zip(register.code..) {
            self.units[unit].fixed = code;
        }
        tuple
    }

    pub fn variable(&mut self, bank: Bank, len: u32) -> Opd {
        let tuple = self.tuple(bank, len);
        self.units[tuple.range()].iter_mut().for_each(|unit| unit.is_variable = true);
        tuple
    }

    /// Notes that a vector tuple is written in lanes that control flow has switched off.
    pub fn claim_all_lanes(&mut self, part: Opd) {
        let unit = self.units[part.first()];
        if unit.bank != Bank::Scalar && unit.fixed == Unit::FREE {
            let tuple = &mut self.units[part.first() - usize::from(unit.offset)..][..usize::from(unit.len)];
            tuple.iter_mut().for_each(|unit| unit.is_whole_wave = true);
        }
    }

    /// Where an operand lives; constants count as scalar.
    #[inline]
    pub fn bank(&self, opd: Opd) -> Bank {
        if opd.is_virtual() { self.units[opd.first()].bank } else { Bank::of_code(opd.code()) }
    }

    /// Replaces each block's instructions with those that `rewrite` appends to its last argument.
    pub fn stream(&mut self, mut rewrite: impl FnMut(&mut Self, usize, &[Inst], &mut Vec<Inst>)) {
        let old = std::mem::take(&mut self.insts);
        let mut new = std::mem::take(&mut self.spare);
        new.clear();
        for index in 0..self.blocks.len() {
            let start = new.len() as u32;
            rewrite(self, index, &old[self.blocks[index].range()], &mut new);
            (self.blocks[index].start, self.blocks[index].end) = (start, new.len() as u32);
        }
        (self.insts, self.spare) = (new, old);
    }
}

impl Bank {
    #[inline]
    pub fn of_code(code: u16) -> Self {
        match code >> 8 {
            1 => Self::Vector,
            2 => Self::Accumulator,
            _ => Self::Scalar,
        }
    }

    /// The operand code of the bank's first register.
    #[inline]
    pub const fn first_code(self) -> u16 {
        (self as u16) << 8
    }
}

/// Empties `table` and gives it `len` copies of `value`, keeping its memory.
#[inline]
pub fn refill<T: Clone>(table: &mut Vec<T>, len: usize, value: T) {
    table.clear();
    table.resize(len, value);
}
