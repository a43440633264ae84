//! Computes addresses, and reads and writes scalars and vectors.

use wavesmith_cxx_ast::Ty;
use wavesmith_ir::{Access, AccessFlags, Flags, Init, Inst, IntCond, Linkage, Opcode, Space, Type, Value};
use wavesmith_ir_build::offset_type_of;
use wavesmith_support::Result;

use crate::emit::Values;
use crate::place::{Address, BitRange, Choice, Home, Part, Place};
use crate::state::Lowering;
use crate::types::{FLAT, PRIVATE, stored};

pub fn volatility(ty: Ty) -> AccessFlags {
    if ty.is_volatile() { AccessFlags::VOLATILE } else { AccessFlags::empty() }
}

/// Addresses and pointers.
impl Lowering<'_> {
    /// The address in its own space.
    #[inline]
    pub fn pointer(&mut self, address: Address) -> Value {
        let unsigned = if address.offset > 0 { Flags::NUW } else { Flags::empty() };
        if address.offset != 0
            && let Some(base) = self.b.constant(address.base)
        {
            return self.b.int(self.b.ty(address.base), base.wrapping_add_signed(address.offset));
        }
        self.b.flagged_pointer_add_imm(Flags::INBOUNDS | Flags::NSW | unsigned, address.base, address.offset)
    }

    /// The address of an object, as a pointer of this type.
    pub fn pointer_as(&mut self, ty: Type, address: Address) -> Value {
        let pointer = self.pointer(address);
        if self.is_slot(address.base) && ty != PRIVATE {
            return self.b.emit(Inst::new(Opcode::AddrSpaceCast, ty, &[pointer]).with_flags(Flags::NONZERO));
        }
        self.cast_space(ty, pointer)
    }

    /// What a pointer points to. A flat pointer that was cast from another space is traced back to that.
    pub fn address_at(&self, pointer: Value, align: u32) -> Address {
        let inst = &self.b.body[pointer];
        if inst.op == Opcode::AddrSpaceCast && inst.ty == FLAT {
            let space = self.b.ty(inst.args[0]).space();
            if matches!(space, Space::GLOBAL | Space::LOCAL | Space::CONSTANT | Space::PRIVATE) {
                return Address::new(inst.args[0], align);
            }
        }
        Address::new(pointer, align)
    }

    /// Moves an address by `index` times `stride` bytes.
    pub fn indexed(&mut self, address: Address, index: Value, is_signed: bool, stride: i64) -> Address {
        let ty = offset_type_of(self.b.ty(address.base));
        if self.b.constant(index).is_some() {
            let wide = self.resize(Type::I64, index, is_signed);
            if let Some(index) = self.b.constant(wide) {
                return address.plus((index as i64).wrapping_mul(stride));
            }
        }
        let mut offset = self.resize(ty, index, is_signed);
        if stride != 1 {
            offset = self.b.flagged_imm(Opcode::Mul, Flags::NSW, offset, stride as u64);
        }
        let start = self.pointer(address);
        let moved = self.b.flagged(Opcode::PtrAdd, Flags::INBOUNDS | Flags::NSW, &[start, offset]);
        Address::new(moved, address.align_after(stride))
    }

    pub fn choice(&self, index: u32) -> Choice {
        self.tables.choices[index as usize]
    }

    /// The same part of whichever object a home in memory holds.
    pub fn home_plus(&mut self, home: Home, bytes: i64) -> Home {
        match home {
            Home::Memory(address) => Home::Memory(address.plus(bytes)),
            Home::Either(index) if bytes != 0 => {
                let choice = self.choice(index);
                let yes = self.home_plus(choice.yes, bytes);
                let no = self.home_plus(choice.no, bytes);
                self.tables.choices.push(Choice { yes, no, ..choice });
                Home::Either(self.tables.choices.len() as u32 - 1)
            }
            _ => home,
        }
    }

    pub fn address_of(&mut self, place: Place) -> Result<Address> {
        let whole = match place.home {
            Home::Memory(address) => address,
            Home::Either(index) => {
                let choice = self.choice(index);
                let yes = self.address_of(choice.yes.into())?;
                let no = self.address_of(choice.no.into())?;
                let ty = if self.b.ty(yes.base) == self.b.ty(no.base) { self.b.ty(yes.base) } else { FLAT };
                let pointers = [yes, no].map(|address| self.pointer_as(ty, address));
                Address::new(
                    self.b.select(choice.condition, pointers[0], pointers[1]),
                    yes.align.min(no.align),
                )
            }
            Home::Register(_) | Home::Fixed(_) => unreachable!("the summary gives such a variable memory"),
        };
        match place.part {
            Part::Whole => Ok(whole),
            Part::Lane { vector, index } => {
                Ok(self.indexed(whole, index, true, stored(vector.element()).bytes().into()))
            }
            Part::Bits(_) => Err(self.error("a bit field has no address")),
            Part::Lanes { .. } => Err(self.error("several components of a vector have no address")),
        }
    }
}

