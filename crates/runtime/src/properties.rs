//! What the device says about itself, as attributes and in both layouts of `hipDeviceProp_t`.

use std::ops::RangeInclusive;

use wavesmith_isa::{Feature, Target};

/// The host commits only the pages that a program uses.
pub const TOTAL_MEMORY: usize = 16 << 30;
/// Programs size their grids by this, so a small number keeps them short.
pub const MULTIPROCESSORS: u32 = 8;
pub const SIMDS_IN_MULTIPROCESSOR: u32 = 4;
/// Events count modelled cycles. This is near the emulator's own speed, so a loop that runs for a given time ends.
pub const CLOCK_KHZ: u64 = 10_000;
/// How fast copies and fills are, by that clock.
pub const BYTES_A_CYCLE: u64 = 128;
pub const PITCH_ALIGNMENT: usize = 256;
pub const UUID: [u8; 16] = *b"wavesmith device";

const INT_MAX: u64 = i32::MAX as u64;
/// The bits of `hipDeviceArch_t`: all but funnel shifts, surfaces and launches from the device.
const ARCHITECTURE_FLAGS: u64 = 0xb7ff;
/// Those of CUDA, and AMD's own. What the table leaves out is 0.
const ATTRIBUTES: [RangeInclusive<u32>; 2] = [0..=91, 10_000..=10020];
const NONE: u32 = u32::MAX;

/// The layout of `hipDeviceProp_t`.
#[derive(Clone, Copy)]
pub enum Layout {
    Since6,
    Before6,
}

/// The attribute's number, the field's offset in each layout, the field's size, and the value.
type Fact = (u32, [u32; 2], usize, u64);

