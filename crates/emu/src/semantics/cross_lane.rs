//! Moves between lanes and between registers: DPP, permutes, lane reads and writes, and swaps.

use wavesmith_isa::op::*;

use super::action::{Action, action, effect, nothing};
use super::binder::Binder;
use super::operand::scalar_slot;
use crate::catalog::Check;
use crate::fault::Trap;
use crate::lanes::{Lanes, MAX_LANES, lanes_of};
use crate::wave::Wave;

/// The lanes of a DPP row.
const ROW_LANES: usize = 16;

/// Where each lane fetches from, and what happens if there is nothing there.
pub(super) struct Shuffle {
    from: [Option<u8>; MAX_LANES],
    /// The lanes that may be written.
    enabled: u64,
    /// A lane with no source gets zero, and is otherwise left unwritten.
    zero_fills: bool,
    fetches_inactive: bool,
}

impl Shuffle {
    /// Inactive sources read as zero.
    pub fn new(from: impl Fn(usize) -> Option<usize>) -> Self {
        let from = std::array::from_fn(|lane| from(lane).map(|source| source as u8));
        Self { from, enabled: u64::MAX, zero_fills: true, fetches_inactive: false }
    }

    pub fn fetching_inactive(self, fetches_inactive: bool) -> Self {
        Self { fetches_inactive, ..self }
    }

    pub fn dpp8(binder: &Binder) -> Self {
        let dpp = binder.inst.dpp;
        Self::new(|lane| Some(lane & !7 | (dpp.ctrl >> (lane % 8 * 3)) as usize & 7))
            .fetching_inactive(dpp.fetch_inactive)
    }

    pub fn dpp16(binder: &Binder) -> Option<Self> {
        let dpp = binder.inst.dpp;
        let control = dpp.ctrl as usize;
        let count = dpp.ctrl as usize % ROW_LANES;
        // The outer `None` is a reserved control.
        let source = |lane: usize| {
            let row = lane & !15;
            let column = lane % ROW_LANES;
            Some(match control {
                0..=0xff => Some(lane & !3 | control >> (lane % 4 * 2) & 3), // quad_perm
                0x101..=0x10f => (column + count < ROW_LANES).then_some(lane + count), // row_shl
                0x111..=0x11f => column.checked_sub(count).map(|column| row + column), // row_shr
                0x121..0x130 => Some(row + (column + ROW_LANES - count) % ROW_LANES), // row_ror
                0x130 => (lane + 1 < MAX_LANES).then_some(lane + 1),         // wave_shl
                0x134 => Some((lane + 1) % MAX_LANES),                       // wave_rol
                0x138 => lane.checked_sub(1),                                // wave_shr
                0x13c => Some((lane + MAX_LANES - 1) % MAX_LANES),           // wave_ror
                0x140 => Some(lane ^ 15),                                    // row_mirror
                0x141 => Some(lane ^ 7),                                     // row_half_mirror
                0x142 => row.checked_sub(1),                                 // row_bcast:15
                0x143 => (lane >= 32).then_some(31),                         // row_bcast:31
                0x150..0x160 => Some(row + count),                           // row_share
                0x160..0x170 => Some(lane ^ count),                          // row_xmask
                _ => return None,
            })
        };
        source(0)?;
        let is_enabled =
            |lane: &usize| (dpp.row_mask >> (lane / ROW_LANES)) & (dpp.bank_mask >> (lane / 4 % 4)) & 1 != 0;
        Some(Self {
            enabled: (0..MAX_LANES).filter(is_enabled).map(|lane| 1 << lane).sum(),
            zero_fills: dpp.bound_ctrl,
            ..Self::new(|lane| source(lane).flatten()).fetching_inactive(dpp.fetch_inactive)
        })
    }

    /// Fetches `register` into `values`, and returns the lanes to write.
    pub fn gather(&self, wave: &Wave, register: usize, values: &mut Lanes) -> u64 {
        let readable = if self.fetches_inactive { wave.all_lanes() } else { wave.exec() };
        let register = wave.vector(register);
        let mut written = wave.exec() & self.enabled;
        for lane in lanes_of(written) {
            match self.from[lane].filter(|&source| readable >> source & 1 != 0) {
                Some(source) => values[lane] = register[usize::from(source)],
                None if self.zero_fills => values[lane] = 0,
                None => written &= !(1 << lane),
            }
        }
        written
    }

    pub fn apply(&self, wave: &mut Wave, source: usize, destination: usize) {
        let mut values = [0; MAX_LANES];
        let written = self.gather(wave, source, &mut values);
        wave.write_vector(destination, &values, written);
    }
}

/// gfx1250's permutes, whose third source is the width of a group of lanes. `source` takes a lane, the second source
/// and that width. A lane that gets none keeps its own value.
fn permute_groups(
    binder: &Binder,
    source: impl Fn(usize, usize, usize) -> Option<usize> + Send + Sync + 'static,
) -> Option<Action> {
    let register = binder.vector(binder.inst.src[0])?;
    let destination = binder.vector(binder.inst.dst[0])?;
    let operands = [binder.bits(1)?, binder.bits(2)?];
    effect(move |wave| {
        let [argument, width] = operands.map(|operand| operand.uniform(wave) as u32 as usize);
        let width = width.clamp(1, wave.lanes);
        let from = |lane| source(lane, argument, width).filter(|&other| other < wave.lanes).or(Some(lane));
        Shuffle::new(from).fetching_inactive(true).apply(wave, register, destination);
    })
}

