//! gfx1250's transposing loads, which move elements between the lanes of each half of the wave.

use wavesmith_isa::Op;
use wavesmith_isa::op::*;

use crate::lanes::{Lanes, MAX_LANES, ROW};

/// Which lane's data becomes each element of a lane's result.
#[derive(Clone, Copy)]
pub(super) struct Transposition {
    bits: usize,
    /// The elements that a lane loads, and that it gets.
    count: usize,
    /// For the result's first element, its second and so on, the lane in the same half of the wave that has loaded it.
    /// With eight elements, lanes 8 to 15 go on in this list where lanes 0 to 7 have stopped.
    sources: [u8; 16],
}

const IN_TURN: [u8; 16] = [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15];
const BY_FOURS: [u8; 16] = [0, 1, 2, 3, 8, 9, 10, 11, 4, 5, 6, 7, 12, 13, 14, 15];

impl Transposition {
    /// Also gives a plain load of the same size. The layouts are those of the CDNA 5 manual, section 10.9.2.
    pub fn of(op: Op) -> Option<(Self, Op)> {
        let (bits, count, sources, plain) = match op {
            DS_LOAD_TR16_B128 | GLOBAL_LOAD_TR_B128 => (16, 8, IN_TURN, GLOBAL_LOAD_B128),
            DS_LOAD_TR8_B64 | GLOBAL_LOAD_TR_B64 => (8, 8, BY_FOURS, GLOBAL_LOAD_B64),
            DS_LOAD_TR6_B96 | GLOBAL_LOAD_TR6_B96 => (6, 16, BY_FOURS, GLOBAL_LOAD_B96),
            DS_LOAD_TR4_B64 | GLOBAL_LOAD_TR4_B64 => (4, 16, IN_TURN, GLOBAL_LOAD_B64),
            _ => return None,
        };
        Some((Self { bits, count, sources }, plain))
    }

    pub fn apply(&self, data: &mut [Lanes; 4]) {
        let loaded: [u128; ROW] =
            std::array::from_fn(|lane| data.iter().rfold(0, |all, row| all << 32 | u128::from(row[lane])));
        *data = [[0; MAX_LANES]; 4];
        for lane in 0..ROW {
            let column = lane % self.count;
            let sources = &self.sources[lane % 16 - column..][..self.count];
            let result = sources.iter().rfold(0, |result, &source| {
                let element = loaded[(lane & 16) + usize::from(source)] >> (column * self.bits);
                result << self.bits | element & ((1 << self.bits) - 1)
            });
            for (word, row) in data.iter_mut().enumerate() {
                row[lane] = (result >> (32 * word)) as u32;
            }
        }
    }
}
