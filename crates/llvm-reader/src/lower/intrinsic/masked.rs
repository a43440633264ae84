//! The arguments of masked accesses and of fills with a pattern.

use wavesmith_ir::{Access, AccessFlags, Type};
use wavesmith_ir_build::expand::memory::{self, Layout, MAX_MASKED_ELEMENTS, Masked};
use wavesmith_support::Result;

use crate::lower::{Argument, Lower};

impl Lower {
    /// Checks the arguments that masked loads and stores of `data` have in common. Before LLVM 22 the
    /// alignment was an operand after the pointer, and since then it is the pointer's attribute.
    pub(super) fn masked_place(
        &mut self,
        layout: Layout,
        data: Type,
        arguments: &[Argument],
    ) -> Result<Masked> {
        let [pointer, between @ .., mask] = arguments else { return Err(self.misused()) };
        let align = match between {
            [] => Some(pointer.attributes.align.unwrap_or(1)),
            [align] if align.value.ty == Type::I32.into() => self.builder.constant(align.value.value),
            _ => None,
        };
        let align = align.ok_or_else(|| self.misused())?;
        let pointer = pointer.value;
        let mask = mask.value;
        let pointers = if layout == Layout::Scattered { data.lanes() } else { 1 };
        self.require_usage(pointer.ty.ir.is_ptr() && pointer.lanes() == pointers)?;
        self.require_usage(mask.ty == Type::I1.with_lanes(data.lanes()).into())?;
        self.require_usage(align == 0 || align.is_power_of_two())?;
        let bits = data.element_bits();
        self.require(
            bits >= 8 && bits.is_power_of_two(),
            "a masked access needs elements whose size in bytes is a power of two",
        )?;
        if data.lanes() > MAX_MASKED_ELEMENTS {
            return Err(
                self.error(format!("a masked access may have at most {MAX_MASKED_ELEMENTS} elements"))
            );
        }
        self.spend(data.lanes().into())?;
        let align = if align == 0 { u64::from(bits / 8) } else { align };
        Ok(Masked { layout, pointer: pointer.value, mask: mask.value, align })
    }

    /// `memset.pattern` stores copies of a value side by side.
    pub(super) fn fill_with_pattern(&mut self, arguments: &[Argument]) -> Result<()> {
        let &[Argument { value: to, attributes }, pattern, count, volatile] = arguments else {
            return Err(self.misused());
        };
        let [pattern, count, volatile] = [pattern, count, volatile].map(|argument| argument.value);
        self.require_pointer(to)?;
        self.require_usage(pattern.ty.is_plain() && count.is_scalar_int() && volatile.ty == Type::I1.into())?;
        let stride = self.types.size(pattern.ty);
        let mut access = Access::aligned(1 << (attributes.align.unwrap_or(1) | stride).trailing_zeros());
        access.flags.set(AccessFlags::VOLATILE, self.builder.constant(volatile.value) != Some(0));
        memory::fill(&mut self.builder, to.value, pattern.value, count.value, stride, access);
        Ok(())
    }
}
