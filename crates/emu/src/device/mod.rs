//! A device: one address space that lasts between launches, and the modules that are loaded in it.

mod module;
mod transfer;

use std::borrow::Cow;
use std::sync::atomic::AtomicU32;

pub use self::module::{KernelFacts, Module, Variable};
use crate::catalog::Check;
use crate::descriptor::Allocation as Registers;
use crate::dispatch::{Dispatch, images};
use crate::fault::Error;
use crate::hostcall::Heap;
use crate::image::Image;
use crate::junk::Junk;
use crate::launch::{Argument, Launch, Report};
use crate::limits;
use crate::memory::{Memory, Owner, READ_ONLY, Region};
use crate::observe::Observer;
use crate::schedule::Scheduler;
use crate::store::{Store, WIDEST_LOAD};

/// What `hipMalloc` promises, and what an image resource needs.
const ALLOCATION_ALIGNMENT: u64 = 256;
/// Code finds its variables relative to itself, so they keep any alignment up to this.
const MODULE_ALIGNMENT: u64 = 1 << 16;

/// A region of memory, as its owner sees it.
#[derive(Clone, Copy, Debug)]
pub struct Allocation<'a> {
    pub name: &'a str,
    pub owner: Owner,
    pub address: u64,
    pub size: usize,
}

impl<'a> From<&'a Region> for Allocation<'a> {
    fn from(region: &'a Region) -> Self {
        Self { name: &region.name, owner: region.owner, address: region.base, size: region.len }
    }
}

pub struct Device {
    memory: Memory,
    junk: Junk,
    /// It is made for the first kernel that may call `malloc`.
    heap: Option<Heap>,
    /// How many allocations have been made, and so the number in the latest one's name.
    allocations: u64,
}

impl Device {
    /// The seed makes the junk in new allocations.
    pub fn new(seed: u64) -> Self {
        let mut junk = Junk::new(seed, u64::MAX - 1);
        Self { memory: Memory::for_kernels(&mut junk), junk, heap: None, allocations: 0 }
    }

