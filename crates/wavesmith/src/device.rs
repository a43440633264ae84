//! A virtual GPU, whose memory lasts between launches.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use wavesmith_emu as emu;

use crate::guard::guarded;
use crate::launch::{device_error, emulator_error};
use crate::{Error, ErrorKind, Launch, Report};

/// One address space on the checking emulator, with allocations and loaded code objects. It runs code for any chip.
///
/// Using memory that is not allocated gives an error of kind [`ErrorKind::Fault`], whether a kernel or the host
/// does it. The device can go on after any error.
///
/// ```
/// use wavesmith::{Compiler, Device, Launch, Options, Source, Target};
///
/// let source = Source::new("count.cl", "kernel void count(global int *total) { *total += 1; }");
/// let code = Compiler::new().compile(&source, &Target::new("gfx1100")?, &Options::new())?;
///
/// let mut device = Device::new();
/// let module = device.load(code.bytes())?;
/// let total = device.allocate(4)?;
/// device.write(total, &40i32.to_le_bytes())?;
/// for _ in 0..2 {
///     device.launch(&module, Launch::new().pointer(total))?;
/// }
/// let mut result = [0; 4];
/// device.read(total, &mut result)?;
/// assert_eq!(i32::from_le_bytes(result), 42);
/// # Ok::<(), wavesmith::Error>(())
/// ```
pub struct Device {
    device: emu::Device,
    id: u64,
}

/// A code object that a [`Device`] has loaded. Its instructions are decoded once, for all its launches.
pub struct Module {
    module: emu::Module,
    device: u64,
}

/// A stretch of a device's memory.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Allocation {
    /// What faults call it.
    pub name: String,
    /// Of its first byte.
    pub address: u64,
    /// In bytes.
    pub size: usize,
}

impl Default for Device {
    fn default() -> Self {
        static DEVICES: AtomicU64 = AtomicU64::new(0);
        Self { device: emu::Device::new(0), id: DEVICES.fetch_add(1, Relaxed) }
    }
}

impl Device {
    /// A device with nothing in it.
    pub fn new() -> Self {
        Self::default()
    }

    /// Gives the address of `size` bytes, which is a multiple of 256. Their contents are undefined.
    pub fn allocate(&mut self, size: usize) -> Result<u64, Error> {
        self.device.allocate(size, None).map_err(device_error)
    }

    /// Like [`Device::allocate`], with the name by which faults call the allocation.
    pub fn allocate_named(&mut self, size: usize, name: impl Into<String>) -> Result<u64, Error> {
        self.device.allocate(size, Some(name.into())).map_err(device_error)
    }

    /// Frees the allocation that starts at `address`.
    pub fn free(&mut self, address: u64) -> Result<(), Error> {
        self.device.free(address).map_err(device_error)
    }

    /// Lets kernels use `size` bytes of the host's memory in place. Their address on the device is `start`.
    ///
    /// # Safety
    ///
    /// Until they are detached or the device is dropped, the bytes must stay valid, and writable if `is_writable`.
    /// No Rust reference to them may be in use during a call of the device.
    #[allow(unsafe_code, reason = "the device keeps a pointer to the caller's memory")]
    pub unsafe fn attach(
        &mut self,
        start: *const u8,
        size: usize,
        is_writable: bool,
        name: impl Into<String>,
    ) -> Result<u64, Error> {
        // SAFETY: the caller has promised the same.
        unsafe { self.device.attach(start, size, is_writable, Some(name.into())) }.map_err(device_error)
    }

    /// Undoes [`Device::attach`].
    pub fn detach(&mut self, address: u64) -> Result<(), Error> {
        self.device.detach(address).map_err(device_error)
    }

    /// What is allocated or attached, by address. At the end of a program, these are its leaks.
    pub fn allocations(&self) -> impl Iterator<Item = Allocation> {
        let all = self.device.allocations();
        all.map(|it| Allocation { name: it.name.into(), address: it.address, size: it.size })
    }

    /// Copies from the device to the host.
    pub fn read(&self, address: u64, bytes: &mut [u8]) -> Result<(), Error> {
        self.device.read(address, bytes).map_err(device_error)
    }

    /// Copies from the host to the device.
    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        self.device.write(address, bytes).map_err(device_error)
    }

    /// Repeats `pattern` over `size` bytes.
    pub fn fill(&mut self, address: u64, size: usize, pattern: &[u8]) -> Result<(), Error> {
        self.device.fill(address, size, pattern).map_err(device_error)
    }

    /// Copies within the device. The two stretches may overlap.
    pub fn copy(&mut self, to: u64, from: u64, size: usize) -> Result<(), Error> {
        self.device.copy(to, from, size).map_err(device_error)
    }

    /// Loads a linked code object. Its variables keep their values until it is unloaded.
    pub fn load(&mut self, code_object: &[u8]) -> Result<Module, Error> {
        let load = || self.device.load(code_object).map_err(|error| emulator_error(code_object, error));
        Ok(Module { module: guarded("the emulator", load)?, device: self.id })
    }

    /// Removes a module's code and variables. A module that is only dropped stays in the device's memory.
    pub fn unload(&mut self, module: Module) -> Result<(), Error> {
        self.check_own(&module)?;
        self.device.unload(module.module);
        Ok(())
    }

    /// Runs a kernel to its end. After a fault, allocations keep what the kernel had written.
    pub fn launch(&mut self, module: &Module, launch: Launch) -> Result<Report, Error> {
        self.check_own(module)?;
        launch.run_with(|launch| self.device.launch(&module.module, launch).map_err(device_error))
    }

    fn check_own(&self, module: &Module) -> Result<(), Error> {
        if module.device != self.id {
            return Err(Error::new(ErrorKind::Usage, "another device has loaded this module"));
        }
        Ok(())
    }
}

impl Module {
    /// Where a `__device__` or `__constant__` variable is, by its symbol or as C++ names it.
    pub fn variable(&self, name: &str) -> Result<Allocation, Error> {
        let emu::Variable { address, size } = self.module.variable(name).map_err(device_error)?;
        Ok(Allocation { name: name.into(), address, size })
    }
}
