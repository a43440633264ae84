//! What the functions of a module must agree on before any is compiled: where LDS variables lie, and
//! which of the dispatch's values each function and its callees read.

use wavesmith_ir::{self as ir, Convention, FunctionId, GlobalId, Init, Intrinsic, Module, Opcode, Space};
use wavesmith_isa::Os;
use wavesmith_isa::{Feature, Target};
use wavesmith_object::Hidden;
use wavesmith_support::{Result, bail};

use wavesmith_mir::Needs;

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
    /// A kernel's own variables, in ascending order of id.
    lds: Vec<(GlobalId, u32)>,
}

#[derive(Clone, Debug, Default)]
pub struct Layout {
    pub os: Os,
    pub functions: Vec<FunctionLayout>,
    /// Variables that functions other than kernels use have one address in every kernel.
    shared_lds: Vec<(GlobalId, u32)>,
}

fn is_dynamic(global: &ir::Global) -> bool {
    matches!(global.init, Init::External) && global.size == 0
}

fn needs_of(intrinsic: Intrinsic, module: &Module, target: &Target) -> Needs {
    match intrinsic {
        Intrinsic::DISPATCH_PTR => Needs::DISPATCH_PTR,
        Intrinsic::QUEUE_PTR => Needs::QUEUE_PTR,
        Intrinsic::IMPLICITARG_PTR => Needs::HIDDEN_ARGUMENTS,
        Intrinsic::DISPATCH_ID => Needs::DISPATCH_ID,
        Intrinsic::KERNARG_SEGMENT_PTR => Needs::KERNARG_PTR,
        Intrinsic::WORKGROUP_ID_X | Intrinsic::CLUSTER_ID_X => Needs::WORKGROUP_X,
        Intrinsic::WORKGROUP_ID_Y | Intrinsic::CLUSTER_ID_Y => Needs::WORKGROUP_Y,
        Intrinsic::WORKGROUP_ID_Z | Intrinsic::CLUSTER_ID_Z => Needs::WORKGROUP_Z,
        Intrinsic::WORKITEM_ID_X => Needs::WORKITEM_X,
        Intrinsic::WORKITEM_ID_Y => Needs::WORKITEM_Y,
        Intrinsic::WORKITEM_ID_Z => Needs::WORKITEM_Z,
        Intrinsic::TRAP if !target.has(Feature::Gfx9Insts) => Needs::QUEUE_PTR,
        Intrinsic::CS_CHAIN => Needs::CHAINS | Needs::SHARED_LDS,
        Intrinsic::STACKSAVE | Intrinsic::STACKRESTORE => Needs::DYNAMIC_ALLOCA,
        Intrinsic::ADDRSPACECAST_NONNULL => Needs::FLAT_SCRATCH | aperture_needs(module, target),
        Intrinsic::IS_SHARED | Intrinsic::IS_PRIVATE => aperture_needs(module, target),
        _ if crate::modes::concerns_modes(intrinsic) => Needs::WIDE_MODES,
        _ => Needs::empty(),
    }
}

fn aperture_needs(module: &Module, target: &Target) -> Needs {
    match module.code_object_version {
        _ if target.has(Feature::ApertureRegs) => Needs::empty(),
        Some(4) => Needs::QUEUE_PTR,
        _ => Needs::HIDDEN_ARGUMENTS,
    }
}

/// The optional hidden arguments that `body` loads, or all if their address goes anywhere else.
fn hidden_arguments_read(body: &ir::Body) -> Hidden {
    let offset_of = |value: ir::Value| {
        let inst = body.insts.get(value.index())?;
        let (base, offset) = if inst.op == Opcode::PtrAdd {
            (&body[inst.args[0]], body.constant(inst.args[1]))
        } else {
            (inst, Some(0))
        };
        (base.intrinsic() == Some(Intrinsic::IMPLICITARG_PTR)).then_some(offset)
    };
    let passes_on =
        body.edges.iter().flat_map(|edge| body.edge_args(edge)).any(|&arg| offset_of(arg).is_some());
    let read = |inst: &ir::Inst| match (inst.op, body.operands(inst).iter().find_map(|&arg| offset_of(arg))) {
        (_, None) => Hidden::empty(),
        (Opcode::PtrAdd, _) if body[inst.args[0]].op == Opcode::Intrinsic => Hidden::empty(),
        (Opcode::Load, Some(Some(offset))) if inst.args[1].is_none() => {
            let start = (offset as u32).wrapping_add(inst.access().offset as u32);
            (0..inst.ty.bytes()).map(|byte| Hidden::at(start.wrapping_add(byte))).collect()
        }
        _ => Hidden::all(),
    };
    if passes_on { Hidden::all() } else { body.insts.iter().map(read).collect() }
}

