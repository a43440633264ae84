//! Addresses, allocas, loads, stores, atomics and fences.

use wavesmith_ir::{
    Access, AccessFlags, AtomicOp, Flags, Global, Inst, IntCond, Opcode, Space, StackSlot, Type, Value,
};
use wavesmith_ir_build::is_tracked;
use wavesmith_support::Result;

use super::constant::sign_extended;
use super::{Lower, Ty, Typed};

const PRIVATE: Type = Type::ptr(Space::PRIVATE);

fn stack_slot(bytes: u32, align: u64) -> StackSlot {
    StackSlot { bytes, align_log2: align.trailing_zeros().min(31) }
}

/// What one index of a `getelementptr` reaches. It moves the pointer by `index * stride + offset` bytes.
pub(super) struct Step {
    pub ty: Ty,
    pub stride: u64,
    pub offset: u64,
}

impl Step {
    #[inline]
    pub fn distance(&self, index: u64) -> u64 {
        index.wrapping_mul(self.stride).wrapping_add(self.offset)
    }
}

impl Lower {
    /// Follows one index of a `getelementptr` into `ty`. `index` is its value, if that is constant.
    #[inline]
    pub(super) fn step_into(&self, ty: Ty, is_first: bool, index: Option<u64>) -> Result<Step> {
        self.require_size("`getelementptr`", ty)?;
        if let Some(element) = if is_first { Some(ty) } else { self.types.element(ty) } {
            return Ok(Step { ty: element, stride: self.types.size(element), offset: 0 });
        }
        let member = index.and_then(|index| self.types.member(ty, index));
        let member =
            member.ok_or_else(|| self.error("a struct's index must be the constant number of a member"))?;
        Ok(Step { ty: member.ty, stride: 0, offset: member.offset })
    }

    /// `getelementptr`. The offsets are added in their order, because `inbounds` holds only for that order.
    /// [`Flags::NSW`] stands for `nusw`.
    #[inline]
    pub fn element_pointer(&mut self, ty: Ty, flags: Flags, base: Typed, indices: &[Typed]) -> Result<Typed> {
        let pointer = base.ty.ir;
        if let [index] = *indices
            && is_tracked(index.ty.ir)
            && ty.is_plain()
            && pointer.is_ptr()
            && !pointer.is_vector()
            && pointer.space() != Space::BARRIER
        {
            return Ok(Typed {
                ty: base.ty,
                value: self.offset_pointer(flags, base.value, index, self.types.size(ty)),
            });
        }
        self.any_element_pointer(ty, flags, base, indices)
    }

    /// The usual `getelementptr`, which moves one pointer by one index.
    #[inline(always)]
    fn offset_pointer(&mut self, flags: Flags, pointer: Value, index: Typed, stride: u64) -> Value {
        match self.builder.constant(index.value) {
            Some(bits) => {
                let distance = sign_extended(bits, index.ty.ir.element_bits()).wrapping_mul(stride as i64);
                self.builder.flagged_pointer_add_imm(flags, pointer, distance)
            }
            None => self.add_scaled(flags, pointer, index.value, stride),
        }
    }

    #[inline]
    fn add_scaled(&mut self, flags: Flags, pointer: Value, index: Value, stride: u64) -> Value {
        let offset_type = self.builder.offset_type(pointer);
        let mut offset = self.builder.resize(offset_type, index, true);
        if stride != 1 {
            // The first pass would make a shift of most products.
            let is_shift = stride.is_power_of_two() && stride < 1 << 31;
            let (op, operand) =
                if is_shift { (Opcode::Shl, stride.ilog2().into()) } else { (Opcode::Mul, stride as i64) };
            let operand = self.builder.splat_int(offset_type, operand);
            offset = self.builder.flagged(op, flags & (Flags::NSW | Flags::NUW), &[offset, operand]);
        }
        self.builder.flagged(Opcode::PtrAdd, flags, &[pointer, offset])
    }

    #[inline(never)]
    fn any_element_pointer(
        &mut self,
        mut ty: Ty,
        flags: Flags,
        base: Typed,
        indices: &[Typed],
    ) -> Result<Typed> {
        self.require(base.ty.ir.is_ptr(), "`getelementptr` needs a pointer")?;
        let lanes = indices.iter().fold(base.ty.ir.lanes(), |lanes, index| lanes.max(index.ty.ir.lanes()));
        let pointer_type = base.ty.ir.with_lanes(lanes);
        if pointer_type.space() == Space::BARRIER {
            return self.barrier_pointer(ty, base, indices);
        }

        let mut pointer = self.broadcast(base.value, lanes)?;
        let mut fixed = 0u64;
        for (position, index) in indices.iter().enumerate() {
            self.require(index.ty.ir.is_int(), "an index must be an integer")?;
            let known = self.builder.splat_constant(index.value);
            let step = self.step_into(ty, position == 0, known)?;
            ty = step.ty;
            if let Some(bits) = known {
                let index = sign_extended(bits, index.ty.ir.element_bits()) as u64;
                fixed = fixed.wrapping_add(step.distance(index));
                continue;
            }
            pointer = self.builder.flagged_pointer_add_imm(flags, pointer, std::mem::take(&mut fixed) as i64);
            let index = self.broadcast(index.value, lanes)?;
            pointer = self.add_scaled(flags, pointer, index, step.stride);
        }
        Ok(Typed::new(pointer_type, self.builder.flagged_pointer_add_imm(flags, pointer, fixed as i64)))
    }

