//! The frame: setting up private memory, saving what a caller expects to keep, and spill code.

use wavesmith_ir::{Convention, Function};
use wavesmith_isa::op::*;
use wavesmith_isa::symbol::Hwreg;
use wavesmith_isa::{Feature, Op, Operand, Target};

use super::moves::copy;
use super::scratch::{FLAT_SCRATCH_LO_REGISTER, aim_flat_scratch, make_descriptor};
use wavesmith_mir::abi::{
    CHAIN_BUFFER, FIRST_CHAIN_VGPR, FRAME_POINTER, NOT_PRESERVED_BY_GFX, STACK_ALIGN, STACK_POINTER,
    is_preserved, must_preserve, passed_dwords, returns_in_memory,
};
use wavesmith_mir::frame::offset_register;
use wavesmith_mir::inputs::Inputs;
use wavesmith_mir::limits::max_private_bytes;
use wavesmith_mir::{Bank, Code, Inst, Kind, Marks, Opd};
use wavesmith_mir::{Needs, Payload};

pub struct Frames<'a> {
    target: &'a Target,
    inputs: &'a Inputs,
    base: Option<Opd>,
    size: u32,
    uses_private_memory: bool,
    /// The VGPR through which AGPRs are written, where they need one.
    pub staging: Opd,
    /// The VGPRs whose lanes hold SGPRs.
    lanes: Vec<Opd>,
    /// Spilled SGPRs from this lane slot on are in the frame, in the lanes of the dwords from this offset on.
    first_memory_slot: u32,
    memory_lanes_offset: u32,
    /// Preserved SGPRs that the function writes, and the lane slot of the first.
    saved_sgprs: (Vec<Opd>, u32),
    /// Preserved VGPRs and then those of `lanes`, and the frame offset of the first.
    saved_vgprs: (Vec<Opd>, u32),
    /// How many of those come before the ones that are written in inactive lanes too.
    saved_in_active_lanes: usize,
    function: &'a Function,
}

fn move_lane(kind: Kind, sgpr: Opd, vgpr: Opd, lane: u32) -> Inst {
    let lane = Opd::int(lane as i32);
    if kind == Kind::SpillLanes {
        Inst::new(V_WRITELANE_B32, vgpr, &[sgpr, lane])
    } else {
        Inst::new(V_READLANE_B32, sgpr, &[vgpr, lane])
    }
}

/// `amdgpu_gfx` passes arguments in preserved SGPRs, which need no saving if they are only read.
fn forget_unwritten_sgprs(insts: &[Inst], registers: &[u16], is_used: &mut [bool]) {
    let place =
        |opd: Opd| if opd.is_virtual() { Opd::physical(registers[opd.first()], opd.len()) } else { opd };
    is_used[..usize::from(Operand::VCC_LO)].fill(false);
    for inst in insts.iter().skip_while(|inst| inst.kind == Kind::Def) {
        if inst.kind != Kind::Copy || place(inst.dst[0]) != place(inst.src[0]) {
            let written = inst.dst.into_iter().map(place).filter(|opd| opd.is_sgpr());
            written.for_each(|opd| is_used[opd.range()].fill(true));
        }
    }
}

