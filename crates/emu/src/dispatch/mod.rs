//! Sets up a launch as the runtime and the command processor do: its memory and its dispatch packet.

mod arguments;
pub(crate) mod images;
mod registers;

use std::borrow::Cow;

use wavesmith_isa::{Feature, Target};
use wavesmith_support::demangled;

use crate::check::LaunchHistory;
use crate::class::{Class, Unit};
use crate::cluster::{self, Clusters, Membership};
use crate::descriptor::Descriptor;
use crate::fault::Error;
use crate::hostcall::{Heap, HostCalls};
use crate::image::{Image, Kernel};
use crate::junk::Junk;
use crate::launch::{Argument, Launch};
use crate::lds_gaps::LdsGaps;
use crate::limits::{self, MAX_WORKGROUPS};
use crate::memory::{Memory, Owner, PRIVATE_APERTURE, READ_ONLY, Region, SHARED_APERTURE};
use crate::printf::{self, Printed};
use crate::program::Program;
use crate::store::Store;

/// The stack that a kernel with recursion or indirect calls gets, for each lane.
const DYNAMIC_STACK_BYTES: usize = 16 << 10;
/// Firmware that preloads arguments skips the prologue that would load them.
const PRELOAD_PROLOGUE_BYTES: u64 = 256;
const ENTRY_ALIGNMENT: u64 = 256;
/// What OpenCL's widest type needs. More would keep small buffers from straddling a boundary.
const BUFFER_ALIGNMENT: u64 = 128;
/// The most workgroups that take turns, unless the launch is cooperative.
const MAX_RESIDENT: usize = 64;
const MAX_COOPERATIVE_WAVES: u64 = 1 << 13;

pub(crate) struct Dispatch<'a> {
    descriptor: &'a Descriptor,
    pub memory: &'a mut Memory,
    pub host: Option<HostCalls<'a>>,
    heap: Option<&'a Heap>,
    pub image_base: u64,
    pub entry: u64,
    /// Older firmware preloads no arguments and runs the code that loads them. So that both ways are
    /// checked, the launch's first wave starts here.
    prologue: Option<u64>,
    pub lds_bytes: usize,
    pub lds_gaps: LdsGaps,
    /// The most workgroups that may run at once.
    pub max_resident: usize,
    pub seed: u64,
    /// If the launch looks for races.
    pub races: Option<LaunchHistory>,
    pub is_cooperative: bool,
    /// The workgroups of a cluster in each dimension.
    cluster: [u32; 3],
    clusters: Clusters,
    /// The address of each buffer argument, by its place among the arguments.
    pub buffers: Vec<Option<u64>>,
    printf_buffer: Option<u64>,
    /// Where the workgroups of a cooperative launch meet.
    grid_barrier: Option<u64>,
    grid: [u32; 3],
    block: [u32; 3],
    remainder: [u32; 3],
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
    if launch.remainder.iter().zip(block).any(|(&remainder, size)| remainder >= size) {
        return Err("the last workgroup must be smaller than the block".into());
    }
    if workgroups(grid) > MAX_WORKGROUPS {
        return Err(format!("the grid has more than {MAX_WORKGROUPS} workgroups, the emulator's limit"));
    }
    let size: u128 = block.iter().map(|&size| u128::from(size)).product();
    let most = kernel.max_workgroup_size(&descriptor.target);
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

/// The workgroups of a cluster in each dimension, as the launch or else the kernel gives them.
fn cluster_of(kernel: &Kernel, target: &Target, launch: &Launch) -> Result<[u32; 3], String> {
    let fixed = kernel.cluster_size.as_deref().and_then(|sizes| <[u64; 3]>::try_from(sizes).ok());
    let fixed = fixed.map(|sizes| sizes.map(|size| u32::try_from(size).unwrap_or(u32::MAX)));
    let cluster = launch.cluster.or(fixed).unwrap_or([1; 3]);
    let shown = |[x, y, z]: [u32; 3]| format!("{x},{y},{z}");
    if let Some(fixed) = fixed.filter(|&fixed| fixed != cluster) {
        return Err(format!("{} was compiled for clusters of {}", demangled(&kernel.name), shown(fixed)));
    }
    if cluster == [1; 3] {
        return Ok(cluster);
    }
    if !target.has(Feature::Clusters) {
        return Err(format!("{} has no clusters", target.processor().name));
    }
    if !(1..=cluster::MAX_WORKGROUPS.into()).contains(&workgroups(cluster)) {
        return Err(format!("a cluster must have from 1 to {} workgroups", cluster::MAX_WORKGROUPS));
    }
    if launch.grid.iter().zip(cluster).any(|(groups, size)| groups % size != 0) || launch.remainder != [0; 3]
    {
        return Err(format!(
            "the grid must be made of whole clusters of {} whole workgroups",
            shown(cluster)
        ));
    }
    Ok(cluster)
}

