//! Variadic functions, in clang's convention for AMD GPUs.
//!
//! The caller stores the further arguments side by side in its frame, each aligned to four bytes, and
//! passes their flat address after the fixed ones. A `va_list` is a flat pointer to the next argument.

use wavesmith_ir::{Access, Flags, Inst, Opcode, Space, Type, Value};
use wavesmith_support::Result;

use super::{Argument, Lower, Ty, Typed};

pub(super) const LIST: Type = Type::ptr(Space::FLAT);
const SLOT_ALIGN: u64 = 4;

/// The type that an argument points to, if the call passes that and not the pointer.
fn pointee(argument: &Argument) -> Option<Ty> {
    argument.attributes.byval.or(argument.attributes.byref)
}

impl Lower {
    fn slot_size(&self, ty: Ty) -> u64 {
        self.types.size(ty).next_multiple_of(SLOT_ALIGN)
    }

    /// Stores the further arguments of a call, and gives the one argument that stands for them.
    pub(super) fn pack_variadic(&mut self, arguments: &[Argument]) -> Result<Argument> {
        let passed = |argument: &Argument| pointee(argument).unwrap_or(argument.value.ty);
        let sizes = arguments.iter().map(|argument| self.slot_size(passed(argument)));
        let frame = self.fixed_alloca(sizes.fold(0, u64::saturating_add), SLOT_ALIGN)?;
        let access = Access::aligned(SLOT_ALIGN);
        let mut offset = 0;
        for argument in arguments {
            self.require_size("an argument", passed(argument))?;
            let slot = self.builder.flagged_pointer_add_imm(
                Flags::INBOUNDS | Flags::NSW | Flags::NUW,
                frame,
                offset as i64,
            );
            if let Some(ty) = pointee(argument) {
                self.require_pointer(argument.value)?;
                let bytes = self.builder.int(Type::I32, self.types.size(ty));
                let access = Access::aligned(argument.attributes.align.unwrap_or(1).min(SLOT_ALIGN));
                let operands = [slot, argument.value.value, bytes];
                self.builder.emit(Inst::new(Opcode::MemCpy, Type::VOID, &operands).with(access));
            } else {
                self.store(argument.value, Typed::new(self.builder.ty(slot), slot), access)?;
            }
            offset += self.slot_size(passed(argument));
        }
        let value = Typed::new(LIST, self.builder.cast_space(LIST, frame));
        Ok(Argument { value, attributes: Default::default() })
    }

    fn load_list(&mut self, list: Typed) -> Result<Typed> {
        self.load(LIST.into(), list, Access::aligned(SLOT_ALIGN))
    }

    fn store_list(&mut self, list: Typed, next: Value) -> Result<Typed> {
        self.store(Typed::new(LIST, next), list, Access::aligned(SLOT_ALIGN))?;
        Ok(Typed::VOID)
    }

    pub(super) fn start_variadic(&mut self, list: Typed) -> Result<Typed> {
        let first = self.variadic_arguments.ok_or_else(|| self.error("this function is not variadic"))?;
        self.store_list(list, first)
    }

    pub(super) fn copy_variadic(&mut self, to: Typed, from: Typed) -> Result<Typed> {
        let next = self.load_list(from)?;
        self.store_list(to, next.value)
    }

    /// The `va_arg` instruction.
    pub fn next_variadic(&mut self, list: Typed, ty: Ty) -> Result<Typed> {
        self.require_size("`va_arg`", ty)?;
        let slot = self.load_list(list)?;
        let next = self.builder.pointer_add_imm(slot.value, self.slot_size(ty) as i64);
        self.store_list(list, next)?;
        self.load(ty, slot, Access::aligned(SLOT_ALIGN))
    }
}
