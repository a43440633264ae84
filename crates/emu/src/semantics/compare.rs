//! Comparisons and float classification.

use wavesmith_isa::Op;
use wavesmith_isa::op::*;

use super::kernel::{Denormals, F16, Float, Kernel, Value, binary};
use crate::opcode::compare::{Compared, Condition, EQUAL, GREATER, LESS, UNORDERED, comparison};

/// A condition, in the form that a loop over lanes tests fastest.
#[derive(Clone, Copy)]
pub(super) struct Predicate {
    less: bool,
    equal: bool,
    greater: bool,
    unordered: bool,
}

impl Predicate {
    pub fn new(condition: Condition) -> Self {
        let [less, equal, greater, unordered] =
            [LESS, EQUAL, GREATER, UNORDERED].map(|outcome| condition.includes(outcome));
        Self { less, equal, greater, unordered }
    }

    #[inline(always)]
    pub fn holds<T: PartialOrd>(self, a: T, b: T) -> bool {
        let less = a < b;
        let equal = a == b;
        let greater = a > b;
        less & self.less
            | equal & self.equal
            | greater & self.greater
            | !(less | equal | greater) & self.unordered
    }
}

fn ordered<T: Value + PartialOrd>(predicate: Predicate) -> Kernel {
    binary(move |a: T, b: T| predicate.holds(a, b))
}

/// The bit of `v_cmp_class`'s mask that describes `value`.
fn class<T: Float>(value: T) -> u32 {
    let format = T::FORMAT;
    let bits = value.raw();
    if value.wide().is_nan() {
        return (bits >> (format.fraction_bits() - 1) & 1) as u32;
    }
    let from_zero = match value.wide().abs() {
        0.0 => 0,
        _ if format.flush(bits) != bits => 1,
        f64::INFINITY => 3,
        _ => 2,
    };
    if bits & format.sign_bit() != 0 { 5 - from_zero } else { 6 + from_zero }
}

pub(super) fn kernel(op: Op) -> Option<Kernel> {
    let class_test = match op {
        V_CMP_CLASS_F16 | V_CMPX_CLASS_F16 => binary(|a: F16, mask: u16| mask >> class(a) & 1 != 0),
        V_CMP_CLASS_F32 | V_CMPX_CLASS_F32 => binary(|a: f32, mask: u32| mask >> class(a) & 1 != 0),
        V_CMP_CLASS_F64 | V_CMPX_CLASS_F64 => binary(|a: f64, mask: u32| mask >> class(a) & 1 != 0),
        _ => return comparison(op).map(|(condition, ty)| compare(Predicate::new(condition), ty)),
    };
    Some(class_test.denormals(Denormals::Kept))
}

fn compare(predicate: Predicate, ty: Compared) -> Kernel {
    match ty {
        Compared::I16 => ordered::<i16>(predicate),
        Compared::U16 => ordered::<u16>(predicate),
        Compared::I32 => ordered::<i32>(predicate),
        Compared::U32 => ordered::<u32>(predicate),
        Compared::I64 => ordered::<i64>(predicate),
        Compared::U64 => ordered::<u64>(predicate),
        Compared::F16 => binary(move |a: F16, b: F16| predicate.holds(a.wide(), b.wide())),
        Compared::F32 => ordered::<f32>(predicate),
        Compared::F64 => ordered::<f64>(predicate),
    }
}
