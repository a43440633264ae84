//! Expands operations that state a rounding mode.
//!
//! Every pass takes float arithmetic to be pure and to round to nearest. An operation for which that is
//! not so states its [`Rounding`], and [`expand`] fences it in: its operands and its result go through
//! `pin`, an intrinsic that no pass sees through or moves. The operation can then be neither folded, nor
//! shared, nor moved past a write of MODE. For a fixed mode, MODE is set around it.
//!
//! Division and square roots are sequences that are only right to nearest. They run in that mode, and
//! the sign of the exact residual then says whether the result has to move to its neighbour.

use wavesmith_ir::{
    Flags, FloatCond, Inst, IntCond, Intrinsic, ModeField, Opcode::*, Payload, Rounding, Type, Value,
};
use wavesmith_ir_build::{Builder, Lanes};
use wavesmith_support::float::Round;

/// Builds an operation that states a rounding from ones that state none.
pub fn expand(b: &mut Builder, inst: Inst, rounding: Rounding) -> Value {
    let mut lanes = Lanes::new();
    for lane in 0..inst.ty.lanes() {
        let args = inst.args.map(|arg| if arg.is_some() { b.extract(arg, lane) } else { arg });
        let flags = inst.flags & (Flags::AFN | Flags::LOOSE);
        lanes.push(scalar(
            b,
            Inst { ty: inst.ty.element(), args, flags, payload: Payload::NONE, ..inst },
            rounding,
        ));
    }
    b.build(inst.ty, &lanes)
}

fn scalar(b: &mut Builder, inst: Inst, rounding: Rounding) -> Value {
    match inst.op {
        RoundEven => whole_number(b, inst.args[0], rounding),
        _ if rounding == Rounding::NEAREST => in_mode(b, inst, rounding),
        FDiv | Sqrt => {
            let nearest = in_mode(b, inst, Rounding::NEAREST);
            if !inst.flags.is_empty() {
                // An approximation is all that was asked for.
                return nearest;
            }
            let shortfall = match inst.args {
                [x, y, _] if inst.op == FDiv => quotient_shortfall(b, x, y, nearest),
                [x, ..] => root_shortfall(b, x, nearest),
            };
            let zero = b.float(b.ty(shortfall), 0.0);
            redirect(b, nearest, zero, shortfall, rounding)
        }
        _ if inst.ty == Type::BF16 => in_bfloat(b, inst, rounding),
        _ => in_mode(b, inst, rounding),
    }
}

fn pin(b: &mut Builder, value: Value) -> Value {
    if value.is_none() {
        return value;
    }
    let ty = b.ty(value);
    if ty.is_int() && !matches!(ty, Type::I32 | Type::I64) {
        let wide = b.resize(if ty.bits() < 32 { Type::I32 } else { Type::I64 }, value, false);
        let pinned = pin(b, wide);
        return b.resize(ty, pinned, false);
    }
    b.intrinsic(Intrinsic::PIN, ty, &[value])
}

fn pinned(b: &mut Builder, inst: Inst) -> Value {
    let args = inst.args.map(|arg| pin(b, arg));
    let result = b.emit(Inst { args, ..inst });
    pin(b, result)
}

fn read_mode(b: &mut Builder, field: ModeField) -> Value {
    let field = b.int(Type::I32, field.operand());
    b.intrinsic(Intrinsic::S_GETREG, Type::I32, &[field])
}

fn write_rounding(b: &mut Builder, modes: Value) {
    let field = b.int(Type::I32, ModeField::ROUNDING.operand());
    b.intrinsic(Intrinsic::S_SETREG, Type::VOID, &[field, modes]);
}

/// Lets the hardware round.
fn in_mode(b: &mut Builder, inst: Inst, rounding: Rounding) -> Value {
    let Rounding::Fixed(round) = rounding else { return pinned(b, inst) };
    // The operands have to be complete before the mode changes.
    let args = inst.args.map(|arg| pin(b, arg));
    let old = read_mode(b, ModeField::ROUNDING);
    let for_every_width = b.int(Type::I32, round as u64 | (round as u64) << 2);
    write_rounding(b, for_every_width);
    let result = pinned(b, Inst { args, ..inst });
    write_rounding(b, old);
    result
}

/// Whether the mode for `ty` is upward, downward and toward zero.
fn directions(b: &mut Builder, ty: Type, rounding: Rounding) -> [Value; 3] {
    let mode = match rounding {
        Rounding::Fixed(round) => b.int(Type::I32, round as u64),
        Rounding::Dynamic if matches!(ty, Type::F32 | Type::BF16) => read_mode(b, ModeField::F32_ROUNDING),
        Rounding::Dynamic => read_mode(b, ModeField::F64_ROUNDING),
    };
    [Round::Up, Round::Down, Round::TowardZero].map(|round| b.icmp_imm(IntCond::Eq, mode, round as u64))
}

