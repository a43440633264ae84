//! The buffer intrinsics, and loads whose data goes straight to LDS.

use wavesmith_ir::{self as ir, AtomicOp, Intrinsic, Opcode, Space, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{CachePolicy, Feature, Flags, Generation, Op};
use wavesmith_support::Result;

use crate::Selector;
use crate::address::{Address, Family};
use crate::emit::Src;
use crate::memory::{load_op, store_op};
use crate::value::{Piece, Pieces};
use wavesmith_mir::{Bank, Inst, Marks, Opd, Waits};

const VOLATILE: u64 = 1 << 31;

/// The operands that every buffer intrinsic ends with.
pub struct Operands {
    pub resource: Value,
    /// These two may be absent.
    pub index: Value,
    pub scalar_offset: Value,
    pub offset: Value,
    pub policy: u64,
}

fn atomic_named(name: &str) -> Option<Option<AtomicOp>> {
    use AtomicOp::*;
    Some(Some(match name {
        "cmpswap" => return Some(None),
        "swap" => Xchg,
        "add" => Add,
        "sub" => Sub,
        "and" => And,
        "or" => Or,
        "xor" => Xor,
        "smax" => SMax,
        "smin" => SMin,
        "umax" => UMax,
        "umin" => UMin,
        "inc" => IncWrap,
        "dec" => DecWrap,
        "fadd" => FAdd,
        "fmax" => FMax,
        "fmin" => FMin,
        "cond.sub.u32" => SubCond,
        "sub.clamp.u32" => SubSat,
        _ => return None,
    }))
}

impl Selector<'_> {
    pub(crate) fn make_resource(
        &mut self,
        value: Value,
        [pointer, stride, size, flags]: [Value; 4],
    ) -> Result<()> {
        let [low, high] = self.pair(pointer);
        let [stride, flags] = [stride, flags].map(|field| self.piece(field, 0));
        let mut size = self.pieces(size);
        size.resize(2, Piece::ZERO);
        // Each field is a register, the bits to drop at its bottom, the bits to keep and where they go.
        let fields: [&[(Piece, u32, u32, u32)]; 3] = if self.target.has(Feature::Gfx1250Insts) {
            [
                &[(high, 0, 25, 0), (size[0], 0, 7, 25)],
                &[(size[0], 7, 25, 0), (size[1], 0, 7, 25)],
                &[(size[1], 7, 6, 0), (stride, 0, 16, 12), (flags, 0, 4, 28)],
            ]
        } else {
            [&[(high, 0, 16, 0), (stride, 0, 16, 16)], &[(size[0], 0, 32, 0)], &[(flags, 0, 32, 0)]]
        };
        let [second, third, fourth] = fields.map(|fields| {
            fields.iter().fold(Piece::ZERO, |dword, &(piece, from, bits, to)| {
                let field =
                    self.extract_field(piece, from, if to + bits == 32 { 32 - from } else { bits }, false);
                let field = self.shift_piece(Opcode::Shl, field, to);
                self.logic_piece(Opcode::Or, dword, field)
            })
        });
        let pieces = [low, second, third, fourth];
        if self.are_scalar(&pieces) {
            let tuple = self.gather(&pieces, Bank::Scalar);
            self.bind(value, tuple);
        } else {
            self.set(value, &pieces);
        }
        Ok(())
    }

    pub(crate) fn buffer_operands(&self, args: &[Value], is_struct: bool) -> Result<Operands> {
        let (resource, index, offset, scalar_offset, policy) = match (is_struct, args) {
            (false, &[resource, offset, scalar, policy]) => (resource, Value::NONE, offset, scalar, policy),
            (true, &[resource, index, offset, scalar, policy]) => (resource, index, offset, scalar, policy),
            _ => return self.wrong_operands(),
        };
        if self.ty(resource).bits() != 128 {
            return self.wrong_operands();
        }
        Ok(Operands { resource, index, offset, scalar_offset, policy: self.immediate(policy)? })
    }

    /// The vector part of the address. `folds` allows a constant to move into the instruction.
    pub(crate) fn buffer_address(&mut self, operands: &Operands, folds: bool) -> Address {
        let limit = u64::from(self.target.offset_range(BUFFER_LOAD_B32).end().unsigned_abs());
        let mut register = self.piece(operands.offset, 0);
        let mut held = 0;
        let sum = self.matches(operands.offset, Opcode::Add);
        let sum = sum
            .or(self.matches(operands.offset, Opcode::Or).filter(|or| or.flags.contains(ir::Flags::EXACT)));
        match (register, sum.and_then(|sum| Some((sum.args[0], self.body.constant(sum.args[1])?)))) {
            (Piece::Const(offset), _) if folds && u64::from(offset) <= limit => {
                (register, held) = (Piece::ZERO, offset as i32)
            }
            (_, Some((rest, offset))) if folds && offset <= limit => {
                (register, held) = (self.piece(rest, 0), offset as i32)
            }
            _ => {}
        }
        let mut pieces = Pieces::new();
        let mut address = Address::new(Family::Buffer, Opd::NONE, held);
        if operands.index.is_some() {
            pieces.push(self.piece(operands.index, 0));
            address.marks |= Marks::IDXEN;
        }
        if register != Piece::ZERO {
            pieces.push(register);
            address.marks |= Marks::OFFEN;
        }
        if !pieces.is_empty() {
            address.vector = self.gather(&pieces, Bank::Vector);
        }
        if operands.policy & VOLATILE != 0 {
            address.marks |= Marks::EFFECT | Marks::ORDERED;
        }
        address
    }

    pub(crate) fn policy_bits(&self, policy: u64) -> CachePolicy {
        let known = match self.target.generation() {
            Generation::Gfx12 => CachePolicy::TH | CachePolicy::SCOPE,
            Generation::Gfx10 | Generation::Gfx11 => CachePolicy::GLC | CachePolicy::SLC | CachePolicy::DLC,
            _ if self.target.has(Feature::Gfx90aInsts) => {
                CachePolicy::GLC | CachePolicy::SLC | CachePolicy::SCC
            }
            _ => CachePolicy::GLC | CachePolicy::SLC,
        };
        CachePolicy::from_bits_retain(policy as u8) & known
    }

    /// Gives `inst` its scalar operands and emits it. `m0` is where in LDS its data goes, if it does.
    pub(crate) fn emit_buffer(&mut self, mut inst: Inst, operands: &Operands, m0: Option<Src>) {
        let (resource, scalar_offset, waterfall) = if operands.scalar_offset.is_some() {
            let ([resource, offset], waterfall) =
                self.begin_waterfall([operands.resource, operands.scalar_offset]);
            (resource, offset[0], waterfall)
        } else {
            let ([resource], waterfall) = self.begin_waterfall([operands.resource]);
            (resource, Piece::ZERO, waterfall)
        };
        inst.src[2] = self.gather(&resource, Bank::Scalar);
        inst.src[3] = self.buffer_scalar_offset(scalar_offset);
        self.apply_policy(&mut inst, operands.policy);
        match m0 {
            Some(m0) => self.push_with_m0(m0, inst),
            None => self.push(inst),
        }
        self.end_waterfall(waterfall);
        self.await_volatile(&inst);
    }

    /// Gives a buffer or image instruction what its intrinsic's last operand asks for.
    pub(crate) fn apply_policy(&self, inst: &mut Inst, policy: u64) {
        inst.cache = self.policy_bits(policy);
        if inst.op.is(Flags::ATOMIC) {
            inst.cache.remove(CachePolicy::GLC);
        } else if policy & VOLATILE != 0 {
            let access = ir::Access { flags: ir::AccessFlags::VOLATILE, ..ir::Access::default() };
            inst.cache |=
                self.policy_for(if inst.op.is(Flags::LOAD) { Opcode::Load } else { Opcode::Store }, access);
            inst.marks |= Marks::EFFECT | Marks::ORDERED;
        }
    }

    /// Volatile accesses happen one at a time.
    pub(crate) fn await_volatile(&mut self, inst: &Inst) {
        if inst.has(Marks::ORDERED) && !inst.op.is(Flags::ATOMIC) {
            self.wait(if inst.op.is(Flags::LOAD) { Waits::LOADS } else { Waits::STORES });
        }
    }

    /// Loads any number of bytes, up to four dwords at a time.
    pub(crate) fn load_dwords(&mut self, operands: &Operands, bytes: u32, marks: Marks) -> Pieces {
        let bytes = if bytes > 2 { bytes.next_multiple_of(4) } else { bytes };
        let mut pieces = Pieces::new();
        let mut address = self.buffer_address(operands, true);
        if address.offset + bytes as i32 > *self.target.offset_range(BUFFER_LOAD_B32).end()
            && bytes > self.buffer_chunk(bytes)
        {
            address = self.buffer_address(operands, false);
        }
        while let done = 4 * pieces.len() as u32
            && done < bytes
        {
            let size = self.buffer_chunk(bytes - done);
            let dst = self.vgpr(size.div_ceil(4));
            let part = Address { offset: address.offset + done as i32, ..address };
            let load = part.instruction(load_op(Family::Buffer, size, false), dst, Opd::NONE);
            self.emit_buffer(load.marked(marks), operands, None);
            pieces.extend(Piece::all(dst));
        }
        pieces
    }

    fn buffer_chunk(&self, bytes: u32) -> u32 {
        if bytes == 12 && !self.at_least(Generation::Gfx7) { 8 } else { bytes.min(16) }
    }

    fn store_dwords(&mut self, operands: &Operands, data: Value) {
        let bytes = self.ty(data).bytes();
        let mut done = 0;
        let address = self.buffer_address(operands, self.buffer_chunk(bytes) == bytes);
        let (registers, high) = self.stored_data(data);
        while done < bytes {
            let size = self.buffer_chunk(bytes - done);
            let part = Address { offset: address.offset + done as i32, ..address };
            let registers = registers.part(done / 4, size.div_ceil(4));
            let store = part.instruction(store_op(Family::Buffer, size, high), Opd::NONE, registers);
            self.emit_buffer(store.marked(Marks::EFFECT), operands, None);
            done += size;
        }
    }

    /// Selects `raw.*` and `struct.*`. Returns whether it knows the intrinsic.
    pub(crate) fn buffer_intrinsic(
        &mut self,
        value: Value,
        inst: &ir::Inst,
        intrinsic: Intrinsic,
    ) -> Result<bool> {
        let args = self.body.operands(inst);
        let name = intrinsic.name();
        let Some((prefix, operation)) = name.split_once("buffer.") else { return Ok(false) };
        let is_struct = prefix.starts_with("struct");
        let is_typed = prefix.ends_with(".t");
        let is_sized =
            |bytes: u32| matches!(bytes, 1 | 2) || (4..=128).contains(&bytes) && bytes.is_multiple_of(4);
        match (operation, args) {
            ("load", _) if matches!(prefix, "s." | "ptr.s.") => {
                return self.load_constant(value, inst).map(|()| true);
            }
            _ if is_typed || operation.ends_with(".format") => {
                let kind = [is_struct, is_typed, operation.starts_with("store")];
                return self.formatted_access(value, inst, kind).map(|()| true);
            }
            ("load", _) if inst.ty == ir::Type::VOID => {
                return self
                    .load_with_status(value, inst, &self.buffer_operands(args, is_struct)?)
                    .map(|()| true);
            }
            ("load", _) if is_sized(inst.ty.bytes()) || inst.ty.bytes() == 6 => {
                let operands = self.buffer_operands(args, is_struct)?;
                let ordered =
                    if prefix.ends_with("atomic.") { Marks::EFFECT | Marks::ORDERED } else { Marks::empty() };
                let pieces = self.load_dwords(&operands, inst.ty.bytes(), ordered);
                self.set(value, &pieces);
                return Ok(true);
            }
            ("store", [data, rest @ ..]) if is_sized(self.ty(*data).bytes()) => {
                self.store_dwords(&self.buffer_operands(rest, is_struct)?, *data);
            }
            ("load.lds" | "load.async.lds", [resource, lds, size, middle @ .., offset, policy]) => {
                let rest: smallvec::SmallVec<[Value; 5]> =
                    [*resource].into_iter().chain(middle.iter().copied()).chain([*policy]).collect();
                let operands = self.buffer_operands(&rest, is_struct)?;
                // The instruction's offset would move the LDS address too.
                let address = Address {
                    offset: self.immediate(*offset)? as i32,
                    ..self.buffer_address(&operands, false)
                };
                let op = load_op(Family::Buffer, self.lds_load_size(*size)?, false);
                let m0 = self.sgprs(*lds);
                let mut marks = Marks::EFFECT | Marks::TO_LDS;
                marks.set(Marks::ASYNC, operation == "load.async.lds");
                self.emit_buffer(
                    address.instruction(op, Opd::NONE, Opd::NONE).marked(marks),
                    &operands,
                    Some(m0.into()),
                );
            }
            _ => {
                let Some(op) = operation.strip_prefix("atomic.").and_then(atomic_named) else {
                    return Ok(false);
                };
                let Some((data, rest)) = args.split_at_checked(if op.is_none() { 2 } else { 1 }) else {
                    return self.wrong_operands();
                };
                let operands = self.buffer_operands(rest, is_struct)?;
                let address = self.buffer_address(&operands, true);
                let data: Pieces = data.iter().flat_map(|&part| self.pieces(part)).collect();
                let (atomic, old) = self.make_atomic(op, inst.ty, &address, &data, self.is_used(value))?;
                self.emit_buffer(atomic, &operands, None);
                self.set(value, &old);
            }
        }
        self.note_write(value);
        Ok(true)
    }

    fn lds_load_size(&self, size: Value) -> Result<u32> {
        match self.immediate(size)? {
            _ if !self.target.has(Feature::VmemToLdsLoad) => self.unsupported("a load to LDS"),
            size @ (1 | 2 | 4) => Ok(size as u32),
            size @ (12 | 16) if self.target.has(Feature::Gfx950Insts) => Ok(size as u32),
            size => self.unsupported(format_args!("a load of {size} bytes to LDS")),
        }
    }

    pub(crate) fn global_load_to_lds(
        &mut self,
        value: Value,
        [pointer, lds, size, offset, policy]: [Value; 5],
        marks: Marks,
    ) -> Result<()> {
        if !matches!(self.ty(pointer).space(), Space::GLOBAL | Space::FLAT) {
            return self.unsupported("a load to LDS through this kind of pointer");
        }
        let bytes = self.lds_load_size(size)?;
        let own: Op = match bytes {
            1 => GLOBAL_LOAD_LDS_UBYTE,
            2 => GLOBAL_LOAD_LDS_USHORT,
            4 => GLOBAL_LOAD_LDS_DWORD,
            12 => GLOBAL_LOAD_LDS_DWORDX3,
            _ => GLOBAL_LOAD_LDS_DWORDX4,
        };
        let op = if self.target.supports(own) { own } else { load_op(Family::Global, bytes, false) };
        let address = Address {
            offset: self.immediate(offset)? as i32,
            ..self.global_address(pointer, Value::NONE, 0)
        };
        let mut inst =
            address.instruction(op, Opd::NONE, Opd::NONE).marked(Marks::EFFECT | Marks::TO_LDS | marks);
        inst.cache = self.policy_bits(self.immediate(policy)?);
        let m0 = self.src(lds);
        self.push_with_m0(m0, inst);
        self.note_write(value);
        Ok(())
    }
}
