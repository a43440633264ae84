//! Finds what one function needs, apart from what its callees do.

use wavesmith_ir::{self as ir, Body, Convention, Function, Intrinsic, Opcode, Space, Value};
use wavesmith_isa::{Feature, Target};
use wavesmith_mir::Needs;
use wavesmith_object::Hidden;

use crate::analysis::modes;

#[derive(Default)]
pub struct Found {
    pub needs: Needs,
    /// The optional hidden arguments that it may read.
    pub hidden: Hidden,
    /// The defined functions that it calls directly, in ascending order.
    pub callees: Vec<ir::FunctionId>,
    /// The LDS variables and named barriers that it names. One may be listed several times.
    pub variables: Vec<ir::GlobalId>,
}

pub fn callee_convention(module: &ir::Module, call: &ir::Inst) -> Convention {
    match call.op {
        Opcode::Call => module.functions[call.function().index()].convention,
        _ if call.flags.contains(ir::Flags::GFX_CALL) => Convention::Gfx,
        _ => Convention::C,
    }
}

pub fn function(module: &ir::Module, function: &Function, target: &Target) -> Found {
    let body = &function.body;
    let mut found = Found::default();
    for inst in &body.insts {
        match inst.op {
            Opcode::Intrinsic => {
                found.needs.extend(inst.intrinsic().map(|own| intrinsic_needs(own, module, target)))
            }
            Opcode::GlobalAddr if matches!(inst.ty.space(), Space::LOCAL | Space::BARRIER) => {
                found.variables.push(inst.global());
            }
            Opcode::AddrSpaceCast => {
                found.needs |= aperture_needs(module, target);
                if body[inst.args[0]].ty.space() == Space::PRIVATE {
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
            // An unknown callee may need anything that its convention passes.
            Opcode::Call | Opcode::CallIndirect => {
                found.needs |= Needs::CALLS | Needs::UNKNOWN_CALLS;
                found.needs |= match callee_convention(module, inst) {
                    Convention::Gfx => Needs::FOREIGN_GFX_CALLS | Needs::SHARED_LDS,
                    _ => Needs::PLAIN_CALLS | Needs::INHERITED,
                };
            }
            _ => {}
        }
    }
    if found.needs.contains(Needs::HIDDEN_ARGUMENTS) {
        found.hidden = if found.needs.contains(Needs::UNKNOWN_CALLS) {
            Hidden::all()
        } else {
            hidden_arguments_read(body)
        };
    }
    if modes::returns_whole_quads(function) {
        found.needs |= Needs::WIDE_MODES;
    }
    found.callees.sort_unstable();
    found.callees.dedup();
    found
}

fn intrinsic_needs(intrinsic: Intrinsic, module: &ir::Module, target: &Target) -> Needs {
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
        Intrinsic::TRAP if target.has(Feature::TrapHandlerNeedsQueue) => Needs::QUEUE_PTR,
        Intrinsic::CS_CHAIN => Needs::CHAINS | Needs::SHARED_LDS,
        Intrinsic::STACKSAVE | Intrinsic::STACKRESTORE => Needs::DYNAMIC_ALLOCA,
        Intrinsic::ADDRSPACECAST_NONNULL => Needs::FLAT_SCRATCH | aperture_needs(module, target),
        Intrinsic::IS_SHARED | Intrinsic::IS_PRIVATE => aperture_needs(module, target),
        _ if modes::concern(intrinsic) => Needs::WIDE_MODES,
        _ => Needs::empty(),
    }
}

/// What it takes to find where LDS and private memory lie among the flat addresses.
fn aperture_needs(module: &ir::Module, target: &Target) -> Needs {
    if target.has(Feature::ApertureRegs) {
        Needs::empty()
    } else if module.code_object_version == Some(4) {
        Needs::QUEUE_PTR
    } else {
        Needs::HIDDEN_ARGUMENTS
    }
}

/// How a value points into the hidden arguments.
enum HiddenPointer {
    AtOffset(u32),
    Anywhere,
}

fn hidden_pointer(body: &Body, value: Value) -> Option<HiddenPointer> {
    let is_start = |inst: &ir::Inst| inst.intrinsic() == Some(Intrinsic::IMPLICITARG_PTR);
    let inst = body.insts.get(value.index())?;
    if is_start(inst) {
        return Some(HiddenPointer::AtOffset(0));
    }
    if inst.op != Opcode::PtrAdd || !is_start(&body[inst.args[0]]) {
        return None;
    }
    Some(
        body.constant(inst.args[1])
            .map_or(HiddenPointer::Anywhere, |offset| HiddenPointer::AtOffset(offset as u32)),
    )
}

/// The optional hidden arguments that `body` loads, or all of them if their address goes anywhere else.
fn hidden_arguments_read(body: &Body) -> Hidden {
    if body.edges.iter().flat_map(|edge| body.edge_args(edge)).any(|&arg| hidden_pointer(body, arg).is_some())
    {
        return Hidden::all();
    }
    let read_by = |inst: &ir::Inst| {
        match (inst.op, body.operands(inst).iter().find_map(|&operand| hidden_pointer(body, operand))) {
            (_, None) => Hidden::empty(),
            // The uses of this sum are looked at in their turn.
            (Opcode::PtrAdd, _) if body[inst.args[0]].op == Opcode::Intrinsic => Hidden::empty(),
            (Opcode::Load, Some(HiddenPointer::AtOffset(offset))) if inst.args[1].is_none() => {
                let start = offset.wrapping_add(inst.access().offset as u32);
                (0..inst.ty.bytes()).map(|byte| Hidden::at(start.wrapping_add(byte))).collect()
            }
            _ => Hidden::all(),
        }
    };
    body.insts.iter().map(read_by).collect()
}
