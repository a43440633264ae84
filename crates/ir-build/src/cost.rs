//! What instructions do besides giving a value, and roughly how many machine instructions they become.

use wavesmith_ir::{Effect, Inst, Opcode::*, Type};

/// Whether it must stay even if nothing uses its value.
#[inline(always)]
pub fn has_effect(inst: &Inst) -> bool {
    if inst.op.is_simple() {
        return false;
    }
    match inst.op {
        Load => !inst.access().is_plain(),
        Intrinsic => matches!(inst.effect(), Some(Effect::Write | Effect::Barrier)),
        Build => false,
        _ => true,
    }
}

/// Whether its value depends on nothing but its operands, so that it may run anywhere.
#[inline(always)]
pub fn is_pure(inst: &Inst) -> bool {
    if inst.op.is_simple() {
        !matches!(inst.op, Param | Result | Alloca) && inst.op != DynAlloca
    } else {
        inst.op == Build || inst.effect() == Some(Effect::Pure)
    }
}

/// About how many machine instructions it becomes.
#[inline]
pub fn size(inst: &Inst) -> u32 {
    match inst.op {
        Nop | Const | Undef | GlobalAddr | FunctionAddr | Param | Result | Jump => 0,
        Bitcast | Trunc | Extract | Build | AddrSpaceCast | FNeg | FAbs | Freeze | Alloca => 0,
        UDiv | SDiv | URem | SRem if inst.ty == Type::I64 => 60,
        UDiv | SDiv | URem | SRem | FDiv | Sqrt | Exp | Exp10 | Log | Log10 | Pow | PowI | FRem => 10,
        Exp2 | Log2 | Sin | Cos | Round | ExtractDyn | InsertDyn => 6,
        Call | CallIndirect | MemCpy | MemMove | MemSet => 20,
        Intrinsic if inst.intrinsic() == Some(wavesmith_ir::Intrinsic::BOUNDED) => 0,
        _ if inst.ty == Type::I64 || inst.ty == Type::F64 => 2,
        _ => 1,
    }
}

/// The size, if running it needlessly does no harm.
pub fn of_speculating(inst: &Inst) -> Option<u32> {
    is_pure(inst).then(|| size(inst))
}
