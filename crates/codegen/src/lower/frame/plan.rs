//! Decides which registers a function saves, and where those and its spilled SGPRs go.

use wavesmith_ir::{Convention, Function};
use wavesmith_isa::{Operand, Target};
use wavesmith_mir::abi::{
    FIRST_CHAIN_VGPR, FRAME_POINTER, NOT_PRESERVED_BY_GFX, STACK_ALIGN, is_preserved, must_preserve,
    passed_dwords, returns_in_memory,
};
use wavesmith_mir::inputs::Inputs;
use wavesmith_mir::limits::max_private_bytes;
use wavesmith_mir::{Bank, Code, Inst, Kind, Needs, Opd};

const REGISTERS_PER_BANK: u16 = 256;
const OPERAND_CODES: usize = Operand::FLAT_SCRATCH_LO as usize;
/// The general SGPRs end here.
const SGPR_CODES: usize = Operand::VCC_LO as usize;
/// The VGPRs below this may hold a kernel's work-item ids, or a function's arguments.
const FIRST_LANE_HOLDER: u16 = 3;

pub struct FramePlan<'a> {
    pub(super) function: &'a Function,
    pub(super) inputs: &'a Inputs,
    pub(super) target: &'a Target,
    /// The register from which offsets count, unless the frame starts at 0.
    pub(super) base: Option<Opd>,
    pub(super) size: u32,
    /// The VGPR through which AGPRs are written, where they need one.
    pub staging: Opd,
    /// The VGPRs whose lanes hold SGPRs.
    pub(super) lane_holders: Vec<Opd>,
    /// Spilled SGPRs from this lane slot on are in the frame, in the lanes of the dwords from `memory_lanes_offset` on.
    pub(super) first_memory_slot: u32,
    pub(super) memory_lanes_offset: u32,
    /// The callee-saved SGPRs that the function writes. They have the lane slots from `first_memory_slot` on, in VGPRs.
    pub(super) saved_sgprs: Vec<Opd>,
    pub(super) saved_vgprs: SavedVgprs,
}

pub(super) struct SavedVgprs {
    pub registers: Vec<Opd>,
    /// Those from this index on are written in inactive lanes too, so all of their lanes are saved.
    pub first_whole_wave: usize,
    /// Where the first is in the frame.
    pub offset: u32,
}

impl<'a> FramePlan<'a> {
    /// Finishes `code.frame`. Returns nothing if that is too large, or if a VGPR that it needs is not to be had.
    pub fn new(
        code: &mut Code,
        registers: &[u16],
        function: &'a Function,
        inputs: &'a Inputs,
        target: &'a Target,
    ) -> Option<Self> {
        let mut planner = Planner { function, inputs, target, is_used: [false; OPERAND_CODES] };
        planner.find_used(code, registers);
        let staging = if code.needs_staging(target) { planner.take_staging()? } else { Opd::NONE };
        let whole_wave = planner.whole_wave_vgprs(code, registers);
        let saved_sgprs = planner.callee_saved(Bank::Scalar);

        let frame = &mut code.frame;
        let memory_dwords = frame.lane_slots_in_memory().div_ceil(target.wave_size());
        let memory_lanes_offset = if memory_dwords == 0 { 0 } else { frame.allocate(4 * memory_dwords, 4) };
        let lanes = frame.lane_slots_in_vgprs() + saved_sgprs.len() as u32;
        // SGPRs go to memory and back through one more VGPR, the last.
        let holders = lanes.div_ceil(target.wave_size()) + u32::from(memory_dwords > 0);
        let lane_holders = planner.spare_vgprs(holders as usize, frame.has_calls);

        let mut saved_vgprs = planner.saved_vgprs(&whole_wave, &lane_holders);
        if !saved_vgprs.registers.is_empty() {
            saved_vgprs.offset = frame.allocate(4 * saved_vgprs.registers.len() as u32, 4);
        }
        frame.size = frame.size.next_multiple_of(if inputs.has_stack(function) { STACK_ALIGN } else { 4 });
        if lane_holders.len() < holders as usize || frame.size > max_private_bytes(target) {
            return None;
        }
        Some(Self {
            function,
            inputs,
            target,
            base: inputs.frame_base(function),
            size: frame.size,
            staging,
            lane_holders,
            first_memory_slot: frame.lane_slots_in_vgprs(),
            memory_lanes_offset,
            saved_sgprs,
            saved_vgprs,
        })
    }
}

fn vgpr(index: u16) -> Opd {
    Operand::vgpr(index, 1).into()
}

struct Planner<'a> {
    function: &'a Function,
    inputs: &'a Inputs,
    target: &'a Target,
    /// By operand code. It is filled in only if something will ask.
    is_used: [bool; OPERAND_CODES],
}

