//! The data of image and formatted buffer instructions: up to four components, and perhaps a status.

use wavesmith_ir::{self as ir, Opcode, Type, Value};
use wavesmith_isa::{Feature, Generation};
use wavesmith_support::Result;

use crate::Selector;
use crate::value::{Piece, Pieces};
use wavesmith_mir::{Bank, Inst, Marks, Opd};

/// What a load gives, and the values that take it; either may be unused.
pub struct Texel {
    pub ty: Type,
    data: Option<Value>,
    status: Option<Value>,
    pub has_status: bool,
}

impl Selector<'_> {
    /// An intrinsic that reports a status has two results.
    pub(crate) fn texel_of(&self, value: Value, inst: &ir::Inst) -> Texel {
        if inst.ty != Type::VOID {
            return Texel { ty: inst.ty, data: Some(value), status: None, has_status: false };
        }
        let data = self.result(value, 0);
        let status = self.result(value, 1);
        Texel { ty: data.map_or(Type::F32, |data| self.ty(data)), data, status, has_status: true }
    }

    /// Whether the components are halves.
    pub(crate) fn is_d16(&self, ty: Type) -> Result<bool> {
        match ty.element_bits() {
            32 if ty.lanes() <= 4 => Ok(false),
            16 if ty.lanes() <= 4 && self.at_least(Generation::Gfx8) => Ok(true),
            _ => self.unsupported(format_args!("a texel of type {ty}")),
        }
    }

    /// The registers that hold this many components.
    pub(crate) fn texel_dwords(&self, components: u32, is_d16: bool) -> u32 {
        if is_d16 && !self.target.has(Feature::UnpackedD16) { components.div_ceil(2) } else { components }
    }

    pub(crate) fn join_halves(&mut self, low: Piece, high: Piece) -> Piece {
        if high == Piece::Undef {
            return low;
        }
        let low = self.logic_piece(Opcode::And, low, Piece::Const(0xffff));
        let high = self.shift_piece(Opcode::Shl, high, 16);
        self.logic_piece(Opcode::Or, low, high)
    }

    /// The registers from which the first `components` of `data` are stored.
    pub(crate) fn stored_texel(&mut self, data: Value, components: u32, is_d16: bool) -> Opd {
        let mut pieces = self.pieces(data);
        if is_d16 && self.target.has(Feature::UnpackedD16) {
            pieces = (0..self.ty(data).lanes())
                .map(|lane| self.shift_piece(Opcode::LShr, pieces[lane as usize / 2], lane % 2 * 16))
                .collect();
        }
        pieces.resize(self.texel_dwords(components, is_d16) as usize, Piece::Undef);
        self.gather(&pieces, Bank::Vector)
    }

    /// Gives `load` its destination. The hardware writes a status only on failure, and data only on
    /// success, so with a status all of it starts as zero.
    pub(crate) fn aim_load(&mut self, load: &mut Inst, dwords: u32, has_status: bool) {
        load.dst[0] = self.vgpr(dwords + u32::from(has_status));
        if has_status {
            load.src[1] = self.vgpr(dwords + 1);
            self.fill(load.src[1], &smallvec::smallvec![Piece::ZERO; dwords as usize + 1] as &Pieces);
            load.marks |= Marks::TIED_1;
        }
    }

    /// `kept` has a bit for each element of the result that `dst` holds, in order.
    pub(crate) fn accept_texel(&mut self, texel: &Texel, dst: Opd, kept: u32) {
        let mut loaded = Piece::all(dst);
        if texel.has_status {
            let status = loaded.pop().expect("the status has a register");
            texel.status.into_iter().for_each(|value| self.set(value, &[status]));
        }
        let mut loaded = loaded.into_iter();
        let mut pieces: Pieces = (0..4)
            .map(|lane| if kept >> lane & 1 != 0 { loaded.next() } else { None }.unwrap_or(Piece::Undef))
            .collect();
        if texel.ty.is_vector()
            && texel.ty.element_bits() == 16
            && self.texel_dwords(2, true) == 2
            && kept != u32::MAX
        {
            pieces = pieces.chunks(2).map(|pair| self.join_halves(pair[0], pair[1])).collect();
        }
        texel.data.into_iter().for_each(|value| self.set(value, &pieces[..texel.ty.dwords() as usize]));
    }

    /// A bit for each element of the result that anything reads.
    pub(crate) fn used_elements(&mut self, texel: &Texel) -> u32 {
        let body = self.body;
        if self.t.used_elements.is_empty() {
            self.t.used_elements.resize(body.insts.len(), 0);
            for inst in &body.insts {
                let elements =
                    if inst.op == Opcode::Extract && inst.index() < 8 { 1 << inst.index() } else { u8::MAX };
                for operand in body.operands(inst).iter().filter(|operand| operand.is_some()) {
                    self.t.used_elements[operand.index()] |= elements;
                }
            }
            for arg in body.edges.iter().flat_map(|edge| body.edge_args(edge)) {
                self.t.used_elements[arg.index()] = u8::MAX;
            }
        }
        texel
            .data
            .map_or(0, |data| u32::from(self.t.used_elements[data.index()]) & ((1 << texel.ty.lanes()) - 1))
    }
}
