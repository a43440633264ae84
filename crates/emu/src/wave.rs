//! The architectural state of one wave.

use wavesmith_isa::{Feature, Generation, Operand};
use wavesmith_support::float::Round;

use crate::descriptor::Descriptor;
use crate::junk::Junk;
use crate::memory::{SCRATCH_BACKING, SCRATCH_FROM_HIDDEN_BASE, Store};

/// Lane loops always cover this many lanes; a wave64 register is two rows.
pub(crate) const ROW: usize = 32;
pub(crate) const MAX_LANES: usize = 64;
pub(crate) type Row = [u32; ROW];
pub(crate) type Lanes = [u32; MAX_LANES];

/// Scalar registers are indexed by operand code, and those of older generations follow `exec`.
pub(crate) const SCALAR_SLOTS: usize = 160;
pub(crate) const VCC: usize = Operand::VCC_LO as usize;
pub(crate) const M0: usize = Operand::M0 as usize;
pub(crate) const EXEC: usize = Operand::EXEC_LO as usize;
pub(crate) const FLAT_SCRATCH: usize = 128;
/// Takes the writes to `null`.
pub(crate) const SINK: usize = SCALAR_SLOTS - 16;

/// The MODE register.
#[derive(Clone, Copy, Default)]
pub(crate) struct Mode(pub u32);

impl Mode {
    pub const DX10_CLAMP: u32 = 1 << 8;
    pub const IEEE: u32 = 1 << 9;
    pub const FP16_OVERFLOW: u32 = 1 << 23;
    pub const GPR_INDEXING: u32 = 1 << 27;

    #[inline]
    pub fn has(self, bit: u32) -> bool {
        self.0 & bit != 0
    }

    /// `single` picks f32's controls; f16 and f64 share the others.
    pub fn round(self, single: bool) -> Round {
        Round::from_mode_bits(self.0 >> if single { 0 } else { 2 })
    }

    pub fn flushes_inputs(self, single: bool) -> bool {
        !self.has(1 << if single { 4 } else { 6 })
    }

    pub fn flushes_outputs(self, single: bool) -> bool {
        !self.has(1 << if single { 5 } else { 7 })
    }

