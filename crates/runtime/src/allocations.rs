//! The kinds of memory that a program can allocate, and how much it has.

use std::alloc::{Layout, alloc_zeroed, dealloc};
use std::collections::BTreeMap;
use std::ptr::with_exposed_provenance_mut;

use wavesmith_emu::Device;

use crate::handles::Address;
use crate::properties::TOTAL_MEMORY;
use crate::report::Reporter;
use crate::status::{Outcome, Status};

const PAGE_BYTES: usize = 4096;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Device,
    Pinned,
    Managed,
    /// A `__managed__` variable, which is never freed.
    Variable,
    /// The program's own memory, which it has made known.
    Registered,
}

#[derive(Clone, Copy)]
pub struct Block {
    pub kind: Kind,
    pub size: usize,
    pub flags: u32,
}

#[derive(Default)]
pub struct Allocations {
    blocks: BTreeMap<Address, Block>,
    /// The bytes of device memory.
    pub used: usize,
}

pub fn host_pointer(address: Address) -> *mut u8 {
    with_exposed_provenance_mut(address as usize)
}

fn layout(size: usize) -> Outcome<Layout> {
    Layout::from_size_align(size, PAGE_BYTES).map(|it| it.pad_to_align()).map_err(|_| Status::OutOfMemory)
}

impl Allocations {
    pub fn block(&self, start: Address) -> Option<Block> {
        self.blocks.get(&start).copied()
    }

    /// What the program may free or unregister.
    pub fn all(&self) -> Vec<(Address, Block)> {
        let blocks = self.blocks.iter().filter(|(_, block)| block.kind != Kind::Variable);
        blocks.map(|(&address, &block)| (address, block)).collect()
    }

    /// No bytes give a null pointer.
    pub fn allocate(&mut self, device: &mut Device, reporter: &Reporter, block: Block) -> Outcome<Address> {
        if block.size == 0 {
            return Ok(0);
        }
        if block.size > TOTAL_MEMORY - self.used {
            return Err(Status::OutOfMemory);
        }
        let address = if block.kind == Kind::Device {
            let address = reporter.judge(device.allocate(block.size, None))?;
            self.used += block.size;
            address
        } else {
            // SAFETY: the size is not zero, and `free` detaches the memory before it gives it back.
            unsafe {
                let start = Some(alloc_zeroed(layout(block.size)?)).filter(|start| !start.is_null());
                let start = start.ok_or(Status::OutOfMemory)?;
                start.expose_provenance();
                reporter.judge(device.attach(start, block.size, true, None))?
            }
        };
        self.blocks.insert(address, block);
        if block.kind != Kind::Variable {
            device.allocation_at(address).into_iter().for_each(|it| reporter.allocated(it));
        }
        Ok(address)
    }

    /// The memory must stay valid until it is unregistered.
    pub unsafe fn register(
        &mut self,
        device: &mut Device,
        address: Address,
        size: usize,
        flags: u32,
    ) -> Outcome {
        const READ_ONLY: u32 = 8;
        let attached = unsafe { device.attach(host_pointer(address), size, flags & READ_ONLY == 0, None) };
        attached.map_err(|_| Status::HostMemoryAlreadyRegistered)?;
        self.blocks.insert(address, Block { kind: Kind::Registered, size, flags });
        Ok(())
    }

    pub fn unregister(&mut self, device: &mut Device, address: Address) -> Outcome {
        self.block(address)
            .filter(|it| it.kind == Kind::Registered)
            .ok_or(Status::HostMemoryNotRegistered)?;
        self.blocks.remove(&address);
        device.detach(address).map_err(|_| Status::HostMemoryNotRegistered)
    }

    pub fn free(&mut self, device: &mut Device, reporter: &Reporter, address: Address) -> Outcome {
        match self.block(address) {
            _ if address == 0 => return Ok(()),
            Some(Block { kind: Kind::Pinned | Kind::Managed, size, .. }) => {
                reporter.judge(device.detach(address))?;
                // SAFETY: `allocate` made it with this layout.
                unsafe { dealloc(host_pointer(address), layout(size)?) };
            }
            // The device says what is wrong with any address that is not one of its allocations.
            other => {
                reporter.judge(device.free(address))?;
                self.used -= other.map_or(0, |block| block.size);
            }
        }
        self.blocks.remove(&address);
        reporter.freed(address);
        Ok(())
    }
}
