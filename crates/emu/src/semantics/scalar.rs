//! The scalar ALU's integer instructions. Its float instructions share the vector ALU's functions.

use super::compare::Predicate;
use super::operand::{Source, Type, scalar_slot};
use super::{Action, Binder, effect};
use crate::wave::EXEC;

/// Operands arrive zero-extended from the instruction's width, and the result is cut to the
/// destination's.
struct Operands {
    a: u64,
    b: u64,
    /// The destination's earlier value.
    old: u64,
    scc: bool,
    /// The width of the first source.
    bits: u32,
}

impl Operands {
    fn signed_a(&self) -> i64 {
        sign_extend(self.a, self.bits)
    }

    fn signed_b(&self) -> i64 {
        sign_extend(self.b, 32)
    }

    fn shift(&self) -> u32 {
        self.b as u32 % self.bits
    }

    fn field_width(&self) -> u32 {
        (self.b >> 16) as u32 & 0x7f
    }
}

enum Function {
    /// Leaves `scc` alone.
    Quiet(fn(&Operands) -> u64),
    /// Sets `scc` if the result is not zero.
    NonZero(fn(&Operands) -> u64),
    /// Returns `scc` beside the result.
    Flagged(fn(&Operands) -> (u64, bool)),
}

pub(super) fn sign_extend(value: u64, bits: u32) -> i64 {
    if bits == 0 { 0 } else { (value << (64 - bits.min(64))) as i64 >> (64 - bits.min(64)) }
}

pub(super) fn low_bits(count: u32) -> u64 {
    1u64.unbounded_shl(count).wrapping_sub(1)
}

fn carry(sum: u64) -> (u64, bool) {
    (sum, sum >> 32 != 0)
}

fn overflow(sum: i64) -> (u64, bool) {
    (sum as u64, i32::try_from(sum).is_err())
}

fn choose(first: bool, x: &Operands) -> (u64, bool) {
    (if first { x.a } else { x.b }, first)
}

fn leading_zeros(value: u64, bits: u32) -> u64 {
    if value == 0 { u64::MAX } else { (value.leading_zeros() + bits - 64).into() }
}

fn trailing_zeros(value: u64) -> u64 {
    if value == 0 { u64::MAX } else { value.trailing_zeros().into() }
}

fn occupied_quads(value: u64) -> impl Iterator<Item = u64> {
    (0..16).filter(move |quad| value >> (4 * quad) & 15 != 0)
}

fn logic(stem: &str) -> Option<fn(&Operands) -> u64> {
    Some(match stem {
        "and" => |x| x.a & x.b,
        "or" => |x| x.a | x.b,
        "xor" => |x| x.a ^ x.b,
        "nand" => |x| !(x.a & x.b),
        "nor" => |x| !(x.a | x.b),
        "xnor" => |x| !(x.a ^ x.b),
        "and_not0" => |x| !x.a & x.b,
        "and_not1" => |x| x.a & !x.b,
        "or_not0" => |x| !x.a | x.b,
        "or_not1" => |x| x.a | !x.b,
        _ => return None,
    })
}

