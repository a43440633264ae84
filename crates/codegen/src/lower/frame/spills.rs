//! The instructions that move registers to and from their spill slots.

use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Op, Operand};
use wavesmith_mir::frame::offset_register;
use wavesmith_mir::{Bank, Inst, Kind, Marks, Opd, Payload};

use super::plan::FramePlan;

/// By the number of dwords, less one.
const SCRATCH_STORES: [Op; 4] = [SCRATCH_STORE_B32, SCRATCH_STORE_B64, SCRATCH_STORE_B96, SCRATCH_STORE_B128];
const SCRATCH_LOADS: [Op; 4] = [SCRATCH_LOAD_B32, SCRATCH_LOAD_B64, SCRATCH_LOAD_B96, SCRATCH_LOAD_B128];

#[derive(Clone, Copy, PartialEq)]
pub enum Direction {
    Save,
    Restore,
}

fn move_lane(direction: Direction, sgpr: Opd, vgpr: Opd, lane: u32) -> Inst {
    let lane = Opd::int(lane as i32);
    match direction {
        Direction::Save => Inst::new(V_WRITELANE_B32, vgpr, &[sgpr, lane]),
        Direction::Restore => Inst::new(V_READLANE_B32, sgpr, &[vgpr, lane]),
    }
}

impl FramePlan<'_> {
    /// Expands one of the allocator's spills or reloads.
    pub fn spill(&self, inst: &Inst, out: &mut Vec<Inst>) {
        let (direction, mut registers) = match inst.kind {
            Kind::Spill | Kind::SpillLanes => (Direction::Save, inst.src[0]),
            _ => (Direction::Restore, inst.dst[0]),
        };
        let mut done = 0;
        loop {
            let moved = match inst.payload {
                Payload::LaneSlot(first) => self.move_some_sgprs(direction, registers, first + done, out),
                Payload::FrameOffset(first) => {
                    self.move_some_vgprs(direction, registers, first + 4 * done, out)
                }
                _ => unreachable!("a spill has a slot"),
            };
            if moved == registers.len() {
                return;
            }
            registers = registers.part(moved, registers.len() - moved);
            done += moved;
        }
    }

    /// Moves the first of the registers, and returns how many.
    fn move_some_vgprs(&self, direction: Direction, registers: Opd, offset: u32, out: &mut Vec<Inst>) -> u32 {
        let is_aligned = !self.target.has(Feature::AlignedVgprs) || registers.code().is_multiple_of(2);
        // A buffer interleaves the lanes' memory by dwords, so it moves only one at a time.
        let widest =
            if is_aligned && !self.inputs.has_private_buffer { SCRATCH_LOADS.len() as u32 } else { 1 };
        let part = registers.part(0, registers.len().min(widest));
        if self.staging.is_none() || Bank::of_code(part.code()) != Bank::Accumulator {
            self.frame_move(direction, part, self.base, offset, out);
        } else if direction == Direction::Save {
            out.push(Inst::new(V_ACCVGPR_READ_B32, self.staging, &[part]));
            self.frame_move(direction, self.staging, self.base, offset, out);
        } else {
            self.frame_move(direction, self.staging, self.base, offset, out);
            out.push(Inst::new(V_ACCVGPR_WRITE_B32, part, &[self.staging]));
        }
        part.len()
    }

    /// Moves the first of the SGPRs, and returns how many.
    fn move_some_sgprs(&self, direction: Direction, sgprs: Opd, slot: u32, out: &mut Vec<Inst>) -> u32 {
        let Some(memory_slot) = slot.checked_sub(self.first_memory_slot) else {
            out.push(self.lane_move(direction, sgprs.part(0, 1), slot));
            return 1;
        };
        // The dword that holds their lanes is loaded whole, and stored again if it changes.
        let wave_size = self.target.wave_size();
        let vgpr = *self.lane_holders.last().expect("a VGPR is kept for this");
        let first_lane = memory_slot % wave_size;
        let offset = self.memory_lanes_offset + 4 * (memory_slot / wave_size);
        let count = sgprs.len().min(wave_size - first_lane);
        self.move_all_lanes(Direction::Restore, vgpr, offset, out);
        out.extend(
            (0..count).map(|index| move_lane(direction, sgprs.part(index, 1), vgpr, first_lane + index)),
        );
        if direction == Direction::Save {
            self.move_all_lanes(Direction::Save, vgpr, offset, out);
        }
        count
    }

    pub(super) fn lane_move(&self, direction: Direction, sgpr: Opd, slot: u32) -> Inst {
        let wave_size = self.target.wave_size();
        move_lane(direction, sgpr, self.lane_holders[(slot / wave_size) as usize], slot % wave_size)
    }

    /// No SGPR is free to save `exec` in, so the active lanes go first and then the others.
    fn move_all_lanes(&self, direction: Direction, vgpr: Opd, offset: u32, out: &mut Vec<Inst>) {
        let exec = Opd::physical(Operand::EXEC_LO, self.target.mask_len().into());
        let invert = if exec.len() == 1 { S_NOT_B32 } else { S_NOT_B64 };
        for _ in 0..2 {
            self.frame_move(direction, vgpr, self.base, offset, out);
            out.push(Inst::new(invert, exec, &[exec]).marked(Marks::PINNED));
        }
    }

    /// One access to the frame, at `base + offset`.
    pub(super) fn frame_move(
        &self,
        direction: Direction,
        vgprs: Opd,
        mut base: Option<Opd>,
        mut offset: u32,
        out: &mut Vec<Inst>,
    ) {
        let width = vgprs.len() as usize - 1;
        let (store, load) = if self.inputs.has_private_buffer {
            (BUFFER_STORE_B32, BUFFER_LOAD_B32)
        } else {
            (SCRATCH_STORES[width], SCRATCH_LOADS[width])
        };
        let largest_offset = *self.target.offset_range(store).end() as u32;
        if offset > largest_offset {
            let far = ((offset & !largest_offset) << self.inputs.stack_shift(self.target)) as i32;
            let register = offset_register(self.inputs.sgpr_limit);
            // Spills never come between a flag's writer and its reader, so `scc` is free.
            out.push(match base {
                Some(base) => Inst::new(S_ADD_I32, register, &[base]).with_constant(1, far),
                None => Inst::new(S_MOV_B32, register, &[]).with_constant(0, far),
            });
            base = Some(register);
            offset &= largest_offset;
        }
        let [first, second] = if self.inputs.has_private_buffer {
            [self.inputs.private_buffer(), base.unwrap_or(Opd::ZERO)]
        } else {
            [base.unwrap_or(Opd::NONE), Opd::NONE]
        };
        let access = match direction {
            Direction::Save => {
                Inst::new(store, Opd::NONE, &[Opd::NONE, vgprs, first, second]).marked(Marks::EFFECT)
            }
            Direction::Restore => Inst::new(load, vgprs, &[Opd::NONE, Opd::NONE, first, second]),
        };
        out.push(access.with(Payload::Offset(offset as i32)).marked(Marks::PRIVATE));
    }
}
