//! Questions about a pointer.

use std::ffi::{c_int, c_uint};

use super::call::{Out, given, items, offer, put, put_bytes};
use super::device::CONTEXT;
use crate::allocations::{Block, Kind};
use crate::handles::Address;
use crate::state::Runtime;
use crate::status::{Outcome, Status, require};

// `hipMemoryType`.
const HOST: c_int = 1;
const DEVICE: c_int = 2;
const MANAGED: c_int = 3;
const NO_DEVICE: c_int = -2;

// `hipPointer_attribute`.
const OF_CONTEXT: c_uint = 1;
const MEMORY_TYPE: c_uint = 2;
const DEVICE_POINTER: c_uint = 3;
const HOST_POINTER: c_uint = 4;
const BUFFER_ID: c_uint = 7;
const IS_MANAGED: c_uint = 8;
const DEVICE_ORDINAL: c_uint = 9;
const RANGE_START: c_uint = 11;
const RANGE_SIZE: c_uint = 12;
const IS_MAPPED: c_uint = 13;

/// `hipPointerAttribute_t`. The default is for memory that the device does not know.
#[repr(C)]
#[derive(Default)]
pub struct Attributes {
    memory_type: c_int,
    device: c_int,
    on_device: Address,
    on_host: Address,
    is_managed: c_int,
    flags: c_uint,
}

/// The start of the allocation that holds `address`, and that allocation. A module counts as device memory.
fn block_at(runtime: &Runtime, address: Address) -> Outcome<(Address, Block)> {
    let found = given(runtime.device.allocation_at(address))?;
    let block = runtime.allocations.block(found.address);
    Ok((found.address, block.unwrap_or(Block { kind: Kind::Device, size: found.size, flags: 0 })))
}

fn attributes(address: Address, block: Block) -> Attributes {
    let memory_type = match block.kind {
        Kind::Device => DEVICE,
        Kind::Pinned | Kind::Registered => HOST,
        Kind::Managed | Kind::Variable => MANAGED,
    };
    Attributes {
        memory_type,
        device: 0,
        on_device: address,
        on_host: if memory_type == DEVICE { 0 } else { address },
        is_managed: (memory_type == MANAGED).into(),
        flags: block.flags,
    }
}

unsafe fn put_attribute(
    runtime: &mut Runtime,
    place: *mut u8,
    attribute: c_uint,
    address: Address,
) -> Outcome {
    let (start, block) = block_at(runtime, address)?;
    let all = attributes(address, block);
    let bytes: &[u8] = match attribute {
        OF_CONTEXT => &CONTEXT.to_ne_bytes(),
        MEMORY_TYPE => &all.memory_type.to_ne_bytes(),
        DEVICE_POINTER => &address.to_ne_bytes(),
        HOST_POINTER => &require(all.on_host != 0).map(|()| address.to_ne_bytes())?,
        RANGE_START => &start.to_ne_bytes(),
        BUFFER_ID => &((start >> 36 ^ start >> 8) as u32).to_ne_bytes(),
        // Programs pass a `bool` for these too.
        IS_MANAGED => &[all.is_managed as u8],
        IS_MAPPED => &[1],
        DEVICE_ORDINAL => &all.device.to_ne_bytes(),
        RANGE_SIZE => &block.size.to_ne_bytes(),
        _ => return runtime.refuse(&format!("the pointer attribute {attribute}")),
    };
    unsafe { put_bytes(place, bytes) }
}

calls! {
    hipPointerGetAttributes(runtime, place: Out<Attributes>, address: Address) {
        let known = block_at(runtime, address).map(|(_, block)| attributes(address, block));
        put(place, known.unwrap_or(Attributes { device: NO_DEVICE, ..Attributes::default() }))
    }
    hipPointerGetAttribute(runtime, place: *mut u8, attribute: c_uint, address: Address) {
        unsafe { put_attribute(runtime, place, attribute, address) }
    }
    hipDrvPointerGetAttributes(
        runtime, count: c_uint, wanted: *const c_uint, places: *const *mut u8, address: Address
    ) {
        let mut pairs = unsafe { items(wanted, count as usize)?.iter().zip(items(places, count as usize)?) };
        pairs.try_for_each(|(&attribute, &place)| unsafe { put_attribute(runtime, place, attribute, address) })
    }
    hipMemGetAddressRange(runtime, start: Out<Address>, size: Out<usize>, address: Address) {
        let (first, block) = block_at(runtime, address).map_err(|_| Status::NotFound)?;
        offer(start, first);
        offer(size, block.size);
        Ok(())
    }
    hipMemPtrGetInfo(runtime, address: Address, size: Out<usize>) { put(size, block_at(runtime, address)?.1.size) }
    hipHostGetDevicePointer(runtime, place: Out<Address>, address: Address, _flags: c_uint) {
        block_at(runtime, address)?;
        put(place, address)
    }
    hipHostGetFlags(runtime, flags: Out<c_uint>, address: Address) {
        let (_, block) = block_at(runtime, address)?;
        require(block.kind != Kind::Device)?;
        put(flags, block.flags)
    }
}