    /// Rounds to nearest, keeps every denormal and lets f16 overflow.
    #[inline]
    pub fn is_plain(self) -> bool {
        self.0 & (0xff | Self::FP16_OVERFLOW) == 0xf0
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum State {
    Running,
    AtBarrier,
    Ended,
}

/// Rows that start on the host's cache lines, so that no vector load of the host's crosses one.
pub(crate) struct VectorFile {
    words: Vec<u32>,
    origin: usize,
}

impl VectorFile {
    pub fn junk(words: usize, junk: &mut Junk) -> Self {
        const LINE_WORDS: usize = 16;
        let mut padded = vec![0; words + LINE_WORDS];
        let origin = padded.as_ptr().align_offset(4 * LINE_WORDS).min(LINE_WORDS);
        junk.fill(&mut padded[origin..origin + words]);
        Self { words: padded, origin }
    }
}

pub(crate) struct Wave {
    /// The wave's number in its workgroup.
    pub index: usize,
    pub lanes: usize,
    /// The next instruction, as an address in the code object.
    pub pc: u64,
    pub state: State,
    pub scalars: [u32; SCALAR_SLOTS],
    pub scc: bool,
    pub mode: Mode,
    /// VGPRs and then AGPRs, each as one or two rows.
    pub vectors: VectorFile,
    /// Private memory, lane after lane.
    pub scratch: Store,
    /// The bytes of private memory that each lane has.
    pub scratch_size: usize,
    /// Where [`Self::scratch`] appears in global memory.
    pub scratch_base: u64,
    /// What `flat_scratch` must hold for a flat access to reach it.
    pub flat_scratch: u64,
    /// The wave waits for global wave sync, which knows it by this.
    pub sync_ticket: Option<u32>,
    /// The wave has asked for a fresh scalar cache, and so answers for what it loads through it.
    pub invalidated_scalar_cache: bool,
    /// The modelled time, for the instructions that read a clock.
    pub time: u64,
}

impl Wave {
    /// A wave with junk in every register but an architected `flat_scratch`.
    pub fn new(
        descriptor: &Descriptor,
        index: usize,
        pc: u64,
        private_bytes: usize,
        junk: &mut Junk,
    ) -> Self {
        let target = &descriptor.target;
        let lanes = descriptor.target.wave_size() as usize;
        // The offset carries into the high half of the address.
        let scratch_offset = ((index + 1) * (private_bytes * lanes).next_multiple_of(4096)) as u64;
        let scratch_base = SCRATCH_BACKING + scratch_offset;
        let is_before_gfx9 = target.generation() < Generation::Gfx9;
        let size_and_offset =
            (u64::from(SCRATCH_FROM_HIDDEN_BASE) + scratch_offset) >> 8 << 32 | private_bytes as u64;
        let mut wave = Self {
            index,
            lanes,
            pc,
            state: State::Running,
            scalars: [0; SCALAR_SLOTS],
            scc: junk.word() & 1 != 0,
            mode: descriptor.mode,
            vectors: VectorFile::junk((descriptor.vgprs + descriptor.agprs) * lanes, junk),
            scratch: Store::junk(private_bytes * lanes, junk),
            scratch_size: private_bytes,
            scratch_base,
            flat_scratch: if is_before_gfx9 { size_and_offset } else { scratch_base },
            sync_ticket: None,
            invalidated_scalar_cache: false,
            time: 0,
        };
        junk.fill(&mut wave.scalars);
        if is_before_gfx9 {
            // Junk would mostly pass for a limit that lets LDS be used.
            wave.scalars[M0] = 0;
        }
        if target.has(Feature::ArchitectedFlatScratch) {
            wave.set_scalar(FLAT_SCRATCH, true, scratch_base);
        }
        wave
    }

    #[inline]
    pub fn rows(&self) -> usize {
        self.lanes / ROW
    }

    #[inline]
    pub fn row(&self, register: usize, half: usize) -> &Row {
        let start = self.vectors.origin + register * self.lanes + half * ROW;
        &self.vectors.words[start..start + ROW].as_chunks().0[0]
    }

    #[inline]
    pub fn row_mut(&mut self, register: usize, half: usize) -> &mut Row {
        let start = self.vectors.origin + register * self.lanes + half * ROW;
        &mut self.vectors.words[start..start + ROW].as_chunks_mut().0[0]
    }

    #[inline]
    pub fn vector(&self, register: usize) -> &[u32] {
        &self.vectors.words[self.vectors.origin + register * self.lanes..][..self.lanes]
    }

    #[inline]
    pub fn vector_mut(&mut self, register: usize) -> &mut [u32] {
        &mut self.vectors.words[self.vectors.origin + register * self.lanes..][..self.lanes]
    }

    /// A copy of a register, padded with zeros in wave32.
    pub fn copy_of(&self, register: usize) -> Lanes {
        let mut copy = [0; MAX_LANES];
        copy[..self.lanes].copy_from_slice(self.vector(register));
        copy
    }

    /// Writes the lanes of `mask`.
    #[inline(always)]
    pub fn write_vector(&mut self, register: usize, values: &Lanes, mask: u64) {
        for (half, values) in values.as_chunks::<ROW>().0[..self.rows()].iter().enumerate() {
            blend(self.row_mut(register, half), values, (mask >> (half * ROW)) as u32);
        }
    }

    #[inline]
    pub fn pair(&self, slot: usize) -> u64 {
        u64::from(self.scalars[slot]) | u64::from(self.scalars[slot + 1]) << 32
    }

    #[inline]
    pub fn set_scalar(&mut self, slot: usize, wide: bool, value: u64) {
        self.scalars[slot] = value as u32;
        if wide {
            self.scalars[slot + 1] = (value >> 32) as u32;
        }
    }

    #[inline]
    pub fn all_lanes(&self) -> u64 {
        u64::MAX >> (MAX_LANES - self.lanes)
    }

    #[inline]
    pub fn mask(&self, slot: usize) -> u64 {
        self.pair(slot) & self.all_lanes()
    }

    #[inline]
    pub fn set_mask(&mut self, slot: usize, value: u64) {
        self.set_scalar(slot, self.lanes == MAX_LANES, value);
    }

    #[inline]
    pub fn exec(&self) -> u64 {
        self.mask(EXEC)
    }
}

/// The lanes of a mask, lowest first.
#[inline]
pub(crate) fn lanes_of(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize % MAX_LANES);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// Each lane's bit. Testing against a table vectorises on hosts that cannot shift lane by lane.
pub(crate) const LANE_BITS: Row = {
    let mut bits = [0; ROW];
    let mut lane = 0;
    while lane < ROW {
        bits[lane] = 1 << lane;
        lane += 1;
    }
    bits
};

#[inline(always)]
pub(crate) fn blend(target: &mut Row, values: &Row, mask: u32) {
    if mask == u32::MAX {
        *target = *values;
        return;
    }
    for lane in 0..ROW {
        let taken = u32::from(mask & LANE_BITS[lane] != 0).wrapping_neg();
        target[lane] = values[lane] & taken | target[lane] & !taken;
    }
}
