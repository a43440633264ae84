//! Which lanes are alive: helper lanes, `kill` and `wqm.demote`.

use wavesmith_ir::{self as ir, Convention, Intrinsic as I, Opcode, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Export, Generation};
use wavesmith_support::Result;

use crate::Selector;
use crate::discard::{discards, leaves_by_branch};
use crate::modes::Mode;
use crate::value::Piece;
use wavesmith_mir::{Bank, Inst, Marks, Opd, Payload};

const COLOUR_TARGET: u8 = 0;
const DEPTH_TARGET: u8 = 8;
const NULL_TARGET: u8 = 9;

pub struct Pixels {
    /// The lanes that started as more than helpers and have not been killed or demoted, where anything asks.
    pub live: Opd,
    /// Whether some of a returning shader's lanes may get to its end before others.
    pub may_end_apart: bool,
    /// Whether lanes may have been killed without a branch.
    kills_in_place: bool,
    /// The label at which a pixel shader ends once no lane is alive.
    early_end: Option<u32>,
}

impl Default for Pixels {
    fn default() -> Self {
        Self { live: Opd::NONE, may_end_apart: false, kills_in_place: false, early_end: None }
    }
}

impl Selector<'_> {
    /// Runs before any vector instruction of an entry point.
    pub(crate) fn start_lanes(&mut self) {
        let ops = self.lane_mask;
        let body = self.body;
        // What follows a shader that returns values runs with the lanes that it leaves.
        self.pixels.may_end_apart = !self.s.function.results.is_empty()
            && body.block_ids().filter(|&block| body.edges(block).is_empty()).count() > 1;
        if self.t.modes.is_empty() && !self.pixels.may_end_apart {
            return;
        }
        self.pixels.kills_in_place =
            !leaves_by_branch(self.s.function.convention) && body.insts.iter().any(discards);
        self.pixels.live = self.code.variable(Bank::Scalar, self.mask_len());
        self.push(Inst::new(ops.mov, self.pixels.live, &[ops.exec]).marked(Marks::PINNED));
        if self.widened.last_helped.is_some() {
            self.push_control(ops.quads, ops.exec, &[ops.exec]);
            self.widened.has_helpers = true;
            self.mark_mode();
        }
    }

    /// Whether the code after this part of a pixel shader takes derivatives of its results.
    pub(crate) fn keeps_helpers(&self) -> bool {
        crate::layout::returns_whole_quads(self.s.function)
    }

    /// Helper lanes end at the first place after their last use that the whole wave passes.
    pub(crate) fn end_helpers_before(&mut self, value: Value) {
        if self.widened.has_helpers
            && value > self.widened.last_helped
            && !matches!(self.body[value].op, Opcode::Param | Opcode::Result)
            && self.s.flow.blocks[self.block.index()].is_passed_by_all
        {
            let ops = self.lane_mask;
            self.widened.mode = Mode::Exact;
            self.widened.has_helpers = false;
            self.mark_mode();
            self.push_control(ops.and, ops.exec, &[ops.exec, self.pixels.live]);
        }
    }

    /// Where lanes are killed in place, masks that were saved before still hold them.
    pub(crate) fn drop_killed_lanes(&mut self) {
        if self.pixels.kills_in_place {
            let ops = self.lane_mask;
            self.push_control(ops.and, ops.exec, &[ops.exec, self.pixels.live]);
        }
    }

    fn discard(&mut self, value: Value, intrinsic: I, condition: Value) -> Result<()> {
        let ops = self.lane_mask;
        let live = self.pixels.live;
        let convention = self.s.function.convention;
        if !convention.is_entry() {
            return self.unsupported("ending lanes in a function that is not inlined");
        }
        let stays = self.src(condition);
        let leaving = self.salu(ops.and_not, &[ops.exec.into(), stays]);
        self.push_control(ops.and_not, live, &[live, leaving]);
        if !leaves_by_branch(convention) {
            self.drop_killed_lanes();
            return Ok(());
        }
        if convention == Convention::Ps {
            let label = self.pixels.early_end.unwrap_or_else(|| self.new_label());
            self.pixels.early_end = Some(label);
            self.last().marks |= Marks::GLUED;
            self.push(Inst::branch(S_CBRANCH_SCC0, label));
            self.fall_into_new_block(0);
        }
        if intrinsic == I::WQM_DEMOTE && self.widened.has_helpers {
            // A quad with no live lane helps nobody.
            let quads = self.salu(ops.quads, &[live.into()]);
            self.bind(value, quads);
        } else {
            self.alias(value, condition, 0);
        }
        Ok(())
    }

    /// The hardware waits for each pixel shader's last export, even if it has no pixels.
    pub(crate) fn add_early_end(&mut self) {
        let Some(label) = self.pixels.early_end else { return };
        let ops = self.lane_mask;
        self.open(label, 0);
        self.push_control(ops.mov, ops.exec, &[Opd::ZERO]);
        let exports = |kind: &str| self.s.function.attributes.number(kind).map(|count| count != 0);
        let colour = exports("amdgpu-color-export").unwrap_or(true);
        let is_awaited =
            colour || exports("amdgpu-depth-export").unwrap_or(false) || !self.at_least(Generation::Gfx10);
        if is_awaited && self.target.supports(EXP) {
            let has_null = !self.at_least(Generation::Gfx11);
            let target = match () {
                () if has_null => NULL_TARGET,
                () if colour => COLOUR_TARGET,
                () => DEPTH_TARGET,
            };
            let export = Export { target, done: true, valid_mask: has_null, ..Export::default() };
            self.push(
                Inst::new(EXP, Opd::NONE, &[])
                    .with(Payload::Export(export))
                    .marked(Marks::EFFECT | Marks::PINNED),
            );
        }
        self.push(Inst::control(S_ENDPGM, 0).marked(Marks::PINNED));
    }

    /// Returns whether it knows the intrinsic.
    pub(crate) fn pixel_intrinsic(&mut self, value: Value, inst: &ir::Inst, intrinsic: I) -> Result<bool> {
        let ops = self.lane_mask;
        match (intrinsic, self.body.operands(inst)) {
            (I::KILL | I::WQM_DEMOTE, &[condition]) if self.ty(condition) == Type::I1 => {
                self.discard(value, intrinsic, condition)?;
            }
            _ if inst.ty != Type::I1 => return Ok(false),
            (I::PS_LIVE | I::LIVE_MASK, []) if self.pixels.live.is_none() => {
                self.set(value, &[Piece::Const(u32::MAX); 2][..self.mask_len() as usize]);
            }
            (I::PS_LIVE | I::LIVE_MASK, []) => {
                let copy = self.salu(ops.mov, &[self.pixels.live.into()]);
                self.bind(value, copy);
            }
            (I::WQM_VOTE, &[vote]) if self.ty(vote) == Type::I1 => {
                let vote = self.src(vote);
                let cast = self.salu(ops.and, &[vote, ops.exec.into()]);
                let quads = self.salu(ops.quads, &[cast.into()]);
                self.bind(value, quads);
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
