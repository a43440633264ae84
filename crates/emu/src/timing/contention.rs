//! What the lanes of one access lose by getting in each other's way: in the banks of LDS, and at the address of
//! an atomic.
//!
//! LDS serves a wave in *phases*, each with as many lanes as its banks are wide. Lanes of a phase that want
//! different words of one bank take turns. The manuals give the banks; which lanes form a phase follows published
//! measurements of gfx942 and gfx950.

use wavesmith_isa::{Feature, Target};

use super::cost::sharers;
use crate::check::Touch;
use crate::lanes::{MAX_LANES, lanes_of};

const BANK_BYTES: usize = 4;
const USUAL_BANKS: usize = 32;
/// The L2 cache updates an address once a cycle, for the whole chip. A small chip has this many SIMDs that
/// queue there.
const CYCLES_PER_REPEATED_ATOMIC: u32 = 64;

/// The lanes in the order in which LDS serves them.
type LaneOrder = [u8; MAX_LANES];

/// The order in which bit `n` of the position flips the bits `flips[n]` of the lane.
const fn lane_order(flips: [u8; 6]) -> LaneOrder {
    let mut order = [0; MAX_LANES];
    let mut position = 1;
    while position < MAX_LANES {
        order[position] = order[position & (position - 1)] ^ flips[position.trailing_zeros() as usize];
        position += 1;
    }
    order
}

const IN_TURN: LaneOrder = lane_order([1, 2, 4, 8, 16, 32]);
/// A read of 16 bytes a lane starts with lanes 0 to 3 and 20 to 23.
const WIDE_READ_OF_32_BANKS: LaneOrder = lane_order([1, 2, 20, 4, 8, 32]);
/// With twice the banks, lanes 12 to 15 and 24 to 27 join them.
const WIDE_READ_OF_64_BANKS: LaneOrder = lane_order([1, 2, 12, 20, 4, 32]);

/// Adds up the cycles that the running instruction loses.
#[derive(Default)]
pub(crate) struct Contention {
    reads_64_banks: bool,
    sharers: u32,
    cycles: u32,
}

impl Contention {
    pub fn new(target: &Target) -> Self {
        Self { reads_64_banks: target.has(Feature::LdsBanks64), sharers: sharers(target), cycles: 0 }
    }

    /// The cycles since the last call.
    #[inline]
    pub fn take(&mut self) -> u32 {
        std::mem::take(&mut self.cycles)
    }

    /// Notes an access to LDS in which each of `lanes` moves `size` bytes.
    pub fn note_lds(&mut self, touch: Touch, addresses: &[u64; MAX_LANES], lanes: u64, size: usize) {
        let is_read = matches!(touch, Touch::Read);
        let banks = if is_read && self.reads_64_banks { 2 * USUAL_BANKS } else { USUAL_BANKS };
        let lane_bytes = size.next_power_of_two().max(BANK_BYTES);
        let order = match (is_read, lane_bytes, banks) {
            (true, 16, USUAL_BANKS) => &WIDE_READ_OF_32_BANKS,
            (true, 16, _) => &WIDE_READ_OF_64_BANKS,
            _ => &IN_TURN,
        };
        let shares_words = !matches!(touch, Touch::Atomic);
        let phase_len = banks * BANK_BYTES / lane_bytes;
        let wave = if lanes >> 32 == 0 { &order[..32] } else { &order[..] };
        for phase in wave.chunks(phase_len) {
            let active = phase.iter().filter(|&&lane| lanes >> lane & 1 != 0);
            let words =
                active.map(|&lane| addresses[usize::from(lane)] as u32 >> lane_bytes.trailing_zeros());
            self.cycles += extra_turns(words, phase_len, shares_words) * self.sharers;
        }
    }

    /// Notes an atomic on global memory. Lanes with the same address take turns.
    pub fn note_global_atomic(&mut self, addresses: &[u64; MAX_LANES], lanes: u64) {
        let mut sorted: Vec<u64> = lanes_of(lanes).map(|lane| addresses[lane]).collect();
        sorted.sort_unstable();
        let repeats = sorted.chunk_by(|a, b| a == b).map(|same| same.len() - 1).max().unwrap_or(0);
        self.cycles += repeats as u32 * CYCLES_PER_REPEATED_ATOMIC;
    }
}

/// The turns after the first that one phase takes. A word here is as wide as a lane's data, and so is a bank.
#[inline]
fn extra_turns(words: impl Iterator<Item = u32> + Clone, banks: usize, shares_words: bool) -> u32 {
    let bank_of = |word: u32| word as usize & (banks - 1);
    let mut taken = 0u64;
    let mut repeated = 0;
    for word in words.clone() {
        repeated |= taken & 1 << bank_of(word);
        taken |= 1 << bank_of(word);
    }
    if repeated == 0 {
        return 0;
    }
    // Each bank has a list of the words that it serves, linked through `served`.
    let mut latest = [None; MAX_LANES];
    let mut served: [(u32, Option<u8>); MAX_LANES] = [(0, None); MAX_LANES];
    let mut most = 0;
    'lanes: for (index, word) in (0..).zip(words) {
        let mut earlier = 0;
        let mut link = latest[bank_of(word)];
        while let Some((other, next)) = link.map(|index: u8| served[usize::from(index)]) {
            if shares_words && other == word {
                continue 'lanes;
            }
            earlier += 1;
            link = next;
        }
        served[usize::from(index)] = (word, latest[bank_of(word)].replace(index));
        most = most.max(earlier);
    }
    most
}
