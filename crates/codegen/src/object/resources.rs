//! The registers and the stack that each function needs together with everything that it may call.

use wavesmith_ir::Module;
use wavesmith_mir::Needs;
use wavesmith_select::layout::Layout;

use crate::compiled::Compiled;
use crate::registers::Usage;

/// What is assumed of a function in another object, as LLVM assumes it. Linking corrects it.
const UNKNOWN_CALLEE: Usage = Usage { sgprs: 48, vgprs: 32, agprs: 0, uses_vcc: true };

#[derive(Clone, Copy, Debug, Default)]
pub struct Resources {
    pub usage: Usage,
    pub stack: u32,
    /// Recursion, an unknown callee or a dynamic allocation leaves the stack's size open.
    pub has_dynamic_stack: bool,
}

/// Indexed like the module's functions. It walks the call graph depth first, without recursion.
pub fn totals(functions: &[(usize, Compiled)], module: &Module, layout: &Layout) -> Vec<Resources> {
    let mut own = vec![Resources::default(); layout.functions.len()];
    let mut any_callee = UNKNOWN_CALLEE;
    for (index, compiled) in functions {
        let has_dynamic_stack =
            layout.functions[*index].needs.intersects(Needs::DYNAMIC_ALLOCA | Needs::UNKNOWN_CALLS);
        own[*index] = Resources { usage: compiled.usage, stack: compiled.frame.size, has_dynamic_stack };
        if !module.functions[*index].convention.is_entry() {
            any_callee = any_callee.max(compiled.usage);
        }
    }
    let mut totals = own.clone();
    let mut is_entered = vec![false; own.len()];
    let mut is_finished = vec![false; own.len()];
    let mut stack: Vec<usize> = functions.iter().map(|(index, _)| *index).collect();
    while let Some(&index) = stack.last() {
        let callees = layout.functions[index].callees.iter().map(|callee| callee.index());
        if !std::mem::replace(&mut is_entered[index], true) {
            stack.extend(callees.filter(|&callee| !is_entered[callee]));
            continue;
        }
        stack.pop();
        if is_finished[index] {
            continue;
        }
        let mut total = own[index];
        // A callee that is not finished is on the way here, so this is recursion.
        if layout.functions[index].needs.contains(Needs::UNKNOWN_CALLS)
            || callees.clone().any(|callee| !is_finished[callee])
        {
            total.usage = total.usage.max(any_callee);
            total.has_dynamic_stack = true;
        }
        for callee in callees.map(|callee| totals[callee]) {
            total.usage = total.usage.max(callee.usage);
            total.stack = total.stack.max(own[index].stack.saturating_add(callee.stack));
            total.has_dynamic_stack |= callee.has_dynamic_stack;
        }
        totals[index] = total;
        is_finished[index] = true;
    }
    totals
}