impl<'a> Frames<'a> {
    /// Finishes `code.frame`. Returns nothing if it is too large.
    pub fn plan(
        code: &mut Code,
        registers: &[u16],
        function: &'a Function,
        inputs: &'a Inputs,
        target: &'a Target,
    ) -> Option<Self> {
        let stages = code.needs_staging(target);
        let is_kernel = function.convention.is_entry();
        let frame = &mut code.frame;
        // A chain function has something to preserve only if it hands on to another.
        let is_link = function.convention.is_chain() && inputs.needs.contains(Needs::CHAINS);
        let mut is_used = [false; 768];
        if !is_kernel || is_link || frame.lane_slots > 0 || stages {
            registers
                .iter()
                .filter(|&&register| register < 768)
                .for_each(|&register| is_used[usize::from(register)] = true);
        }
        if function.convention == Convention::Gfx {
            forget_unwritten_sgprs(&code.insts, registers, &mut is_used);
        }
        is_used[usize::from(FRAME_POINTER.code())] = inputs.moves_stack();
        // What a callee with the other convention overwrites, our own caller may expect to keep.
        if inputs.needs.contains(Needs::FOREIGN_GFX_CALLS) {
            NOT_PRESERVED_BY_GFX.iter().for_each(|registers| is_used[registers.range()].fill(true));
        }
        if function.convention == Convention::Gfx && inputs.needs.contains(Needs::PLAIN_CALLS) {
            (0..usize::from(Operand::VCC_LO))
                .for_each(|index| is_used[index] |= !is_preserved(Bank::Scalar, index));
        }
        // Inline assembly may list as clobbered what the chip does not have.
        is_used[target.addressable_sgprs() as usize..usize::from(Operand::VCC_LO)].fill(false);
        let mut staging = Opd::NONE;
        if stages {
            let is_free = |&index: &usize| {
                !is_used[usize::from(Operand::VGPR0) + index]
                    && (is_kernel || !is_preserved(Bank::Vector, index))
            };
            staging = Operand::vgpr((0..256).find(is_free)? as u16, 1).into();
            is_used[usize::from(staging.code())] = true;
        }
        let results: u32 = function.results.iter().map(|&ty| passed_dwords(ty, target)).sum();
        let results = if returns_in_memory(function.convention, results) { 0 } else { results as usize };
        // The caller's inactive lanes keep their values in every register.
        let mut whole_wave = Vec::new();
        if (!is_kernel || is_link) && inputs.needs.contains(Needs::WIDE_MODES) {
            let own = code
                .units
                .iter()
                .zip(registers)
                .filter(|(unit, register)| unit.is_whole_wave && **register < 768);
            whole_wave.extend(own.map(|(_, &register)| Opd::physical(register, 1)));
            whole_wave.sort_unstable_by_key(|register| register.code());
            whole_wave.dedup();
        }
        let saved = |bank: Bank| -> Vec<Opd> {
            let is_saved = |&index: &usize| {
                !is_kernel
                    && is_used[usize::from(bank.first_code()) + index]
                    && must_preserve(function.convention, bank, index)
                    && (bank != Bank::Vector || index >= results)
            };
            (0..if is_kernel { 0 } else { 256 })
                .filter(is_saved)
                .map(|index| Opd::physical(bank.first_code() + index as u16, 1))
                .collect()
        };
        let saved_sgprs = (saved(Bank::Scalar), frame.lane_slots_in_vgprs());
        let memory_dwords = frame.lane_slots_in_memory().div_ceil(target.wave_size());
        let memory_lanes_offset = if memory_dwords == 0 { 0 } else { frame.allocate(4 * memory_dwords, 4) };
        // SGPRs go to memory and back through one more VGPR, the last.
        let lane_vgprs = (saved_sgprs.1 + saved_sgprs.0.len() as u32).div_ceil(target.wave_size())
            + u32::from(memory_dwords > 0);
        let is_spare = |&index: &usize| {
            !is_used[usize::from(Operand::VGPR0) + index]
                && (!frame.has_calls || is_preserved(Bank::Vector, index))
        };
        // The first three may hold a kernel's work-item ids, or a function's arguments.
        let lanes: Vec<Opd> = (3..256)
            .filter(is_spare)
            .take(lane_vgprs as usize)
            .map(|index| Operand::vgpr(index as u16, 1).into())
            .collect();
        let mut saved_vgprs = saved(Bank::Vector);
        saved_vgprs.extend(saved(Bank::Accumulator));
        if is_link && function.convention == Convention::ChainPreserve {
            let registers = (FIRST_CHAIN_VGPR..256).map(|index| Opd::from(Operand::vgpr(index, 1)));
            saved_vgprs.extend(registers.filter(|register| is_used[register.first()]));
        }
        saved_vgprs.retain(|register| !whole_wave.contains(register));
        let saved_in_active_lanes = saved_vgprs.len();
        saved_vgprs.extend(whole_wave.iter().chain(&lanes).filter(|register| {
            !is_kernel || is_link && register.code() >= Operand::VGPR0 + FIRST_CHAIN_VGPR
        }));
        let saved_vgprs_offset =
            if saved_vgprs.is_empty() { 0 } else { frame.allocate(4 * saved_vgprs.len() as u32, 4) };
        frame.size = frame.size.next_multiple_of(if inputs.has_stack(function) { STACK_ALIGN } else { 4 });
        (lanes.len() == lane_vgprs as usize && frame.size <= max_private_bytes(target)).then(|| Self {
            target,
            inputs,
            base: inputs.frame_base(function),
            size: frame.size,
            uses_private_memory: frame.size > 0
                || inputs.moves_stack()
                || inputs.needs.contains(Needs::CHAINS),
            staging,
            lanes,
            first_memory_slot: frame.lane_slots_in_vgprs(),
            memory_lanes_offset,
            saved_sgprs,
            saved_in_active_lanes,
            function,
            saved_vgprs: (saved_vgprs, saved_vgprs_offset),
        })
    }

