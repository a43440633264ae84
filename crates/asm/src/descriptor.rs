//! The `.amdhsa_` directives, and the kernel descriptor that a block of them describes.

use wavesmith_isa::Generation::*;
use wavesmith_isa::{Feature, Target};
use wavesmith_object::{Field, KernelDescriptor};

/// What a directive sets.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Setting {
    Field(Field),
    GroupSize,
    PrivateSize,
    KernargSize,
    UserSgprCount,
    NextFreeVgpr,
    NextFreeSgpr,
    AccumOffset,
    ReserveVcc,
    ReserveFlatScratch,
    ReserveXnackMask,
}

pub struct Directive {
    /// What follows `.amdhsa_`.
    pub name: &'static str,
    setting: Setting,
    exists: fn(&Target) -> bool,
}

const fn special(name: &'static str, setting: Setting, exists: fn(&Target) -> bool) -> Directive {
    Directive { name, setting, exists }
}

const fn field(name: &'static str, field: Field, exists: fn(&Target) -> bool) -> Directive {
    special(name, Setting::Field(field), exists)
}

const ALWAYS: fn(&Target) -> bool = |_| true;
const RDNA: fn(&Target) -> bool = |target| target.has(Feature::Rdna);
const BEFORE_GFX12: fn(&Target) -> bool = |target| target.generation() < Gfx12;
const MODE_BITS: fn(&Target) -> bool = |target| target.has(Feature::Dx10ClampAndIeeeMode);
const SOFTWARE_SCRATCH: fn(&Target) -> bool = |target| !target.has(Feature::ArchitectedFlatScratch);
const PRELOAD: fn(&Target) -> bool = |target| target.has(Feature::KernargPreload);
const UNIFIED: fn(&Target) -> bool = |target| target.has(Feature::UnifiedRegisterFile);

#[rustfmt::skip]
const DIRECTIVES: [Directive; 50] = [
    special("group_segment_fixed_size", Setting::GroupSize, ALWAYS),
    special("private_segment_fixed_size", Setting::PrivateSize, ALWAYS),
    special("kernarg_size", Setting::KernargSize, ALWAYS),
    special("user_sgpr_count", Setting::UserSgprCount, ALWAYS),
    field("user_sgpr_private_segment_buffer", Field::PRIVATE_SEGMENT_BUFFER, SOFTWARE_SCRATCH),
    field("user_sgpr_dispatch_ptr", Field::DISPATCH_PTR, ALWAYS),
    field("user_sgpr_queue_ptr", Field::QUEUE_PTR, ALWAYS),
    field("user_sgpr_kernarg_segment_ptr", Field::KERNARG_SEGMENT_PTR, ALWAYS),
    field("user_sgpr_dispatch_id", Field::DISPATCH_ID, ALWAYS),
    field("user_sgpr_flat_scratch_init", Field::FLAT_SCRATCH_INIT, SOFTWARE_SCRATCH),
    field("user_sgpr_kernarg_preload_length", Field::PRELOAD_LENGTH, PRELOAD),
    field("user_sgpr_kernarg_preload_offset", Field::PRELOAD_OFFSET, PRELOAD),
    field("user_sgpr_private_segment_size", Field::PRIVATE_SEGMENT_SIZE, ALWAYS),
    field("wavefront_size32", Field::WAVE32, RDNA),
    field("uses_dynamic_stack", Field::USES_DYNAMIC_STACK, ALWAYS),
    field("system_sgpr_private_segment_wavefront_offset", Field::PRIVATE_SEGMENT, SOFTWARE_SCRATCH),
    field("enable_private_segment", Field::PRIVATE_SEGMENT, |target| !SOFTWARE_SCRATCH(target)),
    field("system_sgpr_workgroup_id_x", Field::WORKGROUP_ID_X, ALWAYS),
    field("system_sgpr_workgroup_id_y", Field::WORKGROUP_ID_Y, ALWAYS),
    field("system_sgpr_workgroup_id_z", Field::WORKGROUP_ID_Z, ALWAYS),
    field("system_sgpr_workgroup_info", Field::WORKGROUP_INFO, ALWAYS),
    field("system_vgpr_workitem_id", Field::WORKITEM_ID, ALWAYS),
    special("next_free_vgpr", Setting::NextFreeVgpr, ALWAYS),
    special("next_free_sgpr", Setting::NextFreeSgpr, ALWAYS),
    special("accum_offset", Setting::AccumOffset, UNIFIED),
    field("named_barrier_count", Field::NAMED_BARRIER_COUNT, |target| target.has(Feature::NamedBarriers)),
    special("reserve_vcc", Setting::ReserveVcc, ALWAYS),
    special("reserve_flat_scratch", Setting::ReserveFlatScratch, |target| target.has(Feature::FlatAddressSpace) && SOFTWARE_SCRATCH(target)),
    special("reserve_xnack_mask", Setting::ReserveXnackMask, |target| target.generation() >= Gfx8),
    field("float_round_mode_32", Field::ROUND_MODE_32, ALWAYS),
    field("float_round_mode_16_64", Field::ROUND_MODE_16_64, ALWAYS),
    field("float_denorm_mode_32", Field::DENORM_MODE_32, ALWAYS),
    field("float_denorm_mode_16_64", Field::DENORM_MODE_16_64, ALWAYS),
    field("dx10_clamp", Field::DX10_CLAMP, MODE_BITS),
    field("ieee_mode", Field::IEEE_MODE, MODE_BITS),
    field("fp16_overflow", Field::FP16_OVERFLOW, |target| target.generation() >= Gfx9),
    field("tg_split", Field::TG_SPLIT, |target| target.has(Feature::TgSplitSupport)),
    field("workgroup_processor_mode", Field::WGP_MODE, |target| target.has(Feature::TwoSimdsPerCu)),
    field("memory_ordered", Field::MEMORY_ORDERED, RDNA),
    field("forward_progress", Field::FORWARD_PROGRESS, RDNA),
    field("shared_vgpr_count", Field::SHARED_VGPR_COUNT, |target| RDNA(target) && BEFORE_GFX12(target)),
    field("inst_pref_size", Field::INST_PREF_SIZE_GFX12, |target| target.has(Feature::InstructionPrefetchSize)),
    field("round_robin_scheduling", Field::ROUND_ROBIN, |target| !BEFORE_GFX12(target)),
    field("exception_fp_ieee_invalid_op", Field::EXCEPTION_INVALID, ALWAYS),
    field("exception_fp_denorm_src", Field::EXCEPTION_DENORMAL, ALWAYS),
    field("exception_fp_ieee_div_zero", Field::EXCEPTION_DIVIDE_BY_ZERO, ALWAYS),
    field("exception_fp_ieee_overflow", Field::EXCEPTION_OVERFLOW, ALWAYS),
    field("exception_fp_ieee_underflow", Field::EXCEPTION_UNDERFLOW, ALWAYS),
    field("exception_fp_ieee_inexact", Field::EXCEPTION_INEXACT, ALWAYS),
    field("exception_int_div_zero", Field::EXCEPTION_INT_DIVIDE_BY_ZERO, ALWAYS),
];

