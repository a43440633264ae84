//! What a stream or a graph can hold, with all its arguments read.

use std::ffi::{c_int, c_void};
use std::ptr::with_exposed_provenance_mut;

use wavesmith_emu::{Device, Error};

use crate::allocations::host_pointer;
use crate::handles::{Address, Handle};

#[derive(Clone)]
pub enum Work {
    Kernel(Kernel),
    Copy(Transfer),
    Fill(Fill),
    Callback(Callback),
    /// The work of another graph, in an order in which it can run.
    Graph(Vec<Work>),
    Nothing,
}

#[derive(Clone, Copy, Default)]
pub struct Shape {
    /// In workgroups.
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// The size of the last workgroup where it is not whole.
    pub remainder: [u32; 3],
    pub lds: usize,
    pub is_cooperative: bool,
    /// In workgroups.
    pub cluster: Option<[u32; 3]>,
}

#[derive(Clone)]
pub enum Arguments {
    Each(Vec<Vec<u8>>),
    Packed(Vec<u8>),
}

#[derive(Clone)]
pub struct Kernel {
    pub function: Handle,
    pub shape: Shape,
    pub arguments: Arguments,
}

/// Memory as rows and slices.
#[derive(Clone, Copy)]
pub struct Pitched {
    pub address: Address,
    /// The bytes from one row to the next.
    pub pitch: usize,
    /// The rows from one slice to the next.
    pub height: usize,
}

/// Bytes, rows and slices.
pub type Extent = [usize; 3];

#[derive(Clone, Copy)]
pub struct Transfer {
    pub to: Pitched,
    pub from: Pitched,
    pub extent: Extent,
}

#[derive(Clone)]
pub struct Fill {
    pub to: Pitched,
    pub extent: Extent,
    pub pattern: Vec<u8>,
}

pub type HostFunction = unsafe extern "C" fn(*mut c_void);
pub type StreamCallback = unsafe extern "C" fn(Handle, c_int, *mut c_void);

#[derive(Clone, Copy)]
pub enum Callback {
    Plain { function: HostFunction, data: Address },
    OfStream { function: StreamCallback, stream: Handle, status: c_int, data: Address },
}

impl Callback {
    pub fn call(self) {
        let pointer = |data: Address| with_exposed_provenance_mut(data as usize);
        // SAFETY: the program gave the function for this use.
        match self {
            Self::Plain { function, data } => unsafe { function(pointer(data)) },
            Self::OfStream { function, stream, status, data } => unsafe {
                function(stream, status, pointer(data))
            },
        }
    }
}

impl Pitched {
    pub fn linear(address: Address) -> Self {
        Self { address, pitch: 0, height: 0 }
    }

    fn offset(self, row: usize, slice: usize) -> usize {
        slice.saturating_mul(self.height).saturating_add(row).saturating_mul(self.pitch)
    }

    /// The same memory from a byte, a row and a slice on.
    pub fn starting_at(self, [byte, row, slice]: Extent) -> Self {
        Self {
            address: self.address.saturating_add(self.offset(row, slice).saturating_add(byte) as u64),
            ..self
        }
    }

    /// Anything else is the host's pageable memory, about which nothing is known.
    fn is_known_to(self, device: &Device) -> bool {
        Device::is_device_address(self.address) || device.allocation_at(self.address).is_some()
    }

    /// The bytes from the first row's start to the last one's end.
    fn span(self, [width, height, depth]: Extent) -> usize {
        self.offset(height - 1, depth - 1).saturating_add(width)
    }

    fn rows(self, [_, height, depth]: Extent) -> impl Iterator<Item = Address> {
        (0..depth)
            .flat_map(move |slice| (0..height).map(move |row| self.address + self.offset(row, slice) as u64))
    }
}

impl Transfer {
    /// The program vouches for the addresses that the device does not know. The extent must not be empty.
    pub fn perform(self, device: &mut Device) -> Result<(), Error> {
        let Self { to, from, extent } = self;
        let [to_device, from_device] = [to, from].map(|side| side.is_known_to(device));
        for (side, is_known) in [(from, from_device), (to, to_device)] {
            if is_known {
                device.check_extent("a copy", side.address, side.span(extent))?;
            }
        }
        let width = extent[0];
        let on_host = |address| std::ptr::slice_from_raw_parts_mut(host_pointer(address), width);
        for (to, from) in to.rows(extent).zip(from.rows(extent)) {
            match (to_device, from_device) {
                (true, true) => device.copy(to, from, width)?,
                (true, false) => device.write(to, unsafe { &*on_host(from) })?,
                (false, true) => device.read(from, unsafe { &mut *on_host(to) })?,
                (false, false) => unsafe { host_pointer(to).copy_from(host_pointer(from), width) },
            }
        }
        Ok(())
    }
}

impl Fill {
    /// The extent must not be empty.
    pub fn perform(&self, device: &mut Device) -> Result<(), Error> {
        device.check_extent("a fill", self.to.address, self.to.span(self.extent))?;
        self.to.rows(self.extent).try_for_each(|row| device.fill(row, self.extent[0], &self.pattern))
    }
}
