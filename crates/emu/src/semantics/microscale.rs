//! Instructions whose operands are wider than 64 bits a lane: gfx950's conversions of 4-, 6- and
//! 8-bit floats with a shared exponent, and the quad sum of differences.

use wavesmith_isa::op;
use wavesmith_support::float::Round;

use super::action::{Action, effect};
use super::binder::Binder;
use super::convert::narrowed;
use super::integer::{Integer, byte_distance, next_random};
use super::operand::{Source, Type};
use crate::bits::low_bits;
use crate::lanes::lanes_of;
use crate::opcode::alu::{FloatType, SecondSource, scaled_conversion};
use crate::wave::Wave;

/// Element `index` of a lane's operand, whose elements of `bits` bits may cross registers.
#[inline(always)]
pub(super) fn element(wave: &Wave, source: Source, lane: usize, index: usize, bits: usize) -> u64 {
    let word = index * bits / 32;
    let shift = index * bits % 32;
    let high = if shift + bits > 32 { source.word(wave, word + 1, lane) } else { 0 };
    (u64::from(source.word(wave, word, lane)) | u64::from(high) << 32) >> shift & low_bits(bits as u32)
}

#[inline(always)]
pub(super) fn set_element(
    wave: &mut Wave,
    register: usize,
    lane: usize,
    index: usize,
    bits: usize,
    value: u64,
) {
    let word = register + index * bits / 32;
    let shift = index * bits % 32;
    let field = low_bits(bits as u32) << shift;
    let value = value << shift;
    for part in 0..(shift + bits).div_ceil(32) {
        let field = (field >> (32 * part)) as u32;
        let value = (value >> (32 * part)) as u32;
        let target = &mut wave.vector_mut(word + part)[lane];
        *target = *target & !field | value & field;
    }
}

/// The power of two that an 8-bit exponent stands for.
pub(super) fn shared_scale(exponent: u8) -> f64 {
    if exponent == u8::MAX { f64::NAN } else { libm::ldexp(1.0, i32::from(exponent) - 127) }
}

pub(super) fn bind(binder: &Binder) -> Option<Action> {
    if binder.op() == op::V_MQSAD_U32_U8 {
        return quad_distance(binder);
    }
    let inst = binder.inst;
    let conversion = scaled_conversion(inst.op)?;
    let count = conversion.count;
    let to = binder.format(conversion.to);
    let from = binder.format(conversion.from);
    let to_bits = to.bits() as usize;
    let from_bits = from.bits() as usize;
    let stochastic = conversion.second_source == SecondSource::Random;
    let interleaved = conversion.second_source == SecondSource::OddElements;
    let ty = match conversion.from {
        FloatType::F16 => Type::F16,
        FloatType::Bf16 => Type::Bf16,
        _ => Type::B32,
    };
    let values = [binder.source(inst.src[0], ty)?, binder.source(inst.src[1], ty)?];
    let scale = binder.source(inst.src[1 + usize::from(interleaved || stochastic)], Type::F32)?;
    let destination = binder.vector(inst.dst[0])?;
    // `op_sel` picks the byte or half that a small operand or result takes up.
    let op_sel = usize::from(inst.alu.op_sel);
    let first_read = count
        * match count * from_bits {
            8 => op_sel & 3,
            16 => op_sel & 1,
            _ => 0,
        };
    let first_written = count
        * match count * to_bits {
            8 => op_sel >> 2 & 3,
            16 => op_sel >> 3 & 1,
            _ => 0,
        };
    // gfx1250 rounds two elements with the halves of one random word.
    let shares_random = matches!(count, 8 | 16);
    let neg = inst.alu.neg;
    let abs = inst.alu.abs;
    effect(move |wave| {
        for lane in lanes_of(wave.exec()) {
            let scale = shared_scale((scale.word(wave, 0, lane) >> 23) as u8);
            let mut random = stochastic.then(|| values[1].word(wave, 0, lane));
            let mut results = [0; 32];
            for (index, result) in results[..count].iter_mut().enumerate() {
                let (source, index) =
                    if interleaved { (index % 2, index / 2) } else { (0, first_read + index) };
                let value = from.decode(element(wave, values[source], lane, index, from_bits));
                let value = if abs >> source & 1 != 0 { value.abs() } else { value };
                let value = if neg >> source & 1 != 0 { -value } else { value };
                *result = if to_bits < from_bits {
                    narrowed(
                        to,
                        value / scale,
                        random
                            .map(|bits| if shares_random { bits >> (16 * (index % 2)) << 16 } else { bits }),
                        wave.mode,
                    )
                } else {
                    to.encode(value * scale, Round::NearestEven)
                };
                if !shares_random || index % 2 == 1 {
                    random = random.map(next_random);
                }
            }
            for (index, &result) in results[..count].iter().enumerate() {
                set_element(wave, destination, lane, first_written + index, to_bits, result);
            }
        }
    })
}

fn quad_distance(binder: &Binder) -> Option<Action> {
    let bytes = binder.bits(0)?;
    let reference = binder.bits(1)?;
    let sums = binder.bits(2)?;
    let destination = binder.vector(binder.inst.dst[0])?;
    let clamp = binder.inst.alu.clamp;
    effect(move |wave| {
        for lane in lanes_of(wave.exec()) {
            let bytes = element(wave, bytes, lane, 0, 64);
            let reference = reference.word(wave, 0, lane);
            let sums = [0, 1, 2, 3].map(|at| {
                byte_distance((bytes >> (8 * at)) as u32, reference, true)
                    + i64::from(sums.word(wave, at, lane))
            });
            for (at, sum) in sums.into_iter().enumerate() {
                wave.vector_mut(destination + at)[lane] = u32::fit(sum, clamp);
            }
        }
    })
}
