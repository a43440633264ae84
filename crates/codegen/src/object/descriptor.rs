//! What the runtime and the hardware are told about a kernel: its descriptor and its metadata.

use wavesmith_ir::{Convention, Function, Space};
use wavesmith_isa::Os;
use wavesmith_isa::{Feature, Target};
use wavesmith_object::{Argument, ArgumentKind, Field, Hidden, KernelDescriptor, KernelMetadata, Qualifiers};

use super::resources::Resources;
use crate::compiled::Compiled;
use wavesmith_mir::Needs;
use wavesmith_mir::abi;
use wavesmith_select::layout::FunctionLayout;

const KEEP_DENORMALS: u32 = 3;
const INSTRUCTION_CACHE_LINE: usize = 128;
/// What a chip with the SGPR initialisation bug must always declare.
const FIXED_SGPRS: u32 = 96;

fn is_image(type_name: &str) -> bool {
    let shape = type_name.strip_prefix("image").and_then(|rest| rest.strip_suffix("_t"));
    shape.is_some_and(|shape| {
        shape
            .split('_')
            .all(|word| matches!(word, "1d" | "2d" | "3d" | "array" | "buffer" | "depth" | "msaa"))
    })
}

fn arguments(function: &Function) -> Vec<Argument<'_>> {
    let describe = |arg: &'_ wavesmith_ir::KernelArg| {
        let ty = arg.param.ty;
        let is_pointer = ty.is_ptr() && !ty.is_vector();
        let mut qualifiers = Qualifiers::parse(&arg.qualifiers);
        qualifiers.set(Qualifiers::ONLY_READ, is_pointer && arg.param.noalias && arg.param.readonly);
        let align = if ty.space() == Space::LOCAL { 1 << arg.param.align_log2 } else { 0 };
        let kind = match &*arg.type_name {
            _ if qualifiers.contains(Qualifiers::PIPE) => ArgumentKind::Object("pipe"),
            "sampler_t" => ArgumentKind::Object("sampler"),
            "queue_t" => ArgumentKind::Object("queue"),
            name if is_image(name) => ArgumentKind::Object("image"),
            _ if is_pointer => ArgumentKind::Pointer { space: ty.space().0, align },
            _ => ArgumentKind::ByValue,
        };
        (kind, qualifiers)
    };
    (function.kernel_args.iter())
        .map(|arg| {
            let (kind, qualifiers) = describe(arg);
            Argument {
                name: &arg.name,
                type_name: &arg.type_name,
                offset: arg.offset,
                size: arg.size,
                kind,
                qualifiers,
            }
        })
        .collect()
}

/// The workgroups of a cluster along each axis, where the kernel fixes them.
fn cluster_size(function: &Function) -> Option<[u32; 3]> {
    /// On every axis, these stand for no cluster and for one of any size.
    const NOT_FIXED: [[u32; 3]; 2] = [[0; 3], [1024; 3]];
    let (_, text) = function.attributes.others.iter().find(|other| other.0 == "amdgpu-cluster-dims")?;
    let sizes = text.split(',').map(|size| size.trim().parse().ok()).collect::<Option<Vec<u32>>>()?;
    sizes.try_into().ok().filter(|sizes| !NOT_FIXED.contains(sizes))
}

pub fn describe<'a>(
    function: &'a Function,
    compiled: &Compiled,
    resources: Resources,
    layout: &FunctionLayout,
    target: &Target,
    version: u8,
) -> (KernelDescriptor, KernelMetadata<'a>) {
    let inputs = &compiled.inputs;
    let attributes = &function.attributes;
    let mut usage = resources.usage;
    let uses_scratch = resources.stack > 0 || resources.has_dynamic_stack || inputs.moves_stack();
    // The wave also owns the registers that the hardware fills before it starts.
    let has_wave_offset = uses_scratch && inputs.has_private_buffer;
    usage.sgprs = usage.sgprs.max(u32::from(inputs.initial_sgprs) + u32::from(has_wave_offset));
    let id_vgprs = if target.has(Feature::PackedTid) { 1 } else { inputs.workitem_dimensions() as u32 };
    usage.vgprs = usage.vgprs.max(id_vgprs).max(inputs.stage.vgprs.into());
    let reserves_flat = inputs.flat_scratch_init.is_some()
        || target.has(Feature::ArchitectedFlatScratch) && inputs.os == Os::Hsa;
    let sgprs = usage.sgprs + target.extra_sgprs(usage.uses_vcc, reserves_flat, target.xnack().may_be_on());
    let is_unified = target.has(Feature::UnifiedRegisterFile);
    let mut metadata = KernelMetadata {
        arguments: arguments(function),
        kernarg_align: function.kernel_args.iter().map(|arg| arg.align).fold(4, u32::max),
        sgprs: if target.has(Feature::SgprInitBug) { FIXED_SGPRS } else { sgprs },
        vgprs: if is_unified && usage.agprs > 0 {
            usage.vgprs.next_multiple_of(4) + usage.agprs
        } else {
            usage.vgprs.max(usage.agprs)
        },
        agprs: target.has(Feature::Mai).then_some(usage.agprs),
        sgpr_spills: compiled.frame.lane_slots,
        vgpr_spills: compiled.frame.vgpr_spills,
        max_flat_workgroup_size: abi::max_workgroup_size(function, target),
        required_workgroup_size: attributes.required_workgroup_size,
        max_workgroups: attributes.max_workgroups,
        cluster_size: if target.has(Feature::Clusters) { cluster_size(function) } else { None },
        uniform_workgroup_size: attributes.uniform_workgroup_size,
    };
    let mut descriptor = KernelDescriptor {
        group_segment_size: layout.lds_size,
        private_segment_size: resources.stack,
        kernarg_size: inputs.explicit_arguments_size.next_multiple_of(4),
        ..KernelDescriptor::default()
    };
    if inputs.needs.contains(Needs::HIDDEN_ARGUMENTS) && function.convention == Convention::Kernel {
        let mut hidden = layout.hidden;
        hidden.set(Hidden::DYNAMIC_LDS_SIZE, layout.has_dynamic_lds);
        hidden.set(Hidden::APERTURES, !target.has(Feature::ApertureRegs));
        descriptor.kernarg_size = metadata.add_hidden_arguments(hidden, version);
    }
    descriptor.set(Field::PRIVATE_SEGMENT, uses_scratch);
    if target.has(Feature::NamedBarriers) {
        descriptor.set(Field::NAMED_BARRIER_COUNT, layout.named_barriers.div_ceil(4));
    }
    descriptor.set(Field::USES_DYNAMIC_STACK, resources.has_dynamic_stack && version >= 5);
    descriptor.set(Field::VGPR_BLOCKS, metadata.vgprs.div_ceil(target.vgpr_descriptor_granule()) - 1);
    if target.has(Feature::AllocatedSgprs) {
        descriptor
            .set(Field::SGPR_BLOCKS, metadata.sgprs.max(1).div_ceil(target.sgpr_descriptor_granule()) - 1);
    }
    if is_unified {
        descriptor.set(Field::ACCUM_OFFSET, usage.vgprs.div_ceil(4) - 1);
    }
    set_inputs(&mut descriptor, inputs, function.convention, target);
    set_modes(&mut descriptor, function, compiled.encoded.bytes.len(), target);
    (descriptor, metadata)
}

