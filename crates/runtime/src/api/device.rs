//! The one device and its one context.

use std::ffi::{c_char, c_int, c_uint, c_void};

use super::call::{Out, check_device, given, offer, put, put_bytes, put_text, text};
use crate::allocations::Kind;
use crate::handles::Handle;
use crate::properties::{self, Layout, TOTAL_MEMORY, UUID};
use crate::status::{Status, require};

/// HIP 7.1.0.
const VERSION: c_int = 70_100_000;
pub const CONTEXT: Handle = 0x100;
const PCI_BUS_ID: &str = "0000:01:00.0";
const FOUR_BYTE_BANKS: c_int = 1;

calls! {
    hipInit(_, flags: c_uint) { require(flags == 0) }
    hipDriverGetVersion(_, version: Out<c_int>) { put(version, VERSION) }
    hipRuntimeGetVersion(_, version: Out<c_int>) { put(version, VERSION) }

    hipGetDeviceCount(_, count: Out<c_int>) { put(count, 1) }
    hipGetDevice(_, device: Out<c_int>) { put(device, 0) }
    hipSetDevice(_, device: c_int) { check_device(device) }
    hipDeviceGet(_, device: Out<c_int>, ordinal: c_int) { check_device(ordinal).and(put(device, 0)) }
    hipChooseDevice(_, device: Out<c_int>, wanted: *const c_void) { require(!wanted.is_null()).and(put(device, 0)) }

    hipGetDevicePropertiesR0600(runtime, place: *mut u8, device: c_int) {
        check_device(device)?;
        unsafe { put_bytes(place, &properties::structure(&runtime.target, Layout::Since6)) }
    }
    hipGetDevicePropertiesR0000(runtime, place: *mut u8, device: c_int) {
        check_device(device)?;
        unsafe { put_bytes(place, &properties::structure(&runtime.target, Layout::Before6)) }
    }
    hipDeviceGetAttribute(runtime, value: Out<c_int>, attribute: c_uint, device: c_int) {
        check_device(device)?;
        put(value, given(properties::attribute(&runtime.target, attribute))?)
    }
    hipDeviceGetName(runtime, name: *mut u8, room: c_int, device: c_int) {
        check_device(device)?;
        unsafe { put_text(name, room, &properties::name(&runtime.target)) }
    }
    hipDeviceComputeCapability(runtime, major: Out<u32>, minor: Out<u32>, device: c_int) {
        check_device(device)?;
        let version = runtime.target.processor().version();
        put(major, version[0]).and(put(minor, version[1]))
    }
    hipDeviceGetUuid(_, uuid: Out<[u8; 16]>, device: c_int) { check_device(device).and(put(uuid, UUID)) }
    hipDeviceTotalMem(_, bytes: Out<usize>, device: c_int) { check_device(device).and(put(bytes, TOTAL_MEMORY)) }
    hipDeviceGetPCIBusId(_, id: *mut u8, room: c_int, device: c_int) {
        check_device(device)?;
        unsafe { put_text(id, room, PCI_BUS_ID) }
    }
    hipDeviceGetByPCIBusId(_, device: Out<c_int>, id: *const c_char) {
        require(unsafe { text(id) }? == PCI_BUS_ID)?;
        put(device, 0)
    }

    hipDeviceSynchronize(runtime) {
        runtime.streams.check_all_run()?;
        runtime.synchronise()
    }
    hipDeviceReset(runtime) {
        for (address, block) in runtime.allocations.all() {
            match block.kind {
                Kind::Registered => runtime.allocations.unregister(&mut runtime.device, address)?,
                _ => runtime.allocations.free(&mut runtime.device, &runtime.reporter, address)?,
            }
        }
        runtime.modules.reset(&mut runtime.device);
        runtime.failure = None;
        Ok(())
    }

    hipDeviceGetLimit(runtime, value: Out<usize>, limit: c_uint) {
        put(value, *runtime.limits.get(limit as usize).ok_or(Status::UnsupportedLimit)?)
    }
    hipDeviceSetLimit(runtime, limit: c_uint, value: usize) {
        *runtime.limits.get_mut(limit as usize).ok_or(Status::UnsupportedLimit)? = value;
        Ok(())
    }
    hipGetDeviceFlags(runtime, flags: Out<c_uint>) { put(flags, runtime.device_flags) }
    hipSetDeviceFlags(runtime, flags: c_uint) { put(Some(&mut runtime.device_flags), flags) }

    // As on AMD's GPUs, these preferences have no effect.
    hipDeviceSetCacheConfig(_, config: c_uint) { require(config <= 3) }
    hipDeviceGetCacheConfig(_, config: Out<c_int>) { put(config, 0) }
    hipDeviceSetSharedMemConfig(_, config: c_uint) { require(config <= 2) }
    hipDeviceGetSharedMemConfig(_, config: Out<c_int>) { put(config, FOUR_BYTE_BANKS) }

    // A device is not its own peer.
    hipDeviceCanAccessPeer(_, can: Out<c_int>, device: c_int, peer: c_int) {
        check_device(device).and(check_device(peer)).and(put(can, 0))
    }
    hipDeviceEnablePeerAccess(_, _peer: c_int, _flags: c_uint) { Err(Status::InvalidDevice) }
    hipDeviceDisablePeerAccess(_, _peer: c_int) { Err(Status::InvalidDevice) }

    hipCtxCreate(_, context: Out<Handle>, _flags: c_uint, device: c_int) {
        check_device(device).and(put(context, CONTEXT))
    }
    hipCtxDestroy(_, context: Handle) { require(context == CONTEXT) }
    hipCtxGetCurrent(_, context: Out<Handle>) { put(context, CONTEXT) }
    hipCtxSetCurrent(_, context: Handle) { require(context == 0 || context == CONTEXT) }
    hipCtxPushCurrent(_, context: Handle) { if context == CONTEXT { Ok(()) } else { Err(Status::InvalidContext) } }
    hipCtxPopCurrent(_, context: Out<Handle>) {
        offer(context, CONTEXT);
        Ok(())
    }
    hipDevicePrimaryCtxRetain(_, context: Out<Handle>, device: c_int) {
        check_device(device).and(put(context, CONTEXT))
    }
    hipDevicePrimaryCtxRelease(_, device: c_int) { check_device(device) }
    hipDevicePrimaryCtxGetState(runtime, device: c_int, flags: Out<c_uint>, is_active: Out<c_int>) {
        offer(flags, runtime.device_flags);
        offer(is_active, 1);
        check_device(device)
    }

    // Marks for a profiler, which is never there.
    hipProfilerStart(_) { Ok(()) }
    hipProfilerStop(_) { Ok(()) }
}