    /// A pointer to a named barrier is its number, so it moves by one for each barrier's bytes.
    fn barrier_pointer(&mut self, ty: Ty, base: Typed, indices: &[Typed]) -> Result<Typed> {
        let origin = Typed::new(PRIVATE, self.builder.int(PRIVATE, 0));
        let offset = self.element_pointer(ty, Flags::empty(), origin, indices)?;
        self.require_pointer(base)?;
        self.require_pointer(offset)?;
        let bytes = self.builder.bitcast(Type::I32, offset.value);
        let shift = self.builder.int(Type::I32, Global::BARRIER_BYTES.ilog2().into());
        let barriers = self.builder.op(Opcode::AShr, &[bytes, shift]);
        Ok(Typed { ty: base.ty, value: self.builder.op(Opcode::PtrAdd, &[base.value, barriers]) })
    }

    #[inline]
    fn broadcast(&mut self, value: Value, lanes: u32) -> Result<Value> {
        let found = self.builder.ty(value).lanes();
        self.require(found == lanes || found == 1, "these vectors differ in length")?;
        Ok(if found == lanes { value } else { self.builder.splat(value, lanes) })
    }

    pub fn alloca(
        &mut self,
        ty: Ty,
        count: Option<Typed>,
        align: Option<u64>,
        space: Space,
    ) -> Result<Typed> {
        self.require_size("`alloca`", ty)?;
        self.require(
            matches!(space, Space::FLAT | Space::PRIVATE),
            "`alloca` must be in address space 5 or 0",
        )?;
        let count = count.unwrap_or_else(|| Typed::new(Type::I32, self.builder.int(Type::I32, 1)));
        self.require(count.is_scalar_int(), "a count must be an integer")?;
        let size = self.types.size(ty);
        let align = align.unwrap_or(self.types.align(ty).into());
        let known = self.builder.constant(count.value);
        let bytes = size.saturating_mul(known.unwrap_or(1));
        // Outside the entry block, each execution allocates new memory.
        let pointer = if known.is_some() && self.in_entry() {
            self.fixed_alloca(bytes, align)?
        } else {
            self.require_private_size(bytes)?;
            let count = self.builder.resize(Type::I32, count.value, false);
            let size = self.builder.int(Type::I32, size);
            let total = self.builder.op(Opcode::Mul, &[count, size]);
            self.builder.emit(Inst::new(Opcode::DynAlloca, PRIVATE, &[total]).with(stack_slot(0, align)))
        };
        Ok(Typed::new(Type::ptr(space), self.builder.cast_space(Type::ptr(space), pointer)))
    }

    /// Private memory at a fixed place in the frame.
    pub(super) fn fixed_alloca(&mut self, bytes: u64, align: u64) -> Result<Value> {
        self.require_private_size(bytes)?;
        Ok(self.builder.emit(Inst::new(Opcode::Alloca, PRIVATE, &[]).with(stack_slot(bytes as u32, align))))
    }

    fn require_private_size(&self, bytes: u64) -> Result<()> {
        if bytes > i32::MAX as u64 {
            return Err(
                self.error(format!("this has {bytes} bytes, and private memory is smaller than 2 GiB"))
            );
        }
        Ok(())
    }

    /// The alignment of an access that states `align`, or none.
    #[inline]
    pub fn align_log2(&self, ty: Ty, align: Option<u64>) -> u8 {
        Access::aligned(align.unwrap_or_else(|| self.types.align(ty).into())).align_log2
    }

    #[inline]
    pub(super) fn require_pointer(&self, pointer: Typed) -> Result<()> {
        self.require(pointer.ty.ir.is_ptr() && !pointer.ty.ir.is_vector(), "expected a pointer")
    }

    /// The address and the access of a leaf at `offset`.
    #[inline(always)]
    fn leaf_access(&mut self, pointer: Value, offset: u64, access: Access) -> (Value, Access) {
        let align_log2 = access.align_log2.min(offset.trailing_zeros() as u8);
        let flags = Flags::INBOUNDS | Flags::NSW | Flags::NUW;
        (self.builder.flagged_pointer_add_imm(flags, pointer, offset as i64), Access { align_log2, ..access })
    }

    #[inline(always)]
    pub fn load(&mut self, ty: Ty, pointer: Typed, access: Access) -> Result<Typed> {
        self.require_pointer(pointer)?;
        self.for_each_leaf(ty, |lower, leaf| {
            let (pointer, access) = lower.leaf_access(pointer.value, leaf.offset, access);
            lower.builder.load(leaf.ty, pointer, access)
        })
    }

