//! Allocating and freeing.

use std::ffi::{c_int, c_uint};

use super::call::{CAPTURE_MODE, Out, check_device, given, offer, put};
use crate::allocations::{Block, Kind};
use crate::handles::{Address, Handle};
use crate::properties::{PITCH_ALIGNMENT, TOTAL_MEMORY};
use crate::state::Runtime;
use crate::status::{Outcome, Status, require};
use crate::work::Extent;

/// There is one pool, which keeps nothing.
const POOL: Handle = 0x200;
const RELEASE_THRESHOLD: c_uint = 4;
const HOST_DEVICE: c_int = -1;

/// `hipPitchedPtr`.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct PitchedPointer {
    pub address: Address,
    pub pitch: usize,
    pub width: usize,
    pub height: usize,
}

/// `hipExtent` or `hipPos`, which C passes by value.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct Triple(pub Extent);

pub fn allocate(
    runtime: &mut Runtime,
    place: Out<Address>,
    kind: Kind,
    size: usize,
    flags: c_uint,
) -> Outcome {
    let place = given(place)?;
    *place = 0;
    runtime.streams.check_unsafe_call(CAPTURE_MODE.get())?;
    *place =
        runtime.allocations.allocate(&mut runtime.device, &runtime.reporter, Block { kind, size, flags })?;
    Ok(())
}

pub fn allocate_pitched(runtime: &mut Runtime, [width, height, depth]: Extent) -> Outcome<PitchedPointer> {
    let pitch = width.checked_next_multiple_of(PITCH_ALIGNMENT).ok_or(Status::OutOfMemory)?;
    let mut address = 0;
    allocate(
        runtime,
        Some(&mut address),
        Kind::Device,
        pitch.saturating_mul(height).saturating_mul(depth),
        0,
    )?;
    Ok(PitchedPointer { address, pitch, width, height })
}

pub fn free(runtime: &mut Runtime, address: Address) -> Outcome {
    runtime.streams.check_unsafe_call(CAPTURE_MODE.get())?;
    runtime.allocations.free(&mut runtime.device, &runtime.reporter, address)
}

/// A graph cannot own memory here.
fn check_uncaptured(runtime: &mut Runtime, stream: Handle) -> Outcome {
    match runtime.streams.capture_of(stream)? {
        Some(_) => runtime.refuse("allocating or freeing in a captured stream"),
        None => Ok(()),
    }
}

fn allocate_in_stream(runtime: &mut Runtime, place: Out<Address>, size: usize, stream: Handle) -> Outcome {
    check_uncaptured(runtime, stream)?;
    let block = Block { kind: Kind::Device, size, flags: 0 };
    *given(place)? = runtime.allocations.allocate(&mut runtime.device, &runtime.reporter, block)?;
    Ok(())
}

/// Advice about memory changes nothing, as the host and the device have the same bytes.
fn check_advice(runtime: &Runtime, address: Address, size: usize, device: c_int) -> Outcome {
    check_device(if device == HOST_DEVICE { 0 } else { device })?;
    require(size > 0 && runtime.device.check_extent("advice", address, size).is_ok())
}

calls! {
    hipMalloc(runtime, place: Out<Address>, size: usize) { allocate(runtime, place, Kind::Device, size, 0) }
    hipExtMallocWithFlags(runtime, place: Out<Address>, size: usize, flags: c_uint) {
        allocate(runtime, place, Kind::Device, size, flags)
    }
    hipHostMalloc(runtime, place: Out<Address>, size: usize, flags: c_uint) {
        allocate(runtime, place, Kind::Pinned, size, flags)
    }
    hipMallocHost(runtime, place: Out<Address>, size: usize) { allocate(runtime, place, Kind::Pinned, size, 0) }
    hipMallocManaged(runtime, place: Out<Address>, size: usize, flags: c_uint) {
        allocate(runtime, place, Kind::Managed, size, flags)
    }
    hipMallocPitch(runtime, place: Out<Address>, pitch: Out<usize>, width: usize, height: usize) {
        let places = (given(place)?, given(pitch)?);
        let made = allocate_pitched(runtime, [width, height, 1])?;
        *places.0 = made.address;
        *places.1 = made.pitch;
        Ok(())
    }
    hipMalloc3D(runtime, place: Out<PitchedPointer>, extent: Triple) {
        let place = given(place)?;
        *place = allocate_pitched(runtime, extent.0)?;
        Ok(())
    }
    hipFree(runtime, address: Address) { free(runtime, address) }
    hipHostFree(runtime, address: Address) {
        require(runtime.allocations.block(address).is_none_or(|block| block.kind != Kind::Device))?;
        free(runtime, address)
    }

    hipHostRegister(runtime, address: Address, size: usize, flags: c_uint) {
        require(address != 0 && size > 0 && !wavesmith_emu::Device::is_device_address(address))?;
        unsafe { runtime.allocations.register(&mut runtime.device, address, size, flags) }
    }
    hipHostUnregister(runtime, address: Address) {
        require(address != 0)?;
        runtime.allocations.unregister(&mut runtime.device, address)
    }

    hipMemGetInfo(runtime, free: Out<usize>, total: Out<usize>) {
        offer(free, TOTAL_MEMORY - runtime.allocations.used);
        offer(total, TOTAL_MEMORY);
        Ok(())
    }
    hipMemAdvise(runtime, address: Address, size: usize, advice: c_int, device: c_int) {
        require(matches!(advice, 1..=6 | 100 | 101))?;
        check_advice(runtime, address, size, device)
    }
    hipMemPrefetchAsync(runtime, address: Address, size: usize, device: c_int, stream: Handle) {
        runtime.streams.streams.get(stream)?;
        check_advice(runtime, address, size, device)
    }
    hipStreamAttachMemAsync(runtime, stream: Handle, address: Address, size: usize, _flags: c_uint) {
        runtime.streams.streams.get(stream)?;
        check_advice(runtime, address, size.max(1), 0)
    }

    hipMallocAsync(runtime, place: Out<Address>, size: usize, stream: Handle) {
        allocate_in_stream(runtime, place, size, stream)
    }
    hipMallocFromPoolAsync(runtime, place: Out<Address>, size: usize, pool: Handle, stream: Handle) {
        require(pool == POOL)?;
        allocate_in_stream(runtime, place, size, stream)
    }
    hipFreeAsync(runtime, address: Address, stream: Handle) {
        check_uncaptured(runtime, stream)?;
        runtime.allocations.free(&mut runtime.device, &runtime.reporter, address)
    }
    hipDeviceGetMemPool(_, pool: Out<Handle>, device: c_int) { check_device(device).and(put(pool, POOL)) }
    hipMemPoolTrimTo(_, pool: Handle, _kept: usize) { require(pool == POOL) }
    hipMemPoolSetAttribute(runtime, pool: Handle, attribute: c_uint, value: *const u64) {
        require(pool == POOL && !value.is_null())?;
        if attribute != RELEASE_THRESHOLD {
            return runtime.refuse("hipMemPoolSetAttribute, except for the release threshold,");
        }
        runtime.release_threshold = unsafe { value.read_unaligned() };
        Ok(())
    }
    hipMemPoolGetAttribute(runtime, pool: Handle, attribute: c_uint, value: *mut u64) {
        require(pool == POOL && !value.is_null())?;
        if attribute != RELEASE_THRESHOLD {
            return runtime.refuse("hipMemPoolGetAttribute, except for the release threshold,");
        }
        unsafe { value.write_unaligned(runtime.release_threshold) };
        Ok(())
    }
}