/// The user SGPRs that each enabled input takes.
const USER_SGPRS: [(Field, u32); 8] = [
    (Field::PRIVATE_SEGMENT_BUFFER, 4),
    (Field::DISPATCH_PTR, 2),
    (Field::QUEUE_PTR, 2),
    (Field::KERNARG_SEGMENT_PTR, 2),
    (Field::DISPATCH_ID, 2),
    (Field::FLAT_SCRATCH_INIT, 2),
    (Field::PRIVATE_SEGMENT_SIZE, 1),
    (Field::PRELOAD_LENGTH, 1),
];

impl Directive {
    pub fn all() -> &'static [Self] {
        &DIRECTIVES
    }

    pub fn exists(&self, target: &Target) -> bool {
        (self.exists)(target)
    }

    fn field(&self, target: &Target) -> Option<Field> {
        match self.setting {
            Setting::Field(Field::INST_PREF_SIZE_GFX12)
                if !target.has(Feature::WideInstructionPrefetchSize) =>
            {
                Some(Field::INST_PREF_SIZE_GFX11)
            }
            Setting::Field(field) => Some(field),
            Setting::UserSgprCount => Some(user_sgpr_count(target)),
            _ => None,
        }
    }

    pub fn max(&self, target: &Target) -> u32 {
        match self.setting {
            Setting::ReserveVcc | Setting::ReserveFlatScratch | Setting::ReserveXnackMask => 1,
            _ => self.field(target).map_or(u32::MAX, Field::max),
        }
    }
}

fn user_sgpr_count(target: &Target) -> Field {
    if target.has(Feature::WideUserSgprCount) { Field::WIDE_USER_SGPR_COUNT } else { Field::USER_SGPR_COUNT }
}