    fn with_constant(op: Op, dst: Opd, first: Opd, constant: u32) -> Inst {
        Inst::new(op, dst, &[first]).with_constant(usize::from(first.is_some()), constant as i32)
    }

    fn stack_bytes(&self) -> u32 {
        self.size << self.inputs.stack_shift(self.target)
    }

    fn set_up_kernel(&self, out: &mut Vec<Inst>) {
        let sgpr = |index: u16| Opd::physical(index, 1);
        if self.uses_private_memory
            && let Some(wave_offset) = self.inputs.scratch_wave_offset.map(sgpr)
        {
            let add = |low: Opd, high: Opd| {
                [
                    Inst::new(S_ADD_U32, low, &[low, wave_offset]),
                    Inst::new(S_ADDC_U32, high, &[high, Opd::ZERO]),
                ]
            };
            if self.inputs.own_private_buffer.is_some() {
                out.extend(make_descriptor(self.function, self.inputs, self.target));
            }
            let buffer = self.inputs.private_buffer();
            out.extend(add(buffer.part(0, 1), buffer.part(1, 1)));
            if let Some([low, high]) =
                self.inputs.flat_scratch_init.map(|first| [sgpr(first), sgpr(first + 1)])
            {
                let registers = [Operand::FLAT_SCRATCH_LO, Operand::FLAT_SCRATCH_HI].map(sgpr);
                if self.target.has(Feature::FlatScratchIsSizeAndOffset) {
                    // The size of a lane's memory, and the wave's offset in units of 256 bytes.
                    out.push(Inst::new(S_MOV_B32, registers[0], &[high]));
                    out.push(Inst::new(S_ADD_I32, low, &[low, wave_offset]));
                    out.push(Inst::new(S_LSHR_B32, registers[1], &[low, Opd::int(8)]));
                } else if self.target.has(Feature::FlatScratchIsAddress) {
                    out.extend(
                        add(low, high)
                            .into_iter()
                            .zip(registers)
                            .map(|(inst, dst)| Inst { dst: [dst, Opd::NONE], ..inst }),
                    );
                } else {
                    out.extend(add(low, high));
                    for (id, source) in (FLAT_SCRATCH_LO_REGISTER..).zip([low, high]) {
                        let whole = Hwreg { id, offset: 0, size: 32 }.pack();
                        out.push(Inst {
                            kind: Kind::Control,
                            ..Inst::new(S_SETREG_B32, Opd::NONE, &[source]).with(Payload::Immediate(whole))
                        });
                    }
                }
            }
        }
        if self.uses_private_memory
            && let Some(first) = self.inputs.own_private_buffer
        {
            if self.function.convention.is_chain() && first != CHAIN_BUFFER.code() {
                copy(self.inputs.private_buffer(), CHAIN_BUFFER, Opd::NONE, self.target, out);
            }
            if self.inputs.needs.contains(Needs::FLAT_SCRATCH) {
                out.extend(aim_flat_scratch(self.inputs.private_buffer(), self.target));
            }
        }
        if self.inputs.moves_stack() {
            out.push(Self::with_constant(S_MOV_B32, STACK_POINTER, Opd::NONE, self.stack_bytes()));
        }
    }

