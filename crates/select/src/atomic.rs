//! Atomic operations that the hardware has; the middle end has turned the others into loops.

use wavesmith_ir::{self as ir, AtomicOp, Kind, Opcode, Space, Type, Value};
use wavesmith_isa::{Feature, Op};
use wavesmith_support::Result;

use crate::Selector;
use crate::address::{Address, Family};
use crate::value::{Piece, Pieces};
use wavesmith_mir::{Bank, Inst, Marks, Opd};

/// The operation's name in the table, and the letter that goes before its width.
fn spelling(op: Option<AtomicOp>, ty: Type, family: Family) -> Option<(&'static str, &'static str)> {
    let is_lds = family == Family::Lds;
    Some(match op {
        None if is_lds => ("cmpstore", "b"),
        None => ("cmpswap", "b"),
        Some(op) => match op {
            AtomicOp::Xchg if is_lds => ("storexchg", "b"),
            AtomicOp::Xchg => ("swap", "b"),
            AtomicOp::Add => ("add", "u"),
            AtomicOp::Sub => ("sub", "u"),
            AtomicOp::And => ("and", "b"),
            AtomicOp::Or => ("or", "b"),
            AtomicOp::Xor => ("xor", "b"),
            AtomicOp::SMax => ("max", "i"),
            AtomicOp::SMin => ("min", "i"),
            AtomicOp::UMax => ("max", "u"),
            AtomicOp::UMin => ("min", "u"),
            AtomicOp::IncWrap => ("inc", "u"),
            AtomicOp::DecWrap => ("dec", "u"),
            AtomicOp::SubCond => ("cond_sub", "u"),
            AtomicOp::SubSat if is_lds || family == Family::Flat => ("sub_clamp", "u"),
            AtomicOp::SubSat => ("csub", "u"),
            AtomicOp::FAdd if ty.is_vector() => {
                ("pk_add", if ty.kind() == Kind::BFloat { "bf" } else { "f" })
            }
            AtomicOp::FAdd => ("add", "f"),
            AtomicOp::FMax => ("max", "f"),
            AtomicOp::FMin => ("min", "f"),
            _ => return None,
        },
    })
}

impl Selector<'_> {
    /// An atomic load or store of a whole cache line, in which each lane of a group has a part. Its last
    /// operands are C's number for the ordering and a packed scope. Returns whether it knows the intrinsic.
    pub(crate) fn cooperative_intrinsic(
        &mut self,
        value: Value,
        inst: &ir::Inst,
        intrinsic: ir::Intrinsic,
    ) -> Result<bool> {
        if !intrinsic.is_cooperative() || !self.target.has(Feature::Gfx1250Insts) {
            return Ok(false);
        }
        let [pointer, ref data @ .., ordering, scope] = *self.body.operands(inst) else {
            return self.wrong_operands();
        };
        let ordering = ir::Ordering::numbered_by_c(self.immediate(ordering)?);
        let access = ir::Access { ordering, align_log2: 2, ..ir::Access::unpack(self.immediate(scope)?) };
        let (op, data) = data.first().map_or((Opcode::Load, Value::NONE), |&data| (Opcode::Store, data));
        let whole = ir::Inst::new(op, inst.ty, &[pointer, Value::NONE, data]).with(access);
        match self.ty(pointer).space() {
            Space::FLAT | Space::GLOBAL if data.is_none() => self.load(value, &whole)?,
            Space::FLAT | Space::GLOBAL => self.store(value, &whole)?,
            _ => return self.unsupported("a cooperative access of memory that is not global"),
        }
        Ok(true)
    }

    /// The instruction for an operation, where `None` is compare-and-swap.
    fn atomic_op(&self, op: Option<AtomicOp>, ty: Type, family: Family, returns: bool) -> Result<Op> {
        let find = |(name, letter): (&str, &str)| {
            let bits = if name == "pk_add" { 16 } else { ty.bits() };
            let name = match family {
                Family::Lds => format!("ds_{name}{}_{letter}{bits}", if returns { "_rtn" } else { "" }),
                Family::Global => format!("global_atomic_{name}_{letter}{bits}"),
                Family::Flat => format!("flat_atomic_{name}_{letter}{bits}"),
                _ => format!("buffer_atomic_{name}_{letter}{bits}"),
            };
            Op::from_name(&name).filter(|&op| self.target.supports(op))
        };
        let found =
            spelling(op, ty, family).and_then(find).or_else(|| find(("cmpst", "b")).filter(|_| op.is_none()));
        let what = op.map_or("compare-and-swap".to_owned(), |op| format!("{op:?}").to_lowercase());
        found.map_or_else(|| self.unsupported(format_args!("atomic {what} of {ty} in this memory")), Ok)
    }

    /// The instruction, not yet emitted, and the old value if `returns`. For compare-and-swap, `data`
    /// holds the new value and then the expected one.
    pub(crate) fn make_atomic(
        &mut self,
        op: Option<AtomicOp>,
        ty: Type,
        address: &Address,
        data: &[Piece],
        returns: bool,
    ) -> Result<(Inst, Pieces)> {
        let returns = returns || address.family == Family::Lds && op == Some(AtomicOp::Xchg);
        let machine = self.atomic_op(op, ty, address.family, returns)?;
        let len = ty.dwords();
        let dst_len = if address.family == Family::Buffer { data.len() as u32 } else { len };
        let dst = if returns { self.vgpr(dst_len) } else { Opd::NONE };
        let inst = if address.family == Family::Lds && op.is_none() {
            let mut operands = [&data[..len as usize], &data[len as usize..]]
                .map(|pieces| self.gather(pieces, Bank::Vector));
            if machine.name().starts_with("ds_cmpst_") {
                operands.reverse();
            }
            let mut inst = address.instruction(machine, dst, operands[0]);
            inst.src[2] = operands[1];
            inst
        } else {
            let data = self.gather(data, Bank::Vector);
            // A buffer atomic returns the old value in the registers of its operand.
            let tie =
                if returns && address.family == Family::Buffer { Marks::TIED_1 } else { Marks::empty() };
            address.instruction(machine, dst, data).marked(tie)
        };
        Ok((inst.marked(Marks::EFFECT), if returns { Piece::all(dst.part(0, len)) } else { Pieces::new() }))
    }

    pub(crate) fn atomic(&mut self, value: Value, inst: &ir::Inst) -> Result<()> {
        let address = self.address(inst, 0, inst.ty.bytes() as i32)?;
        if address.marks.contains(Marks::PRIVATE) {
            return self.unsupported("an atomic operation on private memory");
        }
        let op = (inst.op == Opcode::Atomic).then(|| inst.access().op);
        let data = self.pieces(inst.args[2]);
        let returns = self.is_used(value);
        let (machine, old) = self.make_atomic(op, inst.ty, &address, &data, returns)?;
        self.before_access(value, inst);
        self.emit_access(machine, &address, inst);
        self.after_access(inst, returns);
        self.set(value, &old);
        Ok(())
    }
}
