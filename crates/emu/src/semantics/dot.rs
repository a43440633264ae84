//! Dot products. As the manuals say, those of floats round to nearest even whatever MODE holds.

use wavesmith_isa::AluMods;
use wavesmith_support::float::{Format, Round};

use super::binder::Binder;
use super::integer::Integer;
use super::kernel::{Denormals, Kernel, ternary};
use super::operand::Type;
use super::part::Part;
use crate::bits::{bit, sign_extend};
use crate::opcode::alu::{Dot, FloatType, Signs, dot};

/// The two 16-bit elements of source `index`, after a packed instruction's selects.
fn selected(bits: u32, index: usize, mods: AluMods) -> [u64; 2] {
    [mods.op_sel, mods.op_sel_hi].map(|select| u64::from(bits >> (16 * (select >> index & 1)) & 0xffff))
}

pub(super) fn part(binder: &Binder) -> Option<Part> {
    let dot = dot(binder.op())?;
    // Only the packed encoding has selects and a negation for each half.
    let is_packed = binder.target().format(binder.op()) == Some(wavesmith_isa::Format::Vop3p);
    let mut mods = binder.inst.alu;
    if !is_packed {
        mods.op_sel = 0;
        mods.op_sel_hi = binder.fixed_high_selects();
    }
    let kernel = match dot {
        Dot::Float { factors, sum } => {
            float_dot(factors.map(|ty| binder.format(ty)), binder.format(sum), mods, is_packed)
        }
        Dot::Integer { bits, signs } => {
            let is_signed =
                |source| signs == Signs::Signed || signs == Signs::ByNegBits && bit(mods.neg, source);
            integer_dot(bits, [0, 1].map(is_signed), signs != Signs::Unsigned, mods)
        }
    };
    let mut part = Part::new(binder, kernel)?;
    // The lane function applies the modifiers of the factors itself.
    for (index, input) in part.inputs.iter_mut().enumerate() {
        match dot {
            Dot::Float { factors: [ty, _], .. } if index == 2 => {
                // Beside 16-bit pairs, this bit is `neg_hi`, and the addend has no high half.
                input.abs &= !(is_packed && matches!(ty, FloatType::F16 | FloatType::Bf16));
            }
            _ => {
                input.abs = false;
                input.neg = false;
            }
        }
    }
    Some(part)
}

fn float_dot(formats: [Format; 2], result: Format, mods: AluMods, is_packed: bool) -> Kernel {
    let bits = formats[0].bits();
    let element = move |word: u32, source: usize, index: u32| {
        if bits == 8 {
            return formats[source].decode((word >> (8 * index)).into());
        }
        let value = formats[source].decode(selected(word, source, mods)[index as usize]);
        let [neg, abs] = [mods.neg, mods.abs].map(|mask| mask >> source & 1 != 0);
        let value = if abs && !is_packed { value.abs() } else { value };
        let negated = if is_packed && index == 1 { abs } else { neg };
        if negated { -value } else { value }
    };
    let kernel = ternary(move |a: u32, b: u32, c: u32| {
        let products = (0..32 / bits).map(|index| element(a, 0, index) * element(b, 1, index));
        result
            .encode(products.fold(result.decode(c.into()), |sum, product| sum + product), Round::NearestEven)
            as u32
    });
    let source = match formats[0] {
        Format::F16 => Type::PairF16,
        Format::BF16 => Type::PairBf16,
        _ => Type::B32,
    };
    let sum = match result {
        Format::F16 => Type::F16,
        Format::BF16 => Type::Bf16,
        _ => Type::F32,
    };
    kernel.typed(&[source, source, sum], sum).denormals(Denormals::Kept)
}

fn integer_dot(bits: u32, signed: [bool; 2], signed_sum: bool, mods: AluMods) -> Kernel {
    let element = move |word: u32, source: usize, index: u32| {
        let raw = if bits == 16 {
            selected(word, source, mods)[index as usize]
        } else {
            u64::from(word >> (bits * index) & ((1 << bits) - 1))
        };
        if signed[source] { sign_extend(raw, bits) } else { raw as i64 }
    };
    ternary(move |a: u32, b: u32, c: u32| {
        let sum: i64 = (0..32 / bits).map(|index| element(a, 0, index) * element(b, 1, index)).sum();
        if signed_sum {
            i32::fit(sum + i64::from(c as i32), mods.clamp) as u32
        } else {
            u32::fit(sum + i64::from(c), mods.clamp)
        }
    })
}