    pub fn prologue(&self, out: &mut Vec<Inst>) {
        if self.base.is_none() {
            self.set_up_kernel(out);
            return self.move_saved_vgprs(Kind::Spill, 0..0, out);
        }
        self.move_saved_vgprs(Kind::Spill, 0..0, out);
        self.move_saved_sgprs(Kind::SpillLanes, out);
        if self.inputs.moves_stack() {
            out.push(Inst::new(S_MOV_B32, FRAME_POINTER, &[STACK_POINTER]));
            out.push(Self::with_constant(S_ADD_I32, STACK_POINTER, STACK_POINTER, self.stack_bytes()));
        }
    }

    pub fn epilogue(&self, out: &mut Vec<Inst>) {
        if self.inputs.moves_stack() {
            out.push(Inst::new(S_MOV_B32, STACK_POINTER, &[FRAME_POINTER]));
        }
        self.move_saved_sgprs(Kind::ReloadLanes, out);
        self.move_saved_vgprs(Kind::Reload, 0..0, out);
    }

    /// Restores all but the VGPRs of this many arguments.
    pub fn before_chain_call(&self, arguments: u16, out: &mut Vec<Inst>) {
        let first = Operand::VGPR0 + FIRST_CHAIN_VGPR;
        self.move_saved_vgprs(Kind::Reload, first..first + arguments, out);
    }

    fn move_saved_sgprs(&self, kind: Kind, out: &mut Vec<Inst>) {
        out.extend(
            self.saved_sgprs
                .0
                .iter()
                .zip(self.saved_sgprs.1..)
                .map(|(&sgpr, slot)| self.lane_move(kind, sgpr, slot)),
        );
    }

    /// The stack pointer is at the frame's start whenever this runs.
    fn move_saved_vgprs(&self, kind: Kind, skipped: std::ops::Range<u16>, out: &mut Vec<Inst>) {
        let len = u32::from(self.target.mask_len());
        let exec = Opd::physical(Operand::EXEC_LO, len);
        let vcc = Opd::physical(Operand::VCC_LO, len);
        let (save, restore) =
            if len == 1 { (S_OR_SAVEEXEC_B32, S_MOV_B32) } else { (S_OR_SAVEEXEC_B64, S_MOV_B64) };
        for (index, (&vgpr, offset)) in
            self.saved_vgprs.0.iter().zip((self.saved_vgprs.1..).step_by(4)).enumerate()
        {
            // Lanes are written whether they are active or not, so all of them are saved.
            if index == self.saved_in_active_lanes {
                out.push(Inst::new(save, vcc, &[Opd::int(-1)]).marked(Marks::PINNED));
            }
            if !skipped.contains(&vgpr.code()) {
                self.frame_move(kind, vgpr, self.base.map(|_| STACK_POINTER), offset, out);
            }
        }
        if self.saved_vgprs.0.len() > self.saved_in_active_lanes {
            out.push(Inst::new(restore, exec, &[vcc]).marked(Marks::PINNED));
        }
    }

    fn lane_move(&self, kind: Kind, sgpr: Opd, slot: u32) -> Inst {
        let wave_size = self.target.wave_size();
        move_lane(kind, sgpr, self.lanes[(slot / wave_size) as usize], slot % wave_size)
    }

    /// Spills or reloads the first SGPRs of `sgprs` through memory, and returns how many. The dword that
    /// holds their lanes is loaded whole, and stored again if it changes.
    fn memory_lane_move(&self, kind: Kind, sgprs: Opd, slot: u32, out: &mut Vec<Inst>) -> u32 {
        let wave_size = self.target.wave_size();
        let vgpr = *self.lanes.last().expect("a VGPR is kept for this");
        let first_lane = (slot - self.first_memory_slot) % wave_size;
        let offset = self.memory_lanes_offset + 4 * ((slot - self.first_memory_slot) / wave_size);
        let count = sgprs.len().min(wave_size - first_lane);
        self.move_all_lanes(Kind::Reload, vgpr, offset, out);
        out.extend((0..count).map(|index| move_lane(kind, sgprs.part(index, 1), vgpr, first_lane + index)));
        if kind == Kind::SpillLanes {
            self.move_all_lanes(Kind::Spill, vgpr, offset, out);
        }
        count
    }

