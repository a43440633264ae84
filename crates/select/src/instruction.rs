//! Selects one instruction of `ir`, by its opcode.

use wavesmith_ir::{self as ir, Block, Intrinsic, Opcode, Type, Value};
use wavesmith_support::Result;

use crate::alu::{boolean, choose, compare, convert, dpp, float, integer, packed, wide};
use crate::analysis::modes::Mode;
use crate::calls::{caller, inline_asm};
use crate::context::Context;
use crate::control::{live_lanes, params};
use crate::emit::{read, window};
use crate::memory::{access, atomic, ordering, spaces, stack};
use crate::{indexing, intrinsics, vector};

/// Selects a value of a function that has nothing to do with modes.
#[inline]
pub fn select(cx: &mut Context<'_>, value: Value) -> Result<()> {
    let inst = &cx.body[value];
    if inst.op.is_positionless() {
        return Ok(());
    }
    by_opcode(cx, value, inst)?;
    if cx.uses(value).after_divergent_loop {
        params::keep_for_after_loop(cx, value);
    }
    Ok(())
}

/// Selects a value of a function that has strict modes or helper lanes.
pub fn select_in_mode(cx: &mut Context<'_>, value: Value) -> Result<()> {
    let inst = &cx.body[value];
    if inst.op.is_positionless() {
        return Ok(());
    }
    let mode = cx.modes.of(value);
    live_lanes::end_helpers_before(cx, value);
    // `set.inactive` has to see which lanes are active, and switches modes by itself.
    window::switch_to(cx, if inst.intrinsic() == Some(Intrinsic::SET_INACTIVE) { Mode::Exact } else { mode });
    let block_count = cx.mir.code.blocks.len();
    by_opcode(cx, value, inst)?;
    if mode != Mode::Exact {
        if cx.mir.code.blocks.len() != block_count {
            return cx.unsupported("a loop over the lanes in whole-wave or whole-quad mode");
        }
        if matches!(inst.op, Opcode::Call | Opcode::CallIndirect) && !owns_all_lanes(cx) {
            return cx.unsupported(
                "a call in whole-wave mode, other than where a kernel or shader has not branched,",
            );
        }
        // An input's register is not one that strict modes have to themselves, so it is copied to one.
        if is_input(cx, inst) && cx.is_used(value) && !read::is_scalar(cx, value) {
            let copy = read::fresh_vgprs(cx, value);
            cx.values.bind(value, copy);
        }
    }
    if cx.uses(value).after_divergent_loop {
        window::switch_to(cx, Mode::Exact);
        params::keep_for_after_loop(cx, value);
    }
    Ok(())
}

/// Whether no inactive lane holds anything. A callee in whole-wave mode would overwrite what waiting lanes, lanes
/// that have returned, or those of our own caller keep in its registers.
fn owns_all_lanes(cx: &Context<'_>) -> bool {
    let convention = cx.function.convention;
    let has_no_results_yet = cx.function.results.is_empty() || cx.block == Block(0);
    convention.is_entry() && !convention.is_chain() && has_no_results_yet && cx.plan().is_alone
}

fn is_input(cx: &Context<'_>, inst: &ir::Inst) -> bool {
    match inst.op {
        Opcode::Param => cx.block == Block(0),
        Opcode::Intrinsic => cx.body.operands(inst).is_empty(),
        _ => false,
    }
}

fn by_opcode(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) -> Result<()> {
    use Opcode::*;
    cx.mir.loc = inst.loc;
    if cx.has_dpp_moves && dpp::absorb_move(cx, value, inst) {
        return Ok(());
    }
    let ty = inst.ty;
    match inst.op {
        // A parameter or a result has its place from whatever defines it.
        Nop | Param | Result => {}

        And | Or | Xor | Select if ty == Type::I1 => boolean::logic(cx, value, inst),
        ICmp | FCmp | IsFpClass => compare::select(cx, value, inst)?,
        Select => choose::select(cx, value, inst),

        Add | Sub | Mul | Shl | LShr | AShr | SMin | SMax | UMin | UMax if ty.is_vector() => {
            packed::integer(cx, value, inst)?;
        }
        UAddSat | USubSat | SAddSat | SSubSat if ty.element_bits() == 16 => packed::integer(cx, value, inst)?,
        And | Or | Xor if ty.bits() > 32 => wide::logic(cx, value, inst),
        Add | Sub | Mul | Shl | LShr | AShr | PtrAdd if ty.bits() == 64 => wide::select(cx, value, inst),
        Add | Sub | Mul | MulHiU | MulHiS | And | Or | Xor | Shl | LShr | AShr | SMin | SMax | UMin
        | UMax | Abs | UAddSat | USubSat | SAddSat | SSubSat | Ctpop | Ctlz | Cttz | BitReverse
        | ByteSwap | FShl | FShr | PtrAdd
            if ty.bits() <= 32 =>
        {
            integer::select(cx, value, inst)?;
        }

        FNeg | FAbs | CopySign => float::change_sign(cx, value, inst),
        FAdd | FSub | FMul | Fma | FMin | FMax | Floor | Ceil | FTrunc | RoundEven | Ldexp | FrexpMant
        | FrexpExp | Canonicalize => float::select(cx, value, inst)?,

        Trunc | Freeze => read::alias(cx, value, inst.args[0], 0),
        Bitcast => convert::bitcast(cx, value, inst),
        ZExt | SExt => convert::extend(cx, value, inst),
        FpTrunc | FpExt | FpToSi | FpToUi | SiToFp | UiToFp => convert::numeric(cx, value, inst)?,
        AddrSpaceCast => spaces::cast(cx, value, inst.args[0], inst.flags.contains(ir::Flags::NONZERO))?,

        Build => vector::build(cx, value, inst),
        Extract => vector::extract(cx, value, inst),
        ExtractDyn => indexing::extract(cx, value, inst)?,
        InsertDyn => indexing::insert(cx, value, inst)?,

        Alloca => stack::alloca(cx, value, inst),
        DynAlloca => stack::dynamic_alloca(cx, value, inst),
        Load => access::load(cx, value, inst)?,
        Store => access::store(cx, value, inst)?,
        Atomic | CmpXchg => atomic::select(cx, value, inst)?,
        Fence => ordering::fence(cx, value, inst.access()),

        Call | CallIndirect => caller::select(cx, value, inst)?,
        InlineAsm => inline_asm::select(cx, value, inst)?,
        Intrinsic => intrinsics::select(cx, value, inst)?,
        _ => return cx.illegal(inst),
    }
    Ok(())
}
