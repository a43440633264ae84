//! Legal IR: the contract between the middle end and the back end, and its verifier.
//!
//! **Control flow** is canonical. All blocks are reachable and in reverse post-order, there is no
//! switch, and a branch's targets differ. Each loop is a run of blocks with one entry edge, from a
//! jump, and one back edge, from its last block. Nothing is dead, except results of a live instruction
//! and the function's parameters. Allocas stand in the entry block.
//!
//! **Scalars** are `i1`, `i8`, `i16`, `i32`, `i64`, `f16`, `bf16`, `f32`, `f64` and pointers other than
//! fat ones. An `i1` has only logic, selects and extensions. `i8` and `i16` have junk above them in
//! their registers, so they have only what ignores it (for `i16`, saturating
//! addition too), and casts. `i64` has addition, multiplication,
//! logic, shifts and comparison. There is no division. `bf16` is only stored and moved, and on some chips
//! rounded to. Floats have
//! what is one instruction; `FMin` and `FMax` do not quiet their operands, and nothing more may be fused.
//!
//! **Vectors** have at most 32 dwords and no `i1`. They are loaded, stored, built, taken apart, cast,
//! passed and given to intrinsics, and pairs have the packed arithmetic of the target. Narrow
//! elements are built into, and extracted from, single dwords wherever the vector is whole dwords.
//!
//! **Accesses** move 1, 2, 4, 8, 12 or 16 bytes, as their space and alignment allow, or up to 64 for a
//! scalar load. Only global and constant addresses have a lane offset.

use wavesmith_ir::{Block, Body, Cfg, Inst, Loops, Opcode, Opcode::*, Ordering, Space, Type, Value};

use crate::env::{Env, MAX_VECTOR_DWORDS, has_regular_elements};
use crate::lower::largest_access;
use crate::uses::Uses;

#[inline(always)]
pub(crate) fn is_legal_type(ty: Type) -> bool {
    if matches!(ty, Type::I32 | Type::F32) {
        return true;
    }
    if ty.is_vector() {
        return has_regular_elements(ty) && ty.dwords() <= MAX_VECTOR_DWORDS;
    }
    has_regular_elements(ty) || matches!(ty, Type::VOID | Type::I1) || ty == Type::ptr(Space::BUFFER_RESOURCE)
}

fn is_legal_operation(body: &Body, env: &Env, inst: &Inst) -> bool {
    let ty = inst.ty;
    let source = || body[inst.args[0]].ty;
    let is_native_float = |ty: Type| matches!(ty, Type::F16 | Type::F32 | Type::F64);
    match inst.op {
        Const | GlobalAddr | FunctionAddr | PtrAdd | AddrSpaceCast | Select => !ty.is_vector(),
        Undef | Param | Opcode::Result | Build | Extract | Bitcast | Alloca | DynAlloca | Fence => true,
        Freeze => matches!(ty, Type::I32 | Type::I64),
        Call | CallIndirect | Intrinsic | InlineAsm | Jump | Branch | Return | Unreachable => true,
        ExtractDyn | InsertDyn => ty.element_bits() == 32,
        Load | Store | Atomic | CmpXchg => is_legal_access(body, env, inst),
        op if ty.is_vector() => ty.lanes() == 2 && env.packs(op, ty.element()),
        And | Or | Xor | ZExt | SExt => true,
        Add | Sub | Mul | Trunc => ty != Type::I1,
        Shl if ty.bits() < 32 => ty != Type::I1 && body[inst.args[1]].op == Const,
        Shl | LShr | AShr => ty.bits() >= 32,
        ICmp => (16..=64).contains(&source().bits()),
        MulHiU | MulHiS | SMin | SMax | UMin | UMax | Abs | Ctpop | Ctlz | Cttz | BitReverse | ByteSwap => {
            ty == Type::I32
        }
        FShl | FShr => ty == Type::I32,
        UAddSat | USubSat | SAddSat | SSubSat => ty == Type::I32 || env.packs(inst.op, ty),
        FAdd | FSub | FMul | Fma | FNeg | FAbs | CopySign | FMin | FMax | Floor | Ceil | FTrunc
        | RoundEven => is_native_float(ty),
        Ldexp => is_native_float(ty) && body[inst.args[1]].ty == Type::I32,
        FrexpMant | FrexpExp | Canonicalize | IsFpClass | FCmp => is_native_float(source()),
        FpTrunc if ty == Type::BF16 => source() == Type::F32 && env.rounds_to_bf16(),
        FpExt | FpTrunc => {
            is_native_float(ty) && is_native_float(source()) && (ty == Type::F32 || source() == Type::F32)
        }
        FpToSi | FpToUi => ty == Type::I32 && source().bits() >= 32,
        SiToFp | UiToFp => source() == Type::I32 && ty.bits() >= 32,
        _ => false,
    }
}

fn is_legal_access(body: &Body, env: &Env, inst: &Inst) -> bool {
    let access = inst.access();
    let space = body[inst.args[0]].ty.space();
    let ty = if inst.op == Store { body[inst.args[2]].ty } else { inst.ty };
    let is_global = matches!(space, Space::GLOBAL | Space::CONSTANT);
    let has_legal_size = match ty.bytes() {
        32 | 64 => inst.op == Load && is_global && access.align_log2 >= 2,
        bytes if matches!(inst.op, Atomic | CmpXchg) => bytes == 4 || bytes == 8,
        bytes => {
            access.ordering != Ordering::NotAtomic
                || largest_access(env, space, access.align_log2, bytes) == bytes
        }
    };
    has_legal_size && ty != Type::I1 && (is_global || inst.args[1].is_none())
}

fn has_canonical_edges(body: &Body, cfg: &Cfg, loops: &Loops, block: Block) -> bool {
    let is_entered_well = match *cfg.preds(block) {
        [] => block == Block(0),
        [entry, latch] if latch >= block => {
            entry < block && body.terminator(entry).op == Jump && loops.loop_of(latch) == loops.loop_of(block)
        }
        ref preds => preds.iter().all(|&pred| {
            let id = loops.loop_of(block);
            pred < block && (id.is_none() || loops[id].contains(pred))
        }),
    };
    is_entered_well && !matches!(body.edges(block), [yes, no] if yes.target == no.target)
}

/// Says what keeps `body` from being legal.
pub(crate) fn verify(body: &Body, env: &Env) -> std::result::Result<(), String> {
    let mut cfg = Cfg::default();
    let mut loops = Loops::default();
    let mut uses = Uses::default();
    cfg.compute(body);
    loops.compute(&cfg);
    uses.compute(body, &cfg, std::iter::empty::<Value>());
    for block in body.block_ids() {
        if !has_canonical_edges(body, &cfg, &loops, block) {
            return Err(format!("the edges of {block} are not canonical"));
        }
        for value in body.values(block) {
            let inst = &body[value];
            if !uses.is_live(value) && inst.op != Opcode::Result {
                return Err(format!("`{}` is dead", body.display_inst(value)));
            }
            if !is_legal_type(inst.ty)
                || !is_legal_operation(body, env, inst)
                || inst.op == Alloca && block != Block(0)
            {
                return Err(format!("`{}` is not legal", body.display_inst(value)));
            }
        }
    }
    Ok(())
}
