//! Sets up a launch as the runtime and the command processor do: memory, kernel arguments, the
//! dispatch packet, and the registers that each wave starts with.

use wavesmith_isa::{Feature, Generation, Operand, Target};

use crate::descriptor::{Descriptor, UserSgpr};
use crate::image::{Image, Kernel, Parameter};
use crate::junk::Junk;
use crate::limits::{self, MAX_WORKGROUPS};
use crate::memory::{
    MAX_REGIONS, Memory, PRIVATE_APERTURE, SCRATCH_BACKING, SCRATCH_FROM_HIDDEN_BASE, SHARED_APERTURE, Store,
};
use crate::wave::{EXEC, Wave};
use crate::{Argument, Launch};

/// The stack that a kernel with recursion or indirect calls gets, for each lane.
const DYNAMIC_STACK_BYTES: usize = 16 << 10;
const MAX_KERNARG_BYTES: usize = 1 << 20;
/// Firmware that preloads arguments skips the prologue that would load them.
const PRELOAD_PROLOGUE_BYTES: u64 = 256;
const ENTRY_ALIGNMENT: u64 = 256;
const READ_ONLY: usize = usize::MAX;
const TTMP: usize = Operand::TTMP0 as usize;

pub(crate) struct Dispatch<'a> {
    descriptor: &'a Descriptor,
    pub memory: Memory,
    pub image_base: u64,
    pub entry: u64,
    /// Older firmware preloads no arguments and runs the code that loads them. So that both ways are
    /// checked, the launch's first wave starts here.
    prologue: Option<u64>,
    pub lds_bytes: usize,
    /// The most workgroups that may run at once.
    pub max_resident: usize,
    pub seed: u64,
    pub races: bool,
    /// The address of each buffer argument, by its place among the arguments.
    pub buffers: Vec<Option<u64>>,
    pub printf_buffer: Option<u64>,
    grid: [u32; 3],
    block: [u32; 3],
    private_bytes: usize,
    user_sgprs: Vec<u32>,
}

fn put(bytes: &mut [u8], offset: usize, size: usize, value: u64) {
    bytes[offset..][..size.min(8)].copy_from_slice(&value.to_le_bytes()[..size.min(8)]);
}

fn halves(value: u64) -> Vec<u32> {
    vec![value as u32, (value >> 32) as u32]
}

fn workgroups(grid: [u32; 3]) -> u64 {
    grid.iter().fold(1, |count: u64, &size| count.saturating_mul(size.into()))
}

fn check_shape(kernel: &Kernel, descriptor: &Descriptor, launch: &Launch) -> Result<(), String> {
    let (grid, block) = (launch.grid, launch.block);
    if grid.contains(&0) || block.contains(&0) {
        return Err("the grid and the block must be at least 1 in each dimension".into());
    }
    if grid.iter().zip(block).any(|(groups, size)| groups.checked_mul(size).is_none()) {
        return Err("the grid has 2^32 work-items or more in one dimension".into());
    }
    if workgroups(grid) > MAX_WORKGROUPS {
        return Err(format!("the grid has more than {MAX_WORKGROUPS} workgroups, the emulator's limit"));
    }
    let size: u128 = block.iter().map(|&size| u128::from(size)).product();
    let most =
        kernel.max_workgroup_size.unwrap_or(u64::MAX).min(descriptor.target.max_workgroup_size().into());
    if size > most.into() {
        return Err(format!("the block has {size} work-items, and {} takes at most {most}", kernel.name));
    }
    match &kernel.required_workgroup_size {
        Some(required) if *required != block.map(u64::from) => {
            let required = required.iter().map(u64::to_string).collect::<Vec<_>>().join(",");
            Err(format!("{} was compiled for a block of {required}", kernel.name))
        }
        _ => Ok(()),
    }
}

