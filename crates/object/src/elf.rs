//! The numbers that AMDGPUUsage adds to ELF.

pub const NOTE_OWNER: &[u8] = b"AMDGPU";
pub const NT_AMDGPU_METADATA: u32 = 32;
pub const SHN_AMDGPU_LDS: u16 = 0xff00;

pub const ELFOSABI_AMDGPU_HSA: u8 = 64;
pub const ELFOSABI_AMDGPU_PAL: u8 = 65;
pub const ELFOSABI_AMDGPU_MESA3D: u8 = 66;

/// The ELF ABI version of an HSA code object is its own version less this.
pub const ABI_VERSION_BIAS: u8 = 2;
