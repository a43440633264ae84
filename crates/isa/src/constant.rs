//! Inline constants: the values that an operand code stands for.

use crate::{Feature, Operand, OperandType, Target};

// 0.5, -0.5, 1, -1, 2, -2, 4, -4 and 1/(2 pi) in each float format.
const F16: [u64; 9] = [0x3800, 0xb800, 0x3c00, 0xbc00, 0x4000, 0xc000, 0x4400, 0xc400, 0x3118];
const BF16: [u64; 9] = [0x3f00, 0xbf00, 0x3f80, 0xbf80, 0x4000, 0xc000, 0x4080, 0xc080, 0x3e22];
#[rustfmt::skip]
const SPLAT_F16: [u64; 9] = [
    0x3800_3800, 0xb800_b800, 0x3c00_3c00, 0xbc00_bc00, 0x4000_4000, 0xc000_c000, 0x4400_4400, 0xc400_c400,
    0x3118_3118,
];
#[rustfmt::skip]
const F32: [u64; 9] = [
    0x3f00_0000, 0xbf00_0000, 0x3f80_0000, 0xbf80_0000, 0x4000_0000, 0xc000_0000, 0x4080_0000, 0xc080_0000,
    0x3e22_f983,
];
#[rustfmt::skip]
const F64: [u64; 9] = [
    0x3fe0 << 48, 0xbfe0 << 48, 0x3ff0 << 48, 0xbff0 << 48, 0x4000 << 48, 0xc000 << 48, 0x4010 << 48,
    0xc010 << 48, 0x3fc4_5f30_6dc9_c882,
];

const LARGEST: u16 = Operand::INT0 + 64;

/// The number of bits that a constant of this type has, and its floats.
#[inline]
fn layout(ty: OperandType, target: &Target) -> (u32, &'static [u64]) {
    use OperandType as T;
    let (bits, floats) = match ty.element() {
        T::F16 => (16, &F16),
        T::BF16 => (16, &BF16),
        // A 16-bit integer operand reads the low half of the `f32`.
        T::B16 => (16, &F32),
        T::PackedF16 => (32, &F16),
        T::SplatF16 => (32, &SPLAT_F16),
        T::PackedBF16 => (32, &BF16),
        T::B64 | T::F64 => (64, &F64),
        T::Mask if target.wave_size() == 64 => (64, &F64),
        _ => (32, &F32),
    };
    (bits, &floats[..8 + usize::from(target.has(Feature::Inv2Pi))])
}

/// The operand code that stands for `bits` in an operand of type `ty`.
///
/// Bits above the type's width are ignored. A packed 16-bit pair is the whole register as the
/// hardware reads it before `op_sel`: a float is in the low half, over zeros, and an integer is
/// sign-extended. For a packed 32-bit pair or a tuple, `bits` is one element.
#[inline]
pub fn inline_constant(bits: u64, ty: OperandType, target: &Target) -> Option<u16> {
    let (width, floats) = layout(ty, target);
    let unused = 64 - width;
    match (bits << unused) as i64 >> unused {
        value @ 0..=64 => Some(Operand::INT0 + value as u16),
        value @ -16..0 => Some(LARGEST + value.unsigned_abs() as u16),
        _ => floats
            .iter()
            .position(|float| *float == bits << unused >> unused)
            .map(|i| Operand::FLOAT0 + i as u16),
    }
}

/// The bits, zero-extended, that `code` stands for in an operand of type `ty`.
#[inline]
pub fn inline_value(code: u16, ty: OperandType, target: &Target) -> Option<u64> {
    let (width, floats) = layout(ty, target);
    let bits = match Operand::new(code, 1).inline_integer() {
        Some(value) => i64::from(value) as u64,
        None => *floats.get(usize::from(code.checked_sub(Operand::FLOAT0)?))?,
    };
    Some(bits & u64::MAX >> (64 - width))
}

impl Operand {
    /// The value of an integer inline constant.
    #[inline]
    pub const fn inline_integer(self) -> Option<i32> {
        match self.code {
            Self::INT0..=LARGEST => Some((self.code - Self::INT0) as i32),
            code if code > LARGEST && code <= LARGEST + 16 => Some(LARGEST as i32 - code as i32),
            _ => None,
        }
    }

    #[inline]
    pub const fn is_inline_constant(self) -> bool {
        self.inline_integer().is_some() || self.code >= Self::FLOAT0 && self.code <= Self::INV_2PI
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use OperandType as T;

    #[test]
    fn a_float_constant_takes_the_type_of_its_slot() {
        let target = Target::new("gfx1100", "").unwrap();
        let one = Operand::FLOAT0 + 2;
        for (ty, bits) in
            [(T::F16, 0x3c00), (T::BF16, 0x3f80), (T::B32, 0x3f80_0000), (T::F64, 1f64.to_bits())]
        {
            assert_eq!(inline_constant(bits, ty, &target), Some(one));
            assert_eq!(inline_value(one, ty, &target), Some(bits));
        }
        assert_eq!(inline_constant(0x3c00, T::B16, &target), None);
        assert_eq!(inline_constant(0x3c00_3c00, T::PackedF16, &target), None);
        assert_eq!(inline_constant(0x3c00_3c00, T::SplatF16, &target), Some(one));
        assert_eq!(inline_constant(0x3c00, T::SplatF16, &target), None);
    }

    #[test]
    fn integers_are_sign_extended_to_the_slot() {
        let target = Target::new("gfx600", "").unwrap();
        assert_eq!(inline_constant(0xffff, T::B16, &target), Some(193));
        assert_eq!(inline_constant(0xffff_ffff, T::B64, &target), None);
        assert_eq!(inline_value(208, T::B32, &target), Some(0xffff_fff0));
        assert_eq!(inline_value(Operand::INV_2PI, T::F32, &target), None);
    }
}
