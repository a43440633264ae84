//! Buffer accesses that convert their data, and loads from constant buffers.

use wavesmith_ir::{self as ir, Flags, Intrinsic, Opcode, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::symbol::BufferFormat;
use wavesmith_isa::{CachePolicy, Generation, Op};
use wavesmith_support::Result;

use crate::Selector;
use crate::address::Family;
use crate::buffer::Operands;
use crate::memory::load_op;
use crate::value::{Piece, Pieces};
use wavesmith_mir::{Bank, Inst, Marks, Opd, Payload};

/// How many instructions ahead a load from a constant buffer looks for others.
const NEIGHBOURHOOD: usize = 128;

fn format_op(is_typed: bool, stores: bool, is_d16: bool, components: u32) -> Op {
    let name = [
        if is_typed { "tbuffer" } else { "buffer" },
        if stores { "_store" } else { "_load" },
        if is_d16 { "_d16_format_" } else { "_format_" },
        &"xyzw"[..components as usize],
    ];
    Op::from_name(&name.concat()).expect("the table has every combination")
}

impl Selector<'_> {
    fn buffer_format(&self, operand: Value) -> Result<u8> {
        let format = self.small_immediate(operand, 2 * Intrinsic::SPLIT_FORMAT)?;
        let Some(split) = format.checked_sub(Intrinsic::SPLIT_FORMAT as u8) else { return Ok(format) };
        let encoded = BufferFormat { data: split & 15, number: split >> 4 }.encode(self.target);
        encoded.map_or_else(|| self.unsupported("this format of a typed buffer"), Ok)
    }

    /// A typed access names its format, in its last operand but one; the others find it in the resource.
    pub(crate) fn formatted_access(
        &mut self,
        value: Value,
        inst: &ir::Inst,
        [is_struct, is_typed, stores]: [bool; 3],
    ) -> Result<()> {
        let mut args: smallvec::SmallVec<[Value; 8]> = self.body.operands(inst).into();
        if args.len() < 4 {
            return self.wrong_operands();
        }
        let format = if is_typed { self.buffer_format(args.remove(args.len() - 2))? } else { 0 };
        let data = stores.then(|| args.remove(0));
        let operands = self.buffer_operands(&args, is_struct)?;
        let address = self.buffer_address(&operands, true);
        if let Some(data) = data {
            let is_d16 = self.is_d16(self.ty(data))?;
            let components = self.ty(data).lanes();
            let registers = self.stored_texel(data, components, is_d16);
            let store =
                address.instruction(format_op(is_typed, true, is_d16, components), Opd::NONE, registers);
            self.emit_buffer(store.with_format(format, false).marked(Marks::EFFECT), &operands, None);
            self.note_write(value);
            return Ok(());
        }
        let texel = self.texel_of(value, inst);
        let is_d16 = self.is_d16(texel.ty)?;
        let mut components = (u32::BITS - self.used_elements(&texel).leading_zeros()).max(1);
        // The first chips have no loads of three dwords.
        components += u32::from(components == 3 && !self.at_least(Generation::Gfx7));
        let op = format_op(is_typed, false, is_d16, components);
        let mut load = address.instruction(op, Opd::NONE, Opd::NONE).with_format(format, texel.has_status);
        self.aim_load(&mut load, self.texel_dwords(components, is_d16), texel.has_status);
        self.emit_buffer(load, &operands, None);
        self.accept_texel(&texel, load.dst[0], (1 << components) - 1);
        Ok(())
    }

    /// A plain load with a status after its data.
    pub(crate) fn load_with_status(
        &mut self,
        value: Value,
        inst: &ir::Inst,
        operands: &Operands,
    ) -> Result<()> {
        let texel = self.texel_of(value, inst);
        if !matches!(texel.ty.bytes(), 1 | 2 | 4 | 8 | 12 | 16) {
            return self.wrong_operands();
        }
        let op = load_op(Family::Buffer, texel.ty.bytes(), false);
        let mut load =
            self.buffer_address(operands, true).instruction(op, Opd::NONE, Opd::NONE).with_format(0, true);
        self.aim_load(&mut load, texel.ty.dwords(), true);
        self.emit_buffer(load, operands, None);
        self.accept_texel(&texel, load.dst[0], u32::MAX);
        Ok(())
    }

    /// `s.buffer.load`. It is scalar if its operands are uniform and the chip has a load of its size.
    pub(crate) fn load_constant(&mut self, value: Value, inst: &ir::Inst) -> Result<()> {
        let [resource, offset, policy] = self.operands(inst)?;
        let bytes = inst.ty.bytes();
        let is_sized = matches!(bytes, 1 | 2 | 4..=64);
        if !is_sized || self.ty(resource).bits() != 128 || self.ty(offset).bits() != 32 {
            return self.wrong_operands();
        }
        let policy = self.immediate(policy)?;
        // The form that takes a pointer makes no promise that the memory stays as it is.
        let is_invariant = inst.intrinsic() == Some(ir::Intrinsic::S_BUFFER_LOAD);
        let marks = if is_invariant { Marks::INVARIANT } else { Marks::ORDERED };
        if is_invariant && (self.is_placed(value) || self.load_with_neighbours(value, inst, policy)) {
            return Ok(());
        }
        let op = match bytes {
            1 => S_BUFFER_LOAD_U8,
            2 => S_BUFFER_LOAD_U16,
            4 => S_BUFFER_LOAD_B32,
            5..=8 => S_BUFFER_LOAD_B64,
            9..=12 if self.target.supports(S_BUFFER_LOAD_B96) => S_BUFFER_LOAD_B96,
            // What lies past the end of the buffer reads as zero, so more than was asked for does no harm.
            9..=16 => S_BUFFER_LOAD_B128,
            17..=32 => S_BUFFER_LOAD_B256,
            _ => S_BUFFER_LOAD_B512,
        };
        let pieces = if self.target.supports(op) && !self.is_divergent(resource) && !self.is_divergent(offset)
        {
            let offset = self.constant_offset(op, offset);
            self.load_scalar_constant(op, resource, offset, policy, marks)
        } else {
            let operands =
                Operands { resource, index: Value::NONE, offset, scalar_offset: Value::NONE, policy };
            self.load_dwords(&operands, bytes, marks)
        };
        self.set(value, &pieces[..inst.ty.dwords() as usize]);
        Ok(())
    }

    /// Serves the block's later loads of the dwords around a constant offset with the same instruction.
    fn load_with_neighbours(&mut self, value: Value, inst: &ir::Inst, policy: u64) -> bool {
        let body = self.body;
        let &[resource, _, own_policy] = body.operands(inst) else { return false };
        let dword = |other: Value| match *body.operands(&body[other]) {
            [buffer, offset, policy]
                if (buffer, body.constant(policy)) == (resource, body.constant(own_policy)) =>
            {
                body.constant(offset)
                    .filter(|offset| offset % 4 == 0 && body[other].ty.bits() == 32)
                    .map(|offset| offset / 4)
            }
            _ => None,
        };
        let Some(own) = dword(value).filter(|_| !self.is_divergent(resource)) else { return false };
        let later = (value.0..body.blocks[self.block.index()].end).take(NEIGHBOURHOOD).map(Value);
        let loads: smallvec::SmallVec<[(Value, u64); 16]> = later
            .filter(|&other| body[other].intrinsic() == inst.intrinsic() && !self.is_placed(other))
            .filter_map(|other| Some((other, dword(other)?)))
            .collect();
        let is_wanted = |&(len, _): &(u64, Op)| {
            (own / len * len..).take(len as usize).all(|at| loads.iter().any(|load| load.1 == at))
        };
        let runs = [
            (16, S_BUFFER_LOAD_B512),
            (8, S_BUFFER_LOAD_B256),
            (4, S_BUFFER_LOAD_B128),
            (2, S_BUFFER_LOAD_B64),
        ];
        let Some((len, op)) = runs.into_iter().find(is_wanted) else { return false };
        let first = own / len * len;
        let Some(offset) =
            i32::try_from(4 * first).ok().filter(|offset| self.target.offset_range(op).contains(offset))
        else {
            return false;
        };
        let pieces = self.load_scalar_constant(op, resource, (Opd::NONE, offset), policy, Marks::INVARIANT);
        for (load, at) in loads.into_iter().filter(|load| (first..first + len).contains(&load.1)) {
            self.set(load, &[pieces[(at - first) as usize]]);
        }
        true
    }

    /// An offset as a register, which may be absent, and a constant.
    fn constant_offset(&mut self, op: Op, offset: Value) -> (Opd, i32) {
        let range = self.target.offset_range(op);
        let counts_bytes = self.at_least(Generation::Gfx8);
        let fits = |held: u64| {
            i32::try_from(held).ok().filter(|held| range.contains(held) && (counts_bytes || held % 4 == 0))
        };
        // The hardware does not wrap the sum around.
        let sum = self
            .matches(offset, Opcode::Add)
            .filter(|sum| sum.flags.contains(Flags::NUW) && self.at_least(Generation::Gfx9));
        let sum = sum.and_then(|sum| Some((sum.args[0], fits(self.body.constant(sum.args[1])?)?)));
        match (self.body.constant(offset).and_then(fits), sum) {
            (Some(held), _) => (Opd::NONE, held),
            (_, Some((rest, held))) => (self.sgprs(rest), held),
            _ => (self.sgprs(offset), 0),
        }
    }

    fn load_scalar_constant(
        &mut self,
        op: Op,
        resource: Value,
        (register, held): (Opd, i32),
        policy: u64,
        marks: Marks,
    ) -> Pieces {
        let dst = self.sgpr(u32::from(op.dst_type(0).len(self.target)));
        let base = self.in_bank(resource, Bank::Scalar);
        let mut load =
            Inst::new(op, dst, &[Opd::NONE, Opd::NONE, base, register]).with(Payload::Offset(held));
        load.cache = match self.target.generation() {
            Generation::Gfx6 | Generation::Gfx7 => CachePolicy::empty(),
            Generation::Gfx12 => self.policy_bits(policy) - CachePolicy::DLC,
            _ => self.policy_bits(policy) & (CachePolicy::GLC | CachePolicy::DLC),
        };
        self.push(load.marked(marks));
        Piece::all(dst)
    }
}
