//! What a launch may ask of the host. Past a limit it is refused before anything runs.

use crate::memory::MAX_REGION_BYTES;

/// With no limit given, a workgroup that runs this long is taken to be stuck.
pub(crate) const DEFAULT_WORKGROUP_STEPS: u64 = 200_000_000;
/// Even empty ones would take hours.
pub(crate) const MAX_WORKGROUPS: u64 = 1 << 32;
const MAX_PRIVATE_BYTES: usize = 256 << 10;
/// The private memory of all the workgroups that run at once. It holds two of the largest.
const MAX_RESIDENT_BYTES: usize = 512 << 20;

pub(crate) fn check_private_memory(bytes: usize) -> Result<(), String> {
    if bytes > MAX_PRIVATE_BYTES {
        return Err(format!(
            "each work-item needs {bytes} bytes of private memory, and the emulator's limit is {MAX_PRIVATE_BYTES}"
        ));
    }
    Ok(())
}

/// How many workgroups may run at once, if each has this much private memory.
pub(crate) fn max_resident(bytes: usize) -> usize {
    MAX_RESIDENT_BYTES / bytes.max(1)
}

pub(crate) fn check_region(size: usize) -> Result<(), String> {
    if size as u64 > MAX_REGION_BYTES {
        let limit = MAX_REGION_BYTES >> 30;
        return Err(format!("a buffer has {size} bytes, and the emulator's limit is {limit} GiB"));
    }
    Ok(())
}

pub(crate) fn refused(size: usize) -> String {
    format!("a buffer needs {size} bytes of memory, which the system will not give")
}

/// Checks the sizes of a launch's `buffers`, and that there is room for them and for `other` bytes.
pub(crate) fn check_memory(buffers: impl Iterator<Item = usize>, other: u64) -> Result<(), String> {
    let mut total = other;
    for size in buffers {
        check_region(size)?;
        // A buffer is held twice: as its contents, and as the last writer of each word.
        total += 2 * size as u64;
    }
    check_available(total)
}

/// An allocation that fails ends the process, so this asks for all of it first, without touching it.
pub(crate) fn check_available(bytes: u64) -> Result<(), String> {
    const ALWAYS_AVAILABLE: u64 = 4 << 20;
    let mut trial = Vec::<u8>::new();
    if bytes > ALWAYS_AVAILABLE && trial.try_reserve_exact(bytes.try_into().unwrap_or(usize::MAX)).is_err() {
        let size = bytes.div_ceil(1 << 20);
        return Err(format!(
            "the emulator needs {size} MiB of memory for this launch, which the system will not give"
        ));
    }
    std::hint::black_box(trial);
    Ok(())
}