impl Planner<'_> {
    fn has_caller(&self) -> bool {
        !self.function.convention.is_entry()
    }

    /// A chain function has something to preserve only if it jumps on to another.
    fn continues_chain(&self) -> bool {
        self.function.convention.is_chain() && self.inputs.needs.contains(Needs::CHAINS)
    }

    fn uses(&self, register: Opd) -> bool {
        self.is_used[usize::from(register.code())]
    }

    fn find_used(&mut self, code: &Code, registers: &[u16]) {
        let needs_spare_vgprs = code.frame.lane_slots > 0 || code.needs_staging(self.target);
        if self.has_caller() || self.continues_chain() || needs_spare_vgprs {
            for &register in registers {
                if let Some(is_used) = self.is_used.get_mut(usize::from(register)) {
                    *is_used = true;
                }
            }
        }
        let is_gfx = self.function.convention == Convention::Gfx;
        if is_gfx {
            self.keep_only_written_sgprs(&code.insts, registers);
        }
        self.is_used[usize::from(FRAME_POINTER.code())] = self.inputs.moves_stack();
        // What a callee with the other convention overwrites, our own caller may expect to keep.
        if self.inputs.needs.contains(Needs::FOREIGN_GFX_CALLS) {
            NOT_PRESERVED_BY_GFX.iter().for_each(|registers| self.is_used[registers.range()].fill(true));
        }
        if is_gfx && self.inputs.needs.contains(Needs::PLAIN_CALLS) {
            (0..SGPR_CODES).for_each(|index| self.is_used[index] |= !is_preserved(Bank::Scalar, index));
        }
        // Inline assembly may list as clobbered what the chip does not have.
        self.is_used[self.target.addressable_sgprs() as usize..SGPR_CODES].fill(false);
    }

    /// `amdgpu_gfx` passes arguments in callee-saved SGPRs, which need no saving if they are only read.
    fn keep_only_written_sgprs(&mut self, insts: &[Inst], registers: &[u16]) {
        let place =
            |opd: Opd| if opd.is_virtual() { Opd::physical(registers[opd.first()], opd.len()) } else { opd };
        self.is_used[..SGPR_CODES].fill(false);
        for inst in insts.iter().skip_while(|inst| inst.kind == Kind::Def) {
            if inst.kind != Kind::Copy || place(inst.dst[0]) != place(inst.src[0]) {
                let written = inst.dst.into_iter().map(place).filter(|opd| opd.is_sgpr());
                written.for_each(|opd| self.is_used[opd.range()].fill(true));
            }
        }
    }

    fn take_staging(&mut self) -> Option<Opd> {
        let needs_saving = |index: u16| self.has_caller() && is_preserved(Bank::Vector, index.into());
        let index = (0..self.vgprs()).find(|&index| !self.uses(vgpr(index)) && !needs_saving(index))?;
        self.is_used[usize::from(vgpr(index).code())] = true;
        Some(vgpr(index))
    }

    /// Up to `count` unused VGPRs, which survive the function's own calls.
    fn spare_vgprs(&self, count: usize, has_calls: bool) -> Vec<Opd> {
        let is_spare = |&index: &u16| {
            !self.uses(vgpr(index)) && (!has_calls || is_preserved(Bank::Vector, index.into()))
        };
        (FIRST_LANE_HOLDER..self.vgprs()).filter(is_spare).take(count).map(vgpr).collect()
    }

    /// The VGPRs whose inactive lanes the function writes. A caller expects those lanes to survive in every register.
    fn whole_wave_vgprs(&self, code: &Code, registers: &[u16]) -> Vec<Opd> {
        let mut found = Vec::new();
        if (self.has_caller() || self.continues_chain()) && self.inputs.needs.contains(Needs::WIDE_MODES) {
            for (unit, &register) in code.units.iter().zip(registers) {
                if unit.is_whole_wave && usize::from(register) < OPERAND_CODES {
                    found.push(Opd::physical(register, 1));
                }
            }
            found.sort_unstable_by_key(|register| register.code());
            found.dedup();
        }
        found
    }

    /// The registers of the bank that the function uses and its caller expects to keep.
    fn callee_saved(&self, bank: Bank) -> Vec<Opd> {
        if !self.has_caller() {
            return Vec::new();
        }
        let first = if bank == Bank::Vector { self.result_vgprs() } else { 0 };
        let register = |index: u16| Opd::physical(bank.first_code() + index, 1);
        let is_saved = |&index: &u16| {
            self.uses(register(index)) && must_preserve(self.function.convention, bank, index.into())
        };
        (first..REGISTERS_PER_BANK).filter(is_saved).map(register).collect()
    }

    fn vgprs(&self) -> u16 {
        let has_banks = self.target.has(wavesmith_isa::Feature::Vgprs1024) && !self.has_caller();
        if has_banks { self.target.max_vgprs_per_wave() as u16 } else { REGISTERS_PER_BANK }
    }

    fn result_vgprs(&self) -> u16 {
        let dwords: u32 = self.function.results.iter().map(|&ty| passed_dwords(ty, self.target)).sum();
        if returns_in_memory(self.function.convention, dwords) { 0 } else { dwords as u16 }
    }

    fn saved_vgprs(&self, whole_wave: &[Opd], lane_holders: &[Opd]) -> SavedVgprs {
        let mut registers = self.callee_saved(Bank::Vector);
        registers.extend(self.callee_saved(Bank::Accumulator));
        if self.continues_chain() && self.function.convention == Convention::ChainPreserve {
            registers.extend(
                (FIRST_CHAIN_VGPR..REGISTERS_PER_BANK).map(vgpr).filter(|&register| self.uses(register)),
            );
        }
        registers.retain(|register| !whole_wave.contains(register));
        let first_whole_wave = registers.len();
        let is_kept = |register: &&Opd| {
            self.has_caller() || self.continues_chain() && register.code() >= vgpr(FIRST_CHAIN_VGPR).code()
        };
        registers.extend(whole_wave.iter().chain(lane_holders).filter(is_kept));
        SavedVgprs { registers, first_whole_wave, offset: 0 }
    }
}
