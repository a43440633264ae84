//! Folds a load through a choice of pointers that have just been loaded from, as `std::min` makes.

use wavesmith_ir::{Inst, Opcode, Type, Value};

use crate::builder::Builder;
use crate::cost::has_effect;

/// How many of the latest instructions are searched.
const WINDOW: usize = 96;
/// How many selects one load may be taken through.
const MAX_SELECTS: u32 = 16;

impl Builder {
    #[inline]
    pub(super) fn fold_chosen_load(&mut self, load: &Inst) -> Option<Value> {
        let (base, offset) = self.base_and_constant(load.args[0]);
        if self.body[base].op != Opcode::Select || load.ty.is_vector() || !load.access().is_plain() {
            return None;
        }
        self.value_at(base, offset, load.ty, &mut { MAX_SELECTS })
    }

    #[inline]
    fn base_and_constant(&self, pointer: Value) -> (Value, u64) {
        let pointer = self.specific_pointer(pointer);
        self.with_constant(pointer, Opcode::PtrAdd).map_or((pointer, 0), |(base, offset, _)| (base, offset))
    }

    fn value_at(&mut self, pointer: Value, offset: u64, ty: Type, selects_left: &mut u32) -> Option<Value> {
        let (base, inner) = self.base_and_constant(pointer);
        let offset = offset.wrapping_add(inner);
        if let Some(loaded) = self.recent_load(base, offset, ty) {
            return Some(loaded);
        }
        let [condition, yes, no] = self.operands_of(base, Opcode::Select)?;
        *selects_left = selects_left.checked_sub(1)?;
        let yes = self.value_at(yes, offset, ty, selects_left)?;
        let no = self.value_at(no, offset, ty, selects_left)?;
        Some(self.select(condition, yes, no))
    }

    /// A load of this address in the open block, which nothing since can have overwritten.
    fn recent_load(&self, base: Value, offset: u64, ty: Type) -> Option<Value> {
        let start = self.body.blocks[self.state.flow.current.index()].start;
        let latest = (start..self.body.insts.len() as u32).rev().take(WINDOW).map(Value);
        latest.take_while(|&value| !has_effect(&self.body[value])).find(|&value| {
            let inst = &self.body[value];
            inst.op == Opcode::Load && inst.ty == ty && self.base_and_constant(inst.args[0]) == (base, offset)
        })
    }
}