fn whole_number(b: &mut Builder, x: Value, rounding: Rounding) -> Value {
    let mut result = b.op(RoundEven, &[x]);
    for (applies, op) in directions(b, b.ty(x), rounding).into_iter().zip([Ceil, Floor, FTrunc]) {
        let directed = b.op(op, &[x]);
        result = b.select(applies, directed, result);
    }
    result
}

/// Conversions to `bf16` ignore MODE. Rounding twice in one direction equals rounding once, so the
/// operation is done in `f32` first.
fn in_bfloat(b: &mut Builder, inst: Inst, rounding: Rounding) -> Value {
    let exact = if inst.op == FpTrunc {
        inst.args[0]
    } else {
        let args = inst.args.map(|arg| if arg.is_some() { widened(b, arg) } else { arg });
        in_mode(b, Inst { ty: Type::F32, args, ..inst }, rounding)
    };
    let nearest = b.cast(FpTrunc, Type::BF16, exact);
    let back = b.cast(FpExt, b.ty(exact), nearest);
    let [rounded_size, exact_size] = [back, exact].map(|value| b.op(FAbs, &[value]));
    redirect(b, nearest, rounded_size, exact_size, rounding)
}

/// A 16-bit float as an `f32`, and anything else as it is.
fn widened(b: &mut Builder, value: Value) -> Value {
    if matches!(b.ty(value), Type::F16 | Type::BF16) { b.cast(FpExt, Type::F32, value) } else { value }
}

fn size(b: &mut Builder, value: Value) -> Value {
    let wide = widened(b, value);
    b.op(FAbs, &[wide])
}

/// `c - x * y`, rounded once, so that its sign is exact.
fn residual(b: &mut Builder, x: Value, y: Value, c: Value) -> Value {
    let negated = b.op(FNeg, &[x]);
    b.op(Fma, &[negated, y, c])
}

/// Positive where `quotient` is too small in magnitude, and negative where it is too large. The operands
/// are scaled to about one, so that the residual cannot underflow. Special values give zero or NaN.
fn quotient_shortfall(b: &mut Builder, x: Value, y: Value, quotient: Value) -> Value {
    let [x, y, quotient] = [x, y, quotient].map(|value| size(b, value));
    let [top, bottom] = [x, y].map(|operand| b.op(FrexpMant, &[operand]));
    let exponents = [y, x].map(|operand| b.cast(FrexpExp, Type::I32, operand));
    let scale = b.op(Sub, &exponents);
    let scaled = b.op(Ldexp, &[quotient, scale]);
    residual(b, scaled, bottom, top)
}

fn root_shortfall(b: &mut Builder, x: Value, root: Value) -> Value {
    let [x, root] = [x, root].map(|value| size(b, value));
    let exponent = b.cast(FrexpExp, Type::I32, x);
    let half = b.op_imm(AShr, exponent, 1);
    let root_scale = b.neg(half);
    let scale = b.op_imm(Shl, root_scale, 1);
    let root = b.op(Ldexp, &[root, root_scale]);
    let x = b.op(Ldexp, &[x, scale]);
    residual(b, root, root, x)
}

/// Moves `nearest` to its neighbour if it lies on the wrong side of the exact result. Their magnitudes
/// compare as `rounded` and `exact` do.
fn redirect(b: &mut Builder, nearest: Value, rounded: Value, exact: Value, rounding: Rounding) -> Value {
    let ty = b.ty(nearest);
    let integer = Type::int(ty.bits());
    let bits = b.bitcast(integer, nearest);
    let is_negative = b.icmp_imm(IntCond::Slt, bits, 0);
    let [up, down, toward_zero] = directions(b, ty, rounding);
    let outward = b.select(is_negative, down, up);
    let inward = b.select(is_negative, up, down);
    let inward = b.op(Or, &[inward, toward_zero]);
    let is_small = b.fcmp(FloatCond::LESS, rounded, exact);
    let is_large = b.fcmp(FloatCond::GREATER, rounded, exact);
    // Adding one to the bits of a float gives the next larger magnitude.
    let [grows, shrinks] = [[outward, is_small], [inward, is_large]].map(|conditions| {
        let applies = b.op(And, &conditions);
        b.cast(ZExt, integer, applies)
    });
    let bits = b.op(Add, &[bits, grows]);
    let bits = b.op(Sub, &[bits, shrinks]);
    b.bitcast(ty, bits)
}
