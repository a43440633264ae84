//! Allocates each bank in turn: by colouring if that succeeds, and otherwise by spilling.

use wavesmith_mir::liveness::Liveness;
use wavesmith_mir::{Bank, Code, refill};

use crate::colour::Colours;
use crate::environment::{Environment, Estimate};
use crate::register::UNSET;
use crate::spill::{self, Analyses, Spiller};
use crate::webs::Webs;

/// VGPRs come last, because SGPRs spill into them and they spill into the AGPRs that are left.
const BANKS: [Bank; 3] = [Bank::Scalar, Bank::Accumulator, Bank::Vector];

/// Why there is no allocation.
pub enum Failure {
    /// The bank's registers cannot hold what one instruction needs.
    TooFew(Bank),
    /// The VGPRs of an [`Estimate`] with slack do not suffice. The code is unchanged.
    OverBudget,
    /// A check has found a fault of ours.
    Wrong(String),
}

#[derive(Default)]
pub struct Allocator {
    webs: Webs,
    colours: Colours,
    spiller: Spiller,
    /// The operand codes of the registers that the spiller has used.
    claimed: Vec<u16>,
    /// The operand code of each unit's register, followed by `claimed`.
    pub registers: Vec<u16>,
}

impl Allocator {
    pub fn run(
        &mut self,
        code: &mut Code,
        liveness: &mut Liveness,
        environment: Environment<'_>,
        mut estimate: Estimate,
        verifies: bool,
    ) -> Result<(), Failure> {
        refill(&mut self.registers, code.units.len(), UNSET);
        self.claimed.clear();
        code.frame.lane_capacity = environment.lane_capacity();
        self.webs.build(code, liveness, environment.target);
        self.webs.coalesce_copies(code, environment.target);
        self.colours.collect(code, &self.webs);

        // Spill code shifts positions, but the same webs of the other banks still overlap. So the webs stay valid.
        let mut has_spilled = false;
        for bank in BANKS {
            estimate.has_slack &= !has_spilled;
            if !self.colours.has_webs(bank) || self.colour(code, environment, bank, estimate) {
                continue;
            }
            if bank == Bank::Vector && estimate.has_slack {
                return Err(Failure::OverBudget);
            }
            if !has_spilled {
                self.webs.rename(code);
                liveness.compute(code);
                has_spilled = true;
            }
            self.spill(code, liveness, environment, bank, verifies)?;
        }

        if has_spilled {
            code.fill_locations();
        } else {
            // The code still names the units that were coalesced into others.
            for unit in self.webs.merged_units() {
                self.registers[unit] = self.registers[self.webs.representative(unit)];
            }
        }
        self.registers.extend_from_slice(&self.claimed);
        if verifies {
            crate::check::check(code, &self.registers, environment.target).map_err(Failure::Wrong)?;
        }
        Ok(())
    }

    /// Returns whether every web of the bank has got registers.
    fn colour(&mut self, code: &Code, environment: Environment<'_>, bank: Bank, estimate: Estimate) -> bool {
        let peak = match bank {
            Bank::Scalar => estimate.peak_sgprs,
            Bank::Vector => estimate.peak_vgprs,
            Bank::Accumulator => 0,
        };
        // The estimate counts copies that may yet coalesce, so it has to be well over the limit.
        let is_hopeless = peak > environment.limit(code, bank) * 5 / 4;
        !is_hopeless && self.colours.run(code, &self.webs, environment, bank, estimate, &mut self.registers)
    }

    fn spill(
        &mut self,
        code: &mut Code,
        liveness: &Liveness,
        environment: Environment<'_>,
        bank: Bank,
        verifies: bool,
    ) -> Result<(), Failure> {
        let Self { webs, colours, spiller, claimed, registers } = self;
        spiller.originals = verifies.then(Vec::new);
        let analyses = Analyses { liveness, webs, colours, registers };
        spiller.run(code, analyses, environment, bank, claimed).ok_or(Failure::TooFew(bank))?;
        match &spiller.originals {
            Some(originals) => spill::check(code, originals, bank).map_err(Failure::Wrong),
            None => Ok(()),
        }
    }
}
