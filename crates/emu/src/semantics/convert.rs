//! Conversions between number formats.

use wavesmith_isa::{Feature, Form};
use wavesmith_support::float::{Format, Round, bf16_to_f32, f32_to_bf16, f32_to_f16};

use super::Binder;
use super::float::product;
use super::integer::Integer;
use super::kernel::{Denormals, F16, Float, Kernel, Value, binary, ternary, unary};
use super::operand::Type;
use super::vector::{Field, Part, Rest};
use crate::wave::Mode;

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
pub(super) fn kernel(binder: &Binder, name: &str) -> Option<Kernel> {
    if name == "pack_b32_f16" {
        return Some(binary(|a: F16, b: F16| pair(a.0, b.0)));
    }
    let name = name.strip_prefix("cvt_")?;
    Some(match name {
        "f16_f32" => between_floats::<f32, F16>(),
        "f32_f16" => between_floats::<F16, f32>(),
        "f32_f64" => between_floats::<f64, f32>(),
        "f64_f32" => between_floats::<f32, f64>(),
        "hi_f32_f16" => unary(|a: u32| F16((a >> 16) as u16).wide() as f32),
        "f32_bf16" => unary(bf16_to_f32).typed(&[Type::Bf16], Type::F32),
        "f16_i16" => from_integer::<i16, F16>(),
        "f16_u16" => from_integer::<u16, F16>(),
        "f32_i32" => from_integer::<i32, f32>(),
        "f32_u32" => from_integer::<u32, f32>(),
        "f64_i32" => from_integer::<i32, f64>(),
        "f64_u32" => from_integer::<u32, f64>(),
        "i16_f16" => unary(|a: F16| a.wide() as i16),
        "u16_f16" => unary(|a: F16| a.wide() as u16),
        "i32_f32" => unary(|a: f32| a as i32),
        "u32_f32" => unary(|a: f32| a as u32),
        "i32_f64" => unary(|a: f64| a as i32),
        "u32_f64" => unary(|a: f64| a as u32),
        "i32_i16" => unary(|a: i16| i32::from(a)),
        "u32_u16" => unary(|a: u16| u32::from(a)),
        "floor_i32_f32" => unary(|a: f32| a.floor() as i32),
        "nearest_i32_f32" => unary(|a: f32| (a.wide() + 0.5).floor() as i32),
        "off_f32_i4" => unary(|a: i32| (a << 28 >> 28) as f32 / 16.0),
        "f32_ubyte0" | "f32_ubyte1" | "f32_ubyte2" | "f32_ubyte3" => {
            let shift = 8 * name["f32_ubyte".len()..].parse::<u32>().ok()?;
            unary(move |a: u32| f32::from((a >> shift) as u8))
        }
        "norm_i16_f16" => unary(|a: F16| signed_norm(a.wide())),
        "norm_u16_f16" => unary(|a: F16| unsigned_norm(a.wide())),
        "pk_norm_i16_f16" => both::<F16>(signed_norm),
        "pk_norm_u16_f16" => both::<F16>(unsigned_norm),
        "pk_norm_i16_f32" => both::<f32>(signed_norm),
        "pk_norm_u16_f32" => both::<f32>(unsigned_norm),
        "pk_i16_f32" => both::<f32>(|a| a as i16 as u16),
        "pk_u16_f32" => both::<f32>(|a| a as u16),
        "pk_rtz_f16_f32" => pair_of_halves(Some(Round::TowardZero)),
        "pk_f16_f32" => pair_of_halves(None),
        "pk_bf16_f32" => binary(|a: f32, b: f32| pair(f32_to_bf16(a), f32_to_bf16(b))),
        "pk_i16_i32" => {
            binary(|a: i32, b: i32| pair(i16::fit(a.into(), true) as u16, i16::fit(b.into(), true) as u16))
        }
        "pk_u16_u32" => binary(|a: u32, b: u32| pair(u16::fit(a.into(), true), u16::fit(b.into(), true))),
        "pk_u8_f32" | "pkaccum_u8_f32" => ternary(|a: f32, byte: u32, c: u32| {
            let shift = byte % 4 * 8;
            c & !(0xff << shift) | u32::from(a.round_ties_even() as u8) << shift
        }),
        _ => return narrow_floats(binder, name),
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

/// The format that `name` stands for on this target. gfx942's 8-bit floats predate the standard ones.
pub(super) fn format_named(binder: &Binder, name: &str) -> Option<Format> {
    let early = binder.has(Feature::Gfx940Insts) && !binder.has(Feature::Gfx950Insts);
    Some(match name {
        "fp8" if early => Format::E4M3_FNUZ,
        "bf8" if early => Format::E5M2_FNUZ,
        "fp8" => Format::E4M3,
        "bf8" => Format::E5M2,
        "fp6" => Format::E2M3,
        "bf6" => Format::E3M2,
        "fp4" => Format::E2M1,
        "f16" => Format::F16,
        "bf16" => Format::BF16,
        "f32" => Format::F32,
        "f64" => Format::F64,
        _ => return None,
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

fn narrow_floats(binder: &Binder, name: &str) -> Option<Kernel> {
    let words: Vec<&str> = name.split('_').collect();
    let format = |name| format_named(binder, name);
    let kernel = match words[..] {
        ["f32", from @ ("fp8" | "bf8")] => {
            let from = format(from)?;
            unary(move |a: u32| from.decode(a.into()) as f32)
        }
        ["pk", "f32", from] => {
            let from = format(from)?;
            let widen = move |byte: u8| (from.decode(byte.into()) as f32).raw();
            unary(move |a: u16| widen(a as u8) | widen((a >> 8) as u8) << 32)
        }
        ["pk", to @ ("fp8" | "bf8"), "f32"] => {
            let to = format(to)?;
            Kernel::new(&[Type::F32; 2], move |alu, lane| {
                let byte = |source| narrowed(to, alu.get::<f32>(source, lane).into(), None, alu.mode) as u8;
                u16::from_le_bytes([byte(0), byte(1)])
            })
        }
        ["sr", to, "f32"] => {
            let to = format(to)?;
            Kernel::new(&[Type::F32, Type::B32], move |alu, lane| {
                narrowed(to, alu.get::<f32>(0, lane).into(), Some(alu.get(1, lane)), alu.mode) as u16
            })
        }
        _ => return None,
    };
    Some(kernel.denormals(Denormals::Kept))
}

/// The conversions of 8-bit floats can pick a byte, and always keep the other bytes.
pub(super) fn place_bytes(binder: &Binder, name: &str, part: &mut Part) {
    let mods = binder.inst.alu;
    match name {
        "cvt_f32_fp8" | "cvt_f32_bf8" if binder.inst.form != Form::Sdwa => {
            part.inputs[0].field = Field::byte(mods.byte_sel);
        }
        "cvt_sr_fp8_f32" | "cvt_sr_bf8_f32" => {
            (part.field, part.rest) = (Field::byte(mods.byte_sel | mods.op_sel >> 2 & 3), Rest::Kept)
        }
        "cvt_pk_fp8_f32" | "cvt_pk_bf8_f32" | "cvt_sr_f16_f32" | "cvt_sr_bf16_f32" => part.rest = Rest::Kept,
        _ => {}
    }
    if name.ends_with("f32_fp8") || name.ends_with("f32_bf8") {
        part.field = Field::WHOLE;
        part.rest = Rest::Zeroed;
    }
}
