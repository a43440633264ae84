//! Operations that the middle end expands give the host's results on the emulator.

use wavesmith::{Compiler, Launch, Options, Source, Target};

const GROUPS: u32 = 16;
const COUNT: usize = GROUPS as usize * 256;
const FLUSHING: &str = r#""denormal-fp-math-f32"="preserve-sign,preserve-sign""#;

/// Every pair of `edges`, and then random bits, some of them shifted down.
fn operands(edges: &[u64], bits: u32) -> Vec<[u64; 2]> {
    let mut state = 0x2545_f491_4f6c_dd1d_u64;
    let mut random = move || {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        state >> (64 - bits) >> if state.is_multiple_of(3) { state % u64::from(bits) } else { 0 }
    };
    let pairs = edges.iter().flat_map(|&a| edges.iter().map(move |&b| [a, b]));
    pairs.chain(std::iter::repeat_with(|| [random(), random()])).take(COUNT).collect()
}

/// Runs `%r = definition`, or statements that end in one, on each pair `%a`, `%b`, and requires that `is_right` accepts the result.
fn check(
    ty: &str,
    definition: &str,
    attributes: &str,
    pairs: &[[u64; 2]],
    is_right: impl Fn([u64; 2], u64) -> bool,
) {
    let start = if definition.starts_with('%') { "" } else { "%r = " };
    let kernel = format!(
        "define amdgpu_kernel void @k(ptr %pairs) {attributes} {{
          %lane = call i32 @llvm.amdgcn.workitem.id.x()
          %group = call i32 @llvm.amdgcn.workgroup.id.x()
          %first = getelementptr [256 x [2 x i64]], ptr %pairs, i32 %group, i32 %lane
          %second = getelementptr i64, ptr %first, i32 1
          %a = load {ty}, ptr %first
          %b = load {ty}, ptr %second
          {start}{definition}
          store {ty} %r, ptr %first
          ret void
        }}"
    );
    for cpu in ["gfx1100", "gfx942"] {
        let source = Source::new("k.ll", kernel.as_str());
        let output = Compiler::new().compile(&source, &Target::new(cpu).unwrap(), &Options::new()).unwrap();
        let mut buffer: Vec<u8> = pairs.iter().flatten().flat_map(|word| word.to_le_bytes()).collect();
        Launch::new()
            .strict(true)
            .grid([GROUPS, 1, 1])
            .block([256, 1, 1])
            .buffer(&mut buffer)
            .run(output.bytes())
            .unwrap();
        for (&pair, bytes) in pairs.iter().zip(buffer.chunks(16)) {
            let result = u64::from_le_bytes(bytes[..8].try_into().unwrap());
            assert!(is_right(pair, result), "`{definition}` of {pair:#x?} gives {result:#x} on {cpu}");
        }
    }
}

fn check_f32(definition: &str, attributes: &str, ulps: u32, expected: impl Fn(f32, f32) -> f32) {
    let edges = [0.0, -0.0, 1.0, -2.5, 1e-40, f32::MIN_POSITIVE, f32::MAX, f32::INFINITY, f32::NAN, -100.0];
    let pairs = operands(&edges.map(|edge| edge.to_bits().into()), 32);
    check("float", definition, attributes, &pairs, |pair, result| {
        let [a, b] = pair.map(|bits| f32::from_bits(bits as u32));
        let expected = expected(a, b);
        let result = f32::from_bits(result as u32);
        expected.to_bits().abs_diff(result.to_bits()) <= ulps || expected.is_nan() && result.is_nan()
    });
}

fn check_f64(definition: &str, expected: impl Fn(f64, f64) -> f64) {
    let edges = [0.0, -0.0, 1.0, -2.5, 1e-310, f64::MAX, f64::INFINITY, f64::NAN];
    check("double", definition, "", &operands(&edges.map(f64::to_bits), 64), |[a, b], result| {
        let expected = expected(f64::from_bits(a), f64::from_bits(b));
        expected.to_bits() == result || expected.is_nan() && f64::from_bits(result).is_nan()
    });
}

#[test]
fn narrowing_rounds_in_the_direction_asked() {
    let edges = [0.0, -0.0, 1.0, -0.1, 1e-60, -1e-60, 1e-40, 1e39, -1e39, f64::INFINITY, f64::NAN];
    let mut pairs = operands(&edges.map(f64::to_bits), 64);
    // Most random doubles are beyond a float's range.
    pairs[COUNT / 2..].iter_mut().for_each(|[a, _]| *a = *a & !(0x7f << 56) | 0x3f << 56);
    for direction in ["upward", "downward", "towardzero"] {
        let definition = format!(
            "%narrow = call float @llvm.fptrunc.round.f32.f64(double %a, metadata !\"round.{direction}\")
             %r = fpext float %narrow to double"
        );
        check("double", &definition, "", &pairs, |[a, _], result| {
            let exact = f64::from_bits(a);
            let result = f64::from_bits(result);
            let is_upward = direction == "upward" || direction == "towardzero" && exact < 0.0;
            let nearest = exact as f32;
            let expected = match f64::from(nearest) {
                wide if is_upward && wide < exact => nearest.next_up(),
                wide if !is_upward && wide > exact => nearest.next_down(),
                _ => nearest,
            };
            f64::from(expected).to_bits() == result.to_bits() || exact.is_nan() && result.is_nan()
        });
    }
}

#[test]
fn float_division_and_roots_are_correctly_rounded() {
    check_f32("fdiv float %a, %b", "", 0, |a, b| a / b);
    check_f32("call float @llvm.sqrt.f32(float %a)", "", 0, |a, _| a.sqrt());
    check_f32("frem float %a, %b", "", 0, |a, b| a % b);
    check_f64("fdiv double %a, %b", |a, b| a / b);
    check_f64("call double @llvm.sqrt.f64(double %a)", |a, _| a.sqrt());
    check_f64("call double @llvm.round.f64(double %a)", |a, _| a.round());
}

#[test]
fn they_stay_so_when_denormals_are_flushed() {
    let flush = |x: f32| if x.is_subnormal() { 0f32.copysign(x) } else { x };
    check_f32("fdiv float %a, %b", FLUSHING, 0, |a, b| flush(flush(a) / flush(b)));
    check_f32("call float @llvm.sqrt.f32(float %a)", FLUSHING, 0, |a, _| flush(a).sqrt());
}

#[test]
fn exponentials_and_logarithms_reach_denormals() {
    check_f32("call float @llvm.exp.f32(float %a)", "", 2, |a, _| f64::from(a).exp() as f32);
    check_f32("call float @llvm.log.f32(float %a)", "", 2, |a, _| f64::from(a).ln() as f32);
}

#[test]
fn integer_division_is_exact() {
    let edges =
        [1, 3, 0xff_fffe, 0xff_ffff, 0x8000_0000, 0xffff_ffff, 1 << 32, 1 << 63, u64::MAX - 1, u64::MAX];
    let short = operands(&edges[..6], 32);
    let long = operands(&edges, 64);
    check("i32", "udiv i32 %a, %b", "", &short, |[a, b], result| {
        a.checked_div(b).is_none_or(|q| q == result)
    });
    check("i64", "udiv i64 %a, %b", "", &long, |[a, b], result| a.checked_div(b).is_none_or(|q| q == result));
    check("i64", "srem i64 %a, %b", "", &long, |[a, b], result| {
        (a as i64).checked_rem(b as i64).is_none_or(|r| r == result as i64)
    });
}