/// Scalars and vectors.
impl Lowering<'_> {
    pub fn access(&self, address: Address, mut flags: AccessFlags) -> Access {
        if self.b.ty(address.base).space() == Space::CONSTANT && !flags.contains(AccessFlags::VOLATILE) {
            flags |= AccessFlags::INVARIANT;
        }
        Access { flags, ..Access::aligned(address.align.into()) }
    }

    /// The bytes from an address to the end of its object, less zeros at the end, if nothing can change them.
    pub fn constant_bytes(&self, address: Address) -> Option<&[u8]> {
        let base = &self.b.body[address.base];
        if base.op != Opcode::GlobalAddr {
            return None;
        }
        let global = &self.module.globals[base.global().index()];
        let offset = u64::try_from(address.offset).ok().filter(|&offset| offset < global.size)?;
        match &global.init {
            _ if !global.constant || global.linkage == Linkage::Weak => None,
            Init::Data { bytes, addresses } if addresses.is_empty() => {
                Some(bytes.get(offset as usize..).unwrap_or(&[]))
            }
            Init::Zero => Some(&[]),
            _ => None,
        }
    }

    pub fn load_from(&mut self, ty: Type, address: Address, flags: AccessFlags) -> Value {
        let in_memory = stored(ty);
        if !ty.is_vector()
            && ty.bits() <= 64
            && flags.is_empty()
            && let Some(bytes) = self.constant_bytes(address)
        {
            let bits = bytes
                .iter()
                .take(in_memory.bytes() as usize)
                .rev()
                .fold(0, |bits, &byte| bits << 8 | u64::from(byte));
            return if ty == Type::I1 { self.b.bool(bits != 0) } else { self.b.int(ty, bits) };
        }
        let pointer = self.pointer(address);
        let value = self.b.load(in_memory, pointer, self.access(address, flags));
        // Any byte but zero is true, as NumPy's and CuPy's views of bytes expect.
        if in_memory == ty { value } else { self.b.icmp_splat(IntCond::Ne, value, 0) }
    }

    pub fn store_to(&mut self, address: Address, value: Value, flags: AccessFlags) {
        let value = self.resize(stored(self.b.ty(value)), value, false);
        let pointer = self.pointer(address);
        self.b.store(pointer, value, Access { flags, ..Access::aligned(address.align.into()) });
    }

    /// The flags of a store whose data is known not to be padding.
    pub fn without_padding(&self) -> AccessFlags {
        if self.settings.flags.instrument { AccessFlags::APART } else { AccessFlags::empty() }
    }

    /// Whether it may be read even where the program does not read it.
    pub fn is_local(&self, home: Home) -> bool {
        match home {
            Home::Memory(address) => self.is_slot(address.base),
            Home::Either(index) => {
                self.is_local(self.choice(index).yes) && self.is_local(self.choice(index).no)
            }
            Home::Register(_) | Home::Fixed(_) => true,
        }
    }

    pub fn read_home(&mut self, home: Home, ty: Type, flags: AccessFlags) -> Result<Value> {
        Ok(match home {
            Home::Fixed(value) => value,
            Home::Register(variable) => self.b.get(variable),
            Home::Memory(address) => self.load_from(ty, address, flags),
            Home::Either(index) => {
                let Choice { condition, yes, no, .. } = self.choice(index);
                if !flags.is_empty() || !self.is_local(home) {
                    return self.either(condition, |this, holds| {
                        this.read_home(if holds { yes } else { no }, ty, flags)
                    });
                }
                let yes = self.read_home(yes, ty, flags)?;
                let no = self.read_home(no, ty, flags)?;
                self.b.select(condition, yes, no)
            }
        })
    }

    fn write_home(&mut self, home: Home, value: Value, flags: AccessFlags) -> Result<()> {
        match home {
            Home::Register(variable) => self.b.set(variable, value),
            Home::Memory(address) => self.store_to(address, value, flags | self.without_padding()),
            Home::Either(index) => {
                let Choice { condition, yes, no, .. } = self.choice(index);
                self.either(condition, |this, holds| {
                    this.write_home(if holds { yes } else { no }, value, flags).map(|()| Value::NONE)
                })?;
            }
            Home::Fixed(_) => unreachable!("the summary gives an assigned variable a register"),
        }
        Ok(())
    }

    pub fn lane_at(&mut self, vector: Value, index: Value) -> Value {
        let ty = self.b.ty(vector);
        match self.b.constant(index) {
            Some(lane) => self.lane(vector, lane as u32),
            None if !ty.is_vector() => vector,
            None => self.b.emit(Inst::new(Opcode::ExtractDyn, ty.element(), &[vector, index])),
        }
    }

    fn with_lane_at(&mut self, vector: Value, index: Value, element: Value) -> Value {
        let ty = self.b.ty(vector);
        match self.b.constant(index) {
            Some(lane) if lane >= ty.lanes().into() => vector,
            Some(lane) => self.b.insert(vector, element, lane as u32),
            None if !ty.is_vector() => element,
            None => self.b.emit(Inst::new(Opcode::InsertDyn, ty, &[vector, element, index])),
        }
    }

    /// Whether a vector here will end up in registers, and so is best accessed whole. Elsewhere, other threads may
    /// write its other lanes.
    pub fn is_private(&self, home: Home) -> bool {
        match home {
            Home::Memory(address) => self.b.ty(address.base) == PRIVATE,
            _ => self.is_local(home),
        }
    }

    pub fn read(&mut self, place: Place, ty: Ty) -> Result<Value> {
        let flags = volatility(ty);
        Ok(match place.part {
            Part::Whole => match place.home {
                Home::Fixed(value) => value,
                home => self.read_home(home, self.type_of(ty), flags)?,
            },
            Part::Lane { vector, index } => {
                let vector = self.read_home(place.home, vector, flags)?;
                self.lane_at(vector, index)
            }
            Part::Lanes { vector, start, count } => {
                let vector = self.read_home(place.home, vector, flags)?;
                let picks = start as usize..start as usize + usize::from(count);
                let lanes: Values =
                    picks.map(|pick| self.lane(vector, self.tables.lane_lists[pick].into())).collect();
                self.b.vector(&lanes)
            }
            Part::Bits(range) => {
                let unit = self.read_home(place.home, range.unit, flags)?;
                self.extract_bits(unit, range, self.type_of(ty))
            }
        })
    }

    fn extract_bits(&mut self, unit: Value, range: BitRange, ty: Type) -> Value {
        let unused = i64::from(range.unit.bits()) - i64::from(range.width);
        let raised = self.integer_op_imm(Opcode::Shl, unit, unused - i64::from(range.first));
        let field =
            self.integer_op_imm(if range.is_signed { Opcode::AShr } else { Opcode::LShr }, raised, unused);
        self.resize(ty, field, range.is_signed)
    }

    /// Gives the value that the place then holds, which differs for a bit field.
    pub fn write(&mut self, place: Place, ty: Ty, value: Value) -> Result<Value> {
        let flags = volatility(ty);
        match place.part {
            Part::Whole => self.write_home(place.home, value, flags)?,
            Part::Lane { vector, index } => {
                let old = self.read_home(place.home, vector, flags)?;
                let new = self.with_lane_at(old, index, value);
                self.write_home(place.home, new, flags)?;
            }
            Part::Lanes { vector, start, .. } => {
                self.write_lanes(place.home, vector, start as usize, value, flags)?
            }
            Part::Bits(range) => {
                let old = self.read_home(place.home, range.unit, flags)?;
                let ones = self.bits(range.unit, u128::MAX >> (128 - u32::from(range.width).max(1)));
                let mask = self.integer_op_imm(Opcode::Shl, ones, range.first.into());
                let others = self.integer_op_imm(Opcode::Xor, mask, -1);
                let wide = self.resize(range.unit, value, false);
                let moved = self.integer_op_imm(Opcode::Shl, wide, range.first.into());
                let own = self.integer_op(Opcode::And, Flags::empty(), moved, mask);
                let kept = self.integer_op(Opcode::And, Flags::empty(), old, others);
                let new = self.integer_op(Opcode::Or, Flags::EXACT, kept, own);
                self.write_home(place.home, new, flags)?;
                return Ok(self.extract_bits(own, range, self.b.ty(value)));
            }
        }
        Ok(value)
    }

    fn write_lanes(
        &mut self,
        home: Home,
        vector: Type,
        start: usize,
        value: Value,
        flags: AccessFlags,
    ) -> Result<()> {
        let picks = self.tables.lane_lists[start..][..self.b.ty(value).lanes() as usize].to_vec();
        let lanes =
            picks.into_iter().map(u32::from).zip(self.lanes(value)).filter(|lane| lane.0 < vector.lanes());
        if self.is_private(home) {
            let old = self.read_home(home, vector, flags)?;
            let new = lanes.fold(old, |whole, (lane, element)| self.b.insert(whole, element, lane));
            return self.write_home(home, new, flags);
        }
        for (lane, element) in lanes {
            let home = self.home_plus(home, (lane * stored(vector.element()).bytes()).into());
            self.write_home(home, element, flags)?;
        }
        Ok(())
    }
}