fn set_inputs(
    descriptor: &mut KernelDescriptor,
    inputs: &wavesmith_mir::inputs::Inputs,
    convention: Convention,
    target: &Target,
) {
    descriptor.set(Field::PRIVATE_SEGMENT_BUFFER, inputs.is_given_buffer());
    descriptor.set(Field::DISPATCH_PTR, inputs.dispatch_ptr.is_some());
    descriptor.set(Field::QUEUE_PTR, inputs.queue_ptr.is_some());
    descriptor.set(Field::KERNARG_SEGMENT_PTR, inputs.kernarg_ptr.is_some());
    descriptor.set(Field::DISPATCH_ID, inputs.dispatch_id.is_some());
    descriptor.set(Field::FLAT_SCRATCH_INIT, inputs.flat_scratch_init.is_some());
    descriptor.set(Field::PRELOAD_LENGTH, inputs.preloaded_count);
    descriptor.set(
        if target.has(Feature::WideUserSgprCount) {
            Field::WIDE_USER_SGPR_COUNT
        } else {
            Field::USER_SGPR_COUNT
        },
        inputs.user_sgprs,
    );
    for (axis, field) in
        [Field::WORKGROUP_ID_X, Field::WORKGROUP_ID_Y, Field::WORKGROUP_ID_Z].into_iter().enumerate()
    {
        descriptor.set(
            field,
            axis == 0 && convention == Convention::Kernel || inputs.needs.contains(Needs::workgroup(axis)),
        );
    }
    descriptor.set(Field::WORKITEM_ID, inputs.workitem_dimensions() as u32 - 1);
}

fn set_modes(descriptor: &mut KernelDescriptor, function: &Function, code_bytes: usize, target: &Target) {
    let attributes = &function.attributes;
    descriptor.set(Field::DENORM_MODE_32, if attributes.flush_f32_denormals { 0 } else { KEEP_DENORMALS });
    descriptor.set(Field::DENORM_MODE_16_64, if attributes.flush_f64_denormals { 0 } else { KEEP_DENORMALS });
    if target.has(Feature::Dx10ClampAndIeeeMode) {
        descriptor.set(Field::DX10_CLAMP, attributes.dx10_clamp.unwrap_or(true));
        descriptor.set(Field::IEEE_MODE, attributes.ieee_mode.unwrap_or(!function.convention.is_shader()));
    }
    if target.has(Feature::Rdna) {
        descriptor.set(Field::WGP_MODE, target.wgp_mode());
        descriptor.set(Field::MEMORY_ORDERED, true);
        descriptor.set(Field::FORWARD_PROGRESS, !attributes.is_set("amdgpu-no-fwd-progress"));
        descriptor.set(Field::WAVE32, target.wave_size() == 32);
    }
    if target.has(Feature::TgSplitSupport) {
        descriptor.set(Field::TG_SPLIT, attributes.is_set("amdgpu-tg-split"));
    }
    if target.has(Feature::InstructionPrefetchSize) {
        let field = if target.has(Feature::WideInstructionPrefetchSize) {
            Field::INST_PREF_SIZE_GFX12
        } else {
            Field::INST_PREF_SIZE_GFX11
        };
        descriptor.set(field, (code_bytes.div_ceil(INSTRUCTION_CACHE_LINE) as u32).min(field.max()));
    }
}