    /// No SGPR is free to save `exec` in, so the active lanes go first and then the others.
    fn move_all_lanes(&self, kind: Kind, vgpr: Opd, offset: u32, out: &mut Vec<Inst>) {
        let exec = Opd::physical(Operand::EXEC_LO, self.target.mask_len().into());
        let invert = if exec.len() == 1 { S_NOT_B32 } else { S_NOT_B64 };
        for _ in 0..2 {
            self.frame_move(kind, vgpr, self.base, offset, out);
            out.push(Inst::new(invert, exec, &[exec]).marked(Marks::PINNED));
        }
    }

    fn frame_move(&self, kind: Kind, vgpr: Opd, mut base: Option<Opd>, mut offset: u32, out: &mut Vec<Inst>) {
        let ops = if self.inputs.has_private_buffer {
            [BUFFER_STORE_B32, BUFFER_LOAD_B32]
        } else {
            [
                [SCRATCH_STORE_B32, SCRATCH_LOAD_B32],
                [SCRATCH_STORE_B64, SCRATCH_LOAD_B64],
                [SCRATCH_STORE_B96, SCRATCH_LOAD_B96],
                [SCRATCH_STORE_B128, SCRATCH_LOAD_B128],
            ][vgpr.len() as usize - 1]
        };
        let most = *self.target.offset_range(ops[0]).end() as u32;
        if offset > most {
            let far = (offset & !most) << self.inputs.stack_shift(self.target);
            let register = offset_register(self.inputs.sgpr_limit);
            // Spills never come between a flag's writer and its reader, so `scc` is free.
            out.push(Self::with_constant(
                if base.is_some() { S_ADD_I32 } else { S_MOV_B32 },
                register,
                base.unwrap_or(Opd::NONE),
                far,
            ));
            base = Some(register);
            offset = offset & most;
        }
        let (op, dst, data) =
            if kind == Kind::Spill { (ops[0], Opd::NONE, vgpr) } else { (ops[1], vgpr, Opd::NONE) };
        let scalars = if self.inputs.has_private_buffer {
            [self.inputs.private_buffer(), base.unwrap_or(Opd::ZERO)]
        } else {
            [base.unwrap_or(Opd::NONE), Opd::NONE]
        };
        let mut inst = Inst::new(op, dst, &[Opd::NONE, data, scalars[0], scalars[1]])
            .with(Payload::Offset(offset as i32))
            .marked(Marks::PRIVATE);
        inst.marks.set(Marks::EFFECT, kind == Kind::Spill);
        out.push(inst);
    }

    pub fn spill(&self, inst: &Inst, out: &mut Vec<Inst>) {
        let register = if inst.dst[0].is_some() { inst.dst[0] } else { inst.src[0] };
        let (Payload::LaneSlot(place) | Payload::FrameOffset(place)) = inst.payload else {
            unreachable!("a spill has a slot")
        };
        let mut done = 0;
        while done < register.len() {
            let is_scalar = matches!(inst.kind, Kind::SpillLanes | Kind::ReloadLanes);
            if is_scalar && place + done >= self.first_memory_slot {
                let rest = register.part(done, register.len() - done);
                done += self.memory_lane_move(inst.kind, rest, place + done, out);
                continue;
            }
            let is_aligned =
                !self.target.has(Feature::AlignedVgprs) || (register.code() + done as u16).is_multiple_of(2);
            let is_wide = matches!(inst.kind, Kind::Spill | Kind::Reload)
                && !self.inputs.has_private_buffer
                && is_aligned;
            let part = register.part(done, if is_wide { (register.len() - done).min(4) } else { 1 });
            let is_staged = self.staging.is_some() && Bank::of_code(part.code()) == Bank::Accumulator;
            match inst.kind {
                Kind::SpillLanes | Kind::ReloadLanes => {
                    out.push(self.lane_move(inst.kind, part, place + done))
                }
                Kind::Spill if is_staged => {
                    out.push(Inst::new(V_ACCVGPR_READ_B32, self.staging, &[part]));
                    self.frame_move(inst.kind, self.staging, self.base, place + 4 * done, out);
                }
                _ if is_staged => {
                    self.frame_move(inst.kind, self.staging, self.base, place + 4 * done, out);
                    out.push(Inst::new(V_ACCVGPR_WRITE_B32, part, &[self.staging]));
                }
                kind => self.frame_move(kind, part, self.base, place + 4 * done, out),
            }
            done += part.len();
        }
    }
}
