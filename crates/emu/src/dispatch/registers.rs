//! The registers that each wave of a launch starts with.

use wavesmith_isa::{Feature, Operand};

use super::Dispatch;
use crate::descriptor::UserSgpr;
use crate::junk::Junk;
use crate::memory::{SCRATCH_BACKING, SCRATCH_FROM_HIDDEN_BASE};
use crate::wave::{EXEC, Wave};

const TTMP: usize = Operand::TTMP0 as usize;

fn halves(value: u64) -> Vec<u32> {
    vec![value as u32, (value >> 32) as u32]
}

impl Dispatch<'_> {
    /// A resource that swizzles words between the lanes of a wave.
    fn scratch_resource(&self) -> Vec<u32> {
        let target = &self.descriptor.target;
        let swizzle = if target.has(Feature::SwizzleEnableHasSize) { 1 << 30 } else { 1 << 31 };
        let index_stride = if target.wave_size() == 32 { 2 } else { 3 };
        let unchecked = if target.has(Feature::BufferRangeCheckModes) { 2 << 28 } else { 0 };
        let word_elements = if target.has(Feature::DescriptorElementSize) { 1 << 19 } else { 0 };
        const ADD_LANE: u32 = 1 << 23;
        vec![
            SCRATCH_BACKING as u32,
            (SCRATCH_BACKING >> 32) as u32 | swizzle,
            u32::MAX,
            ADD_LANE | index_stride << 21 | word_elements | unchecked,
        ]
    }

    pub(super) fn user_sgprs(
        &self,
        packet: u64,
        queue: u64,
        kernarg_address: u64,
        kernargs: &[u8],
    ) -> Result<Vec<u32>, String> {
        let requested = self.descriptor.user_sgprs.iter().flat_map(|request| match request {
            UserSgpr::PrivateSegmentBuffer => self.scratch_resource(),
            UserSgpr::DispatchPacket => halves(packet),
            UserSgpr::Queue => halves(queue),
            UserSgpr::Kernargs => halves(kernarg_address),
            UserSgpr::DispatchId => halves(0),
            UserSgpr::FlatScratchInit if self.descriptor.target.has(Feature::FlatScratchIsSizeAndOffset) => {
                vec![SCRATCH_FROM_HIDDEN_BASE, self.private_bytes as u32]
            }
            UserSgpr::FlatScratchInit => halves(SCRATCH_BACKING),
            UserSgpr::PrivateSegmentSize => vec![self.private_bytes as u32],
        });
        let preloaded = kernargs.as_chunks().0.get(self.descriptor.preloaded.clone());
        let preloaded = preloaded.ok_or("the kernel descriptor preloads more than the kernel's arguments")?;
        let values: Vec<u32> =
            requested.chain(preloaded.iter().map(|word| u32::from_le_bytes(*word))).collect();
        if values.len() > self.descriptor.user_sgpr_count {
            let enabled = values.len();
            let counted = self.descriptor.user_sgpr_count;
            return Err(format!(
                "the kernel descriptor enables {enabled} user SGPRs and counts only {counted}"
            ));
        }
        Ok(values)
    }

    /// How many SGPRs and how many VGPRs a wave starts with values in.
    pub fn initialised_registers(&self) -> (usize, usize) {
        let descriptor = self.descriptor;
        let target = &descriptor.target;
        let ids = descriptor.workgroup_ids.map(|wanted| wanted && !target.has(Feature::ArchitectedSgprs));
        let others = [
            descriptor.workgroup_info,
            descriptor.private_segment && !target.has(Feature::ArchitectedFlatScratch),
        ];
        let sgprs =
            descriptor.user_sgpr_count + ids.into_iter().chain(others).filter(|&wanted| wanted).count();
        (sgprs, if target.has(Feature::PackedTid) { 1 } else { descriptor.workitem_dimensions })
    }

    /// Wave `index` of a workgroup, with junk wherever the hardware sets nothing.
    pub fn start_wave(&self, workgroup: [u32; 3], index: usize, junk: &mut Junk) -> Wave {
        let descriptor = self.descriptor;
        let mut wave = Wave::new(descriptor, index, self.entry, self.private_bytes, junk);
        self.set_system_sgprs(&mut wave, workgroup);
        self.set_workitem_ids(&mut wave, self.block_of(workgroup));
        let is_first_wave = workgroup == [0; 3] && index == 0;
        if is_first_wave && let Some(prologue) = self.prologue {
            wave.pc = prologue;
            junk.fill(
                &mut wave.scalars[self.user_sgprs.len() - descriptor.preloaded.len()..self.user_sgprs.len()],
            );
        }
        wave
    }

    fn set_system_sgprs(&self, wave: &mut Wave, [x, y, z]: [u32; 3]) {
        let descriptor = self.descriptor;
        let target = &self.descriptor.target;
        let ids_in_ttmps = target.has(Feature::ArchitectedSgprs);
        let architected = target.has(Feature::ArchitectedFlatScratch);
        let [wants_x, wants_y, wants_z] = descriptor.workgroup_ids.map(|wanted| wanted && !ids_in_ttmps);
        let info =
            u32::from(wave.index == 0) << 31 | (wave.index as u32) << 20 | self.waves_in([x, y, z]) as u32;
        let system = [
            (wants_x, x),
            (wants_y, y),
            (wants_z, z),
            (descriptor.workgroup_info, info),
            (descriptor.private_segment && !architected, (wave.scratch_base - SCRATCH_BACKING) as u32),
        ];
        wave.scalars[..self.user_sgprs.len()].copy_from_slice(&self.user_sgprs);
        for (slot, (_, value)) in
            (descriptor.user_sgpr_count..).zip(system.into_iter().filter(|&(wanted, _)| wanted))
        {
            wave.scalars[slot] = value;
        }
        if ids_in_ttmps {
            if self.has_clusters() {
                let nibbles = |values: [u32; 3]| values.iter().rfold(0, |packed, value| packed << 4 | value);
                let within = [x % self.cluster[0], y % self.cluster[1], z % self.cluster[2]];
                let last = self.cluster.iter().product::<u32>() - 1;
                wave.scalars[TTMP + 6] =
                    last << 24 | nibbles(self.cluster.map(|size| size - 1)) << 12 | nibbles(within);
            }
            // The hardware numbers the clusters.
            let [x, y, z] = [x / self.cluster[0], y / self.cluster[1], z / self.cluster[2]];
            let [_, has_y, has_z] = descriptor.workgroup_ids;
            if has_y || has_z {
                wave.scalars[TTMP + 7] = y & 0xffff | if has_z { z << 16 } else { 0 };
            }
            wave.scalars[TTMP + 8] = u32::from(has_y || has_z) << 30 | (wave.index as u32) << 25;
            wave.scalars[TTMP + 9] = x;
        }
    }

    fn set_workitem_ids(&self, wave: &mut Wave, [x, y, z]: [u32; 3]) {
        let first = (wave.index * wave.lanes) as u32;
        let active = (x * y * z - first).min(wave.lanes as u32);
        wave.set_scalar(EXEC, true, u64::MAX >> (64 - active));

        for (lane, item) in (first..first + active).enumerate() {
            let ids = &[item % x, item / x % y, item / x / y][..self.descriptor.workitem_dimensions];
            if self.descriptor.target.has(Feature::PackedTid) {
                wave.vector_mut(0)[lane] = ids.iter().rfold(0, |packed, id| packed << 10 | id);
            } else {
                ids.iter().enumerate().for_each(|(axis, &id)| wave.vector_mut(axis)[lane] = id);
            }
        }
    }
}
