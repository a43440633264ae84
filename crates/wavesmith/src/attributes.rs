//! The `amdgpu` attributes and module flags that are left when a reader has taken those that shape a
//! function. Each is honoured, or is a hint that cannot change a result, or gets a warning.

use std::collections::BTreeSet;

use wavesmith_ir::{Function, Module};
use wavesmith_isa::{Feature, Setting, Target};
use wavesmith_support::{Diagnostic, Loc, Result, bail};

const SPLIT_WORKGROUPS: &str = "amdgpu-tg-split";

/// Attributes that the back end reads, without their `amdgpu-`.
const HONOURED: &[&str] = &[
    "32bit-address-high-bits",
    "cluster-dims",
    "color-export",
    "depth-export",
    "git-ptr-high",
    "no-fwd-progress",
    "ps-wqm-outputs",
    "tg-split",
];

/// Attributes that tune LLVM's heuristics, or record what it has inferred from the code.
const HINTS: &[&str] = &[
    "agpr-alloc",
    "calls",
    "dispatch-id",
    "dispatch-ptr",
    "expert-scheduling-mode",
    "hard-clause-length-limit",
    "implicitarg-num-bytes",
    "implicitarg-ptr",
    "kernarg-segment-ptr",
    "max-memory-clause",
    "max-memory-cluster-dwords",
    "memory-bound",
    "nsa-threshold",
    "post-ra-direction",
    "post-sched-strategy",
    "prealloc-sgpr-spill-vgprs",
    "promote-alloca-to-vector-max-regs",
    "promote-alloca-to-vector-vgpr-ratio",
    "queue-ptr",
    "sched-strategy",
    "sgpr-hazard-boundary-cull",
    "sgpr-hazard-mem-wait-cull",
    "sgpr-hazard-mem-wait-cull-threshold",
    "stack-objects",
    "unroll-threshold",
    "use-amdgpu-trackers",
    "wave-limiter",
    "wave-priority-threshold",
    "work-group-id-x",
    "work-group-id-y",
    "work-group-id-z",
    "work-item-id-x",
    "work-item-id-y",
    "work-item-id-z",
];

/// Gives the target that the module asks for, and adds a warning for each name that is not honoured.
pub(crate) fn apply(
    module: &mut Module,
    mut target: Target,
    warnings: &mut Vec<Diagnostic>,
) -> Result<Target> {
    let mut warned = BTreeSet::new();
    for function in module.functions.iter().filter(|function| function.is_defined()) {
        for (name, _) in &function.attributes.others {
            if !is_known(name, &target) && warned.insert(name) {
                let message = format!("the attribute \"{}\" is not honoured", name.escape_debug());
                warnings.push(*Diagnostic::error(function.loc, message));
            }
        }
    }
    for (name, value) in &module.flags {
        if !apply_flag(name, *value, &mut target)? && warned.insert(name) {
            let message = format!("the module flag \"{}\" is not honoured", name.escape_debug());
            warnings.push(*Diagnostic::error(Loc::NONE, message));
        }
    }
    Ok(with_split_workgroups(module, target))
}

fn can_split_workgroups(target: &Target) -> bool {
    target.has(Feature::TgSplitSupport)
}

fn is_known(name: &str, target: &Target) -> bool {
    if name == SPLIT_WORKGROUPS {
        return can_split_workgroups(target);
    }
    match name.strip_prefix("amdgpu-") {
        Some(short) => HONOURED.contains(&short) || HINTS.contains(&short),
        None => !name.starts_with("amdgpu"),
    }
}

/// Returns whether the flag is honoured.
fn apply_flag(name: &str, value: Option<i64>, target: &mut Target) -> Result<bool> {
    let (feature, setting, is_on) = match (name, value) {
        ("amdgpu.xnack", Some(value)) => ("xnack", target.xnack(), value != 0),
        ("amdgpu.sramecc", Some(value)) => ("sramecc", target.sramecc(), value != 0),
        // Any, relaxed or strict. Buffer accesses are never merged, which suits all three.
        ("amdgpu.buffer.oob.mode" | "amdgpu.tbuffer.oob.mode", Some(0..=2)) => return Ok(true),
        // These record how the front end has lowered `printf`.
        ("amdgpu_printf_kind" | "amdgpu_hostcall", _) => return Ok(true),
        _ => return Ok(false),
    };
    if setting == if is_on { Setting::Off } else { Setting::On } {
        let sign = if is_on { '+' } else { '-' };
        bail!(
            Loc::NONE,
            "the module flag \"{name}\" asks for {feature}{sign}, and the target is {}",
            target.id()
        );
    }
    Ok(target.switch(feature, is_on).is_ok())
}

/// Each kernel says for itself whether its workgroups may be split. Kernels share functions, so if any
/// does, all code gets the stronger memory model that this needs.
fn with_split_workgroups(module: &mut Module, target: Target) -> Target {
    if !can_split_workgroups(&target) {
        return target;
    }
    for function in &mut module.functions {
        let attributes = &mut function.attributes;
        if target.has(Feature::TgSplit) || attributes.target_features.split(',').any(|it| it == "+tgsplit") {
            attributes.others.push((SPLIT_WORKGROUPS.into(), String::new()));
        }
    }
    let splits = |function: &Function| function.attributes.is_set(SPLIT_WORKGROUPS);
    target.with_feature(Feature::TgSplit, module.functions.iter().any(splits))
}
