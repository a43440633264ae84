//! Folds an operation on constants as it is emitted, which is how constant expressions get values.

use wavesmith_ir::{FloatCond, Inst, Opcode, Type, low_mask, sign_extend};
use wavesmith_ir_build::evaluate;
use wavesmith_support::float::Round::NearestEven;

/// The bits of one lane of `inst`, given those of its operands, the first of which has type `from`.
pub fn fold(inst: &Inst, from: Type, operands: [u64; 3]) -> Option<u64> {
    use Opcode::*;
    let (ty, from, [a, b, _]) = (inst.ty.element(), from.element(), operands);
    let (format, nearest) = (ty.float_format(), NearestEven);
    let decoded = |bits| from.float_format().decode(bits);
    let bits = match inst.op {
        UDiv | SDiv | URem | SRem if b == 0 => return None,
        Trunc | ZExt | Bitcast => a,
        SExt => sign_extend(a, from.bits()) as u64,
        FpTrunc | FpExt => format.encode(decoded(a), nearest),
        FpToSi => decoded(a).clamp(-2f64.powi(ty.bits() as i32 - 1), 2f64.powi(ty.bits() as i32 - 1) - 1.0)
            as i64 as u64,
        FpToUi => (decoded(a) as u64).min(low_mask(ty.bits())),
        SiToFp => format.from_integer(
            sign_extend(a, from.bits()) < 0,
            sign_extend(a, from.bits()).unsigned_abs(),
            nearest,
        ),
        UiToFp => format.from_integer(false, a, nearest),
        AddrSpaceCast if a == from.space().null() => ty.space().null(),
        PtrAdd => a.wrapping_add(b),
        FNeg => a ^ format.sign_bit(),
        FAbs => a & !format.sign_bit(),
        FDiv if (decoded(a) / decoded(b)).is_nan() => format.encode(f64::NAN, nearest),
        Select => operands[if a != 0 { 1 } else { 2 }],
        ICmp => evaluate::holds(inst.int_cond(), from.bits(), a, b).into(),
        FCmp => {
            let outcome = decoded(a).partial_cmp(&decoded(b));
            let outcome = outcome.map_or(FloatCond::UNORDERED, |order| {
                [FloatCond::LESS, FloatCond::EQUAL, FloatCond::GREATER][(order as i8 + 1) as usize]
            });
            (inst.float_cond().0 & outcome != 0).into()
        }
        op if ty.is_float() => evaluate::float(op, format, operands)?,
        op if ty.is_int() => evaluate::integer(op, ty.bits(), operands)?,
        _ => return None,
    };
    Some(bits & low_mask(ty.bits()))
}
