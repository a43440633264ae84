//! Which lanes each value is computed for, where that is not just those that control flow has active.
//!
//! A *strict* mode adds lanes that control flow has switched off: the whole wave, or every quad with an active
//! lane. An intrinsic asks for one for its operand, and that goes for all that the operand is computed from, in
//! any block. Backward sweeps spread the modes until nothing changes.
//!
//! *Helper* lanes are another matter. A pixel shader that takes derivatives starts them at its entry, they follow
//! control flow like any lane, and they end after the last derivative.

use wavesmith_ir::{
    self as ir, Block, Body, Convention, Effect, Family, Function, Intrinsic, Opcode, Uniformity, Value,
};
use wavesmith_mir::refill;

use crate::analysis::flow::Flow;

/// In order of how many lanes run.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Debug)]
pub enum Mode {
    Exact,
    WholeQuad,
    WholeWave,
}

#[derive(Default)]
pub struct Modes {
    /// One for each value, or none if the function has nothing to do with modes.
    of_value: Vec<Mode>,
    /// The last value that needs helper lanes, if any does.
    pub last_helped: Option<Value>,
}

/// Whether a function that calls the intrinsic needs this analysis.
pub fn concern(intrinsic: Intrinsic) -> bool {
    match intrinsic {
        Intrinsic::STRICT_WWM | Intrinsic::WWM | Intrinsic::SET_INACTIVE => true,
        Intrinsic::STRICT_WQM | Intrinsic::WQM => true,
        Intrinsic::LDS_PARAM_LOAD | Intrinsic::LDS_DIRECT_LOAD => true,
        Intrinsic::KILL | Intrinsic::WQM_DEMOTE => true,
        _ => takes_derivatives(intrinsic),
    }
}

/// Whether it is an image operation that chooses a level of detail from the coordinates of neighbouring lanes.
fn takes_derivatives(intrinsic: Intrinsic) -> bool {
    intrinsic.family() == Family::Image && intrinsic.effect() == Effect::ConvergentRead
}

/// The strict mode in which an intrinsic wants its last operand computed.
pub fn requested_by(intrinsic: Intrinsic, convention: Convention) -> Option<Mode> {
    match intrinsic {
        Intrinsic::STRICT_WWM | Intrinsic::WWM | Intrinsic::SET_INACTIVE => Some(Mode::WholeWave),
        Intrinsic::STRICT_WQM => Some(Mode::WholeQuad),
        // Only pixel shaders have helper lanes.
        Intrinsic::WQM if convention != Convention::Ps => Some(Mode::WholeQuad),
        _ => None,
    }
}

/// Whether the code after this part of a pixel shader takes derivatives of its results.
pub fn returns_whole_quads(function: &Function) -> bool {
    function.convention == Convention::Ps
        && !function.results.is_empty()
        && function.attributes.others.iter().any(|(name, _)| name == "amdgpu-ps-wqm-outputs")
}

fn last_helped(function: &Function, body: &Body) -> Option<Value> {
    if returns_whole_quads(function) {
        return Some(Value::new(body.insts.len()));
    }
    if function.convention != Convention::Ps {
        return None;
    }
    let needs_helpers = |intrinsic| intrinsic == Intrinsic::WQM || takes_derivatives(intrinsic);
    body.insts.iter().rposition(|inst| inst.intrinsic().is_some_and(needs_helpers)).map(Value::new)
}

impl Modes {
    pub fn clear(&mut self) {
        self.of_value.clear();
        self.last_helped = None;
    }

    /// Whether the function has anything to do with strict modes or helper lanes.
    #[inline]
    pub fn are_used(&self) -> bool {
        !self.of_value.is_empty()
    }

    #[inline]
    pub fn of(&self, value: Value) -> Mode {
        self.of_value.get(value.index()).copied().unwrap_or(Mode::Exact)
    }

    pub fn compute(&mut self, function: &Function, body: &Body, flow: &Flow, uniformity: &Uniformity) {
        refill(&mut self.of_value, body.insts.len(), Mode::Exact);
        while self.sweep(function.convention, body, flow, uniformity) {}
        self.last_helped = last_helped(function, body);
    }

    /// One backward sweep. Returns whether it raised the mode of a parameter, whose back edge it may have passed.
    fn sweep(&mut self, convention: Convention, body: &Body, flow: &Flow, uniformity: &Uniformity) -> bool {
        let mut raised_param = false;
        let mut raise = |modes: &mut [Mode], value: Value, mode: Mode, user: Block| {
            let inst = &body[value];
            if mode > modes[value.index()] && !has_side_effect(inst) && !uniformity.has_left_loop(value, user)
            {
                modes[value.index()] = mode;
                raised_param |= inst.op == Opcode::Param;
            }
        };
        for block in body.block_ids().rev() {
            // Where lanes meet from different edges, each brings its own value, and the others have none.
            for edge in body.edges(block).iter().filter(|edge| !flow.blocks[edge.target.index()].gathers) {
                for (param, &arg) in body.params(edge.target).zip(body.edge_args(edge)) {
                    let mode = self.of(param);
                    raise(&mut self.of_value, arg, mode, block);
                }
            }
            for value in body.values(block).rev() {
                let inst = &body[value];
                let mut mode = self.of(value);
                let mut operands = body.operands(inst);
                if let Some(requested) = inst.intrinsic().and_then(|own| requested_by(own, convention))
                    && let Some(last) = operands.last()
                {
                    mode = mode.max(requested);
                    operands = std::slice::from_ref(last);
                }
                for &operand in operands.iter().filter(|operand| operand.is_some()) {
                    raise(&mut self.of_value, operand, mode, block);
                }
            }
        }
        raised_param
    }
}

/// Lanes that are switched off must leave no trace in memory, so these never run in a strict mode.
fn has_side_effect(inst: &ir::Inst) -> bool {
    matches!(inst.op, Opcode::Atomic | Opcode::CmpXchg | Opcode::DynAlloca)
        || matches!(inst.effect(), Some(Effect::Write | Effect::Barrier))
}
