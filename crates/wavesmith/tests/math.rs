//! Sweeps the math functions on the emulator against the `libm` crate, within OpenCL's limits.
//! With `--nocapture`, it prints the table of errors in docs/math.md.

use std::f64::consts::{FRAC_1_SQRT_2, FRAC_2_SQRT_PI, PI, SQRT_2};

use wavesmith::{Compiler, Launch, Options, Source, Target};
use wavesmith_support::float::{Format, Round};

const SAMPLES: usize = 4096;

/// A call in terms of `x` and `y`, OpenCL's limits in ulps for `half` and for wider types, and the truth.
type Case = (&'static str, f64, f64, fn(f64, f64) -> f64);

/// The sine of `x` half turns, from an exactly reduced argument.
fn sinpi(x: f64) -> f64 {
    let r = libm::remainder(x, 2.0);
    libm::sin(PI * if r.abs() > 0.5 { 1f64.copysign(r) - r } else { r })
}

fn cospi(x: f64) -> f64 {
    let r = libm::remainder(x, 2.0).abs();
    if r < 0.25 { libm::cos(PI * r) } else { sinpi(0.5 - r) }
}

/// Corrects the error that rounding 1/5 brings.
fn fifth_root(x: f64) -> f64 {
    let root = libm::pow(x.abs(), 0.2);
    let corrected = root.mul_add((x.abs() / root / libm::pow(root, 4.0) - 1.0) / 5.0, root);
    if root.is_normal() { corrected } else { root }.copysign(x)
}

const CASES: [Case; 48] = [
    ("acos(x)", 2.0, 4.0, |x, _| libm::acos(x)),
    ("acosh(x)", 2.0, 4.0, |x, _| if x < 1.0 { f64::NAN } else { libm::acosh(x) }),
    ("acospi(x)", 2.0, 5.0, |x, _| libm::acos(x) / PI),
    ("asin(x)", 2.0, 4.0, |x, _| libm::asin(x)),
    ("asinh(x)", 2.0, 4.0, |x, _| libm::asinh(x)),
    ("asinpi(x)", 2.0, 5.0, |x, _| libm::asin(x) / PI),
    ("atan(x)", 2.0, 5.0, |x, _| libm::atan(x)),
    ("atan2(x, y)", 2.0, 6.0, libm::atan2),
    ("atan2pi(x, y)", 2.0, 6.0, |x, y| libm::atan2(x, y) / PI),
    ("atanh(x)", 2.0, 5.0, |x, _| libm::atanh(x)),
    ("atanpi(x)", 2.0, 5.0, |x, _| libm::atan(x) / PI),
    ("cbrt(x)", 2.0, 2.0, |x, _| libm::cbrt(x)),
    ("cos(x)", 2.0, 4.0, |x, _| libm::cos(x)),
    ("cosh(x)", 2.0, 4.0, |x, _| libm::cosh(x)),
    ("cospi(x)", 2.0, 4.0, |x, _| cospi(x)),
    ("erf(x)", 4.0, 16.0, |x, _| libm::erf(x)),
    ("erfc(x)", 4.0, 16.0, |x, _| libm::erfc(x)),
    ("exp(x)", 2.0, 3.0, |x, _| libm::exp(x)),
    ("exp10(x)", 2.0, 3.0, |x, _| libm::pow(10.0, x)),
    ("exp2(x)", 2.0, 3.0, |x, _| libm::exp2(x)),
    ("expm1(x)", 2.0, 3.0, |x, _| libm::expm1(x)),
    ("fdim(x, y)", 0.5, 0.5, libm::fdim),
    ("fmod(x, y)", 0.0, 0.0, libm::fmod),
    ("frexp(x, &n)", 0.0, 0.0, |x, _| libm::frexp(x).0),
    ("hypot(x, y)", 2.0, 4.0, libm::hypot),
    // OpenCL sets no limit here. The negative roots, where no method is accurate, are left out.
    ("lgamma(x < 0 ? 3 : x)", 2.0, 16.0, |x, _| libm::lgamma(if x < 0.0 { 3.0 } else { x })),
    ("log(x)", 2.0, 3.0, |x, _| libm::log(x)),
    ("log10(x)", 2.0, 3.0, |x, _| libm::log10(x)),
    ("log1p(x)", 2.0, 2.0, |x, _| libm::log1p(x)),
    ("log2(x)", 2.0, 3.0, |x, _| libm::log2(x)),
    (
        "logb(x)",
        0.0,
        0.0,
        |x, _| if x.is_finite() && x != 0.0 { libm::ilogb(x).into() } else { x.abs().log2() },
    ),
    ("modf(x, &y)", 0.0, 0.0, |x, _| libm::modf(x).0),
    // The first step from `x`, undone.
    ("nextafter(nextafter(x, (T)0), x)", 0.0, 0.0, |x, _| x),
    ("pow(x, y)", 4.0, 16.0, libm::pow),
    ("pown(x, -7)", 4.0, 16.0, |x, _| libm::pow(x, -7.0)),
    ("powr(fabs(x), (T)2.5)", 4.0, 16.0, |x, _| libm::pow(x.abs(), 2.5)),
    ("remainder(x, y)", 0.0, 0.0, libm::remainder),
    ("rootn(x, 5)", 4.0, 16.0, |x, _| fifth_root(x)),
    ("round(x)", 0.0, 0.0, |x, _| x.round()),
    ("rsqrt(x)", 1.0, 2.0, |x, _| 1.0 / x.sqrt()),
    ("sin(x)", 2.0, 4.0, |x, _| libm::sin(x)),
    ("sinh(x)", 2.0, 4.0, |x, _| libm::sinh(x)),
    ("sinpi(x)", 2.0, 4.0, |x, _| sinpi(x)),
    ("sqrt(x)", 0.5, 3.0, |x, _| x.sqrt()),
    ("tan(x)", 2.0, 5.0, |x, _| libm::tan(x)),
    ("tanh(x)", 2.0, 5.0, |x, _| libm::tanh(x)),
    ("tanpi(x)", 2.0, 6.0, |x, _| {
        if cospi(x) == 0.0 { f64::INFINITY.copysign(sinpi(x)) } else { sinpi(x) / cospi(x) }
    }),
    ("tgamma(x)", 4.0, 16.0, |x, _| libm::tgamma(x)),
];

/// Solves `erf(y) = x` by halving.
fn erfinv(x: f64) -> f64 {
    let is_below = |y| if x.abs() < 0.5 { libm::erf(y) < x.abs() } else { libm::erfc(y) > 1.0 - x.abs() };
    let bits =
        (0..63).rev().fold(0, |bits, bit| bits | u64::from(is_below(f64::from_bits(bits | 1 << bit))) << bit);
    match x.abs() {
        0.0 => x,
        1.0 => x * f64::INFINITY,
        0.0..1.0 => f64::from_bits(bits + 1).copysign(x),
        _ => f64::NAN,
    }
}

/// In the tails, by Newton's method on the logarithm of erfc.
fn erfcinv(x: f64) -> f64 {
    match x {
        0.0 => f64::INFINITY,
        0.0..0.25 => (0..20).fold((-x.ln()).sqrt(), |y, _| {
            y + (erfcx(y).ln() - y.mul_add(y, x.ln())) * erfcx(y) / FRAC_2_SQRT_PI
        }),
        1.75.. => -erfcinv(2.0 - x),
        ..0.0 => f64::NAN,
        _ => erfinv(1.0 - x),
    }
}

/// Corrects the error that rounding the argument of erfc brings.
fn ncdf(x: f64) -> f64 {
    const LOW: f64 = -4.833_646_656_726_457e-17;
    let y = -x * FRAC_1_SQRT_2;
    let lost = (-x).mul_add(FRAC_1_SQRT_2, -y) - x * LOW;
    0.5 * (libm::erfc(y) - if y.abs() < 30.0 { lost * FRAC_2_SQRT_PI * libm::exp(-y * y) } else { 0.0 })
}

/// `exp(x * x) * erfc(x)`; by Laplace's continued fraction where the factors leave the range.
fn erfcx(x: f64) -> f64 {
    match x {
        10.0.. => 0.5 * FRAC_2_SQRT_PI / (1..60).rfold(x, |tail, k| x + f64::from(k) / 2.0 / tail),
        ..-28.0 => f64::INFINITY,
        _ => libm::exp(x * x) * (1.0 + x.mul_add(x, -x * x)) * libm::erfc(x),
    }
}

/// The modified Bessel function of order `n`, by its power series.
fn bessel_i(n: i32, x: f64) -> f64 {
    let series = (1..200).rfold(1.0, |tail, k| (tail * x / f64::from(4 * k * (k + n))).mul_add(x, 1.0));
    series * (x / 2.0).powi(n)
}

/// OCML's functions that OpenCL lacks, with limits of our own. Those that oscillate are accurate
/// against their amplitude and not at their roots, so they are swept at a distance of 2.
const OTHERS: [Case; 13] = [
    ("erfcinv(x)", 2.0, 8.0, |x, _| erfcinv(x)),
    ("ncdf(x)", 2.0, 8.0, |x, _| ncdf(x)),
    ("ncdfinv(x)", 2.0, 8.0, |x, _| -SQRT_2 * erfcinv(2.0 * x)),
    ("rcbrt(x)", 2.0, 2.0, |x, _| 1.0 / libm::cbrt(x)),
    ("rhypot(x, y)", 2.0, 4.0, |x, y| {
        if x.abs() > 1e300 || y.abs() > 1e300 {
            0.25 / libm::hypot(x / 4.0, y / 4.0)
        } else {
            1.0 / libm::hypot(x, y)
        }
    }),
    ("erfcx(x)", 2.0, 8.0, |x, _| erfcx(x)),
    ("erfinv(x)", 2.0, 8.0, |x, _| erfinv(x)),
    ("i0(fabs(x) > 60 ? 1 : x)", 2.0, 16.0, |x, _| bessel_i(0, if x.abs() > 60.0 { 1.0 } else { x })),
    ("i1(fabs(x) > 60 ? 1 : x)", 2.0, 16.0, |x, _| bessel_i(1, if x.abs() > 60.0 { 1.0 } else { x })),
    ("j0(x) + 2", 2.0, 4.0, |x, _| libm::j0(x) + 2.0),
    ("j1(x) + 2", 2.0, 4.0, |x, _| libm::j1(x) + 2.0),
    ("y0(x) - 2", 2.0, 4.0, |x, _| libm::y0(x) - 2.0),
    ("y1(x) - 2", 2.0, 4.0, |x, _| libm::y1(x) - 2.0),
];

/// Every pair of special values, then random bit patterns and random values of modest sizes.
fn samples(format: Format) -> Vec<[u64; 2]> {
    let encode = |value| format.encode(value, Round::NearestEven);
    let special = [
        0.0,
        0.5,
        1.0,
        2.0,
        3.0,
        format.decode(1),
        format.decode(format.max_finite()),
        f64::INFINITY,
        f64::NAN,
    ];
    let special: Vec<_> = special.iter().flat_map(|&value| [encode(value), encode(-value)]).collect();
    let mut pairs: Vec<_> = special.iter().flat_map(|&x| special.iter().map(move |&y| [x, y])).collect();
    let mut state = 1u64;
    let mut random = |kind: usize| {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        let bits = state >> (64 - format.bits());
        match [0.0, 1.0, 4.0, 30.0, 750.0, 1e5][kind % 6] {
            0.0 if format.decode(bits).is_finite() => bits,
            scale => encode(state as i64 as f64 / i64::MAX as f64 * scale),
        }
    };
    pairs.extend((pairs.len()..SAMPLES).map(|index| [random(index), random(index / 6)]));
    pairs
}

fn error_in_ulps(format: Format, found: f64, truth: f64) -> f64 {
    let nearest = format.encode(truth.abs(), Round::NearestEven);
    if found == format.decode(nearest).copysign(truth) && found.is_infinite()
        || (found.is_nan() && truth.is_nan())
    {
        return 0.0;
    }
    let below = nearest.clamp(1, format.max_finite()) - 1;
    let ulp = format.decode(below + 1) - format.decode(below);
    Some((found - truth).abs() / ulp).filter(|error| !error.is_nan()).unwrap_or(f64::INFINITY)
}

/// The largest error, and the arguments that give it.
fn sweep(compiler: &mut Compiler, (name, format): (&str, Format), case: &Case) -> (f64, [f64; 2]) {
    let text = format!(
        r#"typedef {name} T;
         #define OCML(name, ...) T name(__VA_ARGS__) __asm__("__ocml_" #name "_f{}");
         OCML(erfcinv, T) OCML(ncdf, T) OCML(ncdfinv, T) OCML(rcbrt, T) OCML(rhypot, T, T)
         kernel void sweep(global T *data) {{
           global T *pair = data + 2 * get_global_id(0);
           T x = pair[0], y = pair[1];
           int n;
           pair[0] = {};
         }}"#,
        format.bits(),
        case.0
    );
    let target = Target::new("gfx1100").unwrap();
    let code = compiler
        .compile(&Source::new("sweep.cl", &text), &target, &Options::new())
        .unwrap_or_else(|e| panic!("{e}"));
    let samples = samples(format);
    let width = format.bits() as usize / 8;
    let mut data: Vec<u8> =
        samples.iter().flatten().flat_map(|bits| bits.to_le_bytes().into_iter().take(width)).collect();
    Launch::new()
        .strict(true)
        .grid([SAMPLES as u32 / 256, 1, 1])
        .block([256, 1, 1])
        .buffer(&mut data)
        .run(code.bytes())
        .unwrap();
    let errors = samples.iter().zip(data.chunks(2 * width)).map(|(pair, bytes)| {
        let found =
            format.decode(bytes[..width].iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte)));
        let [x, y] = pair.map(|bits| format.decode(bits));
        (error_in_ulps(format, found, case.3(x, y)), [x, y])
    });
    errors.max_by(|a, b| a.0.total_cmp(&b.0)).unwrap()
}

#[test]
fn math_is_within_the_limits_of_opencl() {
    let mut compiler = Compiler::new();
    let mut failures = Vec::new();
    for case in CASES.iter().chain(&OTHERS) {
        let errors = [("half", Format::F16), ("float", Format::F32), ("double", Format::F64)].map(|ty| {
            let (error, arguments) = sweep(&mut compiler, ty, case);
            if error > if ty.0 == "half" { case.1 } else { case.2 } {
                failures.push(format!("{} {} is off by {error} ulps at {arguments:?}", ty.0, case.0));
            }
            format!("{error:.1}")
        });
        println!("| `{}` | {} |", case.0.split('(').next().unwrap(), errors.join(" | "));
    }
    assert!(failures.is_empty(), "{failures:#?}");
}
