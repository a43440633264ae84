//! Comparisons and float classification.

use super::kernel::{Denormals, F16, Float, Kernel, Value, binary};

/// The outcomes of a comparison for which a condition holds.
#[derive(Clone, Copy)]
pub(super) struct Predicate {
    less: bool,
    equal: bool,
    greater: bool,
    unordered: bool,
}

impl Predicate {
    pub fn from_name(name: &str) -> Option<Self> {
        // A condition's place here is also its truth table.
        const NAMES: [&str; 16] = [
            "f", "lt", "eq", "le", "gt", "lg", "ge", "o", "u", "nge", "nlg", "ngt", "nle", "neq", "nlt", "t",
        ];
        let name = match name {
            "ne" => "lg",
            "tru" => "t",
            _ => name,
        };
        let table = NAMES.iter().position(|&other| other == name)?;
        let [less, equal, greater, unordered] = [1, 2, 4, 8].map(|bit| table & bit != 0);
        Some(Self { less, equal, greater, unordered })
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

pub(super) fn kernel(name: &str) -> Option<Kernel> {
    let (condition, ty) = name.strip_prefix("cmp_").or(name.strip_prefix("cmpx_"))?.split_once('_')?;
    if condition == "class" {
        let kernel = match ty {
            "f16" => binary(|a: F16, mask: u16| mask >> class(a) & 1 != 0),
            "f32" => binary(|a: f32, mask: u32| mask >> class(a) & 1 != 0),
            "f64" => binary(|a: f64, mask: u32| mask >> class(a) & 1 != 0),
            _ => return None,
        };
        return Some(kernel.denormals(Denormals::Kept));
    }
    let predicate = Predicate::from_name(condition)?;
    Some(match ty {
        "i16" => ordered::<i16>(predicate),
        "u16" => ordered::<u16>(predicate),
        "i32" => ordered::<i32>(predicate),
        "u32" => ordered::<u32>(predicate),
        "i64" => ordered::<i64>(predicate),
        "u64" => ordered::<u64>(predicate),
        "f16" => binary(move |a: F16, b: F16| predicate.holds(a.wide(), b.wide())),
        "f32" => ordered::<f32>(predicate),
        "f64" => ordered::<f64>(predicate),
        _ => return None,
    })
}
