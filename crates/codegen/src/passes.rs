//! Hands each pass what it needs of the [`Job`], and says when it applies.

use wavesmith_ir::Convention;
use wavesmith_isa::Feature;
use wavesmith_mir::{Bank, limits};
use wavesmith_regalloc::{Environment, Failure};
use wavesmith_select::Request;
use wavesmith_support::Result;

use crate::job::{Job, Memory};
use crate::{
    branches, delays, dual, encode, hazards, high_vgprs, inline_asm, lower, m0, release, schedule, unpack,
    waits, windows,
};

/// Whether some instructions run with other lanes than control flow has active.
pub fn has_windows(job: &Job<'_>) -> bool {
    job.inputs.needs.contains(wavesmith_mir::Needs::WIDE_MODES)
}

pub fn has_inline_asm(job: &Job<'_>) -> bool {
    !job.memory.code.asm.is_empty()
}

pub fn select(job: &mut Job<'_>) -> Result<()> {
    let layout = &job.shared.layout;
    let request = Request { module: job.module, layout, id: job.id, target: job.target, inputs: &job.inputs };
    job.memory.selection.run(request, &mut job.memory.code)?;
    // The text of an instruction cannot name a higher VGPR.
    if job.memory.code.asm.iter().any(|statement| job.module.inline_asm[statement.index].text.contains('$')) {
        job.limits.vgprs = job.limits.vgprs.min(job.target.addressable_vgprs());
    }
    Ok(())
}

pub fn open_windows(job: &mut Job<'_>) -> Result<()> {
    windows::open(&mut job.memory.code, job.target);
    Ok(())
}

pub fn schedule(job: &mut Job<'_>) -> Result<()> {
    job.require_liveness();
    let Memory { scheduler, code, liveness, .. } = job.memory;
    if job.function.convention == Convention::Kernel {
        let layout = &job.shared.layout.functions[job.id.index()];
        let reached = if layout.has_dynamic_lds { schedule::reached_lds(code, job.target) } else { 0 };
        let waves = limits::waves_with_lds(job.function, layout.lds_size.max(reached), job.target);
        job.limits.waves = job.limits.waves.min(waves);
    }
    job.estimate = scheduler.run(code, liveness, job.target, &job.limits);
    Ok(())
}

pub fn allocate(job: &mut Job<'_>) -> Result<()> {
    job.require_liveness();
    let Memory { allocator, scheduler, code, liveness, .. } = job.memory;
    let has_stack = job.inputs.has_stack(job.function);
    let environment = Environment::new(code, job.target, &job.limits, &job.inputs, has_stack);
    let mut outcome = allocator.run(code, liveness, environment, job.estimate, job.verifies);
    while matches!(outcome, Err(Failure::OverBudget)) {
        let estimate = scheduler.tighten(code);
        outcome = allocator.run(code, liveness, environment, estimate, job.verifies);
    }
    let (registers, limit) = match outcome {
        Ok(()) => return Ok(()),
        Err(Failure::OverBudget) => unreachable!("the loop goes on until there is no slack"),
        Err(Failure::Wrong(fault)) => panic!("{fault}"),
        Err(Failure::TooFew(Bank::Scalar)) => ("SGPRs", job.limits.sgprs),
        Err(Failure::TooFew(Bank::Vector)) => ("VGPRs", job.limits.vgprs),
        Err(Failure::TooFew(Bank::Accumulator)) => ("AGPRs", job.limits.agprs),
    };
    Err(job.does_not_fit(format_args!(
        "it needs more than the {limit} {registers} that it may have, for values that cannot be spilled"
    )))
}

pub fn rewrite(job: &mut Job<'_>) -> Result<()> {
    let Memory { allocator, code, .. } = job.memory;
    let Some(usage) = lower::lower(code, &allocator.registers, job.function, &job.inputs, job.target) else {
        limits::check_private_memory(job.function, code.frame.size, job.target)?;
        let vgprs = job.target.addressable_vgprs();
        return Err(job.does_not_fit(format_args!("none of its {vgprs} VGPRs is free to hold saved SGPRs")));
    };
    job.usage = usage;
    Ok(())
}

pub fn has_high_vgprs(job: &Job<'_>) -> bool {
    job.usage.vgprs > job.target.addressable_vgprs()
}

