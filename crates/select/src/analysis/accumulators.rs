//! Finds the values that belong in AGPRs.
//!
//! An accumulator passes through matrix multiplies, block parameters and tied operands of inline assembly. If any
//! of those needs it in AGPRs, it is there throughout, so that no loop has to move it.

use wavesmith_ir::{Body, Family, Inst, Module, Opcode, Value};
use wavesmith_isa::{Feature, Target};

use super::uses::Uses;

/// Which of an MFMA's operands is its accumulator.
const ACCUMULATOR_OPERAND: usize = 2;

/// Sets of values, by union-find.
struct Sets(Vec<Value>);

impl Sets {
    fn root(&mut self, mut value: Value) -> Value {
        while self.0[value.index()] != value {
            self.0[value.index()] = self.0[self.0[value.index()].index()];
            value = self.0[value.index()];
        }
        value
    }

    /// Only values that get their registers from what they are joined to count. A constant, say, may start
    /// any number of accumulators.
    fn join(&mut self, body: &Body, a: Value, b: Value) {
        if [a, b].iter().all(|&value| may_carry(&body[value])) {
            let root = self.root(a);
            self.0[root.index()] = self.root(b);
        }
    }
}

fn is_multiply(inst: &Inst) -> bool {
    inst.intrinsic().is_some_and(|intrinsic| intrinsic.family() == Family::Matrix)
}

fn may_carry(inst: &Inst) -> bool {
    matches!(inst.op, Opcode::Param | Opcode::Bitcast | Opcode::InlineAsm) || is_multiply(inst)
}

/// Sets [`Uses::accumulates`].
pub fn find(uses: &mut [Uses], module: &Module, body: &Body, target: &Target) {
    let only_in_agprs = target.has(Feature::AgprsOnlyForMfma);
    if !target.has(Feature::Mai) || !only_in_agprs && module.inline_asm.is_empty() {
        return;
    }
    let mut sets = Sets((0..body.insts.len()).map(Value::new).collect());
    let mut in_agprs = Vec::new();
    for block in body.block_ids() {
        for value in body.values(block) {
            let inst = &body[value];
            let operands = body.operands(inst);
            if inst.op == Opcode::InlineAsm {
                in_agprs.extend(agpr_operands(
                    value,
                    operands,
                    &module.inline_asm[inst.assembly()].constraints,
                ));
            } else if inst.op == Opcode::Bitcast {
                sets.join(body, value, operands[0]);
            } else if is_multiply(inst)
                && let Some(&accumulator) = operands.get(ACCUMULATOR_OPERAND)
            {
                sets.join(body, value, accumulator);
                in_agprs.extend(only_in_agprs.then_some(value));
            }
        }
        for edge in body.edges(block) {
            for (param, &arg) in body.params(edge.target).zip(body.edge_args(edge)) {
                sets.join(body, param, arg);
            }
        }
    }
    for value in in_agprs {
        uses[sets.root(value).index()].accumulates = true;
    }
    for index in 0..uses.len() {
        uses[index].accumulates = uses[sets.root(Value::new(index)).index()].accumulates;
    }
}

/// The inputs of a statement that it takes in AGPRs, and the statement itself if its result is there.
fn agpr_operands(statement: Value, inputs: &[Value], constraints: &str) -> Vec<Value> {
    let is_agpr = |constraint: &str| constraint.trim_start_matches(['=', '&']) == "a";
    let (outputs, others): (Vec<&str>, Vec<&str>) =
        constraints.split(',').partition(|text| text.starts_with('='));
    let takes_agprs = |constraint: &str| {
        let tied_to = constraint.parse().ok().and_then(|output: usize| outputs.get(output));
        is_agpr(tied_to.unwrap_or(&constraint))
    };
    let inputs = inputs.iter().zip(others).filter(|(_, constraint)| takes_agprs(constraint));
    let has_result = matches!(outputs[..], [only] if is_agpr(only));
    inputs.map(|(&input, _)| input).chain(has_result.then_some(statement)).collect()
}