fn function(stem: &str, ty: &str) -> Option<Function> {
    use Function::*;
    let signed = ty.starts_with('i');
    Some(match stem {
        "mov" | "movk" | "movrels" | "movreld" | "movrelsd_2" => Quiet(|x| x.a),
        "cmov" | "cmovk" => Quiet(|x| if x.scc { x.a } else { x.old }),
        "cselect" => Quiet(|x| if x.scc { x.a } else { x.b }),
        "add_nc" => Quiet(|x| x.a.wrapping_add(x.b)),
        "sub_nc" => Quiet(|x| x.a.wrapping_sub(x.b)),
        "add" | "addk" if signed => Flagged(|x| overflow(x.signed_a() + x.signed_b())),
        "sub" if signed => Flagged(|x| overflow(x.signed_a() - x.signed_b())),
        "add" => Flagged(|x| carry(x.a + x.b)),
        "sub" => Flagged(|x| carry(x.a.wrapping_sub(x.b))),
        "addc" => Flagged(|x| carry(x.a + x.b + u64::from(x.scc))),
        "subb" => Flagged(|x| carry(x.a.wrapping_sub(x.b + u64::from(x.scc)))),
        "lshl1_add" => Flagged(|x| carry((x.a << 1) + x.b)),
        "lshl2_add" => Flagged(|x| carry((x.a << 2) + x.b)),
        "lshl3_add" => Flagged(|x| carry((x.a << 3) + x.b)),
        "lshl4_add" => Flagged(|x| carry((x.a << 4) + x.b)),
        "mul" | "mulk" => Quiet(|x| x.a.wrapping_mul(x.b)),
        "mul_hi" if signed => Quiet(|x| ((x.signed_a() * x.signed_b()) >> 32) as u64),
        "mul_hi" => Quiet(|x| (x.a * x.b) >> 32),
        "min" if signed => Flagged(|x| choose(x.signed_a() < x.signed_b(), x)),
        "max" if signed => Flagged(|x| choose(x.signed_a() >= x.signed_b(), x)),
        "min" => Flagged(|x| choose(x.a < x.b, x)),
        "max" => Flagged(|x| choose(x.a >= x.b, x)),
        "abs" => NonZero(|x| x.signed_a().unsigned_abs()),
        "absdiff" => NonZero(|x| (x.a.wrapping_sub(x.b) as i32).unsigned_abs().into()),
        "not" => NonZero(|x| !x.a),
        "lshl" => NonZero(|x| x.a << x.shift()),
        "lshr" => NonZero(|x| x.a >> x.shift()),
        "ashr" => NonZero(|x| (x.signed_a() >> x.shift()) as u64),
        "bfe" if signed => {
            NonZero(|x| sign_extend((x.signed_a() >> x.shift()) as u64, x.field_width()) as u64)
        }
        "bfe" => NonZero(|x| x.a >> x.shift() & low_bits(x.field_width())),
        "bfm" if ty == "b64" => Quiet(|x| low_bits(x.a as u32 % 64) << (x.b % 64)),
        "bfm" => Quiet(|x| low_bits(x.a as u32 % 32) << (x.b % 32)),
        "brev" => Quiet(|x| x.a.reverse_bits() >> (64 - x.bits)),
        "bcnt0_i32" => NonZero(|x| (x.bits - x.a.count_ones()).into()),
        "bcnt1_i32" => NonZero(|x| x.a.count_ones().into()),
        "ctz_i32" => Quiet(|x| trailing_zeros(x.a)),
        "ff0_i32" => Quiet(|x| trailing_zeros(!x.a & low_bits(x.bits))),
        "clz_i32" => Quiet(|x| leading_zeros(x.a, x.bits)),
        "cls" | "cls_i32" => Quiet(|x| leading_zeros((x.signed_a() ^ x.signed_a() >> 63) as u64, x.bits)),
        "sext_i32" if ty == "i8" => Quiet(|x| x.a as i8 as u64),
        "sext_i32" => Quiet(|x| x.a as i16 as u64),
        "bitset0" if ty == "b64" => Quiet(|x| x.old & !(1 << (x.a % 64))),
        "bitset0" => Quiet(|x| x.old & !(1 << (x.a % 32))),
        "bitset1" if ty == "b64" => Quiet(|x| x.old | 1 << (x.a % 64)),
        "bitset1" => Quiet(|x| x.old | 1 << (x.a % 32)),
        "bitcmp0" => Flagged(|x| (0, x.a >> x.shift() & 1 == 0)),
        "bitcmp1" => Flagged(|x| (0, x.a >> x.shift() & 1 == 1)),
        "bitreplicate_b64" => Quiet(|x| (0..32).map(|bit| ((x.a >> bit & 1) * 3) << (2 * bit)).sum()),
        "wqm" => NonZero(|x| occupied_quads(x.a).map(|quad| 15 << (4 * quad)).sum()),
        "quadmask" => NonZero(|x| occupied_quads(x.a).map(|quad| 1 << quad).sum()),
        "pack_ll_b32" => Quiet(|x| x.a & 0xffff | x.b << 16),
        "pack_lh_b32" => Quiet(|x| x.a & 0xffff | x.b & 0xffff_0000),
        "pack_hl_b32" => Quiet(|x| x.a >> 16 | x.b << 16),
        "pack_hh_b32" => Quiet(|x| x.a >> 16 | x.b & 0xffff_0000),
        _ => NonZero(logic(stem)?),
    })
}

