//! The builder of front ends: blocks in any order, placeholders and variables.

use wavesmith_ir::{Block, Body, IntCond, Opcode, Type, Unroll, Value};
use wavesmith_ir_build::{FunctionBuilder, Variable};
use wavesmith_support::Loc;

use crate::interpret::run;

/// A builder with its entry block open, and the function's one parameter.
fn start() -> (FunctionBuilder, Value) {
    let mut b = FunctionBuilder::default();
    b.start_function(0);
    let argument = b.param(Type::I32);
    (b, argument)
}

/// The number of parameters outside the entry block.
fn phi_count(body: &Body) -> usize {
    body.block_ids().skip(1).map(|block| body.params(block).len()).sum()
}

fn variable_with(b: &mut FunctionBuilder, value: Value) -> Variable {
    let variable = b.declare(b.ty(value));
    b.set(variable, value);
    variable
}

fn add_to(b: &mut FunctionBuilder, variable: Variable, addend: u64) -> Value {
    let old = b.get(variable);
    let new = b.op_imm(Opcode::Add, old, addend);
    b.set(variable, new);
    new
}

fn finish_with(mut b: FunctionBuilder, variable: Variable) -> Body {
    let result = b.get(variable);
    b.ret(&[result]);
    b.finish()
}

#[test]
fn instructions_get_the_current_location_and_are_not_folded() {
    let (mut b, x) = start();
    b.loc = Loc(7);
    let same = b.op_imm(Opcode::Add, x, 0);
    b.loc = Loc(9);
    b.ret(&[same]);
    let body = b.finish();
    assert_eq!(body[same].op, Opcode::Add);
    assert_eq!(body[same].loc, Loc(7));
    assert_eq!(body.terminator(Block(0)).loc, Loc(9));
}

#[test]
fn a_block_may_use_a_value_that_a_later_one_defines() {
    let (mut b, x) = start();
    let first = b.new_block();
    let second = b.new_block();
    b.jump(first, &[]);

    b.begin_block(second);
    let doubled = b.placeholder(Type::I32);
    let alias = b.placeholder(Type::I32);
    let sum = b.op_imm(Opcode::Add, alias, 1);
    b.ret(&[sum, doubled]);

    b.begin_block(first);
    let product = b.op_imm(Opcode::Mul, x, 2);
    b.resolve(alias, doubled);
    b.resolve(doubled, product);
    b.jump(second, &[]);
    assert_eq!(run(&b.finish(), &[20]), [41, 40]);
}

#[test]
fn placeholders_that_stand_for_each_other_are_undefined() {
    let (mut b, _) = start();
    let first = b.placeholder(Type::I32);
    let second = b.placeholder(Type::I32);
    b.resolve(first, second);
    b.resolve(second, first);
    b.ret(&[first]);
    let body = b.finish();
    assert_eq!(body[body.operands(body.terminator(Block(0)))[0]].op, Opcode::Undef);
}

#[test]
fn late_arguments_are_computed_on_their_edge_and_precede_those_of_variables() {
    let (mut b, x) = start();
    let variable = variable_with(&mut b, x);
    let arm = b.new_block();
    let join = b.new_block();
    let is_zero = b.icmp_imm(IntCond::Eq, x, 0);
    b.branch(is_zero, (arm, &[]), (join, &[]));
    b.begin_block(arm);
    add_to(&mut b, variable, 100);
    b.jump(join, &[x]);
    b.begin_block(join);
    let param = b.param(Type::I32);
    let merged = b.get(variable);
    b.ret(&[param, merged]);

    let mark = b.mark();
    let tripled = b.op_imm(Opcode::Mul, x, 3);
    let edge = b.body.edge_range(FunctionBuilder::ENTRY).end - 1;
    b.set_edge_args(edge, mark, &[tripled]);
    let body = b.finish();
    assert_eq!(run(&body, &[0]), [0, 100]);
    assert_eq!(run(&body, &[5]), [15, 5]);
}

#[test]
fn only_a_variable_that_changes_gets_a_parameter() {
    let (mut b, x) = start();
    let seven = b.i32(7);
    let fixed = variable_with(&mut b, seven);
    let counter = variable_with(&mut b, x);
    b.do_while(|b| {
        let limit = b.get(fixed);
        let is_odd = b.icmp_imm(IntCond::Ne, limit, 0);
        b.if_then(is_odd, |b| assert_eq!(b.get(fixed), limit));
        let count = add_to(b, counter, 1);
        b.icmp(IntCond::Ult, count, limit)
    });
    assert_eq!(b.get(fixed), seven);
    let body = finish_with(b, counter);
    assert_eq!(phi_count(&body), 1);
    assert_eq!(run(&body, &[2]), [7]);
}

#[test]
fn a_loop_header_keeps_its_unrolling_request() {
    let (mut b, x) = start();
    let counter = variable_with(&mut b, x);
    b.do_while(|b| {
        b.set_unroll(b.current_block(), Unroll::Times(3));
        let count = add_to(b, counter, 1);
        b.icmp_imm(IntCond::Ult, count, 9)
    });
    let body = finish_with(b, counter);
    let header = body.edges(Block(0))[0].target;
    assert_eq!(body.blocks[header.index()].unroll, Unroll::Times(3));
}

#[test]
fn a_variable_is_undefined_before_it_is_set_and_in_unreachable_cycles() {
    let (mut b, x) = start();
    let variable = b.declare(Type::I32);
    let unset = b.get(variable);
    assert_eq!(b.body[unset].op, Opcode::Undef);
    b.set(variable, x);
    b.ret(&[x]);

    let cycle = b.new_block();
    let exit = b.new_block();
    b.begin_block(cycle);
    let always = b.bool(true);
    b.branch(always, (cycle, &[]), (exit, &[]));
    b.seal(cycle);
    b.seal(exit);
    b.begin_block(exit);
    let unreached = b.get(variable);
    assert_eq!(b.body[unreached].op, Opcode::Undef);
}

