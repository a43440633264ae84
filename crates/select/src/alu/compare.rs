//! Comparisons. A scalar one sets `scc`, and a vector one writes a lane mask whose inactive lanes are 0.

use wavesmith_ir::{self as ir, FloatCond, IntCond, Opcode, Type, Value};
use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Op};
use wavesmith_mir::{Inst, Opd};
use wavesmith_support::Result;

use crate::alu::{modifiers, narrow};
use crate::context::{Context, Piece, Src};
use crate::emit::{read, salu, valu};

/// The two float conditions that need no instruction.
const NEVER: FloatCond = FloatCond(0);
const ALWAYS: FloatCond = NEVER.negated();
/// A bit for each of the ten classes of float.
const ALL_CLASSES: u64 = (1 << 10) - 1;

/// For each [`FloatCond`] between [`NEVER`] and [`ALWAYS`], the vector instructions for `f16`, `f32` and `f64`, and
/// the scalar one for `f32`.
const FLOAT_TESTS: [([Op; 3], Op); 14] = [
    ([V_CMP_EQ_F16, V_CMP_EQ_F32, V_CMP_EQ_F64], S_CMP_EQ_F32),
    ([V_CMP_GT_F16, V_CMP_GT_F32, V_CMP_GT_F64], S_CMP_GT_F32),
    ([V_CMP_GE_F16, V_CMP_GE_F32, V_CMP_GE_F64], S_CMP_GE_F32),
    ([V_CMP_LT_F16, V_CMP_LT_F32, V_CMP_LT_F64], S_CMP_LT_F32),
    ([V_CMP_LE_F16, V_CMP_LE_F32, V_CMP_LE_F64], S_CMP_LE_F32),
    ([V_CMP_LG_F16, V_CMP_LG_F32, V_CMP_LG_F64], S_CMP_LG_F32),
    ([V_CMP_O_F16, V_CMP_O_F32, V_CMP_O_F64], S_CMP_O_F32),
    ([V_CMP_U_F16, V_CMP_U_F32, V_CMP_U_F64], S_CMP_U_F32),
    ([V_CMP_NLG_F16, V_CMP_NLG_F32, V_CMP_NLG_F64], S_CMP_NLG_F32),
    ([V_CMP_NLE_F16, V_CMP_NLE_F32, V_CMP_NLE_F64], S_CMP_NLE_F32),
    ([V_CMP_NLT_F16, V_CMP_NLT_F32, V_CMP_NLT_F64], S_CMP_NLT_F32),
    ([V_CMP_NGE_F16, V_CMP_NGE_F32, V_CMP_NGE_F64], S_CMP_NGE_F32),
    ([V_CMP_NGT_F16, V_CMP_NGT_F32, V_CMP_NGT_F64], S_CMP_NGT_F32),
    ([V_CMP_NEQ_F16, V_CMP_NEQ_F32, V_CMP_NEQ_F64], S_CMP_NEQ_F32),
];

fn float_tests(cond: FloatCond) -> ([Op; 3], Op) {
    FLOAT_TESTS[usize::from(cond.0) - 1]
}

/// The vector instructions for 16, 32 and 64 bits.
fn vector_integer_tests(cond: IntCond) -> [Op; 3] {
    match cond {
        IntCond::Eq => [V_CMP_EQ_U16, V_CMP_EQ_U32, V_CMP_EQ_U64],
        IntCond::Ne => [V_CMP_NE_U16, V_CMP_NE_U32, V_CMP_NE_U64],
        IntCond::Ugt => [V_CMP_GT_U16, V_CMP_GT_U32, V_CMP_GT_U64],
        IntCond::Uge => [V_CMP_GE_U16, V_CMP_GE_U32, V_CMP_GE_U64],
        IntCond::Ult => [V_CMP_LT_U16, V_CMP_LT_U32, V_CMP_LT_U64],
        IntCond::Ule => [V_CMP_LE_U16, V_CMP_LE_U32, V_CMP_LE_U64],
        IntCond::Sgt => [V_CMP_GT_I16, V_CMP_GT_I32, V_CMP_GT_I64],
        IntCond::Sge => [V_CMP_GE_I16, V_CMP_GE_I32, V_CMP_GE_I64],
        IntCond::Slt => [V_CMP_LT_I16, V_CMP_LT_I32, V_CMP_LT_I64],
        IntCond::Sle => [V_CMP_LE_I16, V_CMP_LE_I32, V_CMP_LE_I64],
    }
}

