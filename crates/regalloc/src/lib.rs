//! Internal to wavesmith, with no stable interface: register allocation.
//!
//! Copies are coalesced into *webs* first, so that accumulators and loop variables never move. Each
//! web then gets registers for its whole life. Tuples are placed before single registers, which fill the
//! gaps that they leave. A bank whose registers do not suffice for that goes to the spiller instead.

mod check;
mod colour;
mod spill;
mod webs;

use wavesmith_isa::Target;

use wavesmith_mir::Needs;
use wavesmith_mir::abi::{FRAME_POINTER, NOT_PRESERVED_BY_GFX, STACK_POINTER};
use wavesmith_mir::frame::{needs_offset_register, offset_register};
use wavesmith_mir::inputs::Inputs;
use wavesmith_mir::limits::Limits;
use wavesmith_mir::liveness::Liveness;
use wavesmith_mir::{Bank, Code, refill};

/// SGPRs spill into VGPRs, and VGPRs into the AGPRs that are left.
const BANKS: [Bank; 3] = [Bank::Scalar, Bank::Accumulator, Bank::Vector];

/// What the registers of a function are for, besides its values.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    target: &'a Target,
    limits: &'a Limits,
    has_stack: bool,
    /// A bit for each SGPR that is not to be allocated.
    reserved_sgprs: u128,
}

impl<'a> Environment<'a> {
    pub fn new(
        code: &Code,
        target: &'a Target,
        limits: &'a Limits,
        inputs: &'a Inputs,
        has_stack: bool,
    ) -> Self {
        // SGPRs are allocated before it is known how much is spilled, so this assumes the worst.
        let largest_frame = code.frame.size.saturating_add(4 * code.units.len() as u32);
        let reserved = [
            (inputs.private_buffer(), inputs.has_private_buffer),
            (NOT_PRESERVED_BY_GFX[0], inputs.needs.contains(Needs::FOREIGN_GFX_CALLS)),
            (NOT_PRESERVED_BY_GFX[1], inputs.needs.contains(Needs::FOREIGN_GFX_CALLS)),
            (STACK_POINTER, has_stack),
            (FRAME_POINTER, has_stack),
            (offset_register(limits.sgprs), needs_offset_register(largest_frame, inputs, target)),
        ];
        let reserved_sgprs = (reserved.into_iter().filter(|row| row.1))
            .flat_map(|row| row.0.range())
            .fold(0, |bits, register| bits | 1 << register);
        Self { target, limits, has_stack, reserved_sgprs }
    }

    /// How many spilled SGPRs lanes of VGPRs may hold. The rest go to memory, so that VGPRs stay for values.
    fn lane_capacity(&self) -> u32 {
        const SHARE_OF_VGPRS: u32 = 8;
        (self.limits.vgprs / SHARE_OF_VGPRS).max(1) * self.target.wave_size()
    }

    fn limit(&self, code: &Code, bank: Bank) -> u32 {
        match bank {
            Bank::Scalar => self.limits.sgprs,
            Bank::Vector => {
                let for_lanes = code.frame.lane_slots_in_vgprs().div_ceil(self.target.wave_size())
                    + u32::from(code.frame.lane_slots_in_memory() > 0);
                // Across calls they have to be preserved ones, which are every other eight.
                let kept_back =
                    if code.frame.has_calls && for_lanes > 0 { 2 * for_lanes + 8 } else { for_lanes };
                self.limits.vgprs.saturating_sub(
                    kept_back + u32::from(code.needs_staging(self.target)) + self.borrowed_agprs(code),
                )
            }
            Bank::Accumulator => self.limits.agprs + self.borrowed_agprs(code),
        }
    }

    /// Where the two kinds share a file and inline assembly asks for AGPRs, they get half of it.
    fn borrowed_agprs(&self, code: &Code) -> u32 {
        let are_needed = self.limits.agprs == 0
            && !code.asm.is_empty()
            && code.units.iter().any(|unit| unit.bank == Bank::Accumulator);
        if are_needed { self.limits.vgprs / 2 } else { 0 }
    }
}

/// What the scheduler expects of the code that it has ordered.
#[derive(Clone, Copy, Debug, Default)]
pub struct Estimate {
    /// The most SGPRs, and the most vector registers, that are live at once.
    pub peak: [i32; 2],
    /// The VGPRs that can be used without costing a wave.
    pub vgpr_budget: u32,
}

/// Why there is no allocation.
pub enum Failure {
    /// The bank's registers cannot hold what one instruction needs.
    TooFew(Bank),
    /// A check has found a fault of ours.
    Wrong(String),
}

#[derive(Default)]
pub struct Allocator {
    webs: webs::Webs,
    colours: colour::Colours,
    spiller: spill::Spiller,
    claimed: Vec<u16>,
    /// The operand code of each unit's register, and after those the registers that the spiller has used.
    pub registers: Vec<u16>,
}

impl Allocator {
    pub fn run(
        &mut self,
        code: &mut Code,
        liveness: &mut Liveness,
        environment: Environment<'_>,
        estimate: Estimate,
        verifies: bool,
    ) -> Result<(), Failure> {
        refill(&mut self.registers, code.units.len(), colour::UNSET);
        self.claimed.clear();
        code.frame.lane_capacity = environment.lane_capacity();
        self.webs.build(code, liveness, environment.target);
        self.webs.coalesce_copies(code, environment.target);
        self.colours.collect(code, &self.webs);
        // Spill code moves the instructions, but not which of another bank's webs overlap.
        let mut is_renamed = false;
        for bank in BANKS {
            if !self.colours.has_webs(bank) {
                continue;
            }
            // The estimate counts copies that may yet coalesce, so it has to be well over the limit.
            let peak = estimate.peak.get(bank as usize).map_or(0, |&peak| peak as u32);
            let is_hopeless = peak > environment.limit(code, bank) * 5 / 4;
            if !is_hopeless
                && self.colours.run(code, &self.webs, environment, bank, estimate, &mut self.registers)
            {
                continue;
            }
            if !std::mem::replace(&mut is_renamed, true) {
                self.webs.rename(code);
                liveness.compute(code);
            }
            let colours = &mut self.colours;
            let registers = &mut self.registers;
            let analyses = spill::Analyses { liveness, webs: &self.webs, colours, registers };
            self.spiller.originals = verifies.then(Vec::new);
            self.spiller
                .run(code, analyses, environment, bank, &mut self.claimed)
                .ok_or(Failure::TooFew(bank))?;
            if let Some(originals) = &self.spiller.originals {
                spill::check(code, originals, bank).map_err(Failure::Wrong)?;
            }
        }
        for unit in 0..if is_renamed { 0 } else { self.registers.len() } {
            self.registers[unit] = self.registers[self.webs.representative(unit)];
        }
        self.registers.extend_from_slice(&self.claimed);
        if is_renamed {
            code.fill_locations();
        }
        if verifies {
            check::check(code, &self.registers, environment.target).map_err(Failure::Wrong)
        } else {
            Ok(())
        }
    }
}
