//! Cuts a bank's wide copies into parts, so that two wide tuples need not be in registers together.
//!
//! The colourer still sees each as one instruction, which reads all of its source before it writes. So only
//! the bank that spills is cut, and its homes are checked afterwards.

use crate::register::UNSET;
use wavesmith_mir::{Bank, Code, Inst, Kind, Marks, Opd, Unit};

const WIDEST: u32 = 4;

#[derive(Default)]
pub struct WideCopies {
    /// The destinations and sources of those that stay within the bank.
    within: Vec<[Opd; 2]>,
}

impl WideCopies {
    pub fn cut(&mut self, code: &mut Code, bank: Bank) {
        self.within.clear();
        let is_wide = |inst: &Inst| inst.kind == Kind::Copy && inst.dst[0].len() > WIDEST;
        if !code.insts.iter().any(is_wide) {
            return;
        }
        code.stream(|code, _, insts, out| {
            let is_own = |opd: &Opd| opd.is_virtual() && code.units[opd.first()].bank == bank;
            let is_free = |opd: &Opd| is_own(opd) && code.units[opd.first()].fixed == Unit::FREE;
            for inst in insts {
                let is_in_a_run =
                    inst.has(Marks::GLUED) || out.last().is_some_and(|last| last.has(Marks::GLUED));
                let ends @ [dst, src] = [inst.dst[0], inst.src[0]];
                if !is_wide(inst) || is_in_a_run || dst.overlaps(src) || !ends.iter().any(is_free) {
                    out.push(*inst);
                    continue;
                }
                self.within.extend(ends.iter().all(is_own).then_some(ends));
                for first in (0..dst.len()).step_by(WIDEST as usize) {
                    let [dst, src] = ends.map(|opd| opd.part(first, (dst.len() - first).min(WIDEST)));
                    out.push(Inst { marks: inst.marks, ..Inst::copy(dst, src) });
                }
            }
        });
    }

    /// Takes away a home where an early part would overwrite the source of a later one.
    pub fn keep_apart(&self, units: &[Unit], registers: &mut [u16]) {
        for &[dst, src] in &self.within {
            let [to, from] = [dst, src].map(|opd| registers[opd.first()]);
            if to != UNSET && from < to && u32::from(to - from) < dst.len() {
                let loser = if units[dst.first()].fixed == Unit::FREE { dst } else { src };
                let first = super::survey::first_of(units, loser.first());
                registers[first..][..usize::from(units[first].len)].fill(UNSET);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use wavesmith_mir::{Block, NO_BLOCK};

    #[test]
    fn only_the_bank_that_spills_is_cut() {
        let mut code = Code::default();
        let none = [NO_BLOCK; 2];
        let [dst, src] = [(); 2].map(|()| code.tuple(Bank::Vector, 8));
        code.insts.push(Inst::copy(dst, src));
        code.blocks.push(Block { start: 0, end: 1, linear: none, logical: none, loop_depth: 0 });
        for (bank, parts) in [(Bank::Scalar, 1), (Bank::Vector, 2)] {
            WideCopies::default().cut(&mut code, bank);
            assert_eq!(code.insts.len(), parts);
        }
    }

    #[test]
    fn no_part_overwrites_the_source_of_a_later_one() {
        let mut code = Code::default();
        let [dst, src] = [(); 2].map(|()| code.tuple(Bank::Vector, 8));
        let copies = WideCopies { within: vec![[dst, src]] };
        for (shift, keeps_home) in [(-4, true), (0, true), (1, false), (4, false), (7, false), (8, true)] {
            let mut registers = vec![UNSET; code.units.len()];
            for (opd, first) in [(src, 300), (dst, 300u16.wrapping_add_signed(shift))] {
                opd.range().zip(first..).for_each(|(unit, register)| registers[unit] = register);
            }
            copies.keep_apart(&code.units, &mut registers);
            assert_eq!(
                (registers[dst.first()] != UNSET, registers[src.first()]),
                (keeps_home, 300),
                "{shift}"
            );
        }
    }
}