/// `source` works with places in a group.
fn within_groups(binder: &Binder, source: fn(usize, usize, usize) -> usize) -> Option<Action> {
    permute_groups(binder, move |lane, argument, width| {
        let place = source(lane % width, argument, width);
        (place < width).then(|| lane - lane % width + place)
    })
}

/// A lane can reach the groups before its own, but none after it.
fn exchange(binder: &Binder) -> Option<Action> {
    permute_groups(binder, |lane, mask, width| {
        Some(lane ^ mask).filter(|other| other / width <= lane / width)
    })
}

pub(super) fn bind(binder: &Binder) -> Option<Action> {
    let inst = binder.inst;
    let vectors = || binder.vector(inst.src[0]).zip(binder.vector(inst.dst[0]));
    match inst.op {
        V_NOP | V_PIPEFLUSH | V_CLREXCP => nothing(),
        V_ILLEGAL => action(|_, _| Err(Trap::new(Check::IllegalInstruction, "illegal instruction"))),
        V_READFIRSTLANE_B32 => {
            let source = binder.bits(0)?;
            let destination = scalar_slot(inst.dst[0])?;
            effect(move |wave| {
                wave.scalars[destination] = source.word(wave, 0, lanes_of(wave.exec()).next().unwrap_or(0));
            })
        }
        V_READLANE_B32 => {
            let source = binder.bits(0)?;
            let lane = binder.bits(1)?;
            let destination = scalar_slot(inst.dst[0])?;
            effect(move |wave| {
                wave.scalars[destination] = source.word(wave, 0, lane.uniform(wave) as usize % wave.lanes);
            })
        }
        V_WRITELANE_B32 => {
            let source = binder.bits(0)?;
            let lane = binder.bits(1)?;
            let destination = binder.vector(inst.dst[0])?;
            effect(move |wave| {
                let lane = lane.uniform(wave) as usize % wave.lanes;
                wave.vector_mut(destination)[lane] = source.uniform(wave) as u32;
            })
        }
        V_PERMLANE16_B32 | V_PERMLANEX16_B32 | V_PERMLANE16_VAR_B32 | V_PERMLANEX16_VAR_B32 => {
            let (source, destination) = vectors()?;
            let low = binder.bits(1)?;
            let high = binder.bits(2)?;
            let other_row =
                if matches!(inst.op, V_PERMLANEX16_B32 | V_PERMLANEX16_VAR_B32) { ROW_LANES } else { 0 };
            let by_lane = matches!(inst.op, V_PERMLANE16_VAR_B32 | V_PERMLANEX16_VAR_B32);
            let op_sel = inst.alu.op_sel;
            effect(move |wave| {
                let selects = low.uniform(wave) & 0xffff_ffff | high.uniform(wave) << 32;
                let column = |lane: usize| match by_lane {
                    true => low.word(wave, 0, lane % wave.lanes) as usize,
                    false => (selects >> (lane % ROW_LANES * 4)) as usize,
                };
                let shuffle = Shuffle::new(|lane| Some((lane & !15 ^ other_row) + column(lane) % ROW_LANES));
                Shuffle { zero_fills: op_sel & 2 != 0, ..shuffle.fetching_inactive(op_sel & 1 != 0) }.apply(
                    wave,
                    source,
                    destination,
                );
            })
        }
        V_PERMLANE_BCAST_B32 => within_groups(binder, |_, index, width| index % width),
        V_PERMLANE_UP_B32 => within_groups(binder, |own, distance, _| own.wrapping_sub(distance)),
        V_PERMLANE_DOWN_B32 => within_groups(binder, |own, distance, _| own + distance),
        V_PERMLANE_XOR_B32 => exchange(binder),
        V_PERMLANE64_B32 if binder.target().wave_size() == 32 => nothing(),
        V_PERMLANE64_B32 => {
            let (source, destination) = vectors()?;
            let shuffle = Shuffle::new(|lane| Some(lane ^ 32)).fetching_inactive(true);
            effect(move |wave| shuffle.apply(wave, source, destination))
        }
        V_PERMLANE16_SWAP_B32 | V_PERMLANE32_SWAP_B32 => {
            let (source, destination) = vectors()?;
            let (distance, upper) = match inst.op {
                V_PERMLANE16_SWAP_B32 => (16, 0xffff_0000_ffff_0000),
                _ => (32, 0xffff_ffff_0000_0000u64),
            };
            effect(move |wave| {
                let across = |values: Lanes| std::array::from_fn(|lane| values[lane ^ distance]);
                let first = across(wave.copy_of(destination));
                let second = across(wave.copy_of(source));
                wave.write_vector(destination, &second, wave.exec() & upper);
                wave.write_vector(source, &first, wave.exec() & !upper);
            })
        }
        V_SWAP_B32 | V_SWAPREL_B32 | V_SWAP_B16 => {
            let (source, destination) = vectors()?;
            let field = if inst.op == V_SWAP_B16 { 0xffff } else { u32::MAX };
            let [from, to] = [0, 3].map(|bit| 16 * (inst.alu.op_sel >> bit & 1));
            effect(move |wave| {
                for lane in lanes_of(wave.exec()) {
                    let flips =
                        (wave.vector(source)[lane] >> from ^ wave.vector(destination)[lane] >> to) & field;
                    wave.vector_mut(source)[lane] ^= flips << from;
                    wave.vector_mut(destination)[lane] ^= flips << to;
                }
            })
        }
        _ => None,
    }
}
