//! Checks the structure, types and dominance of a reducible body in reverse post-order.

use crate::{Block, Body, Cfg, Dominators, Inst, Opcode, Type, Value};

fn has_right_types(body: &Body, inst: &Inst) -> bool {
    use Opcode::*;
    let ty = inst.ty;
    let operands = body.operands(inst);
    let type_of = |index: usize| {
        operands.get(index).filter(|value| value.is_some()).map_or(Type::VOID, |&value| body[value].ty)
    };
    let a = type_of(0);
    let b = type_of(1);
    let c = type_of(2);
    let is_like = |other: Type| other == ty || other == Type::VOID;
    let is_test = ty == Type::I1.with_lanes(a.lanes());
    match inst.op {
        ICmp => is_test && a == b && !a.is_float(),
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
        Load | Store | Atomic | CmpXchg => a.is_ptr() && (b == Type::VOID || b == Type::I32),
        Branch => a == Type::I1,
        op if (Add as u8..=FShr as u8).contains(&(op as u8)) => {
            ty.is_int() && a == ty && is_like(b) && is_like(c)
        }
        op if (FAdd as u8..=Canonicalize as u8).contains(&(op as u8)) => {
            ty.is_float() && a == ty && is_like(b) && is_like(c)
        }
        _ => true,
    }
}

fn has_right_shape(body: &Body, block: Block) -> bool {
    let data = &body.blocks[block.index()];
    let last = body.terminator(block);
    let edges = match last.op {
        Opcode::Jump => 1,
        Opcode::Branch => 2,
        Opcode::Switch => data.edge_count.max(1),
        _ => 0,
    };
    let is_in_place = |value: Value| {
        let inst = &body[value];
        let index = value.0 - data.start;
        (inst.op == Opcode::Param) == (index < data.params)
            && (inst.op != Opcode::Param || inst.index() == index)
            && inst.op.is_terminator() == (value.0 + 1 == data.end)
            && (inst.op != Opcode::Result
                || u64::from(inst.args[0].0) + u64::from(inst.index()) + 1 == u64::from(value.0))
    };
    data.edge_count == edges && body.values(block).all(is_in_place)
}

/// Says what is wrong with `body`.
pub fn verify(body: &Body) -> Result<(), String> {
    let mut cfg = Cfg::default();
    let mut dominators = Dominators::default();
    cfg.compute(body);
    dominators.compute(&cfg);
    let mut homes = vec![Block::NONE; body.insts.len()];
    for block in body.block_ids() {
        if !has_right_shape(body, block) {
            return Err(format!("{block} is malformed"));
        }
        let is_defined = |homes: &[Block], value: Value| {
            let home = homes[value.index()];
            body[value].op.is_positionless() || home.is_some() && dominators.dominates(home, block)
        };
        for value in body.values(block) {
            let inst = &body[value];
            if let Some(operand) =
                body.operands(inst).iter().find(|&&operand| operand.is_some() && !is_defined(&homes, operand))
            {
                return Err(format!("{operand} does not dominate its use by {value}"));
            }
            if !has_right_types(body, inst) {
                return Err(format!("{value} has the wrong types"));
            }
            homes[value.index()] = block;
        }
        for edge in body.edges(block) {
            let params = body.params(edge.target);
            let args = body.edge_args(edge);
            let fits = |(param, &arg): (Value, &Value)| {
                arg.is_some() && body[param].ty == body[arg].ty && is_defined(&homes, arg)
            };
            if params.len() != args.len() || !params.zip(args).all(fits) {
                return Err(format!("{block} passes the wrong arguments to {}", edge.target));
            }
        }
    }
    Ok(())
}
