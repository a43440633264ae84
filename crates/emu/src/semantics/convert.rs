//! Conversions between number formats.

use wavesmith_isa::op::*;
use wavesmith_isa::{Feature, Form, Op};
use wavesmith_support::float::{Format, Round, bf16_to_f32, f32_to_bf16, f32_to_f16};

use super::binder::Binder;
use super::e5m3;
use super::float::product;
use super::integer::Integer;
use super::kernel::{Denormals, F16, Float, Kernel, Value, binary, ternary, unary};
use super::operand::Type;
use super::part::{Field, Part, Rest};
use crate::bits::bit;
use crate::mode::Mode;
use crate::opcode::alu::FloatType;

fn pair(low: u16, high: u16) -> u32 {
    u32::from(low) | u32::from(high) << 16
}

fn between_floats<A: Float, R: Float>() -> Kernel {
    unary(|a: A| R::narrow(a.wide())).exact(|[a, ..]| product(a, 1.0))
}

fn from_integer<A: Integer + Into<f64>, R: Float>() -> Kernel {
    let kernel = unary(|a: A| R::narrow(a.into())).exact(|[a, ..]| product(a, 1.0));
    Kernel { signed: A::RANGE.0 < 0, ..kernel }
}

fn from_byte(index: u32) -> Kernel {
    unary(move |a: u32| f32::from((a >> (8 * index)) as u8))
}

fn signed_norm(value: f64) -> u16 {
    (value.clamp(-1.0, 1.0) * 32767.0).round_ties_even() as i16 as u16
}

fn unsigned_norm(value: f64) -> u16 {
    (value * 65535.0).round_ties_even() as u16
}

fn both<A: Float>(convert: fn(f64) -> u16) -> Kernel {
    binary(move |a: A, b: A| pair(convert(a.wide()), convert(b.wide())))
}

/// Rust's casts from float to integer saturate and take NaN to zero, as the hardware does.
pub(super) fn kernel(binder: &Binder, op: Op) -> Option<Kernel> {
    Some(match op {
        V_PACK_B32_F16 => binary(|a: F16, b: F16| pair(a.0, b.0)),
        V_CVT_F16_F32 => between_floats::<f32, F16>(),
        V_CVT_F32_F16 => between_floats::<F16, f32>(),
        V_CVT_F32_F64 => between_floats::<f64, f32>(),
        V_CVT_F64_F32 => between_floats::<f32, f64>(),
        S_CVT_HI_F32_F16 => unary(|a: u32| F16((a >> 16) as u16).wide() as f32),
        V_CVT_F32_BF16 => unary(bf16_to_f32).typed(&[Type::Bf16], Type::F32),
        V_CVT_F16_I16 => from_integer::<i16, F16>(),
        V_CVT_F16_U16 => from_integer::<u16, F16>(),
        V_CVT_F32_I32 => from_integer::<i32, f32>(),
        V_CVT_F32_U32 => from_integer::<u32, f32>(),
        V_CVT_F64_I32 => from_integer::<i32, f64>(),
        V_CVT_F64_U32 => from_integer::<u32, f64>(),
        V_CVT_I16_F16 => unary(|a: F16| a.wide() as i16),
        V_CVT_U16_F16 => unary(|a: F16| a.wide() as u16),
        V_CVT_I32_F32 => unary(|a: f32| a as i32),
        V_CVT_U32_F32 => unary(|a: f32| a as u32),
        V_CVT_I32_F64 => unary(|a: f64| a as i32),
        V_CVT_U32_F64 => unary(|a: f64| a as u32),
        V_CVT_I32_I16 => unary(|a: i16| i32::from(a)),
        V_CVT_U32_U16 => unary(|a: u16| u32::from(a)),
        V_CVT_FLOOR_I32_F32 => unary(|a: f32| a.floor() as i32),
        V_CVT_NEAREST_I32_F32 => unary(|a: f32| (a.wide() + 0.5).floor() as i32),
        V_CVT_OFF_F32_I4 => unary(|a: i32| (a << 28 >> 28) as f32 / 16.0),
        V_CVT_F32_UBYTE0 => from_byte(0),
        V_CVT_F32_UBYTE1 => from_byte(1),
        V_CVT_F32_UBYTE2 => from_byte(2),
        V_CVT_F32_UBYTE3 => from_byte(3),
        V_CVT_NORM_I16_F16 => unary(|a: F16| signed_norm(a.wide())),
        V_CVT_NORM_U16_F16 => unary(|a: F16| unsigned_norm(a.wide())),
        V_CVT_PK_NORM_I16_F16 => both::<F16>(signed_norm),
        V_CVT_PK_NORM_U16_F16 => both::<F16>(unsigned_norm),
        V_CVT_PK_NORM_I16_F32 => both::<f32>(signed_norm),
        V_CVT_PK_NORM_U16_F32 => both::<f32>(unsigned_norm),
        V_CVT_PK_I16_F32 => both::<f32>(|a| a as i16 as u16),
        V_CVT_PK_U16_F32 => both::<f32>(|a| a as u16),
        V_CVT_PK_RTZ_F16_F32 => pair_of_halves(Some(Round::TowardZero)),
        V_CVT_PK_F16_F32 => pair_of_halves(None),
        V_CVT_PK_BF16_F32 => binary(|a: f32, b: f32| pair(f32_to_bf16(a), f32_to_bf16(b))),
        V_CVT_PK_I16_I32 => {
            binary(|a: i32, b: i32| pair(i16::fit(a.into(), true) as u16, i16::fit(b.into(), true) as u16))
        }
        V_CVT_PK_U16_U32 => binary(|a: u32, b: u32| pair(u16::fit(a.into(), true), u16::fit(b.into(), true))),
        V_CVT_PK_U8_F32 | V_CVT_PKACCUM_U8_F32 => ternary(|a: f32, byte: u32, c: u32| {
            let shift = byte % 4 * 8;
            c & !(0xff << shift) | u32::from(a.round_ties_even() as u8) << shift
        }),
        _ => return narrow_floats(binder, op),
    })
}