impl<'a> Dispatch<'a> {
    pub fn new(
        image: &Image,
        kernel: &Kernel,
        descriptor: &'a Descriptor,
        launch: &Launch,
    ) -> Result<Self, String> {
        check_shape(kernel, descriptor, launch)?;
        let target = &descriptor.target;
        if target.has(Feature::Gfx1250Insts) {
            return Err(format!("the emulator does not run {} code", target.processor().name));
        }
        let entry = kernel.descriptor_address.wrapping_add_signed(descriptor.entry_offset);
        if !image.code.contains(&entry) || !entry.is_multiple_of(ENTRY_ALIGNMENT) {
            return Err(format!(
                "the kernel's entry, {entry:#x}, is not code aligned to {ENTRY_ALIGNMENT} bytes"
            ));
        }
        let stack = if descriptor.dynamic_stack { DYNAMIC_STACK_BYTES } else { 0 };
        let private_bytes =
            if descriptor.private_segment { descriptor.private_bytes as usize + stack } else { 0 };
        limits::check_private_memory(private_bytes)?;
        let lanes = launch.block.iter().product::<u32>().next_multiple_of(target.wave_size());
        let group_bytes = private_bytes * lanes as usize;
        let max_resident = limits::max_resident(group_bytes);
        let buffers = launch.arguments.iter().map(|argument| match argument {
            Argument::Input(contents) => contents.len(),
            Argument::Buffer(contents) => contents.len(),
            _ => 0,
        });
        let resident = workgroups(launch.grid).min(max_resident as u64);
        limits::check_memory(image, buffers, resident * group_bytes as u64)?;
        let mut junk = Junk::new(launch.seed, u64::MAX);
        let mut memory = Memory::default();
        let code = Store::from_bytes(&image.relocated(memory.next_boundary())?, &mut junk);
        let mut dispatch = Self {
            descriptor,
            image_base: memory.map("the code object", code, image.writable_from),
            memory,
            entry: entry + if descriptor.preloaded.is_empty() { 0 } else { PRELOAD_PROLOGUE_BYTES },
            prologue: Some(entry).filter(|_| {
                !descriptor.preloaded.is_empty()
                    && launch.seed.is_multiple_of(2)
                    && loads_first(image, entry, target)
            }),
            lds_bytes: descriptor.lds_bytes as usize + launch.lds as usize,
            max_resident,
            seed: launch.seed,
            races: launch.races,
            buffers: Vec::new(),
            printf_buffer: None,
            grid: launch.grid,
            block: launch.block,
            private_bytes: private_bytes.next_multiple_of(4),
            user_sgprs: Vec::new(),
        };
        if !image.printf_formats.is_empty() {
            let store = Store::from_bytes(&crate::printf::empty_buffer(), &mut junk);
            dispatch.printf_buffer = Some(dispatch.memory.map_buffer("the printf buffer".into(), store));
        }
        let queue = dispatch.map_read_only("the queue", &queue(), &mut junk);
        let kernargs = dispatch.kernargs(kernel, launch, queue, &mut junk)?;
        if dispatch.lds_bytes > target.lds_size() as usize {
            let (needed, processor, most) = (dispatch.lds_bytes, target.processor().name, target.lds_size());
            return Err(format!("the launch needs {needed} bytes of LDS, and {processor} has {most}"));
        }
        let kernarg_address = dispatch.map_read_only("the kernel arguments", &kernargs, &mut junk);
        let packet = dispatch.packet(kernel, kernarg_address);
        let packet = dispatch.map_read_only("the dispatch packet", &packet, &mut junk);
        dispatch.user_sgprs = dispatch.user_sgprs(packet, queue, kernarg_address, &kernargs)?;
        Ok(dispatch)
    }

    fn map_read_only(&mut self, name: &str, bytes: &[u8], junk: &mut Junk) -> u64 {
        self.memory.map(name, Store::from_bytes(bytes, junk), READ_ONLY)
    }

    fn dimensions(&self) -> u64 {
        (1..3).rfind(|&axis| self.grid[axis] * self.block[axis] > 1).map_or(1, |axis| axis as u64 + 1)
    }

    fn kernargs(
        &mut self,
        kernel: &Kernel,
        launch: &Launch,
        queue: u64,
        junk: &mut Junk,
    ) -> Result<Vec<u8>, String> {
        let end = kernel
            .parameters
            .iter()
            .map(|it| it.offset.saturating_add(it.size))
            .fold(kernel.kernarg_bytes, usize::max);
        if end > MAX_KERNARG_BYTES || launch.arguments.len() + 5 > MAX_REGIONS {
            let count = MAX_REGIONS - 5;
            return Err(format!(
                "the emulator's limit is {count} arguments, of {MAX_KERNARG_BYTES} bytes in all"
            ));
        }
        // The runtime hands out whole cache lines, and compilers read past the last argument.
        let mut bytes: Vec<u8> = (0..end.next_multiple_of(64)).map(|_| junk.word() as u8).collect();
        let (hidden, explicit): (Vec<_>, Vec<_>) =
            kernel.parameters.iter().partition(|it| it.kind.starts_with("hidden_"));
        if explicit.len() != launch.arguments.len() {
            let (name, wanted, given) = (&kernel.name, explicit.len(), launch.arguments.len());
            return Err(format!(
                "{name} takes {wanted} argument{}, not {given}",
                if wanted == 1 { "" } else { "s" }
            ));
        }
        for (index, (parameter, argument)) in explicit.into_iter().zip(&launch.arguments).enumerate() {
            let name = match &parameter.name {
                Some(name) => format!("argument {index} ({name})"),
                None => format!("argument {index}"),
            };
            let address = self.pass(name, parameter, argument, &mut bytes, junk)?;
            self.buffers.push(address);
        }
        for parameter in hidden {
            bytes[parameter.offset..][..parameter.size].fill(0);
            put(
                &mut bytes,
                parameter.offset,
                parameter.size,
                self.hidden(&parameter.kind["hidden_".len()..], queue),
            );
        }
        Ok(bytes)
    }