fn scalar_integer_test(cond: IntCond, width: u32) -> Option<Op> {
    Some(match cond {
        IntCond::Eq if width == 64 => S_CMP_EQ_U64,
        IntCond::Ne if width == 64 => S_CMP_LG_U64,
        _ if width == 64 => return None,
        IntCond::Eq => S_CMP_EQ_U32,
        IntCond::Ne => S_CMP_LG_U32,
        IntCond::Ugt => S_CMP_GT_U32,
        IntCond::Uge => S_CMP_GE_U32,
        IntCond::Ult => S_CMP_LT_U32,
        IntCond::Ule => S_CMP_LE_U32,
        IntCond::Sgt => S_CMP_GT_I32,
        IntCond::Sge => S_CMP_GE_I32,
        IntCond::Slt => S_CMP_LT_I32,
        IntCond::Sle => S_CMP_LE_I32,
    })
}

/// Whether the result of a float comparison depends on its operands.
pub fn needs_instruction(cond: FloatCond) -> bool {
    cond != NEVER && cond != ALWAYS
}

/// `ICmp`, `FCmp` or `IsFpClass`.
pub fn select(cx: &mut Context<'_>, value: Value, inst: &ir::Inst) -> Result<()> {
    let ty = cx.ty(inst.args[0]);
    if ty.is_vector() || ty == Type::BF16 || !matches!(ty.bits(), 16 | 32 | 64) {
        return cx.unsupported(format_args!("a comparison of {ty}"));
    }
    if inst.op == Opcode::FCmp && !needs_instruction(inst.float_cond()) {
        let bits = if inst.float_cond() == NEVER { Piece::ZERO } else { Piece::ONES };
        cx.values.set(value, &[bits; 2][..cx.mask_len() as usize]);
    } else if let Some(test) = make_on_scalar_unit(cx, inst) {
        let flag = salu::make_flag_from_scc(cx);
        cx.mir.push_glued(&[test, flag]);
        cx.values.bind_boolean(value, flag.dst[0], true);
    } else {
        let mask = on_vector_unit(cx, inst, false);
        cx.values.bind(value, mask);
    }
    Ok(())
}

/// The scalar comparison for `inst`, if the scalar unit can do it. It is not yet emitted.
pub fn make_on_scalar_unit(cx: &mut Context<'_>, inst: &ir::Inst) -> Option<Inst> {
    let [a, b, _] = inst.args;
    if inst.op == Opcode::IsFpClass || !read::is_scalar(cx, a) || !read::is_scalar(cx, b) {
        return None;
    }
    if inst.op == Opcode::FCmp {
        return make_scalar_floats(cx, inst.float_cond(), [a, b]);
    }
    if let Some(test) = make_bit_test(cx, inst) {
        return Some(test);
    }
    let cond = inst.int_cond();
    let width = cx.ty(a).bits();
    let sources =
        if width == 64 { [a, b].map(|operand| read::src(cx, operand)) } else { extended(cx, cond, [a, b]) };
    make_scalar_integers(cx, cond, width, sources)
}

fn make_scalar_floats(cx: &mut Context<'_>, cond: FloatCond, operands: [Value; 2]) -> Option<Inst> {
    (cx.has(Feature::SaluFloat) && cx.ty(operands[0]) == Type::F32 && needs_instruction(cond)).then(|| {
        let sources = operands.map(|operand| read::src(cx, operand));
        salu::make(cx, float_tests(cond).1, Opd::NONE, &sources)
    })
}

