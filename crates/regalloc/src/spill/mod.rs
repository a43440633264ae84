//! Allocates a bank whose values do not all fit, in one attempt that cannot run out of registers unless a
//! single instruction does.
//!
//! Assumes that each web has been renamed to one tuple, so that an accumulator is one value with one
//! slot. A web that crosses blocks has a *home*, where it is whenever a block starts or ends: registers
//! of its own, or a slot outside the bank. `homes` chooses between the two, `colour` places
//! the first kind, and `walk` gives everything else registers as each block needs them. So no edge needs
//! code, and every store runs with the lanes that wrote its value.
//!
//! Afterwards the bank's operands are physical registers.

mod check;
mod copies;
mod homes;
mod registers;
mod slot;
mod slots;
mod survey;
mod walk;

use wavesmith_mir::liveness::Liveness;
use wavesmith_mir::{Bank, Code};

pub use self::check::check;
use crate::colour::{Colours, Home};
use crate::environment::Environment;
use crate::register::{UNSET, number};
use crate::webs::Webs;

#[derive(Default)]
pub struct Spiller {
    copies: copies::WideCopies,
    survey: survey::Survey,
    homes: homes::Homes,
    slots: slots::Slots,
    state: walk::State,
    /// If kept, what each instruction that was rewritten had been, with its new position.
    pub originals: Option<Vec<(usize, wavesmith_mir::Inst)>>,
}

/// What has been worked out about the code, and the registers given so far.
pub struct Analyses<'a> {
    pub liveness: &'a Liveness,
    pub webs: &'a Webs,
    pub colours: &'a mut Colours,
    pub registers: &'a mut [u16],
}

impl Spiller {
    /// Adds the registers that it uses to `claimed`. Returns nothing if an instruction's operands do not fit.
    pub fn run(
        &mut self,
        code: &mut Code,
        Analyses { liveness, webs, colours, registers }: Analyses<'_>,
        environment: Environment<'_>,
        bank: Bank,
        claimed: &mut Vec<u16>,
    ) -> Option<()> {
        self.copies.cut(code, bank);
        let taken_agprs = (registers.iter().chain(&*claimed))
            .filter(|&&register| Bank::of_code(register) == Bank::Accumulator)
            .map(|&register| number(register) as u32 + 1)
            .max();
        self.slots.reset(code, environment, bank, taken_agprs.unwrap_or(0));
        let usable = environment.usable(code, bank);
        self.survey.run(code, liveness, bank, self.slots.has_agprs());
        self.homes.choose(code, liveness, &mut self.survey, bank, usable);
        let limit = environment.limit(code, bank);
        let for_homes = limit - homes::working_room(limit);
        let home = |first: usize| self.survey.webs[first].home;
        colours.give_homes(code, webs, environment, (bank, for_homes), home, registers);
        self.copies.keep_apart(&code.units, registers);
        for &first in &self.survey.firsts {
            let web = &mut self.survey.webs[first as usize];
            if registers[first as usize] == UNSET {
                if web.home == Home::Required {
                    return None;
                }
                web.home = Home::Outside;
            }
        }
        self.slots.reserve_agprs(code, &mut self.survey);
        let Self { survey, slots, state, originals, .. } = self;
        state.reset(&code.units, survey, registers, usable);
        let mut fits = true;
        code.stream(|code, block, insts, out| {
            let frame = &mut code.frame;
            let units = &code.units[..];
            let span = code.blocks[block];
            let target = environment.target;
            let mut walk = walk::Walk {
                state,
                survey,
                slots,
                frame,
                units,
                homes: registers,
                bank,
                target,
                span,
                out,
                originals,
            };
            fits = fits && walk.block(insts, liveness, block).is_some();
        });
        claimed.extend(self.state.file.used().map(|register| bank.first_code() + register as u16));
        claimed.extend(self.slots.used_agprs());
        fits.then_some(())
    }
}
