//! What the functions of a module must agree on before any is compiled: where LDS variables lie, and which of the
//! dispatch's values each function and its callees read.
//!
//! It assumes an optimised module, which refers only to what it needs. A variable that only kernels use gets an
//! address in each of them. One that another function uses is *shared*, and has the same address in every kernel
//! that may reach that function.

mod scan;
mod variables;

use wavesmith_ir::{Function, FunctionId, Global, GlobalId, Module, Space};
use wavesmith_isa::{Feature, Os, Target};
use wavesmith_mir::Needs;
use wavesmith_object::Hidden;
use wavesmith_support::{Result, bail};

pub(crate) use self::scan::callee_convention;
use self::variables::{Ends, Variables};

const MOST_NAMED_BARRIERS: u32 = 16;

#[derive(Clone, Debug, Default)]
pub struct FunctionLayout {
    pub is_defined: bool,
    pub needs: Needs,
    /// The optional hidden arguments that it or its callees may read.
    pub hidden: Hidden,
    pub callees: Vec<FunctionId>,
    /// The bytes before the dispatch's dynamic allocation.
    pub lds_size: u32,
    pub has_dynamic_lds: bool,
    pub named_barriers: u32,
    /// A kernel's own variables.
    variables: Variables,
}

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub os: Os,
    pub functions: Vec<FunctionLayout>,
    shared: Variables,
    /// The global data share is a memory of its own, which all functions see alike.
    gds: Variables,
}

impl Layout {
    pub fn new(module: &Module, target: &Target, os: Os) -> Result<Self> {
        let mut functions = Vec::with_capacity(module.functions.len());
        let mut shared = Vec::new();
        for function in &module.functions {
            let scan::Found { mut needs, hidden, callees, mut variables } =
                scan::function(module, function, target);
            if !owns_lds(function) && !variables.is_empty() {
                needs |= Needs::SHARED_LDS;
                shared.append(&mut variables);
            }
            let is_defined = function.is_defined();
            let variables = Variables::new(variables);
            functions.push(FunctionLayout {
                is_defined,
                needs,
                hidden,
                callees,
                variables,
                ..FunctionLayout::default()
            });
        }
        inherit_from_callees(&mut functions);

        let globals = (0..module.globals.len()).map(GlobalId::new);
        let mut gds =
            Variables::new(globals.filter(|id| module.globals[id.index()].space == Space::REGION).collect());
        gds.place_static(module, Ends::EMPTY);
        let mut layout = Self { os, functions, shared: Variables::new(shared), gds };
        layout.place_lds(module, target)?;
        Ok(layout)
    }

    /// The shared variables come first, then each kernel's own, and then the dynamic allocation.
    fn place_lds(&mut self, module: &Module, target: &Target) -> Result<()> {
        let shared_ends = self.shared.place_static(module, Ends::EMPTY);
        // A shared dynamic variable has one address too, so it lies past the variables of every kernel that shares.
        let mut common_end = shared_ends.lds;
        let mut all_ends = Vec::with_capacity(self.functions.len());
        for layout in &mut self.functions {
            let ends = if layout.needs.contains(Needs::SHARED_LDS) {
                layout.variables.remove_all(&self.shared);
                let ends = layout.variables.place_static(module, shared_ends);
                common_end = common_end.max(ends.lds);
                ends
            } else {
                layout.variables.place_static(module, Ends::EMPTY)
            };
            all_ends.push(ends);
        }
        let shared_dynamic = self.shared.place_dynamic(module, common_end);

        for ((layout, ends), function) in self.functions.iter_mut().zip(all_ends).zip(&module.functions) {
            let shared_dynamic = if layout.needs.contains(Needs::SHARED_LDS) { shared_dynamic } else { None };
            let dynamic =
                layout.variables.place_dynamic(module, shared_dynamic.unwrap_or(ends.lds)).or(shared_dynamic);
            layout.lds_size = checked_size(function, dynamic.unwrap_or(ends.lds), target)?;
            layout.has_dynamic_lds = dynamic.is_some();
            layout.named_barriers = checked_barrier_count(function, ends, target)?;
        }
        Ok(())
    }

    /// The address of a variable in LDS or in the global data share, or the number of a named barrier.
    pub fn lds_address(&self, function: FunctionId, variable: GlobalId) -> u32 {
        let own = &self.functions[function.index()].variables;
        [own, &self.shared, &self.gds]
            .into_iter()
            .find_map(|variables| variables.address(variable))
            .unwrap_or(0)
    }
}

/// Whether its dispatch allocates LDS for it, so that its variables can go anywhere.
fn owns_lds(function: &Function) -> bool {
    function.convention.is_entry() && !function.convention.is_chain()
}

/// Adds to each function what its callees need, until nothing changes.
fn inherit_from_callees(functions: &mut [FunctionLayout]) {
    let mut changed = true;
    while changed {
        changed = false;
        for index in 0..functions.len() {
            let caller = &functions[index];
            let mut needs = caller.needs;
            let mut hidden = caller.hidden;
            for callee in caller.callees.iter().map(|id| &functions[id.index()]) {
                needs |= callee.needs & Needs::INHERITED;
                hidden |= callee.hidden;
            }
            changed |= needs != caller.needs || hidden != caller.hidden;
            functions[index].needs = needs;
            functions[index].hidden = hidden;
        }
    }
}

fn checked_size(function: &Function, size: u64, target: &Target) -> Result<u32> {
    let limit = target.lds_size();
    if size > u64::from(limit) {
        let has_saturated = size >= u64::from(u32::MAX);
        let at_least = if has_saturated { "at least " } else { "" };
        bail!(
            function.loc,
            "`{}` needs {at_least}{size} bytes of LDS, and a workgroup can have {limit}",
            function.name
        );
    }
    Ok(size as u32)
}

fn checked_barrier_count(function: &Function, ends: Ends, target: &Target) -> Result<u32> {
    let count = (ends.barriers as u32).div_ceil(Global::BARRIER_BYTES) - 1;
    let limit = if target.has(Feature::SplitBarriers) { MOST_NAMED_BARRIERS } else { 0 };
    if count > limit {
        bail!(
            function.loc,
            "`{}` needs {count} named barriers, and a workgroup can have {limit}",
            function.name
        );
    }
    Ok(count)
}