#[rustfmt::skip]
fn facts(target: &Target) -> [Fact; 58] {
    let [major, minor, _] = target.processor().version();
    let lanes = u64::from(target.wave_size());
    let waves = u64::from(target.max_waves_per_simd() * SIMDS_IN_MULTIPROCESSOR);
    let registers = lanes * u64::from(target.vgprs_per_simd() * SIMDS_IN_MULTIPROCESSOR);
    let block = u64::from(target.max_workgroup_size());
    let lds = u64::from(target.lds_size());
    let images = u64::from(has_images(target));
    [
        (   84, [ 288,  256], 8, TOTAL_MEMORY as u64), // totalGlobalMem
        (   74, [ 296,  264], 8, lds), // sharedMemPerBlock
        (   75, [ 696, NONE], 8, lds), // sharedMemPerBlockOptin
        (   76, [ 640, NONE], 8, lds), // sharedMemPerMultiprocessor
        (10002, [1416,  376], 8, lds), // maxSharedMemoryPerMultiProcessor
        (   71, [ 304,  272], 4, registers), // regsPerBlock
        (   72, [ 648, NONE], 4, registers), // regsPerMultiprocessor
        (   87, [ 308,  276], 4, lanes), // warpSize
        (   58, [ 312,  712], 8, INT_MAX), // memPitch
        (   56, [ 320,  280], 4, block), // maxThreadsPerBlock
        (   26, [ 324,  284], 4, block), // maxThreadsDim[0]
        (   27, [ 328,  288], 4, block), // maxThreadsDim[1]
        (   28, [ 332,  292], 4, block), // maxThreadsDim[2]
        (   29, [ 336,  296], 4, INT_MAX), // maxGridSize[0]
        (   30, [ 340,  300], 4, 1 << 16), // maxGridSize[1]
        (   31, [ 344,  304], 4, 1 << 16), // maxGridSize[2]
        (   57, [ 624,  344], 4, waves * lanes), // maxThreadsPerMultiProcessor
        (   25, [ 712, NONE], 4, waves), // maxBlocksPerMultiProcessor
        (   63, [ 388,  336], 4, MULTIPROCESSORS.into()), // multiProcessorCount
        (10015, [NONE, NONE], 4, MULTIPROCESSORS.into()), // physicalMultiProcessorCount
        (10018, [NONE, NONE], 4, 1), // numberOfXccs
        (10019, [NONE, NONE], 4, target.max_vgprs_per_wave().into()), // maxAvailableVgprsPerThread
        (    5, [ 348,  308], 4, CLOCK_KHZ), // clockRate
        (10000, [1424,  352], 4, CLOCK_KHZ), // clockInstructionRate
        (10017, [NONE, NONE], 4, CLOCK_KHZ), // wallClockRate
        (   60, [ 608,  312], 4, CLOCK_KHZ), // memoryClockRate
        (   59, [ 612,  316], 4, 4 * BYTES_A_CYCLE), // memoryBusWidth
        (   19, [ 616,  340], 4, 4 << 20), // l2CacheSize
        (   83, [ 352,  320], 8, INT_MAX), // totalConstMem
        (   23, [ 360,  328], 4, major.into()), // major
        (   61, [ 364,  332], 4, minor.into()), // minor
        ( NONE, [1428,  356], 4, ARCHITECTURE_FLAGS), // arch
        ( NONE, [ 772, NONE], 4, target.has(Feature::Clusters).into()), // clusterLaunch
        (   67, [ 584,  368], 4, 1), // pciBusID
        (   81, [ 368,  720], 8, 256), // textureAlignment
        (   82, [ 376,  728], 8, PITCH_ALIGNMENT as u64), // texturePitchAlignment
        (   79, [ 568, NONE], 8, 256), // surfaceAlignment
        (10014, [NONE, NONE], 4, images), // imageSupport
        (   41, [ 416,  664], 4, images << 27), // maxTexture1DLinear
        (   39, [ 408,  668], 4, images << 14), // maxTexture1D
        (   43, [ 420,  672], 4, images << 14), // maxTexture2D[0]
        (   44, [ 424,  676], 4, images << 14), // maxTexture2D[1]
        (   49, [ 456,  680], 4, images << 14), // maxTexture3D[0]
        (   50, [ 460,  684], 4, images << 14), // maxTexture3D[1]
        (   51, [ 464,  688], 4, images << 13), // maxTexture3D[2]
        (    3, [ 400,  388], 4, 1), // canMapHostMemory
        (    4, [ 684, NONE], 4, 1), // canUseHostPointerForRegisteredMem
        (   90, [ 728, NONE], 4, 1), // hostRegisterSupported
        (   85, [ 604, NONE], 4, 1), // unifiedAddressing
        (   24, [ 652,  772], 4, 1), // managedMemory
        (    9, [ 676,  780], 4, 1), // concurrentManagedAccess
        (   88, [ 744, NONE], 4, 1), // memoryPoolsSupported
        (   10, [ 688,  656], 4, 1), // cooperativeLaunch
        (   78, [ 628, NONE], 4, 1), // streamPrioritiesSupported
        (   14, [ 632, NONE], 4, 1), // globalL1CacheSupported
        (   20, [ 636, NONE], 4, 1), // localL1CacheSupported
        (    2, [ 600, NONE], 4, 1), // asyncEngineCount
        (   77, [ 668, NONE], 4, 1), // singleToDoublePrecisionPerfRatio
    ]
}

pub fn has_images(target: &Target) -> bool {
    target.has(Feature::ImageInsts)
}

pub fn name(target: &Target) -> String {
    format!("wavesmith virtual {}", target.processor().name)
}

pub fn attribute(target: &Target, number: u32) -> Option<i32> {
    let value = facts(target).into_iter().find(|fact| fact.0 == number).map_or(0, |(.., value)| value);
    ATTRIBUTES.iter().any(|known| known.contains(&number)).then_some(value.min(INT_MAX) as i32)
}

/// The bytes of a `hipDeviceProp_t`.
pub fn structure(target: &Target, layout: Layout) -> Vec<u8> {
    const UUID_OFFSET: usize = 256;
    let (size, target_id_offset) = match layout {
        Layout::Since6 => (1472, 1160),
        Layout::Before6 => (792, 396),
    };
    let mut bytes = vec![0; size];
    let mut put = |offset: usize, value: &[u8]| bytes[offset..][..value.len()].copy_from_slice(value);
    put(0, name(target).as_bytes());
    put(target_id_offset, target.id().as_bytes());
    if let Layout::Since6 = layout {
        put(UUID_OFFSET, &UUID);
    }
    for (_, offsets, size, value) in facts(target) {
        if offsets[layout as usize] != NONE {
            put(offsets[layout as usize] as usize, &value.to_le_bytes()[..size]);
        }
    }
    bytes
}
