//! Splits loads and stores into the sizes that their space and alignment allow.

use wavesmith_ir::{Access, Inst, Opcode::*, Space, Type, Value};
use wavesmith_ir_build::Lanes;
use wavesmith_isa::Feature;

use super::context::Lower;
use crate::env::{Env, has_regular_elements};

/// `base + zext(lane) + access.offset`.
#[derive(Clone, Copy)]
pub struct Address {
    pub base: Value,
    pub lane: Value,
    pub access: Access,
}

impl Address {
    pub fn advanced(self, bytes: u32) -> Self {
        let align_log2 = self.access.align_log2.min(bytes.trailing_zeros() as u8);
        Self {
            access: Access { offset: self.access.offset + bytes as i32, align_log2, ..self.access },
            ..self
        }
    }

    pub fn inst(self, op: wavesmith_ir::Opcode, ty: Type, data: Value) -> Inst {
        Inst::new(op, ty, &[self.base, self.lane, data]).with(self.access)
    }
}

/// The most bytes, up to `wanted`, that one vector-memory or LDS instruction moves.
pub fn largest_access(env: &Env, space: Space, align_log2: u8, wanted: u32) -> u32 {
    let align = 1 << align_log2;
    let is_lds = matches!(space, Space::LOCAL | Space::REGION);
    let is_strict = is_lds || space == Space::FLAT && env.has(Feature::LdsMisalignedBug);
    let has_wide_lds = env.has(Feature::WideLdsAccesses);
    let allows = |size: u32| match size {
        12 if !env.has(Feature::Dwordx3Accesses) => false,
        _ if !is_strict && env.has(Feature::UnalignedVectorMemory) => true,
        1..=4 => align >= size,
        _ if !is_strict => align >= 4,
        8 => align >= if is_lds && has_wide_lds { 4 } else { 8 },
        12 => align >= 16,
        _ => has_wide_lds && align >= if is_lds { 8 } else { 16 },
    };
    if matches!(wanted, 2 | 4 | 8 | 16) && allows(wanted) {
        return wanted;
    }
    [16, 12, 8, 4, 2].into_iter().find(|&size| size <= wanted && allows(size)).unwrap_or(1)
}

/// A type for `bytes` bytes of memory.
pub fn piece_type(bytes: u32) -> Type {
    if bytes < 4 { Type::int(bytes * 8) } else { Type::I32.with_lanes(bytes / 4) }
}

impl Lower<'_> {
    fn piece_size(&self, address: &Address, wanted: u32) -> u32 {
        let is_atomic = address.access.ordering != wavesmith_ir::Ordering::NotAtomic;
        if is_atomic && wanted <= 8 {
            return wanted;
        }
        largest_access(self.env, self.b.ty(address.base).space(), address.access.align_log2, wanted)
    }

    pub fn load(&mut self, ty: Type, address: Address) -> Value {
        if self.piece_size(&address, ty.bytes()) == ty.bytes() && has_regular_elements(ty) {
            return self.b.emit(address.inst(Load, ty, Value::NONE));
        }
        let mut pieces = Lanes::new();
        let mut done = 0;
        while done < ty.bytes() {
            let address = address.advanced(done);
            let size = self.piece_size(&address, ty.bytes() - done);
            pieces.push(self.b.emit(address.inst(Load, piece_type(size), Value::NONE)));
            done += size;
        }
        self.b.concatenate(ty, &pieces)
    }

    pub fn store(&mut self, value: Value, address: Address) {
        let ty = self.b.ty(value);
        let mut done = 0;
        while done < ty.bytes() {
            let address = address.advanced(done);
            let size = self.piece_size(&address, ty.bytes() - done);
            let is_whole = size == ty.bytes() && has_regular_elements(ty);
            let piece = if is_whole { value } else { self.b.slice(value, done, piece_type(size)) };
            self.b.emit(address.inst(Store, Type::VOID, piece));
            done += size;
        }
    }
}
