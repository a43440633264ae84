//! The architectural state of one wave.

use wavesmith_isa::{Feature, Operand};

use crate::descriptor::Descriptor;
use crate::junk::Junk;
use crate::lanes::{Lanes, MAX_LANES, ROW, Row, blend};
use crate::memory::{LANE_APERTURE, SCRATCH_BACKING, SCRATCH_FROM_HIDDEN_BASE};
use crate::mode::Mode;
use crate::store::Store;

/// Scalar registers are indexed by operand code, and those of older generations follow `exec`.
pub(crate) const SCALAR_SLOTS: usize = 160;
pub(crate) const VCC: usize = Operand::VCC_LO as usize;
pub(crate) const M0: usize = Operand::M0 as usize;
pub(crate) const EXEC: usize = Operand::EXEC_LO as usize;
pub(crate) const FLAT_SCRATCH: usize = 128;
/// gfx1250's flat address of the first lane's private memory.
pub(crate) const FLAT_SCRATCH_BASE: usize = 136;
/// Takes the writes to `null`.
pub(crate) const SINK: usize = SCALAR_SLOTS - 16;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(crate) enum State {
    Running,
    AtBarrier,
    AtNamedBarrier,
    AtClusterBarrier,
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
    /// From gfx12 on, the register that switches off some interlocks.
    pub scheduling_mode: u32,
    /// VGPRs and then AGPRs, each as one or two rows.
    pub vectors: VectorFile,
    vgprs: usize,
    /// Private memory, lane after lane.
    pub scratch: Store,
    /// The bytes of private memory that each lane has.
    pub scratch_size: usize,
    /// Where [`Self::scratch`] appears in global memory.
    pub scratch_base: u64,
    /// What `flat_scratch` must hold for a flat access to reach it.
    pub flat_scratch: u64,
    /// Set while the wave waits for global wave sync, to what its last try returned.
    pub sync_ticket: Option<u32>,
    /// The wave has asked for a fresh scalar cache, so its scalar loads are not checked for staleness.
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
        let has_size_and_offset = target.has(Feature::FlatScratchIsSizeAndOffset);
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
            scheduling_mode: 0,
            vectors: VectorFile::junk((descriptor.vgprs + descriptor.agprs) * lanes, junk),
            vgprs: descriptor.vgprs,
            scratch: Store::junk(private_bytes * lanes, junk),
            scratch_size: private_bytes,
            scratch_base,
            flat_scratch: if has_size_and_offset { size_and_offset } else { scratch_base },
            sync_ticket: None,
            invalidated_scalar_cache: false,
            time: 0,
        };
        junk.fill(&mut wave.scalars);
        if target.has(Feature::LdsBoundInM0) {
            // Most junk would be a large enough LDS limit, and would hide a missing write of `m0`.
            wave.scalars[M0] = 0;
        }
        if target.has(Feature::ArchitectedFlatScratch) {
            wave.set_scalar(FLAT_SCRATCH, true, scratch_base);
        }
        if target.has(Feature::GloballyAddressableScratch) {
            wave.set_scalar(FLAT_SCRATCH_BASE, true, LANE_APERTURE | (scratch_base / lanes as u64));
        }
        wave
    }

    pub fn is_in_expert_mode(&self) -> bool {
        self.scheduling_mode & 3 == 2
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

    /// The place in [`Self::vectors`] of the VGPR or AGPR with this operand code.
    pub fn register_of(&self, code: usize) -> usize {
        code.checked_sub(Operand::AGPR0.into())
            .map_or_else(|| code - usize::from(Operand::VGPR0), |agpr| self.vgprs + agpr)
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
