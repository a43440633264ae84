//! Loops over the lanes of a wave, for operands that must be scalar and are not uniform.

use wavesmith_ir::{IntCond, Value};
use wavesmith_isa::Op;
use wavesmith_isa::op::*;

use crate::Selector;
use crate::value::{Piece, Pieces};
use wavesmith_mir::{Bank, Inst, Marks, NO_BLOCK, Opd};

/// An open loop that runs once for each distinct value of some operands, with the lanes that have it.
pub struct Waterfall {
    head: u32,
    saved: Opd,
    remaining: Opd,
}

impl Selector<'_> {
    /// Ends the current machine block and starts one that its lanes fall into. Returns its label.
    pub(crate) fn fall_into_new_block(&mut self, extra_depth: u32) -> u32 {
        let label = self.new_label();
        self.lanes_go_to([label, NO_BLOCK]);
        self.open(label, self.s.loops.depth(self.block) + extra_depth);
        label
    }

    /// Gives the pieces of each operand in scalar registers, opening a loop if any is divergent. Every
    /// other operand of the instruction must be ready before: a copy made in the loop would be reused
    /// by lanes that it never reached.
    pub(crate) fn begin_waterfall<const N: usize>(
        &mut self,
        operands: [Value; N],
    ) -> ([Pieces; N], Option<Waterfall>) {
        let mut pieces = operands.map(|operand| self.pieces(operand));
        if !operands.iter().any(|&operand| self.is_divergent(operand) && !self.is_scalar(operand)) {
            return (pieces, None);
        }
        let ops = self.lane_mask;
        let saved = self.sgpr(self.mask_len());
        self.push_control(ops.mov, saved, &[ops.exec]);
        let head = self.fall_into_new_block(1);
        let mut same: Option<Opd> = None;
        let compared: Pieces =
            pieces.iter().flatten().copied().filter(|&piece| !self.is_scalar_piece(piece)).collect();
        for pieces in &mut pieces {
            let first = self.sgpr(pieces.len() as u32);
            self.fill(first, pieces);
            for (index, &piece) in pieces
                .clone()
                .iter()
                .enumerate()
                .filter(|&(_, &piece)| !self.is_scalar_piece(piece))
                .collect::<Vec<_>>()
            {
                let equal = self.compare_integers(
                    IntCond::Eq,
                    32,
                    [first.part(index as u32, 1).into(), piece.into()],
                );
                same = Some(same.map_or(equal, |same| self.salu(ops.and, &[same.into(), equal.into()])));
            }
            *pieces = Piece::all(first);
        }
        let remaining = self.sgpr(self.mask_len());
        self.push_control(ops.and_save, remaining, &[same.expect("an operand is in a vector register")]);
        // The lanes that now wait read these again, so nothing may take their registers until here.
        for piece in compared {
            let keep =
                Inst::pseudo(wavesmith_mir::Kind::Use, Opd::NONE, &[super::emit::Src::from(piece).opd]);
            self.push(keep.marked(Marks::EFFECT | Marks::PINNED));
        }
        (pieces, Some(Waterfall { head, saved, remaining }))
    }

    pub(crate) fn end_waterfall(&mut self, waterfall: Option<Waterfall>) {
        let Some(Waterfall { head, saved, remaining }) = waterfall else { return };
        let ops = self.lane_mask;
        self.push_control(ops.xor, ops.exec, &[ops.exec, remaining]);
        self.push(Inst::branch(S_CBRANCH_EXECNZ, head));
        self.fall_into_new_block(0);
        self.push_control(ops.mov, ops.exec, &[saved]);
    }

    /// Combines the active lanes of `piece` with the scalar instruction `op`, one lane at a time.
    pub(crate) fn reduce_over_lanes(&mut self, op: Op, identity: u32, piece: Piece) -> Piece {
        let ops = self.lane_mask;
        let is_wide = self.mask_len() == 2;
        let values = self.gather(&[piece], Bank::Vector);
        let total = self.code.variable(Bank::Scalar, 1);
        let lanes = self.code.variable(Bank::Scalar, self.mask_len());
        self.push(self.constant_move(total, identity).marked(Marks::EFFECT | Marks::PINNED));
        self.push_control(ops.mov, lanes, &[ops.exec]);
        let head = self.fall_into_new_block(1);
        // Each lane's value is read in a later round than it would seem to die in.
        let after = self.t.labels.len() as u32;
        let lane = self.salu(if is_wide { S_CTZ_I32_B64 } else { S_CTZ_I32_B32 }, &[lanes.into()]);
        self.last().marks |= Marks::PINNED;
        let value = self.valu(V_READLANE_B32, &[values.into(), lane.into()]);
        self.push_control(op, total, &[total, value]);
        let bit = self.salu(if is_wide { S_LSHL_B64 } else { S_LSHL_B32 }, &[1.into(), lane.into()]);
        self.push_control(ops.and_not, lanes, &[lanes, bit]);
        self.last().marks |= Marks::GLUED;
        self.push(Inst::branch(S_CBRANCH_SCC1, head));
        self.fall_into_new_block(0);
        let body = self.code.blocks.len() - 2;
        self.code.blocks[body].logical = [head, after];
        let result = self.sgpr(1);
        self.push(Inst::copy(result, total));
        Piece::of(result)
    }
}
