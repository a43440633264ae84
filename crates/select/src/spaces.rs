//! Casts between address spaces, and tests of where a flat pointer leads.

use wavesmith_ir::{IntCond, Opcode, Space, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::wait::Depctr;
use wavesmith_isa::{Feature, Operand};
use wavesmith_support::Result;

use crate::Selector;
use crate::emit::Src;
use crate::value::Piece;
use wavesmith_mir::{Inst, Opd};

/// On gfx1250 a flat address names one lane's private memory. These are bits of its high half: where the
/// lane's number starts, and where the aperture does.
const LANE_SHIFT: u32 = 20;
const APERTURE_SHIFT: u32 = 26;

impl Selector<'_> {
    fn names_lanes(&self, space: Space) -> bool {
        space == Space::PRIVATE && self.target.has(Feature::Gfx1250Insts)
    }

    /// The flat address of the wave's private memory, on gfx1250.
    fn scratch_base(&mut self) -> [Piece; 2] {
        // It shares a path with s102 and s103, whose writes have to land first.
        let settled = [Depctr::SaSdst, Depctr::VaSdst]
            .into_iter()
            .fold(Depctr::none(self.target), |bits, counter| counter.set(bits, 0));
        let base = self.sgpr(2);
        self.push_glued(&[
            Inst::control(S_WAITCNT_DEPCTR, settled),
            Inst::new(S_MOV_B64, base, &[Opd::physical(Operand::FLAT_SCRATCH_BASE_LO, 2)]),
        ]);
        [0, 1].map(|half| Piece::of(base.part(half, 1)))
    }

    /// The high half of the flat addresses of LDS or of private memory.
    fn aperture(&mut self, space: Space) -> Result<Piece> {
        if self.target.has(Feature::ApertureRegs) {
            // Only a 64-bit read gives the register's true value.
            let code = if space == Space::LOCAL { Operand::SHARED_BASE } else { Operand::PRIVATE_BASE };
            let base = self.sgpr(2);
            self.push(Inst::new(S_MOV_B64, base, &[Opd::physical(code, 2)]));
            return Ok(Piece::of(base.part(1, 1)));
        }
        const PRIVATE_BASE_ARGUMENT: i32 = 192;
        const SHARED_BASE_ARGUMENT: i32 = 196;
        const SHARED_BASE_IN_QUEUE: i32 = 0x40;
        const PRIVATE_BASE_IN_QUEUE: i32 = 0x44;
        let (base, offsets) = if self.s.module.code_object_version == Some(4) {
            (self.input(self.registers.queue_ptr)?, [SHARED_BASE_IN_QUEUE, PRIVATE_BASE_IN_QUEUE])
        } else {
            (self.implicit_arguments()?, [SHARED_BASE_ARGUMENT, PRIVATE_BASE_ARGUMENT])
        };
        Ok(self.scalar_load(base, Piece::Undef, offsets[usize::from(space == Space::PRIVATE)], 1)[0])
    }

    /// The lanes in which a flat pointer leads into `space`.
    pub(crate) fn points_into(&mut self, pointer: Value, space: Space) -> Result<Opd> {
        let high = self.piece(pointer, 1);
        if self.names_lanes(space) {
            let [_, base] = self.scratch_base();
            let sources = [self.logic_piece(Opcode::Xor, high, base).into(), (1 << APERTURE_SHIFT).into()];
            return Ok(self.compare_integers(IntCond::Ult, 32, sources));
        }
        let sources = [self.aperture(space)?.into(), high.into()];
        Ok(self.compare_integers(IntCond::Eq, 32, sources))
    }

    fn segment_to_flat(&mut self, offset: Piece, space: Space) -> Result<[Piece; 2]> {
        if !self.names_lanes(space) {
            return Ok([offset, self.aperture(space)?]);
        }
        let lane = Piece::of(self.valu(V_MBCNT_LO_U32_B32, &[u32::MAX.into(), 0.into()]));
        let own = [offset, self.shift_piece(Opcode::Shl, lane, LANE_SHIFT)];
        let base = self.scratch_base();
        Ok(self.add_pairs(own, base, false))
    }

    fn flat_to_segment(&mut self, low: Piece, space: Space) -> Piece {
        if !self.names_lanes(space) {
            return low;
        }
        let [base, _] = self.scratch_base();
        self.either(S_SUB_I32, V_SUB_NC_U32, [low, base])
    }

    pub(crate) fn cast_space(&mut self, value: Value, pointer: Value, never_null: bool) -> Result<()> {
        let from = self.ty(pointer).space();
        let to = self.ty(value).space();
        let is_segment = |space: Space| matches!(space, Space::LOCAL | Space::PRIVATE);
        let never_null = never_null || matches!(self.body[pointer].op, Opcode::Alloca | Opcode::GlobalAddr);
        let low = self.piece(pointer, 0);
        let (cast, null): (&[Piece], &[Piece]) = match (from.pointer_bits(), to.pointer_bits()) {
            (64, 64) => (&self.pair(pointer), &[]),
            (64, 32) if to == Space::CONSTANT32 => (&[low], &[]),
            (32, 64) if from == Space::CONSTANT32 => (&[low, self.constant32_high_half()], &[]),
            (64, 32) if from == Space::FLAT && is_segment(to) => {
                (&[self.flat_to_segment(low, to)], &[Piece::Const(u32::MAX)])
            }
            (32, 64) if to == Space::FLAT && is_segment(from) => {
                (&self.segment_to_flat(low, from)?, &[Piece::ZERO; 2])
            }
            _ => return self.unsupported(format_args!("a cast from address space {} to {}", from.0, to.0)),
        };
        if never_null || null.is_empty() {
            self.set(value, cast);
            return Ok(());
        }
        let sources = [self.src(pointer), Src::constant(from.null())];
        let result = self.choose_by_comparison(IntCond::Ne, from.pointer_bits(), sources, cast, null);
        self.set(value, &result);
        Ok(())
    }

    /// The high half of every 32-bit constant address.
    pub(crate) fn constant32_high_half(&self) -> Piece {
        let mut attributes = self.s.function.attributes.others.iter();
        let bits =
            attributes.find(|(name, _)| name == "amdgpu-32bit-address-high-bits").and_then(|(_, text)| {
                text.strip_prefix("0x").map_or_else(|| text.parse(), |hex| u32::from_str_radix(hex, 16)).ok()
            });
        Piece::Const(bits.unwrap_or(0))
    }
}
