//! The text form, for `--print-after` and tests. Constants are written where they are used.

use std::fmt::{Display, Formatter, Result};

use crate::{
    Access, AccessFlags, Body, Edge, Flags, Function, Inst, Module, Opcode, Ordering, Type, Value,
    sign_extend,
};

const FLOAT_CONDS: [&str; 16] = [
    "false", "oeq", "ogt", "oge", "olt", "ole", "one", "ord", "uno", "ueq", "ugt", "uge", "ult", "ule",
    "une", "true",
];

fn lower(name: impl std::fmt::Debug) -> String {
    format!("{name:?}").to_lowercase()
}

fn operand(f: &mut Formatter<'_>, body: &Body, value: Value) -> Result {
    let Some(inst) = body.insts.get(value.index()) else { return write!(f, "{value}") };
    match (inst.op, inst.ty) {
        (Opcode::Const, Type::I1) => write!(f, "{}", inst.bits() != 0),
        (Opcode::Const, Type::F32) => write!(f, "{:?}", f32::from_bits(inst.bits() as u32)),
        (Opcode::Const, Type::F64) => write!(f, "{:?}", f64::from_bits(inst.bits())),
        (Opcode::Const, ty) if ty.is_int() => write!(f, "{}", sign_extend(inst.bits(), ty.bits().min(64))),
        (Opcode::Const, ty) => write!(f, "{ty}:{:#x}", inst.bits()),
        (Opcode::Undef, _) => f.write_str("undef"),
        (Opcode::GlobalAddr, _) => write!(f, "g{}", inst.global().0),
        (Opcode::FunctionAddr, _) => write!(f, "f{}", inst.function().0),
        _ => write!(f, "{value}"),
    }
}

fn operands(f: &mut Formatter<'_>, body: &Body, values: &[Value]) -> Result {
    let used = values.iter().rposition(|value| value.is_some()).map_or(0, |last| last + 1);
    for (index, &value) in values[..used].iter().enumerate() {
        f.write_str(if index == 0 { "" } else { ", " })?;
        operand(f, body, value)?;
    }
    Ok(())
}

fn access(f: &mut Formatter<'_>, access: Access) -> Result {
    if access.offset != 0 {
        write!(f, " offset {}", access.offset)?;
    }
    write!(f, " align {}", 1 << access.align_log2)?;
    if access.ordering != Ordering::NotAtomic {
        write!(f, " {} {}", lower(access.ordering), lower(access.scope))?;
    }
    if access.alias_class != 0 {
        write!(f, " class {}", access.alias_class)?;
    }
    AccessFlags::iter_names(&access.flags).try_for_each(|(name, _)| write!(f, " {}", name.to_lowercase()))
}

fn instruction(f: &mut Formatter<'_>, body: &Body, inst: &Inst) -> Result {
    use Opcode::*;
    match inst.op {
        Intrinsic => f.write_str(inst.intrinsic().ok_or(std::fmt::Error)?.name())?,
        ICmp => write!(f, "icmp {}", lower(inst.int_cond()))?,
        FCmp => write!(f, "fcmp {}", FLOAT_CONDS[usize::from(inst.float_cond().0)])?,
        Atomic => write!(f, "atomic {}", lower(inst.access().op))?,
        Call => write!(f, "call f{}", inst.function().0)?,
        op => f.write_str(&lower(op))?,
    }
    Flags::iter_names(&inst.flags).try_for_each(|(name, _)| write!(f, " {}", name.to_lowercase()))?;
    if body.operands(inst).iter().any(|value| value.is_some()) {
        f.write_str(" ")?;
        operands(f, body, body.operands(inst))?;
    }
    match inst.op {
        Load | Store | Atomic | CmpXchg | Fence | MemCpy | MemMove | MemSet => access(f, inst.access()),
        Result | Extract | Insert | IsFpClass | InlineAsm => write!(f, " #{}", inst.index()),
        Alloca | DynAlloca => {
            write!(f, " size {} align {}", inst.stack_slot().bytes, 1u64 << inst.stack_slot().align_log2)
        }
        _ => Ok(()),
    }
}

fn edge(f: &mut Formatter<'_>, body: &Body, edge: &Edge) -> Result {
    f.write_str(" ")?;
    if edge.case.is_some() {
        operand(f, body, edge.case)?;
        f.write_str(":")?;
    }
    write!(f, "{}", edge.target)?;
    if edge.arg_count != 0 {
        f.write_str("(")?;
        operands(f, body, body.edge_args(edge))?;
        f.write_str(")")?;
    }
    Ok(())
}

impl Display for Body {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        for block in self.block_ids() {
            write!(f, "{block}")?;
            let params = self.params(block).len();
            for (index, param) in self.params(block).enumerate() {
                write!(f, "{}{param}: {}", if index == 0 { "(" } else { ", " }, self[param].ty)?;
            }
            writeln!(f, "{}:", if params == 0 { "" } else { ")" })?;
            for value in self.values(block).skip(params) {
                let inst = &self[value];
                if inst.op == Opcode::Nop || inst.op.is_positionless() {
                    continue;
                }
                f.write_str("  ")?;
                if inst.ty != Type::VOID {
                    write!(f, "{value}: {} = ", inst.ty)?;
                } else if self.insts.get(value.index() + 1).is_some_and(|next| next.op == Opcode::Result) {
                    write!(f, "{value} = ")?;
                }
                instruction(f, self, inst)?;
                if inst.op.is_terminator() {
                    self.edges(block).iter().try_for_each(|out| edge(f, self, out))?;
                }
                writeln!(f)?;
            }
        }
        Ok(())
    }
}

impl Display for Function {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{} {}\n{}", lower(self.convention), self.name, self.body)
    }
}

impl Display for Module {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        for (index, global) in self.globals.iter().enumerate() {
            writeln!(f, "g{index} = {}: {} bytes in space {}", global.name, global.size, global.space.0)?;
        }
        self.functions.iter().enumerate().try_for_each(|(index, function)| write!(f, "f{index} = {function}"))
    }
}
