//! Loads and stores.

use wavesmith_ir::{self as ir, AccessFlags, Body, Opcode, Space, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Generation, Op, Setting, Target};
use wavesmith_support::Result;

use crate::Selector;
use crate::address::{Address, Family};
use crate::value::{Piece, Pieces};
use wavesmith_mir::{Bank, Inst, Kind, Marks, Opd, Payload};

/// By [`Family`]: unsigned and signed bytes and halves, one to four dwords, and a half into the high half.
#[rustfmt::skip]
const LOADS: [[Op; 9]; 5] = [
    [GLOBAL_LOAD_U8, GLOBAL_LOAD_I8, GLOBAL_LOAD_U16, GLOBAL_LOAD_I16, GLOBAL_LOAD_B32, GLOBAL_LOAD_B64, GLOBAL_LOAD_B96, GLOBAL_LOAD_B128, GLOBAL_LOAD_D16_HI_B16],
    [FLAT_LOAD_U8, FLAT_LOAD_I8, FLAT_LOAD_U16, FLAT_LOAD_I16, FLAT_LOAD_B32, FLAT_LOAD_B64, FLAT_LOAD_B96, FLAT_LOAD_B128, FLAT_LOAD_D16_HI_B16],
    [SCRATCH_LOAD_U8, SCRATCH_LOAD_I8, SCRATCH_LOAD_U16, SCRATCH_LOAD_I16, SCRATCH_LOAD_B32, SCRATCH_LOAD_B64, SCRATCH_LOAD_B96, SCRATCH_LOAD_B128, SCRATCH_LOAD_D16_HI_B16],
    [BUFFER_LOAD_U8, BUFFER_LOAD_I8, BUFFER_LOAD_U16, BUFFER_LOAD_I16, BUFFER_LOAD_B32, BUFFER_LOAD_B64, BUFFER_LOAD_B96, BUFFER_LOAD_B128, BUFFER_LOAD_D16_HI_B16],
    [DS_LOAD_U8, DS_LOAD_I8, DS_LOAD_U16, DS_LOAD_I16, DS_LOAD_B32, DS_LOAD_B64, DS_LOAD_B96, DS_LOAD_B128, DS_LOAD_U16_D16_HI],
];

/// By [`Family`]: a byte and a half, each from the low and from the high half, and one to four dwords.
#[rustfmt::skip]
const STORES: [[Op; 8]; 5] = [
    [GLOBAL_STORE_B8, GLOBAL_STORE_D16_HI_B8, GLOBAL_STORE_B16, GLOBAL_STORE_D16_HI_B16, GLOBAL_STORE_B32, GLOBAL_STORE_B64, GLOBAL_STORE_B96, GLOBAL_STORE_B128],
    [FLAT_STORE_B8, FLAT_STORE_D16_HI_B8, FLAT_STORE_B16, FLAT_STORE_D16_HI_B16, FLAT_STORE_B32, FLAT_STORE_B64, FLAT_STORE_B96, FLAT_STORE_B128],
    [SCRATCH_STORE_B8, SCRATCH_STORE_D16_HI_B8, SCRATCH_STORE_B16, SCRATCH_STORE_D16_HI_B16, SCRATCH_STORE_B32, SCRATCH_STORE_B64, SCRATCH_STORE_B96, SCRATCH_STORE_B128],
    [BUFFER_STORE_B8, BUFFER_STORE_D16_HI_B8, BUFFER_STORE_B16, BUFFER_STORE_D16_HI_B16, BUFFER_STORE_B32, BUFFER_STORE_B64, BUFFER_STORE_B96, BUFFER_STORE_B128],
    [DS_STORE_B8, DS_STORE_B8_D16_HI, DS_STORE_B16, DS_STORE_B16_D16_HI, DS_STORE_B32, DS_STORE_B64, DS_STORE_B96, DS_STORE_B128],
];
const INTO_HIGH_HALF: usize = 8;

/// The column for an access of `bytes`; `variant` picks the signed load, or the store of a high half.
fn column(bytes: u32, variant: bool) -> usize {
    if bytes < 4 { 2 * (bytes as usize - 1) + usize::from(variant) } else { 3 + bytes as usize / 4 }
}

