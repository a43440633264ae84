//! Which lanes each value is computed for, where that is not just those that control flow has active.
//!
//! A *strict* mode adds lanes that control flow has switched off: the whole wave, or every quad with
//! an active lane. An intrinsic asks for one for its operand, and that goes for all that the operand
//! is computed from, in any block. *Helper* lanes are another matter: a pixel shader that takes
//! derivatives starts them at its entry, they follow control flow like any lane, and they end after
//! the last derivative. Selection only leaves a mark wherever the mode changes; [`crate::windows`]
//! turns the marks into changes of `exec`.

use wavesmith_ir::{self as ir, Block, Convention, Effect, Intrinsic as I, Opcode, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_support::Result;

use crate::Selector;
use crate::value::{Piece, Pieces};
use wavesmith_mir::Window;
use wavesmith_mir::{Inst, Kind, Marks, Opd, refill};
use wavesmith_mir::{Needs, Payload};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Default)]
pub enum Mode {
    #[default]
    Exact,
    WholeQuad,
    WholeWave,
}

#[derive(Clone, Copy, Default)]
pub struct Widened {
    pub mode: Mode,
    /// Whether helper lanes are running, and the last value that needs them.
    pub has_helpers: bool,
    pub last_helped: Value,
}

/// Whether a function that calls the intrinsic needs this file at all.
pub fn concerns_modes(intrinsic: I) -> bool {
    matches!(
        intrinsic,
        I::STRICT_WWM
            | I::WWM
            | I::STRICT_WQM
            | I::WQM
            | I::SET_INACTIVE
            | I::LDS_PARAM_LOAD
            | I::LDS_DIRECT_LOAD
            | I::KILL
            | I::WQM_DEMOTE
    ) || takes_derivatives(intrinsic)
}

/// The image operations that choose a level of detail from the coordinates of neighbouring lanes.
fn takes_derivatives(intrinsic: I) -> bool {
    intrinsic.effect() == Effect::ConvergentRead && intrinsic.name().starts_with("image.")
}

