//! Memory intrinsics that become a branch around each element, or a loop over them.

use wavesmith_ir::{Access, AccessFlags, Flags, IntCond, Opcode, Type, Value};
use wavesmith_support::Result;

use crate::lower::memory::offset_type;
use crate::lower::{Argument, Lower, Typed};

/// Every element has blocks of its own and is live through the others', so the work grows with the square.
const MAX_ELEMENTS: u32 = 512;

/// Where the elements of a masked access lie.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Layout {
    /// As those of a vector in memory.
    Whole,
    /// Each at a pointer of its own.
    Scattered,
    /// Side by side, with no room for those that the mask leaves out.
    Packed,
}

/// The operands that loads and stores have in common.
struct Masked {
    layout: Layout,
    pointer: Value,
    mask: Value,
    align: u64,
}

impl Lower {
    /// Before LLVM 22 the alignment was an operand after the pointer, and since then it is its attribute.
    fn masked_operands(&mut self, layout: Layout, data: Type, arguments: &[Argument]) -> Result<Masked> {
        let (pointer, mask, align) = match arguments {
            [pointer, mask] => (pointer.value, mask.value, pointer.attributes.align.or(Some(1))),
            [pointer, align, mask] if align.value.ty == Type::I32.into() => {
                (pointer.value, mask.value, self.body.constant(align.value.value))
            }
            _ => return Err(self.misused()),
        };
        let pointers = if layout == Layout::Scattered { data.lanes() } else { 1 };
        let suits = pointer.ty.ir.is_ptr()
            && pointer.ty.ir.lanes() == pointers
            && mask.ty == Type::I1.with_lanes(data.lanes()).into();
        let Some(align) = align.filter(|align| suits && align & align.wrapping_sub(1) == 0) else {
            return Err(self.misused());
        };
        let bits = data.element_bits();
        self.require(
            bits >= 8 && bits.is_power_of_two(),
            "a masked access needs elements whose size in bytes is a power of two",
        )?;
        if data.lanes() > MAX_ELEMENTS {
            return Err(self.error(format!("a masked access may have at most {MAX_ELEMENTS} elements")));
        }
        self.spend(data.lanes().into())?;
        let align = if align == 0 { u64::from(bits / 8) } else { align };
        Ok(Masked { layout, pointer: pointer.value, mask: mask.value, align })
    }

    /// Gives `each` every element's number, condition, address and access.
    fn each_masked(
        &mut self,
        Masked { layout, mut pointer, mask, align }: Masked,
        data: Type,
        mut each: impl FnMut(&mut Self, u64, Value, Value, Access),
    ) {
        let bytes = u64::from(data.element_bits() / 8);
        for lane in 0..u64::from(data.lanes()) {
            let (address, offset) = match layout {
                Layout::Whole => (self.advance(pointer, lane * bytes, Flags::empty()), lane * bytes),
                Layout::Scattered => (self.lane(pointer, lane), 0),
                Layout::Packed => (pointer, bytes),
            };
            let is_wanted = self.lane(mask, lane);
            each(self, lane, is_wanted, address, Access::aligned(1 << (align | offset).trailing_zeros()));
            if layout == Layout::Packed {
                let next = self.advance(pointer, bytes, Flags::empty());
                pointer = self.choose(is_wanted, next, pointer);
            }
        }
    }

    /// `fallback` gives the elements that the mask leaves out.
    pub(super) fn masked_load(
        &mut self,
        layout: Layout,
        place: &[Argument],
        fallback: Value,
    ) -> Result<Value> {
        let ty = self.type_of(fallback);
        let masked = self.masked_operands(layout, ty, place)?;
        let mut elements = Vec::new();
        self.each_masked(masked, ty, |lower, lane, is_wanted, address, access| {
            let otherwise = lower.lane(fallback, lane);
            let args = [address, Value::NONE, Value::NONE];
            elements.extend(lower.guarded(is_wanted, [otherwise], |lower| {
                [lower.push(Opcode::Load, ty.element(), args, Flags::empty(), access)]
            }));
        });
        Ok(self.build(&elements))
    }

    pub(super) fn masked_store(&mut self, layout: Layout, place: &[Argument], data: Value) -> Result<Typed> {
        let ty = self.type_of(data);
        let masked = self.masked_operands(layout, ty, place)?;
        self.each_masked(masked, ty, |lower, lane, is_wanted, address, access| {
            let args = [address, Value::NONE, lower.lane(data, lane)];
            lower.guarded(is_wanted, [], |lower| {
                lower.push(Opcode::Store, Type::VOID, args, Flags::empty(), access);
                []
            });
        });
        Ok(Typed::VOID)
    }

    /// Stores `count` copies of a value side by side.
    pub(super) fn fill_with_pattern(&mut self, arguments: &[Argument]) -> Result<Typed> {
        let &[Argument { value: to, attributes }, pattern, count, volatile] = arguments else {
            return Err(self.misused());
        };
        let pattern = pattern.value;
        let count = count.value;
        self.require_pointer(to)?;
        if !pattern.ty.is_plain()
            || !count.ty.ir.is_int()
            || count.ty.ir.is_vector()
            || volatile.value.ty != Type::I1.into()
        {
            return Err(self.misused());
        }
        let bytes = self.types.size(pattern.ty);
        let mut access = Access::aligned(1 << (attributes.align.unwrap_or(1) | bytes).trailing_zeros());
        access.flags.set(AccessFlags::VOLATILE, self.body.constant(volatile.value.value) != Some(0));
        let counter = offset_type(to.ty.ir);
        let count = self.resize(count.value, counter, false);
        let zero = self.number(counter, 0);
        let has_work = self.test(IntCond::Ne, count, zero);
        self.guarded(has_work, [], |lower| {
            lower.repeat([to.value, count], |lower, [address, left]| {
                let args = [address, Value::NONE, pattern.value];
                lower.push(Opcode::Store, Type::VOID, args, Flags::empty(), access);
                let left = lower.with_number(Opcode::Sub, left, 1);
                (lower.test(IntCond::Ne, left, zero), [lower.advance(address, bytes, Flags::empty()), left])
            });
            []
        });
        Ok(Typed::VOID)
    }
}
