//! Runs a body of scalar integers.

use wavesmith_ir::{Block, Body, Opcode, Value, low_mask};
use wavesmith_ir_build::evaluate;

/// What the body returns. Panics if it reads a value that it has not defined.
pub fn run(body: &Body, arguments: &[u64]) -> Vec<u64> {
    let mut values: Vec<Option<u64>> = body.insts.iter().map(|_| None).collect();
    let mut block = Block(0);
    let mut args: Vec<Option<u64>> = arguments.iter().copied().map(Some).collect();
    loop {
        assert_eq!(args.len(), body.params(block).len(), "{block} is given the wrong arguments:\n{body}");
        let mut taken = 0;
        for value in body.values(block) {
            let inst = &body[value];
            let read = |operand: Value| {
                let bits = body.constant(operand).or(values[operand.index()]);
                bits.unwrap_or_else(|| panic!("{value} reads the undefined {operand}:\n{body}"))
            };
            let operand = |index: usize| if inst.args[index].is_some() { read(inst.args[index]) } else { 0 };
            let result = match inst.op {
                Opcode::Const | Opcode::Undef | Opcode::Jump => None,
                Opcode::Param => args[inst.index() as usize],
                Opcode::Return => return body.operands(inst).iter().map(|&result| read(result)).collect(),
                Opcode::Branch => {
                    taken = usize::from(operand(0) == 0);
                    None
                }
                Opcode::Switch => {
                    let mut cases = body.edges(block).iter().skip(1);
                    taken = cases.position(|edge| read(edge.case) == operand(0)).map_or(0, |case| case + 1);
                    None
                }
                Opcode::ICmp => {
                    let bits = body[inst.args[0]].ty.bits();
                    Some(evaluate::holds(inst.int_cond(), bits, operand(0), operand(1)).into())
                }
                op => {
                    let bits = evaluate::integer(op, inst.ty.bits(), [0, 1, 2].map(operand));
                    Some(
                        bits.unwrap_or_else(|| panic!("{op:?} is not interpreted"))
                            & low_mask(inst.ty.bits()),
                    )
                }
            };
            values[value.index()] = result;
        }
        let edge = &body.edges(block)[taken];
        args = body.edge_args(edge).iter().map(|&arg| body.constant(arg).or(values[arg.index()])).collect();
        block = edge.target;
    }
}
