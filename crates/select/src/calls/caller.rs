//! Direct and indirect calls.

use wavesmith_ir::{self as ir, Convention, Opcode, Param, Type, Value};
use wavesmith_isa::Operand;
use wavesmith_mir::{Bank, Inst, Kind, Marks, Needs, Opd, abi};
use wavesmith_support::Result;

use crate::calls::fixed::Passed;
use crate::calls::passing::{Assigner, Location};
use crate::calls::{fixed, passing};
use crate::context::{Context, Piece, Pieces};
use crate::control::waterfall;
use crate::dispatch;
use crate::emit::{copy, read, symbol};
use crate::layout::callee_convention;
use crate::memory::stack;

/// Where the default convention passes the dispatch's values.
const DISPATCH_PTR: Operand = Operand::sgpr(4, 2);
const QUEUE_PTR: Operand = Operand::sgpr(6, 2);
const HIDDEN_ARGUMENTS: Operand = Operand::sgpr(8, 2);
const DISPATCH_ID: Operand = Operand::sgpr(10, 2);
const WORKGROUP_IDS: [Operand; 3] = [Operand::sgpr(12, 1), Operand::sgpr(13, 1), Operand::sgpr(14, 1)];

struct CallResult {
    /// It is `None` if nothing uses the result.
    value: Option<Value>,
    dwords: u32,
}

pub fn select(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) -> Result<()> {
    let convention = callee_convention(cx.module, inst);
    if convention.is_entry() {
        return cx.unsupported("a call to a kernel or a shader");
    }
    cx.accesses.note_write(value);
    cx.mir.code.frame.has_calls = true;
    let callee = (inst.op == Opcode::Call).then(|| inst.function());

    let mut passed = dispatch_values(cx, callee_needs(cx, callee, convention))?;
    if cx.inputs.own_private_buffer.is_some() {
        passed
            .push(Passed::new(abi::PRIVATE_BUFFER.operand(), &Piece::all_fixed(cx.inputs.private_buffer())));
    }
    let mut assigner = Assigner::new(cx, convention);
    let results = results_of(cx, value, callee);
    let result_dwords = results.iter().map(|result| result.dwords).sum();
    let mut result_address = None;
    if abi::returns_in_memory(convention, result_dwords) {
        let offset = cx.mir.code.frame.allocate(4 * result_dwords, abi::STACK_ALIGN);
        let address = stack::in_frame(cx, offset);
        passed.push(Passed::new(assigner.result_address(), &[address]));
        result_address = Some(address);
    }
    pass_arguments(cx, inst, assigner, &mut passed);

    let register_results = if result_address.is_some() { 0 } else { result_dwords };
    let mut dwords = if let Some(callee) = callee {
        let target = symbol::address(cx, ir::Symbol::Function(callee));
        emit(cx, target, &passed, register_results)
    } else {
        let ([target], waterfall) = waterfall::begin(cx, [cx.body.operands(inst)[0]]);
        let target = copy::to_sgprs(cx, &target);
        let dwords = emit(cx, target, &passed, register_results);
        waterfall::end(cx, waterfall);
        dwords
    };

    if let Some(address) = result_address {
        dwords.extend((0..result_dwords).map(|index| passing::load_dword(cx, address, 4 * index)));
    }
    let mut rest = &dwords[..];
    for result in results {
        let own = rest.split_off(..result.dwords as usize).expect("each result has its dwords");
        if let Some(value) = result.value {
            passing::from_dwords(cx, value, own);
        }
    }
    Ok(())
}

/// Which of the dispatch's values the callee may read.
fn callee_needs(cx: &Context<'_>, callee: Option<ir::FunctionId>, convention: Convention) -> Needs {
    if convention != Convention::C {
        return Needs::empty();
    }
    match callee.map(|id| &cx.layout.functions[id.index()]) {
        Some(callee) if callee.is_defined => callee.needs,
        _ if matches!(cx.function.convention, Convention::C | Convention::Kernel) => Needs::all(),
        // A shader has none of them to pass.
        _ => Needs::empty(),
    }
}

