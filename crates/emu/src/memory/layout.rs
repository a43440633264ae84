//! Where things lie in the device's address space.
//!
//! Memory that the host shares keeps the host's address, so everything here avoids the addresses that hosts use.

use std::ops::Range;

pub(crate) const SHARED_APERTURE: u64 = 0x0001_0000_0000_0000;
pub(crate) const PRIVATE_APERTURE: u64 = 0x0002_0000_0000_0000;
/// On gfx1250, a flat address of private memory has these top bits. The lane's number follows, from this bit on.
pub(crate) const LANE_APERTURE: u64 = 0x1000_0000_0000_0000;
pub(crate) const LANE_SHIFT: u32 = 52;
/// Where the waves' scratch memory appears to buffer instructions and to `flat_scratch`.
pub(crate) const SCRATCH_BACKING: u64 = 0x4f00_ffff_f000;
/// On gfx7 and gfx8, how far that lies above a base that the kernel cannot see.
pub(crate) const SCRATCH_FROM_HIDDEN_BASE: u32 = 1 << 20;

/// While they last, each region has a slice of the address space to itself.
const SLICE_BITS: u32 = 36;
pub(crate) const MAX_REGION_BYTES: u64 = 1 << (SLICE_BITS - 1);
/// For what lasts one launch. Each launch uses them again.
pub(super) const LAUNCH_SLICES: Range<usize> = 0..128;
/// For allocations and modules. None is used twice, so a stale pointer finds nothing.
pub(super) const LASTING_SLICES: Range<usize> = 128..1024;
pub(crate) const SLICES: usize = LASTING_SLICES.end;
/// Once the slices are gone, regions lie here one after another.
pub(super) const PACKED: Range<u64> = 0x4100_0000_0000..0x4e00_0000_0000;
/// Instrumented code loads the first value of a variable that has no initialiser from here.
pub(crate) const NEVER_WRITTEN: Range<u64> = 0x4e80_0000_0000..0x4e80_0000_1000;
/// The least room between two packed regions.
pub(super) const GUARD_BYTES: u64 = 1 << 20;

/// Where a region starts in slice `index`. It has a 4 GiB boundary near its middle, so that an address that has
/// lost a carry lands outside it.
pub(crate) fn straddling(index: usize, len: usize, alignment: u64) -> u64 {
    let boundary = ((index as u64 + 1) << SLICE_BITS) + MAX_REGION_BYTES;
    boundary.wrapping_sub((len as u64 / 2).next_multiple_of(alignment))
}

/// Whether the device itself might put something at `address`.
pub(super) fn is_device_address(address: u64) -> bool {
    (1 << SLICE_BITS..SCRATCH_BACKING + (1 << 40)).contains(&address)
}

/// Code that checks the bounds of its variables reports an overrun by loading from an address that
/// describes it. Gives that description.
pub(super) fn failed_bounds_check(address: u64) -> Option<String> {
    const MARK: u64 = 0x5b;
    const DEVICE_MARK: u64 = 0x5c;
    let variable = match address >> 56 {
        MARK if address >> 55 & 1 == 0 => "an LDS variable",
        MARK => "a private variable",
        DEVICE_MARK => "a variable in device memory",
        _ => return None,
    };
    let access = if address >> 54 & 1 == 0 { "a write" } else { "a read" };
    let size = address >> 32 & ((1 << 22) - 1);
    let offset = address as i32;
    Some(format!("{access} is at offset {offset} of {variable}, which has {size} bytes"))
}
