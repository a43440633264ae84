//! Expansions of constants, which the folding builder reduces to their results.

use wavesmith_ir::{Flags, Opcode, Type, Value};
use wavesmith_ir_build::Builder;
use wavesmith_ir_build::expand::fixed_point::{self, FixedPoint};
use wavesmith_ir_build::expand::integer::{self, CheckedOp};
use wavesmith_ir_build::expand::{bits, float, vector};

use crate::folding::start;

fn known(b: &Builder, value: Value) -> u64 {
    b.constant(value).expect("an expansion of constants folds")
}

/// Calls `check` with every pair of bytes, and the two as constants.
fn each_pair(mut check: impl FnMut(&mut Builder, [u8; 2], [Value; 2])) {
    let mut b = start();
    for x in 0..=u8::MAX {
        for y in 0..=u8::MAX {
            let values = [x, y].map(|byte| b.int(Type::I8, byte.into()));
            check(&mut b, [x, y], values);
        }
    }
}

#[test]
fn overflow_is_that_of_rust() {
    each_pair(|b, [x, y], [left, right]| {
        let signed = |(wrapped, overflows): (i8, bool)| (wrapped as u8, overflows);
        for (op, is_signed, (wrapped, overflows)) in [
            (CheckedOp::Add, false, x.overflowing_add(y)),
            (CheckedOp::Sub, false, x.overflowing_sub(y)),
            (CheckedOp::Mul, false, x.overflowing_mul(y)),
            (CheckedOp::Add, true, signed((x as i8).overflowing_add(y as i8))),
            (CheckedOp::Sub, true, signed((x as i8).overflowing_sub(y as i8))),
            (CheckedOp::Mul, true, signed((x as i8).overflowing_mul(y as i8))),
        ] {
            let checked = integer::checked(b, op, is_signed, left, right);
            assert_eq!(known(b, checked.wrapped), wrapped.into(), "{op:?} {x} {y}");
            assert_eq!(known(b, checked.overflows), overflows.into(), "{op:?} {x} {y}");
        }
    });
}

#[test]
fn comparisons_have_three_results_and_shifts_saturate() {
    each_pair(|b, [x, y], [left, right]| {
        let order = integer::three_way(b, Type::I8, true, left, right);
        assert_eq!(known(b, order) as i8, (x as i8).cmp(&(y as i8)) as i8);
        if y < 8 {
            let unsigned = integer::shift_saturating(b, false, left, right);
            let signed = integer::shift_saturating(b, true, left, right);
            assert_eq!(known(b, unsigned), (u64::from(x) << y).min(255));
            assert_eq!(known(b, signed) as i8, (i32::from(x as i8) << y).clamp(-128, 127) as i8);
        }
    });
}

#[test]
fn bits_move_to_and_from_the_places_of_a_mask() {
    each_pair(|b, [x, mask], [value, places]| {
        let picked = || (0..8).filter(|place| mask >> place & 1 != 0).enumerate();
        let extracted: u8 = picked().map(|(index, place)| (x >> place & 1) << index).sum();
        let deposited: u8 = picked().map(|(index, place)| (x >> index & 1) << place).sum();
        let extract = bits::extract(b, value, places);
        let deposit = bits::deposit(b, value, places);
        assert_eq!(known(b, extract), extracted.into());
        assert_eq!(known(b, deposit), deposited.into());
    });
}

#[test]
fn fixed_point_rounds_down_and_saturates() {
    each_pair(|b, bytes, operands| {
        let [x, y] = bytes.map(|byte| f64::from(byte as i8));
        for (divides, exact) in [(false, x * y / 8.0), (true, x * 8.0 / y)] {
            if exact.is_finite() {
                let kind = FixedPoint { divides, signed: true, saturates: true };
                let result = fixed_point::apply(b, kind, operands, 3);
                assert_eq!(known(b, result) as i8, exact.floor() as i8, "{kind:?} {x} {y}");
            }
        }
    });
}

#[test]
fn saturating_conversions_are_those_of_rust() {
    let mut b = start();
    for number in [f32::NEG_INFINITY, -129.0, -128.0, -0.5, 0.0, 127.9, 128.0, 255.5, 256.0, 1e30, f32::NAN] {
        let value = b.int(Type::F32, number.to_bits().into());
        let signed = float::to_int_saturating(&mut b, Type::I8, true, value);
        let unsigned = float::to_int_saturating(&mut b, Type::I8, false, value);
        assert_eq!(known(&b, signed) as i8, number as i8, "{number}");
        assert_eq!(known(&b, unsigned) as u8, number as u8, "{number}");
    }
}

fn vector_of(b: &mut Builder, element: Type, numbers: &[u64]) -> Value {
    let elements: Vec<Value> = numbers.iter().map(|&number| b.int(element, number)).collect();
    b.vector(&elements)
}

#[test]
fn vectors_are_rearranged_and_reduced() {
    let b = &mut start();
    let low = vector::steps(b, Type::I32.with_lanes(4));
    let high = vector_of(b, Type::I32, &[10, 11, 12, 13]);
    let pair = vector_of(b, Type::I32, &[100, 200]);
    let mask = vector_of(b, Type::I1, &[0, 1, 0, 1]);
    let near_limit = b.int(Type::I8, 253);
    let limit = b.int(Type::I8, 255);
    let cases: [(Value, &[u64]); 10] = [
        (vector::reverse(b, low), &[3, 2, 1, 0]),
        (vector::window(b, &[low, high], 3, 3), &[3, 10, 11]),
        (vector::replace_window(b, low, pair, 2), &[0, 1, 100, 200]),
        (vector::interleave(b, &[low, high]), &[0, 10, 1, 11, 2, 12, 3, 13]),
        (vector::deinterleave(b, high, 2)[1], &[11, 13]),
        (vector::compress(b, high, mask, low), &[11, 13, 2, 3]),
        (vector::partial_reduce(b, Opcode::Add, pair, low), &[102, 204]),
        (vector::reduce(b, Opcode::Add, Flags::empty(), None, high), &[46]),
        (vector::first_set_lane(b, Type::I32, mask), &[1]),
        (vector::active_lanes(b, 4, near_limit, limit), &[1, 1, 0, 0]),
    ];
    for (result, expected) in cases {
        let found: Vec<u64> = b.lanes(result).iter().map(|&lane| known(b, lane)).collect();
        assert_eq!(found, expected);
    }
}