pub fn load_op(family: Family, bytes: u32, signed: bool) -> Op {
    LOADS[family as usize][column(bytes, signed)]
}

pub fn store_op(family: Family, bytes: u32, from_high_half: bool) -> Op {
    STORES[family as usize][column(bytes, from_high_half)]
}

fn is_narrow_scalar(load: &ir::Inst, target: &Target) -> bool {
    matches!((load.ty.bytes(), load.access().align_log2), (1, _) | (2, 1..)) && target.supports(S_LOAD_U8)
}

/// Whether the scalar cache could serve the load, given a uniform address.
pub fn may_be_scalar(body: &Body, load: &ir::Inst, target: &Target) -> bool {
    let access = load.access();
    let space = body[load.args[0]].ty.space();
    let is_constant = matches!(space, Space::CONSTANT | Space::CONSTANT32);
    (is_constant || space == Space::GLOBAL && access.flags.contains(AccessFlags::INVARIANT))
        && access.is_plain()
        && (access.align_log2 >= 2
            || is_narrow_scalar(load, target)
            || body[load.args[0]].intrinsic() == Some(ir::Intrinsic::KERNARG_SEGMENT_PTR))
}

impl Selector<'_> {
    /// Loads `dwords` from `base + register + offset`. `register` may be undefined.
    pub(crate) fn scalar_load(
        &mut self,
        base: Opd,
        mut register: Piece,
        mut offset: i32,
        dwords: u32,
    ) -> Pieces {
        let has_both = self.at_least(Generation::Gfx9) || register == Piece::Undef;
        if !(has_both && self.target.offset_range(S_LOAD_B32).contains(&(offset + 4 * dwords as i32)))
            && (offset != 0 || dwords > 1)
        {
            register = match register {
                Piece::Undef => Piece::Const(offset as u32),
                _ => Piece::of(self.salu(S_ADD_I32, &[register.into(), (offset as u32).into()])),
            };
            offset = 0;
        }
        let mut pieces = Pieces::new();
        while (pieces.len() as u32) < dwords {
            let (op, len) = match dwords - pieces.len() as u32 {
                16.. => (S_LOAD_B512, 16),
                8.. => (S_LOAD_B256, 8),
                4.. => (S_LOAD_B128, 4),
                3 if self.target.supports(S_LOAD_B96) => (S_LOAD_B96, 3),
                2.. => (S_LOAD_B64, 2),
                _ => (S_LOAD_B32, 1),
            };
            let mut register = register;
            let mut offset = offset + 4 * pieces.len() as i32;
            if register != Piece::Undef && offset != 0 && !self.at_least(Generation::Gfx9) {
                register = Piece::of(
                    self.salu(S_ADD_I32, &[register.into(), (std::mem::take(&mut offset) as u32).into()]),
                );
            }
            let register =
                if register == Piece::Undef { Opd::NONE } else { self.gather(&[register], Bank::Scalar) };
            let dst = self.sgpr(len);
            self.push(
                Inst::new(op, dst, &[Opd::NONE, Opd::NONE, base, register])
                    .with(Payload::Offset(offset))
                    .marked(Marks::INVARIANT),
            );
            pieces.extend(Piece::all(dst));
        }
        pieces
    }

    /// The registers that hold what a load reads, if the scalar unit does it. A narrow value that is
    /// still to be extended comes with its place within its dword.
    fn load_uniform(&mut self, inst: &ir::Inst, signed: bool) -> Option<(Pieces, Option<u32>)> {
        let [pointer, lane, _] = inst.args;
        let access = inst.access();
        if let Some(pieces) = self.loaded_argument(inst) {
            return Some((pieces, Some(access.offset as u32 % 4 * 8)));
        }
        let is_narrow = is_narrow_scalar(inst, self.target);
        if access.align_log2 < 2 && !is_narrow
            || !self.is_scalar(pointer)
            || lane.is_some() && !self.is_scalar(lane)
        {
            return None;
        }
        // The hardware drops the low bits of each part of the address, not those of their sum.
        let unit = if is_narrow { inst.ty.bytes() } else { 4 };
        let parts_are_aligned = access.offset % unit as i32 == 0
            && (lane.is_none() || self.body.facts(lane).trailing_zeros() >= unit.ilog2());
        let mut distance = if parts_are_aligned { access.offset.min(0) } else { access.offset };
        let mut base = self.moved_pointer(pointer, distance);
        // The hidden arguments follow the others, so their pointer need not be made.
        if let Some(arguments) = self.registers.kernarg_ptr
            && self.body[pointer].intrinsic() == Some(ir::Intrinsic::IMPLICITARG_PTR)
            && distance == 0
        {
            base = [0, 1].map(|half| Piece::of(arguments.part(half, 1)));
            distance = -(self.s.inputs.hidden_arguments_offset() as i32);
        }
        let mut register = if lane.is_some() { self.piece(lane, 0) } else { Piece::Undef };
        if !parts_are_aligned && lane.is_some() {
            base = self.add_pairs(base, [std::mem::replace(&mut register, Piece::Undef), Piece::ZERO], false);
        }
        let base = self.gather(&base, Bank::Scalar);
        let start = self.code.insts.len();
        let is_read_only = self.access_marks(inst).contains(Marks::INVARIANT);
        let pieces = self.scalar_load(base, register, access.offset - distance, inst.ty.dwords());
        for load in self.code.insts[start..].iter_mut().filter(|load| load.kind == Kind::Smem) {
            load.marks.set(Marks::INVARIANT, is_read_only);
            load.alias = access.alias_class;
            if is_narrow {
                load.op = [S_LOAD_U8, S_LOAD_I8, S_LOAD_U16, S_LOAD_I16][column(unit, signed)];
            }
        }
        Some((pieces, (!is_narrow).then_some(0)))
    }

    /// The widest access to make at this address.
    fn chunk(&self, address: &Address, inst: &ir::Inst, remaining: u32) -> u32 {
        let widest = match address.family {
            // The private buffer interleaves the lanes dword by dword.
            Family::Buffer if address.marks.contains(Marks::PRIVATE) => 4,
            Family::Lds if remaining == 12 && inst.access().align_log2 < 4 => 8,
            Family::Lds if !self.at_least(Generation::Gfx7) => 8,
            _ if remaining == 12 && !self.at_least(Generation::Gfx7) => 8,
            _ => 16,
        };
        remaining.min(widest)
    }

    pub(crate) fn emit_access(&mut self, mut machine: Inst, address: &Address, inst: &ir::Inst) {
        machine.alias = inst.access().alias_class;
        machine.marks |= self.access_marks(inst);
        if address.family == Family::Lds {
            self.push_lds(machine);
        } else {
            machine.cache = self.cache_policy(inst);
            self.push(machine);
        }
    }

    /// `m0` gives the part of the global data share that may be accessed.
    pub(crate) fn push_lds(&mut self, inst: Inst) {
        if inst.has(Marks::GDS) {
            self.push_with_m0(u32::from(u16::MAX).into(), inst);
        } else {
            self.push(inst);
        }
    }

    fn access_marks(&self, inst: &ir::Inst) -> Marks {
        let access = inst.access();
        let is_constant = matches!(self.ty(inst.args[0]).space(), Space::CONSTANT | Space::CONSTANT32);
        match inst.op {
            _ if !access.is_plain() => Marks::EFFECT | Marks::ORDERED,
            Opcode::Load if is_constant || access.flags.contains(AccessFlags::READ_ONLY) => Marks::INVARIANT,
            Opcode::Load => Marks::empty(),
            _ => Marks::EFFECT,
        }
    }

    fn check_size(&self, inst: &ir::Inst, bytes: u32) -> Result<()> {
        if matches!(bytes, 1 | 2) || bytes.is_multiple_of(4) && bytes <= 128 {
            Ok(())
        } else {
            self.illegal(inst)
        }
    }

    pub(crate) fn load(&mut self, value: Value, inst: &ir::Inst) -> Result<()> {
        let bytes = inst.ty.bytes();
        let signed = self.loads_signed(value);
        self.check_size(inst, bytes)?;
        if may_be_scalar(self.body, inst, self.target)
            && let Some((mut pieces, shift)) = self.load_uniform(inst, signed)
        {
            if let Some(shift) = shift.filter(|_| bytes < 4) {
                pieces[0] = self.extract_field(pieces[0], shift, 8 * bytes, signed);
            }
            self.set(value, &pieces);
            return Ok(());
        }
        self.before_access(value, inst);
        let mut address = self.address(inst, 0, bytes as i32)?;
        let dst = self.vgpr(inst.ty.dwords());
        let mut done = 0;
        while done < bytes {
            let size = self.chunk(&address, inst, bytes - done);
            let part = dst.part(done / 4, size.div_ceil(4));
            if !(address.family == Family::Lds && self.load_lds_in_two(&address, inst, part, done)) {
                self.emit_access(
                    address.instruction(load_op(address.family, size, signed), part, Opd::NONE),
                    &address,
                    inst,
                );
                self.pair_lds_load();
            }
            done += size;
            address = self.advance(address, inst, done, size, bytes)?;
        }
        self.after_access(inst, true);
        self.bind(value, dst);
        Ok(())
    }

    /// The address of the next part of an access, `done` bytes into it.
    fn advance(
        &mut self,
        address: Address,
        inst: &ir::Inst,
        done: u32,
        step: u32,
        bytes: u32,
    ) -> Result<Address> {
        if done < bytes && matches!(address.family, Family::Global | Family::Flat) {
            self.address(inst, done as i32, 1)
        } else {
            Ok(Address { offset: address.offset + step as i32, ..address })
        }
    }

    pub(crate) fn store(&mut self, value: Value, inst: &ir::Inst) -> Result<()> {
        let data = inst.args[2];
        let bytes = self.ty(data).bytes();
        self.check_size(inst, bytes)?;
        self.last_write = value;
        let (data, from_high_half) = self.stored_data(data);
        let mut address = self.address(inst, 0, bytes as i32)?;
        self.before_access(value, inst);
        let mut done = 0;
        while done < bytes {
            let size = self.chunk(&address, inst, bytes - done);
            let part = data.part(done / 4, size.div_ceil(4));
            if !(address.family == Family::Lds && self.store_lds_in_two(&address, inst, part, done)) {
                self.emit_access(
                    address.instruction(store_op(address.family, size, from_high_half), Opd::NONE, part),
                    &address,
                    inst,
                );
                self.pair_lds_store();
            }
            done += size;
            address = self.advance(address, inst, done, size, bytes)?;
        }
        self.after_access(inst, false);
        Ok(())
    }

    /// The registers to store from, and whether a narrow value is in the high half of its register.
    pub(crate) fn stored_data(&mut self, data: Value) -> (Opd, bool) {
        if self.ty(data).bytes() < 4
            && self.target.supports(DS_STORE_B16_D16_HI)
            && let (piece, 16) = self.field_of(data)
        {
            return (self.gather(&[piece], Bank::Vector), true);
        }
        (self.vgprs(data), false)
    }

    /// Repeats the load of `high` so that it lands beside `low`, if that is all that it is used for.
    pub(crate) fn load_into_high_half(&mut self, low: Value, high: Value) -> Option<Piece> {
        // With ECC the other half is not kept, and from gfx12 on the two writes would need a wait.
        let keeps_other_half =
            self.target.sramecc() == Setting::Unsupported || self.target.sramecc() == Setting::Off;
        if !keeps_other_half || self.at_least(Generation::Gfx12) || !self.target.has(Feature::Gfx9Insts) {
            return None;
        }
        let high = self.absorbs(high, Opcode::Bitcast).map_or(high, |cast| cast.args[0]);
        let load = self.absorbs(high, Opcode::Load).filter(|load| load.access().is_plain())?;
        if high < self.last_write && !self.access_marks(load).contains(Marks::INVARIANT)
            || self.is_scalar(high)
        {
            return None;
        }
        let address = self.address(load, 0, 2).ok()?;
        let low = self.piece(low, 0);
        let dst = self.vgpr(1);
        let kept = self.gather(&[low], Bank::Vector);
        let mut inst = address.instruction(LOADS[address.family as usize][INTO_HIGH_HALF], dst, Opd::NONE);
        // The slot for stored data is free, and holds the half that is kept.
        inst.src[1] = kept;
        self.emit_access(inst.marked(Marks::TIED_1), &address, load);
        Some(Piece::of(dst))
    }
}