fn dispatch_values(cx: &mut Context<'_>, needs: Needs) -> Result<Vec<Passed>> {
    let mut passed = Vec::new();
    for (need, register, input) in [
        (Needs::DISPATCH_PTR, DISPATCH_PTR, cx.registers.dispatch_ptr),
        (Needs::QUEUE_PTR, QUEUE_PTR, cx.registers.queue_ptr),
        (Needs::DISPATCH_ID, DISPATCH_ID, cx.registers.dispatch_id),
    ] {
        if needs.contains(need) {
            passed.push(Passed::new(register, &Piece::pair(dispatch::input(cx, input)?)));
        }
    }
    if needs.contains(Needs::HIDDEN_ARGUMENTS) {
        passed.push(Passed::new(HIDDEN_ARGUMENTS, &Piece::pair(dispatch::hidden_arguments(cx)?)));
    }
    for (axis, register) in WORKGROUP_IDS.into_iter().enumerate() {
        if needs.contains(Needs::workgroup(axis))
            && let Some(id) = cx.registers.workgroup_id[axis]
        {
            passed.push(Passed::new(register, &[Piece::of(id)]));
        }
    }
    if needs.intersects(Needs::WORKITEM_X | Needs::WORKITEM_Y | Needs::WORKITEM_Z) {
        passed.push(Passed::new(Operand::vgpr(abi::WORKITEM_IDS, 1), &[dispatch::pack_workitem_ids(cx)]));
    }
    Ok(passed)
}

fn results_of(cx: &Context<'_>, call: Value, callee: Option<ir::FunctionId>) -> Vec<CallResult> {
    let result =
        |value: Option<Value>, ty: Type| CallResult { value, dwords: abi::passed_dwords(ty, cx.target) };
    if cx.ty(call) != Type::VOID {
        return vec![result(Some(call), cx.ty(call))];
    }
    match callee {
        Some(id) => {
            let types = cx.module.functions[id.index()].results.iter();
            types.enumerate().map(|(index, &ty)| result(cx.result(call, index), ty)).collect()
        }
        None => (0..)
            .map_while(|index| cx.result(call, index))
            .map(|value| result(Some(value), cx.ty(value)))
            .collect(),
    }
}

/// Stores the arguments that go on the stack, and adds the others to `passed`.
fn pass_arguments(cx: &mut Context<'_>, call: &ir::Inst, mut assigner: Assigner, passed: &mut Vec<Passed>) {
    let module = cx.module;
    let mut arguments = cx.body.operands(call);
    let params: &[Param] = if call.op == Opcode::Call {
        &module.functions[call.function().index()].params
    } else {
        arguments = &arguments[1..];
        call.signature().map_or(&[], |index| &module.signatures[index])
    };
    for (index, &argument) in arguments.iter().enumerate() {
        let param = params.get(index).copied().unwrap_or_default();
        if param.byval_bytes > 0 {
            let to = assigner.by_value(&param);
            let from = read::low(cx, argument);
            for offset in (0..param.byval_bytes).step_by(4) {
                let dword = passing::load_dword(cx, from, offset);
                store_on_stack(cx, to + offset, dword);
            }
            continue;
        }
        for piece in passing::to_dwords(cx, argument, param.sign_extend) {
            match assigner.next_dword(param.inreg) {
                Location::Register(register) => passed.push(Passed::new(register, &[piece])),
                Location::Stack(offset) => store_on_stack(cx, offset, piece),
            }
        }
    }
}

fn store_on_stack(cx: &mut Context<'_>, offset: u32, piece: Piece) {
    let data = copy::to_vgprs(cx, &[piece]);
    let pointer = stack::pointer(cx, Some(abi::STACK_POINTER), offset);
    passing::store_dword(cx, pointer, 0, data);
}

/// Emits the call itself. Returns copies of the VGPRs that hold its results.
fn emit(cx: &mut Context<'_>, target: Opd, passed: &[Passed], result_dwords: u32) -> Pieces {
    let start = cx.mir.position();
    let arguments = fixed::fill(cx, passed);
    let results: Vec<Opd> =
        (0..result_dwords as u16).map(|index| cx.mir.code.fixed_tuple(Operand::vgpr(index, 1))).collect();
    let mut run = vec![Inst::pseudo(Kind::Call, Opd::NONE, &[target]).marked(Marks::EFFECT)];
    run.extend(fixed::uses_of(&arguments));
    run.extend(results.iter().map(|&result| Inst::pseudo(Kind::Def, result, &[])));
    cx.mir.push_glued(&run);
    let copies = results
        .iter()
        .map(|&result| Piece::of(copy::fresh(cx, &[Piece::of(result)], Bank::Vector)))
        .collect();
    cx.mir.mark_from(start, Marks::PINNED);
    copies
}
