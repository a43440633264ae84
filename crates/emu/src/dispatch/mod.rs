//! Sets up a launch as the runtime and the command processor do: its memory and its dispatch packet.

mod arguments;
mod registers;

use wavesmith_isa::Target;
use wavesmith_support::demangled;

use crate::class::{Class, Unit};
use crate::descriptor::Descriptor;
use crate::image::{Image, Kernel};
use crate::junk::Junk;
use crate::launch::{Argument, Launch};
use crate::limits::{self, MAX_WORKGROUPS};
use crate::memory::{Memory, PRIVATE_APERTURE, SHARED_APERTURE};
use crate::store::Store;

/// The stack that a kernel with recursion or indirect calls gets, for each lane.
const DYNAMIC_STACK_BYTES: usize = 16 << 10;
/// Firmware that preloads arguments skips the prologue that would load them.
const PRELOAD_PROLOGUE_BYTES: u64 = 256;
const ENTRY_ALIGNMENT: u64 = 256;
const READ_ONLY: usize = usize::MAX;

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

fn workgroups(grid: [u32; 3]) -> u64 {
    grid.iter().fold(1, |count: u64, &size| count.saturating_mul(size.into()))
}

fn check_shape(kernel: &Kernel, descriptor: &Descriptor, launch: &Launch) -> Result<(), String> {
    let grid = launch.grid;
    let block = launch.block;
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
        return Err(format!(
            "the block has {size} work-items, and {} takes at most {most}",
            demangled(&kernel.name)
        ));
    }
    match &kernel.required_workgroup_size {
        Some(required) if *required != block.map(u64::from) => {
            let required = required.iter().map(u64::to_string).collect::<Vec<_>>().join(",");
            Err(format!("{} was compiled for a block of {required}", demangled(&kernel.name)))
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
        descriptor.check_chip()?;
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
        limits::check_memory(image.host_bytes(), buffers, resident * group_bytes as u64)?;
        let mut junk = Junk::new(launch.seed, u64::MAX);
        let mut memory = Memory::default();
        let code = Store::from_bytes(&image.relocated(memory.next_boundary())?, &mut junk);
        let runs_prologue = !descriptor.preloaded.is_empty()
            && launch.seed.is_multiple_of(2)
            && loads_first(image, entry, target);
        let mut dispatch = Self {
            descriptor,
            image_base: memory.map("the code object", code, image.writable_from),
            memory,
            entry: entry + if descriptor.preloaded.is_empty() { 0 } else { PRELOAD_PROLOGUE_BYTES },
            prologue: runs_prologue.then_some(entry),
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
            let needed = dispatch.lds_bytes;
            let processor = target.processor().name;
            let most = target.lds_size();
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
}

/// Some compilers fill the prologue with a trap, and so refuse older firmware.
fn loads_first(image: &Image, entry: u64, target: &Target) -> bool {
    let first = wavesmith_isa::decode(&image.bytes[entry as usize..], target);
    first.is_some_and(|(inst, _)| Class::of(&inst, target).unit == Unit::ScalarMemory)
}

/// An `amd_queue_t`, of which kernels read only the apertures.
fn queue() -> [u8; 256] {
    const SHARED_APERTURE_OFFSET: usize = 0x40;
    const PRIVATE_APERTURE_OFFSET: usize = 0x44;
    let mut bytes = [0; 256];
    put(&mut bytes, SHARED_APERTURE_OFFSET, 4, SHARED_APERTURE >> 32);
    put(&mut bytes, PRIVATE_APERTURE_OFFSET, 4, PRIVATE_APERTURE >> 32);
    bytes
}