pub fn lower_scales(job: &mut Job<'_>) -> Result<()> {
    high_vgprs::lower_scales(&mut job.memory.code);
    Ok(())
}

pub fn set_vgpr_msb(job: &mut Job<'_>) -> Result<()> {
    high_vgprs::set_high_bits(&mut job.memory.code, job.target);
    Ok(())
}

pub fn fold_vgprs(job: &mut Job<'_>) -> Result<()> {
    high_vgprs::keep_low_bits(&mut job.memory.code);
    Ok(())
}

pub fn assemble_inline(job: &mut Job<'_>) -> Result<()> {
    let definitions = job.shared.asm.inherited(job.id);
    let code = &mut job.memory.code;
    inline_asm::assemble(code, job.module, definitions, job.target, job.inputs.os)?;
    // The text may name registers that no constraint mentions, and the wave must have those too.
    code.asm.iter().for_each(|statement| job.usage.add_all(&statement.instructions));
    Ok(())
}

pub fn has_shift_hazard(job: &Job<'_>) -> bool {
    job.target.has(Feature::Shift64HighRegisterBug)
}

pub fn move_shift_counts(job: &mut Job<'_>) -> Result<()> {
    hazards::shift::move_counts_off_last_vgpr(&mut job.memory.code, &mut job.usage, job.target);
    Ok(())
}

pub fn track_m0(job: &mut Job<'_>) -> Result<()> {
    m0::track(&mut job.memory.code, job.target);
    Ok(())
}

pub fn join_windows(job: &mut Job<'_>) -> Result<()> {
    windows::join(&mut job.memory.code, job.target);
    Ok(())
}

pub fn simplify_branches(job: &mut Job<'_>) -> Result<()> {
    branches::simplify(&mut job.memory.code);
    Ok(())
}

pub fn has_packed_f32_beside_mfma(job: &Job<'_>) -> bool {
    job.target.has(Feature::Mai) && job.target.has(Feature::PackedFp32)
}

pub fn unpack_beside_mfma(job: &mut Job<'_>) -> Result<()> {
    unpack::run(&mut job.memory.code, job.target);
    Ok(())
}

pub fn has_dual_issue(job: &Job<'_>) -> bool {
    job.target.has(Feature::Vopd) && job.target.wave_size() == 32
}

pub fn pair_up(job: &mut Job<'_>) -> Result<()> {
    let start = job.start();
    dual::pair_up(&mut job.memory.code, job.target, start);
    Ok(())
}

pub fn insert_waits(job: &mut Job<'_>) -> Result<()> {
    let start = job.start();
    waits::insert(&mut job.memory.code, &mut job.memory.tickets, job.target, start);
    Ok(())
}

pub fn avoid_hazards(job: &mut Job<'_>) -> Result<()> {
    let start = job.start();
    let may_be_graphics =
        !matches!(job.function.convention, Convention::Kernel | Convention::C) || has_windows(job);
    hazards::avoid(&mut job.memory.code, &mut job.usage, job.target, start);
    if may_be_graphics {
        hazards::exports::avoid(&mut job.memory.code, job.target, start);
    }
    Ok(())
}

pub fn takes_hints(job: &Job<'_>) -> bool {
    job.target.supports(wavesmith_isa::op::S_CLAUSE)
}

pub fn add_hints(job: &mut Job<'_>) -> Result<()> {
    delays::add_hints(&mut job.memory.code, &mut job.memory.pipeline, job.target);
    Ok(())
}

pub fn may_release_vgprs(job: &Job<'_>) -> bool {
    job.target.has(Feature::EarlyVgprRelease)
        && job.function.convention == Convention::Kernel
        && !job.inputs.moves_stack()
}

pub fn release_vgprs(job: &mut Job<'_>) -> Result<()> {
    release::release_vgprs(&mut job.memory.code, job.usage, job.target);
    Ok(())
}

pub fn encode(job: &mut Job<'_>) -> Result<()> {
    let context = encode::Context {
        module: job.module,
        target: job.target,
        inputs: &job.inputs,
        loc: job.function.loc,
        verifies: job.verifies,
    };
    job.encoded = Some(encode::encode(&job.memory.code, context)?);
    limits::check_vgprs(job.function, job.usage.vgprs, job.target)
}
