//! Mixed-precision multiply-adds. `op_sel_hi` marks the sources that have 16 bits, and `op_sel` picks their halves.

use wavesmith_support::float::{Format, Round, bf16_to_f32, f16_to_f32};

use super::binder::Binder;
use super::float::product;
use super::kernel::{Alu, Bf16, F16, Float, Kernel};
use super::operand::Type;
use super::part::{Field, Part, Rest};
use crate::bits::bit;
use crate::opcode::alu::{FloatType, Mix, mix};
use crate::opcode::memory::Portion;

pub(super) fn part(binder: &Binder) -> Option<Part> {
    let Mix { fused, result, narrow: narrow_type } = mix(binder.op())?;
    let is_bfloat = narrow_type == FloatType::Bf16;
    let half = if is_bfloat { Type::Bf16 } else { Type::F16 };
    let types = [0, 1, 2].map(|index| if bit(binder.inst.alu.op_sel_hi, index) { half } else { Type::F32 });
    let compute = move |alu: &Alu, lane: usize| {
        let [a, b, c] = [0, 1, 2].map(|source| {
            let bits = alu.get::<u32>(source, lane);
            match types[source] {
                Type::F16 => f16_to_f32(bits as u16),
                Type::Bf16 => bf16_to_f32(bits as u16),
                _ => f32::from_bits(bits),
            }
        });
        if fused { a.mul_add(b, c) } else { multiply_then_add(a, b, c, alu.mode.round(true)) }
    };
    let kernel = if result == Portion::Whole {
        Kernel::new(&types, compute)
    } else if is_bfloat {
        Kernel::new(&types, move |alu, lane| Bf16::narrow(compute(alu, lane).into()))
    } else {
        Kernel::new(&types, move |alu, lane| narrow(compute(alu, lane), alu.mode.round(false)))
    };
    let kernel =
        if fused && kernel.result != Type::Bf16 { kernel.exact(|operands| operands) } else { kernel };
    let mut part = Part::new(binder, kernel)?;
    if result != Portion::Whole {
        part.field = Field::of(result);
        part.rest = Rest::Kept;
    }
    Some(part)
}

/// Rounds the product to an f32, and then the sum.
fn multiply_then_add(a: f32, b: f32, c: f32, round: Round) -> f32 {
    if round == Round::NearestEven {
        return a * b + c;
    }
    let fma = |[a, b, c]: [f64; 3]| f32::from_bits(Format::F32.fma(a, b, c, round) as u32);
    let product = fma(product(a.into(), b.into()));
    fma([product.into(), 1.0, c.into()])
}

fn narrow(value: f32, round: Round) -> F16 {
    match round {
        Round::NearestEven => F16::narrow(value.into()),
        _ => F16(Format::F16.encode(value.into(), round) as u16),
    }
}