pub(super) fn bind(binder: &Binder) -> Option<Action> {
    let inst = binder.inst;
    let (stem, ty) = binder.name.strip_prefix("s_")?.rsplit_once('_')?;
    if !matches!(ty, "b16" | "b32" | "b64" | "i8" | "i16" | "i32" | "i64" | "u32" | "u64") {
        return None;
    }
    // These take small counts and make a 64-bit result.
    let wide = ty.ends_with("64") && !matches!(stem, "bfm" | "bitset0" | "bitset1");
    let wide_b = wide && !matches!(stem, "lshl" | "lshr" | "ashr" | "bfe" | "bitcmp0" | "bitcmp1");
    let source = |index: usize, wide| match (wide, ty) {
        (false, _) => binder.source(inst.src[index], Type::B32),
        (true, "i64") => binder.source(inst.src[index], Type::I64),
        (true, _) => binder.source(inst.src[index], Type::B64),
    };
    let immediate =
        Source::Constant(if ty == "u32" { inst.imm as u16 as u64 } else { inst.imm as i16 as u64 });
    let (a, b) = match stem {
        "movk" | "cmovk" => (immediate, immediate),
        _ if matches!(stem, "addk" | "mulk") || stem.starts_with("cmpk_") => (source(0, false)?, immediate),
        _ => (source(0, wide)?, source(1, wide_b)?),
    };
    let [bits, bits_b] = [wide, wide_b].map(|wide| if wide { 64 } else { 32 });
    let keep_a = low_bits(bits);
    let keep_b = low_bits(bits_b);

    if let Some(condition) = stem.strip_prefix("cmp_").or(stem.strip_prefix("cmpk_")) {
        let predicate = Predicate::from_name(condition)?;
        let bias = if ty == "i32" { 1 << 31 } else { 0 };
        return effect(move |wave| {
            wave.scc = predicate.holds(a.uniform(wave) & keep_a ^ bias, b.uniform(wave) & keep_b ^ bias);
        });
    }

    let destination = if stem.starts_with("bitcmp") { crate::wave::SINK } else { scalar_slot(inst.dst[0])? };
    if let Some((operation, kind @ ("saveexec" | "wrexec"))) = stem.rsplit_once('_') {
        let function = logic(operation)?;
        let saves = kind == "saveexec";
        return effect(move |wave| {
            let exec = wave.pair(EXEC);
            let new = function(&Operands { a: a.uniform(wave), b: exec, old: 0, scc: false, bits }) & keep_a;
            wave.set_scalar(destination, wide, if saves { exec } else { new });
            wave.set_scalar(EXEC, wide, new);
            wave.scc = new != 0;
        });
    }

    let function = function(stem, ty)?;
    let wide_result = inst.dst[0].len > 1;
    let keep = low_bits(if wide_result { 64 } else { 32 });
    effect(move |wave| {
        let a = a.uniform(wave) & keep_a;
        let b = b.uniform(wave) & keep_b;
        let operands = Operands { a, b, old: wave.pair(destination), scc: wave.scc, bits };
        let (value, scc) = match function {
            Function::Quiet(function) => (function(&operands), wave.scc),
            Function::NonZero(function) => {
                let value = function(&operands);
                (value, value & keep != 0)
            }
            Function::Flagged(function) => function(&operands),
        };
        wave.set_scalar(destination, wide_result, value);
        wave.scc = scc;
    })
}