impl Selector<'_> {
    /// The strict mode in which an intrinsic wants its last operand computed.
    fn requested(&self, intrinsic: I) -> Option<Mode> {
        match intrinsic {
            I::STRICT_WWM | I::WWM | I::SET_INACTIVE => Some(Mode::WholeWave),
            I::STRICT_WQM => Some(Mode::WholeQuad),
            // Only pixel shaders have helper lanes.
            I::WQM if self.s.function.convention != Convention::Ps => Some(Mode::WholeQuad),
            _ => None,
        }
    }

    /// Finds the mode of each value. The list is left empty if the function has nothing to do with modes.
    pub(crate) fn find_modes(&mut self) {
        let body = self.body;
        self.t.modes.clear();
        if !self.s.inputs.needs.contains(Needs::WIDE_MODES) {
            return;
        }
        refill(&mut self.t.modes, body.insts.len(), Mode::Exact);
        while self.spread_modes() {}
        let needs_helpers = |inst: &ir::Inst| {
            inst.intrinsic().is_some_and(|intrinsic| intrinsic == I::WQM || takes_derivatives(intrinsic))
        };
        if self.keeps_helpers() {
            self.widened.last_helped = Value::new(body.insts.len());
        } else if self.s.function.convention == Convention::Ps
            && let Some(last) = body.insts.iter().rposition(needs_helpers)
        {
            self.widened.last_helped = Value::new(last);
        }
    }

    /// One backward sweep. Returns whether it raised the mode of something that it had passed.
    fn spread_modes(&mut self) -> bool {
        let body = self.body;
        let mut again = false;
        for block in body.block_ids().rev() {
            // Where lanes meet from different edges, each brings its own value, and the others have none.
            for edge in
                body.edges(block).iter().filter(|edge| !self.s.flow.blocks[edge.target.index()].gathers)
            {
                for (param, &arg) in body.params(edge.target).zip(body.edge_args(edge)) {
                    again |= self.raise(arg, self.t.modes[param.index()], block);
                }
            }
            for value in body.values(block).rev() {
                let inst = &body[value];
                let own = self.t.modes[value.index()];
                let (mode, operands) =
                    match (inst.intrinsic().and_then(|i| self.requested(i)), body.operands(inst)) {
                        (Some(mode), [.., last]) => (mode.max(own), std::slice::from_ref(last)),
                        (_, operands) => (own, operands),
                    };
                for &operand in operands.iter().filter(|operand| operand.is_some()) {
                    again |= self.raise(operand, mode, block);
                }
            }
        }
        again
    }

    /// Returns whether that changed a parameter, whose back edge the sweep may have passed.
    fn raise(&mut self, value: Value, mode: Mode, user: Block) -> bool {
        let inst = &self.body[value];
        // Lanes that are switched off must leave no trace in memory.
        let has_effect = matches!(inst.op, Opcode::Atomic | Opcode::CmpXchg | Opcode::DynAlloca)
            || matches!(inst.effect(), Some(Effect::Write | Effect::Barrier));
        if has_effect || mode <= self.t.modes[value.index()] || self.s.uniformity.has_left_loop(value, user) {
            return false;
        }
        self.t.modes[value.index()] = mode;
        inst.op == Opcode::Param
    }

    pub(crate) fn mode_of(&self, value: Value) -> Mode {
        self.t.modes.get(value.index()).copied().unwrap_or_default()
    }

    /// The mode in which the edges into `block` write one of its parameters.
    pub(crate) fn mode_of_edges(&self, param: Value, block: Block) -> Mode {
        if self.s.flow.blocks[block.index()].gathers { Mode::Exact } else { self.mode_of(param) }
    }

    #[inline]
    pub(crate) fn switch_mode(&mut self, mode: Mode) {
        if mode != self.widened.mode {
            self.widened.mode = mode;
            self.forget_lds_accesses();
            self.t.moved_bases.clear();
            self.mark_mode();
        }
    }

    pub(crate) fn mark_mode(&mut self) {
        let (window, live) = match self.widened.mode {
            Mode::WholeWave => (Window::WholeWave, Opd::NONE),
            Mode::WholeQuad => (Window::WholeQuad, Opd::NONE),
            Mode::Exact if self.widened.has_helpers => (Window::LiveLanes, self.pixels.live),
            Mode::Exact => (Window::None, Opd::NONE),
        };
        self.push(
            Inst::pseudo(Kind::Mode, Opd::NONE, &[live]).with(Payload::Window(window)).marked(Marks::EFFECT),
        );
    }

    /// Selects a value of a function that has modes.
    pub(crate) fn value_in_mode(&mut self, value: Value) -> Result<()> {
        let inst = &self.body[value];
        let mode = self.mode_of(value);
        if inst.op.is_positionless() {
            return Ok(());
        }
        self.end_helpers_before(value);
        self.switch_mode(if inst.intrinsic() == Some(I::SET_INACTIVE) { Mode::Exact } else { mode });
        let blocks = self.code.blocks.len();
        let outlives_loop = std::mem::take(&mut self.t.uses[value.index()].after_divergent_loop);
        self.value(value)?;
        if mode != Mode::Exact {
            if self.code.blocks.len() != blocks {
                return self.unsupported("a loop over the lanes in whole-wave or whole-quad mode");
            }
            // The callee would overwrite what waiting lanes, or those of our own caller, keep in its registers.
            let function = self.s.function;
            let plan = &self.s.flow.blocks[self.block.index()];
            let has_no_results_yet = function.results.is_empty() || self.block == Block(0);
            let is_alone = function.convention.is_entry()
                && !function.convention.is_chain()
                && has_no_results_yet
                && plan.is_alone;
            if matches!(inst.op, Opcode::Call | Opcode::CallIndirect) && !is_alone {
                return self.unsupported(
                    "a call in whole-wave mode, other than where a kernel or shader has not branched,",
                );
            }
            let is_input = inst.op == Opcode::Param && self.block == Block(0)
                || inst.op == Opcode::Intrinsic && self.body.operands(inst).is_empty();
            if is_input && self.is_used(value) && !self.is_scalar(value) {
                let copy = self.copy_to_vgprs(value);
                self.bind(value, copy);
            }
        }
        if outlives_loop {
            self.switch_mode(Mode::Exact);
            self.keep_for_after_loop(value);
        }
        Ok(())
    }

    fn copy_to_vgprs(&mut self, value: Value) -> Opd {
        let pieces = self.pieces(value);
        let copy = self.vgpr(pieces.len() as u32);
        self.fill(copy, &pieces);
        copy
    }

    fn set_inactive(&mut self, value: Value, [active, inactive]: [Value; 2]) {
        let ops = self.lane_mask;
        let exact = self.sgpr(self.mask_len());
        self.push_control(ops.mov, exact, &[ops.exec]);
        self.switch_mode(Mode::WholeWave);
        if self.ty(value) == Type::I1 {
            let [active, inactive] = [active, inactive].map(|mask| self.src(mask));
            let parts = [(ops.and, active), (ops.and_not, inactive)]
                .map(|(op, mask)| self.salu(op, &[mask, exact.into()]).into());
            let merged = self.salu(ops.or, &parts);
            return self.bind(value, merged);
        }
        let lanes = self.pieces(inactive).into_iter().zip(self.pieces(active));
        let merged: Pieces = lanes
            .map(|(no, yes)| Piece::of(self.valu(V_CNDMASK_B32, &[no.into(), yes.into(), exact.into()])))
            .collect();
        self.set(value, &merged);
    }

    /// Returns whether it knows the intrinsic.
    pub(crate) fn mode_intrinsic(&mut self, value: Value, inst: &ir::Inst, intrinsic: I) -> bool {
        let operands = self.body.operands(inst);
        match (intrinsic, operands) {
            _ if operands.iter().any(|&operand| self.ty(operand) != inst.ty) => return false,
            (I::SET_INACTIVE, &[active, inactive]) => self.set_inactive(value, [active, inactive]),
            (I::STRICT_WWM | I::WWM | I::STRICT_WQM | I::WQM | I::SOFTWQM, &[operand]) => {
                if self.requested(intrinsic).is_none() || inst.ty == Type::I1 || self.is_scalar(operand) {
                    self.alias(value, operand, 0);
                } else {
                    // This frees the operand's registers, which nothing else may share.
                    let copy = self.copy_to_vgprs(operand);
                    self.bind(value, copy);
                }
            }
            _ => return false,
        }
        true
    }
}
