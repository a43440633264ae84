//! Seeded junk for state that hardware leaves undefined, and for the order of waves.

/// A stream of well-mixed words. It hashes a counter, so that filling a register vectorises.
#[derive(Clone)]
pub(crate) struct Junk(u32);

fn mix(mut word: u32) -> u32 {
    word = (word ^ word >> 16).wrapping_mul(0x7feb_352d);
    word = (word ^ word >> 15).wrapping_mul(0x846c_a68b);
    word ^ word >> 16
}

impl Junk {
    /// Streams of one seed differ, and each is the same on any thread.
    pub fn new(seed: u64, stream: u64) -> Self {
        let parts = [seed as u32, (seed >> 32) as u32, stream as u32, (stream >> 32) as u32];
        Self(parts.into_iter().fold(1, |state, part| mix(state ^ part).wrapping_add(0x9e37_79b9)))
    }

    pub fn word(&mut self) -> u32 {
        self.0 = self.0.wrapping_add(1);
        mix(self.0)
    }

    pub fn fill(&mut self, words: &mut [u32]) {
        crate::simd::widest(
            #[inline(always)]
            || words.iter_mut().for_each(|word| *word = self.word()),
        );
    }
}
