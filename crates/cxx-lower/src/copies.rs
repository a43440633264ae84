//! Copies and clears classes and arrays.

use crate::emit::Values;
use crate::pieces::{Piece, is_solid};
use crate::place::{Address, Home, Place};
use crate::state::Lowering;
use crate::types::PRIVATE;
use wavesmith_cxx_ast::Ty;
use wavesmith_ir::{Access, AccessFlags, Inst, Opcode, Type, Value};
use wavesmith_support::Result;

/// The widest load.
const CHUNK_BYTES: u64 = 16;

/// The largest pieces that cover so many bytes.
fn chunks(bytes: u64) -> Vec<Piece> {
    let mut pieces = Vec::new();
    let mut offset = 0;
    while offset < bytes {
        let size = 1u32 << (bytes - offset).min(CHUNK_BYTES).ilog2();
        let ty = if size < 4 { Type::int(8 * size) } else { Type::I32.with_lanes(size / 4) };
        pieces.push(Piece { offset, ty });
        offset += u64::from(size);
    }
    pieces
}

impl Lowering<'_> {
    pub fn load_pieces(&mut self, from: Address, pieces: &[Piece], flags: AccessFlags) -> Values {
        pieces.iter().map(|piece| self.load_from(piece.ty, from.plus(piece.offset as i64), flags)).collect()
    }

    pub fn store_pieces(&mut self, to: Address, pieces: &[Piece], values: &[Value], flags: AccessFlags) {
        for (piece, &value) in pieces.iter().zip(values) {
            self.store_to(to.plus(piece.offset as i64), value, flags);
        }
    }

    /// `op` is `MemCpy` or `MemMove`.
    pub fn block_copy(&mut self, op: Opcode, to: Address, from: Address, bytes: Value, flags: AccessFlags) {
        let operands = [self.pointer(to), self.pointer(from), bytes];
        let access = Access { flags, ..Access::aligned(to.align.min(from.align).into()) };
        self.b.emit(Inst::new(op, Type::VOID, &operands).with(access));
    }

    /// Copies bytes of unknown types. A few are copied at once, so that the first round of promotion sees them.
    pub fn copy_bytes(&mut self, to: Address, from: Address, bytes: u64, flags: AccessFlags) {
        const MAX_STRAIGHT_BYTES: u64 = 512;
        if bytes > MAX_STRAIGHT_BYTES {
            let bytes = self.b.int(Type::I64, bytes);
            return self.block_copy(Opcode::MemCpy, to, from, bytes, flags);
        }
        let pieces = chunks(bytes);
        let values = self.load_pieces(from, &pieces, flags);
        self.store_pieces(to, &pieces, &values, flags);
    }

    /// Copies the first `bytes` of an object of type `ty`.
    pub fn copy(&mut self, to: Address, from: Place, ty: Ty, bytes: u64, flags: AccessFlags) -> Result<()> {
        let cover = self.pieces.covering(self.definitions.program(), ty, bytes);
        let is_checked = self.settings.flags.instrument && cover.is_some() && is_solid(self.program(), ty);
        let stores = if is_checked { flags | self.without_padding() } else { flags };
        if self.settings.flags.instrument && cover.is_some() && !is_checked && self.b.ty(to.base) != PRIVATE {
            let from = self.address_of(from)?;
            self.copy_padded(to, from, ty, bytes, flags);
            return Ok(());
        }
        if let (Home::Either(_), Some(pieces)) = (from.home, &cover)
            && self.is_local(from.home)
        {
            let mut values = Values::new();
            for piece in pieces.iter() {
                let home = self.home_plus(from.home, piece.offset as i64);
                values.push(self.read_home(home, piece.ty, flags)?);
            }
            self.store_pieces(to, pieces, &values, stores);
            return Ok(());
        }
        let from = self.address_of(from)?;
        let stays_private = self.b.ty(to.base) == PRIVATE && self.b.ty(from.base) == PRIVATE;
        let suits = |pieces: &[Piece]| {
            stays_private
                || pieces.iter().any(|piece| piece.ty.is_ptr())
                || pieces.iter().all(|piece| piece.ty.bytes() >= 4)
        };
        match cover {
            Some(pieces) if is_checked || suits(&pieces) => {
                let values = self.load_pieces(from, &pieces, flags);
                self.store_pieces(to, &pieces, &values, stores);
            }
            _ => self.copy_bytes(to, from, bytes, flags),
        }
        Ok(())
    }

    /// The emulator lets the end of a wide store go without a value, as it may be padding. So each member is then stored again.
    fn copy_padded(&mut self, to: Address, from: Address, ty: Ty, bytes: u64, flags: AccessFlags) {
        let mut members = self.pieces.solid(self.definitions.program(), ty);
        members.retain(|member| member.end() <= bytes);
        let values = self.load_pieces(from, &members, flags);
        self.copy_bytes(to, from, bytes, flags);
        // With another cache policy, none of these can be taken for a part of that copy.
        self.store_pieces(to, &members, &values, flags | self.without_padding() | AccessFlags::NONTEMPORAL);
    }

    pub fn fill_bytes(&mut self, to: Address, byte: Value, bytes: Value) {
        let operands = [self.pointer(to), byte, bytes];
        self.b.emit(Inst::new(Opcode::MemSet, Type::VOID, &operands).with(Access::aligned(to.align.into())));
    }

    /// Sets the first `bytes` of an object of type `ty` to zero bits.
    pub fn clear_bytes(&mut self, to: Address, ty: Ty, bytes: u64) {
        match self.pieces.covering(self.definitions.program(), ty, bytes) {
            Some(pieces)
                if self.b.ty(to.base) == PRIVATE
                    && (pieces.len() <= 16 || bytes >= 2 * pieces.len() as u64) =>
            {
                let zeros: Values = pieces.iter().map(|piece| self.b.splat_int(piece.ty, 0)).collect();
                self.store_pieces(to, &pieces, &zeros, AccessFlags::empty());
            }
            _ if bytes == 0 => {}
            _ => {
                let zero = self.b.int(Type::I8, 0);
                let bytes = self.b.int(Type::I64, bytes);
                self.fill_bytes(to, zero, bytes);
            }
        }
    }
}