    #[inline(always)]
    pub fn store(&mut self, value: Typed, pointer: Typed, access: Access) -> Result<()> {
        self.require_pointer(pointer)?;
        self.for_each_leaf(value.ty, |lower, leaf| {
            let (pointer, access) = lower.leaf_access(pointer.value, leaf.offset, access);
            let part = lower.leaves_of(&value)[leaf.index];
            lower.builder.store(pointer, part, access)
        })?;
        Ok(())
    }

    pub fn atomic(&mut self, pointer: Typed, operand: Typed, mut access: Access) -> Result<Typed> {
        use AtomicOp::*;
        self.require_pointer(pointer)?;
        let is_float = matches!(access.op, FAdd | FSub | FMax | FMin | FMaximum | FMinimum);
        let suits = match access.op {
            Xchg => operand.ty.is_plain(),
            _ if is_float => operand.ty.ir.is_float(),
            _ => operand.ty.ir.is_int(),
        };
        self.require(suits, "this atomic operation does not suit the type of its operand")?;
        if is_float && self.unsafe_float_atomics {
            access.flags |=
                AccessFlags::NO_FINE_GRAINED | AccessFlags::NO_REMOTE | AccessFlags::IGNORE_DENORMAL_MODE;
        }
        let args = [pointer.value, Value::NONE, operand.value];
        Ok(Typed {
            ty: operand.ty,
            value: self.builder.emit(Inst::new(Opcode::Atomic, operand.ty.ir, &args).with(access)),
        })
    }

    /// Gives `each` the address, access and first lane of every part of a vector in memory.
    fn each_part(
        &mut self,
        pointer: Typed,
        vector: Type,
        part: Type,
        access: Access,
        mut each: impl FnMut(&mut Self, Typed, Access, u32) -> Result<()>,
    ) -> Result<()> {
        self.require_pointer(pointer)?;
        let bits = vector.element_bits();
        self.require(bits >= 8 && bits.is_power_of_two(), "`elementwise` needs elements of whole bytes")?;
        self.spend(vector.lanes().into())?;
        for lane in (0..vector.lanes()).step_by(part.lanes() as usize) {
            let (address, access) = self.leaf_access(pointer.value, u64::from(lane * bits / 8), access);
            each(self, Typed { value: address, ..pointer }, access, lane)?;
        }
        Ok(())
    }

    /// Each element is updated atomically, by itself.
    pub fn elementwise_atomic(&mut self, pointer: Typed, operand: Typed, access: Access) -> Result<Typed> {
        let ty = operand.ty.ir;
        // There are instructions for aligned pairs of 16-bit floats.
        let in_pairs = ty.is_float()
            && ty.element_bits() == 16
            && ty.lanes().is_multiple_of(2)
            && access.align_log2 >= 2;
        let part = ty.with_lanes(if in_pairs { 2 } else { 1 });
        let mut old = Vec::new();
        self.each_part(pointer, ty, part, access, |lower, address, access, first| {
            let lanes = 0..part.lanes();
            let elements: Vec<_> =
                lanes.clone().map(|lane| lower.builder.extract(operand.value, first + lane)).collect();
            let operand = Typed::new(part, lower.builder.vector(&elements));
            let result = lower.atomic(address, operand, access)?;
            old.extend(lanes.map(|lane| lower.builder.extract(result.value, lane)));
            Ok(())
        })?;
        Ok(Typed::new(ty, self.builder.vector(&old)))
    }

    pub fn elementwise_load(&mut self, ty: Ty, pointer: Typed, access: Access) -> Result<Typed> {
        let mut elements = Vec::new();
        self.each_part(pointer, ty.ir, ty.ir.element(), access, |lower, address, access, _| {
            elements.push(lower.load(ty.ir.element().into(), address, access)?.value);
            Ok(())
        })?;
        Ok(Typed { ty, value: self.builder.vector(&elements) })
    }

    pub fn elementwise_store(&mut self, vector: Typed, pointer: Typed, access: Access) -> Result<()> {
        let ty = vector.ty.ir;
        self.each_part(pointer, ty, ty.element(), access, |lower, address, access, lane| {
            let element = lower.builder.extract(vector.value, lane);
            lower.store(Typed::new(ty.element(), element), address, access)
        })
    }

    pub fn compare_exchange(
        &mut self,
        pointer: Typed,
        expected: Typed,
        new: Typed,
        access: Access,
    ) -> Result<Typed> {
        let ty = new.ty.ir;
        self.require_pointer(pointer)?;
        self.require_type(expected.ty, new.ty)?;
        self.require(
            (ty.is_int() || ty.is_ptr()) && !ty.is_vector(),
            "`cmpxchg` needs an integer or a pointer",
        )?;
        let pair = self.builder.vector(&[new.value, expected.value]);
        let swap = Inst::new(Opcode::CmpXchg, ty, &[pointer.value, Value::NONE, pair]).with(access);
        let old = self.builder.emit(swap);
        let succeeded = self.builder.icmp(IntCond::Eq, old, expected.value);
        self.pair(old, succeeded)
    }

    pub fn fence(&mut self, access: Access) {
        self.builder.emit(Inst::new(Opcode::Fence, Type::VOID, &[]).with(access));
    }
}