/// The place of an item in a box of this `size`, if x runs fastest.
fn coordinates(number: u64, size: [u32; 3]) -> [u32; 3] {
    let [x, y, _] = size.map(u64::from);
    [number % x, number / x % y, number / x / y].map(|id| id as u32)
}

/// How many workgroups may run at once, if each has `waves` and this many bytes of private memory.
fn max_resident(launch: &Launch, waves: u32, private_bytes: usize) -> Result<usize, String> {
    let room = limits::max_resident(private_bytes);
    if !launch.cooperative {
        return Ok(room.min(MAX_RESIDENT));
    }
    let most = (MAX_COOPERATIVE_WAVES / u64::from(waves)).min(room as u64);
    match workgroups(launch.grid) {
        all if all <= most => Ok(all as usize),
        all => Err(format!("a cooperative launch has {all} workgroups, and the emulator can hold {most}")),
    }
}

impl<'a> Dispatch<'a> {
    pub fn new(
        memory: &'a mut Memory,
        heap: Option<&'a Heap>,
        image_base: u64,
        kernel: &Kernel,
        program: &'a Program,
        launch: &Launch,
    ) -> Result<Self, String> {
        let Program { image, descriptor, .. } = program;
        check_shape(kernel, descriptor, launch)?;
        let target = &descriptor.target;
        let cluster = cluster_of(kernel, target, launch)?;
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
        let waves = lanes / target.wave_size();
        let max_resident = max_resident(launch, waves, group_bytes)?;
        if (max_resident as u64) < workgroups(cluster) {
            return Err("the emulator cannot hold the private memory of a whole cluster".into());
        }
        let buffers = launch.arguments.iter().map(|argument| match argument {
            Argument::Input(contents) => contents.len(),
            Argument::Buffer(contents) => contents.len(),
            _ => 0,
        });
        let resident = workgroups(launch.grid).min(max_resident as u64);
        limits::check_memory(buffers, resident * group_bytes as u64)?;
        let mut junk = Junk::new(launch.seed, u64::MAX);
        // All of gfx1250's firmware preloads, so its kernels have no second entry.
        let has_prologue = !descriptor.preloaded.is_empty() && !target.has(Feature::Gfx1250Insts);
        let runs_prologue =
            has_prologue && launch.seed.is_multiple_of(2) && loads_first(image, entry, target);
        let mut dispatch = Self {
            descriptor,
            image_base,
            memory,
            host: None,
            heap,
            entry: entry + if has_prologue { PRELOAD_PROLOGUE_BYTES } else { 0 },
            prologue: runs_prologue.then_some(entry),
            lds_bytes: descriptor.lds_bytes as usize + launch.lds as usize,
            lds_gaps: LdsGaps::default(),
            max_resident,
            seed: launch.seed,
            races: launch.races.then(LaunchHistory::default),
            is_cooperative: launch.cooperative,
            cluster,
            clusters: Clusters::default(),
            grid_barrier: None,
            remainder: launch.remainder,
            buffers: Vec::new(),
            printf_buffer: None,
            grid: launch.grid,
            block: launch.block,
            private_bytes: private_bytes.next_multiple_of(4),
            user_sgprs: Vec::new(),
        };
        dispatch.provide_services(kernel, image, resident as usize * waves as usize, &mut junk)?;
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

    fn map_read_only(&mut self, name: &'static str, bytes: &[u8], junk: &mut Junk) -> u64 {
        let region = Region::new(name, Owner::Launch, Store::from_bytes(bytes, junk));
        self.memory.map(region.writable_from(READ_ONLY), BUFFER_ALIGNMENT)
    }

    /// Maps a buffer that lasts as long as the launch.
    fn map_buffer(&mut self, name: impl Into<Cow<'static, str>>, store: Store) -> u64 {
        self.memory.map(Region::new(name, Owner::Launch, store), BUFFER_ALIGNMENT)
    }

    /// Sets up what the kernel's hidden arguments ask of the runtime, for `waves` that run at once.
    fn provide_services(
        &mut self,
        kernel: &Kernel,
        image: &Image,
        waves: usize,
        junk: &mut Junk,
    ) -> Result<(), String> {
        if !image.printf_formats.is_empty() && kernel.takes("hidden_printf_buffer") {
            let store = printf::empty_buffer().ok_or_else(|| limits::refused(printf::BUFFER_BYTES))?;
            self.printf_buffer = Some(self.map_buffer("the printf buffer", store));
        }
        if kernel.takes("hidden_hostcall_buffer") {
            self.host = Some(HostCalls::new(self.memory, waves, self.heap)?);
        }
        if self.is_cooperative {
            let store = Store::from_bytes(&self.grid_facts(), junk);
            self.grid_barrier = Some(self.map_buffer("the grid's barrier", store));
            // Chips with global wave sync use its first barrier instead, which counts one wave of each workgroup.
            self.memory.wave_sync.with_resource(0, |barrier| barrier.counter = self.workgroups() as u32 - 1);
        }
        Ok(())
    }

    /// What ROCm's device library reads about a cooperative launch on one device. Its barrier starts as zeros.
    fn grid_facts(&self) -> [u8; 48] {
        const GRID_COUNT: usize = 12;
        const WORK_ITEMS: usize = 24;
        const WORKGROUPS: usize = 40;
        let mut bytes = [0; 48];
        put(&mut bytes, GRID_COUNT, 4, 1);
        put(&mut bytes, WORK_ITEMS, 8, self.workgroups() * u64::from(self.workgroup_size()));
        put(&mut bytes, WORKGROUPS, 4, self.workgroups());
        bytes
    }

    /// What the kernel has printed. A failed assertion goes into `failure` instead.
    pub fn printed(&self, image: &Image, failure: Option<&mut Error>) -> Vec<Printed> {
        let mut printed = self.host.as_ref().map(HostCalls::take_printed).unwrap_or_default();
        if let Some(region) = self.printf_buffer.and_then(|address| self.memory.starting_at(address)) {
            printed.extend(printf::records(&region.store, &image.printf_formats, failure.is_some()));
        }
        if let Some(failure) = failure {
            printf::explain_trap(&mut printed, failure);
        }
        printed
    }

    /// The workgroups along `axis` that are not cut short.
    fn whole_workgroups(&self, axis: usize) -> u32 {
        self.grid[axis] - u32::from(self.remainder[axis] != 0)
    }

    fn work_items(&self, axis: usize) -> u32 {
        self.whole_workgroups(axis) * self.block[axis] + self.remainder[axis]
    }

    fn block_of(&self, workgroup: [u32; 3]) -> [u32; 3] {
        [0, 1, 2].map(|axis| {
            if workgroup[axis] < self.whole_workgroups(axis) {
                self.block[axis]
            } else {
                self.remainder[axis]
            }
        })
    }

    fn dimensions(&self) -> u64 {
        (1..3).rfind(|&axis| self.work_items(axis) > 1).map_or(1, |axis| axis as u64 + 1)
    }

    /// An `hsa_kernel_dispatch_packet_t`.
    fn packet(&self, kernel: &Kernel, kernargs: u64) -> [u8; 64] {
        const KERNEL_DISPATCH: u64 = 2;
        let mut bytes = [0; 64];
        put(&mut bytes, 0, 2, KERNEL_DISPATCH);
        put(&mut bytes, 2, 2, self.dimensions());
        for axis in 0..3 {
            put(&mut bytes, 4 + 2 * axis, 2, self.block[axis].into());
            put(&mut bytes, 12 + 4 * axis, 4, self.work_items(axis).into());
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

    /// The workgroups of a cluster have consecutive numbers.
    pub fn workgroup_id(&self, number: u64) -> [u32; 3] {
        let size = workgroups(self.cluster);
        let cluster = coordinates(number / size, [0, 1, 2].map(|axis| self.grid[axis] / self.cluster[axis]));
        let within = coordinates(number % size, self.cluster);
        [0, 1, 2].map(|axis| cluster[axis] * self.cluster[axis] + within[axis])
    }

    pub fn has_clusters(&self) -> bool {
        self.cluster != [1; 3]
    }

    pub fn membership(&self, number: u64) -> Option<Membership<'_>> {
        self.has_clusters().then(|| self.clusters.membership(number, workgroups(self.cluster) as u32))
    }

    pub fn workgroup_size(&self) -> u32 {
        self.block.iter().product()
    }

    pub fn waves_in(&self, workgroup: [u32; 3]) -> usize {
        self.block_of(workgroup).iter().product::<u32>().div_ceil(self.descriptor.target.wave_size()) as usize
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
