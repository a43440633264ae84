//! Operations on integers of more than 64 bits.

use wavesmith_ir::{Inst, IntCond, Opcode::*, Type, Value};
use wavesmith_ir_build::{Builder, Lanes};
use wavesmith_support::{Result, bail_unsupported};

use super::limbs::{self, add, compare, constant, negate_if, select, shift, shift_imm, sign};
use crate::lower::extremum_cond;

/// Converts between containers, either of which may be one limb or less.
pub fn resize(b: &mut Builder, ty: Type, x: Value, signed: bool) -> Value {
    let mut parts = b.lanes(x);
    if !ty.is_vector() {
        return b.resize(ty, parts[0], signed);
    }
    parts[0] = b.resize(Type::I64, parts[0], signed);
    let parts = limbs::resize(b, &parts, ty.lanes() as usize, signed);
    b.build(ty, &parts)
}

/// `inst` stands for an operation on `bits` bits, with operands extended as it reads them. The result
/// may have junk above those bits.
pub fn operation(b: &mut Builder, inst: &Inst, bits: u32) -> Result<Value> {
    let [x, y, z] = inst.args.map(|arg| if arg.is_some() { b.lanes(arg) } else { Lanes::new() });
    let op = inst.op;
    let count = x.len();
    let spare = (64 * count as u32).saturating_sub(bits);
    let result = match op {
        ICmp => return Ok(compare(b, inst.int_cond(), &x, &y)),
        SiToFp | UiToFp => return Ok(to_float(b, inst.ty, &x, op == SiToFp)),
        FpToSi | FpToUi => from_float(b, inst.ty.lanes() as usize, inst.args[0]),
        And | Or | Xor => limbs::each(b, op, &x, &y),
        Add | Sub => add(b, op, &x, &y),
        Mul => limbs::multiply(b, &x, &y),
        MulHiU | MulHiS => {
            let [x, y] = [x, y].map(|operand| limbs::resize(b, &operand, 2 * count, op == MulHiS));
            let product = limbs::multiply(b, &x, &y);
            shift_imm(b, LShr, &product, bits)
        }
        Shl | LShr | AShr => shift(b, op, &x, y[0]),
        UDiv => limbs::divide(b, &x, &y).quotient,
        URem => limbs::divide(b, &x, &y).remainder,
        SDiv | SRem => {
            let signs = [sign(b, &x), sign(b, &y)];
            let x = negate_if(b, signs[0], &x);
            let y = negate_if(b, signs[1], &y);
            let division = limbs::divide(b, &x, &y);
            if op == SRem {
                negate_if(b, signs[0], &division.remainder)
            } else {
                let sign = b.op(Xor, &signs);
                negate_if(b, sign, &division.quotient)
            }
        }
        Abs => {
            let sign = sign(b, &x);
            negate_if(b, sign, &x)
        }
        SMin | SMax | UMin | UMax => extremum(b, extremum_cond(op), &x, &y),
        UAddSat | USubSat | SAddSat | SSubSat => {
            let signed = matches!(op, SAddSat | SSubSat);
            let [x, y] = [x, y].map(|operand| limbs::resize(b, &operand, count + 1, signed));
            let exact = add(b, if matches!(op, UAddSat | SAddSat) { Add } else { Sub }, &x, &y);
            let ones = Lanes::from_elem(b.int(Type::I64, u64::MAX), count + 1);
            let zero = constant(b, count + 1, 0);
            let most = shift_imm(b, LShr, &ones, 64 + spare + u32::from(signed));
            let least = if signed { limbs::each(b, Xor, &most, &ones) } else { zero };
            let raised = extremum(b, IntCond::Sgt, &exact, &least);
            extremum(b, IntCond::Slt, &raised, &most)
        }
        Ctpop | Ctlz | Cttz => {
            let found = limbs::count_bits(b, op, &x);
            let found = if op == Ctlz {
                b.op_imm(Sub, found, spare.into())
            } else {
                b.op_imm(UMin, found, bits.into())
            };
            limbs::resize(b, &[found], count, false)
        }
        BitReverse | ByteSwap => {
            let reversed: Lanes = x.iter().rev().map(|&limb| b.op(op, &[limb])).collect();
            shift_imm(b, LShr, &reversed, spare)
        }
        FShl | FShr => {
            let width = constant(b, count, bits.into());
            let amount = if bits.is_power_of_two() {
                b.op_imm(URem, z[0], bits.into())
            } else {
                limbs::divide(b, &z, &width).remainder[0]
            };
            let amount = if op == FShl { b.op(Sub, &[width[0], amount]) } else { amount };
            let [high, low] = [x, y].map(|operand| limbs::resize(b, &operand, 2 * count, false));
            let high = shift_imm(b, Shl, &high, bits);
            let joined = limbs::each(b, Or, &high, &low);
            shift(b, LShr, &joined, amount)
        }
        _ => bail_unsupported!(inst.loc, "this operation is not supported on integers of more than 64 bits"),
    };
    Ok(b.build(inst.ty, &result[..inst.ty.lanes() as usize]))
}

fn extremum(b: &mut Builder, cond: IntCond, x: &[Value], y: &[Value]) -> Lanes {
    let wins = compare(b, cond, x, y);
    select(b, wins, x, y)
}

/// Converts the 64 leading bits, with a sticky bit for the rest, and scales the result.
fn to_float(b: &mut Builder, ty: Type, x: &[Value], signed: bool) -> Value {
    let sign = if signed { sign(b, x) } else { b.int(Type::I64, 0) };
    let size = negate_if(b, sign, x);
    let zeros = limbs::count_bits(b, Ctlz, &size);
    let dropped_at_most = 64 * (x.len() as u64 - 1);
    let zeros = b.op_imm(UMin, zeros, dropped_at_most);
    let raised = shift(b, Shl, &size, zeros);
    let top = raised[..x.len() - 1].iter().fold(raised[x.len() - 1], |top, &limb| {
        let sticky = b.op_imm(UMin, limb, 1);
        b.op(Or, &[top, sticky])
    });
    let float = b.cast(UiToFp, ty, top);
    let most = b.int(Type::I64, dropped_at_most);
    let exponent = b.op(Sub, &[most, zeros]);
    let exponent = b.cast(Trunc, Type::I32, exponent);
    let size = b.op(Ldexp, &[float, exponent]);
    let is_negative = b.icmp_imm(IntCond::Ne, sign, 0);
    let negated = b.op(FNeg, &[size]);
    b.select(is_negative, negated, size)
}

/// Converts the 64 leading bits, which hold all of any float's digits, and shifts them into place.
fn from_float(b: &mut Builder, count: usize, x: Value) -> Lanes {
    let x = if b.ty(x) == Type::F64 { x } else { b.cast(FpExt, Type::F64, x) };
    let size = b.op(FAbs, &[x]);
    let exponent = b.cast(FrexpExp, Type::I32, x);
    let excess = b.op_imm(Sub, exponent, 64);
    let excess = b.op_imm(SMax, excess, 0);
    let down = b.neg(excess);
    let leading = b.op(Ldexp, &[size, down]);
    let leading = b.cast(FpToUi, Type::I64, leading);
    let excess = b.cast(ZExt, Type::I64, excess);
    let leading = limbs::resize(b, &[leading], count, false);
    let whole = shift(b, Shl, &leading, excess);
    let bits = b.bitcast(Type::I64, x);
    let sign = sign(b, &[bits]);
    negate_if(b, sign, &whole)
}