#[test]
fn a_long_chain_of_joins_needs_no_deep_stack() {
    const JOINS: u64 = 100_000;
    let (mut b, x) = start();
    let untouched = variable_with(&mut b, x);
    let counter = variable_with(&mut b, x);
    let is_zero = b.icmp_imm(IntCond::Eq, x, 0);
    for _ in 0..JOINS {
        b.if_then(is_zero, |b| {
            add_to(b, counter, 1);
        });
    }
    assert_eq!(b.get(untouched), x);
    assert_eq!(run(&finish_with(b, counter), &[0]), [JOINS]);
}

/// A xorshift generator.
struct Random(u64);

impl Random {
    fn below(&mut self, bound: usize) -> usize {
        self.0 ^= self.0 << 13;
        self.0 ^= self.0 >> 7;
        self.0 ^= self.0 << 17;
        (self.0 % bound as u64) as usize
    }
}

const VARIABLES: usize = 4;
const STEPS: u32 = 40;

/// A block of a random program: `target = 3 * left + right`, and then a jump by the low bits of `selector`.
struct Node {
    target: usize,
    left: usize,
    right: usize,
    selector: usize,
    successors: [usize; 3],
}

fn expected(nodes: &[Node], input: u32) -> Vec<u64> {
    let mut values: [u32; VARIABLES] = std::array::from_fn(|index| input + index as u32);
    let mut node = &nodes[0];
    for _ in 0..STEPS {
        values[node.target] = values[node.left].wrapping_mul(3).wrapping_add(values[node.right]);
        node = &nodes[node.successors[values[node.selector] as usize % 3]];
    }
    values.map(u64::from).to_vec()
}

/// Fills the blocks in a random order, and seals some of them as soon as all their edges are known.
fn build(b: &mut FunctionBuilder, nodes: &[Node], random: &mut Random) -> Body {
    b.start_function(0);
    let input = b.param(Type::I32);
    let variables: [Variable; VARIABLES] = std::array::from_fn(|index| {
        let initial = b.op_imm(Opcode::Add, input, index as u64);
        variable_with(b, initial)
    });
    let zero = b.i32(0);
    let steps = variable_with(b, zero);
    let blocks: Vec<Block> = nodes.iter().map(|_| b.new_block()).collect();
    let exit = b.new_block();
    b.jump(blocks[0], &[]);

    let mut unfilled: Vec<usize> = (0..nodes.len()).collect();
    while !unfilled.is_empty() {
        let index = unfilled.swap_remove(random.below(unfilled.len()));
        let node = &nodes[index];
        b.begin_block(blocks[index]);
        let left = b.get(variables[node.left]);
        let right = b.get(variables[node.right]);
        let tripled = b.op_imm(Opcode::Mul, left, 3);
        let sum = b.op(Opcode::Add, &[tripled, right]);
        b.set(variables[node.target], sum);
        let count = add_to(b, steps, 1);
        let is_done = b.icmp_imm(IntCond::Eq, count, STEPS.into());
        let onward = b.new_block();
        b.branch(is_done, (exit, &[]), (onward, &[]));

        b.begin_block(onward);
        b.seal(onward);
        let selector = b.get(variables[node.selector]);
        let selector = b.op_imm(Opcode::URem, selector, 3);
        let [default, one, two] = node.successors.map(|successor| blocks[successor]);
        let cases = [(b.i32(1), one), (b.i32(2), two)];
        b.switch(selector, default, &cases);
        for successor in node.successors {
            let awaits_edges = unfilled.iter().any(|&other| nodes[other].successors.contains(&successor));
            if !awaits_edges && random.below(4) != 0 {
                b.seal(blocks[successor]);
            }
        }
    }
    b.begin_block(exit);
    let results = variables.map(|variable| b.get(variable));
    b.ret(&results);
    b.finish()
}

/// The graphs include irreducible loops, unreachable blocks, and several edges between two blocks.
#[test]
fn random_graphs_compute_what_their_variables_say() {
    let mut random = Random(0x2545_f491_4f6c_dd1d);
    let mut b = FunctionBuilder::default();
    for _ in 0..2000 {
        let count = 1 + random.below(9);
        let node = |_| {
            let [target, left, right, selector] = [(); 4].map(|()| random.below(VARIABLES));
            Node { target, left, right, selector, successors: [(); 3].map(|()| random.below(count)) }
        };
        let nodes: Vec<Node> = (0..count).map(node).collect();
        let body = build(&mut b, &nodes, &mut random);
        for input in [0, 1, 1000] {
            assert_eq!(run(&body, &[input.into()]), expected(&nodes, input), "{body}");
        }
    }
}

#[test]
fn a_loop_with_two_entries_carries_only_the_variables_that_change() {
    let (mut b, x) = start();
    let untouched = variable_with(&mut b, x);
    let counter = variable_with(&mut b, x);
    let [first, second, exit] = [(); 3].map(|()| b.new_block());
    let is_zero = b.icmp_imm(IntCond::Eq, x, 0);
    b.branch(is_zero, (first, &[]), (second, &[]));
    b.begin_block(first);
    add_to(&mut b, counter, 1);
    b.jump(second, &[]);
    b.begin_block(second);
    let count = add_to(&mut b, counter, 2);
    let goes_on = b.icmp_imm(IntCond::Ult, count, 9);
    b.branch(goes_on, (first, &[]), (exit, &[]));
    b.begin_block(exit);
    assert_eq!(phi_count(&finish_with(b, untouched)), 2);
}