    fn name_or_number(&mut self, name: Option<String>, noun: &str) -> Cow<'static, str> {
        self.allocations += 1;
        name.unwrap_or_else(|| format!("{noun} {}", self.allocations)).into()
    }

    /// Gives the address of `size` new bytes. Faults call them by `name`, or else by their number.
    pub fn allocate(&mut self, size: usize, name: Option<String>) -> Result<u64, Error> {
        limits::check_region(size).map_err(Error::OutOfMemory)?;
        let mut store =
            Store::fresh(size, &mut self.junk).ok_or_else(|| Error::OutOfMemory(limits::refused(size)))?;
        store.watch();
        let region = Region::new(self.name_or_number(name, "allocation"), Owner::Program, store);
        Ok(self.memory.map(region, ALLOCATION_ALIGNMENT))
    }

    /// Lets kernels reach `size` bytes of the host's memory, at the host's own address.
    ///
    /// # Safety
    ///
    /// Until they are detached or the device is dropped, the bytes must stay valid, and writable if `is_writable`.
    /// No Rust reference to them may be in use while the device is.
    #[allow(unsafe_code, reason = "pinned and managed memory have one address on the host and on the device")]
    pub unsafe fn attach(
        &mut self,
        start: *const u8,
        size: usize,
        is_writable: bool,
        name: Option<String>,
    ) -> Result<u64, Error> {
        limits::check_region(size).map_err(Error::OutOfMemory)?;
        let address = start.addr() as u64;
        let addresses = address..address.saturating_add(size as u64);
        if address < WIDEST_LOAD as u64 || size == 0 || !Memory::is_for_host(&addresses) {
            return Err(Error::Input(format!("the {size} bytes at {address:#x} are not memory of the host")));
        }
        if let Some(other) = self.memory.overlapping(addresses) {
            return Err(Error::Input(format!("the {size} bytes at {address:#x} overlap {}", other.name)));
        }
        let lead = start.addr() % WIDEST_LOAD;
        let words = (lead + size).next_multiple_of(WIDEST_LOAD) / 4;
        // SAFETY: the caller vouches for the bytes. Those around them, up to the aligned blocks that a widened load
        // reads, are on the same pages. They are accessed only atomically, and never changed.
        let words =
            unsafe { std::slice::from_raw_parts(start.wrapping_sub(lead).cast::<AtomicU32>(), words) };
        let region =
            Region::new(self.name_or_number(name, "host allocation"), Owner::Host, Store::lent(words));
        let region = region.within(lead, size).writable_from(if is_writable { 0 } else { READ_ONLY });
        Ok(self.memory.map_at(address, region))
    }

    pub fn free(&mut self, address: u64) -> Result<(), Error> {
        self.remove(address, Owner::Program)
    }

    pub fn detach(&mut self, address: u64) -> Result<(), Error> {
        self.remove(address, Owner::Host)
    }

    fn remove(&mut self, address: u64, owner: Owner) -> Result<(), Error> {
        let region = self.memory.starting_at(address).or_else(|| self.memory.region_at(address));
        let problem = match region {
            Some(region) if region.base == address && region.owner == owner => {
                self.memory.unmap(address);
                return Ok(());
            }
            Some(region) if region.base == address => {
                format!("is {}, which is not freed this way", region.name)
            }
            Some(region) => format!("is at offset {} of {}", address - region.base, region.name),
            None => match self.memory.freed_at(address) {
                Some((name, _)) => format!("is in {name}, which has been freed already"),
                None => "is in no allocation".into(),
            },
        };
        Err(Error::Misuse(Check::BadFree, format!("the address {address:#x} is freed, but {problem}")))
    }

    /// The region that holds `address`.
    pub fn allocation_at(&self, address: u64) -> Option<Allocation<'_>> {
        self.memory.region_at(address).map(Allocation::from)
    }

    /// Whether `address` can only be the device's, even if nothing is there.
    pub fn is_device_address(address: u64) -> bool {
        !Memory::is_for_host(&(address..address))
    }

    /// What the program has allocated or attached, and has not given back.
    pub fn allocations(&self) -> impl Iterator<Item = Allocation<'_>> {
        let regions = self.memory.regions();
        regions.filter(|region| matches!(region.owner, Owner::Program | Owner::Host)).map(Allocation::from)
    }

    /// Maps a linked code object. Its variables keep their values until it is unloaded.
    pub fn load(&mut self, code_object: &[u8]) -> Result<Module, Error> {
        let image = Image::load(code_object).map_err(Error::Input)?;
        limits::check_available(image.host_bytes()).map_err(Error::Input)?;
        let base = self.memory.place(Owner::Module, image.bytes.len(), MODULE_ALIGNMENT);
        let store = Store::from_bytes(&image.relocated(base).map_err(Error::Input)?, &mut self.junk);
        let region = Region::new("the code object", Owner::Module, store).writable_from(image.writable_from);
        Ok(Module::new(image, self.memory.map_at(base, region)))
    }

    pub fn unload(&mut self, module: Module) {
        self.memory.unmap(module.base);
    }

    /// Runs a kernel of a module that this device has loaded. After a fault, allocations keep what the kernel had
    /// written, and the launch's own buffers do not change.
    pub fn launch(&mut self, module: &Module, launch: Launch) -> Result<Report, Error> {
        // A panic may have cut the previous launch short.
        self.memory.end_launch();
        let outcome = self.run(module, launch);
        self.memory.end_launch();
        outcome
    }

    fn run(&mut self, module: &Module, mut launch: Launch) -> Result<Report, Error> {
        let (kernel, program) = module.program(launch.kernel, &launch.policy).map_err(Error::Input)?;
        if self.heap.is_none() && kernel.takes("hidden_heap_v1") {
            self.heap = Some(Heap::new(&mut self.memory).map_err(Error::OutOfMemory)?);
        }
        let dispatch =
            Dispatch::new(&mut self.memory, self.heap.as_ref(), module.base, kernel, program, &launch);
        let dispatch = dispatch.map_err(Error::Input)?;

        let mut observer = Observer::new(launch.trace.take(), launch.profile);
        let scheduler = Scheduler::new(&dispatch, program, &launch);
        let mut totals = scheduler.run(launch.threads, &mut observer);
        let warnings = scheduler.into_warnings();
        for printed in dispatch.printed(&program.image, totals.as_mut().err()) {
            let goes_apart = printed.is_error && launch.printed_errors.is_some();
            let stream = if goes_apart { &mut launch.printed_errors } else { &mut launch.printed };
            if let Some(text) = stream {
                text.extend(printed.text);
            }
        }
        let totals = totals?;

        for (argument, address) in launch.arguments.iter_mut().zip(&dispatch.buffers) {
            let region = address.and_then(|address| dispatch.memory.starting_at(address));
            match (argument, region.filter(|it| it.changed())) {
                (Argument::Buffer(bytes), Some(region)) => region.store.read_bytes(0, bytes),
                (Argument::Image(layout, texels), Some(region)) => {
                    images::read_rows(layout, &region.store, texels)
                }
                _ => {}
            }
        }
        let descriptor = &program.descriptor;
        let Registers { vgprs, sgprs } = descriptor.allocation;
        let lds = (dispatch.lds_bytes as u32).next_multiple_of(descriptor.target.lds_allocation_granule());
        let occupancy = descriptor.target.occupancy(vgprs, sgprs, lds, dispatch.workgroup_size());
        Ok(Report {
            instructions: totals.instructions,
            lane_instructions: totals.lane_instructions,
            cycles: totals.cycles(occupancy),
            waves: totals.waves,
            occupancy,
            profile: observer.profile(program),
            warnings,
        })
    }
}
