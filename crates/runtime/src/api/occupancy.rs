//! What a kernel needs, and how many of its workgroups fit on the device.

use std::ffi::{c_int, c_uint};

use wavesmith_emu::KernelFacts;

use super::call::{Out, given, put};
use crate::handles::Address;
use crate::properties::{MULTIPROCESSORS, SIMDS_IN_MULTIPROCESSOR};
use crate::state::Runtime;
use crate::status::{Outcome, require};

/// `hipFuncAttributes`.
#[repr(C)]
#[derive(Default)]
pub struct Attributes {
    binary_version: c_uint,
    cache_mode: c_uint,
    constant_bytes: usize,
    private_bytes: usize,
    max_dynamic_lds: c_uint,
    max_workgroup_size: c_uint,
    vgprs: c_uint,
    preferred_carveout: c_uint,
    ptx_version: c_uint,
    lds_bytes: usize,
}

/// `function` is a handle, or the address of a stub.
fn facts(runtime: &mut Runtime, function: Address) -> Outcome<&KernelFacts> {
    let function = runtime.modules.function_for(&mut runtime.device, function)?;
    Ok(&runtime.modules.functions.get(function)?.facts)
}

fn attributes(facts: &KernelFacts) -> Attributes {
    let [major, minor, _] = facts.target.processor().version();
    Attributes {
        binary_version: 10 * major + minor,
        ptx_version: 10 * major + minor,
        private_bytes: facts.private_bytes as usize,
        max_dynamic_lds: facts.target.lds_size().saturating_sub(facts.lds_bytes),
        max_workgroup_size: facts.max_workgroup_size,
        vgprs: facts.vgprs,
        lds_bytes: facts.lds_bytes as usize,
        ..Attributes::default()
    }
}

/// The workgroups of `size` work-items that one multiprocessor holds.
pub fn resident_workgroups(facts: &KernelFacts, size: u32, dynamic_lds: usize) -> u32 {
    let target = &facts.target;
    let waves = target.occupancy_with_vgprs(facts.vgprs).min(target.occupancy_with_sgprs(facts.sgprs));
    let by_registers = waves * SIMDS_IN_MULTIPROCESSOR / size.div_ceil(target.wave_size());
    let by_lds = target.lds_size() as usize / dynamic_lds.saturating_add(facts.lds_bytes as usize).max(1);
    if size > facts.max_workgroup_size { 0 } else { by_registers.min(by_lds as u32) }
}

calls! {
    hipFuncGetAttributes(runtime, place: Out<Attributes>, function: Address) {
        put(place, attributes(facts(runtime, function)?))
    }
    hipFuncGetAttribute(runtime, value: Out<c_uint>, attribute: c_uint, function: Address) {
        let all = attributes(facts(runtime, function)?);
        let in_order = [
            all.max_workgroup_size,
            all.lds_bytes as c_uint,
            all.constant_bytes as c_uint,
            all.private_bytes as c_uint,
            all.vgprs,
            all.ptx_version,
            all.binary_version,
            all.cache_mode,
            all.max_dynamic_lds,
            all.preferred_carveout,
        ];
        put(value, *given(in_order.get(attribute as usize))?)
    }
    hipOccupancyMaxActiveBlocksPerMultiprocessor(
        runtime, count: Out<c_uint>, function: Address, size: c_int, dynamic_lds: usize
    ) {
        require(size > 0)?;
        put(count, resident_workgroups(facts(runtime, function)?, size as u32, dynamic_lds))
    }
    // The largest size that lets the most work-items run, and the grid that then fills the device.
    hipOccupancyMaxPotentialBlockSize(
        runtime, grid: Out<c_uint>, block: Out<c_uint>, function: Address, dynamic_lds: usize, limit: c_int
    ) {
        let facts = facts(runtime, function)?;
        let most = facts.max_workgroup_size.min(if limit > 0 { limit as u32 } else { u32::MAX }).max(1);
        let lanes = facts.target.wave_size();
        let sizes = (lanes..most).step_by(lanes as usize).chain([most]);
        let best = given(sizes.max_by_key(|&size| size * resident_workgroups(facts, size, dynamic_lds)))?;
        put(grid, MULTIPROCESSORS * resident_workgroups(facts, best, dynamic_lds)).and(put(block, best))
    }
}
