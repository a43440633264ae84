//! Turns a pointer and its offsets into the address operands of each family of memory instructions.

use wavesmith_ir::{self as ir, Flags, Opcode, Space, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Generation, Op, Operand};
use wavesmith_support::Result;

use crate::Selector;
use crate::value::Piece;
use wavesmith_mir::{Bank, Inst, Marks, Opd, Payload};

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Family {
    Global,
    Flat,
    Scratch,
    Buffer,
    Lds,
}

#[derive(Clone, Copy)]
pub struct Address {
    pub family: Family,
    pub vector: Opd,
    /// The scalar base, or the buffer's descriptor.
    pub base: Opd,
    pub scalar_offset: Opd,
    pub offset: i32,
    pub marks: Marks,
}

impl Address {
    pub fn new(family: Family, vector: Opd, offset: i32) -> Self {
        Self { family, vector, base: Opd::NONE, scalar_offset: Opd::NONE, offset, marks: Marks::empty() }
    }

    pub fn instruction(&self, op: Op, dst: Opd, data: Opd) -> Inst {
        Inst::new(op, dst, &[self.vector, data, self.base, self.scalar_offset])
            .with(Payload::Offset(self.offset))
            .marked(self.marks)
    }
}

impl Selector<'_> {
    /// The address of a load, store or atomic of which `bytes` are accessed, from `extra` on.
    pub(crate) fn address(&mut self, inst: &ir::Inst, extra: i32, bytes: i32) -> Result<Address> {
        let pointer = inst.args[0];
        let lane = inst.args[1];
        let offset = inst.access().offset + extra;
        match self.ty(pointer).space() {
            Space::LOCAL => Ok(self.lds_address(pointer, offset, bytes)),
            Space::REGION if self.target.has(Feature::Gds) => {
                Ok(Address { marks: Marks::GDS, ..self.lds_address(pointer, offset, bytes) })
            }
            Space::PRIVATE => Ok(self.private_address(pointer, offset, bytes)),
            Space::GLOBAL | Space::CONSTANT | Space::CONSTANT32
                if self.target.has(Feature::FlatGlobalInsts) =>
            {
                Ok(self.global_address(pointer, lane, offset))
            }
            Space::FLAT | Space::GLOBAL | Space::CONSTANT | Space::CONSTANT32
                if self.target.has(Feature::FlatAddressSpace) =>
            {
                Ok(self.flat_address(pointer, lane, offset))
            }
            Space::GLOBAL | Space::CONSTANT | Space::CONSTANT32 => {
                Ok(self.addr64_address(pointer, lane, offset, bytes))
            }
            space => self.unsupported(format_args!("access to address space {}", space.0)),
        }
    }

    /// A 64-bit pointer moved by `distance`, which neighbouring accesses share.
    pub(crate) fn moved_pointer(&mut self, pointer: Value, distance: i32) -> [Piece; 2] {
        let pair = if self.ty(pointer).bits() == 32 {
            [self.piece(pointer, 0), self.constant32_high_half()]
        } else {
            self.pair(pointer)
        };
        if distance == 0 {
            return pair;
        }
        let key = (pointer, distance);
        if let Some(&(_, moved)) = self.t.moved_bases.iter().rev().take(16).find(|entry| entry.0 == key) {
            return moved;
        }
        let moved = self.add_pairs(
            pair,
            [Piece::Const(distance as u32), Piece::Const((distance >> 31) as u32)],
            false,
        );
        self.t.moved_bases.push((key, moved));
        moved
    }

    /// The part of `offset` that `op` can hold; the rest is a round number.
    fn fitting(&self, op: Op, offset: i32, bytes: i32) -> i32 {
        let range = self.target.offset_range(op);
        if range.contains(&offset) && range.contains(&(offset + bytes - 1)) {
            offset
        } else {
            offset & *range.end() >> i32::from(bytes > 1)
        }
    }

    pub(crate) fn global_address(&mut self, pointer: Value, lane: Value, offset: i32) -> Address {
        let held = self.fitting(GLOBAL_LOAD_B32, offset, 1);
        let may_go_back = lane.is_some()
            && self.target.has(Feature::Gfx1250Insts)
            && !self.body.facts(lane).is_non_negative();
        // On gfx1250 the lane's offset has a sign.
        if !self.is_scalar(pointer) || may_go_back {
            return Address::new(Family::Global, self.whole_address(pointer, lane, offset - held), held);
        }
        let (vector, distance) = match lane {
            Value::NONE if offset >= held => {
                (self.gather(&[Piece::Const((offset - held) as u32)], Bank::Vector), 0)
            }
            Value::NONE => (self.gather(&[Piece::ZERO], Bank::Vector), offset - held),
            _ => (self.vgprs(lane), offset - held),
        };
        let base = self.moved_pointer(pointer, distance);
        Address { base: self.gather(&base, Bank::Scalar), ..Address::new(Family::Global, vector, held) }
    }

    fn whole_address(&mut self, pointer: Value, lane: Value, distance: i32) -> Opd {
        let mut pair = self.moved_pointer(pointer, distance);
        if lane.is_some() {
            let lane = self.piece(lane, 0);
            pair = self.add_pairs(pair, [lane, Piece::ZERO], false);
        }
        self.gather(&pair, Bank::Vector)
    }

    fn flat_address(&mut self, pointer: Value, lane: Value, offset: i32) -> Address {
        // The aperture is chosen before the offset is added, so a moved base must not go below it.
        let has_offsets = !self.target.has(Feature::FlatSegmentOffsetBug) && offset > 0;
        let held = if has_offsets { self.fitting(FLAT_LOAD_B32, offset, 1) } else { 0 };
        Address::new(Family::Flat, self.whole_address(pointer, lane, offset - held), held)
    }

    /// Global memory through a buffer that covers all addresses, on chips with no flat instructions.
    fn addr64_address(&mut self, pointer: Value, lane: Value, offset: i32, bytes: i32) -> Address {
        const RAW_32_BIT_DATA: u32 = 0x0000_f000;
        /// HSA's addresses are the host's, and go through its translation cache.
        const ATC: u32 = 1 << 24;
        let last_word = RAW_32_BIT_DATA | if self.s.inputs.os == wavesmith_isa::Os::Hsa { ATC } else { 0 };
        let held = self.fitting(BUFFER_LOAD_B32, offset, bytes);
        let (start, vector) = if self.is_scalar(pointer) {
            let lane = if lane.is_some() { self.piece(lane, 0) } else { Piece::ZERO };
            (self.moved_pointer(pointer, offset - held), self.gather(&[lane, Piece::ZERO], Bank::Vector))
        } else {
            ([Piece::ZERO; 2], self.whole_address(pointer, lane, offset - held))
        };
        let base = self.gather(&[start[0], start[1], Piece::ZERO, Piece::Const(last_word)], Bank::Scalar);
        Address { base, scalar_offset: Opd::ZERO, ..Address::new(Family::Buffer, vector, held) }
    }

    /// A 32-bit pointer as a register and an offset of at most `limit`. `may_wrap` says whether the
    /// hardware would take a negative register.
    fn split_narrow(&mut self, pointer: Value, mut offset: i32, limit: i32, may_wrap: bool) -> (Piece, i32) {
        let mut base = self.piece(pointer, 0);
        let mut is_safe = true;
        if let Some(sum) = self.matches(pointer, Opcode::PtrAdd) {
            let index_is_safe = may_wrap || self.body.facts(sum.args[1]).is_non_negative();
            is_safe = index_is_safe || sum.flags.intersects(Flags::INBOUNDS | Flags::NUW);
            if let Piece::Const(start) = self.piece(sum.args[0], 0)
                && index_is_safe
                && (0..=limit).contains(&offset.wrapping_add(start as i32))
            {
                base = self.piece(sum.args[1], 0);
                offset = offset.wrapping_add(start as i32);
            }
        }
        if let Piece::Const(start) = base {
            base = Piece::ZERO;
            offset = offset.wrapping_add(start as i32);
            is_safe = true;
        }
        let held = match offset {
            _ if !is_safe || offset < 0 => 0,
            _ if offset <= limit => offset,
            _ => offset & ((1 << limit.ilog2()) - 1),
        };
        let distance = offset - held;
        let moved = match base {
            _ if distance == 0 => base,
            Piece::Const(_) => Piece::Const(distance as u32),
            _ if self.is_scalar_piece(base) => {
                Piece::of(self.salu(S_ADD_I32, &[base.into(), (distance as u32).into()]))
            }
            _ => Piece::of(self.add(base.into(), (distance as u32).into())),
        };
        (moved, held)
    }

    pub(crate) fn lds_address(&mut self, pointer: Value, offset: i32, bytes: i32) -> Address {
        let (base, held) = self.split_narrow(
            pointer,
            offset,
            i32::from(u16::MAX) + 1 - bytes,
            self.at_least(Generation::Gfx7),
        );
        Address::new(Family::Lds, self.gather(&[base], Bank::Vector), held)
    }

    fn private_address(&mut self, pointer: Value, offset: i32, bytes: i32) -> Address {
        let op = if self.s.inputs.has_private_buffer { BUFFER_LOAD_B32 } else { SCRATCH_LOAD_B32 };
        let limit = *self.target.offset_range(op).end() + 1 - bytes;
        let (base, held) = self.split_narrow(pointer, offset, limit, self.at_least(Generation::Gfx12));
        self.private_address_at(base, held)
    }

    pub(crate) fn private_address_at(&mut self, base: Piece, offset: i32) -> Address {
        let mut address =
            Address { marks: Marks::PRIVATE, ..Address::new(Family::Scratch, Opd::NONE, offset) };
        if self.s.inputs.has_private_buffer {
            address = Address {
                family: Family::Buffer,
                base: self.s.inputs.private_buffer(),
                scalar_offset: Opd::ZERO,
                ..address
            };
            if base != Piece::ZERO {
                address.vector = self.gather(&[base], Bank::Vector);
                address.marks = Marks::PRIVATE | Marks::OFFEN;
            }
        } else if !self.is_scalar_piece(base) {
            address.vector = self.gather(&[base], Bank::Vector);
        } else if base != Piece::ZERO {
            address.base = self.gather(&[base], Bank::Scalar);
        }
        address
    }

    /// A buffer's scalar offset, which may be a small constant on most chips.
    pub(crate) fn buffer_scalar_offset(&mut self, piece: Piece) -> Opd {
        match piece {
            Piece::ZERO | Piece::Undef if self.target.has(Feature::RestrictedSoffset) => {
                Opd::physical(Operand::NULL, 1)
            }
            Piece::Const(small @ 0..=64) if !self.target.has(Feature::RestrictedSoffset) => {
                Opd::int(small as i32)
            }
            _ => self.gather(&[piece], Bank::Scalar),
        }
    }
}