/// Whether its dispatch allocates LDS for it, so that its variables can go anywhere.
fn owns_lds(function: &ir::Function) -> bool {
    function.convention.is_entry() && !function.convention.is_chain()
}

pub fn returns_whole_quads(function: &ir::Function) -> bool {
    function.convention == Convention::Ps
        && !function.results.is_empty()
        && function.attributes.others.iter().any(|other| other.0 == "amdgpu-ps-wqm-outputs")
}

pub fn callee_convention(module: &Module, call: &ir::Inst) -> Convention {
    match call.op {
        Opcode::Call => module.functions[call.function().index()].convention,
        _ if call.flags.contains(ir::Flags::GFX_CALL) => Convention::Gfx,
        _ => Convention::C,
    }
}

fn scan(module: &Module, function: &ir::Function, target: &Target) -> FunctionLayout {
    let mut found = FunctionLayout { is_defined: function.is_defined(), ..FunctionLayout::default() };
    for inst in &function.body.insts {
        match inst.op {
            Opcode::Intrinsic => {
                found.needs.extend(inst.intrinsic().map(|own| needs_of(own, module, target)))
            }
            Opcode::GlobalAddr if matches!(inst.ty.space(), Space::LOCAL | Space::BARRIER) => {
                found.lds.push((inst.global(), 0));
            }
            Opcode::AddrSpaceCast => {
                found.needs |= aperture_needs(module, target);
                if function.body[inst.args[0]].ty.space() == Space::PRIVATE {
                    found.needs |= Needs::FLAT_SCRATCH;
                }
            }
            Opcode::DynAlloca => found.needs |= Needs::DYNAMIC_ALLOCA,
            Opcode::Call if module.functions[inst.function().index()].is_defined() => {
                found.needs |= Needs::CALLS;
                if callee_convention(module, inst) == Convention::C {
                    found.needs |= Needs::PLAIN_CALLS;
                }
                found.callees.push(inst.function());
            }
            Opcode::Call | Opcode::CallIndirect if callee_convention(module, inst) == Convention::Gfx => {
                found.needs |=
                    Needs::CALLS | Needs::UNKNOWN_CALLS | Needs::FOREIGN_GFX_CALLS | Needs::SHARED_LDS
            }
            Opcode::Call | Opcode::CallIndirect => {
                found.needs |= Needs::CALLS | Needs::UNKNOWN_CALLS | Needs::PLAIN_CALLS | Needs::INHERITED
            }
            _ => {}
        }
    }
    if found.needs.contains(Needs::HIDDEN_ARGUMENTS) {
        found.hidden = if found.needs.contains(Needs::UNKNOWN_CALLS) {
            Hidden::all()
        } else {
            hidden_arguments_read(&function.body)
        };
    }
    if returns_whole_quads(function) {
        found.needs |= Needs::WIDE_MODES;
    }
    found.lds.sort_unstable();
    found.lds.dedup();
    found.callees.sort_unstable();
    found.callees.dedup();
    if !owns_lds(function) && !found.lds.is_empty() {
        found.needs |= Needs::SHARED_LDS;
    }
    found
}

/// The first free address in LDS, and among the named barriers.
#[derive(Clone, Copy)]
struct Ends {
    lds: u64,
    barriers: u64,
}

impl Ends {
    /// A barrier's address gives its number, and those start at 1.
    const EMPTY: Self = Self { lds: 0, barriers: ir::Global::BARRIER_BYTES as u64 };
}

/// Places the static variables from `ends` on, most aligned first, and returns where they end.
fn place(module: &Module, variables: &mut [(GlobalId, u32)], mut ends: Ends) -> Ends {
    let global = |id: GlobalId| &module.globals[id.index()];
    variables.sort_by_key(|&(id, _)| std::cmp::Reverse(global(id).align));
    for (id, address) in variables.iter_mut().filter(|(id, _)| !is_dynamic(global(*id))) {
        let is_numbered = global(*id).space == Space::BARRIER;
        let (end, least) = match global(*id).is_barriers || is_numbered {
            true => (&mut ends.barriers, ir::Global::BARRIER_BYTES),
            false => (&mut ends.lds, 1),
        };
        *end = end.next_multiple_of(u64::from(global(*id).align.max(least)));
        *address = *end as u32 / if is_numbered { ir::Global::BARRIER_BYTES } else { 1 };
        *end = end.saturating_add(global(*id).size).min(u64::from(u32::MAX));
    }
    variables.sort_unstable();
    ends
}

