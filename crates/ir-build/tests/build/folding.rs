//! The builder of passes: constant folding, value numbering, facts and control flow.

use wavesmith_ir::{FloatCond, IntCond, Opcode, Space, Type, Value};
use wavesmith_ir_build::Builder;
use wavesmith_support::Loc;

/// A builder with its entry block open.
pub fn start() -> Builder {
    let mut b: Builder = Builder::default();
    b.reset(0, 0);
    b.enter_function();
    b
}

#[test]
fn equal_instructions_are_made_once_at_the_first_location() {
    let mut b = start();
    let x = b.param(Type::I32);
    let y = b.param(Type::I32);
    b.loc = Loc(3);
    let first = b.op(Opcode::Add, &[x, y]);
    b.loc = Loc(4);
    assert_eq!(b.op(Opcode::Add, &[y, x]), first);
    assert_eq!(b.body[first].loc, Loc(3));
}

#[test]
fn casts_of_constants_fold() {
    let mut b = start();
    let mut folded = |op, from, bits, to| {
        let operand = b.int(from, bits);
        let result = b.cast(op, to, operand);
        b.constant(result)
    };
    let single = |number: f32| u64::from(number.to_bits());
    assert_eq!(folded(Opcode::SExt, Type::I8, 0x80, Type::I32), Some(0xffff_ff80));
    assert_eq!(folded(Opcode::Trunc, Type::I32, 0x1234, Type::I8), Some(0x34));
    assert_eq!(folded(Opcode::SiToFp, Type::I8, 0xfd, Type::F32), Some(single(-3.0)));
    assert_eq!(folded(Opcode::UiToFp, Type::I8, 0xfd, Type::F32), Some(single(253.0)));
    assert_eq!(folded(Opcode::FpToSi, Type::F32, single(-2.75), Type::I16), Some(0xfffe));
    assert_eq!(folded(Opcode::FpTrunc, Type::F32, single(1.5), Type::F16), Some(0x3e00));
    assert_eq!(folded(Opcode::FpExt, Type::F32, single(f32::NAN), Type::F64), None);
    let flat = Type::ptr(Space::FLAT);
    let local = Type::ptr(Space::LOCAL);
    assert_eq!(folded(Opcode::AddrSpaceCast, flat, 0, local), Some(0xffff_ffff));
    assert_eq!(folded(Opcode::AddrSpaceCast, local, 0, flat), None);
}

#[test]
fn denormals_fold_only_where_the_function_keeps_them() {
    for flushes in [false, true] {
        let mut b = start();
        b.state.modes.flush_f32 = flushes;
        let least = b.int(Type::F32, 1);
        let sum = b.op(Opcode::FAdd, &[least, least]);
        let is_positive = b.fcmp_imm(FloatCond::GREATER, least, 0.0);
        assert_eq!(b.constant(sum), (!flushes).then_some(2));
        assert_eq!(b.constant(is_positive), (!flushes).then_some(1));
    }
}

#[test]
fn a_range_decides_a_comparison() {
    let mut b = start();
    let x = b.param(Type::I32);
    let low = b.op_imm(Opcode::And, x, 15);
    let always = b.icmp_imm(IntCond::Ult, low, 16);
    let sometimes = b.icmp_imm(IntCond::Ult, low, 15);
    assert_eq!(b.constant(always), Some(1));
    assert_eq!(b.constant(sometimes), None);
}

/// Builds `condition ? x + 1 : x` as a branch, and gives the result.
fn triangle(b: &mut Builder, condition: Value, x: Value) -> Value {
    let arm = b.new_label();
    let join = b.new_label();
    let mut values = Vec::new();
    b.branch(condition, (arm, &[]), (join, &[x]));
    if b.enter(arm, &mut values) {
        let sum = b.op_imm(Opcode::Add, x, 1);
        b.jump(join, &[sum]);
    }
    assert!(b.enter(join, &mut values));
    values[0]
}

#[test]
fn constant_and_cheap_conditionals_leave_no_branch() {
    let mut b = start();
    let x = b.param(Type::I32);
    let unknown = b.param(Type::I1);
    let never = b.bool(false);
    assert_eq!(triangle(&mut b, never, x), x);
    let chosen = triangle(&mut b, unknown, x);
    assert_eq!(b.body[chosen].op, Opcode::Select);
    assert_eq!(b.body.blocks.len(), 1);
}
