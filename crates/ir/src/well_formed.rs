//! The rules for one instruction, block or edge. They hold in any body, so the parser checks them too.

use crate::function::{Block, Body, Edge};
use crate::inst::{Inst, Value};
use crate::opcode::Opcode;
use crate::types::Type;

/// How many operands an arithmetic instruction has.
fn arity(op: Opcode) -> usize {
    use Opcode::*;
    match op {
        Abs | Ctpop | Ctlz | Cttz | BitReverse | ByteSwap | FNeg | FAbs | Sqrt | FrexpMant | Canonicalize => {
            1
        }
        Floor | Ceil | FTrunc | RoundEven | Round | Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Sin | Cos => 1,
        FShl | FShr | Fma | FMulAdd => 3,
        _ => 2,
    }
}

pub fn has_right_types(body: &Body, inst: &Inst) -> bool {
    use Opcode::*;
    let ty = inst.ty;
    let operands = body.operands(inst);
    if inst.op.is_pooled() && operands.iter().any(|operand| operand.is_none()) {
        return false;
    }
    let types = [0, 1, 2].map(|index| match operands.get(index) {
        Some(&operand) if operand.is_some() => body[operand].ty,
        _ => Type::VOID,
    });
    let [a, b, c] = types;
    let is_test = ty == Type::I1.with_lanes(a.lanes());
    let has_address = a.is_ptr() && (b == Type::VOID || b == Type::I32);
    let is_homogeneous = || {
        let (used, unused) = types.split_at(arity(inst.op));
        used.iter().all(|&operand| operand == ty) && unused.iter().all(|&operand| operand == Type::VOID)
    };
    match inst.op {
        ICmp => is_test && a == b && (a.is_int() || a.is_ptr()),
        FCmp => is_test && a == b && a.is_float(),
        IsFpClass => is_test && a.is_float(),
        Select => a.element() == Type::I1 && b == ty && c == ty,
        Freeze => a == ty,
        Ldexp | PowI => a == ty && b.is_int(),
        CopySign => a == ty && b.is_float(),
        FrexpExp | FpToSi | FpToUi => ty.is_int() && a.is_float(),
        SiToFp | UiToFp => ty.is_float() && a.is_int(),
        Trunc => ty.is_int() && a.is_int() && ty.bits() < a.bits(),
        ZExt | SExt => ty.is_int() && a.is_int() && ty.bits() > a.bits(),
        FpTrunc | FpExt => ty.is_float() && a.is_float(),
        Bitcast => ty.bits() == a.bits(),
        AddrSpaceCast => ty.is_ptr() && a.is_ptr(),
        Build => {
            operands.len() == ty.lanes() as usize
                && operands.iter().all(|&lane| body[lane].ty == ty.element())
        }
        Extract | ExtractDyn => a.element() == ty,
        Insert | InsertDyn => a == ty && b == ty.element(),
        PtrAdd => a == ty && ty.is_ptr() && b.is_int(),
        Load => has_address,
        Store | Atomic | CmpXchg => has_address && c != Type::VOID,
        Branch => a == Type::I1,
        Switch => a.is_int(),
        op if op.is_integer_arithmetic() => ty.is_int() && is_homogeneous(),
        op if op.is_float_arithmetic() => ty.is_float() && is_homogeneous(),
        _ => true,
    }
}

/// Parameters come first, results follow their call, and the terminator comes last and has its edges.
pub fn has_right_shape(body: &Body, block: Block) -> bool {
    let data = &body.blocks[block.index()];
    let edges = match body.terminator(block).op {
        Opcode::Jump => 1,
        Opcode::Branch => 2,
        Opcode::Switch => data.edge_count.max(1),
        _ => 0,
    };
    let is_in_place = |value: Value| {
        let inst = &body[value];
        let index = value.0 - data.start;
        let has_right_index = match inst.op {
            Opcode::Param => inst.index() == index,
            Opcode::Result => inst.args[0].index() + 1 + inst.index() as usize == value.index(),
            _ => true,
        };
        has_right_index
            && (inst.op == Opcode::Param) == (index < data.params)
            && inst.op.is_terminator() == (value.0 + 1 == data.end)
    };
    data.edge_count == edges && body.values(block).all(is_in_place)
}

pub fn passes_right_arguments(body: &Body, edge: &Edge) -> bool {
    let params = body.params(edge.target);
    let args = body.edge_args(edge);
    params.len() == args.len()
        && params.zip(args).all(|(param, &arg)| arg.is_some() && body[param].ty == body[arg].ty)
}