fn pair_of_halves(fixed: Option<Round>) -> Kernel {
    Kernel::new(&[Type::F32; 2], move |alu, lane| {
        let [low, high] = [0, 1].map(|source| {
            let bits = match (alu.get::<f32>(source, lane), fixed.unwrap_or(alu.mode.round(false))) {
                (value, Round::NearestEven) => f32_to_f16(value).into(),
                (value, round) => Format::F16.encode(value.into(), round),
            };
            (if alu.mode.flushes_outputs(false) { Format::F16.flush(bits) } else { bits }) as u16
        });
        pair(low, high)
    })
}

/// Rounds to nearest, or stochastically if there are `random` bits. MODE may ask for saturation.
pub(super) fn narrowed(format: Format, value: f64, random: Option<u32>, mode: Mode) -> u64 {
    let bits = match random {
        Some(random) if value.is_finite() && value != 0.0 => {
            // Noise below the last kept place, and then truncation, rounds up in proportion.
            let noise = u64::from(random) << 20 >> format.fraction_bits();
            let noisy = f64::from_bits(value.to_bits() + noise);
            let too_large = noisy.abs() > format.decode(format.max_finite());
            format.encode(noisy, if too_large { Round::NearestEven } else { Round::TowardZero })
        }
        _ => format.encode(value, Round::NearestEven),
    };
    if mode.has(Mode::FP16_OVERFLOW) && !value.is_nan() && !format.decode(bits).is_finite() {
        return format.max_finite() | if value < 0.0 { format.sign_bit() } else { 0 };
    }
    bits
}