    /// Writes one explicit argument, and returns its address if it is a buffer.
    fn pass(
        &mut self,
        name: String,
        parameter: &Parameter,
        argument: &Argument,
        bytes: &mut [u8],
        junk: &mut Junk,
    ) -> Result<Option<u64>, String> {
        let (offset, size, is_local) =
            (parameter.offset, parameter.size, parameter.kind == "dynamic_shared_pointer");
        let contents: &[u8] = match argument {
            Argument::Value(value)
                if value.len() > size || (value.len() < size && !is_padded(value.len(), size)) =>
            {
                return Err(format!("{name} has {size} bytes, and the value given has {}", value.len()));
            }
            Argument::Value(value) => {
                bytes[offset..][..value.len()].copy_from_slice(value);
                return Ok(None);
            }
            Argument::Null => {
                bytes[offset..][..size].fill(if is_local { 0xff } else { 0 });
                return Ok(None);
            }
            Argument::Local(_) if size != 4 => return Err(format!("{name} is not a pointer to LDS")),
            Argument::Local(length) => {
                let start = self.lds_bytes.next_multiple_of(parameter.pointee_align.clamp(16, 1 << 16));
                self.lds_bytes = start + *length as usize;
                put(bytes, offset, size, start as u64);
                return Ok(None);
            }
            _ if size != 8 => {
                return Err(format!("{name} has {size} bytes, so it is not a pointer to a buffer"));
            }
            Argument::Input(contents) => contents,
            Argument::Buffer(contents) => contents,
        };
        let address = self.memory.map_buffer(name, Store::from_bytes(contents, junk));
        put(bytes, offset, size, address);
        Ok(Some(address))
    }

    /// Remainders, global offsets and the buffers of services that are not there are all zero.
    fn hidden(&self, kind: &str, queue: u64) -> u64 {
        let axis = || usize::from(kind.ends_with("_y")) + 2 * usize::from(kind.ends_with("_z"));
        match kind {
            _ if kind.starts_with("block_count") => self.grid[axis()].into(),
            _ if kind.starts_with("group_size") => self.block[axis()].into(),
            "grid_dims" => self.dimensions(),
            "dynamic_lds_size" => self.lds_bytes as u64 - u64::from(self.descriptor.lds_bytes),
            "shared_base" => SHARED_APERTURE >> 32,
            "private_base" => PRIVATE_APERTURE >> 32,
            "queue_ptr" => queue,
            "printf_buffer" => self.printf_buffer.unwrap_or(0),
            _ => 0,
        }
    }

    /// An `hsa_kernel_dispatch_packet_t`.
    fn packet(&self, kernel: &Kernel, kernargs: u64) -> [u8; 64] {
        const KERNEL_DISPATCH: u64 = 2;
        let mut bytes = [0; 64];
        put(&mut bytes, 0, 2, KERNEL_DISPATCH);
        put(&mut bytes, 2, 2, self.dimensions());
        for axis in 0..3 {
            put(&mut bytes, 4 + 2 * axis, 2, self.block[axis].into());
            put(&mut bytes, 12 + 4 * axis, 4, (self.grid[axis] * self.block[axis]).into());
        }
        put(&mut bytes, 24, 4, self.private_bytes as u64);
        put(&mut bytes, 28, 4, self.lds_bytes as u64);
        put(&mut bytes, 32, 8, self.image_base + kernel.descriptor_address);
        put(&mut bytes, 40, 8, kernargs);
        bytes
    }

