//! Soft float against two independent implementations.

use rustc_apfloat::ieee::{BFloat, Double, Float8E4M3FN, Float8E5M2, Half, Single};
use rustc_apfloat::{Float, FloatConvert};
use wavesmith_support::float::*;

const MODES: [(Round, rustc_apfloat::Round); 4] = [
    (Round::NearestEven, rustc_apfloat::Round::NearestTiesToEven),
    (Round::Up, rustc_apfloat::Round::TowardPositive),
    (Round::Down, rustc_apfloat::Round::TowardNegative),
    (Round::TowardZero, rustc_apfloat::Round::TowardZero),
];

/// Bit patterns with long runs of zeros and ones, where ties and carries are common.
fn patterns(count: usize) -> impl Iterator<Item = u64> {
    let mut state = 1u64;
    (0..count).map(move |_| {
        state = state.wrapping_mul(0x5851_f42d_4c95_7f2d).wrapping_add(0x1405_7b7e_f767_814f);
        let bits = state ^ state >> 29;
        let low = (1u64 << ((state >> 40) % 53)) - 1;
        [bits, bits & !low, bits | low][(state >> 50) as usize % 3]
    })
}

#[test]
fn sixteen_bit_conversions_agree_with_half() {
    for bits in 0..=u16::MAX {
        let expected = half::f16::from_bits(bits);
        assert_eq!(f16_to_f32(bits).to_bits(), expected.to_f32().to_bits(), "{bits:#x}");
        assert_eq!(Format::F16.decode(bits.into()).to_bits(), expected.to_f64().to_bits(), "{bits:#x}");
        assert_eq!(f32_to_bf16(bf16_to_f32(bits)) | 0x40, bits | 0x40);
    }
    for value in patterns(300_000).map(|bits| f32::from_bits((bits >> 32) as u32)) {
        assert_eq!(f32_to_f16(value), half::f16::from_f32(value).to_bits(), "{value:e}");
        assert_eq!(f32_to_bf16(value), half::bf16::from_f32(value).to_bits(), "{value:e}");
    }
}

#[test]
fn narrowing_a_double_rounds_once() {
    let just_above_a_tie = 1.0 + 0.5f64.powi(11) + 0.5f64.powi(40);
    assert_eq!(f64_to_f16(just_above_a_tie), 0x3c01);
    assert_eq!(Format::BF16.encode(1.0 + 0.5f64.powi(8) + 0.5f64.powi(40), Round::NearestEven), 0x3f81);
    for bits in patterns(100_000) {
        let near_the_range = f64::from_bits(bits & !(0x7ff << 52) | (990 + bits % 53) << 52);
        assert_eq!(
            u64::from(f64_to_f16(near_the_range)),
            Format::F16.encode(near_the_range, Round::NearestEven)
        );
    }
}

fn check_format<T: Float>(format: Format, modes: &[(Round, rustc_apfloat::Round)])
where
    Double: FloatConvert<T>,
{
    let narrow = |bits: u64| bits >> (64 - format.bits());
    let mut source = patterns(120_000);
    while let (Some(a), Some(b), Some(c)) = (source.next(), source.next(), source.next()) {
        let [x, y, z] = [a, b, c].map(|bits| format.decode(narrow(bits)));
        // Every other addend nearly cancels the product.
        let z = if c & 1 == 0 { z } else { format.decode(format.encode(-x * y, Round::NearestEven)) };
        let convert = |value: f64, mode| -> T {
            Double::from_bits(value.to_bits().into()).convert_r(mode, &mut false).value
        };
        for &(ours, theirs) in modes {
            let same = |bits: u64, expected: T| {
                u128::from(bits) == expected.to_bits() || (expected.is_nan() && format.decode(bits).is_nan())
            };
            assert!(same(format.encode(x * y, ours), convert(x * y, theirs)), "{:e} {ours:?}", x * y);
            let fused = convert(x, theirs).mul_add_r(convert(y, theirs), convert(z, theirs), theirs).value;
            assert!(same(format.fma(x, y, z, ours), fused), "{format:?} {x:e} {y:e} {z:e} {ours:?}");
            assert!(same(format.from_integer(false, a, ours), T::from_u128_r(a.into(), theirs).value));
        }
    }
}

#[test]
fn every_rounding_mode_agrees_with_apfloat() {
    check_format::<Double>(Format::F64, &MODES);
    check_format::<Single>(Format::F32, &MODES);
    check_format::<Half>(Format::F16, &MODES);
    check_format::<BFloat>(Format::BF16, &MODES);
    check_format::<Float8E5M2>(Format::E5M2, &MODES);
    // Without an infinity, no standard says what a directed overflow gives.
    check_format::<Float8E4M3FN>(Format::E4M3, &MODES[..1]);
}

#[test]
fn formats_without_infinity_have_their_published_limits() {
    let limits = [
        (Format::E4M3_FNUZ, 240.0),
        (Format::E5M2_FNUZ, 57344.0),
        (Format::E2M3, 7.5),
        (Format::E3M2, 28.0),
        (Format::E2M1, 6.0),
    ];
    for (format, largest) in limits {
        assert_eq!(format.decode(format.max_finite()), largest);
        for bits in 0..1 << format.bits() {
            assert_eq!(format.encode(format.decode(bits), Round::NearestEven), bits);
        }
    }
    assert!(Format::E4M3_FNUZ.decode(0x80).is_nan());
    assert_eq!(Format::E4M3_FNUZ.encode(-1e-9, Round::NearestEven), 0);
    assert_eq!(Format::E2M1.encode(-100.0, Round::NearestEven), 0xf);
}
