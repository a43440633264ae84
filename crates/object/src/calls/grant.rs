//! Writes what a kernel's callees need into its descriptor and its metadata.

use std::collections::{BTreeMap, BTreeSet};

use wavesmith_isa::{Feature, Target};

use super::needs::{Needs, read_descriptor, wave_size};
use super::routine::Routines;
use super::scan::Registers;
use crate::{Document, Error, Field, KernelDescriptor, Metadata, Object};

/// The most private memory that a wave can have.
const MAX_WAVE_BYTES: u32 = 8191 * 1024;
/// AGPRs that share the VGPRs' file start at a multiple of this.
const ACCUM_GRANULE: u32 = 4;
/// The descriptor counts named barriers in these.
const BARRIER_GRANULE: u32 = 4;
const STACK_ALIGN: u32 = 16;

pub fn apply(
    object: &mut Object,
    routines: &Routines,
    all_needs: &[Needs],
    warnings: &mut BTreeSet<String>,
) -> Result<(), Error> {
    let mut document = object.metadata_document()?;
    let mut entries = BTreeMap::new();
    if let Some(document) = document.as_mut().filter(|document| document.get("amdhsa.kernels").is_some())
        && let Document::Array(kernels) = document.field("amdhsa.kernels")
    {
        for entry in kernels {
            let symbol = entry.get(".symbol").and_then(Document::as_str).unwrap_or_default();
            entries.insert(symbol.to_owned(), entry);
        }
    }
    for needs in all_needs {
        let symbol = object[needs.descriptor].clone();
        let descriptor = read_descriptor(object, needs.descriptor);
        let target = object.target.with_wave_size(wave_size(object, &descriptor));
        let mut absent = Document::Nil;
        let mut kernel = Kernel {
            name: &routines.all[needs.kernel].name,
            target: target.with_feature(Feature::CuMode, descriptor.get(Field::WGP_MODE) == 0),
            descriptor,
            metadata: entries.remove(&symbol.name).unwrap_or(&mut absent),
        };
        let granted = kernel
            .grant_registers(needs.registers, warnings)
            .and_then(|()| kernel.grant_stack(needs, object.version))
            .and_then(|()| kernel.grant_lds(needs, routines));
        granted.map_err(|reason| Error::Call { kernel: kernel.name.into(), reason })?;
        let bytes = &mut object[symbol.section].bytes[symbol.offset as usize..][..KernelDescriptor::SIZE];
        bytes.copy_from_slice(&kernel.descriptor.to_bytes());
    }
    if let Some(document) = document {
        object.metadata = Metadata::Encoded(document.encode());
    }
    Ok(())
}

/// A method that fails gives the reason.
struct Kernel<'a> {
    name: &'a str,
    target: Target,
    descriptor: KernelDescriptor,
    metadata: &'a mut Document,
}