    /// A resource that swizzles words between the lanes of a wave.
    fn scratch_resource(&self) -> Vec<u32> {
        let target = &self.descriptor.target;
        let swizzle = if target.generation() >= Generation::Gfx11 { 1 << 30 } else { 1 << 31 };
        let index_stride = if target.wave_size() == 32 { 2 } else { 3 };
        let unchecked = if target.generation() >= Generation::Gfx10 { 2 << 28 } else { 0 };
        let word_elements = if target.generation() < Generation::Gfx9 { 1 << 19 } else { 0 };
        const ADD_LANE: u32 = 1 << 23;
        vec![
            SCRATCH_BACKING as u32,
            (SCRATCH_BACKING >> 32) as u32 | swizzle,
            u32::MAX,
            ADD_LANE | index_stride << 21 | word_elements | unchecked,
        ]
    }

    fn user_sgprs(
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
            UserSgpr::FlatScratchInit if self.descriptor.target.generation() < Generation::Gfx9 => {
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
            let (enabled, counted) = (values.len(), self.descriptor.user_sgpr_count);
            return Err(format!(
                "the kernel descriptor enables {enabled} user SGPRs and counts only {counted}"
            ));
        }
        Ok(values)
    }

    pub fn workgroups(&self) -> u64 {
        workgroups(self.grid)
    }

    pub fn workgroup_id(&self, number: u64) -> [u32; 3] {
        let [x, y, _] = self.grid.map(u64::from);
        [number % x, number / x % y, number / x / y].map(|id| id as u32)
    }

    pub fn workgroup_size(&self) -> u32 {
        self.block.iter().product()
    }

    pub fn waves_per_group(&self) -> usize {
        self.workgroup_size().div_ceil(self.descriptor.target.wave_size()) as usize
    }

    /// Wave `index` of a workgroup, with junk wherever the hardware sets nothing.
    pub fn start_wave(&self, workgroup: [u32; 3], index: usize, junk: &mut Junk) -> Wave {
        let descriptor = self.descriptor;
        let mut wave = Wave::new(descriptor, index, self.entry, self.private_bytes, junk);
        self.set_system_sgprs(&mut wave, workgroup);
        self.set_workitem_ids(&mut wave);
        if let Some(prologue) = self.prologue.filter(|_| workgroup == [0; 3] && index == 0) {
            wave.pc = prologue;
            junk.fill(
                &mut wave.scalars[self.user_sgprs.len() - descriptor.preloaded.len()..self.user_sgprs.len()],
            );
        }
        wave
    }

    fn set_system_sgprs(&self, wave: &mut Wave, [x, y, z]: [u32; 3]) {
        let (descriptor, target) = (self.descriptor, &self.descriptor.target);
        let (ids_in_ttmps, architected) =
            (target.has(Feature::ArchitectedSgprs), target.has(Feature::ArchitectedFlatScratch));
        let [wants_x, wants_y, wants_z] = descriptor.workgroup_ids.map(|wanted| wanted && !ids_in_ttmps);
        let info =
            u32::from(wave.index == 0) << 31 | (wave.index as u32) << 20 | self.waves_per_group() as u32;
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
            let [_, has_y, has_z] = descriptor.workgroup_ids;
            if has_y || has_z {
                wave.scalars[TTMP + 7] = y & 0xffff | if has_z { z << 16 } else { 0 };
            }
            wave.scalars[TTMP + 8] = u32::from(has_y || has_z) << 30 | (wave.index as u32) << 25;
            wave.scalars[TTMP + 9] = x;
        }
    }

    fn set_workitem_ids(&self, wave: &mut Wave) {
        let first = (wave.index * wave.lanes) as u32;
        let active = (self.workgroup_size() - first).min(wave.lanes as u32);
        wave.set_scalar(EXEC, true, u64::MAX >> (64 - active));
        let [x, y, _] = self.block;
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

/// Some compilers fill the prologue with a trap, and so refuse older firmware.
fn loads_first(image: &Image, entry: u64, target: &Target) -> bool {
    let first = wavesmith_isa::decode(&image.bytes[entry as usize..], target);
    first.is_some_and(|(inst, _)| inst.op.name().starts_with("s_load"))
}

/// A vector of three elements takes the room of four.
fn is_padded(given: usize, size: usize) -> bool {
    given * 4 == size * 3
}

/// An `amd_queue_t`, of which kernels read only the apertures.
fn queue() -> [u8; 256] {
    let mut bytes = [0; 256];
    put(&mut bytes, 0x40, 4, SHARED_APERTURE >> 32);
    put(&mut bytes, 0x44, 4, PRIVATE_APERTURE >> 32);
    bytes
}
