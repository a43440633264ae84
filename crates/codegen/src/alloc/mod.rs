//! Register allocation.
//!
//! Copies are coalesced into *webs* first, so that accumulators and loop variables never move. Each
//! web then gets registers for its whole life; a live range is only ever split by spilling. Tuples are
//! placed before single registers, which fill the gaps that they leave. Where the registers do not
//! suffice, the spiller lowers the pressure, evicts the webs that found no place, and all is done again.

mod check;
mod colour;
mod spill;
mod webs;

use wavesmith_isa::{Feature, Target};

pub use self::check::check;
use crate::abi::{FRAME_POINTER, Inputs, PRIVATE_BUFFER, STACK_POINTER};
use crate::finish::frame::{needs_offset_register, needs_staging, offset_register};
use crate::layout::Needs;
use crate::limits::Limits;
use crate::liveness::Liveness;
use crate::mir::{Bank, Code};
use crate::schedule::Outcome;

pub const BANKS: [Bank; 3] = [Bank::Scalar, Bank::Vector, Bank::Accumulator];
/// The room that spilling leaves for tuples to fit, in each further attempt.
const SLACK: [u32; 8] = [4, 4, 8, 16, 32, 64, 128, 256];

/// The multiple that a tuple's first register must be.
#[inline]
pub fn alignment(target: &Target, bank: Bank, len: u32) -> u32 {
    match bank {
        Bank::Scalar => len.next_power_of_two().min(4),
        _ if len > 1 && target.has(Feature::AlignedVgprs) => 2,
        _ => 1,
    }
}

/// What the registers of a function are for, besides its values.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    pub target: &'a Target,
    pub limits: &'a Limits,
    pub inputs: &'a Inputs,
    pub has_stack: bool,
}

impl Environment<'_> {
    /// A bit for each SGPR that is not to be allocated.
    fn reserved_sgprs(&self, code: &Code) -> u128 {
        let reserved = [
            (PRIVATE_BUFFER, self.inputs.has_private_buffer),
            (STACK_POINTER, self.has_stack),
            (FRAME_POINTER, self.has_stack),
            (
                offset_register(self.limits.sgprs),
                needs_offset_register(code.frame.size, self.inputs, self.target),
            ),
        ];
        reserved
            .into_iter()
            .filter(|row| row.1)
            .flat_map(|row| row.0.range())
            .fold(0, |bits, register| bits | 1 << register)
    }

    fn limit(&self, code: &Code, bank: Bank) -> u32 {
        match bank {
            Bank::Scalar => self.limits.sgprs,
            Bank::Vector => {
                let for_lanes = code.frame.lane_slots.div_ceil(self.target.wave_size());
                // Across calls they have to be preserved ones, which are every other eight.
                let kept_back =
                    if code.frame.has_calls && for_lanes > 0 { 2 * for_lanes + 8 } else { for_lanes };
                self.limits.vgprs.saturating_sub(
                    kept_back + u32::from(needs_staging(code, self.target)) + self.borrowed_agprs(code),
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

#[derive(Default)]
pub struct Allocator {
    webs: webs::Webs,
    colours: colour::Colours,
    spiller: spill::Spiller,
    /// The operand code of each unit's register.
    pub registers: Vec<u16>,
}

impl Allocator {
    /// Returns the bank whose registers cannot hold what one instruction needs, if there is one.
    pub fn run(
        &mut self,
        code: &mut Code,
        liveness: &mut Liveness,
        environment: Environment<'_>,
        outcome: Outcome,
    ) -> Result<(), Bank> {
        let mut rounds = [0; 3];
        // A reload under a widened `exec` would overwrite lanes that belong to other paths.
        let may_spill =
            |bank: Bank| bank == Bank::Scalar || !environment.inputs.needs.contains(Needs::WIDE_MODES);
        // The estimate counts copies that may yet coalesce, so it has to be well over the limit.
        for bank in [Bank::Scalar, Bank::Vector] {
            if outcome.peak[bank as usize] as u32 > environment.limit(code, bank) * 9 / 8 && may_spill(bank) {
                self.spiller.run(code, liveness, environment, bank, SLACK[0], &[]);
                liveness.compute(code);
                rounds[bank as usize] = 1;
            }
        }
        loop {
            self.webs.build(code, liveness, environment.target);
            let Err(bank) = self.colours.run(code, &self.webs, environment, outcome, &mut self.registers)
            else {
                return Ok(());
            };
            let round = &mut rounds[bank as usize];
            let slack = *SLACK.get(*round).filter(|_| may_spill(bank)).ok_or(bank)?;
            // Where the pressure was simply too high, the spiller knows better what to evict.
            let evicted = if *round > 0 { self.members(code, &self.colours.homeless) } else { Vec::new() };
            *round += 1;
            self.spiller.run(code, liveness, environment, bank, slack, &evicted);
            liveness.compute(code);
        }
    }

    /// The units of these webs.
    fn members(&self, code: &Code, webs: &[u32]) -> Vec<usize> {
        let mut is_wanted = vec![false; code.units.len()];
        for &first in webs {
            is_wanted[first as usize..][..usize::from(code.units[first as usize].len)].fill(true);
        }
        (0..code.units.len()).filter(|&unit| is_wanted[self.webs.representative(unit)]).collect()
    }
}
