//! `.AMDGPU.config`, which holds pairs of a register and its value for each function in turn, and the
//! header that Mesa expects before a kernel's code.

use wavesmith_ir::Convention;
use wavesmith_isa::Feature;
use wavesmith_object::{Field, Object, SectionKind};

use super::program::{Program, REGISTER_COUNTS, SPI_PS_INPUT_ADDR, SPI_PS_INPUT_ENA};

const COMPUTE_TMPRING_SIZE: u32 = 0xb860;
const SPI_TMPRING_SIZE: u32 = 0x2_86e8;
const WAVE_SIZE_SHIFT: u32 = 12;
/// No registers, but figures for the driver's statistics.
const SPILLED_SGPRS: u32 = 4;
const SPILLED_VGPRS: u32 = 8;
pub const HEADER_SIZE: usize = 256;

pub fn add(program: &Program<'_>, object: &mut Object) {
    let target = program.target;
    let first = program.first_register();
    let granule = if target.has(Feature::FineScratchGranule) { 256 } else { 1024 };
    let wave_bytes = program.descriptor.private_segment_size.saturating_mul(target.wave_size());
    let scratch = wave_bytes.div_ceil(granule) << WAVE_SIZE_SHIFT;
    let mut pairs = if program.is_compute() {
        vec![(first, program.rsrc1()), (first + 4, program.rsrc2()), (COMPUTE_TMPRING_SIZE, scratch)]
    } else {
        vec![(first, program.rsrc1() & REGISTER_COUNTS), (SPI_TMPRING_SIZE, scratch)]
    };
    if program.function.convention == Convention::Ps {
        pairs.extend([
            (first + 4, program.rsrc2() - program.descriptor.get(Field::PRIVATE_SEGMENT)),
            (SPI_PS_INPUT_ENA, program.stage.enabled_inputs),
            (SPI_PS_INPUT_ADDR, program.stage.allocated_inputs),
        ]);
    }
    pairs.extend([
        (SPILLED_SGPRS, program.metadata.sgpr_spills),
        (SPILLED_VGPRS, program.metadata.vgpr_spills),
    ]);
    let section = object.section_named(".AMDGPU.config", SectionKind::Unloaded);
    object[section]
        .bytes
        .extend(pairs.into_iter().flat_map(|(key, value)| [key, value]).flat_map(u32::to_le_bytes));
}

/// `amd_kernel_code_t`, the forerunner of the kernel descriptor.
pub fn kernel_header(program: &Program<'_>) -> [u8; HEADER_SIZE] {
    const VERSION: [u32; 2] = [1, 2];
    const MACHINE_AMDGPU: u16 = 1;
    /// The properties that both structures have, and those for dword elements and 64-bit pointers.
    const SHARED_PROPERTIES: u32 = (1 << 11) - 1;
    const FIXED_PROPERTIES: u32 = 1 << 17 | 1 << 19;
    const DYNAMIC_STACK_SHIFT: u32 = 20;
    const XNACK_SHIFT: u32 = 22;
    const SEGMENT_ALIGN_LOG2: u8 = 4;
    let descriptor = &program.descriptor;
    let metadata = &program.metadata;
    let target = program.target;
    let properties = descriptor.properties & SHARED_PROPERTIES
        | FIXED_PROPERTIES
        | descriptor.get(Field::USES_DYNAMIC_STACK) << DYNAMIC_STACK_SHIFT
        | u32::from(target.xnack().may_be_on()) << XNACK_SHIFT;
    let [major, minor, stepping] = target.processor().version().map(|part| part as u16);
    let kernarg_align = (metadata.kernarg_align.ilog2() as u8).max(SEGMENT_ALIGN_LOG2);
    let mut header = [0; HEADER_SIZE];
    let mut put = |offset: usize, bytes: &[u8]| header[offset..][..bytes.len()].copy_from_slice(bytes);
    put(0, VERSION.map(u32::to_le_bytes).as_flattened());
    put(8, [MACHINE_AMDGPU, major, minor, stepping].map(u16::to_le_bytes).as_flattened());
    put(16, &(HEADER_SIZE as u64).to_le_bytes());
    let sizes = [descriptor.private_segment_size, descriptor.group_segment_size, 0, descriptor.kernarg_size];
    put(48, [program.rsrc1(), program.rsrc2(), properties].map(u32::to_le_bytes).as_flattened());
    put(60, sizes.map(u32::to_le_bytes).as_flattened());
    put(84, [metadata.sgprs as u16, metadata.vgprs as u16].map(u16::to_le_bytes).as_flattened());
    put(100, &[kernarg_align, SEGMENT_ALIGN_LOG2, SEGMENT_ALIGN_LOG2, target.wave_size().ilog2() as u8]);
    // It has no calling convention.
    put(104, &u32::MAX.to_le_bytes());
    header
}
