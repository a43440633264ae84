//! Whole-wave and whole-quad mode, in which lanes that control flow has switched off compute too.
//!
//! An intrinsic asks for a mode for its operand, and that goes for all that the block computes it from.
//! `exec` is widened around each run of such instructions. They write lanes that belong to other
//! paths, so their VGPRs are marked, and the allocator gives those registers to nothing else.

use wavesmith_ir::{self as ir, Convention, Intrinsic as I, Opcode, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_support::Result;

use super::Selector;
use super::value::{Piece, Pieces};
use crate::mir::{Bank, Opd, refill};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub enum Mode {
    #[default]
    Exact,
    WholeQuad,
    WholeWave,
}

/// The mode that `exec` is in, with the exact mask and the first unit made since, unless it is exact.
#[derive(Clone, Copy, Default)]
pub struct Widened {
    pub mode: Mode,
    saved: Option<(Opd, usize)>,
}

/// The mode in which an intrinsic wants its operand computed.
pub fn requested(intrinsic: I) -> Option<Mode> {
    match intrinsic {
        I::STRICT_WWM | I::WWM => Some(Mode::WholeWave),
        I::STRICT_WQM | I::WQM => Some(Mode::WholeQuad),
        _ => None,
    }
}

impl Selector<'_> {
    /// Finds the mode of each value. It is left empty if all are exact.
    pub(super) fn find_modes(&mut self) -> Result<()> {
        let body = self.body;
        self.t.modes.clear();
        if !self.s.inputs.needs.contains(crate::layout::Needs::WIDE_MODES) {
            return Ok(());
        }
        if self.s.function.convention != Convention::Kernel || self.s.inputs.moves_stack() {
            return self.unsupported("whole-wave or whole-quad mode outside a kernel that makes no calls");
        }
        refill(&mut self.t.modes, body.insts.len(), Mode::Exact);
        for (block, value) in
            body.block_ids().rev().flat_map(|block| body.values(block).rev().map(move |value| (block, value)))
        {
            let inst = &body[value];
            if inst.intrinsic() == Some(I::SET_INACTIVE) {
                self.t.modes[value.index()] = Mode::WholeWave;
                continue;
            }
            let mode = inst.intrinsic().and_then(requested).unwrap_or(self.t.modes[value.index()]);
            for &operand in
                body.operands(inst).iter().filter(|operand| mode != Mode::Exact && operand.is_some())
            {
                let is_here =
                    operand.0 >= body.blocks[block.index()].start && body[operand].op != Opcode::Param;
                let is_everywhere = !self.s.uniformity.is_divergent_at(operand, block)
                    && !self.t.uses[operand.index()].in_vgpr;
                if !is_here && !is_everywhere {
                    self.loc = inst.loc;
                    return self.unsupported("a whole-wave or whole-quad operand from another block, other than through `set.inactive`,");
                }
                if is_here {
                    self.t.modes[operand.index()] = self.t.modes[operand.index()].max(mode);
                }
            }
        }
        Ok(())
    }

    pub(super) fn switch_mode(&mut self, mode: Mode) {
        if mode == self.widened.mode {
            return;
        }
        let (ops, is_wide) = (self.lane_mask, self.mask_len() == 2);
        if let Some((exact, first_unit)) = std::mem::take(&mut self.widened).saved {
            self.code.units[first_unit..]
                .iter_mut()
                .for_each(|unit| unit.is_whole_wave = unit.bank == Bank::Vector);
            self.push_control(ops.mov, ops.exec, &[exact]);
        }
        self.forget_lds_accesses();
        self.t.moved_bases.clear();
        if mode != Mode::Exact {
            let exact = self.sgpr(self.mask_len());
            self.push_control(ops.mov, exact, &[ops.exec]);
            match mode {
                Mode::WholeQuad => {
                    self.push_control(if is_wide { S_WQM_B64 } else { S_WQM_B32 }, ops.exec, &[ops.exec])
                }
                _ => self.push_control(ops.mov, ops.exec, &[Opd::int(-1)]),
            }
            self.widened = Widened { mode, saved: Some((exact, self.code.units.len())) };
        }
    }

    /// Returns whether it knows the intrinsic.
    pub(super) fn mode_intrinsic(&mut self, value: Value, inst: &ir::Inst, intrinsic: I) -> bool {
        match (self.body.operands(inst), self.widened.saved) {
            _ if inst.ty == Type::I1 => return false,
            (&[active, inactive], Some((exact, _))) if intrinsic == I::SET_INACTIVE => {
                let lanes = self.pieces(inactive).into_iter().zip(self.pieces(active));
                let merged: Pieces = lanes
                    .map(|(no, yes)| {
                        Piece::of(self.valu(V_CNDMASK_B32, &[no.into(), yes.into(), exact.into()]))
                    })
                    .collect();
                self.set(value, &merged);
            }
            // Without pixels there are no helper lanes to keep.
            (&[operand], _) if intrinsic == I::SOFTWQM => self.alias(value, operand, 0),
            (&[operand], _) if requested(intrinsic).is_some() => {
                let pieces = self.pieces(operand);
                let copy = self.vgpr(pieces.len() as u32);
                self.fill(copy, &pieces);
                self.bind(value, copy);
            }
            _ => return false,
        }
        true
    }
}