fn count_barriers(function: &ir::Function, ends: Ends, target: &Target) -> Result<u32> {
    const MOST: u32 = 16;
    let count = (ends.barriers as u32).div_ceil(ir::Global::BARRIER_BYTES) - 1;
    let limit = if target.has(Feature::Gfx12Insts) { MOST } else { 0 };
    if count > limit {
        bail!(
            function.loc,
            "`{}` needs {count} named barriers, and a workgroup can have {limit}",
            function.name
        );
    }
    Ok(count)
}

/// Puts the dynamic variables at the first suitable address from `end` on, which it returns.
fn place_dynamic(module: &Module, variables: &mut [(GlobalId, u32)], end: u64) -> Option<u64> {
    let dynamic = |id: GlobalId| Some(&module.globals[id.index()]).filter(|global| is_dynamic(global));
    let align =
        variables.iter().filter_map(|&(id, _)| dynamic(id)).map(|global| global.align.max(1)).max()?;
    let start = end.next_multiple_of(u64::from(align));
    variables
        .iter_mut()
        .filter(|(id, _)| dynamic(*id).is_some())
        .for_each(|(_, address)| *address = start as u32);
    Some(start)
}

impl Layout {
    /// `module` has been optimised, so that it refers only to what it needs.
    pub fn new(module: &Module, target: &Target, os: Os) -> Result<Self> {
        let mut functions: Vec<_> =
            module.functions.iter().map(|function| scan(module, function, target)).collect();
        let mut changed = true;
        while std::mem::take(&mut changed) {
            for index in 0..functions.len() {
                let own = &functions[index];
                let needs = own
                    .callees
                    .iter()
                    .fold(own.needs, |needs, id| needs | functions[id.index()].needs & Needs::INHERITED);
                let hidden =
                    own.callees.iter().fold(own.hidden, |hidden, id| hidden | functions[id.index()].hidden);
                changed |= std::mem::replace(&mut functions[index].needs, needs) != needs;
                changed |= std::mem::replace(&mut functions[index].hidden, hidden) != hidden;
            }
        }
        let is_kernel = |index: usize| owns_lds(&module.functions[index]);
        let mut shared_lds: Vec<_> = (0..functions.len())
            .filter(|&index| !is_kernel(index))
            .flat_map(|index| std::mem::take(&mut functions[index].lds))
            .collect();
        shared_lds.sort_unstable();
        shared_lds.dedup();
        let shared_end = place(module, &mut shared_lds, Ends::EMPTY);
        let mut common_end = shared_end.lds;
        let mut ends = Vec::with_capacity(functions.len());
        for layout in &mut functions {
            let shares = layout.needs.contains(Needs::SHARED_LDS);
            layout
                .lds
                .retain(|(id, _)| !shares || shared_lds.binary_search_by_key(id, |entry| entry.0).is_err());
            ends.push(place(module, &mut layout.lds, if shares { shared_end } else { Ends::EMPTY }));
            common_end = common_end.max(if shares { ends[ends.len() - 1].lds } else { 0 });
        }
        let common_dynamic = place_dynamic(module, &mut shared_lds, common_end);
        for ((layout, end), function) in functions.iter_mut().zip(ends).zip(&module.functions) {
            let common = common_dynamic.filter(|_| layout.needs.contains(Needs::SHARED_LDS));
            let dynamic = place_dynamic(module, &mut layout.lds, common.unwrap_or(end.lds)).or(common);
            let size = dynamic.unwrap_or(end.lds);
            if size > u64::from(target.lds_size()) {
                // Sizes saturate.
                let limit = target.lds_size();
                let about = if size >= u32::MAX.into() { "at least " } else { "" };
                bail!(
                    function.loc,
                    "`{}` needs {about}{size} bytes of LDS, and a workgroup can have {limit}",
                    function.name
                );
            }
            layout.lds_size = size as u32;
            layout.has_dynamic_lds = dynamic.is_some();
            layout.named_barriers = count_barriers(function, end, target)?;
        }
        // The global data share is a memory of its own, which all functions see alike.
        let in_gds = |&(id, _): &(GlobalId, u32)| module.globals[id.index()].space == Space::REGION;
        let mut gds: Vec<_> =
            (0..module.globals.len()).map(|id| (GlobalId::new(id), 0)).filter(in_gds).collect();
        place(module, &mut gds, Ends::EMPTY);
        shared_lds.extend(gds);
        shared_lds.sort_unstable();
        Ok(Self { os, functions, shared_lds })
    }

    pub fn lds_address(&self, function: FunctionId, variable: GlobalId) -> u32 {
        let find = |list: &[(GlobalId, u32)]| {
            list.binary_search_by_key(&variable, |entry| entry.0).ok().map(|index| list[index].1)
        };
        find(&self.functions[function.index()].lds).or_else(|| find(&self.shared_lds)).unwrap_or(0)
    }
}
