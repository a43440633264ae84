//! Checks spill code without any of the spiller's own data.
//!
//! It runs the rewritten code symbolically. Each register and slot holds the unit whose current value it
//! has on every path, and each of the original instructions must find its operands where it now looks.

use std::collections::BTreeMap;

use super::survey::{SOURCES, operands};
use crate::register::number;
use wavesmith_mir::abi::is_preserved;
use wavesmith_mir::{Bank, Code, Inst, Kind, Marks, Opd, Payload, Unit};

/// Registers by their operand code, and after them the dwords of the frame or the lanes.
type Contents = BTreeMap<usize, usize>;
const SLOTS: usize = 2048;

#[derive(Clone)]
struct State {
    contents: Contents,
    /// For each unit, whether any path to here writes it.
    is_written: Vec<bool>,
}

impl State {
    /// Returns whether anything changed. A path that has not written a unit does not say where it is: the wave
    /// skips a block only with no lanes that would read what the block makes.
    fn meet(&mut self, other: &Self) -> bool {
        let before = self.contents.len();
        self.contents
            .retain(|place, unit| other.contents.get(place) == Some(unit) || !other.is_written[*unit]);
        let mut changed = self.contents.len() != before;
        for (&place, &unit) in other.contents.iter().filter(|entry| !self.is_written[*entry.1]) {
            self.contents.entry(place).or_insert(unit);
        }
        for (own, &theirs) in self.is_written.iter_mut().zip(&other.is_written) {
            changed |= theirs && !*own;
            *own |= theirs;
        }
        changed
    }
}

fn follow_transfer(contents: &mut Contents, inst: &Inst) {
    let slot = match inst.payload {
        Payload::LaneSlot(slot) => SLOTS + slot as usize,
        Payload::FrameOffset(offset) => SLOTS + offset as usize / 4,
        _ => SLOTS,
    };
    let (to, from, len) = match inst.kind {
        Kind::Spill | Kind::SpillLanes => (slot, inst.src[0].first(), inst.src[0].len()),
        Kind::Reload | Kind::ReloadLanes => (inst.dst[0].first(), slot, inst.dst[0].len()),
        _ => (inst.dst[0].first(), inst.src[0].first(), inst.dst[0].len()),
    };
    let moved: Vec<_> = (from..from + len as usize).map(|place| contents.get(&place).copied()).collect();
    for (place, unit) in (to..).zip(moved) {
        contents.remove(&place);
        contents.extend(unit.map(|unit| (place, unit)));
    }
}

fn follow_original(
    State { contents, is_written }: &mut State,
    old: &Inst,
    new: &Inst,
    units: &[Unit],
    bank: Bank,
) -> Option<usize> {
    let places = |wanted: &dyn Fn(usize) -> bool| -> Vec<(usize, usize)> {
        let pairs = operands(old).into_iter().zip(operands(new)).enumerate();
        let is_own = |opd: Opd| opd.is_virtual() && units[opd.first()].bank == bank;
        pairs
            .filter(|&(slot, (old, _))| is_own(old) && wanted(slot))
            .flat_map(|(_, (old, new))| new.range().zip(old.range()))
            .collect()
    };
    let tied = Some(old.tied_slot()).filter(|&slot| slot != 0);
    let is_late = |slot: usize| (old.has(Marks::EARLY) || tied.is_some()) && Some(slot) != tied;
    let missing = |contents: &Contents, late: bool| {
        // A call's arguments are named again after it, only to keep them alive until it.
        let is_kept = |unit: usize| old.kind == Kind::Use && units[unit].fixed != Unit::FREE;
        let mut read = places(&|slot| slot < SOURCES && is_late(slot) == late).into_iter();
        read.find(|&(place, unit)| contents.get(&place) != Some(&unit) && !is_kept(unit)).map(|pair| pair.1)
    };
    let early = missing(contents, false);
    if old.kind == Kind::Call {
        contents.retain(|&place, _| {
            place >= SLOTS || is_preserved(Bank::of_code(place as u16), number(place as u16))
        });
    }
    let written = places(&|slot| slot >= SOURCES);
    if !written.is_empty() {
        contents.retain(|_, held| written.iter().all(|(_, unit)| unit != held));
    }
    written.iter().for_each(|&(_, unit)| is_written[unit] = true);
    contents.extend(written);
    early.or_else(|| missing(contents, true))
}

/// `originals` has what the instruction at each position was; the bank's other moves are spill code.
pub fn check(code: &Code, originals: &[(usize, Inst)], bank: Bank) -> Result<(), String> {
    let mut entries: Vec<Option<State>> = vec![None; code.blocks.len()];
    entries[0] = Some(State { contents: Contents::new(), is_written: vec![false; code.units.len()] });
    let is_transfer = |inst: &Inst| match inst.kind {
        Kind::SpillLanes | Kind::ReloadLanes => bank == Bank::Scalar,
        Kind::Spill | Kind::Reload => {
            code.bank(if inst.dst[0].is_some() { inst.dst[0] } else { inst.src[0] }) == bank
        }
        Kind::Copy => {
            let is_near =
                |opd: Opd| !opd.is_virtual() && (code.bank(opd) == Bank::Scalar) == (bank == Bank::Scalar);
            is_near(inst.dst[0]) && is_near(inst.src[0])
        }
        _ => false,
    };
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (index, block) in code.blocks.iter().enumerate() {
            let Some(mut state) = entries[index].clone() else { continue };
            for position in block.range() {
                let inst = &code.insts[position];
                if let Ok(found) = originals.binary_search_by_key(&position, |entry| entry.0) {
                    if let Some(unit) =
                        follow_original(&mut state, &originals[found].1, inst, &code.units, bank)
                    {
                        let offset = position - block.start as usize;
                        return Err(format!(
                            "block m{index} at {offset} does not find %{unit} after spilling"
                        ));
                    }
                } else if is_transfer(inst) {
                    follow_transfer(&mut state.contents, inst);
                }
            }
            let edges = if bank == Bank::Scalar { block.linear } else { block.logical };
            for next in edges.into_iter().map(|next| next as usize).filter(|&next| next < code.blocks.len()) {
                changed |= entries[next].get_or_insert_with(|| state.clone()).meet(&state) && next <= index;
            }
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_path_that_has_written_a_unit_can_lose_it() {
        let state = |contents: &[(usize, usize)], is_written: [bool; 2]| State {
            contents: contents.iter().copied().collect(),
            is_written: is_written.into(),
        };
        let paths = [state(&[(4, 0), (5, 1)], [true, true]), state(&[], [false, true])];
        for [first, second] in [[0, 1], [1, 0]] {
            let mut joined = paths[first].clone();
            joined.meet(&paths[second]);
            assert_eq!(joined.contents, Contents::from([(4, 0)]));
        }
    }
}
