//! Instructions on two halves at once, mixed-precision multiply-adds and dot products.

use wavesmith_isa::{AluMods, Generation, Operand};
use wavesmith_support::float::{Format, Round, f16_to_f32};

use super::convert::format_named;
use super::integer::Integer;
use super::kernel::{Denormals, F16, Float, Kernel, ternary};
use super::operand::{Source, Type};
use super::scalar::sign_extend;
use super::vector::{self, Destination, Field, Part, Rest};
use super::{Action, Binder};

pub(super) fn bind(binder: &Binder) -> Option<Action> {
    let name = binder.name.strip_prefix("v_pk_")?;
    vector::run(binder, vec![half(binder, name, false)?, half(binder, name, true)?])
}

/// The instructions that read packed sources and have one result.
pub(super) fn part(binder: &Binder) -> Option<Part> {
    if binder.name.contains("_mix") { mixed(binder, binder.name.strip_prefix("v_")?) } else { dot(binder) }
}

/// From gfx11 on, an instruction that has no selects finds an inline constant in both halves
/// (llvm/llvm-project#176659, and section 7.5.1 of the RDNA3 manual). Gives the `op_sel_hi` that reads so.
fn fixed_high_selects(binder: &Binder) -> u8 {
    let is_inline = |code| {
        (Operand::INT0..=Operand::INT0 + 80).contains(&code)
            || (Operand::FLOAT0..=Operand::FLOAT0 + 8).contains(&code)
    };
    let is_repeated =
        |index: usize| binder.since(Generation::Gfx11) && is_inline(binder.inst.src[index].code);
    (0..3).filter(|&index| !is_repeated(index)).map(|index| 1 << index).sum()
}

fn half(binder: &Binder, name: &str, high: bool) -> Option<Part> {
    let mods = binder.inst.alu;
    let mut part = Part::new(binder, vector::kernel(binder, name)?)?;
    let (selects, negates) = match (name, high) {
        // The short encoding has no selects.
        ("fmac_f16", _) => (if high { fixed_high_selects(binder) } else { 0 }, 0),
        (_, false) => (mods.op_sel, mods.neg),
        (_, true) => (mods.op_sel_hi, mods.abs),
    };
    let words = part.kernel.result.bits() == 32;
    for (index, input) in part.inputs.iter_mut().enumerate() {
        let mut upper = selects >> index & 1 != 0;
        if name == "mov_b32" && high {
            input.source = binder.source(binder.inst.src[1], Type::B32)?;
            upper = mods.op_sel & 2 != 0;
        }
        input.abs = false;
        input.neg = negates >> index & 1 != 0;
        match input.source {
            _ if !words => input.field = Field::half(upper),
            Source::Vector(register) if upper => input.source = Source::Vector(register + 1),
            Source::ScalarPair(slot) if upper => input.source = Source::Scalar(slot + 1),
            Source::Constant(value) if upper => input.source = Source::Constant(value >> 32),
            _ => {}
        }
    }
    match part.destination {
        Destination::Vector(register) if words => {
            part.destination = Destination::Vector(register + usize::from(high))
        }
        _ => (part.field, part.rest) = (Field::half(high), Rest::Kept),
    }
    Some(part)
}

/// `op_sel_hi` marks the sources that are f16, and `op_sel` picks their halves.
fn mixed(binder: &Binder, name: &str) -> Option<Part> {
    let mods = binder.inst.alu;
    let fused = name.starts_with("fma_");
    let types = [0, 1, 2].map(|index| if mods.op_sel_hi >> index & 1 != 0 { Type::F16 } else { Type::F32 });
    let compute = move |a: u32, b: u32, c: u32| {
        let widen =
            |bits: u32, ty| if ty == Type::F16 { f16_to_f32(bits as u16) } else { f32::from_bits(bits) };
        let a = widen(a, types[0]);
        let b = widen(b, types[1]);
        let c = widen(c, types[2]);
        if fused { a.mul_add(b, c) } else { a * b + c }
    };
    let kernel = match name.split_once('_')?.1 {
        "mix_f32" => ternary(compute).typed(&types, Type::F32),
        "mixlo_f16" | "mixhi_f16" => {
            ternary(move |a, b, c| F16::narrow(compute(a, b, c).into())).typed(&types, Type::F16)
        }
        _ => return None,
    };
    let kernel = if fused { kernel.exact(|operands| operands) } else { kernel };
    let mut part = Part::new(binder, kernel)?;
    if part.kernel.result == Type::F16 {
        part.field = Field::half(name.contains("mixhi"));
        part.rest = Rest::Kept;
    }
    Some(part)
}

/// The two 16-bit elements of source `index`, after a packed instruction's selects.
fn selected(bits: u32, index: usize, mods: AluMods) -> [u64; 2] {
    [mods.op_sel, mods.op_sel_hi].map(|select| u64::from(bits >> (16 * (select >> index & 1)) & 0xffff))
}

fn dot(binder: &Binder) -> Option<Part> {
    let words: Vec<&str> = binder.name.strip_prefix("v_dot")?.split('_').collect();
    let [shape, result, first, ref rest @ ..] = words[..] else { return None };
    let count = shape[..1].parse::<u32>().ok()?;
    // Only the packed encoding has selects and a negation for each half.
    let is_packed = shape.len() == 1 && result.ends_with("32");
    let mut mods = binder.inst.alu;
    if !is_packed {
        mods.op_sel = 0;
        mods.op_sel_hi = fixed_high_selects(binder);
    }
    let kernel = if result.contains('f') {
        let formats = [format_named(binder, first)?, format_named(binder, rest.first().unwrap_or(&first))?];
        float_dot(formats, format_named(binder, result)?, mods, is_packed)
    } else {
        // From gfx11 on, `neg_lo` says which sources are signed.
        let chosen = first.starts_with("iu");
        let signed = [1, 2].map(|bit| if chosen { mods.neg & bit != 0 } else { first.starts_with('i') });
        integer_dot(32 / count, signed, result == "i32", mods)
    };
    let mut part = Part::new(binder, kernel)?;
    for (index, input) in part.inputs.iter_mut().enumerate() {
        if index < 2 || !result.contains('f') {
            input.abs = false;
            input.neg = false;
        } else if is_packed && count == 2 {
            input.abs = false;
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
        if if is_packed && index == 1 { abs } else { neg } { -value } else { value }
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
