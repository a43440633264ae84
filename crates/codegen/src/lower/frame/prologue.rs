//! The code at a function's start and before its returns.

use std::ops::Range;

use wavesmith_isa::op::*;
use wavesmith_isa::symbol::Hwreg;
use wavesmith_isa::{Feature, Operand};
use wavesmith_mir::abi::{CHAIN_BUFFER, FIRST_CHAIN_VGPR, FRAME_POINTER, STACK_POINTER};
use wavesmith_mir::{Inst, Kind, LaneOps, Marks, Needs, Opd, Payload};

use super::plan::FramePlan;
use super::spills::Direction;
use crate::lower::moves::copy;
use crate::lower::scratch::{FLAT_SCRATCH_LO_REGISTER, aim_flat_scratch, make_descriptor};

/// Before gfx9, `flat_scratch` counts the wave's offset in 256 bytes.
const FLAT_SCRATCH_SHIFT: i32 = 8;

fn sgpr(index: u16) -> Opd {
    Opd::physical(index, 1)
}

/// `sum = address + offset`, in 64 bits.
fn add_offset(sum: [Opd; 2], address: [Opd; 2], offset: Opd) -> [Inst; 2] {
    [
        Inst::new(S_ADD_U32, sum[0], &[address[0], offset]),
        Inst::new(S_ADDC_U32, sum[1], &[address[1], Opd::ZERO]),
    ]
}

impl FramePlan<'_> {
    pub fn prologue(&self, out: &mut Vec<Inst>) {
        if self.base.is_none() {
            self.set_up_entry(out);
            self.move_saved_vgprs(Direction::Save, 0..0, out);
            return;
        }
        self.move_saved_vgprs(Direction::Save, 0..0, out);
        self.move_saved_sgprs(Direction::Save, out);
        if self.inputs.moves_stack() {
            out.push(Inst::new(S_MOV_B32, FRAME_POINTER, &[STACK_POINTER]));
            out.push(
                Inst::new(S_ADD_I32, STACK_POINTER, &[STACK_POINTER]).with_constant(1, self.stack_bytes()),
            );
        }
    }

    pub fn epilogue(&self, out: &mut Vec<Inst>) {
        if self.inputs.moves_stack() {
            out.push(Inst::new(S_MOV_B32, STACK_POINTER, &[FRAME_POINTER]));
        }
        self.move_saved_sgprs(Direction::Restore, out);
        self.move_saved_vgprs(Direction::Restore, 0..0, out);
    }

    /// Restores all but the VGPRs of this many arguments.
    pub fn before_chain_call(&self, arguments: u16, out: &mut Vec<Inst>) {
        let first = Operand::VGPR0 + FIRST_CHAIN_VGPR;
        self.move_saved_vgprs(Direction::Restore, first..first + arguments, out);
    }

    /// The frame's size, as the stack pointer counts it.
    fn stack_bytes(&self) -> i32 {
        (self.size << self.inputs.stack_shift(self.target)) as i32
    }

    /// A kernel or a shader has to find its private memory itself.
    fn set_up_entry(&self, out: &mut Vec<Inst>) {
        if self.size > 0 || self.inputs.moves_stack() || self.inputs.needs.contains(Needs::CHAINS) {
            self.set_up_private_memory(out);
        }
        if self.inputs.moves_stack() {
            out.push(Inst::new(S_MOV_B32, STACK_POINTER, &[]).with_constant(0, self.stack_bytes()));
        }
    }

    fn set_up_private_memory(&self, out: &mut Vec<Inst>) {
        let inputs = self.inputs;
        let buffer = inputs.private_buffer();
        if let Some(wave_offset) = inputs.scratch_wave_offset.map(sgpr) {
            if inputs.own_private_buffer.is_some() {
                out.extend(make_descriptor(self.function, inputs, self.target));
            }
            let address = [buffer.part(0, 1), buffer.part(1, 1)];
            out.extend(add_offset(address, address, wave_offset));
            if let Some(first) = inputs.flat_scratch_init {
                self.set_up_flat_scratch([sgpr(first), sgpr(first + 1)], wave_offset, out);
            }
        }
        if inputs.own_private_buffer.is_some() {
            if self.function.convention.is_chain() && buffer != CHAIN_BUFFER {
                copy(buffer, CHAIN_BUFFER, Opd::NONE, self.target, out);
            }
            if inputs.needs.contains(Needs::FLAT_SCRATCH) {
                out.extend(aim_flat_scratch(buffer, self.target));
            }
        }
    }

    /// `given` are the two SGPRs that the runtime has filled for this.
    fn set_up_flat_scratch(&self, given: [Opd; 2], wave_offset: Opd, out: &mut Vec<Inst>) {
        let flat_scratch = [Operand::FLAT_SCRATCH_LO, Operand::FLAT_SCRATCH_HI].map(sgpr);
        if self.target.has(Feature::FlatScratchIsSizeAndOffset) {
            let [offset, lane_size] = given;
            out.push(Inst::new(S_MOV_B32, flat_scratch[0], &[lane_size]));
            out.push(Inst::new(S_ADD_I32, offset, &[offset, wave_offset]));
            out.push(Inst::new(S_LSHR_B32, flat_scratch[1], &[offset, Opd::int(FLAT_SCRATCH_SHIFT)]));
        } else if self.target.has(Feature::FlatScratchIsAddress) {
            out.extend(add_offset(flat_scratch, given, wave_offset));
        } else {
            out.extend(add_offset(given, given, wave_offset));
            for (id, half) in (FLAT_SCRATCH_LO_REGISTER..).zip(given) {
                let whole_register = Payload::Immediate(Hwreg { id, offset: 0, size: 32 }.pack());
                let set = Inst::new(S_SETREG_B32, Opd::NONE, &[half]).with(whole_register);
                out.push(Inst { kind: Kind::Control, ..set });
            }
        }
    }

    fn move_saved_sgprs(&self, direction: Direction, out: &mut Vec<Inst>) {
        for (&sgpr, slot) in self.saved_sgprs.iter().zip(self.first_memory_slot..) {
            out.push(self.lane_move(direction, sgpr, slot));
        }
    }

    /// The stack pointer is at the frame's start whenever this runs. `skipped` is a range of operand codes.
    fn move_saved_vgprs(&self, direction: Direction, skipped: Range<u16>, out: &mut Vec<Inst>) {
        let saved = &self.saved_vgprs;
        if saved.registers.is_empty() {
            return;
        }
        let ops = LaneOps::of(self.target);
        let vcc = Opd::physical(Operand::VCC_LO, ops.exec.len());
        let base = self.base.and(Some(STACK_POINTER));
        for (index, &vgpr) in saved.registers.iter().enumerate() {
            if index == saved.first_whole_wave {
                out.push(Inst::new(ops.or_save, vcc, &[Opd::int(-1)]).marked(Marks::PINNED));
            }
            if !skipped.contains(&vgpr.code()) {
                self.frame_move(direction, vgpr, base, saved.offset + 4 * index as u32, out);
            }
        }
        if saved.first_whole_wave < saved.registers.len() {
            out.push(Inst::new(ops.mov, ops.exec, &[vcc]).marked(Marks::PINNED));
        }
    }
}
