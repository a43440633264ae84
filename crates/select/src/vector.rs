//! Building vectors and taking them apart. Elements of 32 bits or more are only renamed.

use wavesmith_ir::{self as ir, IntCond, Opcode, Value};
use wavesmith_isa::op::*;
use wavesmith_support::Result;

use crate::Selector;
use crate::emit::Src;
use crate::value::{Piece, Pieces};
use wavesmith_mir::Bank;

/// The `v_perm_b32` selector of a zero byte. Selectors 0 to 3 pick from its second source, 4 to 7
/// from its first.
const ZERO_BYTE: u32 = 12;

/// Part of a register that is being packed: the bytes that it has so far, each as a selector.
#[derive(Clone, Copy)]
struct Bytes {
    piece: Piece,
    from: [Option<u8>; 4],
}

impl Selector<'_> {
    pub(crate) fn extract(&mut self, value: Value, inst: &ir::Inst) {
        let offset = inst.index() * inst.ty.bits();
        if offset.is_multiple_of(32) {
            return self.alias(value, inst.args[0], offset / 32);
        }
        let whole = self.piece(inst.args[0], offset / 32);
        let piece = self.shift_piece(Opcode::LShr, whole, offset % 32);
        self.set(value, &[piece]);
    }

    pub(crate) fn build(&mut self, value: Value, inst: &ir::Inst) {
        let elements = self.body.operands(inst);
        let bits = inst.ty.element_bits();
        let mut pieces = Pieces::new();
        if bits >= 32 {
            elements.iter().for_each(|&element| pieces.extend(self.pieces(element)));
        } else {
            elements.chunks(32 / bits as usize).for_each(|chunk| pieces.push(self.pack(chunk, bits)));
        }
        let has_vector = pieces.len() > 2 && !self.are_scalar(&pieces);
        if has_vector && self.t.uses[value.index()].in_later_loop {
            // Any copies are then made once, and not in the loop.
            let tuple = self.gather(&pieces, Bank::Vector);
            return self.bind(value, tuple);
        }
        self.set(value, &pieces);
    }

    /// Packs narrow elements into one register.
    pub(crate) fn pack(&mut self, elements: &[Value], bits: u32) -> Piece {
        if let [low, high] = *elements
            && bits == 16
            && let Some(piece) = self.load_into_high_half(low, high).or_else(|| self.convert_pair(low, high))
        {
            return piece;
        }
        let mut sources = smallvec::SmallVec::<[Bytes; 5]>::new();
        let mut constant = None;
        for (index, &element) in elements.iter().enumerate() {
            let (mut piece, mut offset) = self.field_of(element);
            if offset % 8 != 0 {
                piece = self.piece(element, 0);
                offset = 0;
            }
            let at = index as u32 * bits;
            if let Piece::Const(value) = piece {
                *constant.get_or_insert(0) |= (value >> offset & ir::low_mask(bits) as u32) << at;
                piece = Piece::ZERO;
                offset = at;
            }
            if piece == Piece::Undef {
                continue;
            }
            let slot = sources.iter().position(|source| source.piece == piece).unwrap_or_else(|| {
                sources.push(Bytes { piece, from: [None; 4] });
                sources.len() - 1
            });
            for byte in 0..bits / 8 {
                sources[slot].from[(at / 8 + byte) as usize] = Some((offset / 8 + byte) as u8);
            }
        }
        if let Some(source) = sources.iter_mut().find(|source| source.piece == Piece::ZERO) {
            source.piece = Piece::Const(constant.unwrap_or(0));
        }
        while sources.len() > 1 {
            let a = sources.remove(0);
            let b = sources.remove(0);
            sources.push(self.merge_bytes(a, b));
        }
        match sources.first() {
            None => Piece::Undef,
            Some(&only) if only.from.iter().zip(0..).all(|(from, at)| from.is_none_or(|from| from == at)) => {
                only.piece
            }
            Some(&only) => self.merge_bytes(only, Bytes { piece: Piece::ZERO, from: [None; 4] }).piece,
        }
    }

    fn merge_bytes(&mut self, a: Bytes, b: Bytes) -> Bytes {
        let from = [0, 1, 2, 3].map(|at: u8| a.from[usize::from(at)].or(b.from[usize::from(at)]).map(|_| at));
        let is_scalar = self.are_scalar(&[a.piece, b.piece]);
        let is_low_halves =
            a.from == [Some(0), Some(1), None, None] && b.from == [None, None, Some(0), Some(1)];
        let piece = if is_scalar && is_low_halves && self.target.supports(S_PACK_LL_B32_B16) {
            Piece::of(self.salu(S_PACK_LL_B32_B16, &[a.piece.into(), b.piece.into()]))
        } else if !is_scalar && self.target.supports(V_PERM_B32) {
            let selector = (0..4).rev().fold(0, |selector, at| {
                selector << 8 | a.from[at].or(b.from[at].map(|byte| byte + 4)).map_or(ZERO_BYTE, u32::from)
            });
            Piece::of(self.valu(V_PERM_B32, &[b.piece.into(), a.piece.into(), selector.into()]))
        } else {
            let a = self.move_bytes(a);
            let b = self.move_bytes(b);
            self.logic_piece(Opcode::Or, a, b)
        };
        Bytes { piece, from }
    }

    /// Moves bytes into place with shifts and masks, leaving zeros between them.
    fn move_bytes(&mut self, bytes: Bytes) -> Piece {
        let mut result = Piece::ZERO;
        for distance in -3i32..=3 {
            let moves =
                |at: &i32| bytes.from[*at as usize].is_some_and(|from| at - i32::from(from) == distance);
            let mask = (0..4).filter(moves).fold(0, |mask, at| mask | 255 << (8 * at));
            if mask != 0 {
                let shift = if distance > 0 { Opcode::Shl } else { Opcode::LShr };
                let moved = self.shift_piece(shift, bytes.piece, 8 * distance.unsigned_abs());
                let masked = self.logic_piece(Opcode::And, moved, Piece::Const(mask));
                result = self.logic_piece(Opcode::Or, result, masked);
            }
        }
        result
    }

    /// Rounds two `f32` values into the halves of one register.
    fn convert_pair(&mut self, low: Value, high: Value) -> Option<Piece> {
        let operands = [self.absorbs(low, Opcode::FpTrunc)?, self.absorbs(high, Opcode::FpTrunc)?];
        if !self.target.supports(V_CVT_PK_F16_F32) || self.ty(low) != ir::Type::F16 {
            return None;
        }
        let sources = operands.map(|inst| self.float_src(inst.args[0]));
        Some(Piece::of(self.valu(V_CVT_PK_F16_F32, &sources)))
    }

    /// Reads or replaces an element by comparing the index with each position.
    pub(crate) fn index_vector(&mut self, value: Value, inst: &ir::Inst) -> Result<()> {
        let inserts = inst.op == Opcode::InsertDyn;
        let bits = self.ty(inst.args[0]).element_bits();
        if !bits.is_multiple_of(32) {
            return self.illegal(inst);
        }
        let index: Src = self.piece(inst.args[if inserts { 2 } else { 1 }], 0).into();
        let elements = self.pieces(inst.args[0]);
        let mut result =
            if inserts { Pieces::new() } else { Pieces::from_slice(&elements[..bits as usize / 32]) };
        for (position, element) in elements.chunks(bits as usize / 32).enumerate() {
            let sources = [index, Src::constant(position as u64)];
            if inserts {
                let new = self.pieces(inst.args[1]);
                result.extend(self.choose_by_comparison(IntCond::Eq, 32, sources, &new, element));
            } else if position > 0 {
                result = self.choose_by_comparison(IntCond::Eq, 32, sources, element, &result);
            }
        }
        self.set(value, &result);
        Ok(())
    }
}
