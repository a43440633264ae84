//! Rounding modes, fixed and dynamic.

use wavesmith_support::float::{Format, Round};

use super::{check_on, kernel};

const TARGETS: [(&str, &str); 3] = [("gfx803", ""), ("gfx950", ""), ("gfx1201", "")];
/// With their names, and their numbers for `llvm.set.rounding`.
const MODES: [(Round, &str, u32); 4] = [
    (Round::TowardZero, "towardzero", 0),
    (Round::NearestEven, "tonearest", 1),
    (Round::Up, "upward", 2),
    (Round::Down, "downward", 3),
];
const TYPES: [(&str, Format); 4] =
    [("half", Format::F16), ("bfloat", Format::BF16), ("float", Format::F32), ("double", Format::F64)];

/// What `%x` holds.
fn x_of(id: u32) -> f64 {
    f64::from(id) - 40.5
}

/// Checks a constrained call on `%x` of type `T` in each mode, both named and set beforehand.
#[track_caller]
fn check_modes((ty, format): (&str, Format), call: &str, expected: impl Fn(f64, Round) -> u64) {
    let bits = format.bits();
    let low_bits = match bits {
        16 => "zext i16 %bits to i32",
        32 => "add i32 %bits, 0",
        _ => "trunc i64 %bits to i32",
    };
    for (round, name, number) in MODES {
        let set = format!("call void @llvm.set.rounding(i32 {number})");
        for (before, name) in [("", name), (&set, "dynamic")] {
            let body = format!(
                "%count = uitofp i32 %id to T
                %x = fsub T %count, 40.5
                %xd = uitofp i32 %id to double
                %third = fdiv double %xd, 3.0
                %large = mul i32 %id, -26843545
                {before}
                %r = call T @llvm.experimental.constrained.{call}, metadata !\"round.{name}\", metadata !\"fpexcept.ignore\")
                %bits = bitcast T %r to i{bits}
                %result = {low_bits}"
            );
            let body = body.replace(" T", &format!(" {ty}")).replace("(T", &format!("({ty}"));
            check_on(TARGETS, &kernel(&body, "strictfp"), |id| expected(x_of(id), round) as u32);
        }
    }
}

/// Rounds a number that lies beside `nearest`, on the side that the sign of `excess` gives.
fn beside(format: Format, nearest: f64, excess: f64, round: Round) -> u64 {
    format.fma(excess, 2f64.powi(-100), nearest, round)
}

#[test]
fn sums_and_products_obey_the_mode() {
    for ty @ (_, format) in TYPES {
        let tiny = if format == Format::F16 { 2f64.powi(-12) } else { 2f64.powi(-60) };
        let constant = format!("0x{:016X}", tiny.to_bits());
        check_modes(ty, &format!("fadd(T %x, T {constant}"), |x, round| format.fma(x, 1.0, tiny, round));
        check_modes(ty, &format!("fma(T %x, T 2.0, T {constant}"), |x, round| {
            format.fma(x, 2.0, tiny, round)
        });
    }
}

#[test]
fn constants_are_not_folded_to_nearest() {
    let tiny = 2f64.powi(-30);
    check_modes(TYPES[2], "fsub(T 1.0, T 0x3E10000000000000", |_, round| {
        Format::F32.fma(1.0, 1.0, -tiny, round)
    });
}

#[test]
fn quotients_and_roots_obey_the_mode() {
    for ty @ (_, format) in TYPES {
        check_modes(ty, "fdiv(T %x, T 3.0", |x, round| {
            beside(format, x / 3.0, (x / 3.0).mul_add(-3.0, x), round)
        });
        check_modes(ty, "sqrt(T %count", |x, round| {
            let root = (x + 40.5).sqrt();
            beside(format, root, root.mul_add(-root, x + 40.5), round) & !format.sign_bit()
        });
    }
}

#[test]
fn quotients_overflow_and_underflow_by_the_mode() {
    let single = TYPES[2];
    check_modes(single, "fdiv(T %x, T 0x3790000000000000", |x, round| Format::F32.scale(x, 134, round));
    check_modes(single, "fdiv(T 0x36A0000000000000, T %x", |x, round| {
        Format::F32.scale(1.0 / x, -149, round)
    });
}

#[test]
fn conversions_obey_the_mode() {
    for &ty @ (_, format) in &TYPES[..3] {
        check_modes(ty, "fptrunc(double %third", |x, round| format.encode((x + 40.5) / 3.0, round));
        check_modes(ty, "sitofp(i32 %large", |x, round| {
            format.encode((x + 40.5) * -26_843_545.0 + 0.0, round)
        });
    }
    check_modes(TYPES[2], "rint(T %x", |x, round| {
        let whole = match round {
            Round::NearestEven => x.round_ties_even(),
            Round::Up => x.ceil(),
            Round::Down => x.floor(),
            Round::TowardZero => x.trunc(),
        };
        (whole as f32).to_bits().into()
    });
}

#[test]
fn plain_arithmetic_keeps_its_place_between_changes_of_mode() {
    let body = "%whole = add i32 %id, 1
          %x = uitofp i32 %whole to float
          %before = fadd float %x, 0x3E10000000000000
          call void @change(i32 2)
          %after = fadd float %x, 0x3E10000000000000
          %mode = call i32 @llvm.get.rounding()
          %quotient = udiv i32 -1, %whole
          %saved = call i32 @llvm.get.fpmode.i32()
          call void @llvm.reset.fpmode()
          %reset = fadd float %x, 0x3E10000000000000
          call void @llvm.set.fpmode.i32(i32 %saved)
          %restored = fadd float %x, 0x3E10000000000000
          %a = bitcast float %before to i32
          %b = bitcast float %after to i32
          %c = bitcast float %reset to i32
          %d = bitcast float %restored to i32
          %first = sub i32 %b, %a
          %second = sub i32 %d, %c
          %steps = add i32 %first, %second
          %sum = add i32 %steps, %mode
          %result = xor i32 %sum, %quotient";
    for inlining in ["", "noinline"] {
        let change = format!(
            "define internal void @change(i32 %mode) {inlining} {{\ncall void @llvm.set.rounding(i32 %mode)\nret void\n}}"
        );
        check_on(TARGETS, &(kernel(body, "") + &change), |id| 4 ^ (u32::MAX / (id + 1)));
    }
}
