//! What the walk through a block knows.

use std::collections::VecDeque;

use wavesmith_isa::Target;
use wavesmith_mir::{Bank, Block, Frame, Inst, Opd, Unit, refill};

use crate::colour::Home;
use crate::register::{Set, number};
use crate::spill::registers::File;
use crate::spill::slots::Slots;
use crate::spill::survey::{NONE, Survey, Web, first_of};

/// In place of a register: the unit is in none.
pub const NOWHERE: u16 = u16::MAX;

/// Where one unit is.
#[derive(Clone, Copy)]
pub struct Column {
    pub register: u16,
    /// The register that is its own, or `NOWHERE`.
    pub home: u16,
    /// Whether its slot lacks the value that its register has.
    pub is_dirty: bool,
    /// The position at which the value is read next, if it is.
    pub next_use: u32,
}

/// A register, or the first of several, and what it would cost to take.
#[derive(Clone, Copy)]
pub struct Offer {
    pub cost: f32,
    pub register: usize,
}

#[derive(Clone, Copy, Default)]
pub struct Lookahead {
    pub position: u32,
    /// How far it is from the current instruction, in issue slots.
    pub distance: u32,
}

#[derive(Clone, Copy)]
pub struct Prefetched {
    pub used_at: u32,
    pub len: u32,
}

#[derive(Default)]
pub struct State {
    pub file: File,
    pub columns: Vec<Column>,
    /// For each unit that each instruction names, from the last on, where it is read next.
    pub next_uses: Vec<u32>,
    /// The units that have been evicted from their homes.
    pub displaced: Vec<u32>,
    /// Registers that were cheap to take, the cheapest last.
    pub shortlist: Vec<Offer>,
    pub position: u32,
    /// The next instruction whose operands are to be loaded early.
    pub ahead: Lookahead,
    /// The operands that have been loaded early.
    pub prefetched: VecDeque<Prefetched>,
}

impl State {
    /// `homes` has the operand code of each unit's home register.
    pub fn reset(&mut self, units: &[Unit], survey: &Survey, homes: &[u16], usable: Set) {
        refill(
            &mut self.columns,
            units.len(),
            Column { register: NOWHERE, home: NOWHERE, is_dirty: false, next_use: NONE },
        );
        for first in survey.firsts.iter().map(|&first| first as usize) {
            if survey.webs[first].home != Home::Outside {
                let web = first..first + usize::from(units[first].len);
                for (column, &home) in self.columns[web.clone()].iter_mut().zip(&homes[web]) {
                    column.home = number(home) as u16;
                }
            }
        }
        self.file = File::new(usable);
        self.next_uses.clear();
        self.displaced.clear();
    }
}

pub struct Walk<'a> {
    pub state: &'a mut State,
    pub survey: &'a mut Survey,
    pub slots: &'a mut Slots,
    pub frame: &'a mut Frame,
    pub units: &'a [Unit],
    /// The operand code of each unit's home register.
    pub homes: &'a [u16],
    pub bank: Bank,
    pub target: &'a Target,
    pub span: Block,
    pub out: &'a mut Vec<Inst>,
    pub originals: &'a mut Option<Vec<(usize, Inst)>>,
}

impl Walk<'_> {
    /// Whether the operand is a unit of the bank that spills.
    #[inline]
    pub(super) fn is_own(&self, opd: Opd) -> bool {
        opd.is_virtual() && self.units[opd.first()].bank == self.bank
    }

    #[inline]
    pub(super) fn web(&self, unit: usize) -> &Web {
        &self.survey.webs[first_of(self.units, unit)]
    }

    /// The register that is the unit's own, if it has one.
    #[inline]
    pub(super) fn home(&self, unit: usize) -> Option<usize> {
        let home = self.state.columns[unit].home;
        (home != NOWHERE).then_some(usize::from(home))
    }

    pub(super) fn physical(&self, register: usize, len: usize) -> Opd {
        Opd::physical(self.bank.first_code() + register as u16, len as u32)
    }

    pub(super) fn emit(&mut self, new: Inst, old: &Inst) {
        if let Some(originals) = self.originals {
            originals.push((self.out.len(), *old));
        }
        self.out.push(new);
    }
}