/// The directives of one block, each with a value of at most its [`Directive::max`].
#[derive(Default)]
pub struct Block(pub Vec<(&'static Directive, u32)>);

/// What is wrong with a block, and the name of the directive that it is about.
pub type Fault = (&'static str, String);

fn ensure(holds: bool, directive: &'static str, message: impl FnOnce() -> String) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err((directive, format!(".amdhsa_{directive} {}", message()))) }
}

impl Block {
    fn get(&self, setting: Setting) -> Option<u32> {
        self.0.iter().find(|(directive, _)| directive.setting == setting).map(|(_, value)| *value)
    }

    fn required(&self, setting: Setting, name: &'static str) -> Result<u32, Fault> {
        self.get(setting).ok_or_else(|| (name, format!("this kernel needs .amdhsa_{name}")))
    }

    pub fn descriptor(&self, target: &Target) -> Result<KernelDescriptor, Fault> {
        let mut descriptor = KernelDescriptor {
            group_segment_size: self.get(Setting::GroupSize).unwrap_or(0),
            private_segment_size: self.get(Setting::PrivateSize).unwrap_or(0),
            kernarg_size: self.get(Setting::KernargSize).unwrap_or(0),
            ..defaults(target)
        };
        for (directive, value) in &self.0 {
            if let Some(field) = directive.field(target) {
                descriptor.set(field, *value);
            }
        }
        self.set_user_sgprs(&mut descriptor, target)?;
        self.set_vgprs(&mut descriptor, target)?;
        self.set_sgprs(&mut descriptor, target)?;
        Ok(descriptor)
    }

    fn set_user_sgprs(&self, descriptor: &mut KernelDescriptor, target: &Target) -> Result<(), Fault> {
        let implied: u32 = USER_SGPRS.iter().map(|(field, sgprs)| descriptor.get(*field) * sgprs).sum();
        let count = self.get(Setting::UserSgprCount).unwrap_or(implied);
        let field = user_sgpr_count(target);
        ensure(count >= implied, "user_sgpr_count", || {
            format!("is less than the {implied} that are enabled")
        })?;
        ensure(count <= field.max(), "user_sgpr_count", || {
            format!("would be {count}, but at most {} fit", field.max())
        })?;
        descriptor.set(field, count);
        let length = descriptor.get(Field::PRELOAD_LENGTH);
        let size = descriptor.kernarg_size;
        let end = 4 * (length + descriptor.get(Field::PRELOAD_OFFSET));
        ensure(length == 0 || size == 0 || end <= size, "user_sgpr_kernarg_preload_length", || {
            format!("reaches byte {end} of {size} bytes of arguments")
        })
    }

    fn set_vgprs(&self, descriptor: &mut KernelDescriptor, target: &Target) -> Result<(), Fault> {
        let wave32 = descriptor.get(Field::WAVE32) != 0;
        let granule = target.with_wave_size(if wave32 { 32 } else { 64 }).vgpr_descriptor_granule();
        let vgprs = self.required(Setting::NextFreeVgpr, "next_free_vgpr")?.max(1);
        let blocks = vgprs.div_ceil(granule) - 1;
        let most = (Field::VGPR_BLOCKS.max() + 1) * granule;
        ensure(vgprs <= most, "next_free_vgpr", || format!("must be at most {most}"))?;
        descriptor.set(Field::VGPR_BLOCKS, blocks);
        if UNIFIED(target) {
            let offset = self.required(Setting::AccumOffset, "accum_offset")?;
            let most = vgprs.next_multiple_of(4).min(256);
            let valid = offset % 4 == 0 && (4..=most).contains(&offset);
            ensure(valid, "accum_offset", || format!("must be a multiple of 4 from 4 to {most}"))?;
            descriptor.set(Field::ACCUM_OFFSET, offset / 4 - 1);
        } else if let Some(shared @ 1..) = self.get(Setting::Field(Field::SHARED_VGPR_COUNT)) {
            ensure(!wave32, "shared_vgpr_count", || "needs wave64".into())?;
            ensure(2 * shared + blocks <= 63, "shared_vgpr_count", || "leaves too few VGPRs".into())?;
        }
        Ok(())
    }

    fn set_sgprs(&self, descriptor: &mut KernelDescriptor, target: &Target) -> Result<(), Fault> {
        let numbered = self.required(Setting::NextFreeSgpr, "next_free_sgpr")?;
        let xnack = target.xnack().may_be_on();
        let agrees = self.get(Setting::ReserveXnackMask).is_none_or(|reserve| reserve == u32::from(xnack));
        ensure(agrees, "reserve_xnack_mask", || format!("does not match the target {target}"))?;
        if RDNA(target) {
            return Ok(());
        }
        let reserves = |setting| self.get(setting) != Some(0);
        let extra =
            target.extra_sgprs(reserves(Setting::ReserveVcc), reserves(Setting::ReserveFlatScratch), xnack);
        let most = max_next_free_sgpr(target, extra);
        ensure(numbered <= most, "next_free_sgpr", || format!("must be at most {most}"))?;
        let total =
            if target.has(Feature::SgprInitBug) { target.addressable_sgprs() } else { numbered + extra };
        descriptor.set(Field::SGPR_BLOCKS, total.max(1).div_ceil(target.sgpr_descriptor_granule()) - 1);
        Ok(())
    }

    /// The block that gives exactly this descriptor, if there is one. Register counts are the
    /// largest that round to the descriptor's.
    pub fn describing(descriptor: &KernelDescriptor, target: &Target, version: u8) -> Option<Self> {
        [(false, false), (true, false), (true, true)].into_iter().find_map(|(vcc, flat_scratch)| {
            let extra = target.extra_sgprs(vcc, flat_scratch, target.xnack().may_be_on());
            let sgprs = (descriptor.get(Field::SGPR_BLOCKS) + 1) * target.sgpr_descriptor_granule();
            let value = |directive: &Directive| match directive.setting {
                Setting::GroupSize => Some(descriptor.group_segment_size),
                Setting::PrivateSize => Some(descriptor.private_segment_size),
                Setting::KernargSize => Some(descriptor.kernarg_size),
                Setting::NextFreeVgpr => Some(allocated_vgprs(descriptor, target)),
                Setting::NextFreeSgpr if RDNA(target) => Some(target.addressable_sgprs()),
                Setting::NextFreeSgpr => Some((sgprs - extra).min(max_next_free_sgpr(target, extra))),
                Setting::AccumOffset => Some(4 * (descriptor.get(Field::ACCUM_OFFSET) + 1)),
                Setting::ReserveVcc => (!RDNA(target)).then_some(vcc.into()),
                Setting::ReserveFlatScratch => (!RDNA(target)).then_some(flat_scratch.into()),
                Setting::ReserveXnackMask => None,
                Setting::Field(Field::USES_DYNAMIC_STACK) if version < 5 => None,
                _ => directive.field(target).map(|field| descriptor.get(field)),
            };
            let existing = DIRECTIVES.iter().filter(|directive| directive.exists(target));
            let block = Self(existing.filter_map(|directive| Some((directive, value(directive)?))).collect());
            (block.descriptor(target) == Ok(KernelDescriptor { entry_offset: 0, ..*descriptor }))
                .then_some(block)
        })
    }
}

/// Before gfx8, and where a bug fixes the count, the special registers come out of the same limit.
fn max_next_free_sgpr(target: &Target, extra: u32) -> u32 {
    target.addressable_sgprs()
        - if target.has(Feature::AllocatedSgprs) && !target.has(Feature::XnackMaskInSgprs)
            || target.has(Feature::SgprInitBug)
        {
            extra
        } else {
            0
        }
}

/// The target at the wave size that a kernel runs with.
pub fn kernel_target(descriptor: &KernelDescriptor, target: &Target) -> Target {
    let wave32 = RDNA(target) && descriptor.get(Field::WAVE32) != 0 || !target.supports_wave_size(64);
    target.with_wave_size(if wave32 { 32 } else { 64 })
}

/// The VGPRs that a descriptor asks for, with the AGPRs where they share a file.
pub fn allocated_vgprs(descriptor: &KernelDescriptor, target: &Target) -> u32 {
    (descriptor.get(Field::VGPR_BLOCKS) + 1) * kernel_target(descriptor, target).vgpr_descriptor_granule()
}

fn defaults(target: &Target) -> KernelDescriptor {
    const KEEP_DENORMALS: u32 = 3;
    let mut descriptor = KernelDescriptor::default();
    descriptor.set(Field::DENORM_MODE_16_64, KEEP_DENORMALS);
    for (field, on) in [
        (Field::WORKGROUP_ID_X, true),
        (Field::DX10_CLAMP, MODE_BITS(target)),
        (Field::IEEE_MODE, MODE_BITS(target)),
        (Field::WAVE32, target.wave_size() == 32),
        (Field::WGP_MODE, target.wgp_mode()),
        (Field::MEMORY_ORDERED, RDNA(target)),
        (Field::FORWARD_PROGRESS, RDNA(target)),
        (Field::TG_SPLIT, target.has(Feature::TgSplitSupport) && target.has(Feature::TgSplit)),
    ] {
        descriptor.set(field, on);
    }
    descriptor
}