fn narrow_floats(binder: &Binder, op: Op) -> Option<Kernel> {
    let format = binder.format(match op {
        V_CVT_F32_FP8 | V_CVT_PK_F32_FP8 | V_CVT_PK_FP8_F32 | V_CVT_SR_FP8_F32 | V_CVT_F16_FP8
        | V_CVT_PK_F16_FP8 | V_CVT_PK_FP8_F16 | V_CVT_SR_FP8_F16 => FloatType::Fp8,
        V_CVT_F32_BF8 | V_CVT_PK_F32_BF8 | V_CVT_PK_BF8_F32 | V_CVT_SR_BF8_F32 | V_CVT_F16_BF8
        | V_CVT_PK_F16_BF8 | V_CVT_PK_BF8_F16 | V_CVT_SR_BF8_F16 => FloatType::Bf8,
        V_CVT_SR_F16_F32 | V_CVT_SR_PK_F16_F32 => FloatType::F16,
        V_CVT_SR_BF16_F32 | V_CVT_SR_PK_BF16_F32 => FloatType::Bf16,
        _ => return None,
    });
    let mods = binder.inst.alu;
    // On gfx1250, the bit for clamping chooses another format.
    let is_e5m3 = mods.clamp && binder.has(Feature::Gfx1250Insts);
    let to_half = move |byte: u8| F16::narrow(format.decode(byte.into()));
    let kernel = match op {
        V_CVT_F32_FP8 if is_e5m3 => unary(|a: u32| e5m3::decode(a as u8) as f32),
        V_CVT_PK_FP8_F32 if is_e5m3 => Kernel::new(&[Type::F32; 2], |alu, lane| {
            u16::from_le_bytes(
                [0, 1].map(|source| e5m3::encode(alu.get::<f32>(source, lane).into(), None, alu.mode)),
            )
        }),
        V_CVT_SR_FP8_F32 if is_e5m3 => Kernel::new(&[Type::F32, Type::B32], |alu, lane| {
            u16::from(e5m3::encode(alu.get::<f32>(0, lane).into(), Some(alu.get(1, lane)), alu.mode))
        }),
        V_CVT_F16_FP8 | V_CVT_F16_BF8 => unary(move |a: u32| to_half(a as u8)),
        V_CVT_PK_F16_FP8 | V_CVT_PK_F16_BF8 => {
            unary(move |a: u16| pair(to_half(a as u8).0, to_half((a >> 8) as u8).0))
        }
        V_CVT_PK_FP8_F16 | V_CVT_PK_BF8_F16 => Kernel::new(&[Type::PairF16], move |alu, lane| {
            // The modifiers apply to both halves.
            let signs = |mask| if bit(mask, 0) { 0x8000_8000 } else { 0 };
            let halves = alu.get::<u32>(0, lane) & !signs(mods.abs) ^ signs(mods.neg);
            u16::from_le_bytes(
                [0, 16].map(|at| narrowed(format, F16((halves >> at) as u16).wide(), None, alu.mode) as u8),
            )
        }),
        V_CVT_SR_FP8_F16 | V_CVT_SR_BF8_F16 => Kernel::new(&[Type::F16, Type::B32], move |alu, lane| {
            narrowed(format, alu.get::<F16>(0, lane).wide(), Some(alu.get(1, lane)), alu.mode) as u16
        }),
        V_CVT_SR_PK_F16_F32 | V_CVT_SR_PK_BF16_F32 => {
            Kernel::new(&[Type::F32, Type::F32, Type::B32], move |alu, lane| {
                let half = |source: usize| {
                    let random = alu.get::<u32>(2, lane) >> (16 * source) << 16;
                    narrowed(format, alu.get::<f32>(source, lane).into(), Some(random), alu.mode) as u16
                };
                pair(half(0), half(1))
            })
        }
        V_CVT_F32_FP8 | V_CVT_F32_BF8 => unary(move |a: u32| format.decode(a.into()) as f32),
        V_CVT_PK_F32_FP8 | V_CVT_PK_F32_BF8 => {
            let widen = move |byte: u8| (format.decode(byte.into()) as f32).raw();
            unary(move |a: u16| widen(a as u8) | widen((a >> 8) as u8) << 32)
        }
        V_CVT_PK_FP8_F32 | V_CVT_PK_BF8_F32 => Kernel::new(&[Type::F32; 2], move |alu, lane| {
            let byte = |source| narrowed(format, alu.get::<f32>(source, lane).into(), None, alu.mode) as u8;
            u16::from_le_bytes([byte(0), byte(1)])
        }),
        // What is left rounds stochastically.
        _ => Kernel::new(&[Type::F32, Type::B32], move |alu, lane| {
            narrowed(format, alu.get::<f32>(0, lane).into(), Some(alu.get(1, lane)), alu.mode) as u16
        }),
    };
    Some(kernel.denormals(Denormals::Kept))
}

/// The conversions of 8-bit floats can pick a byte, and always keep the other bytes.
pub(super) fn place_bytes(binder: &Binder, part: &mut Part) {
    let mods = binder.inst.alu;
    match binder.op() {
        V_CVT_F16_BF8 | V_CVT_F16_FP8 | V_CVT_F32_BF8 | V_CVT_F32_FP8 if binder.inst.form != Form::Sdwa => {
            part.clamp &= !binder.has(Feature::Gfx1250Insts);
            part.inputs[0].field = Field::byte(mods.byte_sel);
        }
        V_CVT_PK_BF8_F16 | V_CVT_PK_FP8_F16 => {
            part.inputs[0].abs = false;
            part.inputs[0].neg = false;
        }
        V_CVT_SR_BF8_F16 | V_CVT_SR_FP8_F16 | V_CVT_SR_BF8_F32 | V_CVT_SR_FP8_F32 => {
            part.field = Field::byte(mods.byte_sel | mods.op_sel >> 2 & 3);
            part.rest = Rest::Kept;
        }
        V_CVT_PK_BF8_F32 | V_CVT_PK_FP8_F32 | V_CVT_SR_BF16_F32 | V_CVT_SR_F16_F32 => part.rest = Rest::Kept,
        _ => {}
    }
    if matches!(binder.op(), V_CVT_F32_FP8 | V_CVT_F32_BF8 | V_CVT_PK_F32_FP8 | V_CVT_PK_F32_BF8) {
        part.field = Field::WHOLE;
        part.rest = Rest::Zeroed;
    }
}