/// A scalar test of whether `x & 1 << n` is zero.
fn make_bit_test(cx: &mut Context<'_>, comparison: &ir::Inst) -> Option<Inst> {
    let [masked, zero, _] = comparison.args;
    let op = match comparison.int_cond() {
        IntCond::Eq => S_BITCMP0_B32,
        IntCond::Ne => S_BITCMP1_B32,
        _ => return None,
    };
    let (operand, mask) = cx.matches_with_constant(masked, Opcode::And)?;
    let is_bit_test = cx.body.constant(zero) == Some(0) && mask.is_power_of_two();
    (is_bit_test && cx.is_single_use(masked) && read::is_scalar(cx, operand)).then(|| {
        let bit = mask.trailing_zeros();
        let sources = [read::piece(cx, operand, bit / 32).into(), (bit % 32).into()];
        salu::make(cx, op, Opd::NONE, &sources)
    })
}

/// The operands extended to 32 bits, in the way that keeps the result of `cond`.
pub fn extended(cx: &mut Context<'_>, cond: IntCond, operands: [Value; 2]) -> [Src; 2] {
    operands.map(|operand| narrow::extended(cx, operand, cond.is_signed()).into())
}

/// A scalar comparison of integers, if the scalar unit can do it. It is not yet emitted.
pub fn make_scalar_integers(
    cx: &mut Context<'_>,
    cond: IntCond,
    width: u32,
    sources: [Src; 2],
) -> Option<Inst> {
    let op = scalar_integer_test(cond, width)?;
    (cx.supports(op) && cx.are_scalar_srcs(&sources)).then(|| salu::make(cx, op, Opd::NONE, &sources))
}

/// Emits the vector comparison of `inst`, or of its negation.
pub fn on_vector_unit(cx: &mut Context<'_>, inst: &ir::Inst, negated: bool) -> Opd {
    let [a, b, _] = inst.args;
    match inst.op {
        Opcode::ICmp => {
            let cond = if negated { inst.int_cond().negated() } else { inst.int_cond() };
            integer_values(cx, cond, [a, b])
        }
        Opcode::FCmp => {
            let cond = if negated { inst.float_cond().negated() } else { inst.float_cond() };
            float_values(cx, cond, [a, b])
        }
        _ => {
            let classes = if negated { !inst.classes() & ALL_CLASSES } else { inst.classes() };
            class(cx, a, Src::constant(classes))
        }
    }
}

/// Emits a vector comparison of two integers of 16, 32 or 64 bits.
pub fn integer_values(cx: &mut Context<'_>, cond: IntCond, operands: [Value; 2]) -> Opd {
    let width = cx.ty(operands[0]).bits();
    if width == 16 && !cx.supports(V_CMP_EQ_U16) {
        let sources = extended(cx, cond, operands);
        return integers(cx, cond, 32, sources);
    }
    let sources = operands.map(|operand| narrow::src(cx, operand));
    integers(cx, cond, width, sources)
}

/// Emits a vector comparison of two sources of `width` bits.
pub fn integers(cx: &mut Context<'_>, mut cond: IntCond, width: u32, mut sources: [Src; 2]) -> Opd {
    // In the short encoding, only the first source may be scalar.
    if !cx.is_vector_src(sources[1]) {
        sources.swap(0, 1);
        cond = cond.swapped();
    }
    valu::emit(cx, modifiers::by_width(Type::int(width), vector_integer_tests(cond)), &sources)
}

/// Emits a vector comparison of two floats, by a condition that [needs one](needs_instruction).
pub fn float_values(cx: &mut Context<'_>, mut cond: FloatCond, operands: [Value; 2]) -> Opd {
    let mut sources = operands.map(|operand| modifiers::src(cx, operand));
    if !cx.is_vector_src(sources[1]) {
        sources.swap(0, 1);
        cond = cond.swapped();
    }
    let op = modifiers::by_width(cx.ty(operands[0]), float_tests(cond).0);
    valu::emit(cx, op, &sources)
}

/// Emits a test of whether a float is in any of `classes`.
pub fn class(cx: &mut Context<'_>, operand: Value, classes: Src) -> Opd {
    let op = modifiers::by_width(cx.ty(operand), [V_CMP_CLASS_F16, V_CMP_CLASS_F32, V_CMP_CLASS_F64]);
    let sources = [modifiers::src(cx, operand), classes];
    valu::emit(cx, op, &sources)
}