impl Kernel<'_> {
    fn stated(&self, key: &str) -> Option<u32> {
        self.metadata.get(key)?.as_u64()?.try_into().ok()
    }

    fn state(&mut self, key: &str, value: u32) {
        *self.metadata.field(key) = Document::Int(value.into());
    }

    /// Makes a field that counts granules, less one, cover `count`.
    fn cover(&mut self, field: Field, granule: u32, count: u32) {
        let granules = count.div_ceil(granule).saturating_sub(1).min(field.max());
        self.descriptor.set(field, granules.max(self.descriptor.get(field)));
    }

    fn grant_registers(&mut self, needed: Registers, warnings: &mut BTreeSet<String>) -> Result<(), String> {
        let target = self.target;
        let allocated = (self.descriptor.get(Field::VGPR_BLOCKS) + 1) * target.vgpr_descriptor_granule();
        let mut agprs = needed.agprs.max(self.stated(".agpr_count").unwrap_or(0));
        let mut vgprs = needed.vgprs.max(needed.agprs);
        if target.has(Feature::UnifiedRegisterFile) {
            let accum_offset = |it: &KernelDescriptor| (it.get(Field::ACCUM_OFFSET) + 1) * ACCUM_GRANULE;
            // Hand-written metadata may understate, so the kernel keeps all that its descriptor gave it.
            let own_agprs = allocated.saturating_sub(accum_offset(&self.descriptor));
            if own_agprs >= target.vgpr_descriptor_granule() || self.stated(".agpr_count").is_none() {
                agprs = agprs.max(own_agprs);
            }
            self.cover(Field::ACCUM_OFFSET, ACCUM_GRANULE, needed.vgprs);
            vgprs =
                if agprs > 0 { accum_offset(&self.descriptor).saturating_add(agprs) } else { needed.vgprs };
        }
        if vgprs > target.max_vgprs_per_wave() {
            return Err(format!(
                "it would need {vgprs} VGPRs, and a wave can have {}",
                target.max_vgprs_per_wave()
            ));
        }
        self.cover(Field::VGPR_BLOCKS, target.vgpr_descriptor_granule(), vgprs);
        self.state(".vgpr_count", vgprs.max(self.stated(".vgpr_count").unwrap_or(allocated)));
        if target.has(Feature::Mai) {
            self.state(".agpr_count", agprs);
        }

        // Any callee may use `vcc` and flat addresses of the stack.
        let mut sgprs = needed.sgprs + target.extra_sgprs(true, true, true);
        if target.has(Feature::SgprInitBug) {
            sgprs = target.addressable_sgprs();
        }
        if target.has(Feature::AllocatedSgprs) {
            self.cover(Field::SGPR_BLOCKS, target.sgpr_descriptor_granule(), sgprs);
        }
        self.state(".sgpr_count", sgprs.max(self.stated(".sgpr_count").unwrap_or(0)));
        self.limit_workgroup(vgprs, warnings)
    }

    /// All waves of a workgroup must fit on one compute unit together.
    fn limit_workgroup(&mut self, vgprs: u32, warnings: &mut BTreeSet<String>) -> Result<(), String> {
        let target = self.target;
        let is_half_unit = target.has(Feature::TwoSimdsPerCu) && !target.wgp_mode();
        let simds = if is_half_unit { 2 } else { 4 };
        let largest = target.occupancy_with_vgprs(vgprs) * simds * target.wave_size();
        if self.stated(".max_flat_workgroup_size").is_none_or(|stated| stated <= largest) {
            return Ok(());
        }
        let reason = format!("{vgprs} VGPRs, which leave room for {largest} work-items in a workgroup");
        if self.metadata.get(".reqd_workgroup_size").is_some() {
            return Err(format!("it would need {reason}, and it requires more"));
        }
        warnings.insert(format!("with its callees, `{}` needs {reason}", self.name));
        self.state(".max_flat_workgroup_size", largest);
        Ok(())
    }

    fn grant_stack(&mut self, needs: &Needs, version: u8) -> Result<(), String> {
        if needs.stack == 0 {
            return Ok(());
        }
        if self.descriptor.get(Field::PRIVATE_SEGMENT) == 0 {
            return Err("its callees need a stack, and its descriptor enables no private segment".into());
        }
        let own = u64::from(self.descriptor.private_segment_size).next_multiple_of(STACK_ALIGN.into());
        let size = own + u64::from(needs.stack).next_multiple_of(STACK_ALIGN.into());
        let limit = MAX_WAVE_BYTES / self.target.wave_size();
        if size > limit.into() {
            return Err(format!(
                "it would need {size} bytes of private memory, and a work-item can have {limit}"
            ));
        }
        self.descriptor.private_segment_size = size as u32;
        self.state(".private_segment_fixed_size", size as u32);
        if needs.has_dynamic_stack && version >= 5 {
            self.descriptor.set(Field::USES_DYNAMIC_STACK, true);
            *self.metadata.field(".uses_dynamic_stack") = Document::Bool(true);
        }
        Ok(())
    }

    /// Each object's LDS variables start at address 0, and its code holds their addresses as constants.
    /// So only one object that a kernel reaches can have any.
    fn grant_lds(&mut self, needs: &Needs, routines: &Routines) -> Result<(), String> {
        let kernel = &routines.all[needs.kernel];
        let arguments = self.metadata.get(".args").map_or(&[][..], Document::items);
        let is_dynamic_size = |it: &Document| {
            it.get(".value_kind").and_then(Document::as_str) == Some("hidden_dynamic_lds_size")
        };
        let has_lds = self.descriptor.group_segment_size > 0
            || kernel.record.lds_size.is_some()
            || arguments.iter().any(is_dynamic_size);
        let has_barriers =
            self.target.has(Feature::NamedBarriers) && self.descriptor.get(Field::NAMED_BARRIER_COUNT) > 0;
        let mut lds_owner = has_lds.then_some(kernel);
        let mut barrier_owner = has_barriers.then_some(kernel);
        let foreign =
            needs.callees.iter().map(|&index| &routines.all[index]).filter(|it| it.object != kernel.object);
        for callee in foreign {
            let clash = |owner: &str, what: &str| {
                format!(
                    "`{owner}` and `{}` are in different objects and both have {what}, which would overlap; \
                     compile them together, or with --link",
                    callee.name
                )
            };
            if let Some(size) = callee.record.lds_size {
                let owner = *lds_owner.get_or_insert(callee);
                // Dynamic LDS alone is at address 0 for both, as it should be.
                let size = size.max(self.descriptor.group_segment_size);
                if owner.object != callee.object && size > 0 {
                    return Err(clash(&owner.name, "LDS variables"));
                }
                self.descriptor.group_segment_size = size;
                self.state(".group_segment_fixed_size", size);
            }
            if let Some(count) = callee.record.named_barriers {
                let owner = *barrier_owner.get_or_insert(callee);
                if owner.object != callee.object {
                    return Err(clash(&owner.name, "named barriers"));
                }
                if self.target.has(Feature::NamedBarriers) {
                    let field = Field::NAMED_BARRIER_COUNT;
                    self.descriptor.set(field, count.div_ceil(BARRIER_GRANULE).min(field.max()));
                }
            }
        }
        Ok(())
    }
}
